// SPDX-License-Identifier: GPL-2.0-only

#ifndef CLI_MANIFEST_H
#define CLI_MANIFEST_H

#include "ns3/innet-document.h"
#include "ns3/innet-output-folder.h"

#include <string>
#include <vector>

namespace ns3::innet
{

/**
 * Commits a command's staged files in place of its earlier result, and prints its notices.
 * @param folder Holds the files.
 * @param name The manifest's file. It is written last, so it marks a whole result.
 * @param manifest The members that come before "notices" and "files".
 * @param notices What the user should know of the result.
 * @return The manifest as written, with "folder" added: what --json prints.
 */
Document CommitWithManifest(OutputFolder& folder,
                            const std::string& name,
                            Document manifest,
                            const std::vector<std::string>& notices);

} // namespace ns3::innet

#endif // CLI_MANIFEST_H

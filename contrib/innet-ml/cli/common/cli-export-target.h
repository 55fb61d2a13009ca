// SPDX-License-Identifier: GPL-2.0-only

#ifndef CLI_EXPORT_TARGET_H
#define CLI_EXPORT_TARGET_H

#include "cli-registered.h"

#include "ns3/innet-document.h"
#include "ns3/innet-output-folder.h"

namespace ns3::innet
{

/// Something that `innet export` can write a design for. See Registered.
struct ExportTarget
{
    const char* name;    ///< What --target takes.
    const char* section; ///< The section of design.json that it needs.
    const char* help;    ///< What is written.
    /// Writes the files, given all of design.json and this target's name. @return Notices.
    std::vector<std::string> (*write)(const Document& design,
                                      const std::string& target,
                                      OutputFolder& folder);
};

} // namespace ns3::innet

#endif // CLI_EXPORT_TARGET_H

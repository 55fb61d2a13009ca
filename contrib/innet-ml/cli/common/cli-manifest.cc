// SPDX-License-Identifier: GPL-2.0-only

#include "cli-manifest.h"

#include "ns3/innet-log.h"

#include <algorithm>

namespace ns3::innet
{

Document
CommitWithManifest(OutputFolder& folder,
                   const std::string& name,
                   Document manifest,
                   const std::vector<std::string>& notices)
{
    manifest.Set("notices", Document::ListOf(notices));
    manifest.Set("files", Document::ListOf(folder.ListStaged()));
    folder.Write(name, manifest.ToJson());
    folder.Commit(name);
    std::for_each(notices.begin(), notices.end(), LogNotice);
    manifest.Set("folder", folder.GetPath());
    return manifest;
}

} // namespace ns3::innet

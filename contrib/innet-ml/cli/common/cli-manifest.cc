// SPDX-License-Identifier: GPL-2.0-only

#include "cli-manifest.h"

#include <cstdio>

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
    for (const std::string& notice : notices)
    {
        std::fprintf(stderr, "notice: %s\n", notice.c_str());
    }
    manifest.Set("folder", folder.GetPath());
    return manifest;
}

} // namespace ns3::innet

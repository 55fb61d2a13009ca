// SPDX-License-Identifier: GPL-2.0-only

#ifndef SWEEP_DIGEST_H
#define SWEEP_DIGEST_H

#include "ns3/innet-digest.h"

#include <map>
#include <string>
#include <vector>

namespace ns3::innet::sweep
{

/// Digests of files' contents. A file is read again only once its size or its times change.
class FileDigests
{
  public:
    /// @return The digest of a file or of the files in a folder; empty if there is nothing to read.
    std::string Get(const std::string& path);

  private:
    std::string GetFolder(const std::string& path);

    /// Path to the file's status and its digest.
    std::map<std::string, std::pair<std::string, std::string>> m_known;
};

/// @return A program and the shared libraries of ns-3 and of this module that it loads.
std::vector<std::string> ListBuildFiles(const std::string& program);

} // namespace ns3::innet::sweep

#endif // SWEEP_DIGEST_H

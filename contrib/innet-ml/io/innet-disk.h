// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_DISK_H
#define INNET_DISK_H

#include "ns3/innet-error.h"

#include <string>
#include <string_view>

namespace ns3::innet
{

/// What the message of each WriteError holds, by which a sweep knows one in a run's output.
constexpr const char* CANNOT_WRITE = "cannot be written";

/// Output that cannot be written, as on a full disk.
class WriteError : public InputError
{
  public:
    /// Gives "path: cannot be written: cause".
    WriteError(const std::string& path, const std::string& cause);

    /// The same, with the cause from errno.
    explicit WriteError(const std::string& path);
};

/// Writes a whole file in place. Throws WriteError.
void WriteFile(const std::string& path, std::string_view content);

/// Creates a folder and those above it, unless they are there. Throws WriteError.
void CreateFolders(const std::string& path);

/// Returns once a file, or the names in a folder, would outlast a power cut. Throws WriteError.
void SyncToDisk(const std::string& path);

} // namespace ns3::innet

#endif // INNET_DISK_H

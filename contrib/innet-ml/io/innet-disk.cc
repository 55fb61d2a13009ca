// SPDX-License-Identifier: GPL-2.0-only

#include "innet-disk.h"

#include "innet-output-file.h"

#include "ns3/innet-text.h"

#include <cerrno>
#include <cstring>
#include <fcntl.h>
#include <filesystem>
#include <unistd.h>

namespace ns3::innet
{

WriteError::WriteError(const std::string& path, const std::string& cause)
    : InputError(path, 0, Concat(CANNOT_WRITE, ": ", cause))
{
}

WriteError::WriteError(const std::string& path)
    : WriteError(path, std::strerror(errno))
{
}

void
WriteFile(const std::string& path, std::string_view content)
{
    OutputFile file(path);
    file.Write(content);
    file.Close();
}

void
CreateFolders(const std::string& path)
{
    std::error_code error;
    std::filesystem::create_directories(path, error);
    if (error)
    {
        throw WriteError(path, error.message());
    }
}

void
SyncToDisk(const std::string& path)
{
    const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
    const int cause = file >= 0 && fsync(file) == 0 ? 0 : errno;
    close(file);
    // Some file systems cannot do it for a folder, and some folders may be written but not read.
    if (cause != 0 && cause != EINVAL && cause != ENOTSUP && cause != EACCES)
    {
        throw WriteError(path, std::strerror(cause));
    }
}

} // namespace ns3::innet

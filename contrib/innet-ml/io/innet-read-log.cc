// SPDX-License-Identifier: GPL-2.0-only

#include "innet-read-log.h"

#include "innet-files-read.h"

#include "ns3/innet-error.h"

#include <cstdio>
#include <cstdlib>
#include <map>
#include <mutex>
#include <utility>

namespace ns3::innet
{

namespace
{

std::map<std::string, std::string> g_descriptions;
std::set<std::string> g_filesRead;
std::mutex g_filesReadLock;

} // namespace

std::set<std::string>
TakeFilesRead()
{
    const std::lock_guard lock(g_filesReadLock);
    return std::exchange(g_filesRead, {});
}

void
DescribeInput(const std::string& path, const std::string& description)
{
    g_descriptions[path] = "; " + description;
}

std::string
GetInputDescription(const std::string& path)
{
    return g_descriptions[path];
}

void
NoteRead(const std::string& path)
{
    {
        const std::lock_guard lock(g_filesReadLock);
        g_filesRead.insert(path);
    }
    const char* log = std::getenv(READ_LOG_VARIABLE);
    if (log == nullptr)
    {
        return;
    }
    std::FILE* file = std::fopen(log, "abe");
    const bool written =
        file != nullptr && std::fwrite(path.c_str(), path.size() + 1, 1, file) == 1;
    if (file == nullptr || std::fclose(file) != 0 || !written)
    {
        throw InputError(log, 0, "cannot be written");
    }
}

} // namespace ns3::innet

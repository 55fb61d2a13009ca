// SPDX-License-Identifier: GPL-2.0-only

#include "sweep-digest.h"

#include "ns3/innet-process.h"
#include "ns3/innet-text.h"

#include <algorithm>
#include <filesystem>
#include <sys/stat.h>

namespace ns3::innet::sweep
{

namespace fs = std::filesystem;

std::string
FileDigests::Get(const std::string& path)
{
    struct stat status = {};
    if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode))
    {
        return S_ISDIR(status.st_mode) ? GetFolder(path) : "";
    }
    const std::string stamp = Concat(status.st_ino,
                                     ' ',
                                     status.st_size,
                                     ' ',
                                     status.st_ctim.tv_sec,
                                     '.',
                                     status.st_ctim.tv_nsec);
    auto& [knownStamp, digest] = m_known[path];
    if (knownStamp != stamp)
    {
        knownStamp = stamp;
        digest = DigestFile(path);
    }
    return digest;
}

std::string
FileDigests::GetFolder(const std::string& path)
{
    // Subfolders are left out, since one may hold the sweep itself. What a run reads from them is
    // in its read log.
    std::vector<std::string> lines;
    std::error_code ignored;
    for (const auto& entry : fs::directory_iterator(path, ignored))
    {
        const std::string name = entry.path().filename();
        if (entry.is_regular_file(ignored) && !StartsWith(name, "."))
        {
            lines.push_back(Concat(name, ' ', Get(entry.path())));
        }
    }
    std::sort(lines.begin(), lines.end());
    return DigestText(Join(lines, "\n"));
}

std::vector<std::string>
ListBuildFiles(const std::string& program)
{
    // This makes glibc's loader print "NAME => PATH (ADDRESS)" for each library, as ldd does.
    ProcessOptions options;
    options.environment = {{"LD_TRACE_LOADED_OBJECTS", "1"}};
    std::vector<std::string> files = {program};
    for (const std::string& line : Split(RunProcess({program, "--help"}, options).out, '\n'))
    {
        const std::size_t arrow = line.find(" => ");
        if (arrow != std::string::npos &&
            (line.find("libns3") < arrow || line.find("innet") < arrow))
        {
            files.push_back(line.substr(arrow + 4, line.rfind(" (") - arrow - 4));
        }
    }
    return files;
}

} // namespace ns3::innet::sweep

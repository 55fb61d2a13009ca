// SPDX-License-Identifier: GPL-2.0-only

#include "innet-commit.h"

#include "ns3/innet-disk.h"
#include "ns3/innet-interrupt.h"
#include "ns3/innet-log.h"
#include "ns3/innet-text.h"

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <set>
#include <sys/stat.h>
#include <unistd.h>

namespace ns3::innet
{

namespace fs = std::filesystem;

namespace
{

constexpr const char* DECIDED = ".innet-commit";
constexpr const char* PLAN = ".innet-plan.json";

bool
Exists(const fs::path& path)
{
    std::error_code absent;
    return fs::exists(fs::symlink_status(path, absent));
}

/// @return The folders that the files lie in, outer ones first.
std::set<fs::path>
ListFolders(const WrittenFiles& files)
{
    std::set<fs::path> folders;
    for (const auto& file : files)
    {
        for (fs::path at = fs::path(file.first).parent_path(); !at.empty(); at = at.parent_path())
        {
            folders.insert(at);
        }
    }
    return folders;
}

void
RemoveEmptyFolders(const fs::path& folder, const std::set<fs::path>& names)
{
    std::for_each(names.rbegin(), names.rend(), [&folder](const fs::path& name) {
        rmdir((folder / name).c_str());
    });
}

/// Does all that could keep a file from its place. Notes the folders that it makes in @p made.
void
MakeRoom(const fs::path& folder, const WrittenFiles& files, std::set<fs::path>& made)
{
    struct stat outer = {};
    stat(folder.c_str(), &outer);
    for (const fs::path& name : ListFolders(files))
    {
        const fs::path path = folder / name;
        struct stat inner = {};
        if (mkdir(path.c_str(), 0777) == 0)
        {
            made.insert(name);
        }
        else if (errno != EEXIST || stat((path / ".").c_str(), &inner) != 0 ||
                 access(path.c_str(), W_OK) != 0)
        {
            throw WriteError(path);
        }
        else if (inner.st_dev != outer.st_dev)
        {
            throw WriteError(path, "it lies on another file system");
        }
    }
    for (const auto& file : files)
    {
        if (fs::is_directory(fs::symlink_status(folder / file.first)))
        {
            throw WriteError(folder / file.first, "it is a folder");
        }
    }
}

void
SyncFolders(const fs::path& folder, const WrittenFiles& files)
{
    for (const fs::path& name : ListFolders(files))
    {
        SyncToDisk(folder / name);
    }
    SyncToDisk(folder);
}

void
KeepAside(const std::string& path)
{
    std::string aside;
    for (int number = 1; aside.empty() || Exists(aside); ++number)
    {
        aside = Concat(path, ".kept-", number);
    }
    fs::rename(path, aside);
    LogNotice(path + " was not as innet wrote it, and is kept as " + aside);
}

/// Takes the old file of a name out of the way, unless the new one has its place already.
void
Vacate(const fs::path& folder, const CommitPlan& plan, const std::string& name)
{
    const bool replaced = plan.staged.count(name) > 0;
    const bool recorded = plan.earlier.count(name) > 0;
    if (name == FILE_RECORD || !Exists(folder / name) ||
        !(replaced ? Exists(folder / DECIDED / name) : recorded))
    {
        return;
    }
    const std::string digest = DigestWritten(folder / name);
    if (!digest.empty() && ((recorded && plan.earlier.at(name) == digest) ||
                            (replaced && plan.staged.at(name) == digest)))
    {
        fs::remove(folder / name);
    }
    else if (replaced)
    {
        KeepAside(folder / name);
    }
}

/// Each step can be done again, wherever an earlier attempt ended.
void
Apply(const fs::path& folder, const CommitPlan& plan)
{
    const auto& markers = plan.markers;
    for (const std::string& marker : markers)
    {
        Vacate(folder, plan, marker);
    }
    for (const WrittenFiles* files : {&plan.earlier, &plan.staged})
    {
        for (const auto& file : *files)
        {
            Vacate(folder, plan, file.first);
        }
    }
    for (const bool last : {false, true})
    {
        for (const auto& file : plan.staged)
        {
            const std::string& name = file.first;
            const bool marks = std::find(markers.begin(), markers.end(), name) != markers.end();
            if (marks == last && Exists(folder / DECIDED / name))
            {
                fs::create_directories((folder / name).parent_path());
                fs::rename(folder / DECIDED / name, folder / name);
                LogDetail("wrote " + (folder / name).string());
            }
        }
        SyncFolders(folder, last ? WrittenFiles() : plan.staged);
    }
    RemoveEmptyFolders(folder, ListFolders(plan.earlier));
    fs::remove_all(folder / DECIDED);
}

} // namespace

void
CommitFiles(const std::string& folder, const std::string& staging, const CommitPlan& plan)
{
    WriteFile(staging + "/" + PLAN,
              Document::Map({{"format", 1},
                             {"staged", DescribeWrittenFiles(plan.staged)},
                             {"earlier", DescribeWrittenFiles(plan.earlier)},
                             {"markers", Document::ListOf(plan.markers)}})
                  .ToJson(false));
    SyncToDisk(staging + "/" + PLAN);
    for (const auto& staged : plan.staged)
    {
        SyncToDisk(staging + "/" + staged.first);
    }
    SyncFolders(staging, plan.staged);

    const InterruptsHeld held;
    const std::string decided = folder + "/" + DECIDED;
    std::set<fs::path> made;
    try
    {
        MakeRoom(folder, plan.staged, made);
        if (std::rename(staging.c_str(), decided.c_str()) != 0)
        {
            throw WriteError(folder);
        }
        SyncToDisk(folder);
    }
    catch (const std::exception&)
    {
        std::rename(decided.c_str(), staging.c_str());
        RemoveEmptyFolders(folder, made);
        throw;
    }
    try
    {
        Apply(folder, plan);
    }
    catch (const std::exception& error)
    {
        throw InputError(Concat(error.what(),
                                "; the new result is safe, and the next command on ",
                                Quote(folder),
                                " moves the rest of it in"));
    }
}

bool
HasUnfinishedCommit(const std::string& folder)
{
    return Exists(folder + "/" + DECIDED);
}

void
FinishCommit(const std::string& folder)
{
    const InterruptsHeld held;
    const fs::path decided = fs::path(folder) / DECIDED;
    if (!Exists(decided / PLAN))
    {
        fs::remove_all(decided); // The plan goes only after every file has been moved.
        return;
    }
    const Document plan = ReadJsonFile(decided / PLAN);
    plan.RequireFormat(1);
    Apply(folder,
          {ReadWrittenFiles(plan.At("staged")),
           ReadWrittenFiles(plan.At("earlier")),
           plan.GetTexts("markers")});
}

} // namespace ns3::innet

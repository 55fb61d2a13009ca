// SPDX-License-Identifier: GPL-2.0-only

#include "innet-output-folder.h"

#include "innet-commit.h"
#include "innet-run-watch.h"

#include "ns3/innet-disk.h"
#include "ns3/innet-interrupt.h"
#include "ns3/innet-text.h"

#include <algorithm>
#include <cerrno>
#include <fcntl.h>
#include <filesystem>
#include <sys/file.h>
#include <unistd.h>
#include <utility>

namespace ns3::innet
{

namespace fs = std::filesystem;

namespace
{

/// Creating a folder succeeds for one process only, so runs that start together get one each.
std::string
CreateNumberedFolder(const std::string& stem, std::error_code& error)
{
    std::string path = "results";
    fs::create_directories(path, error);
    for (uint64_t number = 1; !error || error == std::errc::file_exists; ++number)
    {
        path = Concat("results/", stem, '-', number);
        if (fs::create_directory(path, error))
        {
            break;
        }
    }
    return path;
}

/// Waits a second, in which a command that only commits is done. @return False if it is held.
bool
Lock(int folder)
{
    // Some network file systems have no locks; only a lock that is held stops us.
    for (int tries = 0; flock(folder, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK; ++tries)
    {
        if (tries == 100)
        {
            return false;
        }
        usleep(10000);
    }
    return true;
}

} // namespace

/// All that the folder holds. Its destructor also tidies up after a constructor that throws.
struct OutputFolder::State
{
    ~State()
    {
        if (!staging.empty())
        {
            std::error_code ignored;
            fs::remove_all(staging, ignored);
            ForgetUnfinished(staging);
        }
        if (created)
        {
            rmdir(path.c_str());
        }
        close(lock);
    }

    /// @return The digest of what we wrote to a file; empty if it is not ours.
    std::string FindDigest(const std::string& name) const
    {
        for (const auto& [marker, files] : record)
        {
            if (const auto found = files.find(name); found != files.end())
            {
                return found->second;
            }
        }
        return "";
    }

    std::string path;
    std::string staging; ///< Empty until the lock is ours.
    bool force = false;
    bool update = false;  ///< Whether an earlier result may be replaced.
    bool created = false; ///< Whether the folder is new.
    int lock = -1;
    FileRecord record; ///< What is in the folder.
    FileRecord closed; ///< What waits for Commit.
    CommitPlan plan;
};

OutputFolder::OutputFolder(const std::string& path, const std::string& stem, bool force)
    : m_state(std::make_unique<State>())
{
    State& state = *m_state;
    state.force = state.update = force;
    {
        const InterruptsHeld held;
        std::error_code error;
        state.path = path.empty() ? CreateNumberedFolder(stem, error) : path;
        state.created = (path.empty() || fs::create_directories(path, error)) && !error;
        if (!error)
        {
            state.lock = open(state.path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
            if (!Lock(state.lock))
            {
                state.created = false;
                throw InputError(Concat("--out: ",
                                        Quote(state.path),
                                        " is in use by another ",
                                        fs::exists(state.path + "/sweep.json") ? "sweep" : "run"));
            }
            FinishCommit(state.path);
            state.staging = state.path + "/.partial";
            fs::remove_all(state.staging, error);
            fs::create_directory(state.staging, error);
        }
        if (error)
        {
            throw InputError(
                Concat("--out: cannot write to ", Quote(state.path), ": ", error.message()));
        }
        NoteUnfinished(state.staging, state.created);
        TellRunWatch(state.staging, state.created);
    }
    state.record = ReadFileRecord(state.path);
}

OutputFolder::~OutputFolder() = default;

void
OutputFolder::Recover(const std::string& path)
{
    if (HasUnfinishedCommit(path))
    {
        const OutputFolder finished(path, "", false);
    }
}

const std::string&
OutputFolder::GetPath() const
{
    return m_state->path;
}

void
OutputFolder::AllowUpdate()
{
    m_state->update = true;
}

void
OutputFolder::CheckFree(const std::string& name) const
{
    const State& state = *m_state;
    const std::string path = state.path + "/" + name;
    if (std::error_code absent; state.force || !fs::exists(fs::symlink_status(path, absent)))
    {
        return;
    }
    const std::string digest = state.FindDigest(name);
    const bool ours = !digest.empty() && digest == DigestWritten(path);
    if (ours && state.update)
    {
        return;
    }
    throw InputError(Concat("--out: ",
                            Quote(state.path),
                            " already holds ",
                            name,
                            ours             ? ""
                            : digest.empty() ? ", which innet did not write"
                                             : ", which was changed after innet wrote it",
                            "; choose another folder, or add --force to ",
                            ours ? "replace it" : "move it aside"));
}

const std::string&
OutputFolder::GetStaging()
{
    CreateFolders(m_state->staging);
    return m_state->staging;
}

std::string
OutputFolder::Stage(const std::string& name)
{
    if (!StaysInside(name))
    {
        throw InputError(Quote(name) + " is not a file name inside the output folder");
    }
    CheckFree(name);
    const fs::path path = fs::path(m_state->staging) / name;
    CreateFolders(path.parent_path());
    return path;
}

void
OutputFolder::Write(const std::string& name, std::string_view content)
{
    WriteFile(Stage(name), content);
}

std::vector<std::string>
OutputFolder::ListStaged() const
{
    std::vector<std::string> names;
    std::error_code absent;
    for (const auto& entry : fs::recursive_directory_iterator(m_state->staging, absent))
    {
        const std::string name = entry.path().lexically_relative(m_state->staging);
        if (!entry.is_directory() && m_state->plan.staged.count(name) == 0)
        {
            names.push_back(name);
        }
    }
    std::sort(names.begin(), names.end());
    return names;
}

void
OutputFolder::Close(const std::string& marker)
{
    State& state = *m_state;
    WrittenFiles& files = state.closed[marker];
    for (const std::string& name : ListStaged())
    {
        files[name] = state.plan.staged[name] = DigestWritten(state.staging + "/" + name);
    }
}

void
OutputFolder::Commit(const std::string& marker)
{
    Close(marker);
    State& state = *m_state;
    CommitPlan plan = std::exchange(state.plan, {});
    for (const auto& file : plan.staged)
    {
        CheckFree(file.first); // The user may have saved it while the command ran.
    }
    FileRecord record = std::exchange(state.closed, {});
    for (const auto& result : record)
    {
        plan.markers.push_back(result.first);
    }
    for (const auto& [earlier, files] : state.record)
    {
        const bool replaced = state.update && record.count(earlier) > 0;
        for (const auto& file : files)
        {
            (replaced || plan.staged.count(file.first) > 0 ? plan.earlier : record[earlier])
                .insert(file);
        }
    }
    WriteFile(GetStaging() + "/" + FILE_RECORD, FormatFileRecord(record));
    plan.staged[FILE_RECORD] = "";
    CommitFiles(state.path, state.staging, plan);
    state.record = std::move(record);
}

} // namespace ns3::innet

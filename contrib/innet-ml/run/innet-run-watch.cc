// SPDX-License-Identifier: GPL-2.0-only

#include "innet-run-watch.h"

#include "ns3/innet-process.h"
#include "ns3/innet-text.h"

#include <array>
#include <climits>
#include <csignal>
#include <fcntl.h>
#include <filesystem>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <tuple>
#include <unistd.h>

namespace ns3::innet
{

namespace
{

constexpr const char* WATCH_VARIABLE = "INNET_RUN_WATCH";

/// What a run tells the tool.
struct WatchNote
{
    std::array<char, PATH_MAX> staging{};
    bool parentIsNew = false;
};

void
LeaveAsOrphan(int /* signal */)
{
    constexpr std::string_view MESSAGE = "error: the command that started this run was killed\n";
    std::signal(SIGPIPE, SIG_IGN); // Its reader may be gone too.
    std::ignore = write(STDERR_FILENO, MESSAGE.data(), MESSAGE.size());
    kill(getpid(), SIGTERM); // This waits, if files are being moved into place.
}

} // namespace

RunWatch::RunWatch()
    : m_notes(memfd_create("innet-run-watch", 0))
{
}

RunWatch::~RunWatch()
{
    close(m_notes);
}

std::pair<std::string, std::string>
RunWatch::GetVariable() const
{
    return {WATCH_VARIABLE, Concat(getpid(), ' ', m_notes)};
}

void
RunWatch::TidyUp() const
{
    WatchNote note;
    if (pread(m_notes, &note, sizeof note, 0) != sizeof note)
    {
        return;
    }
    const std::filesystem::path staging = note.staging.data();
    const int folder = open(staging.parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    // Another command may have taken the folder since.
    if (flock(folder, LOCK_EX | LOCK_NB) == 0)
    {
        std::error_code ignored;
        std::filesystem::remove_all(staging, ignored);
        rmdir(note.parentIsNew ? staging.parent_path().c_str() : "");
    }
    close(folder);
}

void
TellRunWatch(const std::string& staging, bool parentIsNew)
{
    // Further descendants have the variable too, but need not have the file.
    const std::vector<std::string> words = SplitWords(GetEnvironment(WATCH_VARIABLE));
    if (words.size() == 2 && words[0] == Concat(getppid()))
    {
        WatchNote note{{}, parentIsNew};
        std::filesystem::absolute(staging).string().copy(note.staging.data(), PATH_MAX - 1);
        std::ignore = pwrite(std::stoi(words[1]), &note, sizeof note, 0);
    }
}

void
TidyUpIfOrphaned()
{
    int ending = 0;
    struct sigaction term = {};
    prctl(PR_GET_PDEATHSIG, &ending);
    sigaction(SIGTERM, nullptr, &term);
    if (ending == SIGKILL && term.sa_handler != SIG_IGN)
    {
        std::signal(SIGRTMIN, LeaveAsOrphan);
        prctl(PR_SET_PDEATHSIG, SIGRTMIN);
    }
}

} // namespace ns3::innet

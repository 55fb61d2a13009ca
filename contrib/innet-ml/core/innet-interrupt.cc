// SPDX-License-Identifier: GPL-2.0-only

#include "innet-interrupt.h"

#include <array>
#include <cstring>
#include <dirent.h>
#include <fcntl.h>
#include <filesystem>
#include <list>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

namespace ns3::innet
{

namespace
{

constexpr std::array<int, 3> INTERRUPTS = {SIGINT, SIGTERM, SIGHUP};

/// A folder to remove.
struct Unfinished
{
    std::string folder;
    std::string newParent; ///< Or empty.
    pid_t owner;           ///< A fork has the list too, but not the folders.
};

/// Changed only while the signals are held, and never destroyed: one may come during exit.
std::list<Unfinished>* g_unfinished = nullptr;
volatile std::sig_atomic_t g_awaited = 0;

sigset_t
MakeSet()
{
    sigset_t set;
    sigemptyset(&set);
    for (const int signal : INTERRUPTS)
    {
        sigaddset(&set, signal);
    }
    return set;
}

/// std::filesystem::remove_all allocates memory, which a signal handler may not.
void
RemoveTree(int parent, const char* name)
{
    const int folder = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (folder < 0)
    {
        unlinkat(parent, name, 0);
        return;
    }
    alignas(dirent64) std::array<char, 4096> entries{};
    for (ssize_t size = 0; (size = getdents64(folder, entries.data(), entries.size())) > 0;)
    {
        for (ssize_t at = 0; at < size;)
        {
            const auto* entry = reinterpret_cast<const dirent64*>(entries.data() + at);
            if (std::strcmp(entry->d_name, ".") != 0 && std::strcmp(entry->d_name, "..") != 0)
            {
                RemoveTree(folder, entry->d_name);
            }
            at += entry->d_reclen;
        }
    }
    close(folder);
    unlinkat(parent, name, AT_REMOVEDIR);
}

/// The child is killed when we end, so it first gets some time to tidy up too.
void
InterruptAwaited(int signal)
{
    constexpr int STEP_MS = 5;
    constexpr int PATIENCE_MS = 3000;
    const pid_t child = g_awaited;
    if (child > 0 && waitpid(child, nullptr, WNOHANG) == 0 && kill(child, signal) == 0)
    {
        for (int ms = 0; ms < PATIENCE_MS && waitpid(child, nullptr, WNOHANG) == 0; ms += STEP_MS)
        {
            poll(nullptr, 0, STEP_MS);
        }
    }
}

void
Leave(int signal)
{
    InterruptAwaited(signal);
    RemoveUnfinished();
    std::signal(signal, SIG_DFL);
    std::raise(signal);
}

} // namespace

void
HandleInterrupts()
{
    for (const int signal : INTERRUPTS)
    {
        struct sigaction action = {};
        if (sigaction(signal, nullptr, &action) == 0 && action.sa_handler == SIG_DFL)
        {
            action.sa_handler = Leave;
            action.sa_mask = MakeSet();
            sigaction(signal, &action, nullptr);
        }
    }
}

void
NoteUnfinished(const std::string& folder, bool parentIsNew)
{
    const InterruptsHeld held;
    if (g_unfinished == nullptr)
    {
        g_unfinished = new std::list<Unfinished>;
    }
    const std::string parent = std::filesystem::path(folder).parent_path();
    g_unfinished->push_back({folder, parentIsNew ? parent : "", getpid()});
}

void
ForgetUnfinished(const std::string& folder)
{
    const InterruptsHeld held;
    if (g_unfinished != nullptr)
    {
        g_unfinished->remove_if([&](const Unfinished& noted) { return noted.folder == folder; });
    }
}

void
RemoveUnfinished()
{
    if (g_unfinished == nullptr)
    {
        return;
    }
    for (const Unfinished& noted : *g_unfinished)
    {
        if (noted.owner == getpid())
        {
            RemoveTree(AT_FDCWD, noted.folder.c_str());
            rmdir(noted.newParent.c_str());
        }
    }
}

void
NoteAwaited(pid_t child)
{
    g_awaited = child;
}

InterruptsHeld::InterruptsHeld()
{
    const sigset_t set = MakeSet();
    sigprocmask(SIG_BLOCK, &set, &m_earlier);
}

InterruptsHeld::~InterruptsHeld()
{
    sigprocmask(SIG_SETMASK, &m_earlier, nullptr);
}

} // namespace ns3::innet

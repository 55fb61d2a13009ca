// SPDX-License-Identifier: GPL-2.0-only

#include "innet-process.h"

#include "innet-output-file.h"
#include "innet-read-log.h"
#include "innet-text-file.h"

#include "ns3/innet-error.h"
#include "ns3/innet-interrupt.h"
#include "ns3/innet-text.h"

#include <array>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <fcntl.h>
#include <filesystem>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/prctl.h>
#endif

namespace ns3::innet
{

namespace
{

double
ToCpuSeconds(const rusage& usage)
{
    return static_cast<double>(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
           static_cast<double>(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

/// Returns only if the program cannot be started.
void
Execute(std::vector<std::string> words)
{
    std::vector<char*> arguments;
    arguments.reserve(words.size() + 1);
    for (std::string& word : words)
    {
        arguments.push_back(word.data());
    }
    arguments.push_back(nullptr);
    execvp(arguments[0], arguments.data());
}

bool
Redirect(int descriptor, const std::string& path, int mode)
{
    const int file = open(path.c_str(), mode | O_CLOEXEC, 0600);
    return file >= 0 && dup2(file, descriptor) >= 0;
}

/// The child's side of a fork. If the program cannot be started, errno goes to @p report.
[[noreturn]] void
BecomeProgram(const std::vector<std::string>& words,
              const ProcessOptions& options,
              const std::optional<TemporaryFolder>& streams,
              int report)
{
#ifdef __linux__
    prctl(PR_SET_PDEATHSIG, SIGKILL); // A killed tool leaves no simulation running.
#endif
    for (const auto& [name, value] : options.environment)
    {
        setenv(name.c_str(), value.c_str(), 1);
    }
    const bool redirected =
        !streams || (Redirect(STDIN_FILENO, streams->GetPath("in"), O_RDONLY) &&
                     Redirect(STDOUT_FILENO, streams->GetPath("out"), O_WRONLY | O_CREAT) &&
                     Redirect(STDERR_FILENO, streams->GetPath("err"), O_WRONLY | O_CREAT));
    if (redirected && (options.directory.empty() || chdir(options.directory.c_str()) == 0))
    {
        Execute(words);
    }
    const int cause = errno;
    _exit(write(report, &cause, sizeof cause) < 0 ? 126 : 127);
}

ProcessResult
Wait(pid_t child, double timeoutSeconds)
{
    using Clock = std::chrono::steady_clock;
    const auto deadline = Clock::now() + std::chrono::duration<double>(timeoutSeconds);
    ProcessResult result;
    int status = 0;
    rusage usage = {};
    NoteAwaited(child);
    for (;;)
    {
        const bool poll = timeoutSeconds > 0 && !result.timedOut;
        const pid_t ended = wait4(child, &status, poll ? WNOHANG : 0, &usage);
        if (ended == child)
        {
            break;
        }
        if (ended < 0 && errno != EINTR)
        {
            throw std::system_error(errno, std::generic_category(), "waiting for a program");
        }
        if (poll && Clock::now() >= deadline)
        {
            kill(child, SIGKILL);
            result.timedOut = true;
        }
        usleep(1000);
    }
    NoteAwaited(0);
    result.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    result.cpuSeconds = ToCpuSeconds(usage);
    return result;
}

[[noreturn]] void
FailToStart(const std::vector<std::string>& words, int cause)
{
    throw InputError(Concat("cannot run ", Quote(words.at(0)), ": ", std::strerror(cause)));
}

} // namespace

ProcessResult
RunProcess(const std::vector<std::string>& words, const ProcessOptions& options)
{
    NoteRead(words.at(0)); // What a run gets from another program depends on that program.
    // Files stand in for pipes, so that no amount of output can block either side.
    std::optional<TemporaryFolder> streams;
    if (options.capture)
    {
        streams.emplace().Write("in", options.input);
    }
    std::fflush(nullptr);
    std::array<int, 2> report{};
    if (pipe2(report.data(), O_CLOEXEC) != 0)
    {
        FailToStart(words, errno);
    }
    const pid_t child = fork();
    if (child == 0)
    {
        BecomeProgram(words, options, streams, report[1]);
    }
    int cause = errno;
    close(report[1]);
    const bool failed = child < 0 || read(report[0], &cause, sizeof cause) > 0;
    close(report[0]);
    ProcessResult result = child < 0 ? ProcessResult() : Wait(child, options.timeoutSeconds);
    if (failed)
    {
        FailToStart(words, cause);
    }
    if (streams)
    {
        result.out = ReadBinaryFile(streams->GetPath("out"));
        result.err = ReadBinaryFile(streams->GetPath("err"));
    }
    return result;
}

void
ReplaceProcess(const std::vector<std::string>& words)
{
    std::fflush(nullptr);
    Execute(words);
    FailToStart(words, errno);
}

std::optional<std::string>
FindOnPath(const std::string& program)
{
    for (const std::string& folder : Split(GetEnvironment("PATH"), ':'))
    {
        std::string path = Concat(folder.empty() ? "." : folder, '/', program);
        if (access(path.c_str(), X_OK) == 0 && std::filesystem::is_regular_file(path))
        {
            return path;
        }
    }
    return std::nullopt;
}

std::string
GetEnvironment(const std::string& name)
{
    const char* value = std::getenv(name.c_str());
    return value != nullptr ? value : "";
}

uint64_t
GetPeakMemoryBytes()
{
    // On Linux, getrusage would count what the parent held when it started this process.
    if (access("/proc/self/status", R_OK) == 0)
    {
        for (LineReader lines("/proc/self/status"); lines.Next();)
        {
            if (StartsWith(lines.GetLine(), "VmHWM:"))
            {
                return std::stoull(lines.GetWords().at(1)) * 1024;
            }
        }
    }
    rusage usage = {};
    getrusage(RUSAGE_SELF, &usage);
    return static_cast<uint64_t>(usage.ru_maxrss) * 1024;
}

double
GetCpuSeconds()
{
    rusage usage = {};
    getrusage(RUSAGE_SELF, &usage);
    return ToCpuSeconds(usage);
}

} // namespace ns3::innet

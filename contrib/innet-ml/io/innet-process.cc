// SPDX-License-Identifier: GPL-2.0-only

#include "innet-process.h"

#include "innet-disk.h"
#include "innet-output-file.h"
#include "innet-read-log.h"
#include "innet-text-file.h"

#include "ns3/innet-error.h"
#include "ns3/innet-interrupt.h"
#include "ns3/innet-log.h"
#include "ns3/innet-text.h"

#include <algorithm>
#include <boost/process/args.hpp>
#include <boost/process/child.hpp>
#include <boost/process/error.hpp>
#include <boost/process/exe.hpp>
#include <boost/process/extend.hpp>
#include <boost/process/io.hpp>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <memory>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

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

using Stream = std::unique_ptr<std::FILE, void (*)(std::FILE*)>;

/// @return The file at @p path, or with no path @p ours.
Stream
OpenStream(const std::string& path, const char* mode, std::FILE* ours)
{
    if (path.empty())
    {
        return {ours, [](std::FILE*) {}};
    }
    Stream file(std::fopen(path.c_str(), mode), [](std::FILE* open) { std::fclose(open); });
    return file ? std::move(file) : throw WriteError(path);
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
FailToStart(const std::string& program, int cause)
{
    throw InputError(Concat("cannot run ", Quote(program), ": ", std::strerror(cause)));
}

} // namespace

std::string
ProcessResult::GetError(const std::string& who) const
{
    const std::size_t error = err.rfind("error: ");
    return error == std::string::npos ? Concat(who, " ended with status ", status)
                                      : std::string(Trim(err.substr(error + 7)));
}

int
StartProcess(const std::vector<std::string>& words,
             const ProcessOptions& options,
             const ProcessStreams& streams)
{
    namespace bp = boost::process;
    LogDetail("starting " + Join(words, " "));
    const std::string& name = words.at(0);
    const auto program = name.find('/') == std::string::npos ? FindOnPath(name) : name;
    if (!program)
    {
        FailToStart(name, ENOENT);
    }
    const auto inChild = [&options, parent = getpid()](auto& executor) {
        prctl(PR_SET_PDEATHSIG, SIGKILL); // A killed tool leaves no simulation running.
        const sigset_t none = {};
        sigprocmask(SIG_SETMASK, &none, nullptr);
        for (const auto& [variable, value] : options.environment)
        {
            setenv(variable.c_str(), value.c_str(), 1);
        }
        executor.env = environ;
        // Boost's start_dir would pass over a failure.
        if (getppid() != parent ||
            (!options.directory.empty() && chdir(options.directory.c_str()) != 0))
        {
            executor.set_error(std::error_code(errno, std::system_category()), "chdir");
            _exit(EXIT_BAD_INPUT);
        }
    };
    std::fflush(nullptr);
    std::error_code error;
    bp::child child(bp::exe = *program,
                    bp::args = std::vector<std::string>(words.begin() + 1, words.end()),
                    (bp::std_in < OpenStream(streams.in, "re", stdin).get()),
                    (bp::std_out > OpenStream(streams.out, "we", stdout).get()),
                    (bp::std_err > OpenStream(streams.err, "we", stderr).get()),
                    bp::extend::on_exec_setup = inChild,
                    error);
    if (error)
    {
        FailToStart(name, error.value());
    }
    child.detach(); // Boost's wait tells neither the CPU time nor a signal from a status.
    return child.id();
}

ProcessResult
RunProcess(const std::vector<std::string>& words, const ProcessOptions& options)
{
    NoteRead(words.at(0)); // What a run gets from another program depends on that program.
    if (!options.capture)
    {
        return Wait(StartProcess(words, options, {}), options.timeoutSeconds);
    }
    // Files stand in for pipes, so that no amount of output can block either side.
    const TemporaryFolder folder;
    const ProcessStreams streams = {folder.Write("in", options.input),
                                    folder.GetPath("out"),
                                    folder.GetPath("err")};
    ProcessResult result = Wait(StartProcess(words, options, streams), options.timeoutSeconds);
    result.out = ReadBinaryFile(streams.out);
    result.err = ReadBinaryFile(streams.err);
    return result;
}

void
ReplaceProcess(const std::vector<std::string>& words)
{
    std::vector<char*> arguments(words.size() + 1);
    std::transform(words.begin(), words.end(), arguments.begin(), [](const std::string& word) {
        return const_cast<char*>(word.c_str());
    });
    std::fflush(nullptr);
    execvp(arguments[0], arguments.data());
    FailToStart(words[0], errno);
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
    // getrusage would count what the parent held when it started this process.
    const std::string status = ReadBinaryFile("/proc/self/status");
    const std::size_t at = status.find("VmHWM:");
    return at == std::string::npos ? 0 : std::stoull(status.substr(at + 6)) * 1024;
}

double
GetCpuSeconds()
{
    rusage usage = {};
    getrusage(RUSAGE_SELF, &usage);
    return ToCpuSeconds(usage);
}

} // namespace ns3::innet

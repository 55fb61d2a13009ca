// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_PROCESS_H
#define INNET_PROCESS_H

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace ns3::innet
{

/// How to run another program. No shell is involved, so each word stays one argument.
struct ProcessOptions
{
    std::string directory; ///< Its working directory; ours if empty.
    std::string input;     ///< Its standard input, if its output is captured.
    std::vector<std::pair<std::string, std::string>> environment; ///< Added to ours.
    double timeoutSeconds = 0;                                    ///< When to kill it; 0 for never.
    bool capture = true; ///< Whether to collect its output, or let it use our terminal.
};

/// How a program ended.
struct ProcessResult
{
    int status = 0;        ///< Its exit status, or 128 plus the signal that ended it.
    bool timedOut = false; ///< Whether it was killed for taking too long.
    std::string out;       ///< Its standard output.
    std::string err;       ///< Its standard error.
    double cpuSeconds = 0; ///< User and system time, its children's included.

    /// @return What follows its last "error: ", or else that @p who ended with its status.
    std::string GetError(const std::string& who) const;
};

/// The files that stand for a program's standard streams; ours where a name is empty.
struct ProcessStreams
{
    std::string in;  ///< Read.
    std::string out; ///< Written.
    std::string err; ///< Written.
};

/**
 * Starts a program, with no signal held back. It is killed if this process ends.
 * @return Its process number, for waitpid. Throws InputError if it cannot be started.
 */
int StartProcess(const std::vector<std::string>& words,
                 const ProcessOptions& options,
                 const ProcessStreams& streams);

/// Runs a program to its end. Throws InputError if it cannot be started.
ProcessResult RunProcess(const std::vector<std::string>& words, const ProcessOptions& options = {});

/// Replaces this process with a program. Throws InputError if it cannot be started.
[[noreturn]] void ReplaceProcess(const std::vector<std::string>& words);

/// @return The path of a program on PATH, if it is there.
std::optional<std::string> FindOnPath(const std::string& program);

/// @return An environment variable's value; empty if it is not set.
std::string GetEnvironment(const std::string& name);

/// @return The most memory that this process has held.
uint64_t GetPeakMemoryBytes();

/// @return The user and system time of this process so far.
double GetCpuSeconds();

} // namespace ns3::innet

#endif // INNET_PROCESS_H

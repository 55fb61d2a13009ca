// SPDX-License-Identifier: GPL-2.0-only

// How busy a sweep keeps the cores, and the memory of its driver over many tiny runs.

#include "ns3/cli-programs.h"
#include "ns3/innet-error.h"
#include "ns3/innet-flags.h"
#include "ns3/innet-output-file.h"
#include "ns3/innet-process.h"
#include "ns3/innet-text.h"

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace ns3::innet;

namespace
{

constexpr int CORES = 2;
constexpr int LONG_RUNS = 10;

struct Cost
{
    double wallSeconds;
    double cpuSeconds;    ///< Of the driver and all runs.
    double peakMegabytes; ///< Of the largest of them.
};

/// Times one whole command, its tables and report included.
Cost
Measure(const std::vector<std::string>& command)
{
    const auto start = std::chrono::steady_clock::now();
    std::fflush(nullptr);
    const pid_t child = fork();
    if (child == 0)
    {
        dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDOUT_FILENO);
        _exit(RunMain([&]() -> int { ReplaceProcess(command); }));
    }
    int status = 0;
    rusage usage = {};
    if (wait4(child, &status, 0, &usage) != child || status != 0)
    {
        throw CheckError("the sweep failed");
    }
    const std::chrono::duration<double> wall = std::chrono::steady_clock::now() - start;
    const auto seconds = [](const timeval& time) { return time.tv_sec + time.tv_usec / 1e6; };
    return {wall.count(),
            seconds(usage.ru_utime) + seconds(usage.ru_stime),
            usage.ru_maxrss * 1024 / 1e6};
}

int
Bench(const std::vector<std::string>& words)
{
    uint32_t points = 10;
    Flags flags;
    flags.Add("points", "Points of the sweep of tiny runs, each with 10 seeds", points)
        .Range(1, 1e4);
    flags.Parse(words);

    const std::string sweep = LocateProgram("innet-sweep");
    const std::string scenario = LocateProgram("test-sweep-fixture");
    const TemporaryFolder folder;
    const std::string parallel = Concat("--parallel=", CORES);

    // Each of these runs spins until it has had one second of processor time.
    const Cost busy = Measure({sweep,
                               scenario,
                               parallel,
                               "--burn=1",
                               Concat("--jobs=1:", LONG_RUNS),
                               "--out=" + folder.GetPath("long")});
    std::printf("%d one-second runs kept %d cores %.1f%% busy\n",
                LONG_RUNS,
                CORES,
                100 * LONG_RUNS / (CORES * busy.wallSeconds));

    const std::vector<std::string> tiny = {sweep,
                                           scenario,
                                           parallel,
                                           "--jobs=1",
                                           "--runs=10",
                                           Concat("--size=1:", points, ":1"),
                                           "--out=" + folder.GetPath("tiny")};
    const Cost first = Measure(tiny);
    const Cost again = Measure(tiny);
    std::printf("%u tiny runs took %.1f CPU s, and %.1f CPU s to find them all done\n",
                10 * points,
                first.cpuSeconds,
                again.cpuSeconds);
    std::printf("no process, the driver included, held over %.1f MB\n",
                std::max(first.peakMegabytes, again.peakMegabytes));
    return EXIT_DONE;
}

} // namespace

int
main(int argc, char** argv)
{
    return RunMain([&] { return Bench({argv + 1, argv + argc}); });
}

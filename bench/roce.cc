// SPDX-License-Identifier: GPL-2.0-only

// A permutation of 1,024 hosts over RoCE with PFC, beside htsim's on the same flows.
// INNET_HTSIM names htsim_roce, of github.com/Broadcom/csg-htsim.

#include "bench-ratio.h"

#include "ns3/cli-programs.h"
#include "ns3/innet-error.h"
#include "ns3/innet-flags.h"
#include "ns3/innet-output-file.h"
#include "ns3/innet-process.h"
#include "ns3/innet-text-file.h"
#include "ns3/innet-text.h"

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <numeric>
#include <random>
#include <sys/resource.h>
#include <sys/wait.h>

using namespace ns3::innet;

namespace
{

constexpr int HOSTS = 1024;

struct Cost
{
    double cpuSeconds;
    double peakMegabytes;
};

/// Runs @p command in @p folder, and prints what it took.
Cost
Measure(const char* name, const std::vector<std::string>& command, const TemporaryFolder& folder)
{
    ProcessOptions options;
    options.directory = folder.GetPath("");
    const int child = StartProcess(command, options, {"", "/dev/null", folder.GetPath("errors")});
    int status = 0;
    rusage usage = {};
    if (wait4(child, &status, 0, &usage) != child || status != 0)
    {
        throw CheckError(Concat(name, " failed: ", ReadTextFile(folder.GetPath("errors"))));
    }
    const auto seconds = [](const timeval& time) { return time.tv_sec + time.tv_usec / 1e6; };
    const Cost cost{seconds(usage.ru_utime) + seconds(usage.ru_stime),
                    usage.ru_maxrss * 1024 / 1e6};
    std::printf("%-10s %6.2f CPU s %7.1f MB\n", name, cost.cpuSeconds, cost.peakMegabytes);
    return cost;
}

/// @return in htsim's form, 2 MB from each host to the next of a random cycle
std::string
DrawPermutation()
{
    std::vector<int> order(HOSTS);
    std::iota(order.begin(), order.end(), 0);
    std::shuffle(order.begin(), order.end(), std::mt19937(1));
    std::string text = Concat("Nodes ", HOSTS, "\nConnections ", HOSTS, "\n");
    for (int i = 0; i < HOSTS; ++i)
    {
        text += Concat(order[i],
                       "->",
                       order[(i + 1) % HOSTS],
                       " id ",
                       i + 1,
                       " start 0 size 2000000\n");
    }
    return text;
}

int
Bench(const std::vector<std::string>& words)
{
    std::string flows;
    Flags flags;
    flags.AddInput("flow-file", "htsim's flows among 1,024 hosts, in place of drawn ones", flows);
    flags.Parse(words);

    const TemporaryFolder folder;
    folder.Write("flows.cm", flows.empty() ? DrawPermutation() : ReadTextFile(flows));
    std::vector<std::string> command = SplitWords(
        "--transport=roce --topology=fat-tree:16 --mtu=4000 --flow-file=flows.cm --out=run");
    command.insert(command.begin(), std::filesystem::absolute(LocateProgram("innet-p4")));
    const Cost ours = Measure("innet", command, folder);

    const std::string htsim = GetEnvironment("INNET_HTSIM");
    if (htsim.empty())
    {
        std::printf("no comparison: INNET_HTSIM does not name htsim_roce\n");
        return EXIT_DONE;
    }
    command = SplitWords("-nodes 1024 -strat ecmp_host -paths 1 -mtu 4000 -end 2000 -tm flows.cm");
    command.insert(command.begin(), std::filesystem::absolute(htsim));
    const Cost theirs = Measure("htsim_roce", command, folder);
    const char* what = "RoCE, a permutation of 1,024 hosts";
    PrintRatio(what, "CPU seconds", ours.cpuSeconds, "htsim", theirs.cpuSeconds);
    PrintRatio(what, "peak MB", ours.peakMegabytes, "htsim", theirs.peakMegabytes);
    return EXIT_DONE;
}

} // namespace

int
main(int argc, char** argv)
{
    return RunMain([&] { return Bench({argv + 1, argv + argc}); });
}

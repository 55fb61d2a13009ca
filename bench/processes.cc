// SPDX-License-Identifier: GPL-2.0-only
//
// Four AllReduces of 1,024 workers in one process and in two: the time from start to end, and the
// memory of each process. It needs two idle cores. With --scale, 16,384 workers also do one.

#include "bench-ratio.h"

#include "ns3/innet-error.h"
#include "ns3/innet-flags.h"
#include "ns3/innet-text.h"
#include "ns3/test-support.h"

#include <algorithm>
#include <chrono>
#include <cstdio>

using namespace ns3::innet;

namespace
{

/// What a run took, starting MPI included.
struct Cost
{
    double seconds = 0;
    double megabytes = 0; ///< Of the largest process.
    double windows = 0;
    double sentMegabytes = 0; ///< By all.
    std::string metrics;
};

Cost
Measure(const std::string& flags, uint32_t processes)
{
    const auto start = std::chrono::steady_clock::now();
    const ScenarioRun run("switchml", SplitWords(Concat(flags, " --processes=", processes)));
    Cost cost;
    cost.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    if (run.GetResult().status != 0)
    {
        throw CheckError(run.GetResult().err);
    }
    const Document summary = run.GetSummary();
    cost.metrics = summary.At("metrics").ToJson();
    cost.megabytes = summary.At("host").At("peak_rss_bytes").AsReal() / 1e6;
    const Document parts = summary.At("host").Get("processes", Document::List());
    for (const Document& part : parts.GetItems())
    {
        cost.megabytes = std::max(cost.megabytes, part.At("peak_rss_bytes").AsReal() / 1e6);
        cost.windows = part.At("windows").AsReal();
        cost.sentMegabytes += part.At("sent_bytes").AsReal() / 1e6;
    }
    return cost;
}

std::vector<std::string>
MakeRow(const std::string& name, const Cost& cost, const Cost* one = nullptr)
{
    return {name,
            FormatRounded(cost.seconds, 3),
            one != nullptr ? FormatRounded(one->seconds / cost.seconds, 3) + " x" : "",
            FormatRounded(cost.megabytes, 3),
            one != nullptr ? FormatRounded(100 * cost.megabytes / one->megabytes, 3) + "%" : "",
            FormatRounded(cost.windows),
            FormatRounded(cost.sentMegabytes, 3)};
}

int
Run(const std::vector<std::string>& words)
{
    bool scale = false;
    Flags flags;
    flags.Add("scale", "Also run 16,384 workers", scale);
    flags.Parse(words);
    GetProgram("innet-switchml"); // Its build is not timed.
    const std::string thousand = "--topology=fat-tree:16 --elements=262144 --iterations=4";
    const Cost one = Measure(thousand, 1);
    const Cost two = Measure(thousand, 2);
    if (one.metrics != two.metrics)
    {
        throw CheckError("two processes gave other metrics than one");
    }
    std::vector<std::vector<std::string>> rows = {
        {"AllReduces of 1 MiB", "s", "speed", "peak MB each", "memory", "windows", "MB between"},
        MakeRow("4 of 1,024 workers, 1 process", one),
        MakeRow("4 of 1,024 workers, 2 processes", two, &one)};
    if (scale)
    {
        rows.push_back(
            MakeRow("1 of 16,384 workers, 2 processes",
                    Measure("--topology=fat-tree:42 --workers=16384 --elements=262144", 2)));
    }
    std::fputs(FormatColumns(rows).c_str(), stdout);
    const char* what = "AllReduce, 1,024 workers in two processes";
    PrintRatio(what, "runs a minute", 60 / two.seconds, "one process", 60 / one.seconds);
    PrintRatio(what, "peak MB of each", two.megabytes, "one process", one.megabytes);
    return EXIT_DONE;
}

} // namespace

int
main(int argc, char** argv)
{
    return RunMain([&] { return Run({argv + 1, argv + argc}); });
}

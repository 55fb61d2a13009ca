// SPDX-License-Identifier: GPL-2.0-only
// Bench: The tuned worst-fit scheduler against the plain one, on the paper's workload

#include "bench-ratio.h"

#include "ns3/flow-scheduler.h"
#include "ns3/innet-error.h"
#include "ns3/innet-process.h"
#include "ns3/innet-text.h"

#include <algorithm>

using namespace ns3::innet;

namespace
{

constexpr int FLOWS = 10000;
constexpr int REPEATS = 3;
constexpr Capacity ONE = 1'000'000'000;
constexpr uint64_t SEED = 1;

/// @return the best flows a CPU second of several runs, whose placements go to @p paths
double
Measure(int32_t ports, const WorstFitSearch& search, std::vector<int32_t>& paths)
{
    std::vector<FlowDemand> flows(FLOWS);
    for (int i = 0; i < FLOWS; ++i)
    {
        flows[i] = RandomFlow(SEED, i, ports, ONE);
    }
    FlowScheduler scheduler(ports, PlacementPolicy::WORST_FIT);
    scheduler.SetSearch(search);
    paths.resize(FLOWS);
    double best = 0;
    for (int repeat = 0; repeat < REPEATS; ++repeat)
    {
        // Some systems count CPU time in steps of 10 ms, so short rounds are added up.
        double seconds = 0;
        int rounds = 0;
        for (; seconds < 0.15; ++rounds)
        {
            scheduler.FillRandomly(SEED, ONE);
            const double start = GetCpuSeconds();
            std::transform(flows.begin(), flows.end(), paths.begin(), [&](const FlowDemand& flow) {
                return scheduler.Place(flow).path;
            });
            seconds += GetCpuSeconds() - start;
        }
        best = std::max(best, rounds * FLOWS / seconds);
    }
    return best;
}

int
Bench()
{
    for (const int32_t ports : {64, 256})
    {
        std::vector<int32_t> reference;
        double plain = 0;
        for (const WorstFitSearch& search : WorstFitSearches())
        {
            std::vector<int32_t> paths;
            const double rate = Measure(ports, search, paths);
            const bool isPlain = reference.empty();
            if (isPlain)
            {
                reference = paths;
                plain = rate;
            }
            if (paths != reference)
            {
                throw CheckError(Concat(search.name, " differs from plain at ", ports, " ports"));
            }
            if (!isPlain)
            {
                PrintRatio(Concat("Worst fit, ", ports, " ports, ", search.name),
                           "k flows per CPU second",
                           rate / 1e3,
                           "the plain search",
                           plain / 1e3);
            }
        }
    }
    return EXIT_DONE;
}

} // namespace

int
main()
{
    return RunMain(Bench);
}

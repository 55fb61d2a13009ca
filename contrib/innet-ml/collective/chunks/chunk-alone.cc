// SPDX-License-Identifier: GPL-2.0-only

#include "chunk-alone.h"

#include "chunk-run.h"

#include "ns3/innet-error.h"

#include <algorithm>

namespace ns3::innet
{
namespace
{

/// Notes when members finish.
struct Stopwatch : ChunkHost
{
    explicit Stopwatch(const FluidLinks& clock)
        : links(clock)
    {
    }

    void Finish(uint32_t /* position */) override
    {
        ++finished;
        last = links.GetNow();
    }

    const FluidLinks& links;
    uint32_t finished = 0;
    double last = 0;
};

} // namespace

double
RunEverySlice(const ChunkProgram& program,
              const ChunkSizes& sizes,
              const std::vector<double>& rates)
{
    FluidLinks links(rates);
    Stopwatch stopwatch(links);
    ChunkRun run(program, sizes, links, stopwatch);
    for (uint32_t position = 0; position < program.members; ++position)
    {
        run.Enter(position);
    }
    links.RunUntil(FluidLinks::UNLIMITED);
    if (stopwatch.finished != program.members)
    {
        throw CheckError("the lanes of a collective wait for each other");
    }
    return stopwatch.last;
}

ChunkTimer::ChunkTimer(const ChunkProgram& program, const GpuCluster& cluster)
    : m_folded(FoldProgram(program, cluster))
{
}

double
ChunkTimer::Run(const ChunkSizes& sizes)
{
    const auto [found, added] =
        m_times.try_emplace({sizes.part, sizes.chunk, sizes.slices, sizes.repeats}, 0);
    if (added)
    {
        found->second = RunEverySlice(m_folded.program, sizes, m_folded.rates);
    }
    return found->second;
}

double
ChunkTimer::GetBusiestLink(const ChunkSizes& sizes) const
{
    std::vector<double> seconds(m_folded.rates.size() + 1);
    m_folded.program.VisitTraffic(sizes,
                                  [&](const ChunkLane&, const ChunkRoute& route, double bytes) {
                                      for (const LinkLoad& load : route.ListLoads())
                                      {
                                          seconds[load.link] +=
                                              bytes * load.weight / m_folded.rates[load.link];
                                      }
                                  });
    return *std::max_element(seconds.begin(), seconds.end());
}

double
ChunkTimer::SkipRepeats(ChunkSizes sizes)
{
    const uint32_t repeats = sizes.repeats;
    const uint32_t few = m_folded.program.settlingRepeats;
    if (repeats <= 3 * few)
    {
        return Run(sizes);
    }
    sizes.repeats = few;
    const double once = Run(sizes);
    sizes.repeats = 2 * few;
    return once + (Run(sizes) - once) * (repeats - few) / few;
}

double
ChunkTimer::GetSeconds(const ChunkSizes& sizes)
{
    const uint64_t loops = sizes.CountLoops();
    const uint64_t few = m_folded.program.settlingLoops;
    if (loops <= 3 * few + 2)
    {
        return std::max(SkipRepeats(sizes), GetBusiestLink(sizes));
    }
    const auto shorten = [&](uint64_t fullLoops) {
        ChunkSizes shorter = sizes;
        shorter.part -= (loops - 1 - fullLoops) * sizes.chunk;
        return shorter;
    };
    // No loop can take less than its busiest link needs, whatever buffers hid that in a short run.
    const double twice = SkipRepeats(shorten(2 * few));
    const double steady = std::max(twice - SkipRepeats(shorten(few)),
                                   GetBusiestLink(shorten(2 * few)) - GetBusiestLink(shorten(few)));
    return twice + steady * static_cast<double>(loops - 1 - 2 * few) / static_cast<double>(few);
}

} // namespace ns3::innet

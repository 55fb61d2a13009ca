// SPDX-License-Identifier: GPL-2.0-only

#include "chunk-alone.h"

#include "chunk-run.h"

#include "ns3/innet-error.h"

#include <algorithm>

namespace ns3::innet
{
namespace
{

constexpr double MOST_SETTLING_STEPS = 1e6;

/// Notes when members finish.
struct Stopwatch : ChunkHost
{
    explicit Stopwatch(const FluidLinks& clock)
        : links(clock)
    {
    }

    void Finish(uint32_t /* position */) override
    {
        last = links.GetNow();
        first = finished++ == 0 ? last : first;
    }

    const FluidLinks& links;
    uint32_t finished = 0;
    double first = 0;
    double last = 0;
};

/// @return When the first member finishes, and when the last does.
std::pair<double, double>
TimeMembers(const ChunkProgram& program, const ChunkSizes& sizes, const std::vector<double>& rates)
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
    return {stopwatch.first, stopwatch.last};
}

} // namespace

double
RunEverySlice(const ChunkProgram& program,
              const ChunkSizes& sizes,
              const std::vector<double>& rates)
{
    return TimeMembers(program, sizes, rates).second;
}

double
TimeLead(const ChunkProgram& program, ChunkSizes sizes, const std::vector<double>& rates)
{
    const uint64_t loops = sizes.CountLoops();
    sizes.part -= (loops - std::min(loops, uint64_t{2} * program.settlingLoops)) * sizes.chunk;
    const auto [first, last] = TimeMembers(program, sizes, rates);
    return last - first;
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

std::vector<double>
ChunkTimer::ListLinkSeconds(const ChunkSizes& sizes) const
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
    return seconds;
}

double
ChunkTimer::GetBusiestLink(const ChunkSizes& sizes) const
{
    const std::vector<double> seconds = ListLinkSeconds(sizes);
    return *std::max_element(seconds.begin(), seconds.end());
}

double
ChunkTimer::GetSlowestStage(const ChunkSizes& sizes) const
{
    const ChunkProgram& program = m_folded.program;
    const auto slice = static_cast<double>(sizes.GetSlice(false));
    const auto getCopy = [&](uint32_t lane) -> const ChunkRoute& {
        return program.routes[program.phases[program.lanes[lane].firstPhase].route];
    };
    const auto getStep = [&](uint32_t lane) {
        return slice / getCopy(lane).limit + getCopy(lane).seconds;
    };
    ChunkSizes oneLoop = sizes;
    oneLoop.part = sizes.chunk;
    const std::vector<double> links = ListLinkSeconds(oneLoop);
    double slowest = 0;
    for (const ChunkConnection& connection : program.connections)
    {
        // A slot is free again once its slice has been made, sent and used, and that is known.
        double slot = getStep(connection.from) + connection.seconds + getStep(connection.to);
        if (connection.route != NO_INDEX)
        {
            const ChunkRoute& route = program.routes[connection.route];
            slot += 2 * route.seconds +
                    slice * program.fabricFactor / m_folded.rates[route.loads.front().link];
        }
        slowest = std::max({slowest, getStep(connection.from), slot / connection.slots});
        // Lanes that share an NVLink fall into step, and leave it idle during their fences.
        for (const LinkLoad& load : getCopy(connection.from).loads)
        {
            slowest = std::max(slowest,
                               links[load.link] / sizes.slices + getCopy(connection.from).seconds);
        }
    }
    return slowest * sizes.slices;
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
    // A vast program with no symmetry gets fewer loops to settle in.
    ChunkSizes oneLoop = sizes;
    oneLoop.part = std::min(sizes.part, sizes.chunk);
    oneLoop.repeats = std::min(sizes.repeats, m_folded.program.settlingRepeats);
    const double affordable = MOST_SETTLING_STEPS / m_folded.program.CountSteps(oneLoop);
    const auto few = static_cast<uint64_t>(
        std::min<double>(m_folded.program.settlingLoops, std::max(affordable, 2.0)));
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
    const double measured = m_folded.program.settlesSlowly
                                ? GetSlowestStage(sizes) * static_cast<double>(few)
                                : twice - SkipRepeats(shorten(few));
    const double steady =
        std::max(measured, GetBusiestLink(shorten(2 * few)) - GetBusiestLink(shorten(few)));
    return twice + steady * static_cast<double>(loops - 1 - 2 * few) / static_cast<double>(few);
}

} // namespace ns3::innet

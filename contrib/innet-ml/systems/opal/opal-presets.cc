// SPDX-License-Identifier: GPL-2.0-only

#include "opal-presets.h"

#include "opal-agent.h"
#include "opal-schedule.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"

#include <algorithm>
#include <numeric>

namespace ns3::innet
{

namespace
{

/// One delta goes to every tiling, so the step of each is the wanted one over their number.
int32_t
ShareStep(double step, const OpalConfig& config)
{
    const size_t tasks = ListTasks(config.setup, config.tiling).size();
    return std::max(1, config.setup.sarsa.format.FromDouble(step / static_cast<double>(tasks)));
}

OpalTiling
MakePaperTiling(uint32_t workDims)
{
    const OpalTiling full{{{}, 0},
                          {{4}, 0},
                          {{5}, 0},
                          {{6}, 0},
                          {{7}, 0},
                          {{12}, 0},
                          {{13}, 0},
                          {{14}, 0},
                          {{15, 16}, 1},
                          {{17, 18}, 1},
                          {{19, 0}, 1},
                          {{1, 2}, 1},
                          {{3, 4}, 1},
                          {{5, 6}, 1},
                          {{7, 8}, 1},
                          {{9, 10}, 1},
                          {{11, 16, 17, 18}, 2}};
    OpalTiling tiling{full.front()};
    for (size_t left = workDims - 1; left > 0; left -= tiling.back().dims.size())
    {
        OpalSet set = full[tiling.size()];
        set.dims.resize(std::min(left, set.dims.size()));
        tiling.push_back(set);
    }
    return tiling;
}

/// Add a set of @p dims to the nearest location that has room, or else to the farthest.
void
PlaceSet(OpalTiling& tiling, std::vector<uint32_t> dims, const OpalLimits& limits)
{
    OpalSet set{std::move(dims), 0};
    const auto hasRoom = [&] {
        const auto used = std::count_if(tiling.begin(), tiling.end(), [&](const OpalSet& other) {
            return other.location == set.location;
        });
        return used < limits.sets[set.location] && set.dims.size() <= limits.setDims[set.location];
    };
    while (set.location + 1 < OPAL_TIERS && !hasRoom())
    {
        ++set.location;
    }
    tiling.push_back(std::move(set));
}

} // namespace

OpalConfig
MakePaperConfig(uint32_t bits, uint32_t workDims)
{
    if (workDims < 1 || workDims > OPAL_PAPER_WORK_DIMS)
    {
        throw InputError(
            Concat("the paper's policy has 1 to ", OPAL_PAPER_WORK_DIMS, " work dimensions"));
    }
    const FixedFormat q{bits, bits == 32 ? 20U : (bits == 16 ? 10U : 4U)};
    const double reach = bits == 8 ? 5 : 10;
    OpalConfig config;
    config.tiling = MakePaperTiling(workDims);
    config.setup.mins.assign(20, q.FromDouble(-reach));
    config.setup.maxes.assign(20, q.FromDouble(reach));
    SarsaSettings& sarsa = config.setup.sarsa;
    sarsa.format = q;
    sarsa.alpha = ShareStep(0.5, config);
    sarsa.gamma = q.FromDouble(0.8);
    sarsa.epsilon = bits == 32 ? q.FromDouble(0.1) : 0;
    sarsa.epsilonDecay = q.FromDouble(1e-5);
    return config;
}

OpalConfig
MakeOpalConfig(const EnvironmentSpace& space, OpalBuild build)
{
    build = ApplyOpalAttributes(build).first;
    CheckBuild(build);
    const FixedFormat q{build.bits, build.bits == 32 ? 16U : build.bits / 2};
    OpalConfig config;
    config.setup.mins = Quantise(space.mins, q);
    config.setup.maxes = Quantise(space.maxes, q);
    config.setup.actions = space.actions;
    config.setup.tilesPerDim = build.limits.tilesPerDim;
    config.setup.tilingsPerSet = build.limits.tilingsPerSet;

    const size_t dims = space.mins.size();
    const size_t slots =
        std::accumulate(build.limits.sets.begin(), build.limits.sets.end(), size_t{0});
    for (uint32_t dim = 0; dim < dims;)
    {
        // Where sets would run out, pair the dimensions that CLS has no room for.
        const bool pair = dims > slots && dim >= build.limits.sets[0];
        const size_t together = dims <= build.limits.setDims.back() ? dims : (pair ? 2 : 1);
        std::vector<uint32_t> set(std::min(together, dims - dim));
        std::iota(set.begin(), set.end(), dim);
        dim += set.size();
        PlaceSet(config.tiling, std::move(set), build.limits);
    }
    config.tiling = SortTiling(config.tiling);

    config.setup.sarsa.format = q;
    SetUsualRates(config);
    CheckConfig(config, build);
    return config;
}

void
SetUsualRates(OpalConfig& config)
{
    SarsaSettings& sarsa = config.setup.sarsa;
    const FixedFormat q = sarsa.format;
    sarsa.alpha = ShareStep(0.1, config);
    sarsa.gamma = q.FromDouble(0.99);
    // From 0.1 to nothing over some 13,000 actions, at any width.
    constexpr int64_t DECAY_SPAN = 1 << 17;
    sarsa.epsilon = q.FromDouble(0.1);
    sarsa.epsilonDecay = static_cast<int32_t>(std::max<int64_t>(q.One() / DECAY_SPAN, 1));
    sarsa.decayPeriod = static_cast<uint32_t>(std::max<int64_t>(DECAY_SPAN / q.One(), 1));
}

OpalSetup
MakeGreedy(OpalSetup setup)
{
    setup.sarsa.learn = false;
    setup.sarsa.epsilon = 1;
    setup.sarsa.epsilonDecay = 2;
    setup.sarsa.decayPeriod = 1;
    return setup;
}

EnvironmentSpace
GetSpace(const OpalSetup& setup)
{
    EnvironmentSpace space{{}, {}, setup.actions};
    for (size_t dim = 0; dim < setup.mins.size(); ++dim)
    {
        space.mins.push_back(setup.sarsa.format.ToDouble(setup.mins[dim]));
        space.maxes.push_back(setup.sarsa.format.ToDouble(setup.maxes[dim]));
    }
    return space;
}

} // namespace ns3::innet

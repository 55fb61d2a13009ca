// SPDX-License-Identifier: GPL-2.0-only

#include "agent-design.h"

#include "ns3/innet-error.h"
#include "ns3/innet-integer.h"
#include "ns3/innet-text.h"
#include "ns3/opal-presets.h"
#include "ns3/opal-schedule.h"
#include "ns3/qtaccel-agent.h"

#include <algorithm>

namespace ns3::innet
{

namespace
{

constexpr uint32_t DEFAULT_BINS = 6;
constexpr FixedFormat TABLE_FORMAT{24, 14};

// In AGENT_FORMAT a tile must have a width, and tilings reach a fifth of the range past each bound.
constexpr double LARGEST_BOUND = 1500;
constexpr double WIDEST_RANGE = 2000;
constexpr double NARROWEST_RANGE = 1e-5;

/// Rounding a decay of so many units to a whole one changes it by at most 3%.
constexpr uint64_t LEAST_DECAY = 16;

/// @return the space of @p design with the key's dimension
EnvironmentSpace
AddKey(const AgentDesign& design)
{
    EnvironmentSpace space = design.space;
    if (space.mins.empty() || space.mins.size() != space.maxes.size())
    {
        throw InputError("an agent needs a lowest and a highest value for each dimension");
    }
    if (design.tilesPerDim < 2)
    {
        throw InputError("an agent needs at least 2 tiles along a dimension");
    }
    for (size_t dim = 0; dim < space.mins.size(); ++dim)
    {
        const double min = space.mins[dim];
        const double max = space.maxes[dim];
        const bool fits = min >= -LARGEST_BOUND && max <= LARGEST_BOUND &&
                          max - min >= NARROWEST_RANGE && max - min <= WIDEST_RANGE;
        if (!fits)
        {
            throw InputError(Concat("dimension ",
                                    dim,
                                    " of the agent's state runs from ",
                                    min,
                                    " to ",
                                    max,
                                    ", but must stay within ",
                                    LARGEST_BOUND,
                                    " of zero and span ",
                                    NARROWEST_RANGE,
                                    " to ",
                                    WIDEST_RANGE,
                                    "; change its unit"));
        }
    }
    space.mins.push_back(0);
    space.maxes.push_back(1);
    return space;
}

KeySource
GetKey(const AgentDesign& design)
{
    return {KeySource::FIELD, static_cast<int32_t>(design.space.mins.size())};
}

/// Each set goes to the nearest memory that takes so many dimensions.
OpalTiling
MakeTiling(const AgentDesign& design)
{
    if (design.sets.empty())
    {
        // Only the number of dimensions counts. Those that CLS has no room for may go in pairs.
        const auto dims = static_cast<uint32_t>(design.space.mins.size());
        OpalBuild build;
        OpalLimits& limits = build.limits;
        limits.stateDims = std::max(limits.stateDims, dims);
        limits.sets[1] =
            std::max<uint32_t>(limits.sets[1], DivideUp(dims - std::min(dims, limits.sets[0]), 2));
        return MakeOpalConfig({std::vector<double>(dims, 0), std::vector<double>(dims, 1), 1},
                              build)
            .tiling;
    }
    OpalTiling tiling;
    for (const std::vector<uint32_t>& dims : design.sets)
    {
        tiling.push_back({dims, std::clamp<uint32_t>(dims.size(), 1, OPAL_TIERS) - 1});
    }
    return SortTiling(tiling);
}

/// Lets the epsilon of @p sarsa fall to 0 over @p actions, by a whole amount every few of them.
void
SetDecay(SarsaSettings& sarsa, uint64_t actions)
{
    const uint64_t epsilon = std::max(sarsa.epsilon, 1);
    const uint64_t period = std::min(DivideUp(LEAST_DECAY * actions, epsilon), actions);
    sarsa.decayPeriod = static_cast<uint32_t>(period);
    sarsa.epsilonDecay = static_cast<int32_t>((epsilon * period + actions / 2) / actions);
}

} // namespace

OpalConfig
MakeTiledConfig(const AgentDesign& design)
{
    const EnvironmentSpace space = AddKey(design);
    OpalConfig config;
    config.tiling = MakeTiling(design);
    config.setup.mins = Quantise(space.mins, AGENT_FORMAT);
    config.setup.maxes = Quantise(space.maxes, AGENT_FORMAT);
    config.setup.actions = space.actions;
    config.setup.tilesPerDim = design.tilesPerDim;

    SarsaSettings& sarsa = config.setup.sarsa;
    sarsa.format = AGENT_FORMAT;
    sarsa.stateKey = sarsa.rewardKey = GetKey(design);
    // OPaL adds the whole step to each tile that a state hits.
    const auto tilings = static_cast<double>(ListTasks(config.setup, config.tiling).size());
    sarsa.alpha = AGENT_FORMAT.FromDouble(design.alpha / tilings);
    sarsa.gamma = AGENT_FORMAT.FromDouble(design.gamma);
    sarsa.learn = design.mode == AgentMode::LEARN;
    sarsa.epsilon = AGENT_FORMAT.FromDouble(sarsa.learn ? design.epsilon : 1);
    if (sarsa.learn)
    {
        SetDecay(sarsa, std::max(design.exploreActions, 1U));
    }
    if (design.mode == AgentMode::FROZEN)
    {
        config.setup = MakeGreedy(config.setup);
    }
    return config;
}

OpalBuild
MakeTiledBuild(const AgentDesign& design, OpalDesign kind, uint32_t workers)
{
    OpalBuild build;
    build.design = kind;
    build.workers = workers;
    build.limits.actions = design.space.actions;
    build.limits.tilesPerDim = design.tilesPerDim;
    build.limits.stateDims = AddKey(design).mins.size();
    build.limits.sets = {};
    for (const OpalSet& set : MakeTiling(design))
    {
        uint32_t& dims = build.limits.setDims[set.location];
        dims = std::max<uint32_t>(dims, set.dims.size());
        ++build.limits.sets[set.location];
    }
    build.limits.traces = design.keys;
    build.limits.rewards = design.keys;
    build.limits.ringSlots = design.queueSlots;
    return build;
}

QtaccelAgentSettings
MakeTableSettings(const AgentDesign& design, uint64_t seed)
{
    QtaccelAgentSettings settings;
    settings.space = AddKey(design);
    settings.bins = design.bins;
    if (settings.bins.empty())
    {
        settings.bins.assign(design.space.mins.size(), DEFAULT_BINS);
    }
    settings.bins.push_back(1);
    settings.packetFormat = AGENT_FORMAT;
    settings.stateKey = settings.rewardKey = GetKey(design);
    settings.traces = settings.rewards = design.keys;
    settings.learning.algorithm = QtaccelAlgorithm::SARSA;
    settings.learning.format = TABLE_FORMAT;
    settings.learning.exactMax = true;
    settings.learning.alpha = design.alpha;
    settings.learning.gamma = design.gamma;
    const bool learns = design.mode == AgentMode::LEARN;
    const double fixedEpsilon = design.mode == AgentMode::RANDOM ? 1 : 0;
    settings.learning.epsilon = learns ? design.epsilon : fixedEpsilon;
    settings.exploreActions = learns ? std::max(design.exploreActions, 1U) : 0;
    settings.learning.seed = seed;
    return settings;
}

} // namespace ns3::innet

// SPDX-License-Identifier: GPL-2.0-only
// The checks of opal-config.h: what neither OPaL's firmware nor its control tool enforces.

#include "opal-config.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"
#include "ns3/rl-packet.h"

#include <algorithm>

namespace ns3::innet
{

namespace
{

using MaybeFault = std::optional<OpalFault>;

constexpr uint64_t MAX_TIER_VALUES = uint64_t{1} << 24;

OpalFault
Wrong(const std::string& key, const std::string& message, std::optional<size_t> index = {})
{
    return {key, index, message, false};
}

OpalFault
TooBig(const std::string& key, const std::string& message, std::optional<size_t> index = {})
{
    return {key, index, message, true};
}

MaybeFault
FindShapeFault(const OpalSetup& setup, const OpalLimits& limits)
{
    const std::array<std::tuple<const char*, size_t, uint32_t>, 4> sizes{
        {{"n_dims", setup.mins.size(), limits.stateDims},
         {"tiles_per_dim", setup.tilesPerDim, limits.tilesPerDim},
         {"tilings_per_set", setup.tilingsPerSet, limits.tilingsPerSet},
         {"n_actions", setup.actions, limits.actions}}};
    for (const auto& [key, size, limit] : sizes)
    {
        if (size == 0)
        {
            return Wrong(key, "must be at least 1");
        }
        if (size > limit)
        {
            return TooBig(key, Concat("is ", size, ", and the firmware is built for ", limit));
        }
    }
    if (setup.maxes.size() != setup.mins.size())
    {
        return Wrong("maxes", "needs as many values as mins");
    }
    if (setup.tilesPerDim == 1 && setup.tilingsPerSet > 1)
    {
        return Wrong("tiles_per_dim",
                     "must be at least 2 with several tilings, or the tile width is undefined");
    }
    return std::nullopt;
}

MaybeFault
FindParameterFault(const SarsaSettings& sarsa)
{
    const FixedFormat q = sarsa.format;
    if (q.fractionBits < 1 || q.fractionBits >= q.bits)
    {
        return Wrong("quantiser_shift",
                     Concat("must be from 1 to ", q.bits - 1, " at ", q.bits, " bits"));
    }
    const int64_t one = std::min<int64_t>(q.One(), q.Max());
    const std::array<std::tuple<const char*, int64_t, int64_t, int64_t>, 4> parameters{
        {{"epsilon", sarsa.epsilon, 0, one},
         {"alpha", sarsa.alpha, 0, one},
         {"gamma", sarsa.gamma, q.Min(), q.Max()},
         {"epsilon_decay_amt", sarsa.epsilonDecay, q.Min(), q.Max()}}};
    for (const auto& [key, value, least, most] : parameters)
    {
        if (value < least || value > most)
        {
            return Wrong(key, Concat("is ", value, ", and must be from ", least, " to ", most));
        }
    }
    return std::nullopt;
}

MaybeFault
FindKeyFault(const OpalSetup& setup, const OpalLimits& limits)
{
    for (const auto& [name, key] : {std::pair{"state_key", setup.sarsa.stateKey},
                                    std::pair{"reward_key", setup.sarsa.rewardKey}})
    {
        if (key.kind == KeySource::FIELD && static_cast<size_t>(key.body) >= setup.mins.size())
        {
            return Wrong(name,
                         Concat("field ",
                                key.body,
                                " is out of range: the state has ",
                                setup.mins.size(),
                                " dimensions"));
        }
        if (key.kind == KeySource::VALUE && !setup.sarsa.format.Fits(key.body))
        {
            return Wrong(name,
                         Concat(key.body, " does not fit ", setup.sarsa.format.bits, " bits"));
        }
    }
    const KeySource reward = setup.sarsa.rewardKey;
    if (reward.kind == KeySource::VALUE && static_cast<uint32_t>(reward.body) >= limits.rewards)
    {
        return Wrong("reward_key", Concat("the reward slots are 0 to ", limits.rewards - 1));
    }
    return std::nullopt;
}

MaybeFault
FindAxisFault(const OpalSetup& setup)
{
    const FixedFormat q = setup.sarsa.format;
    const TileCoding coding = MakeTileCoding(setup, {});
    for (size_t dim = 0; dim < setup.mins.size(); ++dim)
    {
        const TileAxis axis = MakeTileAxis(coding, dim);
        const std::string range =
            Concat("the range from ", setup.mins[dim], " to ", setup.maxes[dim]);
        if (axis.width < 1)
        {
            return Wrong(
                "maxes",
                Concat(range, " gives a tile width of zero, with ", setup.tilesPerDim, " tiles"),
                dim);
        }
        const int64_t lowest = axis.min - (setup.tilingsPerSet - 1) * axis.step;
        const bool spanFits = int64_t{setup.maxes[dim]} - axis.min <= INT32_MAX;
        if (!q.Fits(axis.top) || !q.Fits(lowest) || !q.Fits(axis.width) || !spanFits)
        {
            return Wrong(q.Fits(lowest) ? "maxes" : "mins",
                         Concat(range,
                                " does not fit ",
                                q.bits,
                                " bits: its tilings reach from ",
                                lowest,
                                " to ",
                                axis.top),
                         dim);
        }
    }
    return std::nullopt;
}

MaybeFault
FindSetFault(const OpalSet& set, size_t index, size_t stateDims, const OpalLimits& limits)
{
    if (set.location >= OPAL_TIERS)
    {
        return Wrong("tilings", "location must be 0, 1 or 2", index);
    }
    for (const uint32_t dim : set.dims)
    {
        if (dim >= stateDims)
        {
            return Wrong(
                "tilings",
                Concat("dims: dimension ", dim, " is out of range: the state has ", stateDims),
                index);
        }
    }
    if (set.dims.size() > limits.setDims[set.location])
    {
        return TooBig("tilings",
                      Concat("dims: a set of ",
                             set.dims.size(),
                             " dimensions is too big for location ",
                             set.location,
                             " (",
                             ToString(OPAL_TIER_MEMORY[set.location]),
                             "), which takes ",
                             limits.setDims[set.location]),
                      index);
    }
    return std::nullopt;
}

} // namespace

void
OpalFault::Throw(const std::string& where) const
{
    const std::string place = where.empty() ? key + (index ? Concat("[", *index, "]") : "") : where;
    if (tooBig)
    {
        throw FitError(place + ": " + message);
    }
    throw InputError(place + ": " + message);
}

void
CheckBuild(const OpalBuild& build)
{
    if (build.bits != 8 && build.bits != 16 && build.bits != 32)
    {
        throw InputError(Concat("bits: OPaL's values have 8, 16 or 32 bits, not ", build.bits));
    }
    const OpalLimits& limits = build.limits;
    const std::array<std::tuple<const char*, uint32_t, uint32_t>, 8> sizes{
        {{"workers", build.workers, OPAL_MAX_WORKERS},
         {"the limit on actions", limits.actions, UINT16_MAX},
         {"the limit on tilings", limits.tilingsPerSet, UINT16_MAX},
         {"the limit on tiles", limits.tilesPerDim, UINT16_MAX},
         {"the limit on state dimensions", limits.stateDims, OPAL_MAX_STATE_DIMS},
         {"the limit on traces", limits.traces, INT32_MAX},
         {"the limit on rewards", limits.rewards, INT32_MAX},
         {"ring slots", limits.ringSlots, INT32_MAX}}};
    for (const auto& [name, size, most] : sizes)
    {
        if (size < 1 || size > most)
        {
            throw InputError(Concat(name, " must be from 1 to ", most, ", not ", size));
        }
    }
    for (size_t tier = 0; tier < OPAL_TIERS; ++tier)
    {
        if (limits.sets[tier] > UINT8_MAX || limits.setDims[tier] > UINT8_MAX ||
            limits.GetCapacity(tier) > MAX_TIER_VALUES)
        {
            throw FitError(Concat("the limits ask for more than 255 sets or dimensions, or ",
                                  MAX_TIER_VALUES,
                                  " values, in ",
                                  ToString(OPAL_TIER_MEMORY[tier])));
        }
    }
}

std::optional<OpalFault>
FindFault(const OpalSetup& setup, const OpalLimits& limits)
{
    MaybeFault fault = FindShapeFault(setup, limits);
    fault = fault ? fault : FindParameterFault(setup.sarsa);
    fault = fault ? fault : FindKeyFault(setup, limits);
    return fault ? fault : FindAxisFault(setup);
}

std::optional<OpalFault>
FindFault(const OpalTiling& tiling, const OpalSetup& setup, const OpalLimits& limits)
{
    if (tiling.empty())
    {
        return Wrong("tilings", "needs at least one set");
    }
    std::array<uint32_t, OPAL_TIERS> sets{};
    size_t packetBytes = 2;
    for (size_t index = 0; index < tiling.size(); ++index)
    {
        const OpalSet& set = tiling[index];
        if (MaybeFault fault = FindSetFault(set, index, setup.mins.size(), limits))
        {
            return fault;
        }
        if (++sets[set.location] > limits.sets[set.location])
        {
            return TooBig("tilings",
                          Concat("the policy is too big for location ",
                                 set.location,
                                 " (",
                                 ToString(OPAL_TIER_MEMORY[set.location]),
                                 "), which takes ",
                                 limits.sets[set.location],
                                 limits.sets[set.location] == 1 ? " set" : " sets"),
                          index);
        }
        packetBytes += set.dims.empty() ? 2 : 3 + 2 * set.dims.size();
        if (packetBytes > AGENT_MAX_PAYLOAD)
        {
            return TooBig("tilings", "the sets are too many for one packet", index);
        }
    }
    return std::nullopt;
}

void
CheckConfig(const OpalConfig& config, const OpalBuild& build)
{
    const FixedFormat format = config.setup.sarsa.format;
    if (format.bits != build.bits)
    {
        throw InputError(Concat("a setup of ", format.bits, " bits, for firmware of ", build.bits));
    }
    MaybeFault fault = FindFault(config.setup, build.limits);
    fault = fault ? fault : FindFault(config.tiling, config.setup, build.limits);
    if (fault)
    {
        fault->Throw();
    }
    const uint64_t values = CountPolicyValues(config.setup, config.tiling);
    if (!config.policy.empty() && config.policy.size() != values)
    {
        throw InputError(
            Concat("policy: has ", config.policy.size(), " values, and the tiling needs ", values));
    }
    for (const int32_t weight : config.policy)
    {
        if (!format.Fits(weight))
        {
            throw InputError(Concat("policy: ", weight, " does not fit ", format.bits, " bits"));
        }
    }
}

} // namespace ns3::innet

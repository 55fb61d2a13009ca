// SPDX-License-Identifier: GPL-2.0-only

#include "opal-config.h"

#include <algorithm>
#include <numeric>

namespace ns3::innet
{

uint64_t
OpalLimits::GetCapacity(size_t tier) const
{
    return sets[tier] *
           CountSetValues({{}, {}, tilesPerDim, tilingsPerSet, actions, {}}, setDims[tier]);
}

OpalTiling
SortTiling(OpalTiling tiling)
{
    const auto rank = [](const OpalSet& set) { return set.dims.empty() ? 0 : set.location + 1; };
    std::stable_sort(tiling.begin(), tiling.end(), [&](const OpalSet& a, const OpalSet& b) {
        return rank(a) < rank(b);
    });
    const auto bothBias = [](const OpalSet& a, const OpalSet& b) {
        return a.dims.empty() && b.dims.empty();
    };
    tiling.erase(std::unique(tiling.begin(), tiling.end(), bothBias), tiling.end());
    return tiling;
}

TileCoding
MakeTileCoding(const OpalSetup& setup, const OpalTiling& tiling)
{
    TileCoding coding{setup.mins,
                      setup.maxes,
                      setup.tilesPerDim,
                      setup.tilingsPerSet,
                      setup.actions,
                      {}};
    for (const OpalSet& set : tiling)
    {
        coding.sets.push_back(set.dims);
    }
    return coding;
}

std::array<uint64_t, OPAL_TIERS>
CountTierValues(const OpalSetup& setup, const OpalTiling& tiling)
{
    const TileCoding coding = MakeTileCoding(setup, {});
    std::array<uint64_t, OPAL_TIERS> values{};
    for (const OpalSet& set : tiling)
    {
        values.at(set.location) += CountSetValues(coding, set.dims.size());
    }
    return values;
}

uint64_t
CountPolicyValues(const OpalSetup& setup, const OpalTiling& tiling)
{
    const auto values = CountTierValues(setup, tiling);
    return std::accumulate(values.begin(), values.end(), uint64_t{0});
}

} // namespace ns3::innet

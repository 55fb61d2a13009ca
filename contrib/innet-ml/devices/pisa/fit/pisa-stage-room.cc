// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-stage-room.h"

#include "ns3/innet-integer.h"

#include <algorithm>

namespace ns3::innet::pisa
{
namespace
{

// Three slices share a hash function, which then gives no table its four ways; p4c,
// backends/tofino/bf-p4c/mau/tofino/input_xbar.cpp.
constexpr uint64_t SLICES_OF_FUNCTION = 3;
constexpr uint64_t WAYS_OF_FUNCTION = 4;

constexpr uint64_t MOST_STACKED_BLOCKS = 63; ///< what a word has bits for

uint64_t
WaysOfSlices(uint64_t slices)
{
    return DivideUp(slices, SLICES_OF_FUNCTION) * WAYS_OF_FUNCTION;
}

} // namespace

void
Demand::Add(const Demand& more)
{
    claims.insert(claims.end(), more.claims.begin(), more.claims.end());
    microwatts += more.microwatts;
}

StageRoom::StageRoom(const Target& target)
    : m_target(&target)
{
}

Resources
StageRoom::GetUseWith(const Demand& demand) const
{
    Resources used = m_used;
    for (auto claim = demand.claims.begin(); claim != demand.claims.end(); ++claim)
    {
        const auto same = [&](const Claim& other) {
            return other.shared == claim->shared && other.resource == claim->resource;
        };
        if (claim->shared == 0 || (m_shared.count({claim->resource, claim->shared}) == 0 &&
                                   std::none_of(demand.claims.begin(), claim, same)))
        {
            used[claim->resource] += claim->amount;
        }
    }
    used[HASH_WAYS] += WaysOfSlices(used[HASH_SLICES]) - WaysOfSlices(m_used[HASH_SLICES]);
    return used;
}

uint64_t
StageRoom::ColumnHeightsWith(const Demand& demand) const
{
    uint64_t heights = m_heights;
    for (const Claim& claim : demand.claims)
    {
        const uint64_t blocks = std::min(claim.amount, MOST_STACKED_BLOCKS);
        for (uint64_t n = claim.width; claim.resource == TCAM_BLOCKS && n <= blocks;
             n += claim.width)
        {
            heights |= heights << claim.width;
        }
    }
    return heights;
}

Resource
StageRoom::FindShortage(const Demand& demand) const
{
    const Resources used = GetUseWith(demand);
    const Resources& limits = m_target->perStage;
    for (uint8_t resource = 0; resource < RESOURCE_COUNT; ++resource)
    {
        if (limits[resource] != UNLIMITED && used[resource] > limits[resource])
        {
            return static_cast<Resource>(resource);
        }
    }
    if (m_target->memory.tcamColumns == 1 || limits[TCAM_BLOCKS] > MOST_STACKED_BLOCKS)
    {
        return RESOURCE_COUNT;
    }
    // Some choice of keys must fit one column, and leave no more than the other holds.
    const auto column = static_cast<uint32_t>(limits[TCAM_BLOCKS] / 2);
    const uint64_t least = used[TCAM_BLOCKS] - std::min<uint64_t>(used[TCAM_BLOCKS], column);
    return (ColumnHeightsWith(demand) & LowMask(column + 1)) >> least == 0 ? TCAM_BLOCKS
                                                                           : RESOURCE_COUNT;
}

void
StageRoom::Take(const Demand& demand)
{
    m_heights = ColumnHeightsWith(demand);
    m_used = GetUseWith(demand);
    for (const Claim& claim : demand.claims)
    {
        m_shared.emplace(claim.resource, claim.shared);
    }
}

} // namespace ns3::innet::pisa

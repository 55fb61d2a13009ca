// SPDX-License-Identifier: GPL-2.0-only

#include "rl-tile-coder.h"

#include "rl-vector.h"

#include "ns3/innet-error.h"

#include <algorithm>
#include <cstring>
#include <string>
#include <type_traits>

namespace ns3::innet
{

namespace
{

constexpr size_t USUAL_TILINGS = 8;
constexpr uint64_t COUNT_CEILING = uint64_t{1} << 40;
constexpr uint64_t MAX_POLICY_VALUES = uint64_t{1} << 26;

uint32_t
Coordinate(const TileAxis& axis, uint32_t tiling, int64_t x)
{
    const int64_t shifted = x + tiling * axis.step;
    const auto offset = static_cast<uint64_t>(std::clamp(shifted, axis.min, axis.top) - axis.min);
    const auto tile = static_cast<uint32_t>(offset / static_cast<uint64_t>(axis.width));
    return shifted >= axis.top ? tile - 1 : tile;
}

} // namespace

TileAxis
MakeTileAxis(const TileCoding& coding, size_t dim)
{
    const int64_t min = coding.mins[dim];
    const int64_t max = coding.maxes[dim];
    // Shifted tilings need one tile more than the range, to cover it wherever they lie.
    const bool shifted = coding.tilingsPerSet > 1;
    const int64_t tiles = int64_t{coding.tilesPerDim} - (shifted ? 1 : 0);
    const int64_t width = tiles > 0 ? (max - min) / tiles : 0;
    return shifted ? TileAxis{min, max + width, width, width / coding.tilingsPerSet}
                   : TileAxis{min, max, width, 0};
}

uint64_t
CountSetValues(const TileCoding& coding, size_t dims)
{
    auto values = static_cast<double>(coding.actions) * (dims == 0 ? 1 : coding.tilingsPerSet);
    for (size_t i = 0; i < dims; ++i)
    {
        values *= coding.tilesPerDim;
    }
    return static_cast<uint64_t>(std::min(values, static_cast<double>(COUNT_CEILING)));
}

TileCoder::TileCoder(TileCoding coding)
    : m_coding(std::move(coding))
{
    const size_t dims = m_coding.mins.size();
    if (m_coding.maxes.size() != dims || m_coding.actions == 0 || m_coding.tilingsPerSet == 0 ||
        m_coding.sets.empty())
    {
        throw InputError("tile coding needs an action, a set, a tiling, and a max for each min");
    }
    for (size_t dim = 0; dim < dims; ++dim)
    {
        m_axes.push_back(MakeTileAxis(m_coding, dim));
    }
    for (uint32_t set = 0; set < m_coding.sets.size(); ++set)
    {
        for (const uint32_t dim : m_coding.sets[set])
        {
            if (dim >= dims || m_axes[dim].width < 1)
            {
                throw InputError("tile coding: dimension " + std::to_string(dim) +
                                 (dim >= dims ? " is out of range" : " has tiles of no width"));
            }
            m_usedDims.push_back(dim);
            m_spills = m_spills || m_axes[dim].Spills(m_coding.tilesPerDim);
        }
        const uint64_t values = CountSetValues(m_coding, m_coding.sets[set].size());
        if (m_policySize + values > MAX_POLICY_VALUES)
        {
            throw InputError("tile coding: the policy would have more than " +
                             std::to_string(MAX_POLICY_VALUES) + " values");
        }
        const uint32_t tilings = m_coding.sets[set].empty() ? 1 : m_coding.tilingsPerSet;
        for (uint32_t tiling = 0; tiling < tilings; ++tiling)
        {
            m_starts.push_back(static_cast<uint32_t>(m_policySize));
            m_tasks.push_back({set, tiling, m_starts.back()});
            m_policySize += values / tilings;
        }
    }
    std::sort(m_usedDims.begin(), m_usedDims.end());
    m_usedDims.erase(std::unique(m_usedDims.begin(), m_usedDims.end()), m_usedDims.end());
    m_coordinates.resize(m_usedDims.empty() ? 0 : dims * m_coding.tilingsPerSet);
}

uint32_t
TileCoder::Hit(size_t task, const StateVector& state) const
{
    const Task& tiling = m_tasks[task];
    uint32_t hit = tiling.start;
    uint32_t stride = m_coding.actions;
    for (const uint32_t dim : m_coding.sets[tiling.set])
    {
        hit += stride * Coordinate(m_axes[dim], tiling.tiling, state[dim]);
        stride *= m_coding.tilesPerDim;
    }
    return std::min(hit, static_cast<uint32_t>(m_policySize - m_coding.actions));
}

template <size_t TILINGS>
inline void
TileCoder::FindCoordinates(uint32_t dim, int32_t x)
{
    const TileAxis& axis = m_axes[dim];
    const uint32_t tilings = TILINGS > 0 ? TILINGS : m_coding.tilingsPerSet;
    uint32_t* row = &m_coordinates[size_t{dim} * tilings];
    if (x < axis.min || x + (tilings - 1) * axis.step >= axis.top || axis.width > INT32_MAX)
    {
        for (uint32_t tiling = 0; tiling < tilings; ++tiling)
        {
            row[tiling] = Coordinate(axis, tiling, x);
        }
        return;
    }
    // All shifts together are less than a tile, so one division serves every tiling. Where a shift
    // exceeds the room left in that tile, their difference has its top bit set.
    const auto offset = static_cast<uint32_t>(x - axis.min);
    const auto width = static_cast<uint32_t>(axis.width);
    const auto step = static_cast<uint32_t>(axis.step);
    const uint32_t tile = offset / width;
    const uint32_t room = width - 1 - offset % width;
    if constexpr (TILINGS == USUAL_TILINGS)
    {
        const EightWords tiles = tile + ((room - step * EightWords{0, 1, 2, 3, 4, 5, 6, 7}) >> 31);
        std::memcpy(row, &tiles, sizeof tiles);
    }
    else
    {
        for (uint32_t tiling = 0; tiling < tilings; ++tiling)
        {
            row[tiling] = tile + ((room - step * tiling) >> 31);
        }
    }
}

template <size_t TILINGS>
void
TileCoder::FindHits(const StateVector& state, uint32_t* hits)
{
    const int32_t* values = state.data();
    for (const uint32_t dim : m_usedDims)
    {
        FindCoordinates<TILINGS>(dim, values[dim]);
    }
    constexpr size_t LANES = TILINGS == USUAL_TILINGS ? USUAL_TILINGS : 1;
    using Words = std::conditional_t<LANES == 1, uint32_t, EightWords>;
    const size_t tilings = TILINGS > 0 ? TILINGS : m_coding.tilingsPerSet;
    const uint32_t actions = m_coding.actions;
    const uint32_t tiles = m_coding.tilesPerDim;
    const uint32_t* coordinates = m_coordinates.data();
    const uint32_t* starts = m_starts.data();
    for (const auto& dims : m_coding.sets)
    {
        if (dims.empty())
        {
            *hits++ = *starts++;
            continue;
        }
        for (size_t tiling = 0; tiling < tilings; tiling += LANES)
        {
            Words sum;
            std::memcpy(&sum, starts + tiling, sizeof sum);
            uint32_t stride = actions;
            for (const uint32_t dim : dims)
            {
                Words row;
                std::memcpy(&row, coordinates + dim * tilings + tiling, sizeof row);
                sum += stride * row;
                stride *= tiles;
            }
            std::memcpy(hits + tiling, &sum, sizeof sum);
        }
        hits += tilings;
        starts += tilings;
    }
}

void
TileCoder::Hits(const StateVector& state, std::vector<uint32_t>& hits)
{
    hits.resize(m_starts.size());
    if (m_coding.tilingsPerSet == USUAL_TILINGS)
    {
        const auto find = [&] { FindHits<USUAL_TILINGS>(state, hits.data()); };
        RunVectorised(find, find);
    }
    else
    {
        FindHits<0>(state, hits.data());
    }
    const auto lastTile = static_cast<uint32_t>(m_policySize - m_coding.actions);
    for (size_t task = 0; m_spills && task < hits.size(); ++task)
    {
        hits[task] = std::min(hits[task], lastTile);
    }
}

} // namespace ns3::innet

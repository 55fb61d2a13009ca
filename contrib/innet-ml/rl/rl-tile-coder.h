// SPDX-License-Identifier: GPL-2.0-only

#ifndef RL_TILE_CODER_H
#define RL_TILE_CODER_H

#include "rl-agent.h"

#include <cstddef>
#include <vector>

namespace ns3::innet
{

/// How a state is cut into tiles.
struct TileCoding
{
    StateVector mins;          ///< Lowest value of each dimension.
    StateVector maxes;         ///< Highest value of each dimension.
    uint32_t tilesPerDim{6};   ///< Tiles along one dimension of one tiling.
    uint32_t tilingsPerSet{8}; ///< Shifted copies of each set's grid.
    uint32_t actions{10};      ///< Values in a tile.
    /// The dimensions of each set. A set without any is the bias: one tile, always hit.
    std::vector<std::vector<uint32_t>> sets;
};

/// The grid along one dimension. Tiling k covers [min - k * step, top - k * step].
struct TileAxis
{
    int64_t min;   ///< Start of tiling 0.
    int64_t top;   ///< End of tiling 0.
    int64_t width; ///< Of a tile. Less than 1 if the range is too small.
    int64_t step;  ///< Shift from one tiling to the next.

    /// @return whether the top of the range lies beyond the last of @p tiles tiles
    bool Spills(uint32_t tiles) const
    {
        return top - min > width * tiles;
    }
};

/// @return the grid of dimension @p dim, by integer division as in OPaL's firmware
TileAxis MakeTileAxis(const TileCoding& coding, size_t dim);

/// @return the values in a set of @p dims dimensions, or 2^40 if there are more than that
uint64_t CountSetValues(const TileCoding& coding, size_t dims);

/**
 * Finds the tiles that a state hits, in integer arithmetic.
 *
 * A policy is one flat array in the order: set, tiling, last dimension, ..., first dimension,
 * action. A *task* is one tiling or the bias, and a *hit* the index of a tile's first value.
 * As in OPaL, a range that does not divide evenly lets its top end spill into the next tile;
 * a hit is only kept from leaving the policy.
 */
class TileCoder
{
  public:
    /// One tiling.
    struct Task
    {
        uint32_t set;    ///< Index of its set.
        uint32_t tiling; ///< Which of the set's shifted grids.
        uint32_t start;  ///< Index of its first value.
    };

    /// @throws InputError if a dimension is out of range, a tile has no width, or the policy is
    /// vast
    explicit TileCoder(TileCoding coding);

    /// @return what it was built from
    const TileCoding& GetCoding() const
    {
        return m_coding;
    }

    /// @return the tasks, in policy order
    const std::vector<Task>& GetTasks() const
    {
        return m_tasks;
    }

    /// @return the length of a policy
    size_t GetPolicySize() const
    {
        return m_policySize;
    }

    /// @return the hit of @p state in one task
    uint32_t Hit(size_t task, const StateVector& state) const;

    /// Put every task's hit into @p hits. Faster than Hit(), since sets share coordinates.
    void Hits(const StateVector& state, std::vector<uint32_t>& hits);

  private:
    /// Fill the row of m_coordinates for value @p x of dimension @p dim.
    template <size_t TILINGS>
    void FindCoordinates(uint32_t dim, int32_t x);

    /// Add each task's offset to @p hits. With TILINGS a constant, not 0, the loops vectorise.
    template <size_t TILINGS>
    void FindHits(const StateVector& state, uint32_t* hits);

    TileCoding m_coding;                 ///< The shape.
    std::vector<TileAxis> m_axes;        ///< By dimension.
    std::vector<uint32_t> m_usedDims;    ///< Those in some set.
    std::vector<Task> m_tasks;           ///< In policy order.
    std::vector<uint32_t> m_starts;      ///< Each task's start again, contiguous for Hits().
    bool m_spills{false};                ///< Whether some axis does.
    size_t m_policySize{0};              ///< In values.
    std::vector<uint32_t> m_coordinates; ///< Scratch: by dimension, then tiling.
};

} // namespace ns3::innet

#endif // RL_TILE_CODER_H

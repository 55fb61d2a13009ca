// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_COLLECTIVE_VALUES_H
#define INNET_COLLECTIVE_VALUES_H

#include "collective-algorithm.h"

#include <map>
#include <tuple>

namespace ns3::innet
{

/**
 * The inputs of operations and their right results. Both are computed when asked for, at a cost
 * that does not grow with the group, so a buffer of any size takes no memory.
 *
 * Each member has a row of random numbers. A block of the buffer is that row, rotated and scaled by
 * a hash of the operation and the block, so its sum is the sum of the rows, treated alike. Integers
 * fill all 32 bits. Floats are small multiples of a power of two, as in nccl-tests, so that every
 * partial sum is exact.
 */
class CollectiveValues
{
  public:
    static constexpr double LARGEST = 0.125; ///< No float input has a greater magnitude.

    /// @param seed Another gives other values.
    explicit CollectiveValues(uint64_t seed);

    /// @return The input of the member at @p position.
    Elements Read(const CollectiveCall& call, uint32_t position, uint64_t offset, uint64_t bytes);

    /// @return The right result of @p call's member.
    Elements Expect(const CollectiveCall& call, uint64_t offset, uint64_t bytes);

  private:
    /// A block's elements twice over, so that any rotation is contiguous.
    using Row = std::vector<uint32_t>;

    /// @return The row of a position or, for the position after the last, the sum of all.
    const Row& GetRow(const CollectiveCall& call, uint32_t position);
    void Fill(const CollectiveCall& call,
              uint32_t position,
              uint64_t offset,
              uint64_t bytes,
              uint8_t* out);

    uint64_t m_seed; ///< Of the run.
    /// By the type, the number of addends and the position.
    std::map<std::tuple<DataType, uint32_t, uint32_t>, Row> m_rows;
};

} // namespace ns3::innet

#endif // INNET_COLLECTIVE_VALUES_H

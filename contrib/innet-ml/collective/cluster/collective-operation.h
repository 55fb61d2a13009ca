// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_COLLECTIVE_OPERATION_H
#define INNET_COLLECTIVE_OPERATION_H

#include "ns3/collective-kind.h"

#include <cstdint>
#include <string>
#include <vector>

namespace ns3::innet
{

/// A GPU's number in its cluster: node x GPUs a node + its place in the node.
using Rank = uint32_t;

/// Elements as they lie in a GPU's memory, which is little-endian. Empty if values are left out.
using Elements = std::vector<uint8_t>;

/// What the elements are.
enum class DataType : uint8_t
{
    FLOAT32,  ///< IEEE 754's binary32.
    BFLOAT16, ///< Its upper half. Each sum is rounded to the nearest, ties to even.
    INT32,    ///< Sums wrap.
};

/// One operation, as every member of its group asks for it.
struct Collective
{
    CollectiveKind kind = CollectiveKind::ALL_REDUCE; ///< What is done.
    uint64_t bytes = 0;                               ///< The full buffer, as in nccl-tests.
    DataType type = DataType::FLOAT32;                ///< Of the elements.
    uint32_t root = 0;                                ///< A position in the group.

    /// @return Whether the buffer is cut into a shard for each member.
    bool IsSharded() const;

    /// @return The same, lengthened to whole elements and to equal shards for @p members.
    Collective Pad(uint32_t members) const;

    /// @return Bus bandwidth over algorithm bandwidth, as nccl-tests defines it.
    double GetBusFactor(uint32_t members) const;

    bool operator==(const Collective& other) const; ///< @return Whether all is the same.
};

/// Ranks that do operations together, like an NCCL communicator. Communicator::AddGroup makes one.
struct RankGroup
{
    uint32_t id = 0;           ///< From 0, in the order added.
    uint32_t job = 0;          ///< Whose it is.
    std::vector<Rank> ranks{}; ///< By position; no rank twice.
    bool allReduces = true;    ///< Whether it may; if not, it needs no memory in switches.

    /// @return How many members it has.
    uint32_t GetSize() const
    {
        return static_cast<uint32_t>(ranks.size());
    }
};

std::string ToString(CollectiveKind kind); ///< @return Such as "all_reduce" or "alltoall".
std::string ToString(DataType type);       ///< @return Such as "bfloat16".

/// @return The bytes of one element.
constexpr uint32_t
GetElementBytes(DataType type)
{
    return type == DataType::BFLOAT16 ? 2 : 4;
}

/// Adds @p bytes of @p values to @p sums, element by element.
void AddElements(DataType type, const uint8_t* values, uint64_t bytes, uint8_t* sums);

/// Likewise for two pieces of one length. If @p sums is empty, it becomes a copy of @p values.
void AddElements(DataType type, const Elements& values, Elements& sums);

/// @return The value of the element at @p bytes.
double LoadElement(DataType type, const uint8_t* bytes);

/// Stores the element that is nearest to @p value at @p bytes; an integer must be in range.
void StoreElement(DataType type, double value, uint8_t* bytes);

} // namespace ns3::innet

#endif // INNET_COLLECTIVE_OPERATION_H

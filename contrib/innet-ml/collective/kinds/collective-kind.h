// SPDX-License-Identifier: GPL-2.0-only

#ifndef COLLECTIVE_KIND_H
#define COLLECTIVE_KIND_H

#include <cstdint>

namespace ns3::innet
{

/// What the ranks of a group do together. Its size is always the full buffer, as in nccl-tests.
enum class CollectiveKind : uint8_t
{
    ALL_REDUCE,
    ALL_GATHER,
    REDUCE_SCATTER,
    ALL_TO_ALL,
    BROADCAST,
    REDUCE,
    SEND, ///< From one rank to one other.
};

} // namespace ns3::innet

#endif // COLLECTIVE_KIND_H

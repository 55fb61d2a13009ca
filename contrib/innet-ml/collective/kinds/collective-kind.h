// SPDX-License-Identifier: GPL-2.0-only

#ifndef COLLECTIVE_KIND_H
#define COLLECTIVE_KIND_H

#include <cstdint>

namespace ns3::innet
{

/**
 * What a group does with a buffer of S bytes. Offsets always count in that full buffer, of which
 * the member at position p owns shard p.
 */
enum class CollectiveKind : uint8_t
{
    ALL_REDUCE,     ///< Each reads all S bytes, and writes all their sums.
    ALL_GATHER,     ///< Each reads its own shard, and writes all shards.
    REDUCE_SCATTER, ///< Each reads all S bytes, and writes the sums of its own shard.
    ALL_TO_ALL,     ///< Shard q of member p's input becomes shard p of member q's output.
    BROADCAST,      ///< The root reads S bytes, and all others write them.
    REDUCE,         ///< Each reads all S bytes, and the root writes all their sums.
    SEND,           ///< A broadcast in a group of two, whose root is the sender.
};

} // namespace ns3::innet

#endif // COLLECTIVE_KIND_H

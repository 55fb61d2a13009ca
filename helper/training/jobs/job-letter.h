// SPDX-License-Identifier: GPL-2.0-only

#ifndef JOB_LETTER_H
#define JOB_LETTER_H

#include "ns3/collective-fast-carrier.h"

namespace ns3::innet
{

/// A message on its way between two NICs.
struct NicLetter
{
    CollectiveMessage message;    ///< What is sent.
    std::function<void()> onSent; ///< See CollectiveCarrier::Send.
};

/// One direction of a queue pair: the sending NIC, the receiving NIC and the channel.
using QueuePairKey = std::array<uint32_t, 3>;

/// @return The queue pair of @p message, which names its NICs.
inline QueuePairKey
FindQueuePair(const GpuCluster& cluster, const CollectiveMessage& message)
{
    const NicPair rails = message.nics.value_or(NicPair{});
    return {cluster.GetNic(cluster.GetNodeOf(message.from), rails.source),
            cluster.GetNic(cluster.GetNodeOf(message.to), rails.destination),
            message.channel};
}

} // namespace ns3::innet

#endif // JOB_LETTER_H

// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_COLLECTIVE_CARRIER_H
#define INNET_COLLECTIVE_CARRIER_H

#include "collective-cluster.h"

#include <functional>

namespace ns3::innet
{

/// What one rank sends another. Nothing else passes between ranks.
struct CollectiveMessage
{
    uint64_t operation = 0; ///< CollectiveTask::Send sets it, as it does `from`.
    Rank from = 0;          ///< The sender.
    Rank to = 0;            ///< The receiver, which may be the sender only if NVSwitches take part.
    uint32_t channel = 0;   ///< Each has its own connection, on which messages keep their order.
    uint64_t tag = 0;       ///< The algorithm's own: a step, a chunk, a credit.
    uint64_t bytes = 0;     ///< What the links carry, a protocol's flags included. It may be 0.
    Elements data{};        ///< At most `bytes`; empty if values are left out.

    /// Between nodes; by default GpuCluster::ChooseNics. A NIC that is not beside its rank is
    /// reached over NVLink, at either end.
    std::optional<NicPair> nics{};

    /// Within a node. Above 1, the NVSwitch waits for so many messages with the same operation,
    /// receiver, channel and tag, and delivers one with their sum.
    uint32_t addends = 1;
    DataType type = DataType::FLOAT32; ///< For that sum; CollectiveTask::Send sets it.

    /// Within a node: further receivers, for which the NVSwitch makes copies.
    std::vector<Rank> copies{};
};

/// Moves messages between the ranks of a cluster, reliably. It must outlive the simulation.
class CollectiveCarrier
{
  public:
    virtual ~CollectiveCarrier() = default;

    /**
     * Starts @p message now. It is delivered once, in a later event, whatever the links lose.
     * @param message What to send.
     * @param onSent If set, it is called at the sender once the message has left its node's hands:
     *        when it has crossed the sender's NVLink or, between nodes, has been acknowledged.
     */
    virtual void Send(CollectiveMessage message, std::function<void()> onSent) = 0;

    /// Called at the simulator's time at which all of a message has reached its `to`.
    std::function<void(CollectiveMessage)> onMessage;

    /// Called with the reason if a message can never arrive.
    std::function<void(const std::string&)> onFailure;
};

} // namespace ns3::innet

#endif // INNET_COLLECTIVE_CARRIER_H

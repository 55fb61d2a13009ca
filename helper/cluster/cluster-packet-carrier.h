// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_CLUSTER_PACKET_CARRIER_H
#define INNET_CLUSTER_PACKET_CARRIER_H

#include "ns3/collective-carrier.h"
#include "ns3/roce-network.h"

#include <list>

namespace ns3::innet
{

/**
 * Carries messages between nodes packet by packet, over RoCE. Each channel between two NICs is a
 * connection, which opens when first used and takes GpuCluster::GetFabricPath. A packet with the
 * message's envelope goes ahead of its bytes, so the two ends share nothing but what the wire
 * carries.
 */
class PacketCarrier : public CollectiveCarrier
{
  public:
    static constexpr uint32_t ENVELOPE_BYTES = 48; ///< Of payload, in that packet.

    /**
     * All of these must outlive this.
     * @param cluster Where.
     * @param roce The NICs, on a network of the cluster's fabric.
     * @param inside Carries what stays within a node, and the way to a NIC of another rail.
     * @param values Whether messages have data. If not, their bytes take no memory.
     */
    PacketCarrier(const GpuCluster& cluster,
                  RoceNetwork& roce,
                  CollectiveCarrier& inside,
                  bool values);

    void Send(CollectiveMessage message, std::function<void()> onSent) override;

  private:
    /// The sending end of a connection.
    struct Outlet
    {
        RoceSender* sender = nullptr;            ///< Null until it is open.
        std::list<std::function<void()>> onSent; ///< For each RoCE message under way.
    };

    /// The receiving end.
    struct Inlet
    {
        std::optional<CollectiveMessage> message; ///< From its envelope to its last byte.
        uint64_t dataBytes = 0;                   ///< Of its bytes, those that are data.
        uint64_t left = 0;                        ///< Bytes yet to come.
    };

    /// One NIC's ends, by their queue pairs. Both are numbered by the far NIC and the channel.
    struct Ends
    {
        std::map<uint32_t, Outlet> outlets;
        std::map<uint32_t, Inlet> inlets;
    };

    /// Moves a message's bytes over NVLink, and then calls @p next.
    void Relay(Rank from, Rank to, const CollectiveMessage& message, std::function<void()> next);
    /// Puts a message that has reached its NIC on the wire.
    void Transmit(CollectiveMessage message, std::function<void()> onSent);
    /// @return The end of a connection at NIC @p from, in the order of the fabric's hosts.
    Outlet& Open(uint32_t from, uint32_t to, uint32_t channel);
    /// Opens the receiving end of which NIC @p nic has had the first packet.
    void Accept(uint32_t nic, uint32_t number);
    /// Hands over a message that NIC @p nic has got whole.
    void Arrive(uint32_t nic, CollectiveMessage message);
    /// @return The NIC's port for packets to another, and their addresses in @p path.
    uint32_t Route(uint32_t from, uint32_t to, uint32_t channel, RocePath& path) const;
    /// @return The queue pair, at any other NIC, for a channel with NIC @p peer.
    uint32_t GetQueuePair(uint32_t peer, uint32_t channel) const;

    const GpuCluster& m_cluster;                        ///< Where.
    RoceNetwork& m_roce;                                ///< The NICs.
    CollectiveCarrier& m_inside;                        ///< NVLink.
    bool m_values;                                      ///< Whether messages have data.
    std::vector<Ends> m_ends;                           ///< By NIC.
    uint32_t m_channels;                                ///< That queue pairs can tell apart.
    std::map<uint64_t, std::function<void()>> m_relays; ///< What follows each, by its tag.
    uint64_t m_lastRelay = 0;                           ///< Its tag, which never leaves its node.
};

} // namespace ns3::innet

#endif // INNET_CLUSTER_PACKET_CARRIER_H

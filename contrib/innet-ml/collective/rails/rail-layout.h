// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_RAIL_LAYOUT_H
#define INNET_RAIL_LAYOUT_H

#include "ns3/collective-cluster.h"
#include "ns3/fluid-links.h"

namespace ns3::innet
{

class AllReduceWorker;

/// One NIC of each node of a group, and the AllReduce that an aggregation scheme does among them.
struct Rail
{
    uint32_t chunk = 0;     ///< Words of 32 bits in a packet.
    uint32_t slots = 0;     ///< Packets that a worker keeps in flight.
    double wireBytes = 0;   ///< Of a packet, with preamble and gap.
    double roundTrip = 0;   ///< Seconds, on idle links.
    double mostPackets = 0; ///< A second, that its workers and loopback ports allow.
    /// Of the round trip, what a queue between switches can hide: results that come back through it
    /// have less far to go. It is 0 unless packets go by way of another host.
    double slack = 0;
    std::vector<LinkLoad> loads{};           ///< In fast mode: the links' packets for each chunk.
    std::vector<AllReduceWorker*> workers{}; ///< In packet mode: by node.
};

/// How a group does AllReduce on rails: each node sums a share of the buffer at each of its heads.
struct RailLayout
{
    /// The group's members in one node.
    struct Node
    {
        std::vector<Rank> members; ///< In the group's order.
        std::vector<Rank> heads;   ///< By rail: the member whose NIC it takes.
    };

    /// Finds the nodes, and as many rails as every one of them has NICs beside its members.
    RailLayout(const GpuCluster& cluster, const RankGroup& group);

    /// @return The NICs of a rail, by node.
    std::vector<NodeId> ListNics(const GpuCluster& cluster, std::size_t rail) const;

    std::vector<Node> nodes;      ///< In the order in which the group first names them.
    std::vector<uint32_t> nodeOf; ///< By position in the group.
    std::vector<Rail> rails;      ///< The scheme fills them in, as it does the next two.
    std::size_t mostMembers = 0;  ///< Of a node.
    bool quantises = false;       ///< Whether floats have a first round for their exponents.
    bool addsBfloat16 = false;    ///< If not, each such value takes a word, as a float32.
};

} // namespace ns3::innet

#endif // INNET_RAIL_LAYOUT_H

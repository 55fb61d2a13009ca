// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_NET_ROUTES_H
#define INNET_NET_ROUTES_H

#include "net-topology.h"

namespace ns3::innet
{

/// A row of a switch's longest-prefix table.
struct ForwardingRule
{
    Ipv4Prefix prefix;               ///< the destinations
    std::vector<TopologyPort> ports; ///< the equal-cost next hops, at least one
};

/**
 * Shortest paths, counted in links, with all their equal-cost choices. Hosts never forward.
 *
 * Distances are found on demand, by one search from each switch that a destination hangs on, so
 * the cost grows with the number of switches and not with that of hosts.
 */
class Routes
{
  public:
    /// @param topology the network, which must outlive this object unchanged
    explicit Routes(const Topology& topology);

    /// @return the links on a shortest path, or nothing if there is no path
    std::optional<uint32_t> GetDistance(NodeId from, NodeId to) const;

    /// @return the ports of @p from that begin a shortest path to @p to; none if there is no path
    std::vector<TopologyPort> GetNextHops(NodeId from, NodeId to) const;

    /// @return a longest-prefix table by which switch @p node reaches every host that it can
    std::vector<ForwardingRule> GetForwardingTable(NodeId node) const;

    /// @return the greatest distance between two hosts that can reach each other
    uint32_t GetDiameter() const;

    /// Throws an InputError, at its place in the file, for a node with no path to the first.
    void RequireConnected(const std::vector<NodeId>& nodes) const;

  private:
    /// @return the distance of each switch, by its rank, from switch @p origin
    const std::vector<uint16_t>& Search(NodeId origin) const;
    /// @return the distance from switch @p from to any node, or a number above all distances
    uint32_t FromSwitch(NodeId from, NodeId to) const;

    const Topology& m_topology;                             ///< the network
    std::vector<uint32_t> m_rank;                           ///< by id: position among the switches
    std::vector<std::vector<uint32_t>> m_neighbours;        ///< by rank: adjacent switches' ranks
    std::vector<NodeId> m_outsideSubnets;                   ///< hosts that no subnet route serves
    mutable std::vector<std::vector<uint16_t>> m_distances; ///< by rank: Search(), once done
};

} // namespace ns3::innet

#endif // INNET_NET_ROUTES_H

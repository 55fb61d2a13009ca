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
 * Shortest paths, by the links' weights, with all their equal-cost choices. Hosts never forward,
 * and one that has the choice of an NVSwitch takes no other.
 *
 * Distances are found on demand, by one search from each switch that a destination hangs on, so
 * the cost grows with the number of switches and not with that of hosts.
 */
class Routes
{
  public:
    /// @param topology the network, which must outlive this object unchanged
    explicit Routes(const Topology& topology);

    /// @return the fewest links on a path, or nothing if there is no path
    std::optional<uint32_t> GetDistance(NodeId from, NodeId to) const;

    /// @return the ports of @p from that begin a shortest path to @p to; none if there is no path
    std::vector<TopologyPort> GetNextHops(NodeId from, NodeId to) const;

    /// @return the one of GetNextHops(), which must not be empty, that @p flow hashes to in this
    /// run
    TopologyPort ChooseNextHop(NodeId from, NodeId to, uint64_t flow) const;

    /// @return a hash of two numbers, seeded by the run: ns-3's RngSeed and RngRun
    static uint64_t Hash(uint64_t a, uint64_t b);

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
    /// @return the least weight of a path to node @p to from each switch, by its rank
    const std::vector<double>& SearchByWeight(NodeId to) const;
    /// @return GetNextHops() where the links' weights differ
    std::vector<TopologyPort> GetLightestHops(NodeId from, NodeId to) const;

    const Topology& m_topology;                              ///< the network
    std::vector<uint32_t> m_rank;                            ///< by id: position among the switches
    std::vector<std::vector<uint32_t>> m_neighbours;         ///< by rank: adjacent switches' ranks
    std::vector<NodeId> m_outsideSubnets;                    ///< hosts that no subnet route serves
    mutable std::vector<std::vector<uint16_t>> m_distances;  ///< by rank: Search(), once done
    bool m_weighted = false;                                 ///< whether the links' weights differ
    mutable std::map<NodeId, std::vector<double>> m_weights; ///< SearchByWeight(), once done
};

} // namespace ns3::innet

#endif // INNET_NET_ROUTES_H

// SPDX-License-Identifier: GPL-2.0-only

#ifndef SWITCHML_TREE_H
#define SWITCHML_TREE_H

#include "ns3/net-routes.h"
#include "ns3/net-topology.h"

#include <map>
#include <optional>
#include <vector>

namespace ns3::innet
{

/// The switches in which one job's values are added, from the workers up to a root.
class AggregationTree
{
  public:
    /// A link down from a switch: to a worker, or to a switch with workers below it.
    struct Child
    {
        uint32_t port;               ///< Of the switch.
        NodeId node;                 ///< At the far end.
        std::vector<uint32_t> ranks; ///< The workers that it leads to.
    };

    /// A switch's place in the tree.
    struct Member
    {
        std::optional<uint32_t> upPort; ///< Towards the root, which has none.
        std::vector<Child> children;    ///< Each gives one packet a round.
    };

    /**
     * Roots the tree at a switch that is nearest to the furthest worker, and joins each worker to
     * it by a shortest path. Throws InputError if the workers have no switch in common.
     * @param hosts The workers, by rank.
     * @param choice Picks among equally good roots and paths, so that jobs can spread out.
     */
    AggregationTree(const Topology& topology,
                    const Routes& routes,
                    const std::vector<NodeId>& hosts,
                    uint32_t choice);

    /// @return The switches, by node.
    const std::map<NodeId, Member>& GetMembers() const;

    /// @return The port by which a worker sends.
    const TopologyPort& GetUplink(uint32_t rank) const;

    /// @return The links from a worker to the root, as positions in Topology::GetLinks.
    const std::vector<uint32_t>& GetPath(uint32_t rank) const;

  private:
    std::map<NodeId, Member> m_members;         ///< The switches.
    std::vector<TopologyPort> m_uplinks;        ///< By rank.
    std::vector<std::vector<uint32_t>> m_paths; ///< By rank.
};

} // namespace ns3::innet

#endif // SWITCHML_TREE_H

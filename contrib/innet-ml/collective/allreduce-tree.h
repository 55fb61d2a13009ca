// SPDX-License-Identifier: GPL-2.0-only

#ifndef ALLREDUCE_TREE_H
#define ALLREDUCE_TREE_H

#include "ns3/net-routes.h"
#include "ns3/net-topology.h"

#include <map>
#include <optional>
#include <vector>

namespace ns3::innet
{

/// The paths from one job's workers up to a root, along which switches can add their values.
struct AggregationTree
{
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

    AggregationTree() = default; ///< Makes one with no workers.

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

    std::map<NodeId, Member> members;         ///< The switches.
    std::vector<TopologyPort> uplinks;        ///< By rank: the port by which it sends.
    std::vector<std::vector<uint32_t>> paths; ///< By rank: the links to the root, by position.
};

} // namespace ns3::innet

#endif // ALLREDUCE_TREE_H

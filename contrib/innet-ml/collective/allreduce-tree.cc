// SPDX-License-Identifier: GPL-2.0-only

#include "allreduce-tree.h"

#include "ns3/innet-error.h"

#include <algorithm>

namespace ns3::innet
{

namespace
{

NodeId
ChooseRoot(const Topology& topology,
           const Routes& routes,
           const std::vector<NodeId>& hosts,
           uint32_t choice)
{
    using Cost = std::pair<uint32_t, uint64_t>; // The greatest distance, and the sum of all.
    constexpr uint32_t NO_PATH = UINT32_MAX;
    Cost least = {NO_PATH, 0};
    std::vector<NodeId> best;
    for (const NodeId candidate : topology.GetSwitches())
    {
        Cost cost = {0, 0};
        for (auto host = hosts.begin(); host != hosts.end() && cost.first <= least.first; ++host)
        {
            const uint32_t distance = routes.GetDistance(candidate, *host).value_or(NO_PATH);
            cost = {std::max(cost.first, distance), cost.second + distance};
        }
        if (cost < least)
        {
            least = cost;
            best.clear();
        }
        if (cost == least)
        {
            best.push_back(candidate);
        }
    }
    if (best.empty())
    {
        throw InputError(topology.GetSource(), 0, "no switch can reach all the workers");
    }
    return best[choice % best.size()];
}

} // namespace

AggregationTree::AggregationTree(const Topology& topology,
                                 const Routes& routes,
                                 const std::vector<NodeId>& hosts,
                                 uint32_t choice)
    : paths(hosts.size())
{
    const NodeId root = ChooseRoot(topology, routes, hosts, choice);
    for (uint32_t rank = 0; rank < hosts.size(); ++rank)
    {
        // A node's way up depends on nothing but the node, so the paths merge into a tree.
        for (NodeId node = hosts[rank]; node != root;)
        {
            const std::vector<TopologyPort> hops = routes.GetNextHops(node, root);
            const TopologyPort& up = hops.at(node == hosts[rank] ? 0 : choice % hops.size());
            if (node == hosts[rank])
            {
                uplinks.push_back(up);
            }
            else
            {
                members[node].upPort = up.number;
            }
            paths[rank].push_back(up.link);
            std::vector<Child>& children = members[up.peer].children;
            auto child = std::find_if(children.begin(), children.end(), [node](const Child& known) {
                return known.node == node;
            });
            if (child == children.end())
            {
                child = children.insert(child, {up.peerNumber, node, {}});
            }
            child->ranks.push_back(rank);
            node = up.peer;
        }
    }
}

} // namespace ns3::innet

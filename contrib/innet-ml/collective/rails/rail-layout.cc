// SPDX-License-Identifier: GPL-2.0-only

#include "rail-layout.h"

#include <algorithm>

namespace ns3::innet
{

RailLayout::RailLayout(const GpuCluster& cluster, const RankGroup& group)
    : nodeOf(group.GetSize())
{
    std::size_t count = SIZE_MAX;
    for (const std::vector<uint32_t>& positions : cluster.SplitByNode(group))
    {
        Node& node = nodes.emplace_back();
        std::map<uint32_t, Rank> byRail;
        for (const uint32_t position : positions)
        {
            const Rank rank = group.ranks[position];
            nodeOf[position] = static_cast<uint32_t>(nodes.size() - 1);
            node.members.push_back(rank);
            byRail.emplace(cluster.GetRailOf(rank), rank);
        }
        for (const auto& [rail, rank] : byRail)
        {
            node.heads.push_back(rank);
        }
        count = std::min(count, byRail.size());
        mostMembers = std::max(mostMembers, positions.size());
    }
    rails.resize(count);
    for (Node& node : nodes)
    {
        node.heads.resize(count);
    }
}

std::vector<NodeId>
RailLayout::ListNics(const GpuCluster& cluster, std::size_t rail) const
{
    std::vector<NodeId> nics;
    nics.reserve(nodes.size());
    for (const Node& node : nodes)
    {
        const Rank head = node.heads[rail];
        nics.push_back(cluster.GetNic(cluster.GetNodeOf(head), cluster.GetRailOf(head)));
    }
    return nics;
}

} // namespace ns3::innet

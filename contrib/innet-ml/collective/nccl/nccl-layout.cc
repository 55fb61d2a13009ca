// SPDX-License-Identifier: GPL-2.0-only

#include "nccl-layout.h"

#include <algorithm>
#include <cmath>

namespace ns3::innet
{

NcclLayout::NcclLayout(const GpuCluster& cluster, const RankGroup& group)
    : members(group.GetSize()),
      fewestMembers(members),
      nics(members)
{
    for (std::vector<uint32_t>& positions : cluster.SplitByNode(group))
    {
        std::sort(positions.begin(), positions.end(), [&](uint32_t a, uint32_t b) {
            return group.ranks[a] < group.ranks[b];
        });
        Node& node = nodes.emplace_back(Node{std::move(positions), {}});
        const auto getRail = [&](uint32_t index) {
            return cluster.GetRailOf(group.ranks[node.members[index]]);
        };
        for (uint32_t index = 0; index < node.members.size(); ++index)
        {
            if (index == 0 || getRail(index) != getRail(index - 1))
            {
                node.heads.push_back(index);
            }
        }
        fewestMembers = std::min(fewestMembers, static_cast<uint32_t>(node.members.size()));
        nics = std::min(nics, static_cast<uint32_t>(node.heads.size()));
    }
    const uint32_t node = cluster.GetNodeOf(group.ranks.front());
    const uint32_t rail = cluster.GetRailOf(group.ranks.front());
    const size_t links = cluster.GetFabric().GetNode(cluster.GetNic(node, rail)).ports.size();
    ports = std::max<uint32_t>(1, static_cast<uint32_t>(links));
    nicRate = static_cast<double>(cluster.GetNicRate(node, rail)) / 8e9;

    // The search (graph/search.cc) finds 12 channels through an NVSwitch. Between nodes it gives a
    // port one for every 400 Gb/s, and splits a few fast ones in two.
    constexpr uint32_t MOST = 16;
    const double portRate = nicRate / ports;
    searchChannels = nics * ports * static_cast<uint32_t>(std::ceil(portRate / 50));
    searchChannels *= portRate > 26 && searchChannels <= 4 ? 2 : 1;
    searchChannels = nodes.size() == 1 ? 12 : std::min(searchChannels, std::max(MOST, nics));
}

std::vector<uint32_t>
NcclLayout::GetChain(uint32_t node, uint32_t channel) const
{
    std::vector<uint32_t> chain = nodes[node].members;
    const std::vector<uint32_t>& heads = nodes[node].heads;
    const size_t first = nodes.size() > 1 ? heads[channel % heads.size()] : channel % chain.size();
    std::rotate(chain.begin(), chain.begin() + static_cast<std::ptrdiff_t>(first), chain.end());
    return chain;
}

std::optional<uint32_t>
GetTreeParent(uint32_t nodes, uint32_t node, bool second)
{
    if (second)
    {
        // The first tree's mirror image, or for an odd count the first moved on by one.
        const bool odd = nodes % 2 == 1;
        const auto parent =
            GetTreeParent(nodes, odd ? (node + nodes - 1) % nodes : nodes - 1 - node, false);
        return !parent ? parent : odd ? (*parent + 1) % nodes : nodes - 1 - *parent;
    }
    if (node == 0)
    {
        return std::nullopt;
    }
    const uint32_t lowest = node & (~node + 1);
    const uint32_t parent = (node ^ lowest) | (lowest << 1);
    return parent < nodes ? parent : node ^ lowest;
}

} // namespace ns3::innet

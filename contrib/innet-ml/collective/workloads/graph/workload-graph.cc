// SPDX-License-Identifier: GPL-2.0-only

#include "workload-graph.h"

#include <algorithm>
#include <array>
#include <stdexcept>
#include <tuple>

namespace ns3::innet
{

const char*
GetName(GroupKind kind)
{
    constexpr std::array<const char*, GROUP_KINDS> NAMES = {"tensor",
                                                            "data",
                                                            "expert",
                                                            "pipeline",
                                                            "other"};
    return NAMES.at(static_cast<std::size_t>(kind));
}

uint32_t
WorkloadGraph::Add(const WorkloadNode& node, std::vector<uint32_t> parents)
{
    const auto index = static_cast<uint32_t>(m_nodes.size());
    std::sort(parents.begin(), parents.end());
    if (!parents.empty() && parents.back() >= index)
    {
        throw std::logic_error("a node was added before its parent");
    }
    m_nodes.push_back(node);
    m_parents.insert(m_parents.end(), parents.begin(), std::unique(parents.begin(), parents.end()));
    m_starts.push_back(static_cast<uint32_t>(m_parents.size()));
    return index;
}

bool
WorkloadGraph::operator==(const WorkloadGraph& other) const
{
    const auto tie = [](const WorkloadNode& n) {
        return std::tie(n.kind,
                        n.unit,
                        n.collective,
                        n.name,
                        n.group,
                        n.peer,
                        n.sequence,
                        n.duration,
                        n.bytes);
    };
    return m_starts == other.m_starts && m_parents == other.m_parents &&
           std::equal(m_nodes.begin(),
                      m_nodes.end(),
                      other.m_nodes.begin(),
                      [&](const auto& a, const auto& b) { return tie(a) == tie(b); });
}

uint64_t
Workload::GetBytes(uint32_t rank) const
{
    uint64_t bytes = 0;
    for (const WorkloadNode& node : graphs[ranks.at(rank).graph].GetNodes())
    {
        bytes += node.kind == NodeKind::RECEIVE ? 0 : node.bytes;
    }
    return bytes;
}

Picoseconds
Workload::GetCompute(uint32_t rank) const
{
    Picoseconds time = 0;
    for (const WorkloadNode& node : graphs[ranks.at(rank).graph].GetNodes())
    {
        time += node.unit == ComputeUnit::GPU ? node.duration : 0;
    }
    return time;
}

} // namespace ns3::innet

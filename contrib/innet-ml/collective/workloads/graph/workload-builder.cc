// SPDX-License-Identifier: GPL-2.0-only

#include "workload-builder.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"

#include <boost/container_hash/hash.hpp>

namespace ns3::innet
{

uint32_t
GraphWriter::Add(WorkloadNode node, std::vector<uint32_t> parents)
{
    if (node.kind != NodeKind::COMPUTE)
    {
        const auto index = static_cast<uint32_t>(m_graph.GetNodes().size());
        const int64_t with = node.kind == NodeKind::COLLECTIVE ? int64_t{node.group} : node.peer;
        const auto [last, isFirst] = m_last.try_emplace({node.kind, with}, index);
        node.sequence = isFirst ? 0 : m_graph.GetNodes()[last->second].sequence + 1;
        if (!isFirst)
        {
            parents.push_back(std::exchange(last->second, index));
        }
    }
    return m_graph.Add(node, std::move(parents));
}

WorkloadGraph
GraphWriter::Take()
{
    return std::move(m_graph);
}

uint32_t
NameTable::Add(const std::string& name)
{
    const auto [found, isNew] = m_indices.try_emplace(name, m_names.size());
    if (isNew)
    {
        m_names.push_back(name);
    }
    return found->second;
}

const std::vector<std::string>&
NameTable::Get() const
{
    return m_names;
}

uint32_t
GraphTable::Add(WorkloadGraph graph)
{
    std::size_t hash = 0;
    double compute = 0;
    double bytes = 0;
    for (const WorkloadNode& node : graph.GetNodes())
    {
        boost::hash_combine(hash, node.name);
        boost::hash_combine(hash, node.peer);
        boost::hash_combine(hash, node.bytes + static_cast<uint64_t>(node.duration));
        compute += static_cast<double>(node.duration);
        bytes += static_cast<double>(node.bytes);
        if (node.bytes > Workload::MAX_BYTES)
        {
            throw InputError(Concat("an operation has ", node.bytes, " bytes; the limit is ") +
                             FormatBytes(Workload::MAX_BYTES));
        }
    }
    if (compute > Workload::MAX_COMPUTE)
    {
        throw InputError("a rank computes for longer than the limit of 10,000 s");
    }
    if (bytes > Workload::MAX_RANK_BYTES)
    {
        throw InputError("a rank's operations have more bytes than the limit of " +
                         FormatBytes(Workload::MAX_RANK_BYTES));
    }
    for (auto [same, end] = m_hashes.equal_range(hash); same != end; ++same)
    {
        if (m_graphs[same->second] == graph)
        {
            return same->second;
        }
    }
    m_nodes += graph.GetNodes().size();
    RequireNodesWithinLimit(m_nodes);
    m_graphs.push_back(std::move(graph));
    return m_hashes.emplace(hash, m_graphs.size() - 1)->second;
}

const WorkloadGraph&
GraphTable::Get(uint32_t index) const
{
    return m_graphs[index];
}

std::vector<WorkloadGraph>
GraphTable::Take()
{
    return std::move(m_graphs);
}

void
RequireNodesWithinLimit(uint64_t nodes)
{
    if (nodes > Workload::MAX_NODES)
    {
        throw InputError(
            Concat("its graphs need more nodes than the limit of ", Workload::MAX_NODES));
    }
}

} // namespace ns3::innet

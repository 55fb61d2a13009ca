// SPDX-License-Identifier: GPL-2.0-only

#ifndef WORKLOAD_BUILDER_H
#define WORKLOAD_BUILDER_H

#include "workload-graph.h"

#include <map>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

namespace ns3::innet
{

/// Writes a graph in which each group's collectives, and each peer's transfers, are in order.
class GraphWriter
{
  public:
    /// Gives @p node its `sequence`, and the one before it as a parent. @return Its index.
    uint32_t Add(WorkloadNode node, std::vector<uint32_t> parents);

    /// @return The graph, which leaves this object.
    WorkloadGraph Take();

  private:
    WorkloadGraph m_graph;                                   ///< So far.
    std::map<std::pair<NodeKind, int64_t>, uint32_t> m_last; ///< By group or peer: its last node.
};

/// Keeps each name once.
class NameTable
{
  public:
    /// @return The index of @p name.
    uint32_t Add(const std::string& name);

    /// @return All names, by index.
    const std::vector<std::string>& Get() const;

  private:
    std::vector<std::string> m_names;                    ///< By index.
    std::unordered_map<std::string, uint32_t> m_indices; ///< By name.
};

/// Keeps each graph once, and holds them to the limits of a Workload.
class GraphTable
{
  public:
    /// @return The index of @p graph. Throws InputError past a limit.
    uint32_t Add(WorkloadGraph graph);

    /// @return The graph of that index.
    const WorkloadGraph& Get(uint32_t index) const;

    /// @return All graphs, which leave this object.
    std::vector<WorkloadGraph> Take();

  private:
    std::vector<WorkloadGraph> m_graphs;                     ///< By index.
    std::unordered_multimap<std::size_t, uint32_t> m_hashes; ///< To indices.
    uint64_t m_nodes = 0;                                    ///< Of all.
};

/// Throws InputError if @p nodes is more than a Workload may have.
void RequireNodesWithinLimit(uint64_t nodes);

} // namespace ns3::innet

#endif // WORKLOAD_BUILDER_H

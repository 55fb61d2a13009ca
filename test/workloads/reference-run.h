// SPDX-License-Identifier: GPL-2.0-only

#ifndef REFERENCE_RUN_H
#define REFERENCE_RUN_H

#include "ns3/workload-graph.h"

#include <algorithm>
#include <map>
#include <stdexcept>
#include <tuple>
#include <vector>

namespace ns3::innet
{

/// Throws std::logic_error with @p promise unless it is @p kept.
inline void
RequireOfWorkload(bool kept, const char* promise)
{
    if (!kept)
    {
        throw std::logic_error(std::string("a workload broke its promise: ") + promise);
    }
}

/**
 * Runs a workload in the plainest way, and checks what workload-graph.h promises. Only the edges
 * order computations, and each collective or transfer takes the given time.
 * @return When the last node ends.
 */
inline Picoseconds
RunReference(const Workload& workload, Picoseconds collective = 0, Picoseconds transfer = 0)
{
    struct Meeting
    {
        const WorkloadNode* first = nullptr;
        std::map<uint32_t, Picoseconds> ready; // By rank.
    };

    constexpr Picoseconds OPEN = -1;
    std::map<std::tuple<int64_t, int64_t, uint32_t>, Meeting> meetings;
    const auto meet = [&](uint32_t rank, const WorkloadNode& node, Picoseconds ready) {
        const bool grouped = node.kind == NodeKind::COLLECTIVE;
        const int64_t own = rank;
        const int64_t other =
            grouped ? workload.ranks[rank].groups.at(node.group) : own + node.peer;
        const std::vector<uint32_t> pair = {rank, static_cast<uint32_t>(other)};
        const std::vector<uint32_t>& members = grouped ? workload.groups.at(other).ranks : pair;
        Meeting& meeting = meetings[{grouped                       ? -1
                                     : node.kind == NodeKind::SEND ? own
                                                                   : other,
                                     node.kind == NodeKind::RECEIVE ? own : other,
                                     node.sequence}];
        meeting.first = meeting.first != nullptr ? meeting.first : &node;
        RequireOfWorkload(members.size() > 1 && members[0] != members[1] &&
                              std::count(members.begin(), members.end(), rank) == 1,
                          "a rank is once in each of its groups, with others");
        RequireOfWorkload(node.bytes > 0 && node.bytes == meeting.first->bytes &&
                              node.collective == meeting.first->collective,
                          "nodes that meet are alike");
        meeting.ready[rank] = ready;
        for (const auto& member : meeting.ready)
        {
            ready = std::max(ready, member.second);
        }
        return meeting.ready.size() < members.size() ? OPEN
                                                     : ready + (grouped ? collective : transfer);
    };

    std::vector<std::vector<Picoseconds>> ends(workload.ranks.size());
    Picoseconds last = 0;
    bool open = true;
    for (std::size_t progress = 1; progress > 0 && open;)
    {
        progress = 0;
        open = false;
        for (uint32_t rank = 0; rank < ends.size(); ++rank)
        {
            const WorkloadGraph& graph = workload.graphs.at(workload.ranks[rank].graph);
            ends[rank].resize(graph.GetNodes().size(), OPEN);
            for (uint32_t index = 0; index < ends[rank].size(); ++index)
            {
                const WorkloadNode& node = graph.GetNodes()[index];
                Picoseconds ready = ends[rank][index] == OPEN ? 0 : OPEN;
                for (const uint32_t parent : graph.GetParents(index))
                {
                    const Picoseconds end = ends[rank][parent];
                    ready = ready == OPEN || end == OPEN ? OPEN : std::max(ready, end);
                }
                if (ready != OPEN)
                {
                    RequireOfWorkload(node.name < workload.names.size(), "a node has a name");
                    ends[rank][index] = node.kind == NodeKind::COMPUTE ? ready + node.duration
                                                                       : meet(rank, node, ready);
                    last = std::max(last, ends[rank][index]);
                    progress += ends[rank][index] != OPEN ? 1 : 0;
                }
                open = open || ends[rank][index] == OPEN;
            }
        }
    }
    RequireOfWorkload(!open, "it can finish");
    return last;
}

} // namespace ns3::innet

#endif // REFERENCE_RUN_H

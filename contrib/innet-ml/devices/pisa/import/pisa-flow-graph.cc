// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-flow-graph.h"

#include "ns3/innet-error.h"

namespace ns3::innet::pisa
{

FlowGraph::FlowGraph(const std::vector<std::vector<Id>>& successors, std::string where)
    : m_where(std::move(where)),
      m_join(successors.size() + 1, NONE),
      m_budget(16 * successors.size() + 1024)
{
    const Id end = successors.size();
    std::vector<std::vector<Id>> predecessors(end + 1);
    std::vector<size_t> waiting(end);
    for (Id node = 0; node < end; ++node)
    {
        waiting[node] = successors[node].size();
        for (const Id next : successors[node])
        {
            predecessors[next].push_back(node);
        }
    }
    // From the end backwards, so that a node's successors are all in the post-dominator tree.
    std::vector<uint32_t> depth(end + 1);
    std::vector<Id> ready = {end};
    for (size_t i = 0; i < ready.size(); ++i)
    {
        const Id done = ready[i];
        for (const Id node : predecessors[done])
        {
            Id& join = m_join[node];
            Id other = done;
            for (join = join == NONE ? done : join; join != other;)
            {
                Id& deeper = depth[join] > depth[other] ? join : other;
                deeper = m_join[deeper];
            }
            if (--waiting[node] == 0)
            {
                depth[node] = depth[join] + 1;
                ready.push_back(node);
            }
        }
    }
    if (ready.size() <= end)
    {
        throw InputError(m_where + ": it has a loop, which a pipeline cannot run");
    }
}

Block
FlowGraph::Structure(Id start, const NodeWriter& write)
{
    return Span(start, m_join.size() - 1, write, 0);
}

Block
FlowGraph::Span(Id node, Id stop, const NodeWriter& write, uint32_t depth)
{
    constexpr uint32_t MAX_DEPTH = 500;
    Block block;
    for (; node != stop; node = m_join[node])
    {
        if (m_budget-- == 0 || depth > MAX_DEPTH)
        {
            throw InputError(m_where +
                             ": its branches are too tangled, or nested more than 500 deep");
        }
        write(
            node,
            [&](Id next) { return Span(next, m_join[node], write, depth + 1); },
            block);
    }
    return block;
}

} // namespace ns3::innet::pisa

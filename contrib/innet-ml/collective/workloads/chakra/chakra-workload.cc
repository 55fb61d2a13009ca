// SPDX-License-Identifier: GPL-2.0-only

#include "chakra-workload.h"

#include "chakra-trace.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"

#include <algorithm>

namespace ns3::innet
{

namespace
{

constexpr uint32_t UNUSED = UINT32_MAX;

/// Writes the graphs of a trace that has been matched and ordered.
class TraceWriter
{
  public:
    TraceWriter(const ChakraTrace& trace, Workload& workload)
        : m_trace(trace),
          m_workload(workload),
          m_groups(trace.matched.size(), UNUSED)
    {
    }

    void AddRank(TraceOrder order)
    {
        const auto rank = static_cast<uint32_t>(m_workload.ranks.size());
        const WorkloadGraph& graph = m_trace.GetGraph(rank);
        const std::vector<WorkloadNode>& nodes = graph.GetNodes();
        GraphWriter writer;
        std::vector<uint32_t> places(nodes.size());
        m_slots.assign(m_trace.ranks[rank].groups.size(), UNUSED);
        m_workload.ranks.emplace_back();
        // A trace's send waits for no receive, so receives are posted first. Only their ends wait.
        std::stable_sort(order.arrivals.begin(), order.arrivals.end(), [&](uint32_t a, uint32_t b) {
            return nodes[a].peer < nodes[b].peer;
        });
        for (const uint32_t index : order.arrivals)
        {
            places[index] = writer.Add(MakeTransfer(nodes[index]), {});
        }
        for (const uint32_t index : order.nodes)
        {
            std::vector<uint32_t> parents;
            parents.reserve(graph.GetParents(index).size() + 1);
            for (const uint32_t parent : graph.GetParents(index))
            {
                parents.push_back(places[parent]);
            }
            if (nodes[index].kind == NodeKind::RECEIVE)
            {
                parents.push_back(places[index]);
            }
            places[index] = writer.Add(MakeNode(rank, nodes[index]), std::move(parents));
        }
        m_workload.ranks[rank].graph =
            WithContext(m_trace.files[std::min<std::size_t>(rank, m_trace.files.size() - 1)],
                        [&] { return m_graphs.Add(writer.Take()); });
    }

    void Finish()
    {
        m_workload.graphs = m_graphs.Take();
        if (!m_takesTime && m_workload.groups.empty() && m_aloneBytes == 0)
        {
            throw InputError(m_workload.name + ": no node has a duration, num_ops or bytes to " +
                             "send; were the host's and the device's traces linked?");
        }
        if (m_empty > 0)
        {
            m_workload.notices.push_back(
                Concat(m_workload.name, ": ", m_empty, " nodes are collectives of no bytes, ") +
                "and take no time");
        }
        if (m_aloneBytes > 0)
        {
            m_workload.notices.push_back(
                Concat(m_workload.name, ": collectives of ", m_aloneBytes, " bytes in all have ") +
                "groups of one rank, and move nothing");
        }
    }

  private:
    /// An empty message still tells the receiver when it was sent.
    static WorkloadNode MakeTransfer(WorkloadNode node)
    {
        node.bytes = std::max<uint64_t>(node.bytes, 1);
        return node;
    }

    WorkloadNode MakeNode(uint32_t rank, WorkloadNode node)
    {
        WorkloadNode nothing;
        nothing.name = node.name;
        if (node.kind != NodeKind::COLLECTIVE)
        {
            m_takesTime = m_takesTime || node.kind != NodeKind::COMPUTE || node.duration > 0;
            return node.kind == NodeKind::COMPUTE ? node
                   : node.kind == NodeKind::SEND  ? MakeTransfer(node)
                                                  : nothing;
        }
        const uint32_t group = m_trace.ranks[rank].groups[node.group];
        const WorkloadGroup& members = m_trace.groups.Get()[group].group;
        node.bytes = m_trace.matched[group].bytes[node.sequence];
        if (node.bytes == 0 || members.ranks.size() == 1)
        {
            m_aloneBytes += node.bytes;
            m_empty += node.bytes == 0 ? 1 : 0;
            return nothing;
        }
        if (m_groups[group] == UNUSED)
        {
            m_groups[group] = static_cast<uint32_t>(m_workload.groups.size());
            m_workload.groups.push_back(members);
        }
        std::vector<uint32_t>& own = m_workload.ranks[rank].groups;
        if (m_slots[node.group] == UNUSED)
        {
            m_slots[node.group] = static_cast<uint32_t>(own.size());
            own.push_back(m_groups[group]);
        }
        node.group = m_slots[node.group];
        return node;
    }

    const ChakraTrace& m_trace;
    Workload& m_workload;
    GraphTable m_graphs;
    std::vector<uint32_t> m_groups; ///< By the trace's index: the workload's.
    std::vector<uint32_t> m_slots;  ///< Likewise for WorkloadNode::group, in this rank.
    uint64_t m_aloneBytes = 0;
    uint64_t m_empty = 0;     ///< Collectives of no bytes, over all ranks.
    bool m_takesTime = false; ///< Whether a computation or a transfer does.
};

/**
 * A trace of data-parallel training is often kept for one rank only.
 * @return Whether the one rank of @p trace has collectives, and all of them with all ranks.
 */
bool
StandsForAll(const ChakraTrace& trace)
{
    const std::vector<ChakraGroups::Entry>& groups = trace.groups.Get();
    for (const ChakraGroups::Entry& entry : groups)
    {
        if (!entry.listed)
        {
            throw InputError(trace.files[0],
                             0,
                             "it uses " + entry.group.name + ", whose other ranks have no files");
        }
    }
    return !groups.empty() && std::all_of(groups.begin(), groups.end(), [](const auto& entry) {
        return entry.everyone;
    });
}

/// Has @p ranks ranks do what the one of @p trace does.
void
CopyRank(ChakraTrace& trace, uint32_t ranks)
{
    if (ranks > Workload::MAX_RANKS || trace.nodes * ranks > ChakraTrace::MAX_NODES)
    {
        throw InputError(trace.files[0],
                         0,
                         Concat("on ", ranks, " ranks it has more nodes than the limit of ") +
                             Concat(ChakraTrace::MAX_NODES));
    }
    trace.ranks.resize(ranks, TraceRank(trace.ranks[0]));
    trace.groups.Widen(ranks);
    trace.readings.insert(Concat("it has one file, so ", ranks, " ranks are taken to do alike"));
}

} // namespace

Workload
ReadChakraTrace(const ChakraFiles& files, const WorkloadOptions& options)
{
    if (files.ranks.size() > Workload::MAX_RANKS)
    {
        throw InputError(files.prefix, 0, Concat("the limit is ", Workload::MAX_RANKS, " ranks"));
    }
    const auto count = static_cast<uint32_t>(files.ranks.size());
    const std::string mismatch =
        Concat("it has files for ", count, " ranks, but the flags ask for ") +
        Concat(options.ranks.value_or(0), " GPUs");
    if (count > 1 && options.ranks.value_or(count) != count)
    {
        throw InputError(files.prefix, 0, mismatch);
    }
    ChakraTrace trace = {files.ranks, options, ChakraGroups(count, files.groups)};
    while (trace.ranks.size() < count)
    {
        ReadNextRank(trace);
    }
    if (trace.nodes == 0)
    {
        throw InputError(files.ranks[0], 0, "the trace has no nodes");
    }
    if (count == 1 && StandsForAll(trace))
    {
        CopyRank(trace, options.ranks.value_or(options.defaultRanks));
    }
    else if (options.ranks.value_or(count) != count)
    {
        throw InputError(files.prefix, 0, mismatch);
    }
    if (trace.groups.CountGuessed() > 0)
    {
        trace.readings.insert(
            Concat(trace.groups.CountGuessed(), " groups are in no list, so ") +
            "each is taken to be the ranks that use its name; --groups gives one");
    }
    if (!options.groups.empty() && !trace.groups.UsesFile())
    {
        trace.readings.insert("--groups has no effect, since no collective has a pg_name");
    }
    if (options.askedTflops && !trace.estimates)
    {
        trace.readings.insert("--gpu-tflops has no effect, since no node has only num_ops");
    }
    MatchRanks(trace);

    Workload workload;
    workload.name = files.prefix;
    for (const std::string& reading : trace.readings)
    {
        workload.notices.push_back(files.prefix + ": " + reading);
    }
    TraceWriter writer(trace, workload);
    for (TraceOrder& order : OrderRanks(trace))
    {
        writer.AddRank(std::move(order));
    }
    writer.Finish();
    workload.names = trace.names.Get();
    workload.description = Concat("a Chakra trace of ", trace.nodes, " nodes; ") +
                           Concat(workload.ranks.size(), " ranks in ", workload.groups.size()) +
                           (workload.groups.size() == 1 ? " group" : " groups");
    return workload;
}

} // namespace ns3::innet

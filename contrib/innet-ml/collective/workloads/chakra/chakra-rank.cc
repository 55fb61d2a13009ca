// SPDX-License-Identifier: GPL-2.0-only

#include "chakra-file.h"
#include "chakra-trace.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <unordered_map>

namespace ns3::innet
{

namespace
{

constexpr uint64_t BARRIER = 9;       ///< Its comm_type.
constexpr uint64_t BARRIER_BYTES = 4; ///< PyTorch's barrier is an AllReduce of one element.

CollectiveKind
GetCollectiveKind(uint64_t type)
{
    using K = CollectiveKind;
    constexpr std::array<std::optional<K>, BARRIER + 1> KINDS = {K::ALL_REDUCE,
                                                                 K::REDUCE,
                                                                 K::ALL_GATHER,
                                                                 std::nullopt,
                                                                 std::nullopt,
                                                                 K::BROADCAST,
                                                                 K::ALL_TO_ALL,
                                                                 K::REDUCE_SCATTER,
                                                                 K::REDUCE_SCATTER,
                                                                 K::ALL_REDUCE};
    if (type >= KINDS.size())
    {
        throw InputError(Concat("Chakra has no comm_type ", type));
    }
    const std::optional<K> kind = KINDS[type];
    if (!kind)
    {
        throw InputError("NCCL has no gather or scatter; write it as sends and receives");
    }
    return *kind;
}

/// Turns the records of one file into a graph.
class RankReader
{
  public:
    explicit RankReader(ChakraTrace& trace)
        : m_trace(trace),
          m_rank(static_cast<uint32_t>(trace.ranks.size())),
          m_file(trace.files[m_rank])
    {
    }

    TraceRank Read()
    {
        m_trace.groups.SetProcessGroups("");
        while (const std::optional<ChakraRecord> record = m_file.Next())
        {
            At(m_nodes.size(), record->name, [&] { AddRecord(*record); });
        }
        // The list of process groups may come after the nodes that use it.
        for (const Communication& communication : m_communications)
        {
            At(communication.index, [&] { Connect(communication); });
        }
        WorkloadGraph graph = Sort();
        m_result.graph = WithContext(m_trace.files[m_rank],
                                     [&] { return m_trace.graphs.Add(std::move(graph)); });
        if (m_file.IsSymbolic() && !m_communications.empty())
        {
            m_trace.readings.insert("symbolic_tensor_graph writes sizes in elements; each is "
                                    "taken as one byte, as in ASTRA-sim");
        }
        return std::move(m_result);
    }

  private:
    /// What a collective or a transfer says about its other ranks.
    struct Communication
    {
        uint32_t index;
        std::string group;
        std::vector<bool> dimensions;
        std::optional<uint64_t> peer;
        double tag;
    };

    /// Calls @p action, and has its errors name the node that is at @p index in the file.
    template <typename Action>
    void At(std::size_t index, const std::string& name, const Action& action) const
    {
        try
        {
            action();
        }
        catch (const InputError& error)
        {
            throw InputError(m_trace.files[m_rank],
                             0,
                             Concat("record ", index + 2, ", ", Quote(name), ": ", error.what()));
        }
    }

    template <typename Action>
    void At(std::size_t index, const Action& action) const
    {
        At(index, m_trace.names.Get()[m_nodes[index].name], action);
    }

    void AddRecord(const ChakraRecord& record)
    {
        const auto index = static_cast<uint32_t>(m_nodes.size());
        if (const auto [found, isNew] = m_indices.try_emplace(record.id, index); !isNew)
        {
            throw InputError(
                Concat("record ", found->second + 2, " has the id ", record.id, " too"));
        }
        m_trace.edges += record.parents.size();
        if (index == ChakraTrace::MAX_FILE_NODES || ++m_trace.nodes > ChakraTrace::MAX_NODES)
        {
            throw InputError(Concat("the limit is ", ChakraTrace::MAX_FILE_NODES, " nodes in a ") +
                             Concat("file, and ", ChakraTrace::MAX_NODES, " in all"));
        }
        if (m_parents.size() + record.parents.size() > ChakraTrace::MAX_FILE_EDGES ||
            m_trace.edges > ChakraTrace::MAX_EDGES)
        {
            throw InputError(Concat("the limit is ", ChakraTrace::MAX_FILE_EDGES, " dependencies") +
                             Concat(" in a file, and ", ChakraTrace::MAX_EDGES, " in all"));
        }
        m_parents.insert(m_parents.end(), record.parents.begin(), record.parents.end());
        m_starts.push_back(m_parents.size());
        if (!record.processGroups.empty())
        {
            m_trace.groups.SetProcessGroups(record.processGroups);
        }
        // Older traces give the type of a collective to the call that launches it, too.
        const bool launches = record.onCpu && !record.bytes && !record.collective;
        const bool communicates = record.type > ChakraRecord::COMPUTE && !launches;
        m_nodes.push_back(communicates ? MakeCommunication(record) : MakeComputation(record));
        m_nodes.back().name = m_trace.names.Add(record.name);
    }

    WorkloadNode MakeComputation(const ChakraRecord& record)
    {
        WorkloadNode node = {NodeKind::COMPUTE, record.onCpu ? ComputeUnit::CPU : ComputeUnit::GPU};
        if (record.type <= ChakraRecord::METADATA)
        {
            return node;
        }
        double time = static_cast<double>(record.microseconds) * MICROSECOND;
        if (record.type == ChakraRecord::MEMORY_LOAD || record.type == ChakraRecord::MEMORY_STORE)
        {
            node.unit = ComputeUnit::NONE;
            if (time == 0)
            {
                throw InputError("remote memory is not simulated; give the node a duration");
            }
        }
        else if (time == 0 && record.operations > 0)
        {
            time = record.operations / m_trace.options.gpuTflops;
            if (!std::exchange(m_trace.estimates, true))
            {
                m_trace.readings.insert(
                    Concat("nodes with no duration take their num_ops at --gpu-tflops=",
                           m_trace.options.gpuTflops));
            }
        }
        if (time > Workload::MAX_COMPUTE)
        {
            throw InputError("it takes longer than the limit of 10,000 s");
        }
        node.duration = std::llround(time);
        return node;
    }

    WorkloadNode MakeCommunication(const ChakraRecord& record)
    {
        const bool isCollective = record.type == ChakraRecord::COLLECTIVE;
        const bool isBarrier = isCollective && record.collective == BARRIER;
        if (isCollective && !record.collective)
        {
            throw InputError("a collective needs a comm_type");
        }
        if (!isBarrier && record.bytes.value_or(UINT64_MAX) > Workload::MAX_BYTES)
        {
            throw InputError("it needs a comm_size, of at most " +
                             FormatBytes(Workload::MAX_BYTES));
        }
        WorkloadNode node;
        node.bytes = isBarrier ? BARRIER_BYTES : record.bytes.value_or(0);
        std::optional<uint64_t> peer;
        if (isCollective)
        {
            node.kind = NodeKind::COLLECTIVE;
            node.collective = GetCollectiveKind(record.collective.value_or(0));
        }
        else
        {
            const bool sends = record.type == ChakraRecord::SEND;
            node.kind = sends ? NodeKind::SEND : NodeKind::RECEIVE;
            peer = sends ? record.destination : record.source;
            if ((sends ? record.source : record.destination).value_or(m_rank) != m_rank)
            {
                throw InputError(
                    Concat(sends ? "comm_src" : "comm_dst", " is not this file's rank, ", m_rank));
            }
        }
        m_communications.push_back({static_cast<uint32_t>(m_nodes.size()),
                                    record.group,
                                    record.dimensions,
                                    peer,
                                    record.tag});
        return node;
    }

    void Connect(const Communication& communication)
    {
        WorkloadNode& node = m_nodes[communication.index];
        if (node.kind == NodeKind::COLLECTIVE)
        {
            const uint32_t group = FindGroup(communication);
            const auto [slot, isNew] = m_slots.try_emplace(group, m_result.groups.size());
            if (isNew)
            {
                m_result.groups.push_back(group);
                m_counts.push_back(0);
            }
            node.group = slot->second;
            node.sequence = m_counts[node.group]++;
            return;
        }
        const uint64_t peer = communication.peer ? *communication.peer : FindPeer(communication);
        if (peer == m_rank || peer >= m_trace.files.size())
        {
            throw InputError(Concat("its peer is rank ", peer) +
                             (peer == m_rank ? " itself" : ", for which the trace has no file"));
        }
        node.peer = static_cast<int32_t>(peer) - static_cast<int32_t>(m_rank);
        node.sequence = static_cast<uint32_t>(m_result.transfers.size());
        m_result.transfers.push_back({node.kind, static_cast<uint32_t>(peer), communication.tag});
    }

    uint32_t FindGroup(const Communication& communication)
    {
        const std::vector<bool>& used = communication.dimensions;
        const auto count = static_cast<std::size_t>(std::count(used.begin(), used.end(), true));
        if (!communication.group.empty() || count == used.size())
        {
            return m_trace.groups.Find(communication.group, m_rank);
        }
        if (count == 0 || count != (used[0] ? 1 : used.size() - 1))
        {
            throw InputError("its involved_dim needs the shape of ASTRA-sim's network; name its "
                             "group by pg_name");
        }
        m_trace.readings.insert("the first of involved_dim is taken as the GPUs of a node");
        const uint32_t gpus = m_trace.options.gpusPerNode;
        return m_trace.groups.FindUnlisted(used[0] ? Concat("node ", m_rank / gpus)
                                                   : Concat("rail ", m_rank % gpus),
                                           m_rank);
    }

    /// Chakra's converter leaves out the peer of PyTorch's transfers. A group of two tells it.
    uint32_t FindPeer(const Communication& communication)
    {
        const uint32_t index = m_trace.groups.Find(communication.group, m_rank);
        const ChakraGroups::Entry& entry = m_trace.groups.Get()[index];
        if (!entry.listed || entry.group.ranks.size() != 2)
        {
            throw InputError("it has no comm_src or comm_dst, nor a listed group of two ranks, so "
                             "its peer is not known");
        }
        return entry.group.ranks[entry.group.ranks[0] == m_rank ? 1 : 0];
    }

    /// @return The nodes in the file's order, except that each comes after its parents.
    WorkloadGraph Sort()
    {
        constexpr uint32_t UNSEEN = UINT32_MAX;
        constexpr uint32_t OPEN = UINT32_MAX - 1;
        WorkloadGraph graph;
        std::vector<uint32_t> places(m_nodes.size(), UNSEEN);
        std::vector<std::pair<uint32_t, std::size_t>> path; // Nodes, each with its next parent.
        const auto open = [&](uint32_t index) {
            if (places[index] == UNSEEN)
            {
                places[index] = OPEN;
                path.emplace_back(index, m_starts[index]);
            }
        };
        for (uint32_t root = 0; root < m_nodes.size(); ++root)
        {
            for (open(root); !path.empty();)
            {
                const uint32_t index = path.back().first;
                if (path.back().second == m_starts[index + 1])
                {
                    places[index] = Place(graph, index, places);
                    path.pop_back();
                    continue;
                }
                const uint32_t parent = FindParent(index, m_parents[path.back().second++]);
                if (places[parent] == OPEN)
                {
                    const std::vector<std::string>& names = m_trace.names.Get();
                    throw CheckError(
                        Concat(m_trace.files[m_rank], " cannot finish: record ", index + 2, ", ") +
                        Concat(Quote(names[m_nodes[index].name]), ", and record ", parent + 2) +
                        ", " + Quote(names[m_nodes[parent].name]) + ", wait for each other");
                }
                open(parent);
            }
        }
        return graph;
    }

    /// @param id Of a parent of the node at @p child. It becomes the index. @return The index.
    uint32_t FindParent(uint32_t child, uint64_t& id) const
    {
        const auto found = m_indices.find(id);
        if (found == m_indices.end())
        {
            At(child,
               [id] { throw InputError(Concat("it waits for id ", id, ", which no node has")); });
        }
        id = found->second;
        return found->second;
    }

    uint32_t Place(WorkloadGraph& graph, uint32_t index, const std::vector<uint32_t>& places)
    {
        std::vector<uint32_t> parents;
        parents.reserve(m_starts[index + 1] - m_starts[index]);
        for (std::size_t edge = m_starts[index]; edge < m_starts[index + 1]; ++edge)
        {
            parents.push_back(places[m_parents[edge]]);
        }
        const WorkloadNode& node = m_nodes[index];
        const uint32_t place = graph.Add(node, std::move(parents));
        if (node.kind == NodeKind::SEND || node.kind == NodeKind::RECEIVE)
        {
            m_result.transfers[node.sequence].node = place;
        }
        return place;
    }

    ChakraTrace& m_trace;
    uint32_t m_rank;
    ChakraFile m_file;
    TraceRank m_result;
    std::vector<WorkloadNode> m_nodes;                ///< In the file's order.
    std::vector<uint64_t> m_parents;                  ///< Of all nodes.
    std::vector<std::size_t> m_starts = {0};          ///< By node: where its parents begin.
    std::unordered_map<uint64_t, uint32_t> m_indices; ///< By id.
    std::vector<Communication> m_communications;
    std::unordered_map<uint32_t, uint32_t> m_slots; ///< By group: its place in m_result.groups.
    std::vector<uint32_t> m_counts;                 ///< By that place: collectives so far.
};

} // namespace

void
ReadNextRank(ChakraTrace& trace)
{
    trace.ranks.push_back(RankReader(trace).Read());
}

} // namespace ns3::innet

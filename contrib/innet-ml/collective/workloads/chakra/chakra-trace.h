// SPDX-License-Identifier: GPL-2.0-only

#ifndef CHAKRA_TRACE_H
#define CHAKRA_TRACE_H

#include "chakra-groups.h"

#include "ns3/workload-builder.h"
#include "ns3/workload-options.h"

#include <set>
#include <string>
#include <vector>

/**
 * @file
 * A trace on its way to a Workload, and the steps that take it there.
 */

namespace ns3::innet
{

/// A send or a receive.
struct TraceTransfer
{
    NodeKind kind;        ///< Which.
    uint32_t peer;        ///< The other rank.
    double tag;           ///< That of its partner too.
    uint32_t node = 0;    ///< In its rank's graph.
    uint32_t partner = 0; ///< The node at the other end, once matched.
};

/// A rank's file.
struct TraceRank
{
    /**
     * In ChakraTrace::graphs. Bytes are as in the file, and may be 0. A collective's `sequence`
     * is its place among those of its group in the file, and a transfer's is in `transfers`.
     */
    uint32_t graph = 0;
    std::vector<uint32_t> groups;         ///< By WorkloadNode::group: in ChakraTrace::groups.
    std::vector<TraceTransfer> transfers; ///< In the file's order.
};

/// The collectives of a group.
struct TraceGroup
{
    std::vector<uint32_t> slots; ///< By member: what its nodes have as `group`.
    std::vector<uint64_t> bytes; ///< By `sequence`: the full buffer.
};

/// All files of a trace.
struct ChakraTrace
{
    static constexpr uint64_t MAX_FILE_NODES = uint64_t{1} << 22; ///< In one file.
    static constexpr uint64_t MAX_NODES = uint64_t{1} << 26;      ///< In all.
    static constexpr uint64_t MAX_FILE_EDGES = uint64_t{1} << 25; ///< In one file.
    static constexpr uint64_t MAX_EDGES = uint64_t{1} << 28;      ///< In all.

    const std::vector<std::string>& files; ///< By rank.
    const WorkloadOptions& options;        ///< What the user says.
    ChakraGroups groups;                   ///< Those named so far.
    NameTable names{};                     ///< Of nodes.
    GraphTable graphs{};                   ///< Of the ranks read so far.
    std::vector<TraceRank> ranks{};        ///< Those read so far.
    uint64_t nodes = 0;                    ///< In their files.
    uint64_t edges = 0;                    ///< In their files.
    bool estimates = false;                ///< Whether a node had only num_ops.
    std::set<std::string> readings{};      ///< Those taken, for notices.
    std::vector<TraceGroup> matched{};     ///< By group, once matched.

    /// By graph, WorkloadNode::group and `sequence`: the node. Filled in when matched.
    std::vector<std::vector<std::vector<uint32_t>>> collectives{};

    /// @return The graph of @p rank.
    const WorkloadGraph& GetGraph(uint32_t rank) const
    {
        return graphs.Get(ranks[rank].graph);
    }

    /// @return Such as "'all_reduce' of rank 3".
    std::string Describe(uint32_t rank, uint32_t node) const;
};

/// The order in which a rank's nodes end.
struct TraceOrder
{
    std::vector<uint32_t> nodes;    ///< All of them.
    std::vector<uint32_t> arrivals; ///< Its receives, in the order of their sends.
};

/// Reads the file of the next rank.
void ReadNextRank(ChakraTrace& trace);

/// Finds the nodes that meet. Throws CheckError for one with no partner, InputError if they differ.
void MatchRanks(ChakraTrace& trace);

/**
 * A trace leaves open in which order a group's collectives run, but NCCL needs one that all ranks
 * keep. This takes the one that the trace has with free communication, so that it finishes if any
 * order does. Throws CheckError, which names a circle of waiting nodes, if none does.
 */
std::vector<TraceOrder> OrderRanks(const ChakraTrace& trace);

} // namespace ns3::innet

#endif // CHAKRA_TRACE_H

// SPDX-License-Identifier: GPL-2.0-only

#ifndef WORKLOAD_GRAPH_H
#define WORKLOAD_GRAPH_H

#include "ns3/collective-kind.h"
#include "ns3/innet-quantity.h"

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace ns3::innet
{

/// What a group of ranks is for.
enum class GroupKind : uint8_t
{
    TENSOR,   ///< Its ranks share each layer, and exchange activations.
    DATA,     ///< They have the same weights, and exchange gradients.
    EXPERT,   ///< They have different experts, and exchange tokens.
    PIPELINE, ///< Sends between stages.
    OTHER,    ///< Its file does not say.
};

constexpr std::size_t GROUP_KINDS = 5; ///< How many there are.

/// @return "tensor", "data", "expert", "pipeline" or "other".
const char* GetName(GroupKind kind);

/// Ranks that run collectives together, as those of an NCCL communicator do.
struct WorkloadGroup
{
    std::string name;            ///< For messages: "tensor group 3".
    GroupKind kind;              ///< What it is for.
    std::vector<uint32_t> ranks; ///< At least two. The first is the root, where there is one.
};

/// What a node of a graph does.
enum class NodeKind : uint8_t
{
    COMPUTE,    ///< Takes its duration, which may be 0.
    COLLECTIVE, ///< Meets the node of the same `sequence` in each other rank of its group.
    SEND,       ///< Meets its peer's RECEIVE from this rank of the same `sequence`.
    RECEIVE,    ///< Ends when the bytes have arrived.
};

/// What a computation runs on. A rank's GPU runs one at a time, and so does its CPU.
enum class ComputeUnit : uint8_t
{
    GPU,
    CPU,
    NONE, ///< It runs beside anything.
};

/// One step of a rank. It is ready when all its parents have ended.
struct WorkloadNode
{
    NodeKind kind = NodeKind::COMPUTE;                      ///< What it does.
    ComputeUnit unit = ComputeUnit::GPU;                    ///< Of COMPUTE.
    CollectiveKind collective = CollectiveKind::ALL_REDUCE; ///< Of COLLECTIVE.
    uint32_t name = 0;                                      ///< In Workload::names.
    uint32_t group = 0;       ///< Of COLLECTIVE: in WorkloadRank::groups.
    int32_t peer = 0;         ///< Of SEND and RECEIVE: the other's rank less this one's.
    uint32_t sequence = 0;    ///< From 0 and with no gaps, in a group or from a rank to a peer.
    Picoseconds duration = 0; ///< Of COMPUTE.
    uint64_t bytes = 0;       ///< The full buffer, as in nccl-tests; at least 1 unless COMPUTE.
};

/// What a rank does in an iteration. Each node comes after its parents.
class WorkloadGraph
{
  public:
    /// Some nodes' indices.
    struct Indices
    {
        const uint32_t* first; ///< The first.
        const uint32_t* last;  ///< Past the last.

        // NOLINTBEGIN(readability-identifier-naming)
        const uint32_t* begin() const
        {
            return first;
        }

        const uint32_t* end() const
        {
            return last;
        }

        std::size_t size() const
        {
            return static_cast<std::size_t>(last - first);
        }

        // NOLINTEND(readability-identifier-naming)
    };

    /// @param parents Nodes that were added before; repeats count once. @return Its index.
    uint32_t Add(const WorkloadNode& node, std::vector<uint32_t> parents);

    /// @return Every node, by index.
    const std::vector<WorkloadNode>& GetNodes() const
    {
        return m_nodes;
    }

    /// @return The nodes that @p node waits for, in rising order.
    Indices GetParents(uint32_t node) const
    {
        return {m_parents.data() + m_starts[node], m_parents.data() + m_starts[node + 1]};
    }

    /// @return Whether both do the same in the same order.
    bool operator==(const WorkloadGraph& other) const;

  private:
    std::vector<WorkloadNode> m_nodes;    ///< By index.
    std::vector<uint32_t> m_starts = {0}; ///< By node: where its parents begin.
    std::vector<uint32_t> m_parents;      ///< Of all nodes.
};

/// A rank's place in a workload.
struct WorkloadRank
{
    uint32_t graph = 0;           ///< In Workload::graphs.
    std::vector<uint32_t> groups; ///< By WorkloadNode::group: the index in Workload::groups.
};

/**
 * One iteration of a job. Ranks that do alike share a graph, so its size follows the number of
 * pipeline stages and not that of ranks.
 *
 * A collective starts when it is ready in every rank of its group, and a transfer when both its
 * ends are ready. A rank's iteration ends when all its nodes have. Each collective of a group has
 * the one before as an ancestor, and so has each send to a peer, and each receive from one.
 */
struct Workload
{
    static constexpr uint32_t MAX_RANKS = 1U << 17;        ///< The most that a workload may have.
    static constexpr uint32_t MAX_NODES = 1U << 24;        ///< In all its graphs together.
    static constexpr uint64_t MAX_BYTES = 1ULL << 40;      ///< Of one node.
    static constexpr uint64_t MAX_RANK_BYTES = 1ULL << 46; ///< Of one graph.
    static constexpr double MAX_COMPUTE = 1e4 * SECOND;    ///< Of one graph.

    std::string name;                  ///< A built-in model's, or the file's.
    std::string description;           ///< One line: its format, sizes and kinds of parallelism.
    std::vector<std::string> notices;  ///< Which reading was taken where the file allows several.
    std::vector<std::string> names;    ///< Of nodes. They are users' text.
    std::vector<WorkloadGraph> graphs; ///< Each differs from the others.
    std::vector<WorkloadGroup> groups; ///< Those that some node uses.
    std::vector<WorkloadRank> ranks;   ///< By rank.
    uint32_t stages = 1;               ///< Of its pipeline, if its file says.

    /// @return The bytes of the collectives and sends of @p rank.
    uint64_t GetBytes(uint32_t rank) const;

    /// @return The time that the GPU of @p rank computes.
    Picoseconds GetCompute(uint32_t rank) const;
};

} // namespace ns3::innet

#endif // WORKLOAD_GRAPH_H

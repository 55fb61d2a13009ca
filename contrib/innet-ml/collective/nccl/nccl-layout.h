// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_NCCL_LAYOUT_H
#define INNET_NCCL_LAYOUT_H

#include "ns3/collective-cluster.h"

namespace ns3::innet
{

/// Where a group's members lie, and the channels that NCCL's search would find among them.
struct NcclLayout
{
    /// Of @p group, which has two members or more.
    NcclLayout(const GpuCluster& cluster, const RankGroup& group);

    /// The members in one node. A group uses only the NICs that lie beside its members.
    struct Node
    {
        std::vector<uint32_t> members; ///< Their positions, in the order of their GPUs.
        std::vector<uint32_t> heads;   ///< For each of those NICs, its first member's index.
    };

    /// @return The members of @p node in the order of @p channel, from the one beside its NIC.
    std::vector<uint32_t> GetChain(uint32_t node, uint32_t channel) const;

    /// @return The members of a node that each take a block of an operation with NVLS.
    uint32_t CountNvlsHeads() const
    {
        return nodes.size() == 1 ? members : nics;
    }

    std::vector<Node> nodes;     ///< In the order of their first members.
    uint32_t members;            ///< In all.
    uint32_t fewestMembers;      ///< In any node.
    uint32_t nics;               ///< The fewest that the group has in any node.
    uint32_t ports;              ///< Of each NIC.
    double nicRate;              ///< GB/s of each.
    uint32_t searchChannels = 0; ///< Each becomes two: one for each tree.
};

/// @return A node's parent in the first or second of NCCL's two binary trees; none for the root.
std::optional<uint32_t> GetTreeParent(uint32_t nodes, uint32_t node, bool second);

} // namespace ns3::innet

#endif // INNET_NCCL_LAYOUT_H

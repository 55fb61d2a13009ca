// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_RAIL_RECIPE_H
#define INNET_RAIL_RECIPE_H

#include "rail-layout.h"

#include "ns3/allreduce-settings.h"
#include "ns3/collective-estimate.h"
#include "ns3/nccl-costs.h"

namespace ns3::innet
{

/// The part of a buffer that one rail reduces. It goes through a node's NVLinks a slice at a time.
struct RailShare
{
    uint64_t offset = 0;     ///< In the buffer.
    uint64_t bytes = 0;      ///< Of the buffer; 0 if that is too short for all rails.
    uint64_t sliceBytes = 0; ///< Whole chunks.
    uint32_t slices = 0;     ///< The last may be shorter.
    uint64_t chunks = 0;     ///< On the rail.
    uint64_t lead = 0;       ///< Packets ahead of those, with only exponents.

    /// @return The bytes of the first @p count slices.
    uint64_t GetBytes(uint32_t count) const
    {
        return std::min(bytes, count * sliceBytes);
    }
};

/// How one AllReduce is done on rails, in packet mode and fast mode alike.
struct RailRecipe
{
    /// All but @p collective must outlast this.
    RailRecipe(const GpuCluster& cluster,
               const NcclCosts& costs,
               const RailLayout& layout,
               const Collective& collective);

    /// @return What NVLinks carry for each byte that goes to a rail's head, or else comes from it.
    std::vector<LinkLoad> ListNvLinkLoads(std::size_t node, std::size_t rail, bool toHead) const;

    /// @return What a GPU's kernel takes beyond its slices' ways, with or without NVLS.
    double GetLaunchSeconds(bool withNvls) const;

    /// @return The chunks in the first @p slices of a rail's share.
    uint64_t CountChunks(std::size_t rail, uint32_t slices) const;

    /// @return All that it sends, with a strand for each rail.
    std::vector<CollectiveFlow> ListFlows() const;

    const GpuCluster& cluster;     ///< Where.
    const NcclCosts& costs;        ///< Of the hosts' kernels.
    const RailLayout& layout;      ///< Of the group.
    DataType type;                 ///< Of the buffer.
    ElementType wordType;          ///< On the rails.
    uint32_t wordBytes;            ///< The buffer's bytes in a word there.
    bool nvls = false;             ///< Whether NVSwitches add and multicast.
    std::vector<RailShare> shares; ///< By rail.
};

} // namespace ns3::innet

#endif // INNET_RAIL_RECIPE_H

// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_NCCL_CHOICE_H
#define INNET_NCCL_CHOICE_H

#include "nccl-costs.h"
#include "nccl-layout.h"

#include "ns3/chunk-program.h"

namespace ns3::innet
{

/// The ways in which NCCL moves data.
enum class NcclPattern : uint8_t
{
    RING,  ///< For every collective but all-to-all.
    TREE,  ///< AllReduce: two binary trees over the nodes, and a chain in each.
    NVLS,  ///< AllReduce: sums and copies in the NVSwitches, and between nodes the trees.
    PEERS, ///< All-to-all, and send and receive.
};

/// What a user may hold NCCL to, as its environment variables do.
struct NcclSettings
{
    std::optional<NcclPattern> pattern{};   ///< NCCL_ALGO
    std::optional<NcclProtocol> protocol{}; ///< NCCL_PROTO, for rings and trees
    std::optional<uint32_t> channels{};     ///< NCCL_MIN_NCHANNELS and NCCL_MAX_NCHANNELS
    bool nvls = true;                       ///< NCCL_NVLS_ENABLE
    FabricTiming timing{};                  ///< What packets add, where there are none.
};

/// How NCCL does one operation.
struct NcclChoice
{
    NcclPattern pattern;   ///< Its algorithm.
    NcclProtocol protocol; ///< Its protocol.
    uint32_t channels;     ///< In use; for PEERS, to each peer.
};

/// @return "" if NVLS can serve a group, or else why not.
std::string RefuseNvls(const GpuHostProfile& host, const NcclLayout& layout);

/// @return What NCCL 2.27 would choose, by its own rough formula, among what @p settings allow.
NcclChoice ChooseNccl(const Collective& collective,
                      const NcclLayout& layout,
                      const NcclBeliefs& beliefs,
                      const NcclSettings& settings);

/// @return How NCCL cuts up the buffer for @p choice.
ChunkSizes CutForNccl(const Collective& collective,
                      const NcclLayout& layout,
                      const NcclChoice& choice);

} // namespace ns3::innet

#endif // INNET_NCCL_CHOICE_H

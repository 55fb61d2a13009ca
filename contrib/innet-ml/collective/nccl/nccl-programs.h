// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_NCCL_PROGRAMS_H
#define INNET_NCCL_PROGRAMS_H

#include "nccl-choice.h"

namespace ns3::innet
{

/// All that a program is made from.
struct NcclRecipe
{
    const GpuCluster& cluster;  ///< Where it runs.
    const RankGroup& group;     ///< Who runs it.
    const NcclLayout& layout;   ///< Of that group.
    const NcclCosts& costs;     ///< Of the cluster's hosts.
    const FabricTiming& timing; ///< Of its fabric.
    CollectiveKind kind;        ///< What it does.
    uint32_t root;              ///< If it has one.
    NcclChoice choice;          ///< How.
};

/// @return What every GPU does, for buffers that CutForNccl has cut up.
ChunkProgram MakeNcclProgram(const NcclRecipe& recipe);

} // namespace ns3::innet

#endif // INNET_NCCL_PROGRAMS_H

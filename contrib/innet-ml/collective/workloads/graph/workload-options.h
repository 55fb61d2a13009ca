// SPDX-License-Identifier: GPL-2.0-only

#ifndef WORKLOAD_OPTIONS_H
#define WORKLOAD_OPTIONS_H

#include "ns3/innet-quantity.h"

#include <cstdint>
#include <optional>
#include <string>

namespace ns3::innet
{

/// What the size of an AllGather counts.
enum class AllGatherBytes : uint8_t
{
    AUTO,  ///< FULL in a layer file, and SHARD in a trace.
    FULL,  ///< What each rank ends with.
    SHARD, ///< What each rank gives.
};

/// What the user says about a workload besides its name. One that says otherwise is refused.
struct WorkloadOptions
{
    Picoseconds timeUnit = NANOSECOND; ///< --time-unit: of a layer file's time columns.
    uint64_t bucketBytes = 0;          ///< --bucket: gradients wait until they make this much.
    std::optional<uint32_t> ranks{};   ///< How many GPUs it is to have.
    uint32_t defaultRanks = 8;         ///< If neither says; raised to what its groups need.
    bool mayGrow = true;      ///< Whether that is raised, too, until each group has a second rank.
    uint32_t gpusPerNode = 8; ///< What ASTRA-sim calls the network's first dimension.
    double gpuTflops = 500;   ///< What a GPU sustains.

    std::string groups{};                            ///< --groups.
    AllGatherBytes allGather = AllGatherBytes::AUTO; ///< --all-gather-bytes.
    std::optional<uint32_t> tensor{};                ///< --tensor-parallel.
    std::optional<uint32_t> stages{};                ///< --pipeline-parallel.
    std::optional<uint32_t> expert{};                ///< --expert-parallel.
    std::optional<uint32_t> microBatches{};          ///< --micro-batches.
    std::optional<double> askedTflops{}; ///< --gpu-tflops; LoadWorkload makes it gpuTflops.
};

} // namespace ns3::innet

#endif // WORKLOAD_OPTIONS_H

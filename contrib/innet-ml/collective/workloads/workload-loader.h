// SPDX-License-Identifier: GPL-2.0-only

#ifndef WORKLOAD_LOADER_H
#define WORKLOAD_LOADER_H

#include "training-model.h"

#include "ns3/workload-graph.h"

#include <optional>
#include <string>

namespace ns3::innet
{

/// What the user says about a workload besides its name.
struct WorkloadOptions
{
    Picoseconds timeUnit = NANOSECOND; ///< --time-unit: of a layer file's time columns.
    uint64_t bucketBytes = 0;          ///< --bucket: gradients wait until they make this much.
    std::optional<uint32_t> ranks{};   ///< A workload that says another number is refused.
    uint32_t defaultRanks = 8;         ///< If neither says; raised to what its groups need.
};

/// A workload, and what its source said.
struct LoadedWorkload
{
    Workload workload;                    ///< Every source gives one.
    std::optional<TrainingModel> model{}; ///< The same by layers, if it is only data parallel.
};

/// @param nameOrPath A built-in model, a layer file, or a Chakra trace's prefix, folder or file.
LoadedWorkload LoadWorkload(const std::string& nameOrPath, const WorkloadOptions& options);

} // namespace ns3::innet

#endif // WORKLOAD_LOADER_H

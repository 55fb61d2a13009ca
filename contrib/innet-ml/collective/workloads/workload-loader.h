// SPDX-License-Identifier: GPL-2.0-only

#ifndef WORKLOAD_LOADER_H
#define WORKLOAD_LOADER_H

#include "training-model.h"

#include "ns3/workload-graph.h"
#include "ns3/workload-options.h"

#include <optional>
#include <string>
#include <vector>

namespace ns3::innet
{

class Flags;

/// A workload, and what its source said.
struct LoadedWorkload
{
    Workload workload;                    ///< Every source gives one.
    std::optional<TrainingModel> model{}; ///< The same by layers, if it is only data parallel.
    std::vector<std::string> idleFlags{}; ///< Those of WorkloadOptions that cannot change it.
    bool hasSize = false;                 ///< Whether the source says how many ranks it has.
};

/// @return The names of all built-in workloads.
std::vector<std::string> ListWorkloads();

/// @return Whether @p name is a built-in workload's; in another spelling, unless a file has it.
bool IsBuiltInModel(const std::string& name);

/// @param nameOrPath A built-in model, a layer file, or a Chakra trace's prefix, folder or file.
LoadedWorkload LoadWorkload(const std::string& nameOrPath, WorkloadOptions options);

/// Adds the flags from --groups on; the scenario has its own for the members before those.
void AddWorkloadFlags(Flags& flags, WorkloadOptions& options);

} // namespace ns3::innet

#endif // WORKLOAD_LOADER_H

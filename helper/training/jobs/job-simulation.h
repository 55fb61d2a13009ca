// SPDX-License-Identifier: GPL-2.0-only

#ifndef JOB_SIMULATION_H
#define JOB_SIMULATION_H

#include "ns3/cluster-options.h"
#include "ns3/job-runner.h"

namespace ns3::innet
{

/**
 * Runs @p jobs on @p cluster, each alone if there are several and then all together, and records
 * the results. Throws CheckError if a graph cannot finish.
 * @param options After MakeCluster.
 * @param type Of all elements.
 */
void SimulateJobs(RunRecord& run,
                  const ClusterOptions& options,
                  const std::shared_ptr<const GpuCluster>& cluster,
                  const std::vector<Job>& jobs,
                  DataType type);

} // namespace ns3::innet

#endif // JOB_SIMULATION_H

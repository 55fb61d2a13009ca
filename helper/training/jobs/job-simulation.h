// SPDX-License-Identifier: GPL-2.0-only

#ifndef JOB_SIMULATION_H
#define JOB_SIMULATION_H

#include "job-report.h"

#include "ns3/cluster-options.h"

namespace ns3::innet
{

/// @return What @p job does if communication takes no time. Throws CheckError if it cannot end.
JobOutcome RunWithFreeCommunication(const Job& job);

/**
 * Runs @p jobs on @p cluster, each alone if there are several and then all together, and records
 * the results.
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

// SPDX-License-Identifier: GPL-2.0-only

#ifndef JOB_SIMULATION_H
#define JOB_SIMULATION_H

#include "ns3/cluster-options.h"
#include "ns3/job-runner.h"

namespace ns3::innet
{

/// How jobs are simulated.
struct JobSettings
{
    ClusterOptions cluster{};              ///< Where.
    DataType type = DataType::FLOAT32;     ///< Of all elements.
    uint64_t packetBudget = 6'000'000'000; ///< What NICs may send as packets in fast mode.
    bool listsJobs = true;                 ///< Whether each job gets results of its own.
};

/**
 * Runs @p jobs, each alone if there are several and then all together, and records the results.
 * Throws CheckError if a graph cannot finish.
 * @param cluster From the settings' MakeCluster.
 */
void SimulateJobs(RunRecord& run,
                  const JobSettings& settings,
                  const std::shared_ptr<const GpuCluster>& cluster,
                  const std::vector<Job>& jobs);

} // namespace ns3::innet

#endif // JOB_SIMULATION_H

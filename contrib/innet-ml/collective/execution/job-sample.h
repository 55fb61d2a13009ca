// SPDX-License-Identifier: GPL-2.0-only

#ifndef JOB_SAMPLE_H
#define JOB_SAMPLE_H

#include "job-fast-fabric.h"
#include "job-runner.h"

#include <optional>

namespace ns3::innet
{

/**
 * The first of the operations that met congestion, as a job that is short enough for packets. Each
 * group does its own with the pauses that it had, and long ones are cut short.
 */
struct CongestionSample
{
    /**
     * Takes all links' operations if enough of their time fits @p budget, or else the worst one's.
     * @param fabric After its run.
     * @param budget In the unit of OperationFootprint::cost.
     * @return Nothing if it would show only how a long operation begins.
     */
    static std::optional<CongestionSample> Make(const FastFabric& fabric, double budget);

    /// Has @p runner, which runs the job, add the weighted time of each operation to @p time.
    void Measure(JobRunner& runner, double& time) const;

    Job job;            ///< A node's name tells its half of the sample.
    double firstWeight; ///< Of the first half. The second, which has settled, stands for the rest.
};

} // namespace ns3::innet

#endif // JOB_SAMPLE_H

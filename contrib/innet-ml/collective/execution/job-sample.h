// SPDX-License-Identifier: GPL-2.0-only

#ifndef JOB_SAMPLE_H
#define JOB_SAMPLE_H

#include "job-fast-fabric.h"
#include "job-runner.h"

#include <optional>

namespace ns3::innet
{

/**
 * The first of the operations that met congestion, as jobs that are short enough for packets. Each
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

    /// Runs the jobs, and gives it each one's number and runner before they start.
    using Simulator = std::function<void(const std::function<void(uint32_t, JobRunner&)>&)>;

    /// @return By job: the weighted time that its operations take in @p simulator.
    std::vector<double> Measure(const Simulator& simulator) const;

    /**
     * @param wanted From Measure, with packets.
     * @param flows Makes a simulator of flows for this sample's jobs.
     * @param whole The jobs from which the sample was taken.
     * @return For those: what brings flows nearest to the same times.
     */
    CongestionCost Fit(const std::vector<double>& wanted,
                       const std::function<Simulator(const CongestionCost&)>& flows,
                       const std::vector<Job>& whole) const;

    std::vector<Job> jobs;         ///< A node's name tells its half of the sample.
    std::vector<uint32_t> numbers; ///< Of the jobs that they are from.
    double firstWeight; ///< Of the first half. The second, which has settled, stands for the rest.
};

} // namespace ns3::innet

#endif // JOB_SAMPLE_H

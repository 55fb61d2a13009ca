// SPDX-License-Identifier: GPL-2.0-only

#ifndef ALLREDUCE_REPORT_H
#define ALLREDUCE_REPORT_H

#include "allreduce-helper.h"

#include "ns3/innet-histogram.h"
#include "ns3/innet-timeline.h"

#include <vector>

namespace ns3::innet
{

class RunRecord;

/// Turns what AllReduce jobs do into a run's traces, metrics and findings.
class AllReduceReport
{
  public:
    /// @param elements Those that a worker reduces in each of the @p iterations.
    AllReduceReport(RunRecord& run,
                    AllReduceHelper& helper,
                    uint64_t elements,
                    uint32_t iterations);

    /// @return What a job should tell this report.
    AllReduceObserver Observe(uint32_t job);

    /**
     * Writes the results, and fails the run if a job failed or a sum was wrong.
     * @param lag How late the last worker was with each iteration.
     * @param otherTraffic Whether the links carried more than the jobs.
     */
    void Finish(Picoseconds lag = 0, bool otherTraffic = false);

  private:
    /// The AllReduces of one job, or of all.
    struct Tally
    {
        Histogram times;     ///< Of each.
        double elements = 0; ///< In all.
        bool equal = true;   ///< Whether all have had the same length.

        /// Counts one.
        void Add(const AllReduceResult& result);

        /// @return Their length over their median time; if lengths differ, all over all.
        double GetElementsPerSecond() const;
    };

    void ReportSpeed();
    void ReportJobs();
    void ReportLimit(const AllReduceCounters& total, Picoseconds lag, bool otherTraffic);
    void ReportSwitch();

    RunRecord& m_run;          ///< Takes the results.
    AllReduceHelper& m_helper; ///< Has the jobs.
    double m_work;             ///< Elements that all jobs will reduce.
    double m_done = 0;         ///< Of those.
    Tally m_all;               ///< Over all jobs.
    std::vector<Tally> m_jobs; ///< By job.
};

} // namespace ns3::innet

#endif // ALLREDUCE_REPORT_H

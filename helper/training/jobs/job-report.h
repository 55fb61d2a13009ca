// SPDX-License-Identifier: GPL-2.0-only

#ifndef JOB_REPORT_H
#define JOB_REPORT_H

#include "ns3/innet-timeline.h"
#include "ns3/job-runner.h"

#include <map>
#include <optional>
#include <tuple>

namespace ns3::innet
{

class RunRecord;

/// How a job went in one simulation.
struct JobResult
{
    JobOutcome outcome{};  ///< What it did.
    std::string failure{}; ///< Why it did not end, or "".
};

/// The simulations of one job that its results compare.
struct JobRuns
{
    JobOutcome free{};     ///< With communication that takes no time.
    JobOutcome alone{};    ///< Without the other jobs.
    JobOutcome together{}; ///< As asked for.
    std::string failure{}; ///< Why one of those did not end, or "".
};

/// Makes the metrics, the tables and the timeline of jobs.
class JobReport
{
  public:
    /// Both must outlive this.
    JobReport(RunRecord& run, const std::vector<Job>& jobs);

    /// Listens to some ranks of the job @p number, in place of what an earlier simulation told.
    void Observe(uint32_t number, JobRunner& runner);

    /// Records the results, by job, and fails the run if one has.
    void Finish(const std::vector<JobRuns>& runs, bool listsJobs);

  private:
    /// Rank, kind of group, operation and bytes.
    using OperationKey = std::tuple<uint32_t, GroupKind, std::string, uint64_t>;

    /// The operations that have one key.
    struct Operations
    {
        uint64_t count = 0;      ///< In all iterations.
        double time = 0;         ///< Together.
        Picoseconds longest = 0; ///< Of one.
    };

    /// What was heard of a job.
    struct Heard
    {
        std::map<OperationKey, Operations> operations; ///< Of the first rank of each stage.
        std::vector<EndedNode> nodes;                  ///< For the timeline.
        std::size_t drawnRanks = 0;                    ///< Whose those are.
    };

    void Draw(uint32_t job);
    /// @param only The job whose times the metrics give, if not all jobs'.
    void ReportIterations(const std::vector<JobRuns>& runs, std::optional<uint32_t> only);
    void ReportRanks(const std::vector<JobRuns>& runs, std::optional<uint32_t> only);
    void ReportJobs(const std::vector<JobRuns>& runs);

    RunRecord& m_run;               ///< Takes the results.
    const std::vector<Job>& m_jobs; ///< By number.
    std::vector<Heard> m_heard;     ///< Likewise.
};

} // namespace ns3::innet

#endif // JOB_REPORT_H

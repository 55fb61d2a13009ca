// SPDX-License-Identifier: GPL-2.0-only

#ifndef ALLREDUCE_REPEATED_H
#define ALLREDUCE_REPEATED_H

#include "allreduce-workload.h"

#include <deque>
#include <optional>
#include <string>
#include <vector>

namespace ns3::innet
{

/**
 * The workload of a benchmark: one vector, reduced again when every worker has the last result.
 * Its flags are --elements, and --input for vectors from files, whose sums are then written too.
 */
class RepeatedAllReduce : public AllReduceWorkload
{
  public:
    void AddFlags(Flags& flags) override;
    WorkloadNeeds Prepare(RunRecord& run, AllReduceOptions& options) override;
    void Observe(AllReduceJob& job, AllReduceObserver& observer) override;
    void Start(AllReduceJob& job, JobStart start) override;
    bool HasWorkLeft(const AllReduceJob& job, uint32_t rank, Picoseconds since) const override;
    void Report(RunRecord& run) override;

  private:
    /// How far a job is.
    struct Progress
    {
        AllReduceJob* job;                         ///< The job.
        JobStart start{};                          ///< What it is to do.
        uint64_t finished = 0;                     ///< Iterations.
        std::vector<std::vector<uint32_t>> sums{}; ///< By rank, with --input.
    };

    void BeginIteration(Progress& progress);

    std::optional<uint64_t> m_elements; ///< --elements.
    std::string m_input;                ///< --input.
    std::deque<Progress> m_jobs;        ///< By number.
};

} // namespace ns3::innet

#endif // ALLREDUCE_REPEATED_H

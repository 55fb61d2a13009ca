// SPDX-License-Identifier: GPL-2.0-only

#ifndef ALLREDUCE_WORKLOAD_H
#define ALLREDUCE_WORKLOAD_H

#include "allreduce-options.h"

#include "ns3/allreduce-job.h"

#include <functional>
#include <memory>

namespace ns3::innet
{

class RunRecord;

/// What a workload asks of each job.
struct WorkloadNeeds
{
    uint64_t elements = 0;        ///< That a worker reduces in an iteration.
    Picoseconds longestPause = 0; ///< For which a worker rightly leaves the network alone.
    std::shared_ptr<const TensorSource> values{}; ///< The workers', or null for generated ones.
    bool spreads = false; ///< Whether it joins ranks only by onOperation; see AllReduceJob::Spread.
};

/// How a workload is to run one job.
struct JobStart
{
    uint32_t iterations;                         ///< How many to do.
    std::function<Picoseconds(uint32_t)> getLag; ///< By rank: how late it is with each iteration.
    std::function<void()> onFinished;            ///< To be called when all are done.
};

/// What the workers compute, and when: it decides which AllReduces an AllReduceExperiment runs.
class AllReduceWorkload
{
  public:
    virtual ~AllReduceWorkload() = default;

    /// Declares its flags.
    virtual void AddFlags(Flags& flags) = 0;

    /// Reads its files, once the flags are parsed; it may settle the number of workers.
    virtual WorkloadNeeds Prepare(RunRecord& run, AllReduceOptions& options) = 0;

    /// Adds to what a job tells, before the run.
    virtual void Observe(AllReduceJob& job, AllReduceObserver& observer) = 0;

    /// Starts a job, now.
    virtual void Start(AllReduceJob& job, JobStart start) = 0;

    /// @return Whether a worker of a started job, halted at @p since, had work left then.
    virtual bool HasWorkLeft(const AllReduceJob& job, uint32_t rank, Picoseconds since) const = 0;

    /// Adds its own results, after the run.
    virtual void Report(RunRecord& run) = 0;
};

} // namespace ns3::innet

#endif // ALLREDUCE_WORKLOAD_H

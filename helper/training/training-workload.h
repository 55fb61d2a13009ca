// SPDX-License-Identifier: GPL-2.0-only

#ifndef TRAINING_WORKLOAD_H
#define TRAINING_WORKLOAD_H

#include "ns3/allreduce-workload.h"
#include "ns3/training-model.h"

#include <deque>
#include <optional>
#include <string>
#include <vector>

namespace ns3::innet
{

/**
 * Data-parallel training. Each worker runs a forward and a backward pass, and asks for a gradient's
 * AllReduce as soon as it is ready, while it goes on computing. It begins the next iteration when
 * it has applied every update. The flags are --workload, --time-unit and --bucket.
 */
class TrainingWorkload : public AllReduceWorkload
{
  public:
    /// @param model The default of --workload.
    explicit TrainingWorkload(std::string model);

    /// Takes @p model as what --workload holds, which Prepare then does not read again.
    void SetModel(const TrainingModel& model);

    void AddFlags(Flags& flags) override;
    WorkloadNeeds Prepare(RunRecord& run, AllReduceOptions& options) override;
    void Observe(AllReduceJob& job, AllReduceObserver& observer) override;
    void Start(AllReduceJob& job, JobStart start) override;
    bool HasWorkLeft(const AllReduceJob& job, uint32_t rank, Picoseconds since) const override;
    void Report(RunRecord& run) override;

  private:
    /// An iteration of a job.
    struct Iteration
    {
        uint32_t finished = 0;         ///< Workers.
        Picoseconds end = 0;           ///< When the last one did.
        Picoseconds communication = 0; ///< While one of its AllReduces was under way.
    };

    /// How far a job is.
    struct Progress
    {
        AllReduceJob* job;                   ///< The job.
        JobStart start{};                    ///< What it is to do.
        Picoseconds began = 0;               ///< When it started.
        Picoseconds busyUntil = 0;           ///< The end of its last AllReduce.
        std::vector<Picoseconds> ends{};     ///< By rank: of the work known so far.
        std::vector<Iteration> iterations{}; ///< Those begun.
    };

    void BeginIteration(Progress& progress, uint32_t rank, uint32_t iteration);
    void EndIteration(Progress& progress, uint32_t rank, uint32_t iteration);
    void NoteEnd(std::string_view post);

    std::string m_name;                         ///< --workload.
    Picoseconds m_timeUnit = NANOSECOND;        ///< --time-unit.
    uint64_t m_bucketBytes = 0;                 ///< --bucket.
    TrainingModel m_model;                      ///< After Prepare.
    std::optional<TrainingSchedule> m_schedule; ///< After Prepare.
    std::deque<Progress> m_jobs;                ///< By number.
    /// Of the iterations that workers finish.
    Bulletin m_ends{[this](std::string_view post) { NoteEnd(post); }};
};

} // namespace ns3::innet

#endif // TRAINING_WORKLOAD_H

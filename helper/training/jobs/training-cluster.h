// SPDX-License-Identifier: GPL-2.0-only

#ifndef TRAINING_CLUSTER_H
#define TRAINING_CLUSTER_H

#include <memory>

namespace ns3::innet
{

class RunRecord;
struct TrainingModel;

/**
 * Training on servers of GPUs: workload graphs with any parallelism, and several jobs. It joins a
 * scenario that has an AllReduceExperiment, whose plain hosts remain the default for a workload
 * that is only data parallel.
 */
class ClusterTraining
{
  public:
    /// Declares its flags, after the experiment has.
    explicit ClusterTraining(RunRecord& run);
    ~ClusterTraining();
    ClusterTraining(const ClusterTraining&) = delete;
    ClusterTraining& operator=(const ClusterTraining&) = delete;

    /**
     * Decides, once and after RunRecord::Parse, whether the flags or the workload ask for servers
     * of GPUs. Throws InputError for a flag that only the other kind of host has.
     */
    bool IsAskedFor();

    /// @return The workload that IsAskedFor has read, if that said no.
    const TrainingModel& GetModel() const;

    /// Simulates the jobs, and records the results.
    void Run();

  private:
    class State;

    std::unique_ptr<State> m_state; ///< The flags' values, and the jobs.
};

} // namespace ns3::innet

#endif // TRAINING_CLUSTER_H

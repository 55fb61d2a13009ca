// SPDX-License-Identifier: GPL-2.0-only

#ifndef ALLREDUCE_EXPERIMENT_H
#define ALLREDUCE_EXPERIMENT_H

#include "allreduce-helper.h"
#include "allreduce-workload.h"

#include "ns3/net-background.h"
#include "ns3/net-scenario.h"

#include <optional>
#include <vector>

namespace ns3::innet
{

/**
 * An AllReduce scenario, for any algorithm and workload: the flags, the network with its faults and
 * other traffic, the run, and the results.
 */
class AllReduceExperiment
{
  public:
    /// Declares the flags; what @p defaults holds is used where they are not given.
    explicit AllReduceExperiment(RunRecord& run, AllReduceOptions defaults = {});

    /// Builds the network and the jobs, after RunRecord::Parse. @p workload must outlive this.
    void Build(AllReduceWorkload& workload);

    /// Simulates until every job has finished or failed, and records the results.
    void Run();

  private:
    /// What goes wrong with workers.
    struct Faults
    {
        uint32_t straggler = 0;         ///< The rank that is late, in every job.
        Picoseconds stragglerDelay = 0; ///< By how much, in each iteration.
        int32_t deadWorker = -1;        ///< The rank that dies, or -1.
        uint32_t deadJob = 0;           ///< In which job.
        Picoseconds deathTime = 0;      ///< When.
    };

    void CheckFaults() const;
    void NoticeUnusedFlags();
    void StartJob(uint32_t number);
    void EndJob(uint32_t number);
    void FailIfDoomed();
    void FailOverflows();
    void Watch(uint32_t number, uint64_t checked);

    RunRecord& m_run;                        ///< Takes the results.
    AllReduceOptions m_options;              ///< Bound to flags.
    NetworkOptions m_links;                  ///< Bound to flags.
    BackgroundTraffic m_background;          ///< Bound to a flag.
    Faults m_faults;                         ///< Bound to flags.
    uint32_t m_iterations = 1;               ///< Bound to a flag.
    bool m_wrap = false;                     ///< Bound to a flag.
    WorkloadNeeds m_needs;                   ///< After Build.
    AllReduceWorkload* m_workload = nullptr; ///< What the jobs do.
    std::optional<Network> m_network;        ///< After Build.
    std::optional<AllReduceHelper> m_helper; ///< After Build.
    std::vector<bool> m_ended;               ///< By job.
};

} // namespace ns3::innet

#endif // ALLREDUCE_EXPERIMENT_H

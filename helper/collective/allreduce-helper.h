// SPDX-License-Identifier: GPL-2.0-only

#ifndef ALLREDUCE_HELPER_H
#define ALLREDUCE_HELPER_H

#include "allreduce-design.h"

#include "ns3/allreduce-job.h"

#include <deque>
#include <memory>

namespace ns3::innet
{

/**
 * Puts AllReduce on a network: a program in every switch, and jobs of workers on the first hosts.
 * It must outlive the simulation.
 *
 * @code
 * Network network(MakeStar(4));
 * AllReduceHelper helper(network, AllReduceOptions());
 * helper.Install();
 * ScheduleAt(helper.GetReadyTime(), [&] {
 *     for (uint32_t rank = 0; rank < 4; ++rank) { helper.GetJob(0).GetWorker(rank).Submit(1000); }
 * });
 * Simulator::Run();
 * @endcode
 */
class AllReduceHelper
{
  public:
    /**
     * Takes the attributes of AllReduceOptions, works out what is still unset, and builds the
     * switch program.
     * @param longestLag How far a worker may rightly be behind the others; it adds to patience.
     */
    AllReduceHelper(const Network& network,
                    const AllReduceOptions& options,
                    Picoseconds longestLag = 0);
    AllReduceHelper(const AllReduceHelper&) = delete;
    AllReduceHelper& operator=(const AllReduceHelper&) = delete;

    /**
     * Installs switches and workers; throws FitError if the program does not fit.
     * @param source The workers' values; by default, generated ones that differ by job and run.
     */
    void Install(const std::shared_ptr<const TensorSource>& source = nullptr);

    /// @return The time by which ARP has had its answers, if none is lost.
    Picoseconds GetReadyTime() const;

    const AllReducePlan& GetPlan() const;         ///< @return What was settled.
    const AllReduceEstimate& GetEstimate() const; ///< @return The closed form.
    const pisa::Fit& GetFit() const;              ///< @return The program's place on the target.
    PisaHelper& GetSwitches();                    ///< @return What installs the switches.
    AllReduceJob& GetJob(uint32_t job);           ///< @return A job, after Install.

  private:
    void RequireForwarding() const;
    void InstallJob(uint32_t number, const std::shared_ptr<const TensorSource>& source);
    std::shared_ptr<AllReduceTransport> GetTransport(NodeId host, uint32_t port);

    AllReducePlan m_plan;                    ///< What was settled.
    const AllReduceAlgorithm& m_algorithm;   ///< From the options.
    PisaHelper m_switches;                   ///< Holds the target.
    std::optional<PisaHelper> m_nvSwitches;  ///< They only forward, and have no chip's limits.
    std::string m_otherLinks;                ///< From PlaceJobs.
    std::optional<AllReduceDesign> m_design; ///< Set by the constructor.
    std::deque<AllReduceJob> m_jobs;         ///< By number.
    /// By host and port.
    std::map<std::pair<NodeId, uint32_t>, std::shared_ptr<AllReduceTransport>> m_transports;
};

} // namespace ns3::innet

#endif // ALLREDUCE_HELPER_H

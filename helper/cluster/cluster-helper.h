// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_CLUSTER_HELPER_H
#define INNET_CLUSTER_HELPER_H

#include "cluster-options.h"

namespace ns3::innet
{

/**
 * Builds all that runs collectives on a cluster: in packet mode its network, switches and RoCE
 * NICs, and in fast mode the fast carrier. It must outlive the simulation.
 *
 * @code
 *   ClusterOptions options;
 *   options.AddFlags(run.GetFlags());
 *   run.Parse();
 *   const auto cluster = options.MakeCluster(&run);
 *   ClusterHelper helper(options, cluster, &run);
 *   const RankGroup& group = helper.GetCommunicator().AddGroup({0, 8});
 *   helper.Install();
 *   // Enter operations, now or in later events.
 *   run.Simulate();
 *   helper.Report();
 * @endcode
 */
class ClusterHelper
{
  public:
    /// @param options After MakeCluster. @param cluster From it. @param run It may be null.
    ClusterHelper(const ClusterOptions& options,
                  std::shared_ptr<const GpuCluster> cluster,
                  RunRecord* run);
    ~ClusterHelper();
    ClusterHelper(const ClusterHelper&) = delete;
    ClusterHelper& operator=(const ClusterHelper&) = delete;

    /// @return Where groups are added, before Install, and operations entered, after it.
    Communicator& GetCommunicator();

    /**
     * Makes the algorithm, and "auto" for the operations that it refuses. With a run, it then
     * describes the switches, starts the run, and honours --pcap and --timeline.
     * @param review If set, it sees the algorithm that was asked for before the run starts.
     */
    void Install(const std::function<void(const CollectiveAlgorithm&)>& review = {});

    /// @return The algorithm that --algorithm names, after Install.
    CollectiveAlgorithm& GetAlgorithm();

    /// @return The site, after Install.
    const ClusterSite& GetSite() const;

    /// Sets wrong_elements and the metrics of links, switches, NICs and algorithms. It fails the
    /// run if a value is wrong, or an operation has failed or not ended.
    void Report();

  private:
    struct State;

    std::unique_ptr<State> m_state; ///< All that was built.
};

} // namespace ns3::innet

#endif // INNET_CLUSTER_HELPER_H

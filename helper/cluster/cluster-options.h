// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_CLUSTER_OPTIONS_H
#define INNET_CLUSTER_OPTIONS_H

#include "cluster-scheme.h"

#include "ns3/net-scenario.h"
#include "ns3/roce-options.h"

namespace ns3::innet
{

/// The flags of a cluster of GPUs. Values that are set before the flags are added are defaults.
class ClusterOptions
{
  public:
    ClusterOptions();

    std::string host = "auto";     ///< --host: a "gpu-host" profile; a file's GPU, or dgx-h100
    std::optional<uint32_t> nodes; ///< --nodes; by default, see MakeCluster
    std::optional<uint32_t> gpusPerNode; ///< --gpus-per-node; by default the profile's or file's
    std::optional<uint32_t> nicsPerNode; ///< --nics-per-node; likewise
    bool pxn = true;                     ///< --pxn
    std::string paths = "auto";          ///< --paths: "planned" or "hashed"
    std::string algorithm = "auto";      ///< --algorithm
    bool fast = false;                   ///< --fidelity=fast
    bool values = true;                  ///< --check: whether packets carry values
    bool drawsLinks = true;              ///< Whether --timeline has the packets; it has no flag
    bool samplesPackets = false;         ///< Whether fast mode may, and so takes their flags
    std::string target = "tofino2";      ///< --target: what the fabric's switches are

    /// --topology ("rail", "rail:NODESxSPINES" for each leaf, or any other), --delay, faults and
    /// --rate, which is one NIC's; a rate of 0 stands for the profile's.
    NetworkOptions network;
    FabricOptions fabric; ///< PFC and ECN
    RoceOptions roce;     ///< the NICs

    /// One of each that is registered, with the values of its own flags. Copies share them.
    std::vector<std::shared_ptr<CollectiveScheme>> schemes;

    /// Declares all flags, those of the schemes too.
    void AddFlags(Flags& flags);

    /// Declares only --host, --nodes, --gpus-per-node, --nics-per-node, --pxn and --paths.
    void AddHostFlags(Flags& flags);

    /// @return The values that --algorithm takes.
    std::vector<std::string> ListAlgorithms() const;

    /// @return The scheme that serves algorithm @p name. Throws InputError if there is none.
    CollectiveScheme& FindScheme(const std::string& name) const;

    /**
     * Works out and sets what was left open, and makes the cluster. With no --nodes it has all the
     * servers of a --topology that has a size, or else enough for @p ranks, or else two.
     * @param run After Parse; it gets the notices and design.json's "topology". It may be null.
     * @param ranks The fewest GPUs that will do; a smaller cluster is an InputError.
     */
    std::shared_ptr<const GpuCluster> MakeCluster(RunRecord* run, uint32_t ranks = 0);

    /// After MakeCluster: goes over to fast mode, unless --fidelity was given, or a flag or a link
    /// asks for what only packets have. @return Whether it did.
    bool PreferFast(Flags& flags, const GpuCluster& cluster);

    /// @return A flag of RoCE or PFC that is not as fast mode has it, or "".
    std::string FindPacketFlag(Flags& given, const Topology& topology) const;

  private:
    std::optional<uint64_t> m_rate; ///< --rate, which may be auto
    std::string m_fidelity;         ///< --fidelity, or "" before AddFlags
};

} // namespace ns3::innet

#endif // INNET_CLUSTER_OPTIONS_H

// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_CLUSTER_SCHEME_H
#define INNET_CLUSTER_SCHEME_H

#include "ns3/collective-communicator.h"

namespace ns3::innet
{

class ClusterOptions;
class FastCarrier;
class Flags;
class Network;
class PisaHelper;

/// What an algorithm is made for. All of it outlives the algorithm.
struct ClusterSite
{
    const ClusterOptions& options; ///< What the user asked for.
    const GpuCluster& cluster;     ///< The nodes and the fabric.
    Communicator& communicator;    ///< It has all its groups by now.
    RunRecord* run;                ///< For notices; null in a run that is not recorded.

    /// The fabric made real, with its NodeIds; null in fast mode. Open endpoints on the NICs'
    /// devices in CollectiveAlgorithm::Attach: RoCE shares their ports.
    const Network* network;

    /// Installs programs on switches, or in fast mode only fits them. The rest become routers.
    PisaHelper& switches;

    /// Carries the tasks' messages; it is set by the time of CollectiveAlgorithm::Attach.
    CollectiveCarrier* carrier = nullptr;

    /// The links as flows: the carrier in fast mode, and with packets the NVLinks within nodes.
    FastCarrier* flows = nullptr;
};

/// One or more values of --algorithm, with the flags that they share.
class CollectiveScheme
{
  public:
    virtual ~CollectiveScheme() = default;

    /// @return The values of --algorithm that it serves.
    virtual std::vector<std::string> GetNames() const = 0;

    /// Declares flags of its own, bound to its members.
    virtual void AddFlags(Flags& /* flags */)
    {
    }

    /// @return Those of its flags that have no effect with --algorithm=@p name, which may be
    /// another's.
    virtual std::vector<std::string> ListIdleFlags(const std::string& /* name */) const
    {
        return {};
    }

    /**
     * Makes algorithm @p name, and installs the switch programs that it needs. It may throw
     * InputError. One scheme may be asked several times, for one simulation after another.
     */
    virtual std::unique_ptr<CollectiveAlgorithm> Make(const std::string& name,
                                                      ClusterSite& site) const = 0;
};

/// Makes a scheme with its flags at their defaults.
using CollectiveSchemeFactory = std::function<std::shared_ptr<CollectiveScheme>()>;

/**
 * Adds a scheme to every ClusterOptions that is made from now on. A part does so in the
 * initialiser of a static variable, and parts.txt names it with a + after helper/cluster.
 * @return true
 */
bool RegisterCollectiveScheme(CollectiveSchemeFactory factory);

} // namespace ns3::innet

#endif // INNET_CLUSTER_SCHEME_H

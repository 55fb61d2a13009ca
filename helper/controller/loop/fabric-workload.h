// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_FABRIC_WORKLOAD_H
#define INNET_FABRIC_WORKLOAD_H

#include "fabric-network.h"

#include "ns3/controller-draws.h"
#include "ns3/controller-options.h"

namespace ns3::innet
{

/// The flags that only --packets uses.
struct ClosedLoopOptions
{
    static constexpr uint32_t MAX_PORTS = 16; ///< 1,024 hosts and 320 switches

    FabricSettings fabric;                   ///< --rate, --delay, --control-delay, --target
    std::optional<uint32_t> largeFlows;      ///< --large-flows
    uint64_t largeBytes = 4 << 20;           ///< --large-bytes
    uint64_t shortBytes = 16 << 10;          ///< --short-bytes
    std::optional<Picoseconds> installDelay; ///< --install-delay
    std::optional<Picoseconds> period;       ///< --period

    /// Declares the flags.
    void AddFlags(Flags& flags);

    /// After parsing: fills in defaults, refuses what is too large, and tells of unused flags.
    void Resolve(RunRecord& run, const ControllerOptions& options);
};

/// Gives flows their hosts, in turn under each edge switch, and a UDP port of their own.
class FlowKeyMaker
{
  public:
    /// After so many flows from one edge switch, ports repeat.
    static constexpr uint32_t PORTS = 50000;

    /// Starts at the first host of each edge switch.
    explicit FlowKeyMaker(const FabricPlan& plan);

    /// @return the key of the next flow
    FabricFlowKey Next(const FlowDemand& flow);

  private:
    uint32_t m_half;                  ///< hosts on an edge switch
    std::vector<uint32_t> m_sent;     ///< flows so far, by edge switch
    std::vector<uint32_t> m_received; ///< likewise
    WorkloadDraws m_draws;            ///< of the first ports
};

/**
 * @return the flows of --flow-file; or else large flows that pair each host in the first half of
 * the pods with one in the second, followed by short ones between random edges of those halves
 */
std::vector<FabricFlow> MakeFabricFlows(RunRecord& run,
                                        const ControllerOptions& options,
                                        const ClosedLoopOptions& loop);

} // namespace ns3::innet

#endif

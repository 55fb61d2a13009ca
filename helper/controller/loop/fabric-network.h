// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_FABRIC_NETWORK_H
#define INNET_FABRIC_NETWORK_H

#include "ns3/fabric-controller.h"
#include "ns3/fabric-host.h"
#include "ns3/net-host-delay.h"

namespace ns3::innet
{

/// The links and switches of a FabricNetwork.
struct FabricSettings
{
    LinkSpec data{10'000'000'000, MICROSECOND};        ///< between hosts and switches
    LinkSpec control{1'000'000'000, 10 * MICROSECOND}; ///< from each switch to the controller
    std::string target = "tofino";                     ///< the switches' profile
    Picoseconds hostDelay = DEFAULT_HOST_DELAY;        ///< of the flows' hosts, each way
};

/**
 * A fat tree of PISA switches with its hosts and its controller, ready for flows.
 *
 * @code
 * FabricNetwork fabric(FabricPlan(4), {});
 * fabric.Control(scheduler);
 * fabric.AddFlow({0, {source.GetIp(), destination.GetIp(), 20000}, 8000, 1 << 20});
 * Simulator::Run();
 * @endcode
 */
class FabricNetwork
{
  public:
    /// Builds the network. Until Control() is called, it carries only unscheduled flows.
    FabricNetwork(const FabricPlan& plan, const FabricSettings& settings);

    /// Starts the controller. @param scheduler configured, with FABRIC_LINK_UNITS on every link
    void Control(const Ptr<FlowController>& scheduler);

    /// Gives a flow to its source.
    void AddFlow(const FabricFlow& flow);

    /// Connects @p callback to a trace source of every host.
    void TraceHosts(const std::string& source, const CallbackBase& callback);

    /// @return the bytes, with their framing, that have been sent out of a switch's port
    uint64_t GetSentBytes(uint32_t switchNumber, uint32_t port) const;

    Network& GetNetwork();                       ///< @return the nodes and links
    Ptr<FabricController> GetController() const; ///< @return the controller's application

  private:
    FabricPlan m_plan;                    ///< the numbering
    Network m_network;                    ///< the nodes and links
    FabricController::Wiring m_wiring;    ///< for Control()
    Ptr<FabricController> m_controller;   ///< the application
    std::vector<Ptr<FabricHost>> m_hosts; ///< by number
};

} // namespace ns3::innet

#endif

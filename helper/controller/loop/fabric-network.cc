// SPDX-License-Identifier: GPL-2.0-only

#include "fabric-network.h"

#include "ns3/net-framing.h"
#include "ns3/pisa-helper.h"

namespace ns3::innet
{
namespace
{

// There and back over the longest path.
constexpr int ROUND_TRIP_LINKS = 12;
constexpr int ROUND_TRIP_HOST_DELAYS = 4;
constexpr int ROUND_TRIP_SWITCHES = 10;

} // namespace

FabricNetwork::FabricNetwork(const FabricPlan& plan, const FabricSettings& settings)
    : m_plan(plan),
      m_network(plan.MakeTopology(settings.data, settings.control)),
      m_wiring{plan,
               {},
               m_network.GetDevices(plan.GetController()),
               settings.control.delay,
               settings.data.rate},
      m_controller(CreateObject<FabricController>())
{
    PisaHelper switches(settings.target);
    const auto program = std::make_shared<const pisa::Program>(MakeFabricProgram());
    for (uint32_t number = 0; number < plan.GetSwitchCount(); ++number)
    {
        const auto device = switches.Install(m_network,
                                             plan.GetHostCount() + number,
                                             program,
                                             MakeFabricEntries(plan, plan.GetSwitch(number)));
        m_wiring.switches.push_back(&device->GetEngine());
    }
    const pisa::Fit& fit = switches.GetFit(program);
    const Picoseconds roundTrip = ROUND_TRIP_LINKS * settings.data.delay +
                                  ROUND_TRIP_SWITCHES * (fit.ingressLatency + fit.egressLatency) +
                                  ROUND_TRIP_HOST_DELAYS * settings.hostDelay;
    for (uint32_t number = 0; number < plan.GetHostCount(); ++number)
    {
        SetHostDelay(m_network, number, settings.hostDelay);
        m_hosts.push_back(CreateObject<FabricHost>());
        m_hosts.back()->Attach(m_network.GetDevice(number), roundTrip);
        m_network.GetNode(number)->AddApplication(m_hosts.back());
    }
    m_network.GetNode(plan.GetController())->AddApplication(m_controller);
}

void
FabricNetwork::Control(const Ptr<FlowController>& scheduler)
{
    m_network.GetNode(m_plan.GetController())->AddApplication(scheduler);
    m_controller->Attach(m_wiring, scheduler);
}

void
FabricNetwork::AddFlow(const FabricFlow& flow)
{
    if (!m_plan.HasHost(flow.key.source) || !m_plan.HasHost(flow.key.destination))
    {
        throw InputError("flow " + std::to_string(flow.id) + " has an end outside the fat tree");
    }
    m_hosts[m_plan.GetNumber(FabricHostId::FromIp(flow.key.source))]->AddFlow(flow);
}

void
FabricNetwork::TraceHosts(const std::string& source, const CallbackBase& callback)
{
    for (const auto& host : m_hosts)
    {
        host->TraceConnectWithoutContext(source, callback);
    }
}

uint64_t
FabricNetwork::GetSentBytes(uint32_t switchNumber, uint32_t port) const
{
    const LinkCounters counters =
        GetFramePort(m_network.GetDevice(m_plan.GetHostCount() + switchNumber, port)).GetCounters();
    return counters.bytes + counters.crossings * (PREAMBLE_BYTES + INTERFRAME_GAP_BYTES);
}

Network&
FabricNetwork::GetNetwork()
{
    return m_network;
}

Ptr<FabricController>
FabricNetwork::GetController() const
{
    return m_controller;
}

} // namespace ns3::innet

// SPDX-License-Identifier: GPL-2.0-only

#include "fabric-controller.h"

#include "ns3/net-framing.h"
#include "ns3/net-schedule.h"
#include "ns3/pisa-engine.h"

#include <algorithm>

namespace ns3::innet
{
namespace
{

constexpr size_t MOST_HELD_PACKETS = 64;

/// Until its first packet is back at the switch, a flow is not idle but waiting.
constexpr Picoseconds FIRST_HIT_PATIENCE = 100 * MILLISECOND;

uint64_t
WireBytesOf(const pisa::CounterValue& counter)
{
    return counter.bytes + counter.packets * (PREAMBLE_BYTES + FCS_BYTES + INTERFRAME_GAP_BYTES);
}

uint32_t
HashOfKey(const FabricFlowKey& key)
{
    return SeededDraw(uint64_t{key.source} << 32 | key.destination, key.sourcePort, UINT32_MAX);
}

} // namespace

NS_OBJECT_ENSURE_REGISTERED(FabricController);

TypeId
FabricController::GetTypeId()
{
    static TypeId type =
        TypeId("ns3::innet::FabricController")
            .SetParent<Application>()
            .SetGroupName("InnetMl")
            .AddConstructor<FabricController>()
            .AddAttribute("InstallDelay",
                          "From a rule's arrival at a switch until it is in effect",
                          TimeValue(MicroSeconds(50)),
                          MakeTimeAccessor(&FabricController::m_installDelay),
                          MakeTimeChecker(Seconds(0), Seconds(1)))
            .AddAttribute("Period",
                          "Between two readings of the counters",
                          TimeValue(MicroSeconds(500)),
                          MakeTimeAccessor(&FabricController::m_period),
                          MakeTimeChecker(MicroSeconds(10), Seconds(3600)))
            .AddAttribute("IdleTimeout",
                          "A flow that has sent nothing for so long loses its rules",
                          TimeValue(MicroSeconds(500)),
                          MakeTimeAccessor(&FabricController::m_idleTimeout),
                          MakeTimeChecker(MicroSeconds(1), Seconds(1)))
            .AddTraceSource("Flow",
                            "A flow was given a path, or lost it",
                            MakeTraceSourceAccessor(&FabricController::m_trace),
                            "ns3::innet::FabricController::FlowTracedCallback");
    return type;
}

void
FabricController::Attach(Wiring wiring, const Ptr<FlowController>& scheduler)
{
    m_wiring = std::move(wiring);
    m_scheduler = scheduler;
    m_scheduler->TraceConnectWithoutContext("Answer",
                                            MakeCallback(&FabricController::OnAnswer, this));
    m_linkBytes.resize(m_scheduler->GetScheduler().GetResiduals().size());
    m_background.resize(m_linkBytes.size());
    for (uint32_t number = 0; number < m_wiring.devices.GetN(); ++number)
    {
        GetFramePort(m_wiring.devices.Get(number)).SetReceiver(this, number);
    }
}

void
FabricController::ReceiveFrame(Frame frame, uint32_t port, Picoseconds now)
{
    const auto udp = ReadUdp(frame);
    if (!udp || udp->payloadBytes < FabricHeader::BYTES || !m_wiring.plan.HasHost(udp->source.ip) ||
        !m_wiring.plan.HasHost(udp->destination.ip))
    {
        return;
    }
    const auto header = FabricHeader::Read(frame.Data() + udp->payloadOffset);
    const auto [found, isNew] = m_flows.try_emplace(header.flow);
    Flow& flow = found->second;
    if (!flow.rules.empty())
    {
        // It missed just before the rules took effect.
        GetFramePort(m_wiring.devices.Get(port)).Send(std::move(frame), now);
        return;
    }
    if (flow.held.size() < MOST_HELD_PACKETS)
    {
        flow.held.push_back(std::move(frame));
    }
    if (isNew)
    {
        flow.key = {udp->source.ip, udp->destination.ip, udp->source.port};
        flow.demand = flow.key.WithDemand(header.demand);
        if (!Ask(header.flow, flow))
        {
            m_flows.erase(found);
        }
    }
}

void
FabricController::DoDispose()
{
    m_poll.Cancel();
    m_flows.clear();
    m_wiring = {};
    m_scheduler = nullptr;
    Application::DoDispose();
}

bool
FabricController::Ask(uint32_t id, const Flow& flow)
{
    return m_scheduler->Request({id, flow.demand, HashOfKey(flow.key), flow.path});
}

void
FabricController::OnAnswer(const FlowAnswer& answer)
{
    const auto id = static_cast<uint32_t>(answer.request.id);
    Flow& flow = m_flows.at(id);
    const bool isNew = flow.path == NO_PATH;
    if (!isNew && (answer.path == NO_PATH || answer.path == flow.path))
    {
        flow.pending = false;
        return;
    }
    flow.path = answer.path;
    if (flow.path == NO_PATH)
    {
        // Its packets must go somewhere, and later choices must know of their load.
        FlowScheduler& links = m_scheduler->GetScheduler();
        flow.path = HashedPath(links.GetLinks(flow.demand), answer.request.hash);
        links.Occupy(flow.demand, flow.path);
        m_scheduler->ChargeUpdates(HopsOf(flow.demand));
    }
    const auto first = answer.path == NO_PATH ? FabricEvent::REJECTED : FabricEvent::PLACED;
    m_trace(id, isNew ? first : FabricEvent::MOVED, flow.path);
    ScheduleAt(GetRuleTime(), [this, id] { Install(id); });
}

Picoseconds
FabricController::GetRuleTime() const
{
    return NowPicoseconds() + m_wiring.controlDelay + ToPicoseconds(m_installDelay);
}

void
FabricController::Install(uint32_t id)
{
    Flow& flow = m_flows.at(id);
    const Picoseconds confirmed = NowPicoseconds() + m_wiring.controlDelay;
    if (flow.rules.empty())
    {
        flow.lastActive = confirmed + m_wiring.controlDelay + FIRST_HIT_PATIENCE;
    }
    // A rule at an aggregation switch that the flow has left stays, for the packets on their way.
    for (const FabricRule& rule : MakePathRules(m_wiring.plan, flow.key, flow.path))
    {
        const uint32_t handle = m_wiring.switches[rule.switchNumber]->SetEntry(rule.entry);
        flow.counter = flow.rules.empty() ? handle : flow.counter;
        if (std::none_of(flow.rules.begin(), flow.rules.end(), [&](const FabricRule& old) {
                return old.switchNumber == rule.switchNumber;
            }))
        {
            flow.rules.push_back(rule);
        }
    }
    flow.pending = false;
    for (Frame& frame : flow.held)
    {
        // The switch's confirmation crosses the control link first.
        GetFramePort(m_wiring.devices.Get(flow.rules.at(0).switchNumber))
            .SendLater(std::move(frame), confirmed);
    }
    flow.held.clear();
    if (m_poll.IsExpired())
    {
        m_poll = Simulator::Schedule(m_period, &FabricController::Poll, this);
    }
}

void
FabricController::Poll()
{
    const Picoseconds now = NowPicoseconds();
    const double linkBytes =
        static_cast<double>(m_wiring.rate) / 8 * static_cast<double>(now - m_lastPoll) / SECOND;
    const auto unitsOf = [linkBytes](uint64_t bytes) {
        return static_cast<Capacity>(std::min(static_cast<double>(bytes) / linkBytes, 1.0) *
                                     FABRIC_LINK_UNITS);
    };
    m_lastPoll = now;

    const std::vector<uint64_t> carried = ReadLinks();
    std::vector<Capacity> background(carried.size());
    std::transform(carried.begin(), carried.end(), background.begin(), unitsOf);
    bool anyRules = false;
    for (auto& [id, flow] : m_flows)
    {
        if (flow.rules.empty())
        {
            continue;
        }
        anyRules = true;
        const pisa::Engine& edge = *m_wiring.switches[flow.rules.front().switchNumber];
        const uint64_t bytes = WireBytesOf(edge.ReadCounter(FABRIC_FLOW_COUNTER, flow.counter));
        AddAlongPath(
            LinksOf(background.data(), m_scheduler->GetScheduler().GetPorts(), flow.demand),
            flow.path,
            -unitsOf(bytes - flow.bytes));
        flow.lastActive = bytes != flow.bytes ? now : flow.lastActive;
        flow.bytes = bytes;
    }
    ScheduleAt(now + m_wiring.controlDelay,
               [this, now, background = std::move(background)] { Rebalance(background, now); });
    if (anyRules)
    {
        m_poll = Simulator::Schedule(m_period, &FabricController::Poll, this);
    }
}

std::vector<uint64_t>
FabricController::ReadLinks()
{
    const FabricPlan& plan = m_wiring.plan;
    std::vector<uint64_t> carried(m_linkBytes.size());
    for (uint32_t number = 0; number < plan.GetSwitchCount(); ++number)
    {
        for (uint32_t port = 0; port < plan.GetPorts(); ++port)
        {
            if (const auto link = plan.FindLink(plan.GetSwitch(number), port))
            {
                const uint64_t bytes =
                    WireBytesOf(m_wiring.switches[number]->ReadCounter(FABRIC_LINK_COUNTER, port));
                carried[*link] = bytes - std::exchange(m_linkBytes[*link], bytes);
            }
        }
    }
    return carried;
}

void
FabricController::Rebalance(const std::vector<Capacity>& background, Picoseconds polled)
{
    FlowScheduler& links = m_scheduler->GetScheduler();
    for (size_t link = 0; link < background.size(); ++link)
    {
        const Capacity load = std::max(background[link], 0);
        m_scheduler->ChargeUpdates(load != m_background[link] ? 1 : 0);
        links.Adjust(link, std::exchange(m_background[link], load) - load);
    }
    for (auto next = m_flows.begin(); next != m_flows.end();)
    {
        const auto& [id, flow] = *next;
        const bool idle = !flow.pending && polled - flow.lastActive >= ToPicoseconds(m_idleTimeout);
        if (idle)
        {
            Expire(id, flow);
        }
        next = idle ? m_flows.erase(next) : std::next(next);
    }
    for (auto& [id, flow] : m_flows)
    {
        if (!flow.pending && flow.lastActive >= polled &&
            PathResidual(links.GetLinks(flow.demand), flow.path) < 0)
        {
            flow.pending = Ask(id, flow);
        }
    }
}

void
FabricController::Expire(uint32_t id, const Flow& flow)
{
    m_scheduler->Release(flow.demand, flow.path);
    m_trace(id, FabricEvent::EXPIRED, flow.path);
    ScheduleAt(GetRuleTime(), [this, rules = flow.rules] {
        for (const FabricRule& rule : rules)
        {
            m_wiring.switches[rule.switchNumber]->DeleteEntry(rule.entry);
        }
    });
}

} // namespace ns3::innet

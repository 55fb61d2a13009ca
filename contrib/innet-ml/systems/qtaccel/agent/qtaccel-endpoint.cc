// SPDX-License-Identifier: GPL-2.0-only

#include "qtaccel-endpoint.h"

#include "ns3/innet-clock.h"
#include "ns3/innet-error.h"
#include "ns3/innet-integer.h"
#include "ns3/net-device.h"
#include "ns3/net-framing.h"
#include "ns3/net-headers.h"
#include "ns3/net-schedule.h"
#include "ns3/rl-frame.h"
#include "ns3/uinteger.h"

namespace ns3::innet
{

namespace
{

constexpr uint64_t CYCLES_TO_ACTION = 3; ///< The bins, and stages 1 and 2.
constexpr uint64_t CYCLES_TO_WRITE = 5;  ///< The bins, and all four stages.
constexpr std::size_t ACTION_BYTES = 2;  ///< What an answer adds to its state.

QtaccelAgentSettings
WithAttributes(QtaccelAgentSettings settings)
{
    settings.learning = ApplyQtaccelAttributes(settings.learning);
    return settings;
}

} // namespace

NS_OBJECT_ENSURE_REGISTERED(QtaccelEndpoint);

TypeId
QtaccelEndpoint::GetTypeId()
{
    static const TypeId tid =
        AddTraceSources(TypeId("ns3::innet::QtaccelEndpoint").SetParent(GetQtaccelTypeId()))
            .SetGroupName("InnetMl")
            .AddAttribute("QueueFrames",
                          "Frames that can wait between the MAC and the pipeline",
                          UintegerValue(512),
                          MakeUintegerAccessor(&QtaccelEndpoint::m_queueFrames),
                          MakeUintegerChecker<uint32_t>(1));
    return tid;
}

QtaccelEndpoint::QtaccelEndpoint(const QtaccelAgentSettings& settings, const FpgaProfile& profile)
    : m_clock(FitFpga(WithAttributes(settings).GetNeeds(profile), profile).clockHz),
      m_agent(WithAttributes(settings)),
      m_busBytes(profile.busBytes),
      m_macLatency(profile.macLatency)
{
}

void
QtaccelEndpoint::Attach(const Ptr<NetDevice>& device)
{
    if (m_port != nullptr || device->GetObject<QtaccelEndpoint>())
    {
        throw InputError("an FPGA agent takes one device, and a device one agent");
    }
    m_port = &GetFramePort(device);
    m_previous = m_port->SetReceiver(this, 0);
    device->AggregateObject(this);
}

bool
QtaccelEndpoint::Submit(const AgentPayload& payload, uint64_t tag)
{
    std::optional<Outcome> outcome = Process(payload, tag, NowPicoseconds());
    if (!outcome)
    {
        return false;
    }
    const Ptr<const QtaccelEndpoint> self(this);
    if (outcome->action)
    {
        ScheduleAt(outcome->answered,
                   [self, action = *outcome->action] { self->NotifyAction(action); });
    }
    ScheduleAt(outcome->done, [self] { self->NotifyDone(); });
    return true;
}

void
QtaccelEndpoint::ReceiveFrame(Frame frame, uint32_t /* port */, Picoseconds now)
{
    const std::optional<AgentPayload> payload = ParseAgentFrame(frame.Data(), frame.Size());
    const std::optional<UdpDatagram> datagram = ReadUdp(frame);
    if (!payload || !datagram)
    {
        if (m_previous.receiver != nullptr)
        {
            m_previous.receiver->ReceiveFrame(std::move(frame), m_previous.port, now);
        }
        else
        {
            m_port->DeliverToStack(std::move(frame));
        }
        return;
    }
    const std::optional<Outcome> outcome = Process(*payload, frame.Label(), now);
    if (outcome && outcome->action)
    {
        const std::vector<uint8_t> bytes = BuildAgentFrame(
            EncodeAction(*outcome->action, m_agent.GetSettings().packetFormat),
            {m_port->GetMac(), datagram->destination.ip, datagram->destination.port},
            datagram->source);
        Frame reply = Frame::Copy(bytes.data(), bytes.size());
        reply.InheritFrom(frame);
        m_port->SendLater(std::move(reply), outcome->answered);
        if (!m_actionTrace.IsEmpty())
        {
            ScheduleAt(outcome->answered,
                       [self = Ptr<QtaccelEndpoint>(this), action = *outcome->action] {
                           self->m_actionTrace(action);
                       });
        }
    }
}

Document
QtaccelEndpoint::DescribeSettings() const
{
    return DescribeQtaccelSettings(m_agent.GetSettings().learning);
}

QtaccelAgent&
QtaccelEndpoint::GetAgent()
{
    return m_agent;
}

const QtaccelEndpointCounters&
QtaccelEndpoint::GetCounters() const
{
    return m_counters;
}

std::optional<QtaccelEndpoint::Outcome>
QtaccelEndpoint::Process(const AgentPayload& payload, uint64_t tag, Picoseconds now)
{
    const uint64_t arrival = m_clock.GetNextCycle(now + m_macLatency);
    while (!m_waiting.empty() && m_waiting.front() <= arrival)
    {
        m_waiting.pop_front();
    }
    if (m_waiting.size() >= m_queueFrames)
    {
        ++m_counters.dropped;
        m_dropTrace(tag);
        return std::nullopt;
    }
    m_waiting.push_back(std::max(arrival, m_inFree));
    const uint64_t received = m_waiting.back() + CountBeats(payload.size());
    m_inFree = received;

    // Payloads are dealt with in order, and forwarding hides the pipeline's depth. So what the
    // agent will do with this one can be worked out now.
    const QtaccelAgentSettings& settings = m_agent.GetSettings();
    Outcome outcome;
    outcome.done = m_clock.GetEdge(received + 1);
    if (const auto state = DecodeState(payload, settings.packetFormat);
        state && state->size() == settings.bins.size())
    {
        ++m_counters.actions;
        m_stateTrace(*state, tag);
        outcome.action = AgentAction{*state, m_agent.Act(*state), tag};
        if (!m_updateTrace.IsEmpty() && m_agent.HasUpdated())
        {
            ScheduleAt(m_clock.GetEdge(received + CYCLES_TO_WRITE),
                       [self = Ptr<QtaccelEndpoint>(this), tag] { self->m_updateTrace(tag); });
        }
        m_outFree = std::max(received + CYCLES_TO_ACTION, m_outFree) +
                    CountBeats(payload.size() + ACTION_BYTES);
        outcome.answered = m_clock.GetEdge(m_outFree) + m_macLatency;
        outcome.done = std::max(m_clock.GetEdge(received + CYCLES_TO_WRITE), outcome.answered);
        // An answer is longer than its state, so a full stream out holds back the stream in.
        m_inFree = m_outFree - CYCLES_TO_ACTION - CountBeats(payload.size());
    }
    else if (const auto reward = DecodeReward(payload, settings.packetFormat))
    {
        ++m_counters.rewards;
        m_agent.Reward(reward->value, reward->key);
    }
    else
    {
        ++m_counters.malformed;
    }
    return outcome;
}

uint64_t
QtaccelEndpoint::CountBeats(std::size_t payloadBytes) const
{
    const uint64_t bytes = std::max<uint64_t>(AGENT_HEADER_BYTES + payloadBytes, MIN_FRAME_BYTES);
    return DivideUp(bytes, m_busBytes);
}

} // namespace ns3::innet

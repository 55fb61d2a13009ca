// SPDX-License-Identifier: GPL-2.0-only

#include "fabric-host.h"

#include "ns3/innet-clock.h"
#include "ns3/innet-error.h"
#include "ns3/innet-integer.h"
#include "ns3/innet-text.h"
#include "ns3/net-device.h"
#include "ns3/net-framing.h"
#include "ns3/net-schedule.h"
#include "ns3/uinteger.h"

namespace ns3::innet
{
namespace
{

constexpr uint32_t LONGEST_PATH_LINKS = 6;
constexpr Picoseconds LEAST_TIMEOUT = 2 * MILLISECOND;
constexpr uint32_t TIMEOUT_ROUND_TRIPS = 64;
constexpr uint32_t MOST_TIMEOUTS = 12;
constexpr uint32_t DATA_OFFSET = UDP_PAYLOAD_OFFSET + FabricHeader::BYTES;

bool
IsFlowPort(uint16_t port)
{
    return port == SCHEDULED_UDP_PORT || port == HASHED_UDP_PORT;
}

UdpAddress
AddressOf(uint32_t ip, uint16_t port)
{
    return {FabricHostId::FromIp(ip).GetMac(), ip, port};
}

Frame
MakeFrame(const UdpAddress& from, const UdpAddress& to, const FabricHeader& header, uint32_t data)
{
    Frame frame = Frame::Zeroed(DATA_OFFSET + data);
    WriteUdpHeaders(frame.Data(), from, to, FabricHeader::BYTES + data);
    header.Write(frame.Data() + UDP_PAYLOAD_OFFSET);
    return frame;
}

} // namespace

NS_OBJECT_ENSURE_REGISTERED(FabricHost);

TypeId
FabricHost::GetTypeId()
{
    static TypeId type = TypeId("ns3::innet::FabricHost")
                             .SetParent<Application>()
                             .SetGroupName("InnetMl")
                             .AddConstructor<FabricHost>()
                             .AddAttribute("PayloadBytes",
                                           "Data in a full packet",
                                           UintegerValue(4096),
                                           MakeUintegerAccessor(&FabricHost::m_payloadBytes),
                                           MakeUintegerChecker<uint32_t>(256, 8960))
                             .AddTraceSource("FlowEnd",
                                             "A flow from this host is complete, or was given up",
                                             MakeTraceSourceAccessor(&FabricHost::m_flowEnd),
                                             "ns3::innet::FabricHost::ResultTracedCallback")
                             .AddTraceSource("Rx",
                                             "A packet of a flow to this host arrived",
                                             MakeTraceSourceAccessor(&FabricHost::m_rx),
                                             "ns3::innet::FabricHost::RxTracedCallback");
    return type;
}

void
FabricHost::Attach(const Ptr<NetDevice>& device, Picoseconds baseRoundTrip)
{
    m_port = &GetFramePort(device);
    m_port->SetReceiver(this, 0);
    const Picoseconds packet = WireTime(m_payloadBytes);
    const Picoseconds roundTrip = baseRoundTrip + LONGEST_PATH_LINKS * (packet + WireTime(0));
    // Half as much again as fills an idle path, so that a short queue does not slow the flow.
    m_window = static_cast<uint32_t>(3 * roundTrip / (2 * packet) + 1);
    m_timeout = std::max(LEAST_TIMEOUT, TIMEOUT_ROUND_TRIPS * roundTrip);
}

void
FabricHost::AddFlow(const FabricFlow& flow)
{
    const uint64_t packets = DivideUp(flow.bytes, m_payloadBytes);
    if (flow.demand < 1 || flow.demand > FABRIC_LINK_UNITS || packets >= UINT32_MAX ||
        m_senders.count(flow.id) != 0)
    {
        throw InputError(Concat("flow ",
                                flow.id,
                                " needs an id of its own, a demand above 0 and at most a link's "
                                "capacity, and fewer than 2^32 packets"));
    }
    Sender& sender = m_senders[flow.id];
    sender.flow = flow;
    sender.result.id = flow.id;
    sender.packets = static_cast<uint32_t>(packets);
    sender.timer = ScheduleAt(flow.start, [this, id = flow.id] {
        Pump(id);
        CheckTimeout(id);
    });
}

void
FabricHost::ReceiveFrame(Frame frame, uint32_t /* port */, Picoseconds now)
{
    const auto udp = ReadUdp(frame);
    if (!udp || udp->payloadBytes < FabricHeader::BYTES)
    {
        return;
    }
    const auto header = FabricHeader::Read(frame.Data() + udp->payloadOffset);
    if (IsFlowPort(udp->destination.port))
    {
        m_rx(header, frame);
        m_port->Send(MakeFrame(udp->destination, udp->source, header, 0), now);
    }
    else if (IsFlowPort(udp->source.port))
    {
        Acknowledge(header, now);
    }
}

void
FabricHost::DoDispose()
{
    for (auto& [id, sender] : m_senders)
    {
        sender.pacer.Cancel();
        sender.timer.Cancel();
    }
    m_senders.clear();
    Application::DoDispose();
}

void
FabricHost::Pump(uint32_t id)
{
    Sender& sender = m_senders.at(id);
    const auto canSend = [&] {
        return sender.window.size() < (sender.base == 0 ? 1 : m_window) &&
               sender.base + sender.window.size() <= sender.packets;
    };
    const Picoseconds now = NowPicoseconds();
    if (canSend() && now >= sender.nextSend)
    {
        const Picoseconds wire = Transmit(sender, sender.base + sender.window.size());
        sender.window.push_back(false);
        const double pace = sender.flow.pace > 0 ? sender.flow.pace : sender.flow.demand;
        sender.nextSend =
            now + static_cast<Picoseconds>(static_cast<double>(wire) * FABRIC_LINK_UNITS / pace);
    }
    if (canSend() && sender.pacer.IsExpired())
    {
        sender.pacer = ScheduleAt(sender.nextSend, [this, id] { Pump(id); });
    }
}

Picoseconds
FabricHost::Transmit(Sender& sender, uint32_t sequence)
{
    const FabricFlow& flow = sender.flow;
    const auto data = static_cast<uint32_t>(
        sequence == 0 ? 0
                      : std::min<uint64_t>(m_payloadBytes,
                                           flow.bytes - uint64_t{sequence - 1} * m_payloadBytes));
    const uint16_t port = flow.scheduled ? SCHEDULED_UDP_PORT : HASHED_UDP_PORT;
    sender.lastActivity = NowPicoseconds();
    m_port->Send(MakeFrame(AddressOf(flow.key.source, flow.key.sourcePort),
                           AddressOf(flow.key.destination, port),
                           {flow.id, sequence, static_cast<uint16_t>(flow.demand)},
                           data),
                 sender.lastActivity);
    return WireTime(data);
}

void
FabricHost::Acknowledge(const FabricHeader& header, Picoseconds now)
{
    const auto found = m_senders.find(header.flow);
    if (found == m_senders.end())
    {
        return;
    }
    Sender& sender = found->second;
    if (header.sequence < sender.base || header.sequence - sender.base >= sender.window.size())
    {
        return;
    }
    sender.window[header.sequence - sender.base] = true;
    sender.timeouts = 0;
    sender.lastActivity = now;
    if (header.sequence == 0)
    {
        sender.result.opened = now;
    }
    for (; !sender.window.empty() && sender.window.front(); ++sender.base)
    {
        sender.window.pop_front();
    }
    sender.result.complete = sender.base > sender.packets;
    sender.result.complete ? End(sender, now) : Pump(header.flow);
}

void
FabricHost::CheckTimeout(uint32_t id)
{
    Sender& sender = m_senders.at(id);
    const Picoseconds now = NowPicoseconds();
    if (sender.window.empty())
    {
        sender.lastActivity = std::max(now, sender.nextSend);
    }
    else if (now >= sender.lastActivity + (m_timeout << sender.timeouts))
    {
        if (++sender.timeouts > MOST_TIMEOUTS)
        {
            End(sender, now);
            return;
        }
        for (uint32_t i = 0; i < sender.window.size(); ++i)
        {
            if (!sender.window[i])
            {
                Transmit(sender, sender.base + i);
                ++sender.result.retransmissions;
            }
        }
    }
    sender.timer = ScheduleAt(sender.lastActivity + (m_timeout << sender.timeouts),
                              [this, id] { CheckTimeout(id); });
}

void
FabricHost::End(Sender& sender, Picoseconds now)
{
    sender.pacer.Cancel();
    sender.timer.Cancel();
    FabricFlowResult result = sender.result;
    result.ended = now;
    m_senders.erase(result.id);
    m_flowEnd(result);
}

Picoseconds
FabricHost::WireTime(uint32_t dataBytes) const
{
    const uint64_t bits = 8 * uint64_t{WireBytes(DATA_OFFSET + dataBytes)};
    return static_cast<Picoseconds>(bits * SECOND / m_port->GetRate());
}

} // namespace ns3::innet

// SPDX-License-Identifier: GPL-2.0-only

#include "ddos-traffic.h"

#include "ns3/inet-socket-address.h"
#include "ns3/innet-clock.h"
#include "ns3/net-framing.h"
#include "ns3/net-headers.h"
#include "ns3/net-schedule.h"
#include "ns3/node.h"
#include "ns3/packet.h"
#include "ns3/uinteger.h"

#include <cmath>

namespace ns3::innet
{

namespace
{

constexpr uint16_t SERVICE_PORT = 5001; ///< For users and attackers alike.
constexpr uint32_t TCP_PAYLOAD = 1448;
constexpr uint32_t TCP_HEADERS = 66; ///< Ethernet, IPv4, and TCP with timestamps.
constexpr uint32_t UDP_PAYLOAD = 700;
constexpr uint32_t FLOOD_PAYLOAD = 1472; ///< A frame as long as TCP's.
constexpr uint32_t SEND_BUFFER = 16 * TCP_PAYLOAD;
constexpr Picoseconds STEPS_OF_RTO = 4;       ///< As Linux's 200 ms is to a step of 50 ms.
constexpr Picoseconds STEPS_OF_PATIENCE = 20; ///< After which a user connects again.
constexpr uint64_t JUNK = 1;                  ///< A Frame::Label, which no switch program sees.
constexpr uint32_t IPV4_SOURCE_OFFSET = ETHERNET_HEADER_BYTES + 12;

uint32_t
GetWireBytes(DdosRole role)
{
    if (role == DdosRole::TCP_USER)
    {
        return WireBytes(TCP_HEADERS + TCP_PAYLOAD);
    }
    return WireBytes(UDP_PAYLOAD_OFFSET +
                     (role == DdosRole::ATTACKER ? FLOOD_PAYLOAD : UDP_PAYLOAD));
}

} // namespace

DdosTotals
DdosTotals::operator-(const DdosTotals& earlier) const
{
    return {offered - earlier.offered,
            delivered - earlier.delivered,
            attackSent - earlier.attackSent,
            junk - earlier.junk,
            received - earlier.received};
}

double
DdosTotals::GetGoodput() const
{
    return offered == 0 ? 1 : static_cast<double>(delivered) / static_cast<double>(offered);
}

DdosTraffic::DdosTraffic(const Network& network,
                         const DdosTree& tree,
                         const DdosOptions& options,
                         int64_t stream)
    : m_network(network),
      m_tree(tree),
      m_options(options),
      m_victim(tree.topology.GetNode(tree.victim)),
      m_victimPort(GetFramePort(network.GetDevice(tree.victim))),
      m_random(CreateObject<UniformRandomVariable>())
{
    m_random->SetStream(stream);
    std::vector<NodeId> stacks = {tree.victim};
    for (const DdosSource& source : tree.sources)
    {
        m_senders.push_back({source, &GetFramePort(network.GetDevice(source.node)), nullptr});
        if (source.role == DdosRole::TCP_USER)
        {
            stacks.push_back(source.node);
        }
    }
    InstallInternet(network, stacks);
    m_victimPort.SetReceiver(this, 0);
    m_listener = MakeSocket(tree.victim);
    m_listener->Bind(InetSocketAddress(Ipv4Address::GetAny(), SERVICE_PORT));
    m_listener->Listen();
    m_listener->SetAcceptCallback(MakeNullCallback<bool, Ptr<Socket>, const Address&>(),
                                  MakeCallback(&DdosTraffic::Accept, this));
    for (Sender& sender : m_senders)
    {
        sender.phase = std::llround(m_random->GetValue(0, static_cast<double>(options.renew)));
        const double start = m_random->GetValue(0, static_cast<double>(options.guard.step));
        ScheduleAt(std::llround(start), [this, &sender] { Send(sender); });
    }
    ScheduleAt(options.guard.step - tree.reportTime, [this] { Report(); });
}

const DdosTotals&
DdosTraffic::GetTotals() const
{
    return m_totals;
}

void
DdosTraffic::Send(Sender& sender)
{
    const Picoseconds now = NowPicoseconds();
    const DdosRole role = sender.source.role;
    const uint32_t address = m_tree.topology.GetNode(sender.source.node).ip;
    if (role == DdosRole::TCP_USER)
    {
        m_totals.offered += TCP_PAYLOAD;
        SendTcp(sender);
    }
    else if (role == DdosRole::UDP_USER)
    {
        m_totals.offered += UDP_PAYLOAD;
        SendUdp(sender, address, UDP_PAYLOAD);
    }
    else if (const auto pulse = m_options.GetPulse(now))
    {
        m_totals.attackSent += GetWireBytes(role);
        const bool renews = m_options.attack == DdosAttack::STEADY && m_options.renew > 0;
        const int64_t turn = renews ? (now + sender.phase) / m_options.renew : *pulse;
        SendUdp(sender, DdosTree::Disguise(address, turn), FLOOD_PAYLOAD);
    }
    // Even spacing would lock senders into phase with the victim's queue.
    const double gap = 8.0 * GetWireBytes(role) * SECOND / sender.source.rate;
    ScheduleAt(now + std::llround(gap * m_random->GetValue(0.5, 1.5)),
               [this, &sender] { Send(sender); });
}

void
DdosTraffic::SendUdp(const Sender& sender, uint32_t address, uint32_t payloadBytes) const
{
    const TopologyPort& link = m_tree.topology.GetNode(sender.source.node).ports[0];
    Frame frame = Frame::Zeroed(UDP_PAYLOAD_OFFSET + payloadBytes);
    WriteUdpHeaders(frame.Data(),
                    {link.mac, address, SERVICE_PORT},
                    {link.peerMac, m_victim.ip, SERVICE_PORT},
                    payloadBytes);
    frame.SetLabel(sender.source.role == DdosRole::ATTACKER ? JUNK : 0);
    sender.port->Send(std::move(frame), NowPicoseconds());
}

void
DdosTraffic::SendTcp(Sender& sender) const
{
    const Picoseconds now = NowPicoseconds();
    if (sender.socket && sender.socket->GetTxAvailable() > sender.room)
    {
        sender.progress = now;
    }
    if (!sender.socket || now - sender.progress > STEPS_OF_PATIENCE * m_options.guard.step)
    {
        if (sender.socket)
        {
            sender.socket->Close();
        }
        sender.socket = MakeSocket(sender.source.node);
        sender.socket->Bind();
        sender.socket->Connect(InetSocketAddress(Ipv4Address(m_victim.ip), SERVICE_PORT));
        sender.progress = now;
    }
    if (sender.socket->GetTxAvailable() >= TCP_PAYLOAD)
    {
        sender.socket->Send(Create<Packet>(TCP_PAYLOAD));
    }
    sender.room = sender.socket->GetTxAvailable();
}

Ptr<Socket>
DdosTraffic::MakeSocket(NodeId node) const
{
    const auto socket = Socket::CreateSocket(m_network.GetNode(node),
                                             TypeId::LookupByName("ns3::TcpSocketFactory"));
    const Picoseconds step = m_options.guard.step;
    socket->SetAttribute("SegmentSize", UintegerValue(TCP_PAYLOAD));
    socket->SetAttribute("SndBufSize", UintegerValue(SEND_BUFFER));
    socket->SetAttribute("MinRto", TimeValue(FromPicoseconds(STEPS_OF_RTO * step)));
    socket->SetAttribute("ConnTimeout", TimeValue(FromPicoseconds(STEPS_OF_PATIENCE * step)));
    socket->SetAttribute("DelAckTimeout", TimeValue(FromPicoseconds(step)));
    socket->SetAttribute("ConnCount", UintegerValue(1)); // the user tries again instead
    return socket;
}

void
DdosTraffic::Accept(Ptr<Socket> socket, const Address& /* peer */)
{
    socket->SetRecvCallback(MakeCallback(&DdosTraffic::Drain, this));
    socket->ShutdownSend(); // so that it closes when the user does
}

void
DdosTraffic::Drain(Ptr<Socket> socket)
{
    for (auto packet = socket->Recv(); packet && packet->GetSize() > 0; packet = socket->Recv())
    {
        m_totals.delivered += packet->GetSize();
    }
}

void
DdosTraffic::ReceiveFrame(Frame frame, uint32_t /* port */, Picoseconds /* now */)
{
    const int64_t bytes = WireBytes(frame.Size());
    const bool junk = frame.Label() == JUNK;
    m_totals.received += bytes;
    m_credits[LoadBe32(frame.Data() + IPV4_SOURCE_OFFSET)] += junk ? -bytes : bytes;
    if (junk)
    {
        m_totals.junk += bytes;
    }
    else if (const auto datagram = ReadUdp(frame))
    {
        m_totals.delivered += datagram->payloadBytes;
    }
    else
    {
        m_victimPort.DeliverToStack(std::move(frame));
    }
}

void
DdosTraffic::Report()
{
    const DdosTotals step = m_totals - std::exchange(m_reported, m_totals);
    for (uint32_t guard = 0; guard < m_options.agents; ++guard)
    {
        SendReport(guard, 0, 0, step);
    }
    for (const auto& [source, credit] : std::exchange(m_credits, {}))
    {
        if (m_options.guard.reward != DdosReward::SHARED)
        {
            SendReport(DdosTree::GetGuardOf(source), source, credit, step);
        }
    }
    ScheduleAt(NowPicoseconds() + m_options.guard.step, [this] { Report(); });
}

void
DdosTraffic::SendReport(uint32_t guard, uint32_t source, int64_t credit, const DdosTotals& step)
{
    // Any host behind the guard will do: the guard takes the report off the wire.
    const NodeId behind = m_tree.sources[size_t{guard} * m_options.sources].node;
    const TopologyPort& link = m_victim.ports[0];
    Frame frame = Frame::Zeroed(UDP_PAYLOAD_OFFSET + DDOS_REPORT_BYTES);
    WriteUdpHeaders(frame.Data(),
                    {link.mac, m_victim.ip, DDOS_REPORT_PORT},
                    {link.peerMac, m_tree.topology.GetNode(behind).ip, DDOS_REPORT_PORT},
                    DDOS_REPORT_BYTES);
    const double room = static_cast<double>(m_options.GetCapacity()) / 8 *
                        static_cast<double>(m_options.guard.step) / SECOND;
    const auto toUnits = [](double share) {
        return static_cast<uint16_t>(std::min(share, 1.0) * DDOS_UNIT);
    };
    uint8_t* payload = frame.Data() + UDP_PAYLOAD_OFFSET;
    StoreBe32(payload, source);
    StoreBe32(payload + 4, std::clamp<int64_t>(credit, INT32_MIN, INT32_MAX));
    StoreBe16(payload + 8, toUnits(static_cast<double>(step.received) / room));
    StoreBe16(payload + 10, toUnits(step.GetGoodput()));
    m_victimPort.Send(std::move(frame), NowPicoseconds());
}

} // namespace ns3::innet

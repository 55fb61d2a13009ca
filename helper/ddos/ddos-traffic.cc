// SPDX-License-Identifier: GPL-2.0-only

#include "ddos-traffic.h"

#include "ns3/inet-socket-address.h"
#include "ns3/innet-clock.h"
#include "ns3/net-framing.h"
#include "ns3/net-schedule.h"
#include "ns3/node.h"
#include "ns3/packet.h"
#include "ns3/pisa-switch.h"
#include "ns3/uinteger.h"

#include <algorithm>
#include <cmath>

namespace ns3::innet
{

namespace
{

constexpr uint16_t SERVICE_PORT = 5001; ///< For TCP, and for datagrams that get no answer.
constexpr uint16_t REQUEST_PORT = 5002; ///< For those that do.
constexpr uint32_t TCP_PAYLOAD = 1448;
constexpr uint32_t TCP_HEADERS = 66; ///< Ethernet, IPv4, and TCP with timestamps.
constexpr uint32_t UDP_PAYLOAD = 700;
constexpr uint32_t FLOOD_PAYLOAD = 1472; ///< A frame as long as TCP's.
constexpr uint32_t ANSWER_PAYLOAD = 24;  ///< A frame as long as an ACK's.
constexpr uint32_t SEND_BUFFER = 16 * TCP_PAYLOAD;
constexpr Picoseconds STEPS_OF_RTO = 4;       ///< As Linux's 200 ms is to a step of 50 ms.
constexpr Picoseconds STEPS_OF_PATIENCE = 20; ///< After which a user connects again.
constexpr uint64_t JUNK = 1;                  ///< A Frame::Label, which no switch program sees.
constexpr uint32_t IPV4_SOURCE_OFFSET = ETHERNET_HEADER_BYTES + 12;

bool
IsMimic(DdosAttack kind)
{
    return kind != DdosAttack::STEADY && kind != DdosAttack::PULSED;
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
      m_random(CreateObject<UniformRandomVariable>()),
      m_disguises(options.agents)
{
    m_random->SetStream(stream);
    std::vector<NodeId> stacks = {tree.victim};
    m_ports.resize(tree.sources.back().node + 1);
    for (const DdosSource& source : tree.sources)
    {
        m_ports[source.node] = &GetFramePort(network.GetDevice(source.node));
        if (source.role != DdosRole::ATTACKER)
        {
            m_senders.push_back({source, nullptr});
        }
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
        const double start = m_random->GetValue(0, static_cast<double>(options.guard.step));
        sender.lease.phase =
            std::llround(m_random->GetValue(0, static_cast<double>(*options.session)));
        ScheduleAt(std::llround(start), [this, &sender] { Send(sender); });
    }
    const double userRate = options.load * static_cast<double>(options.GetCapacity()) /
                            static_cast<double>(m_senders.size());
    for (const DdosSource& source : tree.sources)
    {
        if (source.role == DdosRole::ATTACKER)
        {
            AddBots(source, userRate);
        }
    }
    for (Bot& bot : m_bots)
    {
        bot.lease.phase = std::llround(m_random->GetValue(0, static_cast<double>(options.renew)));
        ScheduleAt(0, [this, &bot] { Attack(bot); });
    }
    ScheduleAt(options.guard.step - tree.reportTime, [this] { Report(); });
}

const DdosTotals&
DdosTraffic::GetTotals() const
{
    return m_totals;
}

void
DdosTraffic::AddBots(const DdosSource& attacker, double userRate)
{
    m_bots.push_back({attacker});
    const std::vector<DdosAttack>& kinds = m_options.schedule.kinds;
    if (std::none_of(kinds.begin(), kinds.end(), IsMimic))
    {
        return;
    }
    for (double left = attacker.rate; left > 0;)
    {
        Bot bot{attacker, true};
        bot.source.rate = userRate * m_random->GetValue(1 - DDOS_RATE_SPREAD, 1 + DDOS_RATE_SPREAD);
        // The last is kept by chance, so that none stands out and the mean is right.
        if (m_random->GetValue(0, bot.source.rate) < left)
        {
            m_bots.push_back(bot);
        }
        left -= bot.source.rate;
    }
}

void
DdosTraffic::Send(Sender& sender)
{
    const DdosSource& source = sender.source;
    const bool tcp = source.role == DdosRole::TCP_USER;
    m_totals.offered += tcp ? TCP_PAYLOAD : UDP_PAYLOAD;
    if (tcp)
    {
        SendTcp(sender);
    }
    else
    {
        const Picoseconds session = *m_options.session;
        const uint32_t address = session > 0 ? Renew(sender.lease, source, session, INT64_MAX)
                                             : m_tree.topology.GetNode(source.node).ip;
        SendUdp(source, address, UDP_PAYLOAD, source.role == DdosRole::UDP_USER);
    }
    const uint32_t frame = tcp ? TCP_HEADERS + TCP_PAYLOAD : UDP_PAYLOAD_OFFSET + UDP_PAYLOAD;
    ScheduleAt(NowPicoseconds() + DrawGap(source, WireBytes(frame)),
               [this, &sender] { Send(sender); });
}

void
DdosTraffic::Attack(Bot& bot)
{
    const Picoseconds now = NowPicoseconds();
    const DdosBurst burst = m_options.schedule.GetBurst(now);
    const bool small = burst.kind == DdosAttack::MIMIC || burst.kind == DdosAttack::MIMIC_ONE_WAY;
    const uint32_t payload = small ? UDP_PAYLOAD : FLOOD_PAYLOAD;
    const uint32_t wireBytes = WireBytes(UDP_PAYLOAD_OFFSET + payload);
    Picoseconds next = now + DrawGap(bot.source, wireBytes);
    if (IsMimic(burst.kind) != bot.mimics)
    {
        next = burst.end + (next - now) / 2;
    }
    else if (now < burst.start)
    {
        next = burst.start + (next - now) / 2;
    }
    else
    {
        const Picoseconds renew = burst.kind == DdosAttack::PULSED ? 0 : m_options.renew;
        m_totals.attackSent += wireBytes;
        const bool answered =
            burst.kind == DdosAttack::MIMIC || burst.kind == DdosAttack::MIMIC_TCP;
        SendUdp(bot.source, Renew(bot.lease, bot.source, renew, burst.end), payload, answered);
    }
    if (next < m_options.duration)
    {
        ScheduleAt(next, [this, &bot] { Attack(bot); });
    }
}

uint32_t
DdosTraffic::Renew(Lease& lease, const DdosSource& source, Picoseconds period, Picoseconds end)
{
    if (const Picoseconds now = NowPicoseconds(); now >= lease.expires)
    {
        const uint32_t guard = DdosTree::GetGuardOf(m_tree.topology.GetNode(source.node).ip);
        lease.address = DdosTree::Disguise(guard, m_disguises[guard]++);
        lease.expires =
            period > 0 ? std::min(now + period - (now + lease.phase) % period, end) : end;
    }
    return lease.address;
}

Picoseconds
DdosTraffic::DrawGap(const DdosSource& source, uint32_t wireBytes) const
{
    // Even spacing would lock senders into phase with the victim's queue.
    return std::llround(8.0 * wireBytes * SECOND / source.rate * m_random->GetValue(0.5, 1.5));
}

void
DdosTraffic::SendUdp(const DdosSource& source,
                     uint32_t address,
                     uint32_t payloadBytes,
                     bool answered) const
{
    const TopologyPort& link = m_tree.topology.GetNode(source.node).ports[0];
    Frame frame = Frame::Zeroed(UDP_PAYLOAD_OFFSET + payloadBytes);
    WriteUdpHeaders(frame.Data(),
                    {link.mac, address, SERVICE_PORT},
                    {link.peerMac, m_victim.ip, answered ? REQUEST_PORT : SERVICE_PORT},
                    payloadBytes);
    frame.SetLabel(source.role == DdosRole::ATTACKER ? JUNK : 0);
    m_ports[source.node]->Send(std::move(frame), NowPicoseconds());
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
    ++m_frames;
    const DdosReward reward = m_options.guard.reward;
    if (reward == DdosReward::VERDICT || reward == DdosReward::BYTES)
    {
        m_credits[LoadBe32(frame.Data() + IPV4_SOURCE_OFFSET)] += junk ? -bytes : bytes;
    }
    const auto datagram = ReadUdp(frame);
    if (!datagram)
    {
        m_victimPort.DeliverToStack(std::move(frame));
        return;
    }
    m_totals.junk += junk ? bytes : 0;
    m_totals.delivered += junk ? 0 : datagram->payloadBytes;
    if (datagram->destination.port == REQUEST_PORT)
    {
        Answer(*datagram);
    }
}

void
DdosTraffic::Answer(const UdpDatagram& request) const
{
    Frame frame = Frame::Zeroed(UDP_PAYLOAD_OFFSET + ANSWER_PAYLOAD);
    WriteUdpHeaders(frame.Data(), request.destination, request.source, ANSWER_PAYLOAD);
    m_victimPort.Send(std::move(frame), NowPicoseconds());
}

double
DdosTraffic::MeasureLoad(const DdosTotals& step)
{
    // A port's counter of discards gives frames, which are taken to be like those that arrive.
    const auto root = m_network.GetNode(m_tree.root)->GetObject<PisaSwitch>();
    const uint64_t dropped = root->GetDrops(pisa::DropCause::BUFFER);
    const auto lost = static_cast<double>(dropped - std::exchange(m_dropped, dropped));
    const auto frames = static_cast<double>(std::max<uint64_t>(std::exchange(m_frames, 0), 1));
    const double room = static_cast<double>(m_options.GetCapacity()) / 8 *
                        static_cast<double>(m_options.guard.step) / SECOND;
    return static_cast<double>(step.received) * (1 + lost / frames) / room;
}

void
DdosTraffic::Report()
{
    const DdosTotals step = m_totals - std::exchange(m_reported, m_totals);
    const double load = MeasureLoad(step);
    const bool shared = m_options.guard.reward == DdosReward::SHARED;
    const double goodput = shared ? std::min(step.GetGoodput(), 1.0) : 0;
    for (uint32_t guard = 0; guard < m_options.agents; ++guard)
    {
        SendReport(guard, 0, 0, load, goodput);
    }
    for (const auto& [source, credit] : std::exchange(m_credits, {}))
    {
        SendReport(DdosTree::GetGuardOf(source), source, credit, load, goodput);
    }
    ScheduleAt(NowPicoseconds() + m_options.guard.step, [this] { Report(); });
}

void
DdosTraffic::SendReport(uint32_t guard,
                        uint32_t source,
                        int64_t credit,
                        double load,
                        double goodput)
{
    // Any host behind the guard will do: the guard takes the report off the wire.
    const NodeId behind = m_tree.sources[size_t{guard} * m_options.guard.sources].node;
    const TopologyPort& link = m_victim.ports[0];
    Frame frame = Frame::Zeroed(UDP_PAYLOAD_OFFSET + DDOS_REPORT_BYTES);
    WriteUdpHeaders(frame.Data(),
                    {link.mac, m_victim.ip, DDOS_REPORT_PORT},
                    {link.peerMac, m_tree.topology.GetNode(behind).ip, DDOS_REPORT_PORT},
                    DDOS_REPORT_BYTES);
    uint8_t* payload = frame.Data() + UDP_PAYLOAD_OFFSET;
    StoreBe32(payload, source);
    StoreBe32(payload + 4, std::clamp<int64_t>(credit, INT32_MIN, INT32_MAX));
    // A guard takes a status of 0 for no report.
    StoreBe16(payload + 8, static_cast<uint16_t>(std::clamp(load * DDOS_UNIT, 1.0, 65535.0)));
    StoreBe16(payload + 10, static_cast<uint16_t>(goodput * DDOS_UNIT));
    m_victimPort.Send(std::move(frame), NowPicoseconds());
}

} // namespace ns3::innet

// SPDX-License-Identifier: GPL-2.0-only

#include "roce-network.h"

#include "ns3/innet-error.h"
#include "ns3/innet-processes.h"
#include "ns3/innet-run-results.h"
#include "ns3/net-framing.h"
#include "ns3/net-host-delay.h"
#include "ns3/node.h"
#include "ns3/pisa-switch.h"

#include <cmath>

namespace ns3::innet
{

namespace
{

/// Source ports are the dynamic ones of RFC 6335, so that connections hash to different paths.
constexpr uint32_t FIRST_ROCE_SOURCE_PORT = 49'152;
constexpr uint32_t ROCE_SOURCE_PORTS = 16'384;

/// How a message that is alone reaches a node, in picoseconds.
struct IdleProgress
{
    double first;   ///< when its first packet is ready to go on
    double last;    ///< likewise its last
    double spacing; ///< between its full packets
};

} // namespace

RoceNetwork::RoceNetwork(const Network& network, RoceSettings settings)
    : m_network(network),
      m_settings(std::move(settings)),
      m_nics(network.GetTopology().GetNodes().size())
{
    const Topology& topology = network.GetTopology();
    std::map<int, LinkSpec> kinds; // by how many of a link's ends are switches
    for (const TopologyLink& link : topology.GetLinks())
    {
        const int switches = (topology.GetNode(link.a).isSwitch ? 1 : 0) +
                             (topology.GetNode(link.b).isSwitch ? 1 : 0);
        const LinkSpec& usual = kinds.emplace(switches, link.spec).first->second;
        m_isEven = m_isEven && usual.rate == link.spec.rate && usual.delay == link.spec.delay &&
                   usual.weight == link.spec.weight;
    }
}

RoceSettings&
RoceNetwork::GetSettings()
{
    return m_settings;
}

RoceNic&
RoceNetwork::GetNic(NodeId host)
{
    if (host >= m_nics.size() || m_network.GetTopology().GetNode(host).isSwitch)
    {
        throw InputError("only a host has a RoCE NIC");
    }
    if (!m_nics[host])
    {
        m_nics[host] = std::make_unique<RoceNic>(m_network.GetTopology().GetNode(host).ip);
        const NetDeviceContainer& devices = m_network.GetDevices(host);
        for (uint32_t i = 0; i < devices.GetN(); ++i)
        {
            m_nics[host]->AddPort(devices.Get(i));
        }
    }
    return *m_nics[host];
}

uint32_t
RoceNetwork::Route(NodeId from, NodeId to, RocePath& path) const
{
    const TopologyNode& source = m_network.GetTopology().GetNode(from);
    const TopologyNode& destination = m_network.GetTopology().GetNode(to);
    const TopologyPort port = m_network.GetRoutes().ChooseNextHop(from, to, m_connections);
    const bool isDirect = source.IsOnLink(destination) && destination.ports.size() == 1;
    const auto sourcePort = static_cast<uint16_t>(
        FIRST_ROCE_SOURCE_PORT + Routes::Hash(m_connections, ROCE_UDP_PORT) % ROCE_SOURCE_PORTS);
    path.source = {port.mac, source.ip, sourcePort};
    path.destination = {isDirect ? destination.mac : port.peerMac, destination.ip, ROCE_UDP_PORT};
    return static_cast<uint32_t>(source.FindPort(port.number) - source.ports.data());
}

RoceConnection
RoceNetwork::Connect(NodeId source, NodeId destination, uint32_t priority)
{
    RoceNic& from = GetNic(source);
    RoceNic& to = GetNic(destination);
    if (source == destination)
    {
        throw InputError("a RoCE connection must lead from one host to another");
    }
    m_network.GetRoutes().RequireConnected({source, destination});
    ++m_connections;
    RocePath out{{}, {}, to.TakeNumber(), priority};
    RocePath back{{}, {}, from.TakeNumber(), priority};
    const uint32_t outPort = Route(source, destination, out);
    const uint32_t backPort = Route(destination, source, back);

    const Picoseconds roundTrip = GetIdleRoundTrip(source, destination, m_settings.mtu);
    const RoceSettings settings = MakeSettings(from.GetRate(outPort), roundTrip);
    return {&from.AddSender(back.queuePair, outPort, out, settings, roundTrip),
            &to.AddReceiver(out.queuePair, backPort, back, settings),
            source,
            destination,
            back.queuePair,
            out.queuePair};
}

RoceSettings
RoceNetwork::MakeSettings(uint64_t rate, Picoseconds roundTrip) const
{
    RoceSettings settings = m_settings;
    if (!settings.window && settings.recovery == RoceRecovery::SELECTIVE)
    {
        const double bytes = static_cast<double>(rate) / 8 * roundTrip / SECOND;
        // As in Ultra Ethernet, spraying has room for the paths to differ.
        settings.window =
            static_cast<uint64_t>(bytes * (settings.spray ? 1.5 : 1)) + uint64_t{2} * settings.mtu;
    }
    return settings;
}

void
RoceNetwork::Close(const RoceConnection& connection)
{
    GetNic(connection.source).Close(connection.senderNumber);
    GetNic(connection.destination).Close(connection.receiverNumber);
}

Picoseconds
RoceNetwork::GetIdleTime(NodeId source, NodeId destination, uint64_t bytes) const
{
    const Topology& topology = m_network.GetTopology();
    const uint64_t fullPackets = bytes > 0 ? (bytes - 1) / m_settings.mtu : 0;
    const auto lastPayload = static_cast<uint32_t>(bytes - fullPackets * m_settings.mtu);
    const auto start = static_cast<double>(GetHostDelay(m_network, source));
    const auto cross = [&](IdleProgress at, const TopologyPort& port) {
        const LinkSpec& link = topology.GetLinks()[port.link].spec;
        const double byteTime = 8.0 * SECOND / static_cast<double>(link.rate);
        const double full = byteTime * WireBytes(RoceFrameBytes(m_settings.mtu));
        if (fullPackets > 0)
        {
            at.spacing = std::max(at.spacing, full);
            at.last = std::max(at.last,
                               at.first + full + static_cast<double>(fullPackets - 1) * at.spacing);
        }
        const Ptr<PisaSwitch> next = m_network.GetNode(port.peer)->GetObject<PisaSwitch>();
        const Picoseconds latency =
            next ? next->GetChip().ingressLatency + next->GetChip().egressLatency : 0;
        const double onward =
            static_cast<double>(link.delay + latency) - byteTime * INTERFRAME_GAP_BYTES;
        at.first += full + onward;
        at.last += byteTime * WireBytes(RoceFrameBytes(lastPayload)) + onward;
        return at;
    };

    double arrival = INFINITY;
    std::map<NodeId, IdleProgress> reached{{source, {start, start, 0}}};
    while (!reached.empty())
    {
        for (const auto& [node, progress] : std::exchange(reached, {}))
        {
            if (node == destination)
            {
                arrival = std::min(arrival, progress.last);
                continue;
            }
            std::vector<TopologyPort> hops = m_network.GetRoutes().GetNextHops(node, destination);
            hops.resize(std::min<std::size_t>(hops.size(), m_isEven ? 1 : SIZE_MAX));
            for (const TopologyPort& port : hops)
            {
                const IdleProgress onward = cross(progress, port);
                IdleProgress& best = reached.emplace(port.peer, onward).first->second;
                best = {std::min(best.first, onward.first),
                        std::min(best.last, onward.last),
                        std::min(best.spacing, onward.spacing)};
            }
        }
    }
    if (std::isinf(arrival))
    {
        m_network.GetRoutes().RequireConnected({source, destination});
    }
    return std::llround(arrival) + GetHostDelay(m_network, destination);
}

Picoseconds
RoceNetwork::GetIdleRoundTrip(NodeId source, NodeId destination, uint64_t bytes) const
{
    constexpr uint64_t AS_LONG_AS_AN_ACK = 4;
    // NOLINTNEXTLINE(readability-suspicious-call-argument): the way back
    return GetIdleTime(source, destination, bytes) +
           GetIdleTime(destination, source, AS_LONG_AS_AN_ACK);
}

RoceCounters
RoceNetwork::GetCounters() const
{
    RoceCounters sum;
    for (const auto& nic : m_nics)
    {
        sum += nic ? nic->GetCounters() : RoceCounters();
    }
    return Processes::Sum(sum);
}

void
RoceNetwork::Report(RunResults& results) const
{
    const RoceCounters counters = GetCounters();
    results.SetHeadline("retransmissions", counters.retransmissions, "Packets sent again");
    results.SetMetric("timeouts", counters.timeouts);
    results.SetMetric("naks", counters.naks);
    results.SetMetric("cnps", counters.cnps);
    results.SetMetric("invalid_packets", counters.invalidPackets);
    results.SetMetric("failed_connections", counters.failures);
    if (counters.failures > 0)
    {
        results.AddFinding("Connections that ran out of retries",
                           std::to_string(counters.failures));
    }
}

} // namespace ns3::innet

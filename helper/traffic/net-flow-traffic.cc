// SPDX-License-Identifier: GPL-2.0-only

#include "net-flow-traffic.h"

#include "ns3/innet-error.h"
#include "ns3/innet-processes.h"
#include "ns3/innet-text.h"
#include "ns3/net-schedule.h"
#include "ns3/net-tcp-flows.h"
#include "ns3/net-udp-flows.h"

namespace ns3::innet
{

namespace
{

constexpr uint32_t MOST_UDP_FRAME_BYTES = ETHERNET_HEADER_BYTES + UINT16_MAX + FCS_BYTES;
/// Source ports are the dynamic ones of RFC 6335, so that flows hash to different paths.
constexpr uint32_t FIRST_SOURCE_PORT = 49'152;
constexpr uint32_t SOURCE_PORTS = 16'384;

} // namespace

FlowTraffic::FlowTraffic(const Network& network, HostAddressing addressing, uint32_t udpFrameBytes)
    : m_network(network),
      m_addressing(addressing),
      m_udpPayloadBytes(udpFrameBytes - UDP_PAYLOAD_OFFSET - FCS_BYTES),
      m_tcp(std::make_unique<TcpFlows>(m_log))
{
    if (udpFrameBytes < FramedBytes(0) || udpFrameBytes > MOST_UDP_FRAME_BYTES)
    {
        throw InputError(Concat("a UDP frame has from ",
                                FramedBytes(0),
                                " to ",
                                MOST_UDP_FRAME_BYTES,
                                " bytes"));
    }
}

FlowTraffic::~FlowTraffic() = default;

FlowLog&
FlowTraffic::GetLog()
{
    return m_log;
}

void
FlowTraffic::Check(const Flow& flow) const
{
    const auto& nodes = m_network.GetTopology().GetNodes();
    if (std::max(flow.source, flow.destination) >= nodes.size() || nodes[flow.source].isSwitch ||
        nodes[flow.destination].isSwitch || flow.source == flow.destination)
    {
        throw InputError("a flow must lead from one host to another");
    }
    if (flow.bytes == 0 || (!flow.stop && flow.bytes / m_udpPayloadBytes >= UINT32_MAX))
    {
        throw InputError(
            "a flow must have at least one byte, and a stop or fewer than 2^32 packets");
    }
    m_network.GetRoutes().RequireConnected({flow.source, flow.destination});
}

uint32_t
FlowTraffic::Add(const Flow& flow, FlowTransport transport)
{
    Check(flow);
    const uint32_t id = m_log.Add(flow);
    const TopologyNode& destination = m_network.GetTopology().GetNode(flow.destination);
    const Ptr<Node> source = m_network.GetNode(flow.source);
    if (transport == FlowTransport::TCP)
    {
        Processes::Refuse("TCP", "the ends of its flows share their records");
        InstallInternet(m_network, {flow.source, flow.destination}, m_addressing);
        m_tcp->Listen(m_network.GetNode(flow.destination), flow.port);
        Simulator::ScheduleWithContext(source->GetId(),
                                       DelayUntil(flow.start),
                                       &TcpFlows::Start,
                                       m_tcp.get(),
                                       id,
                                       source,
                                       destination.ip);
        return id;
    }
    for (const TopologyPort& port : destination.ports)
    {
        GetUdpPort(flow.destination, port.number).Listen(flow.port);
    }
    if (!m_network.IsLocal(flow.source))
    {
        return id;
    }
    Simulator::ScheduleWithContext(source->GetId(),
                                   DelayUntil(flow.start),
                                   &FlowTraffic::StartUdp,
                                   this,
                                   id);
    return id;
}

UdpFlowPort&
FlowTraffic::GetUdpPort(NodeId host, uint32_t port)
{
    std::unique_ptr<UdpFlowPort>& known = m_udp[{host, port}];
    if (!known)
    {
        const Ptr<NetDevice> device = m_network.GetDevice(host, port);
        known = std::make_unique<UdpFlowPort>(device, host, m_log, m_udpPayloadBytes);
    }
    return *known;
}

void
FlowTraffic::StartUdp(uint32_t id)
{
    const Flow& flow = m_log.GetRecords()[id].flow;
    const TopologyNode& source = m_network.GetTopology().GetNode(flow.source);
    const TopologyNode& destination = m_network.GetTopology().GetNode(flow.destination);
    const TopologyPort port =
        m_network.GetRoutes().ChooseNextHop(flow.source, flow.destination, id);
    const bool isDirect = m_addressing == HostAddressing::SWITCHED ||
                          (source.IsOnLink(destination) && destination.ports.size() == 1);
    const uint64_t nextMac = isDirect ? destination.mac : port.peerMac;
    const auto sourcePort = static_cast<uint16_t>(FIRST_SOURCE_PORT + id % SOURCE_PORTS);
    GetUdpPort(flow.source, port.number)
        .Start(id, {port.mac, source.ip, sourcePort}, {nextMac, destination.ip, flow.port});
}

} // namespace ns3::innet

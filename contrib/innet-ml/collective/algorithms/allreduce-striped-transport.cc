// SPDX-License-Identifier: GPL-2.0-only

#include "allreduce-striped-transport.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"
#include "ns3/net-device.h"

#include <algorithm>

namespace ns3::innet
{

StripedTransport::StripedTransport(const Topology& topology,
                                   const Routes& routes,
                                   NodeId host,
                                   const DeviceFinder& findDevice,
                                   const TransportSettings& settings)
    : AllReduceTransport(settings),
      m_topology(topology),
      m_routes(routes),
      m_host(host)
{
    for (const TopologyPort& port : topology.GetNode(host).ports)
    {
        TransportSettings own = settings;
        own.gatewayMac = port.peerMac;
        Link& link = m_links[port.number];
        link = {OpenBypassTransport(findDevice(port.number), own),
                static_cast<double>(topology.GetLinks()[port.link].spec.rate)};
        for (uint32_t job = 0; job <= UINT8_MAX; ++job)
        {
            link.transport->SetReceiver(static_cast<uint8_t>(job), this);
        }
    }
}

void
StripedTransport::Resolve()
{
}

bool
StripedTransport::IsResolved() const
{
    return true;
}

std::vector<StripedTransport::Way>
StripedTransport::FindWays(uint32_t ip)
{
    const std::vector<NodeId>& hosts = m_topology.GetHosts();
    const NodeId peer = *std::find_if(hosts.begin(), hosts.end(), [&](NodeId host) {
        return m_topology.GetNode(host).ip == ip;
    });
    std::vector<Way> ways;
    for (const TopologyPort& port : m_routes.GetNextHops(m_host, peer))
    {
        ways.push_back({&m_links.at(port.number)});
    }
    if (ways.empty())
    {
        throw InputError(Concat(m_topology.Where(peer), ": --algorithm sends from ") +
                         Quote(m_topology.GetNode(m_host).name) + " to " +
                         Quote(m_topology.GetNode(peer).name) +
                         ", but there is no path, since hosts do not forward");
    }
    return ways;
}

void
StripedTransport::Send(Frame payload, const UdpAddress& destination, Picoseconds now)
{
    std::vector<Way>& ways = m_ways[destination.ip];
    if (ways.empty())
    {
        ways = FindWays(destination.ip);
    }
    Way& way = *std::min_element(ways.begin(), ways.end(), [](const Way& a, const Way& b) {
        return a.busy < b.busy;
    });
    way.busy += (UDP_PAYLOAD_OFFSET + payload.Size()) / way.link->rate;
    way.link->transport->Send(std::move(payload), destination, now);
}

void
StripedTransport::ReceivePayload(Frame payload, uint64_t source, Picoseconds now)
{
    Deliver(std::move(payload), source, now);
}

} // namespace ns3::innet

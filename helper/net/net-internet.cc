// SPDX-License-Identifier: GPL-2.0-only

#include "net-network.h"

#include "ns3/arp-cache.h"
#include "ns3/boolean.h"
#include "ns3/global-value.h"
#include "ns3/internet-stack-helper.h"
#include "ns3/ipv4-interface.h"
#include "ns3/ipv4-l3-protocol.h"
#include "ns3/ipv4-static-routing-helper.h"
#include "ns3/net-packet.h"

namespace ns3::innet
{

namespace
{

/// Stands for "whatever is at the far end of this link". It is link-local, and never on the wire.
constexpr uint32_t GATEWAY = 0xa9fe'0001;

/// Makes @p device an interface of @p ipv4. @return its index
uint32_t
AddInterface(const Ptr<Ipv4L3Protocol>& ipv4,
             const Ptr<NetDevice>& device,
             uint32_t ip,
             const Ipv4Mask& mask)
{
    const uint32_t index = ipv4->AddInterface(device);
    ipv4->AddAddress(index, Ipv4InterfaceAddress(Ipv4Address(ip), mask));
    ipv4->SetUp(index);
    return index;
}

/// Lets @p host, which has one link, send straight to the MAC addresses of those within its prefix.
void
AddNeighbours(const Topology& topology,
              const TopologyNode& host,
              const Ptr<Ipv4L3Protocol>& ipv4,
              const Ptr<Ipv4StaticRouting>& routing)
{
    const uint32_t index = ipv4->GetNInterfaces() - 1;
    const Ipv4Mask mask(static_cast<uint32_t>(UINT64_MAX << (32 - host.prefixLength)));
    routing->AddNetworkRouteTo(Ipv4Address(host.ip).CombineMask(mask), mask, index);
    for (const NodeId id : topology.GetHosts())
    {
        if (const TopologyNode& other = topology.GetNode(id); host.IsOnLink(other))
        {
            ArpCache::Entry* entry =
                ipv4->GetInterface(index)->GetArpCache()->Add(Ipv4Address(other.ip));
            entry->SetMacAddress(
                ToMac48(other.ports.size() == 1 ? other.mac : host.ports[0].peerMac));
            entry->MarkPermanent();
        }
    }
}

void
Configure(const Network& network, NodeId host, HostAddressing addressing)
{
    const Topology& topology = network.GetTopology();
    const TopologyNode& plan = topology.GetNode(host);
    const auto ipv4 = network.GetNode(host)->GetObject<Ipv4L3Protocol>();
    const auto routing = Ipv4StaticRoutingHelper().GetStaticRouting(ipv4);
    const bool routed = addressing == HostAddressing::ROUTED;
    const Ipv4Address gateway = routed ? Ipv4Address(GATEWAY) : Ipv4Address::GetZero();
    const Ipv4Mask mask = routed ? Ipv4Mask::GetOnes() : Ipv4Mask("255.0.0.0");
    for (const TopologyPort& port : plan.ports)
    {
        const uint32_t index =
            AddInterface(ipv4, network.GetDevice(host, port.number), plan.ip, mask);
        if (!routed)
        {
            continue;
        }
        ArpCache::Entry* farEnd = ipv4->GetInterface(index)->GetArpCache()->Add(gateway);
        farEnd->SetMacAddress(ToMac48(port.peerMac));
        farEnd->MarkPermanent();
        if (&port == &plan.ports.front())
        {
            routing->SetDefaultRoute(gateway, index);
        }
    }
    if (plan.ports.size() == 1 && routed && plan.prefixLength < 32)
    {
        AddNeighbours(topology, plan, ipv4, routing);
    }
    if (plan.ports.size() < 2)
    {
        return;
    }
    for (const NodeId other : topology.GetHosts())
    {
        if (const Routes& routes = network.GetRoutes(); routes.GetDistance(host, other) > 0U)
        {
            const auto device =
                network.GetDevice(host, routes.ChooseNextHop(host, other, 0).number);
            routing->AddHostRouteTo(Ipv4Address(topology.GetNode(other).ip),
                                    gateway,
                                    ipv4->GetInterfaceForDevice(device));
        }
    }
}

} // namespace

void
InstallInternet(const Network& network, const std::vector<NodeId>& hosts, HostAddressing addressing)
{
    GlobalValue::Bind("ChecksumEnabled", BooleanValue(true));
    InternetStackHelper stack;
    stack.SetIpv6StackInstall(false);
    stack.SetIpv4ArpJitter(false); // up to 10 ms, which is an age in a data centre
    stack.SetRoutingHelper(Ipv4StaticRoutingHelper());
    for (const NodeId host : hosts)
    {
        const Ptr<Node> node = network.GetNode(host);
        if (node->GetObject<Ipv4>())
        {
            continue;
        }
        stack.Install(node);
        Configure(network, host, addressing);
    }
}

} // namespace ns3::innet

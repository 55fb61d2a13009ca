// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-forwarding.h"

#include "pisa-router.h"

#include "ns3/net-headers.h"

namespace ns3::innet::pisa
{

namespace
{

/// Answers for every address, since the switch routes whatever it is sent.
Statement
AnswerArp(ProgramBuilder& builder, const ForwardingHeaders& headers)
{
    const HeaderRef& arp = headers.arp;
    const Expr sought = builder.AddMetadata("sought_ip", 32);
    return If(arp["operation"] == ARP_REQUEST,
              {Assign(sought, arp["target_ip"]),
               Assign(arp["operation"], ARP_REPLY),
               Assign(arp["target_mac"], arp["sender_mac"]),
               Assign(arp["target_ip"], arp["sender_ip"]),
               Assign(arp["sender_mac"], SWITCH_MAC),
               Assign(arp["sender_ip"], sought),
               Assign(headers.ethernet["dst"], headers.ethernet["src"]),
               Assign(headers.ethernet["src"], SWITCH_MAC),
               Assign(Standard(EGRESS_SPEC), Standard(INGRESS_PORT))},
              {Drop()});
}

} // namespace

ForwardingHeaders::ForwardingHeaders(ProgramBuilder& builder)
    : ethernet(AddEthernetHeader(builder)),
      arp(AddArpHeader(builder)),
      ipv4(AddIpv4Header(builder))
{
}

StateRef
AddForwardingParser(ProgramBuilder& builder, const ForwardingHeaders& headers)
{
    StateRef start = builder.AddState("start")
                         .Extract(headers.ethernet)
                         .Select({headers.ethernet["type"]})
                         .When({ETHER_TYPE_IPV4}, "ipv4")
                         .When({ETHER_TYPE_ARP}, "arp");
    builder.AddState("arp").Extract(headers.arp);
    return start;
}

Block
AddForwarding(ProgramBuilder& builder,
              const ForwardingHeaders& headers,
              uint32_t routes,
              const Block& otherwise,
              const std::vector<Expr>& flow)
{
    const HeaderRef& ipv4 = headers.ipv4;
    builder.UpdateChecksum(ipv4.IsValid(), ipv4["checksum"], ipv4.Fields("checksum"));
    return {If(ipv4.IsValid(),
               {AddIpv4Routing(builder, headers.ethernet, ipv4, flow, routes)},
               {If(headers.arp.IsValid(), {AnswerArp(builder, headers)}, otherwise)})};
}

uint32_t
CountRoutes(const Topology& topology)
{
    // At most one for each node; a TCAM block holds 512 in any case.
    return std::max<uint32_t>(512, static_cast<uint32_t>(topology.GetNodes().size()));
}

Program
MakeForwardingProgram(const Topology& topology)
{
    ProgramBuilder p(FORWARDING_PROGRAM);
    const ForwardingHeaders headers(p);
    AddForwardingParser(p, headers);
    p.AddState("ipv4").Extract(headers.ipv4);
    const ActionRef bridge = p.AddAction("bridge", {{"port", 9}});
    bridge.Body({Assign(Standard(EGRESS_SPEC), bridge["port"])});
    const ActionRef unknown = p.AddAction("unknown").Body({Drop()});
    const uint32_t size = CountRoutes(topology);
    uint32_t hostPorts = 0;
    for (const NodeId host : topology.GetHosts())
    {
        hostPorts += static_cast<uint32_t>(topology.GetNode(host).ports.size());
    }
    const TableRef stations = p.AddTable("stations",
                                         {Exact(headers.ethernet["dst"])},
                                         {bridge, unknown},
                                         std::max(size, hostPorts))
                                  .Default(unknown);
    p.Ingress(AddForwarding(p, headers, size, {Apply(stations)}));
    return p.Build();
}

Entries
MakeForwardingEntries(const Topology& topology, const Routes& routes, NodeId node, bool bridged)
{
    Entries entries = MakeRouterEntries(topology, routes, node);
    for (const NodeId host : bridged ? topology.GetHosts() : std::vector<NodeId>())
    {
        // A host with several links takes a frame only at the port that it is addressed to.
        for (const TopologyPort& station : topology.GetNode(host).ports)
        {
            if (station.peer == node)
            {
                entries.tables.push_back(
                    {"stations", {station.mac}, "bridge", {station.peerNumber}});
            }
            else if (topology.GetNode(station.peer).isSwitch)
            {
                if (routes.GetDistance(node, station.peer))
                {
                    const uint32_t port = routes.ChooseNextHop(node, station.peer, host).number;
                    entries.tables.push_back({"stations", {station.mac}, "bridge", {port}});
                }
            }
        }
    }
    return entries;
}

} // namespace ns3::innet::pisa

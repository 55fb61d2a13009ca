// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-router.h"

#include "ns3/net-headers.h"
#include "ns3/net-path-buckets.h"

#include <algorithm>

namespace ns3::innet::pisa
{
namespace
{

void
AddPaths(Entries& entries,
         uint32_t group,
         const std::vector<TopologyPort>& ports,
         const PathBuckets& buckets)
{
    const uint32_t count = PathBuckets::Count(ports.size());
    for (uint32_t bucket = 0; bucket < count; ++bucket)
    {
        const TopologyPort& port = ports[buckets.GetPort(bucket, ports.size())];
        entries.tables.push_back(
            {"paths",
             {group, Match::Masked(buckets.Spread(bucket), buckets.Spread(count - 1))},
             "forward",
             {port.number, port.mac, port.peerMac}});
    }
}

} // namespace

Statement
AddIpv4Routing(ProgramBuilder& p,
               const HeaderRef& ethernet,
               const HeaderRef& ipv4,
               const std::vector<Expr>& flow,
               uint32_t routes)
{
    const Expr pathGroup = p.AddMetadata("path_group", 16);
    const Expr flowHash = p.AddMetadata("flow_hash", PathBuckets::HASH_BITS);
    std::vector<Expr> inputs = {ipv4["src"], ipv4["dst"], ipv4["protocol"]};
    inputs.insert(inputs.end(), flow.begin(), flow.end());

    const auto forward = p.AddAction("forward", {{"port", 9}, {"src", 48}, {"dst", 48}});
    forward.Body({Assign(Standard(EGRESS_SPEC), forward["port"]),
                  Assign(ethernet["src"], forward["src"]),
                  Assign(ethernet["dst"], forward["dst"]),
                  Assign(ipv4["ttl"], ipv4["ttl"] - 1)});
    const auto balance = p.AddAction("balance", {{"group", 16}});
    balance.Body({Assign(pathGroup, balance["group"]),
                  Assign(flowHash, HashOf(HashAlgorithm::CRC32, PathBuckets::HASH_BITS, inputs))});
    const auto unroutable = p.AddAction("unroutable").Body({Drop()});

    const auto byPrefix =
        p.AddTable("routes", {Lpm(ipv4["dst"])}, {forward, balance, unroutable}, routes)
            .Default(unroutable);
    const auto byHash =
        p.AddTable("paths", {Exact(pathGroup), Ternary(flowHash)}, {forward, unroutable}, routes)
            .Default(unroutable);
    return If(ipv4["ihl"] == 5 && ipv4["ttl"] > 1,
              {Switch(byPrefix, {On({balance}, {Apply(byHash)})})},
              {Drop()});
}

Program
MakeIpv4Router(uint32_t routes)
{
    ProgramBuilder p("router");
    const auto ethernet = AddEthernetHeader(p);
    const auto ipv4 = AddIpv4Header(p);
    // Metadata, since a chip cannot leave a header that is absent out of a hash.
    const Expr ports = p.AddMetadata("ports", 32);

    p.AddState("start")
        .Extract(ethernet)
        .Select({ethernet["type"]})
        .When({ETHER_TYPE_IPV4}, "parse_ipv4");
    p.AddState("parse_ipv4")
        .Extract(ipv4)
        .Select({ipv4["offset"], ipv4["protocol"]})
        .When({0, IP_PROTOCOL_UDP}, "parse_ports")
        .When({0, IP_PROTOCOL_TCP}, "parse_ports");
    p.AddState("parse_ports").Do({Assign(ports, Lookahead(32))});

    p.Ingress({If(ipv4.IsValid(), {AddIpv4Routing(p, ethernet, ipv4, {ports}, routes)}, {Drop()})});
    p.UpdateChecksum(ipv4.IsValid(), ipv4["checksum"], ipv4.Fields("checksum"));
    return p.Build();
}

TableEntry
MakeRoute(Ipv4Prefix prefix, uint32_t port, uint64_t srcMac, uint64_t dstMac)
{
    return {"routes",
            {Match::Prefix(prefix.address, prefix.length)},
            "forward",
            {port, srcMac, dstMac}};
}

Entries
MakeRouterEntries(const Topology& topology, const Routes& routes, NodeId node)
{
    Entries entries;
    std::map<std::vector<uint32_t>, uint32_t> groups;
    for (const ForwardingRule& rule : routes.GetForwardingTable(node))
    {
        const TopologyPort& first = rule.ports.front();
        TableEntry route = MakeRoute(rule.prefix, first.number, first.mac, first.peerMac);
        if (rule.ports.size() > 1)
        {
            std::vector<uint32_t> numbers(rule.ports.size());
            std::transform(rule.ports.begin(),
                           rule.ports.end(),
                           numbers.begin(),
                           [](const auto& port) { return port.number; });
            const auto [group, isNew] = groups.emplace(numbers, groups.size());
            if (isNew)
            {
                AddPaths(entries, group->second, rule.ports, PathBuckets(topology, node));
            }
            route.action = "balance";
            route.args = {group->second};
        }
        entries.tables.push_back(std::move(route));
    }
    return entries;
}

} // namespace ns3::innet::pisa

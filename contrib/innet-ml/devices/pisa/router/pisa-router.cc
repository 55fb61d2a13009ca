// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-router.h"

#include "ns3/net-headers.h"

#include <algorithm>
#include <array>
#include <numeric>

namespace ns3::innet::pisa
{
namespace
{

constexpr uint32_t TIER_BITS = 8; ///< of the flow's hash, for each tier of switches

/// @return 0 for a switch with hosts, 1 for one beside such a switch, else 2
uint32_t
TierOf(const Topology& topology, NodeId node, uint32_t depth = 0)
{
    uint32_t tier = 2;
    for (const TopologyPort& port : topology.GetNode(node).ports)
    {
        if (!topology.GetNode(port.peer).isSwitch)
        {
            return 0;
        }
        tier = depth == 0 && tier == 2 && TierOf(topology, port.peer, 1) == 0 ? 1 : tier;
    }
    return tier;
}

/**
 * @return the bits of the hash in the order in which this run uses them. A CRC is linear, so a seed
 * among its inputs would move all flows alike, and never part two that share a path.
 */
std::array<uint32_t, 3 * TIER_BITS>
ShuffleHashBits()
{
    std::array<uint32_t, 3 * TIER_BITS> bits{};
    std::iota(bits.begin(), bits.end(), 0);
    std::sort(bits.begin(), bits.end(), [](uint32_t a, uint32_t b) {
        return Routes::Hash(a, TIER_BITS) < Routes::Hash(b, TIER_BITS);
    });
    return bits;
}

/// Each tier looks at other bits of the hash: with the same, most paths of a Clos would stay idle.
void
AddPaths(Entries& entries,
         uint32_t group,
         const std::vector<TopologyPort>& ports,
         uint32_t tier,
         uint32_t rotation)
{
    // The fewest buckets, a power of two, that share the flows to within a quarter or exactly.
    size_t buckets = 1;
    while (buckets < (1U << TIER_BITS) && buckets % ports.size() != 0 && buckets < 4 * ports.size())
    {
        buckets *= 2;
    }
    const auto spread = [tier, bits = ShuffleHashBits()](uint64_t value) {
        uint64_t result = 0;
        for (uint32_t i = 0; i < TIER_BITS; ++i)
        {
            result |= (value >> i & 1) << bits[tier * TIER_BITS + i];
        }
        return result;
    };
    for (uint64_t bucket = 0; bucket < buckets; ++bucket)
    {
        const TopologyPort& port = ports[(bucket + rotation) % ports.size()];
        entries.tables.push_back({"paths",
                                  {group, Match::Masked(spread(bucket), spread(buckets - 1))},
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
    const Expr flowHash = p.AddMetadata("flow_hash", 3 * TIER_BITS);
    std::vector<Expr> inputs = {ipv4["src"], ipv4["dst"], ipv4["protocol"]};
    inputs.insert(inputs.end(), flow.begin(), flow.end());

    const auto forward = p.AddAction("forward", {{"port", 9}, {"src", 48}, {"dst", 48}});
    forward.Body({Assign(Standard(EGRESS_SPEC), forward["port"]),
                  Assign(ethernet["src"], forward["src"]),
                  Assign(ethernet["dst"], forward["dst"]),
                  Assign(ipv4["ttl"], ipv4["ttl"] - 1)});
    const auto balance = p.AddAction("balance", {{"group", 16}});
    balance.Body({Assign(pathGroup, balance["group"]),
                  Assign(flowHash, HashOf(HashAlgorithm::CRC32, 3 * TIER_BITS, inputs))});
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
                AddPaths(entries,
                         group->second,
                         rule.ports,
                         TierOf(topology, node),
                         static_cast<uint32_t>(Routes::Hash(node, 0)));
            }
            route.action = "balance";
            route.args = {group->second};
        }
        entries.tables.push_back(std::move(route));
    }
    return entries;
}

} // namespace ns3::innet::pisa

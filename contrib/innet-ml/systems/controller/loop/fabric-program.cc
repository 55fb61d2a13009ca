// SPDX-License-Identifier: GPL-2.0-only

#include "fabric-program.h"

#include "ns3/pisa-builder.h"

namespace ns3::innet
{
namespace
{

using namespace pisa;

constexpr uint32_t HASH_VALUES = 256;

/// What the parser finds in a packet.
struct Headers
{
    HeaderRef ethernet;
    HeaderRef ipv4;
    HeaderRef udp;
    HeaderRef flow;
    Expr srcPort; ///< 0 unless it is UDP: the fields of a header that is absent are undefined
    Expr dstPort; ///< likewise
};

Headers
AddParser(ProgramBuilder& p)
{
    Headers h{AddEthernetHeader(p),
              AddIpv4Header(p),
              AddUdpHeader(p),
              {},
              p.AddMetadata("src_port", 16),
              p.AddMetadata("dst_port", 16)};
    h.flow = p.AddHeader(
        "flow",
        {{"id", 32}, {"sequence", 32}, {"demand", 16}, {"previous_uplink", 8}, {"last_uplink", 8}});
    p.AddState("start")
        .Extract(h.ethernet)
        .Select({h.ethernet["type"]})
        .When({ETHER_TYPE_IPV4}, "parse_ipv4");
    p.AddState("parse_ipv4")
        .Extract(h.ipv4)
        .Select({h.ipv4["protocol"]})
        .When({IP_PROTOCOL_UDP}, "parse_udp");
    p.AddState("parse_udp")
        .Extract(h.udp)
        .Do({Assign(h.srcPort, h.udp["src_port"]), Assign(h.dstPort, h.udp["dst_port"])})
        .Select({h.udp["dst_port"]})
        .When({SCHEDULED_UDP_PORT}, "parse_flow")
        .When({HASHED_UDP_PORT}, "parse_flow");
    p.AddState("parse_flow").Extract(h.flow);
    return h;
}

void
AddUplinks(Entries& entries, uint32_t half, bool isEdge)
{
    for (uint32_t up = 0; up < half; ++up)
    {
        const Match share =
            Match::Between(up * HASH_VALUES / half, (up + 1) * HASH_VALUES / half - 1);
        // The tiers use different bytes of the hash, or only one core in `half` would be reached.
        entries.tables.push_back({"uplinks",
                                  {isEdge ? share : Match::Any(), isEdge ? Match::Any() : share},
                                  "go_up",
                                  {half + up},
                                  1});
    }
}

} // namespace

Program
MakeFabricProgram()
{
    ProgramBuilder p("fabric");
    const Headers h = AddParser(p);
    const Expr hash = p.AddMetadata("flow_hash", 32);
    const Expr port = Standard(EGRESS_SPEC);

    const auto forward = p.AddAction("forward", {{"port", 9}});
    forward.Body({Assign(port, forward["port"])});
    const auto deliver = p.AddAction("deliver", {{"port", 9}, {"mac", 48}});
    deliver.Body({Assign(port, deliver["port"]), Assign(h.ethernet["dst"], deliver["mac"])});
    const auto goUp = p.AddAction("go_up", {{"port", 9}});
    goUp.Body({Assign(port, goUp["port"]),
               Assign(h.flow["previous_uplink"], h.flow["last_uplink"]),
               Assign(h.flow["last_uplink"], Cast(goUp["port"], 8))});
    const auto drop = p.AddAction("drop").Body({Drop()});

    const auto routes = p.AddTable("routes", {Lpm(h.ipv4["dst"])}, {forward, deliver}, 256);
    const auto flows = p.AddTable(FABRIC_FLOW_TABLE,
                                  {Exact(h.ipv4["src"]), Exact(h.ipv4["dst"]), Exact(h.srcPort)},
                                  {goUp},
                                  FABRIC_FLOW_TABLE_SIZE)
                           .DirectCounter(FABRIC_FLOW_COUNTER);
    const auto misses = p.AddTable("misses", {Exact(h.dstPort)}, {forward}, 16);
    const auto uplinks =
        p.AddTable("uplinks",
                   {Range(Slice(hash, 7, 0), "low_hash"), Range(Slice(hash, 15, 8), "high_hash")},
                   {goUp, drop},
                   HASH_VALUES / 2)
            .Default(drop);

    const Expr identity =
        HashOf(HashAlgorithm::CRC32, 32, {h.ipv4["src"], h.ipv4["dst"], h.srcPort, h.dstPort});
    const Block upward = {Apply(flows, {}, {Apply(misses, {}, {Apply(uplinks)})})};
    p.Ingress(
        {If(h.ipv4.IsValid(), {Assign(hash, identity), Apply(routes, {}, upward)}, {Drop()})});
    p.Egress({Count(p.AddCounter(FABRIC_LINK_COUNTER, DROP_PORT + 1), Standard(EGRESS_PORT))});
    return p.Build();
}

Entries
MakeFabricEntries(const FabricPlan& plan, const FabricSwitch& which)
{
    Entries entries;
    const auto route = [&entries](const FabricHostId& to, uint32_t length, uint32_t port) {
        const Match prefix = Match::Prefix(to.GetIp() >> (32 - length) << (32 - length), length);
        entries.tables.push_back(
            length == 32 ? TableEntry{"routes", {prefix}, "deliver", {port, to.GetMac()}}
                         : TableEntry{"routes", {prefix}, "forward", {port}});
    };
    if (which.tier == FabricSwitch::CORE)
    {
        for (uint32_t pod = 0; pod < plan.GetPorts(); ++pod)
        {
            route({pod, 0, 0}, 16, pod);
        }
        return entries;
    }
    const bool isEdge = which.tier == FabricSwitch::EDGE;
    for (uint32_t down = 0; down < plan.GetHalf(); ++down)
    {
        isEdge ? route({which.pod, which.index, down}, 32, down)
               : route({which.pod, down, 0}, 24, down);
    }
    if (isEdge)
    {
        entries.tables.push_back({"misses", {SCHEDULED_UDP_PORT}, "forward", {plan.GetPorts()}});
    }
    AddUplinks(entries, plan.GetHalf(), isEdge);
    return entries;
}

std::vector<FabricRule>
MakePathRules(const FabricPlan& plan, const FabricFlowKey& key, int32_t path)
{
    const FlowDemand flow = key.WithDemand(0);
    const uint32_t half = plan.GetHalf();
    std::vector<FabricRule> rules;
    const auto add = [&](const FabricSwitch& where, uint32_t up) {
        rules.push_back({plan.GetNumber(where),
                         {FABRIC_FLOW_TABLE,
                          {key.source, key.destination, key.sourcePort},
                          "go_up",
                          {half + up}}});
    };
    if (HopsOf(flow) >= 2)
    {
        add({FabricSwitch::EDGE, flow.srcPod, flow.srcEdge}, path / half);
    }
    if (HopsOf(flow) == 4)
    {
        add({FabricSwitch::AGGREGATION, flow.srcPod, path / half}, path % half);
    }
    return rules;
}

} // namespace ns3::innet

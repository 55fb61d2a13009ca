// SPDX-License-Identifier: GPL-2.0-only

#include "atp-program.h"

#include "ns3/allreduce-transport.h"
#include "ns3/atp-wire.h"
#include "ns3/innet-error.h"
#include "ns3/innet-text.h"
#include "ns3/pisa-builder.h"
#include "ns3/pisa-forwarding.h"

#include <algorithm>

namespace ns3::innet
{

using namespace pisa;

namespace
{

constexpr uint32_t NOBODY = 1;     ///< The owner of a free aggregator; 0 is for "no output".
constexpr uint32_t TICK_BITS = 16; ///< Leases count in 65,536 ns.

/// Writes the program, a step a method.
class AtpWriter
{
  public:
    explicit AtpWriter(const AtpLayout& layout)
        : m_layout(layout),
          m_p("atp"),
          m_net(m_p),
          m_udp(AddUdpHeader(m_p)),
          m_header(m_p.AddHeader("atp",
                                 {{"kind", 8},
                                  {"job", 8},
                                  {"group", 16},
                                  {"tag", 32},
                                  {"bitmap", 32},
                                  {"index", 16},
                                  {"round", 16},
                                  {"exponent", Signed(8)},
                                  {"spare", 8}})),
          m_kind(m_header["kind"]),
          m_index(m_header["index"]),
          m_all(m_p.AddMetadata("all_workers", 32)),
          m_bit(m_p.AddMetadata("worker_bit", 32)),
          m_owner(m_p.AddMetadata("owner_before", 32)),
          m_seen(m_p.AddMetadata("seen_before", 32)),
          m_repeated(m_p.AddMetadata("repeated", 32)),
          m_group(m_p.AddMetadata("multicast_group", 16)),
          m_ports(m_p.AddMetadata("ports", 32))
    {
        const Type lanes = Lanes(layout.chunk / (layout.paired ? 2 : 1), 32);
        if (layout.paired)
        {
            m_lower = m_p.AddHeader("lower_values", {{"v", lanes}});
            m_loopback = m_p.AddMetadata("loopback_port", 9);
        }
        m_values = m_p.AddHeader("values", {{"v", lanes}});
    }

    Program Write()
    {
        WriteParser();
        const Statement own = Own();
        m_p.Ingress({If(m_header.IsValid(), {Apply(DeclareGroups(), {own})})});
        m_p.Ingress(AddForwarding(m_p, m_net, m_layout.routes, {Drop()}, {m_ports}));
        const Block deliver = {Assign(Standard(EGRESS_SPEC), DROP_PORT),
                               Assign(Standard(MCAST_GRP), m_group)};
        m_p.Ingress({If(m_owner != 0, Aggregate(), {If(m_group != 0, deliver)})});
        WriteEgress();
        return m_p.Build();
    }

  private:
    void WriteParser()
    {
        AddForwardingParser(m_p, m_net);
        m_p.AddState("ipv4")
            .Extract(m_net.ipv4)
            .Select({m_net.ipv4["ihl"], m_net.ipv4["offset"], m_net.ipv4["protocol"]})
            .When({5, 0, IP_PROTOCOL_UDP}, "udp");
        // Order does not matter to ATP, so its packets are spread over all paths by their tags.
        m_p.AddState("udp")
            .Select({Lookahead(16, 16)})
            .When({ALLREDUCE_WORKER_PORT}, "atp")
            .Otherwise("other_udp");
        m_p.AddState("other_udp").Do({Assign(m_ports, Lookahead(32))});
        m_p.AddState("atp")
            .Do({Assign(m_ports, Lookahead(32, 96))})
            .Extract(m_udp)
            .Extract(m_header)
            .Select({m_kind})
            .When({ATP_GRADIENT}, "values")
            .When({ATP_RESEND}, "values");
        const StateRef values = m_p.AddState("values");
        if (m_layout.paired)
        {
            values.Extract(m_lower);
        }
        values.Extract(m_values);
    }

    /// Knows the groups on this switch. The packets of all others are only routed.
    TableRef DeclareGroups()
    {
        std::vector<Parameter> parameters = {{"all", 32}};
        if (m_layout.paired)
        {
            parameters.push_back({"port", 9});
        }
        const ActionRef contribute = m_p.AddAction("contribute", parameters);
        contribute.Body({Assign(m_all, contribute["all"]), Assign(m_bit, m_header["bitmap"])});
        const ActionRef release = m_p.AddAction("release", {{"group", 16}});
        std::vector<ActionRef> actions = {contribute,
                                          release.Body({Assign(m_group, release["group"])})};
        if (m_layout.paired)
        {
            contribute.Body({Assign(m_loopback, contribute["port"])});
            const ActionRef harvest = m_p.AddAction("harvest", {{"all", 32}});
            actions.push_back(harvest.Body({Assign(m_all, harvest["all"]), SetValid(m_values)}));
        }
        return m_p.AddTable("groups",
                            {Exact(m_header["job"]), Exact(m_header["group"]), Exact(m_kind)},
                            actions,
                            5 * m_layout.groups);
    }

    /**
     * Claims, joins or frees the aggregator, and finds its last owner if the packet may use it.
     * A stale copy can claim one that no result will free, so a claim is a lease. An owner whose
     * lease has run out must not join, since it may be an earlier one with the same tag.
     */
    Statement Own()
    {
        const RegisterRef owners = m_p.AddPairedRegister("owners", 32, m_layout.pool);
        owners.Initial(NOBODY);
        const Expr owner = owners.Low();
        const Expr expiry = owners.High();
        const Expr tag = m_header["tag"];
        const Expr now = Slice(m_p.IngressNanoseconds(), TICK_BITS + 31, TICK_BITS);
        const auto ticks = static_cast<uint32_t>((m_layout.lease / NANOSECOND >> TICK_BITS) + 2);
        const Block take = {Output(owner), Assign(owner, tag), Assign(expiry, now + ticks)};
        const RegisterActionRef claim =
            owners.AddAction("claim",
                             {If(expiry <= now,
                                 {If(owner == tag, {Assign(owner, NOBODY)}, take)},
                                 {If(owner == tag, {Output(owner)})})});
        const RegisterActionRef join =
            owners.AddAction("join", {If(owner == tag && expiry > now, {Output(owner)})});
        const RegisterActionRef vacate =
            owners.AddAction("vacate",
                             {If(owner == tag, {Assign(owner, NOBODY), Assign(expiry, 0)})});
        return If(m_kind == int{ATP_GRADIENT},
                  {Execute(claim, m_index, {m_owner})},
                  {If(m_kind >= int{ATP_RESULT},
                      {Execute(vacate, m_index)},
                      {Execute(join, m_index, {m_owner})})});
    }

    Block Aggregate()
    {
        const RegisterRef seen = m_p.AddRegister("seen", 32, m_layout.pool);
        const Expr bits = seen.Cell();
        const RegisterActionRef note =
            seen.AddAction("note_worker", {Output(bits), Assign(bits, bits | m_bit)});
        const RegisterActionRef restart = seen.AddAction("note_first", {Assign(bits, m_bit)});
        const Expr present = m_p.AddMetadata("present", 32);
        const ActionRef compare = m_p.AddAction("compare_workers");
        compare.Body({Assign(m_repeated, m_seen & m_bit), Assign(present, m_seen | m_bit)});
        Block steps = {If(m_owner == m_header["tag"],
                          {Execute(note, m_index, {m_seen})},
                          {Execute(restart, m_index)}),
                       Call(compare),
                       Sum()};
        if (m_layout.floats)
        {
            const RegisterRef exponents = m_p.AddRegister("exponents", Signed(8), m_layout.pool);
            const Expr greatest = exponents.Cell();
            const Expr proposed = m_header["exponent"];
            // A copy changes no maximum.
            const auto run = [&](const char* name, const Expr& value) {
                const Block body = {Assign(greatest, value), Output(greatest)};
                return Block{Execute(exponents.AddAction(name, body), m_index, {proposed})};
            };
            steps.push_back(If(m_seen == 0,
                               run("first_exponent", proposed),
                               run("greater_exponent", Maximum(greatest, proposed))));
        }
        steps.push_back(If(present == m_all, SendOn(), {Drop()}));
        return steps;
    }

    /// The first worker overwrites, so nothing has to be cleared; a copy only reads.
    Statement Sum()
    {
        const Expr values = m_values["v"];
        const RegisterRef sums = m_layout.paired
                                     ? m_p.AddPairedRegister("sums", values.type, m_layout.pool)
                                     : m_p.AddRegister("sums", values.type, m_layout.pool);
        const Expr high = m_layout.paired ? sums.High() : sums.Cell();
        Block overwrite = {Assign(high, values), Output(high)};
        Block add = {Assign(high, high + values), Output(high)};
        if (m_layout.paired)
        {
            overwrite.push_back(Assign(sums.Low(), m_lower["v"]));
            add.push_back(Assign(sums.Low(), sums.Low() + m_lower["v"]));
        }
        const auto run = [&](const char* name, const Block& body) {
            return Block{Execute(sums.AddAction(name, body), m_index, {values})};
        };
        const Block read = run("read_sums", {Output(high)});
        const Block first = run("overwrite_sums", overwrite);
        Statement sum = If(m_repeated != 0, read, {If(m_seen == 0, first, run("add_sums", add))});
        return m_layout.paired ? If(m_kind == int{ATP_HARVEST},
                                    run("read_lower_sums", {Output(sums.Low())}),
                                    {sum})
                               : sum;
    }

    /// A complete sum keeps the route of the packet that it rides on, which is to the server.
    Block SendOn() const
    {
        Block finish = {Assign(m_kind, int{ATP_SUM})};
        if (!m_layout.paired)
        {
            return finish;
        }
        return {If(m_kind == int{ATP_HARVEST},
                   finish,
                   {SetInvalid(m_lower),
                    Assign(m_kind, int{ATP_HARVEST}),
                    Assign(Standard(EGRESS_SPEC), m_loopback)})};
    }

    /// Each copy of a result gets the addresses of the worker on its port.
    void WriteEgress()
    {
        const ActionRef address = m_p.AddAction("address_worker", {{"mac", 48}, {"ip", 32}});
        address.Body({Assign(m_net.ethernet["dst"], address["mac"]),
                      Assign(m_net.ipv4["dst"], address["ip"])});
        const TableRef workers =
            m_p.AddTable("workers", {Exact(Standard(EGRESS_PORT))}, {address}, m_layout.ports);
        m_p.Egress({If(m_header.IsValid() && m_kind == int{ATP_RESULT}, {Apply(workers)})});
    }

    const AtpLayout& m_layout;
    ProgramBuilder m_p;
    ForwardingHeaders m_net;
    HeaderRef m_udp;
    HeaderRef m_header;
    HeaderRef m_lower; ///< With pairs: the first half of the values.
    HeaderRef m_values;
    Expr m_kind;
    Expr m_index;
    Expr m_all;   ///< The bits of the packet's group.
    Expr m_bit;   ///< The one that it adds; none in a harvest pass.
    Expr m_owner; ///< Its own tag if it joins, another if it claims, and 0 if it must pass by.
    Expr m_seen;
    Expr m_repeated;
    Expr m_group;
    Expr m_ports; ///< Of UDP, or else the tag: for the routes' hash.
    Expr m_loopback;
};

/// @return A port of its own for a group's second passes, past those with links.
uint32_t
AddLoopbackPort(Entries& entries, const TopologyNode& node)
{
    uint32_t port =
        entries.loopbackPorts.empty() ? RecirculationPort(0) : entries.loopbackPorts.back() + 1;
    for (const TopologyPort& linked : node.ports)
    {
        port = std::max(port, linked.number + 1);
    }
    if (port >= DROP_PORT)
    {
        throw FitError(Concat("switch ", Quote(node.name), " has no port left for ATP's second ") +
                       "passes; --chunk=32 needs none");
    }
    return entries.loopbackPorts.emplace_back(port);
}

} // namespace

Program
MakeAtpProgram(const AtpLayout& layout)
{
    if (layout.paired && layout.chunk % 2 != 0)
    {
        throw InputError(Concat("--chunk: ", layout.chunk, " is odd, but registers hold pairs"));
    }
    return AtpWriter(layout).Write();
}

void
AddAtpEntries(Entries& entries,
              bool paired,
              const Topology& topology,
              const AggregationTree& tree,
              uint32_t number,
              NodeId node)
{
    const AtpJob job(tree, 1, 1);
    for (uint32_t index = 0; index < job.groups.size(); ++index)
    {
        const AtpGroup& group = job.groups[index];
        if (group.node != node)
        {
            continue;
        }
        const auto add = [&](AtpKind kind, const char* action, std::vector<Value> args) {
            entries.tables.push_back({"groups", {number, index, kind}, action, std::move(args)});
        };
        std::vector<Value> args = {group.GetBitmap()};
        if (paired)
        {
            add(ATP_HARVEST, "harvest", args);
            args.emplace_back(AddLoopbackPort(entries, topology.GetNode(node)));
        }
        add(ATP_GRADIENT, "contribute", args);
        add(ATP_RESEND, "contribute", args);
        MulticastGroup copies = {static_cast<uint16_t>(entries.multicastGroups.size() + 1), {}};
        add(ATP_RESULT, "release", {copies.id});
        add(ATP_ANSWER, "release", {0});
        for (const uint32_t rank : group.ranks)
        {
            const TopologyPort& uplink = tree.uplinks[rank];
            const uint32_t port = uplink.peerNumber;
            copies.replicas.push_back({port, 0});
            const auto isKnown = [port](const TableEntry& entry) {
                return entry.table == "workers" && entry.keys[0].value == Value(port);
            };
            if (std::none_of(entries.tables.begin(), entries.tables.end(), isKnown))
            {
                const uint32_t ip =
                    topology.GetNode(topology.GetNode(node).FindPort(port)->peer).ip;
                entries.tables.push_back({"workers", {port}, "address_worker", {uplink.mac, ip}});
            }
        }
        entries.multicastGroups.push_back(std::move(copies));
    }
}

} // namespace ns3::innet

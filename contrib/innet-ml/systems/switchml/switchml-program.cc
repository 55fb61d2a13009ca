// SPDX-License-Identifier: GPL-2.0-only

#include "switchml-program.h"

#include "switchml-wire.h"

#include "ns3/allreduce-transport.h"
#include "ns3/pisa-builder.h"
#include "ns3/pisa-forwarding.h"

namespace ns3::innet
{

using namespace pisa;

namespace
{

constexpr uint32_t CHILD_BITS = 32 - SWITCHML_SLOT_BITS;

/// Writes the program, a step a method.
class SwitchMlWriter
{
  public:
    explicit SwitchMlWriter(const SwitchMlLayout& layout)
        : m_layout(layout),
          m_harvests(!layout.GetHarvest().empty()),
          m_relays(m_harvests || layout.racks),
          m_cells(2 * layout.jobs * layout.slots),
          m_p("switchml"),
          m_net(m_p),
          m_udp(AddUdpHeader(m_p)),
          m_header(m_p.AddHeader("switchml",
                                 {{"type", 4},
                                  {"unused", 1},
                                  {"size", 3},
                                  {"job", 8},
                                  {"round", 32},
                                  {"version", 1},
                                  {"reserved", 1},
                                  {"slot", SWITCHML_SLOT_BITS},
                                  {"exponent", Signed(8)},
                                  {"spare", 8}})),
          m_cell(m_p.AddMetadata("cell", 16)),
          m_others(m_p.AddMetadata("others", 16)),
          m_missing(m_p.AddMetadata("missing", 16)),
          m_deliver(m_p.AddMetadata("deliver", 8))
    {
        const Type lanes = Lanes(layout.GetLanes(), 32);
        if (layout.paired)
        {
            m_lower = m_p.AddHeader("lower_values", {{"v", lanes}});
        }
        m_values = m_p.AddHeader("values", {{"v", lanes}});
        if (m_relays)
        {
            m_pass = m_p.AddMetadata("pass", 8);
            m_role = m_p.AddMetadata("role", 8);
        }
    }

    Program Write()
    {
        WriteParser();
        m_contribute = m_p.AddAction("contribute", ListContributeParameters());
        const Block admit =
            m_layout.logic == SlotLogic::SEQUENCE ? AdmitByRound() : AdmitByBitmap();
        const TableRef senders = DeclareSenders();
        const TableRef receivers = DeclareReceivers();
        // Each register has a branch to itself, which on a chip is one table.
        Block steps = {Group(admit), IfContributing({Count()})};
        steps.push_back(m_layout.racks ? If(m_pass != int{PASS_DESCEND}, {Sum()}) : Sum());
        if (m_layout.floats)
        {
            steps.push_back(IfContributing({FindExponent()}));
        }
        steps.push_back(IfContributing({Decide()}));
        steps.push_back(If(m_deliver == 1, {Apply(receivers)}));
        m_p.Ingress({If(m_header.IsValid(),
                        {Apply(senders, steps)},
                        AddForwarding(m_p, m_net, m_layout.routes, {Drop()}, m_flow))});
        WriteEgress();
        return m_p.Build();
    }

  private:
    void WriteParser()
    {
        AddForwardingParser(m_p, m_net).When({ALLREDUCE_ETHER_TYPE}, "switchml");
        m_p.AddState("ipv4")
            .Extract(m_net.ipv4)
            .Select({m_net.ipv4["ihl"], m_net.ipv4["offset"], m_net.ipv4["protocol"]})
            .When({5, 0, IP_PROTOCOL_UDP}, "udp");
        // A result that comes down from another switch has our port as its source.
        const StateRef udp = m_p.AddState("udp");
        if (m_layout.onRails)
        {
            m_flow = {m_p.AddMetadata("ports", 32)};
            udp.Do({Assign(m_flow[0], Lookahead(32))});
        }
        udp.Extract(m_udp)
            .Select({m_udp["src_port"], m_udp["dst_port"]})
            .When({Match::Any(), SWITCHML_UDP_PORT}, "switchml")
            .When({SWITCHML_UDP_PORT, Match::Any()}, "switchml");
        const StateRef header = m_p.AddState("switchml").Extract(m_header);
        if (m_harvests)
        {
            header.Select({m_header["type"]}).When({SWITCHML_HARVEST_TYPE}, "accept");
        }
        header.Otherwise("values");
        const StateRef values = m_p.AddState("values");
        if (m_layout.paired)
        {
            values.Extract(m_lower);
        }
        values.Extract(m_values);
    }

    std::vector<Parameter> ListContributeParameters() const
    {
        std::vector<Parameter> parameters = {{"others", 16}};
        if (m_layout.logic == SlotLogic::SEQUENCE)
        {
            parameters.push_back({"child", CHILD_BITS});
        }
        else
        {
            parameters.insert(parameters.end(), {{"bit", 32}, {"other_bits", 32}});
        }
        if (m_relays)
        {
            parameters.insert(parameters.end(), {{"role", 8}, {"port", 9}});
        }
        return parameters;
    }

    /// Each slot has two cells, used in turn, so the last result stays while the next is summed.
    Block FindCell() const
    {
        return {Assign(Slice(m_cell, SWITCHML_SLOT_BITS, 1), m_header["slot"]),
                Assign(Slice(m_cell, 0, 0), m_header["version"])};
    }

    /// Says, by the port and the job, who sent the packet and what this pass is for.
    TableRef DeclareSenders()
    {
        const ActionRef refuse = m_p.AddAction("refuse").Body({Drop()});
        m_contribute.Body(FindCell()).Body({Assign(m_others, m_contribute["others"])});
        std::vector<ActionRef> actions = {m_contribute, refuse};
        if (m_relays)
        {
            m_contribute.Body({Assign(m_role, m_contribute["role"]),
                               Assign(Standard(EGRESS_SPEC), m_contribute["port"])});
        }
        else
        {
            m_contribute.Body({Drop()}); // until "receivers" says otherwise
        }
        if (m_harvests)
        {
            const ActionRef harvest =
                m_p.AddAction("harvest", {{"pass", 8}, {"type", 4}, {"deliver", 8}, {"port", 9}});
            actions.push_back(harvest.Body(FindCell())
                                  .Body({SetValid(m_values),
                                         Assign(m_pass, harvest["pass"]),
                                         Assign(m_header["type"], harvest["type"]),
                                         Assign(m_deliver, harvest["deliver"]),
                                         Assign(Standard(EGRESS_SPEC), harvest["port"])}));
        }
        if (m_layout.racks)
        {
            actions.push_back(m_p.AddAction("descend").Body(
                {Assign(m_pass, int{PASS_DESCEND}), Assign(m_deliver, 1), Drop()}));
        }
        const uint32_t size = m_layout.children * m_layout.pipes + 8 * m_layout.jobs;
        return m_p
            .AddTable("senders",
                      {Exact(Standard(INGRESS_PORT)), Exact(m_header["job"])},
                      actions,
                      size)
            .Default(refuse);
    }

    /// Sends a result to all, by the broadcast address, or towards the one worker that asked again.
    TableRef DeclareReceivers()
    {
        const ActionRef toAll = m_p.AddAction("to_all", {{"group", 16}});
        if (m_relays)
        {
            // A chip would send to the port of "senders" as well as to the group.
            toAll.Body({Assign(Standard(EGRESS_SPEC), DROP_PORT)});
        }
        toAll.Body({Assign(Standard(MCAST_GRP), toAll["group"])});
        const ActionRef toOne = m_p.AddAction("to_one", {{"port", 9}});
        toOne.Body({Assign(Standard(EGRESS_SPEC), toOne["port"])});
        const ActionRef toNobody = m_p.AddAction("to_nobody").Body({Drop()});
        return m_p
            .AddTable("receivers",
                      {Exact(m_header["job"]), Exact(m_net.ethernet["dst"])},
                      {toAll, toOne, toNobody},
                      m_layout.jobs * (m_layout.workers + 1))
            .Default(toNobody);
    }

    /// A packet is new if its round is later than the child's last. Any copy, however stale, is
    /// not.
    Block AdmitByRound()
    {
        const uint32_t bits = m_layout.GetSlotBits();
        const Expr index = m_p.AddMetadata("round_index", 32);
        m_contribute.Body(
            {Assign(Slice(index, bits + CHILD_BITS - 1, bits), m_contribute["child"])});
        if (bits > 0)
        {
            m_contribute.Body(
                {Assign(Slice(index, bits - 1, 0), Slice(m_header["slot"], bits - 1, 0))});
        }
        const RegisterRef rounds =
            m_p.AddRegister(SWITCHML_ROUND_REGISTER, 32, m_layout.children << bits);
        const RegisterActionRef note = rounds.AddAction(
            "note_round",
            {If(m_header["round"] > rounds.Cell(),
                {Assign(rounds.Cell(), m_header["round"]), Output(Constant(1, 8))})});
        const Expr isNew = m_p.AddMetadata("is_new", 8);
        m_isCopy = isNew == 0;
        m_isFirst = m_missing == 0;
        return {IfContributing({Execute(note, index, {isNew})})};
    }

    /// The published logic: a child's bit is set in this version's word and cleared in the other's.
    Block AdmitByBitmap()
    {
        const Expr bit = m_p.AddMetadata("child_bit", 32);
        const Expr otherBits = m_p.AddMetadata("other_bits", 32);
        const Expr before = m_p.AddMetadata("seen_before", 32);
        const Expr repeated = m_p.AddMetadata("repeated", 32);
        m_contribute.Body(
            {Assign(bit, m_contribute["bit"]), Assign(otherBits, m_contribute["other_bits"])});
        const RegisterRef seen = m_p.AddPairedRegister("seen", 32, m_cells / 2);
        const auto note = [&](const char* name, const Expr& word, const Expr& other) {
            const Block body = {Output(word),
                                Assign(word, word | bit),
                                Assign(other, other & otherBits)};
            return Block{Execute(seen.AddAction(name, body), m_header["slot"], {before})};
        };
        // A harvest pass notes nothing, and must count as a copy all the same.
        m_isCopy = m_harvests ? repeated != 0 || m_pass != int{PASS_CONTRIBUTE} : repeated != 0;
        m_isFirst = before == 0;
        return {IfContributing({If(m_header["version"] == 0,
                                   note("note_version_0", seen.Low(), seen.High()),
                                   note("note_version_1", seen.High(), seen.Low()))}),
                Assign(repeated, before & bit)};
    }

    /// Finds how many children the cell lacked. Zero means complete, until the next round.
    Statement Count()
    {
        const RegisterRef missing = m_p.AddRegister("missing_count", 16, m_cells);
        const Expr count = missing.Cell();
        const RegisterActionRef read = missing.AddAction("read_count", {Output(count)});
        const RegisterActionRef countDown = missing.AddAction(
            "count_down",
            {Output(count), If(count == 0, {Assign(count, m_others)}, {Assign(count, count - 1)})});
        return If(m_isCopy,
                  {Execute(read, m_cell, {m_missing})},
                  {Execute(countDown, m_cell, {m_missing})});
    }

    /// A copy only reads. The first child overwrites the cell, so nothing ever has to clear it.
    Statement Reduce(const RegisterRef& reg,
                     const std::string& name,
                     const Expr& field,
                     Block overwrite,
                     Block combine) const
    {
        const Expr result = overwrite.back().targets[0];
        const auto run = [&](const char* verb, Block body) {
            body.push_back(Output(result));
            return Block{Execute(reg.AddAction(verb + name, body), m_cell, {field})};
        };
        const Block read = run("read_", {});
        const Block first = run("overwrite_", std::move(overwrite));
        return If(m_isCopy, read, {If(m_isFirst, first, run("combine_", std::move(combine)))});
    }

    Statement Sum()
    {
        const Expr values = m_values["v"];
        if (!m_layout.paired)
        {
            const RegisterRef sums = m_p.AddRegister("sums", values.type, m_cells);
            const Expr sum = sums.Cell();
            return Reduce(sums, "sums", values, {Assign(sum, values)}, {Assign(sum, sum + values)});
        }
        const RegisterRef sums = m_p.AddPairedRegister("sums", values.type, m_cells);
        const Expr low = sums.Low();
        const Expr high = sums.High();
        const RegisterActionRef readLow = sums.AddAction("read_lower_sums", {Output(low)});
        return If(m_pass == int{PASS_HARVEST_LOW},
                  {Execute(readLow, m_cell, {values})},
                  {Reduce(sums,
                          "sums",
                          values,
                          {Assign(low, m_lower["v"]), Assign(high, values)},
                          {Assign(low, low + m_lower["v"]), Assign(high, high + values)})});
    }

    Statement FindExponent()
    {
        const RegisterRef exponents = m_p.AddRegister("exponents", Signed(8), m_cells);
        const Expr greatest = exponents.Cell();
        const Expr proposed = m_header["exponent"];
        return Reduce(exponents,
                      "exponent",
                      proposed,
                      {Assign(greatest, proposed)},
                      {Assign(greatest, Maximum(greatest, proposed))});
    }

    /// Makes a reply of the packet. The sender's address stays with a copy all the way up a tree.
    Block TurnAround(const Term& destination) const
    {
        const HeaderRef& ethernet = m_net.ethernet;
        return {Assign(ethernet["dst"], destination),
                Assign(ethernet["src"], SWITCH_MAC),
                If(m_udp.IsValid(),
                   {Assign(m_net.ipv4["src"], m_layout.address),
                    Assign(m_udp["dst_port"], m_udp["src_port"]),
                    Assign(m_udp["src_port"], SWITCHML_UDP_PORT)})};
    }

    /// What becomes of a packet whose sums are complete. The root replies to @p destination.
    Block Complete(const Term& destination) const
    {
        Block reply = TurnAround(destination);
        if (!m_harvests)
        {
            reply.push_back(Assign(m_deliver, 1));
        }
        Block complete = {If(m_udp.IsValid(), {Assign(m_udp["checksum"], 0)}),
                          m_layout.racks ? If(m_role == int{ROLE_ROOT}, reply) : Group(reply)};
        if (m_harvests)
        {
            complete.push_back(Assign(m_header["type"], SWITCHML_HARVEST_TYPE));
        }
        return complete;
    }

    /// Like the sums, it only compares with constants, so that on a chip it is one table.
    Statement Decide() const
    {
        const Block wait = m_relays ? Block{Drop()} : Block();
        Statement decide = If(m_isCopy,
                              {If(m_missing == 0, Complete(m_net.ethernet["src"]), wait)},
                              {If(m_missing == 1 || m_others == 0, Complete(BROADCAST_MAC), wait)});
        if (m_layout.pipes > 1)
        {
            // Each pipe counts for itself, so a packet lost between two is simply sent again.
            decide = If(m_role == int{ROLE_EARLY_PIPE}, {SetInvalid(m_values)}, {decide});
        }
        return m_layout.paired ? Group({SetInvalid(m_lower), decide}) : decide;
    }

    /// Each copy of a UDP result gets the addresses of the worker on its port.
    void WriteEgress()
    {
        const ActionRef address = m_p.AddAction("address_worker", {{"mac", 48}, {"ip", 32}});
        address.Body({Assign(m_net.ethernet["dst"], address["mac"]),
                      Assign(m_net.ipv4["dst"], address["ip"])});
        const TableRef workers =
            m_p.AddTable("workers", {Exact(Standard(EGRESS_PORT))}, {address}, m_layout.children);
        m_p.Egress({If(m_header.IsValid() && m_udp.IsValid(), {Apply(workers)})});
    }

    Statement IfContributing(Block statements) const
    {
        return m_relays ? If(m_pass == int{PASS_CONTRIBUTE}, std::move(statements))
                        : Group(std::move(statements));
    }

    const SwitchMlLayout& m_layout;
    bool m_harvests; ///< Whether a result takes further passes.
    bool m_relays;   ///< Whether a sum can go anywhere but straight to the workers.
    uint32_t m_cells;
    ProgramBuilder m_p;
    ForwardingHeaders m_net;
    HeaderRef m_udp;
    HeaderRef m_header;
    HeaderRef m_lower; ///< With pairs: the first half of a pipe's values, only ever read.
    HeaderRef m_values;
    std::vector<Expr> m_flow; ///< Beside the addresses, for the routes' hash.
    ActionRef m_contribute;
    Expr m_cell;
    Expr m_others;  ///< The switch's children in this job, less one.
    Expr m_missing; ///< Before this packet.
    Expr m_deliver;
    Expr m_pass;
    Expr m_role;
    Expr m_isCopy;  ///< Also true in a harvest pass, which so only reads.
    Expr m_isFirst; ///< Of a new packet.
};

} // namespace

Program
MakeSwitchMlProgram(const SwitchMlLayout& layout)
{
    layout.Validate();
    return SwitchMlWriter(layout).Write();
}

} // namespace ns3::innet

// SPDX-License-Identifier: GPL-2.0-only

#include "ddos-program.h"

#include "ns3/net-headers.h"
#include "ns3/pisa-builder.h"

namespace ns3::innet
{

namespace
{

using namespace pisa;

constexpr uint32_t SLOT_BITS = 12;
constexpr uint32_t LOCAL_IN_USE = 8; ///< The bit above the level, in a cell of DDOS_LOCAL.
constexpr uint32_t MOST_LEVELS = 16;
static_assert(DDOS_SLOTS == 1U << SLOT_BITS);

/// A sum for each slot. Every packet of the owner adds to each, if only a zero.
struct Tally
{
    Tally(ProgramBuilder& p, const std::string& name)
        : addend(p.AddMetadata(name + "_addend", 32)),
          total(p.AddMetadata(name + "_total", 32))
    {
        const RegisterRef cells = p.AddRegister(name, 32, DDOS_SLOTS);
        add = cells.AddAction("add_" + name,
                              {Assign(cells.Cell(), cells.Cell() + addend), Output(cells.Cell())});
    }

    Statement Add(const Expr& slot) const
    {
        return Execute(add, slot, {total});
    }

    Expr addend;
    Expr total;
    RegisterActionRef add;
};

/// The program's declarations, and a method for each part of its ingress.
class Writer
{
  public:
    Program Write()
    {
        Parse();
        m_p.Ingress({Classify(), TakeTurn(), FindLevel(), Measure(), Police(), Tell()});
        return m_p.Build();
    }

  private:
    void Parse()
    {
        m_p.AddState("start")
            .Extract(m_ethernet)
            .Select({m_ethernet["type"]})
            .When({ETHER_TYPE_IPV4}, "parse_ipv4");
        m_p.AddState("parse_ipv4")
            .Extract(m_ipv4)
            .Select({m_ipv4["ihl"], m_ipv4["offset"], m_ipv4["protocol"]})
            .When({5, 0, IP_PROTOCOL_UDP}, "parse_udp");
        m_p.AddState("parse_udp")
            .Extract(m_udp)
            .Select({m_udp["dst_port"]})
            .When({DDOS_REPORT_PORT}, "parse_report");
        m_p.AddState("parse_report").Extract(m_report);
    }

    /// Says whom a packet is about, and what it adds to that source's sums.
    Statement Classify()
    {
        const auto about = [this](const Expr& address) {
            return Group({Assign(m_address, address), Assign(m_slot, address & (DDOS_SLOTS - 1))});
        };
        // A chip's ingress does not know the length of a frame.
        const Expr frame = m_p.AddMetadata("frame_bytes", 16);
        const auto length = Cast(frame, 32);
        const Block inbound = {about(m_ipv4["src"]),
                               Assign(m_inbound, 1),
                               Assign(m_bytesIn.addend, length),
                               Assign(m_packetsIn.addend, 1),
                               // Another guard would take it for the victim's.
                               If(m_report.IsValid(), {Drop()})};
        const Block report = {about(m_report["source"]),
                              Assign(m_credit.addend, m_report["credit"]),
                              Assign(m_reported, m_report["status"]),
                              Drop()};
        const Block outbound = {
            Assign(Standard(EGRESS_SPEC), DDOS_SOURCE_SIDE),
            If(m_ipv4.IsValid(), {about(m_ipv4["dst"]), Assign(m_bytesOut.addend, length)})};
        return Group(
            {If(m_ipv4.IsValid(), {Assign(frame, m_ipv4["length"] + ETHERNET_HEADER_BYTES)}),
             If(Standard(INGRESS_PORT) == DDOS_SOURCE_SIDE,
                {Assign(Standard(EGRESS_SPEC), DDOS_VICTIM_SIDE), If(m_ipv4.IsValid(), inbound)},
                {If(m_report.IsValid(), report, outbound)})});
    }

    /// Leaves m_round and m_lastRound different if it is the slot's turn, and else equal.
    Statement TakeTurn()
    {
        const auto round = m_p.AddRegister(DDOS_ROUND, 32, 1);
        const auto judged = m_p.AddRegister("judged_round", 32, DDOS_SLOTS);
        const auto read = round.AddAction("read_round", {Output(round.Cell())});
        const auto swap =
            judged.AddAction("swap_round", {Output(judged.Cell()), Assign(judged.Cell(), m_round)});
        return Group({If(m_inbound == 1, {Execute(read, Constant(0, 32), {m_round})}),
                      If(m_round != 0, {Execute(swap, m_slot, {m_lastRound})})});
    }

    Statement FindLevel()
    {
        const auto punish = m_p.AddAction(DDOS_RULE_ACTION, {{"level", 8}});
        punish.Body({Assign(m_level, punish["level"])});
        const auto rules = m_p.AddTable(DDOS_RULES, {Exact(m_ipv4["src"])}, {punish}, DDOS_SLOTS)
                               .Default(punish, {0});
        const auto local = m_p.AddRegister(DDOS_LOCAL, 32, DDOS_SLOTS);
        const auto read = local.AddAction("read_local", {Output(local.Cell())});
        const Expr cell = m_p.AddMetadata("local_action", 32);
        return Group({If(m_inbound == 1, {Execute(read, m_slot, {cell}), Apply(rules)}),
                      If(Slice(cell, LOCAL_IN_USE, LOCAL_IN_USE) == 1,
                         {If(Slice(cell, 31, SLOT_BITS) == Slice(m_address, 31, SLOT_BITS),
                             {Assign(m_level, Slice(cell, LOCAL_IN_USE - 1, 0))})})});
    }

    Statement Measure()
    {
        const auto status = m_p.AddRegister("status", 32, 1);
        const auto keep = status.AddAction(
            "keep_status",
            {If(m_reported != 0, {Assign(status.Cell(), m_reported)}), Output(status.Cell())});
        const auto owners = m_p.AddRegister("owners", 32, DDOS_SLOTS);
        const auto claim =
            owners.AddAction("claim_slot",
                             {Assign(owners.Cell(), m_address), Output(owners.Cell())});
        const auto read = owners.AddAction("read_owner", {Output(owners.Cell())});
        const Expr owner = m_p.AddMetadata("owner", 32);
        return Group({Execute(keep, Constant(0, 32), {m_status}),
                      If(m_round != m_lastRound,
                         {Execute(claim, m_slot, {owner})},
                         {Execute(read, m_slot, {owner})}),
                      If(owner == m_address,
                         {m_bytesIn.Add(m_slot),
                          m_packetsIn.Add(m_slot),
                          m_bytesOut.Add(m_slot),
                          m_credit.Add(m_slot)})});
    }

    /// A chip's conditions order few bits, so the draw is compared by a subtraction.
    Statement Police()
    {
        const auto chances = m_p.AddRegister(DDOS_CHANCES, 16, MOST_LEVELS);
        const auto read = chances.AddAction("read_chance", {Output(chances.Cell())});
        const Expr chance = m_p.AddMetadata("chance", 16);
        const Expr draw = m_p.AddMetadata("draw", 16);
        const Expr excess = m_p.AddMetadata("excess", 16);
        return Group({If(m_inbound == 1, {Execute(read, m_level, {chance})}),
                      If(chance != 0,
                         {Assign(draw, Random(16, 0, DDOS_CERTAIN - 1)),
                          Assign(excess, SaturatingSubtract(chance, draw)),
                          If(excess != 0, {Drop()})})});
    }

    Statement Tell()
    {
        const auto judge = m_p.AddDigest(DDOS_DIGEST,
                                         {{"source", 32},
                                          {"level", 8},
                                          {"bytes_in", 32},
                                          {"packets_in", 32},
                                          {"bytes_out", 32},
                                          {"credit", 32},
                                          {"status", 32},
                                          {"time", 48}});
        return If(m_round != m_lastRound,
                  {CallExtern(judge,
                              {m_address,
                               m_level,
                               m_bytesIn.total,
                               m_packetsIn.total,
                               m_bytesOut.total,
                               m_credit.total,
                               m_status,
                               m_p.IngressNanoseconds()})});
    }

    ProgramBuilder m_p{"ddos_guard"};
    HeaderRef m_ethernet = AddEthernetHeader(m_p);
    HeaderRef m_ipv4 = AddIpv4Header(m_p);
    HeaderRef m_udp = AddUdpHeader(m_p);
    HeaderRef m_report = m_p.AddHeader("report", {{"source", 32}, {"credit", 32}, {"status", 32}});
    Expr m_inbound = m_p.AddMetadata("inbound", 8);
    Expr m_address = m_p.AddMetadata("address", 32);
    Expr m_slot = m_p.AddMetadata("slot", 32);
    Expr m_level = m_p.AddMetadata("level", 8);
    Expr m_round = m_p.AddMetadata("this_round", 32);
    Expr m_lastRound = m_p.AddMetadata("last_round", 32);
    Expr m_reported = m_p.AddMetadata("reported", 32);
    Expr m_status = m_p.AddMetadata("last_status", 32);
    Tally m_bytesIn{m_p, "bytes_in"};
    Tally m_packetsIn{m_p, "packets_in"};
    Tally m_bytesOut{m_p, "bytes_out"};
    Tally m_credit{m_p, "credit"};
};

} // namespace

DdosLevels::DdosLevels(DdosActions actions)
    : kind(actions),
      drops(DDOS_RANKS)
{
    if (actions == DdosActions::GUARDED)
    {
        drops = {0, 0.05, 0.25, 0.5, 1};
        first = 1;
    }
    else if (actions == DdosActions::INSTANT)
    {
        drops = {0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9};
        first = 0;
    }
}

uint32_t
DdosLevels::CountActions() const
{
    return kind == DdosActions::INSTANT ? drops.size() : 3;
}

uint32_t
DdosLevels::Move(uint32_t level, uint32_t action) const
{
    if (kind != DdosActions::GUARDED)
    {
        return action;
    }
    const bool up = action == 1 && level + 1 < drops.size();
    const bool down = action == 2 && level > 0;
    return level + (up ? 1 : 0) - (down ? 1 : 0);
}

uint64_t
MakeLocalAction(uint32_t source, uint32_t level)
{
    // The slot gives the low bits of the address, which leaves room for the level.
    return (source & ~(DDOS_SLOTS - 1)) | 1U << LOCAL_IN_USE | level;
}

pisa::Program
MakeDdosProgram()
{
    return Writer().Write();
}

pisa::Entries
MakeDdosEntries(const DdosLevels& levels)
{
    pisa::Entries entries;
    entries.defaults.push_back({DDOS_RULES, {}, DDOS_RULE_ACTION, {levels.first}});
    entries.registers.push_back({DDOS_ROUND, 0, 1});
    return entries;
}

} // namespace ns3::innet

// SPDX-License-Identifier: GPL-2.0-only

#include "ddos-program.h"

#include "ns3/net-headers.h"
#include "ns3/pisa-builder.h"

#include <cmath>

namespace ns3::innet
{

namespace
{

using namespace pisa;

constexpr uint32_t SLOT_BITS = 12;
constexpr uint32_t CHANCE_BITS = 16;
static_assert(DDOS_SLOTS == 1U << SLOT_BITS);

/// A register of 32-bit cells, with the field through which one of them is read.
struct Variable
{
    /// One cell for all packets, or with @p slot one for each source.
    Variable(ProgramBuilder& p, const std::string& name, const std::optional<Expr>& slot = {})
        : cells(p.AddRegister(name, 32, slot ? DDOS_SLOTS : 1)),
          value(p.AddMetadata(name + "_value", 32)),
          index(slot.value_or(Constant(0, 32)))
    {
    }

    Statement Load() const
    {
        return ReadRegister(value, cells, index);
    }

    Statement Store(const Term& term) const
    {
        return Group({Assign(value, term), WriteRegister(cells, index, value)});
    }

    Statement Add(const Term& term) const
    {
        return Group({Load(), Store(value + term)});
    }

    RegisterRef cells;
    Expr value;
    Expr index;
};

/// The program's declarations, and a method for each part of its ingress.
class Writer
{
  public:
    Program Write(const DdosLevels& levels, Picoseconds step)
    {
        Parse();
        const Block fromSource = {Assign(Standard(EGRESS_SPEC), DDOS_VICTIM_SIDE),
                                  If(m_ipv4.IsValid(),
                                     {Assign(m_now, Cast(Standard(INGRESS_GLOBAL_TIMESTAMP), 32)),
                                      FindSlot(m_ipv4["src"]),
                                      KeepTime(step),
                                      Measure(),
                                      FindLevel(),
                                      Schedule(),
                                      Police(levels)})};
        const Block fromVictim = {
            Assign(Standard(EGRESS_SPEC), DDOS_SOURCE_SIDE),
            If(m_report.IsValid(), {TakeReport()}, {If(m_ipv4.IsValid(), {MeasureReturn()})})};
        m_p.Ingress({If(Standard(INGRESS_PORT) == DDOS_SOURCE_SIDE, fromSource, fromVictim)});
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

    Statement FindSlot(const Expr& address) const
    {
        return Group({Assign(m_slot, address & (DDOS_SLOTS - 1)), m_owner.Load()});
    }

    Statement KeepTime(Picoseconds step)
    {
        // P4 has no division, so the step's number comes from a reciprocal.
        const auto reciprocal = std::llround(0x1p32 * MICROSECOND / static_cast<double>(step));
        const Expr number = m_p.AddMetadata("step_now", 32);
        const Variable last(m_p, "step");
        return Group({Assign(number, Cast((Cast(m_now, 64) * reciprocal) >> 32, 32)),
                      last.Load(),
                      m_quota.Load(),
                      m_spent.Load(),
                      m_round.Load(),
                      If(number != last.value,
                         {last.Store(number),
                          If(m_spent.value < m_quota.value, {m_round.Store(m_round.value + 1)}),
                          m_spent.Store(0)})});
    }

    /// The packet that opens a window is not counted in it, so a steady rate comes out exactly.
    Statement OpenWindow() const
    {
        return Group({m_since.Store(m_now),
                      m_judged.Store(m_round.value),
                      m_bytesIn.Store(0),
                      m_packetsIn.Store(0),
                      m_bytesOut.Store(0),
                      m_credit.Store(0)});
    }

    Statement Measure() const
    {
        return If(m_owner.value == m_ipv4["src"],
                  {m_bytesIn.Add(Standard(PACKET_LENGTH)), m_packetsIn.Add(1), m_judged.Load()},
                  {m_owner.Store(m_ipv4["src"]), m_verdict.Store(0), OpenWindow()});
    }

    Statement FindLevel()
    {
        const auto punish = m_p.AddAction(DDOS_RULE_ACTION, {{"level", 8}});
        punish.Body({Assign(m_level, punish["level"])});
        const auto rules = m_p.AddTable(DDOS_RULES, {Exact(m_ipv4["src"])}, {punish}, DDOS_SLOTS)
                               .Default(punish, {0});
        const Variable local(m_p, DDOS_LOCAL, m_slot);
        const Expr stored = Slice(local.value, SLOT_BITS - 1, 0);
        return Group({local.Load(),
                      If(stored != 0 && ((local.value ^ m_ipv4["src"]) >> SLOT_BITS) == 0,
                         {Assign(m_level, Cast(stored - 1, 8))},
                         {Apply(rules)})});
    }

    Statement Schedule()
    {
        const auto judge = m_p.AddDigest(DDOS_DIGEST,
                                         {{"source", 32},
                                          {"level", 8},
                                          {"elapsed", 32},
                                          {"bytes_in", 32},
                                          {"packets_in", 32},
                                          {"bytes_out", 32},
                                          {"load", 32},
                                          {"credit", 32},
                                          {"verdict", 32},
                                          {"goodput", 32}});
        return If(m_judged.value != m_round.value && m_spent.value < m_quota.value,
                  {m_spent.Store(m_spent.value + 1),
                   m_since.Load(),
                   m_bytesOut.Load(),
                   m_load.Load(),
                   m_credit.Load(),
                   m_verdict.Load(),
                   m_goodput.Load(),
                   CallExtern(judge,
                              {m_ipv4["src"],
                               m_level,
                               m_now - m_since.value,
                               m_bytesIn.value,
                               m_packetsIn.value,
                               m_bytesOut.value,
                               m_load.value,
                               m_credit.value,
                               m_verdict.value,
                               m_goodput.value}),
                   OpenWindow()});
    }

    Statement Police(const DdosLevels& levels)
    {
        const Expr chance = m_p.AddMetadata("drop_chance", 32);
        const auto setChance = m_p.AddAction("set_chance", {{"chance", 32}});
        setChance.Body({Assign(chance, setChance["chance"])});
        const auto chances = m_p.AddTable("chances", {Exact(m_level)}, {setChance}, 16);
        for (uint32_t level = 0; level < levels.drops.size(); ++level)
        {
            const auto scaled = static_cast<uint32_t>(std::ldexp(levels.drops[level], CHANCE_BITS));
            chances.ConstEntry({level}, setChance, {scaled});
        }
        const Expr draw = m_p.AddMetadata("draw", 32);
        return Group({Apply(chances),
                      If(chance != 0,
                         {Assign(draw, Random(32, 0, (1U << CHANCE_BITS) - 1)),
                          If(draw < chance, {Drop()})})});
    }

    Statement TakeReport() const
    {
        return Group({m_load.Store(m_report["load"]),
                      m_goodput.Store(m_report["goodput"]),
                      FindSlot(m_report["source"]),
                      If(m_owner.value == m_report["source"],
                         {m_credit.Add(m_report["credit"]), m_verdict.Store(m_report["credit"])}),
                      Drop()});
    }

    Statement MeasureReturn() const
    {
        return Group(
            {FindSlot(m_ipv4["dst"]),
             If(m_owner.value == m_ipv4["dst"], {m_bytesOut.Add(Standard(PACKET_LENGTH))})});
    }

    ProgramBuilder m_p{"ddos_guard"};
    HeaderRef m_ethernet = AddEthernetHeader(m_p);
    HeaderRef m_ipv4 = AddIpv4Header(m_p);
    HeaderRef m_udp = AddUdpHeader(m_p);
    HeaderRef m_report =
        m_p.AddHeader("report", {{"source", 32}, {"credit", 32}, {"load", 16}, {"goodput", 16}});
    Expr m_now = m_p.AddMetadata("now", 32);
    Expr m_slot = m_p.AddMetadata("slot", 32);
    Expr m_level = m_p.AddMetadata("level", 8);
    Variable m_quota{m_p, DDOS_QUOTA};
    Variable m_spent{m_p, "spent"};
    Variable m_round{m_p, "round"};
    Variable m_load{m_p, "load"};
    Variable m_goodput{m_p, "goodput"};
    Variable m_owner{m_p, "owner", m_slot};
    Variable m_judged{m_p, "judged_round", m_slot};
    Variable m_since{m_p, "since", m_slot};
    Variable m_bytesIn{m_p, "bytes_in", m_slot};
    Variable m_packetsIn{m_p, "packets_in", m_slot};
    Variable m_bytesOut{m_p, "bytes_out", m_slot};
    Variable m_credit{m_p, "credit", m_slot};
    Variable m_verdict{m_p, "verdict", m_slot};
};

} // namespace

DdosLevels::DdosLevels(DdosActions actions)
    : kind(actions),
      drops(actions == DdosActions::GUARDED
                ? std::vector<double>{0, 0.05, 0.25, 0.5, 1}
                : std::vector<double>{0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9}),
      first(actions == DdosActions::GUARDED ? 1 : 0)
{
}

uint32_t
DdosLevels::CountActions() const
{
    return kind == DdosActions::GUARDED ? 3 : drops.size();
}

uint32_t
DdosLevels::Move(uint32_t level, uint32_t action) const
{
    if (kind == DdosActions::INSTANT)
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
    return (source & ~(DDOS_SLOTS - 1)) | (level + 1);
}

pisa::Program
MakeDdosProgram(const DdosLevels& levels, Picoseconds step)
{
    return Writer().Write(levels, step);
}

} // namespace ns3::innet

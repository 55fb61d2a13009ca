// SPDX-License-Identifier: GPL-2.0-only

#include "p4-export-support.h"

#include "ns3/pisa-architecture.h"
#include "ns3/pisa-builder.h"

#include <algorithm>
#include <random>

namespace ns3::innet
{

using namespace pisa;

namespace
{

class TrafficMaker
{
  public:
    TrafficMaker(const Program& program,
                 const Entries& entries,
                 const std::vector<std::string>& small)
        : m_program(program)
    {
        for (const TableEntry& entry : entries.tables)
        {
            const Table& table = program.tables[FindByName(program.tables, entry.table)];
            for (size_t i = 0; i < table.keys.size(); ++i)
            {
                const Expr& key = table.keys[i].value;
                m_likely[key.op == Op::FIELD ? key.id : NONE].push_back(entry.keys[i].value);
            }
        }
        ForEachStatement(program.ingress, [this](const Statement& statement) {
            if (statement.kind == StatementKind::IF)
            {
                ForEachExpr(statement.args[0], [this](const Expr& expr) { NoteTest(expr); });
            }
        });
        for (const std::string& name : small)
        {
            m_small.push_back(FindField(program, name));
        }
    }

    Departure Make(const std::vector<uint32_t>& ports)
    {
        std::vector<Id> headers;
        std::map<Id, Value> chosen;
        for (Id id = 0; id < m_program.parser.size() && headers.size() < 16;)
        {
            const ParserState& state = m_program.parser[id];
            for (const Statement& statement : state.body)
            {
                if (statement.kind == StatementKind::EXTRACT &&
                    statement.id >= CountIntrinsicHeaders(m_program.architecture))
                {
                    headers.push_back(statement.id);
                }
            }
            id = Choose(state, chosen);
        }
        std::vector<bool> bits;
        for (const Id header : headers)
        {
            for (const Id field : m_program.headers[header].fields)
            {
                Append(field, chosen, bits);
            }
        }
        Departure packet{ports[m_random() % ports.size()],
                         Bytes(bits.size() / 8 + 4 + m_random() % 40)};
        for (size_t i = 0; i < 8 * packet.bytes.size(); ++i)
        {
            packet.bytes[i / 8] |= (i < bits.size() ? bits[i] : m_random() & 1) << (7 - i % 8);
        }
        if (m_random() % 20 == 0)
        {
            packet.bytes.resize(1 + m_random() % packet.bytes.size());
        }
        return packet;
    }

  private:
    void NoteTest(const Expr& expr)
    {
        if (expr.op == Op::EQUAL && expr.args[0].op == Op::FIELD && expr.args[1].op == Op::CONSTANT)
        {
            m_likely[expr.args[0].id].push_back(expr.args[1].value);
        }
    }

    /// Takes the default less often than the others.
    Id Choose(const ParserState& state, std::map<Id, Value>& chosen)
    {
        const size_t ways = state.transitions.size();
        const Transition& way = state.transitions[std::min(m_random() % ways, m_random() % ways)];
        for (size_t i = 0; i < way.values.size(); ++i)
        {
            if (state.keys[i].op == Op::FIELD && way.masks[i] != Value(0))
            {
                chosen[state.keys[i].id] = way.values[i];
            }
        }
        return way.next;
    }

    void Append(Id field, const std::map<Id, Value>& chosen, std::vector<bool>& bits)
    {
        const Type type = m_program.fields[field].type;
        const std::vector<Value>& likely = m_likely[field];
        for (uint32_t lane = 0; lane < type.lanes; ++lane)
        {
            const bool small =
                m_random() % 2 == 0 || std::count(m_small.begin(), m_small.end(), field) != 0;
            Value value = small ? m_random() % 4 : m_random();
            value =
                !likely.empty() && m_random() % 8 != 0 ? likely[m_random() % likely.size()] : value;
            value = chosen.count(field) != 0 ? chosen.at(field) : value;
            for (uint32_t bit = type.width; bit-- > 0;)
            {
                bits.push_back((value.Word(bit / 64) >> bit % 64 & 1) != 0);
            }
        }
    }

    const Program& m_program;
    std::map<Id, std::vector<Value>> m_likely; ///< by field: what entries and conditions match
    std::vector<Id> m_small;
    std::mt19937_64 m_random{1};
};

} // namespace

Packets
MakeTraffic(const Program& program,
            const Entries& entries,
            const std::vector<uint32_t>& ports,
            size_t count,
            const std::vector<std::string>& small)
{
    TrafficMaker maker(program, entries, small);
    Packets packets;
    while (packets.size() < count)
    {
        packets.push_back(maker.Make(ports));
    }
    return packets;
}

ExportCase
MakeMirroringCase()
{
    ProgramBuilder p("mirroring");
    const HeaderRef h = p.AddHeader("h",
                                    {{"what", 8},
                                     {"then", 8},
                                     {"next", 8},
                                     {"seen", 8},
                                     {"kind", 32},
                                     {"port", 16},
                                     {"from", 16}});
    const HeaderRef note = p.AddHeader("note", {{"pad", 3}, {"odd", 13}, {"rid", 16}});
    const HeaderRef tail = p.AddHeader("tail", {{"value", 16}, {"sum", 16}});
    const Expr kept = p.AddMetadata("kept", 8);
    const Expr odd = p.AddMetadata("odd", 13);
    p.AddState("start").Extract(h).Select({h["next"]}).When({1}, "tail");
    p.AddState("tail").Extract(tail);
    const Expr type = Standard(INSTANCE_TYPE);
    const Expr what = Slice(h["what"], 2, 0);
    const ActionRef watch = p.AddAction("watch", {{"session", 32}});
    watch.Body({Clone(watch["session"], {odd})});
    const TableRef watched = p.AddTable("watched", {Exact(Standard(INGRESS_PORT))}, {watch});
    const Block first = {Assign(kept, h["what"]),
                         Assign(odd, Slice(h["port"], 12, 0)),
                         If(what == 0, {Assign(Standard(MCAST_GRP), 7)}),
                         If(what == 1, {Clone(5, {kept, Standard(INGRESS_PORT)})}),
                         If(what == 2, {Resubmit({kept})}),
                         If(what == 3, {Resubmit({odd, Standard(INGRESS_PORT)})}),
                         If(what == 4, {Apply(watched), Drop()})};
    p.Ingress(
        {Assign(Standard(EGRESS_SPEC), 1),
         If(type == uint32_t{INSTANCE_NORMAL}, first, {Assign(h["from"], Standard(INGRESS_PORT))}),
         If(tail.IsValid(), {Assign(tail["value"], tail["value"] + 1)})});
    p.Egress(
        {Assign(h["seen"], kept),
         Assign(h["kind"], type),
         Assign(h["port"], Standard(INGRESS_PORT)),
         If(h["then"] == 1 && Standard(EGRESS_PORT) != 4, {Clone(9, {odd})}),
         If(h["then"] != 0,
            {SetValid(note), Assign(note["odd"], odd), Assign(note["rid"], Standard(EGRESS_RID))}),
         If(h["next"] == 2 && Standard(EGRESS_PORT) == 1, {Drop()})});
    p.UpdateChecksum(tail.IsValid(), tail["sum"], {tail["value"]});
    ExportCase test{p.Build(), {}, {}};
    test.entries.tables = {{"watched", {1}, "watch", {5}}, {"watched", {2}, "watch", {6}}};
    test.entries.multicastGroups = {{7, {{0, 1}, {3, 1}, {0, 2}}}};
    test.entries.mirrorSessions = {{5, 3}, {6, {}, 7}, {9, 4}};
    test.packets = MakeTraffic(test.program, test.entries, {0, 1, 2, 3}, 600);
    return test;
}

ExportCase
MakeOddsAndEndsCase()
{
    ProgramBuilder p("odds");
    const HeaderRef h = p.AddHeader(
        "h",
        {{"version", 4}, {"length", 4}, {"next", 8}, {"a", 3}, {"b", 13}, {"wide", 64}});
    const HeaderRef out = p.AddHeader(
        "results",
        {{"port", 16}, {"first", 16}, {"crc", 32}, {"ccitt", 16}, {"error", 32}, {"time", 32}});
    const HeaderRef more = p.AddHeader("more", {{"value", 8}});
    p.AddState("start")
        .Extract(h)
        .Extract(out)
        .Do({Verify(h["version"] != 1 && h["length"] >= 3, p.Error("Malformed"))})
        .Select({h["next"]})
        .When({1}, "more")
        .When({2}, "accept");
    p.AddState("more").Extract(more);
    const Expr now = p.IngressNanoseconds();
    const ExternRef seen = p.AddDigest("seen", {{"port", 9}, {"b", 13}, {"time", 32}});
    p.Ingress({If(more.IsValid(),
                  {CallExtern(seen, {Standard(INGRESS_PORT), h["b"], Slice(now, 31, 0)})}),
               Assign(out["port"], HashOf(HashAlgorithm::IDENTITY, 16, {Standard(INGRESS_PORT)})),
               Assign(out["first"], HashOf(HashAlgorithm::IDENTITY, 16, {h["b"], h["wide"]})),
               Assign(out["crc"], HashOf(HashAlgorithm::CRC16, 32, {h["a"], h["next"]})),
               Assign(out["ccitt"], HashOf(HashAlgorithm::CRC_CCITT, 16, {h["b"]})),
               Assign(h["b"], 0),
               Assign(Standard(PRIORITY), h["a"]),
               Assign(Standard(EGRESS_SPEC), 2)});
    p.Egress(
        {Assign(out["error"], Standard(PARSER_ERROR)), Assign(out["time"], Slice(now, 39, 8))});
    ExportCase test{p.Build(), {}, {}};
    test.program.parser[0].transitions.pop_back(); // the default, so that there is NoMatch
    test.packets = MakeTraffic(p.Build(), {}, {0, 1, 2, 3}, 400);
    return test;
}

} // namespace ns3::innet

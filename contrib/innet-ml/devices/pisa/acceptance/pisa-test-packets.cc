// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-test-packets.h"

#include "ns3/innet-integer.h"
#include "ns3/pisa-architecture.h"

#include <algorithm>
#include <map>

namespace ns3::innet::pisa
{

namespace
{

constexpr size_t MOST_STATES = 64;    ///< on one way through a parser, which may have loops
constexpr size_t PAYLOAD_BYTES = 24;  ///< after the headers
constexpr size_t LEAST_BYTES = 64;    ///< so that nothing pads the packet
constexpr size_t INTRINSIC_BYTES = 8; ///< of TNA's ig_intr_md

/// Lays out headers as the parser would find them. What is chosen first stays.
class PacketMaker
{
  public:
    PacketMaker(const SwitchDesign& design, const std::vector<uint32_t>& ports, uint64_t seed)
        : m_design(design),
          m_program(*design.program),
          m_ports(ports),
          m_seed(seed),
          m_port(ports[Draw(ports.size())])
    {
    }

    /// @param entry If given, one of @p table, which is hit whatever else was chosen.
    TestPacket Make(const Table* table = nullptr, const TableEntry* entry = nullptr)
    {
        Id state = 0;
        for (size_t step = 0; step < MOST_STATES && state < m_program.parser.size(); ++step)
        {
            state = Visit(m_program.parser[state]);
        }
        const size_t first = m_program.tables.empty() ? 0 : Draw(m_program.tables.size());
        for (size_t i = 0; i < m_program.tables.size(); ++i)
        {
            AimAt(m_program.tables[(first + i) % m_program.tables.size()]);
        }
        // Programs often ask for small numbers, such as a type or a layer.
        for (const auto& [field, at] : m_offsets)
        {
            if (const uint32_t width = m_program.fields[field].type.width; Draw(4) == 0)
            {
                Pin(at, width, Draw(4), Value::Ones(width));
            }
        }
        if (entry != nullptr)
        {
            m_overrules = true;
            AimAt(*table, *entry);
        }
        // The chip puts its own metadata before the packet.
        const size_t added =
            IsTofino(m_program)
                ? INTRINSIC_BYTES + TraitsOf(m_program.architecture).portMetadataBytes
                : 0;
        const size_t end = std::max(m_cursor / 8 + PAYLOAD_BYTES, added + LEAST_BYTES);
        for (const Checksum& checksum : m_program.verifiedChecksums)
        {
            Complete(checksum);
        }
        TestPacket packet{m_port, {}};
        for (size_t byte = added; byte < end; ++byte)
        {
            packet.bytes.push_back(static_cast<uint8_t>(Read(8 * byte, 8)));
        }
        return packet;
    }

  private:
    uint64_t Draw(uint64_t count)
    {
        return SplitMix(m_seed, m_draws++) % count;
    }

    /// A bit that is read before it is pinned is a random one from then on.
    uint64_t Read(size_t at, uint32_t width)
    {
        uint64_t value = 0;
        for (size_t bit = at; bit < at + width; ++bit)
        {
            value = value << 1 | (m_bits.emplace(bit, Draw(2) == 1).first->second ? 1 : 0);
        }
        return value;
    }

    void Pin(size_t at, uint32_t width, const Value& value, const Value& mask)
    {
        for (uint32_t bit = 0; bit < width; ++bit)
        {
            if ((mask.Word(bit / 64) >> bit % 64 & 1) != 0)
            {
                const bool wanted = (value.Word(bit / 64) >> bit % 64 & 1) != 0;
                bool& held = m_bits.emplace(at + width - 1 - bit, wanted).first->second;
                held = m_overrules ? wanted : held;
            }
        }
    }

    void Pin(const Expr& expr, const Value& value, const Value& mask)
    {
        if (const std::optional<size_t> at = Locate(expr))
        {
            Pin(*at, expr.type.width, value, mask);
        }
    }

    /// @return where the first bit of @p expr is, if it is a part of the packet
    std::optional<size_t> Locate(const Expr& expr) const
    {
        if (expr.op == Op::LOOKAHEAD)
        {
            return m_cursor + expr.index;
        }
        if (expr.op == Op::SLICE)
        {
            const std::optional<size_t> whole = Locate(expr.args[0]);
            const size_t above = expr.args[0].type.width - expr.index - expr.type.width;
            return whole ? std::optional(*whole + above) : std::nullopt;
        }
        Id field = expr.op == Op::FIELD ? expr.id : NONE;
        if (expr.op == Op::LAST_FIELD && m_last != NONE &&
            expr.index < m_program.headers[m_last].fields.size())
        {
            field = m_program.headers[m_last].fields[expr.index];
        }
        const auto found = m_offsets.find(field);
        const size_t lanesBefore = expr.op == Op::FIELD ? expr.index : 0;
        return found == m_offsets.end()
                   ? std::nullopt
                   : std::optional(found->second + lanesBefore * expr.type.width);
    }

    void Extract(Id header)
    {
        m_last = header;
        for (const Id id : m_program.headers[header].fields)
        {
            const Field& field = m_program.fields[id];
            if (!field.isVarbit)
            {
                m_offsets[id] = m_cursor;
                m_cursor += size_t{field.type.width} * field.type.lanes;
            }
        }
    }

    void Follow(const Statement& statement)
    {
        if (statement.kind == StatementKind::EXTRACT)
        {
            Extract(statement.id);
        }
        else if (statement.kind == StatementKind::EXTRACT_NEXT)
        {
            const HeaderStack& stack = m_program.stacks[statement.id];
            const Id element =
                stack.elements[std::min(m_depths[statement.id]++, stack.elements.size() - 1)];
            Extract(stack.ofUnions ? m_program.unions[element].members[statement.index] : element);
        }
        else if (statement.kind == StatementKind::ADVANCE && statement.args[0].op == Op::CONSTANT)
        {
            m_cursor += std::min<uint64_t>(statement.args[0].value.Word(), UINT16_MAX / 2);
        }
        else if (statement.kind == StatementKind::VERIFY && statement.args[0].op == Op::EQUAL &&
                 statement.args[0].args[1].op == Op::CONSTANT)
        {
            const std::vector<Expr>& sides = statement.args[0].args;
            Pin(sides[0], sides[1].value, Value::Ones(sides[0].type.width));
        }
    }

    /// @return the next state
    Id Visit(const ParserState& state)
    {
        for (const Statement& statement : state.body)
        {
            Follow(statement);
        }
        if (state.transitions.empty())
        {
            return ACCEPT;
        }
        // The default comes last and mostly ends parsing, so of two draws the earlier counts.
        const size_t one = Draw(state.transitions.size());
        const Transition& taken = state.transitions[std::min(one, Draw(state.transitions.size()))];
        for (size_t key = 0; key < taken.values.size(); ++key)
        {
            Pin(state.keys[key], taken.values[key], taken.masks[key]);
        }
        return taken.next;
    }

    void AimAt(const Table& table)
    {
        const std::vector<const TableEntry*> entries = ListEntries(m_design, table);
        if (!entries.empty() && Draw(8) != 0)
        {
            AimAt(table, *entries[Draw(entries.size())]);
        }
    }

    void AimAt(const Table& table, const TableEntry& entry)
    {
        for (size_t i = 0; i < std::min(entry.keys.size(), table.keys.size()); ++i)
        {
            AimKey(table.keys[i].value, entry.keys[i]);
        }
    }

    void AimKey(const Expr& key, const Match& match)
    {
        const uint32_t width = key.type.width;
        if (key.op == Op::FIELD && m_program.fields[key.id].name == "ingress_port")
        {
            const auto port = std::find(m_ports.begin(), m_ports.end(), match.value.Word());
            m_port = port == m_ports.end() ? m_port : *port;
        }
        else if (match.form == Match::BETWEEN)
        {
            Pin(key, Draw(2) == 0 ? match.value : match.second, Value::Ones(width));
        }
        else
        {
            Pin(key, match.value, match.Mask(width));
        }
    }

    /// Makes an Internet checksum right, if it covers only fields of the packet.
    void Complete(const Checksum& checksum)
    {
        const auto place = m_offsets.find(checksum.field);
        if (place == m_offsets.end() || checksum.algorithm != HashAlgorithm::CSUM16)
        {
            return;
        }
        uint64_t sum = 0;
        size_t position = 0;
        for (const Expr& input : checksum.inputs)
        {
            const std::optional<size_t> at = Locate(input);
            for (uint32_t bit = 0; at && bit < input.type.width; ++bit)
            {
                sum += Read(*at + bit, 1) << (15 - position++ % 16);
            }
        }
        const uint64_t folded = sum == 0 ? 0 : (sum - 1) % UINT16_MAX + 1;
        for (uint32_t bit = 0; bit < 16; ++bit)
        {
            m_bits[place->second + bit] = (folded >> (15 - bit) & 1) == 0;
        }
    }

    const SwitchDesign& m_design;
    const Program& m_program;
    const std::vector<uint32_t>& m_ports;
    uint64_t m_seed;
    uint64_t m_draws = 0;
    uint32_t m_port;
    std::map<size_t, bool> m_bits;  ///< those that are settled, by position
    std::map<Id, size_t> m_offsets; ///< of the fields that are extracted
    std::map<Id, size_t> m_depths;  ///< of the stacks
    size_t m_cursor = 0;            ///< in bits
    bool m_overrules = false;       ///< whether a pin replaces what was chosen
    Id m_last = NONE;               ///< the header that was extracted last
};

} // namespace

std::vector<const TableEntry*>
ListEntries(const SwitchDesign& design, const Table& table)
{
    std::vector<const TableEntry*> entries;
    for (const auto* list : {&table.constEntries, &design.entries.tables})
    {
        for (const TableEntry& entry : *list)
        {
            if (list == &table.constEntries || entry.table == table.name)
            {
                entries.push_back(&entry);
            }
        }
    }
    return entries;
}

std::vector<TestPacket>
MakePacketsForEachEntry(const SwitchDesign& design,
                        const std::vector<uint32_t>& ports,
                        uint64_t seed,
                        const Table& table)
{
    const std::vector<const TableEntry*> entries = ListEntries(design, table);
    std::vector<TestPacket> packets;
    packets.reserve(entries.size());
    for (const TableEntry* entry : entries)
    {
        packets.push_back(PacketMaker(design, ports, seed).Make(&table, entry));
    }
    return packets;
}

TestPacket
MakeTestPacket(const SwitchDesign& design, const std::vector<uint32_t>& ports, uint64_t seed)
{
    return PacketMaker(design, ports, seed).Make();
}

} // namespace ns3::innet::pisa

// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-fit-passes.h"

#include "ns3/innet-integer.h"
#include "ns3/innet-text.h"

#include <algorithm>

namespace ns3::innet::pisa
{
namespace
{

constexpr uint32_t METER_BITS = 128;
constexpr uint32_t HASH_SLICE_BITS = 16;
constexpr uint64_t SELECTOR_WAYS = 4; ///< a whole hash function
constexpr uint32_t LAST_ASKED = 100;  ///< beyond any chip, so that the wait for a stage is short

/// Cuts the controls into units, and finds what each takes of a stage.
class UnitBuilder
{
  public:
    UnitBuilder(const Program& program, const std::vector<bool>& untied, const Target& target)
        : m_program(program),
          m_untied(untied),
          m_target(target),
          m_applies(program.tables.size(), NONE)
    {
    }

    std::vector<Unit> Run()
    {
        AddBlock(m_program.ingress, NONE, 0);
        m_inEgress = true;
        AddBlock(m_program.egress, NONE, 0);
        return std::move(m_units);
    }

  private:
    void AddBlock(const Block& block, Id parent, uint32_t branch)
    {
        for (const Statement& statement : block)
        {
            const auto id = static_cast<Id>(m_units.size());
            Unit unit = MakeUnit(statement);
            unit.parent = parent;
            unit.branch = branch;
            m_units.push_back(std::move(unit));
            AddBlock(statement.body, id, 0);
            for (uint32_t i = 0; i < statement.cases.size(); ++i)
            {
                AddBlock(statement.cases[i].body, id, i + 2);
            }
            AddBlock(statement.otherwise, id, 1);
            m_units[id].end = static_cast<Id>(m_units.size());
        }
    }

    Unit MakeUnit(const Statement& statement)
    {
        Unit unit;
        unit.source = statement.source;
        unit.inEgress = m_inEgress;
        unit.touches = TouchesOf(m_program, statement);
        m_memory.clear();
        m_isHashed = false;
        Touches fed = unit.touches;
        for (const Id action : ActionsOf(m_program, statement))
        {
            const Block& body = m_program.actions[action].body;
            m_byteHashes = 0;
            unit.demand.Add({{{INSTRUCTIONS, body.empty() ? 0U : 1U}}});
            ForEachStatement(body, [&](const Statement& inner) { Attach(inner, unit); });
        }
        if (statement.kind == StatementKind::IF)
        {
            DescribeCondition(statement.args[0], unit);
        }
        else if (statement.kind == StatementKind::CALL)
        {
            DescribeCall(m_program.actions[statement.id], unit);
        }
        else
        {
            NoteLeads(statement, unit);
            fed.erase(fed.begin(), fed.begin() + DescribeTable(statement.id, unit));
        }
        for (const VectorByte& byte : BytesOf(m_program, fed, Touch::MATCH))
        {
            unit.demand.claims.push_back({EXACT_KEY_BYTES, 1, MixBits(byte.id) ^ m_inEgress});
        }
        if (unit.original != NONE)
        {
            unit.demand = {};
            unit.shape.reset();
        }
        return unit;
    }

    /// Notes what has happened by the start of each branch that only some actions lead to.
    void NoteLeads(const Statement& statement, Unit& unit) const
    {
        const Table& table = m_program.tables[statement.id];
        const auto note = [&](uint32_t branch, const std::vector<Id>& actions) {
            Touches& touches = unit.leads[branch] = OwnTouches(m_program, statement);
            for (const Id action : actions)
            {
                const Touches own = TouchesOf(m_program, m_program.actions[action].body);
                touches.insert(touches.end(), own.begin(), own.end());
            }
        };
        for (uint32_t i = 0; i < statement.cases.size(); ++i)
        {
            note(i + 2, statement.cases[i].actions);
        }
        if (statement.kind == StatementKind::APPLY && table.defaultIsConst &&
            table.defaultAction != NONE)
        {
            note(1, {table.defaultAction});
        }
    }

    void DescribeCondition(const Expr& condition, Unit& unit) const
    {
        const uint32_t count =
            m_target.gateway ? PlanGateway(m_program, condition, *m_target.gateway).gateways : 1;
        unit.label = "if " + ToString(m_program, condition);
        unit.isGateway = true;
        unit.demand.Add({{{GATEWAYS, count}, {TABLES, count - 1}}});
    }

    void DescribeCall(const Action& action, Unit& unit) const
    {
        // The compiler builds a table that has no key and computes no address as a ternary one.
        unit.timedAsTcam = !m_isHashed;
        unit.label = action.name.empty() ? m_memory : "action " + action.name;
        if (unit.label.empty() && !action.body.empty())
        {
            const Statement& last = action.body.back();
            unit.label = last.targets.empty() ? ToString(last.kind)
                                              : "set " + ToString(m_program, last.targets[0]);
            unit.label += action.body.size() == 1 ? "" : Concat(" (+", action.body.size() - 1, ")");
        }
        NoteWishes(action.annotations, unit);
    }

    void NoteWishes(const Annotations& annotations, Unit& unit) const
    {
        const uint64_t stage = m_target.stateful ? NumberOf(annotations, "stage", NONE) : NONE;
        unit.firstStage = stage == NONE ? NONE : std::min<uint64_t>(stage, LAST_ASKED);
        unit.priority = NumberOf(annotations, "placement_priority", 0);
    }

    /// @return how many of the unit's touches are those of the key
    ptrdiff_t DescribeTable(Id id, Unit& unit)
    {
        const Table& table = m_program.tables[id];
        unit.label = "table " + table.name;
        unit.source = table.source.line == 0 ? unit.source : table.source;
        unit.table = id;
        NoteWishes(table.annotations, unit);
        if (m_target.stateful)
        {
            unit.original = m_applies[id];
            m_applies[id] = std::min(m_applies[id], static_cast<Id>(m_units.size()));
        }
        unit.ties.push_back({unit.original == NONE ? m_units.size() : unit.original, unit.label});
        const uint64_t data = ActionDataBytes(m_program, table);
        // Wide arguments are mostly words, for which p4c uses about three quarters of the bus.
        const uint64_t bus = m_target.perStage[ACTION_DATA_BYTES];
        const uint64_t taken = data < bus / 4 ? data : std::max(data, std::min(data * 4 / 3, bus));
        unit.demand.Add({{{ACTION_DATA_BYTES, taken}}});
        if (table.profile != NONE)
        {
            AttachProfile(m_program.profiles[table.profile], data, unit);
        }
        if (table.keys.empty())
        {
            unit.timedAsTcam = !m_isHashed;
            return 0;
        }
        const TableShape& shape = unit.shape.emplace(ShapeTable(m_program, id, m_target));
        unit.timedAsTcam = shape.tcamWidth > 0;
        Touches key;
        for (const Key& part : table.keys)
        {
            AddTouches(m_program, part.value, Touch::MATCH, key);
        }
        ClaimKey(BytesOf(m_program, key, Touch::MATCH), shape.tcamWidth, unit);
        return static_cast<ptrdiff_t>(key.size());
    }

    /// Ternary tables with the same key share its way through the crossbar.
    void ClaimKey(const std::vector<VectorByte>& bytes, uint32_t tcamWidth, Unit& unit) const
    {
        uint64_t name = m_inEgress ? 2 : 1;
        for (const VectorByte& byte : bytes)
        {
            name = MixBits(name + byte.id);
        }
        if (tcamWidth == 0)
        {
            unit.demand.Add({{{EXACT_KEY_BYTES, bytes.size()}}});
            return;
        }
        const uint64_t taken = uint64_t{tcamWidth} * m_target.memory.tcamBits / 8;
        unit.demand.Add({{{TERNARY_TABLES, 1}, {TERNARY_KEY_BYTES, taken, name + tcamWidth}}});
    }

    void AttachProfile(const ActionProfile& profile, uint64_t dataBytes, Unit& unit) const
    {
        const uint64_t name = Name("profile " + profile.name);
        const uint64_t blocks = ArrayBlocks(profile.size, dataBytes * 8, m_target.memory);
        unit.demand.Add({{{SRAM_BLOCKS, blocks, name}}});
        unit.hasSelector = !profile.inputs.empty();
        if (unit.hasSelector)
        {
            unit.demand.Add(DemandOfArray({1}, profile.size, name + 1, m_target));
            unit.demand.Add({{{HASH_WAYS, SELECTOR_WAYS, name}}});
        }
    }

    uint64_t Name(const std::string& text) const
    {
        return MixBits(std::hash<std::string>()(text) + (m_inEgress ? 1 : 0));
    }

    /// Gives @p unit the memories and hash units that @p statement uses.
    void Attach(const Statement& statement, Unit& unit)
    {
        unit.exits = unit.exits || statement.kind == StatementKind::EXIT;
        if (!UsesExtern(statement))
        {
            return;
        }
        const Expr& value = statement.args[0];
        const std::string memory = DescribeMemory(m_program, statement);
        m_isHashed = m_isHashed || memory.empty() || Contains(value, Op::FIELD);
        if (!memory.empty())
        {
            AttachMemory(statement, m_memory = memory, unit);
            return;
        }
        ForEachExpr(value, [&](const Expr& expr) {
            if (expr.op == Op::HASH)
            {
                const uint32_t bits = std::min(expr.type.width, statement.targets[0].type.width);
                const uint64_t name = Name(ToString(m_program, expr)) + expr.index + m_units.size();
                // Two hashes of a byte each share a slice.
                const bool shares = bits <= 8 && m_byteHashes++ % 2 == 1;
                unit.demand.Add(
                    {{{HASH_SLICES, shares ? 0 : DivideUp(bits, HASH_SLICE_BITS), name}}});
            }
        });
    }

    void AttachMemory(const Statement& statement, const std::string& memory, Unit& unit)
    {
        DirectArray array{METER_BITS, STATEFUL_ALUS, true};
        uint64_t cells = 0;
        // With no ALU to run on, nothing ties the accesses of a register to one stage.
        bool tied = m_target.stateful.has_value();
        if (const Id reg = RegisterOf(m_program, statement); reg != NONE)
        {
            array = {CellBits(m_program.registers[reg])};
            cells = m_program.registers[reg].size;
            tied = tied && !m_untied[reg];
            unit.isStateful = true;
        }
        else if (statement.kind == StatementKind::COUNT)
        {
            array = {CounterBits(m_program.counters[statement.id]), COUNTER_ALUS};
            cells = m_program.counters[statement.id].size;
            tied = false; // each stage that counts gets a copy, and the driver adds them up
        }
        else
        {
            cells = m_program.meters[statement.id].size;
        }
        const Expr& index = statement.args[0];
        const uint64_t name = Name(memory);
        const auto known = [name](const Claim& claim) { return claim.shared == name; };
        if (index.op != Op::ENTRY &&
            std::none_of(unit.demand.claims.begin(), unit.demand.claims.end(), known))
        {
            unit.demand.Add(DemandOfArray(array, cells, name, m_target));
            if (tied)
            {
                unit.ties.push_back({name, memory});
            }
        }
        if (Contains(index, Op::FIELD))
        {
            const uint64_t bits = std::clamp<uint64_t>(CeilLog2(cells), 1, index.type.width);
            unit.demand.Add({{{HASH_SLICES,
                               DivideUp(bits, HASH_SLICE_BITS),
                               Name(memory + ToString(m_program, index))}}});
        }
    }

    const Program& m_program;          ///< being cut up
    const std::vector<bool>& m_untied; ///< registers whose users need not share a stage
    const Target& m_target;            ///< has the shapes of memories
    std::vector<Unit> m_units;         ///< so far
    std::vector<Id> m_applies;         ///< by table: the first unit that applies it
    bool m_inEgress = false;           ///< the control in hand
    std::string m_memory;              ///< the last that the unit in hand uses
    bool m_isHashed = false;           ///< whether that unit uses a hash slice
    uint32_t m_byteHashes = 0;         ///< those of up to 8 bits in the action in hand
};

} // namespace

std::vector<Unit>
BuildUnits(const Program& program, const std::vector<bool>& untied, const Target& target)
{
    return UnitBuilder(program, untied, target).Run();
}

} // namespace ns3::innet::pisa

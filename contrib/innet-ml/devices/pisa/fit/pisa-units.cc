// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-fit-passes.h"

#include "ns3/innet-integer.h"
#include "ns3/innet-text.h"

#include <algorithm>

namespace ns3::innet::pisa
{
namespace
{

constexpr uint32_t COUNTER_BITS = 128; ///< packets and bytes, 64 bits each
constexpr uint32_t METER_BITS = 128;
constexpr uint32_t HASH_SLICE_BITS = 16;

/// A table is spread over at most this many stages when the target does not say how many it has.
constexpr uint64_t MOST_PIECES = 64;

/// The branches that lead to a unit, outermost first: the unit that chooses, and its choice.
using Branches = std::vector<std::pair<size_t, size_t>>;

/// @return whether no packet takes both
bool
Exclusive(const Branches& a, const Branches& b)
{
    const auto [x, y] = std::mismatch(a.begin(), a.end(), b.begin(), b.end());
    return x != a.end() && y != b.end() && x->first == y->first;
}

/// Cuts the controls into units, as p4c does, and finds what each must come after.
class UnitBuilder
{
  public:
    UnitBuilder(const Program& program, const std::vector<bool>& untied, Fit& fit)
        : m_program(program),
          m_untied(untied),
          m_fit(fit),
          m_users(program.registers.size() + program.counters.size() + program.meters.size()),
          m_addresses(m_users.size())
    {
    }

    std::vector<Unit> Run()
    {
        for (const bool egress : {false, true})
        {
            m_inEgress = egress;
            m_history.assign(m_program.fields.size() + m_program.headers.size(), {});
            m_exits.clear();
            AddBlock(egress ? m_program.egress : m_program.ingress);
        }
        for (const std::vector<size_t>& users : m_users)
        {
            for (size_t i = 0; users.size() > 1 && i < users.size(); ++i)
            {
                m_units[users[i]].after.push_back({users[(i + 1) % users.size()], 0});
            }
        }
        return std::move(m_units);
    }

  private:
    using Earlier = std::pair<size_t, Touch>; ///< a unit, and a touch of it

    void AddBlock(const Block& block)
    {
        for (auto first = block.begin(); first != block.end();)
        {
            if (const auto next = EndOfGroup(m_program, first, block.end()); next != first)
            {
                AddStatements(first, next);
                first = next;
                continue;
            }
            const Statement& statement = *first++;
            const size_t chooser =
                AppliesTable(statement) ? AddTable(statement) : AddSingle(statement);
            m_branches.emplace_back(chooser, 0);
            AddBlock(statement.body);
            ++m_branches.back().second;
            AddBlock(statement.otherwise);
            for (const Case& branch : statement.cases)
            {
                ++m_branches.back().second;
                AddBlock(branch.body);
            }
            m_branches.pop_back();
        }
    }

    /// Makes one unit of statements that run at once.
    void AddStatements(Block::const_iterator first, Block::const_iterator next)
    {
        Unit unit = NewUnit(*first, "");
        unit.touches = TouchesOf(m_program, Block(first, next));
        unit.cost[TABLES] = unit.cost[INSTRUCTIONS] = 1;
        unit.cost[EXACT_KEY_BYTES] = MatchedBytes(unit.touches);
        std::for_each(first, next, [&](const Statement& statement) { Attach(statement, unit); });
        // The compiler builds a table that has no key and computes no address as a ternary one.
        unit.timedAsTcam = !unit.isHashed;
        unit.label = !unit.shared.empty() ? unit.shared : Describe(*first, next - first - 1);
        Add(std::move(unit));
    }

    std::string Describe(const Statement& statement, ptrdiff_t others) const
    {
        const std::string own = statement.targets.empty()
                                    ? ToString(statement.kind)
                                    : "set " + ToString(m_program, statement.targets[0]);
        return others == 0 ? own : Concat(own, " (+", others, ")");
    }

    /// Adds a condition or a call.
    size_t AddSingle(const Statement& statement)
    {
        const bool gateway = statement.kind == StatementKind::IF;
        Unit unit = NewUnit(statement,
                            gateway ? "if " + ToString(m_program, statement.args[0])
                                    : "action " + m_program.actions[statement.id].name);
        unit.touches = TouchesOf(m_program, statement);
        unit.cost[gateway ? GATEWAYS : TABLES] = 1;
        unit.cost[INSTRUCTIONS] = gateway ? 0 : 1;
        unit.cost[EXACT_KEY_BYTES] = MatchedBytes(unit.touches);
        AttachActions(statement, unit);
        unit.timedAsTcam = !gateway && !unit.isHashed;
        return Add(std::move(unit));
    }

    /// Adds a table; one too large for a stage is cut into pieces. @return The last piece.
    size_t AddTable(const Statement& statement)
    {
        const Table& table = m_program.tables[statement.id];
        const Target& target = m_fit.target;
        Unit unit = NewUnit(statement, "table " + table.name);
        unit.source = table.source.line == 0 ? unit.source : table.source;
        unit.touches = TouchesOf(m_program, statement);
        unit.hasSelector =
            table.profile != NONE && !m_program.profiles[table.profile].inputs.empty();
        AttachActions(statement, unit);

        const uint64_t size = std::max<uint64_t>({table.size, table.constEntries.size(), 1});
        const uint64_t most =
            unit.shared.empty() ? std::min<uint64_t>(target.stages, MOST_PIECES) : 1;
        uint64_t pieces = 1;
        while (pieces <= most && FindShortage(PieceCost(statement.id, DivideUp(size, pieces)),
                                              target) != RESOURCE_COUNT)
        {
            ++pieces;
        }
        pieces = pieces > most ? 1 : pieces; // whole, for the placement to refuse
        AddResources(unit.cost, PieceCost(statement.id, DivideUp(size, pieces)));
        unit.timedAsTcam = unit.cost[TERNARY_TABLES] > 0 || table.keys.empty();
        unit.isStateful = unit.isStateful || unit.cost[STATEFUL_ALUS] > 0;

        // An entry is in one piece only, so the pieces are like exclusive branches.
        const size_t first = m_units.size();
        for (uint64_t piece = 0; piece < pieces; ++piece)
        {
            Unit part = unit;
            part.label += pieces == 1 ? "" : Concat(" (", piece + 1, " of ", pieces, ")");
            if (piece > 0)
            {
                part.after.push_back({m_units.size() - 1, 0});
            }
            Add(std::move(part), first);
        }
        return m_units.size() - 1;
    }

    Resources PieceCost(Id table, uint64_t entries) const
    {
        const Target& target = m_fit.target;
        Resources cost = TableCost(m_program, m_program.tables[table], entries, target);
        for (const Counter& counter : m_program.counters)
        {
            if (counter.table == table)
            {
                AddResources(cost, ArrayCost(entries, COUNTER_BITS, COUNTER_ALUS, target));
            }
        }
        for (const Meter& meter : m_program.meters)
        {
            if (meter.table == table)
            {
                AddResources(cost, ArrayCost(entries, METER_BITS, STATEFUL_ALUS, target));
            }
        }
        return cost;
    }

    Unit NewUnit(const Statement& statement, const std::string& label) const
    {
        Unit unit;
        unit.label = label;
        unit.source = statement.source;
        unit.inEgress = m_inEgress;
        return unit;
    }

    void AttachActions(const Statement& statement, Unit& unit)
    {
        for (const Id action : ActionsOf(m_program, statement))
        {
            ForEachStatement(m_program.actions[action].body,
                             [&](const Statement& inner) { Attach(inner, unit); });
        }
    }

    /// Gives @p unit, which is added next, the memories and hash units that @p statement uses.
    void Attach(const Statement& statement, Unit& unit)
    {
        if (statement.kind == StatementKind::EXIT)
        {
            m_exits.push_back(m_units.size());
        }
        if (!UsesExtern(statement))
        {
            return;
        }
        const Expr& address = statement.args[0];
        if (statement.kind == StatementKind::ASSIGN)
        {
            unit.cost[HASH_SLICES] += DivideUp(address.type.width, HASH_SLICE_BITS);
            unit.isHashed = true;
            return;
        }
        unit.isHashed = unit.isHashed || Contains(address, Op::FIELD);
        const Target& target = m_fit.target;
        const size_t counters = m_program.registers.size();
        if (const Id id = RegisterOf(m_program, statement); id != NONE)
        {
            const Register& reg = m_program.registers[id];
            const uint32_t bits = CellBits(reg);
            Share(id,
                  "register " + reg.name,
                  ArrayCost(reg.size, bits, STATEFUL_ALUS, target),
                  address,
                  unit);
            unit.isStateful = true;
        }
        else if (statement.kind == StatementKind::COUNT)
        {
            const Counter& counter = m_program.counters[statement.id];
            Share(counters + statement.id,
                  "counter " + counter.name,
                  ArrayCost(counter.size, COUNTER_BITS, COUNTER_ALUS, target),
                  address,
                  unit);
        }
        else
        {
            const Meter& meter = m_program.meters[statement.id];
            Share(counters + m_program.counters.size() + statement.id,
                  "meter " + meter.name,
                  ArrayCost(meter.size, METER_BITS, STATEFUL_ALUS, target),
                  address,
                  unit);
        }
    }

    /// A memory is in one stage, with all the units that use it.
    void Share(size_t memory,
               const std::string& name,
               const Resources& cost,
               const Expr& address,
               Unit& unit)
    {
        // Its users share the hash slice that carries an index, and the way of its inputs.
        std::vector<Expr>& addresses = m_addresses[memory];
        const size_t known = addresses.size();
        if (Contains(address, Op::FIELD))
        {
            AddDistinct(addresses, address);
        }
        unit.cost[HASH_SLICES] += addresses.size() - known;
        if (!m_users[memory].empty() && addresses.size() == known)
        {
            unit.cost[EXACT_KEY_BYTES] = 0;
        }
        std::vector<size_t>& users = m_users[memory];
        if (users.empty())
        {
            AddResources(unit.cost, cost);
        }
        // With no ALU to run on, nothing ties the accesses of a register to one stage.
        const bool tied = m_fit.target.stateful && (memory >= m_untied.size() || !m_untied[memory]);
        if (users.empty() || (tied && users.back() != m_units.size()))
        {
            users.push_back(m_units.size());
        }
        unit.shared = name;
    }

    /// @param sibling Units from this one on are pieces of the same table.
    size_t Add(Unit unit, size_t sibling = NONE)
    {
        const size_t id = m_units.size();
        const auto precedes = [&](size_t other) {
            return other < std::min(id, sibling) && !Exclusive(m_paths[other], m_branches);
        };
        if (!m_branches.empty())
        {
            unit.after.push_back({m_branches.back().first, 0});
        }
        for (const size_t exit : m_exits)
        {
            if (precedes(exit))
            {
                unit.after.push_back({exit, 0});
            }
        }
        for (const Touch& touch : unit.touches)
        {
            if (touch.use == Touch::IMPLIED)
            {
                continue;
            }
            std::vector<Earlier>& history =
                m_history[touch.field == NONE ? m_program.fields.size() + touch.header
                                              : touch.field];
            for (const auto& [other, earlier] : history)
            {
                if ((touch.Writes() || earlier.Writes()) && touch.Overlaps(earlier) &&
                    precedes(other))
                {
                    unit.after.push_back({other, earlier.Writes() ? 1U : 0U});
                }
            }
            history.emplace_back(id, touch);
        }
        m_units.push_back(std::move(unit));
        m_paths.push_back(m_branches);
        return id;
    }

    const Program& m_program;                    ///< being cut up
    const std::vector<bool>& m_untied;           ///< registers whose users need not share a stage
    Fit& m_fit;                                  ///< has the target
    std::vector<Unit> m_units;                   ///< so far
    std::vector<Branches> m_paths;               ///< of each of them
    Branches m_branches;                         ///< of the next
    bool m_inEgress = false;                     ///< the control in hand
    std::vector<size_t> m_exits;                 ///< its units that can leave it
    std::vector<std::vector<Earlier>> m_history; ///< its touches, by field and then by header
    std::vector<std::vector<size_t>> m_users;    ///< of each register, counter and meter
    std::vector<std::vector<Expr>> m_addresses;  ///< the indices that each of those is given
};

} // namespace

std::vector<Unit>
BuildUnits(const Program& program, const std::vector<bool>& refused, Fit& fit)
{
    return UnitBuilder(program, refused, fit).Run();
}

} // namespace ns3::innet::pisa

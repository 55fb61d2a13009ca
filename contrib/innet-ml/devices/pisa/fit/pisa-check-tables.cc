// SPDX-License-Identifier: GPL-2.0-only

// What one logical table can do; p4c, backends/tofino/bf-p4c: midend/check_unsupported.cpp,
// mau/table_layout.cpp, mau/attached_info.cpp and mau/instruction_selection.cpp.

#include "pisa-fit-passes.h"

#include "ns3/innet-integer.h"
#include "ns3/innet-text.h"

#include <algorithm>
#include <map>

namespace ns3::innet::pisa
{
namespace
{

/// The path by which hashes, random numbers and colours reach an action.
constexpr uint64_t COMPUTED_BITS = 32;

/// Those of 24,576 cells, which p4c places for Tofino 1; it finds no place for 28,000.
constexpr uint64_t METER_MAP_RAMS = 31;

/// @return the bits of hashes and random numbers that the instructions of @p action use
uint64_t
CountComputedBits(const Action& action)
{
    std::vector<Expr> values;
    uint64_t bits = 0;
    ForEachStatement(action.body, [&](const Statement& statement) {
        if (statement.kind != StatementKind::ASSIGN)
        {
            return;
        }
        ForEachExpr(statement.args[0], [&](const Expr& expr) {
            const size_t known = values.size();
            if (expr.op == Op::HASH || expr.op == Op::RANDOM)
            {
                AddDistinct(values, expr);
            }
            const uint32_t width = std::min(expr.type.width, statement.targets[0].type.width);
            bits += values.size() > known ? DivideUp(width, 8) * 8 : 0;
        });
    });
    return bits;
}

/// @return the table, counters and meters of @p statement, which one path can use only once
std::set<std::string>
ListExclusive(const Program& program, const Statement& statement)
{
    std::set<std::string> objects;
    if (AppliesTable(statement))
    {
        objects.insert("table " + program.tables[statement.id].name);
    }
    for (const Id action : ActionsOf(program, statement))
    {
        ForEachStatement(program.actions[action].body, [&](const Statement& inner) {
            if (inner.kind == StatementKind::COUNT || inner.kind == StatementKind::METER)
            {
                objects.insert(DescribeMemory(program, inner));
            }
        });
    }
    return objects;
}

/// @return the unit that runs after @p id and its branches, or NONE
Id
NextUnit(const std::vector<Unit>& units, Id id)
{
    for (; id != NONE; id = units[id].parent)
    {
        const Unit& unit = units[id];
        if (unit.end < units.size() && units[unit.end].parent == unit.parent &&
            units[unit.end].branch == unit.branch && units[unit.end].inEgress == unit.inEgress)
        {
            return unit.end;
        }
    }
    return NONE;
}

/// @return whether p4c makes one of @p a and @p b: the same tables under the same conditions
bool
AreAlike(const std::vector<Unit>& units, Id a, Id b)
{
    if (a == b || a == NONE || b == NONE || units[a].end - a != units[b].end - b)
    {
        return a == b;
    }
    for (Id i = 0; a + i < units[a].end; ++i)
    {
        const Unit& x = units[a + i];
        const Unit& y = units[b + i];
        if ((x.table == NONE && !x.isGateway) || x.label != y.label ||
            (i > 0 && (x.parent - a != y.parent - b || x.branch != y.branch)))
        {
            return false;
        }
    }
    return true;
}

/// A table that is applied in several places is still one table, with one set of successors.
void
CheckSuccessors(const std::vector<Unit>& units, Id id, const SourceLocation& source, Fit& fit)
{
    Id a = units[id].original;
    Id b = id;
    const char* limit = "stage.tables";
    while (a != b && AreAlike(units, a, b) && fit.target.rules.oneNextTable)
    {
        a = NextUnit(units, a);
        b = NextUnit(units, b);
        limit = "rules.one_next_table";
    }
    if (!AreAlike(units, a, b))
    {
        Refuse(fit,
               limit,
               source,
               units[id].label + " is applied in several places, and the same tables must follow "
                                 "it in each; apply it once, or declare it twice");
    }
}

/// An ALU reaches only the rows near it, and a meter needs those for its colours too.
void
CheckMeters(const std::vector<Unit>& units, Fit& fit)
{
    for (const Unit& unit : units)
    {
        for (const Tie& tie : unit.ties)
        {
            const auto isLarge = [&](const Claim& claim) {
                return claim.resource == MAP_RAMS && claim.shared == tie.id &&
                       claim.amount > METER_MAP_RAMS;
            };
            const std::vector<Claim>& claims = unit.demand.claims;
            if (StartsWith(tie.name, "meter ") &&
                std::any_of(claims.begin(), claims.end(), isLarge))
            {
                Refuse(fit,
                       "stage.map_rams",
                       unit.source,
                       Concat(tie.name,
                              " needs more than the ",
                              METER_MAP_RAMS,
                              " map RAMs that one ALU reaches"));
            }
        }
    }
}

class TableChecker
{
  public:
    TableChecker(const Program& program, const Unit& unit, const Statement& statement, Fit& fit)
        : m_program(program),
          m_unit(unit),
          m_actions(ActionsOf(program, statement)),
          m_fit(fit)
    {
    }

    void Run()
    {
        CheckMemories();
        for (const Id action : m_actions)
        {
            if (const uint64_t bits = CountComputedBits(m_program.actions[action]);
                bits > COMPUTED_BITS)
            {
                Fail(Concat("takes ", bits, " bits of hashes and random numbers in one action; ") +
                     Concat("a table gets ", COMPUTED_BITS, ": give each an action of its own"));
            }
        }
        if (m_unit.table != NONE)
        {
            CheckKinds(m_program.tables[m_unit.table]);
            CheckDefault(m_program.tables[m_unit.table]);
            CheckDirects(m_program.tables[m_unit.table]);
        }
        else if (!m_actions.empty())
        {
            CheckCall(m_program.actions[m_actions[0]]);
        }
    }

  private:
    void Fail(const std::string& problem)
    {
        Refuse(m_fit, "stage.tables", m_unit.source, m_unit.label + " " + problem);
    }

    void CheckKinds(const Table& table)
    {
        const auto count = [&](MatchKind kind) {
            return std::count_if(table.keys.begin(), table.keys.end(), [kind](const Key& key) {
                return key.kind == kind;
            });
        };
        if (FindAnnotation(table.annotations, "applied_in_operand") != nullptr)
        {
            Fail("is applied in an operand of && or ||; give it an if of its own");
        }
        const ptrdiff_t prefixes = count(MatchKind::LPM);
        if (prefixes > 0 && prefixes + count(MatchKind::EXACT) + (prefixes > 1 ? 1 : 0) !=
                                static_cast<ptrdiff_t>(table.keys.size()))
        {
            Fail("has an lpm key beside another that is not exact; make it ternary");
        }
    }

    /// A hash reaches an action only on a hit. With no key and nothing to choose, a table always
    /// hits.
    void CheckDefault(const Table& table)
    {
        const bool alwaysHits =
            table.keys.empty() ? table.actions.size() == 1 && ActionDataBytes(m_program, table) == 0
                               : m_unit.shape && m_unit.shape->indexable;
        for (const Id id : alwaysHits || m_unit.original != NONE ? std::vector<Id>() : m_actions)
        {
            const Action& action = m_program.actions[id];
            ForEachStatement(action.body, [&](const Statement& statement) {
                if ((id == table.defaultAction || table.keys.empty()) && UsesExtern(statement) &&
                    (statement.kind == StatementKind::ASSIGN ||
                     Contains(statement.args[0], Op::FIELD)))
                {
                    Fail("can run " + action.name +
                         " on a miss, but a hash, a random number or a computed index needs a hit");
                }
            });
        }
    }

    /// A call that needs a hash is built as a table that always hits, and so has no memory.
    void CheckCall(const Action& action)
    {
        bool hashes = false;
        const Expr* constant = nullptr;
        for (const Statement& statement : action.body)
        {
            const bool assigns = statement.kind == StatementKind::ASSIGN;
            hashes = hashes ||
                     (UsesExtern(statement) && (assigns || Contains(statement.args[0], Op::FIELD)));
            const Expr* value = assigns ? &Unwrap(statement.args[0]) : nullptr;
            for (size_t i = 0; assigns && value->op >= Op::ADD && value->op <= Op::BIT_XOR &&
                               i < value->args.size();
                 ++i)
            {
                const Expr& operand = value->args[i];
                const bool large = operand.op == Op::CONSTANT && !IsSmallConstant(operand);
                constant = large && !UsesExtern(statement) ? &operand : constant;
            }
        }
        if (hashes && constant != nullptr)
        {
            Fail("needs both a hash unit and memory for the constant " +
                 ToString(m_program, *constant) +
                 ", which a table without a key cannot have; give each an action of its own");
        }
    }

    /// An entry has no bit that says whether its direct counter, meter or register is to run.
    void CheckDirects(const Table& table)
    {
        std::map<std::string, std::set<Id>> users;
        size_t onHit = 0;
        for (const Id action : table.actions)
        {
            if (std::count(table.defaultOnly.begin(), table.defaultOnly.end(), action) > 0)
            {
                continue;
            }
            ++onHit;
            ForEachStatement(m_program.actions[action].body, [&](const Statement& statement) {
                if (const std::string memory = DescribeMemory(m_program, statement);
                    !memory.empty() && statement.args[0].op == Op::ENTRY)
                {
                    users[memory].insert(action);
                }
            });
        }
        for (const auto& [memory, actions] : users)
        {
            if (actions.size() < onHit)
            {
                Fail("runs its direct " + memory +
                     " in only some actions; all that an entry can have must");
            }
        }
    }

    /// A table has one address for a counter, and one for a register, a meter or a selector.
    void CheckMemories()
    {
        std::array<const Statement*, 2> users{};
        for (const Id action : m_actions)
        {
            ForEachStatement(m_program.actions[action].body, [&](const Statement& statement) {
                const std::string memory = DescribeMemory(m_program, statement);
                const Statement*& first = users[statement.kind == StatementKind::COUNT ? 1 : 0];
                first = first == nullptr && !memory.empty() ? &statement : first;
                if (memory.empty() || first == &statement)
                {
                    return;
                }
                const Expr& a = first->args[0];
                const Expr& b = statement.args[0];
                if (const std::string other = DescribeMemory(m_program, *first); other != memory)
                {
                    Fail("uses " + other + " and " + memory + ", and has one address for both");
                }
                else if ((Contains(a, Op::FIELD) || Contains(b, Op::FIELD)) && !SameExpr(a, b))
                {
                    Fail(Concat("indexes ", memory, " by both ", ToString(m_program, a), " and ") +
                         ToString(m_program, b) + "; its actions must agree on a computed index");
                }
            });
        }
    }

    const Program& m_program;  ///< being checked
    const Unit& m_unit;        ///< the table in hand
    std::vector<Id> m_actions; ///< its actions
    Fit& m_fit;                ///< takes the violations
};

} // namespace

void
CheckHashLists(const Program& program, Fit& fit)
{
    std::map<Id, const Expr*> first;
    const auto check = [&](const Statement& statement) {
        for (const Expr& arg : statement.args)
        {
            ForEachExpr(arg, [&](const Expr& expr) {
                if (expr.op != Op::HASH ||
                    static_cast<HashAlgorithm>(expr.id) != HashAlgorithm::UNIT)
                {
                    return;
                }
                const std::vector<Expr>& list =
                    first.emplace(expr.index, &expr).first->second->args;
                if (!std::equal(list.begin(),
                                list.end(),
                                expr.args.begin(),
                                expr.args.end(),
                                SameExpr))
                {
                    Refuse(fit,
                           "stage.hash_slices",
                           statement.source,
                           "hash " + program.hashes[expr.index].name +
                               " is given different lists of fields; declare one for each");
                }
            });
        }
    };
    ForEachReachable(program, program.ingress, check);
    ForEachReachable(program, program.egress, check);
}

void
CheckTables(const Program& program, const std::vector<Unit>& units, Fit& fit)
{
    Id id = 0;
    std::map<std::string, std::vector<Id>> users;
    const auto check = [&](const Statement& statement) {
        TableChecker(program, units[id], statement, fit).Run();
        if (units[id].original != NONE && AreExclusive(units, units[id].original, id))
        {
            CheckSuccessors(units, id, statement.source, fit);
        }
        for (const std::string& object : ListExclusive(program, statement))
        {
            const auto meets = [&](Id other) { return !AreExclusive(units, other, id); };
            std::vector<Id>& earlier = users[object];
            if (std::any_of(earlier.begin(), earlier.end(), meets))
            {
                Refuse(fit,
                       "rules.one_access",
                       statement.source,
                       object + " is used twice on one path; a packet can meet it once");
            }
            earlier.push_back(id);
        }
        ++id;
    };
    ForEachStatement(program.ingress, check);
    ForEachStatement(program.egress, check);
    CheckMeters(units, fit);
}

} // namespace ns3::innet::pisa

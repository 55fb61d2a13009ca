// SPDX-License-Identifier: GPL-2.0-only

// What a parser can do with fields; p4c, backends/tofino/bf-p4c/parde:
// check_parser_multi_write.cpp and allocate_parser_match_register.cpp.

#include "pisa-fit-passes.h"

#include "ns3/innet-integer.h"
#include "ns3/innet-text.h"

#include <algorithm>
#include <map>

namespace ns3::innet::pisa
{
namespace
{

/// The key registers hold whole bytes, from the state that extracts them to the last that tests
/// them.
void
CheckSelects(const Program& program, const Side& side, Fit& fit)
{
    std::vector<Touches> held(program.parser.size()); // when each state starts
    for (auto id = side.states.rbegin(); id != side.states.rend(); ++id)
    {
        const ParserState& state = program.parser[*id];
        Touches keys;
        uint64_t bytes = 0;
        for (const Expr& key : state.keys)
        {
            AddTouches(program, key, Touch::MATCH, keys);
            bytes += Contains(key, Op::FIELD) ? 0 : DivideUp(key.type.width, 8);
        }
        uint64_t most = BytesOf(program, keys, Touch::MATCH).size();
        Touches all = keys;
        for (const Transition& way : state.transitions)
        {
            const Touches later = way.next < held.size() ? held[way.next] : Touches();
            Touches both = keys;
            both.insert(both.end(), later.begin(), later.end());
            most = std::max<uint64_t>(most, BytesOf(program, both, Touch::MATCH).size());
            all.insert(all.end(), later.begin(), later.end());
        }
        if (const uint32_t limit = fit.target.parser->keyBits / 8; bytes + most > limit)
        {
            Refuse(
                fit,
                "parser.key_bits",
                state.source,
                Concat("parser state ", state.name, " selects on ", bytes + most, " bytes, ") +
                    Concat("with those kept for later states; ", fit.target.name, " has ", limit));
            continue;
        }
        std::set<Id> extracted;
        ForEachStatement(state.body, [&](const Statement& statement) {
            const std::vector<Id> headers = HeadersMadeValid(program, statement);
            extracted.insert(headers.begin(), headers.end());
        });
        std::set<std::pair<Id, uint32_t>> seen;
        for (const Touch& touch : all)
        {
            if (touch.field != NONE && IsOnWire(program, touch.field) &&
                extracted.count(touch.header) == 0 && seen.emplace(touch.field, touch.low).second)
            {
                held[*id].push_back(touch);
            }
        }
    }
}

/// @return whether setting the bits of @p later over those of @p earlier gives @p later
bool
Absorbs(const Expr& later, const Expr& earlier)
{
    if (later.op == Op::CONSTANT && earlier.op == Op::CONSTANT && later.type.width <= 64)
    {
        return (earlier.value.Word() & ~later.value.Word()) == 0;
    }
    return (earlier.op == Op::CONSTANT && earlier.value == Value(0)) ||
           (later.op == Op::CONSTANT && later.value == Value::Ones(later.type.width)) ||
           later.op == Op::BIT_OR || later.op == Op::LOGICAL_OR || SameExpr(later, earlier);
}

/// Checks the assignments to one field that the stages or the deparser read.
class RewriteChecker
{
  public:
    RewriteChecker(const Program& program, const Side& side, Fit& fit)
        : m_program(program),
          m_side(side),
          m_fit(fit)
    {
    }

    /// @param last By state: its last assignment to the field.
    void Run(const std::map<Id, const Statement*>& last)
    {
        std::vector<std::set<const Statement*>> next(m_program.parser.size());
        std::vector<bool> always(m_program.parser.size());
        for (auto id = m_side.states.rbegin(); id != m_side.states.rend(); ++id)
        {
            bool onAllPaths = true;
            for (const Transition& way : m_program.parser[*id].transitions)
            {
                onAllPaths = onAllPaths && way.next < always.size() && always[way.next];
                if (way.next < next.size() && way.next != *id)
                {
                    next[*id].insert(next[way.next].begin(), next[way.next].end());
                }
            }
            const auto own = last.find(*id);
            always[*id] = onAllPaths || own != last.end();
            if (own != last.end())
            {
                Compare(*own->second, next[*id], onAllPaths);
                next[*id] = {own->second};
            }
        }
    }

  private:
    void Compare(const Statement& first, const std::set<const Statement*>& later, bool always)
    {
        const auto absorbs = [&](const Statement* other) {
            return Absorbs(other->args[0], first.args[0]);
        };
        // Where every path writes again the first write is dead, and the compiler drops it.
        if (!always && !std::all_of(later.begin(), later.end(), absorbs))
        {
            const std::string where = ToString(first.source);
            m_fit.notices.push_back(
                Concat(where, where.empty() ? "" : ": ", "the parser writes ") +
                Concat(ToString(m_program, first.targets[0]), " again in a later state, where ") +
                Concat(m_fit.target.name, " can only set more bits; p4c warns of this too"));
        }
    }

    const Program& m_program; ///< being checked
    const Side& m_side;       ///< whose parser is in hand
    Fit& m_fit;               ///< takes the notices
};

} // namespace

void
CheckParserFields(const Program& program, const Side& side, Fit& fit)
{
    CheckSelects(program, side, fit);
    // Other fields stand for the parser's counter and checksum units.
    std::vector<bool> leaves = side.kept;
    for (const Touch& touch : TouchesOf(program, ControlOf(program, side)))
    {
        if (touch.field != NONE && !touch.Writes())
        {
            leaves[touch.field] = true;
        }
    }
    std::map<Id, std::map<Id, const Statement*>> writes;
    for (const Id state : side.states)
    {
        ForEachStatement(program.parser[state].body, [&](const Statement& statement) {
            if (statement.kind == StatementKind::IF && IsComparison(statement.args[0].op) &&
                statement.args[0].args[0].type.width > 1)
            {
                Refuse(fit,
                       "parser",
                       statement.source,
                       Concat("the parser of ", fit.target.name, " compares only in a select"));
            }
            if (statement.kind == StatementKind::ADVANCE && statement.args[0].op != Op::CONSTANT)
            {
                Refuse(fit,
                       "parser",
                       statement.source,
                       Concat("the parser of ", fit.target.name, " advances only by a constant; ") +
                           "select a state for each length");
            }
            if (statement.kind != StatementKind::ASSIGN || Contains(statement.args[0], Op::HASH))
            {
                return;
            }
            const Id field = Unwrap(statement.targets[0]).id;
            const Expr& value = Unwrap(statement.args[0]);
            if (!leaves[field] && program.headers[program.fields[field].header].isMetadata)
            {
                return;
            }
            if (value.op >= Op::ADD && value.op <= Op::MAXIMUM)
            {
                Refuse(fit,
                       "parser",
                       statement.source,
                       Concat("the parser computes ", ToString(program, value), "; on ") +
                           fit.target.name + " it only copies bits and sets constants");
            }
            if (statement.targets[0].op == Op::FIELD && !fit.target.parser->overwrites)
            {
                writes[field][state] = &statement;
            }
        });
    }
    for (const auto& [field, last] : writes)
    {
        if (last.size() > 1)
        {
            RewriteChecker(program, side, fit).Run(last);
        }
    }
}

} // namespace ns3::innet::pisa

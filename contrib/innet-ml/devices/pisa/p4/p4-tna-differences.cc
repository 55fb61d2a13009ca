// SPDX-License-Identifier: GPL-2.0-only

// Where a Tofino would not compute what the engine does: each case is made good, or refused.

#include "p4-layout.h"

#include "ns3/innet-text.h"
#include "ns3/pisa-expressions.h"
#include "ns3/pisa-rewrite.h"
#include "ns3/pisa-touches.h"

#include <algorithm>

namespace ns3::innet
{

using namespace pisa;

namespace
{

Touches
TouchesOfAll(const Program& program)
{
    Touches all = TouchesOfUpdates(program);
    const auto add = [&](const Block& block) {
        const Touches more = TouchesOf(program, block);
        all.insert(all.end(), more.begin(), more.end());
    };
    add(program.ingress);
    add(program.egress);
    for (const ParserState& state : program.parser)
    {
        add(state.body);
    }
    return all;
}

bool
Writes(const Touches& touches, Id field)
{
    return std::any_of(touches.begin(), touches.end(), [field](const Touch& touch) {
        return touch.field == field && touch.use == Touch::WRITE;
    });
}

void
RefuseOtherUnits(const P4Layout& layout, const Touches& touches)
{
    constexpr const char* TIME = "counts nanoseconds, not microseconds";
    constexpr const char* SHORT_TIME = "counts nanoseconds, in 18 bits on Tofino 1";
    constexpr const char* DEPTH = "counts buffer cells, not packets";
    for (const auto& [field, difference] :
         {std::pair(INGRESS_GLOBAL_TIMESTAMP, TIME),
          std::pair(EGRESS_GLOBAL_TIMESTAMP, TIME),
          std::pair(ENQ_TIMESTAMP, SHORT_TIME),
          std::pair(DEQ_TIMEDELTA, SHORT_TIME),
          std::pair(ENQ_QDEPTH, DEPTH),
          std::pair(DEQ_QDEPTH, DEPTH),
          std::pair(PACKET_LENGTH, "has it only in egress, with the FCS and our own headers")})
    {
        if (Reads(touches, field))
        {
            RefuseFeature(layout,
                          Concat(FieldName(layout.program, field),
                                 ": the chip ",
                                 difference,
                                 "; export for bmv2, or do without it"));
        }
    }
    if (Writes(touches, PRIORITY))
    {
        RefuseFeature(layout, "a priority: the chip's queues have none until they are configured");
    }
}

void
RefusePaddedHashes(P4Layout& layout)
{
    ForEachRoot(layout.program, [&](const Expr& root) {
        ForEachExpr(root, [&](const Expr& expr) {
            if (expr.op != Op::HASH)
            {
                return;
            }
            uint32_t bits = 0;
            for (const Expr& input : expr.args)
            {
                bits += input.type.width;
            }
            const auto algorithm = static_cast<HashAlgorithm>(expr.id);
            const std::string what =
                Concat("the hash ", ToString(algorithm), " of ", bits, " bits");
            if (bits % 8 != 0)
            {
                RefuseFeature(layout,
                              what + ": v1model pads its input to whole bytes, and the chip does "
                                     "not; widen a field");
            }
            if (algorithm == HashAlgorithm::IDENTITY && bits > 64)
            {
                RefuseFeature(layout,
                              what + ": v1model takes the first 64, and the chip the last; give "
                                     "it at most 64");
            }
        });
    });
}

/// The chip drops a packet that matches no transition; the engine stops parsing and goes on.
void
AcceptWhatMatchesNothing(Program& program)
{
    for (ParserState& state : program.parser)
    {
        const auto isDefault = [](const Transition& way) {
            return way.values.empty() && way.valueSet == NONE;
        };
        if (std::none_of(state.transitions.begin(), state.transitions.end(), isDefault))
        {
            state.transitions.emplace_back();
        }
    }
}

/// The engine clears a header that it makes valid, and the chip does not.
void
ClearUnwrittenFields(Program& program, const Touches& touches)
{
    std::set<Id> filled; // by the parser, or from another header
    for (const HeaderStack& stack : program.stacks)
    {
        for (const Id element : stack.elements)
        {
            const std::vector<Id> headers =
                stack.ofUnions ? program.unions[element].members : std::vector{element};
            filled.insert(headers.begin(), headers.end());
        }
    }
    const auto note = [&](const Statement& statement) {
        if (statement.kind == StatementKind::EXTRACT ||
            statement.kind == StatementKind::COPY_HEADER)
        {
            filled.insert(statement.id);
        }
    };
    for (const ParserState& state : program.parser)
    {
        ForEachStatement(state.body, note);
    }
    ForEachReachable(program, program.ingress, note);
    ForEachReachable(program, program.egress, note);
    ExpandControls(program, [&](Statement& statement, Block& out) {
        out.push_back(statement);
        if (statement.kind != StatementKind::SET_VALID || filled.count(statement.id) != 0)
        {
            return;
        }
        for (const Id field : program.headers[statement.id].fields)
        {
            if (!Writes(touches, field) && !program.fields[field].isVarbit)
            {
                out.push_back(MakeAssign(FieldExpr(program, field),
                                         MakeConstant(0, program.fields[field].type),
                                         statement.source));
            }
        }
    });
}

/// Follows the paths through ingress that one switch's entries allow.
class DestinationFinder
{
  public:
    DestinationFinder(const Program& program, const Entries& entries)
        : m_program(program),
          m_entries(entries)
    {
    }

    bool CanEndWithNone()
    {
        return Follow(m_program.ingress) || m_exits;
    }

  private:
    /// @return whether a packet with no destination can still have none after @p block
    bool Follow(const Block& block)
    {
        return std::all_of(block.begin(), block.end(), [this](const Statement& statement) {
            return Follow(statement);
        });
    }

    bool Follow(const Statement& statement)
    {
        switch (statement.kind)
        {
        case StatementKind::EXIT:
            m_exits = true;
            return false;
        case StatementKind::DROP:
            return false;
        case StatementKind::CALL:
            return Follow(m_program.actions[statement.id].body);
        case StatementKind::IF: {
            const bool taken = Follow(statement.body);
            return Follow(statement.otherwise) || taken;
        }
        case StatementKind::APPLY:
        case StatementKind::SWITCH:
            return FollowTable(statement);
        default:
            return std::none_of(statement.targets.begin(),
                                statement.targets.end(),
                                [](const Expr& target) {
                                    const Expr& whole = Unwrap(target);
                                    return whole.op == Op::FIELD &&
                                           (whole.id == EGRESS_SPEC || whole.id == MCAST_GRP);
                                });
        }
    }

    bool FollowTable(const Statement& statement)
    {
        const Table& table = m_program.tables[statement.id];
        std::set<std::string> onHit;
        std::set<std::string> onMiss = {
            table.defaultAction == NONE ? "" : m_program.actions[table.defaultAction].name};
        std::set<std::string> members;
        for (const ProfileMember& member : m_entries.members)
        {
            if (table.profile != NONE && member.profile == m_program.profiles[table.profile].name)
            {
                members.insert(member.action);
            }
        }
        for (const TableEntry& entry : table.constEntries)
        {
            onHit.insert(entry.action);
        }
        for (const TableEntry& entry : m_entries.tables)
        {
            if (entry.table == table.name && !entry.action.empty())
            {
                onHit.insert(entry.action);
            }
        }
        onHit.insert(members.begin(), members.end());
        for (const TableEntry& entry : m_entries.defaults)
        {
            if (entry.table == table.name)
            {
                onMiss = entry.action.empty() ? members : std::set{entry.action};
            }
        }
        bool open = false;
        for (const std::set<std::string>* names : {&onHit, &onMiss})
        {
            for (const std::string& name : *names)
            {
                open = FollowAction(statement, name, names == &onHit) || open;
            }
        }
        return open;
    }

    /// Follows the action called @p name, if there is one, and the branch that comes after it.
    bool FollowAction(const Statement& apply, const std::string& name, bool hit)
    {
        const Block* next =
            hit && apply.kind == StatementKind::APPLY ? &apply.body : &apply.otherwise;
        for (const Id id : m_program.tables[apply.id].actions)
        {
            if (m_program.actions[id].name != name)
            {
                continue;
            }
            if (!Follow(m_program.actions[id].body))
            {
                return false;
            }
            for (const Case& branch : apply.cases)
            {
                const auto& ids = branch.actions;
                next = std::find(ids.begin(), ids.end(), id) != ids.end() ? &branch.body : next;
            }
        }
        return Follow(*next);
    }

    const Program& m_program; ///< followed
    const Entries& m_entries; ///< say which actions can run
    bool m_exits = false;     ///< whether a packet can leave ingress early with no destination
};

} // namespace

void
MatchEngineOnTna(P4Layout& layout)
{
    const Touches touches = TouchesOfAll(layout.program);
    RefuseOtherUnits(layout, touches);
    RefusePaddedHashes(layout);
    AcceptWhatMatchesNothing(layout.program);
    ClearUnwrittenFields(layout.program, touches);
}

bool
CanLackDestination(const Program& program, const Entries& entries)
{
    return DestinationFinder(program, entries).CanEndWithNone();
}

} // namespace ns3::innet

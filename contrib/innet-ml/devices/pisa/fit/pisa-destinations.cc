// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-lowering.h"
#include "pisa-rewrite.h"
#include "pisa-touches.h"

#include "ns3/pisa-expressions.h"

#include <algorithm>

namespace ns3::innet::pisa
{
namespace
{

/// What some path through ingress has said about where the packet goes.
struct Destinations
{
    bool dropped = false; ///< a drop
    bool port = false;    ///< egress_spec
    bool group = false;   ///< mcast_grp
    bool undone = false;  ///< a port or group after a drop
    bool both = false;    ///< a port and a group

    void Add(const Destinations& other)
    {
        dropped = dropped || other.dropped;
        port = port || other.port;
        group = group || other.group;
        undone = undone || other.undone;
        both = both || other.both;
    }
};

/// Notes a write to @p target by @p statement.
void
NoteDestination(const Statement& statement, const Expr& target, Destinations& seen)
{
    const Expr& whole = Unwrap(target);
    if (whole.op != Op::FIELD || (whole.id != EGRESS_SPEC && whole.id != MCAST_GRP))
    {
        return;
    }
    const bool isPort = whole.id == EGRESS_SPEC;
    const bool clears = statement.kind == StatementKind::ASSIGN && target.op == Op::FIELD &&
                        statement.args[0].op == Op::CONSTANT &&
                        statement.args[0].value == Value(isPort ? DROP_PORT : 0);
    (isPort ? seen.port : seen.group) = !clears;
    seen.undone = seen.undone || (seen.dropped && !clears);
    seen.both = seen.port && seen.group;
}

/// @param exits Takes what holds where a path leaves ingress early.
Destinations
FollowDestinations(const Program& program,
                   const Block& block,
                   Destinations seen,
                   Destinations& exits)
{
    for (const Statement& statement : block)
    {
        if (statement.kind == StatementKind::DROP)
        {
            seen = {true, false, false, seen.undone, false};
        }
        else if (statement.kind == StatementKind::EXIT)
        {
            exits.Add(seen);
        }
        for (const Expr& target : statement.targets)
        {
            NoteDestination(statement, target, seen);
        }
        Destinations before = seen;
        for (const Id action : ActionsOf(program, statement))
        {
            before.Add(FollowDestinations(program, program.actions[action].body, seen, exits));
        }
        seen = FollowDestinations(program, statement.body, before, exits);
        seen.Add(FollowDestinations(program, statement.otherwise, before, exits));
        for (const Case& branch : statement.cases)
        {
            seen.Add(FollowDestinations(program, branch.body, before, exits));
        }
    }
    return seen;
}

} // namespace

bool
AppendToIngress(Program& program, const Block& epilogue)
{
    bool complete = true;
    ExpandStatements(program.ingress, [&](Statement& statement, Block& out) {
        for (const Id action : ActionsOf(program, statement))
        {
            ForEachStatement(program.actions[action].body, [&](const Statement& inner) {
                complete = complete && inner.kind != StatementKind::EXIT;
            });
        }
        if (statement.kind == StatementKind::EXIT)
        {
            out.insert(out.end(), epilogue.begin(), epilogue.end());
        }
        out.push_back(std::move(statement));
    });
    program.ingress.insert(program.ingress.end(), epilogue.begin(), epilogue.end());
    return complete;
}

ChipDestinations
SeparateDestinations(Program& program)
{
    Destinations exits;
    Destinations seen = FollowDestinations(program, program.ingress, {}, exits);
    seen.Add(exits);
    const Touches touches = TouchesOf(program, program.ingress);
    ChipDestinations result;
    result.dropCanBeUndone =
        seen.undone || Reads(touches, EGRESS_SPEC) || Reads(touches, MCAST_GRP);
    const Statement noPort = MakeAssign(Standard(EGRESS_SPEC), MakeConstant(DROP_PORT, 9), {});
    if (result.dropCanBeUndone)
    {
        ExpandIngress(program, [&](Statement& statement, Block& out) {
            out.push_back(statement);
            if (statement.kind == StatementKind::DROP)
            {
                out.push_back(noPort);
                out.push_back(MakeAssign(Standard(MCAST_GRP), MakeConstant(0, 16), {}));
            }
        });
    }
    if (seen.both)
    {
        result.complete =
            AppendToIngress(program, {MakeIf(Standard(MCAST_GRP) != 0, {noPort}, {}, {})});
    }
    return result;
}

} // namespace ns3::innet::pisa

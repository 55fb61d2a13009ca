// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-reachable.h"

namespace ns3::innet::pisa
{

void
ForEachReachable(const Program& program,
                 const Block& block,
                 const std::function<void(const Statement&)>& visit)
{
    ForEachStatement(block, [&](const Statement& statement) {
        visit(statement);
        for (const Id action : ActionsOf(program, statement))
        {
            ForEachStatement(program.actions[action].body, visit);
        }
    });
}

std::vector<Id>
ActionsOf(const Program& program, const Statement& statement)
{
    if (statement.kind == StatementKind::CALL)
    {
        return {statement.id};
    }
    return AppliesTable(statement) ? program.tables[statement.id].actions : std::vector<Id>();
}

bool
AppliesTable(const Statement& statement)
{
    return statement.kind == StatementKind::APPLY || statement.kind == StatementKind::SWITCH;
}

} // namespace ns3::innet::pisa

// SPDX-License-Identifier: GPL-2.0-only

#include "source-passes.h"

namespace ns3::innet::pisa::source
{

void
ForEachBlock(Program& program, const std::function<void(Block&)>& visit)
{
    for (ParserState& state : program.parser)
    {
        visit(state.body);
    }
    for (Action& action : program.actions)
    {
        visit(action.body);
    }
    for (RegisterAction& action : program.registerActions)
    {
        visit(action.body);
    }
    for (Block* block :
         {&program.ingress, &program.egress, &program.ingressDeparser, &program.egressDeparser})
    {
        visit(*block);
    }
}

void
EditStatements(Block& block, const std::function<void(Statement&)>& visit)
{
    for (Statement& statement : block)
    {
        visit(statement);
        EditStatements(statement.body, visit);
        EditStatements(statement.otherwise, visit);
        for (Case& branch : statement.cases)
        {
            EditStatements(branch.body, visit);
        }
    }
}

void
EditExpressions(Program& program, const std::function<void(Expr&, bool)>& visit)
{
    const auto visitAll = [&](std::vector<Expr>& list, bool areTargets) {
        for (Expr& expr : list)
        {
            visit(expr, areTargets);
        }
    };
    ForEachBlock(program, [&](Block& block) {
        EditStatements(block, [&](Statement& statement) {
            visitAll(statement.targets, true);
            visitAll(statement.args, false);
        });
    });
    for (ParserState& state : program.parser)
    {
        visitAll(state.keys, false);
    }
    for (Table& table : program.tables)
    {
        for (Key& key : table.keys)
        {
            visit(key.value, false);
        }
    }
    for (ActionProfile& profile : program.profiles)
    {
        visitAll(profile.inputs, false);
    }
    for (auto* list : {&program.verifiedChecksums, &program.updatedChecksums})
    {
        for (Checksum& checksum : *list)
        {
            visit(checksum.condition, false);
            visitAll(checksum.inputs, false);
        }
    }
}

std::vector<bool>
FindVariables(const Program& program, const std::set<Id>& locals)
{
    std::vector<bool> variables;
    variables.reserve(program.fields.size());
    for (const Field& field : program.fields)
    {
        variables.push_back(locals.count(field.header) != 0);
    }
    for (const Meter& meter : program.meters)
    {
        if (meter.result != NONE)
        {
            variables[meter.result] = false;
        }
    }
    for (const auto* list : {&program.verifiedChecksums, &program.updatedChecksums})
    {
        for (const Checksum& checksum : *list)
        {
            variables[checksum.field] = false;
        }
    }
    return variables;
}

} // namespace ns3::innet::pisa::source

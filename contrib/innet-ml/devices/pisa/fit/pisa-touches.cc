// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-touches.h"

#include "pisa-rewrite.h"

#include <algorithm>

namespace ns3::innet::pisa
{
namespace
{

void
TouchHeader(const Program& program, Id header, Touch::Use validity, Touch::Use fields, Touches& out)
{
    out.push_back({NONE, header, validity});
    for (const Id field : program.headers[header].fields)
    {
        out.push_back({field, header, fields});
    }
}

void
TouchStack(const Program& program, const HeaderStack& stack, Touches& out)
{
    for (const Touch::Use use : {Touch::OPERAND, Touch::WRITE})
    {
        for (const Id element : stack.elements)
        {
            for (const Id header :
                 stack.ofUnions ? program.unions[element].members : std::vector<Id>{element})
            {
                TouchHeader(program, header, use, use, out);
            }
        }
    }
}

void
TouchTable(const Program& program, Id id, Touches& out)
{
    const Table& table = program.tables[id];
    for (const Key& key : table.keys)
    {
        AddTouches(program, key.value, Touch::MATCH, out);
    }
    if (table.profile != NONE)
    {
        for (const Expr& input : program.profiles[table.profile].inputs)
        {
            AddTouches(program, input, Touch::MATCH, out);
        }
    }
    for (const Meter& meter : program.meters)
    {
        if (meter.table == id && meter.result != NONE)
        {
            AddTouches(program, FieldExpr(program, meter.result), Touch::WRITE, out);
        }
    }
}

/// Adds what a statement touches without naming it in an expression.
void
TouchObjects(const Program& program, const Statement& statement, Touches& out)
{
    switch (statement.kind)
    {
    case StatementKind::APPLY:
    case StatementKind::SWITCH:
        TouchTable(program, statement.id, out);
        break;
    case StatementKind::DROP:
        out.push_back({EGRESS_SPEC, 0, Touch::IMPLIED});
        out.push_back({MCAST_GRP, 0, Touch::IMPLIED});
        break;
    case StatementKind::SET_VALID:
        TouchHeader(program, statement.id, Touch::WRITE, Touch::IMPLIED, out);
        break;
    case StatementKind::SET_INVALID:
        out.push_back({NONE, statement.id, Touch::WRITE});
        break;
    case StatementKind::COPY_HEADER:
        TouchHeader(program, statement.index, Touch::OPERAND, Touch::OPERAND, out);
        TouchHeader(program, statement.id, Touch::WRITE, Touch::WRITE, out);
        break;
    case StatementKind::PUSH_FRONT:
    case StatementKind::POP_FRONT:
        TouchStack(program, program.stacks[statement.id], out);
        break;
    case StatementKind::EXECUTE:
        for (const Touch& input : TouchesOf(program, program.registerActions[statement.id].body))
        {
            out.push_back({input.field, input.header, Touch::MATCH, input.low, input.high});
        }
        break;
    default:
        break;
    }
}

} // namespace

void
AddTouches(const Program& program, const Expr& expr, Touch::Use use, Touches& out)
{
    if (expr.op == Op::FIELD)
    {
        out.push_back({expr.id, program.fields[expr.id].header, use, 0, expr.type.width});
    }
    else if (expr.op == Op::IS_VALID)
    {
        out.push_back({NONE, expr.id, use});
    }
    else if (expr.op == Op::SLICE && expr.args[0].op == Op::FIELD)
    {
        const Id field = expr.args[0].id;
        out.push_back(
            {field, program.fields[field].header, use, expr.index, expr.index + expr.type.width});
    }
    else
    {
        for (const Expr& arg : expr.args)
        {
            AddTouches(program, arg, expr.op == Op::HASH ? Touch::MATCH : use, out);
        }
    }
}

Touches
OwnTouches(const Program& program, const Statement& statement)
{
    Touches out;
    const bool operands =
        statement.kind == StatementKind::ASSIGN || statement.kind == StatementKind::CALL;
    for (const Expr& arg : statement.args)
    {
        AddTouches(program, arg, operands ? Touch::OPERAND : Touch::MATCH, out);
    }
    TouchObjects(program, statement, out);
    for (const Expr& target : statement.targets)
    {
        AddTouches(program, target, Touch::WRITE, out);
    }
    return out;
}

Touches
TouchesOf(const Program& program, const Statement& statement)
{
    Touches out = OwnTouches(program, statement);
    for (const Id action : ActionsOf(program, statement))
    {
        const Touches inner = TouchesOf(program, program.actions[action].body);
        out.insert(out.end(), inner.begin(), inner.end());
    }
    return out;
}

Touches
TouchesOf(const Program& program, const Block& block)
{
    Touches out;
    ForEachStatement(block, [&](const Statement& statement) {
        const Touches own = TouchesOf(program, statement);
        out.insert(out.end(), own.begin(), own.end());
    });
    return out;
}

Touches
TouchesOfUpdates(const Program& program)
{
    Touches touches;
    for (const Checksum& checksum : program.updatedChecksums)
    {
        AddTouches(program, checksum.condition, Touch::OPERAND, touches);
        AddTouches(program, FieldExpr(program, checksum.field), Touch::WRITE, touches);
        for (const Expr& input : checksum.inputs)
        {
            AddTouches(program, input, Touch::OPERAND, touches);
        }
    }
    return touches;
}

bool
UsesExtern(const Statement& statement)
{
    if (statement.kind == StatementKind::ASSIGN)
    {
        return Contains(statement.args[0], Op::HASH) || Contains(statement.args[0], Op::RANDOM);
    }
    return statement.kind >= StatementKind::EXECUTE && statement.kind <= StatementKind::METER;
}

Block::const_iterator
EndOfGroup(const Program& program, Block::const_iterator first, Block::const_iterator end)
{
    Touches earlier;
    bool hasExtern = false;
    for (; first != end; ++first)
    {
        if (first->kind == StatementKind::IF || first->kind == StatementKind::CALL ||
            AppliesTable(*first))
        {
            break;
        }
        const Touches touches = TouchesOf(program, *first);
        if ((hasExtern && UsesExtern(*first)) || DependsOn(touches, earlier))
        {
            break;
        }
        hasExtern = hasExtern || UsesExtern(*first);
        earlier.insert(earlier.end(), touches.begin(), touches.end());
    }
    return first;
}

bool
Reads(const Touches& touches, Id field)
{
    return std::any_of(touches.begin(), touches.end(), [field](const Touch& touch) {
        return touch.field == field && !touch.Writes();
    });
}

bool
DependsOn(const Touches& later, const Touches& earlier)
{
    for (const Touch& write : earlier)
    {
        for (size_t i = 0; write.use == Touch::WRITE && i < later.size(); ++i)
        {
            if (later[i].use != Touch::IMPLIED && later[i].Overlaps(write))
            {
                return true;
            }
        }
    }
    return false;
}

} // namespace ns3::innet::pisa

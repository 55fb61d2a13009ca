// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-rewrite.h"

#include <algorithm>

namespace ns3::innet::pisa
{

void
ExpandStatements(Block& block, const Expansion& expand)
{
    Block out;
    out.reserve(block.size());
    for (Statement& statement : block)
    {
        ExpandStatements(statement.body, expand);
        ExpandStatements(statement.otherwise, expand);
        for (Case& branch : statement.cases)
        {
            ExpandStatements(branch.body, expand);
        }
        expand(statement, out);
    }
    block = std::move(out);
}

void
ExpandControls(Program& program, const Expansion& expand)
{
    ExpandStatements(program.ingress, expand);
    ExpandStatements(program.egress, expand);
    for (Action& action : program.actions)
    {
        ExpandStatements(action.body, expand);
    }
}

void
ExpandIngress(Program& program, const Expansion& expand)
{
    const auto findActions = [&](const Block& control) {
        std::vector<bool> reached(program.actions.size());
        ForEachStatement(control, [&](const Statement& statement) {
            for (const Id action : ActionsOf(program, statement))
            {
                reached[action] = true;
            }
        });
        return reached;
    };
    const std::vector<bool> inEgress = findActions(program.egress);
    std::vector<Id> tables;
    ExpandStatements(program.ingress, [&](Statement& statement, Block& out) {
        const std::vector<Id> actions = ActionsOf(program, statement);
        const bool shared =
            std::any_of(actions.begin(), actions.end(), [&](Id id) { return inEgress[id]; });
        if (shared && AppliesTable(statement))
        {
            tables.push_back(statement.id);
        }
        else if (shared)
        {
            program.actions.push_back(Action(program.actions[statement.id]));
            statement.id = static_cast<Id>(program.actions.size() - 1);
        }
        out.push_back(std::move(statement));
    });
    for (const Id table : tables)
    {
        CopyActions(program, table);
    }
    const std::vector<bool> inIngress = findActions(program.ingress);
    for (Id action = 0; action < inIngress.size(); ++action)
    {
        if (inIngress[action])
        {
            ExpandStatements(program.actions[action].body, expand);
        }
    }
    ExpandStatements(program.ingress, expand);
}

void
CopyActions(Program& program, Id table)
{
    Id& fallback = program.tables[table].defaultAction;
    for (Id& action : program.tables[table].actions)
    {
        const auto copy = static_cast<Id>(program.actions.size());
        program.actions.push_back(Action(program.actions[action]));
        fallback = fallback == action ? copy : fallback;
        ExpandControls(program, [&](Statement& statement, Block& out) {
            for (size_t i = 0; statement.id == table && i < statement.cases.size(); ++i)
            {
                std::vector<Id>& chosen = statement.cases[i].actions;
                std::replace(chosen.begin(), chosen.end(), action, copy);
            }
            out.push_back(std::move(statement));
        });
        action = copy;
    }
}

void
RewriteExpr(Expr& expr, const std::function<void(Expr&)>& change)
{
    for (Expr& arg : expr.args)
    {
        RewriteExpr(arg, change);
    }
    change(expr);
}

void
ForEachRoot(Block& block, const std::function<void(Expr&)>& change)
{
    for (Statement& statement : block)
    {
        std::for_each(statement.args.begin(), statement.args.end(), std::cref(change));
        std::for_each(statement.targets.begin(), statement.targets.end(), std::cref(change));
        ForEachRoot(statement.body, change);
        ForEachRoot(statement.otherwise, change);
        for (Case& branch : statement.cases)
        {
            ForEachRoot(branch.body, change);
        }
    }
}

void
ForEachRoot(Program& program, const std::function<void(Expr&)>& change)
{
    const auto each = [&](std::vector<Expr>& list) {
        std::for_each(list.begin(), list.end(), std::cref(change));
    };
    ForEachRoot(program.ingress, change);
    ForEachRoot(program.egress, change);
    ForEachRoot(program.ingressDeparser, change);
    ForEachRoot(program.egressDeparser, change);
    for (ParserState& state : program.parser)
    {
        ForEachRoot(state.body, change);
        each(state.keys);
    }
    for (Action& action : program.actions)
    {
        ForEachRoot(action.body, change);
    }
    for (RegisterAction& action : program.registerActions)
    {
        ForEachRoot(action.body, change);
    }
    for (Table& table : program.tables)
    {
        for (Key& key : table.keys)
        {
            change(key.value);
        }
    }
    for (ActionProfile& profile : program.profiles)
    {
        each(profile.inputs);
    }
    for (auto* checksums : {&program.verifiedChecksums, &program.updatedChecksums})
    {
        for (Checksum& checksum : *checksums)
        {
            change(checksum.condition);
            each(checksum.inputs);
        }
    }
}

Id
RegisterOf(const Program& program, const Statement& statement)
{
    if (statement.kind == StatementKind::EXECUTE)
    {
        return program.registerActions[statement.id].reg;
    }
    const bool plain = statement.kind == StatementKind::REGISTER_READ ||
                       statement.kind == StatementKind::REGISTER_WRITE;
    return plain ? statement.id : NONE;
}

std::string
DescribeMemory(const Program& program, const Statement& statement)
{
    if (const Id reg = RegisterOf(program, statement); reg != NONE)
    {
        return "register " + program.registers[reg].name;
    }
    if (statement.kind == StatementKind::COUNT)
    {
        return "counter " + program.counters[statement.id].name;
    }
    return statement.kind == StatementKind::METER ? "meter " + program.meters[statement.id].name
                                                  : "";
}

void
BecomeOperand(Expr& expr, size_t operand)
{
    Expr kept = std::move(expr.args[operand]);
    expr = std::move(kept);
}

Expr
AddTemporary(Program& program, const std::string& stem, Type type)
{
    const std::string group = "temporary";
    if (program.headers.back().name != group || !program.headers.back().isMetadata)
    {
        program.headers.push_back({group, group + "_t", {}, true});
    }
    Header& header = program.headers.back();
    const auto field = static_cast<Id>(program.fields.size());
    program.fields.push_back({stem + "_" + std::to_string(header.fields.size()),
                              type,
                              static_cast<Id>(program.headers.size() - 1)});
    header.fields.push_back(field);
    return MakeExpr(Op::FIELD, type, {}, field);
}

Expr
MakeExpr(Op op, Type type, std::vector<Expr> args, Id id)
{
    return {op, type, id, 0, {}, std::move(args)};
}

Expr
MakeConstant(const Value& value, Type type)
{
    return {Op::CONSTANT, type, 0, 0, value, {}};
}

Statement
MakeAssign(Expr target, Expr value, const SourceLocation& source)
{
    Statement statement;
    statement.kind = StatementKind::ASSIGN;
    statement.targets.push_back(std::move(target));
    statement.args.push_back(std::move(value));
    statement.source = source;
    return statement;
}

Statement
MakeIf(Expr condition, Block then, Block otherwise, const SourceLocation& source)
{
    Statement statement;
    statement.kind = StatementKind::IF;
    statement.args.push_back(std::move(condition));
    statement.body = std::move(then);
    statement.otherwise = std::move(otherwise);
    statement.source = source;
    return statement;
}

bool
Contains(const Expr& expr, Op op)
{
    bool found = false;
    ForEachExpr(expr, [&](const Expr& inner) { found = found || inner.op == op; });
    return found;
}

const Expr&
Unwrap(const Expr& expr)
{
    return expr.op == Op::CAST || expr.op == Op::SLICE ? Unwrap(expr.args[0]) : expr;
}

bool
IsWiring(const Expr& expr)
{
    const Expr& inner = Unwrap(expr);
    if (inner.op == Op::CONCAT)
    {
        return IsWiring(inner.args[0]) && IsWiring(inner.args[1]);
    }
    return inner.op <= Op::LOOKAHEAD;
}

bool
IsSmallConstant(const Expr& constant)
{
    return constant.value.BitLength() <= 3 ||
           constant.value.Negated(constant.type.width).BitLength() <= 3;
}

std::optional<uint32_t>
ExactLog2(const Expr& expr)
{
    const uint32_t length = expr.value.BitLength();
    if (expr.op != Op::CONSTANT || length == 0 || expr.value.Slice(0, length - 1) != Value(0))
    {
        return std::nullopt;
    }
    return length - 1;
}

void
AddDistinct(std::vector<Expr>& set, const Expr& expr)
{
    for (const Expr& member : set)
    {
        if (SameExpr(member, expr))
        {
            return;
        }
    }
    set.push_back(expr);
}

} // namespace ns3::innet::pisa

// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-lowering.h"

#include "pisa-symbols.h"
#include "pisa-touches.h"

#include <algorithm>

namespace ns3::innet::pisa
{
namespace
{

/// @return whether one table of one stage can run @p body
bool
RunsInOneStage(const Program& program, const Block& body)
{
    Touches earlier;
    size_t accesses = 0;
    for (const Statement& statement : body)
    {
        const Touches touches = TouchesOf(program, statement);
        const bool chooses =
            statement.kind == StatementKind::IF || (statement.kind == StatementKind::ASSIGN &&
                                                    (Contains(statement.args[0], Op::SELECT) ||
                                                     IsCondition(Unwrap(statement.args[0]).op)));
        const bool accessing = RegisterOf(program, statement) != NONE;
        accesses += accessing ? 1 : 0;
        const bool plainAccess =
            statement.kind == StatementKind::EXECUTE && IsWiring(statement.args[0]);
        if (chooses || accesses > 1 || (accessing && !plainAccess) || DependsOn(touches, earlier))
        {
            return false;
        }
        earlier.insert(earlier.end(), touches.begin(), touches.end());
    }
    return true;
}

/// p4c wraps the plain statements of a control in such tables.
bool
HasNoChoice(const Program& program, const Table& table)
{
    return table.keys.empty() && table.actions.size() == 1 && table.profile == NONE &&
           table.defaultAction == table.actions[0] &&
           program.actions[table.defaultAction].parameters.empty();
}

void
InlineAction(Program& program, Id action, std::vector<Expr> args, Block& out)
{
    Block body = program.actions[action].body;
    const Touches effects = TouchesOf(program, body);
    for (Expr& arg : args)
    {
        Touches reads;
        AddTouches(program, arg, Touch::OPERAND, reads);
        if (!IsWiring(arg) || DependsOn(reads, effects))
        {
            const Expr held = AddTemporary(program, "argument", arg.type);
            out.push_back(MakeAssign(held, arg, program.actions[action].source));
            arg = held;
        }
    }
    ForEachRoot(body, [&](Expr& root) {
        RewriteExpr(root, [&](Expr& expr) {
            if (expr.op == Op::PARAMETER)
            {
                expr = args[expr.id];
            }
        });
    });
    out.insert(out.end(), body.begin(), body.end());
}

/// @return what follows a table that always misses and runs its one action
const Block&
BranchAfterMiss(const Statement& statement)
{
    for (const Case& branch : statement.cases)
    {
        if (!branch.actions.empty())
        {
            return branch.body;
        }
    }
    return statement.otherwise;
}

/// Appends target = value, with a branch for each choice in @p value.
void
AssignByBranches(const Expr& target, const Expr& value, const SourceLocation& source, Block& out)
{
    const Expr& inner =
        value.op == Op::CAST && !value.args[0].type.isSigned ? value.args[0] : value;
    if (value.op == Op::SELECT)
    {
        Statement branch = MakeIf(value.args[0], {}, {}, source);
        AssignByBranches(target, value.args[1], source, branch.body);
        AssignByBranches(target, value.args[2], source, branch.otherwise);
        out.push_back(std::move(branch));
    }
    else if (IsCondition(inner.op) && inner.op != Op::IS_VALID)
    {
        out.push_back(MakeIf(inner,
                             {MakeAssign(target, MakeConstant(1, target.type), source)},
                             {MakeAssign(target, MakeConstant(0, target.type), source)},
                             source));
    }
    else if (!SameExpr(target, value))
    {
        out.push_back(MakeAssign(target, value, source));
    }
}

/// Rewrites @p action, whose register has no halves, with one assignment of each target on a path.
void
AssignOnce(const Program& program, RegisterAction& action)
{
    Symbols symbols(program);
    symbols.Run(action.body);
    const Expr cell = MakeExpr(Op::CELL, program.registers[action.reg].type);
    const Expr next = symbols.Evaluate(cell);
    bool known = !Symbols::IsUnknown(next);
    Block before;
    Block after;
    for (Id id = 0; id < action.outputs.size(); ++id)
    {
        const Expr output = MakeExpr(Op::OUTPUT, action.outputs[id], {}, id);
        const Expr value = symbols.Evaluate(output);
        const bool isNew = SameExpr(value, next);
        known = known && !Symbols::IsUnknown(value);
        AssignByBranches(output, isNew ? cell : value, action.source, isNew ? after : before);
    }
    AssignByBranches(cell, next, action.source, before);
    before.insert(before.end(), after.begin(), after.end());
    action.body = known ? before : action.body;
}

} // namespace

void
SimplifyExpressions(Program& program)
{
    ForEachRoot(program, [](Expr& root) { RewriteExpr(root, SimplifyNode); });
}

void
InlineCalls(Program& program)
{
    // What happens between a read and a write of a register must be in the open to be fused.
    bool always = false;
    for (const Block* control : {&program.ingress, &program.egress})
    {
        ForEachReachable(program, *control, [&](const Statement& statement) {
            always = always || statement.kind == StatementKind::REGISTER_READ;
        });
    }
    const Expansion expand = [&](Statement& statement, Block& out) {
        const auto constant = [](const Expr& arg) { return arg.op == Op::CONSTANT; };
        if (statement.kind == StatementKind::CALL &&
            (always || !std::all_of(statement.args.begin(), statement.args.end(), constant) ||
             !RunsInOneStage(program, program.actions[statement.id].body)))
        {
            InlineAction(program, statement.id, statement.args, out);
        }
        else if (AppliesTable(statement) && HasNoChoice(program, program.tables[statement.id]))
        {
            InlineAction(program, program.tables[statement.id].defaultAction, {}, out);
            const Block& next = BranchAfterMiss(statement);
            out.insert(out.end(), next.begin(), next.end());
        }
        else
        {
            out.push_back(std::move(statement));
        }
    };
    ExpandStatements(program.ingress, expand);
    ExpandStatements(program.egress, expand);
}

void
ExposeOperands(Program& program)
{
    const Expansion expand = [&](Statement& statement, Block& out) {
        if (statement.kind == StatementKind::ASSIGN)
        {
            AssignByBranches(statement.targets[0], statement.args[0], statement.source, out);
            return;
        }
        const bool indexed = statement.kind == StatementKind::EXECUTE ||
                             statement.kind == StatementKind::COUNT ||
                             statement.kind == StatementKind::METER;
        if (indexed && !IsWiring(statement.args[0]) && Unwrap(statement.args[0]).op != Op::HASH)
        {
            const Expr index = AddTemporary(program, "index", statement.args[0].type);
            AssignByBranches(index, statement.args[0], statement.source, out);
            statement.args[0] = index;
        }
        out.push_back(std::move(statement));
    };
    ExpandStatements(program.ingress, expand);
    ExpandStatements(program.egress, expand);
    for (RegisterAction& action : program.registerActions)
    {
        ExpandStatements(action.body, expand);
        if (!program.registers[action.reg].paired && FindSecondWrite(action.body) != nullptr)
        {
            AssignOnce(program, action);
        }
    }
}

void
LowerForChip(Program& program)
{
    SimplifyExpressions(program);
    InlineCalls(program);
    FuseRegisterAccesses(program);
    ExposeOperands(program);
}

} // namespace ns3::innet::pisa

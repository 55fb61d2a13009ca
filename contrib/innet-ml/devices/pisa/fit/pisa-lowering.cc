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

/// The standard metadata that a chip gives to ingress alone.
bool
IsKnownOnlyToIngress(Id field)
{
    return field == INGRESS_PORT || field == INGRESS_GLOBAL_TIMESTAMP || field == CHECKSUM_ERROR;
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

EgressInput
FindEgressInput(const Program& program)
{
    EgressInput input;
    Touches egress = TouchesOf(program, program.egress);
    const Touches updates = TouchesOfUpdates(program);
    input.updatesChecksums = DependsOn(updates, egress) || DependsOn(egress, updates);
    if (input.updatesChecksums)
    {
        egress.insert(egress.end(), updates.begin(), updates.end());
    }

    std::vector<bool> written(program.fields.size());
    Touches ingress = TouchesOf(program, program.ingress);
    for (const ParserState& state : program.parser)
    {
        const Touches parser = TouchesOf(program, state.body);
        ingress.insert(ingress.end(), parser.begin(), parser.end());
    }
    for (const Touch& touch : ingress)
    {
        if (touch.use == Touch::WRITE && touch.field != NONE && touch.header != 0)
        {
            written[touch.field] = true;
        }
    }

    size_t parsed = 0;
    std::vector<bool> listed(program.fields.size());
    for (const Touch& touch : egress)
    {
        if (!program.headers[touch.header].isMetadata)
        {
            const auto& sent = program.deparser;
            const auto place = std::find(sent.begin(), sent.end(), touch.header);
            parsed =
                place == sent.end() ? parsed : std::max<size_t>(parsed, place - sent.begin() + 1);
        }
        else if (touch.field != NONE && !touch.Writes() && !listed[touch.field] &&
                 (written[touch.field] || IsKnownOnlyToIngress(touch.field)))
        {
            listed[touch.field] = true;
            input.fields.push_back(touch.field);
        }
    }
    input.headers = program.deparser;
    input.headers.resize(parsed);
    return input;
}

} // namespace ns3::innet::pisa

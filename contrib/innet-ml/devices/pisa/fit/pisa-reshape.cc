// SPDX-License-Identifier: GPL-2.0-only

// The rewrites of single statements by which p4c changes what shares a table, and what waits.

#include "pisa-midend.h"
#include "pisa-rewrite.h"

#include "ns3/innet-text.h"
#include "ns3/pisa-blocks.h"

#include <algorithm>
#include <utility>

namespace ns3::innet::pisa
{
namespace
{

/// Each move nests the rest one level deeper, and no chip has gateways for more.
constexpr uint32_t MOST_NESTED_EXITS = 320;

/// Each round frees the variables that only dead ones read.
constexpr int MOST_SWEEPS = 8;

bool
IsVariable(const Program& program, Id field)
{
    const Header& header = program.headers[program.fields[field].header];
    return header.isMetadata && StartsWith(header.name, "local.");
}

/// @return whether every path through @p block ends in a bare exit
bool
MoveBehindExits(Block& block, uint32_t& moves)
{
    for (size_t i = 0; i < block.size(); ++i)
    {
        Statement& statement = block[i];
        for (Case& branch : statement.cases)
        {
            MoveBehindExits(branch.body, moves);
        }
        const bool first = MoveBehindExits(statement.body, moves);
        const bool second = MoveBehindExits(statement.otherwise, moves);
        const bool forks =
            statement.kind == StatementKind::IF || statement.kind == StatementKind::APPLY;
        if (statement.kind == StatementKind::EXIT || (forks && first && second))
        {
            return true;
        }
        if (forks && first != second && i + 1 < block.size() && moves < MOST_NESTED_EXITS)
        {
            ++moves;
            const auto next = block.begin() + static_cast<ptrdiff_t>(i) + 1;
            Block rest(std::make_move_iterator(next), std::make_move_iterator(block.end()));
            block.erase(next, block.end());
            const bool leaves = MoveBehindExits(rest, moves);
            std::move(rest.begin(),
                      rest.end(),
                      std::back_inserter(first ? statement.otherwise : statement.body));
            return leaves;
        }
    }
    return false;
}

/// Appends what @p value joins, the highest bits first.
void
ListJoined(const Expr& value, std::vector<Expr>& parts)
{
    if (value.op == Op::CONCAT)
    {
        ListJoined(value.args[0], parts);
        ListJoined(value.args[1], parts);
    }
    else if (value.op == Op::CAST && !value.args[0].type.isSigned &&
             value.args[0].type.width < value.type.width)
    {
        parts.push_back(MakeConstant(0, value.type.width - value.args[0].type.width));
        ListJoined(value.args[0], parts);
    }
    else
    {
        parts.push_back(value);
    }
}

void
SplitJoin(const Program& program, Statement& statement, Block& out)
{
    std::vector<Expr> parts;
    if (statement.kind == StatementKind::ASSIGN && statement.targets[0].op == Op::FIELD &&
        !IsInHash(program, statement))
    {
        ListJoined(statement.args[0], parts);
    }
    const auto isUnfit = [&](const Expr& part) {
        Touches reads;
        AddTouches(program, part, Touch::OPERAND, reads);
        const Id field = statement.targets[0].id;
        return Reads(reads, field) ||
               (IsOnWire(program, field) && !IsWiring(part) && Unwrap(part).op != Op::HASH);
    };
    if (parts.size() < 2 || std::any_of(parts.begin(), parts.end(), isUnfit))
    {
        out.push_back(std::move(statement));
        return;
    }
    // A call that was written inside the statement stays with the part that takes its result.
    std::optional<Statement> call;
    if (!out.empty() && IsOperandOf(program, out.back(), statement))
    {
        call = std::move(out.back());
        out.pop_back();
    }
    uint32_t low = statement.targets[0].type.width;
    for (Expr& part : parts)
    {
        Expr target = MakeExpr(Op::SLICE, part.type.width, {statement.targets[0]});
        const Id role = low == statement.targets[0].type.width ? FIRST_PART : LATER_PART;
        target.index = low -= part.type.width;
        Statement piece = MakeAssign(std::move(target), std::move(part), statement.source);
        piece.id = role;
        piece.index = statement.index;
        if (call && IsOperandOf(program, *call, piece))
        {
            out.push_back(*std::exchange(call, std::nullopt));
        }
        out.push_back(std::move(piece));
    }
}

/// Appends the fields and slices of fields that @p value is made of.
void
ListInputs(const Expr& value, std::vector<Expr>& inputs)
{
    if (value.op == Op::FIELD || (value.op == Op::SLICE && value.args[0].op == Op::FIELD))
    {
        return AddDistinct(inputs, value);
    }
    for (const Expr& arg : value.args)
    {
        ListInputs(arg, inputs);
    }
}

std::vector<bool>
FindReadFields(const Program& program)
{
    std::vector<bool> read(program.fields.size());
    const auto note = [&](const Touches& touches) {
        for (const Touch& touch : touches)
        {
            if (touch.field != NONE && !touch.Writes())
            {
                read[touch.field] = true;
            }
        }
    };
    for (const Block* block :
         {&program.ingress, &program.egress, &program.ingressDeparser, &program.egressDeparser})
    {
        note(TouchesOf(program, *block));
    }
    return read;
}

} // namespace

bool
IsOperandOf(const Program& program, const Statement& call, const Statement& next)
{
    return call.kind != StatementKind::ASSIGN && UsesExtern(call) && call.targets.size() == 1 &&
           call.targets[0].op == Op::FIELD && IsVariable(program, call.targets[0].id) &&
           next.kind == StatementKind::ASSIGN && next.source.line == call.source.line &&
           Reads(OwnTouches(program, next), call.targets[0].id);
}

void
MoveBehindExits(Program& program)
{
    for (Block* control : {&program.ingress, &program.egress})
    {
        uint32_t moves = 0;
        MoveBehindExits(*control, moves);
    }
}

void
SplitJoins(Program& program)
{
    const Expansion split = [&](Statement& statement, Block& out) {
        SplitJoin(program, statement, out);
    };
    ExpandStatements(program.ingress, split);
    ExpandStatements(program.egress, split);
}

void
RouteThroughHashes(Program& program)
{
    ExpandControls(program, [&](Statement& statement, Block& out) {
        if (IsInHash(program, statement))
        {
            Expr& value = statement.args[0];
            std::vector<Expr> inputs;
            ListInputs(value, inputs);
            if (!inputs.empty() && IsLinear(value) && !Contains(value, Op::PARAMETER) &&
                !UsesExtern(statement))
            {
                value = MakeExpr(Op::HASH,
                                 value.type,
                                 std::move(inputs),
                                 static_cast<Id>(HashAlgorithm::IDENTITY));
            }
        }
        out.push_back(std::move(statement));
    });
}

void
DropDeadVariables(Program& program, bool areLocal)
{
    bool changed = true;
    for (int sweep = 0; changed && sweep < MOST_SWEEPS; ++sweep)
    {
        changed = false;
        const std::vector<bool> read = FindReadFields(program);
        const auto isDead = [&](Id field) {
            return areLocal && !read[field] && IsVariable(program, field);
        };
        ExpandControls(program, [&](Statement& statement, Block& out) {
            if (statement.kind == StatementKind::IF
                    ? statement.body.empty() && statement.otherwise.empty()
                    : statement.kind == StatementKind::ASSIGN &&
                          isDead(Unwrap(statement.targets[0]).id))
            {
                changed = true;
                return;
            }
            out.push_back(std::move(statement));
        });
    }
}

} // namespace ns3::innet::pisa

// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-symbols.h"

#include "pisa-touches.h"

namespace ns3::innet::pisa
{
namespace
{

/// Far more than one ALU can do. Without a bound, x = x + x would double a tree each time.
constexpr size_t MOST_NODES = 200;

/// A RANDOM with no bounds, which no valid program has.
Expr
Unknown(Type type)
{
    return MakeExpr(Op::RANDOM, type);
}

Expr
Bounded(Expr expr)
{
    return CountNodes(expr) > MOST_NODES ? Unknown(expr.type) : std::move(expr);
}

bool
IsConstant(const Expr& expr, const Value& value)
{
    return expr.op == Op::CONSTANT && expr.value == value;
}

void
ReduceStrength(Expr& expr)
{
    if (expr.op == Op::MULTIPLY && expr.args[0].op == Op::CONSTANT)
    {
        std::swap(expr.args[0], expr.args[1]);
    }
    const std::optional<uint32_t> power = ExactLog2(expr.args[1]);
    if (!power)
    {
        return;
    }
    if (expr.op != Op::MODULO)
    {
        expr.op = expr.op == Op::MULTIPLY ? Op::SHIFT_LEFT : Op::SHIFT_RIGHT;
        expr.args[1] = MakeConstant(*power, 16);
    }
    else if (*power == 0)
    {
        expr = MakeConstant(0, expr.type);
    }
    else
    {
        expr = MakeExpr(Op::CAST, expr.type, {MakeExpr(Op::SLICE, *power, {expr.args[0]})});
    }
}

void
DropNeutralOperand(Expr& expr)
{
    const Value neutral = expr.op == Op::BIT_AND ? Value::Ones(expr.type.width) : Value(0);
    const bool commutes = expr.op == Op::ADD || (expr.op >= Op::BIT_AND && expr.op <= Op::BIT_XOR);
    if (IsConstant(expr.args[1], neutral))
    {
        BecomeOperand(expr, 0);
    }
    else if (commutes && IsConstant(expr.args[0], neutral))
    {
        BecomeOperand(expr, 1);
    }
    else if (expr.op == Op::ADD && expr.type.width <= 64 && expr.args[0].op == Op::ADD &&
             expr.args[0].args[1].op == Op::CONSTANT && expr.args[1].op == Op::CONSTANT)
    {
        const uint64_t sum = expr.args[0].args[1].value.Word() + expr.args[1].value.Word();
        BecomeOperand(expr, 0);
        expr.args[1] = MakeConstant(sum & LowMask(expr.type.width), expr.type);
    }
    else if (expr.op == Op::ADD && expr.type.width <= 64 && expr.args[0].op == Op::CONSTANT &&
             expr.args[1].op == Op::CONSTANT)
    {
        const uint64_t sum = expr.args[0].value.Word() + expr.args[1].value.Word();
        expr = MakeConstant(sum & LowMask(expr.type.width), expr.type);
    }
}

void
SimplifyCast(Expr& expr)
{
    Expr& inner = expr.args[0];
    if (inner.op == Op::CAST && inner.type.width >= expr.type.width)
    {
        BecomeOperand(inner, 0);
    }
    if (SameType(inner.type, expr.type))
    {
        BecomeOperand(expr, 0);
    }
    else if (inner.op == Op::CONSTANT &&
             (!inner.type.isSigned || inner.type.width >= expr.type.width))
    {
        expr = MakeConstant(inner.value.Slice(0, expr.type.width), expr.type);
    }
}

void
SimplifySelect(Expr& expr)
{
    const Expr& test = expr.args[0];
    if (SameExpr(expr.args[1], expr.args[2]))
    {
        BecomeOperand(expr, 1);
    }
    else if (test.op >= Op::LESS && test.op <= Op::GREATER_EQUAL)
    {
        const size_t first = SameExpr(test.args[0], expr.args[1]) ? 0 : 1;
        if (SameExpr(test.args[first], expr.args[1]) &&
            SameExpr(test.args[1 - first], expr.args[2]))
        {
            const bool least = (test.op <= Op::LESS_EQUAL) == (first == 0);
            expr = MakeExpr(least ? Op::MINIMUM : Op::MAXIMUM, expr.type, test.args);
        }
    }
}

} // namespace

void
SimplifyNode(Expr& expr)
{
    switch (expr.op)
    {
    case Op::MULTIPLY:
    case Op::DIVIDE:
    case Op::MODULO:
        ReduceStrength(expr);
        break;
    case Op::ADD:
    case Op::SUBTRACT:
    case Op::BIT_AND:
    case Op::BIT_OR:
    case Op::BIT_XOR:
    case Op::SHIFT_LEFT:
    case Op::SHIFT_RIGHT:
        DropNeutralOperand(expr);
        break;
    case Op::CAST:
        SimplifyCast(expr);
        break;
    case Op::CONCAT:
        if (IsConstant(expr.args[0], 0) && !expr.args[1].type.isSigned)
        {
            expr = MakeExpr(Op::CAST, expr.type, {expr.args[1]});
            SimplifyCast(expr);
        }
        break;
    case Op::SELECT:
        SimplifySelect(expr);
        break;
    default:
        break;
    }
}

const Statement*
FindSecondWrite(const Block& body)
{
    // All assignments run at once, and what they give one target is combined by a bitwise or.
    std::map<std::pair<Op, Id>, bool> always;
    const Statement* second = nullptr;
    for (const Statement& outer : body)
    {
        std::map<std::pair<Op, Id>, bool> own;
        const auto note = [&](const Statement& statement) {
            if (statement.kind != StatementKind::ASSIGN ||
                (&statement == &outer && IsConstant(statement.args[0], 0) && always.empty()))
            {
                return;
            }
            const Expr& target = Unwrap(statement.targets[0]);
            const auto earlier = always.find({target.op, target.id});
            if (earlier != always.end() && (earlier->second || &statement == &outer))
            {
                second = &statement;
            }
            own[{target.op, target.id}] = &statement == &outer && !IsConstant(statement.args[0], 0);
        };
        note(outer);
        ForEachStatement(outer.body, note);
        ForEachStatement(outer.otherwise, note);
        always.merge(own);
    }
    return second;
}

void
SplitChoices(const Expr& expr, std::vector<Expr>& values, std::vector<Expr>& conditions)
{
    if (expr.op != Op::SELECT)
    {
        AddDistinct(values, expr);
        return;
    }
    AddDistinct(conditions, expr.args[0]);
    SplitChoices(expr.args[1], values, conditions);
    SplitChoices(expr.args[2], values, conditions);
}

Symbols::Symbols(const Program& program)
    : m_program(&program)
{
}

void
Symbols::Follow(Id reg)
{
    m_register = reg;
}

void
Symbols::KeepBranches()
{
    m_keepsBranches = true;
}

void
Symbols::Run(const Block& block)
{
    for (const Statement& statement : block)
    {
        Run(statement);
    }
}

void
Symbols::Run(const Statement& statement)
{
    if (statement.kind == StatementKind::ASSIGN)
    {
        const Expr value = Evaluate(statement.args[0]);
        Write(statement.targets[0], Contains(value, Op::RANDOM) ? Unknown(value.type) : value);
    }
    else if (statement.kind == StatementKind::IF)
    {
        Branch(statement);
    }
    else if (statement.kind == StatementKind::REGISTER_READ && statement.id == m_register)
    {
        Write(statement.targets[0],
              Evaluate(MakeExpr(Op::CELL, m_program->registers[m_register].type)));
    }
    else if (statement.kind == StatementKind::REGISTER_WRITE && statement.id == m_register)
    {
        Write(MakeExpr(Op::CELL, statement.args[1].type), Evaluate(statement.args[1]));
    }
    else
    {
        Forget(statement);
    }
}

Expr
Symbols::Evaluate(const Expr& expr) const
{
    if (const auto known = m_values.find({expr.op, expr.id}); known != m_values.end())
    {
        return known->second;
    }
    if (expr.op == Op::OUTPUT)
    {
        return MakeConstant(0, expr.type);
    }
    Expr result{expr.op, expr.type, expr.id, expr.index, expr.value, {}};
    for (const Expr& arg : expr.args)
    {
        result.args.push_back(Evaluate(arg));
    }
    SimplifyNode(result);
    return result;
}

std::vector<Id>
Symbols::GetWrittenFields() const
{
    std::vector<Id> fields;
    for (const auto& [place, value] : m_values)
    {
        if (place.first == Op::FIELD)
        {
            fields.push_back(place.second);
        }
    }
    return fields;
}

bool
Symbols::IsUnknown(const Expr& expr)
{
    return Contains(expr, Op::RANDOM);
}

void
Symbols::Write(const Expr& target, Expr value)
{
    const Expr& whole = Unwrap(target);
    m_values[{whole.op, whole.id}] =
        target.op == Op::SLICE ? Unknown(whole.type) : Bounded(std::move(value));
}

void
Symbols::Branch(const Statement& statement)
{
    const Expr condition = Evaluate(statement.args[0]);
    Symbols taken = *this;
    Symbols other = *this;
    taken.Run(statement.body);
    other.Run(statement.otherwise);
    for (const Symbols* side : {&taken, &other})
    {
        for (const auto& [place, value] : side->m_values)
        {
            const Expr name = MakeExpr(place.first, value.type, {}, place.second);
            Expr choice = MakeExpr(Op::SELECT,
                                   value.type,
                                   {condition, taken.Evaluate(name), other.Evaluate(name)});
            if (!m_keepsBranches || SameExpr(choice.args[1], choice.args[2]))
            {
                SimplifyNode(choice);
            }
            m_values[place] = Bounded(std::move(choice));
        }
    }
}

void
Symbols::Forget(const Statement& statement)
{
    const Block alone = {statement};
    for (const Touch& touch : TouchesOf(*m_program, alone))
    {
        if (touch.Writes() && touch.field == NONE)
        {
            m_values[{Op::IS_VALID, touch.header}] = Unknown(1);
        }
        else if (touch.Writes())
        {
            m_values[{Op::FIELD, touch.field}] = Unknown(m_program->fields[touch.field].type);
        }
    }
    ForEachReachable(*m_program, alone, [&](const Statement& inner) {
        // After an exit or a hidden access, the followed cell is not what the symbols say.
        if (m_register != NONE &&
            (inner.kind == StatementKind::EXIT || RegisterOf(*m_program, inner) == m_register))
        {
            m_values[{Op::CELL, 0}] = Unknown(m_program->registers[m_register].type);
        }
    });
}

} // namespace ns3::innet::pisa

// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-compiler.h"
#include "pisa-native.h"

#include <algorithm>

namespace ns3::innet::pisa
{
namespace
{

void
Broadcast(const Instruction& i, uint8_t* memory)
{
    const Quad quad = Quad{} + Get<uint32_t>(memory + i.a);
    uint8_t* to = memory + i.to;
    for (const uint8_t* end = to + i.c; to < end; to += sizeof quad)
    {
        Put(to, quad);
    }
}

// Both keep the condition in `bits`.
void
ChooseWhole(const Instruction& i, uint8_t* memory)
{
    const Offset from = Get(memory + i.bits) != 0 ? i.a : i.b;
    for (uint32_t k = 0; k < i.c; k += 8)
    {
        Put(memory + i.to + k, Get(memory + from + k));
    }
}

void
ChooseLanes(const Instruction& i, uint8_t* memory)
{
    for (uint32_t k = 0; k < i.c; k += sizeof(Quad))
    {
        const Quad mask = -Get<Quad>(memory + i.bits + k);
        Put(memory + i.to + k,
            (Get<Quad>(memory + i.a + k) & mask) | (Get<Quad>(memory + i.b + k) & ~mask));
    }
}

template <bool WANTED>
bool
IsEqual(const Instruction& i, uint8_t* memory, Machine& /* machine */)
{
    return (Get(memory + i.a) == Get(memory + i.b)) == WANTED;
}

template <bool WANTED>
bool
IsConstant(const Instruction& i, uint8_t* memory, Machine& /* machine */)
{
    return (Get(memory + i.a) == i.bits) == WANTED;
}

template <bool WANTED>
bool
IsLess(const Instruction& i, uint8_t* memory, Machine& /* machine */)
{
    return (Get(memory + i.a) < Get(memory + i.b)) == WANTED;
}

/// @return whether @p expr orders two unsigned words
bool
IsOrderOfWords(const Expr& expr)
{
    const auto isWord = [](const Expr& arg) {
        return !arg.type.isSigned && arg.type.width <= 64 && arg.type.lanes == 1;
    };
    return (expr.op == Op::LESS || expr.op == Op::LESS_EQUAL || expr.op == Op::GREATER ||
            expr.op == Op::GREATER_EQUAL) &&
           isWord(expr.args[0]) && isWord(expr.args[1]);
}

} // namespace

void
DescribeTests(Meanings& meanings)
{
    meanings.insert({{Branch<IsConstant<true>>, {Form::IS_CONSTANT}},
                     {Branch<IsConstant<false>>, {Form::IS_CONSTANT, 0, false}},
                     {Branch<IsEqual<true>>, {Form::IS_EQUAL}},
                     {Branch<IsEqual<false>>, {Form::IS_EQUAL, 0, false}},
                     {Branch<IsLess<true>>, {Form::IS_LESS}},
                     {Branch<IsLess<false>>, {Form::IS_LESS, 0, false}}});
}

Operand
Compiler::Evaluate(const Expr& expr, Hint hint)
{
    switch (expr.op)
    {
    case Op::CONSTANT:
        return {Literal(expr.value, expr.type.width).at, expr.type};
    case Op::FIELD:
        return LoadField(expr, hint);
    case Op::PARAMETER:
        return m_arguments[expr.id];
    case Op::CELL:
        return m_cell[expr.id];
    case Op::OUTPUT:
        return m_outputs[expr.id];
    case Op::IS_VALID:
        return {m_layout.headers[expr.id].valid, 1};
    case Op::REGISTER_PARAM:
        return LowerRegisterParam(expr);
    case Op::ENTRY:
        return {EntrySlot(expr.id), 32};
    case Op::MATH:
        return LowerMath(expr);
    case Op::LAST_FIELD:
        return LowerLastField(expr);
    case Op::NEXT_INDEX:
        return {m_layout.nextIndex[expr.id], 32};
    case Op::LOOKAHEAD:
        return LowerLookahead(expr);
    case Op::SLICE:
        return LoadSlice(expr, hint);
    case Op::HASH:
        if (expr.id == static_cast<Id>(HashAlgorithm::UNIT))
        {
            return {HashByUnit(expr.index, expr.args, expr.type.width).at, expr.type};
        }
        return {Hash(static_cast<HashAlgorithm>(expr.id), expr.args, expr.type.width).at,
                expr.type};
    default:
        return EvaluateOperation(expr, hint);
    }
}

Operand
Compiler::EvaluateOperation(const Expr& expr, Hint hint)
{
    const Type& type = expr.type;
    const Operand a = Evaluate(expr.args[0]);
    switch (expr.op)
    {
    case Op::BIT_NOT:
    case Op::LOGICAL_NOT:
        return Compute(Op::BIT_XOR, type, a, Literal(Value::Ones(type.width), type.width), hint);
    case Op::CAST:
        return Convert(a, type, hint);
    default:
        break;
    }
    const Operand b = Evaluate(expr.args[1]);
    switch (expr.op)
    {
    case Op::SELECT:
        return Choose(a, b, Evaluate(expr.args[2]), hint);
    case Op::CONCAT: {
        const Operand high = Compute(Op::SHIFT_LEFT, type, a, Literal(b.type.width, 32));
        return Compute(Op::BIT_OR, type, high, b, hint);
    }
    case Op::RANDOM: {
        const Operand to = Temporary(type, hint);
        Emit([=](uint8_t* memory, Machine& machine) {
            const auto low = Get<uint32_t>(memory + a.at);
            const uint32_t high = std::max(low, Get<uint32_t>(memory + b.at));
            Put<uint64_t>(memory + to.at, machine.random(low, high));
            return false;
        });
        return to;
    }
    default:
        break;
    }
    const auto lengthOf = [&](const Expr& arg) {
        return Operand{arg.op == Op::FIELD ? m_layout.fields[arg.id].length : 0, 32};
    };
    const Operand lengthA = lengthOf(expr.args[0]);
    const Operand lengthB = lengthOf(expr.args[1]);
    if ((expr.op == Op::EQUAL || expr.op == Op::NOT_EQUAL) && lengthA.at != 0 && lengthB.at != 0)
    {
        const Operand sameBits = Compute(expr.op, type, a, b);
        const Op both = expr.op == Op::EQUAL ? Op::BIT_AND : Op::BIT_OR;
        return Compute(both, type, sameBits, Compute(expr.op, type, lengthA, lengthB), hint);
    }
    return Compute(expr.op, type, a, b, hint);
}

Operand
Compiler::Convert(const Operand& value, const Type& type, Hint hint)
{
    const uint32_t width = value.type.width;
    if (value.type.isSigned && type.width > width)
    {
        // Flipping the sign bit adds its weight to the number; take that off again.
        const Operand sign = Literal(Match::Prefix(0, 1).Mask(width), width);
        const Operand biased = Compute(Op::BIT_XOR, {width, false, type.lanes}, value, sign);
        return Compute(Op::SUBTRACT, type, biased, sign, hint);
    }
    if (type.width >= width && WordsOf(type.width) == WordsOf(width))
    {
        return {value.at, type};
    }
    return Compute(Op::ADD, type, value, Literal(0, 1), hint);
}

Operand
Compiler::Spread(const Operand& value, uint32_t lanes)
{
    if (value.type.lanes == lanes)
    {
        return value;
    }
    const Operand to = Temporary({value.type.width, value.type.isSigned, lanes});
    Emit({Step<Broadcast>, to.at, value.at, 0, BytesOf(to.type)});
    return to;
}

Operand
Compiler::Choose(const Operand& condition, const Operand& a, const Operand& b, Hint hint)
{
    const uint32_t lanes = std::max({condition.type.lanes, a.type.lanes, b.type.lanes});
    const Operand ifTrue = Spread(a, lanes);
    const Operand ifFalse = Spread(b, lanes);
    const Operand to = Temporary(ifTrue.type, hint);
    Emit({condition.type.lanes > 1 ? Step<ChooseLanes> : Step<ChooseWhole>,
          to.at,
          ifTrue.at,
          ifFalse.at,
          BytesOf(to.type),
          condition.at});
    return to;
}

void
Compiler::JumpIf(const Expr& condition, bool wanted, Label target)
{
    const Op op = condition.op;
    if (op == Op::LOGICAL_NOT)
    {
        JumpIf(condition.args[0], !wanted, target);
    }
    else if (op == Op::LOGICAL_AND || op == Op::LOGICAL_OR)
    {
        const bool decisive = op == Op::LOGICAL_OR; // a first operand that settles the result
        const Label past = NewLabel();
        JumpIf(condition.args[0], decisive, decisive == wanted ? target : past);
        JumpIf(condition.args[1], wanted, target);
        Place(past);
    }
    else if ((op == Op::EQUAL || op == Op::NOT_EQUAL) && condition.args[0].type.width <= 64 &&
             (condition.args[0].op != Op::FIELD ||
              !m_program.fields[condition.args[0].id].isVarbit))
    {
        const bool equal = wanted == (op == Op::EQUAL);
        const Expr& left = condition.args[0];
        const Expr& right = condition.args[1];
        if (right.op == Op::CONSTANT && right.type.width <= left.type.width)
        {
            return IsTestable(left)
                       ? JumpIfField(left, right.value.Word(), UINT64_MAX, equal, target)
                       : JumpIfEqual(Evaluate(left).at, right.value.Word(), equal, target);
        }
        const Operand a = Evaluate(left);
        const Operand b = Evaluate(right);
        Emit({equal ? Branch<IsEqual<true>> : Branch<IsEqual<false>>, 0, a.at, b.at}, target);
    }
    else if (IsOrderOfWords(condition) && !m_tracing)
    {
        const Offset a = Evaluate(condition.args[0]).at;
        const Offset b = Evaluate(condition.args[1]).at;
        const bool isReversed = op == Op::GREATER || op == Op::LESS_EQUAL;
        const bool less = wanted == (op == Op::LESS || op == Op::GREATER);
        Emit({less ? Branch<IsLess<true>> : Branch<IsLess<false>>,
              0,
              isReversed ? b : a,
              isReversed ? a : b},
             target);
    }
    else
    {
        JumpIfEqual(Evaluate(condition).at, 0, !wanted, target);
    }
}

void
Compiler::JumpIfEqual(Offset slot, uint64_t value, bool wanted, Label target)
{
    Emit({wanted ? Branch<IsConstant<true>> : Branch<IsConstant<false>>, 0, slot, 0, 0, value},
         target);
}

} // namespace ns3::innet::pisa

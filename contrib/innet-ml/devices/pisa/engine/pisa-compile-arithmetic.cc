// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-compiler.h"
#include "pisa-native.h"

#include <algorithm>
#include <array>
#include <utility>

namespace ns3::innet::pisa
{
namespace
{

/// Saturating arithmetic on values biased by @p sign, which orders signed ones as unsigned.
uint64_t
Saturate(bool add, uint64_t a, uint64_t b, uint64_t mask, uint64_t sign)
{
    const bool negative = (b & sign) != 0;
    const uint64_t amount = negative ? (0 - b) & mask : b;
    const uint64_t biased = a ^ sign;
    const bool up = add != negative;
    return (up ? biased + std::min(amount, mask - biased) : biased - std::min(amount, biased)) ^
           sign;
}

/**
 * @param mask the bits of the result
 * @param sign the sign bit of the operands, or 0 if they are unsigned
 */
template <Op OP>
uint64_t
Apply(uint64_t a, uint64_t b, uint64_t mask, uint64_t sign)
{
    const bool less = (a ^ sign) < (b ^ sign);
    switch (OP)
    {
    case Op::ADD:
        return (a + b) & mask;
    case Op::SUBTRACT:
        return (a - b) & mask;
    case Op::MULTIPLY:
        return (a * b) & mask;
    case Op::DIVIDE:
        return b == 0 ? 0 : a / b;
    case Op::MODULO:
        return b == 0 ? 0 : a % b;
    case Op::SATURATING_ADD:
    case Op::SATURATING_SUBTRACT:
        return Saturate(OP == Op::SATURATING_ADD, a, b, mask, sign);
    case Op::MINIMUM:
        return less ? a : b;
    case Op::MAXIMUM:
        return less ? b : a;
    case Op::BIT_AND:
    case Op::LOGICAL_AND:
        return a & b;
    case Op::BIT_OR:
    case Op::LOGICAL_OR:
        return a | b;
    case Op::SHIFT_LEFT:
        return b < 64 ? (a << b) & mask : 0;
    case Op::SHIFT_RIGHT: {
        const uint64_t fill = (a & sign) != 0 ? mask : 0;
        return ((b < 64 ? (a ^ fill) >> b : 0) ^ fill) & mask;
    }
    case Op::EQUAL:
        return a == b ? 1 : 0;
    case Op::NOT_EQUAL:
        return a != b ? 1 : 0;
    case Op::LESS:
        return less ? 1 : 0;
    case Op::LESS_EQUAL:
        return less || a == b ? 1 : 0;
    case Op::GREATER:
        return less || a == b ? 0 : 1;
    case Op::GREATER_EQUAL:
        return less ? 0 : 1;
    default:
        return a ^ b;
    }
}

// An instruction keeps the sign bit as its position plus one in `c`, and the lanes in `jump`.
uint64_t
SignOf(const Instruction& i)
{
    return i.c == 0 ? 0 : uint64_t{1} << (i.c - 1);
}

template <Op OP>
void
OnScalars(const Instruction& i, uint8_t* memory)
{
    Put(memory + i.to, Apply<OP>(Get(memory + i.a), Get(memory + i.b), i.bits, SignOf(i)));
}

template <Op OP>
void
OnLanes(const Instruction& i, uint8_t* memory)
{
    uint8_t* to = memory + i.to;
    const uint8_t* a = memory + i.a;
    const uint8_t* b = memory + i.b;
    const auto mask = static_cast<uint32_t>(i.bits);
    const uint64_t sign = SignOf(i);
    const int64_t bytes = 4 * i.jump;
    if constexpr (OP == Op::ADD || OP == Op::SUBTRACT)
    {
        for (int64_t k = 0; k < bytes; k += sizeof(Quad))
        {
            const Quad x = Get<Quad>(a + k);
            const Quad y = Get<Quad>(b + k);
            Put(to + k, (OP == Op::ADD ? x + y : x - y) & mask);
        }
        return;
    }
    for (int64_t k = 0; k < bytes; k += 4)
    {
        Put<uint32_t>(to + k, Apply<OP>(Get<uint32_t>(a + k), Get<uint32_t>(b + k), mask, sign));
    }
}

/// OnLanes<Op::ADD>, for whole Octets: @p BYTES of them, unless that is 0.
template <size_t BYTES>
INNET_PISA_WIDE const Instruction*
AddWide(const Instruction* instruction, uint8_t* memory, Machine& machine)
{
    uint8_t* to = memory + instruction->to;
    const uint8_t* a = memory + instruction->a;
    const uint8_t* b = memory + instruction->b;
    const auto mask = static_cast<uint32_t>(instruction->bits);
    const size_t bytes = BYTES != 0 ? BYTES : 4 * instruction->jump;
#pragma GCC unroll 4
    for (size_t k = 0; k < bytes; k += sizeof(Octet))
    {
        Octet x;
        Octet y;
        std::memcpy(&x, a + k, sizeof x);
        std::memcpy(&y, b + k, sizeof y);
        x = (x + y) & mask;
        std::memcpy(to + k, &x, sizeof x);
    }
    return Continue(instruction + 1, memory, machine);
}

constexpr size_t FIRST = static_cast<size_t>(Op::ADD);
constexpr size_t COUNT = static_cast<size_t>(Op::LOGICAL_OR) - FIRST + 1;

template <size_t... I>
Handler
HandlerFor(Op op, bool lanes, std::index_sequence<I...> /* ops */)
{
    static constexpr std::array<Handler, COUNT> SCALARS{
        Step<OnScalars<static_cast<Op>(FIRST + I)>>...};
    static constexpr std::array<Handler, COUNT> LANES{Step<OnLanes<static_cast<Op>(FIRST + I)>>...};
    return (lanes ? LANES : SCALARS)[static_cast<size_t>(op) - FIRST];
}

} // namespace

void
DescribeArithmetic(Meanings& meanings)
{
    for (const Op op : {Op::ADD, Op::SUBTRACT, Op::BIT_AND, Op::BIT_OR, Op::BIT_XOR})
    {
        meanings.insert({HandlerFor(op, false, std::make_index_sequence<COUNT>()),
                         {Form::ON_SCALARS, 0, true, op}});
    }
}

/**
 * Operands are taken as zero-extended, and as signed only if @p a says so. Wrapping operations and
 * shifts cut to @p result, which lets casts, slices and concatenations be made of them.
 */
Operand
Compiler::Compute(Op op, const Type& result, Operand a, Operand b, Hint hint)
{
    if (std::max({result.width, a.type.width, b.type.width}) > 64)
    {
        return ComputeWide(op, result, a, b);
    }
    a = Spread(a, result.lanes);
    b = Spread(b, result.lanes);
    const Operand to = Temporary(result, hint);
    Emit({op == Op::ADD && result.lanes % 8 == 0 && HasWideVectors()
              ? (result.lanes == 32 ? AddWide<128> : AddWide<0>)
              : HandlerFor(op, result.lanes > 1, std::make_index_sequence<COUNT>()),
          to.at,
          a.at,
          b.at,
          a.type.isSigned ? a.type.width : 0,
          LowMask(result.width),
          nullptr,
          result.lanes});
    return to;
}

} // namespace ns3::innet::pisa

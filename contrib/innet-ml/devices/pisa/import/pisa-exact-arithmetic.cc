// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-exact-arithmetic.h"

#include "ns3/pisa-expressions.h"

#include <algorithm>

namespace ns3::innet::pisa
{
namespace
{

/// Stands for "too wide to hold": right modulo any lesser width, and refused if it is left in.
constexpr uint32_t UNBOUNDED = MAX_WIDTH + 1;

Type
Bounded(uint64_t width, bool isSigned)
{
    return {static_cast<uint32_t>(std::min<uint64_t>(width, UNBOUNDED)), isSigned};
}

/// @return the bits that the values of @p type need, with a sign bit if @p isSigned
uint32_t
WidthAs(const Type& type, bool isSigned)
{
    return type.width + (isSigned && !type.isSigned ? 1 : 0);
}

bool
IsNegative(const Expr& constant)
{
    return constant.type.isSigned && constant.value.BitLength() == constant.type.width;
}

/// @return whether every value of @p a is one of @p type
bool
Fits(const Expr& a, const Type& type)
{
    if (a.op == Op::CONSTANT)
    {
        const uint32_t sign = type.isSigned ? 1 : 0;
        const Value magnitude = IsNegative(a) ? a.value.Negated(a.type.width) : a.value;
        return (type.isSigned || !IsNegative(a)) && magnitude.BitLength() + sign <= type.width;
    }
    const bool widens = a.op == Op::CAST && (a.type.isSigned || !a.args[0].type.isSigned) &&
                        WidthAs(a.args[0].type, a.type.isSigned) <= a.type.width;
    return ((type.isSigned || !a.type.isSigned) && WidthAs(a.type, type.isSigned) <= type.width) ||
           (widens && Fits(a.args[0], type));
}

Type
Common(const Expr& a, const Expr& b, bool isSigned = false)
{
    isSigned = isSigned || a.type.isSigned || b.type.isSigned;
    return Bounded(std::max(WidthAs(a.type, isSigned), WidthAs(b.type, isSigned)), isSigned);
}

Expr
In(Op op, const Type& type, const Expr& a, const Expr& b)
{
    return {op, IsCondition(op) ? Type(1) : type, 0, 0, {}, {Narrow(a, type), Narrow(b, type)}};
}

Expr
ExactAnd(const Expr& a, const Expr& b)
{
    if (b.type.isSigned || (a.op == Op::CONSTANT && b.op != Op::CONSTANT && !a.type.isSigned))
    {
        return a.type.isSigned ? In(Op::BIT_AND, Common(a, b), a, b) : ExactAnd(b, a);
    }
    const uint32_t width = b.type.width;
    if (b.op == Op::CONSTANT && b.value == Value::Ones(width))
    {
        return Fits(a, width) && !a.type.isSigned ? a : Narrow(a, width);
    }
    const bool plain = a.op < Op::ADD && !a.type.isSigned;
    return In(Op::BIT_AND, plain ? Common(a, b) : Type(width), a, b);
}

Expr
ExactShift(Op op, const Expr& a, const Expr& b)
{
    const Expr count = AsCount(b);
    const uint64_t most = count.op == Op::CONSTANT ? count.value.Word() : LowMask(count.type.width);
    if (most == 0)
    {
        return a;
    }
    const uint64_t growth = op == Op::SHIFT_LEFT ? std::min<uint64_t>(most, UNBOUNDED) : 0;
    const Type type = Bounded(a.type.width + growth, a.type.isSigned);
    return {op, type, 0, 0, {}, {Narrow(a, type), count}};
}

bool
IsZero(const Expr& a)
{
    return a.op == Op::CONSTANT && a.value == 0;
}

/// @return which of the lowest 64 bits of @p a can be 1
uint64_t
PossibleOnes(const Expr& a)
{
    uint64_t ones = UINT64_MAX;
    if (a.op == Op::CONSTANT)
    {
        ones = a.value.Word();
    }
    else if (a.op == Op::CAST && !a.args[0].type.isSigned)
    {
        ones = PossibleOnes(a.args[0]);
    }
    else if (a.op == Op::BIT_AND || a.op == Op::BIT_OR)
    {
        const uint64_t first = PossibleOnes(a.args[0]);
        const uint64_t second = PossibleOnes(a.args[1]);
        ones = a.op == Op::BIT_AND ? first & second : first | second;
    }
    else if (a.op == Op::SHIFT_LEFT && a.args[1].op == Op::CONSTANT)
    {
        const uint64_t shift = a.args[1].value.Word();
        ones = shift < 64 ? PossibleOnes(a.args[0]) << shift : 0;
    }
    return ones & LowMask(std::min(a.type.width, 64U));
}

/// @return @p width bits of @p a from @p low up, without the masks and shifts that only move them
Expr
BitsOf(const Expr& a, uint32_t low, uint32_t width)
{
    const bool byConstant = a.args.size() == 2 && a.args[1].op == Op::CONSTANT;
    if (a.op == Op::CONSTANT)
    {
        return Constant(a.value.Slice(low, width), width);
    }
    if (a.op == Op::SLICE || (a.op == Op::CAST && low + width <= a.args[0].type.width))
    {
        return BitsOf(a.args[0], low + (a.op == Op::SLICE ? a.index : 0), width);
    }
    if (a.op == Op::CAST && !a.args[0].type.isSigned)
    {
        const uint32_t have = a.args[0].type.width;
        return low < have ? Cast(BitsOf(a.args[0], low, have - low), width) : Constant(0, width);
    }
    if (a.op == Op::BIT_AND && byConstant)
    {
        const Value mask = a.args[1].value.Slice(low, width);
        if (mask == 0 || mask == Value::Ones(width))
        {
            return mask == 0 ? Constant(0, width) : BitsOf(a.args[0], low, width);
        }
    }
    if (a.op == Op::SHIFT_LEFT && byConstant)
    {
        const uint64_t shift = a.args[1].value.Word();
        if (shift <= low || shift >= low + width)
        {
            return shift <= low ? BitsOf(a.args[0], low - shift, width) : Constant(0, width);
        }
    }
    if (a.op == Op::BIT_OR && low + width <= 64)
    {
        const uint64_t upper = PossibleOnes(a.args[0]) >> low & LowMask(width);
        const uint64_t lower = PossibleOnes(a.args[1]) >> low & LowMask(width);
        if (upper == 0 || lower == 0)
        {
            return BitsOf(a.args[upper == 0 ? 1 : 0], low, width);
        }
        if (const uint32_t seam = __builtin_ctzll(upper); lower >> seam == 0)
        {
            return Concatenate(BitsOf(a.args[0], low + seam, width - seam),
                               BitsOf(a.args[1], low, seam));
        }
    }
    return low == 0 ? Narrow(a, width) : Slice(a, low + width - 1, low);
}

} // namespace

std::optional<Expr>
ExactConstant(std::string_view text)
{
    const bool negative = !text.empty() && text[0] == '-';
    const auto value = Value::Parse(text.substr(negative ? 1 : 0));
    if (!value || value->BitLength() > MAX_WIDTH)
    {
        return std::nullopt;
    }
    const uint32_t width = std::max(1U, value->BitLength());
    return negative ? Constant(value->Negated(width + 1), Signed(width + 1))
                    : Constant(*value, width);
}

Expr
ExactBinary(Op op, const Expr& a, const Expr& b)
{
    const Type common = Common(a, b, op == Op::SUBTRACT);
    switch (op)
    {
    case Op::ADD:
    case Op::SUBTRACT:
        return In(op, Bounded(common.width + 1, common.isSigned), a, b);
    case Op::MULTIPLY: {
        const uint32_t width = WidthAs(a.type, common.isSigned) + WidthAs(b.type, common.isSigned);
        return In(op, Bounded(width, common.isSigned), a, b);
    }
    case Op::BIT_AND:
        return ExactAnd(a, b);
    case Op::SHIFT_LEFT:
    case Op::SHIFT_RIGHT:
        return ExactShift(op, a, b);
    default:
        // A constant takes the other operand's type where it can, as it had in the source.
        if (b.op == Op::CONSTANT && Fits(b, a.type))
        {
            return In(op, a.type, a, b);
        }
        return In(op, a.op == Op::CONSTANT && Fits(a, b.type) ? b.type : common, a, b);
    }
}

Expr
ExactComplement(const Expr& a)
{
    return ~Narrow(a, Common(a, a, true));
}

Expr
ExactSelect(const Expr& condition, const Expr& a, const Expr& b)
{
    if (SameExpr(a, Constant(1, 1)) && SameExpr(b, Constant(0, 1)))
    {
        return condition;
    }
    const Type type = Common(a, b);
    return Select(condition, Narrow(a, type), Narrow(b, type));
}

Expr
NonZero(const Expr& a)
{
    return SameType(a.type, 1) ? a : a != 0;
}

Expr
Narrow(const Expr& a, const Type& type)
{
    if (SameType(a.type, type) || type.width > a.type.width)
    {
        return Cast(a, type);
    }
    Expr result{a.op, type, 0, 0, {}, {}};
    switch (a.op)
    {
    case Op::CAST:
        return Narrow(a.args[0], type);
    case Op::ADD:
    case Op::SUBTRACT:
    case Op::MULTIPLY:
    case Op::BIT_AND:
    case Op::BIT_OR:
    case Op::BIT_XOR:
    case Op::BIT_NOT:
    case Op::SHIFT_LEFT:
    case Op::SELECT:
        for (size_t i = 0; i < a.args.size(); ++i)
        {
            const bool keep = (a.op == Op::SELECT && i == 0) || (a.op == Op::SHIFT_LEFT && i == 1);
            result.args.push_back(keep ? a.args[i] : Narrow(a.args[i], type));
        }
        return result;
    case Op::SHIFT_RIGHT:
        if (const uint64_t low = a.args[1].value.Word();
            a.args[1].op == Op::CONSTANT && low <= a.type.width - type.width)
        {
            return Cast(Slice(a.args[0], low + type.width - 1, low), type);
        }
        return Cast(a, type);
    case Op::HASH:
        return Cast(HashOf(static_cast<HashAlgorithm>(a.id), type.width, a.args), type);
    default:
        return Cast(a, type);
    }
}

Expr
Clamp(const Expr& a, const Type& type)
{
    if ((a.op == Op::ADD || a.op == Op::SUBTRACT) && a.type.width > type.width &&
        Fits(a.args[0], type) && Fits(a.args[1], type) && (a.op == Op::ADD || a.type.isSigned))
    {
        const Op op = a.op == Op::ADD ? Op::SATURATING_ADD : Op::SATURATING_SUBTRACT;
        return In(op, type, a.args[0], a.args[1]);
    }
    const Expr most = Constant(Value::Ones(type.width - (type.isSigned ? 1 : 0)), type);
    const Expr least = Constant(type.isSigned ? Match::Prefix(0, 1).Mask(type.width) : 0, type);
    return Narrow(ExactBinary(Op::MAXIMUM, ExactBinary(Op::MINIMUM, a, most), least), type);
}

Expr
AsCount(const Expr& a)
{
    const Expr bits = Narrow(a, a.type.isSigned ? std::max(a.type.width, 32U) : a.type.width);
    return bits.type.width <= 64 ? bits : Clamp(bits, 64);
}

void
RestoreWiring(Expr& target, Expr& value)
{
    const uint32_t width = target.type.width;
    if (target.type.isSigned || width > 64)
    {
        return;
    }
    const auto isKept = [&](uint32_t bit) {
        return SameExpr(BitsOf(value, bit, 1), BitsOf(target, bit, 1));
    };
    uint32_t low = 0;
    uint32_t end = width;
    while (low < end && isKept(low))
    {
        ++low;
    }
    while (low < end && isKept(end - 1))
    {
        --end;
    }
    if (low < end && end - low < width && value.op == Op::BIT_OR &&
        IsZero(BitsOf(value.args[0], low, end - low)))
    {
        value = BitsOf(value.args[1], low, end - low);
        target = Slice(target, end - 1, low);
        return;
    }
    const Expr joined = BitsOf(value, 0, width);
    if ((joined.op == Op::CAST ? joined.args[0] : joined).op == Op::CONCAT)
    {
        value = joined;
    }
}

} // namespace ns3::innet::pisa

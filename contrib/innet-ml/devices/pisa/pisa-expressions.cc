// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-expressions.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"

#include <algorithm>

namespace ns3::innet::pisa
{
namespace
{

/// An operation with the width and sign of @p type, and the lanes of its operands.
Expr
Operation(Op op, Type type, std::vector<Expr> args)
{
    type.lanes = 1;
    for (const Expr& arg : args)
    {
        if (arg.type.lanes != 1 && type.lanes != 1 && arg.type.lanes != type.lanes)
        {
            throw InputError(Concat("'",
                                    ToString(op),
                                    "' of ",
                                    type.lanes,
                                    " and ",
                                    arg.type.lanes,
                                    " lanes; use LaneRange"));
        }
        type.lanes = std::max(type.lanes, arg.type.lanes);
    }
    return {op, type, 0, 0, {}, std::move(args)};
}

/// The type that both operands are brought to.
Type
CommonType(const Term& a, const Term& b)
{
    const Type first = a.Get().type;
    const Type second = b.Get().type;
    if (a.IsLiteral() != b.IsLiteral())
    {
        return a.IsLiteral() ? second : first;
    }
    return {std::max(first.width, second.width),
            first.isSigned || (a.IsLiteral() && second.isSigned)};
}

void
RequireCondition(const Type& type, Op op)
{
    if (type.width != 1)
    {
        throw InputError(Concat("'",
                                ToString(op),
                                "' needs a condition, not a ",
                                ToString(type),
                                "; compare it with something"));
    }
}

} // namespace

bool
Term::IsLiteral() const
{
    return m_expr.op == Op::CONSTANT && m_expr.type.width == 0;
}

Expr
Term::Get() const
{
    if (!IsLiteral())
    {
        return m_expr;
    }
    const bool negative = m_expr.type.isSigned;
    const uint64_t bits = m_expr.value.Word();
    const bool small = (negative ? ~bits >> 31 : bits >> 32) == 0;
    return As({small ? 32U : 64U, negative}, "an integer");
}

Expr
Term::As(const Type& type, const std::string& use) const
{
    const Type scalar(type.width, type.isSigned);
    if (IsLiteral())
    {
        const bool negative = m_expr.type.isSigned;
        const uint64_t bits = m_expr.value.Word();
        const uint32_t needed =
            Value(negative ? ~bits : bits).BitLength() + (type.isSigned ? 1 : 0);
        if ((negative && !type.isSigned) || needed > type.width)
        {
            throw InputError(Concat(use,
                                    ": ",
                                    negative ? "-" : "",
                                    negative ? 0 - bits : bits,
                                    " does not fit ",
                                    ToString(scalar)));
        }
        return Constant(negative ? Value(0 - bits).Negated(type.width) : Value(bits), scalar);
    }
    if (m_expr.type.isSigned != type.isSigned || m_expr.type.width > type.width)
    {
        throw InputError(Concat(use,
                                ": a ",
                                ToString(m_expr.type),
                                " is given where a ",
                                ToString(scalar),
                                " is needed; use Cast"));
    }
    return Cast(*this, scalar);
}

Type
Signed(uint32_t width)
{
    return {width, true};
}

Type
Lanes(uint32_t count, Type type)
{
    return {type.width, type.isSigned, count};
}

Expr
Constant(const Value& value, Type type)
{
    if (value.BitLength() > type.width)
    {
        throw InputError(Concat(value.ToString(), " does not fit ", ToString(type)));
    }
    return {Op::CONSTANT, {type.width, type.isSigned}, 0, 0, value, {}};
}

Expr
Standard(StandardField field)
{
    static const Program blank = NewProgram("");
    return FieldExpr(blank, field);
}

Expr
LaneRange(const Expr& field, uint32_t first, uint32_t count)
{
    if (field.op != Op::FIELD || count == 0 || uint64_t{first} + count > field.type.lanes)
    {
        throw InputError(Concat("cannot take ",
                                count,
                                " lane(s) from lane ",
                                first,
                                " of a ",
                                ToString(field.type),
                                " ",
                                ToString(field.op)));
    }
    Expr range = field;
    range.index += first;
    range.type.lanes = count;
    return range;
}

Expr
Lane(const Expr& field, uint32_t lane)
{
    return LaneRange(field, lane, 1);
}

Expr
Lookahead(uint32_t width, uint32_t offset)
{
    return {Op::LOOKAHEAD, width, 0, offset, {}, {}};
}

Expr
Cast(const Term& value, Type type)
{
    Expr expr = value.Get();
    if (expr.type.width == type.width && expr.type.isSigned == type.isSigned)
    {
        return expr;
    }
    if (expr.op == Op::CONSTANT)
    {
        const uint32_t width = expr.type.width;
        const bool negative = expr.type.isSigned && expr.value.BitLength() == width;
        return Constant(negative ? expr.value.Negated(width).Negated(type.width)
                                 : expr.value.Slice(0, type.width),
                        type);
    }
    return Operation(Op::CAST, type, {std::move(expr)});
}

Expr
Slice(const Expr& value, uint32_t high, uint32_t low)
{
    if (low > high || high >= value.type.width)
    {
        throw InputError(Concat("a ", ToString(value.type), " has no bits [", high, ":", low, "]"));
    }
    Expr slice = Operation(Op::SLICE, high - low + 1, {value});
    slice.index = low;
    return slice;
}

Expr
Concatenate(const Expr& high, const Expr& low)
{
    return Operation(Op::CONCAT, high.type.width + low.type.width, {high, low});
}

Expr
Select(const Expr& condition, const Term& ifTrue, const Term& ifFalse)
{
    RequireCondition(condition.type, Op::SELECT);
    const Type type = CommonType(ifTrue, ifFalse);
    return Operation(Op::SELECT,
                     type,
                     {condition, ifTrue.As(type, "select"), ifFalse.As(type, "select")});
}

Expr
HashOf(HashAlgorithm algorithm, uint32_t width, std::vector<Expr> inputs)
{
    return {Op::HASH, width, static_cast<Id>(algorithm), 0, {}, std::move(inputs)};
}

Expr
Random(uint32_t width, const Term& low, const Term& high)
{
    return Operation(Op::RANDOM, width, {low.As(width, "random"), high.As(width, "random")});
}

Expr
Binary(Op op, const Term& a, const Term& b)
{
    const std::string use = ToString(op);
    if (op == Op::SHIFT_LEFT || op == Op::SHIFT_RIGHT)
    {
        const Expr value = a.Get();
        const Expr amount = b.Get();
        return Operation(op, value.type, {value, b.As(amount.type.width, use)});
    }
    const Type type = CommonType(a, b);
    if (op == Op::LOGICAL_AND || op == Op::LOGICAL_OR)
    {
        RequireCondition(type, op);
    }
    return Operation(op, IsCondition(op) ? Type(1) : type, {a.As(type, use), b.As(type, use)});
}

Expr
Minimum(const Term& a, const Term& b)
{
    return Binary(Op::MINIMUM, a, b);
}

Expr
Maximum(const Term& a, const Term& b)
{
    return Binary(Op::MAXIMUM, a, b);
}

Expr
SaturatingAdd(const Term& a, const Term& b)
{
    return Binary(Op::SATURATING_ADD, a, b);
}

Expr
SaturatingSubtract(const Term& a, const Term& b)
{
    return Binary(Op::SATURATING_SUBTRACT, a, b);
}

Expr
operator+(const Term& a, const Term& b)
{
    return Binary(Op::ADD, a, b);
}

Expr
operator-(const Term& a, const Term& b)
{
    return Binary(Op::SUBTRACT, a, b);
}

Expr
operator*(const Term& a, const Term& b)
{
    return Binary(Op::MULTIPLY, a, b);
}

Expr
operator/(const Term& a, const Term& b)
{
    return Binary(Op::DIVIDE, a, b);
}

Expr
operator%(const Term& a, const Term& b)
{
    return Binary(Op::MODULO, a, b);
}

Expr
operator&(const Term& a, const Term& b)
{
    return Binary(Op::BIT_AND, a, b);
}

Expr
operator|(const Term& a, const Term& b)
{
    return Binary(Op::BIT_OR, a, b);
}

Expr
operator^(const Term& a, const Term& b)
{
    return Binary(Op::BIT_XOR, a, b);
}

Expr
operator<<(const Term& a, const Term& b)
{
    return Binary(Op::SHIFT_LEFT, a, b);
}

Expr
operator>>(const Term& a, const Term& b)
{
    return Binary(Op::SHIFT_RIGHT, a, b);
}

Expr
operator==(const Term& a, const Term& b)
{
    return Binary(Op::EQUAL, a, b);
}

Expr
operator!=(const Term& a, const Term& b)
{
    return Binary(Op::NOT_EQUAL, a, b);
}

Expr
operator<(const Term& a, const Term& b)
{
    return Binary(Op::LESS, a, b);
}

Expr
operator<=(const Term& a, const Term& b)
{
    return Binary(Op::LESS_EQUAL, a, b);
}

Expr
operator>(const Term& a, const Term& b)
{
    return Binary(Op::GREATER, a, b);
}

Expr
operator>=(const Term& a, const Term& b)
{
    return Binary(Op::GREATER_EQUAL, a, b);
}

Expr
operator&&(const Term& a, const Term& b)
{
    return Binary(Op::LOGICAL_AND, a, b);
}

Expr
operator||(const Term& a, const Term& b)
{
    return Binary(Op::LOGICAL_OR, a, b);
}

Expr
operator~(const Expr& a)
{
    return Operation(Op::BIT_NOT, a.type, {a});
}

Expr
operator-(const Expr& a)
{
    return Binary(Op::SUBTRACT, 0, a);
}

Expr
operator!(const Expr& a)
{
    RequireCondition(a.type, Op::LOGICAL_NOT);
    return Operation(Op::LOGICAL_NOT, 1, {a});
}

} // namespace ns3::innet::pisa

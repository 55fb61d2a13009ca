// SPDX-License-Identifier: GPL-2.0-only

#include "source-fold.h"

#include "ns3/pisa-expressions.h"

#include <boost/multiprecision/cpp_int.hpp>

namespace ns3::innet::pisa::source
{
namespace
{

using Big = boost::multiprecision::number<boost::multiprecision::cpp_int_backend<>,
                                          boost::multiprecision::et_off>;

Big
ToBig(const Expr& constant)
{
    Big number = 0;
    for (uint32_t word = WordsOf(constant.value.BitLength()); word-- > 0;)
    {
        number = (number << 64) + constant.value.Word(word);
    }
    return IsNegative(constant) ? number - (Big(1) << constant.type.width) : number;
}

Expr
FromBig(const Big& number, const Type& type)
{
    std::vector<uint64_t> words;
    for (Big rest = abs(number); rest != 0; rest >>= 64)
    {
        words.push_back(static_cast<uint64_t>(rest & UINT64_MAX));
    }
    const Value size = Value::FromWords(words);
    return Constant(number < 0 ? size.Negated(type.width) : size.Slice(0, type.width), type);
}

Expr
FromBig(const Big& number)
{
    const Big size = number < 0 ? -number - 1 : number;
    return FromBig(number, Signed(size == 0 ? 1 : msb(size) + 2));
}

/// @return the unbounded result; a shift goes no further than can matter
Big
Compute(Op op, const Big& a, const Big& b)
{
    const auto shift = [&] { return static_cast<uint32_t>(std::min(b, Big(MAX_WIDTH + 1))); };
    switch (op)
    {
    case Op::ADD:
    case Op::SATURATING_ADD:
        return a + b;
    case Op::SUBTRACT:
    case Op::SATURATING_SUBTRACT:
        return a - b;
    case Op::MULTIPLY:
        return a * b;
    case Op::DIVIDE:
        return b == 0 ? b : a / b;
    case Op::MODULO:
        return b == 0 ? b : a % b;
    case Op::MINIMUM:
        return std::min(a, b);
    case Op::MAXIMUM:
        return std::max(a, b);
    case Op::BIT_AND:
    case Op::LOGICAL_AND:
        return a & b;
    case Op::BIT_OR:
    case Op::LOGICAL_OR:
        return a | b;
    case Op::BIT_XOR:
        return a ^ b;
    case Op::SHIFT_LEFT:
        return a * (Big(1) << shift());
    case Op::SHIFT_RIGHT:
        return a < 0 ? -((-a - 1) >> shift()) - 1 : a >> shift();
    default:
        return (a < b    ? op == Op::LESS || op == Op::LESS_EQUAL || op == Op::NOT_EQUAL
                : a == b ? op == Op::EQUAL || op == Op::LESS_EQUAL || op == Op::GREATER_EQUAL
                         : op == Op::GREATER || op == Op::GREATER_EQUAL || op == Op::NOT_EQUAL)
                   ? 1
                   : 0;
    }
}

Expr
FoldConstants(const Expr& expr)
{
    const Expr& a = expr.args[0];
    const Type& type = expr.type;
    switch (expr.op)
    {
    case Op::CAST:
        return Cast(a, type);
    case Op::SLICE:
        return Constant(a.value.Slice(expr.index, type.width), type);
    case Op::BIT_NOT:
    case Op::LOGICAL_NOT:
        return FromBig(-ToBig(a) - 1, type);
    case Op::CONCAT:
        return FromBig(ToBig(a) * (Big(1) << expr.args[1].type.width) +
                           ToBig(Cast(expr.args[1], expr.args[1].type.width)),
                       type);
    default:
        break;
    }
    Big result = Compute(expr.op, ToBig(a), ToBig(expr.args[1]));
    if (expr.op == Op::SATURATING_ADD || expr.op == Op::SATURATING_SUBTRACT)
    {
        const Big end = Big(1) << (type.width - (type.isSigned ? 1 : 0));
        result = std::min(std::max(result, type.isSigned ? -end : Big(0)), end - 1);
    }
    return FromBig(result, type);
}

/// @return what an operation comes to whose operand number @p side is a constant, if that is less
std::optional<Expr>
Reduce(const Expr& expr, size_t side)
{
    const Op op = expr.op;
    const Expr& constant = expr.args[side];
    const Expr& other = expr.args[1 - side];
    const bool isShift = op == Op::SHIFT_LEFT || op == Op::SHIFT_RIGHT;
    const bool isAnd = op == Op::BIT_AND || op == Op::LOGICAL_AND;
    const bool isOr = op == Op::BIT_OR || op == Op::LOGICAL_OR;
    if (constant.value == 0)
    {
        if (isOr || op == Op::ADD || op == Op::BIT_XOR ||
            (side == 1 && (isShift || op == Op::SUBTRACT)))
        {
            return other;
        }
        return isAnd || op == Op::MULTIPLY ? std::optional(constant) : std::nullopt;
    }
    if ((isAnd || isOr) && constant.value == Value::Ones(constant.type.width))
    {
        return isAnd ? other : constant;
    }
    const uint32_t power = constant.value.BitLength() - 1;
    if (constant.value.Slice(0, power) != 0)
    {
        return std::nullopt;
    }
    if (op == Op::MULTIPLY || (op == Op::DIVIDE && side == 1))
    {
        return Combine(op == Op::MULTIPLY ? Op::SHIFT_LEFT : Op::SHIFT_RIGHT,
                       other,
                       Constant(power, 16));
    }
    if (op == Op::MODULO && side == 1)
    {
        return Combine(Op::BIT_AND, other, Constant(Value::Ones(power), other.type));
    }
    return std::nullopt;
}

Expr
SimplifySlice(Expr expr)
{
    Expr& whole = expr.args[0];
    const uint32_t width = expr.type.width;
    if (whole.op == Op::SLICE ||
        (whole.op == Op::CAST && expr.index + width <= whole.args[0].type.width))
    {
        return TakeBits(std::move(whole.args[0]), expr.index + whole.index, width);
    }
    if (whole.op == Op::LOOKAHEAD)
    {
        return Lookahead(width, whole.index + whole.type.width - expr.index - width);
    }
    return SameType(whole.type, expr.type) ? std::move(whole) : std::move(expr);
}

template <typename... Operands>
Expr
Build(Op op, Type type, uint32_t index, Operands&... operands)
{
    Expr expr{op, type, 0, index, {}, {}};
    (expr.args.push_back(std::move(operands)), ...);
    return Simplify(std::move(expr));
}

} // namespace

std::optional<Expr>
ReadInteger(std::string_view text)
{
    const size_t prefix =
        text.size() > 2 && text[0] == '0' ? std::string_view("xodb").find(text[1] | 0x20) : 4;
    const size_t base = prefix == 0 ? 16 : prefix == 1 ? 8 : prefix == 3 ? 2 : 10;
    Big number = 0;
    for (const char c : text.substr(prefix < 4 ? 2 : 0))
    {
        const size_t digit = std::string_view("0123456789abcdef").find(c | 0x20);
        if (c != '_' && (digit >= base || (number != 0 && msb(number) >= MAX_WIDTH)))
        {
            return std::nullopt;
        }
        number = c == '_' ? number : number * base + digit;
    }
    return text.empty() ? std::nullopt : std::optional(FromBig(number));
}

Expr
ToInteger(const Expr& constant)
{
    return FromBig(ToBig(constant));
}

std::optional<uint64_t>
ToCount(const Expr& expr)
{
    const bool fits = expr.op == Op::CONSTANT && !IsNegative(expr) && expr.value.BitLength() <= 64;
    return fits ? std::optional(expr.value.Word()) : std::nullopt;
}

bool
IsNegative(const Expr& expr)
{
    return expr.op == Op::CONSTANT && expr.type.isSigned &&
           expr.value.BitLength() == expr.type.width;
}

std::optional<Expr>
FoldIntegers(Op op, const Expr& a, const Expr& b)
{
    const Big result = Compute(op, ToBig(a), ToBig(b));
    const Expr folded = IsComparison(op) ? FromBig(result, 1) : FromBig(result);
    return folded.type.width <= MAX_WIDTH + 2 ? std::optional(folded) : std::nullopt;
}

Expr
Simplify(Expr expr)
{
    const auto isConstant = [](const Expr& arg) { return arg.op == Op::CONSTANT; };
    std::vector<Expr>& args = expr.args;
    if (expr.type.width == 0)
    {
        return Constant(0, 0);
    }
    if (expr.op < Op::ADD || expr.op > Op::CONCAT)
    {
        return expr;
    }
    if (expr.op == Op::SELECT)
    {
        return isConstant(args[0]) ? std::move(args[args[0].value == 0 ? 2 : 1]) : std::move(expr);
    }
    if (std::all_of(args.begin(), args.end(), isConstant))
    {
        return FoldConstants(expr);
    }
    if (expr.op == Op::SLICE)
    {
        return SimplifySlice(std::move(expr));
    }
    if (expr.op == Op::CAST && SameType(args[0].type, expr.type))
    {
        return std::move(args[0]);
    }
    if (expr.op == Op::LOGICAL_NOT && args[0].op == Op::LOGICAL_NOT)
    {
        return std::move(args[0].args[0]);
    }
    for (size_t side = 0; args.size() == 2 && side < 2; ++side)
    {
        if (expr.op == Op::CONCAT && args[side].type.width == 0)
        {
            return Resize(std::move(args[1 - side]), expr.type);
        }
        if (auto less = isConstant(args[side]) ? Reduce(expr, side) : std::nullopt)
        {
            return std::move(*less);
        }
    }
    return expr;
}

Expr
Combine(Op op, Expr a, Expr b)
{
    const Type type = IsCondition(op)    ? Type(1)
                      : op == Op::CONCAT ? Type(a.type.width + b.type.width)
                                         : a.type;
    return Build(op, type, 0, a, b);
}

Expr
Invert(Op op, Expr a)
{
    return Build(op, a.type, 0, a);
}

Expr
Resize(Expr a, const Type& type)
{
    if (a.op == Op::SELECT && a.args[1].op == Op::CONSTANT && a.args[2].op == Op::CONSTANT)
    {
        return Choose(a.args[0], Cast(a.args[1], type), Cast(a.args[2], type));
    }
    return Build(Op::CAST, type, 0, a);
}

Expr
TakeBits(Expr a, uint32_t low, uint32_t width)
{
    return Build(Op::SLICE, width, low, a);
}

Expr
Choose(Expr condition, Expr a, Expr b)
{
    return Build(Op::SELECT, a.type, 0, condition, a, b);
}

Expr
CombineAll(Op op, std::vector<Expr> terms)
{
    for (size_t step = 1; step < terms.size(); step *= 2)
    {
        for (size_t i = 0; i + step < terms.size(); i += 2 * step)
        {
            terms[i] = Combine(op, std::move(terms[i]), std::move(terms[i + step]));
        }
    }
    return std::move(terms.at(0));
}

bool
IsPlain(const Expr& expr)
{
    const Expr& inner = expr.op == Op::CAST ? expr.args[0] : expr;
    const Op op = (inner.op == Op::SLICE ? inner.args[0] : inner).op;
    return op == Op::CONSTANT || op == Op::FIELD || op == Op::PARAMETER || op == Op::IS_VALID;
}

} // namespace ns3::innet::pisa::source

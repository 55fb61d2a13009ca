// SPDX-License-Identifier: GPL-2.0-only

#include "p4-writer.h"

#include "ns3/innet-text.h"
#include "ns3/pisa-rewrite.h"

namespace ns3::innet
{

using namespace pisa;

namespace
{

/// @return the infix symbol of @p op, between spaces
std::string
Spaced(Op op)
{
    return Concat(" ", SymbolOf(op), " ");
}

/// @return whether @p text is a name, a number, a call or a slice, which need no brackets
bool
IsPrimary(const std::string& text)
{
    int depth = 0;
    for (size_t i = 0; i < text.size(); ++i)
    {
        const char c = text[i];
        if (depth == 0 && (c == ' ' || c == '-' || c == '~' || (c == '(' && i == 0)))
        {
            return false;
        }
        depth += c == '(' || c == '[' ? 1 : 0;
        depth -= c == ')' || c == ']' ? 1 : 0;
    }
    return true;
}

} // namespace

std::string
P4Writer::OutputName(size_t output)
{
    return output == 0 ? "result" : Concat("result", output + 1);
}

std::string
P4Writer::FieldPath(Id field)
{
    return m_names.headers[m_program.fields[field].header] + "." + m_names.fields[field];
}

std::string
P4Writer::Constant(const Expr& expr, bool typed) const
{
    const uint32_t width = expr.type.width;
    const bool negative = expr.type.isSigned && expr.value.BitLength() == width;
    if (negative && typed)
    {
        return Concat("(", ToString(expr.type), ")", width, "w", expr.value.ToHex());
    }
    if (negative)
    {
        return "-" + expr.value.Negated(width).ToString();
    }
    // Wide numbers are mostly addresses, types and masks.
    const std::string digits =
        expr.value.BitLength() > 10 ? expr.value.ToHex() : expr.value.ToString();
    return typed ? Concat(width, expr.type.isSigned ? "s" : "w", digits) : digits;
}

/// P4's errors are not numbers, but the program's are.
std::string
P4Writer::ErrorNumber()
{
    std::string text;
    for (size_t error = 1; error < m_names.errors.size(); ++error)
    {
        text += Concat("(",
                       FieldPath(PARSER_ERROR),
                       " == error.",
                       m_names.errors[error],
                       " ? 32w",
                       error,
                       " : ");
    }
    return text + "32w0" + std::string(m_names.errors.size() - 1, ')');
}

std::string
P4Writer::Leaf(const Expr& expr)
{
    switch (expr.op)
    {
    case Op::CONSTANT:
        return Constant(expr, false);
    case Op::FIELD:
        return expr.id == PARSER_ERROR ? ErrorNumber() : FieldPath(expr.id);
    case Op::PARAMETER:
        // The control plane's numbers have no sign.
        return (expr.type.isSigned ? "(" + ToString(expr.type) + ")" : "") +
               m_names.parameters[m_action][expr.id];
    case Op::CELL:
        return m_halves[expr.id];
    case Op::OUTPUT:
        return OutputName(expr.id);
    case Op::LAST_FIELD: {
        const Header& header = m_program.headers[m_program.stacks[expr.id].elements[0]];
        return "hdr." + m_names.stacks[expr.id] + ".last." +
               m_names.fields[header.fields[expr.index]];
    }
    case Op::NEXT_INDEX:
        return "hdr." + m_names.stacks[expr.id] + ".lastIndex + 1";
    default:
        return Concat(expr.type.isSigned ? "(" + ToString(expr.type) + ")" : "",
                      "packet.lookahead<bit<",
                      expr.index + expr.type.width,
                      ">>()",
                      expr.index == 0 ? "" : Concat("[", expr.type.width - 1, ":0]"));
    }
}

/// A cast in P4 changes the width or the sign, not both.
std::string
P4Writer::Cast(const Expr& value, Type type)
{
    std::string text = value.op == Op::CAST ? Typed(value) : Operand(value);
    if (value.type.width != type.width)
    {
        text = "(" + ToString(Type(type.width, value.type.isSigned)) + ")" + text;
    }
    return value.type.isSigned == type.isSigned ? text : "(" + ToString(type) + ")" + text;
}

std::string
P4Writer::As(const Expr& expr, Type type)
{
    if (expr.op == Op::CONSTANT && expr.type.width <= type.width && !type.isSigned &&
        (!expr.type.isSigned || expr.type.width == type.width))
    {
        return Constant(MakeConstant(expr.value, type), false);
    }
    return SameType(expr.type, type) ? Value(expr) : Cast(expr, type);
}

std::string
P4Writer::Infix(const Expr& expr)
{
    const Expr& left = expr.args[0];
    const Expr& right = expr.args[1];
    return Operand(left, right.op == Op::CONSTANT) + Spaced(expr.op) + Operand(right, false);
}

std::string
P4Writer::Value(const Expr& expr)
{
    if (IsCondition(expr.op))
    {
        const std::string condition = Condition(expr);
        return "(bit<1>)" + (IsPrimary(condition) ? condition : "(" + condition + ")");
    }
    if (expr.op <= Op::LOOKAHEAD)
    {
        return Leaf(expr);
    }
    switch (expr.op)
    {
    case Op::BIT_NOT:
        return "~" + Operand(expr.args[0]);
    case Op::SELECT:
        return Bracketed(expr.args[0], Op::SELECT) + " ? " + Operand(expr.args[1]) + " : " +
               Operand(expr.args[2]);
    case Op::CAST:
        return Cast(expr.args[0], expr.type);
    case Op::SLICE:
        return Concat(Operand(expr.args[0]),
                      "[",
                      expr.index + expr.type.width - 1,
                      ":",
                      expr.index,
                      "]");
    case Op::CONCAT:
        return Cast(expr.args[0], expr.args[0].type.width) + " ++ " +
               Cast(expr.args[1], expr.args[1].type.width);
    case Op::SHIFT_LEFT:
    case Op::SHIFT_RIGHT:
        return SpecialValue(expr);
    default:
        return SymbolOf(expr.op) != nullptr ? Infix(expr) : SpecialValue(expr);
    }
}

std::string
P4Writer::Typed(const Expr& expr)
{
    return expr.op == Op::CONSTANT ? Constant(expr, true) : Value(expr);
}

std::string
P4Writer::Operand(const Expr& expr, bool typed)
{
    const std::string text = typed ? Typed(expr) : Value(expr);
    return IsPrimary(text) ? text : "(" + text + ")";
}

std::string
P4Writer::Comparison(const Expr& expr)
{
    const Expr& left = expr.args[0];
    const Expr& right = expr.args[1];
    if (expr.op <= Op::NOT_EQUAL && left.op == Op::FIELD && left.id == PARSER_ERROR &&
        right.op == Op::CONSTANT && right.value.Word() < m_names.errors.size())
    {
        return FieldPath(PARSER_ERROR) + Spaced(expr.op) + "error." +
               m_names.errors[right.value.Word()];
    }
    return Infix(expr);
}

std::string
P4Writer::Bracketed(const Expr& condition, Op within)
{
    const bool joins = condition.op == Op::LOGICAL_AND || condition.op == Op::LOGICAL_OR;
    const bool bare =
        within == Op::LOGICAL_NOT ? condition.op == Op::IS_VALID : !joins || condition.op == within;
    return bare ? Condition(condition) : "(" + Condition(condition) + ")";
}

std::string
P4Writer::Condition(const Expr& expr)
{
    switch (expr.op)
    {
    case Op::CONSTANT:
        return expr.value == pisa::Value(0) ? "false" : "true";
    case Op::IS_VALID:
        return m_names.headers[expr.id] + ".isValid()";
    case Op::LOGICAL_AND:
    case Op::LOGICAL_OR:
        return Bracketed(expr.args[0], expr.op) + Spaced(expr.op) +
               Bracketed(expr.args[1], expr.op);
    case Op::LOGICAL_NOT:
        return IsCondition(expr.args[0].op) ? "!" + Bracketed(expr.args[0], expr.op)
                                            : Operand(expr.args[0]) + " == 0";
    default:
        return IsComparison(expr.op) ? Comparison(expr)
                                     : Operand(expr) + (expr.type.isSigned ? " != 0" : " == 1");
    }
}

std::string
P4Writer::List(const std::vector<Expr>& items)
{
    constexpr size_t MOST_ON_A_LINE = 3;
    std::string text = "{ ";
    for (size_t i = 0; i < items.size(); ++i)
    {
        const bool breaks = items.size() > MOST_ON_A_LINE && i % MOST_ON_A_LINE == 0;
        text += i == 0 ? "" : ", ";
        if (breaks)
        {
            text.back() = '\n';
            text.append(4 * (m_depth + 1), ' ');
        }
        text += Typed(items[i]);
    }
    return text + " }";
}

} // namespace ns3::innet

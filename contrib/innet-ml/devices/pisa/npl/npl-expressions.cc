// SPDX-License-Identifier: GPL-2.0-only
// NPL has only unsigned numbers, refuses to narrow one, and does not say how wide a result is. So
// each operation gets a statement and a field wide enough for all of its result.

#include "npl-layout.h"

#include "ns3/innet-text.h"
#include "ns3/pisa-architecture.h"

#include <algorithm>

namespace ns3::innet
{

using namespace pisa;

namespace
{

Value
SignBit(uint32_t width)
{
    std::vector<uint64_t> words(WordsOf(width));
    words.back() = uint64_t{1} << (width - 1) % 64;
    return Value::FromWords(words);
}

std::string
Bits(const std::string& field, uint32_t low, uint32_t width)
{
    return Concat(field, "[", low + width - 1, ":", low, "]");
}

} // namespace

std::string
NplCode::Variable(const std::string& name, uint32_t width)
{
    const auto [variable, isNew] = m_variables.try_emplace(name);
    if (isNew)
    {
        variable->second = "phv." + m_bus.emplace_back(m_busScope.Claim(name), width).first;
    }
    return variable->second;
}

std::string
NplCode::Field(Id field)
{
    const bool isStandard = field < STANDARD_FIELD_COUNT;
    if ((isStandard && field != INGRESS_PORT && field != EGRESS_SPEC && field != EGRESS_PORT) ||
        FieldName(m_layout.program, field) == INGRESS_NANOSECONDS)
    {
        m_layout.Refuse(FieldName(m_layout.program, field));
    }
    m_used.insert(field);
    const pisa::Field& source = m_layout.program.fields[field];
    return Variable(isStandard ? source.name : FieldName(m_layout.program, field),
                    source.type.width);
}

// Characters that no field's name has keep these apart from the program's fields.
std::string
NplCode::Valid(Id header)
{
    return Variable(m_layout.headers[header] + "/valid", 1);
}

std::string
NplCode::Parameter(Id action, size_t index)
{
    const pisa::Parameter& parameter = m_layout.program.actions[action].parameters[index];
    return Variable(m_layout.actions[action] + ":" + parameter.name, parameter.type.width);
}

std::string
NplCode::Hold(const std::string& value, uint32_t bits, uint32_t width)
{
    const uint32_t room = std::max(bits, width);
    const std::string field = Variable(Concat("t", room, "#", m_temporaries[room]++), room);
    Line(field + " = " + value + ";");
    return room == width ? field : Hold(Bits(field, 0, width), width, width);
}

std::string
NplCode::Choose(const std::string& condition,
                const std::string& ifTrue,
                const std::string& ifFalse,
                uint32_t width)
{
    std::string field = Hold(ifFalse, width, width);
    Line(Concat("if (", condition, ") { ", field, " = ", ifTrue, "; }"));
    return field;
}

std::string
NplCode::Extend(const Expr& expr, uint32_t shift, uint32_t width)
{
    std::string field = ComputeField(expr);
    const uint32_t low = std::min(shift, expr.type.width - 1);
    if (!expr.type.isSigned && shift > low)
    {
        return "0";
    }
    const uint32_t kept = std::min(expr.type.width - low, width);
    if (kept == expr.type.width && kept == width)
    {
        return field;
    }
    std::string result =
        Hold(kept == expr.type.width ? field : Bits(field, low, kept), width, width);
    if (expr.type.isSigned && kept < width)
    {
        Line(Concat("if (",
                    Bits(field, expr.type.width - 1, 1),
                    " == 1) { ",
                    Bits(result, kept, width - kept),
                    " = ",
                    Value::Ones(width - kept).ToHex(),
                    "; }"));
    }
    return result;
}

std::string
NplCode::Compare(const Expr& a, const char* op, const Expr& b)
{
    const uint32_t width = a.type.width;
    const auto operand = [&](const Expr& expr) {
        if (!a.type.isSigned || op[0] == '=' || op[0] == '!')
        {
            return Compute(expr);
        }
        return Hold(ComputeField(expr) + " ^ " + SignBit(width).ToHex(), width, width);
    };
    const std::string left = operand(a);
    return Concat(left, " ", op, " ", operand(b));
}

std::string
NplCode::Test(const Expr& expr)
{
    if (expr.op == Op::LOGICAL_NOT)
    {
        return "!(" + Test(expr.args[0]) + ")";
    }
    if (expr.op == Op::LOGICAL_AND || expr.op == Op::LOGICAL_OR)
    {
        const std::string left = Test(expr.args[0]);
        return Concat("(", left, ") ", SymbolOf(expr.op), " (", Test(expr.args[1]), ")");
    }
    if (IsComparison(expr.op))
    {
        return Compare(expr.args[0], SymbolOf(expr.op), expr.args[1]);
    }
    return Compute(expr) + " == 1";
}

std::string
NplCode::Arithmetic(const Expr& expr)
{
    const uint32_t width = expr.type.width;
    const std::string a = Compute(expr.args[0]);
    const std::string b = Compute(expr.args[1]);
    if (expr.op == Op::SUBTRACT)
    {
        const std::string wide = Hold(a, width + 1, width + 1);
        Line(Bits(wide, width, 1) + " = 1;"); // to borrow from
        return Hold(wide + " - " + b, width + 1, width);
    }
    const uint32_t extra =
        expr.op == Op::MULTIPLY ? width : static_cast<uint32_t>(expr.op == Op::ADD);
    return Hold(Concat(a, " ", SymbolOf(expr.op), " ", b), width + extra, width);
}

std::string
NplCode::ComputeField(const Expr& expr)
{
    const std::string value = Compute(expr);
    return StartsWith(value, "phv.") ? value : Hold(value, expr.type.width, expr.type.width);
}

std::string
NplCode::Compute(const Expr& expr)
{
    const uint32_t width = expr.type.width;
    const std::vector<Expr>& args = expr.args;
    switch (expr.op)
    {
    case Op::CONSTANT:
        return expr.value.ToString();
    case Op::FIELD:
        return Field(expr.id);
    case Op::PARAMETER:
        return Parameter(m_action, expr.id);
    case Op::IS_VALID:
        return Valid(expr.id);
    case Op::CAST:
        return Extend(args[0], 0, width);
    case Op::SLICE:
        return Extend(args[0], expr.index, width);
    case Op::BIT_NOT:
        return Hold("~" + ComputeField(args[0]), width, width);
    case Op::ADD:
    case Op::SUBTRACT:
    case Op::MULTIPLY:
    case Op::BIT_AND:
    case Op::BIT_OR:
    case Op::BIT_XOR:
        return Arithmetic(expr);
    case Op::MINIMUM:
    case Op::MAXIMUM:
    case Op::SELECT: {
        const bool selects = expr.op == Op::SELECT;
        const std::string condition =
            selects ? Test(args[0]) : Compare(args[0], expr.op == Op::MINIMUM ? "<" : ">", args[1]);
        const std::string ifTrue = Compute(args[selects ? 1 : 0]);
        return Choose(condition, ifTrue, Compute(args.back()), width);
    }
    case Op::CONCAT: {
        const std::string high = ComputeField(args[0]);
        return Hold(high + " <> " + ComputeField(args[1]), width, width);
    }
    case Op::SHIFT_LEFT:
    case Op::SHIFT_RIGHT: {
        if (args[1].op != Op::CONSTANT)
        {
            m_layout.Refuse("a shift by a field");
        }
        const auto shift = static_cast<uint32_t>(std::min<uint64_t>(args[1].value.Word(), width));
        return expr.op == Op::SHIFT_RIGHT
                   ? Extend(args[0], shift, width)
                   : Hold(Concat(ComputeField(args[0]), " << ", shift), width + shift, width);
    }
    default:
        if (expr.op < Op::EQUAL || expr.op > Op::LOGICAL_NOT)
        {
            m_layout.Refuse(Concat("the operation ", ToString(expr.op)));
        }
        return Choose(Test(expr), "1", "0", 1);
    }
}

} // namespace ns3::innet

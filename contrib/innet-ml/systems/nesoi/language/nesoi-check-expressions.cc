// SPDX-License-Identifier: GPL-2.0-only
#include "nesoi-passes.h"

#include <algorithm>
#include <cmath>

namespace ns3::innet::nesoi
{
namespace
{

using syntax::Expression;
using Kind = Type::Kind;

Type
Plain(Kind kind)
{
    return {kind, 0, ""};
}

/// Reports the first operand from @p first on that is no @p wanted. @return whether all are
bool
Require(Context& context,
        const Expression& e,
        const std::vector<Type>& types,
        size_t first,
        Kind wanted)
{
    for (size_t i = first; i < types.size(); ++i)
    {
        if (!Converts(types[i], Plain(wanted)))
        {
            context.diagnostics.Error(e.operands[i].at,
                                      Quoted(e.text) + " needs " +
                                          (wanted == Kind::Bool ? "a 'bool'" : "a number") +
                                          ", not a " + Quoted(types[i].Spelling()));
            return false;
        }
    }
    return true;
}

/// @return the type of arithmetic on @p types: real if any of them is
Type
Widest(const std::vector<Type>& types)
{
    const bool real =
        std::any_of(types.begin(), types.end(), [](const Type& t) { return t.kind == Kind::Real; });
    return Plain(real ? Kind::Real : Kind::Int);
}

Type
CheckName(Context& context, const Expression& e, const Scope& scope)
{
    const auto local = std::find_if(scope.rbegin(), scope.rend(), [&](const Member& m) {
        return m.name == e.text;
    });
    const auto constant = context.program.constants.find(e.text);
    if (local == scope.rend() && constant == context.program.constants.end())
    {
        context.diagnostics.Error(e.at,
                                  context.program.functions.count(e.text) != 0
                                      ? Quoted(e.text) + " is a function, not a number"
                                      : "unknown name " + Quoted(e.text));
        return {};
    }
    if (!e.members.empty())
    {
        context.diagnostics.Error(e.members.front().at, Quoted(e.text) + " has no members");
        return {};
    }
    return local != scope.rend() ? local->type : constant->second.type;
}

Type
CheckCall(Context& context, const Expression& e, const std::vector<Type>& types, size_t& cost)
{
    const auto function = context.program.functions.find(e.text);
    const bool written = function != context.program.functions.end();
    const size_t arity =
        written ? function->second.definition.parameters.size() : IntrinsicArity(e.text);
    if (!written && arity == 0)
    {
        context.diagnostics.Error(e.at, "unknown function " + Quoted(e.text));
        return {};
    }
    if (types.size() != arity)
    {
        context.diagnostics.Error(e.at,
                                  Quoted(e.text) + " takes " + std::to_string(arity) +
                                      " argument(s), not " + std::to_string(types.size()));
        return {};
    }
    if (!Require(context, e, types, 0, Kind::Real))
    {
        return {};
    }
    if (written)
    {
        cost += function->second.cost;
        return Plain(Kind::Real);
    }
    if (e.text == "min" || e.text == "max" || e.text == "abs")
    {
        return Widest(types);
    }
    return Plain(e.text == "floor" || e.text == "ceil" || e.text == "round" ? Kind::Int
                                                                            : Kind::Real);
}

Type
CheckOperator(Context& context, const Expression& e, const std::vector<Type>& types)
{
    const std::string& op = e.text;
    if (op == "?")
    {
        const Kind branches = types[1].kind == Kind::Bool ? Kind::Bool : Kind::Real;
        if (!Require(context, e, {types[0]}, 0, Kind::Bool) ||
            !Require(context, e, types, 1, branches))
        {
            return {};
        }
        return branches == Kind::Bool ? types[1] : Widest(types);
    }
    const bool equality = op == "==" || op == "!=";
    const bool logical =
        op == "!" || op == "&&" || op == "||" || (equality && types[0].kind == Kind::Bool);
    if (!Require(context, e, types, 0, logical ? Kind::Bool : Kind::Real))
    {
        return {};
    }
    if (logical || equality || op[0] == '<' || op[0] == '>')
    {
        return Plain(Kind::Bool);
    }
    return op == "/" ? Plain(Kind::Real) : Widest(types);
}

/// @return the value of a literal or a constant's name exactly, since a double has only 53 bits
std::optional<uint64_t>
ExactValue(const Hlir& program, const Expression& e)
{
    if (e.kind == Expression::Kind::Integer)
    {
        return e.integer;
    }
    if (e.kind == Expression::Kind::Path && program.constants.at(e.text).value >= 0)
    {
        return program.constants.at(e.text).bits;
    }
    return std::nullopt;
}

/// Fills in the bits of a whole constant. @return what is wrong with it, or ""
std::string
SetBits(const Hlir& program, const Expression& e, Constant& constant)
{
    const auto exact = ExactValue(program, e);
    if (!exact && std::abs(constant.value) > 0x1p53)
    {
        return "a computed whole number must lie within 2^53";
    }
    constant.bits = exact ? *exact : static_cast<uint64_t>(std::max(constant.value, 0.0));
    const Type& type = constant.type;
    if (type.kind == Kind::Bits &&
        (constant.value < 0 || (type.width < 64 && constant.bits >> type.width != 0)))
    {
        return "this value does not fit a " + Quoted(type.Spelling());
    }
    return "";
}

} // namespace

Type
CheckExpression(Context& context, const Expression& expression, const Scope& scope, size_t& cost)
{
    ++cost;
    std::vector<Type> types;
    bool sound = true;
    for (const Expression& operand : expression.operands)
    {
        types.push_back(CheckExpression(context, operand, scope, cost));
        sound = sound && types.back().kind != Kind::Error;
    }
    if (!sound)
    {
        return {};
    }
    switch (expression.kind)
    {
    case Expression::Kind::Integer:
        return Plain(Kind::Int);
    case Expression::Kind::Real:
        return Plain(Kind::Real);
    case Expression::Kind::Boolean:
        return Plain(Kind::Bool);
    case Expression::Kind::Path:
        return CheckName(context, expression, scope);
    case Expression::Kind::Call:
        return CheckCall(context, expression, types, cost);
    default:
        return CheckOperator(context, expression, types);
    }
}

std::optional<Constant>
EvaluateConstant(Context& context, const Expression& expression, const Type& wanted)
{
    size_t cost = 0;
    const Type type = CheckExpression(context, expression, {}, cost);
    if (type.kind == Kind::Error || wanted.kind == Kind::Error)
    {
        return std::nullopt;
    }
    std::string fault;
    Constant constant{wanted, 0, 0};
    const bool narrows = type.kind == Kind::Bits && wanted.kind == Kind::Bits; // the value decides
    if (!Converts(type, wanted) && !narrows)
    {
        fault = "expected a value of type " + Quoted(wanted.Spelling()) + ", found one of type " +
                Quoted(type.Spelling());
    }
    else if (cost > MAX_FUNCTION_COST)
    {
        fault = "this takes more than " + std::to_string(MAX_FUNCTION_COST) + " operations";
    }
    else
    {
        constant.value = Evaluate(context.program, expression);
        if (!std::isfinite(constant.value))
        {
            fault = "this value is not finite";
        }
        else if (wanted.kind == Kind::Int || wanted.kind == Kind::Bits)
        {
            fault = SetBits(context.program, expression, constant);
        }
    }
    if (!fault.empty())
    {
        context.diagnostics.Error(expression.at, fault);
        return std::nullopt;
    }
    return constant;
}

void
Declare(Context& context, const syntax::Name& name, const syntax::Constant& constant)
{
    Type type = ResolveType(context, constant.type);
    if (!Converts(type, Plain(Kind::Real)) && type.kind != Kind::Bool)
    {
        context.diagnostics.Error(constant.type.name.at,
                                  "a constant is a bit string, a 'bool', an 'int' or a 'real'");
        type = {};
    }
    context.program.constants[name.text] =
        EvaluateConstant(context, constant.value, type).value_or(Constant{});
}

} // namespace ns3::innet::nesoi

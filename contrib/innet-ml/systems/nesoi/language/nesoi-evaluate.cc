// SPDX-License-Identifier: GPL-2.0-only
#include "nesoi-passes.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace ns3::innet::nesoi
{
namespace
{

using syntax::Expression;
using syntax::Statement;

/// A built-in function or an operator. Truth values are 0 and 1.
struct Primitive
{
    std::string_view name;
    size_t arity;
    double (*apply)(double, double);
};

constexpr double
Truth(bool value)
{
    return value ? 1 : 0;
}

constexpr std::array<Primitive, 25> PRIMITIVES{{
    {"max", 2, [](double a, double b) { return std::max(a, b); }},
    {"min", 2, [](double a, double b) { return std::min(a, b); }},
    {"pow", 2, [](double a, double b) { return std::pow(a, b); }},
    {"abs", 1, [](double a, double) { return std::abs(a); }},
    {"exp", 1, [](double a, double) { return std::exp(a); }},
    {"log", 1, [](double a, double) { return std::log(a); }},
    {"sqrt", 1, [](double a, double) { return std::sqrt(a); }},
    {"floor", 1, [](double a, double) { return std::floor(a); }},
    {"ceil", 1, [](double a, double) { return std::ceil(a); }},
    {"round", 1, [](double a, double) { return std::round(a); }},
    {"-", 1, [](double a, double) { return -a; }},
    {"!", 1, [](double a, double) { return Truth(a == 0); }},
    {"+", 2, [](double a, double b) { return a + b; }},
    {"-", 2, [](double a, double b) { return a - b; }},
    {"*", 2, [](double a, double b) { return a * b; }},
    {"/", 2, [](double a, double b) { return a / b; }},
    {"%", 2, [](double a, double b) { return std::fmod(a, b); }},
    {"<", 2, [](double a, double b) { return Truth(a < b); }},
    {"<=", 2, [](double a, double b) { return Truth(a <= b); }},
    {">", 2, [](double a, double b) { return Truth(a > b); }},
    {">=", 2, [](double a, double b) { return Truth(a >= b); }},
    {"==", 2, [](double a, double b) { return Truth(a == b); }},
    {"!=", 2, [](double a, double b) { return Truth(a != b); }},
    {"&&", 2, [](double a, double b) { return Truth(a != 0 && b != 0); }},
    {"||", 2, [](double a, double b) { return Truth(a != 0 || b != 0); }},
}};

/// One call of a function.
class Frame
{
  public:
    explicit Frame(const Hlir& program)
        : m_program(program)
    {
    }

    void Bind(const std::string& name, double value)
    {
        m_variables.emplace_back(name, value);
    }

    std::optional<double> Run(const std::vector<Statement>& block)
    {
        const size_t outer = m_variables.size();
        std::optional<double> result;
        for (size_t i = 0; i < block.size() && !result; ++i)
        {
            const Statement& statement = block[i];
            const double value = Value(statement.value);
            if (statement.kind == Statement::Kind::Define)
            {
                Bind(statement.variable.name.text, value);
            }
            else if (statement.kind == Statement::Kind::If)
            {
                result = Run(value != 0 ? statement.then : statement.otherwise);
            }
            else
            {
                result = value;
            }
        }
        m_variables.resize(outer);
        return result;
    }

    double Value(const Expression& e) const
    {
        if (e.kind == Expression::Kind::Path)
        {
            const auto variable = std::find_if(m_variables.rbegin(),
                                               m_variables.rend(),
                                               [&](const auto& v) { return v.first == e.text; });
            return variable != m_variables.rend() ? variable->second
                                                  : m_program.constants.at(e.text).value;
        }
        if (e.kind != Expression::Kind::Call && e.kind != Expression::Kind::Operator)
        {
            return e.value;
        }
        if (e.text == "?")
        {
            return Value(e.operands[Value(e.operands[0]) != 0 ? 1 : 2]);
        }
        if (m_program.functions.count(e.text) != 0)
        {
            std::vector<double> arguments(e.operands.size());
            std::transform(e.operands.begin(),
                           e.operands.end(),
                           arguments.begin(),
                           [&](const Expression& operand) { return Value(operand); });
            return CallFunction(m_program, e.text, arguments);
        }
        const size_t arity = e.operands.size();
        const auto* primitive =
            std::find_if(PRIMITIVES.begin(), PRIMITIVES.end(), [&](const Primitive& p) {
                return p.arity == arity && p.name == e.text;
            });
        return primitive->apply(Value(e.operands[0]), arity == 2 ? Value(e.operands[1]) : 0);
    }

  private:
    const Hlir& m_program;
    std::vector<std::pair<std::string_view, double>> m_variables;
};

} // namespace

size_t
IntrinsicArity(const std::string& name)
{
    const auto* found = std::find_if(PRIMITIVES.begin(), PRIMITIVES.end(), [&](const Primitive& p) {
        return p.name == name;
    });
    return found == PRIMITIVES.end() ? 0 : found->arity;
}

double
Evaluate(const Hlir& program, const Expression& expression)
{
    return Frame(program).Value(expression);
}

double
CallFunction(const Hlir& program, const std::string& name, const std::vector<double>& arguments)
{
    const syntax::Function& function = program.functions.at(name).definition;
    Frame frame(program);
    for (size_t i = 0; i < function.parameters.size(); ++i)
    {
        frame.Bind(function.parameters[i].name.text, arguments.at(i));
    }
    return frame.Run(function.body).value_or(0); // only a function with an error has no result
}

} // namespace ns3::innet::nesoi

// SPDX-License-Identifier: GPL-2.0-only
#include "nesoi-passes.h"

#include <algorithm>

namespace ns3::innet::nesoi
{
namespace
{

using syntax::Statement;
using Kind = Type::Kind;

class FunctionChecker
{
  public:
    explicit FunctionChecker(Context& context)
        : m_context(context)
    {
    }

    void Define(const syntax::Name& name, const Type& type)
    {
        if (std::any_of(m_scope.begin(), m_scope.end(), [&](const Member& m) {
                return m.name == name.text;
            }))
        {
            Fail(name.at, Quoted(name.text) + " is declared twice");
        }
        m_scope.push_back({name.text, type, ""});
    }

    /// @return whether every path through @p block returns
    bool CheckBlock(const std::vector<Statement>& block)
    {
        const size_t outer = m_scope.size();
        bool returns = false;
        for (size_t i = 0; i < block.size() && m_cost <= MAX_FUNCTION_COST; ++i)
        {
            returns = CheckStatement(block[i]) || returns;
        }
        m_scope.resize(outer);
        return returns;
    }

    void Fail(Location at, const std::string& message)
    {
        m_context.diagnostics.Error(at, message);
        m_sound = false;
    }

    size_t Cost() const
    {
        return m_cost;
    }

    bool Sound() const
    {
        return m_sound;
    }

  private:
    void Expect(const syntax::Expression& value, const Type& wanted)
    {
        const Type type = CheckExpression(m_context, value, m_scope, m_cost);
        m_sound = m_sound && type.kind != Kind::Error && wanted.kind != Kind::Error;
        if (!Converts(type, wanted))
        {
            Fail(value.at,
                 "expected a value of type " + Quoted(wanted.Spelling()) + ", found one of type " +
                     Quoted(type.Spelling()));
        }
    }

    bool CheckStatement(const Statement& statement)
    {
        if (statement.kind == Statement::Kind::Return)
        {
            Expect(statement.value, {Kind::Real, 0, ""});
            return true;
        }
        if (statement.kind == Statement::Kind::If)
        {
            Expect(statement.value, {Kind::Bool, 0, ""});
            const bool thenReturns = CheckBlock(statement.then);
            return CheckBlock(statement.otherwise) && thenReturns;
        }
        Type type = ResolveType(m_context, statement.variable.type);
        if (type.kind != Kind::Error && type.kind != Kind::Real && type.kind != Kind::Int &&
            type.kind != Kind::Bool)
        {
            Fail(statement.variable.type.name.at, "a variable is a 'real', an 'int' or a 'bool'");
            type = {};
        }
        Expect(statement.value, type);
        Define(statement.variable.name, type);
        return false;
    }

    Context& m_context;
    Scope m_scope;
    size_t m_cost = 1;
    bool m_sound = true;
};

/// @return what is wrong with the number of parameters, or ""
std::string
CheckArity(const syntax::Function& function)
{
    constexpr size_t MAX_PARAMETERS = 16;
    const size_t count = function.parameters.size();
    if (function.role == "aggregation")
    {
        return count == 2 || count == 3 ? ""
                                        : "an aggregation takes the total so far, the next term "
                                          "and, if it likes, the number of terms";
    }
    if (function.role == "func")
    {
        return count <= MAX_PARAMETERS
                   ? ""
                   : "a function takes at most " + std::to_string(MAX_PARAMETERS) + " parameters";
    }
    return count == 1 ? "" : "this kind of function takes one parameter";
}

} // namespace

void
Declare(Context& context, const syntax::Name& name, const syntax::Function& function)
{
    FunctionChecker checker(context);
    if (const std::string fault = CheckArity(function); !fault.empty())
    {
        checker.Fail(name.at, fault);
    }
    else
    {
        for (const syntax::Member& parameter : function.parameters)
        {
            const Type type = ResolveType(context, parameter.type);
            if (type.kind != Kind::Real && type.kind != Kind::Error)
            {
                checker.Fail(parameter.type.name.at, "a function's parameters are of type 'real'");
            }
            checker.Define(parameter.name, {Kind::Real, 0, ""});
        }
        const bool returns = checker.CheckBlock(function.body);
        if (checker.Cost() > MAX_FUNCTION_COST)
        {
            checker.Fail(name.at,
                         Quoted(name.text) + " takes more than " +
                             std::to_string(MAX_FUNCTION_COST) + " operations");
        }
        else if (!returns)
        {
            checker.Fail(name.at, Quoted(name.text) + " does not return a value on every path");
        }
    }
    Function& entered = context.program.functions[name.text] = {function, name.at, checker.Cost()};
    if (!checker.Sound())
    {
        // Its callers are still checked, and constants that call it still evaluated.
        entered.definition.body.clear();
        entered.cost = 1;
    }
}

} // namespace ns3::innet::nesoi

// SPDX-License-Identifier: GPL-2.0-only

#include "source-lowerer.h"

#include "ns3/innet-text.h"
#include "ns3/pisa-expressions.h"

namespace ns3::innet::pisa::source
{
namespace
{

constexpr size_t MAX_ITERATIONS = 4096;
constexpr const char* UNKNOWN_BOUND = "a loop whose bounds are not constants";

} // namespace

/// A loop is unrolled, and in each round its counters are constants.
void
Lowerer::LowerLoop(const Node& node)
{
    Block rounds;
    {
        const Nested nested(*this, node.at, &rounds);
        m_context.scope = NewScope(m_context.scope);
        std::map<std::string, Item> counters;
        for (const Node& step : node.parameters)
        {
            StepCounter(step, counters);
        }
        for (size_t count = 0;; ++count)
        {
            const Nested round(*this, node.at);
            Scope* outer = m_context.scope;
            m_context.scope = NewScope(outer);
            for (const auto& [name, value] : counters)
            {
                Bind(name, value, node.at);
            }
            const Expr condition = EvaluateCondition(node.value);
            if (condition.op != Op::CONSTANT)
            {
                Refuse(node.value.at, UNKNOWN_BOUND);
            }
            if (condition.value == 0)
            {
                break;
            }
            LowerIteration(node, count);
            for (const Node& step : node.members)
            {
                StepCounter(step, counters);
            }
        }
        EndJumps(rounds, JUMP_BREAK);
    }
    Append(std::move(rounds));
}

/// Runs one statement of a loop's head. A variable that it gives a constant becomes a counter.
void
Lowerer::StepCounter(const Node& step, std::map<std::string, Item>& counters)
{
    const bool declares = step.kind == Node::VARIABLE;
    if (declares ? step.value.form == Phrase::NOTHING
                 : step.kind != Node::ASSIGN || step.target.form != Phrase::NAME)
    {
        return LowerStatement(step);
    }
    const std::string& name = declares ? step.name : step.target.text;
    // The counter's scope hides the variable, which keeps up with it for what follows the loop.
    const auto bound = m_context.scope->names.find(name);
    const bool isCounter = counters.count(name) != 0 && bound != m_context.scope->names.end();
    Item place;
    if (declares)
    {
        Bind(name, place = AllocateLocal(Resolve(step.type), name), step.at, step.value.at + 1);
    }
    else
    {
        const Nested nested(*this, step.at);
        m_context.scope = isCounter ? m_context.scope->outer : m_context.scope;
        RequireWritable(place = Evaluate(step.target), step.target);
    }
    Item value = EvaluateValue(step.value);
    if (!declares && !step.name.empty())
    {
        value = Operate(step.name, EvaluateValue(step.target), value, step.at);
    }
    value = Convert(value, place.type, step.value.at);
    Store(place, value);
    if (isCounter && !value.IsConstant())
    {
        Refuse(step.at, UNKNOWN_BOUND);
    }
    if (isCounter)
    {
        bound->second.item = value;
    }
    if (value.IsConstant() && (isCounter || declares || step.name.empty()))
    {
        counters[name] = value;
    }
}

void
Lowerer::LowerLoopOver(const Node& node)
{
    const Node& variable = node.parameters.back();
    const TypeRef type = Resolve(variable.type);
    std::vector<Item> values;
    if (node.value.form == Phrase::BINARY && node.value.text == ".." && type->kind == P4Type::BITS)
    {
        for (const Phrase& bound : node.value.parts)
        {
            if (!EvaluateValue(bound).IsConstant())
            {
                Refuse(bound.at, "a loop whose bounds are not constants");
            }
        }
        const KeySet range = EvaluateKeySet(node.value, type);
        bool more = Combine(Op::LESS_EQUAL, range.first, range.second).value != 0;
        for (Expr next = range.first; more && values.size() <= MAX_ITERATIONS;
             next = Combine(Op::ADD, next, Resize(Constant(1, 2), next.type)))
        {
            values.push_back(MakeScalar(type, next));
            more = next.value != range.second.value;
        }
    }
    else if (const Item all = EvaluateValue(node.value);
             all.type->kind >= P4Type::STACK && all.parts)
    {
        for (size_t i = 0; i < all.Count(); ++i)
        {
            values.push_back(Convert(all.Part(i), type, node.value.at));
            values.back().isWritable = false;
        }
    }
    else
    {
        Fail(node.value.at, "a loop goes over a range, a stack or a list");
    }
    Block rounds;
    for (size_t count = 0; count < values.size(); ++count)
    {
        const Nested nested(*this, node.at, &rounds);
        m_context.scope = NewScope(m_context.scope);
        Bind(variable.name, Snapshot(values[count]), variable.at);
        LowerIteration(node, count);
    }
    EndJumps(rounds, JUMP_BREAK);
    Append(std::move(rounds));
}

void
Lowerer::LowerIteration(const Node& node, size_t count)
{
    if (count == MAX_ITERATIONS)
    {
        Refuse(node.at, Concat("a loop of more than ", MAX_ITERATIONS, " rounds"));
    }
    Block body;
    {
        const Nested nested(*this, node.at, &body);
        m_context.inLoop = m_context.isSpecialized = true;
        LowerStatement(node.body[0]);
        EndJumps(body, JUMP_CONTINUE);
    }
    Append(std::move(body));
}

} // namespace ns3::innet::pisa::source

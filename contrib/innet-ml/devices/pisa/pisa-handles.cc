// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-builder.h"
#include "pisa-draft.h"
#include "pisa-entry-rules.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"

namespace ns3::innet::pisa
{
namespace
{

/// A CELL carries its register in `index` until AddAction has checked and cleared it.
Expr
Half(const RegisterRef& ref, Id half, bool paired)
{
    const Register& reg = ref.draft->program.registers[ref.id];
    if (reg.paired != paired)
    {
        throw InputError(
            Concat("register ",
                   Quote(reg.name),
                   paired ? " is not paired; use Cell()" : " is paired; use Low() and High()"));
    }
    return {Op::CELL, reg.type, half, ref.id, {}, {}};
}

/// Checks that each @p op in @p expr was made for @p owner, and forgets that it was.
void
Adopt(Expr& expr, Op op, Id owner, const SourceLocation& at)
{
    if (expr.op == op)
    {
        if (expr.index != owner)
        {
            throw InputError(at.file,
                             at.line,
                             op == Op::CELL ? "a register action uses another register's cell"
                                            : "an action uses another action's parameter");
        }
        expr.index = 0;
    }
    for (Expr& arg : expr.args)
    {
        Adopt(arg, op, owner, at);
    }
}

void
Adopt(Block& block, Op op, Id owner)
{
    for (Statement& statement : block)
    {
        for (auto* list : {&statement.targets, &statement.args})
        {
            for (Expr& expr : *list)
            {
                Adopt(expr, op, owner, statement.source);
            }
        }
        Adopt(statement.body, op, owner);
        Adopt(statement.otherwise, op, owner);
    }
}

} // namespace

Expr
HeaderRef::operator[](const std::string& name) const
{
    const Program& program = draft->program;
    const Header& header = program.headers[id];
    for (const Id field : header.fields)
    {
        if (program.fields[field].name == name)
        {
            return FieldExpr(program, field);
        }
    }
    std::vector<std::string> names;
    names.reserve(header.fields.size());
    for (const Id field : header.fields)
    {
        names.push_back(program.fields[field].name);
    }
    throw InputError(
        Concat("header ", Quote(header.name), " has no field ", Quote(name), Suggest(name, names)));
}

Expr
HeaderRef::IsValid() const
{
    return {Op::IS_VALID, 1, id, 0, {}, {}};
}

std::vector<Expr>
HeaderRef::Fields(const std::string& except) const
{
    const Id skipped = except.empty() ? NONE : (*this)[except].id;
    std::vector<Expr> fields;
    for (const Id field : draft->program.headers[id].fields)
    {
        if (field != skipped)
        {
            fields.push_back(FieldExpr(draft->program, field));
        }
    }
    return fields;
}

HeaderRef
StackRef::operator[](uint32_t index) const
{
    const HeaderStack& stack = draft->program.stacks[id];
    if (index >= stack.elements.size())
    {
        throw InputError(Concat("stack ", Quote(stack.name), " has no element ", index));
    }
    return {{draft, stack.elements[index]}};
}

Expr
StackRef::Last(const std::string& field) const
{
    const HeaderRef first = (*this)[0];
    const Expr sample = first[field];
    const uint32_t position = sample.id - draft->program.headers[first.id].fields[0];
    return {Op::LAST_FIELD, sample.type, id, position, {}, {}};
}

StateRef
StateRef::Extract(const HeaderRef& header, SourceLocation at) const
{
    return Do({MakeStatement(StatementKind::EXTRACT, header.id, std::move(at))});
}

StateRef
StateRef::Extract(const HeaderRef& header, const Term& varbitBits, SourceLocation at) const
{
    return Do(
        {MakeStatement(StatementKind::EXTRACT, header.id, std::move(at), {varbitBits.Get()})});
}

StateRef
StateRef::Extract(const StackRef& stack, SourceLocation at) const
{
    return Do({MakeStatement(StatementKind::EXTRACT_NEXT, stack.id, std::move(at))});
}

StateRef
StateRef::Do(const Block& statements) const
{
    Block& body = draft->program.parser[id].body;
    body.insert(body.end(), statements.begin(), statements.end());
    return *this;
}

StateRef
StateRef::Select(std::vector<Expr> keys) const
{
    draft->program.parser[id].keys = std::move(keys);
    return *this;
}

StateRef
StateRef::When(const std::vector<Match>& matches, const std::string& next) const
{
    ParserState& state = draft->program.parser[id];
    if (matches.size() != state.keys.size() || matches.empty())
    {
        throw InputError(state.source.file,
                         state.source.line,
                         "When() needs one match for each key of Select()");
    }
    Transition transition;
    for (size_t i = 0; i < matches.size(); ++i)
    {
        if (matches[i].form == Match::BETWEEN)
        {
            throw InputError(state.source.file, state.source.line, "a parser cannot match a range");
        }
        transition.values.push_back(matches[i].value);
        transition.masks.push_back(matches[i].Mask(state.keys[i].type.width));
    }
    state.transitions.push_back(std::move(transition));
    draft->exits[id].next.push_back(next);
    return *this;
}

StateRef
StateRef::Otherwise(const std::string& next) const
{
    draft->exits[id].otherwise = next;
    return *this;
}

Expr
ActionRef::operator[](const std::string& name) const
{
    const Action& action = draft->program.actions[id];
    const Id position = WithContext("action " + Quote(action.name), [&] {
        return RequireName(action.parameters, name, "parameter");
    });
    return {Op::PARAMETER, action.parameters[position].type, position, id, {}, {}};
}

ActionRef
ActionRef::Body(const Block& statements) const
{
    Block adopted = statements;
    Adopt(adopted, Op::PARAMETER, id);
    for (Statement& statement : adopted)
    {
        draft->program.actions[id].body.push_back(std::move(statement));
    }
    return *this;
}

TableRef
TableRef::Default(const ActionRef& action, std::vector<Value> args) const
{
    Table& table = draft->program.tables[id];
    table.defaultAction = action.id;
    table.defaultArgs = std::move(args);
    return *this;
}

TableRef
TableRef::ConstEntry(std::vector<Match> keys,
                     const ActionRef& action,
                     std::vector<Value> args) const
{
    Table& table = draft->program.tables[id];
    TableEntry entry{table.name,
                     std::move(keys),
                     draft->program.actions[action.id].name,
                     std::move(args)};
    entry.priority = NeedsPriority(table) ? -static_cast<int64_t>(table.constEntries.size()) : 0;
    table.constEntries.push_back(std::move(entry));
    return *this;
}

TableRef
TableRef::Profile(const std::string& name,
                  uint32_t size,
                  std::vector<Expr> inputs,
                  HashAlgorithm algorithm) const
{
    draft->program.tables[id].profile = draft->program.profiles.size();
    draft->program.profiles.push_back({name, size, std::move(inputs), algorithm});
    return *this;
}

TableRef
TableRef::DirectCounter(const std::string& name) const
{
    draft->program.counters.push_back({name, draft->program.tables[id].size, id});
    return *this;
}

TableRef
TableRef::IdleTimeout() const
{
    draft->program.tables[id].idleTimeout = true;
    return *this;
}

RegisterRef
RegisterRef::Initial(const Value& low, const Value& high) const
{
    draft->program.registers[id].initial = low;
    draft->program.registers[id].initialHigh = high;
    return *this;
}

Expr
RegisterRef::Cell() const
{
    return Half(*this, 0, false);
}

Expr
RegisterRef::Low() const
{
    return Half(*this, 0, true);
}

Expr
RegisterRef::High() const
{
    return Half(*this, 1, true);
}

RegisterActionRef
RegisterRef::AddAction(const std::string& name, const Block& body, SourceLocation at) const
{
    constexpr uint32_t MAX_OUTPUTS = 64;
    RegisterAction action{name, id, body, {}, std::move(at)};
    Adopt(action.body, Op::CELL, id);
    ForEachStatement(body, [&](const Statement& statement) {
        for (const Expr& target : statement.targets)
        {
            if (target.op == Op::OUTPUT && target.id < MAX_OUTPUTS)
            {
                action.outputs.resize(std::max<size_t>(action.outputs.size(), target.id + 1));
                action.outputs[target.id] = target.type;
            }
        }
    });
    auto& actions = draft->program.registerActions;
    actions.push_back(std::move(action));
    return {{draft, static_cast<Id>(actions.size() - 1)}};
}

} // namespace ns3::innet::pisa

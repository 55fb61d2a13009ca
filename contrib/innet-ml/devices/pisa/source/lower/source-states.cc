// SPDX-License-Identifier: GPL-2.0-only

#include "source-lowerer.h"

#include "ns3/innet-text.h"
#include "ns3/pisa-architecture.h"
#include "ns3/pisa-expressions.h"

#include <algorithm>
#include <utility>

namespace ns3::innet::pisa::source
{
namespace
{

using Pattern = std::pair<Value, Value>; ///< A value and a mask.

/// @return the fewest patterns that together match @p low to @p high, of at most 64 bits
std::vector<Pattern>
CoverRange(const Expr& low, const Expr& high)
{
    const uint32_t width = low.type.width;
    const uint64_t bias = low.type.isSigned ? uint64_t{1} << (width - 1) : 0;
    const uint64_t last = high.value.Word() ^ bias;
    std::vector<Pattern> patterns;
    for (uint64_t first = low.value.Word() ^ bias; first <= last; ++first)
    {
        uint32_t bits = 0;
        while (bits < width && (first >> bits & 1) == 0 && (first | LowMask(bits + 1)) <= last)
        {
            ++bits;
        }
        const uint64_t mask = LowMask(width) & ~LowMask(bits);
        patterns.emplace_back((first ^ bias) & mask, mask);
        first |= LowMask(bits);
        if (first == last)
        {
            break;
        }
    }
    return patterns;
}

} // namespace

Id
Lowerer::GetState() const
{
    return m_state;
}

/// A state that the program did not declare has no name.
Id
Lowerer::NewState(const std::string& name, Position at)
{
    Spend(8);
    m_program.parser.push_back(
        {name.empty() ? name : MakeUnique("state", name), {}, {}, {}, Locate(at)});
    return m_program.parser.size() - 1;
}

void
Lowerer::EndState(std::vector<Expr> keys, std::vector<Transition> transitions)
{
    if (m_context.out != &m_stateBody)
    {
        Refuse(m_context.at, "applying a parser from this place");
    }
    ParserState& state = m_program.parser[m_state];
    state.body = std::exchange(m_stateBody, {});
    state.keys = std::move(keys);
    state.transitions = std::move(transitions);
}

void
Lowerer::GoTo(Id state)
{
    EndState({}, {{{}, {}, state}});
}

/// Each application has states of its own, between the present one and a new one.
void
Lowerer::ApplyParser(const Call& call)
{
    const std::vector<bool> copies = FindAliases(call);
    const std::vector<Item> bound = CopyIn(call, copies);
    const std::string prefix =
        m_context.owner != nullptr || IsTofino(m_program) ? call.object->name + "." : "";
    const Nested nested(*this, call.at);
    EnterBlock(call, bound);
    // BMv2 has no way to reject: the packet goes on with no error.
    std::map<std::string, Id> states = {{"accept", NewState("", call.at)},
                                        {"reject", IsTofino(m_program) ? REJECT : ACCEPT}};
    for (const Node& state : call.node->body)
    {
        const Note* note = state.FindNote("name");
        const std::string name = note != nullptr && prefix.empty()
                                     ? NameOf(state, &m_scopes.front())
                                     : prefix + state.name;
        if (!states.emplace(state.name, NewState(name, state.at)).second)
        {
            Fail(state.at, Concat("there is a state ", Quote(state.name), " already"));
        }
    }
    if (states.count("start") == 0)
    {
        Fail(call.node->at, Quote(call.node->name) + " has no state 'start'");
    }
    GoTo(states["start"]);
    for (const Node& state : call.node->body)
    {
        const Nested inner(*this, state.at);
        m_context.scope = NewScope(m_context.scope);
        m_state = states[state.name];
        for (const Node& statement : state.body)
        {
            LowerStatement(statement);
        }
        LowerSelect(state, states);
    }
    m_state = states["accept"];
    Append(CopyOut(call, copies, bound));
}

void
Lowerer::LowerSelect(const Node& state, const std::map<std::string, Id>& states)
{
    m_context.at = state.value.form == Phrase::NOTHING ? state.at : state.value.at;
    Item list = state.value.form == Phrase::NOTHING ? Item() : EvaluateList(state.value);
    while (list.Count() == 1 && list.Part(0).type->kind >= P4Type::TUPLE && list.Part(0).parts)
    {
        list = list.Part(0);
    }
    std::vector<Item> keys;
    std::vector<Expr> exprs;
    for (size_t i = 0; i < list.Count(); ++i)
    {
        Item& key = keys.emplace_back(list.Part(i));
        if (!key.type->IsScalar() || key.type->kind == P4Type::VARBIT)
        {
            Refuse(state.value.at, "selecting on a " + Spell(key.type));
        }
        key.type = key.type->kind == P4Type::INTEGER
                       ? Bits(Signed(std::max(key.expr.type.width, 64U)))
                       : key.type;
        exprs.insert(exprs.end(),
                     key.type->bits.width > 0 ? 1 : 0,
                     Resize(key.expr, key.type->bits));
    }
    std::vector<Transition> transitions;
    for (const Node& row : state.members)
    {
        const auto next = states.find(row.name);
        if (next == states.end())
        {
            Fail(row.at, "there is no state " + Quote(row.name));
        }
        for (Transition& transition : LowerCase(row, keys, next->second))
        {
            transitions.push_back(std::move(transition));
        }
    }
    const auto isDefault = [](const Transition& each) {
        return each.values.empty() && each.valueSet == NONE;
    };
    // Where no case matches, BMv2 ends the parser with no error, whatever the specification says.
    if (!IsTofino(m_program) && std::none_of(transitions.begin(), transitions.end(), isDefault))
    {
        transitions.push_back({{}, {}, ACCEPT});
    }
    EndState(std::move(exprs), std::move(transitions));
}

std::vector<Transition>
Lowerer::LowerCase(const Node& row, const std::vector<Item>& keys, Id next)
{
    std::vector<TypeRef> types;
    uint64_t width = 0;
    for (const Item& key : keys)
    {
        types.push_back(key.type);
        width += key.type->bits.width;
    }
    const Phrase& only = row.target.form == Phrase::LIST && row.target.parts.size() == 1
                             ? row.target.parts[0]
                             : row.target;
    if (const Object* set = only.form == Phrase::NAME ? Evaluate(only).object : nullptr;
        set != nullptr && set->type->kind == P4Type::VALUE_SET)
    {
        if (m_program.valueSets[set->id].type.width != width)
        {
            Fail(only.at, Concat("the keys are not a ", Spell(set->type->base)));
        }
        return {{{}, {}, next, set->id}};
    }
    std::vector<Transition> transitions = {{{}, {}, next}};
    const std::vector<KeySet> sets =
        only.form == Phrase::NOTHING ? std::vector<KeySet>() : EvaluateKeySets(row.target, types);
    if (std::all_of(sets.begin(), sets.end(), [](const KeySet& set) {
            return set.form == Match::ANY;
        }))
    {
        return transitions;
    }
    for (size_t i = 0; i < sets.size(); ++i)
    {
        const KeySet& set = sets[i];
        const uint32_t bits = types[i]->bits.width;
        if (set.form == Match::BETWEEN && bits > 64)
        {
            Refuse(row.target.at, "a range of more than 64 bits in a select");
        }
        const Value mask = set.form == Match::EXACT ? Value::Ones(bits) : set.second.value;
        std::vector<Transition> longer;
        for (const Pattern& pattern : set.form == Match::BETWEEN
                                          ? CoverRange(set.first, set.second)
                                          : std::vector<Pattern>{{set.first.value, mask}})
        {
            Spend(transitions.size() * sets.size());
            for (Transition transition : transitions)
            {
                transition.values.insert(transition.values.end(), bits > 0 ? 1 : 0, pattern.first);
                transition.masks.insert(transition.masks.end(), bits > 0 ? 1 : 0, pattern.second);
                longer.push_back(std::move(transition));
            }
        }
        transitions = std::move(longer);
    }
    return transitions;
}

/// Lowers an `if` of a parser as states, which is needed where a branch applies another parser.
void
Lowerer::BranchByStates(const Node& node, const Expr& condition)
{
    const Id after = NewState("", node.at);
    const std::vector<Id> branches = {NewState("", node.at), NewState("", node.at)};
    EndState({condition}, {{{1}, {1}, branches[0]}, {{}, {}, branches[1]}});
    for (size_t i = 0; i < branches.size(); ++i)
    {
        m_state = branches[i];
        i < node.body.size() ? LowerStatement(node.body[i]) : void();
        GoTo(after);
    }
    m_state = after;
}

void
Lowerer::DeclareValueSet(const Node& node)
{
    if (m_context.place != IN_PARSER || m_context.routine != nullptr)
    {
        Fail(node.at, "only a parser can declare a value set");
    }
    Item& item = m_context.owner->children[&node];
    if (item.role == Item::ABSENT)
    {
        const TypeRef type =
            Keep({P4Type::VALUE_SET, {}, "value_set", Resolve(node.type)}, node.at);
        const uint64_t width = SizeOf(type->base, node.type.at);
        if (width == 0 || width > 64)
        {
            Refuse(node.at, Concat("a value set of ", width, " bits"));
        }
        for (const P4Type::Member& member : type->base->members)
        {
            const Note* match = member.node != nullptr ? member.node->FindNote("match") : nullptr;
            if (match != nullptr && match->words != std::vector<std::string>{"exact"})
            {
                Refuse(match->at, "a value set with masks");
            }
        }
        item =
            MakeObject(type, MakeUnique("object", NameOf(node, m_context.scope)), node.at, &node);
        item.object->id = m_program.valueSets.size();
        m_program.valueSets.push_back({item.object->name, static_cast<uint32_t>(width)});
        m_program.annotations.push_back(
            {"value_set_size", {item.object->name, std::to_string(EvaluateCount(node.value))}});
    }
    Bind(node.name, item, node.at, node.end);
}

Lowerer::KeySet
Lowerer::EvaluateKeySet(const Phrase& phrase, TypeRef type)
{
    const auto constant = [&](const Phrase& part) {
        Item item = EvaluateValue(part);
        // A number may stand for a member of an enum, or for a value of a type made from bits.
        const bool isNumber = item.type->kind == P4Type::INTEGER ||
                              (item.type->kind == P4Type::BITS && type->kind == P4Type::ENUM);
        item = Convert(item, isNumber && type->base != nullptr ? Bits(type->bits) : type, part.at);
        if (!item.IsConstant())
        {
            Refuse(part.at, "a case or an entry that is not a constant");
        }
        return item.expr;
    };
    if (phrase.form == Phrase::DONT_CARE)
    {
        return {};
    }
    if (phrase.form != Phrase::BINARY || (phrase.text != "&&&" && phrase.text != ".."))
    {
        return {Match::EXACT, constant(phrase), {}};
    }
    KeySet set{phrase.text == ".." ? Match::BETWEEN : Match::MASKED,
               constant(phrase.parts[0]),
               constant(phrase.parts[1])};
    set.first = set.form == Match::MASKED ? Combine(Op::BIT_AND, set.first, set.second) : set.first;
    return set;
}

std::vector<Lowerer::KeySet>
Lowerer::EvaluateKeySets(const Phrase& phrase, const std::vector<TypeRef>& types)
{
    const bool isTuple = phrase.form == Phrase::LIST;
    Spend(types.size());
    if (isTuple && phrase.parts.size() == 1 && types.size() != 1)
    {
        return EvaluateKeySets(phrase.parts[0], types);
    }
    if (phrase.form != Phrase::DONT_CARE && (isTuple ? phrase.parts.size() : 1) != types.size())
    {
        Fail(phrase.at, Concat("expected ", types.size(), " value(s), one for each key"));
    }
    std::vector<KeySet> sets;
    sets.reserve(types.size());
    for (const TypeRef type : types)
    {
        sets.push_back(EvaluateKeySet(isTuple ? phrase.parts[sets.size()] : phrase, type));
    }
    return sets;
}

} // namespace ns3::innet::pisa::source

// SPDX-License-Identifier: GPL-2.0-only

#include "source-lowerer.h"

#include "ns3/innet-text.h"

#include <algorithm>

namespace ns3::innet::pisa::source
{
namespace
{

/// Learns type variables from the type of an argument. Whether the two agree is checked later.
void
Unify(TypeRef pattern, TypeRef actual, std::map<TypeRef, TypeRef>& learnt)
{
    if (const auto found = learnt.find(pattern); found != learnt.end())
    {
        const P4Type::Kind known = found->second->kind;
        const bool isLoose = known == P4Type::INTEGER || known == P4Type::LIST ||
                             (known == P4Type::ENUM && actual->kind == P4Type::BITS);
        if (known == P4Type::ANY ||
            (isLoose && actual->kind != P4Type::ANY && actual->kind != P4Type::INTEGER))
        {
            found->second = actual;
        }
        return;
    }
    if (pattern->kind == P4Type::STACK && actual->kind == P4Type::STACK)
    {
        Unify(pattern->base, actual->base, learnt);
    }
    const bool isNamesake = pattern->node != nullptr && pattern->node == actual->node;
    for (size_t i = 0;
         isNamesake && i < std::min(pattern->arguments.size(), actual->arguments.size());
         ++i)
    {
        Unify(pattern->arguments[i], actual->arguments[i], learnt);
    }
    for (size_t i = 0; !isNamesake && i < std::min(pattern->members.size(), actual->members.size());
         ++i)
    {
        if (pattern->kind != P4Type::ENUM && actual->kind != P4Type::ENUM)
        {
            Unify(pattern->members[i].type, actual->members[i].type, learnt);
        }
    }
}

/// @return whether reading @p item costs nothing, so that a parameter may simply stand for it
bool
IsCheap(const Item& item)
{
    return !item.isChoice &&
           (item.isStored ||
            (IsPlain(item.expr) &&
             (!item.parts || std::all_of(item.parts->begin(), item.parts->end(), IsCheap))));
}

/// @return whether both are places, and the first lies within the second and is less than it
bool
IsPartOf(const Item& part, const Item& whole)
{
    const auto holds = [&](const Item& each) {
        const bool isSame =
            part.parts
                ? each.parts == part.parts
                : SameExpr(each.expr, part.expr.op == Op::SLICE ? part.expr.args[0] : part.expr);
        return isSame || IsPartOf(part, each);
    };
    return part.isStored && whole.isStored && !part.isChoice && !whole.isChoice && whole.parts &&
           std::any_of(whole.parts->begin(), whole.parts->end(), holds);
}

} // namespace

const std::vector<Node>&
Call::GetParameters() const
{
    return constructed != nullptr && constructed->kind == P4Type::BLOCK
               ? node->constructorParameters
               : node->parameters;
}

bool
Call::Writes(size_t index) const
{
    return GetParameters()[index].direction >= Direction::OUT;
}

const Item*
Call::Find(const std::string& name) const
{
    const Id index = FindByName(GetParameters(), name);
    return index == NONE || args[index].role == Item::ABSENT ? nullptr : &args[index];
}

/// @return the first of @p overloads that the arguments in @p phrase suit, with those evaluated
Call
Lowerer::Prepare(const Phrase& phrase, const std::vector<Call>& overloads)
{
    std::string problem = "this has no constructor";
    for (Call call : overloads)
    {
        Spend(1 + call.GetParameters().size());
        problem = MatchArguments(phrase, call);
        if (problem.empty())
        {
            EvaluateArguments(call);
            InferTypes(call);
            ConvertArguments(call);
            return call;
        }
    }
    Fail(phrase.at,
         overloads.size() > 1
             ? Concat("no form of ", Quote(overloads[0].node->name), " takes these arguments")
             : problem);
}

/**
 * Gives each parameter its argument in @p phrase. With @p takesData, those with no direction may
 * lack one. @return what is wrong, if anything
 */
std::string
Lowerer::MatchArguments(const Phrase& phrase, Call& call, bool takesData) const
{
    const std::vector<Node>& parameters = call.GetParameters();
    const std::string name = Quote(call.node->name);
    const size_t count = phrase.form == Phrase::CALL ? phrase.parts.size() - 1 : 0;
    call.at = phrase.at;
    call.phrases.assign(parameters.size(), nullptr);
    if (count > parameters.size())
    {
        return Concat(name, " takes ", parameters.size(), " argument(s), not ", count);
    }
    for (size_t i = 0; i < count; ++i)
    {
        const Phrase& argument = phrase.parts[i + 1];
        const bool isNamed = argument.form == Phrase::NAMED;
        const Id index = isNamed ? FindByName(parameters, argument.text) : i;
        if (isNamed != (phrase.parts[1].form == Phrase::NAMED))
        {
            return "either all arguments have names, or none has";
        }
        if (index == NONE || call.phrases[index] != nullptr)
        {
            return Concat(name, " has no further parameter ", Quote(argument.text));
        }
        call.phrases[index] = isNamed ? &argument.parts[0] : &argument;
    }
    for (size_t i = 0; i < parameters.size(); ++i)
    {
        const Node& parameter = parameters[i];
        if (call.phrases[i] == nullptr && parameter.value.form == Phrase::NOTHING &&
            parameter.FindNote("optional") == nullptr &&
            (!takesData || parameter.direction != Direction::NO))
        {
            return Concat(name, " needs an argument for ", Quote(parameter.name));
        }
    }
    return "";
}

/// Arguments are evaluated in the order in which they are written.
void
Lowerer::EvaluateArguments(Call& call)
{
    std::map<Position, size_t> order;
    for (size_t i = 0; i < call.phrases.size(); ++i)
    {
        if (call.phrases[i] != nullptr && call.phrases[i]->form != Phrase::DONT_CARE)
        {
            order[call.phrases[i]->at] = i;
        }
    }
    std::vector<const Phrase*> phrases;
    std::vector<bool> isPlace;
    for (const auto& [at, index] : order)
    {
        phrases.push_back(call.phrases[index]);
        isPlace.push_back(call.Writes(index));
    }
    std::vector<Item> items = EvaluateAll(phrases, isPlace);
    call.args.resize(call.phrases.size());
    size_t next = 0;
    for (const auto& [at, index] : order)
    {
        call.args[index] = std::move(items[next++]);
    }
}

void
Lowerer::InferTypes(Call& call)
{
    const Node& generic = call.constructed != nullptr ? *call.constructed->node : *call.node;
    const size_t count = generic.typeParameters.size();
    if (!call.typeArguments.empty() && call.typeArguments.size() != count)
    {
        Fail(call.at, Concat(Quote(generic.name), " takes ", count, " type argument(s)"));
    }
    if (count == 0)
    {
        return;
    }
    call.typeArguments.resize(count, Basic(P4Type::ANY));
    std::map<TypeRef, TypeRef> learnt;
    for (size_t i = 0; i < count; ++i)
    {
        if (TypeRef& argument = call.typeArguments[i]; argument->kind == P4Type::ANY)
        {
            argument = Keep({P4Type::VARIABLE, {}, generic.typeParameters[i]}, call.at);
            learnt[argument] = Basic(P4Type::ANY);
        }
    }
    const Nested nested(*this, call.at);
    m_context.scope = BindTypes(generic, call.scope, call.typeArguments);
    for (size_t i = 0; i < call.args.size() && !learnt.empty(); ++i)
    {
        if (call.args[i].type != nullptr)
        {
            const TypeRef pattern = Resolve(call.GetParameters()[i].type);
            Spend(pattern->weight / 8);
            Unify(pattern, call.args[i].type, learnt);
        }
    }
    for (TypeRef& argument : call.typeArguments)
    {
        argument = learnt.count(argument) != 0 ? learnt[argument] : argument;
    }
    call.scope = BindTypes(generic, call.scope, call.typeArguments);
}

void
Lowerer::ConvertArguments(Call& call)
{
    const Nested nested(*this, call.at);
    m_context.scope = call.scope;
    call.result = call.node->kind == Node::FUNCTION && call.constructed == nullptr
                      ? Resolve(call.node->type)
                      : Basic(P4Type::VOID);
    for (size_t i = 0; i < call.args.size(); ++i)
    {
        const Node& parameter = call.GetParameters()[i];
        const Phrase* phrase = call.phrases[i];
        const Position at = phrase != nullptr ? phrase->at : call.at;
        const TypeRef type = call.types.emplace_back(Resolve(parameter.type));
        Item& arg = call.args[i];
        if (phrase != nullptr && phrase->form == Phrase::DONT_CARE &&
            parameter.direction == Direction::OUT)
        {
            arg = AllocateLocal(type);
        }
        else if (arg.role == Item::ABSENT && parameter.value.form != Phrase::NOTHING)
        {
            arg = Evaluate(parameter.value);
        }
        if (arg.role == Item::ABSENT && phrase == nullptr)
        {
            continue;
        }
        if (call.Writes(i))
        {
            RequireWritable(arg, phrase != nullptr ? *phrase : parameter.value);
            if (!AreSame(arg.type, type))
            {
                Fail(at,
                     Concat(Quote(parameter.name),
                            " gives a ",
                            Spell(type),
                            ", but this is ",
                            Spell(arg.type)));
            }
            continue;
        }
        const bool mayBeObject = arg.role == Item::OBJECT && parameter.direction == Direction::NO;
        arg = Convert(mayBeObject ? arg : RequireValue(arg, at), type, at);
        arg.isWritable = false;
        if (call.constructed != nullptr && !arg.IsConstant())
        {
            Fail(at, "the argument of a constructor must be a constant");
        }
    }
}

/**
 * Where one of two arguments is written and one is a part of the other, a copy of the part keeps
 * them apart. If they overlap otherwise, each needs a copy that the other's writing would change.
 * @return which arguments need one, if the callee sees nothing else of its caller
 */
std::vector<bool>
Lowerer::FindAliases(const Call& call)
{
    std::vector<Footprint> footprints;
    std::vector<bool> copies;
    for (const Item& arg : call.args)
    {
        footprints.push_back(FootprintOf(arg));
        copies.push_back(!IsCheap(arg));
    }
    for (size_t i = 0; i < copies.size(); ++i)
    {
        for (size_t k = 0; k < copies.size() && !copies[i]; ++k)
        {
            Spend(1 + footprints[i].fields.size() / 16);
            if (k != i && (call.Writes(i) || call.Writes(k)) &&
                footprints[i].Overlaps(footprints[k]))
            {
                copies[i] = IsPartOf(call.args[i], call.args[k]) ||
                            (call.Writes(k) && !IsPartOf(call.args[k], call.args[i]));
            }
        }
    }
    return copies;
}

/// @return what the parameters stand for: each argument itself, or a copy where @p copies says
std::vector<Item>
Lowerer::CopyIn(const Call& call, const std::vector<bool>& copies)
{
    std::vector<Item> bound = call.args;
    for (size_t i = 0; i < bound.size(); ++i)
    {
        const Node& parameter = call.GetParameters()[i];
        const bool isKept = call.object != nullptr && m_copied.count({call.object->name, i}) != 0;
        if (copies[i] && (call.Writes(i) || isKept))
        {
            Item own;
            Item& place = isKept ? call.object->copies[i] : own;
            bound[i] = place = place.role == Item::VALUE
                                   ? place
                                   : AllocateLocal(call.args[i].type, parameter.name);
            if (parameter.direction != Direction::OUT)
            {
                Store(place, call.args[i]);
            }
            bound[i].isWritable = call.Writes(i);
        }
        else if (copies[i])
        {
            bound[i] = Snapshot(call.args[i]);
        }
    }
    for (size_t i = 0; i < bound.size(); ++i)
    {
        if (call.GetParameters()[i].direction == Direction::OUT && bound[i].role == Item::VALUE)
        {
            Invalidate(bound[i]);
        }
    }
    return bound;
}

Block
Lowerer::CopyOut(const Call& call, const std::vector<bool>& copies, const std::vector<Item>& bound)
{
    Block block;
    const Nested nested(*this, call.at, &block);
    for (size_t i = 0; i < bound.size(); ++i)
    {
        // Results go back from left to right, so a later whole overwrites an earlier part.
        bool isKept = copies[i] && call.Writes(i);
        for (size_t k = i + 1; isKept && k < bound.size(); ++k)
        {
            isKept = !call.Writes(k) || !IsPartOf(call.args[i], call.args[k]);
        }
        if (isKept)
        {
            Store(call.args[i], bound[i]);
        }
    }
    return block;
}

void
Lowerer::BindParameters(const Call& call, const std::vector<Item>& bound)
{
    m_context.scope = NewScope(call.scope);
    m_context.inLoop = false;
    m_context.isSpecialized =
        !call.node->typeParameters.empty() || !call.node->constructorParameters.empty();
    for (size_t i = 0; i < bound.size(); ++i)
    {
        const Node& parameter = call.GetParameters()[i];
        Bind(parameter.name, bound[i], parameter.at);
        m_context.isSpecialized =
            m_context.isSpecialized || (bound[i].role == Item::VALUE && bound[i].IsConstant());
    }
}

} // namespace ns3::innet::pisa::source

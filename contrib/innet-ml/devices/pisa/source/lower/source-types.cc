// SPDX-License-Identifier: GPL-2.0-only

#include "source-lowerer.h"

#include "ns3/innet-text.h"
#include "ns3/pisa-architecture.h"

#include <algorithm>
#include <utility>

namespace ns3::innet::pisa::source
{
namespace
{

constexpr uint64_t MAX_TYPE_WEIGHT = 1U << 18;
constexpr uint32_t MAX_TYPE_DEPTH = 64;

/// @return whether a header may hold a field of @p type
bool
IsSerializable(TypeRef type)
{
    const auto good = [](const P4Type::Member& member) { return IsSerializable(member.type); };
    switch (type->kind)
    {
    case P4Type::ENUM:
    case P4Type::NEW_TYPE:
    case P4Type::STACK:
        return type->base != nullptr && IsSerializable(type->base);
    case P4Type::STRUCT:
        return std::all_of(type->members.begin(), type->members.end(), good);
    default:
        return type->kind <= P4Type::VARBIT || type->kind >= P4Type::VARIABLE;
    }
}

bool
IsData(TypeRef type)
{
    return (type->kind <= P4Type::TUPLE && type->kind != P4Type::INTEGER && !type->IsGeneric()) ||
           type->kind >= P4Type::VARIABLE;
}

} // namespace

TypeRef
Lowerer::Keep(P4Type type, Position at)
{
    const auto count = [&](TypeRef part, uint64_t times) {
        if (part != nullptr)
        {
            type.weight += part->weight * times;
            type.depth = std::max(type.depth, part->depth + 1);
        }
    };
    count(type.base, std::max(type.size, 1U));
    for (const P4Type::Member& member : type.members)
    {
        count(member.type, 1);
    }
    for (const TypeRef argument : type.arguments)
    {
        count(argument, type.kind == P4Type::BLOCK ? 0 : 1);
    }
    if (type.weight > MAX_TYPE_WEIGHT || type.depth > MAX_TYPE_DEPTH)
    {
        Fail(at,
             Concat("a type may have ",
                    MAX_TYPE_WEIGHT,
                    " parts, nested ",
                    MAX_TYPE_DEPTH,
                    " deep"));
    }
    Spend(2 + type.members.size());
    return &m_types.emplace_back(std::move(type));
}

TypeRef
Lowerer::Basic(P4Type::Kind kind)
{
    static const std::map<P4Type::Kind, const char*> names = {
        {P4Type::BOOL, "bool"},
        {P4Type::INTEGER, "int"},
        {P4Type::ERROR, "error"},
        {P4Type::STRING, "string"},
        {P4Type::MATCH_KIND, "match_kind"},
        {P4Type::VOID, "void"},
        {P4Type::TABLE, "table"},
        {P4Type::APPLIED, "table's result"},
        {P4Type::ACTION_RUN, "table's action_run"},
        {P4Type::INVALID_HEADER, "{#}"},
        {P4Type::DEFAULTS, "..."},
        {P4Type::ANY, "_"}};
    TypeRef& type = m_basicTypes[{kind, 0}];
    if (type == nullptr)
    {
        type = Keep({kind,
                     kind == P4Type::BOOL    ? 1U
                     : kind == P4Type::ERROR ? 32U
                                             : 0U,
                     names.at(kind)},
                    0);
    }
    return type;
}

TypeRef
Lowerer::Bits(const Type& bits)
{
    TypeRef& type =
        m_basicTypes[{P4Type::BITS, uint64_t{bits.width} * 2 + (bits.isSigned ? 1 : 0)}];
    if (type == nullptr)
    {
        type = Keep({P4Type::BITS, bits}, 0);
    }
    return type;
}

uint64_t
Lowerer::SizeOf(TypeRef type, Position at, bool largest)
{
    Spend(1);
    if (type->kind == P4Type::STACK)
    {
        return type->size * SizeOf(type->base, at, largest);
    }
    if (type->IsScalar() && IsSerializable(type))
    {
        return type->kind == P4Type::VARBIT && !largest ? 0 : type->bits.width;
    }
    if (!type->IsComposite())
    {
        Fail(at, Concat("the type ", Spell(type), " has no size in bits"));
    }
    uint64_t size = 0;
    for (const P4Type::Member& member : type->members)
    {
        const uint64_t own = SizeOf(member.type, at, largest);
        size = type->kind == P4Type::UNION ? std::max(size, own) : size + own;
    }
    return size;
}

TypeRef
Lowerer::Resolve(const Phrase& phrase)
{
    const Nested nested(*this, phrase.at);
    switch (phrase.form)
    {
    case Phrase::DONT_CARE:
        return Basic(P4Type::ANY);
    case Phrase::BASE_TYPE:
        return ResolveBase(phrase);
    case Phrase::INDEX:
        return ResolveStack(phrase);
    case Phrase::NAME:
        if (const Item item = LookUp(phrase)[0]; item.role == Item::TYPE)
        {
            return item.type;
        }
        Fail(phrase.at, Quote(phrase.text) + " is not a type");
    case Phrase::SPECIALIZED:
        break;
    default:
        Fail(phrase.at, "expected a type");
    }
    const std::vector<TypeRef> arguments = ResolveArguments(phrase);
    if (phrase.parts[0].form == Phrase::BASE_TYPE && phrase.parts[0].text == "tuple")
    {
        P4Type tuple{P4Type::TUPLE, {}, "tuple"};
        for (const TypeRef argument : arguments)
        {
            tuple.members.push_back({"", argument});
            CheckField(tuple, phrase.at);
        }
        return Keep(tuple, phrase.at);
    }
    const TypeRef generic = Resolve(phrase.parts[0]);
    const size_t wanted = generic->IsGeneric() ? generic->node->typeParameters.size() : 0;
    if (wanted != arguments.size() || wanted == 0)
    {
        Fail(
            phrase.at,
            Concat(Spell(generic), " takes ", wanted, " type argument(s), not ", arguments.size()));
    }
    return MakeDeclaredType(*generic->node, &m_scopes.front(), arguments);
}

TypeRef
Lowerer::ResolveBase(const Phrase& phrase)
{
    static const std::map<std::string, P4Type::Kind> kinds = {{"bool", P4Type::BOOL},
                                                              {"int", P4Type::INTEGER},
                                                              {"error", P4Type::ERROR},
                                                              {"string", P4Type::STRING},
                                                              {"match_kind", P4Type::MATCH_KIND},
                                                              {"void", P4Type::VOID}};
    if (phrase.parts.empty())
    {
        if (const auto found = kinds.find(phrase.text); found != kinds.end())
        {
            return Basic(found->second);
        }
        if (phrase.text == "list")
        {
            Refuse(phrase.at, "the type 'list'");
        }
        return phrase.text == "bit"
                   ? Bits(1)
                   : (Fail(phrase.at, Quote(phrase.text) + " needs <...>"), nullptr);
    }
    const Type bits(EvaluateCount(phrase.parts[0], MAX_WIDTH), phrase.text == "int");
    if (bits.isSigned && bits.width == 0)
    {
        Fail(phrase.at, "a signed type needs at least one bit");
    }
    return phrase.text == "varbit" ? Keep({P4Type::VARBIT, bits}, phrase.at) : Bits(bits);
}

TypeRef
Lowerer::ResolveStack(const Phrase& phrase)
{
    P4Type stack{P4Type::STACK};
    stack.base = Resolve(phrase.parts[0]);
    stack.size = EvaluateCount(phrase.parts[1], MAX_STACK_SIZE);
    if (!IsData(stack.base))
    {
        Fail(phrase.at, "there can be no array of " + Spell(stack.base));
    }
    return Keep(stack, phrase.at);
}

std::vector<TypeRef>
Lowerer::ResolveArguments(const Phrase& phrase)
{
    std::vector<TypeRef> arguments;
    for (size_t i = 1; phrase.form == Phrase::SPECIALIZED && i < phrase.parts.size(); ++i)
    {
        arguments.push_back(Resolve(phrase.parts[i]));
    }
    return arguments;
}

/// @return a scope in which the type parameters of @p node are @p arguments, or `_` if none
Scope*
Lowerer::BindTypes(const Node& node, Scope* outer, const std::vector<TypeRef>& arguments)
{
    if (node.typeParameters.empty())
    {
        return outer;
    }
    const Nested nested(*this, node.at);
    m_context.scope = NewScope(outer);
    for (size_t i = 0; i < node.typeParameters.size(); ++i)
    {
        Item item;
        item.role = Item::TYPE;
        item.type = i < arguments.size() ? arguments[i] : Basic(P4Type::ANY);
        Bind(node.typeParameters[i], item, node.at);
    }
    return m_context.scope;
}

TypeRef
Lowerer::MakeDeclaredType(const Node& node, Scope* scope, const std::vector<TypeRef>& arguments)
{
    static const std::map<Node::Kind, P4Type::Kind> kinds = {{Node::HEADER, P4Type::HEADER},
                                                             {Node::UNION, P4Type::UNION},
                                                             {Node::STRUCT, P4Type::STRUCT},
                                                             {Node::EXTERN, P4Type::EXTERN}};
    const Nested nested(*this, node.at);
    P4Type type{kinds.count(node.kind) != 0 ? kinds.at(node.kind) : P4Type::BLOCK, {}, node.name};
    type.node = &node;
    type.arguments = arguments;
    type.scope = m_context.scope = BindTypes(node, scope, arguments);
    if (type.kind != P4Type::EXTERN)
    {
        const std::vector<Node>& members =
            type.kind == P4Type::BLOCK ? node.parameters : node.members;
        RequireUniqueNames(members);
        for (const Node& member : members)
        {
            type.members.push_back({member.name, Resolve(member.type), &member});
            CheckField(type, member.at);
        }
    }
    return Keep(std::move(type), node.at);
}

/// Checks the last member of @p whole.
void
Lowerer::CheckField(const P4Type& whole, Position at) const
{
    const TypeRef type = whole.members.back().type;
    const bool isOpen = type->kind >= P4Type::VARIABLE;
    const auto isVarbit = [](const P4Type::Member& member) {
        return member.type->kind == P4Type::VARBIT;
    };
    bool good = IsData(type);
    if (whole.kind == P4Type::BLOCK)
    {
        good = good || (whole.members.back().node->direction == Direction::NO &&
                        type->kind != P4Type::BLOCK);
    }
    else if (whole.kind == P4Type::HEADER)
    {
        good = IsSerializable(type) &&
               (type->kind != P4Type::VARBIT ||
                std::count_if(whole.members.begin(), whole.members.end(), isVarbit) == 1);
    }
    else if (whole.kind == P4Type::TUPLE)
    {
        good = good || type->kind == P4Type::INTEGER || type->kind == P4Type::MATCH_KIND;
    }
    else if (whole.kind == P4Type::UNION)
    {
        good = isOpen || type->kind == P4Type::HEADER;
    }
    if (!good)
    {
        Fail(at,
             Concat(Quote(whole.name),
                    " cannot have this ",
                    whole.kind == P4Type::BLOCK ? "parameter" : "field",
                    " of type ",
                    Spell(type)));
    }
}

/// Checks the types of the parameters and result of a function, action or method.
void
Lowerer::CheckSignature(const Node& node, Scope* scope)
{
    const Nested nested(*this, node.at);
    m_context.scope = BindTypes(node, scope, {});
    bool hasData = false;
    for (const Node& parameter : node.parameters)
    {
        const TypeRef type = Resolve(parameter.type);
        const bool isData = parameter.direction == Direction::NO;
        const bool isAction = node.kind == Node::ACTION;
        if (!IsData(type) && (!isData || isAction || type->kind == P4Type::VOID))
        {
            Fail(parameter.at,
                 Concat(Quote(parameter.name),
                        " cannot have the type ",
                        Spell(type),
                        isAction ? " in an action" : " and a direction"));
        }
        if (isAction && std::exchange(hasData, isData) && !isData)
        {
            Fail(parameter.at, "an action's parameters with no direction come last");
        }
    }
    const TypeRef result =
        node.type.form == Phrase::NOTHING ? Basic(P4Type::VOID) : Resolve(node.type);
    if (result->IsGeneric() || result->kind == P4Type::BLOCK)
    {
        Fail(node.type.at, "nothing can return a " + Spell(result));
    }
}

TypeRef
Lowerer::MakeEnum(const Node& node)
{
    RequireUniqueNames(node.members);
    // Where no base type says, the widths are those that p4c's two back ends choose.
    const uint32_t least =
        std::max(Value(std::max<size_t>(node.members.size(), 1) - 1).BitLength(), 1U);
    P4Type type{P4Type::ENUM, IsTofino(m_program) ? least : 32, node.name};
    type.node = &node;
    if (node.type.form != Phrase::NOTHING)
    {
        type.base = Resolve(node.type);
        type.bits = type.base->bits;
        if (type.base->kind != P4Type::BITS)
        {
            Fail(node.type.at, "an enum must be based on bit<W> or int<W>");
        }
    }
    const Nested nested(*this, node.at);
    m_context.scope = NewScope(m_context.scope);
    for (const Node& member : node.members)
    {
        type.members.push_back({member.name, nullptr, &member, type.members.size()});
        if (type.base == nullptr)
        {
            continue;
        }
        const Item given = EvaluateValue(member.value);
        const Item value = Convert(given, type.base, member.value.at);
        if (!value.IsConstant() || !SameExpr(ToInteger(value.expr), ToInteger(given.expr)))
        {
            Fail(member.value.at, "this is not a constant that fits " + Spell(type.base));
        }
        type.members.back().value = value.expr.value;
        Bind(member.name, value, member.at, member.value.at + 1);
    }
    return Keep(std::move(type), node.at);
}

void
Lowerer::DeclareType(const Node& node)
{
    Item item;
    item.role = Item::TYPE;
    switch (node.kind)
    {
    case Node::ERRORS:
        for (const Node& member : node.members)
        {
            std::vector<std::string>& errors = m_program.errors;
            Spend(errors.size() / 16);
            if (!m_errors.insert(member.name).second)
            {
                Fail(member.at, Concat("the error ", Quote(member.name), " is declared twice"));
            }
            errors.insert(errors.end(),
                          std::count(errors.begin(), errors.end(), member.name) == 0 ? 1 : 0,
                          member.name);
        }
        return;
    case Node::MATCH_KINDS:
        item = MakeScalar(Basic(P4Type::MATCH_KIND), {});
        for (const Node& member : node.members)
        {
            // These have a namespace of their own: a program may well have a `range`.
            item.text = member.name;
            Bind("match_kind " + member.name, item, member.at);
        }
        return;
    case Node::TYPEDEF:
        item.type = Resolve(node.type);
        break;
    case Node::NEW_TYPE: {
        const TypeRef base = Resolve(node.type);
        if (base->kind != P4Type::BITS && base->kind != P4Type::BOOL &&
            base->kind != P4Type::NEW_TYPE)
        {
            Fail(node.type.at, "'type' cannot be made from " + Spell(base));
        }
        item.type =
            Keep({P4Type::NEW_TYPE, base->bits, node.name, base, 0, {}, {}, &node}, node.at);
        break;
    }
    case Node::ENUM:
        item.type = MakeEnum(node);
        break;
    default:
        item.type = MakeDeclaredType(node, m_context.scope, {});
    }
    Bind(node.name, item, node.at, node.kind == Node::EXTERN ? node.at : node.end);
    for (size_t i = 0; node.kind == Node::EXTERN && i < node.members.size(); ++i)
    {
        CheckLater(nullptr, [this, &node, i, type = item.type] {
            CheckSignature(node.members[i], type->scope);
        });
    }
    if ((node.kind == Node::PARSER || node.kind == Node::CONTROL) && node.hasBody &&
        node.typeParameters.empty() && node.constructorParameters.empty())
    {
        CheckLater(&node, [this, type = item.type] { CheckBlockType(type); });
    }
}

} // namespace ns3::innet::pisa::source

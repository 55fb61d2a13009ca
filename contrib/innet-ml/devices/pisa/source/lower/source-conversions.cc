// SPDX-License-Identifier: GPL-2.0-only

#include "source-lowerer.h"

#include "ns3/innet-text.h"
#include "ns3/pisa-expressions.h"

#include <algorithm>

namespace ns3::innet::pisa::source
{
namespace
{

/// @return whether the parser or control @p given can stand for the parameter type @p wanted
bool
Implements(TypeRef given, TypeRef wanted)
{
    if (given->node->kind != wanted->node->kind || wanted->node->hasBody ||
        wanted->node->kind == Node::PACKAGE || given->members.size() > wanted->members.size())
    {
        return false;
    }
    for (size_t i = 0; i < wanted->members.size(); ++i)
    {
        const P4Type::Member& parameter = wanted->members[i];
        if (i < given->members.size()
                ? given->members[i].node->direction != parameter.node->direction ||
                      !AreSame(given->members[i].type, parameter.type)
                : parameter.node->FindNote("optional") == nullptr &&
                      parameter.node->value.form == Phrase::NOTHING)
        {
            return false;
        }
    }
    return true;
}

/// @return a parser's or control's parameters, to tell why it does not suit
std::string
SpellWithParameters(TypeRef type)
{
    std::vector<std::string> parameters;
    for (size_t i = 0; type->kind == P4Type::BLOCK && i < type->members.size(); ++i)
    {
        const Direction direction = type->members[i].node->direction;
        parameters.push_back((direction == Direction::IN      ? "in "
                              : direction == Direction::OUT   ? "out "
                              : direction == Direction::INOUT ? "inout "
                                                              : "") +
                             Spell(type->members[i].type));
    }
    return parameters.empty() ? Spell(type) : Concat(type->name, "(", Join(parameters, ", "), ")");
}

/// @return the first parameter of the block @p given whose type is not as @p wanted, if any is
std::string
ExplainParameters(TypeRef given, TypeRef wanted)
{
    const bool blocks = given->kind == P4Type::BLOCK && wanted->kind == P4Type::BLOCK &&
                        given->node->kind == wanted->node->kind;
    for (size_t i = 0; blocks && i < std::min(given->members.size(), wanted->members.size()); ++i)
    {
        if (!AreSame(given->members[i].type, wanted->members[i].type))
        {
            return Concat("; its ",
                          Quote(given->members[i].name),
                          " must be a ",
                          Spell(wanted->members[i].type));
        }
    }
    return "";
}

} // namespace

/// @return @p item as a @p type, by P4's implicit casts
Item
Lowerer::Convert(const Item& item, TypeRef type, Position at)
{
    const TypeRef from = item.type;
    Spend(from == type ? 0 : std::min(from->weight, type->weight) / 8);
    if (AreSame(from, type) ||
        (from->kind == P4Type::BLOCK && type->kind == P4Type::BLOCK && Implements(from, type)))
    {
        return item;
    }
    if (from->kind == P4Type::BITS && type->kind == P4Type::INTEGER && item.IsConstant())
    {
        return MakeScalar(type, ToInteger(item.expr));
    }
    if (from->kind == P4Type::INTEGER &&
        (type->kind == P4Type::NEW_TYPE ? type->base : type)->kind == P4Type::BITS)
    {
        return MakeScalar(type, Resize(item.expr, type->bits));
    }
    if (from->kind == P4Type::ENUM && from->base != nullptr && AreSame(from->base, type))
    {
        return MakeScalar(type, item.expr);
    }
    if (from->kind == P4Type::DEFAULTS ||
        (from->kind == P4Type::INVALID_HEADER &&
         (type->kind == P4Type::HEADER || type->kind == P4Type::UNION)))
    {
        return MakeDefault(type, at);
    }
    if ((from->kind == P4Type::LIST && type->IsComposite() && type->kind != P4Type::UNION) ||
        (from->kind == P4Type::TUPLE && type->kind == P4Type::LIST))
    {
        return ConvertList(item, type, at);
    }
    const bool castable = from->IsScalar() && type->IsScalar();
    Fail(at,
         Concat("expected ",
                SpellWithParameters(type),
                ", but this is ",
                SpellWithParameters(from),
                castable ? "; P4 needs a cast between them" : ExplainParameters(from, type)));
}

Item
Lowerer::ConvertList(const Item& list, TypeRef type, Position at)
{
    const std::vector<P4Type::Member>& given = list.type->members;
    const bool hasDefaults =
        !given.empty() && given.back().type->kind == P4Type::DEFAULTS && given.back().name.empty();
    const size_t count = given.size() - (hasDefaults ? 1 : 0);
    const bool isNamed = count > 0 && !given[0].name.empty();
    const size_t wanted = type->kind == P4Type::STACK ? type->size : type->members.size();
    if (count > wanted || (count < wanted && !hasDefaults))
    {
        Fail(at, Concat(Spell(type), " takes ", wanted, " value(s), not ", count));
    }
    Spend(isNamed ? count * wanted / 16 : wanted);
    for (size_t i = 0; isNamed && i < count; ++i)
    {
        if (type->Find(given[i].name) == NONE)
        {
            Fail(at, Concat(Spell(type), " has no field ", Quote(given[i].name)));
        }
    }
    std::vector<Item> parts;
    for (size_t i = 0; i < wanted; ++i)
    {
        const TypeRef own = type->kind == P4Type::STACK ? type->base : type->members[i].type;
        const size_t source = isNamed ? list.type->Find(type->members[i].name) : i;
        parts.push_back(source < count ? Convert(list.Part(source), own, at)
                                       : MakeDefault(own, at));
    }
    return MakeComposite(type, std::move(parts));
}

Item
Lowerer::CastTo(const Item& item, TypeRef type, Position at)
{
    const TypeRef from = item.type;
    if (!from->IsScalar() || !type->IsScalar() || AreSame(from, type))
    {
        Item same = Convert(item, type, at);
        same.isWritable = false;
        return same;
    }
    if (from->base != nullptr && (from->kind == P4Type::ENUM || AreSame(from->base, type)))
    {
        return CastTo(MakeScalar(from->base, item.expr), type, at);
    }
    if (type->base != nullptr && (from->kind == P4Type::INTEGER || AreSame(from, type->base)))
    {
        return MakeScalar(type, CastTo(item, type->base, at).expr);
    }
    const auto isBit = [](TypeRef each) {
        return each->kind == P4Type::BITS && SameType(each->bits, 1);
    };
    if (from->kind == P4Type::BITS && type->kind == P4Type::INTEGER)
    {
        const Type room = Signed(from->bits.width + (from->bits.isSigned ? 0 : 1));
        return MakeScalar(type, item.IsConstant() ? ToInteger(item.expr) : Resize(item.expr, room));
    }
    const bool isNumber =
        from->kind == P4Type::INTEGER ||
        (from->kind == P4Type::BITS &&
         (from->bits.width == type->bits.width || from->bits.isSigned == type->bits.isSigned));
    const bool isTruth =
        isBit(from) || (from->kind == P4Type::INTEGER && ToCount(item.expr).value_or(2) < 2);
    if ((isNumber && type->kind == P4Type::BITS) || (isTruth && type->kind == P4Type::BOOL) ||
        (from->kind == P4Type::BOOL && isBit(type)))
    {
        return MakeScalar(type, Resize(item.expr, type->bits));
    }
    Fail(at, Concat("there is no cast from ", Spell(from), " to ", Spell(type)));
}

/// @return a member of a serializable enum as its number, and anything else as it is
Item
Lowerer::Underlying(Item item)
{
    item.type =
        item.type->kind == P4Type::ENUM && item.type->base != nullptr ? item.type->base : item.type;
    return item;
}

Item
Lowerer::MakeDefault(TypeRef type, Position at)
{
    Spend(2);
    if (type->IsScalar())
    {
        return type->kind == P4Type::INTEGER ? MakeInteger(0)
                                             : MakeScalar(type, Constant(0, type->bits));
    }
    if (!type->IsComposite())
    {
        Fail(at, Concat("a ", Spell(type), " has no default value"));
    }
    std::vector<Item> parts;
    parts.reserve(type->size + type->members.size());
    for (size_t i = 0; i < type->size + type->members.size(); ++i)
    {
        parts.push_back(
            MakeDefault(type->kind == P4Type::STACK ? type->base : type->members[i].type, at));
    }
    Item item = MakeComposite(type, std::move(parts));
    item.expr = Constant(0, 1);
    return item;
}

/// Brings two operands to one type.
void
Lowerer::Balance(Item& a, Item& b, Position at)
{
    if (AreSame(a.type, b.type))
    {
        return;
    }
    a = Underlying(a);
    b = Underlying(b);
    const auto isLoose = [](const Item& item) {
        const P4Type::Kind kind = item.type->kind;
        return kind == P4Type::INTEGER || kind == P4Type::LIST || kind == P4Type::INVALID_HEADER;
    };
    if (!isLoose(a) && !isLoose(b) && !AreSame(a.type, b.type))
    {
        Fail(at,
             Concat("the operands are ",
                    Spell(a.type),
                    " and ",
                    Spell(b.type),
                    "; P4 needs them of one type"));
    }
    if (isLoose(b))
    {
        b = Convert(b, a.type, at);
    }
    a = Convert(a, b.type, at);
}

} // namespace ns3::innet::pisa::source

// SPDX-License-Identifier: GPL-2.0-only

#include "source-lowerer.h"

#include "ns3/innet-text.h"
#include "ns3/pisa-architecture.h"
#include "ns3/pisa-expressions.h"

#include <algorithm>

namespace ns3::innet::pisa::source
{

Item
Lowerer::Evaluate(const Phrase& phrase)
{
    const Nested nested(*this, phrase.at);
    Spend(phrase.text.size() / 32);
    Item item;
    switch (phrase.form)
    {
    case Phrase::NUMBER:
        return EvaluateNumber(phrase);
    case Phrase::BOOLEAN:
        return MakeScalar(Basic(P4Type::BOOL), Constant(phrase.text == "true" ? 1 : 0, 1));
    case Phrase::STRING:
        item = MakeScalar(Basic(P4Type::STRING), {});
        item.text = phrase.text;
        return item;
    case Phrase::NAME:
        item = m_scopes.front().names.count("match_kind " + phrase.text) != 0
                   ? LookUpMatchKind(phrase)
                   : LookUp(phrase)[0];
        Spend(item.expr.type.width / 256 + item.text.size() / 32);
        return item;
    case Phrase::MEMBER:
        return MemberOf(Evaluate(phrase.parts[0]), phrase);
    case Phrase::INDEX:
        return EvaluateIndex(phrase);
    case Phrase::SLICE:
        return EvaluateSlice(phrase);
    case Phrase::UNARY:
        return EvaluateUnary(phrase);
    case Phrase::BINARY:
        return EvaluateBinary(phrase);
    case Phrase::CONDITIONAL:
        return EvaluateConditional(phrase);
    case Phrase::CAST:
        return CastTo(EvaluateValue(phrase.parts[1]), Resolve(phrase.parts[0]), phrase.at);
    case Phrase::LIST:
        return EvaluateList(phrase);
    case Phrase::NAMED:
        return Evaluate(phrase.parts[0]);
    case Phrase::CALL:
        return EvaluateCall(phrase);
    case Phrase::DOTS:
    case Phrase::INVALID_HEADER:
        return MakeScalar(
            Basic(phrase.form == Phrase::DOTS ? P4Type::DEFAULTS : P4Type::INVALID_HEADER),
            {});
    case Phrase::DONT_CARE:
        Fail(phrase.at, "'_' has no value");
    default:
        item.role = Item::TYPE;
        item.type = Resolve(phrase);
        return item;
    }
}

/// @return what the program has declared by the name of a match kind, or else that match kind
Item
Lowerer::LookUpMatchKind(const Phrase& name)
{
    for (const Scope* scope = m_context.scope; scope != nullptr; scope = scope->outer)
    {
        if (const auto found = scope->names.find(name.text);
            found != scope->names.end() && found->second.from <= name.at)
        {
            return found->second.item;
        }
    }
    return m_scopes.front().names.find("match_kind " + name.text)->second.item;
}

Item
Lowerer::RequireValue(const Item& item, Position at)
{
    if (item.role != Item::VALUE || item.type->kind == P4Type::VOID)
    {
        Fail(at,
             Concat("expected a value, but this is ",
                    item.role == Item::TYPE      ? "a type"
                    : item.role == Item::ROUTINE ? "a function or an action"
                    : item.role == Item::OBJECT  ? "a " + Spell(item.type)
                                                 : "nothing"));
    }
    return Read(item);
}

Item
Lowerer::EvaluateValue(const Phrase& phrase)
{
    return RequireValue(Evaluate(phrase), phrase.at);
}

Expr
Lowerer::EvaluateCondition(const Phrase& phrase)
{
    Item item = EvaluateValue(phrase);
    if (item.type->kind != P4Type::BOOL)
    {
        Fail(phrase.at, "a condition must be a bool, but this is " + Spell(item.type));
    }
    return std::move(item.expr);
}

uint64_t
Lowerer::CountOf(const Item& item, Position at, uint64_t most)
{
    const bool isNumber = item.role == Item::VALUE && item.type->IsScalar() &&
                          (item.type->kind == P4Type::INTEGER || item.type->kind == P4Type::BITS ||
                           item.type->base != nullptr);
    const auto count = isNumber && item.IsConstant() ? ToCount(item.expr) : std::nullopt;
    if (!count || *count > most)
    {
        Fail(at, Concat("expected a constant from 0 to ", most));
    }
    return *count;
}

uint64_t
Lowerer::EvaluateCount(const Phrase& phrase, uint64_t most)
{
    return CountOf(Evaluate(phrase), phrase.at, most);
}

std::string
Lowerer::EnumeratorOf(const Item& item, Position at)
{
    for (size_t i = 0; item.type->kind == P4Type::ENUM && i < item.type->members.size(); ++i)
    {
        if (item.IsConstant() && item.type->members[i].value == item.expr.value)
        {
            return item.type->members[i].name;
        }
    }
    Fail(at, "expected a constant member of " + Spell(item.type));
}

Expr
Lowerer::IndexOf(const Item& item, Position at)
{
    if (item.type->kind == P4Type::INTEGER && item.IsConstant())
    {
        return Constant(CountOf(item, at), 32);
    }
    if (!item.type->IsScalar() || item.expr.type.width > 64)
    {
        Refuse(at, "an index or a length of type " + Spell(item.type));
    }
    return Resize(item.expr, std::max(item.expr.type.width, 1U));
}

Item
Lowerer::MakeInteger(uint64_t number)
{
    return MakeScalar(Basic(P4Type::INTEGER), ToInteger(Constant(number, 64)));
}

/// Evaluates from left to right. A value that a later one's side effects would change is saved.
std::vector<Item>
Lowerer::EvaluateAll(const std::vector<const Phrase*>& phrases, const std::vector<bool>& isPlace)
{
    std::vector<Item> items;
    for (const Phrase* phrase : phrases)
    {
        Block effects;
        Item item;
        {
            const Nested nested(*this, phrase->at, &effects);
            --m_context.depth;
            item = Evaluate(*phrase);
        }
        for (size_t i = 0; !effects.empty() && i < items.size(); ++i)
        {
            Spend(effects.size());
            if ((isPlace.empty() || !isPlace[i]) && FootprintOf(items[i]).IsChangedBy(effects))
            {
                items[i] = Snapshot(items[i]);
            }
        }
        Append(std::move(effects));
        items.push_back(std::move(item));
    }
    return items;
}

Item
Lowerer::EvaluateNumber(const Phrase& phrase)
{
    const std::string_view text = phrase.text;
    const size_t mark = text.find_first_not_of("0123456789");
    const bool hasWidth = mark != std::string::npos && (text[mark] == 'w' || text[mark] == 's');
    Spend(text.size() * text.size() / 4096);
    const auto number = ReadInteger(text.substr(hasWidth ? mark + 1 : 0));
    const auto width = hasWidth ? ReadInteger(text.substr(0, mark)) : number;
    if (!number || !width)
    {
        Fail(phrase.at, Concat(Quote(text), " is not a number of at most ", MAX_WIDTH, " bits"));
    }
    if (!hasWidth)
    {
        return MakeScalar(Basic(P4Type::INTEGER), *number);
    }
    const uint64_t bits = ToCount(*width).value_or(UINT64_MAX);
    if (bits > MAX_WIDTH || (bits == 0 && text[mark] == 's'))
    {
        Fail(phrase.at, Concat("a width must be 1 to ", MAX_WIDTH, " bits"));
    }
    const Type type(bits, text[mark] == 's');
    return MakeScalar(Bits(type), Resize(*number, type));
}

Item
Lowerer::EvaluateList(const Phrase& phrase)
{
    std::vector<const Phrase*> phrases;
    phrases.reserve(phrase.parts.size());
    for (const Phrase& part : phrase.parts)
    {
        phrases.push_back(&part);
    }
    std::vector<Item> parts = EvaluateAll(phrases);
    P4Type list{P4Type::LIST, {}, "list"};
    std::set<std::string> names;
    for (size_t i = 0; i < parts.size(); ++i)
    {
        const Phrase& part = phrase.parts[i];
        const bool isNamed = part.form == Phrase::NAMED;
        if (part.form == Phrase::DOTS ? i + 1 < parts.size()
                                      : isNamed != (phrase.parts[0].form == Phrase::NAMED) ||
                                            (isNamed && !names.insert(part.text).second))
        {
            Fail(part.at,
                 "a list names each of its values once or none of them, and '...' is last");
        }
        parts[i] = RequireValue(parts[i], part.at);
        list.members.push_back({isNamed ? part.text : "", parts[i].type});
    }
    return MakeComposite(Keep(std::move(list), phrase.at), std::move(parts));
}

Item
Lowerer::MapChoice(const Item& choice, const std::function<Item(const Item&)>& map)
{
    if (!choice.isChoice)
    {
        return map(choice);
    }
    Spend(2 * choice.Count());
    std::vector<Item> parts;
    parts.reserve(choice.Count());
    for (size_t i = 0; i < choice.Count(); ++i)
    {
        parts.push_back(MapChoice(choice.Part(i), map));
    }
    Item mapped = choice;
    mapped.type = parts[0].type;
    mapped.isWritable = parts[0].isWritable;
    mapped.isStored = parts[0].isStored;
    mapped.parts = MakeComposite(nullptr, std::move(parts)).parts;
    return mapped;
}

Item
Lowerer::EvaluateIndex(const Phrase& phrase)
{
    const Item whole = Evaluate(phrase.parts[0]);
    const Position at = phrase.parts[1].at;
    const Item index = Underlying(EvaluateValue(phrase.parts[1]));
    const P4Type::Kind kind = whole.role == Item::VALUE ? whole.type->kind : P4Type::VOID;
    if (kind < P4Type::STACK || kind > P4Type::LIST)
    {
        Fail(phrase.at, "only a stack or a tuple can be indexed");
    }
    const size_t size = whole.type->size + whole.type->members.size();
    if (index.IsConstant() || kind != P4Type::STACK || size == 0)
    {
        const uint64_t position = CountOf(index, at);
        if (position >= size)
        {
            Fail(at, Concat(Spell(whole.type), " has no element ", position));
        }
        return MapChoice(whole, [&](const Item& each) { return each.Part(position); });
    }
    if (index.type->kind != P4Type::BITS && index.type->kind != P4Type::INTEGER)
    {
        Fail(at, "an index must be a number, but this is " + Spell(index.type));
    }
    const Expr wide =
        Resize(index.expr, std::max({index.expr.type.width, Value(size).BitLength()}));
    const Expr saved = Snapshot(MakeScalar(Bits(wide.type), wide)).expr;
    return MapChoice(whole, [&](Item each) {
        each.isChoice = true;
        each.type = each.type->base;
        each.expr = saved;
        each.id = NONE;
        return each;
    });
}

Item
Lowerer::EvaluateSlice(const Phrase& phrase)
{
    Item whole = Evaluate(phrase.parts[0]);
    const TypeRef type = whole.role == Item::VALUE ? Underlying(whole).type : Basic(P4Type::VOID);
    if (type->kind != P4Type::BITS && type->kind != P4Type::INTEGER)
    {
        Fail(phrase.at, "only a number has slices, but this is " + Spell(type));
    }
    const uint32_t all = type->kind == P4Type::BITS ? type->bits.width : MAX_WIDTH;
    const Item first = EvaluateValue(phrase.parts[1]);
    const uint64_t second = EvaluateCount(phrase.parts[2]);
    const bool hasWidth = phrase.text == "+:";
    if (hasWidth && !first.IsConstant() && second <= all)
    {
        return MakeScalar(
            Bits(second),
            TakeBits(
                Shift(Op::SHIFT_RIGHT, Underlying(Read(whole)), Underlying(first), phrase.at).expr,
                0,
                second));
    }
    const uint64_t start = CountOf(first, phrase.parts[1].at);
    const uint64_t low = hasWidth ? start : second;
    const uint64_t end = hasWidth ? start + second : start + 1;
    if (low >= end || end > all)
    {
        Fail(phrase.parts[1].at,
             Concat("a ", Spell(type), " has no bits [", start, phrase.text, second, "]"));
    }
    return MapChoice(whole, [&](Item each) {
        each.type = Bits(end - low);
        each.expr =
            TakeBits(type->kind == P4Type::INTEGER ? Resize(each.expr, end) : std::move(each.expr),
                     low,
                     end - low);
        return each;
    });
}

Item
Lowerer::MemberOf(const Item& whole, const Phrase& phrase)
{
    if (whole.role == Item::TYPE)
    {
        return MemberOfType(whole.type, phrase);
    }
    if (whole.role != Item::VALUE)
    {
        Fail(phrase.at,
             Concat(Quote(Describe(phrase.parts[0])), " has no field ", Quote(phrase.text)));
    }
    if (whole.type->kind == P4Type::APPLIED)
    {
        return TestHit(whole, phrase);
    }
    if (whole.type->kind == P4Type::STACK)
    {
        return MemberOfStack(whole, phrase);
    }
    Spend(whole.type->members.size() / 64);
    const Id position = whole.type->IsComposite() ? whole.type->Find(phrase.text) : NONE;
    if (position == NONE)
    {
        Fail(phrase.at,
             Concat(Spell(whole.type),
                    " has no field ",
                    Quote(phrase.text),
                    SuggestMember(whole.type, phrase.text)));
    }
    Item member = MapChoice(whole, [&](const Item& each) { return each.Part(position); });
    member.member = position;
    return member;
}

Item
Lowerer::MemberOfType(TypeRef type, const Phrase& phrase)
{
    const std::vector<std::string>& errors = m_program.errors;
    Spend((type->members.size() + errors.size()) / 64);
    if (type->kind == P4Type::ERROR && m_errors.count(phrase.text) != 0)
    {
        return MakeScalar(
            type,
            Constant(std::find(errors.begin(), errors.end(), phrase.text) - errors.begin(),
                     type->bits));
    }
    const Id position = type->kind == P4Type::ENUM ? type->Find(phrase.text) : NONE;
    if (position == NONE)
    {
        Fail(phrase.at,
             Concat(Spell(type),
                    " has no member ",
                    Quote(phrase.text),
                    SuggestMember(type, phrase.text)));
    }
    return MakeScalar(type, Constant(type->members[position].value, type->bits));
}

Item
Lowerer::MemberOfStack(const Item& stack, const Phrase& phrase)
{
    const std::string& name = phrase.text;
    if (name == "size")
    {
        return MakeScalar(Bits(32), Constant(stack.type->size, 32));
    }
    if ((name != "next" && name != "last" && name != "lastIndex" && name != "nextIndex") ||
        stack.isChoice || stack.id == NONE)
    {
        Fail(phrase.at, Concat(Spell(stack.type), " has no member ", Quote(name)));
    }
    if (m_context.place != IN_PARSER)
    {
        Fail(phrase.at, Quote(name) + " has a meaning only in a parser");
    }
    const Expr next{Op::NEXT_INDEX, 32, stack.id, 0, {}, {}};
    if (EndsWith(name, "Index"))
    {
        return MakeScalar(Bits(32), name == "nextIndex" ? next : next - 1);
    }
    if (name == "last" && stack.type->base->kind == P4Type::HEADER)
    {
        uint32_t position = 0;
        Item last = Assemble(stack.type->base, [&](const Type& type) {
            return Expr{Op::LAST_FIELD, type, stack.id, position++, {}, {}};
        });
        last.expr = next != 0;
        return last;
    }
    Item choice = stack;
    choice.isChoice = true;
    choice.type = stack.type->base;
    choice.expr = name == "next" ? next : next - 1;
    choice.id = name == "next" ? stack.id : NONE;
    return choice;
}

std::string
Lowerer::Describe(const Phrase& phrase)
{
    const std::vector<Phrase>& parts = phrase.parts;
    const auto number = [this](const Phrase& part) {
        Block unused;
        const Nested nested(*this, part.at, &unused);
        const Item item = Evaluate(part);
        return item.role == Item::VALUE && item.type->IsScalar() && item.IsConstant() &&
                       ToCount(item.expr)
                   ? std::to_string(item.expr.value.Word())
                   : Describe(part);
    };
    switch (phrase.form)
    {
    case Phrase::MEMBER:
        return Concat(Describe(parts[0]),
                      ".",
                      phrase.text != "isValid" ? phrase.text
                      : IsTofino(m_program)    ? "$valid"
                                               : "$valid$");
    case Phrase::INDEX:
        return Concat(Describe(parts[0]), "[", number(parts[1]), "]");
    case Phrase::SLICE:
        return Concat(Describe(parts[0]),
                      "[",
                      number(parts[1]),
                      phrase.text,
                      number(parts[2]),
                      "]");
    case Phrase::BINARY:
        return Concat(Describe(parts[0]), " ", phrase.text, " ", Describe(parts[1]));
    case Phrase::UNARY:
        return phrase.text + Describe(parts[0]);
    case Phrase::CAST:
        return Describe(parts[1]);
    default:
        return parts.empty() ? phrase.text : Describe(parts[0]);
    }
}

} // namespace ns3::innet::pisa::source

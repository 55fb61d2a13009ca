// SPDX-License-Identifier: GPL-2.0-only

#include "source-lowerer.h"

#include "ns3/innet-text.h"
#include "ns3/pisa-expressions.h"

#include <algorithm>
#include <utility>

namespace ns3::innet::pisa::source
{
namespace
{

constexpr size_t MAX_PROGRAM_FIELDS = 1U << 18;

std::string
Dotted(const std::string& first, const std::string& second)
{
    return first.empty() || second.empty() ? first + second : Concat(first, ".", second);
}

Item
MakePlace(Item item)
{
    item.isStored = item.isWritable = true;
    return item;
}

bool
HoldsHeaders(TypeRef type)
{
    const P4Type::Kind kind =
        (type->kind == P4Type::STACK && type->size > 0 ? type->base : type)->kind;
    return kind == P4Type::HEADER || kind == P4Type::UNION;
}

} // namespace

/// Where the scalars of a value go.
struct Lowerer::Home
{
    std::string name;      ///< of their header
    std::string prefix;    ///< of the names of any headers among them
    Id header = NONE;      ///< made for the first scalar
    bool isShared = false; ///< whether ingress and egress may use the same headers
};

Item
Lowerer::AllocateParameter(TypeRef type, const std::string& name, bool isHeaders)
{
    Item& item = m_shared[{" " + name, type}];
    if (item.role == Item::ABSENT)
    {
        Home home{name, isHeaders && type->kind == P4Type::STRUCT ? "" : name, NONE, true};
        item = Allocate(type, home, "", {});
    }
    return item;
}

Item
Lowerer::Adopt(TypeRef type, const std::string& header, Position at)
{
    std::vector<Item> parts;
    for (const P4Type::Member& member : type->members)
    {
        const Id field = FindField(m_program, Dotted(header, member.name));
        if (field == NONE || !SameType(m_program.fields[field].type, member.type->bits))
        {
            Refuse(at,
                   Concat("an architecture with this ", Quote(member.name), " in ", type->name));
        }
        parts.push_back(MakePlace(MakeScalar(member.type, FieldExpr(m_program, field))));
    }
    Item item = MakePlace(MakeComposite(type, std::move(parts)));
    if (type->kind == P4Type::HEADER)
    {
        item.id = FindByName(m_program.headers, header);
        item.expr = {Op::IS_VALID, 1, item.id, 0, {}, {}};
    }
    return item;
}

Item
Lowerer::AllocateLocal(TypeRef type, const std::string& name)
{
    Home home{"local." + name, "local." + name};
    Item item = Allocate(type, home, "", {});
    m_localHeaders.insert(home.header);
    return item;
}

std::vector<Expr>
Lowerer::GetFieldList(uint64_t index) const
{
    const auto found = m_fieldLists.find(index);
    return found == m_fieldLists.end() ? std::vector<Expr>() : found->second;
}

Item
Lowerer::Allocate(TypeRef type, Home& home, const std::string& name, const Annotations& notes)
{
    Spend(8 + name.size() / 32);
    if (HoldsHeaders(type))
    {
        Item own;
        Item& item = home.isShared ? m_shared[{Dotted(home.prefix, name), type}] : own;
        return item.role == Item::VALUE ? item
                                        : item = AllocateHeaders(type, Dotted(home.prefix, name));
    }
    if (type->IsScalar() && type->kind != P4Type::INTEGER)
    {
        return AllocateScalar(type, home, name.empty() ? "value" : name, notes);
    }
    if (!type->IsComposite() || type->IsGeneric())
    {
        Fail(m_context.at, "no variable can hold a " + Spell(type));
    }
    std::vector<Item> parts;
    parts.reserve(type->size + type->members.size());
    for (uint32_t i = 0; i < type->size; ++i)
    {
        parts.push_back(Allocate(type->base, home, Concat(name, "[", i, "]"), notes));
    }
    for (const P4Type::Member& member : type->members)
    {
        Annotations all = notes;
        for (const Node* node : {type->node, member.node})
        {
            for (const char* kept : {"flexible", "padding"})
            {
                all.insert(all.end(),
                           node != nullptr && node->FindNote(kept) != nullptr ? 1 : 0,
                           {kept});
            }
        }
        parts.push_back(
            Allocate(member.type,
                     home,
                     Dotted(name, member.name.empty() ? Concat("f", parts.size()) : member.name),
                     all));
        for (size_t i = 0; home.isShared && member.node != nullptr && i < member.node->notes.size();
             ++i)
        {
            const Note& note = member.node->notes[i];
            for (size_t k = 0; note.name == "field_list" && k < note.values.size(); ++k)
            {
                const std::vector<Expr> scalars = Flatten(parts.back());
                Spend(scalars.size());
                std::vector<Expr>& list = m_fieldLists[EvaluateCount(note.values[k])];
                list.insert(list.end(), scalars.begin(), scalars.end());
            }
        }
    }
    return MakePlace(MakeComposite(type, std::move(parts)));
}

/// @return a new header, a union, or a stack of either
Item
Lowerer::AllocateHeaders(TypeRef type, const std::string& name)
{
    if (type->kind == P4Type::HEADER)
    {
        return AllocateHeader(type, name);
    }
    const bool isStack = type->kind == P4Type::STACK;
    const std::string own = MakeUnique("header", name);
    std::vector<Item> parts;
    std::vector<Id> ids;
    for (size_t i = 0; i < type->size + type->members.size(); ++i)
    {
        const TypeRef part = isStack ? type->base : type->members[i].type;
        if (!HoldsHeaders(part) || part->IsGeneric())
        {
            Fail(m_context.at, "no variable can hold a " + Spell(type));
        }
        parts.push_back(AllocateHeaders(part,
                                        isStack ? Concat(own, "[", i, "]")
                                                : Dotted(own, type->members[i].name)));
        ids.push_back(parts.back().id);
    }
    Item item = MakePlace(MakeComposite(type, std::move(parts)));
    item.id = isStack ? m_program.stacks.size() : m_program.unions.size();
    isStack ? m_program.stacks.push_back({own, ids, type->base->kind == P4Type::UNION})
            : m_program.unions.push_back({own, ids});
    return item;
}

Item
Lowerer::AllocateHeader(TypeRef type, const std::string& name)
{
    Home home{"", "", static_cast<Id>(m_program.headers.size())};
    m_program.headers.push_back({MakeUnique("header", name), type->name, {}, false});
    P4Type fields = *type;
    fields.kind = P4Type::STRUCT;
    Item item = Allocate(&fields, home, "", {});
    item.type = type;
    item.id = home.header;
    item.expr = {Op::IS_VALID, 1, item.id, 0, {}, {}};
    if (const uint32_t rest = HeaderWidth(m_program, item.id) % 8; rest != 0)
    {
        const std::vector<Id>& ids = m_program.headers[item.id].fields;
        const auto isFlexible = [this](Id id) {
            return FindByName(m_program.fields[id].annotations, "flexible") != NONE;
        };
        Annotations notes = {{"padding"}};
        if (std::none_of(ids.begin(), ids.end(), isFlexible))
        {
            m_ragged.insert(item.id);
            notes.push_back({"ragged"});
        }
        AllocateScalar(Bits(8 - rest), home, "$padding", notes);
    }
    return item;
}

Item
Lowerer::AllocateScalar(TypeRef type, Home& home, const std::string& name, const Annotations& notes)
{
    if (type->bits.width == 0)
    {
        return MakePlace(MakeScalar(type, Constant(0, 0)));
    }
    if (m_program.fields.size() == MAX_PROGRAM_FIELDS)
    {
        Fail(m_context.at,
             Concat("the program has more than ", MAX_PROGRAM_FIELDS, " fields and variables"));
    }
    if (home.header == NONE)
    {
        home.header = m_program.headers.size();
        const std::string own = MakeUnique("header", home.name);
        m_program.headers.push_back({own, own + "_t", {}, true});
    }
    const Id field = m_program.fields.size();
    m_program.headers[home.header].fields.push_back(field);
    m_program.fields.push_back(
        {name, type->bits, home.header, type->kind == P4Type::VARBIT, notes});
    return MakePlace(MakeScalar(type, FieldExpr(m_program, field)));
}

void
Lowerer::RequireWholeBytes(const Item& header, Position at)
{
    if (m_ragged.count(header.id) != 0)
    {
        Refuse(at,
               Concat("a header that is not whole bytes (",
                      Spell(header.type),
                      " has ",
                      SizeOf(header.type, at, true),
                      " bits)"));
    }
}

Item
Lowerer::Assemble(TypeRef type, const std::function<Expr(const Type&)>& next)
{
    Spend(2);
    if (type->IsScalar())
    {
        return MakeScalar(type,
                          type->bits.width == 0 ? Constant(0, 0)
                                                : Resize(next(type->bits), type->bits));
    }
    std::vector<Item> parts;
    for (size_t i = 0; type->IsComposite() && i < type->size + type->members.size(); ++i)
    {
        parts.push_back(
            Assemble(type->kind == P4Type::STACK ? type->base : type->members[i].type, next));
    }
    return MakeComposite(type, std::move(parts));
}

/// @return @p condition ? @p a : @p b, part by part
Item
Lowerer::Mix(const Expr& condition, const Item& a, const Item& b)
{
    if (a.type->kind == P4Type::VARBIT)
    {
        Refuse(m_context.at, "a varbit that is chosen at run time");
    }
    Spend(CountNodes(condition) + CountNodes(a.expr) + CountNodes(b.expr));
    std::vector<Item> parts;
    parts.reserve(a.Count());
    for (size_t i = 0; i < a.Count(); ++i)
    {
        parts.push_back(Mix(condition, (*a.parts)[i], (*b.parts)[i]));
    }
    Item item = a.parts ? MakeComposite(a.type, std::move(parts)) : MakeScalar(a.type, {});
    item.expr = SameExpr(a.expr, b.expr) ? a.expr : Choose(condition, a.expr, b.expr);
    return item;
}

Item
Lowerer::Read(const Item& item)
{
    if (!item.isChoice)
    {
        return item;
    }
    // Past the end, P4 leaves the value open: it is that of the last element.
    Item value = Read(item.Part(item.Count() - 1));
    for (size_t i = item.Count() - 1; i-- > 0;)
    {
        value = Mix(item.expr == i, Read(item.Part(i)), value);
    }
    return value;
}

void
Lowerer::ForEachChoice(const Item& target, const std::function<void(const Item&)>& write)
{
    if (!target.isChoice)
    {
        return write(target);
    }
    // One chain of else-ifs, since what is written for one element may change the index.
    const Nested nested(*this, m_context.at);
    m_context.isBranch = true;
    for (size_t i = 0; i < target.Count(); ++i)
    {
        Statement& test = Emit(StatementKind::IF, 0, {target.expr == i});
        m_context.out = &test.body;
        ForEachChoice(target.Part(i), write);
        m_context.out = &test.otherwise;
        ++m_context.depth;
    }
}

Footprint
Lowerer::FootprintOf(const Item& item)
{
    Footprint footprint;
    footprint.Add(m_program, item);
    Spend(1 + footprint.fields.size() / 4 + (item.type != nullptr ? item.type->weight / 8 : 0));
    return footprint;
}

/// @return the value that @p item has now, where nothing that follows can change it
Item
Lowerer::Snapshot(const Item& given)
{
    Item item = Read(given);
    if (item.role != Item::VALUE || item.IsConstant())
    {
        return item;
    }
    if (item.isStored || item.type->kind == P4Type::VARBIT)
    {
        Item copy = AllocateLocal(item.type);
        Copy(copy, item);
        copy.isWritable = false;
        return copy;
    }
    if (item.expr.op != Op::CONSTANT)
    {
        const Expr copy = AllocateLocal(Bits(item.expr.type)).expr;
        EmitAssign(copy, std::exchange(item.expr, copy));
    }
    std::vector<Item> parts;
    parts.reserve(item.Count());
    for (size_t i = 0; i < item.Count(); ++i)
    {
        parts.push_back(Snapshot(item.Part(i)));
    }
    item.parts = item.parts ? MakeComposite(item.type, std::move(parts)).parts : nullptr;
    return item;
}

void
Lowerer::Store(const Item& target, const Item& value)
{
    // Two places of one type are the same or apart, but a list may read what it overwrites.
    const bool mayClash =
        value.parts && !value.isStored && FootprintOf(value).Overlaps(FootprintOf(target));
    const Item source =
        mayClash || (target.isChoice && !value.isStored) ? Snapshot(value) : Read(value);
    ForEachChoice(target, [&](const Item& place) { Copy(place, source); });
}

void
Lowerer::Copy(const Item& target, const Item& value)
{
    Spend(1);
    if (target.type->kind == P4Type::VARBIT && value.IsConstant())
    {
        Refuse(m_context.at, "a default value for a varbit");
    }
    if (target.type->IsScalar())
    {
        return EmitAssign(target.expr, value.expr);
    }
    if (target.type->kind == P4Type::HEADER)
    {
        return CopyHeader(target, value);
    }
    if (target.type->kind == P4Type::STACK && m_context.place == IN_PARSER && target.id != NONE &&
        value.id != target.id)
    {
        // The parser's place in the stack is copied too: empty it, then push as many as there are.
        Emit(StatementKind::POP_FRONT, target.id).index = target.Count();
        for (uint32_t i = 0; i < target.Count(); ++i)
        {
            const Expr isFilled = value.id == NONE
                                      ? Constant(1, 1)
                                      : Expr{Op::NEXT_INDEX, 32, value.id, 0, {}, {}} > i;
            const Nested nested(*this, m_context.at, &Emit(StatementKind::IF, 0, {isFilled}).body);
            Emit(StatementKind::PUSH_FRONT, target.id).index = 1;
        }
    }
    for (size_t i = 0; i < target.Count(); ++i)
    {
        Copy((*target.parts)[i], (*value.parts)[i]);
    }
}

void
Lowerer::CopyHeader(const Item& target, const Item& value)
{
    if (value.isStored)
    {
        if (value.id != target.id)
        {
            Emit(StatementKind::COPY_HEADER, target.id).index = value.id;
        }
        return;
    }
    const Nested nested(*this, m_context.at);
    if (value.expr.op != Op::CONSTANT)
    {
        Statement& test = Emit(StatementKind::IF, 0, {value.expr});
        m_context.out = &test.otherwise;
        Invalidate(target);
        m_context.out = &test.body;
    }
    else if (value.expr.value == 0)
    {
        return Invalidate(target);
    }
    Emit(StatementKind::SET_VALID, target.id);
    for (size_t i = 0; i < target.Count(); ++i)
    {
        Copy((*target.parts)[i], (*value.parts)[i]);
    }
}

/// Makes all headers in @p target invalid, as they are in a new variable.
void
Lowerer::Invalidate(const Item& target)
{
    Spend(1);
    if (target.type->kind == P4Type::HEADER)
    {
        Emit(StatementKind::SET_INVALID, target.id);
        return;
    }
    for (size_t i = 0; i < target.Count(); ++i)
    {
        Invalidate((*target.parts)[i]);
    }
}

} // namespace ns3::innet::pisa::source

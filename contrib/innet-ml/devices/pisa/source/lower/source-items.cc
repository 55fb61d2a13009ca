// SPDX-License-Identifier: GPL-2.0-only

#include "source-items.h"

#include "ns3/innet-text.h"
#include "ns3/pisa-expressions.h"

#include <algorithm>

namespace ns3::innet::pisa::source
{

bool
P4Type::IsScalar() const
{
    return kind <= NEW_TYPE;
}

bool
P4Type::IsComposite() const
{
    return kind >= HEADER && kind <= LIST;
}

bool
P4Type::IsGeneric() const
{
    return node != nullptr && !node->typeParameters.empty() && arguments.empty();
}

Id
P4Type::Find(const std::string& wanted) const
{
    return FindByName(members, wanted);
}

bool
AreSame(TypeRef a, TypeRef b)
{
    if (a == b || a->kind == P4Type::ANY || b->kind == P4Type::ANY)
    {
        return true;
    }
    if (a->kind != b->kind || a->node != b->node || !SameType(a->bits, b->bits) ||
        a->size != b->size || a->kind == P4Type::VARIABLE)
    {
        return false;
    }
    if (a->node != nullptr)
    {
        return a->IsGeneric() || b->IsGeneric() ||
               std::equal(a->arguments.begin(), a->arguments.end(), b->arguments.begin(), AreSame);
    }
    const auto same = [](const P4Type::Member& x, const P4Type::Member& y) {
        return x.name == y.name && AreSame(x.type, y.type);
    };
    return (a->base == nullptr || AreSame(a->base, b->base)) && std::equal(a->members.begin(),
                                                                           a->members.end(),
                                                                           b->members.begin(),
                                                                           b->members.end(),
                                                                           same);
}

std::string
Spell(TypeRef type)
{
    if (type->kind == P4Type::BITS || type->kind == P4Type::VARBIT)
    {
        return (type->kind == P4Type::VARBIT ? "var" : "") + ToString(type->bits);
    }
    if (type->kind == P4Type::STACK)
    {
        return Concat(Spell(type->base), "[", type->size, "]");
    }
    std::vector<std::string> parts;
    const bool isTuple = type->kind == P4Type::TUPLE || type->kind == P4Type::LIST;
    const size_t count = isTuple ? type->members.size() : type->arguments.size();
    for (size_t i = 0; i < count; ++i)
    {
        parts.push_back(type->weight > 64
                            ? "..."
                            : Spell(isTuple ? type->members[i].type : type->arguments[i]));
        if (type->weight > 64)
        {
            break;
        }
    }
    return parts.empty() ? type->name : Concat(type->name, "<", Join(parts, ", "), ">");
}

std::string
SuggestMember(TypeRef type, const std::string& name)
{
    std::vector<std::string> names;
    names.reserve(type->members.size());
    for (const P4Type::Member& member : type->members)
    {
        names.push_back(member.name);
    }
    return Suggest(name, names);
}

size_t
Item::Count() const
{
    return parts ? parts->size() : 0;
}

Item
Item::Part(size_t index) const
{
    Item part = parts->at(index);
    part.isWritable = isWritable;
    return part;
}

bool
Item::IsConstant() const
{
    return !isStored && expr.op == Op::CONSTANT &&
           (!parts || std::all_of(parts->begin(), parts->end(), std::mem_fn(&Item::IsConstant)));
}

Item
MakeScalar(TypeRef type, Expr expr)
{
    Item item;
    item.role = Item::VALUE;
    item.type = type;
    item.expr = std::move(expr);
    return item;
}

Item
MakeComposite(TypeRef type, std::vector<Item> parts)
{
    Item item = MakeScalar(type, Constant(1, 1));
    item.parts = std::make_shared<const std::vector<Item>>(std::move(parts));
    return item;
}

void
ForEachScalar(const Item& item,
              const std::function<void(const std::string&, const Expr&)>& visit,
              const std::string& name)
{
    if (item.type->IsScalar() && item.expr.type.width > 0)
    {
        visit(name, item.expr);
    }
    for (size_t i = 0; i < item.Count(); ++i)
    {
        const auto& members = item.type->members;
        const std::string own =
            i < members.size() && !members[i].name.empty() ? members[i].name : Concat("f", i);
        ForEachScalar((*item.parts)[i], visit, name.empty() ? own : Concat(name, ".", own));
    }
}

std::vector<Expr>
Flatten(const Item& item)
{
    std::vector<Expr> scalars;
    ForEachScalar(item, [&](const std::string&, const Expr& expr) { scalars.push_back(expr); });
    return scalars;
}

void
Footprint::Add(const Program& program, const Expr& expr)
{
    if (expr.op == Op::FIELD)
    {
        fields.insert(expr.id);
        onWire = onWire || !program.headers[program.fields[expr.id].header].isMetadata;
    }
    else if (expr.op == Op::IS_VALID)
    {
        validities.insert(expr.id);
    }
    onWire = onWire || expr.op == Op::IS_VALID || (expr.op >= Op::LAST_FIELD && expr.op < Op::ADD);
    for (const Expr& arg : expr.args)
    {
        Add(program, arg);
    }
}

void
Footprint::Add(const Program& program, const Item& item)
{
    Add(program, item.expr);
    for (size_t i = 0; i < item.Count(); ++i)
    {
        Add(program, (*item.parts)[i]);
    }
}

bool
Footprint::IsEmpty() const
{
    return fields.empty() && !onWire;
}

bool
Footprint::Overlaps(const Footprint& other) const
{
    const auto meet = [](const std::set<Id>& a, const std::set<Id>& b) {
        return std::any_of(a.begin(), a.end(), [&](Id id) { return b.count(id) != 0; });
    };
    return meet(fields, other.fields) || meet(validities, other.validities);
}

bool
Footprint::IsChangedBy(const Block& block) const
{
    using Kind = StatementKind;
    bool changed = false;
    ForEachStatement(block, [&](const Statement& s) {
        const bool runsAction =
            s.kind == Kind::APPLY || s.kind == Kind::SWITCH || s.kind == Kind::CALL;
        const bool movesHeaders = (s.kind >= Kind::SET_VALID && s.kind <= Kind::POP_FRONT) ||
                                  (s.kind >= Kind::EXTRACT && s.kind <= Kind::ADVANCE);
        changed =
            changed || (runsAction && !fields.empty()) ||
            ((runsAction || movesHeaders) && onWire) ||
            (s.kind == Kind::DROP && fields.count(EGRESS_SPEC) + fields.count(MCAST_GRP) != 0);
        for (const Expr& target : s.targets)
        {
            changed =
                changed || fields.count((target.op == Op::SLICE ? target.args[0] : target).id) != 0;
        }
    });
    return changed;
}

bool
Footprint::IsUsedBy(const Program& program, const Block& block) const
{
    Footprint read;
    const auto addArguments = [&](const Statement& s) {
        for (const Expr& arg : s.args)
        {
            read.Add(program, arg);
        }
    };
    ForEachStatement(block, [&](const Statement& s) {
        addArguments(s);
        if (s.kind == StatementKind::EXECUTE)
        {
            ForEachStatement(program.registerActions[s.id].body, addArguments);
        }
    });
    return IsChangedBy(block) || Overlaps(read);
}

} // namespace ns3::innet::pisa::source

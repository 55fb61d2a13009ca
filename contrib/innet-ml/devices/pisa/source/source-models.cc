// SPDX-License-Identifier: GPL-2.0-only

#include "source-models.h"

#include "ns3/innet-text.h"

namespace ns3::innet::pisa::source
{

BasicModel::BasicModel(Lowerer& lowerer)
    : m_lowerer(lowerer),
      m_program(lowerer.GetProgram())
{
}

// A program may declare an extern of its own under one of the architecture's names, so nothing
// about the parameters is taken for granted.

const Item&
BasicModel::ArgumentOf(const Object& object, const std::string& name) const
{
    const auto found = object.arguments.find(name);
    if (found == object.arguments.end())
    {
        m_lowerer.Refuse(object.at, Concat("a ", object.type->name, " with no ", Quote(name)));
    }
    return found->second;
}

uint32_t
BasicModel::SizeOf(const Object& object, const std::string& name) const
{
    return m_lowerer.CountOf(ArgumentOf(object, name), object.at);
}

std::string
BasicModel::ChoiceOf(const Object& object, const std::string& name) const
{
    return m_lowerer.EnumeratorOf(ArgumentOf(object, name), object.at);
}

Object&
BasicModel::InstanceOf(const Object& object, const std::string& name, const std::string& type) const
{
    Object* instance = ArgumentOf(object, name).object;
    if (instance == nullptr ||
        (type.empty() ? instance->type->kind != P4Type::BLOCK : instance->type->name != type))
    {
        m_lowerer.Fail(object.at, Quote(name) + " is not an instance of the right type");
    }
    return *instance;
}

const Item&
BasicModel::ArgumentOf(const Call& call, const std::string& name) const
{
    const Item* item = call.Find(name);
    if (item == nullptr || item->role != Item::VALUE)
    {
        m_lowerer.Refuse(call.at,
                         Concat(Quote(call.node->name), " with no value for ", Quote(name)));
    }
    return *item;
}

const Expr&
BasicModel::ScalarOf(const Call& call, const std::string& name) const
{
    const Item& item = ArgumentOf(call, name);
    if (!item.type->IsScalar() || item.type->kind == P4Type::VARBIT || item.expr.type.width == 0)
    {
        m_lowerer.Fail(call.at,
                       Concat(Quote(name), " must be a number, but is a ", Spell(item.type)));
    }
    return item.expr;
}

std::vector<Expr>
BasicModel::DataOf(const Call& call, const std::string& name) const
{
    const std::function<void(TypeRef)> check = [&](TypeRef type) {
        if (type->kind == P4Type::INTEGER || type->kind > P4Type::LIST)
        {
            m_lowerer.Fail(call.at,
                           Concat("each part of ", Quote(name), " needs a width, as 8w1 has"));
        }
        for (size_t i = 0; type->IsComposite() && i < type->members.size(); ++i)
        {
            check(type->members[i].type);
        }
    };
    if (call.Find(name) == nullptr)
    {
        return {};
    }
    check(ArgumentOf(call, name).type);
    return Flatten(ArgumentOf(call, name));
}

Type
BasicModel::BitsOf(const Object& object, size_t index) const
{
    const std::vector<TypeRef>& arguments = object.type->arguments;
    if (index >= arguments.size() || arguments[index]->bits.width == 0 ||
        arguments[index]->kind == P4Type::VARBIT)
    {
        m_lowerer.Fail(object.at, Spell(object.type) + " needs a type such as bit<32>");
    }
    return arguments[index]->bits;
}

Annotations
BasicModel::AnnotationsOf(const Object& object) const
{
    return object.declaration != nullptr ? m_lowerer.ReadAnnotations(*object.declaration)
                                         : Annotations();
}

void
BasicModel::AddCounter(Object& object, const std::string& kind)
{
    object.id = m_program.counters.size();
    const bool isDirect = StartsWith(ToLower(object.type->name), "direct");
    m_program.counters.push_back({object.name,
                                  isDirect ? 1 : SizeOf(object),
                                  NONE,
                                  ToLower(kind) != "bytes",
                                  ToLower(kind) != "packets"});
}

void
BasicModel::AddMeter(Object& object, const std::string& kind)
{
    object.id = m_program.meters.size();
    const bool isDirect = StartsWith(ToLower(object.type->name), "direct");
    m_program.meters.push_back(
        {object.name, isDirect ? 1 : SizeOf(object), ToLower(kind) == "bytes"});
}

void
BasicModel::Notify(const std::string& name, const Item* data, Position at)
{
    Extern digest{name, {}, {}, true};
    std::vector<Expr> args;
    const auto add = [&](const std::string& field, const Expr& value) {
        digest.inputs.push_back({field.empty() ? "value" : field, value.type});
        args.push_back(value);
    };
    data != nullptr ? ForEachScalar(*data, add) : void();
    m_lowerer.Spend(m_program.externs.size() / 16);
    const Id id = std::min<size_t>(FindByName(m_program.externs, name), m_program.externs.size());
    m_program.externs.resize(std::max<size_t>(m_program.externs.size(), id + 1), digest);
    const auto same = [](const Parameter& a, const Parameter& b) {
        return SameType(a.type, b.type);
    };
    const std::vector<Parameter>& known = m_program.externs[id].inputs;
    if (!std::equal(known.begin(), known.end(), digest.inputs.begin(), digest.inputs.end(), same))
    {
        m_lowerer.Fail(at,
                       Concat("the digest ", Quote(name), " is sent with other fields elsewhere"));
    }
    m_lowerer.Emit(StatementKind::EXTERN, id, std::move(args));
}

} // namespace ns3::innet::pisa::source

// SPDX-License-Identifier: GPL-2.0-only
#include "nesoi-passes.h"

#include <algorithm>
#include <set>

namespace ns3::innet::nesoi
{
namespace
{

using Kind = Type::Kind;

std::optional<Type>
BuiltinType(const std::string& name)
{
    if (name == "bool")
    {
        return Type{Kind::Bool, 0, ""};
    }
    if (name == "int")
    {
        return Type{Kind::Int, 0, ""};
    }
    if (name == "real")
    {
        return Type{Kind::Real, 0, ""};
    }
    for (const char* builtin :
         {"ActivationFunction", "AggregationFunction", "NormalizationFunction", "Field", "Parser"})
    {
        if (name == builtin)
        {
            return Type{Kind::Builtin, 0, name};
        }
    }
    return std::nullopt;
}

void
EnterType(Context& context, const syntax::Name& name, const Type& type)
{
    if (name.text == "bit" || BuiltinType(name.text))
    {
        context.diagnostics.Error(name.at, Quoted(name.text) + " is a built-in type");
    }
    context.program.types[name.text] = type;
}

bool
WithinLimit(Context& context, const syntax::Name& name, size_t members)
{
    if (members > MAX_MEMBERS)
    {
        context.diagnostics.Error(name.at,
                                  Quoted(name.text) + " has more than " +
                                      std::to_string(MAX_MEMBERS) + " members");
    }
    return members <= MAX_MEMBERS;
}

/// Follows @p path through structs and headers. @return its type, and the header passed or reached
std::pair<Type, std::string>
Follow(Context& context, const syntax::Expression& path, const Scope& parameters)
{
    const auto find = [](const Scope& scope, const std::string& name) {
        const auto found = std::find_if(scope.begin(), scope.end(), [&](const Member& m) {
            return m.name == name;
        });
        return found == scope.end() ? nullptr : &*found;
    };
    const Member* member =
        path.kind == syntax::Expression::Kind::Path ? find(parameters, path.text) : nullptr;
    if (member == nullptr)
    {
        context.diagnostics.Error(path.at,
                                  Quoted(path.text) + " is not a parameter of a parser here");
        return {};
    }
    std::string header = member->type.kind == Kind::Header ? path.text : "";
    std::string headerType = header.empty() ? "" : member->type.name;
    for (const syntax::Name& name : path.members)
    {
        const Type owner = member->type;
        const auto record = context.program.records.find(owner.name);
        member =
            record == context.program.records.end() ? nullptr : find(record->second, name.text);
        if (member == nullptr)
        {
            if (owner.kind != Kind::Error)
            {
                context.diagnostics.Error(name.at,
                                          Quoted(owner.Spelling()) + " has no member " +
                                              Quoted(name.text));
            }
            return {};
        }
        header += owner.kind == Kind::Struct ? (header.empty() ? "" : ".") + name.text : "";
        headerType = member->type.kind == Kind::Header ? member->type.name : headerType;
    }
    if (!headerType.empty() &&
        context.program.headers.emplace(header, headerType).first->second != headerType)
    {
        context.diagnostics.Error(path.at,
                                  "header " + Quoted(header) + " is a " + Quoted(headerType) +
                                      " here and a " + Quoted(context.program.headers[header]) +
                                      " in another parser");
        return {};
    }
    return {member->type, headerType.empty() ? "" : header};
}

} // namespace

std::string
Type::Spelling() const
{
    switch (kind)
    {
    case Kind::Bits:
        return "bit<" + std::to_string(width) + ">";
    case Kind::Bool:
        return "bool";
    case Kind::Int:
        return "int";
    case Kind::Real:
        return "real";
    default:
        return name;
    }
}

bool
Converts(const Type& from, const Type& to)
{
    if (from.kind == Kind::Error || to.kind == Kind::Error || from.Spelling() == to.Spelling())
    {
        return true;
    }
    const bool whole = from.kind == Kind::Int || from.kind == Kind::Bits;
    return (whole && (to.kind == Kind::Int || to.kind == Kind::Real)) ||
           (from.kind == Kind::Int && to.kind == Kind::Bits) ||
           (from.kind == Kind::Bits && to.kind == Kind::Bits && from.width <= to.width);
}

Type
ResolveType(Context& context, const syntax::Type& type)
{
    if (type.width)
    {
        const auto width = EvaluateConstant(context, *type.width, {Kind::Int, 0, ""});
        if (width && (width->value < 0 || width->value > MAX_FIELD_BITS))
        {
            context.diagnostics.Error(type.width->at,
                                      "a width must be from 0 to " +
                                          std::to_string(MAX_FIELD_BITS) + " bits");
            return {};
        }
        return width ? Type{Kind::Bits, static_cast<unsigned>(width->bits), ""} : Type{};
    }
    if (const auto builtin = BuiltinType(type.name.text))
    {
        return *builtin;
    }
    const auto found = context.program.types.find(type.name.text);
    if (found == context.program.types.end())
    {
        context.diagnostics.Error(type.name.at, "unknown type " + Quoted(type.name.text));
        return {};
    }
    return found->second;
}

void
Declare(Context& context, const syntax::Name& name, const syntax::Alias& alias)
{
    EnterType(context, name, ResolveType(context, alias.type));
}

void
Declare(Context& context, const syntax::Name& name, const syntax::Record& record)
{
    if (!WithinLimit(context, name, record.members.size()))
    {
        EnterType(context, name, {});
        return;
    }
    std::vector<Member> members;
    std::set<std::string> names;
    for (const syntax::Member& member : record.members)
    {
        Type type = ResolveType(context, member.type);
        const bool nests =
            !record.isHeader && (type.kind == Kind::Header || type.kind == Kind::Struct);
        if (type.kind != Kind::Error && type.kind != Kind::Bits && !nests)
        {
            context.diagnostics.Error(
                member.type.name.at,
                std::string(record.isHeader
                                ? "a header holds only bit strings"
                                : "a struct holds only bit strings, headers and structs") +
                    ", not " + Quoted(type.Spelling()));
            type = {};
        }
        if (!names.insert(member.name.text).second)
        {
            context.diagnostics.Error(member.name.at,
                                      "member " + Quoted(member.name.text) + " is declared twice");
        }
        members.push_back({member.name.text, type, ""});
    }
    context.program.records[name.text] = std::move(members);
    EnterType(context, name, {record.isHeader ? Kind::Header : Kind::Struct, 0, name.text});
}

void
Declare(Context& context, const syntax::Name& name, const syntax::Class& definition)
{
    EnterType(context, name, {Kind::Class, 0, name.text}); // first: a method may take its own class
    if (!WithinLimit(context, name, definition.methods.size()))
    {
        return;
    }
    std::set<std::string> signatures;
    for (const syntax::Method& method : definition.methods)
    {
        std::vector<Type> parameters;
        parameters.reserve(method.parameters.size());
        for (const syntax::Type& parameter : method.parameters)
        {
            parameters.push_back(ResolveType(context, parameter));
        }
        const std::string signature = Signature(method.name.text, parameters);
        if (!signatures.insert(signature).second)
        {
            context.diagnostics.Error(method.name.at,
                                      "method " + Quoted(signature) + " is declared twice");
        }
        context.program.methods.emplace(name.text + "." + method.name.text, std::move(parameters));
    }
}

std::string
Signature(const std::string& name, const std::vector<Type>& types)
{
    std::string text;
    for (const Type& type : types)
    {
        text += (text.empty() ? "" : ", ") + type.Spelling();
    }
    return name + "(" + text + ")";
}

std::optional<FieldRef>
ResolveField(Context& context, const syntax::Expression& path, const Scope& parameters)
{
    const auto [type, header] = Follow(context, path, parameters);
    if (type.kind == Kind::Bits && !header.empty())
    {
        return FieldRef{header, path.members.back().text, type.width};
    }
    if (type.kind != Kind::Error)
    {
        context.diagnostics.Error(path.at, "expected a field of a header");
    }
    return std::nullopt;
}

std::string
ResolveHeader(Context& context, const syntax::Expression& path, const Scope& parameters)
{
    const auto [type, header] = Follow(context, path, parameters);
    if (type.kind != Kind::Header && type.kind != Kind::Error)
    {
        context.diagnostics.Error(path.at, "expected a header, found a " + Quoted(type.Spelling()));
    }
    return type.kind == Kind::Header ? header : "";
}

} // namespace ns3::innet::nesoi

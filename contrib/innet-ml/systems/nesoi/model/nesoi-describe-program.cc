// SPDX-License-Identifier: GPL-2.0-only
#include "nesoi-program.h"

#include "ns3/innet-document.h"

namespace ns3::innet::nesoi
{
namespace
{

using syntax::Expression;
using syntax::Statement;

Document
OrNull(const std::string& name)
{
    return name.empty() ? Document() : Document(name);
}

Document
Describe(const std::optional<FieldRef>& field)
{
    return field ? Document(field->header + "." + field->field) : Document();
}

Document
Describe(const std::vector<Member>& members)
{
    Document list = Document::List();
    for (const Member& member : members)
    {
        Document& item =
            list.Append(Document::Map({{"name", member.name}, {"type", member.type.Spelling()}}));
        if (!member.direction.empty())
        {
            item.Set("direction", member.direction);
        }
    }
    return list;
}

/// A number or a Boolean stands for itself, text for a name, and [operator, operands...] for the
/// rest.
Document
Describe(const Expression& e)
{
    if (e.kind == Expression::Kind::Boolean)
    {
        return e.value != 0;
    }
    if (e.kind == Expression::Kind::Integer || e.kind == Expression::Kind::Real)
    {
        return e.value;
    }
    if (e.kind == Expression::Kind::Path)
    {
        return e.text;
    }
    Document list = Document::List({e.text});
    for (const Expression& operand : e.operands)
    {
        list.Append(Describe(operand));
    }
    return list;
}

Document
Describe(const std::vector<Statement>& block)
{
    Document list = Document::List();
    for (const Statement& statement : block)
    {
        Document& item = list.Append(Document::Map());
        if (statement.kind == Statement::Kind::If)
        {
            item.Set("if", Describe(statement.value));
            item.Set("then", Describe(statement.then));
            item.Set("else", Describe(statement.otherwise));
            continue;
        }
        if (statement.kind == Statement::Kind::Define)
        {
            item.Set("define", statement.variable.name.text);
        }
        item.Set(statement.kind == Statement::Kind::Define ? "value" : "return",
                 Describe(statement.value));
    }
    return list;
}

Document
Describe(const Constant& constant)
{
    const bool exact = constant.type.kind != Type::Kind::Real && constant.value >= 0;
    Document value = exact ? Document(constant.bits) : Document(constant.value);
    return Document::Map(
        {{"type", constant.type.Spelling()},
         {"value",
          constant.type.kind == Type::Kind::Bool ? Document(constant.value != 0) : value}});
}

Document
Describe(const Function& function)
{
    Document parameters = Document::List();
    for (const auto& parameter : function.definition.parameters)
    {
        parameters.Append(parameter.name.text);
    }
    return Document::Map({{"role", function.definition.role},
                          {"parameters", parameters},
                          {"body", Describe(function.definition.body)}});
}

Document
Describe(const Hlir& program, const Parser& parser)
{
    const auto nameOf = [&](int target) -> std::string {
        if (target >= 0)
        {
            return parser.states[target].name;
        }
        return target == ParserState::ACCEPT ? "accept" : "deny";
    };
    Document result = Document::Map({{"parameters", Describe(parser.parameters)}});
    Document& after = result.Set("after", Document::Map());
    for (const Dependency& dependency : parser.dependencies)
    {
        after.Set(program.parsers[dependency.parser].name, Describe(dependency.key));
    }
    Document& states = result.Set("states", Document::Map());
    for (const ParserState& state : parser.states)
    {
        Document cases = Document::List();
        for (const auto& [value, target] : state.cases)
        {
            cases.Append(Document::List({value, nameOf(target)}));
        }
        states.Set(
            state.name,
            Document::Map({{"extract", OrNull(state.extract)},
                           {"select", state.testsSuper ? Document("super") : Describe(state.key)},
                           {"cases", cases},
                           {"default", nameOf(state.otherwise)}}));
    }
    return result;
}

Document
Describe(const Hlir& program, const NeuralNetwork& network)
{
    Document features = Document::List();
    for (const FieldRef& feature : network.features)
    {
        features.Append(Describe(feature));
    }
    Document layers = Document::List();
    for (size_t index = 0; index < network.layers.size(); ++index)
    {
        const Layer& layer = network.layers[index];
        Document parsers = Document::List();
        for (const size_t parser : layer.parsers)
        {
            parsers.Append(program.parsers[parser].name);
        }
        layers.Append(Document::Map({{"kind", GetLayerKind(network, index)},
                                     {"neurons", layer.size},
                                     {"aggregation", OrNull(layer.aggregation)},
                                     {"normalization", OrNull(layer.normalization)},
                                     {"activation", OrNull(layer.activation)},
                                     {"parsers", parsers}}));
    }
    return Document::Map({{"features", features}, {"layers", layers}});
}

} // namespace

Document
DescribeProgram(const Hlir& program)
{
    Document result = Document::Map({{"format", 1}});
    for (const char* section : {"typedefs",
                                "headers",
                                "structs",
                                "classes",
                                "constants",
                                "functions",
                                "parsers",
                                "networks"})
    {
        result.Set(section, Document::Map());
    }
    std::map<std::string, Document> sections;
    for (const auto& [name, type] : program.types)
    {
        if (type.name != name)
        {
            sections["typedefs"].Set(name, type.Spelling());
        }
        else if (type.kind != Type::Kind::Class)
        {
            sections[type.kind == Type::Kind::Header ? "headers" : "structs"].Set(
                name,
                Describe(program.records.at(name)));
        }
        else
        {
            Document& methods = sections["classes"].Set(name, Document::List());
            const auto end = program.methods.lower_bound(name + "/"); // '/' follows '.'
            for (auto method = program.methods.lower_bound(name + "."); method != end; ++method)
            {
                Document parameters = Document::List();
                for (const Type& parameter : method->second)
                {
                    parameters.Append(parameter.Spelling());
                }
                methods.Append(Document::Map(
                    {{"name", method->first.substr(name.size() + 1)}, {"parameters", parameters}}));
            }
        }
    }
    for (const auto& [name, constant] : program.constants)
    {
        sections["constants"].Set(name, Describe(constant));
    }
    for (const auto& [name, function] : program.functions)
    {
        sections["functions"].Set(name, Describe(function));
    }
    for (const Parser& parser : program.parsers)
    {
        sections["parsers"].Set(parser.name, Describe(program, parser));
    }
    for (const NeuralNetwork& network : program.networks)
    {
        sections["networks"].Set(network.name, Describe(program, network));
    }
    for (auto& [name, section] : sections)
    {
        result.Set(name, std::move(section));
    }
    return result;
}

} // namespace ns3::innet::nesoi

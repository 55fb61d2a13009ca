// SPDX-License-Identifier: GPL-2.0-only
#include "nesoi-passes.h"

#include <algorithm>

namespace ns3::innet::nesoi
{
namespace
{

using syntax::Expression;
using Kind = Type::Kind;

constexpr unsigned MAX_FEATURE_BITS = 32;
constexpr size_t MAX_NETWORKS = 16;

/// What an expression in a model statement stands for.
struct Value
{
    Type type;
    Location at;
    double number = 0;    // of an int
    std::string function; // of a function; of a network, its default activation
    size_t index = 0;     // of a parser or a network
    FieldRef field;       // of a Field
    Layer layer;          // of a Dense
};

/// Carries out the statements. Only Dense and NeuralNetwork do anything; other classes are checked.
class Builder
{
  public:
    explicit Builder(Context& context)
        : m_context(context),
          m_program(context.program)
    {
        for (const Parser& parser : m_program.parsers)
        {
            m_parameters.insert(m_parameters.end(),
                                parser.parameters.begin(),
                                parser.parameters.end());
        }
    }

    void Create(const syntax::Type& declared, const syntax::Name& name, const Expression& call)
    {
        const Type type = ResolveType(m_context, declared);
        Value value = Argument(call);
        if (type.kind != Kind::Error && (type.kind != Kind::Class || !Converts(value.type, type)))
        {
            Error(declared.name.at,
                  type.kind != Kind::Class
                      ? Quoted(type.Spelling()) + " is not a class"
                      : "a " + Quoted(value.type.Spelling()) + " is not a " + Quoted(type.name));
            value.type = {};
        }
        if (value.type.name == "NeuralNetwork")
        {
            value.index = m_program.networks.size();
            m_program.networks.push_back({name.text, name.at, {}, {}});
            if (value.index == MAX_NETWORKS)
            {
                Error(name.at,
                      "a program has at most " + std::to_string(MAX_NETWORKS) + " networks");
            }
        }
        if (!m_objects.emplace(name.text, value).second ||
            m_program.constants.count(name.text) != 0)
        {
            Error(name.at, Quoted(name.text) + " is declared twice");
        }
    }

    void Invoke(const syntax::Name& name, const Expression& call)
    {
        const auto object = m_objects.find(name.text);
        if (object == m_objects.end())
        {
            Error(name.at, "unknown object " + Quoted(name.text));
            return;
        }
        const Value& self = object->second;
        const auto arguments =
            self.type.kind == Kind::Class ? Match(self.type.name, call) : std::nullopt;
        if (arguments && self.type.name == "NeuralNetwork")
        {
            Change(self, call, *arguments);
        }
    }

  private:
    void Error(Location at, const std::string& message)
    {
        m_context.diagnostics.Error(at, message);
    }

    Value Argument(const Expression& e)
    {
        Value value;
        value.at = e.at;
        const auto type = m_program.types.find(e.text);
        if (e.kind == Expression::Kind::Call && type != m_program.types.end() &&
            type->second.kind == Kind::Class)
        {
            Construct(type->second, e, value);
        }
        else if (e.kind == Expression::Kind::Path && !e.members.empty())
        {
            const auto field = ResolveField(m_context, e, m_parameters);
            value.type = field ? Type{Kind::Builtin, 0, "Field"} : Type{};
            value.field = field.value_or(FieldRef{});
        }
        else if (e.kind != Expression::Kind::Path || !LookUp(e.text, value))
        {
            size_t cost = 0;
            const auto constant =
                EvaluateConstant(m_context, e, CheckExpression(m_context, e, {}, cost))
                    .value_or(Constant{});
            value.type = constant.type;
            value.number = constant.value;
        }
        return value;
    }

    /// Finds an object, a function or a parser.
    bool LookUp(const std::string& name, Value& value) const
    {
        static const std::map<std::string, std::string> roles{
            {"activation", "ActivationFunction"},
            {"aggregation", "AggregationFunction"},
            {"normalization", "NormalizationFunction"},
            {"func", "func"}};
        const auto parser = std::find_if(m_program.parsers.begin(),
                                         m_program.parsers.end(),
                                         [&](const Parser& p) { return p.name == name; });
        if (m_objects.count(name) != 0)
        {
            value = m_objects.at(name);
        }
        else if (m_program.functions.count(name) != 0)
        {
            value.type = {Kind::Builtin, 0, roles.at(m_program.functions.at(name).definition.role)};
            value.function = name;
        }
        else if (parser != m_program.parsers.end() && m_program.constants.count(name) == 0)
        {
            value.type = {Kind::Builtin, 0, "Parser"};
            value.index = parser - m_program.parsers.begin();
        }
        else
        {
            return false;
        }
        return true;
    }

    /// @return the arguments of @p call, if one overload in class @p owner takes them best
    std::optional<std::vector<Value>> Match(const std::string& owner,
                                            const Expression& call,
                                            bool constructs = false)
    {
        std::vector<Value> arguments;
        std::vector<Type> types;
        for (const Expression& operand : call.operands)
        {
            arguments.push_back(Argument(operand));
            types.push_back(arguments.back().type);
        }
        if (std::any_of(types.begin(), types.end(), [](const Type& t) {
                return t.kind == Kind::Error;
            }))
        {
            return std::nullopt;
        }
        const std::string& name = constructs ? owner : call.text;
        const std::string wanted = Signature(name, types);
        std::string offered;
        size_t matches = 0;
        for (auto [overload, end] = m_program.methods.equal_range(owner + "." + name);
             overload != end;
             ++overload)
        {
            const std::string signature = Signature(name, overload->second);
            if (signature == wanted)
            {
                return arguments;
            }
            matches += static_cast<size_t>(std::equal(types.begin(),
                                                      types.end(),
                                                      overload->second.begin(),
                                                      overload->second.end(),
                                                      Converts));
            offered += (offered.empty() ? "; it has " : ", ") + signature;
        }
        if (matches == 1)
        {
            return arguments;
        }
        Error(call.at,
              "class " + Quoted(owner) +
                  (matches == 0 ? " has no method " : " has several methods that could be ") +
                  wanted + offered);
        return std::nullopt;
    }

    /// A program may declare the library's classes itself, with methods that mean nothing to us.
    bool Takes(const std::vector<Value>& arguments, const std::vector<Type>& parameters) const
    {
        return std::equal(arguments.begin(),
                          arguments.end(),
                          parameters.begin(),
                          parameters.end(),
                          [](const Value& a, const Type& p) { return Converts(a.type, p); });
    }

    static Type Named(const char* name)
    {
        return {Kind::Builtin, 0, name};
    }

    size_t Count(const Value& value)
    {
        if (value.number < 1 || value.number > MAX_NEURONS)
        {
            Error(value.at, "a layer has from 1 to " + std::to_string(MAX_NEURONS) + " neurons");
            return 1;
        }
        return static_cast<size_t>(value.number);
    }

    void Construct(const Type& type, const Expression& call, Value& value)
    {
        const auto arguments = Match(type.name, call, true);
        if (!arguments)
        {
            return;
        }
        std::vector<Type> dense{{Kind::Int, 0, ""},
                                Named("ActivationFunction"),
                                Named("AggregationFunction")};
        dense.resize(std::clamp<size_t>(arguments->size(), 1, dense.size()));
        if (type.name == "Dense" && Takes(*arguments, dense))
        {
            value.layer.size = Count(arguments->front());
            value.layer.activation = dense.size() > 1 ? (*arguments)[1].function : "";
            value.layer.aggregation = dense.size() > 2 ? (*arguments)[2].function : "";
        }
        else if (type.name == "NeuralNetwork" && Takes(*arguments, {Named("ActivationFunction")}))
        {
            value.function = arguments->front().function;
        }
        else if (type.name == "Dense" || type.name == "NeuralNetwork")
        {
            Error(call.at, "the compiler knows no such constructor of " + Quoted(type.name));
            return;
        }
        value.type = type;
    }

    void Change(const Value& self, const Expression& call, const std::vector<Value>& arguments)
    {
        NeuralNetwork& network = m_program.networks[self.index];
        const auto is = [&](const char* method, const Type& parameter) {
            return call.text == method && Takes(arguments, {parameter});
        };
        if (is("input", {Kind::Int, 0, ""}) || is("input", Named("Field")))
        {
            AddInput(network, call.at, arguments[0]);
        }
        else if (network.layers.empty())
        {
            // After an error, the cause may be an input() that failed.
            if (m_context.diagnostics.Ok())
            {
                Error(call.at, "input() must come first");
            }
        }
        else if (is("add", Named("Dense")))
        {
            // The last layer stays linear, so a layer gets the default only once another follows.
            if (network.layers.size() > 1 && network.layers.back().activation.empty())
            {
                network.layers.back().activation = self.function;
            }
            network.layers.push_back(arguments[0].layer);
            network.layers.back().at = call.at;
        }
        else if (is("normalize", Named("NormalizationFunction")))
        {
            if (!network.layers.back().normalization.empty())
            {
                Error(call.at, "this layer is already normalized");
            }
            network.layers.back().normalization = arguments[0].function;
        }
        else if (is("parse", Named("Parser")))
        {
            network.layers.back().parsers.push_back(arguments[0].index);
        }
        else
        {
            Error(call.at, "the compiler knows no such method of 'NeuralNetwork'");
        }
    }

    void AddInput(NeuralNetwork& network, Location at, const Value& argument)
    {
        const bool isField = argument.type.name == "Field";
        if (network.layers.size() > 1 ||
            (!network.layers.empty() && (!isField || network.features.empty())))
        {
            Error(
                at,
                "a network starts with one input(COUNT), or with an input(FIELD) for each feature");
            return;
        }
        network.layers.resize(1);
        network.layers[0].at = at;
        network.layers[0].size += isField ? 1 : Count(argument);
        if (isField)
        {
            if (argument.field.width == 0 || argument.field.width > MAX_FEATURE_BITS)
            {
                Error(argument.at,
                      "a feature is a field of 1 to " + std::to_string(MAX_FEATURE_BITS) + " bits");
            }
            network.features.push_back(argument.field);
        }
    }

    Context& m_context;
    Hlir& m_program;
    Scope m_parameters; // of all parsers: what `hdr` means in a statement
    std::map<std::string, Value> m_objects;
};

} // namespace

void
BuildNetworks(Context& context, const std::vector<syntax::ModelStatement>& statements)
{
    Builder builder(context);
    for (size_t i = 0; i < statements.size() && !context.diagnostics.Full(); ++i)
    {
        const syntax::ModelStatement& statement = statements[i];
        if (statement.type)
        {
            builder.Create(*statement.type, statement.object, statement.call);
        }
        else
        {
            builder.Invoke(statement.object, statement.call);
        }
    }
}

} // namespace ns3::innet::nesoi

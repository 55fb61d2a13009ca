// SPDX-License-Identifier: GPL-2.0-only

#include "source-parser.h"

#include "ns3/innet-text.h"

#include <algorithm>

namespace ns3::innet::pisa::source
{

/// A struct that a typedef declares in passing is appended to @p siblings.
Node
Parser::ParseDeclaration(std::vector<Node>& siblings, std::vector<Note> notes)
{
    static const std::map<std::string_view, Node::Kind> keywords = {
        {"const", Node::CONSTANT},
        {"typedef", Node::TYPEDEF},
        {"type", Node::NEW_TYPE},
        {"header", Node::HEADER},
        {"header_union", Node::UNION},
        {"struct", Node::STRUCT},
        {"enum", Node::ENUM},
        {"error", Node::ERRORS},
        {"match_kind", Node::MATCH_KINDS},
        {"extern", Node::EXTERN},
        {"action", Node::ACTION},
        {"parser", Node::PARSER},
        {"control", Node::CONTROL},
        {"package", Node::PACKAGE},
        {"value_set", Node::VALUE_SET},
        {"table", Node::TABLE}};
    const auto keyword = keywords.find(Peek().text);
    const bool isTyped =
        keyword == keywords.end() || ((Is("error") || Is("match_kind")) && !Is("{", 1));
    Node node = Begin(isTyped ? Node::VARIABLE : keyword->second, std::move(notes));
    m_next += isTyped ? 0 : 1;
    switch (node.kind)
    {
    case Node::TYPEDEF:
    case Node::NEW_TYPE:
        ParseTypedef(node, siblings);
        break;
    case Node::HEADER:
    case Node::UNION:
    case Node::STRUCT:
        ParseStruct(node);
        break;
    case Node::ENUM:
        node.type = Is("{", 1) ? Phrase() : ParseType();
        TakeName(node);
        Declare(node.name, true);
        [[fallthrough]];
    case Node::ERRORS:
    case Node::MATCH_KINDS:
        ParseEnumerators(node);
        break;
    case Node::EXTERN:
        ParseExtern(node);
        break;
    case Node::ACTION:
        ParseSignature(node);
        break;
    case Node::PARSER:
    case Node::CONTROL:
    case Node::PACKAGE:
        ParseProgrammable(node);
        break;
    case Node::TABLE:
        ParseTable(node);
        break;
    default:
        ParseTyped(node);
    }
    node.end = m_tokens[m_next - 1].at;
    return node;
}

/// Reads a constant, variable, instance, value set or function.
void
Parser::ParseTyped(Node& node)
{
    if (node.kind == Node::VALUE_SET)
    {
        Expect("<");
        node.type = ParseType();
        Expect(">");
        node.value = ParsePrimary();
    }
    else
    {
        node.type = ParseType();
    }
    if (node.kind == Node::VARIABLE && IsName() && (Is("(", 1) || Is("<", 1)))
    {
        node.kind = Node::FUNCTION;
        return ParseSignature(node);
    }
    if (node.kind == Node::VARIABLE && Accept("("))
    {
        node.kind = Node::INSTANCE;
        node.value = Wrap(Phrase::CALL, node.type);
        ParseItems(node.value, ")");
    }
    TakeName(node);
    if (node.kind == Node::INSTANCE && Is("["))
    {
        m_source.Refuse(node.at, "an array of instances");
    }
    node.type = ParseDimensions(std::move(node.type));
    if (node.kind == Node::INSTANCE && Accept("="))
    {
        const Level level(*this);
        for (Expect("{"); !Accept("}");)
        {
            Node member = ParseDeclaration(node.members, ParseNotes());
            node.members.push_back(std::move(member));
        }
    }
    else if (node.kind == Node::CONSTANT || (node.kind == Node::VARIABLE && Is("=")))
    {
        Expect("=");
        node.value = ParseExpression();
    }
    Expect(";");
    Declare(node.name, false);
}

void
Parser::ParseTypedef(Node& node, std::vector<Node>& siblings)
{
    if (Is("struct") || Is("header") || Is("header_union") || Is("enum"))
    {
        Node inner = ParseDeclaration(siblings, {});
        node.type = Make(Phrase::NAME, Peek().at, inner.name);
        siblings.push_back(std::move(inner));
    }
    else
    {
        node.type = ParseType();
    }
    TakeName(node);
    Declare(node.name, true);
    Expect(";");
}

void
Parser::ParseStruct(Node& node)
{
    TakeName(node);
    Declare(node.name, true);
    const Level level(*this);
    ParseTypeParameters(node);
    for (Expect("{"); !Accept("}"); Expect(";"))
    {
        Node& field = node.members.emplace_back(Begin(Node::VARIABLE, ParseNotes()));
        field.type = ParseType();
        TakeName(field);
        field.type = ParseDimensions(std::move(field.type));
    }
}

void
Parser::ParseEnumerators(Node& node)
{
    for (Expect("{"); !Accept("}"); Is("}") ? void() : Expect(","))
    {
        Node& member = node.members.emplace_back(Begin(Node::VARIABLE, ParseNotes()));
        TakeName(member);
        if (node.type.form != Phrase::NOTHING)
        {
            Expect("=");
            member.value = ParseExpression();
        }
    }
}

void
Parser::ParseExtern(Node& node)
{
    size_t after = 1;
    while (Is("<", 1) && !Is(">", after - 1) && Peek(after).kind != Token::END)
    {
        ++after;
    }
    if (!IsName() || (!Is("{", after) && !Is(";", after)))
    {
        node.kind = Node::FUNCTION;
        node.type = ParseType();
        return ParseSignature(node);
    }
    TakeName(node);
    Declare(node.name, true);
    const Level level(*this);
    ParseTypeParameters(node);
    if (Accept(";"))
    {
        return;
    }
    for (Expect("{"); !Accept("}");)
    {
        const Level own(*this);
        Node& method = node.members.emplace_back(Begin(Node::FUNCTION, ParseNotes()));
        method.isAbstract = Accept("abstract");
        method.type = Is(node.name) && Is("(", 1) ? Phrase() : ParseType();
        ParseSignature(method);
        if (method.hasBody || (method.name == node.name && method.type.form != Phrase::NOTHING))
        {
            m_source.Fail(method.at, "an extern's method has no body, and its constructor no type");
        }
    }
}

/// Reads a function or an action from its name on.
void
Parser::ParseSignature(Node& node)
{
    TakeName(node);
    if (node.type.form != Phrase::NOTHING || node.kind == Node::ACTION)
    {
        Declare(node.name, false);
    }
    const Level level(*this);
    ParseTypeParameters(node);
    node.parameters = ParseParameters();
    node.hasBody = node.kind == Node::ACTION || !Accept(";");
    if (node.hasBody)
    {
        ParseBlock(node.body);
    }
}

void
Parser::ParseTypeParameters(Node& node)
{
    if (Accept("<"))
    {
        do
        {
            if (std::count(node.typeParameters.begin(), node.typeParameters.end(), Peek().text) !=
                    0 ||
                node.typeParameters.size() == MAX_PARAMETERS)
            {
                Expected(Concat("another name, and at most ", MAX_PARAMETERS));
            }
            node.typeParameters.push_back(TakeName());
            Declare(node.typeParameters.back(), true);
        } while (Accept(","));
        Expect(">");
    }
}

std::vector<Node>
Parser::ParseParameters()
{
    std::vector<Node> parameters;
    for (Expect("("); !Accept(")");)
    {
        if (!parameters.empty() && !Accept(","))
        {
            Expected("',' or ')'");
        }
        Node& parameter = parameters.emplace_back(Begin(Node::VARIABLE, ParseNotes()));
        parameter.direction = Accept("in")      ? Direction::IN
                              : Accept("out")   ? Direction::OUT
                              : Accept("inout") ? Direction::INOUT
                                                : Direction::NO;
        parameter.type = ParseType();
        TakeName(parameter);
        parameter.value = Accept("=") ? ParseExpression() : Phrase();
        if (parameters.size() > MAX_PARAMETERS)
        {
            m_source.Fail(parameter.at, Concat("there may be ", MAX_PARAMETERS, " parameters"));
        }
        if (FindByName(parameters, parameter.name) + 1 != parameters.size())
        {
            m_source.Fail(parameter.at, Quote(parameter.name) + " is declared twice");
        }
        if (parameter.direction >= Direction::OUT && parameter.value.form != Phrase::NOTHING)
        {
            m_source.Fail(parameter.at, "a parameter that is written can have no default");
        }
    }
    for (const Node& parameter : parameters)
    {
        Declare(parameter.name, false);
    }
    return parameters;
}

void
Parser::ParseProgrammable(Node& node)
{
    TakeName(node);
    Declare(node.name, true);
    const Level level(*this);
    ParseTypeParameters(node);
    (node.kind == Node::PACKAGE ? node.constructorParameters : node.parameters) = ParseParameters();
    if (node.kind == Node::PACKAGE || Is(";"))
    {
        return Expect(";");
    }
    node.hasBody = true;
    if (Is("("))
    {
        node.constructorParameters = ParseParameters();
    }
    const bool isParser = node.kind == Node::PARSER;
    for (Expect("{"); !isParser || !Is("}");)
    {
        std::vector<Note> notes = ParseNotes();
        if (isParser && Accept("state"))
        {
            ParseState(node.body.emplace_back(Begin(Node::STATE, std::move(notes))));
        }
        else if (!isParser && (Is("apply") || Is("}")))
        {
            Expect("apply");
            ParseNotes();
            ParseBlock(node.body);
            break;
        }
        else
        {
            Node member = ParseDeclaration(node.members, std::move(notes));
            node.members.push_back(std::move(member));
        }
    }
    Expect("}");
}

void
Parser::ParseTable(Node& node)
{
    TakeName(node);
    Declare(node.name, false);
    for (Expect("{"); !Accept("}");)
    {
        Node& property = node.members.emplace_back(Begin(Node::PROPERTY, ParseNotes()));
        property.isConst = Accept("const");
        TakeName(property);
        Expect("=");
        if (property.name != "key" && property.name != "actions" && property.name != "entries")
        {
            property.value = ParseExpression();
            Expect(";");
            continue;
        }
        for (Expect("{"); !Accept("}"); Expect(";"))
        {
            ParseRow(property.name, property.members.emplace_back(Begin(Node::ROW, ParseNotes())));
        }
    }
}

void
Parser::ParseRow(const std::string& property, Node& row)
{
    if (property == "entries")
    {
        row.isConst = Accept("const");
        if (Is("priority") && Is("=", 1))
        {
            m_next += 2;
            row.type = ParsePrimary();
            Expect(":");
        }
        row.target = ParseKeySet();
        Expect(":");
    }
    row.value = ParseExpression();
    if (property == "key")
    {
        Expect(":");
        row.name = TakeName();
    }
    for (Note& note : ParseNotes())
    {
        row.notes.push_back(std::move(note));
    }
}

} // namespace ns3::innet::pisa::source

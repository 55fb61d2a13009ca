// SPDX-License-Identifier: GPL-2.0-only

#include "source-parser.h"

#include "ns3/innet-text.h"

namespace ns3::innet::pisa::source
{

void
Parser::ParseBlock(std::vector<Node>& body)
{
    Expect("{");
    while (!Accept("}"))
    {
        ParseStatement(body);
    }
}

/// Appends one statement or declaration to @p body, or nothing for a lone semicolon.
void
Parser::ParseStatement(std::vector<Node>& body)
{
    static const std::map<std::string_view, Node::Kind> keywords = {{"{", Node::BLOCK},
                                                                    {"if", Node::IF},
                                                                    {"switch", Node::SWITCH},
                                                                    {"for", Node::FOR},
                                                                    {"return", Node::RETURN},
                                                                    {"exit", Node::EXIT},
                                                                    {"break", Node::BREAK},
                                                                    {"continue", Node::CONTINUE}};
    std::vector<Note> notes = ParseNotes();
    if (Accept(";"))
    {
        return;
    }
    if (BeginsDeclaration())
    {
        Node declaration = ParseDeclaration(body, std::move(notes));
        body.push_back(std::move(declaration));
        return;
    }
    const Level level(*this);
    const auto keyword = keywords.find(Peek().text);
    Node& node = body.emplace_back(
        Begin(keyword == keywords.end() ? Node::CALL : keyword->second, std::move(notes)));
    m_next += node.kind == Node::CALL || node.kind == Node::BLOCK ? 0 : 1;
    switch (node.kind)
    {
    case Node::BLOCK:
        return ParseBlock(node.body);
    case Node::SWITCH:
        return ParseSwitch(node);
    case Node::FOR:
        return ParseFor(node);
    case Node::IF:
        Expect("(");
        node.value = ParseExpression();
        Expect(")");
        ParseBranch(node.body);
        return Accept("else") ? ParseBranch(node.body) : void();
    case Node::CALL:
        ParseSimpleStatement(node);
        break;
    default:
        node.value = node.kind == Node::RETURN && !Is(";") ? ParseExpression() : Phrase();
    }
    Expect(";");
}

/// Appends exactly one statement to @p body.
void
Parser::ParseBranch(std::vector<Node>& body)
{
    if (BeginsDeclaration())
    {
        Expected("a statement");
    }
    const size_t before = body.size();
    ParseStatement(body);
    body.resize(before + 1);
}

/// Two names in a row can only be a declaration, whose type will then be reported as unknown.
bool
Parser::BeginsDeclaration()
{
    if (Is("const") || (IsName() && IsName(1)))
    {
        return true;
    }
    if (!BeginsType())
    {
        return false;
    }
    const size_t start = m_next;
    ParseType();
    const bool isApplied = Is(".");
    m_next = start;
    return !isApplied;
}

void
Parser::ParseSimpleStatement(Node& node)
{
    node.value = ParsePostfix();
    const std::string symbol = PeekOperator();
    if (EndsWith(symbol, "=") && symbol != "==" && symbol != "!=" && symbol != "<=" &&
        symbol != ">=")
    {
        node.kind = Node::ASSIGN;
        node.at = Peek().at;
        node.name = symbol.substr(0, symbol.size() - 1);
        m_next += symbol == ">>=" ? 2 : 1;
        node.target = std::move(node.value);
        node.value = ParseExpression();
    }
    else if (node.value.form != Phrase::CALL)
    {
        Expected("'=' or '('");
    }
}

void
Parser::ParseSwitch(Node& node)
{
    Expect("(");
    node.value = ParseExpression();
    Expect(")");
    Expect("{");
    while (!Accept("}"))
    {
        const Level level(*this);
        Node& row = node.members.emplace_back(Begin(Node::ROW));
        row.target = Accept("default") ? Make(Phrase::DONT_CARE, row.at) : ParseExpression();
        Expect(":");
        row.notes = ParseNotes();
        row.hasBody = Is("{");
        if (row.hasBody)
        {
            ParseBlock(row.body);
        }
    }
}

void
Parser::ParseFor(Node& node)
{
    const auto parseList = [this](std::vector<Node>& list, std::string_view close) {
        for (; !Accept(close); Is(close) ? void() : Expect(","))
        {
            Node& step = list.emplace_back(Begin(Node::CALL, ParseNotes()));
            if (!BeginsDeclaration())
            {
                ParseSimpleStatement(step);
                continue;
            }
            step.kind = Node::VARIABLE;
            step.type = ParseType();
            TakeName(step);
            Declare(step.name, false);
            if (Accept("in"))
            {
                return false;
            }
            step.value = Accept("=") ? ParseExpression() : Phrase();
        }
        return true;
    };
    Expect("(");
    if (parseList(node.parameters, ";"))
    {
        node.value = ParseExpression();
        Expect(";");
        parseList(node.members, ")");
    }
    else
    {
        node.kind = Node::FOR_IN;
        node.value = ParseSimpleKeySet();
        Expect(")");
    }
    ParseBranch(node.body);
}

void
Parser::ParseState(Node& node)
{
    const Level level(*this);
    TakeName(node);
    Expect("{");
    while (!Is("transition") && !Is("}"))
    {
        ParseStatement(node.body);
    }
    if (!Accept("transition"))
    {
        node.members.emplace_back(Begin(Node::ROW)).name = "reject";
    }
    else if (!Accept("select"))
    {
        TakeName(node.members.emplace_back(Begin(Node::ROW)));
        Expect(";");
    }
    else
    {
        node.value = Make(Phrase::LIST, Peek().at);
        Expect("(");
        ParseItems(node.value, ")");
        for (Expect("{"); !Accept("}"); Expect(";"))
        {
            Node& row = node.members.emplace_back(Begin(Node::ROW));
            row.target = ParseKeySet();
            Expect(":");
            TakeName(row);
        }
    }
    Expect("}");
}

} // namespace ns3::innet::pisa::source

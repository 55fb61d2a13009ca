// SPDX-License-Identifier: GPL-2.0-only
#include "nesoi-token-cursor.h"

namespace ns3::innet::nesoi::syntax
{
namespace
{

Type
ParseType(TokenCursor& in)
{
    Type type{in.ExpectName("a type"), {}};
    if (type.name.text == "bit")
    {
        in.Expect("<");
        type.width = ParsePrimary(in);
        in.Expect(">");
    }
    return type;
}

/// Parses `( item, item )`.
template <typename ParseItem>
void
ParseList(TokenCursor& in, ParseItem parseItem)
{
    in.Expect("(");
    if (!in.Is(")"))
    {
        do
        {
            parseItem();
        } while (in.Accept(","));
    }
    in.Expect(")");
}

/// Parses `{ item item }`. After an error in an item it goes on with the next line or item.
template <typename ParseItem>
void
ParseLines(TokenCursor& in, ParseItem parseItem)
{
    in.Expect("{");
    const int level = in.OpenBraces();
    while (!in.Accept("}"))
    {
        const Token* first = &in.Peek();
        try
        {
            parseItem();
        }
        catch (const SyntaxError&)
        {
            while (!in.AtEnd() && (in.OpenBraces() > level ||
                                   (!in.Is("}") && (&in.Peek() == first || !in.Peek().startsLine))))
            {
                if (in.Take().text == ";" && in.OpenBraces() == level)
                {
                    break;
                }
            }
            if (in.AtEnd())
            {
                throw;
            }
        }
    }
}

Record
ParseRecord(TokenCursor& in, bool isHeader)
{
    Record record{isHeader, {}};
    ParseLines(in, [&] {
        Member member{ParseType(in), "", in.ExpectName("the name of a member")};
        in.Expect(";");
        record.members.push_back(std::move(member));
    });
    return record;
}

Class
ParseClass(TokenCursor& in)
{
    Class result;
    ParseLines(in, [&] {
        in.Expect("func");
        Method method{in.ExpectName("the name of a method"), {}};
        ParseList(in, [&] { method.parameters.push_back(ParseType(in)); });
        in.Accept(";");
        result.methods.push_back(std::move(method));
    });
    return result;
}

void ParseStatements(TokenCursor& in, std::vector<Statement>& into, unsigned depth);

Statement
ParseStatement(TokenCursor& in, unsigned depth)
{
    Statement statement;
    if (in.Accept("if"))
    {
        statement.kind = Statement::Kind::If;
        in.Expect("(");
        statement.value = ParseExpression(in);
        in.Expect(")");
        ParseStatements(in, statement.then, depth + 1);
        if (in.Accept("else"))
        {
            ParseStatements(in, statement.otherwise, depth + 1);
        }
        return statement;
    }
    if (!in.Accept("return"))
    {
        statement.kind = Statement::Kind::Define;
        statement.variable = {ParseType(in), "", in.ExpectName("the name of a variable")};
        in.Expect("=");
    }
    statement.value = ParseExpression(in);
    in.Expect(";");
    return statement;
}

/// Parses a block or a single statement.
void
ParseStatements(TokenCursor& in, std::vector<Statement>& into, unsigned depth)
{
    in.LimitNesting(depth);
    const auto parseOne = [&] { into.push_back(ParseStatement(in, depth)); };
    if (in.Is("{"))
    {
        ParseLines(in, parseOne);
    }
    else
    {
        parseOne();
    }
}

Function
ParseFunction(TokenCursor& in, const std::string& role)
{
    Function function{role == "normalisation" ? "normalization" : role, {}, {}};
    ParseList(in, [&] {
        const bool typed = !in.Is(",", 1) && !in.Is(")", 1);
        Type type = typed ? ParseType(in) : Type{{"real", in.Peek().at}, {}};
        function.parameters.push_back(
            {std::move(type), "", in.ExpectName("the name of a parameter")});
    });
    ParseLines(in, [&] { function.body.push_back(ParseStatement(in, 0)); });
    return function;
}

Name
ParseTarget(TokenCursor& in)
{
    Name target = in.ExpectName("a state, 'accept' or 'deny'");
    in.Expect(";");
    return {target.text == "reject" ? "deny" : target.text, target.at};
}

void
ParseSelection(TokenCursor& in, State& state)
{
    in.Expect("(");
    state.key = ParseExpression(in);
    in.Expect(")");
    in.Expect("{");
    do
    {
        if (in.Is("default") && state.cases.empty())
        {
            in.Unexpected("a case before the default");
        }
        Expression label = ParsePrimary(in);
        in.Expect(":");
        state.cases.push_back({std::move(label), ParseTarget(in)});
    } while (!in.Is("}") && !in.Is("default"));
    state.otherwise = {"deny", in.Peek().at};
    if (in.Accept("default"))
    {
        in.Expect(":");
        state.otherwise = ParseTarget(in);
    }
    in.Expect("}");
}

State
ParseState(TokenCursor& in)
{
    State state;
    if (in.Is("parser") && in.Is("(", 1))
    {
        in.Unexpected("'}' to close the parser before this one");
    }
    state.name = in.ExpectName("the name of a state, or '}'");
    in.Expect("{");
    if (in.Accept("extract"))
    {
        in.Expect("(");
        state.extract = ParseExpression(in);
        in.Expect(")");
        in.Expect(";");
    }
    in.Expect("transition");
    if (in.Is("("))
    {
        ParseSelection(in, state);
    }
    else
    {
        state.otherwise = ParseTarget(in);
    }
    in.Expect("}");
    return state;
}

Member
ParseParserParameter(TokenCursor& in)
{
    Member parameter{ParseType(in), "", {}};
    if ((in.Is("in") || in.Is("out") || in.Is("inout")) && in.Peek(1).kind == Token::Kind::Word)
    {
        parameter.direction = in.Take().text;
    }
    parameter.name = in.ExpectName("the name of a parameter");
    return parameter;
}

Declaration
ParseParser(TokenCursor& in)
{
    in.Expect("(");
    Name name = in.ExpectName("the name of the parser");
    Parser parser;
    while (in.Accept(","))
    {
        parser.parameters.push_back(ParseParserParameter(in));
    }
    in.Expect(")");
    for (bool more = in.Accept(":"); more; more = in.Accept(","))
    {
        Dependency dependency{in.ExpectName("the name of an earlier parser"), {}};
        if (in.Accept("("))
        {
            dependency.key = ParseExpression(in);
            in.Expect(")");
        }
        parser.dependencies.push_back(std::move(dependency));
    }
    in.Expect("{");
    do
    {
        parser.states.push_back(ParseState(in));
    } while (!in.Accept("}"));
    return {std::move(name), std::move(parser)};
}

bool
AtDeclaration(const TokenCursor& in)
{
    for (const char* word : {"header",
                             "struct",
                             "typedef",
                             "const",
                             "class",
                             "func",
                             "activation",
                             "aggregation",
                             "normalization",
                             "normalisation"})
    {
        if (in.Is(word))
        {
            return !in.Is(".", 1);
        }
    }
    return in.Is("parser") && !in.Is(".", 1);
}

Declaration
ParseDeclaration(TokenCursor& in)
{
    const std::string keyword(in.Take().text);
    if (keyword == "parser")
    {
        return ParseParser(in);
    }
    if (keyword == "typedef" || keyword == "const")
    {
        Type type = ParseType(in);
        Declaration declaration{in.ExpectName("a name"), Alias{type}};
        if (keyword == "const")
        {
            in.Expect("=");
            declaration.body = Constant{std::move(type), ParseExpression(in)};
        }
        in.Expect(";");
        return declaration;
    }
    Name name = in.ExpectName("a name");
    if (keyword == "header" || keyword == "struct")
    {
        return {std::move(name), ParseRecord(in, keyword == "header")};
    }
    if (keyword == "class")
    {
        return {std::move(name), ParseClass(in)};
    }
    return {std::move(name), ParseFunction(in, keyword)};
}

ModelStatement
ParseModelStatement(TokenCursor& in)
{
    ModelStatement statement;
    if (in.Peek().kind != Token::Kind::Word)
    {
        in.Unexpected("a declaration or a model statement");
    }
    if (!in.Is(".", 1))
    {
        statement.type = ParseType(in);
    }
    statement.object = in.ExpectName("the name of an object");
    in.Expect(statement.type ? "=" : ".");
    if (in.Peek().kind != Token::Kind::Word || !in.Is("(", 1))
    {
        in.Unexpected(statement.type ? "a constructor, such as Dense(4)"
                                     : "a call, such as input(4)");
    }
    statement.call = ParsePrimary(in);
    return statement;
}

/// Skips to a line that starts something new. Braces may be unbalanced, so keywords count too.
void
Recover(TokenCursor& in, const Token* first)
{
    if (&in.Peek() == first)
    {
        in.Take();
    }
    while (!in.AtEnd())
    {
        const bool outside =
            in.OpenBraces() <= 0 && in.Peek().kind == Token::Kind::Word && !in.Is("{", 1);
        if (in.Peek().startsLine && (outside || (AtDeclaration(in) && !in.Is("func"))))
        {
            return;
        }
        in.Take();
    }
}

} // namespace

void
Parse(std::string_view text, uint32_t file, Unit& unit, Diagnostics& diagnostics)
{
    TokenCursor in(Tokenise(text, file, diagnostics), diagnostics);
    while (!in.AtEnd())
    {
        const Token* first = &in.Peek();
        in.ResetBraces();
        try
        {
            if (AtDeclaration(in))
            {
                unit.declarations.push_back(ParseDeclaration(in));
            }
            else
            {
                unit.statements.push_back(ParseModelStatement(in));
            }
            in.Accept(";");
        }
        catch (const SyntaxError&)
        {
            Recover(in, first);
        }
    }
}

} // namespace ns3::innet::nesoi::syntax

// SPDX-License-Identifier: GPL-2.0-only
#include "nesoi-token-cursor.h"

#include <algorithm>
#include <array>

namespace ns3::innet::nesoi
{
namespace
{

using syntax::Expression;

/// @return how tightly a binary operator binds, as in C, or 0 for any other token
int
Precedence(std::string_view symbol)
{
    constexpr std::array<std::pair<std::string_view, int>, 13> OPERATORS{{{"||", 1},
                                                                          {"&&", 2},
                                                                          {"==", 3},
                                                                          {"!=", 3},
                                                                          {"<", 4},
                                                                          {"<=", 4},
                                                                          {">", 4},
                                                                          {">=", 4},
                                                                          {"+", 5},
                                                                          {"-", 5},
                                                                          {"*", 6},
                                                                          {"/", 6},
                                                                          {"%", 6}}};
    for (const auto& [text, precedence] : OPERATORS)
    {
        if (text == symbol)
        {
            return precedence;
        }
    }
    return 0;
}

Expression
Start(Expression::Kind kind, const Token& token)
{
    Expression expression;
    expression.kind = kind;
    expression.at = token.at;
    expression.text = token.text;
    expression.integer = token.integer;
    expression.value = token.real;
    return expression;
}

/// A chain such as a+b+c+... deepens the tree with no recursion here, so depth is counted too.
void
Attach(TokenCursor& in, Expression& parent, Expression operand)
{
    parent.depth = std::max(parent.depth, operand.depth + 1);
    in.LimitNesting(parent.depth);
    parent.operands.push_back(std::move(operand));
}

Expression
ParseUnary(TokenCursor& in, unsigned depth)
{
    in.LimitNesting(depth);
    if (!in.Is("-") && !in.Is("!"))
    {
        return ParsePrimary(in, depth);
    }
    Expression result = Start(Expression::Kind::Operator, in.Take());
    Attach(in, result, ParseUnary(in, depth + 1));
    return result;
}

Expression
ParseBinary(TokenCursor& in, int weakest, unsigned depth)
{
    Expression left = ParseUnary(in, depth);
    while (Precedence(in.Peek().text) >= weakest)
    {
        Expression result = Start(Expression::Kind::Operator, in.Take());
        Attach(in, result, std::move(left));
        Attach(in, result, ParseBinary(in, Precedence(result.text) + 1, depth + 1));
        left = std::move(result);
    }
    return left;
}

Expression
ParseCall(TokenCursor& in, unsigned depth)
{
    Expression call = Start(Expression::Kind::Call, in.Take());
    in.Expect("(");
    if (!in.Is(")"))
    {
        do
        {
            Attach(in, call, ParseExpression(in, depth + 1));
        } while (in.Accept(","));
    }
    in.Expect(")");
    return call;
}

} // namespace

Expression
ParsePrimary(TokenCursor& in, unsigned depth)
{
    const Token::Kind kind = in.Peek().kind;
    if (kind == Token::Kind::Integer || kind == Token::Kind::Real)
    {
        return Start(kind == Token::Kind::Real ? Expression::Kind::Real : Expression::Kind::Integer,
                     in.Take());
    }
    if (in.Accept("("))
    {
        Expression inner = ParseExpression(in, depth + 1);
        in.Expect(")");
        return inner;
    }
    if (kind != Token::Kind::Word)
    {
        in.Unexpected("a value");
    }
    if (in.Is("true") || in.Is("false"))
    {
        Expression literal = Start(Expression::Kind::Boolean, in.Take());
        literal.value = literal.text == "true" ? 1 : 0;
        return literal;
    }
    if (in.Is("(", 1))
    {
        return ParseCall(in, depth);
    }
    Expression path = Start(Expression::Kind::Path, in.Take());
    while (in.Accept("."))
    {
        in.LimitNesting(path.members.size() + 1);
        path.members.push_back(in.ExpectName("the name of a member"));
    }
    return path;
}

Expression
ParseExpression(TokenCursor& in, unsigned depth)
{
    Expression condition = ParseBinary(in, 1, depth);
    if (!in.Is("?"))
    {
        return condition;
    }
    Expression result = Start(Expression::Kind::Operator, in.Take());
    Attach(in, result, std::move(condition));
    Attach(in, result, ParseExpression(in, depth + 1));
    in.Expect(":");
    Attach(in, result, ParseExpression(in, depth + 1));
    return result;
}

} // namespace ns3::innet::nesoi

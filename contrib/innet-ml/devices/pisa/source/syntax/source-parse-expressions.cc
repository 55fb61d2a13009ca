// SPDX-License-Identifier: GPL-2.0-only

#include "source-parser.h"

#include "ns3/innet-text.h"

namespace ns3::innet::pisa::source
{
namespace
{

/// @return how tightly a binary operator binds, or 0. Unlike C's, `&` binds tighter than `==`.
int
PrecedenceOf(const std::string& symbol)
{
    static const std::map<std::string, int> precedence = {
        {"||", 1}, {"&&", 2}, {"==", 3},  {"!=", 3},  {"<", 4},  {">", 4},  {"<=", 4},
        {">=", 4}, {"|", 5},  {"^", 6},   {"&", 7},   {"<<", 8}, {">>", 8}, {"++", 9},
        {"+", 9},  {"-", 9},  {"|+|", 9}, {"|-|", 9}, {"*", 10}, {"/", 10}, {"%", 10}};
    const auto found = precedence.find(symbol);
    return found == precedence.end() ? 0 : found->second;
}

} // namespace

Phrase
Parser::Make(Phrase::Form form, Position at, std::string_view text) const
{
    return {form, 0, at, std::string(text), {}};
}

/// A chain such as a + b + c grows deep with no recursion here, so the depth is counted.
void
Parser::Attach(Phrase& whole, Phrase part) const
{
    whole.depth = std::max<uint16_t>(whole.depth, part.depth + 1);
    if (whole.depth > MAX_NESTING)
    {
        m_source.Fail(whole.at, Concat("this is nested more than ", MAX_NESTING, " deep"));
    }
    whole.parts.push_back(std::move(part));
}

Phrase
Parser::Wrap(Phrase::Form form, Phrase first, std::string_view text) const
{
    Phrase whole = Make(form, first.at, text);
    Attach(whole, std::move(first));
    return whole;
}

Phrase
Parser::ParseType()
{
    const Level level(*this);
    Phrase type = ParseBaseType();
    if (Is("<"))
    {
        type = ParseTypeArguments(std::move(type));
    }
    return ParseDimensions(std::move(type));
}

/// The size of an array follows its type or, as in C, its name.
Phrase
Parser::ParseDimensions(Phrase type)
{
    while (Accept("["))
    {
        type = Wrap(Phrase::INDEX, std::move(type));
        Attach(type, ParseExpression());
        Expect("]");
    }
    return type;
}

Phrase
Parser::ParseBaseType()
{
    const Position at = Peek().at;
    if (Accept("_"))
    {
        return Make(Phrase::DONT_CARE, at);
    }
    if (Is(".") || (IsName() && (IsTypeName(0) || !Is("list"))))
    {
        return ParseName();
    }
    if (!BeginsType() && !Is("list"))
    {
        Expected("a type");
    }
    Phrase type = Make(Phrase::BASE_TYPE, at, Take().text);
    if ((type.text == "bit" || type.text == "int" || type.text == "varbit") && Accept("<"))
    {
        Attach(type, ParseBinary(PrecedenceOf("+")));
        Expect(">");
    }
    return type;
}

Phrase
Parser::ParseTypeArguments(Phrase base)
{
    Phrase whole = Wrap(Phrase::SPECIALIZED, std::move(base));
    Expect("<");
    while (!Accept(">"))
    {
        if (whole.parts.size() > 1 && !Accept(","))
        {
            Expected("',' or '>'");
        }
        Attach(whole, ParseType());
    }
    return whole;
}

Phrase
Parser::ParseName()
{
    Phrase name = Make(Phrase::NAME, Peek().at, Is(".") ? "." : "");
    Accept(".");
    name.text += TakeName();
    return name;
}

Phrase
Parser::ParseExpression()
{
    const Level level(*this);
    Phrase phrase = ParseBinary(1);
    if (Accept("?"))
    {
        phrase = Wrap(Phrase::CONDITIONAL, std::move(phrase));
        Attach(phrase, ParseExpression());
        Expect(":");
        Attach(phrase, ParseExpression());
    }
    return phrase;
}

std::string
Parser::PeekOperator() const
{
    const bool joined = Is(">") && (Is(">", 1) || Is(">=", 1)) && Peek(1).at == Peek().at + 1;
    return Peek().kind == Token::SYMBOL ? Concat(Peek().text, joined ? Peek(1).text : "") : "";
}

Phrase
Parser::ParseBinary(int weakest)
{
    Phrase left = ParseUnary();
    for (std::string symbol; PrecedenceOf(symbol = PeekOperator()) >= weakest;)
    {
        const Level level(*this);
        left = Wrap(Phrase::BINARY, std::move(left), symbol);
        left.at = Peek().at;
        m_next += symbol == ">>" ? 2 : 1;
        Attach(left, ParseBinary(PrecedenceOf(symbol) + 1));
    }
    return left;
}

Phrase
Parser::ParseUnary()
{
    const bool isCast = Is("(") && BeginsType(1) && !Is("(", 2);
    if (!isCast && !Is("!") && !Is("~") && !Is("-") && !Is("+"))
    {
        return ParsePostfix();
    }
    const Level level(*this);
    Phrase phrase = Make(isCast ? Phrase::CAST : Phrase::UNARY, Peek().at, Peek().text);
    Take();
    if (isCast)
    {
        Attach(phrase, ParseType());
        Expect(")");
    }
    Attach(phrase, ParseUnary());
    return phrase;
}

Phrase
Parser::ParsePostfix()
{
    for (Phrase phrase = ParsePrimary();;)
    {
        if (Accept("."))
        {
            const Position at = Peek().at;
            phrase = Wrap(Phrase::MEMBER, std::move(phrase), TakeName());
            phrase.at = at;
        }
        else if (Accept("("))
        {
            phrase = Wrap(Phrase::CALL, std::move(phrase));
            ParseItems(phrase, ")");
        }
        else if (Accept("["))
        {
            phrase = Wrap(Phrase::INDEX, std::move(phrase));
            Attach(phrase, ParseExpression());
            if (Is(":") || Is("+:"))
            {
                phrase.form = Phrase::SLICE;
                phrase.text = Take().text;
                Attach(phrase, ParseExpression());
            }
            Expect("]");
        }
        else if (Is("<") && (BeginsType(1) || Is("_", 1)))
        {
            phrase = ParseTypeArguments(std::move(phrase));
        }
        else
        {
            return phrase;
        }
    }
}

Phrase
Parser::ParsePrimary()
{
    const Token& token = Peek();
    if (token.kind == Token::NUMBER || Is("true") || Is("false"))
    {
        return Make(token.kind == Token::NUMBER ? Phrase::NUMBER : Phrase::BOOLEAN,
                    token.at,
                    Take().text);
    }
    if (token.kind == Token::STRING)
    {
        return Make(Phrase::STRING, token.at, Take().text.substr(1, token.text.size() - 2));
    }
    if (Is("_") || Is("...") || Is("error"))
    {
        const Phrase::Form form = Is("_")     ? Phrase::DONT_CARE
                                  : Is("...") ? Phrase::DOTS
                                              : Phrase::BASE_TYPE;
        return Make(form, token.at, Take().text);
    }
    if (Accept("("))
    {
        Phrase inner = ParseExpression();
        Expect(")");
        return inner;
    }
    if (Accept("{"))
    {
        Phrase list = Make(Accept("#") ? Phrase::INVALID_HEADER : Phrase::LIST, token.at);
        list.form == Phrase::LIST ? ParseItems(list, "}") : Expect("}");
        return list;
    }
    if (!IsName() && !Is("."))
    {
        Expected("an expression");
    }
    return ParseName();
}

void
Parser::ParseItems(Phrase& whole, std::string_view close)
{
    while (!Accept(close))
    {
        if (IsName() && Is("=", 1))
        {
            Phrase named = Make(Phrase::NAMED, Peek().at, Peek().text);
            m_next += 2;
            Attach(named, ParseExpression());
            Attach(whole, std::move(named));
        }
        else
        {
            Attach(whole, ParseExpression());
        }
        if (!Is(close) && !Accept(","))
        {
            Expected("',' or " + Quote(close));
        }
    }
}

Phrase
Parser::ParseSimpleKeySet()
{
    if (Is("default"))
    {
        return Make(Phrase::DONT_CARE, Take().at);
    }
    Phrase set = ParseExpression();
    if (Is("&&&") || Is(".."))
    {
        set = Wrap(Phrase::BINARY, std::move(set), Take().text);
        Attach(set, ParseExpression());
    }
    return set;
}

/// Brackets hold a tuple if the key set ends with them; else they begin an expression.
Phrase
Parser::ParseKeySet()
{
    size_t after = 1;
    for (int depth = Is("(") ? 1 : 0; depth > 0 && Peek(after).kind != Token::END; ++after)
    {
        depth += Is("(", after) ? 1 : Is(")", after) ? -1 : 0;
    }
    if (!Is("(") || !Is(":", after))
    {
        return ParseSimpleKeySet();
    }
    Phrase tuple = Make(Phrase::LIST, Take().at);
    do
    {
        Attach(tuple, ParseSimpleKeySet());
    } while (Accept(","));
    Expect(")");
    return tuple;
}

} // namespace ns3::innet::pisa::source

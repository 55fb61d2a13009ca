// SPDX-License-Identifier: GPL-2.0-only

#include "source-lexer.h"

#include "ns3/innet-text.h"

#include <algorithm>
#include <cstring>

namespace ns3::innet::pisa::source
{
namespace
{

constexpr size_t MAX_WORD = 1024;

bool
IsDigit(char c)
{
    return c >= '0' && c <= '9';
}

bool
IsWordPart(char c)
{
    return IsDigit(c) || c == '_' || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
}

/// @return the length of the symbol that begins @p text, or 0
size_t
MeasureSymbol(std::string_view text)
{
    if (std::strchr("(){}[],;:?@~#$\\'", text[0]) != nullptr)
    {
        return text[0] == 0 ? 0 : 1;
    }
    for (const char* symbol :
         {"|+|=", "|-|=", "|+|", "|-|", "&&&", "<<=", "...", "&&", "||", "==", "!=", "<=", ">=",
          "<<",   "++",   "+=",  "-=",  "*=",  "/=",  "%=",  "&=", "|=", "^=", "..", "+:"})
    {
        if (text[0] == symbol[0] && StartsWith(text, symbol))
        {
            return std::strlen(symbol);
        }
    }
    return std::strchr("<>=!+-*/%&|^.", text[0]) != nullptr ? 1 : 0;
}

/// @return the length of the string that begins @p text, or 0 if it has no end
size_t
MeasureString(std::string_view text)
{
    for (size_t i = 1; i < text.size(); i += text[i] == '\\' ? 2 : 1)
    {
        if (text[i] == '"')
        {
            return i + 1;
        }
    }
    return 0;
}

Token
ReadToken(const SourceText& source, Position at)
{
    const std::string_view rest = std::string_view(source.GetText()).substr(at);
    if (IsWordPart(rest[0]))
    {
        const size_t length = std::find_if_not(rest.begin(), rest.end(), IsWordPart) - rest.begin();
        if (length > (IsDigit(rest[0]) ? 2 * MAX_WIDTH : MAX_WORD))
        {
            source.Fail(at, "this name or number is too long");
        }
        return {IsDigit(rest[0]) ? Token::NUMBER : Token::WORD, false, at, rest.substr(0, length)};
    }
    const bool isString = rest[0] == '"';
    const size_t length = isString ? MeasureString(rest) : MeasureSymbol(rest);
    if (length == 0)
    {
        source.Fail(at, isString ? "this string has no end" : "P4 has no such character");
    }
    return {isString ? Token::STRING : Token::SYMBOL, false, at, rest.substr(0, length)};
}

} // namespace

std::vector<Token>
Tokenize(const SourceText& source)
{
    const std::string& text = source.GetText();
    std::vector<Token> tokens;
    Position end = 0;
    for (size_t at = 0; (at = text.find_first_not_of(" \t\n\r\f\v", end)) != std::string::npos;)
    {
        if (tokens.size() == MAX_TOKENS)
        {
            source.Fail(at, Concat("the program has more than ", MAX_TOKENS, " tokens"));
        }
        tokens.push_back(ReadToken(source, at));
        tokens.back().beginsLine = std::memchr(&text[end], '\n', at - end) != nullptr;
        end = at + tokens.back().text.size();
    }
    tokens.push_back({Token::END, true, end, ""});
    return tokens;
}

} // namespace ns3::innet::pisa::source

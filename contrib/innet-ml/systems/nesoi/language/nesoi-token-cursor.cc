// SPDX-License-Identifier: GPL-2.0-only
#include "nesoi-token-cursor.h"

#include <algorithm>

namespace ns3::innet::nesoi
{

TokenCursor::TokenCursor(std::vector<Token> tokens, Diagnostics& diagnostics)
    : m_tokens(std::move(tokens)),
      m_diagnostics(diagnostics)
{
}

const Token&
TokenCursor::Peek(size_t ahead) const
{
    return m_tokens[std::min(m_next + ahead, m_tokens.size() - 1)];
}

bool
TokenCursor::Is(std::string_view text, size_t ahead) const
{
    return Peek(ahead).text == text;
}

bool
TokenCursor::AtEnd() const
{
    return Peek().kind == Token::Kind::End || m_diagnostics.Full();
}

const Token&
TokenCursor::Take()
{
    const Token& token = Peek();
    m_openBraces += static_cast<int>(Is("{")) - static_cast<int>(Is("}"));
    m_next = std::min(m_next + 1, m_tokens.size() - 1);
    return token;
}

bool
TokenCursor::Accept(std::string_view text)
{
    if (!Is(text))
    {
        return false;
    }
    Take();
    return true;
}

void
TokenCursor::Expect(std::string_view text)
{
    if (Accept(text))
    {
        return;
    }
    const std::string what = Quoted(std::string(text));
    if (m_next > 0 && Peek().startsLine && (text == ";" || text == ")"))
    {
        // It is missing from the line before, and that is where the user has to look.
        const Token& last = m_tokens[m_next - 1];
        m_diagnostics.Error(
            {last.at.file, last.at.offset + static_cast<uint32_t>(last.text.size())},
            "expected " + what + " after " + Quoted(std::string(last.text)));
        throw SyntaxError();
    }
    Unexpected(what);
}

syntax::Name
TokenCursor::ExpectName(const std::string& what)
{
    if (Peek().kind != Token::Kind::Word)
    {
        Unexpected(what);
    }
    const Token& token = Take();
    return {std::string(token.text), token.at};
}

void
TokenCursor::Unexpected(const std::string& what)
{
    const Token& token = Peek();
    m_diagnostics.Error(token.at,
                        "expected " + what + ", found " +
                            (token.kind == Token::Kind::End ? "the end of the file"
                                                            : Quoted(std::string(token.text))));
    throw SyntaxError();
}

void
TokenCursor::LimitNesting(unsigned depth)
{
    if (depth > MAX_NESTING)
    {
        m_diagnostics.Error(Peek().at,
                            "nested too deeply: the limit is " + std::to_string(MAX_NESTING) +
                                " levels");
        throw SyntaxError();
    }
}

} // namespace ns3::innet::nesoi

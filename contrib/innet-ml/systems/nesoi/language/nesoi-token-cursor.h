// SPDX-License-Identifier: GPL-2.0-only
#ifndef NESOI_TOKEN_CURSOR_H
#define NESOI_TOKEN_CURSOR_H

#include "nesoi-lexer.h"
#include "nesoi-syntax.h"

#include <exception>

namespace ns3::innet::nesoi
{

constexpr unsigned MAX_NESTING = 64; ///< Of expressions, and of statements

/// Unwinds the parser to where it can go on. The error itself is already recorded.
class SyntaxError : public std::exception
{
};

/// The parser's place in the tokens.
class TokenCursor
{
  public:
    /// Starts at the first of @p tokens, which end with one of kind End.
    TokenCursor(std::vector<Token> tokens, Diagnostics& diagnostics);

    /// @return the token @p ahead places on, or the End token
    const Token& Peek(size_t ahead = 0) const;

    /// @return whether the token @p ahead places on is spelled @p text
    bool Is(std::string_view text, size_t ahead = 0) const;

    /// @return whether the tokens are used up, or no more errors can be reported
    bool AtEnd() const;

    /// @return the next token, which is consumed
    const Token& Take();

    /// Consumes the next token if it is spelled @p text. @return whether it was
    bool Accept(std::string_view text);

    /// Consumes the next token, which must be spelled @p text.
    void Expect(std::string_view text);

    /// Consumes a word. @p what describes it for the error.
    syntax::Name ExpectName(const std::string& what);

    /// Records "expected @p what" at the next token and throws SyntaxError.
    [[noreturn]] void Unexpected(const std::string& what);

    /// Throws SyntaxError if @p depth is past MAX_NESTING.
    void LimitNesting(unsigned depth);

    /// @return the number of braces consumed and not yet closed
    int OpenBraces() const
    {
        return m_openBraces;
    }

    /// Forgets the open braces, at the start of a declaration.
    void ResetBraces()
    {
        m_openBraces = 0;
    }

  private:
    std::vector<Token> m_tokens; ///< All of them
    size_t m_next = 0;           ///< Index of the next
    int m_openBraces = 0;        ///< See OpenBraces()
    Diagnostics& m_diagnostics;  ///< Receives the errors
};

/// Parses an expression that lies @p depth levels deep.
syntax::Expression ParseExpression(TokenCursor& in, unsigned depth = 0);

/// Parses a literal, a path, a call or an expression in parentheses.
syntax::Expression ParsePrimary(TokenCursor& in, unsigned depth = 0);

} // namespace ns3::innet::nesoi

#endif // NESOI_TOKEN_CURSOR_H

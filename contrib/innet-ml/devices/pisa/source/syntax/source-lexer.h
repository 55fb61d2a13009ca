// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_SOURCE_LEXER_H
#define INNET_SOURCE_LEXER_H

#include "source-text.h"

namespace ns3::innet::pisa::source
{

/// A word, number, string or symbol. `>>` is two tokens, since it may close two type arguments.
struct Token
{
    /// The kinds of token.
    enum Kind : uint8_t
    {
        WORD,
        NUMBER,
        STRING, ///< with its quotes
        SYMBOL,
        END
    };

    Kind kind = END;         ///< its kind
    bool beginsLine = false; ///< which ends a `@pragma`
    Position at = 0;         ///< where it starts
    std::string_view text;   ///< a part of the source's text
};

/// @return the tokens of @p source, the last of which is an END
std::vector<Token> Tokenize(const SourceText& source);

} // namespace ns3::innet::pisa::source

#endif // INNET_SOURCE_LEXER_H

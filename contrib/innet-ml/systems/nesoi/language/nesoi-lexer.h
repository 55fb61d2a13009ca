// SPDX-License-Identifier: GPL-2.0-only
#ifndef NESOI_LEXER_H
#define NESOI_LEXER_H

#include "nesoi-diagnostics.h"

#include <string_view>
#include <vector>

namespace ns3::innet::nesoi
{

constexpr size_t MAX_SOURCE_BYTES = 4 << 20; ///< Of one source file
constexpr size_t MAX_NAME_LENGTH = 128;      ///< Of a name or a number

/// A word, number or symbol. No word is reserved: the parser knows keywords by their place.
struct Token
{
    /// What a token is.
    enum class Kind
    {
        Word,
        Integer,
        Real,
        Symbol,
        End
    };

    Kind kind = Kind::End;   ///< What it is
    std::string_view text;   ///< Points into the source
    Location at;             ///< Its first byte
    bool startsLine = false; ///< Whether it is the first on its line, for error recovery
    uint64_t integer = 0;    ///< The value of an Integer
    double real = 0;         ///< The value of an Integer or a Real
};

/**
 * Splits a source into tokens. What is no token is reported and skipped.
 * @param text the source, which must outlive the tokens
 * @param file its index, for locations
 * @param diagnostics receives the errors
 * @return the tokens, the last of kind End
 */
std::vector<Token> Tokenise(std::string_view text, uint32_t file, Diagnostics& diagnostics);

} // namespace ns3::innet::nesoi

#endif // NESOI_LEXER_H

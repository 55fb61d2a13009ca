// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_TEXT_H
#define INNET_TEXT_H

#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace ns3::innet
{

/// @return The shortest text that reads back as exactly @p value.
std::string FormatReal(double value);

/// @return @p value for people: about @p digits significant digits, and 1,234,567 in groups.
std::string FormatRounded(double value, int digits = 4);

/// Appends text, a character or a number to @p out. A uint8_t is a number.
template <typename T>
void
AppendText(std::string& out, const T& value)
{
    if constexpr (std::is_same_v<T, bool>)
    {
        out += value ? "true" : "false";
    }
    else if constexpr (std::is_floating_point_v<T>)
    {
        out += FormatReal(value);
    }
    else if constexpr (std::is_integral_v<T> && !std::is_same_v<T, char>)
    {
        out += std::to_string(value);
    }
    else
    {
        out += value;
    }
}

/// @return The pieces (text, characters, numbers) one after another.
template <typename... Pieces>
std::string
Concat(const Pieces&... pieces)
{
    std::string out;
    (AppendText(out, pieces), ...);
    return out;
}

/// @return A user's text for a message: in single quotes, control bytes escaped, cut if long.
std::string Quote(std::string_view text);

/// @return @p word as a POSIX shell reads it back literally; quoted only if it needs to be.
std::string QuoteForShell(std::string_view word);

/// @return @p text without blanks (no-break spaces too) at either end.
std::string_view Trim(std::string_view text);

/// @return @p text with its ASCII letters in lower case.
std::string ToLower(std::string_view text);

/// @return Whether @p text begins with @p prefix.
bool StartsWith(std::string_view text, std::string_view prefix);

/// @return Whether @p text ends with @p suffix.
bool EndsWith(std::string_view text, std::string_view suffix);

/// @return The pieces between each @p separator, empty ones included.
std::vector<std::string> Split(std::string_view text, char separator);

/// @return The runs of characters between blanks.
std::vector<std::string> SplitWords(std::string_view text);

/// @return The pieces with @p separator between them.
std::string Join(const std::vector<std::string>& pieces, std::string_view separator);

/// @return "; did you mean X?" for the candidate nearest to @p word, or "" if none is near.
std::string Suggest(std::string_view word, const std::vector<std::string>& candidates);

/// @return Suggest() for a flag's @p name, with dashes; or if none is near, a pointer to --help.
std::string SuggestFlag(std::string_view name, const std::vector<std::string>& candidates);

/// @return The rows as lines, with each column as wide as its widest cell.
std::string FormatColumns(const std::vector<std::vector<std::string>>& rows,
                          std::string_view indent = "  ");

} // namespace ns3::innet

#endif // INNET_TEXT_H

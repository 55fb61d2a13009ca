// SPDX-License-Identifier: GPL-2.0-only

#include "innet-text.h"

#include <algorithm>
#include <array>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/join.hpp>
#include <boost/algorithm/string/split.hpp>
#include <cctype>
#include <charconv>
#include <cmath>
#include <fmt/format.h>
#include <numeric>

namespace ns3::innet
{

namespace
{

constexpr std::string_view BLANKS = " \t\r\n\v\f";
constexpr std::string_view NO_BREAK_SPACE = "\xC2\xA0";

/// Edits between two words, where swapping neighbours counts as one.
std::size_t
CountEdits(std::string_view a, std::string_view b)
{
    std::vector<std::vector<std::size_t>> cost(a.size() + 1,
                                               std::vector<std::size_t>(b.size() + 1));
    std::iota(cost[0].begin(), cost[0].end(), 0);
    for (std::size_t i = 1; i <= a.size(); ++i)
    {
        cost[i][0] = i;
        for (std::size_t j = 1; j <= b.size(); ++j)
        {
            const std::size_t change = a[i - 1] == b[j - 1] ? 0 : 1;
            cost[i][j] =
                std::min({cost[i - 1][j] + 1, cost[i][j - 1] + 1, cost[i - 1][j - 1] + change});
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
            {
                cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + 1);
            }
        }
    }
    return cost[a.size()][b.size()];
}

bool
IsContinuationByte(char c)
{
    return (static_cast<unsigned char>(c) & 0xC0) == 0x80;
}

std::size_t
CountCharacters(std::string_view text)
{
    return text.size() - std::count_if(text.begin(), text.end(), IsContinuationByte);
}

} // namespace

std::string
FormatReal(double value)
{
    const double size = std::fabs(value);
    const bool plain = size == 0 || (size >= 1e-6 && size < 1e15);
    std::array<char, 48> text{};
    const auto result =
        std::to_chars(text.begin(),
                      text.end(),
                      value,
                      plain ? std::chars_format::fixed : std::chars_format::scientific);
    return {text.data(), result.ptr};
}

std::string
FormatRounded(double value, int digits)
{
    const double size = std::fabs(value);
    return size >= 999.5 && size < 1e18
               ? fmt::format("{}{}", value < 0 ? "-" : "", fmt::group_digits(std::llrint(size)))
               : fmt::format("{:.{}g}", value, std::max(digits, 3));
}

std::string
Quote(std::string_view text)
{
    constexpr std::size_t LONGEST = 120;
    std::size_t length = std::min(text.size(), LONGEST);
    while (length > 0 && length < text.size() && IsContinuationByte(text[length]))
    {
        --length;
    }
    std::string out = "'";
    for (const char c : text.substr(0, length))
    {
        const auto byte = static_cast<unsigned char>(c);
        out += byte < 0x20 || byte == 0x7F ? fmt::format("\\x{:02x}", byte) : std::string(1, c);
    }
    return out + (length < text.size() ? "...'" : "'");
}

std::string
QuoteForShell(std::string_view word)
{
    const auto isPlain = [](char c) {
        return std::isalnum(static_cast<unsigned char>(c)) != 0 ||
               std::string_view("_-+=:,./@%").find(c) != std::string_view::npos;
    };
    if (!word.empty() && word[0] != '=' && std::all_of(word.begin(), word.end(), isPlain))
    {
        return std::string(word);
    }
    return "'" + Join(Split(word, '\''), "'\\''") + "'";
}

std::string_view
Trim(std::string_view text)
{
    for (std::size_t before = 0; before != text.size();)
    {
        before = text.size();
        text.remove_prefix(std::min(text.find_first_not_of(BLANKS), text.size()));
        text.remove_suffix(text.size() - (text.find_last_not_of(BLANKS) + 1));
        text.remove_prefix(StartsWith(text, NO_BREAK_SPACE) ? NO_BREAK_SPACE.size() : 0);
        text.remove_suffix(EndsWith(text, NO_BREAK_SPACE) ? NO_BREAK_SPACE.size() : 0);
    }
    return text;
}

std::string
ToLower(std::string_view text)
{
    return boost::to_lower_copy(std::string(text), std::locale::classic());
}

bool
StartsWith(std::string_view text, std::string_view prefix)
{
    return text.substr(0, prefix.size()) == prefix;
}

bool
EndsWith(std::string_view text, std::string_view suffix)
{
    return text.size() >= suffix.size() && text.substr(text.size() - suffix.size()) == suffix;
}

std::vector<std::string>
Split(std::string_view text, char separator)
{
    std::vector<std::string> pieces;
    boost::split(pieces, text, [separator](char c) { return c == separator; });
    return pieces;
}

std::vector<std::string>
SplitWords(std::string_view text)
{
    std::vector<std::string> words;
    for (text = Trim(text); !text.empty(); text = Trim(text))
    {
        std::size_t end = std::min(text.find_first_of(BLANKS), text.size());
        end = std::min(end, text.substr(0, end).find(NO_BREAK_SPACE));
        words.emplace_back(text.substr(0, end));
        text.remove_prefix(end);
    }
    return words;
}

std::string
Join(const std::vector<std::string>& pieces, std::string_view separator)
{
    return boost::join(pieces, separator);
}

std::string
Suggest(std::string_view word, const std::vector<std::string>& candidates)
{
    const std::string lower = ToLower(word.substr(0, 100)); // It may be a whole wrong file.
    std::size_t fewest = std::max<std::size_t>(2, word.size() / 3) + 1;
    std::string nearest;
    for (const std::string& candidate : candidates)
    {
        const std::string other = ToLower(candidate);
        std::size_t edits = CountEdits(lower, other);
        if (lower.size() >= 4 && (StartsWith(other, lower) || StartsWith(lower, other)))
        {
            edits = std::min<std::size_t>(edits, 2);
        }
        if (edits < fewest && edits < std::max(lower.size(), other.size()))
        {
            fewest = edits;
            nearest = candidate;
        }
    }
    return nearest.empty() ? "" : "; did you mean " + nearest + "?";
}

std::string
SuggestFlag(std::string_view name, const std::vector<std::string>& candidates)
{
    std::string hint = Suggest(name, candidates);
    return hint.empty() ? "; --help lists the flags" : hint.insert(hint.rfind(' ') + 1, "--");
}

std::string
FormatColumns(const std::vector<std::vector<std::string>>& rows, std::string_view indent)
{
    std::vector<std::size_t> widths;
    for (const auto& row : rows)
    {
        widths.resize(std::max(widths.size(), row.size()));
        for (std::size_t i = 0; i + 1 < row.size(); ++i)
        {
            widths[i] = std::max(widths[i], CountCharacters(row[i]));
        }
    }
    std::string out;
    for (const auto& row : rows)
    {
        std::string line(indent);
        for (std::size_t i = 0; i < row.size(); ++i)
        {
            line += row[i];
            line.append(i + 1 < row.size() ? widths[i] - CountCharacters(row[i]) + 2 : 0, ' ');
        }
        line.erase(line.find_last_not_of(' ') + 1);
        out += line + '\n';
    }
    return out;
}

} // namespace ns3::innet

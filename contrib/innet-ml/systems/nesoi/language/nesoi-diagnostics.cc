// SPDX-License-Identifier: GPL-2.0-only
#include "nesoi-diagnostics.h"

#include <algorithm>
#include <string_view>
#include <tuple>

namespace ns3::innet::nesoi
{
namespace
{

constexpr size_t CONTEXT_BYTES = 100; // shown on each side of the caret

bool
StartsCharacter(char c)
{
    return (static_cast<unsigned char>(c) & 0xc0) != 0x80;
}

/// Control characters would move the terminal's cursor.
std::string
Printable(std::string_view text)
{
    std::string result(text);
    std::replace_if(
        result.begin(),
        result.end(),
        [](unsigned char c) { return c < ' ' || c == 0x7f; },
        ' ');
    return result;
}

std::string
FormatOne(const SourceFile& source, size_t offset, const std::string& message)
{
    const std::string_view text = source.text;
    const std::string_view head = text.substr(0, offset);
    const size_t newline = head.rfind('\n');
    std::string_view before = newline == std::string_view::npos ? head : head.substr(newline + 1);
    std::string_view after = text.substr(head.size(), CONTEXT_BYTES);
    after = after.substr(0, after.find_first_of("\r\n"));
    const auto line = std::count(head.begin(), head.end(), '\n') + 1;
    const auto column = std::count_if(before.begin(), before.end(), StartsCharacter) + 1;
    before.remove_prefix(before.size() - std::min(before.size(), CONTEXT_BYTES));
    const size_t indent = std::count_if(before.begin(), before.end(), StartsCharacter);
    return source.name + ":" + std::to_string(line) + ":" + std::to_string(column) + ": " +
           message + "\n    " + Printable(before) + Printable(after) + "\n    " +
           std::string(indent, ' ') + "^";
}

} // namespace

void
Diagnostics::Error(Location at, const std::string& message)
{
    const bool known = std::any_of(m_errors.begin(), m_errors.end(), [&](const Entry& e) {
        return e.at.file == at.file && e.at.offset == at.offset && e.message == message;
    });
    if (!known && !Full())
    {
        m_errors.push_back({at, message});
    }
}

std::string
Diagnostics::Format(const std::vector<SourceFile>& sources) const
{
    std::vector<Entry> errors = m_errors;
    std::stable_sort(errors.begin(), errors.end(), [](const Entry& a, const Entry& b) {
        return std::tie(a.at.file, a.at.offset) < std::tie(b.at.file, b.at.offset);
    });
    std::string text;
    for (const Entry& error : errors)
    {
        text += text.empty() ? "" : "\n";
        text += FormatOne(sources.at(error.at.file), error.at.offset, error.message);
    }
    return Full() ? text + "\nstopped after " + std::to_string(MAX_ERRORS) + " errors" : text;
}

std::string
Quoted(const std::string& text)
{
    constexpr size_t LONGEST = 60;
    return "'" + Printable(text.substr(0, LONGEST)) + (text.size() > LONGEST ? "...'" : "'");
}

} // namespace ns3::innet::nesoi

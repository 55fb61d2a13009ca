// SPDX-License-Identifier: GPL-2.0-only

#include "sweep-values.h"

#include "ns3/innet-error.h"
#include "ns3/innet-flags.h"
#include "ns3/innet-quantity.h"
#include "ns3/innet-text.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <fmt/core.h>
#include <set>
#include <unistd.h>

namespace ns3::innet::sweep
{

namespace
{

using Words = std::vector<std::string>;
using Number = long double; // Holds any 64-bit integer exactly.

bool
IsNumber(const std::string& text)
{
    return TryParseReal(text).has_value();
}

bool
IsQuantity(const std::string& kind)
{
    return kind == "integer" || kind == "real" || kind == "bytes" || kind == "rate" ||
           kind == "duration";
}

/// @return The kind that a type's numbers have; empty if it takes none.
std::string
GetNumberKind(const ValueType& type)
{
    if (type.kind == "choice" && std::all_of(type.choices.begin(), type.choices.end(), IsNumber))
    {
        return "integer";
    }
    return IsQuantity(type.kind) ? type.kind : "";
}

Number
Parse(const std::string& kind, const std::string& text)
{
    if (kind == "real")
    {
        return ParseReal(text);
    }
    if (kind == "rate")
    {
        return ParseRate(text);
    }
    if (kind == "duration")
    {
        return ParseDuration(text);
    }
    // ns-3 has no type for sizes, so its integer attributes take them too.
    if (kind == "bytes" || (EndsWith(text, "B") && !StartsWith(text, "0x")))
    {
        return ParseBytes(text);
    }
    return StartsWith(Trim(text), "-") ? Number(ParseInteger(text)) : Number(ParseUnsigned(text));
}

std::string
Format(const std::string& kind, Number value)
{
    if (kind == "real")
    {
        return FormatReal(static_cast<double>(value));
    }
    if (value < 0)
    {
        return Concat(static_cast<int64_t>(std::round(value)));
    }
    const auto whole = static_cast<uint64_t>(std::round(value));
    return kind == "bytes"      ? FormatBytes(whole)
           : kind == "rate"     ? FormatRate(whole)
           : kind == "duration" ? FormatDuration(static_cast<Picoseconds>(whole))
                                : Concat(whole);
}

/// Removes the error of binary arithmetic, so that three steps of 0.1 give 0.3.
Number
RoundToDecimal(Number value, Number step)
{
    return std::fabs(value) < step * 1e-9L ? 0 : ParseReal(fmt::format("{:.13g}", value));
}

Words
ExpandRange(const std::string& kind, const Words& parts)
{
    if (parts.size() > 3 || (parts.size() == 2 && kind != "integer") ||
        std::count(parts.begin(), parts.end(), "") > 0)
    {
        throw InputError("expected FIRST:LAST:STEP or FIRST:LAST:xFACTOR");
    }
    const Number first = Parse(kind, parts[0]);
    const Number last = Parse(kind, parts[1]);
    const std::string by = parts.size() == 3 ? parts[2] : "1";
    const bool geometric = StartsWith(ToLower(by), "x");
    const Number step = geometric ? ParseReal(by.substr(1)) : Parse(kind, by);
    if (last < first)
    {
        throw InputError("it runs backwards; put the lesser end first");
    }
    if (geometric ? step <= 1 || first <= 0 : step <= 0)
    {
        throw InputError(geometric ? "it must start above 0, and its factor be above 1"
                                   : "its step must be above 0");
    }
    const Number steps =
        geometric ? std::log(last / first) / std::log(step) : (last - first) / step;
    const Number count = std::floor(steps + (kind == "real" || geometric ? 1e-9L : 0)) + 1;
    if (count > MAX_RUNS)
    {
        throw InputError(Concat("it has more values than a sweep's limit of ", MAX_RUNS, " runs"));
    }
    Words values;
    for (std::size_t i = 0; i < count; ++i)
    {
        const Number value =
            std::min(geometric ? first * std::pow(step, i) : first + i * step, last);
        values.push_back(
            Format(kind, kind == "real" ? RoundToDecimal(value, geometric ? 0 : step) : value));
    }
    return values;
}

/// @return The items between commas, each as its parts between colons.
std::vector<Words>
SplitItems(const std::string& text)
{
    std::vector<Words> items = {{""}};
    for (std::size_t i = 0; i < text.size(); ++i)
    {
        if (text[i] == ',')
        {
            items.push_back({""});
        }
        else if (text[i] == ':')
        {
            items.back().emplace_back();
        }
        else
        {
            const bool escape = text[i] == '\\' && (text[i + 1] == ',' || text[i + 1] == ':');
            items.back().back() += text[escape ? ++i : i];
        }
    }
    return items;
}

/// Text may hold colons, as in "fat-tree:4", unless it can only be meant as a range.
Words
ExpandItem(const ValueType& type, const Words& parts)
{
    const std::string whole = Join(parts, ":");
    const std::string kind = GetNumberKind(type);
    if (parts.size() > 1 && !kind.empty())
    {
        return WithContext("the range " + Quote(whole), [&] { return ExpandRange(kind, parts); });
    }
    const bool textual = type.kind == "text" || type.kind == "input";
    const bool chosen = std::count(type.choices.begin(), type.choices.end(), whole) > 0;
    if (parts.size() > 1 && !chosen && (!textual || (IsNumber(parts[0]) && IsNumber(parts[1]))))
    {
        throw InputError(Quote(whole) +
                         " is a range, but this flag is not numeric; list its values with commas" +
                         (textual ? ", or write \\: for a colon" : ""));
    }
    return {whole};
}

} // namespace

std::string
Respell(const ValueType& type, const std::string& value)
{
    if (type.kind == "boolean")
    {
        return Concat(ParseBool(value));
    }
    if (IsQuantity(type.kind))
    {
        return ToLower(value) == "auto" ? "auto" : Format(type.kind, Parse(type.kind, value));
    }
    return type.kind == "choice" ? FindChoice(std::string(Trim(value)), type.choices) : value;
}

std::vector<std::string>
ExpandValues(const ValueType& type, const std::string& text)
{
    if (type.kind == "input" && access(text.c_str(), F_OK) == 0)
    {
        return {text};
    }
    const std::vector<Words> items = SplitItems(text);
    Words values;
    std::set<std::string> seen;
    for (const Words& item : items)
    {
        const bool textual = type.kind == "text" || type.kind == "input";
        if (item == Words{""} && (items.size() > 1 || !textual))
        {
            throw InputError(items.size() > 1 ? Quote(text) + " has an empty value"
                                              : "the list of values is empty");
        }
        for (const std::string& value : ExpandItem(type, item))
        {
            if (const auto [place, added] = seen.insert(Respell(type, value)); added)
            {
                values.push_back(*place);
            }
        }
        if (values.size() > MAX_RUNS)
        {
            throw InputError(Concat("more values than a sweep's limit of ", MAX_RUNS, " runs"));
        }
    }
    return values;
}

std::optional<double>
ToNumber(const ValueType& type, const std::string& value)
{
    const std::string kind = GetNumberKind(type);
    if (kind.empty() || value == "auto")
    {
        return std::nullopt;
    }
    return type.kind == "choice" ? ParseReal(value) : static_cast<double>(Parse(kind, value));
}

} // namespace ns3::innet::sweep

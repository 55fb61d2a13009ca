// SPDX-License-Identifier: GPL-2.0-only

#include "innet-quantity.h"

#include "innet-error.h"
#include "innet-text.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <vector>

namespace ns3::innet
{

namespace
{

__extension__ using Wide = unsigned __int128;

constexpr Wide MOST_UNSIGNED = std::numeric_limits<uint64_t>::max();

/// A number read without rounding: digits x 10^exponent, and the text after it.
struct Decimal
{
    bool negative = false;
    Wide digits = 0;
    int64_t exponent = 0;
    std::string_view rest;
};

struct Unit
{
    std::string name;
    uint64_t factor;
};

bool
IsDigit(std::string_view text, std::size_t at)
{
    return at < text.size() && text[at] >= '0' && text[at] <= '9';
}

/// Takes a leading sign off @p text. @return Whether it was a minus.
bool
TakeSign(std::string_view& text)
{
    for (const std::string_view sign : {"-", "\xE2\x88\x92", "+"})
    {
        if (StartsWith(text, sign))
        {
            text.remove_prefix(sign.size());
            return sign != "+";
        }
    }
    return false;
}

void
TakeExponent(Decimal& number)
{
    if (number.rest.empty() || (number.rest[0] != 'e' && number.rest[0] != 'E'))
    {
        return;
    }
    std::string_view text = number.rest.substr(1);
    const bool negative = TakeSign(text);
    if (!IsDigit(text, 0))
    {
        return;
    }
    int64_t exponent = 0;
    for (; IsDigit(text, 0); text.remove_prefix(1))
    {
        exponent = std::min<int64_t>(exponent * 10 + (text[0] - '0'), 1000000);
    }
    number.exponent += negative ? -exponent : exponent;
    number.rest = text;
}

std::optional<Decimal>
ReadDecimal(std::string_view text)
{
    Decimal number;
    text = Trim(text);
    number.negative = TakeSign(text);
    if (StartsWith(text, "0x") || StartsWith(text, "0X"))
    {
        uint64_t value = 0;
        const auto result = std::from_chars(text.data() + 2, text.data() + text.size(), value, 16);
        number.digits = result.ec == std::errc() ? value : MOST_UNSIGNED + 1;
        number.rest = text.substr(result.ptr - text.data());
        return result.ec == std::errc::invalid_argument ? std::nullopt : std::optional(number);
    }
    bool anyDigit = false;
    bool afterPoint = false;
    std::size_t at = 0;
    for (; at < text.size(); ++at)
    {
        if (IsDigit(text, at))
        {
            // Digits past the 20th cannot matter to a 64-bit result, and would overflow.
            const bool kept = number.digits <= MOST_UNSIGNED;
            number.digits = kept ? number.digits * 10 + (text[at] - '0') : number.digits;
            number.exponent += (kept ? 0 : 1) - (afterPoint ? 1 : 0);
            anyDigit = true;
        }
        else if (text[at] == '.' && !afterPoint)
        {
            afterPoint = true;
        }
        else if (text[at] != '_' || !anyDigit || !IsDigit(text, at + 1))
        {
            break;
        }
    }
    number.rest = text.substr(at);
    TakeExponent(number);
    number.rest = Trim(number.rest);
    return anyDigit ? std::optional(number) : std::nullopt;
}

/// @return The size of number x factor if it is whole; above MOST_UNSIGNED if it is that large.
std::optional<Wide>
Scale(const Decimal& number, uint64_t factor)
{
    Wide value = number.digits * factor;
    for (int64_t e = number.exponent; e > 0 && value != 0 && value <= MOST_UNSIGNED; --e)
    {
        value *= 10;
    }
    for (int64_t e = number.exponent; e < 0 && value != 0; ++e)
    {
        if (value % 10 != 0)
        {
            return std::nullopt;
        }
        value /= 10;
    }
    return value;
}

Decimal
ReadWhole(std::string_view text)
{
    auto number = ReadDecimal(text);
    const auto value = number && number->rest.empty() ? Scale(*number, 1) : std::nullopt;
    if (!value)
    {
        throw InputError(Quote(text) + " is not a whole number");
    }
    number->digits = *value;
    number->negative = number->negative && *value != 0;
    return *number;
}

const std::vector<Unit>&
GetSizeUnits()
{
    static const std::vector<Unit> units = {{"B", 1},
                                            {"kB", 1000},
                                            {"KiB", 1ULL << 10},
                                            {"MB", 1000000},
                                            {"MiB", 1ULL << 20},
                                            {"GB", 1000000000},
                                            {"GiB", 1ULL << 30},
                                            {"TB", 1000000000000},
                                            {"TiB", 1ULL << 40}};
    return units;
}

const std::vector<Unit>&
GetRateUnits()
{
    static const std::vector<Unit> units = {{"bps", 1},
                                            {"kbps", 1000},
                                            {"Mbps", 1000000},
                                            {"Gbps", 1000000000},
                                            {"Tbps", 1000000000000}};
    return units;
}

const std::vector<Unit>&
GetTimeUnits()
{
    static const std::vector<Unit> units = {{"ps", 1},
                                            {"ns", NANOSECOND},
                                            {"us", MICROSECOND},
                                            {"ms", MILLISECOND},
                                            {"s", SECOND},
                                            {"min", 60 * SECOND},
                                            {"h", 3600 * SECOND}};
    return units;
}

uint64_t
FindFactor(const std::vector<Unit>& units, std::string_view name)
{
    const std::string lower = ToLower(name);
    for (const Unit& unit : units)
    {
        if (ToLower(unit.name) == lower)
        {
            return unit.factor;
        }
    }
    return 0;
}

/// Bits per second in a unit. A capital B means bytes, as in ns-3, but for all-capital "GBPS".
uint64_t
FindRateFactor(std::string_view name)
{
    for (const std::string_view tail : {"bit/s", "b/s", "bps", "bit"})
    {
        if (EndsWith(ToLower(name), tail))
        {
            const std::size_t split = name.size() - tail.size();
            const bool bytes = name.substr(split) == "B/s" || name.substr(split) == "Bps";
            return FindFactor(GetSizeUnits(), Concat(name.substr(0, split), 'B')) * (bytes ? 8 : 1);
        }
    }
    return 0;
}

uint64_t
FindTimeFactor(std::string_view name)
{
    const bool micro = name == "\xC2\xB5s" || name == "\xCE\xBCs";
    return FindFactor(GetTimeUnits(), micro ? "us" : name);
}

uint64_t
FindSizeFactor(std::string_view name)
{
    return name.empty() ? 1 : FindFactor(GetSizeUnits(), name);
}

/// What distinguishes one kind of quantity.
struct Dimension
{
    const char* example;
    const char* smallest;
    uint64_t (*findFactor)(std::string_view);
};

uint64_t
ParseQuantity(std::string_view text, const Dimension& dimension)
{
    const auto number = ReadDecimal(text);
    if (number && number->digits == 0 && number->rest.empty())
    {
        return 0;
    }
    const uint64_t factor = number ? dimension.findFactor(number->rest) : 0;
    if (factor == 0)
    {
        throw InputError(Concat(Quote(text), " is not ", dimension.example));
    }
    const auto value = Scale(*number, factor);
    if (number->negative && number->digits != 0)
    {
        throw InputError(Quote(text) + " is negative");
    }
    if (!value)
    {
        throw InputError(Concat(Quote(text), " is not a whole number of ", dimension.smallest));
    }
    if (*value > static_cast<Wide>(std::numeric_limits<int64_t>::max()))
    {
        throw InputError(Quote(text) + " is too large");
    }
    return static_cast<uint64_t>(*value);
}

/// Uses the largest unit that holds the value with at most @p decimals (0 or 3) decimals.
std::string
FormatQuantity(uint64_t value, const std::vector<Unit>& units, uint64_t largest, int decimals)
{
    const uint64_t scale = decimals == 0 ? 1 : 1000;
    for (auto unit = units.rbegin(); unit != units.rend(); ++unit)
    {
        if (unit->factor <= std::min(value, largest) && Wide{value} * scale % unit->factor == 0)
        {
            const uint64_t fraction = value % unit->factor * scale / unit->factor;
            const std::string point = FormatReal(static_cast<double>(fraction) / 1000).substr(1);
            return Concat(value / unit->factor, point, unit->name);
        }
    }
    return "0";
}

} // namespace

int64_t
ParseInteger(std::string_view text, int64_t least, int64_t most)
{
    const Decimal number = ReadWhole(text);
    const Wide limit = Wide{std::numeric_limits<int64_t>::max()} + (number.negative ? 1 : 0);
    const auto value = static_cast<int64_t>(number.negative ? -number.digits : number.digits);
    if (number.digits > limit || value < least || value > most)
    {
        throw InputError(Concat(Quote(text), " is not between ", least, " and ", most));
    }
    return value;
}

uint64_t
ParseUnsigned(std::string_view text, uint64_t most)
{
    const Decimal number = ReadWhole(text);
    if (number.negative || number.digits > most)
    {
        throw InputError(Concat(Quote(text), " is not between 0 and ", most));
    }
    return static_cast<uint64_t>(number.digits);
}

std::optional<double>
TryParseReal(std::string_view text)
{
    text = Trim(text);
    const bool negative = TakeSign(text);
    if (text.empty() || text[0] == '-')
    {
        return std::nullopt;
    }
    double value = 0;
    const auto result = std::from_chars(text.data(), text.data() + text.size(), value);
    if (result.ptr != text.data() + text.size())
    {
        return std::nullopt;
    }
    if (result.ec == std::errc::result_out_of_range)
    {
        const auto number = ReadDecimal(text);
        value = number && number->exponent < 0 ? 0 : HUGE_VAL;
    }
    return negative ? -value : value;
}

double
ParseReal(std::string_view text)
{
    const auto value = TryParseReal(text);
    if (!value || !std::isfinite(*value))
    {
        throw InputError(Quote(text) + (value ? " is not a finite number" : " is not a number"));
    }
    return *value;
}

bool
ParseBool(std::string_view text)
{
    const std::string word = ToLower(Trim(text));
    const auto isOneOf = [&word](std::initializer_list<const char*> words) {
        return std::find(words.begin(), words.end(), word) != words.end();
    };
    const bool yes = isOneOf({"true", "t", "yes", "on", "1", "1.0"});
    if (!yes && !isOneOf({"false", "f", "no", "off", "0", "0.0"}))
    {
        throw InputError(Quote(text) + " is neither true nor false");
    }
    return yes;
}

uint64_t
ParseBytes(std::string_view text)
{
    return ParseQuantity(text, {"a size such as 1500, 10MB or 64MiB", "bytes", FindSizeFactor});
}

uint64_t
ParseRate(std::string_view text)
{
    return ParseQuantity(text,
                         {"a rate with a unit, such as 100Gbps", "bits a second", FindRateFactor});
}

Picoseconds
ParseDuration(std::string_view text)
{
    return static_cast<Picoseconds>(
        ParseQuantity(text, {"a time with a unit, such as 1us", "picoseconds", FindTimeFactor}));
}

std::string
FormatBytes(uint64_t bytes)
{
    return FormatQuantity(bytes, GetSizeUnits(), bytes, 0);
}

std::string
FormatRate(uint64_t bitsPerSecond)
{
    // ns-3's DataRate reads no unit above Gbps.
    return FormatQuantity(bitsPerSecond, GetRateUnits(), 1000000000, 3);
}

std::string
FormatDuration(Picoseconds time)
{
    const auto size = static_cast<uint64_t>(std::abs(time));
    return (time < 0 ? "-" : "") + FormatQuantity(size, GetTimeUnits(), SECOND, 3);
}

} // namespace ns3::innet

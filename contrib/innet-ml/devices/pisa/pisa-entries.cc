// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-entries.h"

#include <utility>

namespace ns3::innet::pisa
{

Match::Match(uint64_t exact)
    : value(exact)
{
}

Match::Match(Value exact)
    : value(std::move(exact))
{
}

Match
Match::Prefix(Value value, uint32_t length)
{
    Match match(std::move(value));
    match.form = PREFIX;
    match.prefixLength = length;
    return match;
}

Match
Match::Masked(Value value, Value mask)
{
    Match match(std::move(value));
    match.form = MASKED;
    match.second = std::move(mask);
    return match;
}

Match
Match::Between(Value low, Value high)
{
    Match match = Masked(std::move(low), std::move(high));
    match.form = BETWEEN;
    return match;
}

Match
Match::Any()
{
    Match match;
    match.form = ANY;
    return match;
}

Value
Match::Mask(uint32_t width) const
{
    if (form == EXACT || (form == PREFIX && prefixLength >= width))
    {
        return Value::Ones(width);
    }
    if (form == PREFIX)
    {
        // The negative of the lowest bit of the prefix has all bits from there up.
        const uint32_t lowest = width - prefixLength;
        std::vector<uint64_t> bit(lowest / 64 + 1);
        bit.back() = uint64_t{1} << (lowest % 64);
        return Value::FromWords(bit).Negated(width);
    }
    return form == MASKED ? second : Value();
}

} // namespace ns3::innet::pisa

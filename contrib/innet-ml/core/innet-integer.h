// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_INTEGER_H
#define INNET_INTEGER_H

#include <cstdint>

namespace ns3::innet
{

/// @return How many of @p unit it takes to hold @p amount.
constexpr uint64_t
DivideUp(uint64_t amount, uint64_t unit)
{
    return (amount + unit - 1) / unit;
}

/// @return The bits that number @p count things: its logarithm to base 2, rounded up.
constexpr unsigned
CeilLog2(uint64_t count)
{
    unsigned bits = 0;
    while (bits < 64 && (uint64_t{1} << bits) < count)
    {
        ++bits;
    }
    return bits;
}

/// @return @p value scrambled, one to one: the finaliser of SplitMix64 (Steele, Lea and Flood).
constexpr uint64_t
MixBits(uint64_t value)
{
    value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9;
    value = (value ^ (value >> 27)) * 0x94d049bb133111eb;
    return value ^ (value >> 31);
}

/// @return Number @p index, from 0, of the SplitMix64 sequence that @p seed names.
constexpr uint64_t
SplitMix(uint64_t seed, uint64_t index)
{
    return MixBits(seed + (index + 1) * 0x9e3779b97f4a7c15);
}

} // namespace ns3::innet

#endif // INNET_INTEGER_H

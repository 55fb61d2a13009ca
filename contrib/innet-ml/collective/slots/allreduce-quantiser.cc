// SPDX-License-Identifier: GPL-2.0-only

#include "allreduce-quantiser.h"

#include "ns3/allreduce-words.h"

#include <algorithm>
#include <cstring>

namespace ns3::innet
{

namespace
{

/// What a worker's largest value becomes: n of them, each rounded up, stay below 2^31.
double
GetFullScale(uint32_t workers)
{
    return (0x1p31 - workers) / workers;
}

/// @return 2^E. The exponent 128 does not fit the header's signed byte, so 127 stands for it.
double
GetRange(int8_t exponent)
{
    const auto bits = static_cast<uint64_t>(1023 + (exponent == 127 ? 128 : exponent)) << 52;
    double range = 0;
    std::memcpy(&range, &bits, sizeof range);
    return range;
}

INNET_ALLREDUCE_VECTORISED uint32_t
FindLargestField(const uint32_t* floats, uint32_t count)
{
    uint32_t largest = 0;
    for (std::size_t i = 0; i < count; ++i)
    {
        largest = std::max(largest, floats[i] << 1);
    }
    return largest >> 24;
}

INNET_ALLREDUCE_VECTORISED void
ScaleToIntegers(uint32_t* words, uint32_t count, double scale)
{
    // Adding 1.5 x 2^52 rounds to the nearest integer and leaves it in the low bits. Unlike a cast,
    // this is defined for any value, such as one scaled by a faulty switch's exponent.
    constexpr double ROUNDER = 0x1.8p52;
    for (std::size_t i = 0; i < count; ++i)
    {
        const double shifted = FloatFromBits(words[i]) * scale + ROUNDER;
        uint64_t bits = 0;
        std::memcpy(&bits, &shifted, sizeof bits);
        words[i] = static_cast<uint32_t>(bits);
    }
}

INNET_ALLREDUCE_VECTORISED void
ScaleToFloats(uint32_t* words, uint32_t count, double scale)
{
    for (std::size_t i = 0; i < count; ++i)
    {
        words[i] = BitsOfFloat(static_cast<float>(static_cast<int32_t>(words[i]) * scale));
    }
}

} // namespace

int8_t
FindExponent(const uint32_t* floats, uint32_t count)
{
    return static_cast<int8_t>(
        std::min(static_cast<int>(FindLargestField(floats, count)) - 126, 127));
}

void
Quantise(uint32_t* words, uint32_t count, int8_t exponent, uint32_t workers)
{
    ScaleToIntegers(words, count, GetFullScale(workers) / GetRange(exponent));
}

void
Dequantise(uint32_t* words, uint32_t count, int8_t exponent, uint32_t workers)
{
    ScaleToFloats(words, count, GetRange(exponent) / GetFullScale(workers));
}

double
GetQuantisedError(uint32_t workers)
{
    // Each worker rounds by half a step of 2^E / full scale, and 2^E is at most 4 times the
    // largest.
    return workers * 0.5 * 4 / GetFullScale(workers);
}

} // namespace ns3::innet

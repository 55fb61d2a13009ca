// SPDX-License-Identifier: GPL-2.0-only

#include "allreduce-words.h"

#include "ns3/net-bytes.h"

namespace ns3::innet
{

namespace
{

/// Copies @p count words between network and host order, either way.
INNET_ALLREDUCE_VECTORISED void
SwapWords(const uint8_t* __restrict from, uint32_t count, uint8_t* __restrict to)
{
    const auto swap = [&](std::size_t i) {
        uint32_t word = 0;
        std::memcpy(&word, from + 4 * i, sizeof word);
        StoreBe32(to + 4 * i, word);
    };
    if (count == WORD_BLOCK)
    {
#pragma GCC unroll 32
        for (std::size_t i = 0; i < WORD_BLOCK; ++i)
        {
            swap(i);
        }
        return;
    }
    for (std::size_t i = 0; i < count; ++i)
    {
        swap(i);
    }
}

} // namespace

void
LoadWords(const uint8_t* bytes, uint32_t count, uint32_t* words)
{
    SwapWords(bytes, count, reinterpret_cast<uint8_t*>(words));
}

void
StoreWords(const uint32_t* words, uint32_t count, uint8_t* bytes)
{
    SwapWords(reinterpret_cast<const uint8_t*>(words), count, bytes);
}

INNET_ALLREDUCE_VECTORISED void
AddIntegers(const uint32_t* __restrict words, uint32_t count, uint32_t* __restrict sums)
{
    for (std::size_t i = 0; i < count; ++i)
    {
        sums[i] += words[i];
    }
}

INNET_ALLREDUCE_VECTORISED void
AddFloats(const uint32_t* __restrict words, uint32_t count, uint32_t* __restrict sums)
{
    for (std::size_t i = 0; i < count; ++i)
    {
        sums[i] = BitsOfFloat(FloatFromBits(sums[i]) + FloatFromBits(words[i]));
    }
}

} // namespace ns3::innet

// SPDX-License-Identifier: GPL-2.0-only

#include "allreduce-words.h"

#include "ns3/net-bytes.h"

namespace ns3::innet
{

INNET_ALLREDUCE_VECTORISED void
LoadWords(const uint8_t* __restrict bytes, uint32_t count, uint32_t* __restrict words)
{
    for (std::size_t i = 0; i < count; ++i)
    {
        uint32_t word = 0;
        std::memcpy(&word, bytes + 4 * i, sizeof word);
        words[i] = __builtin_bswap32(word);
    }
}

INNET_ALLREDUCE_VECTORISED void
StoreWords(const uint32_t* __restrict words, uint32_t count, uint8_t* __restrict bytes)
{
    for (std::size_t i = 0; i < count; ++i)
    {
        StoreBe32(bytes + 4 * i, words[i]);
    }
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

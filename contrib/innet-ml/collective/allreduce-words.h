// SPDX-License-Identifier: GPL-2.0-only

#ifndef ALLREDUCE_WORDS_H
#define ALLREDUCE_WORDS_H

#include <cstddef>
#include <cstdint>
#include <cstring>

/**
 * @file
 * Loops over the elements of a chunk, which every packet pays for.
 */

#if defined(__x86_64__) && defined(__GNUC__) && !defined(__clang__)
/// Compiles a function's loops for AVX2 too, and picks the version when the program starts.
#define INNET_ALLREDUCE_VECTORISED                                                                 \
    __attribute__((target_clones("avx2", "default"),                                               \
                   optimize("vect-cost-model=dynamic", "tree-slp-vectorize")))
#else
#define INNET_ALLREDUCE_VECTORISED
#endif

namespace ns3::innet
{

/// @return The float32 with these bits.
inline float
FloatFromBits(uint32_t bits)
{
    float value = 0;
    std::memcpy(&value, &bits, sizeof value);
    return value;
}

/// @return The bits of a float32.
inline uint32_t
BitsOfFloat(float value)
{
    uint32_t bits = 0;
    std::memcpy(&bits, &value, sizeof bits);
    return bits;
}

/// Eight words, which the compiler keeps in one vector register or in two.
using WordOctet = uint32_t __attribute__((vector_size(32), aligned(1), may_alias));

/// The words of the usual chunk. Loops take so many at a time, with no test between them.
constexpr std::size_t WORD_BLOCK = 32;

/// Reads @p count words in network byte order.
void LoadWords(const uint8_t* bytes, uint32_t count, uint32_t* words);

/// Writes @p count words in network byte order.
void StoreWords(const uint32_t* words, uint32_t count, uint8_t* bytes);

/// Adds integers, wrapping.
void AddIntegers(const uint32_t* words, uint32_t count, uint32_t* sums);

/// Adds words that hold float32 values.
void AddFloats(const uint32_t* words, uint32_t count, uint32_t* sums);

} // namespace ns3::innet

#endif // ALLREDUCE_WORDS_H

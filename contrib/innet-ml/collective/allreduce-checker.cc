// SPDX-License-Identifier: GPL-2.0-only

#include "allreduce-checker.h"

#include "allreduce-rank-files.h"
#include "allreduce-words.h"

#include "ns3/innet-text.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

namespace ns3::innet
{

namespace
{

constexpr double FLOAT_ROUNDING = 0x1p-24;        ///< Half a float32's relative step.
constexpr uint64_t MAX_CACHED_ELEMENTS = 1 << 21; ///< Beyond these, sums are computed again.

INNET_ALLREDUCE_VECTORISED uint32_t
Accumulate(const uint32_t* __restrict words,
           uint32_t count,
           double* __restrict sums,
           double* __restrict magnitudes)
{
    uint32_t largest = 0;
    for (std::size_t i = 0; i < count; ++i)
    {
        const double value = FloatFromBits(words[i]);
        sums[i] += value;
        magnitudes[i] += std::fabs(value);
        largest = std::max(largest, words[i] & 0x7fffffff);
    }
    return largest;
}

/// Adds modulo 2^32, and keeps the high half of each true sum; @p sign is 0 or the sign bit.
INNET_ALLREDUCE_VECTORISED void
AddWithCarries(const uint32_t* __restrict words,
               uint32_t count,
               uint32_t sign,
               uint32_t* __restrict sums,
               uint32_t* __restrict highs)
{
#pragma GCC unroll 4
    for (std::size_t i = 0; i < count; ++i)
    {
        sums[i] += words[i];
        highs[i] += (sums[i] < words[i] ? 1 : 0) - ((words[i] & sign) >> 31);
    }
}

INNET_ALLREDUCE_VECTORISED bool
AreEqual(const uint32_t* words, uint32_t count, const uint32_t* others)
{
    if (count != WORD_BLOCK)
    {
        return std::equal(words, words + count, others);
    }
    using Pairs = uint64_t __attribute__((vector_size(sizeof(WordOctet))));
    const auto* a = reinterpret_cast<const WordOctet*>(words);
    const auto* b = reinterpret_cast<const WordOctet*>(others);
    const auto any =
        reinterpret_cast<Pairs>((a[0] ^ b[0]) | (a[1] ^ b[1]) | (a[2] ^ b[2]) | (a[3] ^ b[3]));
    return ((any[0] | any[2]) | (any[1] | any[3])) == 0;
}

/// A sum fits if its high half only repeats its sign. This leaves 0 in @p highs for those.
INNET_ALLREDUCE_VECTORISED uint32_t
CountOverflows(const uint32_t* __restrict sums,
               uint32_t count,
               uint32_t sign,
               uint32_t* __restrict highs)
{
    uint32_t overflowed = 0;
    for (std::size_t i = 0; i < count; ++i)
    {
        highs[i] += (sums[i] & sign) >> 31;
        overflowed += highs[i] != 0 ? 1 : 0;
    }
    return overflowed;
}

} // namespace

FloatTolerance
FloatTolerance::OfAddition(uint32_t workers)
{
    // Higham, Accuracy and Stability of Numerical Algorithms, section 4.2.
    const double roundings = workers * FLOAT_ROUNDING;
    return {0, roundings / (1 - roundings)};
}

AllReduceChecker::AllReduceChecker(const AllReduceSettings& settings,
                                   const TensorSource& source,
                                   const FloatTolerance& tolerance,
                                   uint64_t chunksInFlight)
    : m_settings(settings),
      m_source(source),
      m_tolerance(tolerance)
{
    std::size_t lines = 1;
    while (lines < 2 * chunksInFlight && lines * settings.chunk < MAX_CACHED_ELEMENTS)
    {
        lines *= 2;
    }
    m_tags.resize(lines);
    m_lineMask = lines - 1;
    m_right.resize(lines * settings.chunk);
    if (settings.type == ElementType::FLOAT32)
    {
        m_exact.resize(m_right.size());
        m_bound.resize(m_right.size());
    }
}

[[gnu::noinline]] void
AllReduceChecker::Fill(const TensorSpan& span, uint64_t chunk)
{
    const std::size_t line = chunk & m_lineMask;
    if (!m_exact.empty())
    {
        m_tags[line] = {span.operation,
                        chunk,
                        SumFloats(span, line * m_settings.chunk),
                        span.count};
        return;
    }
    // Chunks come roughly in order, and a few at once take fewer calls of the source.
    uint32_t chunks = 1;
    while (span.count == m_settings.chunk && (chunks + 1) * span.count <= MAX_CHUNK &&
           line + chunks < m_tags.size() && m_source.IsEndless())
    {
        ++chunks;
    }
    SumIntegers({span.rank, span.operation, span.first, chunks * span.count}, chunk, chunks);
}

void
AllReduceChecker::SumIntegers(TensorSpan span, uint64_t chunk, uint32_t chunks)
{
    const std::size_t line = chunk & m_lineMask;
    const std::size_t at = line * m_settings.chunk;
    const uint32_t sign = m_settings.type == ElementType::INT32 ? 0x80000000 : 0;
    std::array<uint32_t, MAX_CHUNK> words;
    std::array<uint32_t, MAX_CHUNK> highs;
    std::fill_n(&m_right[at], span.count, 0);
    std::fill_n(highs.data(), span.count, 0);
    for (span.rank = 0; span.rank < m_settings.workers; ++span.rank)
    {
        m_source.Read(span, words.data());
        AddWithCarries(words.data(), span.count, sign, &m_right[at], highs.data());
    }
    const uint32_t count = span.count / chunks;
    for (std::size_t k = 0; k < chunks; ++k)
    {
        m_tags[line + k] = {
            span.operation,
            chunk + k,
            CountOverflows(&m_right[at + k * count], count, sign, &highs[k * count]),
            count};
    }
    for (uint32_t i = 0; i < count && found.firstOverflow.empty(); ++i)
    {
        if (highs[i] != 0)
        {
            const uint32_t low = m_right[at + i];
            const int64_t sum =
                static_cast<int32_t>(highs[i]) * (int64_t{1} << 32) + low - 2 * int64_t{low & sign};
            found.firstOverflow = Concat("the sum of element ", span.first + i, " is ", sum) +
                                  ", which overflows to " + FormatElement(m_settings.type, low);
        }
    }
}

uint32_t
AllReduceChecker::SumFloats(TensorSpan span, std::size_t at)
{
    std::array<uint32_t, MAX_CHUNK> words;
    std::fill_n(&m_exact[at], span.count, 0);
    std::fill_n(&m_bound[at], span.count, 0);
    uint32_t largest = BitsOfFloat(std::numeric_limits<float>::min());
    for (span.rank = 0; span.rank < m_settings.workers; ++span.rank)
    {
        m_source.Read(span, words.data());
        largest =
            std::max(largest, Accumulate(words.data(), span.count, &m_exact[at], &m_bound[at]));
    }
    const double common =
        m_tolerance.ofLargest * FloatFromBits(largest) + std::numeric_limits<float>::denorm_min();
    uint32_t overflowed = 0;
    for (std::size_t i = at; i < at + span.count; ++i)
    {
        const double error = common + m_tolerance.ofMagnitudes * m_bound[i];
        m_bound[i] = error + FLOAT_ROUNDING * (std::fabs(m_exact[i]) + error);
        // No result is known to be right yet, and none that overflows must pass as this one.
        const auto rounded = static_cast<float>(m_exact[i]);
        m_right[i] = BitsOfFloat(std::isfinite(rounded) ? rounded : FloatFromBits(0x7fedcba9));
        overflowed += std::isfinite(rounded) ? 0 : 1;
    }
    return overflowed;
}

void
AllReduceChecker::Check(const TensorSpan& span, uint64_t chunk, const uint32_t* result)
{
    const std::size_t line = chunk & m_lineMask;
    const std::size_t at = line * m_settings.chunk;
    const Tag& tag = m_tags[line];
    if (tag.chunk != chunk || tag.operation != span.operation || tag.count != span.count)
    {
        Fill(span, chunk);
    }
    found.overflowed += span.rank == 0 ? tag.overflowed : 0;
    found.checked += span.count;
    if (!AreEqual(result, span.count, &m_right[at]))
    {
        CountFaults(span, at, result);
    }
}

[[gnu::noinline]] void
AllReduceChecker::CountFaults(const TensorSpan& span, std::size_t at, const uint32_t* result)
{
    const bool floats = !m_exact.empty();
    for (uint32_t i = 0; i < span.count; ++i, ++at)
    {
        if (floats ? std::fabs(FloatFromBits(result[i]) - m_exact[at]) <= m_bound[at]
                   : result[i] == m_right[at])
        {
            m_right[at] = result[i]; // The other workers will most likely report the same.
        }
        else if (found.wrong++ == 0)
        {
            const ElementType type = m_settings.type;
            found.firstFault =
                Concat("worker ", span.rank, " got ", FormatElement(type, result[i])) +
                Concat(" for element ", span.first + i, " of AllReduce ", span.operation) +
                ", where the sum is " +
                (floats ? FormatReal(m_exact[at]) : FormatElement(type, m_right[at]));
        }
    }
}

} // namespace ns3::innet

// SPDX-License-Identifier: GPL-2.0-only

#include "allreduce-tensors.h"

#include "allreduce-words.h"

#include "ns3/innet-error.h"
#include "ns3/innet-integer.h"
#include "ns3/innet-text.h"

#include <algorithm>

namespace ns3::innet
{

namespace
{

constexpr uint64_t FLOAT_RUN = 1024; ///< Elements that share a scale.

/// An arithmetic sequence, scrambled so that errors in a sum cannot cancel.
INNET_ALLREDUCE_VECTORISED void
Generate(uint32_t start, uint32_t step, uint32_t count, uint32_t* words)
{
    WordOctet next = start + WordOctet{0, 1, 2, 3, 4, 5, 6, 7} * step;
    if (count == WORD_BLOCK)
    {
#pragma GCC unroll 4
        for (std::size_t i = 0; i < WORD_BLOCK; i += 8, next += 8 * step)
        {
            *reinterpret_cast<WordOctet*>(words + i) = next ^ (next >> 15);
        }
        return;
    }
    const uint32_t* end = words + count;
    for (std::size_t blocks = count / WORD_BLOCK; blocks > 0; --blocks)
    {
#pragma GCC unroll 4
        for (std::size_t i = 0; i < WORD_BLOCK / 8; ++i, words += 8, next += 8 * step)
        {
            *reinterpret_cast<WordOctet*>(words) = next ^ (next >> 15);
        }
    }
    for (start = next[0]; words < end; ++words, start += step)
    {
        *words = start ^ (start >> 15);
    }
}

[[gnu::always_inline]] inline void
MakeIntegers(uint64_t seed, const TensorSpan& span, uint32_t* words)
{
    const uint64_t key = MixBits(seed + (span.operation << 20) + span.rank);
    const uint32_t step = static_cast<uint32_t>(key) | 1;
    Generate(static_cast<uint32_t>((key >> 32) + span.first * step), step, span.count, words);
}

INNET_ALLREDUCE_VECTORISED void
ScaleToFloats(float scale, uint32_t count, uint32_t* words)
{
    for (std::size_t i = 0; i < count; ++i)
    {
        words[i] = BitsOfFloat(static_cast<float>(static_cast<int32_t>(words[i])) * scale);
    }
}

} // namespace

GeneratedTensors::GeneratedTensors(ElementType type, uint64_t seed)
    : m_type(type),
      m_seed(MixBits(seed + 1))
{
}

void
GeneratedTensors::Read(const TensorSpan& span, uint32_t* words) const
{
    m_type == ElementType::FLOAT32 ? MakeFloats(span, words) : MakeIntegers(m_seed, span, words);
}

bool
GeneratedTensors::IsEndless() const
{
    return true;
}

[[gnu::noinline]] void
GeneratedTensors::MakeFloats(const TensorSpan& span, uint32_t* words) const
{
    MakeIntegers(m_seed, span, words);
    for (uint32_t done = 0; done < span.count;)
    {
        const uint64_t at = span.first + done;
        const auto count = static_cast<uint32_t>(
            std::min<uint64_t>(span.count - done, FLOAT_RUN - at % FLOAT_RUN));
        // Workers share a run's scale, as the gradients of one layer do.
        const uint64_t draw = MixBits(m_seed ^ (at / FLOAT_RUN));
        const auto exponent = static_cast<uint32_t>(127 - 31 - 16 + draw % 32);
        ScaleToFloats((draw >> 32) % 16 == 0 ? 0 : FloatFromBits(exponent << 23),
                      count,
                      words + done);
        done += count;
    }
}

StoredTensors::StoredTensors(std::vector<std::vector<uint32_t>> vectors)
    : m_vectors(std::move(vectors))
{
}

void
StoredTensors::Read(const TensorSpan& span, uint32_t* words) const
{
    if (span.rank >= m_vectors.size() || span.first + span.count > m_vectors[span.rank].size())
    {
        throw InputError(Concat("worker ", span.rank, " has no element ", span.first + span.count));
    }
    std::copy_n(m_vectors[span.rank].data() + span.first, span.count, words);
}

} // namespace ns3::innet

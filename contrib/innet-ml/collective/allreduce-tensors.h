// SPDX-License-Identifier: GPL-2.0-only

#ifndef ALLREDUCE_TENSORS_H
#define ALLREDUCE_TENSORS_H

#include "allreduce-settings.h"

#include <cstdint>
#include <vector>

namespace ns3::innet
{

/// Some neighbouring elements of one worker's vector in one AllReduce.
struct TensorSpan
{
    uint32_t rank;      ///< The worker.
    uint64_t operation; ///< Which of its AllReduces, from 0.
    uint64_t first;     ///< The first element.
    uint32_t count;     ///< How many.
};

/// The values that workers contribute. They are asked for piece by piece, and more than once.
class TensorSource
{
  public:
    virtual ~TensorSource() = default;

    /// Writes the bits of the elements to @p words.
    virtual void Read(const TensorSpan& span, uint32_t* words) const = 0;

    /// @return Whether every element, however far, has a finite value that never changes.
    virtual bool IsEndless() const
    {
        return false;
    }
};

/**
 * Values that are computed when asked for, so that a tensor of any size takes no memory. They
 * differ by seed, worker, operation and element. Integers fill all 32 bits. Floats have either
 * sign, and a scale from 2^-16 to 2^15 that changes every 1,024 elements, some of which are zero.
 */
class GeneratedTensors : public TensorSource
{
  public:
    /// @param seed Another gives other values.
    GeneratedTensors(ElementType type, uint64_t seed);

    void Read(const TensorSpan& span, uint32_t* words) const override;
    bool IsEndless() const override;

  private:
    /// Read, for floats.
    void MakeFloats(const TensorSpan& span, uint32_t* words) const;

    ElementType m_type; ///< Of the values.
    uint64_t m_seed;    ///< Mixed already.
};

/// A vector for each worker, held in memory and the same in every operation.
class StoredTensors : public TensorSource
{
  public:
    /// @param vectors The bits of the elements, by rank; all of one length.
    explicit StoredTensors(std::vector<std::vector<uint32_t>> vectors);

    void Read(const TensorSpan& span, uint32_t* words) const override;

  private:
    std::vector<std::vector<uint32_t>> m_vectors; ///< By rank.
};

} // namespace ns3::innet

#endif // ALLREDUCE_TENSORS_H

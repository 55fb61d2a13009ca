// SPDX-License-Identifier: GPL-2.0-only

#ifndef ALLREDUCE_CHECKER_H
#define ALLREDUCE_CHECKER_H

#include "allreduce-settings.h"
#include "allreduce-tensors.h"

#include <string>
#include <vector>

namespace ns3::innet
{

/**
 * How far an algorithm's float32 sum of n values may lie from the exact one, beyond the rounding
 * of the result itself: `ofLargest` x the largest magnitude that any worker has in the chunk, plus
 * `ofMagnitudes` x the sum of the n magnitudes.
 */
struct FloatTolerance
{
    double ofLargest = 0;    ///< From quantising a chunk to integers.
    double ofMagnitudes = 0; ///< From rounding partial sums.

    /// @return The tolerance of adding @p workers values in float32, in any order.
    static FloatTolerance OfAddition(uint32_t workers);
};

/// What the check of a job's results has found.
struct AllReduceFindings
{
    uint64_t checked = 0;      ///< Elements, over all workers.
    uint64_t wrong = 0;        ///< Of those.
    uint64_t overflowed = 0;   ///< Elements whose true sum the type cannot hold, at one worker.
    std::string firstFault;    ///< The first wrong element in words, or "".
    std::string firstOverflow; ///< Likewise, the first integer that overflowed.
};

/**
 * Compares results with the plain sum of the workers' values. A chunk's sum is computed for the
 * first worker that reports it and kept for a while for the others, so the cost of a result does
 * not grow with the number of workers, nor the memory with the length of the vector.
 */
class AllReduceChecker
{
  public:
    /// @param source Must outlive this object.
    AllReduceChecker(const AllReduceSettings& settings,
                     const TensorSource& source,
                     const FloatTolerance& tolerance,
                     uint64_t chunksInFlight);

    /// Checks a worker's result for chunk number @p chunk, which is @p span.
    void Check(const TensorSpan& span, uint64_t chunk, const uint32_t* result);

    AllReduceFindings found; ///< So far.

  private:
    /// What a line of the cache holds.
    struct Tag
    {
        uint64_t operation = UINT64_MAX; ///< Of the chunk.
        uint64_t chunk = 0;              ///< Its number.
        uint32_t overflowed = 0;         ///< Of its elements.
        uint32_t count = 0;              ///< Its elements.
    };

    /// Fills the line of @p chunk, which is @p span, and perhaps the next few.
    void Fill(const TensorSpan& span, uint64_t chunk);
    /// Fills the lines of @p chunks chunks from @p chunk on, which together are @p span.
    void SumIntegers(TensorSpan span, uint64_t chunk, uint32_t chunks);
    /// Fills a line. @return The sums that overflow.
    uint32_t SumFloats(TensorSpan span, std::size_t at);
    void CountFaults(const TensorSpan& span, std::size_t at, const uint32_t* result);

    AllReduceSettings m_settings;  ///< Of the job.
    const TensorSource& m_source;  ///< The workers' values.
    FloatTolerance m_tolerance;    ///< For float32.
    std::vector<Tag> m_tags;       ///< By chunk number modulo their count, a power of two.
    std::size_t m_lineMask = 0;    ///< That count, less one.
    std::vector<uint32_t> m_right; ///< A chunk a line: results known to be right.
    std::vector<double> m_exact;   ///< Likewise for floats: the sums,
    std::vector<double> m_bound;   ///< and how far from them a result may be.
};

} // namespace ns3::innet

#endif // ALLREDUCE_CHECKER_H

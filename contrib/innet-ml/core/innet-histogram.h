// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_HISTOGRAM_H
#define INNET_HISTOGRAM_H

#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

namespace ns3::innet
{

/**
 * Counts values that are not negative, such as latencies in picoseconds, in bounded memory.
 * Each power of two has 1,024 buckets, so a percentile is within 0.1% of the true one.
 * The count, mean, least and greatest are exact.
 */
class Histogram
{
  public:
    /// The values from @c low to @c high, both included.
    struct Bucket
    {
        uint64_t low;   ///< The least value that falls in it.
        uint64_t high;  ///< The greatest.
        uint64_t count; ///< How many did.
    };

    /// Counts @p value, @p times times.
    void Add(uint64_t value, uint64_t times = 1)
    {
        const unsigned shift = 63 - __builtin_clzll(value | SUBBUCKETS) - SUBBUCKET_BITS;
        const std::size_t index = shift * SUBBUCKETS + (value >> shift);
        if (index >= m_counts.size())
        {
            Grow(index);
        }
        m_counts[index] += times;
        m_count += times;
        m_sum += Wide{value} * times;
        m_min = value < m_min ? value : m_min;
        m_max = value > m_max ? value : m_max;
    }

    uint64_t GetCount() const; ///< @return How many values there are.
    double GetMean() const;    ///< @return Their mean; 0 if there are none.
    uint64_t GetMin() const;   ///< @return The least; 0 if there are none.
    uint64_t GetMax() const;   ///< @return The greatest.

    /// @return The least value that @p percent (0 to 100) of all are at or below; 0 if empty.
    double GetPercentile(double percent) const;

    /// @return The buckets that hold something, in rising order.
    std::vector<Bucket> GetBuckets() const;

    /// @return All that it holds, for Merge.
    std::vector<uint64_t> Save() const;

    /// Counts the values of another, from its Save.
    void Merge(const std::vector<uint64_t>& saved);

  private:
    __extension__ using Wide = unsigned __int128; ///< So that a sum is the same in any order.

    static constexpr unsigned SUBBUCKET_BITS = 10;                        ///< Sets the precision.
    static constexpr uint64_t SUBBUCKETS = uint64_t{1} << SUBBUCKET_BITS; ///< In a power of two.

    void Grow(std::size_t index);

    std::vector<uint64_t> m_counts;                        ///< By bucket.
    uint64_t m_count = 0;                                  ///< In all buckets.
    Wide m_sum = 0;                                        ///< Of all values.
    uint64_t m_min = std::numeric_limits<uint64_t>::max(); ///< The least value.
    uint64_t m_max = 0;                                    ///< The greatest.
};

} // namespace ns3::innet

#endif // INNET_HISTOGRAM_H

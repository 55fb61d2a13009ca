// SPDX-License-Identifier: GPL-2.0-only

#include "innet-histogram.h"

#include <algorithm>
#include <cmath>

namespace ns3::innet
{

void
Histogram::Grow(std::size_t index)
{
    m_counts.resize((index / SUBBUCKETS + 1) * SUBBUCKETS);
}

std::vector<uint64_t>
Histogram::Save() const
{
    std::vector<uint64_t> saved = m_counts;
    saved.insert(saved.end(),
                 {m_min, m_max, static_cast<uint64_t>(m_sum >> 64), static_cast<uint64_t>(m_sum)});
    return saved;
}

void
Histogram::Merge(const std::vector<uint64_t>& saved)
{
    const std::size_t buckets = saved.size() - 4;
    m_counts.resize(std::max(m_counts.size(), buckets));
    for (std::size_t index = 0; index < buckets; ++index)
    {
        m_counts[index] += saved[index];
        m_count += saved[index];
    }
    m_min = std::min(m_min, saved[buckets]);
    m_max = std::max(m_max, saved[buckets + 1]);
    m_sum += Wide{saved[buckets + 2]} << 64 | saved[buckets + 3];
}

uint64_t
Histogram::GetCount() const
{
    return m_count;
}

double
Histogram::GetMean() const
{
    return m_count == 0 ? 0 : static_cast<double>(m_sum) / static_cast<double>(m_count);
}

uint64_t
Histogram::GetMin() const
{
    return m_count == 0 ? 0 : m_min;
}

uint64_t
Histogram::GetMax() const
{
    return m_max;
}

double
Histogram::GetPercentile(double percent) const
{
    // The small term keeps 99% of 100 values at the 99th, whatever the rounding of the product.
    const double rank = std::ceil(percent / 100 * static_cast<double>(m_count) - 1e-9);
    if (rank <= 1 || rank >= static_cast<double>(m_count))
    {
        return static_cast<double>(rank <= 1 ? GetMin() : m_max);
    }
    uint64_t seen = 0;
    for (const Bucket& bucket : GetBuckets())
    {
        seen += bucket.count;
        if (static_cast<double>(seen) >= rank)
        {
            return (static_cast<double>(bucket.low) + static_cast<double>(bucket.high)) / 2;
        }
    }
    return static_cast<double>(m_max);
}

std::vector<Histogram::Bucket>
Histogram::GetBuckets() const
{
    std::vector<Bucket> buckets;
    for (std::size_t index = 0; index < m_counts.size(); ++index)
    {
        if (m_counts[index] != 0)
        {
            const uint64_t shift = std::max<uint64_t>(index / SUBBUCKETS, 1) - 1;
            const uint64_t low = (index - shift * SUBBUCKETS) << shift;
            const uint64_t high = low + ((uint64_t{1} << shift) - 1);
            buckets.push_back({std::max(low, m_min), std::min(high, m_max), m_counts[index]});
        }
    }
    return buckets;
}

} // namespace ns3::innet

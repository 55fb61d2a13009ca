// SPDX-License-Identifier: GPL-2.0-only

#include "net-queue-history.h"

namespace ns3::innet
{

void
QueueHistory::Reach(Picoseconds instant)
{
    constexpr Picoseconds MOST_BINS = 1024;
    for (; instant / m_width >= MOST_BINS; m_width *= 2)
    {
        std::vector<Bin> wider((m_bins.size() + 1) / 2);
        for (std::size_t i = 0; i < m_bins.size(); ++i)
        {
            wider[i / 2].peakBytes = std::max(wider[i / 2].peakBytes, m_bins[i].peakBytes);
            wider[i / 2].paused += m_bins[i].paused;
        }
        m_bins = std::move(wider);
    }
    m_recent = instant / m_width;
    m_recentStart = instant - instant % m_width;
    m_recentEnd = m_recentStart + m_width;
    m_bins.resize(std::max(m_bins.size(), m_recent + 1));
}

void
QueueHistory::SpreadDepth(Picoseconds from, Picoseconds to, uint64_t bytes)
{
    Reach(to);
    for (std::size_t i = from / m_width; i <= m_recent; ++i)
    {
        m_bins[i].peakBytes = std::max(m_bins[i].peakBytes, bytes);
    }
}

void
QueueHistory::NotePause(Picoseconds from, Picoseconds to)
{
    Reach(to);
    for (Picoseconds start = from - from % m_width; start < to; start += m_width)
    {
        m_bins[start / m_width].paused += std::min(to, start + m_width) - std::max(from, start);
    }
}

const std::vector<QueueHistory::Bin>&
QueueHistory::GetBins() const
{
    return m_bins;
}

Picoseconds
QueueHistory::GetWidth() const
{
    return m_width;
}

} // namespace ns3::innet

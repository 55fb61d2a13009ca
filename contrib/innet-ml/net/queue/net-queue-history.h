// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_NET_QUEUE_HISTORY_H
#define INNET_NET_QUEUE_HISTORY_H

#include "ns3/innet-quantity.h"

#include <algorithm>
#include <vector>

namespace ns3::innet
{

/**
 * Depths and pauses of many ports over time, in at most 1,024 bins whose width doubles as the run
 * goes on. Ports report their changes, so it needs no event and misses no peak.
 */
class QueueHistory
{
  public:
    /// One stretch of time.
    struct Bin
    {
        uint64_t peakBytes = 0; ///< the most that waited at any one port
        Picoseconds paused = 0; ///< the time for which ports were paused, summed over them
    };

    /// Notes that @p bytes waited at a port from @p from to @p to.
    void NoteDepth(Picoseconds from, Picoseconds to, uint64_t bytes)
    {
        if (from >= m_recentStart && to < m_recentEnd)
        {
            m_bins[m_recent].peakBytes = std::max(m_bins[m_recent].peakBytes, bytes);
        }
        else
        {
            SpreadDepth(from, to, bytes);
        }
    }

    /// Notes that a port was paused from @p from to @p to.
    void NotePause(Picoseconds from, Picoseconds to);

    /// @return the bins, from time 0 to the last that has anything
    const std::vector<Bin>& GetBins() const;
    /// @return the width of each
    Picoseconds GetWidth() const;

  private:
    /// NoteDepth() for a stretch that is not within the recent bin.
    void SpreadDepth(Picoseconds from, Picoseconds to, uint64_t bytes);
    /// Makes the bin of @p instant exist, and the recent one.
    void Reach(Picoseconds instant);

    Picoseconds m_recentStart = 0;     ///< of the bin that was reached last
    Picoseconds m_recentEnd = 0;       ///< likewise
    std::size_t m_recent = 0;          ///< its index
    std::vector<Bin> m_bins;           ///< from time 0
    Picoseconds m_width = MICROSECOND; ///< of each
};

} // namespace ns3::innet

#endif // INNET_NET_QUEUE_HISTORY_H

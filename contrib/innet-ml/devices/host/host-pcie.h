// SPDX-License-Identifier: GPL-2.0-only

#ifndef HOST_PCIE_H
#define HOST_PCIE_H

#include "ns3/innet-quantity.h"

#include <algorithm>

namespace ns3::innet
{

/// One direction of a PCIe link: transfers take turns, and each then takes a fixed latency.
class PcieLink
{
  public:
    /// @param latency of the smallest transfer @param bitsPerSecond what the payload moves at
    PcieLink(Picoseconds latency, uint64_t bitsPerSecond)
        : m_latency(latency),
          m_byteTime(8.0 * SECOND / static_cast<double>(bitsPerSecond))
    {
    }

    /// @return how long @p bytes take when the link is idle
    Picoseconds GetTransferTime(uint64_t bytes) const
    {
        return m_latency + static_cast<Picoseconds>(m_byteTime * static_cast<double>(bytes));
    }

    /// Start to move @p bytes at @p now, behind earlier transfers. @return when they arrive
    Picoseconds Transfer(Picoseconds now, uint64_t bytes)
    {
        const Picoseconds arrival = std::max(now, m_free) + GetTransferTime(bytes);
        m_free = arrival - m_latency;
        return arrival;
    }

  private:
    Picoseconds m_latency; ///< Fixed part.
    double m_byteTime;     ///< Picoseconds per byte.
    Picoseconds m_free{0}; ///< When the last transfer has been put on the link.
};

} // namespace ns3::innet

#endif // HOST_PCIE_H

// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_NET_SHARED_BUFFER_H
#define INNET_NET_SHARED_BUFFER_H

#include "ns3/innet-quantity.h"

#include <cstdint>
#include <vector>

namespace ns3::innet
{

class TransmitQueue;

/**
 * Packet memory that the transmit queues of a switch share; see FramePort::SetSharedBuffer.
 *
 * A frame is admitted if it fits, and if its queue holds less than `alpha` times the free memory
 * (Choudhury and Hahne's dynamic threshold). It holds its bytes until its transmission begins. No
 * event marks that moment: memory is reclaimed only when the buffer looks full or is inspected.
 */
class SharedBuffer
{
  public:
    /**
     * @param capacity the memory in bytes
     * @param alpha the dynamic threshold; 0 lets one queue take everything
     */
    explicit SharedBuffer(uint64_t capacity, double alpha = 0);

    /// @return the bytes in use at @p instant, which is no earlier than that of the last Send()
    uint64_t GetUsed(Picoseconds instant);

    /// @return whether, with @p used bytes taken, a queue of @p queued may take @p bytes more
    static bool Admits(uint64_t capacity,
                       double alpha,
                       uint64_t used,
                       uint64_t queued,
                       uint32_t bytes)
    {
        return used + bytes <= capacity &&
               (alpha == 0 ||
                static_cast<double>(queued) < alpha * static_cast<double>(capacity - used));
    }

  private:
    friend class TransmitQueue;

    /// @return whether a queue of @p queued bytes may take @p bytes more, going by m_used
    bool HasRoom(uint64_t queued, uint32_t bytes) const
    {
        return Admits(m_capacity, m_alpha, m_used, queued, bytes);
    }

    uint64_t m_capacity;                  ///< the memory in bytes
    double m_alpha;                       ///< the dynamic threshold, or 0
    uint64_t m_used = 0;                  ///< bytes not yet reclaimed: at least those in use
    std::vector<TransmitQueue*> m_queues; ///< the queues that draw on it
};

} // namespace ns3::innet

#endif // INNET_NET_SHARED_BUFFER_H

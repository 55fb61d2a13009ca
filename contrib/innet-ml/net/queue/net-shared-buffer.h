// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_NET_SHARED_BUFFER_H
#define INNET_NET_SHARED_BUFFER_H

#include "ns3/innet-quantity.h"

#include <cstdint>
#include <vector>

namespace ns3::innet
{

class FifoQueue;

/**
 * Packet memory that the transmit queues of a switch share; see FramePort::SetSharedBuffer, and
 * BufferAccounts for queues with classes.
 *
 * A frame is admitted if it fits, and if its queue holds less than `alpha` times the free memory
 * (Choudhury and Hahne's dynamic threshold). It holds its bytes until its transmission begins. In
 * a FifoQueue no event marks that moment, so memory is reclaimed only when the buffer looks full or
 * is inspected.
 */
class SharedBuffer
{
  public:
    /**
     * @param capacity the memory in bytes
     * @param alpha the dynamic threshold; 0 lets one queue take everything
     */
    explicit SharedBuffer(uint64_t capacity, double alpha = 0)
        : m_capacity(capacity),
          m_alpha(alpha)
    {
    }

    /// @return the bytes in use at @p instant, which is no earlier than that of the last Send()
    uint64_t GetUsed(Picoseconds instant);

    /// Sets the memory in bytes.
    void SetCapacity(uint64_t capacity)
    {
        m_capacity = capacity;
    }

  private:
    friend class BufferAccounts;
    friend class FifoQueue;

    /// As HasRoom(), but exact at @p instant.
    bool Admits(uint64_t queued, uint32_t bytes, Picoseconds instant)
    {
        if (!HasRoom(queued, bytes))
        {
            GetUsed(instant);
        }
        return HasRoom(queued, bytes);
    }

    /// @return whether a queue of @p queued bytes may take @p bytes more, going by m_used
    bool HasRoom(uint64_t queued, uint32_t bytes) const
    {
        return m_used + bytes <= m_capacity &&
               (m_alpha == 0 ||
                static_cast<double>(queued) < m_alpha * static_cast<double>(m_capacity - m_used));
    }

    uint64_t m_capacity;              ///< the memory in bytes
    double m_alpha;                   ///< the dynamic threshold, or 0
    uint64_t m_used = 0;              ///< bytes not yet reclaimed: at least those in use
    std::vector<FifoQueue*> m_queues; ///< those of its queues that may count a frame
};

} // namespace ns3::innet

#endif // INNET_NET_SHARED_BUFFER_H

// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_NET_TRANSMIT_QUEUE_H
#define INNET_NET_TRANSMIT_QUEUE_H

#include "net-shared-buffer.h"

#include "ns3/net-counters.h"
#include "ns3/net-framing.h"

#include <memory>
#include <optional>

namespace ns3::innet
{

/**
 * What waits for one link, with the account of its memory and the rule of admission: a frame that
 * can start at once needs no room, and any other must fit the shared buffer, or else the limit.
 *
 * FifoQueue fixes a frame's departure when it enters, and ClassQueue when the link falls free. Both
 * are final, so that their owners' calls are direct.
 */
class TransmitQueue
{
  public:
    TransmitQueue() = default;
    TransmitQueue(const TransmitQueue&) = delete;
    TransmitQueue& operator=(const TransmitQueue&) = delete;
    virtual ~TransmitQueue();

    /// Drains at @p rate bits a second, or in no time if that is 0.
    void SetRate(uint64_t rate);
    /// Lets @p limit bytes wait if @p inBytes, or else as many frames; not with a shared buffer.
    void SetLimit(uint32_t limit, bool inBytes);
    /// Draws on @p buffer from now on, or on none if it is null.
    void SetSharedBuffer(std::shared_ptr<SharedBuffer> buffer);

    /// @return why a frame of @p bytes bytes cannot enter at @p instant, if it cannot
    virtual std::optional<LinkDrop> Refusal(uint32_t bytes,
                                            Picoseconds instant,
                                            uint32_t priority) = 0;
    /// Stops counting the frames that have started by @p instant. @return what still waits
    virtual QueueDepth GetDepth(Picoseconds instant) = 0;

  protected:
    /// As Refusal(), given whether the frame @p waits.
    std::optional<LinkDrop> RefusalIf(bool waits, uint32_t bytes, Picoseconds instant)
    {
        return !waits || HasRoom(bytes) ? std::nullopt : RefusalAfterReclaim(bytes, instant);
    }

    /// Counts one more frame, of @p bytes bytes.
    void Hold(uint32_t bytes)
    {
        ++m_held;
        m_bytes += bytes;
        if (m_shared)
        {
            m_shared->m_used += bytes;
        }
    }

    /// Stops counting a frame of @p bytes bytes.
    void Release(uint32_t bytes)
    {
        ++m_released;
        m_bytes -= bytes;
        if (m_shared)
        {
            m_shared->m_used -= bytes;
        }
    }

    Serializer m_serializer; ///< bytes to time
    uint32_t m_held = 0;     ///< frames ever counted; it wraps
    uint32_t m_released = 0; ///< those of them no longer counted
    uint64_t m_bytes = 0;    ///< the length of the others

  private:
    /// @return whether @p bytes more fit, going by the frames still counted
    bool HasRoom(uint32_t bytes) const
    {
        return m_shared    ? m_shared->HasRoom(m_bytes, bytes)
               : m_inBytes ? m_bytes + bytes <= m_limit
                           : m_held - m_released < m_limit;
    }

    /// The exact part of Refusal(), for a queue that looks full.
    std::optional<LinkDrop> RefusalAfterReclaim(uint32_t bytes, Picoseconds instant);

    std::shared_ptr<SharedBuffer> m_shared; ///< the switch's memory, or null
    uint32_t m_limit = UINT32_MAX;          ///< on what waits
    bool m_inBytes = false;                 ///< whether the limit counts bytes, or frames
};

} // namespace ns3::innet

#endif // INNET_NET_TRANSMIT_QUEUE_H

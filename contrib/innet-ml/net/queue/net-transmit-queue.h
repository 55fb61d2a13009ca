// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_NET_TRANSMIT_QUEUE_H
#define INNET_NET_TRANSMIT_QUEUE_H

#include "net-shared-buffer.h"

#include "ns3/net-counters.h"
#include "ns3/net-frame.h"
#include "ns3/net-pool.h"

#include <limits>
#include <memory>
#include <optional>
#include <vector>

namespace ns3::innet
{

/// The state of a transmit queue at some instant.
struct QueueDepth
{
    uint32_t frames = 0;  ///< frames whose transmission has not begun
    uint64_t bytes = 0;   ///< their length, from destination address to FCS
    Picoseconds wait = 0; ///< how long a frame added at that instant would wait
};

/**
 * The frames of one direction of a link, queued or in flight, in one ring.
 *
 * Each frame's times are known when it is added, so nothing happens when it leaves the queue for
 * the wire. The ring is `[head, waiting)`, known to be on the wire, then `[waiting, tail)`, which
 * count against the limits until Reclaim() finds that their transmission has begun.
 */
class TransmitQueue
{
  public:
    /// A frame and its times.
    struct alignas(32) Entry
    {
        Frame frame;             ///< the frame
        Picoseconds start = 0;   ///< when its transmission begins
        Picoseconds arrival = 0; ///< when the far end has it
        uint32_t bytes = 0;      ///< its length with the FCS
    };

    TransmitQueue() = default;
    TransmitQueue(const TransmitQueue&) = delete;
    TransmitQueue& operator=(const TransmitQueue&) = delete;
    ~TransmitQueue();

    /// Limits the waiting frames in number and in bytes; neither applies with a shared buffer.
    void SetLimits(uint32_t frames, uint64_t bytes);
    /// Draws on @p buffer from now on, or on none if it is null.
    void SetSharedBuffer(std::shared_ptr<SharedBuffer> buffer);

    /// @return why a frame of @p bytes bytes cannot wait here from @p instant, if it cannot
    std::optional<LinkDrop> Refusal(uint32_t bytes, Picoseconds instant)
    {
        return HasRoom(bytes) ? std::nullopt : RefusalAfterReclaim(bytes, instant);
    }

    /// Adds a frame, whose times are no earlier than those of the last.
    void Push(Frame frame, Picoseconds start, Picoseconds arrival, uint32_t bytes)
    {
        if (m_tail - m_head == m_capacity)
        {
            Grow();
        }
        At(m_tail++) = {std::move(frame), start, arrival, bytes};
        __builtin_prefetch(&At(m_tail + 1), 1);
        m_waitingBytes += bytes;
        if (m_shared)
        {
            m_shared->m_used += bytes;
        }
    }

    /// Removes the oldest frame. @return it
    Frame Pop()
    {
        if (m_waiting == m_head)
        {
            ReleaseOne();
        }
        return std::move(At(m_head++).frame);
    }

    /// @return whether nothing is queued or in flight
    bool IsEmpty() const
    {
        return m_head == m_tail;
    }

    /// @return the oldest frame
    const Entry& Front()
    {
        return At(m_head);
    }

    /// Asks the processor for the entries that Pop() is about to use.
    [[gnu::always_inline]] void PrefetchFront() const
    {
        __builtin_prefetch(m_ring.data() + (m_head & (m_capacity - 1)));
        __builtin_prefetch(m_ring.data() + ((m_head + 1) & (m_capacity - 1)));
    }

    /// Asks the processor for the entry that Push() will use.
    [[gnu::always_inline]] void PrefetchBack() const
    {
        __builtin_prefetch(m_ring.data() + (m_tail & (m_capacity - 1)), 1);
    }

    /// Stops counting the frames whose transmission has begun by @p instant.
    void Reclaim(Picoseconds instant);
    /// @return the frames and bytes that wait at @p instant
    QueueDepth GetDepth(Picoseconds instant);
    /// Discards every frame.
    void Clear();

  private:
    /// Storage for the entries.
    using Ring = std::vector<Entry, PacketPoolAllocator<Entry>>;

    /// @return the entry at position @p index
    Entry& At(uint32_t index)
    {
        return m_ring[index & (m_capacity - 1)];
    }

    /// @return whether @p bytes more fit, going by the frames not yet reclaimed
    bool HasRoom(uint32_t bytes) const
    {
        return m_shared ? m_shared->HasRoom(m_waitingBytes, bytes)
                        : m_tail - m_waiting < m_maxFrames && m_waitingBytes + bytes <= m_maxBytes;
    }

    /// Stops counting the oldest waiting frame.
    void ReleaseOne()
    {
        const uint32_t bytes = At(m_waiting++).bytes;
        m_waitingBytes -= bytes;
        if (m_shared)
        {
            m_shared->m_used -= bytes;
        }
    }

    /// The exact part of Refusal(), for a queue that looks full.
    std::optional<LinkDrop> RefusalAfterReclaim(uint32_t bytes, Picoseconds instant);
    /// Doubles the ring.
    void Grow();

    uint32_t m_head = 0;                    ///< position of the oldest frame; positions wrap
    uint32_t m_waiting = 0;                 ///< position of the oldest frame not yet reclaimed
    uint32_t m_tail = 0;                    ///< position of the next frame
    uint32_t m_capacity = 0;                ///< entries in the ring, a power of two
    uint64_t m_waitingBytes = 0;            ///< bytes in [waiting, tail)
    std::shared_ptr<SharedBuffer> m_shared; ///< the switch's memory, or null
    Ring m_ring;                            ///< the entries
    uint64_t m_maxBytes = std::numeric_limits<uint64_t>::max();  ///< limit on waiting bytes
    uint32_t m_maxFrames = std::numeric_limits<uint32_t>::max(); ///< limit on waiting frames
};

} // namespace ns3::innet

#endif // INNET_NET_TRANSMIT_QUEUE_H

// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_NET_FIFO_QUEUE_H
#define INNET_NET_FIFO_QUEUE_H

#include "net-transmit-queue.h"

#include "ns3/net-frame.h"
#include "ns3/net-pool.h"

namespace ns3::innet
{

/**
 * The frames of one direction of a link, queued or in flight, in one ring.
 *
 * Each frame's times are known when it is added, so nothing happens when it leaves the queue for
 * the wire. The ring is `[head, released)`, known to be on the wire, then `[released, held)`, which
 * count against the limit until GetDepth() finds that their transmission has begun.
 */
class FifoQueue final : public TransmitQueue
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

    /// A frame's time on the link.
    struct Booking
    {
        Picoseconds start; ///< of its preamble
        Picoseconds end;   ///< of its FCS
        Picoseconds free;  ///< the end of the gap behind it
    };

    std::optional<LinkDrop> Refusal(uint32_t bytes,
                                    Picoseconds instant,
                                    uint32_t /* priority */) override
    {
        return RefusalIf(m_busyUntil > instant, bytes, instant);
    }

    QueueDepth GetDepth(Picoseconds instant) override
    {
        while (m_released != m_held && At(m_released).start <= instant)
        {
            Release(At(m_released).bytes);
        }
        return {m_held - m_released, m_bytes, std::max<Picoseconds>(m_busyUntil - instant, 0)};
    }

    /// Takes the link's first free time from @p instant on, for a frame of @p bytes bytes.
    Booking Book(uint32_t bytes, Picoseconds instant)
    {
        const Picoseconds start = std::max(instant, m_busyUntil);
        const Picoseconds end = start + m_serializer.Take(PREAMBLE_BYTES + bytes);
        m_busyUntil = end + m_serializer.Take(INTERFRAME_GAP_BYTES);
        return {start, end, m_busyUntil};
    }

    /// Adds the frame that was booked last.
    void Push(Frame frame, Picoseconds start, Picoseconds arrival, uint32_t bytes)
    {
        if (m_held - m_head == m_capacity)
        {
            Grow();
        }
        At(m_held) = {std::move(frame), start, arrival, bytes};
        Hold(bytes);
        __builtin_prefetch(&At(m_held + 1), 1);
    }

    /// Removes the oldest frame. @return it
    Frame Pop()
    {
        if (m_released == m_head)
        {
            Release(At(m_head).bytes);
        }
        return std::move(At(m_head++).frame);
    }

    /// @return whether nothing is queued or in flight
    bool IsEmpty() const
    {
        return m_head == m_held;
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
        __builtin_prefetch(m_ring.data() + (m_held & (m_capacity - 1)), 1);
    }

  private:
    /// Storage for the entries.
    using Ring = std::vector<Entry, PacketPoolAllocator<Entry>>;

    /// @return the entry at position @p index
    Entry& At(uint32_t index)
    {
        return m_ring[index & (m_capacity - 1)];
    }

    /// Doubles the ring.
    [[gnu::noinline]] void Grow()
    {
        constexpr uint32_t FIRST_CAPACITY = 8;
        const uint32_t capacity = std::max(FIRST_CAPACITY, 2 * m_capacity);
        Ring ring(capacity);
        for (uint32_t index = m_head; index != m_held; ++index)
        {
            ring[index & (capacity - 1)] = std::move(At(index));
        }
        m_ring = std::move(ring);
        m_capacity = capacity;
    }

    uint32_t m_head = 0;         ///< position of the oldest frame; positions wrap
    uint32_t m_capacity = 0;     ///< entries in the ring, a power of two
    Picoseconds m_busyUntil = 0; ///< the end of the last frame's gap
    Ring m_ring;                 ///< the entries
};

} // namespace ns3::innet

#endif // INNET_NET_FIFO_QUEUE_H

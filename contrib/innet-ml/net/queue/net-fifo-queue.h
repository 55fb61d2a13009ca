// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_NET_FIFO_QUEUE_H
#define INNET_NET_FIFO_QUEUE_H

#include "net-ring.h"
#include "net-shared-buffer.h"

#include "ns3/net-counters.h"
#include "ns3/net-frame.h"
#include "ns3/net-framing.h"

#include <memory>
#include <optional>

namespace ns3::innet
{

/**
 * The frames of one direction of a link, queued or in flight, in one ring. A frame that can start
 * at once needs no room, and any other must fit the shared buffer, or else the limit.
 *
 * Each frame's times are known when it is added, so nothing happens when it leaves the queue for
 * the wire. The last frames of the ring count against the limit until GetDepth() finds that their
 * transmission has begun. A ClassQueue before it lets later arrivals act on a frame.
 */
class FifoQueue
{
  public:
    /// A frame and its times.
    struct alignas(32) Entry
    {
        Frame frame;             ///< the frame; empty if it is only promised
        Picoseconds start;       ///< when its transmission begins
        Picoseconds arrival;     ///< when the far end has it
        uint32_t bytes : 18;     ///< its length with the FCS
        uint32_t followers : 14; ///< like promises, with the next tokens, that follow back to back
        uint32_t token;          ///< from which a promised frame is made
    };

    /// A frame's time on the link.
    struct Booking
    {
        Picoseconds start; ///< of its preamble
        Picoseconds end;   ///< of its FCS
        Picoseconds free;  ///< the end of the gap behind it
    };

    FifoQueue() = default;
    FifoQueue(const FifoQueue&) = delete;
    FifoQueue& operator=(const FifoQueue&) = delete;
    ~FifoQueue();

    /// Drains at @p rate bits a second, or in no time if that is 0.
    void SetRate(uint64_t rate);
    /// Lets @p limit bytes wait if @p inBytes, or else as many frames; not with a shared buffer.
    void SetLimit(uint32_t limit, bool inBytes);
    /// Draws on @p buffer from now on, or on none if it is null.
    void SetSharedBuffer(std::shared_ptr<SharedBuffer> buffer);

    /// @return why a frame of @p bytes bytes cannot enter at @p instant, if it cannot
    std::optional<LinkDrop> Refusal(uint32_t bytes, Picoseconds instant)
    {
        return m_busyUntil <= instant || HasRoom(bytes) ? std::nullopt
                                                        : RefusalAfterReclaim(bytes, instant);
    }

    /// Stops counting the frames that have started by @p instant. @return what still waits
    QueueDepth GetDepth(Picoseconds instant)
    {
        if (m_trains != Trains::NEVER)
        {
            SplitTrains();
            m_trains = Trains::NEVER;
        }
        while (m_counted > 0 && m_ring[m_ring.Size() - m_counted].start <= instant)
        {
            Release(m_ring[m_ring.Size() - m_counted].bytes);
        }
        return {m_counted, m_bytes, std::max<Picoseconds>(m_busyUntil - instant, 0)};
    }

    /// @return whether a frame of @p bytes bytes can enter at @p instant with nothing to do first
    bool IsReadyFor(uint32_t bytes, Picoseconds instant) const
    {
        return (m_busyUntil <= instant || HasRoom(bytes)) && !m_ring.IsFull() &&
               (!m_shared || m_isListed);
    }

    /// Takes the link's first free time from @p instant on, for a frame of @p bytes bytes.
    Booking Book(uint32_t bytes, Picoseconds instant)
    {
        const Picoseconds start = std::max(instant, m_busyUntil);
        if (m_serializer.IsExact())
        {
            m_busyUntil = start + GetPeriod(bytes);
            return {start, m_busyUntil - m_serializer.GetWhole(INTERFRAME_GAP_BYTES), m_busyUntil};
        }
        const Picoseconds end = start + m_serializer.Take(PREAMBLE_BYTES + bytes);
        m_busyUntil = end + m_serializer.Take(INTERFRAME_GAP_BYTES);
        return {start, end, m_busyUntil};
    }

    /// Adds the frame that was booked last.
    void Push(Frame frame,
              Picoseconds start,
              Picoseconds arrival,
              uint32_t bytes,
              uint32_t token = 0)
    {
        m_ring.Push({std::move(frame), start, arrival, bytes, 0, token});
        Count(bytes);
        m_ring.Prefetch<true>(m_ring.Size() + 3);
    }

    /// @return whether the promise of @p token, if booked at @p instant, would follow the last
    ///         entry in all
    bool ContinuesTrain(uint32_t bytes, uint32_t token, Picoseconds instant) const
    {
        constexpr uint32_t MOST_FOLLOWERS = (1 << 14) - 1;
        if (m_trains == Trains::NEVER || IsEmpty() || !m_serializer.IsExact())
        {
            return false;
        }
        const Entry& last = m_ring[m_ring.Size() - 1];
        const uint32_t length = last.followers + 1;
        return !last.frame && last.bytes == bytes && length <= MOST_FOLLOWERS &&
               last.token + length == token &&
               last.start + length * GetPeriod(bytes) == std::max(instant, m_busyUntil);
    }

    /// Adds the promise that was booked last to the last entry, whose train it continues.
    void ExtendTrain(uint32_t bytes)
    {
        ++m_ring[m_ring.Size() - 1].followers;
        m_trains = Trains::SOME;
        Count(bytes);
    }

    /// Removes the first promise of @p front, the oldest entry, which has followers.
    void ShortenTrain(Entry& front)
    {
        const uint32_t bytes = front.bytes;
        const Picoseconds period = GetPeriod(bytes);
        front.start += period;
        front.arrival += period;
        ++front.token;
        --front.followers;
        Release(bytes);
    }

    /// Gives each promise an entry of its own.
    void SplitTrains();

    /// Removes the oldest frame. @return it
    Frame Pop()
    {
        Frame frame = std::move(m_ring[0].frame);
        Discard();
        return frame;
    }

    /// Removes the oldest entry, whose frame has been taken.
    void Discard()
    {
        if (m_counted >= m_ring.Size())
        {
            Release(m_ring[0].bytes);
        }
        m_ring.Skip();
    }

    /// @return whether nothing is queued or in flight
    bool IsEmpty() const
    {
        return m_ring.Size() == 0;
    }

    /// @return the number of entries
    uint32_t Size() const
    {
        return m_ring.Size();
    }

    /// @return the frame that has @p index others before it
    Entry& operator[](uint32_t index)
    {
        return m_ring[index];
    }

    /// @return the oldest frame
    const Entry& Front() const
    {
        return m_ring[0];
    }

    /// Asks the processor for the entry that Pop() will use after @p index others.
    [[gnu::always_inline]] void PrefetchFront(uint32_t index = 0) const
    {
        m_ring.Prefetch(index);
    }

    /// Asks the processor for the entry that Push() will use.
    [[gnu::always_inline]] void PrefetchBack() const
    {
        m_ring.Prefetch<true>(m_ring.Size());
    }

  private:
    friend class SharedBuffer;

    /// Whether entries have followers. They can only while every frame is counted.
    enum class Trains : uint8_t
    {
        NONE,
        SOME,
        NEVER
    };

    /// @return the time from one start to the next, of frames of @p bytes bytes, if it is exact
    Picoseconds GetPeriod(uint32_t bytes) const
    {
        return m_serializer.GetWhole(PREAMBLE_BYTES + bytes + INTERFRAME_GAP_BYTES);
    }

    /// Starts counting a frame of @p bytes bytes.
    void Count(uint32_t bytes)
    {
        ++m_counted;
        m_bytes += bytes;
        if (m_shared)
        {
            m_shared->m_used += bytes;
            if (!m_isListed)
            {
                List();
            }
        }
    }

    /// Joins the queues that the shared buffer looks at.
    void List();

    /// @return whether @p bytes more fit, going by the frames still counted
    bool HasRoom(uint32_t bytes) const
    {
        return m_shared    ? m_shared->HasRoom(m_bytes, bytes)
               : m_inBytes ? m_bytes + bytes <= m_limit
                           : m_counted < m_limit;
    }

    /// Stops counting a frame of @p bytes bytes.
    void Release(uint32_t bytes)
    {
        --m_counted;
        m_bytes -= bytes;
        if (m_shared)
        {
            m_shared->m_used -= bytes;
        }
    }

    /// The exact part of Refusal(), for a queue that looks full.
    std::optional<LinkDrop> RefusalAfterReclaim(uint32_t bytes, Picoseconds instant);

    Serializer m_serializer;                ///< bytes to time
    uint64_t m_bytes = 0;                   ///< the length of the frames that are counted
    uint32_t m_counted = 0;                 ///< frames at the ring's end, not known to have started
    uint32_t m_limit = UINT32_MAX;          ///< on what waits
    std::shared_ptr<SharedBuffer> m_shared; ///< the switch's memory, or null
    Picoseconds m_busyUntil = 0;            ///< the end of the last frame's gap
    Ring<Entry> m_ring;                     ///< the frames
    bool m_inBytes = false;                 ///< whether the limit counts bytes, or frames
    bool m_isListed = false;                ///< whether it is among the shared buffer's queues
    Trains m_trains = Trains::NONE;         ///< whether an entry may stand for several frames
};

} // namespace ns3::innet

#endif // INNET_NET_FIFO_QUEUE_H

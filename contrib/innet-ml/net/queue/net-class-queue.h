// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_NET_CLASS_QUEUE_H
#define INNET_NET_CLASS_QUEUE_H

#include "net-transmit-queue.h"

#include "ns3/net-schedule.h"

#include <array>
#include <deque>
#include <functional>

namespace ns3::innet
{

/**
 * A queue that chooses the next frame when its link falls free: the oldest of the highest class
 * that has one due. That costs an event a frame, but what arrives later can still act on a frame.
 *
 * An `Item` is a frame, or what will become one. Keep the queue in a `shared_ptr`: its events lapse
 * with it.
 */
template <typename Item>
class ClassQueue final : public TransmitQueue, public std::enable_shared_from_this<ClassQueue<Item>>
{
  public:
    static constexpr uint32_t CLASSES = 8; ///< as IEEE 802.1Q has priorities

    /// An item and its stay.
    struct Entry
    {
        Item item;            ///< the owner's
        uint32_t bytes;       ///< its length with the FCS
        Picoseconds enqueued; ///< when it entered
        Picoseconds due;      ///< when its class's rate lets it leave
        uint32_t ahead;       ///< the items that it found in its class
    };

    /// Sends an item that leaves `now`, before `behind` of its class. @return the Frame's size, or
    /// 0
    using Sender = std::function<uint32_t(Entry& entry, Picoseconds now, uint32_t behind)>;

    /// Makes a queue whose classes have no limits of their own.
    explicit ClassQueue(Sender sender)
        : m_sender(std::move(sender))
    {
    }

    /// Lets @p depth items of @p priority wait, and leave at least @p interval apart.
    void LimitClass(uint32_t priority, uint32_t depth, Picoseconds interval)
    {
        m_classes[priority].depth = depth;
        m_classes[priority].interval = interval;
    }

    std::optional<LinkDrop> Refusal(uint32_t bytes, Picoseconds instant, uint32_t priority) override
    {
        const Class& own = m_classes[priority];
        return own.entries.size() >= own.depth
                   ? LinkDrop::QUEUE
                   : RefusalIf(m_busy || own.Due(instant) > instant, bytes, instant);
    }

    QueueDepth GetDepth(Picoseconds /* instant */) override
    {
        return {m_held - m_released, m_bytes, 0};
    }

    /// Adds an item that Refusal() has admitted. @p now is the present, exactly.
    void Push(Item item, uint32_t bytes, Picoseconds now, uint32_t priority)
    {
        Class& own = m_classes[priority];
        const Picoseconds due = own.Due(now);
        const auto ahead = static_cast<uint32_t>(own.entries.size());
        own.nextDue = due + own.interval;
        own.entries.push_back({std::move(item), bytes, now, due, ahead});
        Hold(bytes);
        due > now ? ServeAt(due, false) : Serve(now);
    }

  private:
    /// The items of one priority.
    struct Class
    {
        std::deque<Entry> entries;   ///< oldest first
        uint32_t depth = UINT32_MAX; ///< the most that may wait
        Picoseconds interval = 0;    ///< the least time between two
        Picoseconds nextDue = 0;     ///< when one more may leave

        /// @return when an item that enters at @p instant may leave
        Picoseconds Due(Picoseconds instant) const
        {
            // Without a rate at once, also if a coarse clock has reordered the events.
            return interval > 0 ? std::max(instant, nextDue) : 0;
        }
    };

    /// Starts the first item that is due at @p now, if the link is free.
    void Serve(Picoseconds now)
    {
        if (m_busy)
        {
            return;
        }
        // On a clock coarser than picoseconds, one may have fallen due earlier in this very step.
        const Picoseconds clock = std::max(now, Simulator::Now().GetPicoSeconds());
        const auto chosen = std::find_if(m_classes.rbegin(), m_classes.rend(), [&](const Class& c) {
            return !c.entries.empty() && c.entries.front().due <= clock;
        });
        if (chosen == m_classes.rend())
        {
            return;
        }
        m_busy = true;
        Entry entry = std::move(chosen->entries.front());
        chosen->entries.pop_front();
        Release(entry.bytes);
        const Picoseconds start = std::max({now, entry.enqueued, entry.due});
        const uint32_t sent = m_sender(entry, start, chosen->entries.size());
        ServeAt(start + (sent > 0 ? m_serializer.Take(WireBytes(sent)) : 0), true);
    }

    /// Calls Serve() at @p instant; if @p frees, that is when the present frame has gone.
    void ServeAt(Picoseconds instant, bool frees)
    {
        ScheduleAt(instant, [self = this->weak_from_this(), instant, frees] {
            if (const auto queue = self.lock())
            {
                queue->m_busy = queue->m_busy && !frees;
                queue->Serve(instant);
            }
        });
    }

    std::array<Class, CLASSES> m_classes; ///< by priority
    bool m_busy = false;                  ///< whether a frame is being sent
    Sender m_sender;                      ///< the owner
};

} // namespace ns3::innet

#endif // INNET_NET_CLASS_QUEUE_H

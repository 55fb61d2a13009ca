// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_NET_EVENT_WHEEL_H
#define INNET_NET_EVENT_WHEEL_H

#include "ns3/scheduler.h"

#include <array>
#include <vector>

namespace ns3::innet
{

/**
 * Events in exact order, for those that fit no lane of a LaneScheduler. Internal.
 *
 * This is a radix heap (Ahuja, Mehlhorn, Orlin and Tarjan, 1990). An event lies, unsorted, in the
 * bucket of the highest digit in which its time differs from a base. A bucket whose turn has come
 * is spread over those of lower digits, or if it is small goes into a binary heap. Unlike a large
 * heap, it reads and writes its memory in sequence.
 */
class EventWheel
{
  public:
    using Event = Scheduler::Event; ///< for short

    /// @return the number of events
    std::size_t Size() const
    {
        return m_size;
    }

    /// @return the first event; there must be one
    const Event& Front() const
    {
        return m_front;
    }

    /// Adds @p event.
    void Push(const Event& event);
    /// Removes the first event.
    void Pop();
    /// Removes @p event, which must be here.
    void Remove(const Event& event);

  private:
    using Bucket = std::vector<Event>; ///< in any order

    static constexpr uint32_t DIGIT_BITS = 6;            ///< so that a word has a bit a bucket
    static constexpr uint32_t DIGITS = 1U << DIGIT_BITS; ///< buckets of a level
    static constexpr uint32_t LEVELS = 11;               ///< digits of a time

    /// @return the index of the bucket for @p time, which is after m_base
    uint32_t IndexOf(uint64_t time) const;
    /// @return the index of the first bucket with events; there must be one
    uint32_t FindFirst() const;
    /// Puts @p event into its bucket, or into m_near.
    void Place(const Event& event);
    /// Notes that the bucket at @p index has no events.
    void MarkEmpty(uint32_t index);
    /// Moves the base into the first bucket, and so the first event into m_near.
    void Advance();
    /// Brings m_front up to date.
    void FindFront();

    Event m_front{};                       ///< a copy of the first event
    std::size_t m_size = 0;                ///< events in all
    uint64_t m_base = 0;                   ///< the buckets have what is later
    std::vector<Event> m_near;             ///< a binary heap of the rest
    std::array<uint64_t, LEVELS> m_used{}; ///< by level: a bit for each bucket with events
    std::array<Bucket, std::size_t{LEVELS} * DIGITS> m_buckets; ///< by level, then digit
};

} // namespace ns3::innet

#endif // INNET_NET_EVENT_WHEEL_H

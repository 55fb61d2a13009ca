// SPDX-License-Identifier: GPL-2.0-only

#include "net-event-wheel.h"

#include <algorithm>

namespace ns3::innet
{

namespace
{

constexpr std::size_t SMALL_BUCKET = 8;  ///< events; spreading so few would gain nothing
constexpr std::size_t KEPT_EVENTS = 128; ///< a larger bucket gives its memory back

/// Puts the earliest event on top of a standard heap.
constexpr auto IS_LATER = [](const Scheduler::Event& a, const Scheduler::Event& b) {
    return b.key < a.key;
};

} // namespace

void
EventWheel::Push(const Event& event)
{
    if (m_size++ == 0 || event < m_front)
    {
        m_front = event;
    }
    Place(event);
}

void
EventWheel::Pop()
{
    if (m_near.empty())
    {
        Advance();
    }
    std::pop_heap(m_near.begin(), m_near.end(), IS_LATER);
    m_near.pop_back();
    --m_size;
    FindFront();
}

void
EventWheel::Remove(const Event& event)
{
    const bool isNear = event.key.m_ts <= m_base;
    Bucket& events = isNear ? m_near : m_buckets[IndexOf(event.key.m_ts)];
    events.erase(std::find_if(events.begin(), events.end(), [&](const Event& other) {
        return other.key.m_uid == event.key.m_uid;
    }));
    if (isNear)
    {
        std::make_heap(m_near.begin(), m_near.end(), IS_LATER);
    }
    else if (events.empty())
    {
        MarkEmpty(IndexOf(event.key.m_ts));
    }
    --m_size;
    FindFront();
}

uint32_t
EventWheel::IndexOf(uint64_t time) const
{
    const uint32_t level = (63 - __builtin_clzll(time ^ m_base)) / DIGIT_BITS;
    return level * DIGITS + (time >> level * DIGIT_BITS) % DIGITS;
}

uint32_t
EventWheel::FindFirst() const
{
    uint32_t level = 0;
    while (m_used[level] == 0)
    {
        ++level;
    }
    return level * DIGITS + __builtin_ctzll(m_used[level]);
}

void
EventWheel::Place(const Event& event)
{
    if (event.key.m_ts <= m_base)
    {
        m_near.push_back(event);
        std::push_heap(m_near.begin(), m_near.end(), IS_LATER);
        return;
    }
    const uint32_t index = IndexOf(event.key.m_ts);
    m_buckets[index].push_back(event);
    m_used[index / DIGITS] |= uint64_t{1} << index % DIGITS;
}

void
EventWheel::MarkEmpty(uint32_t index)
{
    m_used[index / DIGITS] &= ~(uint64_t{1} << index % DIGITS);
}

void
EventWheel::Advance()
{
    const uint32_t index = FindFirst();
    Bucket& bucket = m_buckets[index];
    MarkEmpty(index);
    // Any base within this bucket leaves all later ones right, and its own events go lower.
    m_base = bucket.size() > SMALL_BUCKET
                 ? m_front.key.m_ts
                 : std::max_element(bucket.begin(), bucket.end())->key.m_ts;
    for (const Event& event : bucket)
    {
        Place(event);
    }
    bucket.clear();
    if (bucket.capacity() > KEPT_EVENTS)
    {
        bucket = Bucket();
    }
}

void
EventWheel::FindFront()
{
    if (!m_near.empty())
    {
        m_front = m_near.front();
    }
    else if (m_size > 0)
    {
        const Bucket& bucket = m_buckets[FindFirst()];
        m_front = *std::min_element(bucket.begin(), bucket.end());
    }
}

} // namespace ns3::innet

// SPDX-License-Identifier: GPL-2.0-only

#include "net-lane-scheduler.h"

#include "net-ethernet-port.h"
#include "net-event-order.h"

#include "ns3/net-prefetch.h"

#include <algorithm>
#include <typeinfo>

namespace ns3::innet
{

NS_OBJECT_ENSURE_REGISTERED(LaneScheduler);

namespace
{

constexpr uint32_t LOOK_AHEAD_FROM = 20; ///< events in a lane; fewer links stay in the cache

/// @return @p event if it is a port. Cheaper than dynamic_cast, and a wrong "no" costs only time.
EthernetPort*
AsPort(EventImpl* event)
{
    const bool isPort = event != nullptr && &typeid(*event) == &typeid(EthernetPort);
    return isPort ? static_cast<EthernetPort*>(event) : nullptr;
}

/// With many links, all that an event touches has left the cache by the time that it is due. Each
/// step follows pointers that the step before has fetched.
[[gnu::always_inline]] inline void
PrefetchEvents(EventImpl* soon, EventImpl* later, EventImpl* latest)
{
    PrefetchLines(latest, EthernetPort::HOT_BYTES);
    if (EthernetPort* port = AsPort(later))
    {
        port->PrefetchLink();
    }
    if (EthernetPort* port = AsPort(soon))
    {
        port->PrefetchDelivery();
    }
}

} // namespace

TypeId
LaneScheduler::GetTypeId()
{
    static const TypeId tid = TypeId("ns3::innet::LaneScheduler")
                                  .SetParent<Scheduler>()
                                  .SetGroupName("InnetMl")
                                  .AddConstructor<LaneScheduler>();
    return tid;
}

LaneScheduler::LaneScheduler()
{
    EventOrder::s_installed = this;
}

LaneScheduler::~LaneScheduler()
{
    if (EventOrder::s_installed == this)
    {
        EventOrder::s_installed = nullptr;
    }
}

LaneScheduler::Order
LaneScheduler::OrderOf(const Event& event)
{
    return Order{event.key.m_ts} << 64 | event.key.m_uid;
}

void
LaneScheduler::Lane::Grow()
{
    constexpr std::size_t FIRST_SIZE = 64;
    std::vector<Event> larger(std::max(FIRST_SIZE, 2 * ring.size()));
    const auto largerMask = static_cast<uint32_t>(larger.size() - 1);
    for (uint32_t position = head; position != tail; ++position)
    {
        larger[position & largerMask] = At(position);
    }
    ring = std::move(larger);
    mask = largerMask;
}

void
LaneScheduler::Insert(const Event& scheduled)
{
    const Event event = EventOrder::Enter(scheduled);
    const Order order = OrderOf(event);
    ++m_size;
    uint32_t best = LANES;
    Order bestBack = 0;
    for (uint32_t index = 0; index < LANES; ++index)
    {
        if (m_backs[index] <= order && m_backs[index] >= bestBack)
        {
            best = index;
            bestBack = m_backs[index];
        }
    }
    if (best == LANES)
    {
        best = SpillLane();
    }
    Lane& lane = m_lanes[best];
    if (lane.tail - lane.head == lane.mask)
    {
        lane.Grow();
    }
    if (lane.head == lane.tail)
    {
        m_fronts[best] = order;
    }
    lane.At(lane.tail++) = event;
    m_backs[best] = order;
}

uint32_t
LaneScheduler::SpillLane()
{
    const auto index =
        static_cast<uint32_t>(std::max_element(m_backs.begin(), m_backs.end()) - m_backs.begin());
    Lane& lane = m_lanes[index];
    while (lane.head != lane.tail)
    {
        m_heap.Push(lane.At(lane.head++));
    }
    RefreshHeap();
    return index;
}

bool
LaneScheduler::IsEmpty() const
{
    return m_size == 0;
}

uint32_t
LaneScheduler::FindNext() const
{
    return static_cast<uint32_t>(std::min_element(m_fronts.begin(), m_fronts.end()) -
                                 m_fronts.begin());
}

Scheduler::Event
LaneScheduler::PeekNext() const
{
    const uint32_t next = FindNext();
    return next == LANES ? m_heap.Front()
                         : m_lanes[next].ring[m_lanes[next].head & m_lanes[next].mask];
}

Scheduler::Event
LaneScheduler::RemoveNext()
{
    --m_size;
    return EventOrder::Leave(Take());
}

[[gnu::always_inline]] inline Scheduler::Event
LaneScheduler::Take()
{
    const uint32_t next = FindNext();
    if (next == LANES)
    {
        const Event event = m_heap.Front();
        m_heap.Pop();
        RefreshHeap();
        return event;
    }
    Lane& lane = m_lanes[next];
    const Event event = lane.At(lane.head++);
    Refresh(next);
    if (lane.tail - lane.head > LOOK_AHEAD_FROM)
    {
        PrefetchEvents(lane.At(lane.head + 1).impl,
                       lane.At(lane.head + 3).impl,
                       lane.At(lane.head + 5).impl);
    }
    return event;
}

void
LaneScheduler::Remove(const Event& event)
{
    --m_size;
    const Order order = OrderOf(event);
    for (uint32_t index = 0; index < LANES; ++index)
    {
        Lane& lane = m_lanes[index];
        for (uint32_t position = lane.head; position != lane.tail; ++position)
        {
            if (OrderOf(lane.At(position)) == order)
            {
                for (; position != lane.head; --position)
                {
                    lane.At(position) = lane.At(position - 1);
                }
                ++lane.head;
                m_backs[index] = OrderOf(lane.At(lane.tail - 1));
                Refresh(index);
                return;
            }
        }
    }
    m_heap.Remove(event);
    RefreshHeap();
}

void
LaneScheduler::Refresh(uint32_t lane)
{
    Lane& events = m_lanes[lane];
    if (events.head == events.tail)
    {
        m_fronts[lane] = NEVER;
        m_backs[lane] = 0;
    }
    else
    {
        m_fronts[lane] = OrderOf(events.At(events.head));
    }
}

void
LaneScheduler::RefreshHeap()
{
    m_fronts[LANES] = m_heap.Size() == 0 ? NEVER : OrderOf(m_heap.Front());
}

} // namespace ns3::innet

// SPDX-License-Identifier: GPL-2.0-only

#include "net-lane-scheduler.h"

#include "net-class-port.h"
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
constexpr std::size_t LARGE_HEAP = 512;  ///< events; likewise
constexpr std::size_t SOON_EVENTS = 9;   ///< what the steps of fetching need
constexpr uint32_t FLOW_HASH_BITS = 18;  ///< enough that few of the footprints collide
constexpr std::size_t MOST_FOOTPRINTS = 1 << 16; ///< further flows share them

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

/// @return @p event if it is the classes of a port
const ClassPort*
AsClasses(const EventImpl* event)
{
    const bool isClasses = event != nullptr && &typeid(*event) == &typeid(ClassPort);
    return isClasses ? static_cast<const ClassPort*>(event) : nullptr;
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
    Footprint::Stop();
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
    if (!m_soon.empty() && order < OrderOf(m_soon.back().event))
    {
        const auto isLater = [&](const Soon& other) { return event < other.event; };
        m_soon.insert(std::find_if(m_soon.begin(), m_soon.end(), isLater), {event});
        return;
    }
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
    if (!m_soon.empty())
    {
        return m_soon.front().event;
    }
    const uint32_t next = FindNext();
    return next == LANES ? m_heap.Front()
                         : m_lanes[next].ring[m_lanes[next].head & m_lanes[next].mask];
}

Scheduler::Event
LaneScheduler::RemoveNext()
{
    --m_size;
    return EventOrder::Leave(m_soon.empty() && m_heap.Size() < LARGE_HEAP ? Take() : TakeAhead());
}

Scheduler::Event
LaneScheduler::TakeAhead()
{
    while (m_heap.Size() >= LARGE_HEAP && m_soon.size() <= SOON_EVENTS)
    {
        m_soon.push_back({Take()});
    }
    const Soon next = m_soon.front();
    m_soon.erase(m_soon.begin());
    if (m_soon.size() >= SOON_EVENTS)
    {
        PrefetchSoon();
    }
    next.footprint != nullptr ? next.footprint->Record() : Footprint::Stop();
    return next.event;
}

void
LaneScheduler::PrefetchSoon()
{
    if (m_footprints.empty())
    {
        m_footprintOf.resize(std::size_t{1} << FLOW_HASH_BITS);
        m_footprints.reserve(MOST_FOOTPRINTS);
        m_footprints.emplace_back();
    }
    // The furthest first: each step follows pointers that were fetched an event ago.
    PrefetchLines(m_soon[8].event.impl, EthernetPort::HOT_BYTES);
    if (const ClassPort* classes = AsClasses(m_soon[7].event.impl))
    {
        PrefetchLines(classes, sizeof(ClassPort));
    }
    for (uint32_t step = 0; step < 4; ++step)
    {
        Soon& soon = m_soon[6 - step];
        uint64_t flow = 0;
        if (const ClassPort* classes = AsClasses(soon.event.impl))
        {
            classes->Prefetch(step);
        }
        else if (EthernetPort* port = AsPort(soon.event.impl); port == nullptr)
        {
            continue;
        }
        else if (step == 0)
        {
            port->PrefetchLink();
        }
        else if (step < 3)
        {
            port->PrefetchFrame(step == 2);
        }
        else
        {
            flow = port->PeekFlow();
        }
        if (step == 3)
        {
            constexpr uint64_t GOLDEN = 0x9e3779b97f4a7c15; // Fibonacci hashing
            const uint64_t hash = reinterpret_cast<uintptr_t>(soon.event.impl) * GOLDEN ^ flow;
            soon.index = &m_footprintOf[(hash ^ hash >> 32) * GOLDEN >> (64 - FLOW_HASH_BITS)];
            __builtin_prefetch(soon.index);
        }
    }
    if (uint16_t* index = m_soon[2].index)
    {
        if (*index == 0 && m_footprints.size() < MOST_FOOTPRINTS)
        {
            *index = static_cast<uint16_t>(m_footprints.size());
            m_footprints.emplace_back();
        }
        else if (*index == 0)
        {
            *index = static_cast<uint16_t>(index - m_footprintOf.data());
        }
        m_soon[2].footprint = &m_footprints[*index];
        PrefetchLines(m_soon[2].footprint, sizeof(Footprint));
    }
    if (const Footprint* footprint = m_soon[0].footprint)
    {
        footprint->Prefetch();
    }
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
    if (!m_soon.empty() && order <= OrderOf(m_soon.back().event))
    {
        const auto isSame = [&](const Soon& other) { return OrderOf(other.event) == order; };
        m_soon.erase(std::find_if(m_soon.begin(), m_soon.end(), isSame));
        return;
    }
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

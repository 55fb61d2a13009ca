// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_NET_AGENDA_H
#define INNET_NET_AGENDA_H

#include "ns3/innet-footprint.h"
#include "ns3/net-ring.h"
#include "ns3/scheduler.h"

#include <algorithm>

namespace ns3::innet
{

class EthernetPort;

/// An event's time and then its place in the EventOrder, for comparisons without branches.
__extension__ using EventKey = unsigned __int128;

/// The key of what is not pending.
constexpr EventKey NO_EVENT_KEY = ~EventKey{};

/// @return the key of an event at step @p time with serial number or rank @p place
constexpr EventKey
MakeEventKey(uint64_t time, uint32_t place)
{
    return EventKey{time} << 64 | place;
}

/// @return the time in @p key
constexpr uint64_t
TimeOfKey(EventKey key)
{
    return static_cast<uint64_t>(key >> 64);
}

/// What is pending at one node, for a NodeSimulator. Internal.
struct alignas(64) Agenda
{
    /// The oldest frame of a link that leads here.
    struct Arrival
    {
        uint64_t time;      ///< when it arrives
        uint32_t rank;      ///< of the link
        EthernetPort* port; ///< that has it

        /// @return its place in the order
        EventKey Key() const
        {
            return MakeEventKey(time, rank);
        }
    };

    /// Any other event.
    struct Event
    {
        uint64_t time;    ///< when it is due
        uint32_t place;   ///< its serial number or rank
        uint32_t context; ///< its node
        EventImpl* impl;  ///< what it does

        /// @return its place in the order
        EventKey Key() const
        {
            return MakeEventKey(time, place);
        }

        /// @return whether it is the later, which puts the earliest on top of a standard heap
        bool operator<(const Event& other) const
        {
            return other.Key() < Key();
        }
    };

    /// @return the key of the first arrival
    EventKey FirstArrival() const
    {
        return arrivals.Size() > 0 ? arrivals[0].Key() : NO_EVENT_KEY;
    }

    /// @return the key of the first other event
    EventKey FirstEvent() const
    {
        return events.empty() ? NO_EVENT_KEY : events.front().Key();
    }

    /// Adds @p arrival. Busy links take turns, so its place is nearly always the last.
    [[gnu::always_inline]] void Add(Arrival arrival)
    {
        uint32_t index = arrivals.Size();
        const bool isLast = index == 0 || arrivals[index - 1].Key() < arrival.Key();
        arrivals.Push(arrival);
        if (!isLast)
        {
            for (; index > 0 && arrival.Key() < arrivals[index - 1].Key(); --index)
            {
                arrivals[index] = arrivals[index - 1];
            }
            arrivals[index] = arrival;
        }
    }

    /// Moves the @p first arrival to the @p time of its link's next frame.
    [[gnu::always_inline]] void PutOff(Arrival& first, uint64_t time)
    {
        if (arrivals.Size() == 1)
        {
            first.time = time;
        }
        else if (const Arrival next{time, first.rank, first.port};
                 arrivals[arrivals.Size() - 1].Key() < next.Key())
        {
            arrivals.Rotate(next);
        }
        else
        {
            arrivals.Skip();
            Add(next);
        }
    }

    /// Adds @p event.
    [[gnu::always_inline]] void Add(Event event)
    {
        // As std::push_heap, which would read the event back from memory before it is there.
        std::size_t hole = events.size();
        events.emplace_back();
        for (; hole > 0 && events[(hole - 1) / 2] < event; hole = (hole - 1) / 2)
        {
            events[hole] = events[(hole - 1) / 2];
        }
        events[hole] = event;
    }

    /// Removes the first of the other events. @return it
    Event PopEvent()
    {
        const Event first = events.front();
        std::pop_heap(events.begin(), events.end());
        events.pop_back();
        return first;
    }

    Ring<Arrival> arrivals;                                ///< in order; one for each link at most
    std::vector<Event, PacketPoolAllocator<Event>> events; ///< a heap
    Footprint footprint;                                   ///< what its turns touch
    uint32_t turns = 0;                                    ///< that it has had
    uint32_t lastEvents = 0;                               ///< of the last
};

} // namespace ns3::innet

#endif // INNET_NET_AGENDA_H

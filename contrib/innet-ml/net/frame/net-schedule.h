// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_NET_SCHEDULE_H
#define INNET_NET_SCHEDULE_H

#include "ns3/event-impl.h"
#include "ns3/innet-quantity.h"
#include "ns3/nstime.h"
#include "ns3/simulator.h"

#include <algorithm>
#include <utility>

/// @file
/// The packet path counts in picoseconds whatever the resolution of ns-3's clock. Only its events
/// are rounded (up) to that clock, so rounding never accumulates.

namespace ns3::innet
{

/// The simulator's time in picoseconds, while a NodeSimulator runs node by node; else null.
inline const uint64_t* g_nodeClock = nullptr;

/// @return the first step of the simulator's clock that is not before @p instant
inline int64_t
StepAtOrAfter(Picoseconds instant)
{
    const Time floor = Time::FromInteger(std::max<Picoseconds>(instant, 0), Time::PS);
    return floor.GetTimeStep() + (floor.GetPicoSeconds() < instant ? 1 : 0);
}

/// @return the delay for Simulator::Schedule that reaches @p instant; zero if that is past
inline Time
DelayUntil(Picoseconds instant)
{
    if (g_nodeClock != nullptr)
    {
        return TimeStep(std::max<int64_t>(instant - static_cast<int64_t>(*g_nodeClock), 0));
    }
    return TimeStep(std::max<int64_t>(StepAtOrAfter(instant) - Simulator::Now().GetTimeStep(), 0));
}

/// @return an event that calls @p action, which may own a Frame
template <typename Action>
Ptr<EventImpl>
MakeActionEvent(Action action)
{
    struct Event : EventImpl
    {
        explicit Event(Action&& moved)
            : action(std::move(moved))
        {
        }

        void Notify() override
        {
            action();
        }

        Action action;
    };

    return Ptr<EventImpl>(new Event(std::move(action)), false);
}

/// Calls @p action, which may own a Frame, when the simulator reaches @p instant.
template <typename Action>
EventId
ScheduleAt(Picoseconds instant, Action action)
{
    return Simulator::Schedule(DelayUntil(instant), MakeActionEvent(std::move(action)));
}

/// Likewise, as an event of @p node, which it alone may act on. @return the event, to cancel it
template <typename Action>
Ptr<EventImpl>
ScheduleAtNode(uint32_t node, Picoseconds instant, Action action)
{
    Ptr<EventImpl> event = MakeActionEvent(std::move(action));
    Simulator::ScheduleWithContext(node, DelayUntil(instant), GetPointer(event));
    return event;
}

} // namespace ns3::innet

#endif // INNET_NET_SCHEDULE_H

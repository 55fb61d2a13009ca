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
    return TimeStep(std::max<int64_t>(StepAtOrAfter(instant) - Simulator::Now().GetTimeStep(), 0));
}

/// Calls @p action, which may own a Frame, when the simulator reaches @p instant.
template <typename Action>
EventId
ScheduleAt(Picoseconds instant, Action action)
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

    const Ptr<EventImpl> event(new Event(std::move(action)), false);
    return Simulator::Schedule(DelayUntil(instant), event);
}

} // namespace ns3::innet

#endif // INNET_NET_SCHEDULE_H

// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_NET_EVENT_ORDER_H
#define INNET_NET_EVENT_ORDER_H

#include "ns3/scheduler.h"
#include "ns3/simulator.h"

namespace ns3::innet
{

/**
 * The order of simultaneous events. Internal.
 *
 * ns-3 runs them in the order in which they were scheduled. For two frames that reach a node from
 * different sides, that depends on all that happened anywhere before, which a process with only a
 * part of the network cannot know. So events that come from elsewhere have a fixed rank in place
 * of their serial number, and run after the others of their instant, by rank.
 */
class EventOrder
{
  public:
    static constexpr uint32_t BULLETINS = 0xffc00000;     ///< the first rank
    static constexpr uint32_t FIRST_LINK = BULLETINS + 1; ///< then two for each link
    static constexpr uint32_t WINDOW = UINT32_MAX;        ///< the last; it leaves the clock alone

    /// As Simulator::ScheduleWithContext. A @p rank may be pending once an instant; 0 is none.
    static void Schedule(uint32_t rank, uint32_t context, const Time& delay, EventImpl* event)
    {
        s_rank = rank;
        Simulator::ScheduleWithContext(context, delay, event);
        s_rank = 0;
    }

    /// @return @p event as a scheduler should keep it
    static Scheduler::Event Enter(Scheduler::Event event)
    {
        s_lastSerial = event.key.m_uid;
        event.key.m_uid = s_rank != 0 ? s_rank : event.key.m_uid;
        return event;
    }

    /// @return @p event as the simulator should get it, which tells by the number what has run
    static Scheduler::Event Leave(Scheduler::Event event)
    {
        if (event.key.m_uid == WINDOW && s_hasWindows)
        {
            event.key.m_ts = Simulator::Now().GetTimeStep();
        }
        event.key.m_uid = event.key.m_uid >= BULLETINS ? s_lastSerial : event.key.m_uid;
        return event;
    }

    /// Makes the simulator keep this order, in the scheduler of ns-3's value SchedulerType, or in
    /// a LaneScheduler if that is the default.
    static void Install();

    static inline const Scheduler* s_installed = nullptr; ///< the newest that keeps this order
    static inline bool s_hasWindows = false;              ///< whether the rank WINDOW is in use

  private:
    static inline uint32_t s_rank = 0;       ///< of the event that is being scheduled
    static inline uint32_t s_lastSerial = 0; ///< that the simulator has given out
};

} // namespace ns3::innet

#endif // INNET_NET_EVENT_ORDER_H

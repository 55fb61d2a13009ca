// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_P4_CONTROL_CLOCK_H
#define INNET_P4_CONTROL_CLOCK_H

#include "ns3/event-id.h"
#include "ns3/innet-quantity.h"

#include <functional>
#include <map>
#include <optional>

namespace ns3::innet
{

/**
 * The events of all controllers, behind one event of the simulator. So it can tell when the network
 * has none left, and a controller that would poll for ever does not keep the run from ending.
 */
class ControlClock
{
  public:
    /// What the clock needs to know to find the run's end.
    struct Ending
    {
        std::optional<Picoseconds> until;      ///< Of timers; else as long as there is traffic.
        Picoseconds lastStart = 0;             ///< After which no host begins to send.
        Picoseconds patience = SECOND;         ///< For controllers that keep busy by themselves.
        std::function<uint64_t()> countSent;   ///< The frames that hosts have sent.
        std::function<Picoseconds()> findLast; ///< The latest timeout or timer that fires once.
    };

    /// Names a task: its time, and its place among those of that time.
    using Ticket = std::pair<Picoseconds, uint64_t>;

    explicit ControlClock(Ending ending);

    /// Calls @p task when a message arrives, at @p instant.
    void Deliver(Picoseconds instant, std::function<void()> task);
    /// Calls @p task at @p instant, unless timers have ended by then.
    Ticket SetTimer(Picoseconds instant, std::function<void()> task);
    /// Takes back a timer, if it is still to come.
    void Cancel(Ticket ticket);

    /// Counts what the traffic has given controllers to do. While there is any, it is not over.
    void AddWork(int change);
    /// @return whether timers that repeat must stop
    bool IsWindingUp() const;

  private:
    struct Task
    {
        bool isTimer;
        std::function<void()> run;
    };

    /// Moves the simulator's event to the first task that is to run.
    void Arm();
    /// Runs that task.
    void Fire();
    /// @return whether the hosts have been silent for so long that only controllers can be busy
    bool AreHostsDone();
    /// @return whether a task at @p instant comes too late
    bool IsPastEnd(Picoseconds instant, bool isTimer) const;

    Ending m_ending;                     ///< As given.
    std::map<Ticket, Task> m_tasks;      ///< To come.
    uint64_t m_serial = 0;               ///< Of the next ticket.
    EventId m_event;                     ///< For the first task.
    Picoseconds m_armedFor = 0;          ///< Its time.
    int64_t m_work = 0;                  ///< See AddWork.
    uint64_t m_sent = 0;                 ///< By hosts, at the last look.
    Picoseconds m_lookedAt = 0;          ///< When that was.
    std::optional<Picoseconds> m_overAt; ///< When the traffic was found to be over.
    Picoseconds m_lastTimer = 0;         ///< That was pending then.
};

} // namespace ns3::innet

#endif // INNET_P4_CONTROL_CLOCK_H

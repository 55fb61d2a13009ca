// SPDX-License-Identifier: GPL-2.0-only

#include "p4-control-clock.h"

#include "ns3/innet-clock.h"
#include "ns3/net-schedule.h"

namespace ns3::innet
{

ControlClock::ControlClock(Ending ending)
    : m_ending(std::move(ending))
{
}

void
ControlClock::Deliver(Picoseconds instant, std::function<void()> task)
{
    m_tasks[{std::max(instant, NowPicoseconds()), m_serial++}] = {false, std::move(task)};
    Arm();
}

ControlClock::Ticket
ControlClock::SetTimer(Picoseconds instant, std::function<void()> task)
{
    const Ticket ticket{std::max(instant, NowPicoseconds()), m_serial++};
    m_tasks[ticket] = {true, std::move(task)};
    Arm();
    return ticket;
}

void
ControlClock::Cancel(Ticket ticket)
{
    m_tasks.erase(ticket);
    Arm();
}

void
ControlClock::AddWork(int change)
{
    m_work += change;
}

bool
ControlClock::IsWindingUp() const
{
    return m_overAt && !m_ending.until;
}

bool
ControlClock::IsPastEnd(Picoseconds instant, bool isTimer) const
{
    const Picoseconds last = m_ending.until.value_or(m_lastTimer);
    if (isTimer)
    {
        return (m_overAt || m_ending.until) && instant > last;
    }
    return m_overAt && instant - m_ending.patience > std::max(*m_overAt, last);
}

void
ControlClock::Arm()
{
    while (!m_tasks.empty() &&
           IsPastEnd(m_tasks.begin()->first.first, m_tasks.begin()->second.isTimer))
    {
        m_tasks.erase(m_tasks.begin());
    }
    if (!m_event.IsExpired())
    {
        if (!m_tasks.empty() && m_tasks.begin()->first.first == m_armedFor)
        {
            return;
        }
        Simulator::Remove(m_event); // One that is only cancelled would still count as an event.
    }
    m_event = {};
    if (!m_tasks.empty())
    {
        m_armedFor = m_tasks.begin()->first.first;
        m_event = ScheduleAt(m_armedFor, [this] { Fire(); });
    }
}

void
ControlClock::Fire()
{
    if (!m_overAt && ((Simulator::IsFinished() && m_work == 0) || AreHostsDone()))
    {
        m_overAt = NowPicoseconds();
        m_lastTimer = m_ending.findLast();
    }
    const auto first = m_tasks.extract(m_tasks.begin());
    if (!IsPastEnd(first.key().first, first.mapped().isTimer))
    {
        first.mapped().run();
    }
    Arm();
}

bool
ControlClock::AreHostsDone()
{
    const Picoseconds now = NowPicoseconds();
    if (now - m_ending.patience <= std::max(m_lookedAt, m_ending.lastStart))
    {
        return false;
    }
    m_lookedAt = now;
    const uint64_t before = std::exchange(m_sent, m_ending.countSent());
    return m_sent == before;
}

} // namespace ns3::innet

// SPDX-License-Identifier: GPL-2.0-only

#include "net-buffer-accounts.h"
#include "net-class-queue.h"
#include "net-queue-history.h"

/// @file
/// Priority-based flow control (IEEE 802.1Qbb) at a ClassQueue: the pauses that it obeys and sends.

namespace ns3::innet
{

namespace
{

constexpr uint64_t QUANTUM_BITS = 512;
/// A pause asks for the longest time, and is repeated when half of that has passed.
constexpr uint16_t LONGEST_PAUSE = UINT16_MAX;
constexpr uint64_t REPEAT_BITS = LONGEST_PAUSE * QUANTUM_BITS / 2;

} // namespace

ClassQueue::FlowControl&
ClassQueue::GetFlowControl()
{
    if (!m_flow)
    {
        m_flow = std::make_unique<FlowControl>();
    }
    return *m_flow;
}

void
ClassQueue::Obey(const PauseTimes& times, Picoseconds now)
{
    const Picoseconds instant = now + m_lead;
    CatchUp(instant);
    FlowControl& flow = GetFlowControl();
    AccountPauses(instant);
    for (uint32_t priority = 0; priority < TRAFFIC_CLASSES; ++priority)
    {
        if (const auto quanta = times[priority])
        {
            flow.pausedUntil[priority] = instant + TimeOf(*quanta * QUANTUM_BITS);
        }
    }
    Serve(Clock());
}

void
ClassQueue::PausePeer(uint32_t priority, bool paused, Picoseconds instant)
{
    instant = std::min(instant, Clock());
    FlowControl& flow = GetFlowControl();
    if (paused && flow.pausing.none())
    {
        flow.repeatAt = instant + TimeOf(REPEAT_BITS);
        Arm(m_timerAt, flow.repeatAt);
    }
    flow.pausing[priority] = paused;
    flow.repeated[priority] = flow.lasting[priority] = false;
    flow.newsAt = instant;
    m_news |= 1U << priority;
    // Only the pause frame starts here: another port's frame is on its way through the switch.
    if (!m_serving && m_freeAt <= instant)
    {
        SendPause();
    }
    else
    {
        Arm(m_wakeAt, std::max(m_freeAt, instant));
    }
}

void
ClassQueue::SendPause()
{
    // What it says is settled only now, so changes cannot pile up behind a busy link.
    PauseTimes times;
    for (uint32_t priority = 0; priority < TRAFFIC_CLASSES; ++priority)
    {
        if ((m_news >> priority & 1) != 0)
        {
            times[priority] = m_flow->pausing[priority] ? LONGEST_PAUSE : 0;
        }
    }
    m_counters.pausesSent += (m_flow->pausing.to_ulong() & m_news) != 0 ? 1 : 0;
    m_news = 0;
    const Picoseconds start = std::max(m_freeAt, m_flow->newsAt);
    m_freeAt = start + m_serializer.Take(WireBytes(MIN_FRAME_BYTES));
    TransmitPause(times, start);
}

void
ClassQueue::RepeatPauses(Picoseconds clock)
{
    FlowControl& flow = GetFlowControl();
    if (flow.pausing.any() && flow.repeatAt <= clock)
    {
        flow.lasting = std::exchange(flow.repeated, flow.pausing);
        if (m_accounts)
        {
            m_accounts->Review(*this, flow.repeatAt);
        }
        flow.newsAt = flow.repeatAt;
        flow.repeatAt += TimeOf(REPEAT_BITS);
        m_news |= flow.pausing.to_ulong();
    }
    if (flow.pausing.any())
    {
        Arm(m_timerAt, flow.repeatAt);
    }
}

void
ClassQueue::AccountPauses(Picoseconds instant)
{
    if (!m_flow || instant <= m_flow->accountedAt)
    {
        return;
    }
    const auto& until = m_flow->pausedUntil;
    const Picoseconds from = std::exchange(m_flow->accountedAt, instant);
    const Picoseconds to = std::min(instant, *std::max_element(until.begin(), until.end()));
    m_counters.pausedTime += std::max<Picoseconds>(to - from, 0);
    if (m_history && to > from)
    {
        m_history->NotePause(from, to);
    }
}

bool
ClassQueue::IsPaused(uint32_t priority) const
{
    return PausedUntil(priority) > Clock();
}

bool
ClassQueue::HasLongPausedPeer(uint32_t priority) const
{
    return m_flow && m_flow->lasting[priority];
}

std::vector<uint32_t>
ClassQueue::GetTicketsBehind(uint32_t priority) const
{
    std::vector<uint32_t> tickets;
    for (const Queue& queue : m_queues)
    {
        for (uint32_t i = 0; queue.Head() == priority && i < queue.entries.Size(); ++i)
        {
            tickets.push_back(queue.entries[i].ticket);
        }
    }
    return tickets;
}

} // namespace ns3::innet

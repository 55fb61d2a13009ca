// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-loopback.h"

#include "ns3/net-schedule.h"

namespace ns3::innet
{

PisaLoopback::PisaLoopback(uint64_t rate, std::shared_ptr<SharedBuffer> buffer, Receiver receiver)
    : m_serializer(rate),
      m_receiver(std::move(receiver))
{
    m_queue.SetSharedBuffer(std::move(buffer));
}

PisaLoopback::~PisaLoopback()
{
    if (EventImpl* pending = m_event.PeekEventImpl())
    {
        pending->Cancel();
    }
}

bool
PisaLoopback::Send(Frame frame, Trip trip, Picoseconds readyAt)
{
    const uint32_t bytes = FramedBytes(frame.Size());
    if (m_busyUntil > readyAt && m_queue.Refusal(bytes, readyAt))
    {
        return false;
    }
    const Picoseconds start = std::max(readyAt, m_busyUntil);
    m_busyUntil = start + m_serializer.Take(WireBytes(frame.Size()));
    frame.Times().ComputeUntil(readyAt);
    frame.Times().WaitUntil(start);
    frame.Times().ComputeUntil(m_busyUntil);
    m_queue.Push(std::move(frame), start, m_busyUntil, bytes);
    m_trips.push_back(std::move(trip));
    if (m_trips.size() == 1)
    {
        ScheduleNext();
    }
    return true;
}

void
PisaLoopback::ScheduleNext()
{
    const Picoseconds arrival = m_queue.Front().arrival;
    m_event = ScheduleAt(arrival, [this, arrival] {
        const Frame frame = m_queue.Pop();
        const Trip trip = std::move(m_trips.front());
        m_trips.pop_front();
        if (!m_trips.empty())
        {
            ScheduleNext();
        }
        m_receiver(frame, trip, arrival);
    });
}

} // namespace ns3::innet

// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-egress-queues.h"

#include "ns3/net-schedule.h"
#include "ns3/net-shared-buffer.h"

namespace ns3::innet
{

PisaEgressQueues::PisaEgressQueues(uint64_t capacity, double alpha, Server server, Dropper dropper)
    : m_capacity(capacity),
      m_alpha(alpha),
      m_server(std::move(server)),
      m_dropper(std::move(dropper))
{
}

void
PisaEgressQueues::AddPort(uint32_t port, uint64_t rate)
{
    m_queues[port].serializer = rate > 0 ? Serializer(rate) : Serializer();
}

void
PisaEgressQueues::Offer(Waiting waiting)
{
    const Picoseconds enqueued = waiting.stay.enqueued;
    ScheduleAt(enqueued, [self = weak_from_this(), waiting = std::move(waiting)]() mutable {
        if (const auto queues = self.lock())
        {
            queues->Enter(std::move(waiting));
        }
    });
}

uint64_t
PisaEgressQueues::GetUsed() const
{
    return m_used;
}

void
PisaEgressQueues::Enter(Waiting waiting)
{
    Queue& queue = m_queues[waiting.port];
    const uint32_t bytes = FramedBytes(waiting.packet.size);
    if (queue.busy && !SharedBuffer::Admits(m_capacity, m_alpha, m_used, queue.bytes, bytes))
    {
        m_dropper(waiting);
        return;
    }
    const uint32_t port = waiting.port;
    const Picoseconds now = waiting.stay.enqueued;
    waiting.stay.enqueueDepth = queue.waiting.size();
    waiting.origin.Times().ComputeUntil(now);
    queue.waiting.push_back(std::move(waiting));
    queue.bytes += bytes;
    m_used += bytes;
    if (!queue.busy)
    {
        Serve(port, now);
    }
}

void
PisaEgressQueues::Serve(uint32_t port, Picoseconds now)
{
    Queue& queue = m_queues[port];
    queue.busy = !queue.waiting.empty();
    if (!queue.busy)
    {
        return;
    }
    Waiting waiting = std::move(queue.waiting.front());
    queue.waiting.pop_front();
    queue.bytes -= FramedBytes(waiting.packet.size);
    m_used -= FramedBytes(waiting.packet.size);
    waiting.stay.dequeued = std::max(now, waiting.stay.enqueued);
    waiting.stay.dequeueDepth = queue.waiting.size();
    waiting.origin.Times().WaitUntil(waiting.stay.dequeued);
    const uint32_t sent = m_server(waiting);
    const Picoseconds free =
        waiting.stay.dequeued + (sent > 0 ? queue.serializer.Take(WireBytes(sent)) : 0);
    ScheduleAt(free, [self = weak_from_this(), port, free] {
        if (const auto queues = self.lock())
        {
            queues->Serve(port, free);
        }
    });
}

} // namespace ns3::innet

// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-traffic-manager.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"
#include "ns3/net-class-queue.h"
#include "ns3/net-ethernet-device.h"

#include <algorithm>

namespace ns3::innet
{

namespace
{

/// Where a program chooses queues, one may hold this many times the free buffer, so that a flood in
/// it leaves room for the others. A guess at how a chip is set up.
constexpr uint64_t QUEUE_ALPHA = 4;

} // namespace

PisaSwitch::TrafficManager::TrafficManager(PisaSwitch& owner, const pisa::Entries& entries)
    : m_owner(owner),
      m_traits(pisa::TraitsOf(owner.m_engine->GetProgram()->architecture)),
      m_loopbacks(entries.loopbackPorts)
{
    for (const pisa::QueueLimit& limit : entries.queues)
    {
        if (limit.rate.value_or(0) != 0)
        {
            throw InputError(Concat(limit.origin,
                                    limit.origin.empty() ? "" : ": ",
                                    "a Tofino's queues have no limit in packets a second"));
        }
    }
}

void
PisaSwitch::TrafficManager::Receive(const pisa::Arrival& arrival)
{
    m_queuedAt = arrival.now + m_owner.m_chip.ingressLatency;
    m_owner.m_engine->Receive(arrival, *this);
}

const char*
PisaSwitch::TrafficManager::Connect(uint32_t number)
{
    if (number % pisa::PORTS_PER_PIPE >= m_traits.portsPerPipe)
    {
        return "a Tofino's pipes have the ports 0 to 71, 128 to 199, 256 to 327 and 384 to 455; "
               "the command port_map gives a link another number";
    }
    if (number < pisa::DROP_PORT && std::count(m_loopbacks.begin(), m_loopbacks.end(), number) == 0)
    {
        m_owner.m_engine->RemoveLoopbackPort(number);
    }
    return nullptr;
}

void
PisaSwitch::TrafficManager::SetPriority(const pisa::QueuePriority& priority)
{
    if (priority.queue >= m_traits.queues || priority.priority >= pisa::QUEUE_PRIORITIES)
    {
        throw InputError(Concat("a port has the queues 0 to ",
                                m_traits.queues - 1,
                                ", and the priorities 0 to ",
                                pisa::QUEUE_PRIORITIES - 1));
    }
    const auto isReplaced = [&](const pisa::QueuePriority& old) {
        return old.queue == priority.queue && old.port == priority.port;
    };
    m_priorities.erase(std::remove_if(m_priorities.begin(), m_priorities.end(), isReplaced),
                       m_priorities.end());
    m_priorities.push_back(priority);
    for (auto& [number, port] : m_ports)
    {
        if (priority.port.value_or(number) == number)
        {
            Queue& queue = GetQueue(number, priority.queue);
            queue.priority = priority.priority;
            queue.turn = port.turns[queue.priority];
        }
    }
}

bool
PisaSwitch::TrafficManager::Admit(uint32_t port, pisa::QueueStay& stay)
{
    const FramePort* frames = m_owner.GetPort(port);
    if (!frames && port != m_owner.m_cpuPort && !m_owner.m_engine->IsLoopbackPort(port))
    {
        Drop(pisa::DropCause::NO_PORT);
        return false;
    }
    stay.enqueued = stay.dequeued = m_queuedAt;
    if (!m_owner.m_egressBuffer || (frames && !m_owner.m_queuesOnStock &&
                                    !DynamicCast<EthernetNetDevice>(frames->GetDevice())))
    {
        m_owner.m_readyAt = ReadyAt(stay);
        return true;
    }
    Waiting waiting{{{}, m_owner.m_origin->Clone(), m_owner.m_packetNumber}, stay};
    m_owner.m_engine->Hold(waiting.copy.packet);
    ScheduleAt(m_queuedAt, [weak = weak_from_this(), port, held = std::move(waiting)]() mutable {
        if (const auto self = weak.lock())
        {
            self->Push(port, std::move(held));
        }
    });
    return false;
}

uint8_t*
PisaSwitch::TrafficManager::Allocate(uint32_t size)
{
    m_owner.m_sentBytes = size;
    return m_owner.Allocate(size);
}

void
PisaSwitch::TrafficManager::Send(uint32_t port)
{
    m_owner.Send(port);
}

void
PisaSwitch::TrafficManager::Return(const pisa::Carry& carry)
{
    m_owner.Return(carry);
}

void
PisaSwitch::TrafficManager::Drop(pisa::DropCause cause)
{
    m_owner.Drop(cause);
}

PisaSwitch::TrafficManager::Queue&
PisaSwitch::TrafficManager::GetQueue(uint32_t number, uint32_t id)
{
    Port& port = m_ports[number];
    if (!port.link)
    {
        port.link = std::make_shared<ClassQueue<bool>>(
            [this, number](auto& /* entry */, Picoseconds now, uint32_t /* behind */) {
                return Serve(number, now);
            });
        const FramePort* frames = m_owner.GetPort(number);
        port.link->SetRate(frames ? frames->GetRate() : m_owner.m_chip.loopbackRate);
        port.link->SetSharedBuffer(m_owner.m_egressBuffer);
    }
    const auto [place, isNew] = port.queues.try_emplace(id);
    Queue& queue = place->second;
    if (!isNew)
    {
        return queue;
    }
    for (const pisa::QueuePriority& set : m_priorities)
    {
        const bool applies = set.port.value_or(number) == number && set.queue == id;
        queue.priority = applies ? set.priority : queue.priority;
    }
    for (const pisa::QueueLimit& limit : m_owner.m_queueLimits)
    {
        const bool applies =
            limit.port.value_or(number) == number && limit.priority.value_or(id) == id;
        queue.depth = applies ? limit.depth.value_or(queue.depth) : queue.depth;
    }
    return queue;
}

void
PisaSwitch::TrafficManager::Push(uint32_t number, Waiting waiting)
{
    Queue& queue = GetQueue(number, waiting.stay.queue);
    Port& port = m_ports[number];
    const Picoseconds now = waiting.stay.enqueued;
    const uint32_t bytes = FramedBytes(waiting.copy.packet.size);
    const bool isOverShare = m_owner.m_engine->Reads(pisa::PRIORITY) &&
                             uint64_t{queue.cells} * m_traits.cellBytes >
                                 QUEUE_ALPHA * (m_owner.m_chip.bufferBytes -
                                                std::min(m_owner.m_chip.bufferBytes,
                                                         m_owner.m_egressBuffer->GetUsed(now)));
    if (queue.copies.size() >= queue.depth || isOverShare || port.link->Refusal(bytes, now, 0))
    {
        m_owner.m_origin = &waiting.copy.origin;
        return Drop(pisa::DropCause::BUFFER);
    }
    queue.turn = std::max(queue.turn, port.turns[queue.priority]);
    waiting.stay.enqueueDepth = queue.cells;
    queue.cells += CellsOf(waiting.copy);
    queue.copies.push_back(std::move(waiting));
    port.link->Push(true, bytes, now, 0);
}

uint32_t
PisaSwitch::TrafficManager::Serve(uint32_t number, Picoseconds now)
{
    Port& port = m_ports[number];
    const auto rank = [](const Queue& queue) {
        return std::tuple(queue.copies.empty(), ~queue.priority, queue.turn);
    };
    Queue& queue = std::min_element(port.queues.begin(), port.queues.end(), [&](auto& a, auto& b) {
                       return rank(a.second) < rank(b.second);
                   })->second;
    auto [copy, stay] = std::move(queue.copies.front());
    queue.copies.pop_front();
    queue.cells -= CellsOf(copy);
    port.turns[queue.priority] = queue.turn;
    queue.turn += WireBytes(copy.packet.size);

    stay.dequeued = std::max(now, stay.enqueued);
    stay.dequeueDepth = queue.cells;
    copy.origin.Times().ComputeUntil(stay.enqueued);
    copy.origin.Times().WaitUntil(stay.dequeued);
    m_owner.Follow(copy.packetNumber);
    m_owner.m_origin = &copy.origin;
    m_queuedAt = m_owner.m_readyAt = ReadyAt(stay); // for what egress mirrors
    m_owner.m_sentBytes = 0;
    m_owner.m_engine->Resume(copy.packet, number, stay, *this);
    return m_owner.m_sentBytes;
}

uint32_t
PisaSwitch::TrafficManager::CellsOf(const Copy& copy) const
{
    return (FramedBytes(copy.packet.size) + m_traits.cellBytes - 1) / m_traits.cellBytes;
}

Picoseconds
PisaSwitch::TrafficManager::ReadyAt(const pisa::QueueStay& stay) const
{
    const PisaChip& chip = m_owner.m_chip;
    return stay.dequeued + chip.egressLatency - (stay.bypassesEgress ? chip.bypassSaving : 0);
}

} // namespace ns3::innet

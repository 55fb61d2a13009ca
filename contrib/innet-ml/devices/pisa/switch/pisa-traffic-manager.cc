// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-traffic-manager.h"

#include "pisa-egress-queue.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"

#include <algorithm>

namespace ns3::innet
{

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

void
PisaSwitch::TrafficManager::Resume(const pisa::HeldPacket& packet,
                                   uint32_t port,
                                   const pisa::QueueStay& stay)
{
    m_queuedAt = m_owner.m_readyAt = ReadyAt(stay); // for what egress mirrors
    m_owner.m_engine->Resume(packet, port, stay, *this);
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
}

uint32_t
PisaSwitch::TrafficManager::GetPriority(uint32_t port, uint32_t queue) const
{
    uint32_t priority = 0;
    for (const pisa::QueuePriority& set : m_priorities)
    {
        priority = set.port.value_or(port) == port && set.queue == queue ? set.priority : priority;
    }
    return priority;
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
    if (!frames)
    {
        m_owner.AddEgressQueue(port);
    }
    if (port < m_owner.m_queues.size() && m_owner.m_queues[port])
    {
        m_owner.m_queues[port]->Hold(stay);
        return false;
    }
    m_owner.m_readyAt = ReadyAt(stay);
    return true;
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

Picoseconds
PisaSwitch::TrafficManager::ReadyAt(const pisa::QueueStay& stay) const
{
    const PisaChip& chip = m_owner.m_chip;
    return stay.dequeued + chip.egressLatency - (stay.bypassesEgress ? chip.bypassSaving : 0);
}

} // namespace ns3::innet

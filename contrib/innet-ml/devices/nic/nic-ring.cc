// SPDX-License-Identifier: GPL-2.0-only

#include "nic-ring.h"

#include "nic-context.h"

namespace ns3::innet
{

NicRing::NicRing(uint32_t slots, uint32_t bufferBytes)
    : m_slots(slots),
      m_bufferBytes(bufferBytes)
{
}

uint64_t
NicRing::GetDrops() const
{
    return m_drops;
}

uint32_t
NicRing::GetUsed() const
{
    return m_used;
}

bool
NicRing::Put(NicMessage message, NicCycles now, NicCycles latency)
{
    if (m_used == m_slots || message.bytes.size() > m_bufferBytes)
    {
        ++m_drops;
        return false;
    }
    ++m_used;
    message.sent = now;
    message.due = now + latency;
    if (!m_waiters.empty())
    {
        m_waiters.front()->Deliver(std::move(message));
        m_waiters.pop_front();
        return true;
    }
    m_messages.push_back(std::move(message));
    if (m_onPut)
    {
        m_onPut(now + latency);
    }
    return true;
}

NicMessage
NicRing::Take()
{
    NicMessage message = std::move(m_messages.front());
    m_messages.pop_front();
    return message;
}

} // namespace ns3::innet

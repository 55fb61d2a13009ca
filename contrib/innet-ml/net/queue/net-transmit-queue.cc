// SPDX-License-Identifier: GPL-2.0-only

#include "net-transmit-queue.h"

#include <algorithm>

namespace ns3::innet
{

TransmitQueue::~TransmitQueue()
{
    SetSharedBuffer(nullptr);
}

void
TransmitQueue::SetLimits(uint32_t frames, uint64_t bytes)
{
    m_maxFrames = frames;
    m_maxBytes = bytes;
}

void
TransmitQueue::SetSharedBuffer(std::shared_ptr<SharedBuffer> buffer)
{
    if (m_shared)
    {
        auto& queues = m_shared->m_queues;
        queues.erase(std::find(queues.begin(), queues.end(), this));
        m_shared->m_used -= m_waitingBytes;
    }
    m_shared = std::move(buffer);
    if (m_shared)
    {
        m_shared->m_queues.push_back(this);
        m_shared->m_used += m_waitingBytes;
    }
}

void
TransmitQueue::Reclaim(Picoseconds instant)
{
    while (m_waiting != m_tail && At(m_waiting).start <= instant)
    {
        ReleaseOne();
    }
}

QueueDepth
TransmitQueue::GetDepth(Picoseconds instant)
{
    Reclaim(instant);
    return {m_tail - m_waiting, m_waitingBytes, 0};
}

void
TransmitQueue::Clear()
{
    while (!IsEmpty())
    {
        Pop();
    }
}

std::optional<LinkDrop>
TransmitQueue::RefusalAfterReclaim(uint32_t bytes, Picoseconds instant)
{
    Reclaim(instant);
    if (m_shared && !HasRoom(bytes))
    {
        m_shared->GetUsed(instant);
    }
    if (HasRoom(bytes))
    {
        return std::nullopt;
    }
    return m_shared ? LinkDrop::SHARED_BUFFER : LinkDrop::QUEUE;
}

void
TransmitQueue::Grow()
{
    constexpr uint32_t FIRST_CAPACITY = 8;
    const uint32_t capacity = std::max(FIRST_CAPACITY, 2 * m_capacity);
    Ring ring(capacity);
    for (uint32_t index = m_head; index != m_tail; ++index)
    {
        ring[index & (capacity - 1)] = std::move(At(index));
    }
    m_ring = std::move(ring);
    m_capacity = capacity;
}

} // namespace ns3::innet

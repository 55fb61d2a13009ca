// SPDX-License-Identifier: GPL-2.0-only

#include "net-fifo-queue.h"

#include <algorithm>

namespace ns3::innet
{

uint64_t
SharedBuffer::GetUsed(Picoseconds instant)
{
    for (FifoQueue* queue : m_queues)
    {
        queue->GetDepth(instant);
    }
    return m_used;
}

FifoQueue::~FifoQueue()
{
    SetSharedBuffer(nullptr);
}

void
FifoQueue::SetRate(uint64_t rate)
{
    m_serializer = rate > 0 ? Serializer(rate) : Serializer();
}

void
FifoQueue::SetLimit(uint32_t limit, bool inBytes)
{
    m_limit = limit;
    m_inBytes = inBytes;
}

void
FifoQueue::SetSharedBuffer(std::shared_ptr<SharedBuffer> buffer)
{
    if (m_shared)
    {
        auto& queues = m_shared->m_queues;
        queues.erase(std::find(queues.begin(), queues.end(), this));
        m_shared->m_used -= m_bytes;
    }
    m_shared = std::move(buffer);
    if (m_shared)
    {
        m_shared->m_queues.push_back(this);
        m_shared->m_used += m_bytes;
    }
}

std::optional<LinkDrop>
FifoQueue::RefusalAfterReclaim(uint32_t bytes, Picoseconds instant)
{
    GetDepth(instant);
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

} // namespace ns3::innet

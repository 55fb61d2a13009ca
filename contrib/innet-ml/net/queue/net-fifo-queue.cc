// SPDX-License-Identifier: GPL-2.0-only

#include "net-fifo-queue.h"

#include <algorithm>

namespace ns3::innet
{

uint64_t
SharedBuffer::GetUsed(Picoseconds instant)
{
    const auto isIdle = [instant](FifoQueue* queue) {
        queue->m_isListed = queue->GetDepth(instant).frames > 0;
        return !queue->m_isListed;
    };
    m_queues.erase(std::remove_if(m_queues.begin(), m_queues.end(), isIdle), m_queues.end());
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
        queues.erase(std::remove(queues.begin(), queues.end(), this), queues.end());
        m_shared->m_used -= m_bytes;
    }
    m_shared = std::move(buffer);
    if (m_shared)
    {
        List();
        m_shared->m_used += m_bytes;
    }
}

[[gnu::noinline]] void
FifoQueue::List()
{
    m_shared->m_queues.push_back(this);
    m_isListed = true;
}

void
FifoQueue::SplitTrains()
{
    if (m_trains != Trains::SOME)
    {
        return;
    }
    m_trains = Trains::NONE;
    for (uint32_t left = m_ring.Size(); left > 0; --left)
    {
        Entry entry = m_ring.Pop();
        for (uint32_t k = 0; k <= entry.followers; ++k)
        {
            const Picoseconds offset = k * GetPeriod(entry.bytes);
            m_ring.Push({std::exchange(entry.frame, {}),
                         entry.start + offset,
                         entry.arrival + offset,
                         entry.bytes,
                         0,
                         entry.token + k});
        }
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

// SPDX-License-Identifier: GPL-2.0-only

#include "net-shared-buffer.h"

#include "net-transmit-queue.h"

namespace ns3::innet
{

SharedBuffer::SharedBuffer(uint64_t capacity, double alpha)
    : m_capacity(capacity),
      m_alpha(alpha)
{
}

uint64_t
SharedBuffer::GetUsed(Picoseconds instant)
{
    for (TransmitQueue* queue : m_queues)
    {
        queue->Reclaim(instant);
    }
    return m_used;
}

} // namespace ns3::innet

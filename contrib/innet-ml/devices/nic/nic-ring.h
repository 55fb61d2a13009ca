// SPDX-License-Identifier: GPL-2.0-only

#ifndef NIC_RING_H
#define NIC_RING_H

#include "nic-profile.h"

#include <deque>
#include <functional>
#include <optional>

namespace ns3::innet
{

class NicContext;

/// What travels through a ring.
struct NicMessage
{
    std::vector<uint8_t> bytes; ///< The content of its buffer.
    uint64_t tag{0};            ///< The sender's own; takes no room.
    NicCycles sent{0};          ///< When it was put in. Set by the ring.
    NicCycles due{0};           ///< When it can be taken out. Set by the ring.
};

/**
 * A bounded queue in EMEM, with a free list of buffers. A message holds a buffer from when it is
 * put in until its receiver releases it; with none free, the message is dropped.
 * Firmware uses it through NicContext, and everything else through SmartNic.
 */
class NicRing
{
  public:
    /// A ring of @p slots buffers of @p bufferBytes each.
    NicRing(uint32_t slots, uint32_t bufferBytes);

    /// @return the messages that found no buffer, or did not fit one
    uint64_t GetDrops() const;

    /// @return the buffers in use
    uint32_t GetUsed() const;

  private:
    friend class NicChip;
    friend class NicContext;
    friend class SmartNic;

    /// Add @p message, or hand it to a waiting context. @return false if it was dropped
    bool Put(NicMessage message, NicCycles now, NicCycles latency);

    /// @return the oldest message, which keeps its buffer; there must be one
    NicMessage Take();

    uint32_t m_slots;                       ///< Buffers in all.
    uint32_t m_bufferBytes;                 ///< Size of each.
    uint32_t m_used{0};                     ///< Buffers not on the free list.
    uint64_t m_drops{0};                    ///< Messages refused.
    std::deque<NicMessage> m_messages;      ///< Oldest first.
    std::deque<NicContext*> m_waiters;      ///< Blocked in Get, longest first.
    std::function<void(NicCycles)> m_onPut; ///< Tells an outside reader when a message is due.
};

} // namespace ns3::innet

#endif // NIC_RING_H

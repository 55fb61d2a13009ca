// SPDX-License-Identifier: GPL-2.0-only

#ifndef ALLREDUCE_SETTINGS_H
#define ALLREDUCE_SETTINGS_H

#include "ns3/innet-quantity.h"

#include <algorithm>
#include <cstdint>

namespace ns3::innet
{

/// What the 32 bits of an element mean.
enum class ElementType : uint8_t
{
    UINT32,  ///< Sums wrap.
    INT32,   ///< Sums wrap.
    FLOAT32, ///< Sums are right within a bound that depends on the algorithm.
    /// Two bfloat16 values, for an algorithm that adds them as they are; only in a stream.
    BFLOAT16_PAIR,
};

constexpr uint32_t ELEMENT_BYTES = 4; ///< Of every type.
constexpr uint32_t MAX_CHUNK = 360;   ///< Elements that fit an Ethernet frame beside the headers.

/// What the workers of a job agree on, whatever the algorithm.
struct AllReduceSettings
{
    uint32_t workers = 8;                   ///< Their ranks are 0 to workers - 1.
    ElementType type = ElementType::UINT32; ///< Of the elements.
    uint32_t chunk = 32;                    ///< Elements in a packet.
    uint32_t slots = 128;                   ///< Chunks that a worker keeps in flight.
    Picoseconds timeout = MILLISECOND;      ///< The wait before the first resend.
    Picoseconds backOffLimit = 0;       ///< Waits double up to this, or to 8 timeouts if longer.
    Picoseconds patience = 10 * SECOND; ///< A wait this long for one packet fails the job.
    bool fast = false;                  ///< Whether to skip ahead once the rate is steady.
    double lossesPerChunk = 0; ///< Packets that the links are expected to lose, for fast mode.

    /**
     * Waits double at first. They then grow with the time already waited, so that a straggler
     * costs few resends.
     * @param resends How often the packet has been resent.
     * @param waited The time since it was first sent.
     * @return How long to wait for it now.
     */
    Picoseconds GetBackOff(uint32_t resends, Picoseconds waited) const
    {
        const Picoseconds limit = std::max(8 * timeout, backOffLimit);
        Picoseconds wait = timeout;
        for (; resends > 0 && wait < limit; --resends)
        {
            wait *= 2;
        }
        return std::max(std::min(wait, limit), waited / 16);
    }
};

} // namespace ns3::innet

#endif // ALLREDUCE_SETTINGS_H

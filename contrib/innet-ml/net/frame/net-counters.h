// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_NET_COUNTERS_H
#define INNET_NET_COUNTERS_H

#include "ns3/innet-quantity.h"

#include <array>
#include <cstddef>
#include <cstdint>

namespace ns3::innet
{

/// Why the network discarded a frame.
enum class LinkDrop : uint8_t
{
    QUEUE,          ///< the transmit queue was at its limit
    SHARED_BUFFER,  ///< the switch's shared buffer had no room for it
    NO_LINK,        ///< the port has no link that can carry it
    LOSS,           ///< the channel's seeded loss
    FCS,            ///< corrupted on the way, and caught by the frame check sequence
    ERROR_MODEL,    ///< the receiving device's ErrorModel
    RECEIVE_BUFFER, ///< a bypass endpoint's receive buffer overflowed
};

/// The number of LinkDrop values.
constexpr std::size_t LINK_DROP_CAUSES = 7;

/// @return the name of @p cause in metrics, such as "shared_buffer"
const char* ToString(LinkDrop cause);

/// The state of a transmit queue at some instant.
struct QueueDepth
{
    uint32_t frames = 0;  ///< frames whose transmission has not begun
    uint64_t bytes = 0;   ///< their length, from destination address to FCS
    Picoseconds wait = 0; ///< how long a frame added at that instant would wait, if known
};

/// What a port has sent and discarded, or the sum over several ports.
struct LinkCounters
{
    uint64_t crossings = 0;  ///< frames that the port accepted for its link, lost ones included
    uint64_t bytes = 0;      ///< their length, from destination address to FCS
    uint64_t duplicates = 0; ///< extra copies that the channel delivered to the port
    uint64_t corrupted = 0;  ///< frames that reached the port with flipped bits
    std::array<uint64_t, LINK_DROP_CAUSES> drops{}; ///< by LinkDrop; faults count at the receiver

    /// @return the frames dropped for @p cause
    uint64_t Drops(LinkDrop cause) const
    {
        return drops[static_cast<std::size_t>(cause)];
    }

    /// @return the frames dropped for any cause
    uint64_t TotalDrops() const;
    /// Adds @p other to these counters.
    LinkCounters& operator+=(const LinkCounters& other);
};

} // namespace ns3::innet

#endif // INNET_NET_COUNTERS_H

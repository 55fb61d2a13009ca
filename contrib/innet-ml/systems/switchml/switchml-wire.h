// SPDX-License-Identifier: GPL-2.0-only

#ifndef SWITCHML_WIRE_H
#define SWITCHML_WIRE_H

#include "ns3/allreduce-settings.h"
#include "ns3/net-bytes.h"

/**
 * @file
 * The header of the real SwitchML (p4lang/p4app-switchML), which docs/scenarios/switchml.md spells
 * out. The values follow it, 32 bits each in network byte order.
 */

namespace ns3::innet
{

constexpr uint16_t SWITCHML_UDP_PORT = 0xbee0; ///< The switch's.
constexpr uint32_t SWITCHML_HEADER_BYTES = 10; ///< With the two exponents.
constexpr uint32_t SWITCHML_SLOT_BITS = 14;    ///< Of the slot's number.
constexpr uint8_t SWITCHML_MESSAGE_TYPE = 1;   ///< In both directions.

/// The header's fields.
struct SwitchMlHeader
{
    uint8_t job = 0;     ///< The job's number.
    uint32_t round = 0;  ///< How often the slot has been used, with this use. SwitchML's `tsi`.
    uint16_t slot = 0;   ///< Where the switch adds.
    int8_t exponent = 0; ///< For floats: that of the slot's next chunk.
};

/// Writes the header of a packet with @p chunk values.
inline void
WriteSwitchMlHeader(uint8_t* bytes, const SwitchMlHeader& header, uint32_t chunk)
{
    // The size code counts doublings from 32 values; rounds use the slot's two copies in turn.
    const int size = (chunk > 32 ? 1 : 0) + (chunk > 64 ? 1 : 0) + (chunk > 128 ? 1 : 0);
    const uint32_t version = ~header.round & 1;
    bytes[0] = static_cast<uint8_t>(SWITCHML_MESSAGE_TYPE << 4 | size);
    bytes[1] = header.job;
    StoreBe32(bytes + 2, header.round);
    StoreBe16(bytes + 6, static_cast<uint16_t>(version << 15 | header.slot));
    bytes[8] = static_cast<uint8_t>(header.exponent);
    bytes[9] = 0;
}

/// @return The header at @p bytes.
inline SwitchMlHeader
ReadSwitchMlHeader(const uint8_t* bytes)
{
    return {bytes[1],
            LoadBe32(bytes + 2),
            static_cast<uint16_t>(LoadBe16(bytes + 6) & ((1 << SWITCHML_SLOT_BITS) - 1)),
            static_cast<int8_t>(bytes[8])};
}

} // namespace ns3::innet

#endif // SWITCHML_WIRE_H

// SPDX-License-Identifier: GPL-2.0-only

#ifndef SHARP_WIRE_H
#define SHARP_WIRE_H

#include "ns3/allreduce-settings.h"
#include "ns3/net-bytes.h"

/**
 * @file
 * The header of our model of SHARP, whose own format is not public. It follows UDP's, and the
 * values follow it in words of 32 bits.
 */

namespace ns3::innet
{

constexpr uint16_t SHARP_UDP_PORT = 0xbef0; ///< Of every aggregation node.
constexpr uint32_t SHARP_HEADER_BYTES = 10; ///< With MAX_CHUNK words, 95% of the wire is values.

/// The header's fields.
struct SharpHeader
{
    ElementType type = ElementType::UINT32; ///< How the words are added.
    uint8_t job = 0;                        ///< The number of its tree.
    uint32_t slot = 0;                      ///< Where they are added.
    uint32_t round = 0;                     ///< How often the slot has been used, with this use.
};

/// Writes a header.
inline void
WriteSharpHeader(uint8_t* bytes, const SharpHeader& header)
{
    bytes[0] = static_cast<uint8_t>(header.type);
    bytes[1] = header.job;
    StoreBe32(bytes + 2, header.slot);
    StoreBe32(bytes + 6, header.round);
}

/// @return The header at @p bytes.
inline SharpHeader
ReadSharpHeader(const uint8_t* bytes)
{
    return {static_cast<ElementType>(bytes[0]), bytes[1], LoadBe32(bytes + 2), LoadBe32(bytes + 6)};
}

} // namespace ns3::innet

#endif // SHARP_WIRE_H

// SPDX-License-Identifier: GPL-2.0-only

#ifndef ATP_WIRE_H
#define ATP_WIRE_H

#include "ns3/net-bytes.h"

/**
 * @file
 * ATP's header, which docs/scenarios/aggregation.md spells out. It follows UDP's, and the values
 * follow it, 32 bits each in network byte order.
 */

namespace ns3::innet
{

constexpr uint32_t ATP_HEADER_BYTES = 18;       ///< With 62 values, a frame is the original's 308.
constexpr uint32_t ATP_CHUNK = 62;              ///< The original's values in a packet.
constexpr uint32_t ATP_GROUP_WORKERS = 32;      ///< A bit each.
constexpr uint32_t ATP_SEQUENCE_BITS = 20;      ///< Of a tag, for the round and the slot.
constexpr uint32_t ATP_MOST_SLOTS = 8192;       ///< Which leaves a tag 128 rounds.
constexpr uint32_t ATP_MOST_PARTS = 15;         ///< A job's groups on one switch.
constexpr uint32_t ATP_SAME_INDEX = UINT32_MAX; ///< In a result: the slot keeps its aggregator.

/// What a packet is.
enum AtpKind : uint8_t
{
    ATP_GRADIENT = 1, ///< A worker's values. If it reaches the server, it has collided.
    ATP_RESEND = 2,   ///< The same again, which claims no aggregator.
    ATP_HARVEST = 3,  ///< Half of a group's sums, on the way to a second pass for the others.
    ATP_SUM = 4,      ///< A group's sums.
    ATP_RESULT = 5,   ///< The job's sums, for all workers of a group.
    ATP_ANSWER = 6,   ///< The same, for one that has asked again.
};

/// The header's fields.
struct AtpHeader
{
    uint8_t kind = 0;    ///< An AtpKind.
    uint8_t job = 0;     ///< The job's number.
    uint16_t group = 0;  ///< Of the job's workers.
    uint32_t tag = 0;    ///< Who owns an aggregator: the job, the group, the round and the slot.
    uint32_t bitmap = 0; ///< The worker's bit. In a result: the slot's next aggregator.
    uint16_t index = 0;  ///< Of the aggregator.
    uint16_t round = 0;  ///< Its low bits, for the hosts.
    int8_t exponent = 0; ///< For floats: that of the slot's next chunk.
};

/// Writes a header.
inline void
WriteAtpHeader(uint8_t* bytes, const AtpHeader& header)
{
    bytes[0] = header.kind;
    bytes[1] = header.job;
    StoreBe16(bytes + 2, header.group);
    StoreBe32(bytes + 4, header.tag);
    StoreBe32(bytes + 8, header.bitmap);
    StoreBe16(bytes + 12, header.index);
    StoreBe16(bytes + 14, header.round);
    bytes[16] = static_cast<uint8_t>(header.exponent);
    bytes[17] = 0;
}

/// @return The header at @p bytes.
inline AtpHeader
ReadAtpHeader(const uint8_t* bytes)
{
    return {bytes[0],
            bytes[1],
            LoadBe16(bytes + 2),
            LoadBe32(bytes + 4),
            LoadBe32(bytes + 8),
            LoadBe16(bytes + 12),
            LoadBe16(bytes + 14),
            static_cast<int8_t>(bytes[16])};
}

} // namespace ns3::innet

#endif // ATP_WIRE_H

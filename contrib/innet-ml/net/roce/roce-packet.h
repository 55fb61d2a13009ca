// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_ROCE_PACKET_H
#define INNET_ROCE_PACKET_H

#include "ns3/net-headers.h"

/// @file
/// RoCEv2 packets of the reliable service as plain bytes: UDP, BTH, AETH and the invariant CRC.

namespace ns3::innet
{

constexpr uint16_t ROCE_UDP_PORT = 4791; ///< the destination port of every packet
constexpr uint32_t BTH_BYTES = 12;       ///< the base transport header
constexpr uint32_t ICRC_BYTES = 4;       ///< the invariant CRC, which ends a packet
constexpr uint32_t PSN_MASK = 0xff'ffff; ///< sequence and queue pair numbers have 24 bits

/// @return the Frame::Size() of a data packet with @p payloadBytes, which are padded to a word
constexpr uint32_t
RoceFrameBytes(uint32_t payloadBytes)
{
    return UDP_PAYLOAD_OFFSET + BTH_BYTES + (payloadBytes + 3) / 4 * 4 + ICRC_BYTES;
}

/// @return the sequence number nearest to @p near whose low 24 bits are @p psn; it may be negative
constexpr int64_t
UnwrapPsn(uint32_t psn, int64_t near)
{
    constexpr int64_t HALF = (PSN_MASK + 1) / 2;
    return near + ((psn - near + HALF) & PSN_MASK) - HALF;
}

/// The opcodes that a RoceNic sends.
enum class RoceOpcode : uint8_t
{
    SEND_FIRST = 0x00,  ///< begins a message
    SEND_MIDDLE = 0x01, ///< continues it
    SEND_LAST = 0x02,   ///< ends it
    SEND_ONLY = 0x04,   ///< is a whole message
    ACKNOWLEDGE = 0x11, ///< an ACK or a NAK
    CNP = 0x81,         ///< a congestion notification
};

/// Where the packets of one end of a connection go.
struct RocePath
{
    UdpAddress source;      ///< this end; its port picks one of the equal-cost paths
    UdpAddress destination; ///< the far end; its port is not read
    uint32_t queuePair = 0; ///< the far end's number
    uint32_t priority = 3;  ///< the class, which the DSCP carries in its upper three bits
};

/// What the transport headers of a packet say.
struct RoceHeaders
{
    RoceOpcode opcode = RoceOpcode::SEND_ONLY; ///< what it is
    uint32_t psn = 0;                          ///< the packet sequence number
    bool wantsAck = false;                     ///< data: whether it must be acknowledged
    uint32_t payloadBytes = 0;                 ///< data: without padding
    bool isNak = false;                        ///< acknowledgement: whether `psn` is missing
    uint32_t msn = 0;                          ///< acknowledgement: the AETH's 24-bit number
};

/// A packet found in a frame.
struct RocePacket
{
    RoceHeaders headers;        ///< its transport headers
    uint32_t sourceIp = 0;      ///< the sender
    uint32_t destinationIp = 0; ///< the addressee
    uint32_t queuePair = 0;     ///< at the addressee
    uint32_t payloadOffset = 0; ///< from the start of the frame
    bool isMarked = false;      ///< whether it has ECN's Congestion Experienced
};

/// @return a frame with a valid ICRC. With no @p payload, data is zeros and the frame hollow.
Frame MakeRoceFrame(const RocePath& path,
                    const RoceHeaders& headers,
                    const uint8_t* payload = nullptr);

/// @return the packet in @p frame, if it holds one with a known opcode and a valid ICRC
std::optional<RocePacket> ReadRoce(const Frame& frame);

} // namespace ns3::innet

#endif // INNET_ROCE_PACKET_H

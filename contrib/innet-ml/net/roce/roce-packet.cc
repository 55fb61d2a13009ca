// SPDX-License-Identifier: GPL-2.0-only

#include "roce-packet.h"

#include <algorithm>
#include <array>
#include <boost/endian/conversion.hpp>
#include <zlib.h>

namespace ns3::innet
{

namespace
{

constexpr uint32_t AETH_BYTES = 4;
constexpr uint32_t CNP_RESERVED_BYTES = 16;
constexpr uint32_t BTH_END = UDP_PAYLOAD_OFFSET + BTH_BYTES;
constexpr uint8_t ECN_CAPABLE = 2;
constexpr uint8_t ECN_MARKED = 3;
constexpr uint8_t BECN = 0x40;
constexpr uint32_t ACK_REQUEST = 1U << 31;
constexpr uint16_t DEFAULT_PARTITION = 0xffff;
constexpr uint8_t ACK_WITHOUT_CREDITS = 0x1f;
constexpr uint8_t SEQUENCE_NAK = 0x60;

/**
 * @param bytes a frame whose IPv4 header has no options
 * @param stored how many of them precede the ICRC
 * @param blank the zeros between those and the ICRC
 * @return the ICRC
 */
uint32_t
ComputeIcrc(const uint8_t* bytes, uint32_t stored, uint32_t blank)
{
    // Ones stand for InfiniBand's local header, and for all that a router may change.
    constexpr uint32_t LOCAL_HEADER = 8;
    std::array<uint8_t, LOCAL_HEADER + BTH_END - ETHERNET_HEADER_BYTES> masked{};
    std::fill_n(masked.begin(), LOCAL_HEADER, 0xff);
    std::copy(bytes + ETHERNET_HEADER_BYTES, bytes + BTH_END, masked.begin() + LOCAL_HEADER);
    for (const uint32_t variant : {1, 8, 10, 11, 26, 27, 32}) // TOS, TTL, checksums, FECN and BECN
    {
        masked[LOCAL_HEADER + variant] = 0xff;
    }
    const auto crc = static_cast<uint32_t>(
        crc32(crc32(0, masked.data(), masked.size()), bytes + BTH_END, stored - BTH_END));
    if (blank == 0)
    {
        return crc;
    }
    // Zeros only shift the CRC's register, which is the inverse of its value. Most are as many as
    // the last.
    static uint32_t lastBlank = 0;
    static uLong shift = 0;
    if (std::exchange(lastBlank, blank) != blank)
    {
        shift = crc32_combine_gen(blank);
    }
    return ~static_cast<uint32_t>(crc32_combine_op(~crc, 0, shift));
}

} // namespace

Frame
MakeRoceFrame(const RocePath& path, const RoceHeaders& headers, const uint8_t* payload)
{
    const bool isAck = headers.opcode == RoceOpcode::ACKNOWLEDGE;
    const bool isCnp = headers.opcode == RoceOpcode::CNP;
    const uint32_t body = isAck ? AETH_BYTES : isCnp ? CNP_RESERVED_BYTES : headers.payloadBytes;
    const uint32_t size = RoceFrameBytes(body);
    Frame frame = payload != nullptr ? Frame::Zeroed(size) : Frame::Hollow(size);
    uint8_t* bytes = frame.Head();
    WriteUdpHeaders(bytes,
                    path.source,
                    {path.destination.mac, path.destination.ip, ROCE_UDP_PORT},
                    size - UDP_PAYLOAD_OFFSET);
    uint8_t* ip = bytes + ETHERNET_HEADER_BYTES;
    ip[1] = static_cast<uint8_t>(path.priority << 5 | (isAck || isCnp ? 0 : ECN_CAPABLE));
    StoreBe16(ip + 10, 0);
    StoreBe16(ip + 10, InternetChecksum(ip, IPV4_HEADER_BYTES));

    uint8_t* bth = bytes + UDP_PAYLOAD_OFFSET;
    bth[0] = static_cast<uint8_t>(headers.opcode);
    bth[1] = static_cast<uint8_t>((-body & 3) << 4);
    StoreBe16(bth + 2, DEFAULT_PARTITION);
    StoreBe32(bth + 4, path.queuePair & PSN_MASK);
    bth[4] = isCnp ? BECN : 0;
    StoreBe32(bth + 8, (headers.psn & PSN_MASK) | (headers.wantsAck ? ACK_REQUEST : 0));
    if (isAck)
    {
        StoreBe32(bytes + BTH_END, headers.msn);
        bytes[BTH_END] = headers.isNak ? SEQUENCE_NAK : ACK_WITHOUT_CREDITS;
    }
    else if (payload != nullptr)
    {
        std::copy_n(payload, body, bytes + BTH_END);
    }
    const uint32_t stored = size - frame.Blank() - ICRC_BYTES;
    boost::endian::store_little_u32(bytes + stored, ComputeIcrc(bytes, stored, frame.Blank()));
    return frame;
}

std::optional<RocePacket>
ReadRoce(const Frame& frame)
{
    const auto udp = ReadUdp(frame);
    if (!udp || udp->destination.port != ROCE_UDP_PORT ||
        udp->payloadOffset != UDP_PAYLOAD_OFFSET || udp->payloadBytes < BTH_BYTES + ICRC_BYTES)
    {
        return std::nullopt;
    }
    const uint32_t size = UDP_PAYLOAD_OFFSET + udp->payloadBytes;
    const uint8_t* bytes = size == frame.Size() ? frame.Head() : frame.Data();
    const uint32_t stored = size - frame.Blank() - ICRC_BYTES;
    if (boost::endian::load_little_u32(bytes + stored) != ComputeIcrc(bytes, stored, frame.Blank()))
    {
        return std::nullopt;
    }

    const uint8_t* bth = bytes + UDP_PAYLOAD_OFFSET;
    const uint32_t body = size - BTH_END - ICRC_BYTES;
    const uint32_t padding = bth[1] >> 4 & 3;
    RocePacket packet{{static_cast<RoceOpcode>(bth[0]), LoadBe32(bth + 8) & PSN_MASK},
                      udp->source.ip,
                      udp->destination.ip,
                      LoadBe32(bth + 4) & PSN_MASK,
                      BTH_END,
                      (bytes[ETHERNET_HEADER_BYTES + 1] & ECN_MARKED) == ECN_MARKED};
    switch (packet.headers.opcode)
    {
    case RoceOpcode::SEND_FIRST:
    case RoceOpcode::SEND_MIDDLE:
    case RoceOpcode::SEND_LAST:
    case RoceOpcode::SEND_ONLY:
        packet.headers.wantsAck = (LoadBe32(bth + 8) & ACK_REQUEST) != 0;
        packet.headers.payloadBytes = body - padding;
        return body >= padding ? std::optional(packet) : std::nullopt;
    case RoceOpcode::ACKNOWLEDGE:
        packet.headers.isNak = bytes[BTH_END] == SEQUENCE_NAK;
        packet.headers.msn = LoadBe32(bytes + BTH_END) & PSN_MASK;
        return body == AETH_BYTES ? std::optional(packet) : std::nullopt;
    case RoceOpcode::CNP:
        return packet;
    }
    return std::nullopt;
}

} // namespace ns3::innet

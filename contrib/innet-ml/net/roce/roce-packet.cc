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

/// What some zero bytes do to a CRC's register, by table: zlib takes ten times as long.
class CrcShift
{
  public:
    explicit CrcShift(uint32_t zeros)
    {
        const uLong shift = crc32_combine_gen(zeros);
        for (uint32_t i = 0; i < m_table.size(); ++i)
        {
            m_table[i] = static_cast<uint32_t>(crc32_combine_op(i % 256 << i / 256 * 8, 0, shift));
        }
    }

    uint32_t operator()(uint32_t crc) const
    {
        return m_table[crc & 0xff] ^ m_table[256 + (crc >> 8 & 0xff)] ^
               m_table[512 + (crc >> 16 & 0xff)] ^ m_table[768 + (crc >> 24)];
    }

  private:
    std::array<uint32_t, 1024> m_table{}; ///< for each of the register's bytes
};

/// @return the register @p crc after @p zeros zero bytes. Most packets have as many as the last.
uint32_t
AppendZeros(uint32_t crc, uint32_t zeros)
{
    constexpr uint32_t WORTH_A_TABLE = 1024;
    static std::optional<CrcShift> usual;
    static uint32_t usualZeros = 0;
    static uint32_t lastZeros = 0;
    static uint32_t repeats = 0;
    if (zeros == usualZeros)
    {
        return usual ? (*usual)(crc) : crc;
    }
    repeats = std::exchange(lastZeros, zeros) == zeros ? repeats + 1 : 0;
    if (repeats == WORTH_A_TABLE)
    {
        usual.emplace(usualZeros = zeros);
    }
    return static_cast<uint32_t>(crc32_combine_op(crc, 0, crc32_combine_gen(zeros)));
}

/**
 * @param bytes a frame whose IPv4 header has no options
 * @param stored how many of them precede the ICRC
 * @param blank the zeros between those and the ICRC
 * @return the ICRC
 */
uint32_t
ComputeIcrc(const uint8_t* bytes, uint32_t stored, uint32_t blank)
{
    // Ones stand for InfiniBand's local header, and for all that a router may change: by word of
    // the headers, the TOS; the TTL and checksum; UDP's checksum; FECN and BECN.
    constexpr std::array<uint32_t, 10> ONES =
        {0xff00, 0, 0xffff00ff, 0, 0, 0, 0xffff0000, 0, 0xff, 0};
    constexpr uint32_t LONG_BODY = 64;
    static const CrcShift nextWord(4);
    uint32_t crc = nextWord(UINT32_MAX); // The first four ones have cleared the register.
    const uint8_t* next = bytes + ETHERNET_HEADER_BYTES;
    for (const uint32_t ones : ONES)
    {
        crc = nextWord(crc ^ (boost::endian::load_little_u32(next) | ones));
        next += 4;
    }
    uint32_t rest = stored - BTH_END;
    for (; rest >= 4 && rest < LONG_BODY; rest -= 4, next += 4)
    {
        crc = nextWord(crc ^ boost::endian::load_little_u32(next));
    }
    if (rest == 2 && blank >= 2)
    {
        crc = nextWord(crc ^ boost::endian::load_little_u16(next));
        blank -= 2;
    }
    else if (rest > 0)
    {
        crc = ~static_cast<uint32_t>(crc32(~crc, next, rest));
    }
    return ~(blank > 0 ? AppendZeros(crc, blank) : crc);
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

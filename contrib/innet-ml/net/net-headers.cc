// SPDX-License-Identifier: GPL-2.0-only

#include "net-headers.h"

#include <array>
#include <charconv>

namespace ns3::innet
{

namespace
{

constexpr uint32_t ARP_BYTES = 28;
/// Hardware type Ethernet, protocol type IPv4, and the lengths of their addresses.
constexpr uint64_t ARP_IPV4_OVER_ETHERNET = 0x0001'0800'0604;
constexpr uint16_t DONT_FRAGMENT = 0x4000;
constexpr uint16_t FRAGMENT_BITS = 0x3fff; ///< "more fragments" and the offset
constexpr uint8_t DEFAULT_TTL = 64;

/// @return the number that @p text spells as @p count bytes in @p base, parted by @p separator
std::optional<uint64_t>
ParseBytes(std::string_view text, int count, char separator, int base)
{
    const char* next = text.data();
    const char* end = next + text.size();
    uint64_t value = 0;
    for (int i = 0; i < count; ++i)
    {
        if (i > 0 && (next == end || *next != separator))
        {
            return std::nullopt;
        }
        uint8_t byte = 0;
        const auto [rest, error] = std::from_chars(i > 0 ? next + 1 : next, end, byte, base);
        if (error != std::errc{})
        {
            return std::nullopt;
        }
        value = value << 8 | byte;
        next = rest;
    }
    return next == end ? std::optional(value) : std::nullopt;
}

} // namespace

uint16_t
InternetChecksum(const uint8_t* bytes, uint32_t size)
{
    uint64_t sum = size % 2 != 0 ? uint64_t{bytes[size - 1]} << 8 : 0;
    sum += size % 4 >= 2 ? LoadBe16(bytes + size / 4 * 4) : 0;
    for (uint32_t i = 0; i + 3 < size; i += 4)
    {
        sum += LoadBe32(bytes + i);
    }
    while (sum > 0xffff)
    {
        sum = (sum & 0xffff) + (sum >> 16);
    }
    return static_cast<uint16_t>(~sum);
}

void
WriteUdpHeaders(uint8_t* frame,
                const UdpAddress& source,
                const UdpAddress& destination,
                uint32_t payloadBytes)
{
    WriteEthernetHeader(frame, {destination.mac, source.mac, ETHER_TYPE_IPV4});

    uint8_t* ip = frame + ETHERNET_HEADER_BYTES;
    const auto udpBytes = static_cast<uint16_t>(UDP_HEADER_BYTES + payloadBytes);
    StoreBe16(ip, 0x4500); // version 4, five words, no class of service
    StoreBe16(ip + 2, static_cast<uint16_t>(IPV4_HEADER_BYTES + udpBytes));
    StoreBe32(ip + 4, DONT_FRAGMENT);
    ip[8] = DEFAULT_TTL;
    ip[9] = IP_PROTOCOL_UDP;
    StoreBe16(ip + 10, 0);
    StoreBe32(ip + 12, source.ip);
    StoreBe32(ip + 16, destination.ip);
    StoreBe16(ip + 10, InternetChecksum(ip, IPV4_HEADER_BYTES));

    uint8_t* udp = ip + IPV4_HEADER_BYTES;
    StoreBe16(udp, source.port);
    StoreBe16(udp + 2, destination.port);
    StoreBe16(udp + 4, udpBytes);
    StoreBe16(udp + 6, 0);
}

std::optional<UdpDatagram>
ReadUdp(const Frame& frame)
{
    if (frame.Size() < UDP_PAYLOAD_OFFSET)
    {
        return std::nullopt;
    }
    const EthernetFields ethernet = ReadEthernetHeader(frame.Head());
    const uint8_t* ip = frame.Head() + ETHERNET_HEADER_BYTES;
    const uint32_t ipHeaderBytes = 4 * (ip[0] & 0xfU);
    const uint32_t udpOffset = ETHERNET_HEADER_BYTES + ipHeaderBytes;
    if (ethernet.etherType != ETHER_TYPE_IPV4 || ip[0] >> 4 != 4 || ip[9] != IP_PROTOCOL_UDP ||
        (LoadBe16(ip + 6) & FRAGMENT_BITS) != 0 || ipHeaderBytes < IPV4_HEADER_BYTES ||
        udpOffset + UDP_HEADER_BYTES > frame.Size())
    {
        return std::nullopt;
    }
    const uint8_t* udp =
        (udpOffset + UDP_HEADER_BYTES <= Frame::HEAD_BYTES ? frame.Head() : frame.Data()) +
        udpOffset;
    ip = udp - ipHeaderBytes;
    const uint32_t udpBytes = LoadBe16(udp + 4);
    if (udpBytes < UDP_HEADER_BYTES || udpOffset + udpBytes > frame.Size())
    {
        return std::nullopt;
    }
    return UdpDatagram{{ethernet.source, LoadBe32(ip + 12), LoadBe16(udp)},
                       {ethernet.destination, LoadBe32(ip + 16), LoadBe16(udp + 2)},
                       udpOffset + UDP_HEADER_BYTES,
                       udpBytes - UDP_HEADER_BYTES};
}

void
FillUdpChecksum(Frame& frame)
{
    const auto datagram = ReadUdp(frame);
    uint8_t* udp = datagram ? frame.Data() + datagram->payloadOffset - UDP_HEADER_BYTES : nullptr;
    if (udp == nullptr || LoadBe16(udp + 6) != 0)
    {
        return;
    }
    const uint32_t udpBytes = UDP_HEADER_BYTES + datagram->payloadBytes;
    std::array<uint8_t, 12> pseudoHeader{};
    StoreBe32(pseudoHeader.data(), datagram->source.ip);
    StoreBe32(&pseudoHeader[4], datagram->destination.ip);
    StoreBe32(&pseudoHeader[8], IP_PROTOCOL_UDP << 16 | udpBytes);
    StoreBe16(udp + 6, ~InternetChecksum(pseudoHeader.data(), pseudoHeader.size()));
    const uint16_t checksum = InternetChecksum(udp, udpBytes);
    StoreBe16(udp + 6, checksum != 0 ? checksum : 0xffff);
}

Frame
MakeArpFrame(const ArpMessage& message)
{
    Frame frame = Frame::Allocate(ETHERNET_HEADER_BYTES + ARP_BYTES);
    const uint64_t destination = message.isReply ? message.targetMac : BROADCAST_MAC;
    WriteEthernetHeader(frame.Data(), {destination, message.senderMac, ETHER_TYPE_ARP});
    uint8_t* arp = frame.Data() + ETHERNET_HEADER_BYTES;
    StoreBe48(arp, ARP_IPV4_OVER_ETHERNET);
    StoreBe16(arp + 6, message.isReply ? ARP_REPLY : ARP_REQUEST);
    StoreBe48(arp + 8, message.senderMac);
    StoreBe32(arp + 14, message.senderIp);
    StoreBe48(arp + 18, message.targetMac);
    StoreBe32(arp + 24, message.targetIp);
    return frame;
}

std::optional<ArpMessage>
ReadArp(const Frame& frame)
{
    if (frame.Size() < ETHERNET_HEADER_BYTES + ARP_BYTES ||
        ReadEthernetHeader(frame.Head()).etherType != ETHER_TYPE_ARP)
    {
        return std::nullopt;
    }
    const uint8_t* arp = frame.Data() + ETHERNET_HEADER_BYTES;
    const uint16_t operation = LoadBe16(arp + 6);
    if (LoadBe48(arp) != ARP_IPV4_OVER_ETHERNET ||
        (operation != ARP_REQUEST && operation != ARP_REPLY))
    {
        return std::nullopt;
    }
    return ArpMessage{operation == ARP_REPLY,
                      LoadBe48(arp + 8),
                      LoadBe32(arp + 14),
                      LoadBe48(arp + 18),
                      LoadBe32(arp + 24)};
}

std::string
FormatIpv4(uint32_t ip)
{
    return std::to_string(ip >> 24) + '.' + std::to_string(ip >> 16 & 0xff) + '.' +
           std::to_string(ip >> 8 & 0xff) + '.' + std::to_string(ip & 0xff);
}

std::string
FormatMac(uint64_t mac)
{
    constexpr std::string_view DIGITS = "0123456789abcdef";
    std::string text;
    for (int shift = 40; shift >= 0; shift -= 8)
    {
        text += {DIGITS[mac >> (shift + 4) & 0xf], DIGITS[mac >> shift & 0xf], ':'};
    }
    text.pop_back();
    return text;
}

std::optional<uint32_t>
ParseIpv4(std::string_view text)
{
    const auto value = ParseBytes(text, 4, '.', 10);
    return value ? std::optional(static_cast<uint32_t>(*value)) : std::nullopt;
}

std::optional<uint64_t>
ParseMac(std::string_view text)
{
    return ParseBytes(text, 6, ':', 16);
}

} // namespace ns3::innet

// SPDX-License-Identifier: GPL-2.0-only

#include "rl-frame.h"

namespace ns3::innet
{

namespace
{

constexpr size_t ETHERNET_BYTES = 14;
constexpr size_t IPV4_BYTES = 20;
constexpr size_t IPV6_BYTES = 40;
constexpr size_t UDP_BYTES = 8;
constexpr uint16_t TYPE_IPV4 = 0x0800;
constexpr uint16_t TYPE_IPV6 = 0x86dd;
constexpr uint8_t PROTOCOL_UDP = 17;

/// The Internet checksum (RFC 1071) of bytes [from, to), continuing from @p sum.
uint16_t
Checksum(const std::vector<uint8_t>& bytes, size_t from, size_t to, uint64_t sum)
{
    for (size_t i = from; i < to; ++i)
    {
        sum += (i - from) % 2 == 0 ? bytes[i] << 8 : bytes[i];
    }
    while (sum > 0xffff)
    {
        sum = (sum & 0xffff) + (sum >> 16);
    }
    return static_cast<uint16_t>(~sum);
}

void
Store16(uint8_t* at, uint16_t value)
{
    at[0] = static_cast<uint8_t>(value >> 8);
    at[1] = static_cast<uint8_t>(value);
}

size_t
Load16(const uint8_t* at)
{
    return size_t{at[0]} << 8 | at[1];
}

/// The length of the IP header if it introduces a whole UDP datagram, else 0.
size_t
IpHeaderBytes(size_t etherType, const uint8_t* ip)
{
    if (etherType == TYPE_IPV6)
    {
        return ip[6] == PROTOCOL_UDP ? IPV6_BYTES : 0;
    }
    const size_t length = size_t{4} * (ip[0] & 0xf);
    const bool fragment = (Load16(ip + 6) & 0x3fff) != 0;
    return ip[9] == PROTOCOL_UDP && length >= IPV4_BYTES && !fragment ? length : 0;
}

} // namespace

std::vector<uint8_t>
BuildAgentFrame(const AgentPayload& payload, const AgentAddresses& addresses)
{
    const auto udpLength = static_cast<uint16_t>(UDP_BYTES + payload.size());
    std::vector<uint8_t> frame;
    frame.reserve(AGENT_HEADER_BYTES + payload.size());
    AppendBigEndian(frame, static_cast<int64_t>(addresses.destinationMac), 6);
    AppendBigEndian(frame, static_cast<int64_t>(addresses.sourceMac), 6);
    AppendBigEndian(frame, TYPE_IPV4, 2);

    AppendBigEndian(frame, 0x45, 1);
    AppendBigEndian(frame, AGENT_DSCP << 2, 1);
    AppendBigEndian(frame, static_cast<uint16_t>(IPV4_BYTES + udpLength), 2);
    AppendBigEndian(frame, 0, 4);  // identification, flags and fragment offset
    AppendBigEndian(frame, 64, 1); // time to live
    AppendBigEndian(frame, PROTOCOL_UDP, 1);
    const size_t ipChecksum = frame.size();
    AppendBigEndian(frame, 0, 2);
    const size_t ipAddresses = frame.size();
    AppendBigEndian(frame, addresses.sourceIp, 4);
    AppendBigEndian(frame, addresses.destinationIp, 4);
    Store16(&frame[ipChecksum], Checksum(frame, ETHERNET_BYTES, frame.size(), 0));

    AppendBigEndian(frame, addresses.sourcePort, 2);
    AppendBigEndian(frame, addresses.destinationPort, 2);
    AppendBigEndian(frame, udpLength, 2);
    const size_t udpChecksum = frame.size();
    AppendBigEndian(frame, 0, 2);
    frame.insert(frame.end(), payload.begin(), payload.end());
    // The pseudo-header's addresses lie just before the datagram. Zero means "none" (RFC 768).
    const uint16_t sum = Checksum(frame, ipAddresses, frame.size(), PROTOCOL_UDP + udpLength);
    Store16(&frame[udpChecksum], sum == 0 ? 0xffff : sum);
    return frame;
}

bool
IsAgentFrame(const uint8_t* frame, size_t size)
{
    if (size < ETHERNET_BYTES + 2)
    {
        return false;
    }
    const size_t etherType = Load16(frame + 12);
    const size_t dscp = Load16(frame + ETHERNET_BYTES) >> (etherType == TYPE_IPV6 ? 6 : 2) & 0x3f;
    return (etherType == TYPE_IPV4 || etherType == TYPE_IPV6) && dscp == AGENT_DSCP;
}

std::optional<AgentPayload>
ParseAgentFrame(const uint8_t* frame, size_t size)
{
    if (size < AGENT_HEADER_BYTES || !IsAgentFrame(frame, size))
    {
        return std::nullopt;
    }
    const size_t ipBytes = IpHeaderBytes(Load16(frame + 12), frame + ETHERNET_BYTES);
    const size_t udp = ETHERNET_BYTES + ipBytes;
    if (ipBytes == 0 || udp + UDP_BYTES > size)
    {
        return std::nullopt;
    }
    const size_t length = Load16(frame + udp + 4);
    if (length < UDP_BYTES || udp + length > size)
    {
        return std::nullopt;
    }
    return AgentPayload(frame + udp + UDP_BYTES, frame + udp + length);
}

} // namespace ns3::innet

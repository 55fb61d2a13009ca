// SPDX-License-Identifier: GPL-2.0-only

#include "rl-frame.h"

#include "ns3/net-bytes.h"

namespace ns3::innet
{

namespace
{

constexpr size_t IPV6_HEADER_BYTES = 40;

/// The length of the IP header if it introduces a whole UDP datagram, else 0.
size_t
IpHeaderBytes(size_t etherType, const uint8_t* ip)
{
    if (etherType == ETHER_TYPE_IPV6)
    {
        return ip[6] == IP_PROTOCOL_UDP ? IPV6_HEADER_BYTES : 0;
    }
    const size_t length = size_t{4} * (ip[0] & 0xf);
    const bool fragment = (LoadBe16(ip + 6) & 0x3fff) != 0;
    return ip[9] == IP_PROTOCOL_UDP && length >= IPV4_HEADER_BYTES && !fragment ? length : 0;
}

} // namespace

std::vector<uint8_t>
BuildAgentFrame(const AgentPayload& payload,
                const UdpAddress& source,
                const UdpAddress& destination)
{
    const auto udpLength = static_cast<uint16_t>(UDP_HEADER_BYTES + payload.size());
    std::vector<uint8_t> frame;
    frame.reserve(AGENT_HEADER_BYTES + payload.size());
    AppendBigEndian(frame, static_cast<int64_t>(destination.mac), 6);
    AppendBigEndian(frame, static_cast<int64_t>(source.mac), 6);
    AppendBigEndian(frame, ETHER_TYPE_IPV4, 2);

    AppendBigEndian(frame, 0x45, 1);
    AppendBigEndian(frame, AGENT_DSCP << 2, 1);
    AppendBigEndian(frame, static_cast<uint16_t>(IPV4_HEADER_BYTES + udpLength), 2);
    AppendBigEndian(frame, 0, 4);  // identification, flags and fragment offset
    AppendBigEndian(frame, 64, 1); // time to live
    AppendBigEndian(frame, IP_PROTOCOL_UDP, 1);
    const size_t ipChecksum = frame.size();
    AppendBigEndian(frame, 0, 2);
    const size_t ipAddresses = frame.size();
    AppendBigEndian(frame, source.ip, 4);
    AppendBigEndian(frame, destination.ip, 4);
    StoreBe16(&frame[ipChecksum],
              InternetChecksum(&frame[ETHERNET_HEADER_BYTES], IPV4_HEADER_BYTES));

    AppendBigEndian(frame, source.port, 2);
    AppendBigEndian(frame, destination.port, 2);
    AppendBigEndian(frame, udpLength, 2);
    const size_t udpChecksum = frame.size();
    AppendBigEndian(frame, IP_PROTOCOL_UDP + udpLength, 2); // the pseudo-header's share of the sum
    frame.insert(frame.end(), payload.begin(), payload.end());
    // The pseudo-header's addresses lie just before the datagram. Zero means "none" (RFC 768).
    const uint16_t sum = InternetChecksum(&frame[ipAddresses], frame.size() - ipAddresses);
    StoreBe16(&frame[udpChecksum], sum == 0 ? 0xffff : sum);
    return frame;
}

bool
IsAgentFrame(const uint8_t* frame, size_t size)
{
    if (size < ETHERNET_HEADER_BYTES + 2)
    {
        return false;
    }
    const size_t etherType = LoadBe16(frame + 12);
    const size_t dscp =
        LoadBe16(frame + ETHERNET_HEADER_BYTES) >> (etherType == ETHER_TYPE_IPV6 ? 6 : 2) & 0x3f;
    return (etherType == ETHER_TYPE_IPV4 || etherType == ETHER_TYPE_IPV6) && dscp == AGENT_DSCP;
}

std::optional<AgentPayload>
ParseAgentFrame(const uint8_t* frame, size_t size)
{
    if (size < AGENT_HEADER_BYTES || !IsAgentFrame(frame, size))
    {
        return std::nullopt;
    }
    const size_t ipBytes = IpHeaderBytes(LoadBe16(frame + 12), frame + ETHERNET_HEADER_BYTES);
    const size_t udp = ETHERNET_HEADER_BYTES + ipBytes;
    if (ipBytes == 0 || udp + UDP_HEADER_BYTES > size)
    {
        return std::nullopt;
    }
    const size_t length = LoadBe16(frame + udp + 4);
    if (length < UDP_HEADER_BYTES || udp + length > size)
    {
        return std::nullopt;
    }
    return AgentPayload(frame + udp + UDP_HEADER_BYTES, frame + udp + length);
}

} // namespace ns3::innet

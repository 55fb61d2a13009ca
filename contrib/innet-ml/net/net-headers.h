// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_NET_HEADERS_H
#define INNET_NET_HEADERS_H

#include "net-bytes.h"

#include "ns3/net-frame.h"

#include <optional>
#include <string>
#include <string_view>

/// @file
/// Ethernet, ARP, IPv4 and UDP headers as plain bytes. Addresses are numbers: a MAC address is the
/// low 48 bits of a uint64_t, and 10.0.0.1 is 0x0a000001.

namespace ns3::innet
{

constexpr uint64_t BROADCAST_MAC = 0xffff'ffff'ffff; ///< every station
constexpr uint16_t ETHER_TYPE_IPV4 = 0x0800;         ///< IPv4
constexpr uint16_t ETHER_TYPE_ARP = 0x0806;          ///< ARP
constexpr uint16_t ETHER_TYPE_IPV6 = 0x86dd;         ///< IPv6
constexpr uint16_t ARP_REQUEST = 1;                  ///< an ARP operation
constexpr uint16_t ARP_REPLY = 2;                    ///< likewise
constexpr uint8_t IP_PROTOCOL_TCP = 6;               ///< TCP
constexpr uint8_t IP_PROTOCOL_UDP = 17;              ///< UDP
constexpr uint32_t ETHERNET_HEADER_BYTES = 14;       ///< two addresses and the EtherType
constexpr uint32_t IPV4_HEADER_BYTES = 20;           ///< without options
constexpr uint32_t UDP_HEADER_BYTES = 8;             ///< ports, length and checksum
/// Where the payload starts in a frame written by WriteUdpHeaders().
constexpr uint32_t UDP_PAYLOAD_OFFSET =
    ETHERNET_HEADER_BYTES + IPV4_HEADER_BYTES + UDP_HEADER_BYTES;

/// The fields of an Ethernet header.
struct EthernetFields
{
    uint64_t destination = 0; ///< MAC address
    uint64_t source = 0;      ///< MAC address
    uint16_t etherType = 0;   ///< what follows
};

/// One end of a UDP exchange.
struct UdpAddress
{
    uint64_t mac = 0;  ///< on this link: the next hop's, for a distant destination
    uint32_t ip = 0;   ///< IPv4 address
    uint16_t port = 0; ///< UDP port
};

/// A UDP datagram found in a frame.
struct UdpDatagram
{
    UdpAddress source;          ///< the sender
    UdpAddress destination;     ///< the addressee
    uint32_t payloadOffset = 0; ///< from the start of the frame
    uint32_t payloadBytes = 0;  ///< without Ethernet padding
};

/// An ARP message for IPv4 over Ethernet.
struct ArpMessage
{
    bool isReply = false;   ///< a reply, or else a request
    uint64_t senderMac = 0; ///< who speaks
    uint32_t senderIp = 0;  ///< who speaks
    uint64_t targetMac = 0; ///< who asked; 0 in a request
    uint32_t targetIp = 0;  ///< who asked, or who is sought
};

/// Writes ETHERNET_HEADER_BYTES bytes at @p frame.
inline void
WriteEthernetHeader(uint8_t* frame, const EthernetFields& fields)
{
    StoreBe48(frame, fields.destination);
    StoreBe48(frame + 6, fields.source);
    StoreBe16(frame + 12, fields.etherType);
}

/// @return the header in the first ETHERNET_HEADER_BYTES bytes at @p frame
inline EthernetFields
ReadEthernetHeader(const uint8_t* frame)
{
    return {LoadBe48(frame), LoadBe48(frame + 6), LoadBe16(frame + 12)};
}

/// @return the Internet checksum (RFC 1071) of @p size bytes; 0 if they hold a valid one
uint16_t InternetChecksum(const uint8_t* bytes, uint32_t size);

/**
 * Writes Ethernet, IPv4 (TTL 64, don't fragment, with its checksum) and UDP (no checksum) headers
 * to UDP_PAYLOAD_OFFSET bytes at @p frame. They do not depend on the payload's values, so a sender
 * may write them once and copy them.
 */
void WriteUdpHeaders(uint8_t* frame,
                     const UdpAddress& source,
                     const UdpAddress& destination,
                     uint32_t payloadBytes);

/// @return the datagram in @p frame, if it holds a whole, unfragmented one; checksums are not read
std::optional<UdpDatagram> ReadUdp(const Frame& frame);

/// Writes the checksum of a UDP datagram that has none (zero); leaves other frames alone.
void FillUdpChecksum(Frame& frame);

/// @return a frame that holds @p message: broadcast if a request, else sent to the target
Frame MakeArpFrame(const ArpMessage& message);
/// @return the request or reply in @p frame, if it holds one
std::optional<ArpMessage> ReadArp(const Frame& frame);

/// @return @p ip as "10.0.0.1"
std::string FormatIpv4(uint32_t ip);
/// @return @p mac as "02:00:00:00:00:01"
std::string FormatMac(uint64_t mac);
/// @return the address that @p text spells as "10.0.0.1", if it does
std::optional<uint32_t> ParseIpv4(std::string_view text);
/// @return the address that @p text spells as "02:00:00:00:00:01", if it does
std::optional<uint64_t> ParseMac(std::string_view text);

} // namespace ns3::innet

#endif // INNET_NET_HEADERS_H

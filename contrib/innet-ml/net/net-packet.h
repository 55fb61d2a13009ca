// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_NET_PACKET_H
#define INNET_NET_PACKET_H

#include "net-headers.h"

#include "ns3/mac48-address.h"
#include "ns3/net-device.h"
#include "ns3/packet.h"

/// @file
/// Conversions between frames and ns-3's packets and addresses, for stacks, traces and error
/// models. Packet and byte tags survive the round trip, which is what FlowMonitor needs.

namespace ns3::innet
{

/// @return a frame that holds @p header and then the bytes of @p payload
Frame ToFrame(const Ptr<const Packet>& payload, const EthernetFields& header);

/// @return a packet that holds the bytes of @p frame from @p offset on, and its tags
Ptr<Packet> ToPacket(const Frame& frame, uint32_t offset = 0);

/// As ToPacket() past the Ethernet header, for a stack. With checksums enabled, ns-3 drops a UDP
/// datagram that has none, although RFC 768 allows it; so one is filled in, as by a NIC's offload.
Ptr<Packet> ToStackPacket(Frame& frame);

/// @return @p mac as an ns-3 address
Mac48Address ToMac48(uint64_t mac);

/// @return @p address, which is a Mac48Address, as a number
uint64_t FromMac48(const Address& address);

/// @return what a frame for @p destination is to a device whose address is @p own
NetDevice::PacketType ClassifyDestination(const Mac48Address& destination, const Mac48Address& own);

} // namespace ns3::innet

#endif // INNET_NET_PACKET_H

// SPDX-License-Identifier: GPL-2.0-only

#ifndef RL_FRAME_H
#define RL_FRAME_H

#include "rl-packet.h"

#include "ns3/net-headers.h"

/// @file
/// The Ethernet, IP and UDP headers around an agent's payloads.

namespace ns3::innet
{

constexpr uint8_t AGENT_DSCP = 3;         ///< Marks a packet as meant for the agent.
constexpr uint16_t AGENT_PORT = 16768;    ///< The agent's UDP port.
constexpr size_t AGENT_HEADER_BYTES = 42; ///< Ethernet, IPv4 and UDP.

/// The addresses of OPaL's control tool. It broadcasts, as the agent is a bump in the wire.
constexpr UdpAddress AGENT_SENDER{0x020000000001, 0x0a000001, 16767};
constexpr UdpAddress AGENT_ADDRESS{BROADCAST_MAC, 0xc0a8018d, AGENT_PORT}; ///< 192.168.1.141

/// @return an Ethernet frame around @p payload, with both checksums and without padding or FCS
std::vector<uint8_t> BuildAgentFrame(const AgentPayload& payload,
                                     const UdpAddress& source = AGENT_SENDER,
                                     const UdpAddress& destination = AGENT_ADDRESS);

/// @return whether an Ethernet frame holds IPv4 or IPv6 with AGENT_DSCP
bool IsAgentFrame(const uint8_t* frame, size_t size);

/**
 * Take the payload out of an Ethernet frame. Addresses, ports and checksums are not examined.
 * @return nothing unless the frame holds a whole UDP datagram in IPv4 or IPv6 with AGENT_DSCP
 */
std::optional<AgentPayload> ParseAgentFrame(const uint8_t* frame, size_t size);

} // namespace ns3::innet

#endif // RL_FRAME_H

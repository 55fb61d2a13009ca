// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_PISA_FORWARDING_H
#define INNET_PISA_FORWARDING_H

#include "ns3/net-routes.h"
#include "ns3/pisa-builder.h"

/**
 * @file
 * A switch that answers ARP and routes IPv4, as a program and as a part for other programs.
 */

namespace ns3::innet::pisa
{

/// The address with which every switch answers ARP, and to which raw Ethernet hosts send.
constexpr uint64_t SWITCH_MAC = 0x0200'00be'e000;

constexpr const char* FORWARDING_PROGRAM = "forwarding"; ///< MakeForwardingProgram's name.

/// The headers that forwarding needs.
struct ForwardingHeaders
{
    /// Declares them.
    explicit ForwardingHeaders(ProgramBuilder& builder);

    HeaderRef ethernet; ///< Ethernet.
    HeaderRef arp;      ///< ARP.
    HeaderRef ipv4;     ///< IPv4.
};

/// Adds the parser states "start" and "arp". @return "start", which leads to a state "ipv4".
StateRef AddForwardingParser(ProgramBuilder& builder, const ForwardingHeaders& headers);

/**
 * Declares the routing tables and the IPv4 checksum.
 * @param routes The size of the routing table.
 * @param otherwise What to do with a packet that is neither ARP nor IPv4.
 * @param flow What tells flows apart besides their addresses, as for AddIpv4Routing.
 * @return The statements for ingress.
 */
Block AddForwarding(ProgramBuilder& builder,
                    const ForwardingHeaders& headers,
                    uint32_t routes,
                    const Block& otherwise,
                    const std::vector<Expr>& flow = {});

/// @return The size of a routing table that serves any switch of @p topology.
uint32_t CountRoutes(const Topology& topology);

/// @return A program that only forwards: as above, and other frames by their destination address.
Program MakeForwardingProgram(const Topology& topology);

/// @return Its entries for @p node; with @p bridged, those for raw Ethernet too.
Entries MakeForwardingEntries(const Topology& topology,
                              const Routes& routes,
                              NodeId node,
                              bool bridged);

} // namespace ns3::innet::pisa

#endif // INNET_PISA_FORWARDING_H

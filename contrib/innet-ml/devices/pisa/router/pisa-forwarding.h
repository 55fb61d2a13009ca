// SPDX-License-Identifier: GPL-2.0-only

#ifndef SWITCHML_FORWARDING_H
#define SWITCHML_FORWARDING_H

#include "ns3/net-routes.h"
#include "ns3/pisa-builder.h"

/**
 * @file
 * What every switch of an AllReduce does with other packets: it answers ARP, and routes IPv4.
 */

namespace ns3::innet
{

/// The address with which every switch answers ARP, and to which raw Ethernet workers send.
constexpr uint64_t ALLREDUCE_SWITCH_MAC = 0x0200'00be'e000;

/// The headers that forwarding needs.
struct ForwardingHeaders
{
    /// Declares them.
    explicit ForwardingHeaders(pisa::ProgramBuilder& builder);

    pisa::HeaderRef ethernet; ///< Ethernet.
    pisa::HeaderRef arp;      ///< ARP.
    pisa::HeaderRef ipv4;     ///< IPv4.
};

/// Adds the parser states "start" and "arp". @return "start", which leads to a state "ipv4".
pisa::StateRef AddForwardingParser(pisa::ProgramBuilder& builder, const ForwardingHeaders& headers);

/**
 * Declares the routing tables and the IPv4 checksum.
 * @param routes The size of the routing table.
 * @param otherwise What to do with a packet that is neither ARP nor IPv4.
 * @return The statements for ingress.
 */
pisa::Block AddForwarding(pisa::ProgramBuilder& builder,
                          const ForwardingHeaders& headers,
                          uint32_t routes,
                          const pisa::Block& otherwise);

/// @return The size of a routing table that serves any switch of @p topology.
uint32_t CountRoutes(const Topology& topology);

/// @return A program that only forwards: as above, and other frames by their destination address.
pisa::Program MakeForwardingProgram(const Topology& topology);

/// @return Its entries for @p node; with @p bridged, those for raw Ethernet too.
pisa::Entries MakeForwardingEntries(const Topology& topology,
                                    const Routes& routes,
                                    NodeId node,
                                    bool bridged);

} // namespace ns3::innet

#endif // SWITCHML_FORWARDING_H

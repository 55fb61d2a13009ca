// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_PISA_ROUTER_H
#define INNET_PISA_ROUTER_H

/**
 * @file
 * A plain IPv4 router with equal-cost multipath, as a program and as a part for other programs.
 *
 * Table "routes" maps the longest prefix of the destination to `forward(port, src, dst)`, or to
 * `balance(group)`; table "paths" then maps the group and some bits of the flow's CRC-32 to a
 * `forward`. Packets that are not IPv4, have options, or have run out of TTL are dropped.
 */

#include "ns3/net-routes.h"
#include "ns3/pisa-builder.h"

namespace ns3::innet::pisa
{

/// @return the router, with room for @p routes prefixes
Program MakeIpv4Router(uint32_t routes = 4096);

/**
 * Declares the router's tables in another program, which must itself update the IPv4 checksum.
 * @param builder the program
 * @param ethernet from AddEthernetHeader()
 * @param ipv4 from AddIpv4Header()
 * @param flow the fields that tell flows apart, besides addresses and protocol: the ports
 * @param routes room for that many prefixes
 * @return the statement for ingress that routes a valid IPv4 packet
 */
Statement AddIpv4Routing(ProgramBuilder& builder,
                         const HeaderRef& ethernet,
                         const HeaderRef& ipv4,
                         const std::vector<Expr>& flow = {},
                         uint32_t routes = 4096);

/// @return a route by one port; the MAC addresses are those that the frame leaves with
TableEntry MakeRoute(Ipv4Prefix prefix, uint32_t port, uint64_t srcMac = 0, uint64_t dstMac = 0);

/// @return the entries by which switch @p node reaches every host over all shortest paths
Entries MakeRouterEntries(const Topology& topology, const Routes& routes, NodeId node);

} // namespace ns3::innet::pisa

#endif // INNET_PISA_ROUTER_H

// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_P4_ROUTE_TABLE_H
#define INNET_P4_ROUTE_TABLE_H

#include "ns3/net-routes.h"
#include "ns3/pisa-program.h"

namespace ns3::innet
{

/**
 * Fills a table of someone's program with the routes of one switch. Throws InputError, saying what
 * is needed, if the table has another shape.
 *
 * The table has one key of 32 bits, matched by prefix, and one action whose parameters are a port
 * of 9 bits and up to two MAC addresses. An address whose name has "src", "source" or "smac" in it
 * gets the port's own, and any other the next hop's. Each prefix takes one of its equal-cost paths.
 *
 * @param entries gets the routes
 * @param program the program
 * @param table the table's name, or its last parts: "ipv4_lpm" for "MyIngress.ipv4_lpm"
 * @param routes the paths
 * @param node the switch
 */
void AddRouteEntries(pisa::Entries& entries,
                     const pisa::Program& program,
                     const std::string& table,
                     const Routes& routes,
                     NodeId node);

} // namespace ns3::innet

#endif // INNET_P4_ROUTE_TABLE_H

// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_NET_RACKS_H
#define INNET_NET_RACKS_H

#include "ns3/net-topology.h"

namespace ns3::innet
{

/// @return the least delay of the links that a split may cut, or 0 if there are none. Those to an
/// NVSwitch and those with no delay are never cut.
Picoseconds FindLeastDelay(const Topology& topology);

/// @return each node's turn in a NodeSimulator. Those that a split cannot part have the same. A
/// switch comes right after its hosts, so that it takes the memory of the frames that they have
/// had.
std::vector<uint32_t> OrderTurns(const Topology& topology);

/**
 * Divides a network into parts with about equally many busy hosts. Racks stay whole, unless there
 * are fewer than parts, and a switch goes with the nodes below it. Hosts with the same property
 * "server" always stay together.
 * @param topology the network
 * @param parts how many; it is an InputError if one would get no host
 * @param busyHosts only so many of the hosts, from the first, have work
 * @return the part of each node
 */
std::vector<uint32_t> SplitByRacks(const Topology& topology, uint32_t parts, uint32_t busyHosts);

} // namespace ns3::innet

#endif // INNET_NET_RACKS_H

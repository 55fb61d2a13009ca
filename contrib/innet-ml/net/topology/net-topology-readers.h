// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_NET_TOPOLOGY_READERS_H
#define INNET_NET_TOPOLOGY_READERS_H

#include "net-topology.h"

/// @file
/// The readers between which ReadTopologyFile() chooses. Each takes the file's name, for errors,
/// its text, and the settings for what the file leaves out.

namespace ns3::innet
{

/// The error for a file that no reader takes.
constexpr const char* NOT_A_TOPOLOGY =
    "not a topology: --topology takes a link list that begins with its counts (HPCC, ASTRA-sim, "
    "PowerTCP, SimAI, p4sim), the P4 tutorials' topology.json, p4-utils' p4app.json, a graph "
    "(GraphML, GML, node-link JSON), or the design.json of --describe";

/// @return the topology in an HPCC, ASTRA-sim, SimAI or p4sim file
Topology ReadLinkList(const std::string& path, std::string text, const LinkSpec& link);

/// @return the topology in a GraphML file: each node becomes a switch with one host
Topology ReadGraphMl(const std::string& path, const std::string& text, const LinkSpec& link);

} // namespace ns3::innet

#endif // INNET_NET_TOPOLOGY_READERS_H

// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_NET_TOPOLOGY_DOCUMENT_H
#define INNET_NET_TOPOLOGY_DOCUMENT_H

#include "net-topology.h"

#include "ns3/innet-document.h"

namespace ns3::innet
{

/// @return the address and prefix length in "10.0.1.1/24"; with no length, 32. Throws InputError.
Ipv4Prefix ParseHostAddress(const std::string& text);

/// @return the "topology" section of design.json: format, nodes and links
Document DescribeTopology(const Topology& topology);

/// @return the topology that DescribeTopology() wrote
Topology ReadTopologyDocument(const Document& document);

/**
 * @return the P4 tutorials' topology.json. Each switch has its properties as keys, so set
 * "program" and "runtime_json" with Topology::Annotate() first.
 * @param topology the network
 * @param firstPort is added to each switch port's number (Mininet's start at 1)
 */
Document DescribeForTutorials(const Topology& topology, uint32_t firstPort = 0);

/// @return the topology in the P4 tutorials' topology.json; @p link is for what it leaves out
Topology ReadTutorialsTopology(const Document& document, const LinkSpec& link = {});

} // namespace ns3::innet

#endif // INNET_NET_TOPOLOGY_DOCUMENT_H

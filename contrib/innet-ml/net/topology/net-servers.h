// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_NET_SERVERS_H
#define INNET_NET_SERVERS_H

#include "net-topology.h"

namespace ns3::innet
{

/// Hosts that NVSwitches join, which are the GPUs of one server; or a host that has no NVSwitch.
struct TopologyServer
{
    std::vector<NodeId> gpus;      ///< rising
    std::vector<NodeId> nics;      ///< those of them with a link that leaves the server
    uint64_t nvlinkRate = 0;       ///< of all a GPU's links to NVSwitches; 0 if it has none
    Picoseconds nvlinkLatency = 0; ///< from one GPU to another
};

/**
 * @return the servers, by their first GPU. Throws an InputError unless all of a server's GPUs hang
 * alike on each of its NVSwitches, by links that lose nothing, and NVSwitches have no other link.
 */
std::vector<TopologyServer> FindServers(const Topology& topology);

/**
 * @return the network between the servers: @p hosts, in that order and with new addresses, all
 * switches but the NVSwitches, and the links among these. Names and port numbers stay.
 */
Topology ExtractFabric(const Topology& topology, const std::vector<NodeId>& hosts);

} // namespace ns3::innet

#endif // INNET_NET_SERVERS_H

// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_NET_NETWORK_H
#define INNET_NET_NETWORK_H

#include "net-ethernet-helper.h"

#include "ns3/net-routes.h"

namespace ns3::innet
{

/**
 * A Topology made real: an ns-3 node for each of its nodes, and an Ethernet link for each link.
 * Switch nodes do nothing until a switch is installed on their devices.
 *
 * @code
 *   Network network(MakeLeafSpine(4, 2, 8));
 *   for (const NodeId id : network.GetTopology().GetSwitches())
 *   {
 *       Install(network.GetNode(id), network.GetDevices(id));
 *   }
 * @endcode
 */
class Network
{
  public:
    /**
     * @param topology gives each link's rate and delay, and the devices' addresses
     * @param links gives everything else; its loss comes on top of a link's own
     * @param busyHosts how many hosts, from the first, a split over Processes should balance
     */
    explicit Network(Topology topology,
                     const EthernetHelper& links = {},
                     uint32_t busyHosts = UINT32_MAX);
    Network(const Network&) = delete;
    Network& operator=(const Network&) = delete;

    const Topology& GetTopology() const;             ///< @return the plan
    const Routes& GetRoutes() const;                 ///< @return its shortest paths
    const NetDeviceContainer& GetAllDevices() const; ///< @return both ends of each link, in order

    /// @return whether this process simulates @p node. Any other node must stay silent here.
    bool IsLocal(NodeId node) const;

    /// Lets nodes run ahead of each other by up to a link's delay, which is several times as fast,
    /// if Processes::CanSplit. Results are the same if nodes share nothing but links and bulletins.
    void RunByNode() const;

    /// @return the ns-3 node for @p node
    Ptr<Node> GetNode(NodeId node) const;
    /// @return the devices of @p node, in the order of TopologyNode::ports
    const NetDeviceContainer& GetDevices(NodeId node) const;
    /// @return the device at port number @p port of @p node; a host's first port is 0
    Ptr<NetDevice> GetDevice(NodeId node, uint32_t port = 0) const;

    /// @return crossings and drops over all links, in all Processes
    LinkCounters GetCounters() const;
    /// Fixes the links' random streams, from @p stream. @return how many it used
    int64_t AssignStreams(int64_t stream);

  private:
    Topology m_topology;                       ///< the plan
    Routes m_routes;                           ///< over m_topology
    NodeContainer m_nodes;                     ///< by NodeId
    std::vector<NetDeviceContainer> m_devices; ///< by NodeId
    NetDeviceContainer m_allDevices;           ///< two a link
    std::vector<uint32_t> m_parts;             ///< by NodeId: its process; empty if there is one
};

/// How hosts with ns-3's Internet stack address their frames.
enum class HostAddressing
{
    ROUTED,   ///< to the next hop's MAC address, known beforehand: for switches that route IPv4
    SWITCHED, ///< to the destination's own, found by ARP: for switches that flood or answer it
};

/**
 * Installs ns-3's IPv4 stack on hosts, with the topology's addresses, and turns ns-3's checksums
 * on so that switches and captures see valid packets. Do this before opening bypass endpoints.
 * @param network the network
 * @param hosts the hosts that need a stack; one that has it already is left alone
 * @param addressing how they address frames
 */
void InstallInternet(const Network& network,
                     const std::vector<NodeId>& hosts,
                     HostAddressing addressing = HostAddressing::ROUTED);

} // namespace ns3::innet

#endif // INNET_NET_NETWORK_H

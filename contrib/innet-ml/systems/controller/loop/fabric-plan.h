// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_FABRIC_PLAN_H
#define INNET_FABRIC_PLAN_H

#include "ns3/net-topology.h"

namespace ns3::innet
{

/// A switch of a fat tree.
struct FabricSwitch
{
    /// The layers, from the hosts up.
    enum Tier
    {
        EDGE,
        AGGREGATION,
        CORE
    };

    Tier tier;      ///< its layer
    uint32_t pod;   ///< 0 for a core switch
    uint32_t index; ///< within its pod and tier, or among the cores
};

/// A host of a fat tree. Its address is 10.pod.edge.(index + 2), as in Al-Fares et al.
struct FabricHostId
{
    uint32_t pod;   ///< of its edge switch
    uint32_t edge;  ///< within the pod
    uint32_t index; ///< its port on that switch

    /// @return the host with the address @p ip
    static FabricHostId FromIp(uint32_t ip);

    uint32_t GetIp() const;  ///< @return its IPv4 address
    uint64_t GetMac() const; ///< @return its Ethernet address
};

/**
 * The numbering of a fat tree with a controller, which is that of the scheduler's matrices.
 * Ports below half lead down and the others up; a core's port p leads to pod p. One more port on
 * each switch leads to the controller, whose port s leads to switch s.
 */
class FabricPlan
{
  public:
    /// @param ports of each switch, besides its control port; even
    explicit FabricPlan(uint32_t ports);

    uint32_t GetPorts() const;       ///< @return the ports, which is the control port's number
    uint32_t GetHalf() const;        ///< @return half of them
    uint32_t GetHostCount() const;   ///< @return the hosts, which are nodes 0 on
    uint32_t GetSwitchCount() const; ///< @return the switches, which are the next nodes
    NodeId GetController() const;    ///< @return the controller, which is the last node

    /// @return whether @p ip is the address of one of the hosts
    bool HasHost(uint32_t ip) const;

    /// @return host number @p number
    FabricHostId GetHost(uint32_t number) const;

    /// @return switch number @p number: the edge switches, then aggregation, then core
    FabricSwitch GetSwitch(uint32_t number) const;

    /// @return the inverse of GetHost()
    uint32_t GetNumber(const FabricHostId& host) const;

    /// @return the inverse of GetSwitch()
    uint32_t GetNumber(const FabricSwitch& which) const;

    /// @return "edge_POD_INDEX", "aggregation_POD_INDEX" or "core_INDEX"
    static std::string GetName(const FabricSwitch& which);

    /// @return where the link out of a port is in the matrices; nothing if it leads to a host
    std::optional<size_t> FindLink(const FabricSwitch& from, uint32_t port) const;

    /// @return the network, with links of the two kinds
    Topology MakeTopology(const LinkSpec& data, const LinkSpec& control) const;

  private:
    uint32_t m_ports; ///< of each switch
    uint32_t m_half;  ///< of those
};

} // namespace ns3::innet

#endif

// SPDX-License-Identifier: GPL-2.0-only

#include "fabric-plan.h"

#include "ns3/innet-text.h"

namespace ns3::innet
{
namespace
{

constexpr uint32_t NETWORK = 0x0a000000;
constexpr uint32_t FIRST_HOST = 2;
constexpr uint32_t CONTROLLER_IP = 0xc0a80001;
constexpr uint64_t LOCAL_MAC = 0x0a0000000000;

} // namespace

FabricHostId
FabricHostId::FromIp(uint32_t ip)
{
    return {ip >> 16 & 0xff, ip >> 8 & 0xff, (ip & 0xff) - FIRST_HOST};
}

uint32_t
FabricHostId::GetIp() const
{
    return NETWORK | pod << 16 | edge << 8 | (index + FIRST_HOST);
}

uint64_t
FabricHostId::GetMac() const
{
    return LOCAL_MAC | GetIp();
}

FabricPlan::FabricPlan(uint32_t ports)
    : m_ports(ports),
      m_half(ports / 2)
{
}

uint32_t
FabricPlan::GetPorts() const
{
    return m_ports;
}

uint32_t
FabricPlan::GetHalf() const
{
    return m_half;
}

uint32_t
FabricPlan::GetHostCount() const
{
    return m_ports * m_half * m_half;
}

uint32_t
FabricPlan::GetSwitchCount() const
{
    return 2 * m_ports * m_half + m_half * m_half;
}

NodeId
FabricPlan::GetController() const
{
    return GetHostCount() + GetSwitchCount();
}

bool
FabricPlan::HasHost(uint32_t ip) const
{
    const FabricHostId host = FabricHostId::FromIp(ip);
    return host.pod < m_ports && host.edge < m_half && host.index < m_half && host.GetIp() == ip;
}

FabricHostId
FabricPlan::GetHost(uint32_t number) const
{
    return {number / m_half / m_half, number / m_half % m_half, number % m_half};
}

FabricSwitch
FabricPlan::GetSwitch(uint32_t number) const
{
    const auto tier = static_cast<FabricSwitch::Tier>(number / (m_ports * m_half));
    const uint32_t inTier = number % (m_ports * m_half);
    if (tier == FabricSwitch::CORE)
    {
        return {tier, 0, inTier};
    }
    return {tier, inTier / m_half, inTier % m_half};
}

uint32_t
FabricPlan::GetNumber(const FabricHostId& host) const
{
    return (host.pod * m_half + host.edge) * m_half + host.index;
}

uint32_t
FabricPlan::GetNumber(const FabricSwitch& which) const
{
    return (which.tier * m_ports + which.pod) * m_half + which.index;
}

std::string
FabricPlan::GetName(const FabricSwitch& which)
{
    if (which.tier == FabricSwitch::CORE)
    {
        return Concat("core_", which.index);
    }
    return Concat(which.tier == FabricSwitch::EDGE ? "edge_" : "aggregation_",
                  which.pod,
                  '_',
                  which.index);
}

std::optional<size_t>
FabricPlan::FindLink(const FabricSwitch& from, uint32_t port) const
{
    const auto cell = [this](size_t matrix, size_t pod, size_t i, size_t j) {
        return ((matrix * m_ports + pod) * m_half + i) * m_half + j;
    };
    if (from.tier == FabricSwitch::CORE)
    {
        return cell(2, port, from.index / m_half, from.index % m_half);
    }
    if (port >= m_half)
    {
        return cell(from.tier == FabricSwitch::EDGE ? 0 : 1, from.pod, from.index, port - m_half);
    }
    if (from.tier == FabricSwitch::AGGREGATION)
    {
        return cell(3, from.pod, port, from.index);
    }
    return std::nullopt;
}

Topology
FabricPlan::MakeTopology(const LinkSpec& data, const LinkSpec& control) const
{
    Topology topology;
    const auto nodeOf = [this](const FabricSwitch& which) {
        return GetHostCount() + GetNumber(which);
    };
    for (uint32_t number = 0; number < GetHostCount(); ++number)
    {
        topology.AddHost(Concat('h', number), GetHost(number).GetIp(), GetHost(number).GetMac());
    }
    for (uint32_t number = 0; number < GetSwitchCount(); ++number)
    {
        topology.AddSwitch(GetName(GetSwitch(number)));
    }
    topology.AddHost("controller", CONTROLLER_IP);

    // Each tier has as many links below it as there are hosts, so one loop makes all three.
    for (uint32_t number = 0; number < GetHostCount(); ++number)
    {
        const auto [pod, i, j] = GetHost(number);
        const NodeId edge = nodeOf({FabricSwitch::EDGE, pod, i});
        topology.AddLink(number, edge, data, 0, j);
        topology.AddLink(edge, nodeOf({FabricSwitch::AGGREGATION, pod, j}), data, m_half + j, i);
        topology.AddLink(nodeOf({FabricSwitch::AGGREGATION, pod, i}),
                         nodeOf({FabricSwitch::CORE, 0, i * m_half + j}),
                         data,
                         m_half + j,
                         pod);
    }
    for (uint32_t number = 0; number < GetSwitchCount(); ++number)
    {
        topology.AddLink(GetController(), GetHostCount() + number, control, number, m_ports);
    }
    topology.SetSource(Concat("fat-tree:", m_ports));
    topology.AssignAddresses();
    return topology;
}

} // namespace ns3::innet

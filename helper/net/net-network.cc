// SPDX-License-Identifier: GPL-2.0-only

#include "net-network.h"

#include "ns3/error-model.h"
#include "ns3/innet-clock.h"
#include "ns3/innet-error.h"
#include "ns3/innet-text.h"
#include "ns3/net-bulletin.h"
#include "ns3/net-ethernet-channel.h"
#include "ns3/net-ethernet-device.h"
#include "ns3/net-event-order.h"
#include "ns3/net-node-simulator.h"
#include "ns3/net-packet.h"
#include "ns3/net-racks.h"
#include "ns3/net-windows.h"

namespace ns3::innet
{

Network::Network(Topology topology, const EthernetHelper& links, uint32_t busyHosts)
    : m_topology(std::move(topology)),
      m_routes(m_topology),
      m_devices(m_topology.GetNodes().size())
{
    if (Processes::CanSplit())
    {
        NodeSimulator::Install();
    }
    EventOrder::Install();
    Bulletin::SetDelay(FindLeastDelay(m_topology));
    m_nodes.Create(m_devices.size());
    if (Processes::GetCount() > 1)
    {
        m_parts = SplitByRacks(m_topology, Processes::GetCount(), busyHosts);
    }
    const auto isFarSwitch = [this](NodeId node) {
        return !IsLocal(node) && m_topology.GetNode(node).isSwitch;
    };
    NetDeviceContainer standIn; // for all links between the switches of other processes
    for (const TopologyLink& link : m_topology.GetLinks())
    {
        const bool isFar = isFarSwitch(link.a) && isFarSwitch(link.b);
        const NetDeviceContainer ends =
            isFar && standIn.GetN() > 0 ? standIn : links.Install(GetNode(link.a), GetNode(link.b));
        standIn = isFar ? ends : standIn;
        if (DynamicCast<EthernetNetDevice>(ends.Get(0))->GetReceiveErrorModel())
        {
            Processes::Refuse("a default ReceiveErrorModel", "all devices share that one object");
        }
        const auto channel = DynamicCast<EthernetChannel>(ends.Get(0)->GetChannel());
        channel->SetDataRate(DataRate(link.spec.rate));
        channel->SetDelay(FromPicoseconds(link.spec.delay));
        channel->SetLoss(channel->GetLoss() + link.spec.loss - channel->GetLoss() * link.spec.loss);

        const TopologyPort& port = m_topology.GetNode(link.a).ports[m_devices[link.a].GetN()];
        ends.Get(0)->SetAddress(ToMac48(port.mac));
        ends.Get(1)->SetAddress(ToMac48(port.peerMac));
        for (uint32_t end = 0; end < 2 && link.spec.queuePackets > 0; ++end)
        {
            DynamicCast<EthernetNetDevice>(ends.Get(end))
                ->SetTxQueueSize(QueueSize(QueueSizeUnit::PACKETS, link.spec.queuePackets));
        }
        m_devices[link.a].Add(ends.Get(0));
        m_devices[link.b].Add(ends.Get(1));
        m_allDevices.Add(ends);
    }
    for (const NodeId host : m_topology.GetHosts())
    {
        for (auto device = m_devices[host].Begin(); device != m_devices[host].End(); ++device)
        {
            DynamicCast<EthernetNetDevice>(*device)->MarkAsHost();
        }
    }
    if (Processes::GetCount() > 1)
    {
        RunInWindows(m_topology, m_allDevices, m_parts);
    }
}

void
Network::RunByNode() const
{
    if (!Processes::CanSplit())
    {
        return;
    }
    const std::vector<uint32_t> turns = OrderTurns(m_topology);
    for (NodeId node = 0; node < turns.size(); ++node)
    {
        if (GetNode(node)->GetId() != node)
        {
            return; // there are other nodes, of which nothing is known
        }
    }
    NodeSimulator::RunByNode(turns, FindLeastDelay(m_topology));
}

bool
Network::IsLocal(NodeId node) const
{
    return m_parts.empty() || m_parts[node] == Processes::GetRank();
}

const Topology&
Network::GetTopology() const
{
    return m_topology;
}

const Routes&
Network::GetRoutes() const
{
    return m_routes;
}

const NetDeviceContainer&
Network::GetAllDevices() const
{
    return m_allDevices;
}

Ptr<Node>
Network::GetNode(NodeId node) const
{
    return m_nodes.Get(node);
}

const NetDeviceContainer&
Network::GetDevices(NodeId node) const
{
    return m_devices.at(node);
}

Ptr<NetDevice>
Network::GetDevice(NodeId node, uint32_t port) const
{
    const TopologyNode& plan = m_topology.GetNode(node);
    const TopologyPort* found = plan.FindPort(port);
    if (found == nullptr)
    {
        throw InputError(
            Concat(m_topology.Where(node), ": ", Quote(plan.name), " has no link at port ", port));
    }
    return m_devices[node].Get(found - plan.ports.data());
}

LinkCounters
Network::GetCounters() const
{
    for (NodeId node = 0; node < m_parts.size(); ++node)
    {
        if (!IsLocal(node) && SumLinkCounters(m_devices[node]).crossings > 0)
        {
            throw std::logic_error(m_topology.GetNode(node).name +
                                   " has sent in another's process");
        }
    }
    return Processes::Sum(SumLinkCounters(m_allDevices));
}

int64_t
Network::AssignStreams(int64_t stream)
{
    int64_t used = 0;
    for (uint32_t device = 0; device < m_allDevices.GetN(); device += 2)
    {
        used += EthernetHelper::AssignStreams(m_allDevices.Get(device), stream + used);
    }
    return used;
}

} // namespace ns3::innet

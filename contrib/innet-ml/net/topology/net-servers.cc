// SPDX-License-Identifier: GPL-2.0-only

#include "net-servers.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"

#include <algorithm>

namespace ns3::innet
{

namespace
{

/// How a GPU hangs on NVSwitches: the rate and the longest delay to each.
using NvAttachment = std::map<NodeId, std::pair<uint64_t, Picoseconds>>;

[[noreturn]] void
RefuseNode(const Topology& topology, NodeId node, const std::string& why)
{
    throw InputError(topology.Where(node) + ": " + Quote(topology.GetNode(node).name) + ' ' + why);
}

NvAttachment
FindAttachment(const Topology& topology, NodeId host)
{
    NvAttachment attachment;
    for (const TopologyPort& port : topology.GetNode(host).ports)
    {
        const LinkSpec& link = topology.GetLinks()[port.link].spec;
        if (!topology.GetNode(port.peer).isNvSwitch)
        {
            continue;
        }
        if (link.loss > 0)
        {
            RefuseNode(topology, host, "has an NVLink that loses packets, which none does");
        }
        auto& [rate, delay] = attachment[port.peer];
        rate += link.rate;
        delay = std::max(delay, link.delay);
    }
    return attachment;
}

} // namespace

std::vector<TopologyServer>
FindServers(const Topology& topology)
{
    for (const TopologyLink& link : topology.GetLinks())
    {
        const TopologyNode& a = topology.GetNode(link.a);
        const TopologyNode& b = topology.GetNode(link.b);
        if (a.isSwitch && b.isSwitch && (a.isNvSwitch || b.isNvSwitch))
        {
            RefuseNode(topology,
                       a.isNvSwitch ? link.a : link.b,
                       "is an NVSwitch with a link to another switch; it may join only GPUs");
        }
    }
    std::vector<TopologyServer> servers;
    std::map<NodeId, std::size_t> serverOf; // by NVSwitch
    for (const NodeId host : topology.GetHosts())
    {
        const NvAttachment attachment = FindAttachment(topology, host);
        std::size_t index = servers.size();
        for (const auto& each : attachment)
        {
            index = std::min(index, serverOf.emplace(each.first, index).first->second);
        }
        if (index == servers.size())
        {
            TopologyServer& server = servers.emplace_back();
            for (const auto& [nvSwitch, link] : attachment)
            {
                server.nvlinkRate += link.first;
                server.nvlinkLatency = std::max(server.nvlinkLatency, 2 * link.second);
            }
        }
        else if (const NodeId first = servers[index].gpus[0];
                 attachment != FindAttachment(topology, first))
        {
            RefuseNode(topology,
                       host,
                       "shares an NVSwitch with " + Quote(topology.GetNode(first).name) +
                           ", so both must have the same links to the same NVSwitches");
        }
        servers[index].gpus.push_back(host);
        const std::vector<TopologyPort> ports = topology.GetNicPorts(host);
        if (!ports.empty() && !topology.GetNode(ports[0].peer).isNvSwitch)
        {
            servers[index].nics.push_back(host);
        }
    }
    return servers;
}

Topology
ExtractFabric(const Topology& topology, const std::vector<NodeId>& hosts)
{
    Topology fabric;
    fabric.SetSource(topology.GetSource());
    constexpr NodeId LEFT_OUT = UINT32_MAX;
    std::vector<NodeId> copies(topology.GetNodes().size(), LEFT_OUT);
    const auto keep = [&](NodeId id) {
        const TopologyNode& node = topology.GetNode(id);
        copies[id] = node.isSwitch ? fabric.AddSwitch(node.name) : fabric.AddHost(node.name);
        fabric.Annotate(copies[id], node.line, node.properties);
    };
    std::for_each(hosts.begin(), hosts.end(), keep);
    for (const NodeId id : topology.GetSwitches())
    {
        if (!topology.GetNode(id).isNvSwitch)
        {
            keep(id);
        }
    }
    for (const TopologyLink& link : topology.GetLinks())
    {
        if (copies[link.a] != LEFT_OUT && copies[link.b] != LEFT_OUT)
        {
            fabric.AddLink(copies[link.a], copies[link.b], link.spec, link.portA, link.portB);
        }
    }
    fabric.AssignAddresses();
    return fabric;
}

} // namespace ns3::innet

// SPDX-License-Identifier: GPL-2.0-only
#include "nesoi-back-end.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"

#include <algorithm>
#include <deque>
#include <set>

namespace ns3::innet::nesoi
{
namespace
{

/// @return the switches that the host's first link leads to, breadth first or depth first
std::vector<NodeId>
Explore(const Topology& topology, NodeId host, bool depthFirst)
{
    std::vector<NodeId> order;
    std::vector<bool> seen(topology.GetNodes().size());
    std::deque<NodeId> waiting{topology.GetNode(host).ports.front().peer};
    while (!waiting.empty())
    {
        const NodeId id = waiting.front();
        waiting.pop_front();
        if (seen[id] || !topology.GetNode(id).isSwitch)
        {
            continue;
        }
        seen[id] = true;
        order.push_back(id);
        std::vector<NodeId> peers;
        for (const TopologyPort& port : topology.GetNode(id).ports)
        {
            if (port.number >= pisa::DROP_PORT)
            {
                throw InputError(Concat(topology.Where(id),
                                        ": a switch's ports must be below ",
                                        pisa::DROP_PORT));
            }
            peers.push_back(port.peer);
        }
        waiting.insert(depthFirst ? waiting.begin() : waiting.end(), peers.begin(), peers.end());
    }
    return order;
}

/// Mininet numbers a switch's ports from 1, and the entries must agree with it.
Topology
NumberPortsFromOne(const Topology& topology)
{
    const auto& switches = topology.GetSwitches();
    if (std::none_of(switches.begin(), switches.end(), [&](NodeId id) {
            return topology.GetNode(id).FindPort(0) != nullptr;
        }))
    {
        return topology;
    }
    Topology result;
    result.SetSource(topology.GetSource());
    for (const TopologyNode& node : topology.GetNodes())
    {
        const NodeId id = node.isSwitch ? result.AddSwitch(node.name)
                                        : result.AddHost(node.name, node.ip, node.mac);
        result.Annotate(id, node.line, node.properties);
    }
    for (const TopologyLink& link : topology.GetLinks())
    {
        const auto shift = [&](NodeId id) { return topology.GetNode(id).isSwitch ? 1U : 0U; };
        result.AddLink(link.a,
                       link.b,
                       link.spec,
                       link.portA + shift(link.a),
                       link.portB + shift(link.b));
    }
    result.AssignAddresses();
    return result;
}

} // namespace

void
ListSwitches(Deployment& deployment, SwitchKinds& kinds)
{
    deployment.notices = deployment.topology.GetNotices();
    const Topology& topology = deployment.topology = NumberPortsFromOne(deployment.topology);
    const bool given = !topology.GetNodes().empty() || !topology.GetSource().empty();
    const auto& all = topology.GetSwitches();
    const bool hasNpl =
        given ? std::any_of(all.begin(),
                            all.end(),
                            [&](NodeId id) { return kinds.Get(topology, id).language == "npl"; })
              : kinds.GetDefault().language == "npl";
    if (hasNpl && deployment.sums == SumsIn::REGISTERS)
    {
        throw InputError("--sums=registers: NPL keeps no state between packets; use --sums=packet");
    }
    if (deployment.sums == SumsIn::AUTO)
    {
        deployment.sums = hasNpl ? SumsIn::PACKET : SumsIn::REGISTERS;
    }
    if (!given)
    {
        return;
    }

    const auto& hosts = topology.GetHosts();
    const auto host = std::find_if(hosts.begin(), hosts.end(), [&](NodeId id) {
        const auto& ports = topology.GetNode(id).ports;
        return !ports.empty() && topology.GetNode(ports.front().peer).isSwitch;
    });
    if (host == hosts.end())
    {
        throw InputError(topology.GetSource(),
                         0,
                         "needs a host that is linked to a switch, to send the samples");
    }
    deployment.host = *host;
    for (const NodeId id : Explore(topology, *host, deployment.sums == SumsIn::PACKET))
    {
        Site& site = deployment.switches.emplace_back();
        site.name = topology.GetNode(id).name;
        site.node = id;
        site.kind = kinds.Get(topology, id);
    }
    if (deployment.switches.size() < all.size())
    {
        throw InputError(topology.GetSource(),
                         0,
                         Concat(all.size() - deployment.switches.size(),
                                " of its switches cannot be reached from host ",
                                Quote(topology.GetNode(*host).name)));
    }
}

void
MakeTopology(Deployment& deployment, const LinkSpec& link)
{
    const bool ring = deployment.sums == SumsIn::PACKET;
    Topology& topology = deployment.topology;
    std::vector<Site>& sites = deployment.switches;
    // Registers belong to a pipe, so one must have ports for the children and the parent.
    const size_t ports = sites.front().kind.target->portsPerPipe;
    const size_t children = ring ? 1 : std::clamp<size_t>(ports, 2, 9) - 1;
    topology.SetSource(ring ? "ring" : "tree");
    deployment.host = topology.AddHost("h1");
    for (size_t i = 0; i < sites.size(); ++i)
    {
        sites[i].node = topology.AddSwitch(sites[i].name);
        topology.AddLink(i == 0 ? deployment.host : sites[(i - 1) / children].node,
                         sites[i].node,
                         link,
                         {},
                         1);
    }
    if (ring && sites.size() > 2)
    {
        topology.AddLink(sites.back().node, sites.front().node, link);
    }
    topology.AssignAddresses();
}

} // namespace ns3::innet::nesoi

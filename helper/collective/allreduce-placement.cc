// SPDX-License-Identifier: GPL-2.0-only

#include "allreduce-placement.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"

#include <algorithm>

namespace ns3::innet
{

namespace
{

/// @return "" if each of @p hosts reaches the others by one link to a switch; or else how not.
std::string
FindOtherLinks(const AllReducePlan& plan, const std::vector<NodeId>& hosts)
{
    const Topology& topology = *plan.topology;
    for (const NodeId host : hosts)
    {
        const TopologyNode& node = topology.GetNode(host);
        uint32_t links = 0;
        for (const TopologyPort& port : node.ports)
        {
            const TopologyNode& peer = topology.GetNode(port.peer);
            const bool used = std::any_of(hosts.begin(), hosts.end(), [&](NodeId other) {
                return other != host &&
                       (other == port.peer ||
                        (peer.isSwitch && plan.routes->GetDistance(port.peer, other)));
            });
            links += used ? 1 : 0;
            if (links > 1 || (used && (peer.isNvSwitch || !peer.isSwitch)))
            {
                return Concat(topology.Where(host), ": ", Quote(node.name)) +
                       " reaches other workers by " +
                       (links > 1       ? "several links"
                        : peer.isSwitch ? "an NVSwitch"
                                        : "a link with no switch");
            }
        }
    }
    return "";
}

/// Gives @p tree the path from @p host to the furthest of @p hosts, the slowest among equals.
void
AddLongestPath(AllReducePlan& plan,
               AggregationTree& tree,
               NodeId host,
               const std::vector<NodeId>& hosts)
{
    const Topology& topology = *plan.topology;
    std::pair<uint32_t, double> most = {0, 0};
    NodeId furthest = host;
    for (const NodeId other : hosts)
    {
        const std::vector<TopologyPort> hops = plan.routes->GetNextHops(host, other);
        if (other == host || hops.empty())
        {
            continue;
        }
        plan.stripes = std::max(plan.stripes, static_cast<uint32_t>(hops.size()));
        const std::pair<uint32_t, double> cost = {
            plan.routes->GetDistance(host, other).value_or(0),
            1 / static_cast<double>(topology.GetLinks()[hops[0].link].spec.rate)};
        furthest = cost > most ? other : furthest;
        most = std::max(most, cost);
    }
    if (furthest == host)
    {
        throw InputError(Concat(topology.Where(host), ": ", Quote(topology.GetNode(host).name)) +
                         " has no path to another worker");
    }
    tree.uplinks.push_back(plan.routes->GetNextHops(host, furthest)[0]);
    std::vector<uint32_t>& path = tree.paths.emplace_back();
    for (NodeId node = host; node != furthest;)
    {
        const TopologyPort hop = plan.routes->GetNextHops(node, furthest)[0];
        path.push_back(hop.link);
        node = hop.peer;
    }
}

} // namespace

std::string
PlaceJobs(AllReducePlan& plan)
{
    AllReduceOptions& options = plan.options;
    const Topology& topology = *plan.topology;
    const auto hosts = static_cast<uint32_t>(topology.GetHosts().size());
    const bool separate = options.placement == AllReduceOptions::Placement::SEPARATE;
    const uint32_t workers =
        options.workers.value_or(std::max(1U, separate ? hosts / options.jobs : hosts));
    options.workers = workers;
    if (options.CountHosts() > hosts)
    {
        throw InputError(Concat("--workers: ", options.CountHosts(), " hosts are needed, but ") +
                         Concat(topology.GetSource(), " has ", hosts));
    }
    std::string otherLinks;
    for (uint32_t job = 0; job < options.jobs; ++job)
    {
        const auto first = topology.GetHosts().begin() + (separate ? job * workers : 0);
        plan.hosts.emplace_back(first, first + workers);
        otherLinks = otherLinks.empty() ? FindOtherLinks(plan, plan.hosts.back()) : otherLinks;
    }
    for (uint32_t job = 0; job < options.jobs; ++job)
    {
        if (otherLinks.empty())
        {
            plan.routes->RequireConnected(plan.hosts[job]);
            plan.trees.emplace_back(topology, *plan.routes, plan.hosts[job], job);
            continue;
        }
        AggregationTree& tree = plan.trees.emplace_back();
        for (const NodeId host : plan.hosts[job])
        {
            AddLongestPath(plan, tree, host, plan.hosts[job]);
        }
    }
    const std::vector<NodeId>& switches = topology.GetSwitches();
    plan.switchAddress = switches.empty() ? 0 : topology.GetNode(switches.front()).ip;
    return otherLinks;
}

} // namespace ns3::innet

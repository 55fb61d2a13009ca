// SPDX-License-Identifier: GPL-2.0-only

#include "net-routes.h"

#include "ns3/innet-error.h"
#include "ns3/innet-integer.h"
#include "ns3/innet-text.h"
#include "ns3/rng-seed-manager.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace ns3::innet
{

namespace
{

constexpr uint16_t UNREACHABLE = UINT16_MAX;
constexpr double WEIGHT_TOLERANCE = 1e-9; ///< 0.1 + 0.2 weighs as much as 0.3

bool
Covers(const Ipv4Prefix& prefix, uint32_t ip)
{
    return uint64_t{prefix.address ^ ip} >> (32 - prefix.length) == 0;
}

bool
HaveSamePorts(const ForwardingRule& a, const ForwardingRule& b)
{
    return std::equal(a.ports.begin(),
                      a.ports.end(),
                      b.ports.begin(),
                      b.ports.end(),
                      [](const auto& x, const auto& y) { return x.number == y.number; });
}

/// While the last two rules are the halves of one prefix, with equal ports, makes them one.
void
MergeLastRules(std::vector<ForwardingRule>& rules)
{
    while (rules.size() >= 2)
    {
        ForwardingRule& low = rules[rules.size() - 2];
        const ForwardingRule& high = rules.back();
        const uint32_t size = 1U << (32 - low.prefix.length);
        if (low.prefix.length != high.prefix.length || (low.prefix.address & size) != 0 ||
            high.prefix.address != low.prefix.address + size || !HaveSamePorts(low, high))
        {
            return;
        }
        --low.prefix.length;
        rules.pop_back();
    }
}

} // namespace

Routes::Routes(const Topology& topology)
    : m_topology(topology),
      m_rank(topology.GetNodes().size()),
      m_neighbours(topology.GetSwitches().size()),
      m_distances(topology.GetSwitches().size())
{
    uint32_t rank = 0;
    for (const NodeId id : topology.GetSwitches())
    {
        m_rank[id] = rank++;
    }
    for (const TopologyLink& link : topology.GetLinks())
    {
        m_weighted = m_weighted || link.spec.weight != topology.GetLinks().front().spec.weight;
        if (topology.GetNode(link.a).isSwitch && topology.GetNode(link.b).isSwitch)
        {
            m_neighbours[m_rank[link.a]].push_back(m_rank[link.b]);
            m_neighbours[m_rank[link.b]].push_back(m_rank[link.a]);
        }
    }
    for (const NodeId id : topology.GetHosts())
    {
        const TopologyNode& host = topology.GetNode(id);
        const auto subnet =
            host.ports.size() == 1 ? topology.GetNode(host.ports[0].peer).subnet : std::nullopt;
        if (!subnet || !Covers(*subnet, host.ip))
        {
            m_outsideSubnets.push_back(id);
        }
    }
}

const std::vector<uint16_t>&
Routes::Search(NodeId origin) const
{
    std::vector<uint16_t>& distances = m_distances[m_rank[origin]];
    if (!distances.empty())
    {
        return distances;
    }
    distances.assign(m_neighbours.size(), UNREACHABLE);
    distances[m_rank[origin]] = 0;
    std::vector<uint32_t> queue{m_rank[origin]};
    for (std::size_t next = 0; next < queue.size(); ++next)
    {
        for (const uint32_t neighbour : m_neighbours[queue[next]])
        {
            if (distances[neighbour] == UNREACHABLE)
            {
                distances[neighbour] = distances[queue[next]] + 1;
                queue.push_back(neighbour);
            }
        }
    }
    return distances;
}

uint32_t
Routes::FromSwitch(NodeId from, NodeId to) const
{
    const std::vector<TopologyNode>& nodes = m_topology.GetNodes();
    if (nodes[to].isSwitch)
    {
        return Search(to)[m_rank[from]];
    }
    uint32_t least = UNREACHABLE;
    for (const TopologyPort& port : nodes[to].ports)
    {
        if (nodes[port.peer].isSwitch)
        {
            least = std::min(least, Search(port.peer)[m_rank[from]] + 1U);
        }
    }
    return least;
}

std::optional<uint32_t>
Routes::GetDistance(NodeId from, NodeId to) const
{
    const std::vector<TopologyNode>& nodes = m_topology.GetNodes();
    uint32_t least = from == to ? 0 : UNREACHABLE;
    if (nodes[from].isSwitch)
    {
        least = FromSwitch(from, to);
    }
    else
    {
        for (const TopologyPort& port : nodes[from].ports)
        {
            if (port.peer == to || nodes[port.peer].isSwitch)
            {
                least = std::min(least, port.peer == to ? 1 : FromSwitch(port.peer, to) + 1);
            }
        }
    }
    return least < UNREACHABLE ? std::optional(least) : std::nullopt;
}

const std::vector<double>&
Routes::SearchByWeight(NodeId to) const
{
    const auto [known, isNew] = m_weights.try_emplace(to, m_neighbours.size(), HUGE_VAL);
    std::vector<double>& weights = known->second;
    if (!isNew)
    {
        return weights;
    }
    if (m_topology.GetNode(to).isSwitch)
    {
        weights[m_rank[to]] = 0;
    }
    for (std::set<std::pair<double, NodeId>> open{{0, to}}; !open.empty();)
    {
        const auto [weight, node] = open.extract(open.begin()).value();
        for (const TopologyPort& port : m_topology.GetNode(node).ports)
        {
            const double sum = weight + m_topology.GetLinks()[port.link].spec.weight;
            if (m_topology.GetNode(port.peer).isSwitch && sum < weights[m_rank[port.peer]])
            {
                open.erase({weights[m_rank[port.peer]], port.peer});
                open.emplace(sum, port.peer);
                weights[m_rank[port.peer]] = sum;
            }
        }
    }
    return weights;
}

std::vector<TopologyPort>
Routes::GetLightestHops(NodeId from, NodeId to) const
{
    const std::vector<double>& weights = SearchByWeight(to);
    const auto weigh = [&](const TopologyPort& port) {
        const bool forwards = m_topology.GetNode(port.peer).isSwitch;
        const double onward = forwards ? weights[m_rank[port.peer]] : HUGE_VAL;
        return m_topology.GetLinks()[port.link].spec.weight + (port.peer == to ? 0 : onward);
    };
    const std::vector<TopologyPort>& ports = m_topology.GetNode(from).ports;
    double least = HUGE_VAL;
    for (const TopologyPort& port : ports)
    {
        least = std::min(least, weigh(port));
    }
    std::vector<TopologyPort> hops;
    std::copy_if(ports.begin(), ports.end(), std::back_inserter(hops), [&](const auto& port) {
        const double own = m_topology.GetLinks()[port.link].spec.weight;
        return from != to && least < HUGE_VAL && weigh(port) - least <= own * WEIGHT_TOLERANCE;
    });
    return hops;
}

std::vector<TopologyPort>
Routes::GetNextHops(NodeId from, NodeId to) const
{
    if (m_weighted)
    {
        return GetLightestHops(from, to);
    }
    const std::vector<TopologyNode>& nodes = m_topology.GetNodes();
    const uint32_t distance = GetDistance(from, to).value_or(0);
    std::vector<TopologyPort> hops;
    for (const TopologyPort& port : nodes[from].ports)
    {
        const bool onward = nodes[port.peer].isSwitch && FromSwitch(port.peer, to) + 1 == distance;
        if (port.peer == to || onward)
        {
            hops.push_back(port);
        }
    }
    const auto leavesServer = [&](const TopologyPort& port) {
        return !nodes[port.peer].isNvSwitch;
    };
    if (!std::all_of(hops.begin(), hops.end(), leavesServer))
    {
        hops.erase(std::remove_if(hops.begin(), hops.end(), leavesServer), hops.end());
    }
    return hops;
}

TopologyPort
Routes::ChooseNextHop(NodeId from, NodeId to, uint64_t flow) const
{
    const std::vector<TopologyPort> hops = GetNextHops(from, to);
    return hops.at(hops.size() > 1 ? Hash(uint64_t{from} << 32 | to, flow) % hops.size() : 0);
}

uint64_t
Routes::Hash(uint64_t a, uint64_t b)
{
    uint64_t hash = SplitMix(RngSeedManager::GetSeed(), 0);
    for (const uint64_t word : {RngSeedManager::GetRun(), a, b})
    {
        hash = SplitMix(hash ^ word, 0);
    }
    return hash;
}

std::vector<ForwardingRule>
Routes::GetForwardingTable(NodeId node) const
{
    const std::vector<TopologyNode>& nodes = m_topology.GetNodes();
    std::vector<ForwardingRule> rules;
    for (const NodeId edge : m_topology.GetSwitches())
    {
        const std::optional<Ipv4Prefix>& subnet = nodes[edge].subnet;
        if (subnet && FromSwitch(node, edge) < UNREACHABLE && edge != node)
        {
            rules.push_back({*subnet, GetNextHops(node, edge)});
            MergeLastRules(rules);
        }
    }
    for (const TopologyPort& port : nodes[node].ports)
    {
        const bool inSubnet =
            !nodes[port.peer].isSwitch &&
            !std::binary_search(m_outsideSubnets.begin(), m_outsideSubnets.end(), port.peer);
        if (inSubnet)
        {
            rules.push_back({{nodes[port.peer].ip, 32}, {port}});
        }
    }
    for (const NodeId host : m_outsideSubnets)
    {
        if (FromSwitch(node, host) < UNREACHABLE)
        {
            rules.push_back({{nodes[host].ip, 32}, GetNextHops(node, host)});
        }
    }
    return rules;
}

uint32_t
Routes::GetDiameter() const
{
    // Hosts with the same neighbours are equally far from all others: two stand for any number.
    std::map<std::vector<NodeId>, int> seen;
    std::vector<NodeId> hosts;
    for (const NodeId host : m_topology.GetHosts())
    {
        std::vector<NodeId> neighbours;
        for (const TopologyPort& port : m_topology.GetNode(host).ports)
        {
            neighbours.push_back(port.peer);
        }
        if (++seen[neighbours] <= 2)
        {
            hosts.push_back(host);
        }
    }
    uint32_t diameter = 0;
    for (std::size_t i = 0; i < hosts.size(); ++i)
    {
        for (std::size_t j = 0; j < i; ++j)
        {
            diameter = std::max(diameter, GetDistance(hosts[j], hosts[i]).value_or(0));
        }
    }
    return diameter;
}

void
Routes::RequireConnected(const std::vector<NodeId>& nodes) const
{
    for (const NodeId node : nodes)
    {
        const bool unlinked = m_topology.GetNode(node).ports.empty();
        if (unlinked || !GetDistance(node, nodes.front()))
        {
            const std::string first = Quote(m_topology.GetNode(nodes.front()).name);
            throw InputError(m_topology.Where(node) + ": " + Quote(m_topology.GetNode(node).name) +
                             " is disconnected: it has " +
                             (unlinked ? "no link" : "no path through switches to " + first));
        }
    }
}

} // namespace ns3::innet

// SPDX-License-Identifier: GPL-2.0-only

#include "net-racks.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"

#include <algorithm>
#include <numeric>

namespace ns3::innet
{

namespace
{

constexpr uint32_t NO_PART = UINT32_MAX;

/// Sets of nodes that stay together, each known by its lowest node.
class NodeSets
{
  public:
    explicit NodeSets(std::size_t nodes)
        : m_parents(nodes)
    {
        std::iota(m_parents.begin(), m_parents.end(), 0);
    }

    NodeId Find(NodeId node)
    {
        while (m_parents[node] != node)
        {
            node = m_parents[node] = m_parents[m_parents[node]];
        }
        return node;
    }

    void Unite(NodeId a, NodeId b)
    {
        a = Find(a);
        b = Find(b);
        m_parents[std::max(a, b)] = std::min(a, b);
    }

    /// @return how many of @p hosts each set has, for those that have any
    std::map<NodeId, uint32_t> Count(const std::vector<NodeId>& hosts)
    {
        std::map<NodeId, uint32_t> counts;
        for (const NodeId host : hosts)
        {
            ++counts[Find(host)];
        }
        return counts;
    }

  private:
    std::vector<NodeId> m_parents;
};

bool
MayCut(const Topology& topology, const TopologyLink& link)
{
    return link.spec.delay > 0 && !topology.GetNode(link.a).isNvSwitch &&
           !topology.GetNode(link.b).isNvSwitch;
}

/// @return the sets of nodes that no split may part
NodeSets
FindServers(const Topology& topology)
{
    NodeSets servers(topology.GetNodes().size());
    for (const TopologyLink& link : topology.GetLinks())
    {
        if (!MayCut(topology, link))
        {
            servers.Unite(link.a, link.b);
        }
    }
    std::map<std::string, NodeId> named;
    for (const NodeId host : topology.GetHosts())
    {
        const auto& properties = topology.GetNode(host).properties;
        if (const auto server = properties.find("server"); server != properties.end())
        {
            servers.Unite(host, named.emplace(server->second, host).first->second);
        }
    }
    return servers;
}

/// @return the part, among those with many of a node's neighbours, that has taken the fewest
uint32_t
ChoosePart(const std::map<uint32_t, uint32_t>& neighbours, std::vector<uint32_t>& taken)
{
    uint32_t most = 0;
    for (const auto& [part, count] : neighbours)
    {
        most = std::max(most, count);
    }
    uint32_t best = NO_PART;
    for (const auto& [part, count] : neighbours)
    {
        best = 2 * count >= most && (best == NO_PART || taken[part] < taken[best]) ? part : best;
    }
    ++taken[best];
    return best;
}

} // namespace

Picoseconds
FindLeastDelay(const Topology& topology)
{
    Picoseconds least = 0;
    for (const TopologyLink& link : topology.GetLinks())
    {
        if (MayCut(topology, link) && (least == 0 || link.spec.delay < least))
        {
            least = link.spec.delay;
        }
    }
    return least;
}

std::vector<uint32_t>
OrderTurns(const Topology& topology)
{
    NodeSets servers = FindServers(topology);
    std::vector<uint32_t> turns(topology.GetNodes().size(), NO_PART);
    uint32_t count = 0;
    const auto place = [&](NodeId node) {
        uint32_t& turn = turns[servers.Find(node)];
        turns[node] = turn = turn == NO_PART ? count++ : turn;
    };
    for (const NodeId node : topology.GetSwitches())
    {
        for (const TopologyPort& port : topology.GetNode(node).ports)
        {
            if (!topology.GetNode(port.peer).isSwitch)
            {
                place(port.peer);
            }
        }
        place(node);
    }
    std::for_each(topology.GetHosts().begin(), topology.GetHosts().end(), place);
    return turns;
}

std::vector<uint32_t>
SplitByRacks(const Topology& topology, uint32_t parts, uint32_t busyHosts)
{
    std::vector<NodeId> hosts = topology.GetHosts();
    hosts.resize(std::min<std::size_t>(hosts.size(), busyHosts));
    NodeSets servers = FindServers(topology);
    NodeSets racks = servers;
    for (const NodeId host : topology.GetHosts())
    {
        for (const TopologyPort& port : topology.GetNode(host).ports)
        {
            racks.Unite(host, port.peer);
        }
    }
    NodeSets& sets = racks.Count(hosts).size() >= parts ? racks : servers;
    const std::map<NodeId, uint32_t> busy = sets.Count(hosts);
    if (busy.size() < parts)
    {
        throw InputError(Concat("--processes can be at most ", std::max<size_t>(busy.size(), 1)) +
                         " here: each needs a host with work, and neither a server nor a link "
                         "with no delay can be divided");
    }

    std::vector<uint32_t> partOf(topology.GetNodes().size(), NO_PART); // by set
    uint64_t before = 0;
    uint32_t left = busy.size();
    uint32_t part = 0;
    for (const auto& [set, count] : busy)
    {
        const uint64_t middle = (2 * before + count) * parts / (2 * hosts.size());
        part += before > 0 && (middle > part || left < parts - part) ? 1 : 0;
        partOf[set] = part;
        before += count;
        --left;
    }
    // Then layer by layer, away from those.
    for (bool grew = true; grew;)
    {
        std::map<NodeId, std::map<uint32_t, uint32_t>> layer;
        for (const TopologyLink& link : topology.GetLinks())
        {
            const NodeId a = sets.Find(link.a);
            const NodeId b = sets.Find(link.b);
            if ((partOf[a] == NO_PART) != (partOf[b] == NO_PART))
            {
                ++layer[partOf[a] == NO_PART ? a : b][std::min(partOf[a], partOf[b])];
            }
        }
        std::vector<uint32_t> taken(parts);
        for (const auto& [set, neighbours] : layer)
        {
            partOf[set] = ChoosePart(neighbours, taken);
        }
        grew = !layer.empty();
    }
    std::vector<uint32_t> byNode(partOf.size());
    for (NodeId node = 0; node < byNode.size(); ++node)
    {
        byNode[node] = partOf[sets.Find(node)] == NO_PART ? 0 : partOf[sets.Find(node)];
    }
    return byNode;
}

} // namespace ns3::innet

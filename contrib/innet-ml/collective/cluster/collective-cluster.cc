// SPDX-License-Identifier: GPL-2.0-only

#include "collective-cluster.h"

#include "ns3/innet-error.h"
#include "ns3/innet-integer.h"
#include "ns3/innet-text.h"
#include "ns3/roce-packet.h"

#include <algorithm>

namespace ns3::innet
{

GpuCluster::GpuCluster(GpuHostProfile host,
                       const ClusterShape& shape,
                       Topology fabric,
                       bool pxn,
                       std::optional<bool> planned)
    : m_host(std::move(host)),
      m_shape(shape),
      m_fabric(std::move(fabric)),
      m_routes(m_fabric),
      m_pxn(pxn),
      m_planned(planned.value_or(StartsWith(m_fabric.GetSource(), "rail:")))
{
    if (shape.nodes == 0 || shape.nicsPerNode == 0 || shape.nicsPerNode > shape.gpusPerNode)
    {
        throw InputError("a cluster needs a node, and a node from one NIC to one for each GPU");
    }
    const uint64_t nics = uint64_t{shape.nodes} * shape.nicsPerNode;
    if (nics > m_fabric.GetHosts().size())
    {
        throw InputError(Concat(m_fabric.GetSource(), " has ", m_fabric.GetHosts().size()) +
                         Concat(" hosts, too few for the cluster's ", nics, " NICs"));
    }
    if (uint64_t{shape.nodes} * shape.gpusPerNode > MAX_RANKS)
    {
        throw InputError(Concat("a cluster has at most ", MAX_RANKS, " GPUs"));
    }
}

const GpuHostProfile&
GpuCluster::GetHost() const
{
    return m_host;
}

const ClusterShape&
GpuCluster::GetShape() const
{
    return m_shape;
}

const Topology&
GpuCluster::GetFabric() const
{
    return m_fabric;
}

const Routes&
GpuCluster::GetRoutes() const
{
    return m_routes;
}

uint32_t
GpuCluster::CountRanks() const
{
    return m_shape.nodes * m_shape.gpusPerNode;
}

uint32_t
GpuCluster::GetNodeOf(Rank rank) const
{
    return rank / m_shape.gpusPerNode;
}

uint32_t
GpuCluster::GetPlaceOf(Rank rank) const
{
    return rank % m_shape.gpusPerNode;
}

Rank
GpuCluster::GetRank(uint32_t node, uint32_t place) const
{
    return node * m_shape.gpusPerNode + place;
}

uint32_t
GpuCluster::GetRailOf(Rank rank) const
{
    return GetPlaceOf(rank) * m_shape.nicsPerNode / m_shape.gpusPerNode;
}

Rank
GpuCluster::GetRankAt(uint32_t node, uint32_t rail) const
{
    const uint64_t place = DivideUp(uint64_t{rail} * m_shape.gpusPerNode, m_shape.nicsPerNode);
    return GetRank(node, static_cast<uint32_t>(place));
}

NodeId
GpuCluster::GetNic(uint32_t node, uint32_t rail) const
{
    return m_fabric.GetHosts().at(std::size_t{node} * m_shape.nicsPerNode + rail);
}

uint64_t
GpuCluster::GetNicRate(uint32_t node, uint32_t rail) const
{
    uint64_t rate = 0;
    for (const TopologyPort& port : m_fabric.GetNode(GetNic(node, rail)).ports)
    {
        rate += m_fabric.GetLinks()[port.link].spec.rate;
    }
    return rate > 0 ? rate : m_host.nicRate; // a lone server need have no network
}

NicPair
GpuCluster::ChooseNics(Rank from, Rank to) const
{
    return {GetRailOf(m_pxn ? to : from), GetRailOf(to)};
}

const PathBuckets&
GpuCluster::GetBuckets(NodeId node) const
{
    return m_buckets.try_emplace(node, m_fabric, node).first->second;
}

FabricPath
GpuCluster::GetFabricPath(NodeId source, NodeId destination, uint32_t channel) const
{
    constexpr uint32_t FIRST_DYNAMIC_PORT = 49'152; // RFC 6335
    constexpr uint32_t DYNAMIC_PORTS = 16'384;
    const TopologyNode& sender = m_fabric.GetNode(source);
    const TopologyNode& receiver = m_fabric.GetNode(destination);
    FabricPath path{0, {}};
    uint32_t hash = 0;
    uint64_t luck = Routes::Hash(uint64_t{source} << 32 | destination, channel);
    const auto drawPort = [&] {
        path.sourcePort = static_cast<uint16_t>(FIRST_DYNAMIC_PORT + luck++ % DYNAMIC_PORTS);
        hash = PathBuckets::HashUdp(sender.ip, receiver.ip, path.sourcePort, ROCE_UDP_PORT);
    };
    drawPort();
    bool mayPlan = m_planned;
    for (NodeId at = source; at != destination;)
    {
        const std::vector<TopologyPort> hops = m_routes.GetNextHops(at, destination);
        if (hops.empty())
        {
            throw InputError(m_fabric.Where(source) + ": " + Quote(sender.name) + " must send to " +
                             Quote(receiver.name) +
                             ", but no link or path through switches leads there, and hosts do "
                             "not forward");
        }
        std::size_t choice = 0;
        if (at == source)
        {
            // A rail's channels take all ports, whether they are neighbours or a node's NICs apart.
            const uint32_t round = m_shape.nicsPerNode % 2 == 0 ? channel / m_shape.nicsPerNode : 0;
            choice = (channel + round) % hops.size();
        }
        else if (hops.size() > 1)
        {
            const PathBuckets& buckets = GetBuckets(at);
            const std::size_t wanted = receiver.ports[0].peerNumber % hops.size();
            choice = buckets.Choose(hash, hops.size());
            for (uint32_t tries = 0; mayPlan && choice != wanted && tries < DYNAMIC_PORTS; ++tries)
            {
                drawPort();
                choice = buckets.Choose(hash, hops.size());
            }
            mayPlan = false;
        }
        const TopologyPort& port = hops[choice];
        path.links.push_back(2 * port.link + (m_fabric.GetLinks()[port.link].a == at ? 0 : 1));
        at = port.peer;
    }
    return path;
}

std::vector<DirectedLink>
GpuCluster::GetPath(Rank from, Rank to, uint32_t channel, std::optional<NicPair> nics) const
{
    const uint32_t here = GetNodeOf(from);
    const uint32_t there = GetNodeOf(to);
    if (here == there)
    {
        return {GetNvLinkUp(from), GetNvLinkUp(to) + 1};
    }
    const NicPair rails = nics.value_or(ChooseNics(from, to));
    std::vector<DirectedLink> links =
        GetFabricPath(GetNic(here, rails.source), GetNic(there, rails.destination), channel).links;
    if (rails.source != GetRailOf(from))
    {
        links.insert(links.begin(),
                     {GetNvLinkUp(from), GetNvLinkUp(GetRankAt(here, rails.source)) + 1});
    }
    if (rails.destination != GetRailOf(to))
    {
        links.insert(links.end(),
                     {GetNvLinkUp(GetRankAt(there, rails.destination)), GetNvLinkUp(to) + 1});
    }
    return links;
}

uint32_t
GpuCluster::CountLinks() const
{
    return GetNvLinkUp(CountRanks());
}

DirectedLink
GpuCluster::GetNvLinkUp(Rank rank) const
{
    return 2 * (static_cast<uint32_t>(m_fabric.GetLinks().size()) + rank);
}

bool
GpuCluster::IsNvLink(DirectedLink link) const
{
    return link >= GetNvLinkUp(0);
}

LinkSpec
GpuCluster::GetLinkSpec(DirectedLink link) const
{
    return IsNvLink(link) ? LinkSpec{m_host.nvlinkRate, m_host.nvlinkLatency / 2}
                          : m_fabric.GetLinks()[link / 2].spec;
}

std::vector<std::vector<uint32_t>>
GpuCluster::SplitByNode(const RankGroup& group) const
{
    std::vector<std::vector<uint32_t>> nodes;
    std::map<uint32_t, std::size_t> known;
    for (uint32_t position = 0; position < group.GetSize(); ++position)
    {
        const auto [at, isNew] = known.emplace(GetNodeOf(group.ranks[position]), nodes.size());
        if (isNew)
        {
            nodes.emplace_back();
        }
        nodes[at->second].push_back(position);
    }
    return nodes;
}

Topology
MakeRailFabric(const ClusterShape& shape,
               const LinkSpec& link,
               uint32_t nodesPerLeaf,
               std::optional<uint32_t> spines)
{
    Topology fabric;
    const uint32_t rails = shape.nicsPerNode;
    const auto leaves = static_cast<uint32_t>(DivideUp(shape.nodes, nodesPerLeaf) * rails);
    const uint32_t spineCount =
        leaves > 1 ? spines.value_or(std::min(shape.nodes, nodesPerLeaf)) : 0;
    fabric.SetSource(Concat("rail:", std::min(shape.nodes, nodesPerLeaf), 'x', spineCount));
    for (uint64_t nic = 0; nic < uint64_t{shape.nodes} * rails; ++nic)
    {
        fabric.AddHost(Concat("node", nic / rails, "-nic", nic % rails));
    }
    const auto firstLeaf = static_cast<NodeId>(fabric.GetNodes().size());
    for (uint32_t leaf = 0; leaf < leaves; ++leaf)
    {
        fabric.AddSwitch(Concat("leaf", leaf));
    }
    for (NodeId nic = 0; nic < firstLeaf; ++nic)
    {
        fabric.AddLink(nic, firstLeaf + nic / rails / nodesPerLeaf * rails + nic % rails, link);
    }
    for (uint32_t spine = 0; spine < spineCount; ++spine)
    {
        const NodeId id = fabric.AddSwitch(Concat("spine", spine));
        for (uint32_t leaf = 0; leaf < leaves; ++leaf)
        {
            fabric.AddLink(firstLeaf + leaf, id, link);
        }
    }
    fabric.AssignAddresses();
    return fabric;
}

} // namespace ns3::innet

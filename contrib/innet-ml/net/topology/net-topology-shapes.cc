// SPDX-License-Identifier: GPL-2.0-only

#include "net-topology-readers.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"

#include <unistd.h>

namespace ns3::innet
{

namespace
{

/// @return the numbers of "4x2x8", of which there must be as many as in @p form
std::vector<uint32_t>
ParseCounts(const std::string& text, const std::string& form)
{
    const std::vector<std::string> words = Split(ToLower(text), 'x');
    if (text.empty() || words.size() != Split(Split(form, ':').back(), 'x').size())
    {
        throw InputError("expected the form " + form);
    }
    std::vector<uint32_t> counts;
    counts.reserve(words.size());
    for (const std::string& word : words)
    {
        counts.push_back(static_cast<uint32_t>(ParseInteger(word, 1, Topology::MAX_NODES)));
    }
    return counts;
}

/// @return the topology that @p name describes, unless it names none of the shapes
std::optional<Topology>
MakeShape(const std::string& name, uint32_t starHosts, const LinkSpec& link)
{
    const std::size_t colon = name.find(':');
    const std::string shape = name.substr(0, colon);
    const std::string sizes = colon == std::string::npos ? "" : name.substr(colon + 1);
    if (shape == "star")
    {
        return MakeStar(name == shape ? starHosts : ParseCounts(sizes, "star:HOSTS")[0], link);
    }
    if (shape == "leaf-spine")
    {
        const auto counts = ParseCounts(sizes, "leaf-spine:LEAVESxSPINESxHOSTS_A_LEAF");
        return MakeLeafSpine(counts[0], counts[1], counts[2], link);
    }
    if (shape == "fat-tree")
    {
        return MakeFatTree(ParseCounts(sizes, "fat-tree:K")[0], link);
    }
    return std::nullopt;
}

} // namespace

NodeId
AddNumberedNodes(Topology& topology, const char* prefix, uint64_t count, bool switches)
{
    if (count == 0)
    {
        throw InputError("each count must be at least 1");
    }
    const auto first = static_cast<NodeId>(topology.GetNodes().size());
    for (uint64_t i = 0; i < count; ++i)
    {
        if (switches)
        {
            topology.AddSwitch(Concat(prefix, i));
        }
        else
        {
            topology.AddHost(Concat(prefix, i));
        }
    }
    return first;
}

Topology
MakeStar(uint32_t hosts, const LinkSpec& link)
{
    Topology topology;
    topology.SetSource(Concat("star:", hosts));
    AddNumberedNodes(topology, "h", hosts, false);
    const NodeId centre = AddNumberedNodes(topology, "s", 1, true);
    for (NodeId host = 0; host < hosts; ++host)
    {
        topology.AddLink(host, centre, link);
    }
    topology.AssignAddresses();
    return topology;
}

Topology
MakeLeafSpine(uint32_t leaves, uint32_t spines, uint32_t hostsPerLeaf, const LinkSpec& link)
{
    Topology topology;
    topology.SetSource(Concat("leaf-spine:", leaves, 'x', spines, 'x', hostsPerLeaf));
    AddNumberedNodes(topology, "h", uint64_t{leaves} * hostsPerLeaf, false);
    const NodeId firstLeaf = AddNumberedNodes(topology, "leaf", leaves, true);
    const NodeId firstSpine = AddNumberedNodes(topology, "spine", spines, true);
    for (NodeId host = 0; host < firstLeaf; ++host)
    {
        topology.AddLink(host, firstLeaf + host / hostsPerLeaf, link);
    }
    for (uint32_t pair = 0; pair < leaves * spines; ++pair)
    {
        topology.AddLink(firstLeaf + pair / spines, firstSpine + pair % spines, link);
    }
    topology.AssignAddresses();
    return topology;
}

Topology
MakeFatTree(uint32_t k, const LinkSpec& link)
{
    if (k < 2 || k % 2 != 0)
    {
        throw InputError(Concat("a fat tree's K must be even and at least 2, not ", k));
    }
    const uint32_t half = k / 2;
    Topology topology;
    topology.SetSource(Concat("fat-tree:", k));
    AddNumberedNodes(topology, "h", uint64_t{k} * half * half, false);
    const NodeId firstEdge = AddNumberedNodes(topology, "edge", uint64_t{k} * half, true);
    const NodeId firstAggregation = AddNumberedNodes(topology, "agg", uint64_t{k} * half, true);
    const NodeId firstCore = AddNumberedNodes(topology, "core", uint64_t{half} * half, true);

    // Each of the three tiers has as many links as there are hosts.
    const uint32_t tierLinks = firstEdge;
    for (uint32_t i = 0; i < tierLinks; ++i)
    {
        topology.AddLink(i, firstEdge + i / half, link);
    }
    for (uint32_t i = 0; i < tierLinks; ++i)
    {
        const uint32_t pod = i / (half * half);
        topology.AddLink(firstEdge + i / half, firstAggregation + pod * half + i % half, link);
    }
    for (uint32_t i = 0; i < tierLinks; ++i)
    {
        topology.AddLink(firstAggregation + i / half, firstCore + i % (half * half), link);
    }
    topology.AssignAddresses();
    return topology;
}

Topology
LoadTopology(const std::string& name, uint32_t starHosts, const LinkSpec& link)
{
    const std::string flag = "--topology=" + Quote(name);
    if (auto shape = WithContext(flag, [&] { return MakeShape(name, starHosts, link); }))
    {
        return std::move(*shape);
    }
    if (access(name.c_str(), F_OK) != 0)
    {
        throw InputError(
            flag + ": no such file, and not star, leaf-spine:LxSxH or fat-tree:K" +
            Suggest(name.substr(0, name.find(':')), {"star", "leaf-spine", "fat-tree"}));
    }
    return ReadTopologyFile(name, link);
}

} // namespace ns3::innet

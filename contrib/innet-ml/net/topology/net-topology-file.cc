// SPDX-License-Identifier: GPL-2.0-only

#include "net-graph.h"
#include "net-topology-document.h"
#include "net-topology-readers.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text-file.h"
#include "ns3/innet-text.h"

namespace ns3::innet
{

namespace
{

constexpr uint64_t MAX_TOPOLOGY_BYTES = uint64_t{64} << 20;

Topology
ReadJson(const std::string& path, const Document& document, const LinkSpec& link)
{
    const Document* section = document.IsMap() ? document.Find("topology") : nullptr;
    const Document& plan = section != nullptr ? *section : document;
    if (!plan.IsMap())
    {
        throw InputError(path, 0, NOT_A_TOPOLOGY);
    }
    if (plan.Has("format") && plan.At("format").IsNumber() && plan.Has("nodes"))
    {
        return ReadTopologyDocument(plan);
    }
    if (const auto graph = ParseNodeLink(path, plan))
    {
        return MakeTopology(*graph, link);
    }
    if (!plan.Has("hosts") || !plan.Has("switches") || !plan.Has("links"))
    {
        throw InputError(path, 0, NOT_A_TOPOLOGY);
    }
    return section != nullptr ? ReadP4Utils(path, document, link)
                              : ReadTutorialsTopology(plan, link);
}

Topology
ReadByContent(const std::string& path, const LinkSpec& link)
{
    std::string text = ReadTextFile(path, MAX_TOPOLOGY_BYTES);
    const std::string_view content = Trim(text);
    if (StartsWith(content, "<"))
    {
        return MakeTopology(ParseGraphMl(path, text), link);
    }
    if (StartsWith(content, "["))
    {
        throw InputError(path, 0, NOT_A_TOPOLOGY);
    }
    if (StartsWith(content, "{") || StartsWith(content, "/")) // "/" begins a comment
    {
        return ReadJson(path, ParseJson(text, path), link);
    }
    if (const auto graph = ParseGml(path, text))
    {
        return MakeTopology(*graph, link);
    }
    if (auto tiers = ReadTiers(path, text, link))
    {
        return std::move(*tiers);
    }
    return ReadLinkList(path, std::move(text), link);
}

} // namespace

Topology
ReadTopologyFile(const std::string& path, const LinkSpec& link)
{
    Topology topology = ReadByContent(path, link);
    if (topology.GetHosts().empty())
    {
        throw InputError(path, 0, "the topology has no hosts");
    }
    return topology;
}

} // namespace ns3::innet

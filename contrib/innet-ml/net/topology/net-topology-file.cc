// SPDX-License-Identifier: GPL-2.0-only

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
ReadJson(const Document& document, const LinkSpec& link)
{
    if (const Document* section = document.Find("topology")) // a whole design.json
    {
        return ReadTopologyDocument(*section);
    }
    if (document.Has("hosts") || document.Has("switches"))
    {
        return ReadTutorialsTopology(document, link);
    }
    if (!document.Has("nodes"))
    {
        document.Fail("not a topology: expected the keys hosts, switches and links");
    }
    return ReadTopologyDocument(document);
}

Topology
ReadByContent(const std::string& path, const LinkSpec& link)
{
    std::string text = ReadTextFile(path, MAX_TOPOLOGY_BYTES);
    const std::string_view content = Trim(text);
    if (StartsWith(content, "<"))
    {
        return ReadGraphMl(path, text, link);
    }
    if (StartsWith(content, "{") || StartsWith(content, "/")) // "/" begins a comment
    {
        return ReadJson(ParseJson(text, path), link);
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

// SPDX-License-Identifier: GPL-2.0-only

#include "net-topology-document.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"
#include "ns3/net-headers.h"

namespace ns3::innet
{

namespace
{

constexpr int FORMAT = 1;
constexpr double MEGABIT = 1e6;

/// @return the address in "10.0.1.1" or "10.0.1.1/24" under "ip", or 0 if there is none
uint32_t
ReadIp(const Document& node)
{
    const Document* text = node.Find("ip");
    const auto ip = text != nullptr ? ParseIpv4(Trim(Split(text->AsText(), '/')[0])) : 0;
    if (!ip)
    {
        text->Fail(Quote(text->AsText()) + " is not an IPv4 address");
    }
    return *ip;
}

/// @return the address under "mac", or 0 if there is none
uint64_t
ReadMac(const Document& node)
{
    const Document* text = node.Find("mac");
    const auto mac = text != nullptr ? ParseMac(Trim(text->AsText())) : 0;
    if (!mac)
    {
        text->Fail(Quote(text->AsText()) + " is not a MAC address");
    }
    return *mac;
}

/// @return the members of @p map that are plain values, as text
std::map<std::string, std::string>
ReadProperties(const Document& map)
{
    std::map<std::string, std::string> properties;
    for (const auto& [key, value] : map.GetMembers())
    {
        if (!value.IsList() && !value.IsMap() && !value.IsNull() && key != "ip" && key != "mac")
        {
            properties[key] = value.ToText();
        }
    }
    return properties;
}

Document
DescribeProperties(const TopologyNode& node)
{
    Document properties = Document::Map();
    for (const auto& [key, value] : node.properties)
    {
        properties.Set(key, value);
    }
    return properties;
}

/// Adds the node that @p entry describes, with @p properties.
void
AddNode(Topology& topology,
        const std::string& name,
        bool isSwitch,
        const Document& entry,
        const Document& properties)
{
    const uint32_t ip = isSwitch ? 0 : ReadIp(entry);
    const uint64_t mac = isSwitch ? 0 : ReadMac(entry);
    const NodeId id = WithContext(entry.Where(), [&] {
        return isSwitch ? topology.AddSwitch(name) : topology.AddHost(name, ip, mac);
    });
    topology.Annotate(id, entry.GetLineNumber(), ReadProperties(properties));
}

/// A link's end in the tutorials' JSON.
struct LinkEnd
{
    NodeId node;
    std::optional<uint32_t> port;
};

/// Reads "h1" or "s1-p3".
LinkEnd
ReadLinkEnd(const Topology& topology, const Document& end)
{
    const std::string text(Trim(end.AsText()));
    if (const auto node = topology.Find(text))
    {
        return {*node, std::nullopt};
    }
    const std::size_t dash = text.rfind("-p");
    const auto node = topology.Find(text.substr(0, dash));
    if (!node)
    {
        end.Fail("no host or switch is called " + Quote(text.substr(0, dash)));
    }
    const auto port = WithContext(end.Where(), [&] {
        return static_cast<uint32_t>(ParseUnsigned(text.substr(dash + 2), Topology::MAX_PORT));
    });
    // Whatever the file calls a host's interface, its first is 0 here.
    return {*node, topology.GetNode(*node).isSwitch ? std::optional(port) : std::nullopt};
}

/// Reads the optional latency (milliseconds, or with a unit) and bandwidth (Mb/s) of a link.
LinkSpec
ReadTutorialsLinkSpec(const Document& link, LinkSpec spec)
{
    const std::vector<Document>& items = link.GetItems();
    if (items.size() < 2 || items.size() > 4)
    {
        link.Fail("a link is [end, end, latency, bandwidth], of which the last two are optional");
    }
    const auto withUnit = [](const Document& value, const char* unit) {
        const std::string text = value.ToText();
        return TryParseReal(text) ? text + unit : text;
    };
    if (items.size() > 2 && !items[2].IsNull())
    {
        spec.delay =
            WithContext(items[2].Where(), [&] { return ParseDuration(withUnit(items[2], "ms")); });
    }
    if (items.size() > 3 && !items[3].IsNull())
    {
        spec.rate =
            WithContext(items[3].Where(), [&] { return ParseRate(withUnit(items[3], "Mbps")); });
    }
    return spec;
}

/// @return the file that @p document was read from
std::string
GetFileName(const Document& document)
{
    const std::string where = document.Where();
    return where.substr(0, where.rfind(Concat(':', document.GetLineNumber())));
}

} // namespace

Document
DescribeTopology(const Topology& topology)
{
    Document nodes = Document::List();
    for (const TopologyNode& node : topology.GetNodes())
    {
        Document& entry = nodes.Append(Document::Map({{"name", node.name},
                                                      {"kind", node.isSwitch ? "switch" : "host"},
                                                      {"ip", FormatIpv4(node.ip)},
                                                      {"mac", FormatMac(node.mac)}}));
        if (!node.properties.empty())
        {
            entry.Set("properties", DescribeProperties(node));
        }
    }
    Document links = Document::List();
    for (const TopologyLink& link : topology.GetLinks())
    {
        links.Append(Document::Map({{"a", link.a},
                                    {"a_port", link.portA},
                                    {"b", link.b},
                                    {"b_port", link.portB},
                                    {"rate", FormatRate(link.spec.rate)},
                                    {"delay", FormatDuration(link.spec.delay)},
                                    {"loss", link.spec.loss}}));
    }
    Document document = Document::Map({{"format", FORMAT}});
    document.Set("nodes", std::move(nodes));
    document.Set("links", std::move(links));
    return document;
}

Topology
ReadTopologyDocument(const Document& document)
{
    document.RequireFormat(FORMAT);
    Topology topology;
    topology.SetSource(GetFileName(document));
    for (const Document& node : document.At("nodes").GetItems())
    {
        const std::string& kind = node.At("kind").AsText();
        if (kind != "host" && kind != "switch")
        {
            node.At("kind").Fail("expected host or switch, not " + Quote(kind));
        }
        const Document properties = node.Get("properties", Document::Map());
        AddNode(topology, node.At("name").AsText(), kind == "switch", node, properties);
    }
    for (const Document& link : document.At("links").GetItems())
    {
        const auto number = [&link](const char* key) {
            return static_cast<uint32_t>(link.At(key).AsUnsigned(UINT32_MAX));
        };
        const LinkSpec spec{link.At("rate").AsRate(),
                            link.At("delay").AsDuration(),
                            link.Get("loss", 0).AsReal(0, 1)};
        const TopologyLink read{number("a"), number("b"), number("a_port"), number("b_port"), spec};
        WithContext(link.Where(),
                    [&] { topology.AddLink(read.a, read.b, spec, read.portA, read.portB); });
    }
    topology.AssignAddresses();
    return topology;
}

Document
DescribeForTutorials(const Topology& topology, uint32_t firstPort)
{
    Document hosts = Document::Map();
    Document switches = Document::Map();
    for (const TopologyNode& node : topology.GetNodes())
    {
        if (node.isSwitch)
        {
            switches.Set(node.name, DescribeProperties(node));
            continue;
        }
        // The tutorials' hosts reach each other through a gateway that need not answer ARP.
        Document commands = Document::List();
        if (!node.ports.empty())
        {
            const std::string gateway = FormatIpv4((node.ip & ~0xffU) | 0xfe);
            commands.Append("route add default gw " + gateway + " dev eth0");
            commands.Append("arp -i eth0 -s " + gateway + ' ' + FormatMac(node.ports[0].peerMac));
            for (const TopologyPort& port : topology.GetNode(node.ports[0].peer).ports)
            {
                const TopologyNode& other = topology.GetNode(port.peer);
                if (!other.isSwitch && &other != &node)
                {
                    commands.Append("arp -i eth0 -s " + FormatIpv4(other.ip) + ' ' +
                                    FormatMac(other.mac));
                }
            }
        }
        hosts.Set(node.name,
                  Document::Map({{"ip", FormatIpv4(node.ip) + "/24"},
                                 {"mac", FormatMac(node.mac)},
                                 {"commands", commands}}));
    }
    const auto describeEnd = [&](NodeId id, uint32_t port) {
        const TopologyNode& node = topology.GetNode(id);
        return node.isSwitch ? Concat(node.name, "-p", port + firstPort) : node.name;
    };
    Document links = Document::List();
    for (const TopologyLink& link : topology.GetLinks())
    {
        links.Append(Document::List({describeEnd(link.a, link.portA),
                                     describeEnd(link.b, link.portB),
                                     static_cast<double>(link.spec.delay) / MILLISECOND,
                                     static_cast<double>(link.spec.rate) / MEGABIT}));
    }
    return Document::Map({{"hosts", hosts}, {"switches", switches}, {"links", links}});
}

Topology
ReadTutorialsTopology(const Document& document, const LinkSpec& link)
{
    Topology topology;
    topology.SetSource(GetFileName(document));
    for (const bool isSwitch : {false, true})
    {
        const Document& nodes = document.At(isSwitch ? "switches" : "hosts");
        if (nodes.IsList()) // older exercises list names alone
        {
            for (const Document& name : nodes.GetItems())
            {
                const NodeId id = WithContext(name.Where(), [&, text = name.AsText()] {
                    return isSwitch ? topology.AddSwitch(text) : topology.AddHost(text);
                });
                topology.Annotate(id, name.GetLineNumber());
            }
            continue;
        }
        for (const auto& [name, entry] : nodes.GetMembers())
        {
            AddNode(topology, name, isSwitch, entry, entry);
        }
    }
    for (const Document& entry : document.At("links").GetItems())
    {
        const LinkSpec spec = ReadTutorialsLinkSpec(entry, link);
        LinkEnd a = ReadLinkEnd(topology, entry.At(std::size_t{0}));
        LinkEnd b = ReadLinkEnd(topology, entry.At(1));
        for (LinkEnd* end : {&a, &b})
        {
            const TopologyNode& node = topology.GetNode(end->node);
            if (!end->port && node.isSwitch && node.ports.empty())
            {
                end->port = 1; // as in Mininet
            }
        }
        WithContext(entry.Where(), [&] { topology.AddLink(a.node, b.node, spec, a.port, b.port); });
    }
    topology.AssignAddresses();
    return topology;
}

} // namespace ns3::innet

// SPDX-License-Identifier: GPL-2.0-only

#include "net-topology-document.h"

#include "net-topology-readers.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"
#include "ns3/net-headers.h"

#include <algorithm>

namespace ns3::innet
{

namespace
{

constexpr int FORMAT = 1;
constexpr double MEGABIT = 1e6;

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
    if (items.size() > 2 && !items[2].IsNull())
    {
        spec.delay =
            WithContext(items[2].Where(), [&] { return ParseDuration(WithUnit(items[2], "ms")); });
    }
    if (items.size() > 3 && !items[3].IsNull())
    {
        spec.rate =
            WithContext(items[3].Where(), [&] { return ParseRate(WithUnit(items[3], "Mbps")); });
    }
    return spec;
}

/// @return the MAC address that a host's "route" and "arp" commands give its gateway, or 0
uint64_t
FindGatewayMac(const Document& host)
{
    std::string gateway;
    std::map<std::string, uint64_t> macs;
    for (const std::string& command : host.GetTexts("commands"))
    {
        const std::vector<std::string> words = SplitWords(command);
        for (std::size_t i = 0; i + 2 < words.size(); ++i)
        {
            if (words[i] == "default" && (words[i + 1] == "gw" || words[i + 1] == "via"))
            {
                gateway = words[i + 2];
            }
            if (words[0] == "arp" && words[i] == "-s")
            {
                macs[words[i + 1]] = ParseMac(words[i + 2]).value_or(0);
            }
        }
    }
    return macs[gateway];
}

/// Puts the @p links of the tutorials' older form in the order that gives them their ports.
void
SortOlderLinks(const Topology& topology, std::vector<const Document*>& links)
{
    const auto key = [&](const Document* link) {
        const TopologyNode& a =
            topology.GetNode(ReadLinkEnd(topology, link->At(std::size_t{0})).node);
        const TopologyNode& b = topology.GetNode(ReadLinkEnd(topology, link->At(1)).node);
        return std::pair{a.isSwitch && b.isSwitch,
                         std::min(a.name, b.name) + std::max(a.name, b.name)};
    };
    std::stable_sort(links.begin(), links.end(), [&](auto a, auto b) { return key(a) < key(b); });
}

/// In the older form, host hN of switch sS is 10.0.S.N, and its link has 00:00:00:00:S:N at both
/// ends.
void
AddressOlderHost(Topology& topology, NodeId host, NodeId edge)
{
    constexpr uint32_t NET_10 = 0x0a00'0000;
    const auto n = GetNumberInName(topology.GetNode(host).name, 'h', UINT8_MAX);
    const auto s = GetNumberInName(topology.GetNode(edge).name, 's', UINT8_MAX);
    if (n && s && topology.GetNode(host).ports.size() == 1)
    {
        topology.SetAddress(host, {NET_10 | *s << 8 | *n, 24});
        topology.SetLastLinkMacs(*s << 8 | *n, *s << 8 | *n);
    }
}

/// @return the file that @p document was read from
std::string
GetFileName(const Document& document)
{
    const std::string where = document.Where();
    return where.substr(0, where.rfind(Concat(':', document.GetLineNumber())));
}

} // namespace

Ipv4Prefix
ReadAddress(const Document& map)
{
    const Document* text = map.Find("ip");
    return text == nullptr ? Ipv4Prefix{} : WithContext(text->Where(), [written = text->AsText()] {
        return ParseHostAddress(written);
    });
}

Ipv4Prefix
ParseHostAddress(const std::string& text)
{
    const std::vector<std::string> parts = Split(text, '/');
    const auto ip = parts.empty() ? std::nullopt : ParseIpv4(Trim(parts[0]));
    if (!ip || parts.size() > 2)
    {
        throw InputError(Quote(text) + " is not an IPv4 address");
    }
    return {*ip, parts.size() == 2 ? static_cast<uint32_t>(ParseUnsigned(parts[1], 32)) : 32};
}

uint64_t
ReadMac(const Document& map, const char* key)
{
    const Document* text = map.Find(key);
    const auto mac = text != nullptr ? ParseMac(Trim(text->AsText())) : 0;
    if (!mac)
    {
        text->Fail(Quote(text->AsText()) + " is not a MAC address");
    }
    return *mac;
}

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

std::string
WithUnit(const Document& value, const char* unit)
{
    const std::string text = value.ToText();
    return TryParseReal(text) ? text + unit : text;
}

std::optional<uint32_t>
GetNumberInName(const std::string& name, char letter, uint32_t most)
{
    const bool isNumbered = name.size() > 1 && name[0] == letter &&
                            name.find_first_not_of("0123456789", 1) == std::string::npos;
    const double number = isNumbered ? TryParseReal(name.substr(1)).value_or(-1) : -1;
    return number >= 0 && number <= most ? std::optional(static_cast<uint32_t>(number))
                                         : std::nullopt;
}

NodeId
AddNode(Topology& topology,
        const std::string& name,
        bool isSwitch,
        const Document& entry,
        std::map<std::string, std::string> properties,
        bool isNvSwitch)
{
    const NodeId id = WithContext(entry.Where(), [&] {
        return isSwitch ? topology.AddSwitch(name, isNvSwitch) : topology.AddHost(name);
    });
    if (!isSwitch)
    {
        topology.SetAddress(id, ReadAddress(entry), ReadMac(entry, "mac"));
    }
    topology.Annotate(id, entry.GetLineNumber(), std::move(properties));
    return id;
}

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
        if (node.prefixLength != 32)
        {
            entry.Set("ip", Concat(FormatIpv4(node.ip), '/', node.prefixLength));
        }
        if (node.isNvSwitch)
        {
            entry.Set("nvswitch", true);
        }
        if (!node.properties.empty())
        {
            entry.Set("properties", DescribeProperties(node));
        }
    }
    Document links = Document::List();
    for (const TopologyLink& link : topology.GetLinks())
    {
        Document& entry = links.Append(Document::Map({{"a", link.a},
                                                      {"a_port", link.portA},
                                                      {"b", link.b},
                                                      {"b_port", link.portB},
                                                      {"rate", FormatRate(link.spec.rate)},
                                                      {"delay", FormatDuration(link.spec.delay)},
                                                      {"loss", link.spec.loss}}));
        if (link.spec.queuePackets != 0 || link.spec.weight != 1)
        {
            entry.Set("queue_packets", link.spec.queuePackets);
            entry.Set("weight", link.spec.weight);
        }
        if (link.macA != 0 || link.macB != 0)
        {
            entry.Set("a_mac", FormatMac(link.macA));
            entry.Set("b_mac", FormatMac(link.macB));
        }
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
        AddNode(topology,
                node.At("name").AsText(),
                kind == "switch",
                node,
                ReadProperties(properties),
                node.Get("nvswitch", false).AsBool());
    }
    for (const Document& link : document.At("links").GetItems())
    {
        const auto number = [&link](const char* key) {
            return static_cast<uint32_t>(link.At(key).AsUnsigned(UINT32_MAX));
        };
        const LinkSpec spec{
            link.At("rate").AsRate(),
            link.At("delay").AsDuration(),
            link.Get("loss", 0).AsReal(0, 1),
            static_cast<uint32_t>(link.Get("queue_packets", 0).AsUnsigned(UINT32_MAX)),
            link.Get("weight", 1).AsReal()};
        const TopologyLink read{number("a"), number("b"), number("a_port"), number("b_port"), spec};
        WithContext(link.Where(),
                    [&] { topology.AddLink(read.a, read.b, spec, read.portA, read.portB); });
        topology.SetLastLinkMacs(ReadMac(link, "a_mac"), ReadMac(link, "b_mac"));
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

std::vector<Document::Member>
ListNodes(const Document& nodes)
{
    std::vector<Document::Member> members = nodes.GetMembers();
    const auto getStem = [](const Document::Member& node) {
        return node.first.substr(0, node.first.find_last_not_of("0123456789") + 1);
    };
    if (std::all_of(members.begin(), members.end(), [&](const Document::Member& node) {
            return getStem(node) == getStem(members.front());
        }))
    {
        std::sort(members.begin(), members.end(), [](const auto& a, const auto& b) {
            return std::pair(a.first.size(), a.first) < std::pair(b.first.size(), b.first);
        });
    }
    return members;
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
        for (const auto& [name, entry] : ListNodes(nodes))
        {
            AddNode(topology, name, isSwitch, entry, ReadProperties(entry));
        }
    }
    const Document& hosts = document.At("hosts");
    const auto entries = ListNodes(hosts.IsList() ? Document::Map() : hosts);
    std::vector<const Document*> links;
    for (const Document& entry : document.At("links").GetItems())
    {
        links.push_back(&entry);
    }
    if (hosts.IsList())
    {
        SortOlderLinks(topology, links);
    }
    for (const Document* entry : links)
    {
        const LinkSpec spec = ReadTutorialsLinkSpec(*entry, link);
        LinkEnd a = ReadLinkEnd(topology, entry->At(std::size_t{0}));
        LinkEnd b = ReadLinkEnd(topology, entry->At(1));
        for (LinkEnd* end : {&a, &b})
        {
            const TopologyNode& node = topology.GetNode(end->node);
            if (!end->port && node.isSwitch && node.ports.empty())
            {
                end->port = 1; // as in Mininet
            }
        }
        WithContext(entry->Where(),
                    [&] { topology.AddLink(a.node, b.node, spec, a.port, b.port); });
        const auto [host, edge] = std::minmax(a.node, b.node); // hosts have the first ids
        if (topology.GetNode(host).isSwitch || !topology.GetNode(edge).isSwitch)
        {
            continue;
        }
        if (hosts.IsList())
        {
            AddressOlderHost(topology, host, edge);
        }
        else if (topology.GetNode(host).ports.size() == 1)
        {
            const uint64_t gateway = FindGatewayMac(entries[host].second);
            topology.SetLastLinkMacs(edge == a.node ? gateway : 0, edge == b.node ? gateway : 0);
        }
    }
    topology.AssignAddresses();
    return topology;
}

} // namespace ns3::innet

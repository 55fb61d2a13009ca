// SPDX-License-Identifier: GPL-2.0-only

#include "net-topology.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"

#include <algorithm>
#include <set>

namespace ns3::innet
{

namespace
{

constexpr uint32_t FIRST_HOST_IP = 0x0a00'0000;   ///< 10.0.0.0
constexpr uint32_t FIRST_SWITCH_IP = 0x0aff'0001; ///< 10.255.0.1
constexpr uint32_t SMALLEST_SUBNET = 24;          ///< prefix length
/// Locally administered addresses: 02:00:NODE for a node, 06:NODE:PORT for its ports.
constexpr uint64_t NODE_MACS = uint64_t{0x02} << 40;
constexpr uint64_t PORT_MACS = uint64_t{0x06} << 40;

/// @return the first aligned block from @p next on that holds @p hosts and nothing in @p taken
Ipv4Prefix
AllocateSubnet(uint32_t& next, std::size_t hosts, const std::set<uint32_t>& taken)
{
    uint32_t length = SMALLEST_SUBNET;
    while ((std::size_t{1} << (32 - length)) < hosts + 2)
    {
        --length;
    }
    const uint32_t size = 1U << (32 - length);
    while (true)
    {
        const uint32_t first = (next + size - 1) / size * size;
        next = first + size;
        if (next > FIRST_SWITCH_IP)
        {
            throw InputError("there are not enough free addresses in 10.0.0.0/8 for the hosts");
        }
        if (taken.lower_bound(first) == taken.lower_bound(next))
        {
            return {first, length};
        }
    }
}

} // namespace

const TopologyPort*
TopologyNode::FindPort(uint32_t number) const
{
    if (number < ports.size() && ports[number].number == number)
    {
        return &ports[number];
    }
    const auto found = std::find_if(ports.begin(), ports.end(), [number](const TopologyPort& port) {
        return port.number == number;
    });
    return found != ports.end() ? &*found : nullptr;
}

bool
TopologyNode::IsOnLink(const TopologyNode& other) const
{
    return uint64_t{ip ^ other.ip} >> (32 - prefixLength) == 0;
}

NodeId
Topology::AddNode(const std::string& name, bool isSwitch)
{
    if (m_nodes.size() == MAX_NODES || (isSwitch && m_switches.size() == MAX_SWITCHES))
    {
        throw InputError(
            Concat("a topology has at most ", MAX_NODES, " nodes and ", MAX_SWITCHES, " switches"));
    }
    const auto id = static_cast<NodeId>(m_nodes.size());
    if (!m_byName.emplace(name, id).second)
    {
        throw InputError("two nodes are called " + Quote(name));
    }
    TopologyNode& node = m_nodes.emplace_back();
    node.name = name;
    node.isSwitch = isSwitch;
    (isSwitch ? m_switches : m_hosts).push_back(id);
    m_nextPort.push_back(0);
    return id;
}

NodeId
Topology::AddHost(const std::string& name, uint32_t ip, uint64_t mac)
{
    const NodeId id = AddNode(name, false);
    m_nodes[id].ip = ip;
    m_nodes[id].mac = mac;
    return id;
}

NodeId
Topology::AddSwitch(const std::string& name, bool isNvSwitch)
{
    const NodeId id = AddNode(name, true);
    m_nodes[id].isNvSwitch = isNvSwitch;
    return id;
}

uint32_t
Topology::ClaimPort(NodeId node, std::optional<uint32_t> wanted)
{
    const uint32_t number = wanted.value_or(m_nextPort[node]);
    if (number > MAX_PORT)
    {
        throw InputError(Concat(Quote(m_nodes[node].name), " has a port above ", MAX_PORT));
    }
    if (number < m_nextPort[node] && m_nodes[node].FindPort(number) != nullptr)
    {
        throw InputError(Concat("port ", number, " of ", Quote(m_nodes[node].name)) +
                         " has two links");
    }
    m_nextPort[node] = std::max(m_nextPort[node], number + 1);
    return number;
}

void
Topology::AddLink(NodeId a,
                  NodeId b,
                  const LinkSpec& spec,
                  std::optional<uint32_t> portA,
                  std::optional<uint32_t> portB)
{
    if (std::max(a, b) >= m_nodes.size())
    {
        throw InputError(
            Concat("there is no node ", std::max(a, b), ": there are only ", m_nodes.size()));
    }
    if (a == b)
    {
        throw InputError("a link joins " + Quote(m_nodes[a].name) + " to itself");
    }
    if (m_links.size() == MAX_LINKS)
    {
        throw InputError(Concat("a topology has at most ", MAX_LINKS, " links"));
    }
    if (spec.rate < LinkSpec::LEAST_RATE || spec.rate > LinkSpec::MOST_RATE)
    {
        throw InputError("a link's rate must be from " + FormatRate(LinkSpec::LEAST_RATE) + " to " +
                         FormatRate(LinkSpec::MOST_RATE) + ", not " + FormatRate(spec.rate));
    }
    if (spec.delay < 0 || spec.delay > LinkSpec::MOST_DELAY)
    {
        throw InputError("a link's delay must be from 0 to " +
                         FormatDuration(LinkSpec::MOST_DELAY));
    }
    if (spec.loss < 0 || spec.loss > 1)
    {
        throw InputError(Concat("a link's loss must be from 0 to 1, not ", spec.loss));
    }
    if (spec.weight <= 0)
    {
        throw InputError(Concat("a link's weight must be above 0, not ", spec.weight));
    }
    const uint32_t numberA = ClaimPort(a, portA);
    const uint32_t numberB = ClaimPort(b, portB);
    const auto link = static_cast<uint32_t>(m_links.size());
    m_links.push_back({a, b, numberA, numberB, spec});
    m_nodes[a].ports.push_back({numberA, 0, link, b, numberB, 0});
    m_nodes[b].ports.push_back({numberB, 0, link, a, numberA, 0});
}

void
Topology::SetAddress(NodeId host, Ipv4Prefix address, uint64_t mac)
{
    TopologyNode& node = m_nodes.at(host);
    node.ip = address.address;
    node.prefixLength = address.length;
    node.mac = mac != 0 ? mac : node.mac;
}

void
Topology::SetLastLinkMacs(uint64_t macA, uint64_t macB)
{
    TopologyLink& link = m_links.back();
    link.macA = macA;
    link.macB = macB;
    for (const auto& [end, mac] : {std::pair{link.a, macA}, {link.b, macB}})
    {
        if (TopologyNode& node = m_nodes[end]; !node.isSwitch && node.ports.size() == 1 && mac != 0)
        {
            node.mac = mac;
        }
    }
}

void
Topology::AssignAddresses()
{
    AssignIps();
    AssignMacs();
}

void
Topology::AssignIps()
{
    std::set<uint32_t> taken;
    std::map<NodeId, std::vector<NodeId>> waiting; // by first switch; MAX_NODES for none
    for (const NodeId id : m_hosts)
    {
        const TopologyNode& host = m_nodes[id];
        if (host.ip == 0)
        {
            const bool onSwitch = !host.ports.empty() && m_nodes[host.ports[0].peer].isSwitch;
            waiting[onSwitch ? host.ports[0].peer : MAX_NODES].push_back(id);
        }
        else if (!taken.insert(host.ip).second)
        {
            throw InputError(Where(id) + ": " + Quote(host.name) +
                             " has the IP address of an earlier host");
        }
    }

    uint32_t next = FIRST_HOST_IP;
    for (const auto& [edge, hosts] : waiting)
    {
        const Ipv4Prefix subnet = AllocateSubnet(next, hosts.size(), taken);
        if (edge != MAX_NODES)
        {
            m_nodes[edge].subnet = subnet;
        }
        uint32_t ip = subnet.address;
        for (const NodeId host : hosts)
        {
            m_nodes[host].ip = ++ip;
        }
    }
    next = FIRST_SWITCH_IP;
    for (const NodeId id : m_switches)
    {
        while (taken.count(next) != 0)
        {
            ++next;
        }
        m_nodes[id].ip = next++;
    }
}

void
Topology::AssignMacs()
{
    for (NodeId id = 0; id < m_nodes.size(); ++id)
    {
        TopologyNode& node = m_nodes[id];
        node.mac = node.mac != 0 ? node.mac : NODE_MACS | (id + 1);
        for (TopologyPort& port : node.ports)
        {
            const bool own = !node.isSwitch && &port == node.ports.data();
            const TopologyLink& link = m_links[port.link];
            const uint64_t given = link.a == id ? link.macA : link.macB;
            const uint64_t ours = PORT_MACS | uint64_t{id + 1} << 16 | port.number;
            port.mac = own ? node.mac : (given != 0 ? given : ours);
        }
    }
    for (TopologyNode& node : m_nodes)
    {
        for (TopologyPort& port : node.ports)
        {
            port.peerMac = m_nodes[port.peer].FindPort(port.peerNumber)->mac;
        }
    }
}

void
Topology::Annotate(NodeId node, std::size_t line, std::map<std::string, std::string> properties)
{
    m_nodes.at(node).line = line;
    m_nodes[node].properties = std::move(properties);
}

void
Topology::AddNotice(const std::string& text)
{
    m_notices.push_back(text);
}

void
Topology::SetSource(const std::string& source)
{
    m_source = source;
}

const TopologyNode&
Topology::GetNode(NodeId node) const
{
    return m_nodes.at(node);
}

const std::vector<TopologyNode>&
Topology::GetNodes() const
{
    return m_nodes;
}

const std::vector<TopologyLink>&
Topology::GetLinks() const
{
    return m_links;
}

const std::vector<NodeId>&
Topology::GetHosts() const
{
    return m_hosts;
}

const std::vector<NodeId>&
Topology::GetSwitches() const
{
    return m_switches;
}

const std::vector<std::string>&
Topology::GetNotices() const
{
    return m_notices;
}

const std::string&
Topology::GetSource() const
{
    return m_source;
}

std::vector<TopologyPort>
Topology::GetNicPorts(NodeId host) const
{
    const std::vector<TopologyPort>& ports = GetNode(host).ports;
    std::vector<TopologyPort> nics;
    std::copy_if(ports.begin(), ports.end(), std::back_inserter(nics), [this](const auto& port) {
        return !m_nodes[port.peer].isNvSwitch;
    });
    return nics.empty() ? ports : nics;
}

std::optional<NodeId>
Topology::Find(const std::string& name) const
{
    const auto found = m_byName.find(name);
    return found != m_byName.end() ? std::optional(found->second) : std::nullopt;
}

std::string
Topology::Where(NodeId node) const
{
    const std::string source = m_source.empty() ? "the topology" : m_source;
    return GetNode(node).line > 0 ? Concat(source, ':', GetNode(node).line) : source;
}

} // namespace ns3::innet

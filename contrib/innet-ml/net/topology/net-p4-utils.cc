// SPDX-License-Identifier: GPL-2.0-only

#include "net-topology-readers.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"

#include <algorithm>
#include <array>
#include <set>

// The rules for ports and addresses are those of nsg-ethz/p4-utils (mininetlib/network_API.py).

namespace ns3::innet
{

namespace
{

constexpr uint32_t NET_10 = 0x0a00'0000;
constexpr uint64_t SWITCH_SIDE_MAC = uint64_t{1} << 32; ///< 00:01, before the host's IPv4 address

/// @return text that sorts as Mininet sorts names: s2 before s10
std::string
GetSortKey(const std::string& name)
{
    std::string key;
    for (std::size_t at = 0; at < name.size();)
    {
        const std::size_t digits =
            std::min(name.find_first_not_of("0123456789", at), name.size()) - at;
        key += digits > 0 ? Concat('\1', static_cast<char>(digits), name.substr(at, digits))
                          : name.substr(at, 1);
        at += std::max<std::size_t>(digits, 1);
    }
    return key;
}

/// @return the lowest number from @p number on that is not in @p taken, which gets it
uint32_t
TakeLowest(std::set<uint32_t>& taken, uint32_t number)
{
    while (!taken.insert(number).second)
    {
        ++number;
    }
    return number;
}

/// A link of the file, before it has its ports and addresses.
struct P4UtilsLink
{
    const Document* entry;
    Document options;                               ///< its own, over the defaults
    std::array<NodeId, 2> ends{};                   ///< in the file's order
    std::array<std::optional<uint32_t>, 2> ports{}; ///< at the switches
};

LinkSpec
ReadSpec(const Document& options, LinkSpec spec)
{
    if (const Document* rate = options.Find("bw"))
    {
        spec.rate = WithContext(rate->Where(), [&] { return ParseRate(WithUnit(*rate, "Mbps")); });
    }
    if (const Document* delay = options.Find("delay"))
    {
        // A bare number is milliseconds in p4-utils' manual, but microseconds to tc, which gets it.
        spec.delay = delay->ToText() == "0" ? 0 : delay->AsDuration();
    }
    spec.loss = options.Has("loss") ? options.At("loss").AsReal(0, 100) / 100 : spec.loss;
    spec.queuePackets = options.Get("max_queue_size", 0).AsUnsigned(UINT32_MAX);
    spec.weight = options.Get("weight", 1).AsReal();
    return spec;
}

/// Turns the "topology" of a p4app.json into a Topology.
class P4UtilsReader
{
  public:
    P4UtilsReader(const std::string& path, const Document& app)
        : m_app(app),
          m_plan(app.At("topology")),
          m_strategy(m_plan.Get("assignment_strategy", "manual").AsText())
    {
        m_topology.SetSource(path);
    }

    Topology Read(const LinkSpec& link)
    {
        m_plan.AllowOnly({"assignment_strategy",
                          "default",
                          "hosts",
                          "switches",
                          "routers",
                          "links",
                          "auto_arp_tables",
                          "auto_gw_arp"});
        if (m_strategy != "l2" && m_strategy != "mixed" && m_strategy != "l3" &&
            m_strategy != "manual")
        {
            m_plan.At("assignment_strategy").Fail("expected l2, mixed, l3 or manual");
        }
        if (m_plan.Has("routers") && !m_plan.At("routers").GetMembers().empty())
        {
            m_plan.At("routers").Fail(
                "FRRouting's routers are not modelled: list them as switches");
        }
        AddNodes();
        for (const Document& entry : m_plan.At("links").GetItems())
        {
            m_links.push_back(ReadLink(entry));
        }
        NumberPorts();
        for (const P4UtilsLink& listed : m_links)
        {
            const LinkSpec spec = ReadSpec(listed.options, link);
            WithContext(listed.entry->Where(), [&] {
                m_topology.AddLink(listed.ends[0],
                                   listed.ends[1],
                                   spec,
                                   listed.ports[0],
                                   listed.ports[1]);
            });
            Address(listed);
        }
        if (m_app.Has("tasks_file"))
        {
            m_topology.AddNotice(m_app.At("tasks_file").Where() +
                                 ": its commands are not run: the flags give the traffic");
        }
        m_topology.AssignAddresses();
        return std::move(m_topology);
    }

  private:
    void AddNodes()
    {
        for (const auto& [name, entry] : ListNodes(m_plan.At("hosts")))
        {
            AddNode(m_topology, name, false, entry, ReadProperties(entry));
        }
        std::map<std::string, NodeId> unnumbered;
        std::set<uint32_t> taken;
        for (const auto& [name, entry] : ListNodes(m_plan.At("switches")))
        {
            auto properties = ReadProperties(entry);
            for (const char* key : {"program", "p4_src"})
            {
                for (const auto& [from, as] :
                     {std::pair{&m_app, "default_program"}, {&entry, "program"}})
                {
                    if (from->Has(key))
                    {
                        properties[as] = from->At(key).AsText();
                    }
                }
            }
            if (!m_app.GetItems("exec_scripts").empty())
            {
                properties["script"] = m_app.GetItems("exec_scripts")[0].At("cmd").AsText();
            }
            const NodeId id = AddNode(m_topology, name, true, entry, std::move(properties));
            if (entry.Has("device_id"))
            {
                taken.insert(m_numbers[id] = entry.At("device_id").AsUnsigned(UINT16_MAX));
            }
            else
            {
                unnumbered[GetSortKey(name)] = id;
            }
        }
        for (const auto& [key, id] : unnumbered)
        {
            m_numbers[id] = TakeLowest(taken, 1);
        }
    }

    P4UtilsLink ReadLink(const Document& entry)
    {
        P4UtilsLink link{&entry, m_plan.Get("default", Document::Map())};
        for (std::size_t i = 2; i < entry.GetItems().size(); ++i)
        {
            for (const auto& [key, value] : entry.At(i).GetMembers())
            {
                link.options.Set(key, value);
            }
        }
        link.options.AllowOnly(
            SplitWords("bw delay loss max_queue_size weight port1 port2 addr1 addr2 "
                       "params1 params2 intfName1 intfName2 auto_arp_tables auto_gw_arp"));
        for (const std::size_t side : {0, 1})
        {
            const auto node = m_topology.Find(entry.At(side).AsText());
            if (!node)
            {
                entry.At(side).Fail("no host or switch is called " +
                                    Quote(entry.At(side).AsText()));
            }
            link.ends[side] = *node;
            const Document* port = link.options.Find(Concat("port", side + 1));
            if (port != nullptr && m_topology.GetNode(*node).isSwitch)
            {
                link.ports[side] = port->AsUnsigned(Topology::MAX_PORT);
                m_taken[*node].insert(*link.ports[side]);
            }
        }
        return link;
    }

    /// Gives out the free ports from 1, to the links in the order of their ends' names.
    void NumberPorts()
    {
        const auto key = [this](const P4UtilsLink& link) {
            return std::pair{GetSortKey(m_topology.GetNode(link.ends[0]).name),
                             GetSortKey(m_topology.GetNode(link.ends[1]).name)};
        };
        std::stable_sort(m_links.begin(), m_links.end(), [&](const auto& a, const auto& b) {
            return key(a) < key(b);
        });
        for (P4UtilsLink& link : m_links)
        {
            for (const std::size_t side : {0, 1})
            {
                if (!link.ports[side] && m_topology.GetNode(link.ends[side]).isSwitch)
                {
                    link.ports[side] = TakeLowest(m_taken[link.ends[side]], 1);
                }
            }
        }
    }

    /// @return the address that the strategy gives @p host, which is linked to @p peer
    Ipv4Prefix ChooseAddress(NodeId host, NodeId peer) const
    {
        const std::string& name = m_topology.GetNode(host).name;
        const auto number = GetNumberInName(name, 'h', m_strategy == "l2" ? UINT16_MAX : 253);
        if (!number || m_numbers.count(peer) == 0 || m_topology.GetNode(host).ports.size() > 1)
        {
            throw InputError(
                Concat(m_topology.Where(host), ": ", Quote(name), " gets no address: ") +
                "with an assignment_strategy, a host is called h1, h2, ... and has one "
                "link, to a switch. With none, its link's params1 or params2 give its ip");
        }
        const uint32_t edge = m_numbers.at(peer);
        return m_strategy == "l2"      ? Ipv4Prefix{NET_10 | *number, 16}
               : m_strategy == "mixed" ? Ipv4Prefix{NET_10 | edge << 8 | *number, 24}
                                       : Ipv4Prefix{NET_10 | edge << 16 | *number << 8 | 2, 24};
    }

    /// Gives addresses to the ends of @p link, which is the last one added.
    void Address(const P4UtilsLink& link)
    {
        std::array macs{ReadMac(link.options, "addr1"), ReadMac(link.options, "addr2")};
        for (const std::size_t side : {0, 1})
        {
            const NodeId id = link.ends[side];
            const TopologyNode& node = m_topology.GetNode(id);
            const Document* own = link.options.Find(Concat("params", side + 1));
            if (node.isSwitch)
            {
                continue;
            }
            if (m_strategy != "manual")
            {
                m_topology.SetAddress(id, ChooseAddress(id, link.ends[1 - side]));
                macs[side] = node.ip;
                macs[1 - side] = SWITCH_SIDE_MAC | node.ip;
            }
            else if (own != nullptr && own->Has("ip") && node.ports.size() == 1)
            {
                m_topology.SetAddress(id, ReadAddress(*own));
            }
            else if (node.ip == 0)
            {
                m_topology.SetAddress(id, {TakeLowest(GetTakenIps(), NET_10 + 1), 8});
            }
        }
        m_topology.SetLastLinkMacs(macs[0], macs[1]);
    }

    /// @return the addresses that the file gives, and those given out since
    std::set<uint32_t>& GetTakenIps()
    {
        for (std::size_t i = 0, count = m_ips.empty() ? m_links.size() : 0; i < count; ++i)
        {
            for (const std::size_t side : {0, 1})
            {
                const Document own =
                    m_links[i].options.Get(Concat("params", side + 1), Document::Map());
                m_ips.insert(
                    {ReadAddress(own).address, m_topology.GetNode(m_links[i].ends[side]).ip});
            }
        }
        return m_ips;
    }

    const Document& m_app;                        ///< the file
    const Document& m_plan;                       ///< its "topology"
    std::string m_strategy;                       ///< for addresses
    Topology m_topology;                          ///< the result
    std::vector<P4UtilsLink> m_links;             ///< sorted by NumberPorts()
    std::map<NodeId, uint32_t> m_numbers;         ///< of the switches, in addresses
    std::map<NodeId, std::set<uint32_t>> m_taken; ///< each switch's ports
    std::set<uint32_t> m_ips;                     ///< see GetTakenIps()
};

} // namespace

Topology
ReadP4Utils(const std::string& path, const Document& app, const LinkSpec& link)
{
    return P4UtilsReader(path, app).Read(link);
}

} // namespace ns3::innet

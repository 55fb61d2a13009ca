// SPDX-License-Identifier: GPL-2.0-only

#include "net-topology-readers.h"
#include "net-xml.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"

#include <algorithm>
#include <cmath>

namespace ns3::innet
{

namespace
{

constexpr double EARTH_RADIUS_KM = 6371;
constexpr double FIBRE_DELAY_PER_KM = 5 * MICROSECOND; ///< light in glass: 200,000 km/s

/// Text by name.
using Values = std::map<std::string, std::string>;

/// A place on Earth, in radians.
struct Place
{
    double latitude;
    double longitude;
};

/// @return the delay of a fibre along the great circle, by the haversine formula
Picoseconds
GetFibreDelay(const Place& a, const Place& b)
{
    const auto haversine = [](double angle) { return (1 - std::cos(angle)) / 2; };
    const double h = haversine(a.latitude - b.latitude) + std::cos(a.latitude) *
                                                              std::cos(b.latitude) *
                                                              haversine(a.longitude - b.longitude);
    const double km = 2 * EARTH_RADIUS_KM * std::asin(std::sqrt(std::clamp(h, 0.0, 1.0)));
    return std::llround(km * FIBRE_DELAY_PER_KM / NANOSECOND) * NANOSECOND;
}

/// Turns the tree of a GraphML file into a Topology.
class GraphMlReader
{
  public:
    GraphMlReader(const std::string& path, const LinkSpec& link)
        : m_link(link)
    {
        m_topology.SetSource(path);
    }

    Topology Read(const XmlElement* root)
    {
        const auto graphs = root->GetChildren("graph");
        if (root->name != "graphml" || graphs.size() != 1)
        {
            throw InputError(Where(root) + ": expected <graphml> with one <graph>");
        }
        for (const XmlElement* key : root->GetChildren("key"))
        {
            m_keys[key->GetAttribute("id")] = ToLower(key->GetAttribute("attr.name"));
        }
        AddNodes(graphs[0]->GetChildren("node"));
        for (const XmlElement* edge : graphs[0]->GetChildren("edge"))
        {
            WithContext(Where(edge), [&] { AddEdge(edge); });
        }
        Note(m_withoutSpeed, "edges give no LinkSpeedRaw and run at " + FormatRate(m_link.rate));
        Note(m_withoutPlace, "edges lack coordinates and take " + FormatDuration(m_link.delay));
        Note(m_loops, "edges from a node to itself are left out");
        m_topology.AssignAddresses();
        return std::move(m_topology);
    }

  private:
    std::string Where(const XmlElement* element) const
    {
        return Concat(m_topology.GetSource(), ':', element->line);
    }

    void Note(std::size_t count, const std::string& text)
    {
        if (count > 0)
        {
            m_topology.AddNotice(Concat(m_topology.GetSource(), ": ", count, ' ', text));
        }
    }

    /// @return the <data> of @p element, by the lower-case names of their keys
    Values ReadData(const XmlElement* element)
    {
        Values values;
        for (const XmlElement* data : element->GetChildren("data"))
        {
            values[m_keys[data->GetAttribute("key")]] = Trim(data->text);
        }
        return values;
    }

    /// Adds all the hosts, and then all the switches, each with its host on port 0.
    void AddNodes(const std::vector<const XmlElement*>& nodes)
    {
        for (const XmlElement* node : nodes)
        {
            const NodeId host = WithContext(Where(node), [&] {
                return m_topology.AddHost('h' + node->GetAttribute("id"));
            });
            m_topology.Annotate(host, node->line);
        }
        for (NodeId host = 0; host < nodes.size(); ++host)
        {
            WithContext(Where(nodes[host]), [&] { AddSwitch(nodes[host], host); });
        }
    }

    void AddSwitch(const XmlElement* node, NodeId host)
    {
        if (!node->GetChildren("graph").empty())
        {
            throw InputError("graphs within nodes are not supported");
        }
        Values data = ReadData(node);
        const NodeId id = m_topology.AddSwitch('s' + node->GetAttribute("id"));
        m_topology.Annotate(id,
                            node->line,
                            data["label"].empty() ? Values{} : Values{{"label", data["label"]}});
        m_topology.AddLink(host, id, m_link);
        if (!data["latitude"].empty() && !data["longitude"].empty())
        {
            constexpr double DEGREE = M_PI / 180;
            m_places[id] = {ParseReal(data["latitude"]) * DEGREE,
                            ParseReal(data["longitude"]) * DEGREE};
        }
    }

    NodeId FindEnd(const XmlElement* edge, const std::string& attribute) const
    {
        const std::string id = edge->GetAttribute(attribute);
        const auto node = m_topology.Find('s' + id);
        if (!node)
        {
            throw InputError(Concat("the edge's ", attribute, ' ', Quote(id), " is not a node"));
        }
        return *node;
    }

    void AddEdge(const XmlElement* edge)
    {
        const NodeId a = FindEnd(edge, "source");
        const NodeId b = FindEnd(edge, "target");
        if (a == b)
        {
            ++m_loops;
            return;
        }
        LinkSpec spec = m_link;
        const std::string speed = ReadData(edge)["linkspeedraw"];
        const bool placed = m_places.count(a) != 0 && m_places.count(b) != 0;
        spec.rate = speed.empty() ? spec.rate : ParseRate(speed + "bps");
        spec.delay = placed ? GetFibreDelay(m_places[a], m_places[b]) : spec.delay;
        m_withoutSpeed += speed.empty() ? 1 : 0;
        m_withoutPlace += placed ? 0 : 1;
        m_topology.AddLink(a, b, spec);
    }

    LinkSpec m_link;                  ///< for what the file leaves out
    Topology m_topology;              ///< the result
    Values m_keys;                    ///< a key's id to its name
    std::map<NodeId, Place> m_places; ///< of the switches that have one
    std::size_t m_withoutSpeed = 0;   ///< edges
    std::size_t m_withoutPlace = 0;   ///< edges
    std::size_t m_loops = 0;          ///< edges
};

} // namespace

Topology
ReadGraphMl(const std::string& path, const std::string& text, const LinkSpec& link)
{
    const XmlElement root = ParseXml(text, path);
    return GraphMlReader(path, link).Read(&root);
}

} // namespace ns3::innet

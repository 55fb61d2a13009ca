// SPDX-License-Identifier: GPL-2.0-only

#include "net-graph.h"

#include "net-topology-readers.h"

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

/// A place on Earth, in radians.
struct Place
{
    double latitude;
    double longitude;
};

/// @return the great circle between two places in km, by the haversine formula
double
GetDistance(const Place& a, const Place& b)
{
    const auto haversine = [](double angle) { return (1 - std::cos(angle)) / 2; };
    const double h = haversine(a.latitude - b.latitude) + std::cos(a.latitude) *
                                                              std::cos(b.latitude) *
                                                              haversine(a.longitude - b.longitude);
    return 2 * EARTH_RADIUS_KM * std::asin(std::sqrt(std::clamp(h, 0.0, 1.0)));
}

Picoseconds
GetFibreDelay(double km)
{
    return std::llround(std::clamp(km, -1e9, 1e9) * FIBRE_DELAY_PER_KM / NANOSECOND) * NANOSECOND;
}

/// @return the first of the attributes called @p names that @p item has, or ""
std::string
GetAttribute(const Graph::Item& item, std::initializer_list<const char*> names)
{
    for (const char* name : names)
    {
        if (const auto found = item.attributes.find(name); found != item.attributes.end())
        {
            return found->second;
        }
    }
    return "";
}

bool
IsHost(const Graph::Item& node)
{
    const std::string kind = ToLower(GetAttribute(node, {"type", "kind", "role"}));
    return kind == "host" || kind == "server";
}

/// What an edge's attributes say of its link.
struct EdgeFigures
{
    std::optional<uint64_t> rate;
    std::optional<Picoseconds> delay;
    std::optional<double> loss;
    std::optional<double> weight;
    std::optional<double> km;
    std::string bareLength; ///< the name of a length with no unit

    /// Notes an attribute, if a word of its name is known: "delay", "link_delay_ms".
    void Add(const std::string& name, const std::string& value)
    {
        const std::vector<std::string> words = Split(name, '_');
        std::string unit;
        const auto isAbout = [&](const std::vector<std::string>& known) {
            const auto word =
                std::find_first_of(words.begin(), words.end(), known.begin(), known.end());
            unit = word != words.end() && word + 1 != words.end() ? words.back() : "";
            return word != words.end();
        };
        const auto withUnit = [&](const char* example) {
            if (unit.empty() && TryParseReal(value).value_or(0) != 0)
            {
                throw InputError(Concat(Quote(value), " has no unit: write ", value, example) +
                                 Concat(", or call the attribute ", name, '_', ToLower(example)));
            }
            return TryParseReal(value) ? value + (unit.empty() ? example : unit) : value;
        };
        if (isAbout({"loss", "error"}))
        {
            Set(loss, ParseReal(value) / (unit == "percent" || unit == "pct" ? 100 : 1));
        }
        else if (isAbout(
                     {"linkspeedraw", "rate", "datarate", "bandwidth", "bw", "capacity", "speed"}))
        {
            const bool inBits = name == "linkspeedraw" || TryParseReal(value) >= LEAST_BARE_RATE;
            unit = unit.empty() && inBits ? "bps" : unit;
            Set(rate, ParseRate(withUnit("Gbps")));
        }
        else if (isAbout({"delay", "latency"}))
        {
            Set(delay, ParseDuration(withUnit("ms")));
        }
        else if (isAbout({"weight", "cost"}))
        {
            Set(weight, ParseReal(value));
        }
        else if (isAbout({"dist", "distance", "length"}))
        {
            km = unit == "km" ? std::optional(ParseReal(value)) : km;
            bareLength = unit == "km" ? bareLength : name;
        }
        else if (name == "port1")
        {
            throw InputError("p4-utils wrote this graph: give the p4app.json that it came from");
        }
    }

    template <typename T>
    static void Set(std::optional<T>& figure, T value)
    {
        if (figure.value_or(value) != value)
        {
            throw InputError("another attribute of the edge gives a different figure");
        }
        figure = value;
    }
};

/// Turns a Graph into a Topology.
class GraphReader
{
  public:
    GraphReader(const Graph& graph, const LinkSpec& link)
        : m_graph(graph),
          m_link(link)
    {
        m_topology.SetSource(graph.path);
    }

    Topology Read()
    {
        AddNodes();
        for (const Graph::Item& edge : m_graph.edges)
        {
            WithContext(Where(edge), [&] { AddEdge(edge); });
        }
        Note(m_withoutSpeed, "edges give no rate and run at " + FormatRate(m_link.rate));
        Note(m_withoutPlace,
             "edges give no delay or coordinates and take " + FormatDuration(m_link.delay));
        Note(m_loops, "edges from a node to itself are left out");
        Note(m_unpaired.size(), "directed edges have no reverse, and carry traffic both ways");
        m_topology.AssignAddresses();
        return std::move(m_topology);
    }

  private:
    std::string Where(const Graph::Item& item) const
    {
        return Concat(m_graph.path, ':', item.line);
    }

    void Note(std::size_t count, const std::string& text)
    {
        if (count > 0)
        {
            m_topology.AddNotice(Concat(m_graph.path, ": ", count, ' ', text));
        }
    }

    /// Where the graph has no hosts, adds one for each node first, for port 0 of its switch.
    void AddNodes()
    {
        const std::vector<Graph::Item>& nodes = m_graph.nodes;
        const bool hasHosts = std::any_of(nodes.begin(), nodes.end(), IsHost);
        for (std::size_t i = 0; !hasHosts && i < nodes.size(); ++i)
        {
            WithContext(Where(nodes[i]), [&] {
                m_topology.Annotate(m_topology.AddHost('h' + nodes[i].id), nodes[i].line);
            });
        }
        for (NodeId i = 0; i < nodes.size(); ++i)
        {
            WithContext(Where(nodes[i]), [&] {
                const NodeId id = AddNode(nodes[i], hasHosts);
                if (!hasHosts)
                {
                    m_topology.AddLink(i, id, m_link);
                }
            });
        }
    }

    NodeId AddNode(const Graph::Item& node, bool keepsName)
    {
        const std::string name =
            keepsName && !TryParseReal(node.id) ? node.id : (IsHost(node) ? 'h' : 's') + node.id;
        const NodeId id = IsHost(node) ? m_topology.AddHost(name) : m_topology.AddSwitch(name);
        if (!m_ids.emplace(node.id, id).second)
        {
            throw InputError("two nodes have the id " + Quote(node.id));
        }
        const std::string label = GetAttribute(node, {"label"});
        m_topology.Annotate(id,
                            node.line,
                            label.empty() ? Graph::Attributes{}
                                          : Graph::Attributes{{"label", label}});
        const std::string latitude = GetAttribute(node, {"latitude", "lat"});
        const std::string longitude = GetAttribute(node, {"longitude", "lon"});
        if (!latitude.empty() && !longitude.empty())
        {
            constexpr double DEGREE = M_PI / 180;
            m_places[id] = {ParseReal(latitude) * DEGREE, ParseReal(longitude) * DEGREE};
        }
        return id;
    }

    NodeId FindEnd(const std::string& id, const char* end) const
    {
        const auto node = m_ids.find(id);
        if (node == m_ids.end())
        {
            throw InputError(Concat("the edge's ", end, ' ', Quote(id), " is not a node"));
        }
        return node->second;
    }

    EdgeFigures ReadFigures(const Graph::Item& edge, NodeId a, NodeId b) const
    {
        EdgeFigures figures;
        for (const auto& attribute : edge.attributes)
        {
            if (!attribute.second.empty())
            {
                WithContext(Quote(attribute.first),
                            [&] { figures.Add(attribute.first, attribute.second); });
            }
        }
        if (!figures.km && m_places.count(a) != 0 && m_places.count(b) != 0)
        {
            figures.km = GetDistance(m_places.at(a), m_places.at(b));
        }
        if (!figures.delay && figures.km)
        {
            figures.delay = GetFibreDelay(*figures.km);
        }
        if (!figures.delay && !figures.bareLength.empty())
        {
            throw InputError(Quote(figures.bareLength) +
                             " has no known unit: give length_km, or a delay such as 2ms");
        }
        return figures;
    }

    void AddEdge(const Graph::Item& edge)
    {
        const NodeId a = FindEnd(edge.source, "source");
        const NodeId b = FindEnd(edge.target, "target");
        if (a == b)
        {
            ++m_loops;
            return;
        }
        const EdgeFigures figures = ReadFigures(edge, a, b);
        LinkSpec spec = m_link;
        spec.rate = figures.rate.value_or(spec.rate);
        spec.delay = figures.delay.value_or(spec.delay);
        spec.loss = figures.loss.value_or(spec.loss);
        spec.weight = figures.weight.value_or(spec.weight);
        if (m_graph.directed && PairWithReverse(a, b, spec))
        {
            return;
        }
        m_withoutSpeed += figures.rate ? 0 : 1;
        m_withoutPlace += figures.delay ? 0 : 1;
        m_topology.AddLink(a, b, spec);
    }

    /// @return whether an earlier edge from @p b to @p a has made the link
    bool PairWithReverse(NodeId a, NodeId b, const LinkSpec& spec)
    {
        const auto reverse = m_unpaired.lower_bound({b, a});
        if (reverse == m_unpaired.end() || reverse->first != std::pair{b, a})
        {
            m_unpaired.emplace(std::pair{a, b}, spec);
            return false;
        }
        const LinkSpec back = m_unpaired.extract(reverse).mapped();
        if (back.rate != spec.rate || back.delay != spec.delay || back.loss != spec.loss ||
            back.weight != spec.weight)
        {
            throw InputError(
                "a link is the same both ways, but this edge differs from its reverse");
        }
        return true;
    }

    const Graph& m_graph;                ///< the source
    LinkSpec m_link;                     ///< for what it leaves out
    Topology m_topology;                 ///< the result
    std::map<std::string, NodeId> m_ids; ///< by a node's id in the graph
    std::map<NodeId, Place> m_places;    ///< of the nodes that have one
    std::size_t m_withoutSpeed = 0;      ///< edges
    std::size_t m_withoutPlace = 0;      ///< edges
    std::size_t m_loops = 0;             ///< edges
    std::multimap<std::pair<NodeId, NodeId>, LinkSpec>
        m_unpaired; ///< directed edges, by their ends
};

} // namespace

Topology
MakeTopology(const Graph& graph, const LinkSpec& link)
{
    return GraphReader(graph, link).Read();
}

} // namespace ns3::innet

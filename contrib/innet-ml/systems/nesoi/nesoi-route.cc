// SPDX-License-Identifier: GPL-2.0-only
#include "nesoi-back-end.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"

#include <algorithm>
#include <utility>

namespace ns3::innet::nesoi
{
namespace
{

/// For each switch on a tree, where packets go on to and which group takes them.
using Tree = std::map<size_t, Route>;

class Router
{
  public:
    explicit Router(Deployment& deployment)
        : m_deployment(deployment),
          m_siteOf(deployment.topology.GetNodes().size(), NO_SITE)
    {
        for (size_t site = 0; site < deployment.switches.size(); ++site)
        {
            m_siteOf[deployment.switches[site].node] = site;
        }
        const TopologyPort& link = deployment.topology.GetNode(deployment.host).ports.front();
        m_hostSite = m_siteOf[link.peer];
        m_hostPort = link.peerNumber;
    }

    /// @return the paths from the host to the groups @p to
    Tree FromHost(const std::vector<size_t>& to)
    {
        Tree tree = Span(m_hostSite, to);
        ++m_links;
        return tree;
    }

    /// Sets the ports of group @p from. @return the paths on from there, to @p to or else the host
    Tree FromGroup(size_t from, const std::vector<size_t>& to)
    {
        NeuronGroup& group = m_deployment.groups[from];
        Tree tree = Span(group.site, to);
        Route& root = tree[group.site];
        group.ports = std::exchange(root.ports, {});
        if (!root.group)
        {
            tree.erase(group.site);
            return tree;
        }
        const NodeId node = m_deployment.switches[group.site].node;
        if (m_deployment.topology.GetNode(node).FindPort(LOOP_PORT) != nullptr)
        {
            throw InputError(Concat(m_deployment.topology.Where(node),
                                    ": a switch that holds two layers in a row needs port ",
                                    LOOP_PORT,
                                    " to recirculate"));
        }
        group.ports.push_back(LOOP_PORT);
        return tree;
    }

    /// Enters @p tree for packets of @p source. Sources must come in rising order.
    void Enter(size_t source, const Tree& tree)
    {
        const bool ranges = m_deployment.sums == SumsIn::REGISTERS;
        for (const auto& [site, route] : tree)
        {
            std::vector<Route>& routes = m_deployment.switches[site].routes;
            if (!ranges || routes.empty() || routes.back().last + 1U != source ||
                routes.back().ports != route.ports || routes.back().group != route.group)
            {
                routes.push_back(route);
                routes.back().first = static_cast<uint16_t>(source);
            }
            routes.back().last = static_cast<uint16_t>(source);
        }
    }

    /// @return the links on the longest path of the latest tree
    size_t GetLinks() const
    {
        return m_links;
    }

  private:
    static constexpr size_t NO_SITE = SIZE_MAX;

    /// Joins shortest paths from one breadth-first search, so no switch gets a packet twice.
    Tree Span(size_t root, const std::vector<size_t>& groups)
    {
        std::vector<std::pair<size_t, uint32_t>> parents(m_deployment.switches.size(),
                                                         {NO_SITE, 0});
        parents[root].first = root;
        std::vector<size_t> reached{root};
        std::vector<size_t> distances(parents.size());
        for (size_t i = 0; i < reached.size(); ++i)
        {
            for (const TopologyPort& port :
                 m_deployment.topology.GetNode(m_deployment.switches[reached[i]].node).ports)
            {
                const size_t peer = m_siteOf[port.peer];
                if (peer != NO_SITE && parents[peer].first == NO_SITE)
                {
                    parents[peer] = {reached[i], port.number};
                    distances[peer] = distances[reached[i]] + 1;
                    reached.push_back(peer);
                }
            }
        }
        Tree tree{{root, {}}};
        const auto join = [&](size_t site) -> Route& {
            for (size_t child = site, isNew = tree.try_emplace(site).second; isNew != 0;
                 child = parents[child].first)
            {
                const auto parent = tree.try_emplace(parents[child].first);
                parent.first->second.ports.push_back(parents[child].second);
                isNew = parent.second;
            }
            return tree[site];
        };
        m_links = groups.empty() ? distances[m_hostSite] + 1 : 0;
        for (const size_t group : groups)
        {
            m_links = std::max(m_links, distances[m_deployment.groups[group].site]);
            join(m_deployment.groups[group].site).group = group;
        }
        if (groups.empty())
        {
            join(m_hostSite).ports.push_back(m_hostPort);
        }
        return tree;
    }

    Deployment& m_deployment;
    std::vector<size_t> m_siteOf; // by node
    size_t m_hostSite;
    uint32_t m_hostPort;
    size_t m_links = 0;
};

/// `source` names the neuron whose activation a packet carries, or a part of the sample.
void
RouteMulticast(const NeuralNetwork& network, Deployment& deployment)
{
    std::vector<std::vector<size_t>> groupsOf(network.layers.size() +
                                              1);    // none past the last layer
    std::map<size_t, std::vector<size_t>> readersOf; // by part of the sample
    std::map<size_t, size_t> senders;                // source to group
    for (size_t index = 0; index < deployment.groups.size(); ++index)
    {
        const NeuronGroup& group = deployment.groups[index];
        groupsOf[group.layer].push_back(index);
        if (group.layer == 0)
        {
            readersOf[network.features.empty() ? group.neurons.front() / FEATURES_PER_PACKET : 0]
                .push_back(index);
        }
        for (const size_t neuron : group.neurons)
        {
            senders[GetSource(network, group.layer, neuron)] = index;
        }
    }
    Router router(deployment);
    std::optional<size_t> routed; // the group that `tree` is for
    Tree tree;
    std::vector<size_t> linksTo(groupsOf.size()); // each layer, and back to the host
    for (const auto& [source, group] : senders)
    {
        if (routed != group)
        {
            tree = router.FromGroup(group, groupsOf[deployment.groups[group].layer + 1]);
            size_t& links = linksTo[deployment.groups[group].layer + 1];
            links = std::max(links, router.GetLinks());
            routed = group;
        }
        router.Enter(source, tree);
    }
    for (const auto& [part, readers] : readersOf)
    {
        router.Enter(senders.size() + part, router.FromHost(readers));
        linksTo[0] = std::max(linksTo[0], router.GetLinks());
    }
    // Only a neuron with several inputs keeps state, and so knows a duplicate.
    for (size_t layer = 0, links = 0; layer < linksTo.size(); ++layer)
    {
        links += linksTo[layer];
        deployment.unfilteredLinks = std::max(deployment.unfilteredLinks, links);
        links = layer > 0 && network.layers[layer - 1].size > 1 ? 0 : links;
    }
}

/// `source` counts the groups that the packet has visited.
void
RouteTour(Deployment& deployment)
{
    Router router(deployment);
    router.Enter(0, router.FromHost({0}));
    deployment.unfilteredLinks = router.GetLinks();
    for (size_t visited = 1; visited <= deployment.groups.size(); ++visited)
    {
        const bool done = visited == deployment.groups.size();
        router.Enter(visited,
                     router.FromGroup(visited - 1, std::vector<size_t>(done ? 0 : 1, visited)));
        deployment.unfilteredLinks += router.GetLinks();
    }
}

} // namespace

void
RouteActivations(const NeuralNetwork& network, Deployment& deployment)
{
    if (deployment.sums == SumsIn::REGISTERS)
    {
        RouteMulticast(network, deployment);
    }
    else
    {
        RouteTour(deployment);
    }
}

} // namespace ns3::innet::nesoi

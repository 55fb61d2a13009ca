// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_NET_GRAPH_H
#define INNET_NET_GRAPH_H

#include "net-topology.h"

namespace ns3::innet
{

class Document;

/// What GraphML, GML and node-link JSON have in common.
struct Graph
{
    /// Plain values as text, by their names in lower case.
    using Attributes = std::map<std::string, std::string>;

    /// A node or an edge.
    struct Item
    {
        std::size_t line = 0;    ///< where the file declares it
        std::string id{};        ///< of a node
        std::string source{};    ///< of an edge
        std::string target{};    ///< of an edge
        Attributes attributes{}; ///< the rest
    };

    std::string path{};        ///< the file
    bool directed = false;     ///< whether an edge is one direction of a link
    std::vector<Item> nodes{}; ///< in the file's order
    std::vector<Item> edges{}; ///< likewise
};

/// @return the graph in the @p text of a GraphML file
Graph ParseGraphMl(const std::string& path, const std::string& text);
/// @return the graph in the @p text of a GML file; nothing if it does not begin as one
std::optional<Graph> ParseGml(const std::string& path, const std::string& text);
/// @return the graph in networkx's node-link JSON; nothing if @p document is not of that form
std::optional<Graph> ParseNodeLink(const std::string& path, const Document& document);

/**
 * @return the network of @p graph. If none of its nodes is marked as a host, each becomes a switch
 * with one host. @p link is for what the graph leaves out.
 */
Topology MakeTopology(const Graph& graph, const LinkSpec& link);

} // namespace ns3::innet

#endif // INNET_NET_GRAPH_H

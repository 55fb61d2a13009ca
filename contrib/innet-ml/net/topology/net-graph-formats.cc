// SPDX-License-Identifier: GPL-2.0-only

#include "net-graph.h"
#include "net-xml.h"

#include "ns3/innet-document.h"
#include "ns3/innet-error.h"
#include "ns3/innet-text.h"

#include <algorithm>

namespace ns3::innet
{

namespace
{

/// Moves the attributes that name a node, or an edge's ends, to their own places.
void
TakeNames(Graph::Item& item)
{
    for (const auto& [key, name] :
         {std::pair{"id", &item.id}, {"source", &item.source}, {"target", &item.target}})
    {
        if (const auto found = item.attributes.extract(key))
        {
            *name = found.mapped();
        }
    }
}

/// Walks GML, which is keys that each have a word, a quoted text or a list in brackets.
class GmlScanner
{
  public:
    GmlScanner(const std::string& path, std::string_view text)
        : m_path(path),
          m_rest(text)
    {
    }

    /// @return the next word, bracket, or text with its quotes; nothing at the end
    std::string_view Next()
    {
        do
        {
            Take(m_rest.find_first_not_of(" \t\n"));
        } while (StartsWith(m_rest, "#") && !Take(m_rest.find('\n')).empty());
        if (StartsWith(m_rest, "\""))
        {
            return Take(std::min(m_rest.find('"', 1), m_rest.size()) + 1);
        }
        return Take(std::max<std::size_t>(m_rest.find_first_of(" \t\n[]"), 1));
    }

    /// Reads to the end of a list. If @p graph is given, it gets the nodes and edges in the list.
    Graph::Item ReadList(Graph* graph)
    {
        Graph::Item item{m_line};
        for (std::size_t depth = 1; depth > 0;)
        {
            const std::string key = ToLower(Next());
            const std::string_view value = key == "]" ? "0" : Next();
            if (value.empty() || value == "]" || key == "[")
            {
                throw InputError(m_path,
                                 m_line,
                                 value.empty() ? "not valid GML: a '[' is not closed"
                                               : "not valid GML: expected a key and its value");
            }
            if (value == "[" && depth == 1 && graph != nullptr && (key == "node" || key == "edge"))
            {
                (key == "node" ? graph->nodes : graph->edges).push_back(ReadList(nullptr));
            }
            else if (value == "[" || key == "]")
            {
                depth = value == "[" ? depth + 1 : depth - 1;
            }
            else if (depth == 1)
            {
                item.attributes[key] = value[0] == '"' ? value.substr(1, value.size() - 2) : value;
            }
        }
        TakeNames(item);
        return item;
    }

  private:
    std::string_view Take(std::size_t size)
    {
        const std::string_view taken = m_rest.substr(0, size);
        m_rest.remove_prefix(taken.size());
        m_line += std::count(taken.begin(), taken.end(), '\n');
        return taken;
    }

    const std::string& m_path; ///< for errors
    std::string_view m_rest;   ///< what has not been read
    std::size_t m_line = 1;    ///< where that begins
};

Graph::Item
ReadJsonItem(const Document& entry)
{
    Graph::Item item{entry.GetLineNumber()};
    for (const auto& [key, value] : entry.GetMembers())
    {
        if (!value.IsNull())
        {
            item.attributes[ToLower(key)] = value.ToText();
        }
    }
    TakeNames(item);
    return item;
}

} // namespace

Graph
ParseGraphMl(const std::string& path, const std::string& text)
{
    const XmlElement root = ParseXml(text, path);
    const auto graphs = root.GetChildren("graph");
    if (root.name != "graphml" || graphs.size() != 1 ||
        !graphs[0]->GetChildren("hyperedge").empty())
    {
        throw InputError(path, root.line, "expected <graphml> with one <graph> of nodes and edges");
    }
    Graph graph{path, graphs[0]->GetAttribute("edgedefault") == "directed"};
    for (const std::string kind : {"node", "edge"})
    {
        Graph::Attributes names; // by a key's id
        Graph::Attributes defaults;
        for (const XmlElement* key : root.GetChildren("key"))
        {
            const std::string name = ToLower(key->GetAttribute("attr.name"));
            const std::string scope = key->GetAttribute("for");
            names[key->GetAttribute("id")] = name;
            const auto fallback = key->GetChildren("default");
            if (!fallback.empty() && (scope == kind || scope == "all" || scope.empty()))
            {
                defaults[name] = Trim(fallback[0]->text);
            }
        }
        for (const XmlElement* element : graphs[0]->GetChildren(kind))
        {
            if (!element->GetChildren("graph").empty())
            {
                throw InputError(path, element->line, "graphs within nodes are not supported");
            }
            Graph::Item item{element->line,
                             element->GetAttribute("id"),
                             element->GetAttribute("source"),
                             element->GetAttribute("target"),
                             defaults};
            for (const XmlElement* data : element->GetChildren("data"))
            {
                item.attributes[names[data->GetAttribute("key")]] = Trim(data->text);
            }
            (kind == "node" ? graph.nodes : graph.edges).push_back(std::move(item));
        }
    }
    return graph;
}

std::optional<Graph>
ParseGml(const std::string& path, const std::string& text)
{
    GmlScanner scanner(path, text);
    std::string key = ToLower(scanner.Next());
    while (key == "creator" || key == "version")
    {
        scanner.Next();
        key = ToLower(scanner.Next());
    }
    if (key != "graph" || scanner.Next() != "[")
    {
        return std::nullopt;
    }
    Graph graph{path};
    graph.directed = scanner.ReadList(&graph).attributes["directed"] == "1";
    if (!scanner.Next().empty())
    {
        throw InputError(path, 0, "not valid GML: there is more after the graph's last ']'");
    }
    return graph;
}

std::optional<Graph>
ParseNodeLink(const std::string& path, const Document& document)
{
    const Document* nodes = document.Find("nodes");
    const Document* edges = document.Find(document.Has("edges") ? "edges" : "links");
    const auto allHave = [](const Document* list, const char* key) {
        return list != nullptr && list->IsList() &&
               std::all_of(list->GetItems().begin(), list->GetItems().end(), [&](const auto& item) {
                   return item.IsMap() && item.Has(key);
               });
    };
    if (!allHave(nodes, "id") || !allHave(edges, "source"))
    {
        return std::nullopt;
    }
    Graph graph{path, document.Get("directed", false).AsBool()};
    for (const Document& node : nodes->GetItems())
    {
        graph.nodes.push_back(ReadJsonItem(node));
    }
    for (const Document& edge : edges->GetItems())
    {
        graph.edges.push_back(ReadJsonItem(edge));
    }
    return graph;
}

} // namespace ns3::innet

// SPDX-License-Identifier: GPL-2.0-only

#include "net-graph.h"

#include "ns3/innet-document.h"
#include "ns3/innet-error.h"
#include "ns3/innet-text.h"

#include <algorithm>
#include <cstring>
#include <iterator>
#include <pugixml.hpp>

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

/// @return all of an element's text, which comments may have split
std::string
GetText(const pugi::xml_node& element)
{
    std::string text;
    for (const pugi::xml_node& child : element)
    {
        text += child.value();
    }
    return std::string(Trim(text));
}

/// @return the elements called @p name in @p parent, with any namespace prefix
std::vector<pugi::xml_node>
ListElements(const pugi::xml_node& parent, const std::string& name)
{
    std::vector<pugi::xml_node> found;
    std::copy_if(parent.begin(), parent.end(), std::back_inserter(found), [&name](auto& child) {
        return child.name() == name || EndsWith(child.name(), ':' + name);
    });
    return found;
}

} // namespace

Graph
ParseGraphMl(const std::string& path, const std::string& text)
{
    std::vector<std::size_t> starts; // of the lines, as pugixml tells only offsets
    for (std::size_t at = 0; at != std::string::npos; at = text.find('\n', at))
    {
        starts.push_back(starts.empty() ? 0 : ++at);
    }
    const auto lineAt = [&starts](std::size_t offset) -> std::size_t {
        return std::upper_bound(starts.begin(), starts.end(), offset) - starts.begin();
    };
    pugi::xml_document xml;
    const pugi::xml_parse_result parsed = xml.load_buffer(text.data(),
                                                          text.size(),
                                                          pugi::parse_default | pugi::parse_doctype,
                                                          pugi::encoding_utf8);
    if (!parsed)
    {
        throw InputError(path,
                         lineAt(parsed.offset),
                         Concat("not valid XML: ", parsed.description()));
    }
    // pugixml would leave their uses as they are written.
    if (std::strstr(xml.first_child().value(), "<!ENTITY") != nullptr)
    {
        throw InputError(path,
                         lineAt(xml.first_child().offset_debug()),
                         "entity declarations are not supported");
    }
    const pugi::xml_node root = xml.document_element();
    const auto graphs = ListElements(root, "graph");
    if (ListElements(xml, "graphml") != std::vector{root} || graphs.size() != 1 ||
        !ListElements(graphs[0], "hyperedge").empty())
    {
        throw InputError(path,
                         lineAt(root.offset_debug()),
                         "expected <graphml> with one <graph> of nodes and edges");
    }
    Graph graph{path, graphs[0].attribute("edgedefault").value() == std::string("directed")};
    for (const std::string kind : {"node", "edge"})
    {
        Graph::Attributes names; // by a key's id
        Graph::Attributes defaults;
        for (const pugi::xml_node& key : ListElements(root, "key"))
        {
            const std::string name = ToLower(key.attribute("attr.name").value());
            const std::string scope = key.attribute("for").value();
            names[key.attribute("id").value()] = name;
            const auto fallback = ListElements(key, "default");
            if (!fallback.empty() && (scope == kind || scope == "all" || scope.empty()))
            {
                defaults[name] = GetText(fallback[0]);
            }
        }
        for (const pugi::xml_node& element : ListElements(graphs[0], kind))
        {
            if (!ListElements(element, "graph").empty())
            {
                throw InputError(path,
                                 lineAt(element.offset_debug()),
                                 "graphs within nodes are not supported");
            }
            Graph::Item item{lineAt(element.offset_debug()),
                             element.attribute("id").value(),
                             element.attribute("source").value(),
                             element.attribute("target").value(),
                             defaults};
            for (const pugi::xml_node& data : ListElements(element, "data"))
            {
                item.attributes[names[data.attribute("key").value()]] = GetText(data);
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

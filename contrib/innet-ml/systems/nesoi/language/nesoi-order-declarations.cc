// SPDX-License-Identifier: GPL-2.0-only
#include "nesoi-passes.h"

#include <algorithm>
#include <set>

namespace ns3::innet::nesoi
{
namespace
{

using syntax::Declaration;
using syntax::Expression;
using syntax::Name;

/// Parsers have a name space of their own, so that a header type and its parser may share a name.
std::string
ParserKey(const std::string& name)
{
    return "parser " + name;
}

std::string
KeyOf(const Declaration& declaration)
{
    const bool isParser = std::holds_alternative<syntax::Parser>(declaration.body);
    return isParser ? ParserKey(declaration.name.text) : declaration.name.text;
}

/// Collects the global names that a piece of syntax refers to.
struct Uses
{
    std::vector<Name> names;
    std::set<std::string> locals;

    void Add(const Expression& e)
    {
        const bool plainName = e.kind == Expression::Kind::Path && e.members.empty();
        if (e.kind == Expression::Kind::Call || (plainName && locals.count(e.text) == 0))
        {
            names.push_back({e.text, e.at});
        }
        AddAll(e.operands);
    }

    void Add(const syntax::Type& type)
    {
        if (type.width)
        {
            Add(*type.width);
        }
        else
        {
            names.push_back(type.name);
        }
    }

    void Add(const syntax::Member& member)
    {
        Add(member.type);
    }

    void Add(const syntax::Alias& alias)
    {
        Add(alias.type);
    }

    void Add(const syntax::Record& record)
    {
        AddAll(record.members);
    }

    void Add(const syntax::Constant& constant)
    {
        Add(constant.type);
        Add(constant.value);
    }

    void Add(const syntax::Class& definition)
    {
        for (const auto& method : definition.methods)
        {
            AddAll(method.parameters);
        }
    }

    void AddBlock(const std::vector<syntax::Statement>& block)
    {
        std::vector<std::string> defined;
        for (const auto& statement : block)
        {
            Add(statement.value);
            AddBlock(statement.then);
            AddBlock(statement.otherwise);
            if (statement.kind == syntax::Statement::Kind::Define)
            {
                Add(statement.variable);
                if (locals.insert(statement.variable.name.text).second)
                {
                    defined.push_back(statement.variable.name.text);
                }
            }
        }
        for (const auto& name : defined)
        {
            locals.erase(name);
        }
    }

    void Add(const syntax::Function& function)
    {
        AddAll(function.parameters);
        for (const auto& parameter : function.parameters)
        {
            locals.insert(parameter.name.text);
        }
        AddBlock(function.body);
    }

    void Add(const syntax::Parser& parser)
    {
        AddAll(parser.parameters);
        for (const auto& dependency : parser.dependencies)
        {
            names.push_back({ParserKey(dependency.parser.text), dependency.parser.at});
        }
        for (const auto& state : parser.states)
        {
            for (const auto& choice : state.cases)
            {
                Add(choice.label);
            }
        }
    }

    template <typename T>
    void AddAll(const std::vector<T>& items)
    {
        for (const T& item : items)
        {
            Add(item);
        }
    }
};

/// A depth-first search with a stack of its own, since a chain of typedefs may be of any length.
class Sorter
{
  public:
    Sorter(const syntax::Unit& unit, const syntax::Unit& library, Diagnostics& diagnostics)
        : m_diagnostics(diagnostics)
    {
        for (const Declaration& declaration : unit.declarations)
        {
            if (!m_nodes.emplace(KeyOf(declaration), Node{&declaration}).second)
            {
                diagnostics.Error(declaration.name.at,
                                  Quoted(declaration.name.text) + " is declared twice");
            }
        }
        for (const Declaration& declaration : library.declarations)
        {
            m_nodes.emplace(KeyOf(declaration), Node{&declaration});
        }
    }

    void Require(const Name& name)
    {
        Enter(name);
        while (!m_stack.empty())
        {
            Frame& frame = m_stack.back();
            if (frame.next < frame.uses.size())
            {
                const Name use = frame.uses[frame.next++]; // Enter() may move the frame
                Enter(use);
                continue;
            }
            frame.node->done = true;
            m_order.push_back(frame.node->declaration);
            m_stack.pop_back();
        }
    }

    const std::vector<const Declaration*>& Order() const
    {
        return m_order;
    }

  private:
    struct Node
    {
        const Declaration* declaration;
        bool entered = false;
        bool done = false;
    };

    struct Frame
    {
        Node* node;
        std::vector<Name> uses;
        size_t next = 0;
    };

    void Enter(const Name& name)
    {
        const auto found = m_nodes.find(name.text);
        if (found == m_nodes.end() || found->second.done)
        {
            return; // an unknown name is reported where it is used
        }
        Node& node = found->second;
        if (!node.entered)
        {
            node.entered = true;
            Uses uses;
            std::visit([&](const auto& body) { uses.Add(body); }, node.declaration->body);
            m_stack.push_back({&node, std::move(uses.names)});
        }
        else if (!std::holds_alternative<syntax::Class>(node.declaration->body) &&
                 !m_diagnostics.Full())
        {
            ReportCycle(node, name.at);
        }
    }

    void ReportCycle(const Node& node, Location at)
    {
        constexpr size_t LONGEST = 200;
        std::string cycle;
        auto frame = std::find_if(m_stack.begin(), m_stack.end(), [&](const Frame& f) {
            return f.node == &node;
        });
        for (; frame != m_stack.end() && cycle.size() < LONGEST; ++frame)
        {
            cycle += frame->node->declaration->name.text + " -> ";
        }
        const Name& name = node.declaration->name;
        const bool isParser = std::holds_alternative<syntax::Parser>(node.declaration->body);
        // A cycle that closes in the library is the fault of the program's declaration.
        m_diagnostics.Error(at.file > name.at.file ? name.at : at,
                            std::string(isParser ? "cyclic parsers: " : "cyclic declarations: ") +
                                cycle + (frame == m_stack.end() ? "" : "... -> ") + name.text);
    }

    Diagnostics& m_diagnostics;
    std::map<std::string, Node> m_nodes;
    std::vector<Frame> m_stack;
    std::vector<const Declaration*> m_order;
};

std::set<std::string>
ExtractedHeaders(const syntax::Unit& unit)
{
    std::set<std::string> headers;
    for (const Declaration& declaration : unit.declarations)
    {
        const auto* parser = std::get_if<syntax::Parser>(&declaration.body);
        for (size_t i = 0; parser != nullptr && i < parser->states.size(); ++i)
        {
            const auto& extract = parser->states[i].extract;
            if (extract && !extract->members.empty())
            {
                headers.insert(extract->members.front().text);
            }
        }
    }
    return headers;
}

} // namespace

std::vector<const Declaration*>
OrderDeclarations(const syntax::Unit& unit, const syntax::Unit& library, Diagnostics& diagnostics)
{
    Sorter sorter(unit, library, diagnostics);
    for (const Declaration& declaration : unit.declarations)
    {
        sorter.Require({KeyOf(declaration), declaration.name.at});
    }
    Uses uses;
    const std::set<std::string> extracted = ExtractedHeaders(unit);
    for (const auto& statement : unit.statements)
    {
        if (statement.type)
        {
            uses.Add(*statement.type);
            uses.Add(statement.call);
            continue;
        }
        uses.AddAll(statement.call.operands);
        for (const Expression& argument : statement.call.operands)
        {
            // `ipv4` may name a parser, and `hdr.ipv4.ttl` needs one that reads the header.
            const std::string& name =
                argument.members.empty() ? argument.text : argument.members.front().text;
            if (argument.kind == Expression::Kind::Path &&
                (argument.members.empty() || extracted.count(name) == 0))
            {
                uses.names.push_back({ParserKey(name), argument.at});
            }
        }
    }
    for (const Name& name : uses.names)
    {
        sorter.Require(name);
    }
    return sorter.Order();
}

} // namespace ns3::innet::nesoi

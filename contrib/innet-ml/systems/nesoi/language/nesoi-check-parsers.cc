// SPDX-License-Identifier: GPL-2.0-only
#include "nesoi-passes.h"

#include <algorithm>
#include <set>

namespace ns3::innet::nesoi
{
namespace
{

constexpr unsigned MAX_KEY_BITS = 64;

bool
IsSuper(const std::optional<syntax::Expression>& key)
{
    return key && key->kind == syntax::Expression::Kind::Path && key->text == "super" &&
           key->members.empty();
}

class ParserChecker
{
  public:
    ParserChecker(Context& context, const syntax::Name& name, const syntax::Parser& source)
        : m_context(context),
          m_source(source),
          m_parser{name.text, name.at, {}, {}, {}}
    {
    }

    Parser Run()
    {
        CheckParameters();
        for (const syntax::Dependency& dependency : m_source.dependencies)
        {
            CheckDependency(dependency);
        }
        if (SortStates())
        {
            for (const syntax::State* state : m_order)
            {
                m_parser.states.push_back(CheckState(*state));
            }
            CheckUseOfSuper();
        }
        return std::move(m_parser);
    }

  private:
    void Error(Location at, const std::string& message)
    {
        m_context.diagnostics.Error(at, message);
    }

    void CheckParameters()
    {
        std::set<std::string> names;
        for (const syntax::Member& parameter : m_source.parameters)
        {
            Type type = ResolveType(m_context, parameter.type);
            if (type.kind != Type::Kind::Header && type.kind != Type::Kind::Struct &&
                type.kind != Type::Kind::Error)
            {
                Error(parameter.type.name.at,
                      "a parser's parameter is a header or a struct, not a " +
                          Quoted(type.Spelling()));
                type = {};
            }
            if (!names.insert(parameter.name.text).second)
            {
                Error(parameter.name.at,
                      "parameter " + Quoted(parameter.name.text) + " is declared twice");
            }
            m_parser.parameters.push_back({parameter.name.text, type, parameter.direction});
        }
    }

    std::optional<FieldRef> CheckKey(const syntax::Expression& key)
    {
        auto field = ResolveField(m_context, key, m_parser.parameters);
        if (field && (field->width == 0 || field->width > MAX_KEY_BITS))
        {
            Error(key.at,
                  "a transition tests a field of 1 to " + std::to_string(MAX_KEY_BITS) + " bits");
        }
        return field;
    }

    void CheckDependency(const syntax::Dependency& source)
    {
        const auto& parsers = m_context.program.parsers;
        const auto found = std::find_if(parsers.begin(), parsers.end(), [&](const Parser& p) {
            return p.name == source.parser.text;
        });
        if (found == parsers.end())
        {
            Error(source.parser.at, "unknown parser " + Quoted(source.parser.text));
            return;
        }
        const Dependency dependency{static_cast<size_t>(found - parsers.begin()),
                                    source.key ? CheckKey(*source.key) : std::nullopt,
                                    source.parser.at};
        if (std::any_of(m_parser.dependencies.begin(),
                        m_parser.dependencies.end(),
                        [&](const Dependency& d) { return d.parser == dependency.parser; }))
        {
            Error(dependency.at, "parser " + Quoted(found->name) + " is named twice");
            return;
        }
        for (const Parser& sibling : parsers)
        {
            for (const Dependency& other : sibling.dependencies)
            {
                if (other.parser == dependency.parser && other.key && dependency.key &&
                    !(*other.key == *dependency.key))
                {
                    Error(dependency.at,
                          Quoted(m_parser.name) + " and " + Quoted(sibling.name) + " both follow " +
                              Quoted(found->name) + ", so they must test the same field");
                }
            }
        }
        m_parser.dependencies.push_back(dependency);
    }

    /// Lists the states that "start" reaches, so that transitions lead only forward.
    bool SortStates()
    {
        for (const syntax::State& state : m_source.states)
        {
            const std::string& name = state.name.text;
            if (name == "accept" || name == "deny" || name == "reject")
            {
                Error(state.name.at, Quoted(name) + " ends parsing and cannot name a state");
            }
            else if (!m_states.emplace(name, &state).second)
            {
                Error(state.name.at, "state " + Quoted(name) + " is declared twice");
            }
        }
        if (m_states.count("start") == 0)
        {
            Error(m_parser.at, "parser " + Quoted(m_parser.name) + " needs a state named 'start'");
            return false;
        }
        Visit({"start", m_parser.at});
        std::reverse(m_order.begin(), m_order.end());
        for (const auto& [name, state] : m_states)
        {
            if (m_entered.count(name) == 0)
            {
                Error(state->name.at, "no transition leads to state " + Quoted(name));
            }
        }
        return true;
    }

    void Visit(const syntax::Name& target)
    {
        const auto found = m_states.find(target.text);
        if (found == m_states.end())
        {
            if (target.text != "accept" && target.text != "deny")
            {
                Error(target.at, "unknown state " + Quoted(target.text));
            }
            return;
        }
        if (!m_entered.insert(target.text).second)
        {
            if (IndexOf(target) == ParserState::DENY)
            {
                Error(target.at,
                      "cyclic parser: this transition leads back to state " + Quoted(target.text));
            }
            return;
        }
        for (const syntax::Case& choice : found->second->cases)
        {
            Visit(choice.target);
        }
        Visit(found->second->otherwise);
        m_order.push_back(found->second);
    }

    int IndexOf(const syntax::Name& target) const
    {
        const auto found =
            std::find_if(m_order.begin(), m_order.end(), [&](const syntax::State* s) {
                return s->name.text == target.text;
            });
        if (found != m_order.end())
        {
            return static_cast<int>(found - m_order.begin());
        }
        return target.text == "accept" ? ParserState::ACCEPT : ParserState::DENY;
    }

    std::string CheckExtract(const syntax::Expression& path)
    {
        std::string header = ResolveHeader(m_context, path, m_parser.parameters);
        if (header.empty())
        {
            return header;
        }
        unsigned bits = 0;
        bool sound = true;
        for (const Member& field :
             m_context.program.records.at(m_context.program.headers.at(header)))
        {
            bits += field.type.width;
            sound = sound && field.type.kind != Type::Kind::Error;
        }
        if (sound && bits % 8 != 0)
        {
            Error(path.at,
                  "header " + Quoted(header) + " has " + std::to_string(bits) +
                      " bits, but a parser reads whole bytes");
        }
        for (const Member& parameter : m_parser.parameters)
        {
            if (parameter.name == path.text && parameter.direction == "in")
            {
                Error(path.at,
                      "cannot extract into " + Quoted(path.text) + ", whose direction is 'in'");
            }
        }
        return header;
    }

    ParserState CheckState(const syntax::State& source)
    {
        ParserState state;
        state.name = source.name.text;
        state.at = source.name.at;
        state.extract = source.extract ? CheckExtract(*source.extract) : "";
        state.testsSuper = IsSuper(source.key);
        state.key = source.key && !state.testsSuper ? CheckKey(*source.key) : std::nullopt;
        state.otherwise = IndexOf(source.otherwise);
        if (state.testsSuper &&
            (state.name != "start" || source.extract || m_source.dependencies.empty()))
        {
            Error(source.key->at,
                  "'super' belongs in the state 'start', with no extract, of a parser that follows "
                  "another");
        }
        unsigned width = state.key ? state.key->width : MAX_KEY_BITS;
        for (const Dependency& dependency : m_parser.dependencies)
        {
            width =
                state.testsSuper && dependency.key ? std::min(width, dependency.key->width) : width;
        }
        for (const syntax::Case& choice : source.cases)
        {
            const auto label =
                EvaluateConstant(m_context, choice.label, {Type::Kind::Bits, width, ""});
            if (label && !state.cases.emplace(label->bits, IndexOf(choice.target)).second)
            {
                Error(choice.label.at, "this value has two cases");
            }
        }
        if (state.cases.size() > MAX_MEMBERS)
        {
            Error(state.at, "a transition has at most " + std::to_string(MAX_MEMBERS) + " cases");
        }
        return state;
    }

    void CheckUseOfSuper()
    {
        for (const syntax::Dependency& dependency : m_source.dependencies)
        {
            if (dependency.key.has_value() != m_parser.states.front().testsSuper)
            {
                Error(dependency.parser.at,
                      dependency.key
                          ? "this field is never tested: the state 'start' has no transition(super)"
                          : "transition(super) needs a field here, as in "
                            "ethernet(hdr.ethernet.etherType)");
            }
        }
    }

    Context& m_context;
    const syntax::Parser& m_source;
    Parser m_parser;
    std::map<std::string, const syntax::State*> m_states;
    std::set<std::string> m_entered;
    std::vector<const syntax::State*> m_order;
};

} // namespace

void
Declare(Context& context, const syntax::Name& name, const syntax::Parser& parser)
{
    if (context.program.parsers.size() == MAX_PARSERS || parser.states.size() > MAX_STATES ||
        parser.parameters.size() > MAX_MEMBERS)
    {
        context.diagnostics.Error(name.at,
                                  "a program has at most " + std::to_string(MAX_PARSERS) +
                                      " parsers, each of at most " + std::to_string(MAX_STATES) +
                                      " states and " + std::to_string(MAX_MEMBERS) + " parameters");
        return;
    }
    context.program.parsers.push_back(ParserChecker(context, name, parser).Run());
}

} // namespace ns3::innet::nesoi

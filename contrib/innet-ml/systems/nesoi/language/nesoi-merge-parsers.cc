// SPDX-License-Identifier: GPL-2.0-only
#include "nesoi-passes.h"

#include <algorithm>
#include <bitset>

namespace ns3::innet::nesoi
{
namespace
{

/**
 * Lays the parsers out in dependency order. One that has followers gets a last state, "NAME_next",
 * which takes the place of its `accept` and of each follower's `transition(super)`.
 */
class Merger
{
  public:
    Merger(const Hlir& program, const std::vector<size_t>& deepest, Diagnostics& diagnostics)
        : m_parsers(program.parsers),
          m_diagnostics(diagnostics),
          m_places(m_parsers.size())
    {
        for (const size_t parser : deepest)
        {
            m_places.at(parser).used = true;
        }
        for (size_t i = m_parsers.size(); i-- > 0;)
        {
            for (size_t d = 0; m_places[i].used && d < m_parsers[i].dependencies.size(); ++d)
            {
                const Dependency& dependency = m_parsers[i].dependencies[d];
                m_places[dependency.parser].used = true;
                m_places[dependency.parser].followers.emplace_back(i, &dependency);
            }
        }
    }

    std::vector<ParserState> Run()
    {
        Number();
        std::vector<ParserState> states;
        for (size_t i = 0; i < m_parsers.size(); ++i)
        {
            if (!m_places[i].used)
            {
                continue;
            }
            for (const ParserState& state : m_parsers[i].states)
            {
                if (!state.testsSuper)
                {
                    states.push_back(Relocate(i, state));
                }
            }
            if (!m_places[i].followers.empty())
            {
                states.push_back(Join(i));
            }
        }
        return states;
    }

  private:
    struct Place
    {
        bool used = false;
        int base = 0;                     // index of its first state
        int accept = ParserState::ACCEPT; // where its `accept` leads
        std::vector<std::pair<size_t, const Dependency*>> followers;
    };

    void Number()
    {
        int next = 0;
        for (size_t i = 0; i < m_parsers.size(); ++i)
        {
            const Parser& parser = m_parsers[i];
            Place& place = m_places[i];
            if (!place.used)
            {
                continue;
            }
            if (next > 0 && parser.dependencies.empty())
            {
                m_diagnostics.Error(
                    parser.at,
                    "parser " + Quoted(parser.name) +
                        " follows no other, but is used with one that also starts the frame");
            }
            place.base = next - static_cast<int>(parser.states.front().testsSuper);
            next = place.base + static_cast<int>(parser.states.size());
            place.accept = place.followers.empty() ? ParserState::ACCEPT : next++;
        }
    }

    ParserState Relocate(size_t parser, ParserState state) const
    {
        const auto move = [&](int& target) {
            if (target >= 0)
            {
                target += m_places[parser].base;
            }
            else if (target == ParserState::ACCEPT && !state.testsSuper)
            {
                target = m_places[parser].accept;
            }
        };
        state.name = m_parsers[parser].name + "_" + state.name;
        move(state.otherwise);
        for (auto& choice : state.cases)
        {
            move(choice.second);
        }
        return state;
    }

    ParserState Join(size_t parser)
    {
        const auto& followers = m_places[parser].followers;
        ParserState join;
        join.name = m_parsers[parser].name + "_next";
        for (const auto& [follower, dependency] : followers)
        {
            const std::string clash = Quoted(m_parsers[follower].name) +
                                      " and another parser follow " +
                                      Quoted(m_parsers[parser].name);
            join.at = dependency->at;
            join.key = dependency->key;
            if (!dependency->key)
            {
                if (followers.size() > 1)
                {
                    m_diagnostics.Error(join.at, clash + ", so each must name a field to test");
                }
                join.otherwise = m_places[follower].base;
                continue;
            }
            const ParserState start = Relocate(follower, m_parsers[follower].states.front());
            for (const auto& [value, target] : start.cases)
            {
                if (join.cases.emplace(value, target).first->second != target)
                {
                    m_diagnostics.Error(join.at,
                                        clash + " for the same value, " + std::to_string(value));
                }
            }
            if (start.otherwise >= 0 && join.otherwise >= 0)
            {
                m_diagnostics.Error(join.at, clash + " by default");
            }
            if (start.otherwise >= 0 || join.otherwise == ParserState::ACCEPT)
            {
                join.otherwise = start.otherwise;
            }
        }
        return join;
    }

    const std::vector<Parser>& m_parsers;
    Diagnostics& m_diagnostics;
    std::vector<Place> m_places;
};

/// Follows every path, to find a header that is read twice or tested before it is read.
void
CheckPaths(const std::vector<ParserState>& states, Diagnostics& diagnostics)
{
    using Headers = std::bitset<MAX_PARSERS * MAX_STATES + 1>; // bit 0: never extracted
    std::map<std::string, size_t> numbers;
    std::vector<Headers> maybe(states.size());
    std::vector<Headers> surely(states.size(), Headers().set());
    for (size_t i = 0; i < states.size(); ++i)
    {
        const ParserState& state = states[i];
        surely[i] &= maybe[i];
        if (!state.extract.empty())
        {
            const size_t header = numbers.emplace(state.extract, numbers.size() + 1).first->second;
            if (maybe[i][header])
            {
                diagnostics.Error(state.at,
                                  "header " + Quoted(state.extract) +
                                      " is extracted twice on one path");
            }
            maybe[i].set(header);
            surely[i].set(header);
        }
        if (state.key &&
            !surely[i][numbers.count(state.key->header) != 0 ? numbers[state.key->header] : 0])
        {
            diagnostics.Error(
                state.at,
                "header " + Quoted(state.key->header) +
                    " is tested here, but not extracted on every path that leads here");
        }
        const auto pass = [&](int target) {
            if (target >= 0)
            {
                maybe[target] |= maybe[i];
                surely[target] &= surely[i];
            }
        };
        pass(state.otherwise);
        for (const auto& choice : state.cases)
        {
            pass(choice.second);
        }
    }
}

} // namespace

std::vector<ParserState>
MergeParsers(const Hlir& program, const std::vector<size_t>& deepest, Diagnostics& diagnostics)
{
    std::vector<ParserState> states = Merger(program, deepest, diagnostics).Run();
    if (diagnostics.Ok())
    {
        CheckPaths(states, diagnostics);
    }
    return states;
}

} // namespace ns3::innet::nesoi

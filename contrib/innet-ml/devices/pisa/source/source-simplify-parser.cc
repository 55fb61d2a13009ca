// SPDX-License-Identifier: GPL-2.0-only

#include "source-passes.h"

#include "ns3/innet-text.h"

#include <algorithm>
#include <map>
#include <utility>

namespace ns3::innet::pisa::source
{
namespace
{

constexpr uint64_t MAX_PARSER_WORK = 20'000'000; ///< beyond it, a parser is left less simple

/// @return the states that can be reached from @p first, which come first
std::vector<Id>
Reach(const Program& program, std::vector<Id> first)
{
    std::vector<bool> seen(program.parser.size());
    std::vector<Id> order;
    for (size_t i = 0; i < first.size(); ++i)
    {
        const Id id = first[i];
        if (id < seen.size() && !seen[id])
        {
            seen[id] = true;
            order.push_back(id);
            for (const Transition& transition : program.parser[id].transitions)
            {
                first.push_back(transition.next);
            }
        }
    }
    return order;
}

/// @return the headers that @p s may make valid, with any that are in a union with them
std::vector<Id>
ListValidated(const Program& program, const Statement& s)
{
    using Kind = StatementKind;
    if (s.kind == Kind::SET_VALID || s.kind == Kind::COPY_HEADER || s.kind == Kind::EXTRACT)
    {
        return {s.id};
    }
    std::vector<Id> headers;
    if (s.kind == Kind::EXTRACT_NEXT || s.kind == Kind::PUSH_FRONT || s.kind == Kind::POP_FRONT)
    {
        const HeaderStack& stack = program.stacks[s.id];
        for (const Id element : stack.elements)
        {
            const std::vector<Id> members =
                stack.ofUnions ? program.unions[element].members : std::vector{element};
            headers.insert(headers.end(), members.begin(), members.end());
        }
    }
    return headers;
}

/// An `out` parameter starts invalid, which for most parsers it is already.
void
DropIdleInvalidations(Program& program)
{
    std::map<Id, std::set<Id>> validators; // By header.
    uint64_t work = 0;
    uint64_t size = 0;
    for (Id id = 0; id < program.parser.size(); ++id)
    {
        size += 1 + program.parser[id].transitions.size();
        ForEachStatement(program.parser[id].body, [&](const Statement& s) {
            for (const Id header : ListValidated(program, s))
            {
                work += 16;
                work > MAX_PARSER_WORK ? void() : void(validators[header].insert(id));
            }
        });
    }
    std::map<Id, std::vector<bool>> mayBeValid; // By header, then by state.
    for (Id id = 0; id < program.parser.size(); ++id)
    {
        const auto isIdle = [&](const Statement& s) {
            if (s.kind != StatementKind::SET_INVALID || work > MAX_PARSER_WORK)
            {
                return false;
            }
            const auto [found, isNew] = mayBeValid.try_emplace(s.id, program.parser.size());
            work += isNew ? size : 0;
            for (const Id state :
                 isNew ? Reach(program, {validators[s.id].begin(), validators[s.id].end()})
                       : std::vector<Id>())
            {
                found->second[state] = true;
            }
            return !found->second[id];
        };
        Block& body = program.parser[id].body;
        body.erase(std::remove_if(body.begin(), body.end(), isIdle), body.end());
    }
}

bool
OnlyGoesOn(const ParserState& state)
{
    return state.keys.empty() && state.transitions.size() == 1;
}

/// @return the first state from @p id on that has a name or does something
Id
SkipEmpty(Program& program, Id id)
{
    std::vector<Id> skipped; // A cycle has a state that the program declared, so one with a name.
    for (; id < program.parser.size() && program.parser[id].name.empty() &&
           program.parser[id].body.empty() && OnlyGoesOn(program.parser[id]);
         id = program.parser[id].transitions[0].next)
    {
        skipped.push_back(id);
    }
    for (const Id each : skipped)
    {
        program.parser[each].transitions[0].next = id;
    }
    return id;
}

void
JoinStates(Program& program, std::vector<Id>& starts)
{
    std::vector<uint32_t> entrances(program.parser.size());
    for (Id& start : starts)
    {
        start = SkipEmpty(program, start);
        ++entrances[start];
    }
    for (ParserState& state : program.parser)
    {
        for (Transition& transition : state.transitions)
        {
            transition.next = SkipEmpty(program, transition.next);
        }
    }
    const std::vector<Id> reached = Reach(program, starts);
    for (const Id id : reached)
    {
        for (const Transition& transition : program.parser[id].transitions)
        {
            transition.next < entrances.size() ? void(++entrances[transition.next]) : void();
        }
    }
    for (const Id id : reached)
    {
        for (ParserState& state = program.parser[id]; OnlyGoesOn(state);)
        {
            const Id next = state.transitions[0].next;
            if (next >= entrances.size() || entrances[next] != 1 ||
                (!state.name.empty() && !program.parser[next].name.empty()))
            {
                break;
            }
            ParserState second = std::exchange(program.parser[next], {});
            std::move(second.body.begin(), second.body.end(), std::back_inserter(state.body));
            state.source = state.name.empty() ? second.source : state.source;
            state.name += second.name;
            state.keys = std::move(second.keys);
            state.transitions = std::move(second.transitions);
        }
    }
}

} // namespace

void
SimplifyParser(Program& program)
{
    std::vector<Id> starts = {0};
    starts.insert(starts.end(), program.egressStart != NONE ? 1 : 0, program.egressStart);
    DropIdleInvalidations(program);
    JoinStates(program, starts);
    std::vector<Id> order = Reach(program, starts);
    std::sort(order.begin() + 1, order.end());
    std::map<Id, Id> numbers = {{ACCEPT, ACCEPT}, {REJECT, REJECT}};
    std::vector<ParserState> states;
    for (const Id id : order)
    {
        numbers[id] = states.size();
        states.push_back(std::move(program.parser[id]));
        states.back().name += states.back().name.empty() ? Concat("$", id) : "";
    }
    for (ParserState& state : states)
    {
        for (Transition& transition : state.transitions)
        {
            transition.next = numbers.at(transition.next);
        }
    }
    program.parser = std::move(states);
    program.egressStart = starts.size() > 1 ? numbers.at(starts[1]) : NONE;
}

} // namespace ns3::innet::pisa::source

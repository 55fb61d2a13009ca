// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-entry-rules.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"

#include <algorithm>

namespace ns3::innet::pisa
{
namespace
{

bool
Suits(Match::Form form, MatchKind kind)
{
    switch (form)
    {
    case Match::EXACT:
        return true;
    case Match::PREFIX:
        return kind == MatchKind::LPM || kind == MatchKind::TERNARY;
    case Match::MASKED:
        return kind == MatchKind::TERNARY || kind == MatchKind::OPTIONAL;
    case Match::BETWEEN:
        return kind == MatchKind::RANGE;
    default:
        return kind != MatchKind::EXACT;
    }
}

void
CheckMatch(const Key& key, const Match& match)
{
    const uint32_t width = key.value.type.width;
    const auto fail = [&](const std::string& problem) {
        throw InputError(Concat(ToString(key.kind), " key ", Quote(key.name), ": ", problem));
    };
    if (!Suits(match.form, key.kind))
    {
        fail("it cannot take that kind of match");
    }
    CheckFits(match.value, width, key.name);
    CheckFits(match.second, width, key.name);
    if (match.prefixLength > width)
    {
        fail(Concat("a prefix of ", match.prefixLength, " is longer than its ", width, " bits"));
    }
    if (match.form == Match::BETWEEN && match.second < match.value)
    {
        fail("the range ends before it starts");
    }
}

} // namespace

void
FailUnknownName(const std::string& noun,
                const std::string& name,
                const std::vector<std::string>& names)
{
    throw InputError(Concat("there is no ", noun, " ", Quote(name), Suggest(name, names)));
}

std::vector<std::string>
ActionNames(const Program& program, const Table& table)
{
    std::vector<std::string> names;
    names.reserve(table.actions.size());
    for (const Id action : table.actions)
    {
        names.push_back(program.actions[action].name);
    }
    return names;
}

void
CheckFits(const Value& value, uint32_t width, const std::string& name)
{
    if (value.BitLength() > width)
    {
        throw InputError(
            Concat(value.ToString(), " is too wide for the ", width, " bits of ", Quote(name)));
    }
}

uint32_t
CheckActionCall(const Program& program,
                const Table& table,
                const std::string& action,
                const std::vector<Value>& args)
{
    for (uint32_t position = 0; position < table.actions.size(); ++position)
    {
        const Action& candidate = program.actions[table.actions[position]];
        if (candidate.name != action)
        {
            continue;
        }
        if (args.size() != candidate.parameters.size())
        {
            throw InputError(Concat("action ",
                                    Quote(action),
                                    " takes ",
                                    candidate.parameters.size(),
                                    " argument(s), not ",
                                    args.size()));
        }
        for (size_t i = 0; i < args.size(); ++i)
        {
            CheckFits(args[i], candidate.parameters[i].type.width, candidate.parameters[i].name);
        }
        return position;
    }
    throw InputError(Concat("table ",
                            Quote(table.name),
                            " has no action ",
                            Quote(action),
                            Suggest(action, ActionNames(program, table))));
}

void
CheckMatches(const Table& table, const std::vector<Match>& matches)
{
    if (table.keys.empty())
    {
        throw InputError(
            Concat("table ", Quote(table.name), " has no key, so it takes no entries"));
    }
    if (matches.size() != table.keys.size())
    {
        throw InputError(Concat("table ",
                                Quote(table.name),
                                " has ",
                                table.keys.size(),
                                " key(s), not ",
                                matches.size()));
    }
    for (size_t i = 0; i < matches.size(); ++i)
    {
        CheckMatch(table.keys[i], matches[i]);
    }
}

void
CheckEntry(const Program& program, const Table& table, const TableEntry& entry)
{
    CheckMatches(table, entry.keys);
    if (table.profile == NONE && !entry.member && !entry.group)
    {
        const Id action = table.actions[CheckActionCall(program, table, entry.action, entry.args)];
        if (std::count(table.defaultOnly.begin(), table.defaultOnly.end(), action) != 0)
        {
            throw InputError(Concat("action ",
                                    Quote(entry.action),
                                    " can only be the default of table ",
                                    Quote(table.name)));
        }
    }
    else if (table.profile == NONE || entry.member.has_value() == entry.group.has_value())
    {
        throw InputError(Concat("an entry of table ",
                                Quote(table.name),
                                " must name ",
                                table.profile == NONE ? "an action" : "a member or a group"));
    }
}

} // namespace ns3::innet::pisa

// SPDX-License-Identifier: GPL-2.0-only

#include "source-lowerer.h"

#include "ns3/innet-text.h"
#include "ns3/pisa-entry-rules.h"

namespace ns3::innet::pisa::source
{

void
Lowerer::LowerEntries(Object& object, const Node& property, const std::vector<TypeRef>& types)
{
    if (types.empty() && !property.members.empty())
    {
        Fail(property.at, "a table with no key can have no entries");
    }
    const std::vector<int64_t> priorities = ReadPriorities(*object.declaration, property);
    for (const Node& row : property.members)
    {
        m_context.at = row.at;
        TableEntry entry{object.name, {}};
        entry.action = m_program.actions[ReadActionCall(object, row.value, entry.args)].name;
        entry.origin = ToString(Locate(row.at));
        const std::vector<KeySet> sets = EvaluateKeySets(row.target, types);
        Table& table = m_program.tables[object.id];
        for (const KeySet& set : sets)
        {
            entry.keys.push_back(MakeMatch(set, table.keys[entry.keys.size()], row.target.at));
        }
        if (row.type.form != Phrase::NOTHING && (!NeedsPriority(table) || property.isConst ||
                                                 property.members[0].type.form == Phrase::NOTHING))
        {
            Fail(
                row.at,
                "priorities are for entries that are not const and may overlap, from the first on");
        }
        entry.priority = NeedsPriority(table) ? priorities[table.constEntries.size()] : 0;
        try
        {
            CheckEntry(m_program, table, entry);
        }
        catch (const InputError& error)
        {
            Fail(row.at, error.what());
        }
        table.constEntries.push_back(std::move(entry));
        table.entriesAreInitial = !property.isConst;
    }
}

Match
Lowerer::MakeMatch(const KeySet& set, const Key& key, Position at) const
{
    const uint32_t width = key.value.type.width;
    if (set.form == Match::MASKED && key.kind == MatchKind::LPM)
    {
        const uint32_t rest = Invert(Op::BIT_NOT, set.second).value.BitLength();
        if (set.second.value.Slice(0, rest) != 0)
        {
            Fail(at, Concat("the mask for ", Quote(key.name), " is not a prefix"));
        }
        return Match::Prefix(set.first.value, width - rest);
    }
    if (set.form == Match::MASKED && key.kind == MatchKind::OPTIONAL)
    {
        Fail(at, Concat("the optional key ", Quote(key.name), " takes a value or '_'"));
    }
    if (set.form == Match::EXACT)
    {
        return set.first.value;
    }
    return set.form == Match::ANY      ? Match::Any()
           : set.form == Match::MASKED ? Match::Masked(set.first.value, set.second.value)
                                       : Match::Between(set.first.value, set.second.value);
}

/**
 * With no priorities, the first entry wins. In `@priority(N)`, which is BMv2's, the lowest wins.
 * @return for each entry, a number of which the highest wins
 */
std::vector<int64_t>
Lowerer::ReadPriorities(const Node& table, const Node& property)
{
    const Id order = FindByName(table.members, "largest_priority_wins");
    const Id delta = FindByName(table.members, "priority_delta");
    const bool largestWins =
        order == NONE || EvaluateCondition(table.members[order].value).value != 0;
    const int64_t step = delta == NONE ? 1 : EvaluateCount(table.members[delta].value);
    std::vector<int64_t> priorities;
    int64_t last = property.isConst || !largestWins
                       ? 0
                       : step * static_cast<int64_t>(property.members.size() + 1);
    for (const Node& row : property.members)
    {
        last -= step;
        if (row.type.form != Phrase::NOTHING)
        {
            last = static_cast<int64_t>(EvaluateCount(row.type)) * (largestWins ? 1 : -1);
        }
        const Note* note = row.FindNote("priority");
        priorities.push_back(note != nullptr && note->values.size() == 1
                                 ? -static_cast<int64_t>(EvaluateCount(note->values[0]))
                                 : last);
    }
    return priorities;
}

} // namespace ns3::innet::pisa::source

// SPDX-License-Identifier: GPL-2.0-only

#include "p4-entries.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"
#include "ns3/pisa-entry-rules.h"

#include <algorithm>
#include <bitset>
#include <map>
#include <tuple>

namespace ns3::innet
{

using namespace pisa;

namespace
{

uint32_t
PrefixLength(const Match& match, uint32_t width)
{
    const Value mask = match.Mask(width);
    uint32_t length = 0;
    for (size_t word = 0; word * 64 < width; ++word)
    {
        length += static_cast<uint32_t>(std::bitset<64>(mask.Word(word)).count());
    }
    return length;
}

P4Entry
ResolveEntry(const P4Layout& layout, const TableEntry& entry, Id id, bool isDefault)
{
    const Program& program = layout.program;
    const Table& table = program.tables[id];
    if (!isDefault && !table.constEntries.empty() &&
        (!table.entriesAreInitial || NeedsPriority(table)))
    {
        RefuseFeature(layout,
                      "entries added to table " + table.name + ", which has some of its own");
    }
    if (!isDefault)
    {
        CheckMatches(table, entry.keys);
    }
    const bool indirect = entry.member || entry.group;
    return {&entry,
            id,
            indirect ? NONE
                     : table.actions[CheckActionCall(program, table, entry.action, entry.args)]};
}

/// Targets differ in which of two equal priorities wins, so each entry gets one of its own.
void
AssignRanks(const Program& program, std::vector<P4Entry>& entries)
{
    std::map<Id, std::vector<P4Entry*>> byTable;
    for (P4Entry& entry : entries)
    {
        if (NeedsPriority(program.tables[entry.table]))
        {
            byTable[entry.table].push_back(&entry);
        }
    }
    for (auto& [table, own] : byTable)
    {
        std::stable_sort(own.begin(), own.end(), [](const P4Entry* a, const P4Entry* b) {
            return a->entry->priority > b->entry->priority;
        });
        for (size_t i = 0; i < own.size(); ++i)
        {
            own[i]->rank = i + 1;
            own[i]->siblings = own.size();
        }
    }
}

} // namespace

std::vector<P4Entry>
ResolveEntries(const P4Layout& layout, const std::vector<TableEntry>& entries, bool defaults)
{
    const Program& program = layout.program;
    std::vector<P4Entry> resolved;
    Id table = NONE;
    for (const TableEntry& entry : entries)
    {
        WithContext(entry.origin.empty() ? program.name : entry.origin, [&] {
            if (table == NONE || program.tables[table].name != entry.table)
            {
                table = RequireName(program.tables, entry.table, "table");
            }
            if (!layout.names.tables[table].empty())
            {
                resolved.push_back(ResolveEntry(layout, entry, table, defaults));
            }
        });
    }
    if (!defaults)
    {
        AssignRanks(program, resolved);
    }
    return resolved;
}

std::vector<P4Cell>
ResolveCells(const P4Layout& layout, const Entries& entries)
{
    // A value for every pipe sorts before those for one.
    std::map<std::tuple<Id, uint32_t, std::optional<uint32_t>>, P4Cell> cells;
    for (const RegisterValue& value : entries.registers)
    {
        const Id original = RequireName(layout.laneRegisters, value.reg, "register");
        const Register& reg = layout.laneRegisters[original];
        if (value.lane >= reg.type.lanes || value.index >= reg.size || (value.high && !reg.paired))
        {
            throw InputError(Concat("register ", reg.name, " has no such cell as ", value.index));
        }
        CheckFits(value.value, reg.type.width, reg.name);
        const Id id = layout.firstLanes[original] + value.lane;
        P4Cell& all = cells
                          .try_emplace({id, value.index, std::nullopt},
                                       P4Cell{NONE, value.index, reg.initial, reg.initialHigh, {}})
                          .first->second;
        cells.try_emplace({id, value.index, value.pipe}, all);
        for (auto place = cells.find({id, value.index, std::nullopt});
             place != cells.end() && std::get<0>(place->first) == id &&
             std::get<1>(place->first) == value.index;
             ++place)
        {
            P4Cell& cell = place->second;
            cell.pipe = std::get<2>(place->first);
            if (!value.pipe || value.pipe == cell.pipe)
            {
                cell.reg = id;
                (value.high ? cell.high : cell.low) = value.value;
            }
        }
    }
    std::vector<P4Cell> list;
    for (const auto& [place, cell] : cells)
    {
        // p4c drops a register that nothing accesses.
        if (cell.reg != NONE && FindControl(layout, &P4Control::registers, cell.reg) != nullptr)
        {
            list.push_back(cell);
        }
    }
    return list;
}

std::vector<P4Member>
ResolveMembers(const P4Layout& layout, const Entries& entries)
{
    const Program& program = layout.program;
    std::vector<P4Member> members;
    for (const ProfileMember& member : entries.members)
    {
        const Id profile = RequireName(program.profiles, member.profile, "action profile");
        for (Id id = 0; id < program.tables.size(); ++id)
        {
            const Table& table = program.tables[id];
            if (table.profile == profile && !layout.names.tables[id].empty())
            {
                members.push_back(
                    {&member,
                     profile,
                     table.actions[CheckActionCall(program, table, member.action, member.args)]});
                break;
            }
        }
    }
    std::sort(members.begin(), members.end(), [](const P4Member& a, const P4Member& b) {
        return std::pair(a.profile, a.member->id) < std::pair(b.profile, b.member->id);
    });
    return members;
}

std::vector<std::vector<Replica>>
SplitIntoNodes(const MulticastGroup& group)
{
    std::vector<std::vector<Replica>> nodes;
    for (const Replica& replica : group.replicas)
    {
        if (nodes.empty() || nodes.back().back().rid != replica.rid ||
            nodes.back().back().port >= replica.port)
        {
            nodes.emplace_back();
        }
        nodes.back().push_back(replica);
    }
    return nodes;
}

void
SortByPrecedence(const Table& table, std::vector<const TableEntry*>& entries)
{
    const bool byPriority = NeedsPriority(table);
    const auto precedence = [&](const TableEntry* entry) {
        int64_t length = 0;
        for (size_t i = 0; !byPriority && i < table.keys.size(); ++i)
        {
            length += PrefixLength(entry->keys[i], table.keys[i].value.type.width);
        }
        return byPriority ? entry->priority : length;
    };
    std::stable_sort(entries.begin(), entries.end(), [&](const TableEntry* a, const TableEntry* b) {
        return precedence(a) > precedence(b);
    });
}

Value
MaskValue(const Value& value, const Value& mask)
{
    if (value.BitLength() <= 64)
    {
        return value.Word() & mask.Word();
    }
    std::vector<uint64_t> words;
    for (size_t word = 0; word * 64 < value.BitLength(); ++word)
    {
        words.push_back(value.Word(word) & mask.Word(word));
    }
    return Value::FromWords(words);
}

P4Match
ResolveMatch(const Key& key, const Match& match)
{
    const uint32_t width = key.value.type.width;
    if (key.kind == MatchKind::EXACT)
    {
        return {match.value, 0, false};
    }
    if (match.form == Match::BETWEEN)
    {
        return {match.value,
                match.second,
                match.value == Value(0) && match.second == Value::Ones(width)};
    }
    const Value mask = match.Mask(width);
    const bool any = mask == Value(0);
    if (key.kind == MatchKind::RANGE)
    {
        return any ? P4Match{0, Value::Ones(width), true}
                   : P4Match{match.value, match.value, false};
    }
    return {MaskValue(match.value, mask),
            key.kind == MatchKind::LPM ? PrefixLength(match, width) : mask,
            any};
}

const char*
FindControl(const P4Layout& layout, std::set<Id> P4Control::*objects, Id id)
{
    for (const P4Control* control : {&layout.ingress, &layout.egress})
    {
        if ((control->*objects).count(id) > 0)
        {
            return control->GetName();
        }
    }
    return nullptr;
}

} // namespace ns3::innet

// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-entries-file.h"

#include "pisa-cli-commands.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text-file.h"
#include "ns3/innet-text.h"
#include "ns3/pisa-architecture.h"
#include "ns3/pisa-entry-rules.h"
#include "ns3/pisa-json.h"

#include <algorithm>
#include <utility>

namespace ns3::innet::pisa
{
namespace
{

/// As simple_switch_grpc does, a clone session gets the multicast group of its number plus this.
constexpr uint32_t CLONE_GROUPS = 0x8000;

/// @return @p name with validity and elements of stacks spelt as BF Runtime does
std::string
Respell(std::string name)
{
    for (const std::string_view valid : {"isValid()", "$valid$"})
    {
        if (EndsWith(name, valid))
        {
            name.replace(name.size() - valid.size(), valid.size(), "$valid");
        }
    }
    std::replace(name.begin(), name.end(), '[', '$');
    name.erase(std::remove(name.begin(), name.end(), ']'), name.end());
    return name;
}

/// Gives @p name, which is of one of @p objects, in full. @return which
template <typename T>
Id
Complete(std::string& name, const Program& program, const std::vector<T>& objects, const char* noun)
{
    const Id id = ResolveName(NamesOf(objects), WithoutPipeline(program, name), noun);
    name = objects[id].name;
    return id;
}

void
CompleteAction(std::string& name, const Program& program, const Table& table)
{
    const std::vector<std::string> names = ActionNames(program, table);
    name =
        name.empty() ? name : names[ResolveName(names, WithoutPipeline(program, name), "action")];
}

/// Gives all names in @p entries in full.
void
CompleteNames(Entries& entries, const Program& program)
{
    const auto completeEach = [&](auto& items, auto member, const auto& objects, const char* noun) {
        for (auto& item : items)
        {
            Complete(item.*member, program, objects, noun);
        }
    };
    for (std::vector<TableEntry>* list : {&entries.tables, &entries.defaults})
    {
        for (TableEntry& entry : *list)
        {
            const Id table = Complete(entry.table, program, program.tables, "table");
            CompleteAction(entry.action, program, program.tables[table]);
        }
    }
    for (ProfileMember& member : entries.members)
    {
        const Id profile = Complete(member.profile, program, program.profiles, "action profile");
        for (const Table& table : program.tables)
        {
            if (table.profile == profile)
            {
                CompleteAction(member.action, program, table);
            }
        }
    }
    completeEach(entries.groups, &ProfileGroup::profile, program.profiles, "action profile");
    completeEach(entries.registers, &RegisterValue::reg, program.registers, "register");
    completeEach(entries.meters, &MeterRates::meter, program.meters, "meter");
    completeEach(entries.valueSets, &ValueSetMember::set, program.valueSets, "value set");
    completeEach(entries.registerParams,
                 &ParamValue::param,
                 program.registerParams,
                 "register parameter");
}

Value
ReadValue(const Document& json, const Parameter& what)
{
    const std::string text = json.IsBool() ? (json.AsBool() ? "1" : "0") : json.ToText();
    return WithContext(json.Where(), [&] { return ParseValue(text, what); });
}

Match
ReadMatch(const Document& json, const Key& key)
{
    const Parameter what{key.name, key.value.type};
    if (!json.IsList() || json.GetItems().size() == 1)
    {
        return ReadValue(json.IsList() ? json.At(0) : json, what);
    }
    if (json.GetItems().size() != 2 || key.kind == MatchKind::EXACT)
    {
        json.Fail(key.kind == MatchKind::EXACT ? "an exact key takes one value"
                                               : "expected two values");
    }
    const Value value = ReadValue(json.At(0), what);
    if (key.kind == MatchKind::LPM)
    {
        return Match::Prefix(value, json.At(1).AsUnsigned(what.type.width));
    }
    const Value second = ReadValue(json.At(1), what);
    return key.kind == MatchKind::RANGE ? Match::Between(value, second)
                                        : Match::Masked(value, second);
}

/// @return the value under each of @p names in the map under @p key, or null
std::vector<const Document*>
Arrange(const Document& json,
        const char* key,
        const std::vector<std::string>& names,
        const char* noun)
{
    std::vector<const Document*> values(names.size());
    if (const Document* map = json.Find(key))
    {
        for (const Document::Member& member : map->GetMembers())
        {
            const Id position = WithContext(member.second.Where(),
                                            [&] { return ResolveName(names, member.first, noun); });
            values[position] = &member.second;
        }
    }
    return values;
}

void
ReadTableEntry(const Document& json, const Program& program, Entries& entries)
{
    json.AllowOnly({"table",
                    "match",
                    "default_action",
                    "action_name",
                    "action_params",
                    "priority",
                    "idle_timeout_ns"});
    const auto resolve = [&](const char* key,
                             const std::vector<std::string>& names,
                             const char* noun) {
        const std::string name = WithoutPipeline(program, json.At(key).AsText());
        return WithContext(json.At(key).Where(), [&] { return ResolveName(names, name, noun); });
    };
    const Table& table = program.tables[resolve("table", NamesOf(program.tables), "table")];
    const Action& action =
        program
            .actions[table.actions[resolve("action_name", ActionNames(program, table), "action")]];
    TableEntry entry{table.name, {}, action.name};
    entry.origin = json.Where();
    for (const Document* arg :
         Arrange(json, "action_params", NamesOf(action.parameters), "parameter"))
    {
        const Parameter& parameter = action.parameters[entry.args.size()];
        if (!arg)
        {
            json.Fail("action_params lacks " + Quote(parameter.name));
        }
        entry.args.push_back(ReadValue(*arg, parameter));
    }
    if (json.Get("default_action", false).AsBool())
    {
        entries.defaults.push_back(std::move(entry));
        return;
    }
    for (const Document* match : Arrange(json, "match", NamesOf(table.keys), "key"))
    {
        const Key& key = table.keys[entry.keys.size()];
        if (!match && key.kind == MatchKind::EXACT)
        {
            json.Fail("match lacks the exact key " + Quote(key.name));
        }
        entry.keys.push_back(match ? ReadMatch(*match, key) : Match::Any());
    }
    entry.priority = json.Get("priority", 0).AsInteger();
    entry.ttl = 1000 * json.Get("idle_timeout_ns", 0).AsInteger(0, INT64_MAX / 1000);
    if (table.profile != NONE)
    {
        // An action given outright becomes a member of its own, as in P4Runtime's one-shot form.
        entry.member = entries.members.size();
        entries.members.push_back({program.profiles[table.profile].name,
                                   *entry.member,
                                   std::exchange(entry.action, {}),
                                   std::exchange(entry.args, {}),
                                   entry.origin});
    }
    WithContext(entry.origin, [&] { CheckEntry(program, table, entry); });
    entries.tables.push_back(std::move(entry));
}

MulticastGroup
ReadGroup(const Document& json, uint32_t id)
{
    MulticastGroup group{static_cast<uint16_t>(id), {}};
    for (const Document& replica : json.At("replicas").GetItems())
    {
        group.replicas.push_back(
            {static_cast<uint32_t>(replica.At("egress_port").AsUnsigned(DROP_PORT - 1)),
             static_cast<uint16_t>(replica.Get("instance", 0).AsUnsigned(UINT16_MAX))});
    }
    return group;
}

Entries
ReadRuntimeJson(const Document& json, const Program& program)
{
    json.AllowOnly({"target",
                    "p4info",
                    "bmv2_json",
                    "table_entries",
                    "multicast_group_entries",
                    "clone_session_entries"});
    Entries entries;
    for (const Document& entry : json.GetItems("table_entries"))
    {
        ReadTableEntry(entry, program, entries);
    }
    for (const Document& group : json.GetItems("multicast_group_entries"))
    {
        entries.multicastGroups.push_back(
            ReadGroup(group, group.At("multicast_group_id").AsInteger(1, UINT16_MAX)));
    }
    for (const Document& session : json.GetItems("clone_session_entries"))
    {
        const uint32_t length = session.Get("packet_length_bytes", 0).AsUnsigned(UINT16_MAX);
        if (length != 0 && !IsTofino(program))
        {
            session.Fail("cutting clones to packet_length_bytes is not supported");
        }
        const uint32_t id = session.At("clone_session_id").AsUnsigned(CLONE_GROUPS - 1);
        entries.multicastGroups.push_back(ReadGroup(session, CLONE_GROUPS + id));
        entries.mirrorSessions.push_back({id, {}, entries.multicastGroups.back().id, length});
    }
    return entries;
}

} // namespace

Entries
ReadEntriesFile(const std::string& path, const Program& program)
{
    std::string text = ReadTextFile(path);
    if (StartsWith(Trim(text), "{") || EndsWith(ToLower(path), ".json"))
    {
        const Document json = ParseJson(text, path);
        if (!json.Has("format"))
        {
            return ReadRuntimeJson(json, program);
        }
        Entries entries = ReadEntries(json);
        WithContext(path, [&] { CompleteNames(entries, program); });
        return entries;
    }
    CliCommands commands(program);
    for (LineReader lines = LineReader::FromText(path, std::move(text), '#'); lines.Next();)
    {
        commands.Run(lines.GetWords(), lines.Where());
    }
    return commands.TakeEntries();
}

std::string
WithoutPipeline(const Program& program, const std::string& name)
{
    const std::string prefix = (program.pipeline.empty() ? "pipe" : program.pipeline) + ".";
    return IsTofino(program) && StartsWith(name, prefix) ? name.substr(prefix.size()) : name;
}

Id
ResolveName(const std::vector<std::string>& names, const std::string& name, const std::string& noun)
{
    std::vector<Id> endings;
    const std::string ending = "." + name;
    for (Id id = 0; id < names.size(); ++id)
    {
        if (names[id] == name)
        {
            return id;
        }
        if (EndsWith(names[id], ending))
        {
            endings.push_back(id);
        }
    }
    const bool isSpeltAlike = !endings.empty();
    for (Id id = 0; !isSpeltAlike && id < names.size(); ++id)
    {
        if (EndsWith("." + Respell(names[id]), Respell(ending)))
        {
            endings.push_back(id);
        }
    }
    if (endings.empty())
    {
        std::vector<std::string> suggestions = names;
        for (const std::string& full : names)
        {
            suggestions.push_back(full.substr(full.rfind('.') + 1));
        }
        FailUnknownName(noun, name, suggestions);
    }
    if (endings.size() > 1)
    {
        throw InputError(Concat("the ",
                                noun,
                                " ",
                                Quote(name),
                                " could be ",
                                Quote(names[endings[0]]),
                                " or ",
                                Quote(names[endings[1]])));
    }
    return endings[0];
}

Value
ParseValue(std::string_view text, const Parameter& what)
{
    const bool negative = StartsWith(text, "-");
    const auto value = Value::Parse(text.substr(negative ? 1 : 0));
    if (!value)
    {
        throw InputError(
            Concat(Quote(what.name), ": ", Quote(text), " is not a number or an address"));
    }
    const uint32_t width = what.type.width;
    CheckFits(*value, width, what.name);
    if (negative && *value != 0 && value->Negated(width).BitLength() < width)
    {
        throw InputError(
            Concat(text, " is too wide for the ", width, " bits of ", Quote(what.name)));
    }
    return negative ? value->Negated(width) : *value;
}

} // namespace ns3::innet::pisa

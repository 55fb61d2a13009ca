// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-cli-commands.h"

#include "pisa-entries-file.h"

#include "ns3/innet-error.h"
#include "ns3/innet-quantity.h"
#include "ns3/innet-text.h"
#include "ns3/pisa-architecture.h"
#include "ns3/pisa-entry-rules.h"

#include <algorithm>
#include <utility>

namespace ns3::innet::pisa
{
namespace
{

/// Commands that only print, or change nothing that packets see.
const std::vector<std::string> HARMLESS = SplitWords(
    "act_prof_dump act_prof_dump_group act_prof_dump_member counter_read counter_reset eof "
    "get_time_elapsed get_time_since_epoch greet help mc_dump meter_get_rates mirroring_get "
    "pvs_get register_read serialize_state show_actions show_ports show_pvs show_tables "
    "switch_info table_dump table_dump_entry table_dump_entry_from_key table_dump_group "
    "table_dump_member table_info table_num_entries table_show_actions "
    "write_config_to_file");

/// BMv2 takes whole bytes, and ignores the bits above the key's.
Value
ParseBytes(const std::string& text, const Parameter& what)
{
    return ParseValue(text, {what.name, (what.type.width + 7) / 8 * 8}).Slice(0, what.type.width);
}

Match
ParseMatch(const std::string& text, const Key& key)
{
    const Parameter what{key.name, key.value.type};
    const std::string separator = key.kind == MatchKind::LPM     ? "/"
                                  : key.kind == MatchKind::RANGE ? "->"
                                                                 : "&&&";
    const size_t at = text.find(separator);
    if (at == std::string::npos || key.kind == MatchKind::EXACT)
    {
        return ParseValue(text, what);
    }
    const std::string rest = text.substr(at + separator.size());
    if (separator == "&&&")
    {
        return Match::Masked(ParseBytes(text.substr(0, at), what), ParseBytes(rest, what));
    }
    const Value value = ParseValue(text.substr(0, at), what);
    if (key.kind == MatchKind::LPM)
    {
        return Match::Prefix(value, ParseUnsigned(rest, MAX_WIDTH));
    }
    // A bound of all ones in its bytes is the key's highest value.
    const Value high = ParseBytes(rest, what);
    return Match::Between(value,
                          high == Value::Ones(what.type.width) ? high : ParseValue(rest, what));
}

template <typename T, typename Predicate>
void
EraseIf(std::vector<T>& items, Predicate predicate)
{
    items.erase(std::remove_if(items.begin(), items.end(), predicate), items.end());
}

} // namespace

CliCommands::CliCommands(const Program& program)
    : m_program(program),
      m_memberCounts(program.profiles.size()),
      m_groups(program.profiles.size())
{
}

void
CliCommands::Run(const std::vector<std::string>& words, const std::string& origin)
{
    static const std::map<std::string, void (CliCommands::*)()> COMMANDS = {
        {"table_add", &CliCommands::AddEntry},
        {"table_indirect_add", &CliCommands::AddEntry},
        {"table_indirect_add_with_group", &CliCommands::AddEntry},
        {"table_set_default", &CliCommands::SetDefault},
        {"table_indirect_set_default", &CliCommands::SetDefault},
        {"table_indirect_set_default_with_group", &CliCommands::SetDefault},
        {"table_clear", &CliCommands::ClearTable},
        {"act_prof_create_member", &CliCommands::CreateMember},
        {"table_indirect_create_member", &CliCommands::CreateMember},
        {"act_prof_create_group", &CliCommands::CreateGroup},
        {"table_indirect_create_group", &CliCommands::CreateGroup},
        {"act_prof_add_member_to_group", &CliCommands::AddMemberToGroup},
        {"table_indirect_add_member_to_group", &CliCommands::AddMemberToGroup},
        {"mc_mgrp_create", &CliCommands::CreateMulticastGroup},
        {"mc_node_create", &CliCommands::CreateNode},
        {"mc_node_associate", &CliCommands::AssociateNode},
        {"mirroring_add", &CliCommands::AddMirror},
        {"mirroring_add_mc", &CliCommands::AddMirror},
        {"register_write", &CliCommands::WriteRegister},
        {"register_reset", &CliCommands::ResetRegister},
        {"meter_set_rates", &CliCommands::SetMeterRates},
        {"meter_array_set_rates", &CliCommands::SetMeterRates},
        {"set_queue_depth", &CliCommands::LimitQueue},
        {"set_queue_rate", &CliCommands::LimitQueue},
        {"table_set_timeout", &CliCommands::SetTimeout},
        {"register_param_set", &CliCommands::SetRegisterParam},
        {"mc_set_lag_membership", &CliCommands::SetLag},
        {"mc_ecmp_associate", &CliCommands::AssociateNode},
        {"mc_set_exclusion", &CliCommands::SetExclusion},
        {"set_queue_priority", &CliCommands::SetQueuePriority},
        {"port_map", &CliCommands::MapPort},
        {"port_loopback", &CliCommands::LoopPorts},
        {"port_cpu", &CliCommands::SetCpuPort},
        {"pvs_add", &CliCommands::AddToValueSet}};
    const auto isComment = [](const std::string& word) { return StartsWith(word, "//"); };
    m_words.assign(words.begin(), std::find_if(words.begin(), words.end(), isComment));
    if (m_words.empty() || std::count(HARMLESS.begin(), HARMLESS.end(), ToLower(words[0])) != 0)
    {
        return;
    }
    m_words[0] = ToLower(words[0]);
    m_next = 1;
    m_origin = origin;
    WithContext(origin, [&] {
        const auto command = COMMANDS.find(m_words[0]);
        if (command == COMMANDS.end())
        {
            std::vector<std::string> names(COMMANDS.size());
            std::transform(COMMANDS.begin(), COMMANDS.end(), names.begin(), [](const auto& known) {
                return known.first;
            });
            throw InputError(Concat("the command ",
                                    Quote(words[0]),
                                    " is not supported",
                                    Suggest(words[0], names)));
        }
        (this->*command->second)();
        if (m_next < m_words.size())
        {
            throw InputError(Concat(words[0], " has a word too many: ", Quote(m_words[m_next])));
        }
    });
}

Entries
CliCommands::TakeEntries()
{
    for (const auto& groups : m_groups)
    {
        m_entries.groups.insert(m_entries.groups.end(), groups.begin(), groups.end());
    }
    m_entries.multicastGroups = MakeMulticastGroups();
    for (const auto& [id, session] : m_mirrors)
    {
        m_entries.mirrorSessions.push_back(session);
    }
    return std::exchange(m_entries, {});
}

const std::string&
CliCommands::Next(const std::string& what)
{
    if (m_next >= m_words.size())
    {
        throw InputError(Concat(m_words[0], " lacks ", what));
    }
    return m_words[m_next++];
}

uint32_t
CliCommands::NextNumber(const std::string& what, uint32_t most)
{
    const uint64_t number = ParseValue(Next("the " + what), {what, 32}).Word();
    if (number > most)
    {
        throw InputError(Concat("the ", what, " ", number, " is above ", most));
    }
    return number;
}

template <typename T>
const T&
CliCommands::NextName(const std::vector<T>& objects, const std::string& noun)
{
    return objects[ResolveName(NamesOf(objects),
                               WithoutPipeline(m_program, Next("the " + noun)),
                               noun)];
}

Id
CliCommands::NextProfile()
{
    if (StartsWith(m_words[0], "act_prof"))
    {
        // A selector may have a name beside its profile's.
        std::vector<std::string> names = NamesOf(m_program.profiles);
        for (const ActionProfile& profile : m_program.profiles)
        {
            names.push_back(profile.selectorName == profile.name ? "" : profile.selectorName);
        }
        const std::string name = WithoutPipeline(m_program, Next("the action profile"));
        return ResolveName(names, name, "action profile") % m_program.profiles.size();
    }
    const Table& table = NextName(m_program.tables, "table");
    if (table.profile == NONE)
    {
        throw InputError("table " + Quote(table.name) + " has no action profile");
    }
    return table.profile;
}

const Action&
CliCommands::NextAction(const Table& table)
{
    const Id position = ResolveName(ActionNames(m_program, table),
                                    WithoutPipeline(m_program, Next("the action")),
                                    "action");
    return m_program.actions[table.actions[position]];
}

std::vector<Value>
CliCommands::NextArguments(const Action& action)
{
    m_next += m_next < m_words.size() && m_words[m_next] == "=>" ? 1 : 0;
    std::vector<Value> args;
    args.reserve(action.parameters.size());
    for (const Parameter& parameter : action.parameters)
    {
        args.push_back(ParseValue(Next("the argument " + Quote(parameter.name)), parameter));
    }
    return args;
}

void
CliCommands::NextHandle(TableEntry& entry)
{
    m_next += m_next < m_words.size() && m_words[m_next] == "=>" ? 1 : 0;
    (EndsWith(m_words[0], "_with_group") ? entry.group : entry.member) =
        NextNumber("handle", NONE - 1);
}

void
CliCommands::AddEntry()
{
    const Table& table = NextName(m_program.tables, "table");
    const Action* action = m_words[0] == "table_add" ? &NextAction(table) : nullptr;
    TableEntry entry{table.name, {}};
    entry.origin = m_origin;
    for (; m_next < m_words.size() && m_words[m_next] != "=>"; ++m_next)
    {
        const size_t position = entry.keys.size();
        entry.keys.push_back(position < table.keys.size()
                                 ? ParseMatch(m_words[m_next], table.keys[position])
                                 : Match());
    }
    CheckMatches(table, entry.keys);
    if (action)
    {
        entry.action = action->name;
        entry.args = NextArguments(*action);
    }
    else
    {
        NextHandle(entry);
    }
    // The lowest number wins, in BMv2 and in BF Runtime, which lets it be left out.
    const bool isLeftOut = IsTofino(m_program) && m_next == m_words.size();
    entry.priority =
        NeedsPriority(table) && !isLeftOut ? -int64_t{NextNumber("priority", UINT32_MAX)} : 0;
    CheckEntry(m_program, table, entry);
    m_entries.tables.push_back(std::move(entry));
}

void
CliCommands::SetDefault()
{
    const Table& table = NextName(m_program.tables, "table");
    TableEntry entry{table.name, {}};
    entry.origin = m_origin;
    if (m_words[0] == "table_set_default")
    {
        const Action& action = NextAction(table);
        entry.action = action.name;
        entry.args = NextArguments(action);
    }
    else
    {
        NextHandle(entry);
    }
    m_entries.defaults.push_back(std::move(entry));
}

void
CliCommands::ClearTable()
{
    const Table& table = NextName(m_program.tables, "table");
    EraseIf(m_entries.tables, [&](const TableEntry& entry) { return entry.table == table.name; });
}

void
CliCommands::CreateMember()
{
    const Id profile = NextProfile();
    const auto& tables = m_program.tables;
    const auto user = std::find_if(tables.begin(), tables.end(), [&](const Table& table) {
        return table.profile == profile;
    });
    if (user == tables.end())
    {
        throw InputError("no table uses " + Quote(m_program.profiles[profile].name));
    }
    const Action& action = NextAction(*user);
    m_entries.members.push_back({m_program.profiles[profile].name,
                                 m_memberCounts[profile]++,
                                 action.name,
                                 NextArguments(action),
                                 m_origin});
}

void
CliCommands::CreateGroup()
{
    const Id profile = NextProfile();
    const auto handle = static_cast<uint32_t>(m_groups[profile].size());
    m_groups[profile].push_back({m_program.profiles[profile].name, handle, {}, m_origin});
}

void
CliCommands::AddMemberToGroup()
{
    const Id profile = NextProfile();
    const uint32_t member = NextNumber("member", UINT32_MAX);
    const uint32_t group = NextNumber("group", UINT32_MAX);
    if (member >= m_memberCounts[profile] || group >= m_groups[profile].size())
    {
        throw InputError(Concat("member ", member, " or group ", group, " has not been created"));
    }
    m_groups[profile][group].members.push_back(member);
}

void
CliCommands::WriteRegister()
{
    const Register& reg = NextName(m_program.registers, "register");
    const uint32_t index = NextNumber("index", reg.size - 1);
    const std::optional<uint32_t> pipe = TakeOption("pipe", 3);
    for (const bool high : {false, true})
    {
        if (!high || (reg.paired && (IsTofino(m_program) || m_next < m_words.size())))
        {
            const Value value =
                ParseValue(Next(high ? "the second value of its pair" : "the value"),
                           {reg.name, reg.type});
            m_entries.registers.push_back({reg.name, index, value, 0, high, m_origin, pipe});
        }
    }
}

void
CliCommands::SetRegisterParam()
{
    const RegisterParam& param = NextName(m_program.registerParams, "register parameter");
    m_entries.registerParams.push_back(
        {param.name, ParseValue(Next("the value"), {param.name, param.type}), m_origin});
}

void
CliCommands::SetTimeout()
{
    const Table& table = NextName(m_program.tables, "table");
    const uint32_t handle = NextNumber("handle", UINT32_MAX);
    const Picoseconds ttl = NextNumber("milliseconds", UINT32_MAX) * (SECOND / 1000);
    size_t next = table.constEntries.size();
    for (TableEntry& entry : m_entries.tables)
    {
        if (entry.table == table.name && next++ == handle)
        {
            entry.ttl = ttl;
            return;
        }
    }
    throw InputError(Concat("table ", Quote(table.name), " has no entry ", handle));
}

void
CliCommands::ResetRegister()
{
    const Register& reg = NextName(m_program.registers, "register");
    EraseIf(m_entries.registers, [&](const RegisterValue& value) { return value.reg == reg.name; });
}

void
CliCommands::SetMeterRates()
{
    MeterRates rates;
    rates.meter = NextName(m_program.meters, "meter").name;
    rates.origin = m_origin;
    if (m_words[0] == "meter_set_rates")
    {
        rates.index = NextNumber("index", UINT32_MAX);
    }
    for (const bool peak : {false, true})
    {
        const std::vector<std::string> parts = Split(Next("a RATE:BURST"), ':');
        if (parts.size() != 2)
        {
            throw InputError("expected RATE:BURST, with the rate in units a microsecond");
        }
        (peak ? rates.peakRate : rates.committedRate) = ParseReal(parts[0]) * 1e6;
        (peak ? rates.peakBurst : rates.committedBurst) = ParseUnsigned(parts[1]);
    }
    m_entries.meters.push_back(std::move(rates));
}

void
CliCommands::AddToValueSet()
{
    const Parameter& set = NextName(m_program.valueSets, "value set");
    const std::string& text = Next("the value");
    const size_t at = text.find("&&&");
    m_entries.valueSets.push_back({set.name, ParseValue(text.substr(0, at), set), m_origin});
    if (at != std::string::npos)
    {
        m_entries.valueSets.back().mask = ParseValue(text.substr(at + 3), set);
    }
}

} // namespace ns3::innet::pisa

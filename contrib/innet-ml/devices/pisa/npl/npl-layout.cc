// SPDX-License-Identifier: GPL-2.0-only
#include "npl-layout.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"
#include "ns3/pisa-architecture.h"
#include "ns3/pisa-lowering.h"

#include <algorithm>

namespace ns3::innet
{

using namespace pisa;

namespace
{

bool
IsReserved(const std::string& name)
{
    // Appendix C of the specification, which also reserves C's types; the model is built as C++.
    static const std::vector<std::string> words = SplitWords(
        "add_header add_varbit auto_enum bit bus create_checksum current default delete_header "
        "delete_varbit dynamic_table else end_node enum extern extract_bits extract_fields fields "
        "fields_assign function hash header_length_exp if index key_construct keys latest "
        "logical_register logical_table mask maxsize minsize next_node NPL_PRAGMA overlays packet "
        "parse_begin parse_break parse_continue parser_node print program replace_header_field "
        "replace_varbit root_node special_function strength strength_resolve struct switch "
        "table_type tcam update_packet_length use_strength varbit alpm in out NULL true false "
        "auto bool break case char class const continue delete do double float for goto inline int "
        "long namespace new operator private protected public register return short signed sizeof "
        "static template this typedef uint union unsigned using virtual void volatile while "
        "size_t int8_t int16_t int32_t int64_t uint8_t uint16_t uint32_t uint64_t");
    static const std::set<std::string> reserved(words.begin(), words.end());
    return reserved.count(name) != 0;
}

void
RefuseWhatNplLacks(const NplLayout& layout)
{
    const Program& p = layout.program;
    const bool hasVarbit =
        std::any_of(p.fields.begin(), p.fields.end(), [](const Field& f) { return f.isVarbit; });
    const bool hasTimeouts =
        std::any_of(p.tables.begin(), p.tables.end(), [](const Table& t) { return t.idleTimeout; });
    const std::vector<std::pair<bool, const char*>> features{
        {IsTofino(p), "Tofino's own architecture; export it for that chip"},
        {hasTimeouts, "idle timeouts"},
        {!p.registers.empty(), "registers, since NPL keeps no state between packets"},
        {!p.counters.empty() || !p.meters.empty(), "counters or meters"},
        {!p.stacks.empty() || !p.unions.empty() || hasVarbit,
         "header stacks, unions or fields of variable length"},
        {!p.externs.empty() || !p.profiles.empty() || !p.valueSets.empty(),
         "externs, action profiles or value sets"},
        {!p.verifiedChecksums.empty() || !p.updatedChecksums.empty(), "checksums"}};
    for (const auto& [used, feature] : features)
    {
        if (used)
        {
            layout.Refuse(feature);
        }
    }
    for (const Table& table : p.tables)
    {
        if (table.keys.empty() ||
            std::any_of(table.keys.begin(), table.keys.end(), [](const Key& k) {
                return k.kind != MatchKind::EXACT;
            }))
        {
            layout.Refuse("table " + Quote(table.name) + ", which is not an exact match");
        }
    }
}

} // namespace

std::string
NplScope::Claim(const std::string& name)
{
    const auto isLetter = [](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); };
    std::string stem = name;
    std::replace_if(
        stem.begin(),
        stem.end(),
        [&](char c) { return !isLetter(c) && (c < '0' || c > '9'); },
        '_');
    stem =
        stem.empty() || !isLetter(stem[0]) ? "n" + stem : stem; // NPL's own metadata starts with _
    std::string identifier = stem;
    for (size_t number = 1; IsReserved(identifier) || !m_taken.insert(identifier).second; ++number)
    {
        identifier = Concat(stem, "_", number);
    }
    return identifier;
}

NplLayout::NplLayout(Program source)
    : program(std::move(source))
{
    SplitLanes(program);
    RefuseWhatNplLacks(*this);
    for (const std::string& fixed :
         SplitWords("ing_pkt egr_pkt phv phv_t packet_t headers_t done packet_drop packet_forward "
                    "clear_bus load_headers ingress egress edit_packet send"))
    {
        globals.Claim(fixed);
    }
    NplScope group;
    fields.resize(program.fields.size());
    for (const Header& header : program.headers)
    {
        headers.push_back(group.Claim(header.name));
        NplScope members;
        for (const Id field : header.fields)
        {
            fields[field] = members.Claim(program.fields[field].name);
        }
    }
    for (const Action& action : program.actions)
    {
        actions.push_back(globals.Claim(action.name));
    }
    for (const Table& table : program.tables)
    {
        tables.push_back(globals.Claim(table.name));
        NplScope members;
        members.Claim("action");
        members.Claim("phv");
        keys.emplace_back();
        for (const Key& key : table.keys)
        {
            keys.back().push_back(members.Claim(key.name));
        }
        parameters.emplace_back();
        for (const Id action : table.actions)
        {
            Names& names = parameters.back()[action];
            for (const pisa::Parameter& parameter : program.actions[action].parameters)
            {
                names.push_back(members.Claim(table.actions.size() == 1
                                                  ? parameter.name
                                                  : actions[action] + "_" + parameter.name));
            }
        }
    }
}

void
NplLayout::Refuse(const std::string& feature) const
{
    throw InputError("program " + Quote(program.name) + " cannot be printed as NPL: it uses " +
                     feature);
}

std::string
NplLayout::InPacket(const char* packet, Id field) const
{
    return Concat(packet, ".headers.", headers[program.fields[field].header], ".", fields[field]);
}

} // namespace ns3::innet

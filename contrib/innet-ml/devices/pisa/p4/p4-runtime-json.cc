// SPDX-License-Identifier: GPL-2.0-only

// Written as text, since a compiler may print a hundred thousand entries at once. All names in it
// are P4 identifiers, which need no escapes.

#include "p4-entries.h"

#include "ns3/innet-document.h"
#include "ns3/innet-text.h"

namespace ns3::innet
{

using namespace pisa;

namespace
{

/// The tutorials' controller reads numbers, and addresses as text.
std::string
FormatJsonValue(const Value& value)
{
    if (value.BitLength() <= 64)
    {
        return std::to_string(value.Word());
    }
    if (value.BitLength() > 128)
    {
        return "\"" + value.ToHex() + "\"";
    }
    std::string address;
    for (uint32_t low = 128; low > 0;)
    {
        low -= 16;
        address += value.Slice(low, 16).ToHex().substr(2) + (low == 0 ? "\"" : ":");
    }
    return "\"" + address;
}

void
AppendJsonMatches(const P4Layout& layout, const P4Entry& resolved, std::string& text)
{
    const Table& table = layout.program.tables[resolved.table];
    text += "\"match\": {";
    const char* separator = "";
    for (size_t i = 0; i < table.keys.size(); ++i)
    {
        const P4Match match = ResolveMatch(table.keys[i], resolved.entry->keys[i]);
        if (match.any)
        {
            continue; // P4Runtime wants such a key left out
        }
        const std::string first = FormatJsonValue(match.first);
        text += Concat(separator,
                       "\"",
                       layout.names.keys[resolved.table][i],
                       "\": ",
                       table.keys[i].kind == MatchKind::EXACT
                           ? first
                           : Concat("[", first, ", ", FormatJsonValue(match.second), "]"));
        separator = ", ";
    }
    text += "}";
    if (resolved.rank != 0)
    {
        // In P4Runtime the highest number wins.
        text += Concat(", \"priority\": ", resolved.siblings + 1 - resolved.rank);
    }
}

std::string
FormatJsonEntry(const P4Layout& layout, const P4Entry& resolved, bool isDefault)
{
    if (resolved.action == NONE)
    {
        RefuseFeature(layout, "action profiles in runtime JSON");
    }
    const P4Names& names = layout.names;
    const char* control = FindControl(layout, &P4Control::tables, resolved.table);
    std::string text = Concat("{\"table\": \"", control, ".", names.tables[resolved.table], "\", ");
    if (isDefault)
    {
        text += "\"default_action\": true";
    }
    else
    {
        AppendJsonMatches(layout, resolved, text);
    }
    text += Concat(", \"action_name\": \"",
                   control,
                   ".",
                   names.actions[resolved.action],
                   "\", \"action_params\": {");
    for (size_t i = 0; i < resolved.entry->args.size(); ++i)
    {
        text += Concat(i == 0 ? "\"" : ", \"",
                       names.parameters[resolved.action][i],
                       "\": ",
                       FormatJsonValue(resolved.entry->args[i]));
    }
    return text + "}}";
}

std::string
FormatReplicas(const char* key, uint32_t id, const std::vector<Replica>& replicas)
{
    std::vector<std::string> items;
    items.reserve(replicas.size());
    for (const Replica& replica : replicas)
    {
        items.push_back(
            Concat("{\"egress_port\": ", replica.port, ", \"instance\": ", replica.rid, "}"));
    }
    return Concat("{\"", key, "\": ", id, ", \"replicas\": [", Join(items, ", "), "]}");
}

std::string
FormatJsonList(const char* key, const std::vector<std::string>& items)
{
    return Concat(",\n  \"",
                  key,
                  "\": [",
                  items.empty() ? "" : "\n    " + Join(items, ",\n    ") + "\n  ",
                  "]");
}

} // namespace

std::string
PrintTutorialsJson(const P4Layout& layout, const Entries& entries, const std::string& stem)
{
    std::vector<std::string> tables;
    for (const bool defaults : {true, false})
    {
        for (const P4Entry& entry :
             ResolveEntries(layout, defaults ? entries.defaults : entries.tables, defaults))
        {
            tables.push_back(FormatJsonEntry(layout, entry, defaults));
        }
    }
    std::vector<std::string> groups;
    groups.reserve(entries.multicastGroups.size());
    for (const MulticastGroup& group : entries.multicastGroups)
    {
        groups.push_back(FormatReplicas("multicast_group_id", group.id, group.replicas));
    }
    std::vector<std::string> sessions;
    for (const MirrorSession& session : entries.mirrorSessions)
    {
        std::vector<Replica> replicas;
        for (const MulticastGroup& group : entries.multicastGroups)
        {
            replicas = group.id == session.multicastGroup ? group.replicas : replicas;
        }
        if (session.port)
        {
            replicas.push_back({*session.port, 0});
        }
        sessions.push_back(FormatReplicas("clone_session_id", session.id, replicas));
    }
    const auto path = [&](const char* suffix) {
        return Document("build/" + stem + suffix).ToJson(false);
    };
    return Concat("{\n  \"target\": \"bmv2\",\n  \"p4info\": ",
                  path(".p4.p4info.txtpb"),
                  ",\n  \"bmv2_json\": ",
                  path(".json"),
                  FormatJsonList("table_entries", tables),
                  FormatJsonList("multicast_group_entries", groups),
                  FormatJsonList("clone_session_entries", sessions),
                  "\n}\n");
}

} // namespace ns3::innet

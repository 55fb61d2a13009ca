// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-bmv2-importer.h"
#include "pisa-exact-arithmetic.h"

#include "ns3/innet-text.h"
#include "ns3/pisa-expressions.h"

#include <algorithm>

namespace ns3::innet::pisa
{
namespace
{

bool
BranchesOnHit(const Document& table)
{
    const auto& members = table.At("next_tables").GetMembers();
    return std::any_of(members.begin(), members.end(), [](const auto& member) {
        return member.first == "__HIT__" || member.first == "__MISS__";
    });
}

/// @return the names of the nodes that may follow a table or a conditional; null for the end
std::vector<const Document*>
NextNames(const Document& node, bool isTable)
{
    if (!isTable)
    {
        return {node.Find("true_next"), node.Find("false_next")};
    }
    const Document& next = node.At("next_tables");
    if (BranchesOnHit(node))
    {
        return {next.Find("__HIT__"), next.Find("__MISS__")};
    }
    // One for each action, and the last for a miss with no default action, where that can be.
    std::vector<const Document*> names;
    for (const Document& action : node.GetItems("actions"))
    {
        names.push_back(next.Find(action.AsText()));
    }
    names.push_back(node.Has("default_entry") && !names.empty() ? names[0]
                                                                : node.Find("base_default_next"));
    return names;
}

/// p4c wraps each plain statement in a table with no key and a constant action.
bool
IsOnlyACall(const Document& table)
{
    return table.GetItems("key").empty() && table.Has("default_entry") &&
           table.At("default_entry").Get("action_entry_const", false).AsBool();
}

} // namespace

Block
Bmv2Importer::ReadControl(const Document& pipeline)
{
    if (!pipeline.GetItems("action_calls").empty())
    {
        Refuse(pipeline, "'action_calls'");
    }
    ReadProfiles(pipeline);
    std::vector<const Document*> nodes;
    Names names;
    for (const char* list : {"tables", "conditionals"})
    {
        for (const Document& node : pipeline.GetItems(list))
        {
            names[node.At("name").AsText()] = nodes.size();
            nodes.push_back(&node);
        }
    }
    const size_t tableCount = pipeline.GetItems("tables").size();
    const auto find = [&](const Document* name) -> Id {
        return name ? Lookup(names, *name, "table or conditional") : nodes.size();
    };
    std::vector<Table> tables;
    std::vector<std::vector<Id>> successors;
    for (const Document* node : nodes)
    {
        const bool isTable = successors.size() < tableCount;
        std::vector<Id>& next = successors.emplace_back();
        for (const Document* name : NextNames(*node, isTable))
        {
            next.push_back(find(name));
        }
        if (isTable)
        {
            tables.push_back(ReadTable(*node));
        }
        if (isTable && !IsOnlyACall(*node))
        {
            m_tables[tables.back().name] = m_program.tables.size();
            m_program.tables.push_back(tables.back());
        }
    }
    const auto write = [&](Id node, const FlowGraph::BranchMaker& branch, Block& out) {
        m_source = SourceOf(*nodes[node]);
        if (node < tableCount)
        {
            return WriteTable(*nodes[node], tables[node], successors[node], branch, out);
        }
        Statement choice =
            Make(StatementKind::IF, 0, {NonZero(ReadOperand(nodes[node]->At("expression")))});
        choice.body = branch(successors[node][0]);
        choice.otherwise = branch(successors[node][1]);
        out.push_back(std::move(choice));
    };
    return FlowGraph(successors, pipeline.Where())
        .Structure(find(pipeline.Find("init_table")), write);
}

void
Bmv2Importer::WriteTable(const Document& json,
                         const Table& table,
                         const std::vector<Id>& next,
                         const FlowGraph::BranchMaker& branch,
                         Block& out)
{
    if (IsOnlyACall(json))
    {
        const Action& action = m_program.actions[table.defaultAction];
        Statement call = Make(StatementKind::CALL, table.defaultAction);
        for (size_t i = 0; i < table.defaultArgs.size(); ++i)
        {
            call.args.push_back(Constant(table.defaultArgs[i], action.parameters[i].type));
        }
        out.push_back(std::move(call));
        const size_t position =
            std::find(table.actions.begin(), table.actions.end(), table.defaultAction) -
            table.actions.begin();
        const Block rest = branch(next[BranchesOnHit(json) ? 1 : position]);
        out.insert(out.end(), rest.begin(), rest.end());
        return;
    }
    Statement apply = Make(StatementKind::APPLY, m_tables.at(table.name));
    if (BranchesOnHit(json))
    {
        apply.body = branch(next[0]);
        apply.otherwise = branch(next[1]);
        out.push_back(std::move(apply));
        return;
    }
    // Actions that go on at the same node share a case.
    for (size_t i = 0; i < table.actions.size(); ++i)
    {
        if (next[i] == next.back() || std::find(next.begin(), next.end(), next[i]) !=
                                          next.begin() + static_cast<ptrdiff_t>(i))
        {
            continue;
        }
        Case shared{{}, branch(next[i])};
        for (size_t k = i; k < table.actions.size(); ++k)
        {
            if (next[k] == next[i])
            {
                shared.actions.push_back(table.actions[k]);
            }
        }
        apply.kind = StatementKind::SWITCH;
        apply.cases.push_back(std::move(shared));
    }
    apply.otherwise = branch(next.back());
    out.push_back(std::move(apply));
}

void
Bmv2Importer::ReadProfiles(const Document& pipeline)
{
    const auto read = [this](const Document& json, const char* nameKey) {
        ActionProfile profile;
        profile.name = json.At(nameKey).AsText();
        profile.size = json.At("max_size").AsUnsigned(UINT32_MAX);
        if (const Document* selector = json.Find("selector"))
        {
            profile.inputs = ReadHashInputs(selector->At("input"));
            profile.algorithm = ReadAlgorithm(selector->At("algo"));
        }
        m_profiles[profile.name] = m_program.profiles.size();
        m_program.profiles.push_back(std::move(profile));
    };
    for (const Document& json : pipeline.GetItems("action_profiles"))
    {
        read(json, "name");
    }
    // In the older form a table describes its own profile.
    for (const Document& table : pipeline.GetItems("tables"))
    {
        if (table.Has("act_prof_name") && !table.Has("action_profile"))
        {
            read(table, "act_prof_name");
        }
    }
}

Table
Bmv2Importer::ReadTable(const Document& json)
{
    m_source = {};
    Table table;
    table.name = json.At("name").AsText();
    table.source = m_source = SourceOf(json);
    table.size = json.Has("entries") && !json.Has("max_size")
                     ? json.GetItems("entries").size()
                     : json.At("max_size").AsUnsigned(UINT32_MAX);
    table.idleTimeout = json.Get("support_timeout", false).AsBool();
    for (const Document& key : json.GetItems("key"))
    {
        table.keys.push_back(ReadKey(key));
    }
    for (size_t i = 0; i < json.GetItems("actions").size(); ++i)
    {
        table.actions.push_back(ActionOf(
            json.Has("action_ids") ? json.At("action_ids").At(i)
                                   : FindIn("actions", "name", json.At("actions").At(i)).At("id")));
    }
    if (const Document* profile =
            json.Find(json.Has("action_profile") ? "action_profile" : "act_prof_name"))
    {
        table.profile = Lookup(m_profiles, *profile, "action profile");
    }
    if (const Document* call = json.Find("default_entry"))
    {
        table.defaultAction = ActionOf(call->At("action_id"));
        table.defaultArgs = ReadActionData(table.defaultAction, *call);
        table.defaultIsConst = call->Get("action_entry_const", false).AsBool();
    }
    for (const Document& entry : json.GetItems("entries"))
    {
        table.constEntries.push_back(ReadConstEntry(table, entry));
    }
    return table;
}

Key
Bmv2Importer::ReadKey(const Document& json)
{
    const std::string& type = json.At("match_type").AsText();
    const Document& target = json.At("target");
    Key key;
    key.value = ReadField(type == "valid" ? Document::List({target, "$valid$"}) : target);
    key.name = json.Get("name", ToString(m_program, key.value)).AsText();
    for (const MatchKind kind :
         {MatchKind::LPM, MatchKind::TERNARY, MatchKind::RANGE, MatchKind::OPTIONAL})
    {
        key.kind = type == ToString(kind) ? kind : key.kind;
    }
    if (key.kind == MatchKind::EXACT && type != "exact" && type != "valid")
    {
        Refuse(json, "the match kind " + Quote(type));
    }
    if (const Document* mask = json.Find("mask"))
    {
        key.value = key.value & Narrow(ReadNumber(*mask), key.value.type);
    }
    return key;
}

TableEntry
Bmv2Importer::ReadConstEntry(const Table& table, const Document& json) const
{
    const Document& call = json.At("action_entry");
    const Id action = ActionOf(call.At("action_id"));
    TableEntry entry{table.name, {}, m_program.actions[action].name, ReadActionData(action, call)};
    // In BMv2 the lowest number wins.
    entry.priority =
        NeedsPriority(table) ? -json.Get("priority", 0).AsInteger(INT32_MIN, UINT32_MAX) : 0;
    for (const Key& key : table.keys)
    {
        const Document& match = json.At("match_key").At(entry.keys.size());
        const auto bits = [&](const char* name) {
            const Document& value = match.At(name);
            return value.IsBool() ? Value(value.AsBool() ? 1 : 0)
                                  : Cast(ReadNumber(value), key.value.type.width).value;
        };
        if (match.Has("start"))
        {
            entry.keys.push_back(Match::Between(bits("start"), bits("end")));
        }
        else if (match.Has("prefix_length"))
        {
            entry.keys.push_back(
                Match::Prefix(bits("key"), match.At("prefix_length").AsUnsigned(MAX_WIDTH)));
        }
        else
        {
            entry.keys.push_back(match.Has("mask") ? Match::Masked(bits("key"), bits("mask"))
                                                   : bits("key"));
        }
    }
    return entry;
}

Id
Bmv2Importer::ActionOf(const Document& id) const
{
    return Lookup(m_actions, id, "action with the id");
}

std::vector<Value>
Bmv2Importer::ReadActionData(Id action, const Document& call) const
{
    std::vector<Value> args;
    for (const Parameter& parameter : m_program.actions[action].parameters)
    {
        args.push_back(
            Cast(ReadNumber(call.At("action_data").At(args.size())), parameter.type).value);
    }
    return args;
}

} // namespace ns3::innet::pisa

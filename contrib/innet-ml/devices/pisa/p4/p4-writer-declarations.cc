// SPDX-License-Identifier: GPL-2.0-only

#include "p4-entries.h"
#include "p4-writer.h"

#include "ns3/innet-text.h"
#include "ns3/pisa-architecture.h"
#include "ns3/pisa-entry-rules.h"
#include "ns3/pisa-rewrite.h"

#include <algorithm>

namespace ns3::innet
{

using namespace pisa;

namespace
{

/// core.p4 declares this many errors.
constexpr size_t STANDARD_ERRORS = 7;

std::string
FormatPattern(const Value& value, const Value& mask, uint32_t width)
{
    if (mask == Value(0))
    {
        return "_";
    }
    if (mask == Value::Ones(width))
    {
        return value.BitLength() > 10 ? value.ToHex() : value.ToString();
    }
    return MaskValue(value, mask).ToHex() + " &&& " + mask.ToHex();
}

std::string
FormatTuple(const std::vector<std::string>& items)
{
    return items.size() == 1 ? items[0] : "(" + Join(items, ", ") + ")";
}

/// @return whether @p key is written as a bool, which Tofino's compiler wants for validity
bool
IsBoolKey(const Key& key)
{
    return key.value.op == Op::IS_VALID;
}

} // namespace

void
P4Writer::WriteHeaderType(Id header)
{
    Gap();
    Open("header " + m_names.headerTypes[header]);
    for (const Id id : m_program.headers[header].fields)
    {
        const Field& field = m_program.fields[id];
        const std::string type =
            field.isVarbit ? Concat("varbit<", field.type.width, ">") : ToString(field.type);
        Line(AnnotationOf(id) + type + " " + m_names.fields[id] + ";");
    }
    Close();
}

void
P4Writer::WriteHeadersStruct()
{
    std::set<std::string> declared;
    std::vector<bool> inUnion(m_program.headers.size());
    for (Id id = 0; id < m_program.unions.size(); ++id)
    {
        const bool isNew = declared.insert(m_names.unionTypes[id]).second;
        if (isNew)
        {
            Gap();
            Open("header_union " + m_names.unionTypes[id]);
        }
        for (const Id member : m_program.unions[id].members)
        {
            inUnion[member] = true;
            if (isNew)
            {
                Line(m_names.headerTypes[member] + " " + m_names.headerMembers[member] + ";");
            }
        }
        if (isNew)
        {
            Close();
        }
    }
    Gap();
    Open("struct headers_t");
    for (Id id = 0; id < m_program.headers.size(); ++id)
    {
        if (!inUnion[id] && !m_names.headerMembers[id].empty())
        {
            Line(m_names.headerTypes[id] + " " + m_names.headerMembers[id] + ";");
        }
    }
    for (Id id = 0; id < m_program.unions.size(); ++id)
    {
        if (!m_names.unions[id].empty())
        {
            Line(m_names.unionTypes[id] + " " + m_names.unions[id] + ";");
        }
    }
    for (Id id = 0; id < m_program.stacks.size(); ++id)
    {
        const HeaderStack& stack = m_program.stacks[id];
        Line(Concat((stack.ofUnions ? m_names.unionTypes : m_names.headerTypes)[stack.elements[0]],
                    "[",
                    stack.elements.size(),
                    "] ",
                    m_names.stacks[id],
                    ";"));
    }
    Close();
}

void
P4Writer::WriteTypes()
{
    if (m_names.errors.size() > STANDARD_ERRORS && !IsTofino(m_program))
    {
        Gap();
        Line("error { " +
             Join({m_names.errors.begin() + STANDARD_ERRORS, m_names.errors.end()}, ", ") + " }");
    }
    std::set<std::string> declared;
    const Id intrinsics = CountIntrinsicHeaders(m_program.architecture);
    for (Id id = intrinsics; id < m_program.headers.size(); ++id)
    {
        if (!m_program.headers[id].isMetadata && declared.insert(m_names.headerTypes[id]).second)
        {
            WriteHeaderType(id);
        }
    }
    WriteHeadersStruct();
    Gap();
    Open("struct metadata_t");
    for (Id id = STANDARD_FIELD_COUNT; id < m_program.fields.size(); ++id)
    {
        const Field& field = m_program.fields[id];
        if (field.header >= intrinsics && m_program.headers[field.header].isMetadata)
        {
            Line(AnnotationOf(id) + ToString(field.type) + " " + m_names.fields[id] + ";");
        }
    }
    Close();
    for (Id id = 0; id < m_program.externs.size(); ++id)
    {
        if (m_program.externs[id].isDigest)
        {
            Gap();
            Open("struct " + m_names.digestTypes[id]);
            P4Scope scope(P4Scope::MEMBERS);
            for (const Parameter& input : m_program.externs[id].inputs)
            {
                Line(ToString(input.type) + " " + scope.Claim(input.name) + ";");
            }
            Close();
        }
    }
}

void
P4Writer::WriteValueSets()
{
    for (Id id = 0; id < m_program.valueSets.size(); ++id)
    {
        Line(Concat("value_set<bit<",
                    m_program.valueSets[id].type.width,
                    ">>(",
                    m_layout.valueSetSizes[id],
                    ") ",
                    m_names.valueSets[id],
                    ";"));
    }
}

void
P4Writer::WriteTransitions(const ParserState& state)
{
    const auto target = [&](const Transition& way) {
        return way.next == ACCEPT ? "accept" : m_names.states[way.next];
    };
    const auto fromSet = [](const Transition& way) { return way.valueSet != NONE; };
    if (state.keys.empty())
    {
        return Line("transition " +
                    (state.transitions.empty() ? "reject" : target(state.transitions[0])) + ";");
    }
    // A value set is compared with all keys as one.
    const bool joined = std::any_of(state.transitions.begin(), state.transitions.end(), fromSet);
    std::vector<std::string> keys;
    keys.reserve(state.keys.size());
    for (const Expr& key : state.keys)
    {
        keys.push_back(Cast(key, key.type.width));
    }
    Open("transition select(" + Join(keys, joined ? " ++ " : ", ") + ")");
    for (const Transition& way : state.transitions)
    {
        std::vector<std::string> patterns;
        patterns.reserve(way.values.size());
        for (size_t i = 0; i < way.values.size(); ++i)
        {
            patterns.push_back(
                FormatPattern(way.values[i], way.masks[i], state.keys[i].type.width));
        }
        if (joined && patterns.size() > 1)
        {
            RefuseFeature(m_layout, "a value set beside constants over several keys", state.source);
        }
        const std::string label = patterns.empty() ? "default" : FormatTuple(patterns);
        Line((fromSet(way) ? m_names.valueSets[way.valueSet] : label) + ": " + target(way) + ";");
    }
    Close();
}

void
P4Writer::WriteStates(Id first, Id end)
{
    if (first == end)
    {
        Open("state start");
        Line("transition accept;");
        Close();
    }
    for (Id id = first; id < end; ++id)
    {
        Gap();
        Open("state " + m_names.states[id]);
        WriteBlock(m_program.parser[id].body);
        WriteTransitions(m_program.parser[id]);
        Close();
    }
}

void
P4Writer::WriteAction(Id action, Id table)
{
    std::vector<std::string> parameters;
    for (size_t i = 0; i < m_program.actions[action].parameters.size(); ++i)
    {
        const uint32_t width = m_program.actions[action].parameters[i].type.width;
        parameters.push_back(ToString(Type(width)) + " " + m_names.parameters[action][i]);
    }
    Gap();
    Open("action " + m_names.actions[action] + "(" + Join(parameters, ", ") + ")");
    m_action = action;
    if (table != NONE)
    {
        WriteDirectCalls(table);
    }
    WriteBlock(m_program.actions[action].body);
    Close();
}

std::string
P4Writer::Arguments(Id action, const std::vector<pisa::Value>& args) const
{
    std::vector<std::string> texts;
    texts.reserve(args.size());
    for (const pisa::Value& arg : args)
    {
        texts.push_back(arg.ToString());
    }
    return m_names.actions[action] + "(" + Join(texts, ", ") + ")";
}

void
P4Writer::WriteKeys(Id id)
{
    const Table& table = m_program.tables[id];
    const std::vector<Expr> inputs =
        table.profile == NONE ? std::vector<Expr>() : m_program.profiles[table.profile].inputs;
    if (table.keys.empty() && inputs.empty())
    {
        return;
    }
    Open("key =");
    for (size_t i = 0; i < table.keys.size(); ++i)
    {
        const Key& key = table.keys[i];
        const std::string value =
            IsBoolKey(key) ? Condition(key.value) : Cast(key.value, key.value.type.width);
        Line(Concat(value,
                    ": ",
                    ToString(key.kind == MatchKind::OPTIONAL ? MatchKind::TERNARY : key.kind),
                    IsPlainKey(key) ? "" : " @name(\"" + m_names.keys[id][i] + "\")",
                    ";"));
    }
    for (size_t i = 0; i < inputs.size(); ++i)
    {
        Line(Concat(Typed(inputs[i]),
                    ": selector",
                    inputs[i].op == Op::FIELD ? "" : Concat(" @name(\"selector_", i, "\")"),
                    ";"));
    }
    Close();
}

void
P4Writer::WriteConstEntries(const Table& table)
{
    std::vector<const TableEntry*> entries;
    entries.reserve(table.constEntries.size());
    for (const TableEntry& entry : table.constEntries)
    {
        entries.push_back(&entry);
    }
    SortByPrecedence(table, entries);
    Open(table.entriesAreInitial ? "entries =" : "const entries =");
    for (const TableEntry* entry : entries)
    {
        std::vector<std::string> patterns;
        for (size_t i = 0; i < table.keys.size(); ++i)
        {
            const Match& match = entry->keys[i];
            const uint32_t width = table.keys[i].value.type.width;
            std::string pattern = match.form == Match::BETWEEN
                                      ? match.value.ToString() + " .. " + match.second.ToString()
                                      : FormatPattern(match.value, match.Mask(width), width);
            if (IsBoolKey(table.keys[i]) && pattern.size() == 1 && pattern != "_")
            {
                pattern = pattern == "1" ? "true" : "false";
            }
            patterns.push_back(pattern);
        }
        const Id action =
            table.actions[CheckActionCall(m_program, table, entry->action, entry->args)];
        Line(FormatTuple(patterns) + ": " + Arguments(action, entry->args) + ";");
    }
    Close();
}

void
P4Writer::WriteTable(Id id)
{
    const Table& table = m_program.tables[id];
    m_source = table.source;
    Gap();
    Open("table " + m_names.tables[id]);
    WriteKeys(id);
    Open("actions =");
    for (const Id action : table.actions)
    {
        Line(m_names.actions[action] + ";");
    }
    Close();
    if (table.defaultAction != NONE)
    {
        Line("default_action = " + Arguments(table.defaultAction, table.defaultArgs) + ";");
    }
    if (!table.constEntries.empty())
    {
        WriteConstEntries(table);
    }
    if (table.idleTimeout)
    {
        Line(IsTofino(m_program) ? "idle_timeout = true;" : "support_timeout = true;");
    }
    if (table.profile != NONE)
    {
        Line("implementation = " + ImplementationOf(table.profile) + ";");
    }
    for (const Id counter : m_control->counters)
    {
        if (m_program.counters[counter].table == id)
        {
            Line("counters = " + m_names.counters[counter] + ";");
        }
    }
    for (const Id meter : m_control->meters)
    {
        if (m_program.meters[meter].table == id)
        {
            Line("meters = " + m_names.meters[meter] + ";");
        }
    }
    // For BMv2, p4c takes the size from constant entries, and warns of any other.
    if (!table.keys.empty() && (table.constEntries.empty() || IsTofino(m_program)))
    {
        Line(Concat("size = ", std::max<size_t>({table.size, table.constEntries.size(), 1}), ";"));
    }
    Close();
}

void
P4Writer::WriteActionsAndTables()
{
    std::vector<Id> tableOf(m_program.actions.size(), NONE);
    for (const Id table : m_control->tables)
    {
        for (const Id action : m_program.tables[table].actions)
        {
            tableOf[action] = table;
        }
    }
    for (const Id action : m_control->actions)
    {
        WriteAction(action, tableOf[action]);
    }
    for (const Id table : m_control->tables)
    {
        WriteTable(table);
    }
}

} // namespace ns3::innet

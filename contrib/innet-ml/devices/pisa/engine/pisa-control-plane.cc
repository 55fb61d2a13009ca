// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-engine.h"
#include "pisa-pipeline.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"
#include "ns3/pisa-entry-rules.h"

#include <algorithm>

namespace ns3::innet::pisa
{
namespace
{

/// Calls @p add on each item, and puts the item's origin before the message of an error.
template <typename Item, typename Result>
void
LoadEach(Engine& engine, const std::vector<Item>& items, Result (Engine::*add)(const Item&))
{
    for (const Item& item : items)
    {
        try
        {
            (engine.*add)(item);
        }
        catch (const InputError& error)
        {
            throw InputError(Concat(item.origin, item.origin.empty() ? "" : ": ", error.what()));
        }
    }
}

void
CheckBelow(uint64_t number, uint64_t count, const char* noun, const std::string& owner)
{
    if (number >= count)
    {
        throw InputError(Concat(owner, " has no ", noun, " ", number, ": it has ", count));
    }
}

void
CheckPort(uint32_t port)
{
    CheckBelow(port, DROP_PORT, "port", "a switch");
}

/// @return what @p entry tells a table to do; a member or group that it names must exist
ActionData
Encode(const Pipeline& pipeline, Id id, const TableEntry& entry)
{
    const Table& table = pipeline.program->tables[id];
    ActionData data = EncodeAction(*pipeline.program, table, entry);
    const bool isMember = data[0] == CHOOSE_MEMBER;
    if (data[0] >= CHOOSE_MEMBER &&
        (isMember ? pipeline.store.tables[id].members.count(data[1])
                  : pipeline.store.groups[table.profile].count(data[1])) == 0)
    {
        throw InputError(Concat("table ",
                                Quote(table.name),
                                " has no ",
                                isMember ? "member " : "group ",
                                data[1]));
    }
    return data;
}

/// Gives a new entry's direct counters or meters a fresh start, since handles are used again.
template <typename Array, typename Cell>
void
ResetDirect(const std::vector<Array>& arrays,
            std::vector<std::vector<Cell>>& cells,
            Id table,
            Id handle)
{
    for (Id id = 0; id < arrays.size(); ++id)
    {
        if (arrays[id].table == table && handle < cells[id].size())
        {
            cells[id][handle] = {};
        }
    }
}

/// @return the id of the table of @p entry, whose entries must not be part of the program
Id
RequireOpenTable(const Program& program, const TableEntry& entry)
{
    const Id id = RequireName(program.tables, entry.table, "table");
    if (!program.tables[id].constEntries.empty())
    {
        throw InputError(
            "table " + Quote(entry.table) +
            " has constant entries, so a switch lets none be added, changed or deleted");
    }
    return id;
}

Id
PutEntry(Pipeline& pipeline, const TableEntry& entry, bool mayReplace)
{
    const Id id = RequireOpenTable(*pipeline.program, entry);
    const Table& table = pipeline.program->tables[id];
    CheckEntry(*pipeline.program, table, entry);
    const ActionData data = Encode(pipeline, id, entry);
    MatchTable& entries = pipeline.store.tables[id].entries;
    Id handle = entries.Find(entry);
    if (handle != NONE && !mayReplace)
    {
        throw InputError(Concat("table ", Quote(table.name), " already has an entry for that key"));
    }
    if (handle == NONE)
    {
        if (entries.GetCount() >= table.size)
        {
            throw InputError(
                Concat("table ", Quote(table.name), " is full at ", table.size, " entries"));
        }
        handle = entries.Insert(entry);
        ResetDirect(pipeline.program->counters, pipeline.store.counters, id, handle);
        ResetDirect(pipeline.program->meters, pipeline.store.meters, id, handle);
    }
    entries.SetData(handle, data);
    return handle;
}

/// @return where one value of register @p id is kept
uint8_t*
Locate(const Pipeline& pipeline, Id id, uint32_t index, const RegisterPart& part)
{
    const Register& reg = pipeline.program->registers[id];
    const RegisterStore& store = pipeline.store.registers[id];
    const std::string owner = "register " + Quote(reg.name);
    CheckBelow(index, reg.size, "cell", owner);
    CheckBelow(part.lane, reg.type.lanes, "lane", owner);
    CheckBelow(part.high ? 1 : 0, reg.paired ? 2 : 1, "half", owner);
    CheckBelow(part.pipe, pipeline.store.pipes, "pipe", "the switch");
    return store.cells.get() + part.pipe * store.pipeBytes + size_t{index} * store.cellBytes +
           (part.high ? store.cellBytes / 2 : 0) + size_t{4} * part.lane;
}

/// @return the bytes of one value of a register of @p type
size_t
ValueBytes(const Type& type)
{
    return type.lanes > 1 ? 4 : BytesOf(type);
}

} // namespace

void
Engine::Load(const Entries& entries)
{
    LoadEach(*this, entries.members, &Engine::SetMember);
    LoadEach(*this, entries.groups, &Engine::SetGroup);
    LoadEach(*this, entries.tables, &Engine::AddEntry);
    LoadEach(*this, entries.defaults, &Engine::SetDefault);
    LoadEach(*this, entries.registers, &Engine::WriteRegister);
    LoadEach(*this, entries.meters, &Engine::SetMeterRates);
    LoadEach(*this, entries.valueSets, &Engine::AddToValueSet);
    for (const MulticastGroup& group : entries.multicastGroups)
    {
        SetMulticastGroup(group);
    }
    for (const MirrorSession& session : entries.mirrorSessions)
    {
        SetMirrorSession(session);
    }
    for (const uint32_t port : entries.loopbackPorts)
    {
        AddLoopbackPort(port);
    }
}

uint32_t
Engine::AddEntry(const TableEntry& entry)
{
    return PutEntry(*m_pipeline, entry, false);
}

uint32_t
Engine::SetEntry(const TableEntry& entry)
{
    return PutEntry(*m_pipeline, entry, true);
}

bool
Engine::DeleteEntry(const TableEntry& entry)
{
    const Id id = RequireOpenTable(*GetProgram(), entry);
    CheckMatches(GetProgram()->tables[id], entry.keys);
    return m_pipeline->store.tables[id].entries.Erase(entry);
}

void
Engine::SetDefault(const TableEntry& entry)
{
    const Id id = RequireName(GetProgram()->tables, entry.table, "table");
    if (GetProgram()->tables[id].defaultIsConst)
    {
        throw InputError("the default action of table " + Quote(entry.table) +
                         " is constant, so a switch does not let it be set");
    }
    m_pipeline->store.tables[id].onMiss = Encode(*m_pipeline, id, entry);
}

uint32_t
Engine::CountEntries(const std::string& table) const
{
    return m_pipeline->store.tables[RequireName(GetProgram()->tables, table, "table")]
        .entries.GetCount();
}

void
Engine::SetMember(const ProfileMember& member)
{
    const Program& program = *GetProgram();
    const Id profile = RequireName(program.profiles, member.profile, "action profile");
    for (Id id = 0; id < program.tables.size(); ++id)
    {
        const Table& table = program.tables[id];
        if (table.profile == profile)
        {
            ActionData data =
                EncodeAction(program, table, {table.name, {}, member.action, member.args});
            m_pipeline->store.tables[id].members[member.id] = std::move(data);
        }
    }
}

void
Engine::SetGroup(const ProfileGroup& group)
{
    const Program& program = *GetProgram();
    const Id profile = RequireName(program.profiles, group.profile, "action profile");
    if (program.profiles[profile].inputs.empty())
    {
        throw InputError("action profile " + Quote(group.profile) +
                         " has no selector, so no groups");
    }
    for (Id id = 0; id < program.tables.size(); ++id)
    {
        for (size_t i = 0; program.tables[id].profile == profile && i < group.members.size(); ++i)
        {
            Encode(*m_pipeline, id, {"", {}, "", {}, 0, group.members[i]});
        }
    }
    std::vector<uint32_t>& members = m_pipeline->store.groups[profile][group.id];
    members = group.members;
    std::sort(members.begin(), members.end());
}

void
Engine::SetMulticastGroup(const MulticastGroup& group)
{
    if (group.id == 0)
    {
        throw InputError("multicast groups are numbered from 1");
    }
    for (const Replica& replica : group.replicas)
    {
        CheckPort(replica.port);
    }
    auto& groups = m_pipeline->store.multicast;
    groups.resize(std::max<size_t>(groups.size(), group.id + 1));
    groups[group.id] = group.replicas;
}

void
Engine::SetMirrorSession(const MirrorSession& session)
{
    CheckPort(session.port.value_or(0));
    m_pipeline->store.mirrors[session.id] = session;
}

void
Engine::SetMeterRates(const MeterRates& rates)
{
    const Program& program = *GetProgram();
    const Id id = RequireName(program.meters, rates.meter, "meter");
    const Meter& meter = program.meters[id];
    const uint32_t size = meter.table == NONE
                              ? meter.size
                              : m_pipeline->store.tables[meter.table].entries.GetHandles();
    if (rates.index)
    {
        CheckBelow(*rates.index, size, "cell", "meter " + Quote(meter.name));
    }
    if (!(rates.committedRate >= 0 && rates.committedRate <= rates.peakRate))
    {
        throw InputError("meter " + Quote(meter.name) +
                         ": the committed rate must lie between 0 and the peak rate");
    }
    const uint32_t end = rates.index ? *rates.index + 1 : size;
    std::vector<MeterCell>& cells = m_pipeline->store.meters[id];
    cells.resize(std::max<size_t>(cells.size(), end));
    for (uint32_t i = rates.index.value_or(0); i < end; ++i)
    {
        cells[i].Configure(rates);
    }
}

void
Engine::AddToValueSet(const ValueSetMember& member)
{
    const Id id = RequireName(GetProgram()->valueSets, member.set, "value set");
    CheckFits(member.value, GetProgram()->valueSets[id].type.width, member.set);
    m_pipeline->store.valueSets[id].insert(member.value.Word());
}

void
Engine::AddLoopbackPort(uint32_t port)
{
    CheckPort(port);
    m_pipeline->store.loopback[port] = true;
}

bool
Engine::IsLoopbackPort(uint32_t port) const
{
    return port < DROP_PORT && m_pipeline->store.loopback[port];
}

Value
Engine::ReadRegister(const std::string& name, uint32_t index, RegisterPart part) const
{
    const Id id = RequireName(GetProgram()->registers, name, "register");
    const Type& type = GetProgram()->registers[id].type;
    std::vector<uint64_t> words(WordsOf(type.width));
    std::memcpy(words.data(), Locate(*m_pipeline, id, index, part), ValueBytes(type));
    return Value::FromWords(words);
}

void
Engine::WriteRegister(const RegisterValue& value)
{
    const Id id = RequireName(GetProgram()->registers, value.reg, "register");
    const Type& type = GetProgram()->registers[id].type;
    CheckFits(value.value, type.width, value.reg);
    std::vector<uint64_t> words(WordsOf(type.width));
    for (size_t i = 0; i < words.size(); ++i)
    {
        words[i] = value.value.Word(i);
    }
    for (uint32_t pipe = 0; pipe < GetPipes(); ++pipe)
    {
        std::memcpy(Locate(*m_pipeline, id, value.index, {pipe, value.lane, value.high}),
                    words.data(),
                    ValueBytes(type));
    }
}

void
Engine::ResetRegister(const std::string& name)
{
    const RegisterStore& store =
        m_pipeline->store.registers[RequireName(GetProgram()->registers, name, "register")];
    std::memset(store.cells.get(), 0, store.pipeBytes * GetPipes());
}

CounterValue
Engine::ReadCounter(const std::string& name, uint32_t index) const
{
    const Id id = RequireName(GetProgram()->counters, name, "counter");
    if (const Counter& counter = GetProgram()->counters[id]; counter.table == NONE)
    {
        CheckBelow(index, counter.size, "cell", "counter " + Quote(name));
    }
    const std::vector<CounterValue>& counts = m_pipeline->store.counters[id];
    return index < counts.size() ? counts[index] : CounterValue{};
}

} // namespace ns3::innet::pisa

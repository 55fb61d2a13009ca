// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-engine.h"
#include "pisa-pipeline.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"
#include "ns3/pisa-architecture.h"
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

/// Gives all that belongs to a new entry a fresh start, since handles are used again.
void
ResetDirect(Pipeline& pipeline, Id table, Id handle)
{
    const Program& program = *pipeline.program;
    Store& store = pipeline.store;
    const auto reset = [handle](auto& cells, size_t copies) {
        for (size_t i = handle * copies; i < std::min((handle + 1) * copies, cells.size()); ++i)
        {
            cells[i] = {};
        }
    };
    reset(store.tables[table].lastHits, 1);
    for (Id id = 0; id < program.counters.size(); ++id)
    {
        reset(store.counters[id], program.counters[id].table == table ? 1 : 0);
    }
    for (Id id = 0; id < program.meters.size(); ++id)
    {
        const size_t copies = IsTofino(program) ? store.pipes : 1;
        reset(store.meters[id], program.meters[id].table == table ? copies : 0);
    }
    for (Id id = 0; id < program.registers.size(); ++id)
    {
        if (program.registers[id].table == table)
        {
            ResetCells(program.registers[id], store.registers[id], store.pipes, handle, 1);
        }
    }
}

/// @return the branches of a TNA group, with a node for each run of replicas that have one rid
std::vector<MulticastBranch>
BranchesOf(const MulticastGroup& group)
{
    std::vector<MulticastBranch> branches;
    for (const Replica& replica : group.replicas)
    {
        if (branches.empty() || branches.back().nodes[0].rid != replica.rid)
        {
            branches.push_back({{MulticastNode{replica.rid}}});
        }
        branches.back().nodes[0].ports.push_back(replica.port);
    }
    for (const MulticastBranch& branch : group.branches)
    {
        if (branch.nodes.empty() || branch.nodes.size() > 32)
        {
            throw InputError(
                Concat("a branch of multicast group ", group.id, " needs 1 to 32 nodes"));
        }
        branches.push_back(branch);
        for (MulticastNode& node : branches.back().nodes)
        {
            std::for_each(node.ports.begin(), node.ports.end(), CheckPort);
            node.lags.erase(
                std::remove(node.lags.begin(), node.lags.end(), std::vector<uint32_t>()),
                node.lags.end());
            for (std::vector<uint32_t>& lag : node.lags)
            {
                std::for_each(lag.begin(), lag.end(), CheckPort);
                std::sort(lag.begin(), lag.end());
            }
        }
    }
    return branches;
}

void
RequireTofino(const Program& program, bool isNeeded, const char* what)
{
    if (isNeeded && !IsTofino(program))
    {
        throw InputError(Concat("only a program for TNA or T2NA has ", what));
    }
}

/// @return the set of @p member, and its mask, after checking it
std::pair<Id, uint64_t>
CheckValueSetMember(const Program& program, const ValueSetMember& member)
{
    const Id id = RequireName(program.valueSets, member.set, "value set");
    const uint32_t width = program.valueSets[id].type.width;
    const Value mask = member.mask.value_or(LowMask(width));
    CheckFits(std::max(member.value, mask), width, member.set);
    return {id, mask.Word()};
}

/// @return the id of the table of @p entry, whose entries must not be part of the program
Id
RequireOpenTable(const Program& program, const TableEntry& entry)
{
    const Id id = RequireName(program.tables, entry.table, "table");
    if (!program.tables[id].constEntries.empty() && !program.tables[id].entriesAreInitial)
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
        ResetDirect(pipeline, id, handle);
    }
    entries.SetData(handle, data);
    return handle;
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
    LoadEach(*this, entries.registerParams, &Engine::SetRegisterParam);
    for (const PortExclusion& exclusion : entries.exclusions)
    {
        SetExclusion(exclusion);
    }
    if (entries.cpuPort)
    {
        SetCpuPort(*entries.cpuPort);
    }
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
    const Table& table = GetProgram()->tables[id];
    ActionData data = Encode(*m_pipeline, id, entry);
    if (data[0] < table.actions.size() &&
        std::count(table.tableOnly.begin(), table.tableOnly.end(), table.actions[data[0]]) != 0)
    {
        throw InputError(Concat("action ",
                                Quote(entry.action),
                                " cannot be the default of table ",
                                Quote(table.name)));
    }
    m_pipeline->store.tables[id].onMiss = std::move(data);
}

std::optional<uint32_t>
Engine::FindEntry(const TableEntry& entry) const
{
    const Id id = RequireName(GetProgram()->tables, entry.table, "table");
    CheckMatches(GetProgram()->tables[id], entry.keys);
    const Id handle = m_pipeline->store.tables[id].entries.Find(entry);
    return handle == NONE ? std::nullopt : std::optional(handle);
}

std::optional<Picoseconds>
Engine::GetLastHit(const std::string& table, uint32_t handle) const
{
    const Id id = RequireName(GetProgram()->tables, table, "table");
    if (!GetProgram()->tables[id].idleTimeout)
    {
        throw InputError("table " + Quote(table) + " has no idle timeout");
    }
    const auto& hits = m_pipeline->store.tables[id].lastHits;
    return handle < hits.size() ? hits[handle] : std::nullopt;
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
Engine::DeleteMember(const std::string& profile, uint32_t id)
{
    const Program& program = *GetProgram();
    const Id owner = RequireName(program.profiles, profile, "action profile");
    for (const auto& [group, members] : m_pipeline->store.groups[owner])
    {
        if (std::binary_search(members.begin(), members.end(), id))
        {
            throw InputError(Concat("member ", id, " of ", Quote(profile), " is in group ", group));
        }
    }
    for (Id table = 0; table < program.tables.size(); ++table)
    {
        if (program.tables[table].profile == owner)
        {
            m_pipeline->store.tables[table].members.erase(id);
        }
    }
}

void
Engine::DeleteGroup(const std::string& profile, uint32_t id)
{
    m_pipeline->store.groups[RequireName(GetProgram()->profiles, profile, "action profile")].erase(
        id);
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
    RequireTofino(*GetProgram(), !group.branches.empty(), "branches in its multicast groups");
    if (IsTofino(*GetProgram()))
    {
        auto& branches = m_pipeline->store.branches;
        branches.resize(std::max<size_t>(branches.size(), group.id + 1));
        branches[group.id] = std::make_shared<std::vector<MulticastBranch>>(BranchesOf(group));
        return;
    }
    auto& groups = m_pipeline->store.multicast;
    groups.resize(std::max<size_t>(groups.size(), group.id + 1));
    groups[group.id] = group.replicas;
}

void
Engine::SetMirrorSession(const MirrorSession& session)
{
    CheckPort(session.port.value_or(0));
    RequireTofino(*GetProgram(),
                  session.maxBytes != 0 || !session.fromIngress || !session.fromEgress ||
                      session.queue != 0 || session.secondGroup != 0,
                  "mirror sessions with a length, a direction, a queue or a second group");
    if (IsTofino(*GetProgram()))
    {
        const ArchitectureTraits& traits = TraitsOf(GetProgram()->architecture);
        CheckBelow(session.id, traits.mirrorSessions, "mirror session", "the chip");
        CheckBelow(session.queue, traits.queues, "queue", "a port");
    }
    m_pipeline->store.mirrors[session.id] = session;
}

void
Engine::DeleteMirrorSession(uint32_t id)
{
    m_pipeline->store.mirrors.erase(id);
}

void
Engine::SetExclusion(const PortExclusion& exclusion)
{
    RequireTofino(*GetProgram(), true, "ports that multicast excludes");
    std::bitset<DROP_PORT + 1> ports;
    for (const uint32_t port : exclusion.ports)
    {
        CheckPort(port);
        ports[port] = true;
    }
    m_pipeline->store.exclusions[exclusion.id] = ports;
}

void
Engine::SetCpuPort(uint32_t port)
{
    CheckPort(port);
    m_pipeline->store.cpuPort = port;
}

void
Engine::AddToValueSet(const ValueSetMember& member)
{
    const auto [id, mask] = CheckValueSetMember(*GetProgram(), member);
    m_pipeline->store.valueSets[id].byMask[mask].insert(member.value.Word() & mask);
}

void
Engine::RemoveFromValueSet(const ValueSetMember& member)
{
    const auto [id, mask] = CheckValueSetMember(*GetProgram(), member);
    m_pipeline->store.valueSets[id].byMask[mask].erase(member.value.Word() & mask);
}

void
Engine::AddLoopbackPort(uint32_t port)
{
    CheckPort(port);
    m_pipeline->store.loopback[port] = true;
}

void
Engine::RemoveLoopbackPort(uint32_t port)
{
    CheckPort(port);
    m_pipeline->store.loopback[port] = false;
}

bool
Engine::IsLoopbackPort(uint32_t port) const
{
    return port < DROP_PORT && m_pipeline->store.loopback[port];
}

} // namespace ns3::innet::pisa

// SPDX-License-Identifier: GPL-2.0-only

#include "p4-control-operations.h"

#include "ns3/innet-clock.h"
#include "ns3/innet-error.h"
#include "ns3/innet-text.h"
#include "ns3/pisa-entry-rules.h"
#include "ns3/pisa-json.h"

namespace ns3::innet
{

Document
DescribeValue(const pisa::Value& value)
{
    return value.BitLength() <= 64 ? Document(value.Word()) : Document(value.ToHex());
}

ControlledEngine::ControlledEngine(pisa::Engine& engine)
    : m_engine(engine)
{
}

ControlledEngine::ControlledEngine(PisaSwitch& device, ControlClock& clock, IdleCallback onIdle)
    : m_engine(device.GetEngine()),
      m_device(&device),
      m_clock(&clock),
      m_onIdle(std::move(onIdle))
{
}

Document
ControlledEngine::Execute(const Document& operation)
{
    const std::string& what = operation.At("do").AsText();
    if (what == "add" || what == "set" || what == "modify")
    {
        Write(what, operation);
    }
    else if (what == "delete")
    {
        Delete(pisa::ReadEntries(operation.At("entries")));
    }
    else if (what == "reset_register")
    {
        m_engine.ResetRegister(operation.At("name").AsText());
    }
    else if (what == "read_register")
    {
        return ReadRegister(operation);
    }
    else if (what == "read_counter" || what == "write_counter")
    {
        return AccessCounter(operation, what == "write_counter");
    }
    else if (what == "read_hit")
    {
        const auto hit = m_engine.GetLastHit(operation.At("name").AsText(), FindCell(operation));
        return hit ? Document(*hit) : Document();
    }
    return {}; // "read_entries" takes its time here, but the controller has the list
}

uint32_t
ControlledEngine::Require(const pisa::TableEntry& entry) const
{
    const std::optional<uint32_t> handle = m_engine.FindEntry(entry);
    return handle ? *handle
                  : throw InputError("table " + Quote(entry.table) + " has no entry for that key");
}

uint32_t
ControlledEngine::FindCell(const Document& operation) const
{
    const Document* owner = operation.Find("of");
    return owner != nullptr ? Require(pisa::ReadEntries(*owner).tables.at(0))
                            : operation.At("first").AsUnsigned(UINT32_MAX);
}

void
ControlledEngine::Write(const std::string& how, const Document& operation)
{
    pisa::Entries entries = pisa::ReadEntries(operation.At("entries"));
    for (const pisa::TableEntry& entry : std::exchange(entries.tables, {}))
    {
        if (how == "modify")
        {
            Require(entry);
        }
        how == "add" ? m_engine.AddEntry(entry) : m_engine.SetEntry(entry);
        Watch(entry);
    }
    if (operation.Has("of"))
    {
        const uint32_t cell = FindCell(operation);
        for (pisa::RegisterValue& value : entries.registers)
        {
            value.index = cell;
        }
        for (pisa::MeterRates& rates : entries.meters)
        {
            rates.index = cell;
        }
    }
    m_engine.Load(entries);
    for (size_t i = 0; m_device != nullptr && i < entries.queuePriorities.size(); ++i)
    {
        m_device->SetQueuePriority(entries.queuePriorities[i]);
    }
}

void
ControlledEngine::Delete(const pisa::Entries& entries)
{
    for (const pisa::TableEntry& entry : entries.tables)
    {
        const uint32_t handle = Require(entry);
        m_engine.DeleteEntry(entry);
        Forget({entry.table, handle});
    }
    for (const pisa::ProfileGroup& group : entries.groups)
    {
        m_engine.DeleteGroup(group.profile, group.id);
    }
    for (const pisa::ProfileMember& member : entries.members)
    {
        m_engine.DeleteMember(member.profile, member.id);
    }
    for (const pisa::MulticastGroup& group : entries.multicastGroups)
    {
        m_engine.SetMulticastGroup({group.id, {}});
    }
    for (const pisa::PortExclusion& exclusion : entries.exclusions)
    {
        m_engine.SetExclusion({exclusion.id, {}});
    }
    for (const pisa::MirrorSession& session : entries.mirrorSessions)
    {
        m_engine.DeleteMirrorSession(session.id);
    }
    for (const pisa::ValueSetMember& member : entries.valueSets)
    {
        m_engine.RemoveFromValueSet(member);
    }
    for (const uint32_t port : entries.loopbackPorts)
    {
        m_engine.RemoveLoopbackPort(port);
    }
}

Document
ControlledEngine::ReadRegister(const Document& operation) const
{
    const auto& registers = m_engine.GetProgram()->registers;
    const std::string& name = operation.At("name").AsText();
    const pisa::Register& reg = registers[pisa::RequireName(registers, name, "register")];
    const uint32_t halves = reg.paired ? 2 : 1;
    const uint32_t first = FindCell(operation);
    const uint64_t count = operation.At("count").AsUnsigned();
    Document values = Document::List(); // by cell, pipe, lane and half
    for (uint32_t cell = 0; cell < count; ++cell)
    {
        for (uint32_t i = 0; i < m_engine.GetPipes() * reg.type.lanes * halves; ++i)
        {
            const uint32_t lane = i / halves;
            const pisa::RegisterPart part{lane / reg.type.lanes,
                                          lane % reg.type.lanes,
                                          i % halves == 1};
            values.Append(DescribeValue(m_engine.ReadRegister(name, first + cell, part)));
        }
    }
    return values;
}

Document
ControlledEngine::AccessCounter(const Document& operation, bool writes)
{
    const std::string& name = operation.At("name").AsText();
    const uint32_t first = FindCell(operation);
    const uint64_t count = operation.At("count").AsUnsigned();
    Document counts = Document::List();
    for (uint32_t cell = 0; cell < count; ++cell)
    {
        if (writes)
        {
            const Document& value = operation.At("value");
            m_engine.WriteCounter(name,
                                  first + cell,
                                  {value.At(size_t{0}).AsUnsigned(), value.At(1).AsUnsigned()});
            continue;
        }
        const pisa::CounterValue value = m_engine.ReadCounter(name, first + cell);
        counts.Append(Document::List({value.packets, value.bytes}));
    }
    return counts;
}

void
ControlledEngine::Watch(const pisa::TableEntry& entry)
{
    if (m_clock == nullptr || (entry.ttl == 0 && m_watched.empty()))
    {
        return;
    }
    const EntryId id{entry.table, Require(entry)};
    Forget(id);
    if (entry.ttl > 0)
    {
        m_watched[id] = {entry, NowPicoseconds(), -1, {}};
        Look(id);
    }
}

void
ControlledEngine::Forget(const EntryId& id)
{
    if (const auto watched = m_watched.extract(id))
    {
        m_clock->Cancel(watched.mapped().ticket);
    }
}

Picoseconds
ControlledEngine::GetLastUse(const EntryId& id, const Watched& watched) const
{
    return std::max(watched.since, m_engine.GetLastHit(id.first, id.second).value_or(0));
}

void
ControlledEngine::Look(const EntryId& id)
{
    Watched& watched = m_watched.at(id);
    const Picoseconds used = GetLastUse(id, watched);
    const Picoseconds now = NowPicoseconds();
    const bool isIdle = used + watched.entry.ttl <= now;
    if (isIdle && std::exchange(watched.toldOf, used) != used)
    {
        m_onIdle(watched.entry);
    }
    watched.ticket =
        m_clock->SetTimer((isIdle ? now : used) + watched.entry.ttl, [this, id] { Look(id); });
}

Picoseconds
ControlledEngine::FindLastTimeout() const
{
    Picoseconds last = 0;
    for (const auto& [id, watched] : m_watched)
    {
        const Picoseconds used = GetLastUse(id, watched);
        last = used == watched.toldOf ? last : std::max(last, used + watched.entry.ttl);
    }
    return last;
}

} // namespace ns3::innet

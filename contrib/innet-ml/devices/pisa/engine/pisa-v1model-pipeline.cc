// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-v1model-pipeline.h"

#include "ns3/innet-footprint.h"
#include "ns3/innet-text.h"

#include <algorithm>
#include <utility>

namespace ns3::innet::pisa
{
namespace
{

uint64_t
Microseconds(Picoseconds time, uint32_t width)
{
    return static_cast<uint64_t>(time) / 1000000 & LowMask(width);
}

/// Payloads from this size on are offered to EngineHost::AllocateHeaders.
constexpr uint32_t LONG_PAYLOAD = 64;

// Lines of the trace are made apart, or each packet would pay for their room on the stack.
[[gnu::noinline, gnu::cold]] void
TraceIngress(const Machine& machine, uint64_t port)
{
    machine.trace(
        Concat("ingress of pipe ", machine.pipe, ": ", machine.size, " bytes from port ", port));
}

[[gnu::noinline, gnu::cold]] void
TraceEgress(const Machine& machine, uint32_t pipe, uint32_t port)
{
    machine.trace(Concat("egress of pipe ", pipe, ": to port ", port));
}

[[gnu::noinline, gnu::cold]] void
TraceDeparsed(const Machine& machine, uint64_t bytes)
{
    machine.trace(Concat("deparsed ", bytes, " bytes"));
}

} // namespace

bool
V1modelPipeline::Reads(StandardField field) const
{
    return (m_code->standardFieldsRead >> field & 1) != 0;
}

void
V1modelPipeline::Receive(const Arrival& arrival, EngineHost& host)
{
    if (Footprint::IsRecording())
    {
        NoteFootprint(sizeof(*this));
    }
    const HostScope scope(m_host, host);
    machine.packet = arrival.bytes;
    machine.size = arrival.size;
    machine.now = arrival.now;
    m_clones.clear(); // an extern may have thrown
    m_arrivalPort = arrival.port & DROP_PORT;
    const Carry* carry = arrival.carry;
    machine.pipe = carry ? carry->pipe : PipeOf(m_arrivalPort);
    m_passes = carry ? carry->passes : 0;
    std::memset(m_slots, 0, m_layout.stateBytes);
    m_slots[INGRESS_PORT] = m_arrivalPort;
    if (carry)
    {
        std::copy(carry->metadata.begin(), carry->metadata.end(), m_slots);
    }
    if (Ingress())
    {
        if (const uint64_t group = m_slots[MCAST_GRP]; group != 0)
        {
            m_slots[INSTANCE_TYPE] = INSTANCE_REPLICATED;
            Multicast(group);
        }
        else if (m_slots[EGRESS_SPEC] == DROP_PORT)
        {
            Drop(DropCause::INGRESS);
        }
        else
        {
            m_slots[INSTANCE_TYPE] = INSTANCE_NORMAL;
            Enqueue(m_slots[EGRESS_SPEC]);
        }
    }
    if (!m_clones.empty())
    {
        DrainClones();
    }
}

void
V1modelPipeline::Hold(HeldPacket& packet) const
{
    packet.bytes.assign(machine.packet, machine.packet + machine.size);
    packet.state.clear();
    Save(packet.state);
    packet.size = Length(m_deparser);
    packet.priority = m_slots[PRIORITY];
}

void
V1modelPipeline::Resume(const HeldPacket& packet,
                        uint32_t port,
                        const QueueStay& stay,
                        EngineHost& host)
{
    const HostScope scope(m_host, host);
    machine.packet = packet.bytes.data();
    machine.size = packet.bytes.size();
    Restore(packet.state.data());
    Egress(port, stay);
    DrainClones();
}

[[gnu::always_inline]] inline void
V1modelPipeline::Parse()
{
    machine.cursor = 0;
    machine.parserLoops = 0;
    m_slots[PACKET_LENGTH] = machine.size;
    m_slots[INGRESS_GLOBAL_TIMESTAMP] = Microseconds(machine.now, 48);
    Run(m_code->parser);
}

[[gnu::always_inline]] inline bool
V1modelPipeline::Ingress()
{
    if (machine.trace)
    {
        TraceIngress(machine, m_slots[INGRESS_PORT]);
    }
    Parse();
    if (m_slots[ENDS_SHORT] != 0 && dropsShortPackets)
    {
        Drop(DropCause::PARSER);
        return false;
    }
    Run(m_code->ingress);
    if (m_slots[CLONE_KEEPS] != 0)
    {
        CloneFromIngress();
    }
    const uint64_t keeps = m_slots[RESUBMIT_KEEPS];
    if (keeps != 0 && PrepareCarry(m_arrivalPort, keeps, INSTANCE_RESUBMITTED))
    {
        CopyBytes(m_host->Allocate(machine.size), machine.packet, machine.size);
        m_host->Return(m_carry);
    }
    return keeps == 0;
}

void
V1modelPipeline::CloneFromIngress()
{
    const uint64_t keeps = std::exchange(m_slots[CLONE_KEEPS], 0);
    const uint32_t pipe = machine.pipe;
    const Picoseconds now = machine.now;
    m_original.clear();
    Save(m_original);
    std::memset(m_slots, 0, m_layout.stateBytes);
    m_slots[INGRESS_PORT] = m_arrivalPort;
    Parse();
    Keep(keeps, m_original.data(), m_slots, INSTANCE_INGRESS_CLONE);
    Mirror(m_original[CLONE_SESSION]);
    Restore(m_original.data());
    machine.pipe = pipe;
    machine.now = now;
}

void
V1modelPipeline::Mirror(uint64_t session)
{
    const auto found = store.mirrors.find(session);
    if (found == store.mirrors.end())
    {
        return;
    }
    const MirrorSession mirror = found->second;
    if (mirror.multicastGroup != 0)
    {
        Multicast(mirror.multicastGroup);
        Restore(m_replicated.data());
    }
    if (mirror.port)
    {
        Enqueue(*mirror.port);
    }
}

void
V1modelPipeline::Multicast(uint64_t group)
{
    // As in BMv2, a copy has the packet's fields but none of what was asked for the packet itself.
    m_slots[TRUNCATION] = m_slots[RECIRCULATE_KEEPS] = 0;
    m_replicated.clear();
    Save(m_replicated);
    if (group >= store.multicast.size() || store.multicast[group].empty())
    {
        return Drop(DropCause::NO_GROUP);
    }
    if (m_code->egressWrites && Length(m_deparser) <= MAX_PACKET_BYTES)
    {
        return MulticastAlike(group);
    }
    // By index, since an extern or a trace may change the group meanwhile.
    for (size_t i = 0; i < store.multicast[group].size(); ++i)
    {
        const Replica replica = store.multicast[group][i];
        if (i > 0)
        {
            Restore(m_replicated.data());
        }
        m_slots[EGRESS_RID] = replica.rid;
        Enqueue(replica.port);
    }
}

[[gnu::noinline]] void
V1modelPipeline::MulticastAlike(uint64_t group)
{
    const uint32_t length = Length(m_deparser);
    // NOLINTNEXTLINE(modernize-loop-convert): the group may change meanwhile
    for (size_t i = 0; i < store.multicast[group].size(); ++i)
    {
        const Replica replica = store.multicast[group][i];
        const uint64_t* saved = m_replicated.data();
        for (const uint32_t word : *m_code->egressWrites)
        {
            m_slots[word] = saved[word];
        }
        m_slots[EGRESS_RID] = replica.rid;
        QueueStay stay{machine.now, machine.now};
        if (!m_host->Admit(replica.port, stay))
        {
            continue;
        }
        RunEgress(replica.port, stay);
        if (m_slots[EGRESS_SPEC] == DROP_PORT)
        {
            Drop(DropCause::EGRESS);
            continue;
        }
        Run(m_code->checksums);
        if (store.loopback[replica.port])
        {
            SendBack(replica.port);
            continue;
        }
        DeparseWhole(length);
        m_host->Send(replica.port);
    }
}

[[gnu::always_inline]] inline void
V1modelPipeline::Enqueue(uint32_t port)
{
    QueueStay stay{machine.now, machine.now};
    if (m_host->Admit(port, stay))
    {
        Egress(port, stay);
    }
}

void
V1modelPipeline::Egress(uint32_t port, const QueueStay& stay)
{
    if (machine.trace)
    {
        TraceEgress(machine, PipeOf(port), port);
    }
    RunEgress(port, stay);
    if (m_slots[CLONE_KEEPS] != 0)
    {
        CloneFromEgress();
    }
    if (m_slots[EGRESS_SPEC] == DROP_PORT)
    {
        return Drop(DropCause::EGRESS);
    }
    Run(m_code->checksums);
    if (m_slots[RECIRCULATE_KEEPS] != 0 || store.loopback[port])
    {
        SendBack(port);
    }
    else if (Deparse())
    {
        m_host->Send(port);
    }
}

[[gnu::always_inline]] inline void
V1modelPipeline::RunEgress(uint32_t port, const QueueStay& stay)
{
    machine.pipe = PipeOf(port);
    machine.now = stay.dequeued;
    m_slots[EGRESS_PORT] = port;
    m_slots[EGRESS_SPEC] = 0;
    constexpr uint32_t OF_QUEUE = 1U << PACKET_LENGTH | 1U << ENQ_TIMESTAMP | 1U << ENQ_QDEPTH |
                                  1U << DEQ_TIMEDELTA | 1U << DEQ_QDEPTH |
                                  1U << EGRESS_GLOBAL_TIMESTAMP;
    if ((m_code->standardFieldsRead & OF_QUEUE) != 0)
    {
        NoteStay(stay);
    }
    Run(m_code->egress);
}

[[gnu::noinline]] void
V1modelPipeline::NoteStay(const QueueStay& stay)
{
    m_slots[PACKET_LENGTH] = Length(m_deparser);
    m_slots[ENQ_TIMESTAMP] = Microseconds(stay.enqueued, 32);
    m_slots[ENQ_QDEPTH] = std::min<uint64_t>(stay.enqueueDepth, LowMask(19));
    m_slots[DEQ_TIMEDELTA] = Microseconds(stay.dequeued - stay.enqueued, 32);
    m_slots[DEQ_QDEPTH] = std::min<uint64_t>(stay.dequeueDepth, LowMask(19));
    m_slots[EGRESS_GLOBAL_TIMESTAMP] = Microseconds(stay.dequeued, 48);
}

void
V1modelPipeline::CloneFromEgress()
{
    if (m_passes + 1 >= maxPasses || m_clones.size() >= MAX_EGRESS_CLONES * (SavedWords() + 1))
    {
        return Drop(DropCause::RECIRCULATION);
    }
    m_clones.push_back(m_slots[CLONE_SESSION]);
    const size_t start = m_clones.size();
    Save(m_clones);
    ++m_clones.back(); // the pass count
    Keep(m_slots[CLONE_KEEPS], m_slots, &m_clones[start], INSTANCE_EGRESS_CLONE);
}

void
V1modelPipeline::DrainClones()
{
    for (size_t next = 0; next < m_clones.size(); next += SavedWords() + 1)
    {
        Restore(&m_clones[next + 1]);
        Mirror(m_clones[next]);
    }
    m_clones.clear();
}

void
V1modelPipeline::SendBack(uint32_t port)
{
    const uint64_t keeps = m_slots[RECIRCULATE_KEEPS];
    if (keeps != 0)
    {
        m_slots[TRUNCATION] = 0; // BMv2 cuts only what goes out by a port
    }
    if (PrepareCarry(keeps != 0 ? DROP_PORT : port, keeps, INSTANCE_RECIRCULATED) && Deparse())
    {
        m_host->Return(m_carry);
    }
}

bool
V1modelPipeline::PrepareCarry(uint32_t port, uint64_t keeps, InstanceType type)
{
    if (!StartCarry(port, type == INSTANCE_RESUBMITTED))
    {
        return false;
    }
    m_carry.metadata.resize(keeps != 0 ? m_layout.metadataBytes / 8 : 0);
    if (keeps != 0)
    {
        Keep(keeps, m_slots, m_carry.metadata.data(), type);
    }
    return true;
}

[[gnu::always_inline]] inline void
V1modelPipeline::DeparseWhole(uint32_t length)
{
    const uint32_t payload = machine.size - machine.cursor;
    if (uint8_t* headers = payload >= LONG_PAYLOAD
                               ? m_host->AllocateHeaders(length - payload, machine.cursor)
                               : nullptr)
    {
        m_deparser.Write(Memory(), headers, length - payload);
    }
    else
    {
        Serialise(m_deparser, m_host->Allocate(length), length);
    }
}

[[gnu::always_inline]] inline bool
V1modelPipeline::Deparse()
{
    const uint32_t length = Length(m_deparser);
    if (length > MAX_PACKET_BYTES)
    {
        Drop(DropCause::TOO_LONG);
        return false;
    }
    const uint64_t limit = m_slots[TRUNCATION] - 1; // no limit wraps to the largest
    if (machine.trace)
    {
        TraceDeparsed(machine, std::min<uint64_t>(length, limit));
    }
    if (limit >= length)
    {
        DeparseWhole(length);
        return true;
    }
    m_untruncated.resize(length);
    Serialise(m_deparser, m_untruncated.data(), length);
    CopyBytes(m_host->Allocate(limit), m_untruncated.data(), limit);
    return true;
}

void
V1modelPipeline::Keep(uint64_t list, const uint64_t* from, uint64_t* to, InstanceType type) const
{
    std::memset(to, 0, m_layout.metadataBytes);
    for (const Id field : m_code->keepLists[list - 1])
    {
        const Layout::FieldPlace& place = m_layout.fields[field];
        const Type& kept = program->fields[field].type;
        std::copy_n(from + place.bit / 64, WordsOf(kept.width * kept.lanes), to + place.bit / 64);
        if (place.length != 0)
        {
            to[place.length / 8] = from[place.length / 8];
        }
    }
    to[INSTANCE_TYPE] = type;
}

void
V1modelPipeline::Save(State& state) const
{
    state.insert(state.end(), m_slots, m_slots + m_layout.stateBytes / 8);
    state.push_back(machine.cursor);
    state.push_back(m_passes);
}

void
V1modelPipeline::Restore(const uint64_t* state)
{
    std::memcpy(m_slots, state, m_layout.stateBytes);
    machine.cursor = state[SavedWords() - 2];
    m_passes = state[SavedWords() - 1];
}

} // namespace ns3::innet::pisa

// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-tofino-pipeline.h"

#include "ns3/innet-text.h"

#include <algorithm>

namespace ns3::innet::pisa
{
namespace
{

/// The bits of drop_ctl.
enum DropControl : uint8_t
{
    NO_FORWARDING = 1, ///< and no resubmit
    NO_CPU_COPY = 2,
    NO_EGRESS_MIRROR = 4
};

constexpr uint32_t TOFINO_PIPES = 4;
constexpr uint32_t INGRESS_HEADER_BYTES = 8; ///< of ig_intr_md

uint64_t
Nanoseconds(Picoseconds time)
{
    return static_cast<uint64_t>(time) / 1000 & LowMask(48);
}

} // namespace

TofinoPipeline::TofinoPipeline(std::shared_ptr<const Program> source)
    : Pipeline(std::move(source), TOFINO_PIPES),
      m_traits(TraitsOf(program->architecture)),
      m_at(*program, m_layout),
      m_ingressEmits(m_layout, program->ingressEmits)
{
    for (uint32_t pipe = 0; pipe < TOFINO_PIPES; ++pipe)
    {
        for (uint32_t i = 0; i < m_traits.recirculationPorts; ++i)
        {
            store.loopback[pipe * PORTS_PER_PIPE + m_traits.firstRecirculation + i] = true;
        }
    }
}

bool
TofinoPipeline::Reads(StandardField field) const
{
    return (m_at.standardFields >> field & 1) != 0;
}

void
TofinoPipeline::Receive(const Arrival& arrival, EngineHost& host)
{
    const HostScope scope(m_host, host);
    m_mirrors.clear(); // an extern may have thrown
    m_mirrored = 0;
    machine.now = arrival.now;
    machine.pipe = PipeOf(arrival.port);
    m_passes = arrival.carry ? arrival.carry->passes : 0;
    if (!Ingress(arrival))
    {
        return;
    }
    if (m_slots[CLONE_KEEPS] != 0)
    {
        StoreMirror(true);
    }
    if (StoreNormal(arrival.size))
    {
        Replicate(m_normal);
    }
    DrainMirrors();
}

void
TofinoPipeline::Hold(HeldPacket& packet) const
{
    packet.bytes = m_offered->bytes;
    packet.state.resize(WordsOf(8 * sizeof(Descriptor)));
    Put(reinterpret_cast<uint8_t*>(packet.state.data()), m_offered->descriptor);
    packet.size = packet.bytes.size() - m_at.egressPrefix;
    packet.priority = m_offered->descriptor.queue;
}

void
TofinoPipeline::Resume(const HeldPacket& packet,
                       uint32_t port,
                       const QueueStay& stay,
                       EngineHost& host)
{
    const HostScope scope(m_host, host);
    m_mirrors.clear();
    m_mirrored = 0;
    m_normal.bytes = packet.bytes;
    std::memcpy(static_cast<void*>(&m_normal.descriptor), packet.state.data(), sizeof(Descriptor));
    Egress(m_normal, port, stay);
    DrainMirrors();
}

void
TofinoPipeline::PrependIngressMetadata(const Arrival& arrival)
{
    const bool isResubmitted = arrival.carry && arrival.carry->isResubmit;
    const uint64_t port = arrival.port & DROP_PORT;
    m_input.resize(m_at.ingressPrefix + arrival.size);
    uint8_t* own = m_input.data() + INGRESS_HEADER_BYTES;
    std::memset(own, 0, m_traits.portMetadataBytes);
    CopyBytes(own + m_traits.portMetadataBytes, arrival.bytes, arrival.size);
    // What is resubmitted follows the time at which the packet first passed its MAC.
    const uint64_t* kept = isResubmitted ? arrival.carry->metadata.data() : nullptr;
    const uint64_t stamp = kept ? kept[0] : Nanoseconds(arrival.now);
    Put(m_input.data(), __builtin_bswap64(uint64_t{isResubmitted} << 63 | port << 48 | stamp));
    if (kept)
    {
        std::memcpy(own, kept + 1, m_traits.resubmitBytes);
    }
    else if (const Id id = program->portMetadata; id != NONE)
    {
        const TableStore& table = store.tables[id];
        const Id handle = table.entries.Lookup(&port);
        const uint64_t* data = handle == NONE ? table.onMiss.data() : table.entries.GetData(handle);
        const uint64_t* next = data + 1;
        uint64_t bit = 0;
        for (const Parameter& field : program->actions[program->tables[id].actions[0]].parameters)
        {
            WriteWideBits(own, bit, field.type.width, reinterpret_cast<const uint8_t*>(next));
            bit += field.type.width;
            next += WordsOf(field.type.width);
        }
    }
}

void
TofinoPipeline::Parse(const std::vector<uint8_t>& bytes, Offset timestamp, const Instruction* start)
{
    machine.packet = bytes.data();
    machine.size = bytes.size();
    machine.cursor = 0;
    machine.parserLoops = 0;
    std::memset(m_slots, 0, m_layout.stateBytes);
    Slot(timestamp) = Nanoseconds(machine.now);
    Run(start);
}

bool
TofinoPipeline::Ingress(const Arrival& arrival)
{
    if (machine.trace)
    {
        machine.trace(Concat("ingress of pipe ",
                             machine.pipe,
                             ": ",
                             arrival.size,
                             " bytes from port ",
                             arrival.port));
    }
    PrependIngressMetadata(arrival);
    Parse(m_input, m_at.ingressTimestamp, m_code->parser);
    if ((Slot(m_at.ingressError) & (m_at.readsParserError ? PARSER_ERROR_NO_MATCH : 0xffff)) != 0)
    {
        Drop(DropCause::PARSER);
        return false;
    }
    Run(m_code->ingress);
    if (m_slots[RESUBMIT_KEEPS] != 0 && (Slot(m_at.ingressDrop) & NO_FORWARDING) == 0)
    {
        Resubmit(arrival);
        return false;
    }
    return true;
}

void
TofinoPipeline::Resubmit(const Arrival& arrival)
{
    if (arrival.carry && arrival.carry->isResubmit)
    {
        return Drop(DropCause::RECIRCULATION); // the chip resubmits a packet once
    }
    if (StartCarry(arrival.port, true))
    {
        m_carry.metadata.assign(1 + m_traits.resubmitBytes / 8, 0);
        m_carry.metadata[0] = Nanoseconds(arrival.now);
        std::copy(machine.resubmitted.begin(),
                  machine.resubmitted.end(),
                  reinterpret_cast<uint8_t*>(&m_carry.metadata[1]));
        CopyBytes(m_host->Allocate(arrival.size), arrival.bytes, arrival.size);
        m_host->Return(m_carry);
    }
}

bool
TofinoPipeline::StoreNormal(uint32_t arrivalBytes)
{
    const auto word = [this](Offset offset) { return static_cast<uint32_t>(Slot(offset)); };
    const uint32_t drop = word(m_at.ingressDrop);
    const auto unlessDropped = [&](const Intrinsics::Guarded& field) {
        const bool holds = (drop & NO_FORWARDING) == 0 && word(field.valid) != 0;
        return holds ? std::optional(word(field.value)) : std::nullopt;
    };
    Destination& to = m_normal.destination;
    to = {unlessDropped(m_at.port),
          {unlessDropped(m_at.groups[0]), unlessDropped(m_at.groups[1])},
          (drop & NO_CPU_COPY) == 0 && word(m_at.toCpu) != 0,
          word(m_at.rid),
          word(m_at.level1Exclusion),
          word(m_at.level2Exclusion),
          word(m_at.level1Hash),
          word(m_at.level2Hash)};
    if (!to.port && !to.groups[0] && !to.groups[1] && !to.toCpu)
    {
        Drop(drop != 0 ? DropCause::INGRESS : DropCause::NO_PORT);
        return false;
    }
    const uint32_t length = Length(m_ingressEmits);
    if (length > MAX_PACKET_BYTES)
    {
        Drop(DropCause::TOO_LONG);
        return false;
    }
    m_normal.bytes.resize(m_at.egressPrefix + length);
    Serialise(m_ingressEmits, m_normal.bytes.data() + m_at.egressPrefix, length);
    // Egress is told the length on arrival, whatever headers ingress has added or removed.
    m_normal.descriptor = {arrivalBytes + TOFINO_FCS_BYTES, word(m_at.queue), m_passes};
    m_normal.descriptor.bypass = word(m_at.bypass) != 0;
    m_normal.now = machine.now;
    return true;
}

void
TofinoPipeline::PrependEgressMetadata(Stored& packet, uint32_t port, const QueueStay& stay) const
{
    uint8_t* header = packet.bytes.data();
    const auto write = [header](const Intrinsics::Bits& field, uint64_t value) {
        if (value != 0)
        {
            WriteBits(header, field.first, field.width, value);
        }
    };
    std::memset(header, 0, m_at.egressPrefix);
    write(m_at.egressPort, port);
    write(m_at.enqueueDepth, std::min<uint64_t>(stay.enqueueDepth, LowMask(19)));
    write(m_at.enqueueTime, Nanoseconds(stay.enqueued));
    write(m_at.dequeueDepth, std::min<uint64_t>(stay.dequeueDepth, LowMask(19)));
    write(m_at.queueTime, Nanoseconds(stay.dequeued) - Nanoseconds(stay.enqueued));
    write(m_at.egressRid, packet.descriptor.rid);
    write(m_at.egressRidFirst, packet.descriptor.isFirst);
    write(m_at.egressQueue, packet.descriptor.queue);
    write(m_at.length, packet.descriptor.length);
}

void
TofinoPipeline::Egress(Stored& packet, uint32_t port, const QueueStay& stay)
{
    machine.pipe = PipeOf(port);
    machine.now = stay.dequeued;
    m_passes = packet.descriptor.passes;
    if (machine.trace)
    {
        machine.trace(Concat(packet.descriptor.bypass ? "past " : "",
                             "egress of pipe ",
                             machine.pipe,
                             ": to port ",
                             port));
    }
    if (packet.descriptor.bypass)
    {
        return Transmit(packet.bytes.data() + m_at.egressPrefix,
                        packet.bytes.size() - m_at.egressPrefix,
                        port);
    }
    PrependEgressMetadata(packet, port, stay);
    Parse(packet.bytes, m_at.egressTimestamp, m_code->egressParser);
    Run(m_code->egress);
    const uint64_t drop = Slot(m_at.egressDrop);
    const uint32_t length = Length(m_deparser);
    if (length > MAX_PACKET_BYTES)
    {
        return Drop(DropCause::TOO_LONG);
    }
    m_output.resize(length);
    Serialise(m_deparser, m_output.data(), length);
    if (m_slots[CLONE_KEEPS] != 0 && (drop & NO_EGRESS_MIRROR) == 0)
    {
        StoreMirror(false);
    }
    if ((drop & NO_FORWARDING) != 0)
    {
        return Drop(DropCause::EGRESS);
    }
    // The deparser knows the port only from what the parser has extracted.
    Slot(m_at.egressIsValid) == 0 ? Drop(DropCause::NO_PORT)
                                  : Transmit(m_output.data(), length, port);
}

void
TofinoPipeline::Transmit(const uint8_t* bytes, uint32_t size, uint32_t port)
{
    if (machine.trace)
    {
        machine.trace(Concat("deparsed ", size, " bytes"));
    }
    const bool returns = store.loopback[port];
    if (returns && !StartCarry(port, false))
    {
        return;
    }
    CopyBytes(m_host->Allocate(size), bytes, size);
    m_carry.metadata.clear();
    returns ? m_host->Return(m_carry) : m_host->Send(port);
}

} // namespace ns3::innet::pisa

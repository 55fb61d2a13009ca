// SPDX-License-Identifier: GPL-2.0-only

#include "nic-packet-path.h"

#include "ns3/innet-integer.h"
#include "ns3/net-device.h"
#include "ns3/net-schedule.h"

namespace ns3::innet
{

namespace
{

constexpr uint16_t MAX_HOPS = 255;

int64_t
ReadSetting(SmartNic& nic, const char* key, int64_t least = 1)
{
    return nic.GetChip().GetProfile().source.At("packet_path").At(key).AsInteger(least, 1000000);
}

} // namespace

NS_OBJECT_ENSURE_REGISTERED(NicPacketPath);

TypeId
NicPacketPath::GetTypeId()
{
    static TypeId tid =
        TypeId("ns3::innet::NicPacketPath").SetParent<Object>().SetGroupName("InnetMl");
    return tid;
}

NicPacketPath::NicPacketPath(Ptr<SmartNic> nic, pisa::Program program, const pisa::Entries& entries)
    : m_nic(nic),
      m_engine(std::move(program)),
      m_random(CreateObject<UniformRandomVariable>()),
      m_service(nic->GetChip().GetProfile().ToTime(ReadSetting(*nic, "cycles_per_packet"))),
      m_spacing(m_service / ReadSetting(*nic, "cores")),
      m_longestWait(m_spacing * ReadSetting(*nic, "buffer_packets")),
      m_islandBytes(ReadSetting(*nic, "island_bytes") - ReadSetting(*nic, "metadata_bytes", 0)),
      m_busBytes(ReadSetting(*nic, "bus_bytes_per_cycle"))
{
    m_engine.Load(entries);
    m_engine.SetRandom(
        [this](uint32_t low, uint32_t high) { return m_random->GetInteger(low, high); });
    nic->GetChip().ShareBus();
    nic->Retain(Ptr<Object>(this));
}

uint32_t
NicPacketPath::AddPort(const Ptr<NetDevice>& device)
{
    const auto number = static_cast<uint32_t>(m_ports.size());
    m_ports.push_back(&GetFramePort(device));
    m_ports.back()->SetReceiver(this, number);
    return number;
}

pisa::Engine&
NicPacketPath::GetEngine()
{
    return m_engine;
}

void
NicPacketPath::BindRing(const std::string& name, NicRing& ring)
{
    bool hasResult = false;
    for (const pisa::Extern& function : m_engine.GetProgram()->externs)
    {
        hasResult = hasResult || (function.name == name && !function.outputs.empty());
    }
    m_engine.BindExtern(name, [this, &ring, hasResult](const pisa::ExternCall& call) {
        const bool taken = m_nic->Put(ring, {{call.packet, call.packet + call.size}, GetLabel()});
        if (hasResult)
        {
            call.results[0] = taken ? 1 : 0;
        }
    });
}

uint64_t
NicPacketPath::GetLabel() const
{
    return m_in ? m_in.Label() : 0;
}

uint64_t
NicPacketPath::GetDrops(pisa::DropCause cause) const
{
    return m_drops.at(static_cast<size_t>(cause));
}

int64_t
NicPacketPath::AssignStreams(int64_t stream)
{
    m_random->SetStream(stream);
    return 1;
}

void
NicPacketPath::ReceiveFrame(Frame frame, uint32_t port, Picoseconds now)
{
    if (frame.Hops() >= MAX_HOPS)
    {
        Drop(pisa::DropCause::HOP_LIMIT);
        return;
    }
    Process(std::move(frame), port, now, nullptr);
}

void
NicPacketPath::Process(Frame frame, uint32_t port, Picoseconds now, const pisa::Carry* carry)
{
    if (m_nextStart == 0)
    {
        m_engine.RequireExterns();
    }
    const Picoseconds start = std::max(now, m_nextStart);
    if (start - now > m_longestWait)
    {
        Drop(pisa::DropCause::BUFFER);
        return;
    }
    m_nextStart = start + m_spacing;
    const int64_t overflow = frame.Size() - m_islandBytes;
    const Picoseconds bus =
        overflow > 0 ? m_nic->UseBus(2 * static_cast<NicCycles>(DivideUp(overflow, m_busBytes)))
                     : 0;
    // Packets leave in the order in which they came, as the chip's reordering block sees to.
    m_ready = std::max(m_ready, start + m_service + bus);
    m_in = std::move(frame);
    m_in.Times().WaitUntil(start);
    m_engine.Receive({m_in.Data(), m_in.Size(), port, now, carry}, *this);
    m_in = {};
}

bool
NicPacketPath::Admit(uint32_t port, pisa::QueueStay& stay)
{
    if (port >= m_ports.size() && !m_engine.IsLoopbackPort(port))
    {
        Drop(pisa::DropCause::NO_PORT);
        return false;
    }
    stay.enqueued = m_ready;
    stay.dequeued = m_ready;
    return true;
}

uint8_t*
NicPacketPath::Allocate(uint32_t size)
{
    m_out = Frame::Allocate(size);
    m_out.InheritFrom(m_in);
    return m_out.Data();
}

void
NicPacketPath::Send(uint32_t port)
{
    m_ports[port]->Send(std::move(m_out), m_ready);
}

void
NicPacketPath::Return(const pisa::Carry& carry)
{
    m_out.Times().ComputeUntil(m_ready);
    ScheduleAt(m_ready, [this, frame = std::move(m_out), carry, at = m_ready]() mutable {
        Process(std::move(frame), carry.port == pisa::DROP_PORT ? 0 : carry.port, at, &carry);
    });
}

void
NicPacketPath::Drop(pisa::DropCause cause)
{
    ++m_drops.at(static_cast<size_t>(cause));
}

} // namespace ns3::innet

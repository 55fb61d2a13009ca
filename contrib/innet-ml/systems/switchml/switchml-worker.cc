// SPDX-License-Identifier: GPL-2.0-only

#include "switchml-worker.h"

#include "ns3/allreduce-job.h"
#include "ns3/log.h"

namespace ns3::innet
{

NS_LOG_COMPONENT_DEFINE("InnetSwitchMlWorker");
NS_OBJECT_ENSURE_REGISTERED(SwitchMlWorker);

namespace
{

[[gnu::noinline]] void
LogResend([[maybe_unused]] uint32_t rank, [[maybe_unused]] int64_t chunk)
{
    NS_LOG_INFO("worker " << rank << " resends chunk " << chunk);
}

} // namespace

TypeId
SwitchMlWorker::GetTypeId()
{
    static const TypeId type = TypeId("ns3::innet::SwitchMlWorker")
                                   .SetParent<AllReduceWorker>()
                                   .SetGroupName("InnetMl")
                                   .AddConstructor<SwitchMlWorker>();
    return type;
}

void
SwitchMlWorker::SetSwitch(const UdpAddress& address, uint16_t firstSlot, Diagnosis diagnosis)
{
    m_switch = address;
    m_firstSlot = firstSlot;
    m_diagnosis = std::move(diagnosis);
}

void
SwitchMlWorker::Begin(Picoseconds now)
{
    m_number = GetJob().GetNumber();
    m_protocol.Begin(*this, m_number, m_firstSlot, now);
}

[[gnu::flatten]] void
SwitchMlWorker::ReceivePayload(Frame payload, uint64_t /* source */, Picoseconds now)
{
    m_payload = std::move(payload);
    m_protocol.Receive(*this, m_payload.Data(), m_payload.Size(), now);
    m_payload = Frame();
}

void
SwitchMlWorker::Wake(Picoseconds now)
{
    m_protocol.Wake(*this, now);
}

bool
SwitchMlWorker::CanWait() const
{
    return true;
}

void
SwitchMlWorker::Resume(Picoseconds now)
{
    m_protocol.Resume(*this, now);
}

inline void
SwitchMlWorker::NoteSent(int64_t chunk, bool again, Picoseconds now)
{
    if (again)
    {
        LogResend(GetRank(), chunk);
    }
    AllReduceWorker::NoteSent(chunk, again, now);
}

uint8_t*
SwitchMlWorker::StartPacket(uint32_t bytes)
{
    // The frame that brought the last result carries the next chunk, while it is in the cache.
    if (m_payload && m_payload.Size() == bytes)
    {
        m_payload.Times() = {};
        m_payload.SetHops(0);
    }
    else
    {
        m_payload = Frame::Allocate(bytes);
    }
    return m_payload.Data();
}

void
SwitchMlWorker::SendPacket(Picoseconds now)
{
    GetTransport().Send(std::move(m_payload), m_switch, now);
}

bool
SwitchMlWorker::Promise(uint32_t slot, uint32_t bytes, Picoseconds now)
{
    // A halted worker is no receiver any more.
    return CanReadLate() && !IsHalted() &&
           GetTransport().Promise(m_number, static_cast<uint16_t>(slot), bytes, m_switch, now);
}

void
SwitchMlWorker::CallInPromises()
{
    GetTransport().CallInPromises();
}

[[gnu::flatten]] Picoseconds
SwitchMlWorker::KeepPromise(uint16_t token, uint8_t* payload)
{
    return m_protocol.KeepPromise(*this, token, payload);
}

void
SwitchMlWorker::NoteResult(Picoseconds sent, Picoseconds now)
{
    GetJob().RecordPacket(GetRank(), sent, now, m_payload.Times());
}

void
SwitchMlWorker::GiveUp(const SwitchMlStall& stall)
{
    GetJob().Fail(Concat("worker ", GetRank(), " gave up on slot ", stall.slot, " after ") +
                  Concat(FormatRounded(ToMicroseconds(static_cast<double>(stall.waited))), " us") +
                  Concat(" and ", stall.resends, " resends") +
                  (m_diagnosis ? m_diagnosis(stall.slot, stall.round) : "") +
                  (GetTransport().IsResolved() ? "" : "; its ARP requests had no answer"));
}

} // namespace ns3::innet

// SPDX-License-Identifier: GPL-2.0-only

#include "switchml-worker.h"

#include "switchml-quantiser.h"

#include "ns3/allreduce-job.h"
#include "ns3/allreduce-words.h"
#include "ns3/log.h"

#include <algorithm>
#include <array>

namespace ns3::innet
{

NS_LOG_COMPONENT_DEFINE("InnetSwitchMlWorker");
NS_OBJECT_ENSURE_REGISTERED(SwitchMlWorker);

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
    const AllReduceSettings& settings = GetSettings();
    m_jobNumber = GetJob().GetNumber();
    m_slots.resize(settings.slots);
    const int64_t lead = settings.type == ElementType::FLOAT32 ? settings.slots : 0;
    for (uint32_t index = 0; index < std::min<uint64_t>(settings.slots, GetChunks()); ++index)
    {
        m_slots[index].chunk = index - lead;
        StartRound(index, Frame(), now);
    }
}

void
SwitchMlWorker::StartRound(uint32_t index, Frame payload, Picoseconds now)
{
    Slot& slot = m_slots[index];
    ++slot.round;
    slot.resends = 0;
    slot.sent = now;
    slot.deadline = now + GetSettings().timeout;
    WakeAt(slot.deadline);
    NoteSent(slot.chunk, false, now);
    Send(index, std::move(payload), now);
}

void
SwitchMlWorker::Send(uint32_t index, Frame payload, Picoseconds now)
{
    const AllReduceSettings& settings = GetSettings();
    const Slot& slot = m_slots[index];
    SwitchMlHeader header = {m_jobNumber, slot.round, static_cast<uint16_t>(m_firstSlot + index)};
    std::array<uint32_t, MAX_CHUNK> words;
    const bool floats = settings.type == ElementType::FLOAT32;
    if (floats)
    {
        ReadChunk(slot.chunk + settings.slots, words.data());
        header.exponent = FindExponent(words.data(), settings.chunk);
    }
    if (slot.chunk < 0)
    {
        std::fill_n(words.data(), settings.chunk, 0);
    }
    else
    {
        ReadChunk(slot.chunk, words.data());
    }
    if (floats)
    {
        Quantise(words.data(), settings.chunk, slot.exponent, settings.workers);
    }
    // The frame that brought the last result carries the next chunk, while it is in the cache.
    const uint32_t bytes = SWITCHML_HEADER_BYTES + ELEMENT_BYTES * settings.chunk;
    if (payload && payload.Size() == bytes)
    {
        payload.Times() = {};
        payload.SetHops(0);
    }
    else
    {
        payload = Frame::Allocate(bytes);
    }
    WriteSwitchMlHeader(payload.Data(), header, settings.chunk);
    StoreWords(words.data(), settings.chunk, payload.Data() + SWITCHML_HEADER_BYTES);
    GetTransport().Send(std::move(payload), m_switch, now);
}

void
SwitchMlWorker::ReceivePayload(Frame payload, uint64_t /* source */, Picoseconds now)
{
    const AllReduceSettings& settings = GetSettings();
    const SwitchMlHeader header = ReadSwitchMlHeader(payload.Data());
    const uint32_t index = header.slot - m_firstSlot;
    if (payload.Size() < SWITCHML_HEADER_BYTES + ELEMENT_BYTES * settings.chunk ||
        index >= m_slots.size() || m_slots[index].round != header.round ||
        m_slots[index].deadline == IDLE)
    {
        return; // A copy of a result that has come already.
    }
    Slot& slot = m_slots[index];
    __builtin_prefetch(
        &m_slots[std::min<size_t>(index + 2, m_slots.size() - 1)]); // results come in order
    GetJob().RecordPacket(GetRank(), slot.sent, now, payload.Times());
    if (slot.chunk >= 0)
    {
        std::array<uint32_t, MAX_CHUNK> words;
        LoadWords(payload.Data() + SWITCHML_HEADER_BYTES, settings.chunk, words.data());
        if (settings.type == ElementType::FLOAT32)
        {
            Dequantise(words.data(), settings.chunk, slot.exponent, settings.workers);
        }
        WriteChunk(slot.chunk, words.data(), now);
    }
    slot.deadline = IDLE;
    slot.exponent = header.exponent;
    slot.chunk += settings.slots;
    if (static_cast<uint64_t>(slot.chunk) < GetChunks())
    {
        StartRound(index, std::move(payload), now);
    }
}

void
SwitchMlWorker::Wake(Picoseconds now)
{
    const AllReduceSettings& settings = GetSettings();
    Picoseconds next = IDLE;
    for (uint32_t index = 0; index < m_slots.size(); ++index)
    {
        Slot& slot = m_slots[index];
        if (slot.deadline <= now)
        {
            if (now - slot.sent >= settings.patience)
            {
                GiveUp(index, now);
                return;
            }
            NS_LOG_INFO("worker " << GetRank() << " resends slot " << index << ", round "
                                  << slot.round);
            slot.deadline = now + settings.GetBackOff(++slot.resends, now - slot.sent);
            NoteSent(slot.chunk, true, now);
            Send(index, Frame(), now);
        }
        next = std::min(next, slot.deadline);
    }
    // Like a real worker's poll loop, this looks at the timers only so often.
    WakeAt(std::max(next, now + settings.timeout / 16));
}

void
SwitchMlWorker::GiveUp(uint32_t index, Picoseconds now)
{
    const Slot& slot = m_slots[index];
    const auto number = static_cast<uint16_t>(m_firstSlot + index);
    GetJob().Fail(
        Concat("worker ", GetRank(), " gave up on slot ", number, " after ") +
        Concat(FormatRounded(ToMicroseconds(static_cast<double>(now - slot.sent))), " us") +
        Concat(" and ", slot.resends, " resends") +
        (m_diagnosis ? m_diagnosis(number, slot.round) : "") +
        (GetTransport().IsResolved() ? "" : "; its ARP requests had no answer"));
}

} // namespace ns3::innet

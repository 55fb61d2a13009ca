// SPDX-License-Identifier: GPL-2.0-only

#include "allreduce-slot-worker.h"

#include "allreduce-quantiser.h"

#include "ns3/allreduce-job.h"
#include "ns3/allreduce-words.h"

#include <array>
#include <utility>

namespace ns3::innet
{

NS_OBJECT_ENSURE_REGISTERED(SlotWorker);

TypeId
SlotWorker::GetTypeId()
{
    static const TypeId type =
        TypeId("ns3::innet::SlotWorker").SetParent<AllReduceWorker>().SetGroupName("InnetMl");
    return type;
}

SlotWorker::SlotWorker(bool quantises)
    : m_quantises(quantises)
{
}

void
SlotWorker::Begin(Picoseconds now)
{
    const AllReduceSettings& settings = GetSettings();
    m_lead = m_quantises && settings.type == ElementType::FLOAT32 ? settings.slots : 0;
    m_slots.resize(settings.slots);
    for (uint32_t index = 0; index < std::min<uint64_t>(settings.slots, GetChunks()); ++index)
    {
        m_slots[index].chunk = int64_t{index} - m_lead;
        StartRound(index, now);
    }
}

bool
SlotWorker::CanWait() const
{
    return true;
}

void
SlotWorker::Resume(Picoseconds now)
{
    for (const uint32_t index : std::exchange(m_waiting, {}))
    {
        StartRound(index, now);
    }
}

void
SlotWorker::StartRound(uint32_t index, Picoseconds now)
{
    Slot& slot = m_slots[index];
    if (!IsReady(slot.chunk + m_lead))
    {
        m_waiting.push_back(index);
        return;
    }
    slot = {now + GetSettings().timeout, now, slot.chunk, slot.round + 1, 0, slot.exponent};
    WakeAt(slot.deadline);
    Transmit(index, now);
}

void
SlotWorker::Transmit(uint32_t index, Picoseconds now)
{
    const AllReduceSettings& settings = GetSettings();
    const Slot& slot = m_slots[index];
    SlotRound round = {index, slot.round};
    std::array<uint32_t, MAX_CHUNK> words;
    if (m_lead > 0)
    {
        ReadChunk(slot.chunk + m_lead, words.data());
        round.exponent = FindExponent(words.data(), settings.chunk);
    }
    slot.chunk < 0 ? words.fill(0) : ReadChunk(slot.chunk, words.data());
    if (m_lead > 0)
    {
        Quantise(words.data(), settings.chunk, slot.exponent, settings.workers);
    }
    NoteSent(slot.chunk, slot.resends > 0, now);
    SendRound(round, words.data(), slot.resends > 0, now);
}

uint32_t
SlotWorker::GetAwaited(uint32_t slot) const
{
    return slot < m_slots.size() && m_slots[slot].deadline != IDLE ? m_slots[slot].round : 0;
}

void
SlotWorker::TakeResult(const SlotRound& round,
                       const Frame& payload,
                       uint32_t headerBytes,
                       Picoseconds now)
{
    const AllReduceSettings& settings = GetSettings();
    if (round.round == 0 || GetAwaited(round.slot) != round.round ||
        payload.Size() < headerBytes + ELEMENT_BYTES * settings.chunk)
    {
        return;
    }
    Slot& slot = m_slots[round.slot];
    GetJob().RecordPacket(GetRank(), slot.sent, now, payload.Times());
    if (slot.chunk >= 0)
    {
        std::array<uint32_t, MAX_CHUNK> words;
        LoadWords(payload.Data() + headerBytes, settings.chunk, words.data());
        if (m_lead > 0)
        {
            Dequantise(words.data(), settings.chunk, slot.exponent, settings.workers);
        }
        WriteChunk(slot.chunk, words.data(), now);
    }
    slot.deadline = IDLE;
    slot.exponent = round.exponent;
    slot.chunk += settings.slots;
    if (static_cast<uint64_t>(slot.chunk) < GetChunks())
    {
        StartRound(round.slot, now);
    }
}

void
SlotWorker::Resend(uint32_t slot, Picoseconds now)
{
    Slot& state = m_slots[slot];
    state.deadline = now + GetSettings().GetBackOff(++state.resends, now - state.sent);
    Transmit(slot, now);
}

void
SlotWorker::Wake(Picoseconds now)
{
    const AllReduceSettings& settings = GetSettings();
    Picoseconds next = IDLE;
    for (uint32_t index = 0; index < m_slots.size(); ++index)
    {
        const Slot& slot = m_slots[index];
        if (slot.deadline <= now && now - slot.sent >= settings.patience)
        {
            GetJob().Fail(Concat("worker ", GetRank(), " gave up on slot ", index) +
                          Concat(" after ", slot.resends, " resends"));
            return;
        }
        if (slot.deadline <= now)
        {
            Resend(index, now);
        }
        next = std::min(next, slot.deadline);
    }
    WakeAt(std::max(next, now + settings.timeout / 16));
}

} // namespace ns3::innet

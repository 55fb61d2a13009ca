// SPDX-License-Identifier: GPL-2.0-only

#ifndef SWITCHML_PROTOCOL_H
#define SWITCHML_PROTOCOL_H

#include "switchml-wire.h"

#include "ns3/allreduce-quantiser.h"
#include "ns3/allreduce-words.h"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

namespace ns3::innet
{

/// A packet for which no result has come within a worker's patience.
struct SwitchMlStall
{
    uint16_t slot;      ///< On the switch.
    uint32_t round;     ///< Of that slot.
    uint16_t resends;   ///< Of the packet.
    Picoseconds waited; ///< Since it was first sent.
};

/**
 * A SwitchML worker's protocol, for the simulated worker and the real one alike. It keeps one
 * packet in flight for each slot: chunk c uses slot c modulo their number, and its result releases
 * the slot's next chunk. A packet with no result is sent again. With floats, each slot spends its
 * first round on the exponent of its first chunk.
 *
 * The Host has the values, the wire and the clock. It gives GetSettings, GetChunks, ReadChunk,
 * WriteChunk, IsReady, WakeAt and NoteSent, as AllReduceWorker describes them, and also:
 *
 *     uint8_t* StartPacket(bytes)    room for a payload, which may be that of the last result
 *     void SendPacket(now)           sends that
 *     bool Promise(slot, bytes, now) may take the place of those two, and call KeepPromise later
 *     void CallInPromises()          calls it now, for all
 *     void NoteResult(sent, now)     a result has come for a packet that first left at `sent`
 *     void GiveUp(stall)             the AllReduce has failed
 */
template <typename Host>
class SwitchMlProtocol
{
  public:
    /// Starts an AllReduce of @p job, whose slots on the switch begin at @p firstSlot.
    void Begin(Host& host, uint8_t job, uint16_t firstSlot, Picoseconds now)
    {
        const AllReduceSettings& settings = host.GetSettings();
        m_job = job;
        m_firstSlot = firstSlot;
        m_slots.resize(settings.slots);
        m_lead = settings.type == ElementType::FLOAT32 ? settings.slots : 0;
        for (uint32_t i = 0; i < std::min<uint64_t>(settings.slots, host.GetChunks()); ++i)
        {
            m_slots[i].chunk = i - m_lead;
            StartRound(host, i, now);
        }
    }

    /// Takes a payload of this job from the switch.
    void Receive(Host& host, const uint8_t* payload, uint32_t bytes, Picoseconds now)
    {
        const AllReduceSettings& settings = host.GetSettings();
        if (bytes < GetPayloadBytes(host))
        {
            return;
        }
        const SwitchMlHeader header = ReadSwitchMlHeader(payload);
        const uint32_t index = header.slot - m_firstSlot;
        if (index >= m_slots.size() || m_slots[index].round != header.round ||
            !m_slots[index].isWaiting)
        {
            return; // A copy of a result that has come already.
        }
        Slot& slot = m_slots[index];
        PrefetchAfter(slot);
        if (slot.isPromised)
        {
            host.CallInPromises(); // Only a switch that is wrong answers so soon.
        }
        host.NoteResult(slot.sent, now);
        if (slot.chunk >= 0)
        {
            std::array<uint32_t, MAX_CHUNK> words;
            LoadWords(payload + SWITCHML_HEADER_BYTES, settings.chunk, words.data());
            if (settings.type == ElementType::FLOAT32)
            {
                Dequantise(words.data(), settings.chunk, slot.exponent, settings.workers);
            }
            host.WriteChunk(slot.chunk, words.data(), now);
        }
        slot.isWaiting = false;
        slot.exponent = header.exponent;
        slot.chunk += settings.slots;
        if (static_cast<uint64_t>(slot.chunk) < host.GetChunks())
        {
            StartRound(host, index, now);
        }
    }

    /// Goes on with the slots that were waiting for values.
    void Resume(Host& host, Picoseconds now)
    {
        for (const uint32_t index : std::exchange(m_waiting, {}))
        {
            StartRound(host, index, now);
        }
    }

    /// Writes the @p payload that the host was promised for slot @p index. @return When that was.
    Picoseconds KeepPromise(Host& host, uint32_t index, uint8_t* payload)
    {
        Slot& slot = m_slots[index];
        PrefetchAfter(slot);
        slot.isPromised = false;
        Write(host, index, payload);
        return slot.sent;
    }

    /// Sends again what is overdue. Call it at the earliest time given to the host's WakeAt.
    void Wake(Host& host, Picoseconds now)
    {
        const AllReduceSettings& settings = host.GetSettings();
        Picoseconds next = IDLE;
        for (uint32_t index = 0; index < m_slots.size(); ++index)
        {
            Slot& slot = m_slots[index];
            if (GetDeadline(index, settings) <= now)
            {
                const Picoseconds waited = now - slot.sent;
                if (waited >= settings.patience)
                {
                    host.GiveUp(SwitchMlStall{GetNumber(index), slot.round, slot.resends, waited});
                    return;
                }
                slot.isResent = true;
                m_resendAt.resize(m_slots.size());
                m_resendAt[index] = now + settings.GetBackOff(++slot.resends, waited);
                host.NoteSent(slot.chunk, true, now);
                Send(host, index, now);
            }
            next = std::min(next, GetDeadline(index, settings));
        }
        // A poll loop looks at the timers only so often.
        host.WakeAt(std::max(next, now + settings.timeout / 16));
    }

    /// @return The rounds of the first slot so far; no other has had more.
    uint32_t GetRounds() const
    {
        return m_slots.empty() ? 0 : m_slots[0].round;
    }

  private:
    /// The deadline of a slot that waits for nothing.
    static constexpr Picoseconds IDLE = INT64_MAX;

    /// What is known of one slot; zeros at first. A large run has millions.
    struct Slot
    {
        Picoseconds sent;    ///< When the packet was first sent.
        int64_t chunk;       ///< Whose values it carries; negative if only an exponent.
        uint32_t round;      ///< Goes on counting from one AllReduce to the next.
        uint16_t resends;    ///< Of the packet.
        int8_t exponent;     ///< Agreed for its chunk.
        bool isWaiting : 1;  ///< For a result.
        bool isResent : 1;   ///< If so, m_resendAt has its deadline.
        bool isPromised : 1; ///< Whether the packet has yet to be written.
    };

    /// Slots take their turns in order.
    [[gnu::always_inline]] static void PrefetchAfter(const Slot& slot)
    {
        __builtin_prefetch(reinterpret_cast<const char*>(&slot) + 6 * sizeof(Slot));
    }

    static uint32_t GetPayloadBytes(const Host& host)
    {
        return SWITCHML_HEADER_BYTES + ELEMENT_BYTES * host.GetSettings().chunk;
    }

    Picoseconds GetDeadline(uint32_t index, const AllReduceSettings& settings) const
    {
        const Slot& slot = m_slots[index];
        return !slot.isWaiting ? IDLE
               : slot.isResent ? m_resendAt[index]
                               : slot.sent + settings.timeout;
    }

    uint16_t GetNumber(uint32_t index) const
    {
        return static_cast<uint16_t>(m_firstSlot + index);
    }

    [[gnu::noinline]] void Park(uint32_t index)
    {
        m_waiting.push_back(index);
    }

    void StartRound(Host& host, uint32_t index, Picoseconds now)
    {
        Slot& slot = m_slots[index];
        if (!host.IsReady(slot.chunk + m_lead))
        {
            return Park(index);
        }
        ++slot.round;
        slot.resends = 0;
        slot.sent = now;
        slot.isWaiting = true;
        slot.isResent = false;
        host.WakeAt(now + host.GetSettings().timeout);
        host.NoteSent(slot.chunk, false, now);
        slot.isPromised = host.Promise(index, GetPayloadBytes(host), now);
        if (!slot.isPromised)
        {
            Send(host, index, now);
        }
    }

    [[gnu::noinline]] void Send(Host& host, uint32_t index, Picoseconds now)
    {
        Write(host, index, host.StartPacket(GetPayloadBytes(host)));
        host.SendPacket(now);
    }

    void Write(Host& host, uint32_t index, uint8_t* payload)
    {
        const AllReduceSettings& settings = host.GetSettings();
        const Slot& slot = m_slots[index];
        SwitchMlHeader header = {m_job, slot.round, GetNumber(index)};
        std::array<uint32_t, MAX_CHUNK> words;
        const bool floats = settings.type == ElementType::FLOAT32;
        if (floats)
        {
            host.ReadChunk(slot.chunk + settings.slots, words.data());
            header.exponent = FindExponent(words.data(), settings.chunk);
        }
        if (slot.chunk < 0)
        {
            std::fill_n(words.data(), settings.chunk, 0);
        }
        else
        {
            host.ReadChunk(slot.chunk, words.data());
        }
        if (floats)
        {
            Quantise(words.data(), settings.chunk, slot.exponent, settings.workers);
        }
        WriteSwitchMlHeader(payload, header, settings.chunk);
        StoreWords(words.data(), settings.chunk, payload + SWITCHML_HEADER_BYTES);
    }

    std::vector<Slot> m_slots;           ///< The job's.
    std::vector<Picoseconds> m_resendAt; ///< By slot, once any has been resent.
    std::vector<uint32_t> m_waiting;     ///< Those whose next values are not there yet.
    int64_t m_lead = 0;                  ///< The chunks by which exponents are ahead.
    uint16_t m_firstSlot = 0;            ///< On the switch.
    uint8_t m_job = 0;                   ///< For the header.
};

} // namespace ns3::innet

#endif // SWITCHML_PROTOCOL_H

// SPDX-License-Identifier: GPL-2.0-only

#ifndef ALLREDUCE_SLOT_WORKER_H
#define ALLREDUCE_SLOT_WORKER_H

#include "ns3/allreduce-worker.h"

#include <vector>

namespace ns3::innet
{

/// Which packet of a worker something is, or answers.
struct SlotRound
{
    uint32_t slot = 0;   ///< From 0 to the settings' `slots` - 1.
    uint32_t round = 0;  ///< How often the slot has been used, with this use.
    int8_t exponent = 0; ///< For quantised floats: a result must have the greatest of all workers.
};

/**
 * The base of protocols in which the network adds. It keeps one packet in flight for each slot, a
 * slot's result releases its next chunk, and a packet with no result is sent again. A protocol
 * gives the packet's format, in SendRound and ReceivePayload.
 *
 * No worker can be two rounds ahead of another in a slot, so two results a slot are all that the
 * network has to keep.
 */
class SlotWorker : public AllReduceWorker
{
  public:
    /// @return The type.
    static TypeId GetTypeId();

  protected:
    /// @param quantises Whether floats travel as integers, as allreduce-quantiser.h describes.
    explicit SlotWorker(bool quantises);

    /// Sends the settings' `chunk` of @p words, for the first time or @p again.
    virtual void SendRound(const SlotRound& round,
                           const uint32_t* words,
                           bool again,
                           Picoseconds now) = 0;

    /// @return The round in which @p slot waits for a result, or 0.
    uint32_t GetAwaited(uint32_t slot) const;

    /// Takes the sums that follow @p headerBytes of @p payload, unless they are not awaited.
    void TakeResult(const SlotRound& round,
                    const Frame& payload,
                    uint32_t headerBytes,
                    Picoseconds now);

    /// Sends the awaited packet of @p slot again, before its timeout.
    void Resend(uint32_t slot, Picoseconds now);

  private:
    static constexpr Picoseconds IDLE = INT64_MAX; ///< The deadline of a slot with no packet.

    /// What is known of one slot.
    struct Slot
    {
        Picoseconds deadline = IDLE; ///< For the result.
        Picoseconds sent = 0;        ///< When the packet was first sent.
        int64_t chunk = 0;           ///< Whose values it carries; negative if only an exponent.
        uint32_t round = 0;          ///< Goes on counting from one AllReduce to the next.
        uint32_t resends = 0;        ///< Of the packet.
        int8_t exponent = 0;         ///< Agreed for its chunk.
    };

    void Begin(Picoseconds now) final;
    void Wake(Picoseconds now) final;
    bool CanWait() const final;
    void Resume(Picoseconds now) final;
    void StartRound(uint32_t index, Picoseconds now);
    void Transmit(uint32_t index, Picoseconds now);

    bool m_quantises;                ///< Whether it does so to floats.
    uint32_t m_lead = 0;             ///< The chunks by which exponents are ahead; 0 with none.
    std::vector<Slot> m_slots;       ///< By number.
    std::vector<uint32_t> m_waiting; ///< Those whose next values are not there yet.
};

} // namespace ns3::innet

#endif // ALLREDUCE_SLOT_WORKER_H

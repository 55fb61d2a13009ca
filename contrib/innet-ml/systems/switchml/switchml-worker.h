// SPDX-License-Identifier: GPL-2.0-only

#ifndef SWITCHML_WORKER_H
#define SWITCHML_WORKER_H

#include "switchml-wire.h"

#include "ns3/allreduce-worker.h"

#include <functional>
#include <string>
#include <vector>

namespace ns3::innet
{

/**
 * A SwitchML worker. It keeps one packet in flight for each slot: chunk c uses slot c modulo their
 * number, and its result releases the slot's next chunk. A packet with no result is sent again.
 * With floats, each slot spends its first round on the exponent of its first chunk.
 */
class SwitchMlWorker : public AllReduceWorker
{
  public:
    /// Says whose packets the switches lack for a slot and round; for the message of a stall.
    using Diagnosis = std::function<std::string(uint16_t slot, uint32_t round)>;

    /// @return The type.
    static TypeId GetTypeId();

    /// Sets where packets go, and the first of the switch's slots that belong to this job.
    void SetSwitch(const UdpAddress& address, uint16_t firstSlot, Diagnosis diagnosis = {});

    void ReceivePayload(Frame payload, uint64_t source, Picoseconds now) override;

  protected:
    void Begin(Picoseconds now) override;
    void Wake(Picoseconds now) override;

  private:
    /// The deadline of a slot that waits for nothing.
    static constexpr Picoseconds IDLE = INT64_MAX;

    /// What is known of one slot.
    struct Slot
    {
        Picoseconds deadline = IDLE; ///< For the result.
        Picoseconds sent = 0;        ///< When the packet was first sent.
        int64_t chunk = 0;           ///< Whose values it carries; negative if only an exponent.
        uint32_t round = 0;          ///< Goes on counting from one AllReduce to the next.
        uint16_t resends = 0;        ///< Of the packet.
        int8_t exponent = 0;         ///< Agreed for its chunk.
    };

    void StartRound(uint32_t index, Frame payload, Picoseconds now);
    void Send(uint32_t index, Frame payload, Picoseconds now);
    void GiveUp(uint32_t index, Picoseconds now);

    UdpAddress m_switch;       ///< Where packets go.
    uint16_t m_firstSlot = 0;  ///< On the switch.
    uint8_t m_jobNumber = 0;   ///< For the header.
    std::vector<Slot> m_slots; ///< The job's.
    Diagnosis m_diagnosis;     ///< May be empty.
};

} // namespace ns3::innet

#endif // SWITCHML_WORKER_H

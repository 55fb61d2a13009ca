// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_PISA_EGRESS_QUEUE_H
#define INNET_PISA_EGRESS_QUEUE_H

#include "pisa-switch.h"

#include "ns3/net-buffer-accounts.h"
#include "ns3/net-class-queue.h"

#include <deque>

namespace ns3::innet
{

/// The queues of a port whose copies run egress only once it is free. So a copy sees what has
/// arrived behind it, and one that finds no room leaves no mark there.
class PisaSwitch::EgressQueue final : public ClassQueue
{
  public:
    /// Serves port @p number of @p owner.
    EgressQueue(PisaSwitch& owner, uint32_t number);

    /// Takes the engine's present copy, which gets here at `stay.enqueued`.
    void Hold(const pisa::QueueStay& stay);
    /// Looks again at how the owner wants the queues served.
    void Replan();

  private:
    /// A copy between ingress and egress.
    struct Copy
    {
        pisa::HeldPacket packet;        ///< for the engine
        Frame hollow;                   ///< the bytes of that, if the frame was hollow
        Frame origin;                   ///< the frame that arrived
        BufferAccounts::Origin account; ///< who answers for it
        uint64_t packetNumber;          ///< for the log
        pisa::QueueStay stay;           ///< so far
    };

    /// The copies of one queue.
    struct Waiting
    {
        std::deque<Copy> copies; ///< oldest first
        uint32_t depth = 0;      ///< in the program's unit
    };

    uint32_t Transmit(Entry entry, const Departure& departure) override;
    void TransmitPause(const PauseTimes& times, Picoseconds start) override;

    /// Puts @p copy into its queue, if there is room.
    void Push(Copy copy);
    /// @return how queue @p id is to be served
    Service Plan(uint32_t id) const;
    /// @return what a frame of @p bytes adds to a depth: 1, or in TNA its cells
    uint32_t DepthOf(uint32_t bytes) const;

    PisaSwitch& m_owner;                   ///< the switch, until Close()
    uint32_t m_number;                     ///< of the port
    uint32_t m_cellBytes;                  ///< the unit of depths; 0 for packets
    std::map<uint32_t, Waiting> m_waiting; ///< the queues that were used, by id
};

} // namespace ns3::innet

#endif // INNET_PISA_EGRESS_QUEUE_H

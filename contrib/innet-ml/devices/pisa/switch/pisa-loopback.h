// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_PISA_LOOPBACK_H
#define INNET_PISA_LOOPBACK_H

#include "ns3/event-id.h"
#include "ns3/net-framing.h"
#include "ns3/net-transmit-queue.h"
#include "ns3/pisa-engine.h"

#include <deque>

namespace ns3::innet
{

/// A port whose frames come back into the switch: a queue and a wire of no length.
class PisaLoopback
{
  public:
    /// Why a frame is on its way round.
    struct Trip
    {
        pisa::Carry carry;         ///< for the engine
        uint64_t packetNumber = 0; ///< for the log
    };

    /// Takes a frame that has come back at the given time.
    using Receiver = std::function<void(const Frame&, const Trip&, Picoseconds)>;

    /// @param rate bits a second
    PisaLoopback(uint64_t rate, std::shared_ptr<SharedBuffer> buffer, Receiver receiver);
    ~PisaLoopback();
    PisaLoopback(const PisaLoopback&) = delete;
    PisaLoopback& operator=(const PisaLoopback&) = delete;

    /// Queues @p frame at @p readyAt. @return whether the buffer had room
    bool Send(Frame frame, Trip trip, Picoseconds readyAt);

  private:
    /// Schedules the arrival of the oldest frame.
    void ScheduleNext();

    Serializer m_serializer;     ///< the port's rate
    TransmitQueue m_queue;       ///< frames on their way
    std::deque<Trip> m_trips;    ///< one for each
    Picoseconds m_busyUntil = 0; ///< when the last one is back
    EventId m_event;             ///< the next arrival
    Receiver m_receiver;         ///< the switch
};

} // namespace ns3::innet

#endif // INNET_PISA_LOOPBACK_H

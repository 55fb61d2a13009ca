// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_PISA_EGRESS_QUEUES_H
#define INNET_PISA_EGRESS_QUEUES_H

#include "ns3/net-frame.h"
#include "ns3/net-framing.h"
#include "ns3/pisa-engine.h"

#include <deque>
#include <map>

namespace ns3::innet
{

/**
 * Queues before egress, for a program that reads deq_qdepth. Each copy waits here until its port is
 * free, and only then runs egress, so that it sees what has arrived behind it.
 */
class PisaEgressQueues : public std::enable_shared_from_this<PisaEgressQueues>
{
  public:
    /// A copy that waits.
    struct Waiting
    {
        pisa::HeldPacket packet;   ///< for the engine
        Frame origin;              ///< holds the times and tags of the frame that arrived
        uint32_t port = 0;         ///< where it is going
        pisa::QueueStay stay;      ///< filled in on the way
        uint64_t packetNumber = 0; ///< for the log
    };

    /// Runs egress and sends. @return the length of what was sent, or 0
    using Server = std::function<uint32_t(const Waiting&)>;
    /// Hears of a copy for which there was no room.
    using Dropper = std::function<void(const Waiting&)>;

    /// See SharedBuffer for @p capacity and @p alpha.
    PisaEgressQueues(uint64_t capacity, double alpha, Server server, Dropper dropper);

    /// Adds a queue that drains at @p rate bits a second, or at once if that is 0.
    void AddPort(uint32_t port, uint64_t rate);
    /// Takes a copy, which reaches its queue at its `stay.enqueued`.
    void Offer(Waiting waiting);
    /// @return the bytes that wait
    uint64_t GetUsed() const;

  private:
    /// One port's queue.
    struct Queue
    {
        std::deque<Waiting> waiting; ///< oldest first
        uint64_t bytes = 0;          ///< their length
        Serializer serializer;       ///< the port's rate
        bool busy = false;           ///< whether a call of Serve() is due
    };

    /// Puts a copy into its queue, if there is room.
    void Enter(Waiting waiting);
    /// Starts the oldest copy of @p port, whose link is free at @p now.
    void Serve(uint32_t port, Picoseconds now);

    std::map<uint32_t, Queue> m_queues; ///< by port
    uint64_t m_capacity;                ///< bytes
    double m_alpha;                     ///< the dynamic threshold, or 0
    uint64_t m_used = 0;                ///< bytes
    Server m_server;                    ///< the switch
    Dropper m_dropper;                  ///< the switch
};

} // namespace ns3::innet

#endif // INNET_PISA_EGRESS_QUEUES_H

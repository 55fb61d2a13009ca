// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_PISA_EGRESS_QUEUES_H
#define INNET_PISA_EGRESS_QUEUES_H

#include "ns3/net-frame.h"
#include "ns3/net-framing.h"
#include "ns3/pisa-engine.h"

#include <array>
#include <deque>
#include <map>

namespace ns3::innet
{

/// @return whether @p program ever chooses a packet's queue
bool SetsPriority(const pisa::Program& program);

/// @return whether egress does more than rewrite its packet, so that it matters if and when it runs
bool EgressHasEffects(const pisa::Program& program);

/**
 * Queues before egress, with strict priorities and BMv2's limits. Each copy waits here until its
 * port is free, and only then runs egress: so it sees what has arrived behind it, and a copy that
 * finds no room leaves no mark there.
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
        Picoseconds due = 0;       ///< when its queue's rate lets it leave
    };

    /// Runs egress and sends. @return the length of what was sent, or 0
    using Server = std::function<uint32_t(const Waiting&)>;
    /// Hears of a copy for which there was no room.
    using Dropper = std::function<void(const Waiting&)>;

    /// See SharedBuffer for @p capacity and @p alpha.
    PisaEgressQueues(uint64_t capacity,
                     double alpha,
                     std::vector<pisa::QueueLimit> limits,
                     Server server,
                     Dropper dropper);

    /// Adds a port that drains at @p rate bits a second, or at once if that is 0.
    void AddPort(uint32_t number, uint64_t rate);
    /// @return whether port @p number was added
    bool HasPort(uint32_t number) const;
    /// Takes a copy, which reaches its queue at its `stay.enqueued`.
    void Offer(Waiting waiting);
    /// @return the bytes that wait
    uint64_t GetUsed() const;

  private:
    /// The copies of one priority.
    struct Queue
    {
        std::deque<Waiting> waiting; ///< oldest first
        size_t depth = SIZE_MAX;     ///< the most that may wait
        Picoseconds interval = 0;    ///< the least time between two
        Picoseconds nextDue = 0;     ///< when one more may leave
    };

    /// One port's queues.
    struct Port
    {
        std::array<Queue, pisa::QUEUE_PRIORITIES> queues; ///< by priority
        uint64_t bytes = 0;                               ///< that wait in them
        Serializer serializer;                            ///< the port's rate
        bool busy = false;                                ///< whether a copy is being sent
    };

    /// Puts a copy into its queue, if there is room.
    void Enter(Waiting waiting);
    /// Starts the first copy that is due at @p now, if port @p number is free.
    void Serve(uint32_t number, Picoseconds now);
    /// Calls Serve() at @p instant; if @p frees, that is when the port's present copy has gone.
    void ServeAt(uint32_t number, Picoseconds instant, bool frees);

    std::map<uint32_t, Port> m_ports;       ///< by number
    uint64_t m_capacity;                    ///< bytes
    double m_alpha;                         ///< the dynamic threshold, or 0
    std::vector<pisa::QueueLimit> m_limits; ///< in the order given
    uint64_t m_used = 0;                    ///< bytes
    Server m_server;                        ///< the switch
    Dropper m_dropper;                      ///< the switch
};

} // namespace ns3::innet

#endif // INNET_PISA_EGRESS_QUEUES_H

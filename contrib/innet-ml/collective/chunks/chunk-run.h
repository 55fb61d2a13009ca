// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_CHUNK_RUN_H
#define INNET_CHUNK_RUN_H

#include "chunk-program.h"

#include <deque>

namespace ns3::innet
{

/// The buffers and NICs of the GPUs that run a program. As it is, it has no values and no packets.
class ChunkHost
{
  public:
    virtual ~ChunkHost() = default;

    bool values = false;               ///< Whether Read and Write are called.
    bool packets = false;              ///< Whether Send and Release carry what crosses the fabric.
    DataType type = DataType::FLOAT32; ///< Of the values.

    /// @return Some of a member's input.
    virtual Elements Read(uint32_t /* position */, uint64_t /* offset */, uint64_t /* bytes */)
    {
        return {};
    }

    /// Takes some of a member's output.
    virtual void Write(uint32_t /* position */, uint64_t /* offset */, const Elements& /* data */)
    {
    }

    /// Sends a message, which leads to ChunkRun::Arrive.
    virtual void Send(uint32_t /* connection */, uint64_t /* bytes */, const Elements& /* data */)
    {
    }

    /// Tells a connection's sender that a slot is free, which leads to ChunkRun::Credit.
    virtual void Release(uint32_t /* connection */)
    {
    }

    /// Hears that a member has done its part.
    virtual void Finish(uint32_t /* position */)
    {
    }
};

/// One operation under way: each lane takes a step when its slices have come and it has slots.
class ChunkRun : private FluidLinks::Listener
{
  public:
    /// All but @p sizes must outlast it, and it must last until it is idle.
    ChunkRun(const ChunkProgram& program,
             const ChunkSizes& sizes,
             FluidLinks& links,
             ChunkHost& host);

    void Enter(uint32_t position);                   ///< Launches a member's lanes.
    void Arrive(uint32_t connection, Elements data); ///< Takes what ChunkHost::Send sent.
    void Credit(uint32_t connection);                ///< Takes what ChunkHost::Release sent.

    /// @return Whether it has no timer and no flow.
    bool IsIdle() const
    {
        return m_pending == 0;
    }

  private:
    /// What a timer or a flow ends.
    enum Event : uint8_t
    {
        LAUNCHED, ///< Of a position.
        COPIED,   ///< Of a lane.
        STEPPED,  ///< Of a lane.
        SENT,     ///< Of a connection.
        CARRIED,  ///< Of a connection.
        POLLED,   ///< Of a position.
        GLIMPSED, ///< Of a connection that streams.
        NOTICED,  ///< Of a connection.
        CREDITED, ///< Of a connection.
        EVENTS
    };

    /// Where a lane is.
    struct Lane
    {
        uint64_t loop = 0;   ///< From 0.
        uint32_t phase = 0;  ///< Of its own.
        uint32_t step = 0;   ///< In that phase.
        uint32_t slice = 0;  ///< Of that step's chunk.
        uint32_t absent = 0; ///< Members whose buffers it uses, and which have not launched.
        bool busy = false;   ///< In a step, or past its last.
        bool ahead = false;  ///< Its step waits only for the last lines of a slice.
    };

    /// What a connection holds.
    struct Connection
    {
        uint32_t free = 0;            ///< Slots, as the sender knows.
        uint32_t begun = 0;           ///< Slices that the receiver may begin on.
        uint32_t ready = 0;           ///< Those that have come whole.
        uint64_t posted = 0;          ///< Slices that were handed to the NIC.
        uint64_t full = 0;            ///< Of those, the ones before the last loop.
        uint64_t sent = 0;            ///< Those that have left it.
        uint64_t carried = 0;         ///< Those that the links beyond have carried.
        uint32_t sending = NO_INDEX;  ///< The flow on the NIC's link, while there is one.
        uint32_t carrying = NO_INDEX; ///< Likewise on the links beyond.
        uint32_t queue = NO_INDEX;    ///< In m_queues, if its slices keep their order in a switch.
    };

    /// Messages that have reached one GPU in packets, right behind each other.
    struct Burst
    {
        std::vector<uint32_t> connections; ///< Each once.
        double last = 0;                   ///< When the latest came.
        uint32_t polls = 0;                ///< Timers that have yet to end.
    };

    void Notify(uint32_t what) override;
    void After(double seconds, Event event, uint32_t index); ///< Sets a timer.
    void TryStep(uint32_t lane);                             ///< Begins one if it can.
    void EndStep(uint32_t lane);                             ///< Hands on its slice, once whole.
    void Notice(uint32_t connection);                        ///< A slice has come whole.
    bool Streams(uint32_t connection) const;                 ///< @return See ChunkTraits.
    Elements Compute(uint32_t lane);                         ///< @return Its sum, once written.
    void Advance(uint32_t lane);                             ///< Moves on to the next slice.
    void Carry(uint32_t connection);    ///< Starts the links beyond on their next slice.
    void Reap(Burst& burst);            ///< Has its messages noticed together.
    void EndSend(uint32_t connection);  ///< A slice has left the NIC.
    void EndCarry(uint32_t connection); ///< The links beyond have carried one.
    void FindQueues();                  ///< Fills m_queues.

    /// Has a slice that has left the NIC arrive, after @p wait in a switch.
    void Land(uint32_t connection, uint64_t slice, double wait);

    /// @return The seconds that a switch's port needs for what has reached its @p queue by now.
    double GetBacklog(uint32_t queue) const;

    /// @return What the fabric carries for a connection's slice of that number.
    double GetWireBytes(uint32_t connection, uint64_t slice) const;

    /// @return The bytes on the wire that a switch holds of a slice before it sends them on.
    double GetPacketBytes(bool lastLoop) const;

    /// Sends a slice of a full loop or the last one.
    void Post(uint32_t connection, bool lastLoop, const Elements& data);

    /// Calls @p visit with each position whose buffers a lane uses.
    template <typename Visit>
    void VisitMembers(uint32_t lane, Visit visit) const;

    const ChunkProgram& m_program;               ///< What to do.
    ChunkSizes m_sizes;                          ///< On how much.
    FluidLinks& m_links;                         ///< Where, and when.
    ChunkHost& m_host;                           ///< With what.
    uint64_t m_loops;                            ///< In all.
    std::array<uint64_t, 2> m_slice{};           ///< Its bytes, in full loops and in the last.
    std::array<double, 2> m_wire{};              ///< Likewise, in the fabric.
    std::vector<Lane> m_lanes;                   ///< By index.
    std::vector<Connection> m_connections;       ///< By index.
    std::vector<std::deque<Elements>> m_values;  ///< By connection, if there are values.
    std::vector<std::vector<uint32_t>> m_users;  ///< By position: the lanes that use its buffers.
    std::vector<uint32_t> m_unfinished;          ///< By position: how many of those still run.
    std::vector<Burst> m_bursts;                 ///< By position, if there are packets.
    std::vector<std::vector<uint32_t>> m_queues; ///< Connections that meet in their only switch.
    uint64_t m_pending = 0;                      ///< Timers and flows.
};

} // namespace ns3::innet

#endif // INNET_CHUNK_RUN_H

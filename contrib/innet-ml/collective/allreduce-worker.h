// SPDX-License-Identifier: GPL-2.0-only

#ifndef ALLREDUCE_WORKER_H
#define ALLREDUCE_WORKER_H

#include "allreduce-settings.h"
#include "allreduce-transport.h"

#include "ns3/application.h"
#include "ns3/event-id.h"
#include "ns3/innet-clock.h"
#include "ns3/traced-callback.h"

#include <deque>
#include <functional>
#include <memory>
#include <string>

namespace ns3::innet
{

class AllReduceJob;

/// One worker's part in a larger operation, which makes its values, takes its sums and checks them.
class AllReduceStream
{
  public:
    virtual ~AllReduceStream() = default;

    /// Gives @p count of the values, from number @p first. They are kept until their sums come.
    virtual void Read(uint64_t first, uint32_t count, uint32_t* words) = 0;

    /// Takes as many sums, which the host has at @p now.
    virtual void Write(uint64_t first, uint32_t count, const uint32_t* words, Picoseconds now) = 0;
};

/**
 * One worker's side of an AllReduce protocol. A protocol derives from this: in Begin it starts to
 * send, it takes its values with ReadChunk, and it hands each chunk of the sum to WriteChunk, once
 * and in any order. The operation ends with the last. The job checks every value.
 */
class AllReduceWorker : public Application, public PayloadReceiver
{
  public:
    /// Called with the time at which the worker has the whole result.
    using Done = std::function<void(Picoseconds)>;

    /// The signature of the trace sources Started and Completed.
    using OperationCallback = void (*)(uint64_t operation, uint64_t elements, Time at);

    /// That of Tx, Resend and Result. The chunk is negative for a packet with no values.
    using ChunkCallback = void (*)(int64_t chunk, Time at);

    /// That of Failure.
    using FailureCallback = void (*)(const std::string& reason);

    /// @return The type.
    static TypeId GetTypeId();

    /**
     * Asks for an AllReduce, which begins when the worker's earlier ones have ended. All workers of
     * a job ask for the same lengths in the same order.
     */
    void Submit(uint64_t elements, Done done = {});

    /**
     * Like Submit, but with the values of @p stream, none of which is there before Offer says so.
     * The job neither checks nor times such an AllReduce.
     */
    void Stream(AllReduceStream& stream, uint64_t elements, ElementType type);

    /// Says that the first @p elements of the last stream are there.
    void Offer(uint64_t elements);

    /// Stops sending and receiving for good, as after a crash.
    void Halt();

    /// @return Whether it has been halted.
    bool IsHalted() const
    {
        return m_halted;
    }

    /// @return Its place in the job, from 0.
    uint32_t GetRank() const
    {
        return m_rank;
    }

    /// @return The job.
    AllReduceJob& GetJob() const
    {
        return *m_job;
    }

    /// @return The job's settings.
    const AllReduceSettings& GetSettings() const
    {
        return m_settings;
    }

    /// @return The number of the AllReduce under way or else of the next, from 0.
    uint64_t GetOperation() const;

    /// @return The way to the wire.
    AllReduceTransport& GetTransport() const
    {
        return *m_transport;
    }

  protected:
    /// Starts the protocol for a new AllReduce.
    virtual void Begin(Picoseconds now) = 0;

    /// Called at the earliest time given to WakeAt since the last call.
    virtual void Wake(Picoseconds now) = 0;

    /// @return Whether it asks IsReady before it reads. If not, it begins when all values are
    /// there.
    virtual bool CanWait() const
    {
        return false;
    }

    /// Called, if it can wait, when more values are there.
    virtual void Resume(Picoseconds /* now */)
    {
    }

    /// @return Whether the values of a chunk are there. Those past the end are, once all are.
    bool IsReady(uint64_t chunk) const
    {
        return chunk < m_ready;
    }

    /// Asks for a call of Wake. It costs one comparison if an earlier call is due anyway.
    void WakeAt(Picoseconds time)
    {
        if (time < m_wakeTime)
        {
            ScheduleWake(time);
        }
    }

    /// @return The chunks of this AllReduce. In fast mode this shrinks, to above any yet read.
    uint64_t GetChunks() const
    {
        return m_chunks;
    }

    /// @return Whether ReadChunk has no effect, and gives the same until the AllReduce ends.
    bool CanReadLate() const
    {
        return m_canReadLate;
    }

    /// Gets this worker's values for a chunk; the last one is filled up with zeros.
    void ReadChunk(uint64_t chunk, uint32_t* words);

    /// Hands over the sums of a chunk.
    void WriteChunk(uint64_t chunk, const uint32_t* words, Picoseconds now);

    /// Adds a chunk to another, as the element type requires.
    void AddChunk(const uint32_t* words, uint32_t* sums) const;

    /// Traces a packet that the protocol sends for a chunk, and counts it if it is sent @p again.
    void NoteSent(int64_t chunk, bool again, Picoseconds now)
    {
        if (again || !m_txTrace.IsEmpty())
        {
            TraceSent(chunk, again, now);
        }
    }

    void DoDispose() override;

  private:
    friend class AllReduceJob;

    /// An AllReduce that was asked for.
    struct Request
    {
        uint64_t elements;                 ///< Its length.
        Done done;                         ///< May be empty.
        AllReduceStream* stream = nullptr; ///< In place of the job's values and check.
        ElementType type{};                ///< Of that stream.
        uint64_t ready = UINT64_MAX;       ///< The chunks that are there, or this for all.
    };

    void ReadAnyChunk(uint64_t chunk, uint32_t* words);
    void TraceResult(uint64_t chunk, Picoseconds now);
    void TraceSent(int64_t chunk, bool again, Picoseconds now);
    void ScheduleWake(Picoseconds time);
    void BeginNext(Picoseconds now);
    void EndResult(Picoseconds now);
    void Finish(Picoseconds now);

    AllReduceJob* m_job = nullptr;                   ///< Outlives the simulation.
    std::shared_ptr<AllReduceTransport> m_transport; ///< Shared by the host's workers.
    AllReduceSettings m_settings;                    ///< A copy of the job's.
    uint32_t m_rank = 0;                             ///< In the job.
    bool m_busy = false;                             ///< Whether m_requests.front() is under way.
    bool m_canReadLate = false;                      ///< In that one.
    bool m_isRemote = false;                         ///< Whether another process runs it.
    bool m_halted = false;                           ///< For good.
    uint64_t m_operation = 0;                        ///< AllReduces finished.
    uint64_t m_elements = 0;                         ///< Of the one under way.
    Picoseconds m_began = 0;                         ///< When it began.
    uint64_t m_chunks = 0;                           ///< Of it, to be simulated.
    uint64_t m_ready = UINT64_MAX;                   ///< As in its request.
    AllReduceStream* m_stream = nullptr;             ///< Likewise.
    uint64_t m_written = 0;                          ///< Of those.
    uint64_t m_writtenSum = 0;                       ///< Of their numbers, to catch a repeat.
    TracedCallback<int64_t, Time> m_txTrace;         ///< Tx.
    TracedCallback<int64_t, Time> m_resultTrace;     ///< Result.
    Picoseconds m_wakeTime = INT64_MAX;              ///< Of m_wake.
    EventId m_wake;                                  ///< The one timer.
    std::deque<Request> m_requests;                  ///< Oldest first.
    TracedCallback<uint64_t, uint64_t, Time> m_startedTrace;   ///< Started.
    TracedCallback<uint64_t, uint64_t, Time> m_completedTrace; ///< Completed.
    TracedCallback<int64_t, Time> m_resendTrace;               ///< Resend.
    TracedCallback<const std::string&> m_failureTrace;         ///< Failure.
};

} // namespace ns3::innet

#endif // ALLREDUCE_WORKER_H

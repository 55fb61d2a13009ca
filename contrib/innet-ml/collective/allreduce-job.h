// SPDX-License-Identifier: GPL-2.0-only

#ifndef ALLREDUCE_JOB_H
#define ALLREDUCE_JOB_H

#include "allreduce-checker.h"
#include "allreduce-steady-rate.h"
#include "allreduce-worker.h"

#include "ns3/innet-traces.h"
#include "ns3/net-bulletin.h"

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

namespace ns3::innet
{

/// One finished AllReduce.
struct AllReduceResult
{
    uint64_t operation; ///< Its number in the job, from 0.
    uint64_t elements;  ///< Its length.
    Picoseconds start;  ///< When the first worker began.
    Picoseconds end;    ///< When the last had the result.
};

/// What a job has counted, over all its workers.
struct AllReduceCounters
{
    uint64_t retransmissions = 0; ///< Packets sent again after a timeout.
    uint64_t skippedElements = 0; ///< Of one worker, that fast mode did not simulate.
    uint64_t timedPackets = 0;    ///< Packets whose latency is in the three sums below.
    double wire = 0;              ///< Picoseconds on links.
    double queueing = 0;          ///< Picoseconds in queues, or waiting for peers and timeouts.
    double compute = 0;           ///< Picoseconds in switches and hosts.

    /// Adds those of another job.
    AllReduceCounters& operator+=(const AllReduceCounters& other);
};

/// Whom a job tells what happens. Any of these may be left out.
struct AllReduceObserver
{
    std::function<void(const AllReduceResult&)> onOperation; ///< After each AllReduce.
    std::function<void()> onFailure;                         ///< Once, if the job fails.
    std::function<void(uint64_t)> onProgress; ///< Now and then, with the elements done since.
    /// When one worker, whose rank comes first, has finished an AllReduce; with its own times.
    std::function<void(uint32_t, const AllReduceResult&)> onWorker;
    /// With each chunk of each worker's result.
    std::function<void(const TensorSpan&, const uint32_t*)> onResult;
    LatencyTrace* packets = nullptr;       ///< Takes the latency of each packet.
    ThroughputTrace* throughput = nullptr; ///< Takes the elements that the mean worker has got.
};

/**
 * The workers that reduce together. The job gives them their values, checks and times their
 * results, and fails as a whole. It must outlive the simulation.
 */
class AllReduceJob
{
  public:
    /**
     * @param number Tells its packets from those of other jobs.
     * @param settings For all its workers.
     * @param source Their values.
     * @param tolerance The algorithm's error bound for floats.
     * @param chunksInFlight About how many chunks the algorithm has under way at once.
     */
    AllReduceJob(uint8_t number,
                 const AllReduceSettings& settings,
                 std::shared_ptr<const TensorSource> source,
                 const FloatTolerance& tolerance,
                 uint64_t chunksInFlight);
    AllReduceJob(const AllReduceJob&) = delete;
    AllReduceJob& operator=(const AllReduceJob&) = delete;

    /// Gives @p worker the next rank; others reach it at @p address.
    void AddWorker(const Ptr<AllReduceWorker>& worker,
                   std::shared_ptr<AllReduceTransport> transport,
                   const UdpAddress& address);

    /**
     * Lets the workers be in several Processes; not in fast mode. The job then hears by a Bulletin
     * that one has begun, finished or failed, so onOperation and onFailure come that much later.
     * @param isLocal By rank: whether this process runs the worker. Others ignore Submit.
     */
    void Spread(const std::function<bool(uint32_t)>& isLocal);

    /// Ends that after the simulation, and adds up the counters and findings of all processes.
    void Collect();

    /// Makes fast mode skip only together with @p other, which shares the links and outlives this.
    void ShareLinksWith(AllReduceJob& other);

    /// Sets whom to tell.
    void SetObserver(AllReduceObserver observer);

    /// Halts a worker now. The others go on until they lose patience, and the job fails by its
    /// name.
    void Kill(uint32_t rank);

    /// Fails the job and halts its workers. Only the first reason is kept.
    void Fail(const std::string& reason);

    /// Records the latency of an exchange, of which @p times accounts for the part in the network.
    void RecordPacket(uint64_t id, Picoseconds start, Picoseconds end, const FrameTimes& times);

    /// @return Whether fast mode is passing over the middle of an AllReduce.
    bool IsSkipping() const;

    uint8_t GetNumber() const;                         ///< @return Its number.
    const AllReduceSettings& GetSettings() const;      ///< @return Its settings.
    const AllReduceCounters& GetCounters() const;      ///< @return What it has counted.
    const AllReduceFindings& GetFindings() const;      ///< @return What the check has found.
    const std::string& GetFailure() const;             ///< @return Why it failed, or "".
    AllReduceWorker& GetWorker(uint32_t rank) const;   ///< @return A worker.
    const UdpAddress& GetAddress(uint32_t rank) const; ///< @return Where a worker is reached.

    /// @return The rank of the worker that a payload's source names, if it is one of ours.
    std::optional<uint32_t> FindRank(uint64_t source) const;

  private:
    friend class AllReduceWorker;

    /// An AllReduce that some worker has begun, and some has not finished.
    struct Operation
    {
        AllReduceResult result;              ///< Filled in as it goes.
        uint64_t chunks;                     ///< To be simulated.
        uint64_t readUpTo = 0;               ///< Past the furthest element read, in fast mode.
        uint64_t skipped = 0;                ///< Elements that are not simulated.
        Picoseconds skippedTime = 0;         ///< What they would have taken.
        std::optional<double> evenEnd{};     ///< When the cut vector would end at the steady rate.
        std::optional<double> longestTail{}; ///< After that, if the sample cannot tell.
        uint32_t finished = 0;               ///< Workers.
    };

    /// How fast mode would shorten an AllReduce.
    struct Cut
    {
        uint64_t chunks;                     ///< That would be left.
        double time;                         ///< That the others would take.
        std::optional<double> longestTail{}; ///< See Operation.
    };

    Operation& GetOperation(uint64_t operation);
    uint64_t Enter(const AllReduceWorker& worker, Picoseconds now);
    void Leave(uint32_t rank, const AllReduceResult& own);
    void NoteEntry(const AllReduceResult& own);
    void NoteExit(const AllReduceResult& own);
    void NoteFailure(const std::string& reason);
    void Read(const TensorSpan& span, uint32_t* words);
    void Write(const TensorSpan& span, uint64_t chunk, const uint32_t* words, Picoseconds now);
    void CountForSkip(uint64_t operation, Picoseconds now);
    bool IsInStep(uint64_t operation) const;
    void SkipAhead(Picoseconds now);
    std::optional<Cut> PlanCut() const;
    void MakeCut(const Cut& cut, Picoseconds now);
    Picoseconds GetSkippedTime(uint64_t number, Picoseconds now);

    uint8_t m_number;                             ///< Among jobs.
    AllReduceSettings m_settings;                 ///< For all workers.
    std::shared_ptr<const TensorSource> m_source; ///< Their values.
    uint64_t m_chunksInFlight;                    ///< About.
    SteadyRate m_rate;                            ///< For fast mode; it learns from all operations.
    std::vector<AllReduceJob*> m_others;          ///< See ShareLinksWith.
    AllReduceChecker m_checker;                   ///< Of each result.
    AllReduceObserver m_observer;                 ///< Whom to tell.
    AllReduceCounters m_counters;                 ///< So far.
    uint64_t m_unreported = 0;                    ///< Elements since onProgress, over all workers.
    std::vector<Ptr<AllReduceWorker>> m_workers;  ///< By rank.
    std::vector<UdpAddress> m_addresses;          ///< By rank.
    std::unordered_map<uint64_t, uint32_t> m_ranks; ///< By the source of a payload.
    std::deque<Operation> m_operations;             ///< Oldest first.
    std::string m_death;                            ///< Which worker was killed, and when.
    std::string m_failure;                          ///< Why the job failed.
    std::optional<Bulletin> m_steps;                ///< Of entries and exits, after Spread.
    std::optional<Bulletin> m_failures;             ///< Likewise.
};

} // namespace ns3::innet

#endif // ALLREDUCE_JOB_H

// SPDX-License-Identifier: GPL-2.0-only

#ifndef JOB_RUNNER_H
#define JOB_RUNNER_H

#include "job-fabric.h"

#include "ns3/workload-graph.h"

#include <array>
#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace ns3::innet
{

/// A workload, with when and where it runs.
struct Job
{
    std::string name;                         ///< For messages and tables.
    std::shared_ptr<const Workload> workload; ///< One iteration.
    std::vector<uint32_t> gpus{};             ///< By rank.
    Picoseconds start = 0;                    ///< Of its first iteration.
    uint32_t iterations = 1;                  ///< A rank begins the next when it has ended one.
    uint32_t straggler = 0;                   ///< The rank that begins each iteration late.
    Picoseconds lag = 0;                      ///< By how much.
};

/// Where the time of a rank went, over all iterations. What is left of it, it waited for others.
struct RankAccount
{
    Picoseconds computing = 0;                      ///< On any unit, or lagging.
    std::array<Picoseconds, GROUP_KINDS> exposed{}; ///< Communicating and not computing.
    Picoseconds communicating = 0;                  ///< Whether it computed or not.
    Picoseconds gathering = 0;                      ///< Idle until a collective's last rank came.
    uint64_t collectiveBytes = 0;                   ///< Of the collectives that it has ended.
    uint64_t sentBytes = 0;                         ///< Of the sends.
};

/// A node that has ended.
struct EndedNode
{
    uint32_t rank;            ///< Whose it is.
    const WorkloadNode& node; ///< What it did.
    GroupKind kind;           ///< Unless it computed.
    Picoseconds start;        ///< A communication starts when the last of its ranks is ready.
    Picoseconds end;          ///< Now.
};

/// What a job did.
struct JobOutcome
{
    /// An iteration that every rank has ended.
    struct Iteration
    {
        Picoseconds time;          ///< From the end of the one before, for the last rank.
        Picoseconds communicating; ///< The mean over the ranks.
    };

    std::vector<Iteration> iterations; ///< In order.
    std::vector<RankAccount> ranks;    ///< By rank.
    Picoseconds time = 0;              ///< Of those iterations together.
    uint32_t repeated = 0;             ///< The last of them, which were not simulated.
};

/**
 * Walks the graphs of a job's ranks. A rank hears of others only through the fabric, and keeps one
 * bit for each node.
 */
class JobRunner
{
  public:
    /// Declares the groups to @p fabric. @p job and @p fabric must outlive this.
    JobRunner(const Job& job, uint32_t number, JobFabric& fabric);
    JobRunner(const JobRunner&) = delete;
    JobRunner& operator=(const JobRunner&) = delete;

    /// Has @p observer told of every node of the ranks that are true in @p ranks.
    void Observe(const std::vector<bool>& ranks, std::function<void(const EndedNode&)> observer);

    /// Schedules the start of every rank.
    void Start();

    /// For the fabric: @p step, which has been under way since @p start, ends @p now.
    void End(const JobStep& step, Picoseconds start, Picoseconds now);

    /// @return Whether every rank has ended every iteration.
    bool IsDone() const;

    /// @return The share of the first rank's nodes that have ended.
    double GetProgress() const;

    /// @return What waits for what, once the fabric has nothing left to do and the job is not done.
    std::string ExplainStall() const;

    /// @return The results so far.
    JobOutcome GetOutcome() const;

  private:
    static constexpr uint32_t BEGIN = UINT32_MAX; ///< The step before an iteration's first nodes.

    /// The edges of a graph, turned round.
    struct Children
    {
        std::vector<uint32_t> starts; ///< By node, and one more: where its children begin.
        std::vector<uint32_t> nodes;  ///< Of all nodes.
        std::vector<uint32_t> roots;  ///< Those with no parent.
    };

    /// A GPU or a CPU.
    struct Unit
    {
        bool busy = false;           ///< With a node.
        std::vector<uint32_t> ready; ///< A heap, with the earliest node of the graph on top.
    };

    /// The group by which a rank sends to a peer, or receives from it.
    struct Pair
    {
        int32_t peer;   ///< As in the node.
        NodeKind kind;  ///< SEND or RECEIVE.
        uint32_t group; ///< Of the fabric.
    };

    /// All that a rank knows.
    struct Rank
    {
        uint32_t iteration = 0;        ///< Under way.
        uint32_t left = 0;             ///< Its nodes that have not ended.
        uint32_t computations = 0;     ///< Under way.
        bool observed = false;         ///< Whether the observer hears of it.
        Picoseconds accounted = 0;     ///< Up to when its account is made.
        Picoseconds communicated = 0;  ///< When its last communication ended.
        Picoseconds communicating = 0; ///< In this iteration.
        std::vector<bool> ended;       ///< By node.
        std::array<Unit, 2> units;     ///< By ComputeUnit.
        std::vector<Pair> pairs;       ///< In order of peer and kind.
        RankAccount account;           ///< So far.
    };

    /// An iteration that some rank has ended.
    struct Tally
    {
        uint32_t ranks = 0;       ///< That have.
        Picoseconds end = 0;      ///< When the last did.
        double communicating = 0; ///< The sum over them.
    };

    const WorkloadGraph& GetGraph(uint32_t rank) const;
    GroupKind GetKind(uint32_t rank, const WorkloadNode& node) const;
    void AddGroups(uint32_t number);
    void AddPairs(uint32_t number);
    void Account(uint32_t rank, const WorkloadNode& node, Picoseconds start, Picoseconds now);
    void Launch(uint32_t rank, uint32_t index, Picoseconds now);
    void Compute(uint32_t rank, uint32_t index, Picoseconds now);
    void Release(uint32_t rank, Picoseconds now);
    void Begin(uint32_t rank, Picoseconds time);

    const Job& m_job;                                 ///< What is run.
    const Workload& m_workload;                       ///< The job's.
    JobFabric& m_fabric;                              ///< What it runs on.
    std::vector<Children> m_children;                 ///< By graph.
    std::vector<uint32_t> m_groups;                   ///< The fabric's number for each.
    std::vector<Rank> m_ranks;                        ///< By rank.
    std::vector<Tally> m_tallies;                     ///< By iteration.
    std::vector<uint32_t> m_ending;                   ///< Nodes whose children are yet to be seen.
    std::function<void(const EndedNode&)> m_observer; ///< May be empty.
};

} // namespace ns3::innet

#endif // JOB_RUNNER_H

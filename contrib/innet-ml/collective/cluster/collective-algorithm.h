// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_COLLECTIVE_ALGORITHM_H
#define INNET_COLLECTIVE_ALGORITHM_H

#include "collective-carrier.h"
#include "collective-estimate.h"

#include <memory>

namespace ns3::innet
{

class Communicator;
class RunRecord;

/// How far a float sum may lie from the exact one, beyond the rounding of the result itself.
/// The inputs are such that plain addition is exact in any order, so this is for quantisation.
struct SumTolerance
{
    double absolute = 0;  ///< Whatever the values are.
    double ofLargest = 0; ///< Times the largest magnitude that an input may have.
};

/// One rank's part in one operation.
struct CollectiveCall
{
    Communicator* communicator; ///< Which runs it.
    const RankGroup* group;     ///< It lasts as long as the communicator.
    uint32_t position;          ///< Of this rank in the group.
    uint64_t operation;         ///< The group's id x 2^32 + its operations before this one.
    Collective collective;      ///< Padded, and not empty. The group has two members or more.
};

/**
 * One rank's side of one operation. It takes its values with Read, exchanges messages, hands over
 * each byte of its result once and in any order with Write, and calls Finish. It must not touch
 * another rank's task. All calls happen at the simulator's time.
 */
class CollectiveTask
{
  public:
    explicit CollectiveTask(const CollectiveCall& call); ///< @param call What it is to do.
    virtual ~CollectiveTask();
    CollectiveTask(const CollectiveTask&) = delete;
    CollectiveTask& operator=(const CollectiveTask&) = delete;

    /// Called once, when the rank has entered the operation and ended the group's earlier ones.
    virtual void Start() = 0;

    /// Takes a message. Those that came early follow Start; those after Finish are dropped.
    virtual void Receive(CollectiveMessage message) = 0;

    const CollectiveCall& GetCall() const; ///< @return What it is to do.
    const GpuCluster& GetCluster() const;  ///< @return Where.
    Rank GetRank() const;                  ///< @return Its own.
    uint64_t GetShardBytes() const;        ///< @return The buffer over the group's size.

    /// @return Whether values are simulated. If not, Read gives nothing and Write may be left out.
    bool HasValues() const;

    /// @return This rank's input from @p offset in the full buffer, in whole elements.
    Elements Read(uint64_t offset, uint64_t bytes) const;

    /// Hands over the result from @p offset in the full buffer, which is checked at once.
    void Write(uint64_t offset, const Elements& data);

    /// Sends @p message to the same operation's task at its `to`. See CollectiveCarrier::Send.
    void Send(CollectiveMessage message, std::function<void()> onSent = {});

    /// Calls @p action after @p delay. Like `onSent`, it is dropped once the task has finished.
    void After(Picoseconds delay, std::function<void()> action);

    /// Ends this rank's part. The task is destroyed, and its caller told, in a later event.
    void Finish();

    /// Fails the whole run.
    void Fail(const std::string& reason);

  private:
    friend class Communicator;

    CollectiveCall m_call;           ///< What it is to do.
    SumTolerance m_tolerance;        ///< Its algorithm's.
    std::shared_ptr<bool> m_running; ///< Until Finish; timers hold it too.
    uint64_t m_written = 0;          ///< Bytes of the result.
    uint64_t m_writtenSum = 0;       ///< Of a hash of their places, to catch a repeat.
};

/// A way to do some operations, on one cluster. It must outlive the simulation.
class CollectiveAlgorithm
{
  public:
    virtual ~CollectiveAlgorithm() = default;

    /// @return "" if it does @p collective for @p group; or else why not, as "it does only ...".
    virtual std::string Refuse(const Collective& collective, const RankGroup& group) const = 0;

    /// @return A rank's side of an operation that it has not refused. Plans may be kept by group.
    virtual std::unique_ptr<CollectiveTask> MakeTask(const CollectiveCall& call) = 0;

    /// @return How it does that operation, for people: "ring, Simple, 16 channels".
    virtual std::string Describe(const Collective& collective, const RankGroup& group) const = 0;

    /// @return The error of its float sums.
    virtual SumTolerance GetTolerance(const Collective& /* collective */,
                                      const RankGroup& /* group */) const
    {
        return {};
    }

    /**
     * Simulates an operation that it has not refused, alone, with no values and on a clock of its
     * own, so that it may be called from within an event. If not @p timed, only flows are listed.
     * @return Nothing if it cannot.
     */
    virtual std::optional<CollectiveEstimate> SimulateAlone(const Collective& /* collective */,
                                                            const RankGroup& /* group */,
                                                            bool /* timed */ = true) const
    {
        return std::nullopt;
    }

    /// Called once before any task, when all switches, queues and RoCE NICs are in place.
    virtual void Attach()
    {
    }

    /// Sets metrics of its own, after the simulation.
    virtual void Report(RunRecord& /* run */) const
    {
    }
};

} // namespace ns3::innet

#endif // INNET_COLLECTIVE_ALGORITHM_H

// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_COLLECTIVE_COMMUNICATOR_H
#define INNET_COLLECTIVE_COMMUNICATOR_H

#include "collective-algorithm.h"

#include <deque>

namespace ns3::innet
{

/// What the check of results has found, over all ranks.
struct CollectiveFindings
{
    uint64_t checked = 0;   ///< Elements.
    uint64_t wrong = 0;     ///< Of those; and elements that were left out or written twice.
    std::string firstFault; ///< In words, or "".
};

/**
 * Runs the operations of many groups and jobs on one cluster, and checks their results.
 *
 * As in NCCL, all members of a group enter the same operations in the same order, each at its own
 * time. A rank does one group's operations one after another, and those of different groups at
 * once. For send and receive, make a group of two for each direction. Operations that the ranks may
 * reach in different orders need a group each; several groups may have the same ranks.
 *
 * @code
 *   const RankGroup& all = communicator.AddGroup({0, 1, 2, 3});
 *   for (uint32_t position = 0; position < 4; ++position)
 *   {
 *       communicator.Enter(all, position, {CollectiveKind::ALL_GATHER, 1 << 20}, [] { ... });
 *   }
 * @endcode
 */
class Communicator
{
  public:
    /// @param cluster Must outlive this. @param values Whether they are simulated, and checked.
    Communicator(const GpuCluster& cluster, bool values);
    ~Communicator();
    Communicator(const Communicator&) = delete;
    Communicator& operator=(const Communicator&) = delete;

    /// Adds a group, which is cheap. Throws InputError for a rank that is repeated or not there.
    const RankGroup& AddGroup(std::vector<Rank> ranks, uint32_t job = 0, bool allReduces = true);

    /**
     * Call this before the first Enter; ClusterHelper::Install does.
     * @param carrier Must outlive the simulation.
     * @param algorithms Each operation goes to the first that does not refuse it.
     */
    void Connect(CollectiveCarrier& carrier, std::vector<CollectiveAlgorithm*> algorithms);

    /// @return The algorithm for an operation. Throws InputError if all refuse it.
    CollectiveAlgorithm& Choose(const Collective& collective, const RankGroup& group) const;

    /**
     * Enters the group's next operation, now, for the member at @p position. An operation with no
     * bytes or one member takes no time.
     * @param group From AddGroup.
     * @param position In the group.
     * @param collective It is padded with Collective::Pad.
     * @param done Called in a later event, at the time at which this rank has finished.
     */
    void Enter(const RankGroup& group,
               uint32_t position,
               const Collective& collective,
               std::function<void()> done);

    /// Says, by node, which this process simulates. Enter does nothing for the ranks of the others.
    void SetLocalNodes(std::vector<bool> isLocal);

    /// Fails the run and, once its Bulletin is heard, stops the simulator. Only the first reason is
    /// kept.
    void Fail(const std::string& reason);

    /// @return The input of one member in @p call's operation, for a check of one's own.
    Elements ReadInput(const CollectiveCall& call,
                       uint32_t position,
                       uint64_t offset,
                       uint64_t bytes) const;

    const GpuCluster& GetCluster() const;           ///< @return Where it runs.
    bool IsLocal(Rank rank) const;                  ///< @return Whether this process has it.
    bool HasValues() const;                         ///< @return Whether values are simulated.
    const std::deque<RankGroup>& GetGroups() const; ///< @return All, by id.
    const CollectiveFindings& GetFindings() const;  ///< @return What the check has found here.
    const std::string& GetFailure() const;          ///< @return Why the run failed, or "".

    /// @return An operation that was entered and has not ended, and whom it lacks; or "".
    std::string DescribeUnfinished() const;

    /// If set, it is called with each piece of each rank's result, and the piece's offset.
    std::function<void(const CollectiveCall&, uint64_t, const Elements&)> onResult;

  private:
    friend class CollectiveTask;
    struct State;

    std::unique_ptr<State> m_state; ///< Each member's operations, and the values.
};

} // namespace ns3::innet

#endif // INNET_COLLECTIVE_COMMUNICATOR_H

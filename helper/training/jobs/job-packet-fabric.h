// SPDX-License-Identifier: GPL-2.0-only

#ifndef JOB_PACKET_FABRIC_H
#define JOB_PACKET_FABRIC_H

#include "ns3/chunk-algorithm.h"
#include "ns3/collective-communicator.h"
#include "ns3/job-runner.h"
#include "ns3/net-bulletin.h"

#include <array>
#include <map>

namespace ns3::innet
{

/**
 * Runs jobs in ns-3's simulator, each rank entering its operations at a Communicator by itself.
 *
 * A rank's accounts depend on when the others entered, which may be in another process. So the
 * runner of a job only follows: one of the fabric's own drives this process's ranks, and every
 * process hears of each step by a Bulletin.
 */
class PacketFabric : public JobFabric
{
  public:
    /**
     * @param communicator It must outlive this.
     * @param type Of all elements.
     * @param onStep Called after each step has ended.
     */
    PacketFabric(Communicator& communicator, DataType type, std::function<void()> onStep);

    /// Has the algorithms that work in chunks send them by @p pairs, where there are no packets.
    void SendChunksBy(FastCarrier& links, CollectiveCarrier& pairs);

    /// @return What the runner of a job is to be built on, for Add.
    JobFabric& GetFollowers();
    /// Adds @p job, with the next number. Its @p follower is told of every rank's steps.
    void Add(const Job& job, JobRunner& follower);
    /// Schedules the start of all jobs.
    void Start();

    uint32_t AddGroup(const JobGroup& group) override;
    void EndAt(Picoseconds time, const JobStep& step) override;
    void Join(const JobOperation& operation, uint32_t gpu, const JobStep& step) override;

  private:
    /// A fabric that leaves all to the Bulletin.
    struct Followers : JobFabric
    {
        uint32_t AddGroup(const JobGroup& /* group */) override
        {
            return 0;
        }

        void EndAt(Picoseconds /* time */, const JobStep& /* step */) override
        {
        }

        void Join(const JobOperation& /* operation */,
                  uint32_t /* gpu */,
                  const JobStep& /* step */) override
        {
        }
    };

    /// What runs a job.
    struct Runners
    {
        const Job* job;                    ///< The job.
        std::unique_ptr<JobRunner> driver; ///< Of this process's ranks.
        JobRunner* follower;               ///< Of all.
    };

    /// An operation that is under way. It serves only the accounts, and no rank waits for it.
    struct Entries
    {
        Picoseconds last = 0; ///< When a rank last entered it.
        uint32_t ended = 0;   ///< Ranks.
    };

    using Key = std::array<uint32_t, 3>; ///< An operation's group, iteration and sequence.
    struct Post;

    /// Ends @p step, which was part of the operation @p key if that has @p size ranks.
    void End(const JobStep& step, const Key& key, uint32_t size);
    /// Takes a Post.
    void Hear(std::string_view bytes);

    Communicator& m_communicator;   ///< Runs the operations.
    DataType m_type;                ///< Of their elements.
    std::function<void()> m_onStep; ///< Hears of each end.

    FastCarrier* m_links = nullptr;       ///< See SendChunksBy.
    CollectiveCarrier* m_pairs = nullptr; ///< Likewise.

    std::map<Key, Entries> m_entries;               ///< Those under way.
    Followers m_followers;                          ///< See GetFollowers.
    std::vector<Runners> m_jobs;                    ///< By number.
    std::map<const JobRunner*, uint32_t> m_numbers; ///< By driver.
    std::vector<uint32_t> m_ended;                  ///< By GPU: its steps so far.
    Bulletin m_steps;                               ///< Of entries and ends.
};

} // namespace ns3::innet

#endif // JOB_PACKET_FABRIC_H

// SPDX-License-Identifier: GPL-2.0-only

#include "job-packet-fabric.h"

#include "ns3/innet-clock.h"
#include "ns3/net-schedule.h"

#include <algorithm>

namespace ns3::innet
{

/// A rank has entered an operation, or ended a step.
struct PacketFabric::Post
{
    Picoseconds time;
    Key operation;
    uint32_t size; ///< Of the operation's group; 0 if the step is in none.
    uint32_t job;
    uint32_t rank;
    uint32_t node;
    uint32_t hasEnded;
};

PacketFabric::PacketFabric(Communicator& communicator, DataType type, std::function<void()> onStep)
    : m_communicator(communicator),
      m_type(type),
      m_onStep(std::move(onStep)),
      m_ended(communicator.GetCluster().CountRanks()),
      m_steps([this](std::string_view bytes) { Hear(bytes); })
{
}

void
PacketFabric::SendChunksBy(FastCarrier& links, CollectiveCarrier& pairs)
{
    m_links = &links;
    m_pairs = &pairs;
}

JobFabric&
PacketFabric::GetFollowers()
{
    return m_followers;
}

void
PacketFabric::Add(const Job& job, JobRunner& follower)
{
    const auto number = static_cast<uint32_t>(m_jobs.size());
    m_jobs.push_back({&job, std::make_unique<JobRunner>(job, number, *this), &follower});
    m_numbers[m_jobs.back().driver.get()] = number;
}

void
PacketFabric::Start()
{
    for (const Runners& job : m_jobs)
    {
        job.driver->Start();
    }
}

uint32_t
PacketFabric::AddGroup(const JobGroup& group)
{
    return m_communicator.AddGroup(group.gpus, group.job, group.allReduces).id;
}

void
PacketFabric::EndAt(Picoseconds time, const JobStep& step)
{
    if (m_communicator.IsLocal(m_jobs[m_numbers.at(step.runner)].job->gpus[step.rank]))
    {
        ScheduleAt(time, [this, step] { End(step, {}, 0); });
    }
}

void
PacketFabric::Join(const JobOperation& operation, uint32_t gpu, const JobStep& step)
{
    const RankGroup& group = m_communicator.GetGroups()[operation.group];
    const auto position = std::find(group.ranks.begin(), group.ranks.end(), gpu);
    const Key key{operation.group, operation.iteration, operation.sequence};
    m_steps.PostValue(0, Post{NowPicoseconds(), key, group.GetSize(), 0, 0, 0, 0});
    const Collective collective{operation.kind, operation.bytes, m_type};
    if (m_pairs != nullptr && collective.bytes > 0 && group.GetSize() > 1)
    {
        CollectiveAlgorithm& chosen = m_communicator.Choose(collective.Pad(group.GetSize()), group);
        if (auto* chunks = dynamic_cast<ChunkAlgorithm*>(&chosen))
        {
            chunks->UseCarriers(*m_links, m_pairs);
        }
    }
    m_communicator.Enter(group,
                         static_cast<uint32_t>(position - group.ranks.begin()),
                         collective,
                         [this, step, key, size = group.GetSize()] { End(step, key, size); });
}

void
PacketFabric::End(const JobStep& step, const Key& key, uint32_t size)
{
    const Picoseconds now = NowPicoseconds();
    const uint32_t number = m_numbers.at(step.runner);
    const uint32_t gpu = m_jobs[number].job->gpus[step.rank];
    // After the entries of this instant, and each rank's steps in their order.
    m_steps.PostValue((uint64_t{gpu} + 1) << 32 | m_ended[gpu]++,
                      Post{now, key, size, number, step.rank, step.node, 1});
    step.runner->End(step, now, now);
}

void
PacketFabric::Hear(std::string_view bytes)
{
    const auto post = Unpack<Post>(bytes);
    if (post.hasEnded == 0)
    {
        m_entries[post.operation].last = post.time;
        return;
    }
    Picoseconds start = post.time;
    if (post.size > 0)
    {
        Entries& entries = m_entries.at(post.operation);
        start = entries.last;
        if (++entries.ended == post.size)
        {
            m_entries.erase(post.operation);
        }
    }
    JobRunner* follower = m_jobs[post.job].follower;
    follower->End({follower, post.rank, post.node}, start, post.time);
    m_onStep();
}

} // namespace ns3::innet

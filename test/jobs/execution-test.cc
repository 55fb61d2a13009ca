// SPDX-License-Identifier: GPL-2.0-only

#include "ns3/job-fast-fabric.h"
#include "ns3/job-runner.h"

#include <deque>
#include <gmock/gmock.h>
#include <numeric>

using namespace ns3::innet;

namespace
{

WorkloadNode
Computing(Picoseconds duration, ComputeUnit unit = ComputeUnit::GPU)
{
    WorkloadNode node = {NodeKind::COMPUTE, unit};
    node.duration = duration;
    return node;
}

WorkloadNode
Reducing(uint32_t group, uint32_t sequence, uint64_t bytes)
{
    WorkloadNode node = {NodeKind::COLLECTIVE};
    node.group = group;
    node.sequence = sequence;
    node.bytes = bytes;
    return node;
}

WorkloadNode
Transferring(NodeKind kind, int32_t peer)
{
    WorkloadNode node = {kind};
    node.name = 1;
    node.peer = peer;
    node.bytes = 1;
    return node;
}

/// @return A graph in which each node follows the one before.
WorkloadGraph
Chain(const std::vector<WorkloadNode>& nodes)
{
    WorkloadGraph graph;
    std::vector<uint32_t> last;
    for (const WorkloadNode& node : nodes)
    {
        last = {graph.Add(node, last)};
    }
    return graph;
}

/// @return A job with a rank for each graph. Group 0 is of data and group 1 of tensors, over all.
Job
MakeJob(const std::vector<WorkloadGraph>& graphs)
{
    Job job;
    job.gpus.resize(graphs.size());
    std::iota(job.gpus.begin(), job.gpus.end(), 0);
    Workload workload;
    workload.names = {"layer", "activations"};
    workload.graphs = graphs;
    workload.groups = {{"data group 0", GroupKind::DATA, job.gpus},
                       {"tensor group 0", GroupKind::TENSOR, job.gpus}};
    for (const uint32_t rank : job.gpus)
    {
        workload.ranks.push_back({rank, {0, 1}});
    }
    job.workload = std::make_shared<Workload>(workload);
    return job;
}

/// A fabric with one link, on which a byte takes a picosecond.
class OneLink
{
  public:
    explicit OneLink(const std::vector<Job>& jobs)
        : m_fabric(
              {1e12},
              {},
              [this](uint32_t, CollectiveKind, uint64_t bytes) -> const auto& {
                  return m_footprints.emplace_back(
                      OperationFootprint{static_cast<Picoseconds>(bytes),
                                         {{static_cast<double>(bytes), {{0, 1}}}}});
              })
    {
        for (const Job& job : jobs)
        {
            runners.emplace_back(job, 0, m_fabric).Start();
        }
        m_fabric.Run();
    }

    std::deque<JobRunner> runners;

  private:
    std::deque<OperationFootprint> m_footprints;
    FastFabric m_fabric;
};

JobOutcome
RunOnOneLink(const Job& job)
{
    const std::vector<Job> jobs = {job};
    return OneLink(jobs).runners[0].GetOutcome();
}

std::string
GetStall(const std::vector<WorkloadGraph>& graphs)
{
    const std::vector<Job> jobs = {MakeJob(graphs)};
    const OneLink link(jobs);
    return link.runners[0].IsDone() ? "none" : link.runners[0].ExplainStall();
}

} // namespace

TEST(Runner, AUnitComputesOneNodeAtATime)
{
    WorkloadGraph graph;
    for (const ComputeUnit unit : {ComputeUnit::GPU, ComputeUnit::CPU, ComputeUnit::NONE})
    {
        graph.Add(Computing(unit == ComputeUnit::GPU ? 30 : 20, unit), {});
        graph.Add(Computing(unit == ComputeUnit::NONE ? 55 : 30, unit), {});
    }
    const JobOutcome outcome = RunOnOneLink(MakeJob({graph}));
    EXPECT_EQ(outcome.time, 60);
    EXPECT_EQ(outcome.ranks[0].computing, 60);
}

TEST(Runner, OnlyWhatNoComputationHidesIsExposed)
{
    WorkloadGraph graph = Chain({Computing(100), Reducing(1, 0, 40), Computing(100)});
    graph.Add(Reducing(0, 0, 300), {2});
    graph.Add(Computing(120), {2});
    Job job = MakeJob({graph, graph});
    job.iterations = 3;
    job.start = 1000;
    job.straggler = 1;
    job.lag = 7;
    const JobOutcome outcome = RunOnOneLink(job);
    ASSERT_EQ(outcome.iterations.size(), 3U);
    EXPECT_EQ(outcome.iterations[2].time, 547);
    EXPECT_EQ(outcome.iterations[2].communicating, 340);
    EXPECT_EQ(outcome.ranks[0].computing, 3 * 320);
    EXPECT_EQ(outcome.ranks[1].computing, 3 * 327);
    EXPECT_THAT(outcome.ranks[0].exposed, testing::ElementsAre(3 * 40, 3 * 180, 0, 0, 0));
    EXPECT_EQ(outcome.ranks[0].collectiveBytes, 3 * 340U);
}

TEST(Runner, AStallNamesWhatWaitsForWhat)
{
    EXPECT_EQ(GetStall({Chain({Reducing(0, 0, 1), Reducing(1, 0, 1)}),
                        Chain({Reducing(1, 0, 1), Computing(5), Reducing(0, 0, 1)})}),
              "rank 0 waits in 'layer' (a collective of data group 0) for rank 1; "
              "rank 1 waits in 'layer' (a collective of tensor group 0) for rank 0");
    EXPECT_EQ(GetStall({Chain({Computing(5)}), Chain({Transferring(NodeKind::RECEIVE, -1)})}),
              "rank 1 waits in 'activations' (a receive) for rank 0, whose graph has nothing that "
              "meets it");
    std::vector<WorkloadGraph> ring;
    ring.reserve(50);
    for (int rank = 0; rank < 50; ++rank)
    {
        ring.push_back(Chain({Transferring(NodeKind::SEND, rank == 49 ? -49 : 1),
                              Transferring(NodeKind::RECEIVE, rank == 0 ? 49 : -1)}));
    }
    EXPECT_THAT(GetStall(ring),
                testing::EndsWith("for rank 6; and so on for 43 more; "
                                  "rank 49 waits in 'activations' (a send) for rank 0"));
}

TEST(FastFabric, SpeedsChangeWhenAnOperationStartsOrEnds)
{
    const WorkloadGraph longer = Chain({Reducing(0, 0, 1000)});
    const WorkloadGraph shorter = Chain({Reducing(0, 0, 200)});
    std::vector<Job> jobs = {MakeJob({longer, longer}), MakeJob({shorter, shorter})};
    jobs[1].start = 300;
    const OneLink link(jobs);
    EXPECT_EQ(link.runners[0].GetOutcome().time, 1200);
    EXPECT_EQ(link.runners[1].GetOutcome().time, 400);
}

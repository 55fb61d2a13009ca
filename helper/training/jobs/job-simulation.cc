// SPDX-License-Identifier: GPL-2.0-only

#include "job-simulation.h"

#include "job-memo.h"
#include "job-packet-fabric.h"
#include "job-queue-pairs.h"
#include "job-report.h"
#include "job-trains.h"

#include "ns3/cluster-helper.h"
#include "ns3/innet-processes.h"
#include "ns3/innet-run-record.h"
#include "ns3/job-repeat.h"
#include "ns3/job-sample.h"
#include "ns3/job-waits.h"
#include "ns3/simulator.h"

#include <algorithm>
#include <cstdlib>

namespace ns3::innet
{

namespace
{

constexpr std::size_t MOST_PACKET_NICS = 1024; ///< Of a network that fast mode builds.
constexpr std::size_t MOST_PACKET_PORTS = 511; ///< Of a switch there.

constexpr double MOST_STEPS = 1e6;          ///< Chunk by chunk, which is under a CPU second.
constexpr double MOST_STEPS_IN_DOUBT = 1e7; ///< Likewise, where flows are known to be unsure.
constexpr double NODE_STEPS = 4;            ///< What a node of a rank's graph costs there.
constexpr double TRAIN_STEPS = 1;           ///< Likewise a train of packets.
constexpr double CLOSE = 0.02;              ///< The share by which times may differ and agree.

constexpr const char* IN_QUEUES = "trains of packets wait in the switches' queues";

/// Is given each job's runner before it starts. It may be empty.
using Listener = std::function<void(uint32_t, JobRunner&)>;

/// The runners of some jobs, on one fabric.
class Runners
{
  public:
    Runners(const std::vector<Job>& jobs, JobFabric& fabric)
    {
        for (const Job& job : jobs)
        {
            m_runners.emplace_back(job, static_cast<uint32_t>(m_runners.size()), fabric);
        }
    }

    JobRunner& Get(uint32_t number)
    {
        return m_runners[number];
    }

    void Start(const Listener& listener)
    {
        for (uint32_t number = 0; number < m_runners.size(); ++number)
        {
            if (listener)
            {
                listener(number, m_runners[number]);
            }
            m_runners[number].Start();
        }
    }

    void ShowProgress(RunRecord* run) const
    {
        double progress = 0;
        for (const JobRunner& runner : m_runners)
        {
            progress += runner.GetProgress();
        }
        if (run != nullptr)
        {
            run->SetProgress(progress / static_cast<double>(m_runners.size()));
        }
    }

    /// @param failure Why a job may not have ended.
    std::vector<JobResult> GetResults(const std::string& failure = "") const
    {
        std::vector<JobResult> results;
        results.reserve(m_runners.size());
        for (const JobRunner& runner : m_runners)
        {
            results.push_back({runner.GetOutcome(), runner.IsDone() ? "" : failure});
        }
        return results;
    }

  private:
    std::deque<JobRunner> m_runners;
};

JobOutcome
RunWithFreeCommunication(const Job& job)
{
    FastFabric fabric;
    JobRunner runner(job, 0, fabric);
    runner.Start();
    fabric.Run();
    if (!runner.IsDone())
    {
        throw CheckError(Concat(job.name, " cannot finish: ", runner.ExplainStall()));
    }
    return runner.GetOutcome();
}

/// What carries chunks between nodes.
enum class Carriage : uint8_t
{
    PACKETS, ///< RoCE.
    TRAINS,  ///< See TrainCarrier.
    FLOWS,   ///< See QueuePairs.
};

/// A run in which each rank goes through the algorithms' steps by itself.
struct Detail
{
    Carriage by = Carriage::PACKETS;  ///< Of its chunks.
    uint32_t iterations = UINT32_MAX; ///< Of a job; its later ones repeat the last of these.
};

/// What a simulation in fast mode came to.
struct FastResults
{
    std::vector<JobResult> jobs;    ///< By number.
    std::string congestion;         ///< How that was simulated; "" if it was not.
    std::optional<Detail> detail{}; ///< Unless operations were steady flows.
    std::string doubt{};            ///< Why the times are unsure, if they are.
};

double
GetGap(Picoseconds one, Picoseconds other)
{
    return static_cast<double>(std::abs(one - other)) /
           static_cast<double>(std::max<Picoseconds>(one, 1));
}

/// @param flows The results of @p jobs as flows. @param cost Of all their iterations.
/// @return How many fit @p budget. Only jobs that run side by side to the end can be cut short.
uint32_t
CountIterations(const std::vector<Job>& jobs,
                const std::vector<JobResult>& flows,
                double budget,
                double cost)
{
    if (cost <= budget)
    {
        return UINT32_MAX;
    }
    for (std::size_t number = 1; number < jobs.size(); ++number)
    {
        if (jobs[number].start != jobs[0].start || jobs[number].iterations != jobs[0].iterations ||
            GetGap(flows[0].outcome.time, flows[number].outcome.time) > CLOSE)
        {
            return 0;
        }
    }
    return static_cast<uint32_t>(budget / cost * jobs[0].iterations);
}

double
CountNodes(const std::vector<Job>& jobs)
{
    double nodes = 0;
    for (const Job& job : jobs)
    {
        for (const WorkloadRank& rank : job.workload->ranks)
        {
            const std::size_t own = job.workload->graphs[rank.graph].GetNodes().size();
            nodes += static_cast<double>(own + 1) * job.iterations;
        }
    }
    return nodes;
}

/// @return Whether one of @p flows could be much shorter, if ranks left their chains one by one.
bool
HasChains(const FastFabric& fabric, const std::vector<JobResult>& flows)
{
    for (uint32_t job = 0; job < flows.size(); ++job)
    {
        const Picoseconds time = flows[job].outcome.time;
        if (GetGap(time, time - fabric.GetChainSlack(job)) > CLOSE)
        {
            return true;
        }
    }
    return false;
}

/// @return Whether the last two iterations that were simulated agree, in each job that has more.
bool
HaveSettled(const std::vector<JobResult>& results)
{
    return std::all_of(results.begin(), results.end(), [](const JobResult& result) {
        const std::vector<JobOutcome::Iteration>& all = result.outcome.iterations;
        const std::size_t count = all.size() - result.outcome.repeated;
        return result.outcome.repeated == 0 ||
               (count > 1 && GetGap(all[count - 1].time, all[count - 2].time) <= CLOSE);
    });
}

/// Simulates jobs on one cluster, as often as asked. Only the one that is recorded has a run.
class Simulation
{
  public:
    Simulation(const JobSettings& settings, std::shared_ptr<const GpuCluster> cluster)
        : m_options(settings.cluster),
          m_cluster(std::move(cluster)),
          m_type(settings.type),
          m_budget(static_cast<double>(settings.packetBudget))
    {
    }

    /// @param record Takes the results ahead of the cluster's own, if there is a run.
    std::vector<JobResult> RunRanks(
        const std::vector<Job>& jobs,
        Carriage by,
        const Listener& listener,
        RunRecord* run = nullptr,
        const std::function<void(std::vector<JobResult>)>& record = {}) const
    {
        ClusterOptions options = m_options;
        options.values = options.values && run != nullptr;
        options.fast = by != Carriage::PACKETS;
        ClusterHelper helper(options, m_cluster, run);
        const Communicator& communicator = helper.GetCommunicator();
        std::optional<Runners> runners;
        PacketFabric fabric(helper.GetCommunicator(), m_type, [&] { runners->ShowProgress(run); });
        runners.emplace(jobs, fabric.GetFollowers());
        for (uint32_t number = 0; number < jobs.size(); ++number)
        {
            fabric.Add(jobs[number], runners->Get(number));
        }
        helper.Install();
        std::optional<QueuePairs> pairs;
        std::optional<TrainCarrier> trains;
        if (options.fast)
        {
            FastCarrier& links = *helper.GetSite().flows;
            by == Carriage::TRAINS ? fabric.SendChunksBy(links, trains.emplace(*m_cluster, links))
                                   : fabric.SendChunksBy(links, pairs.emplace(*m_cluster, links));
        }
        runners->Start(listener);
        fabric.Start();
        run != nullptr ? run->Simulate() : Simulator::Run();
        std::vector<JobResult> results = runners->GetResults(
            communicator.GetFailure().empty() ? Processes::First(communicator.DescribeUnfinished())
                                              : communicator.GetFailure());
        if (run != nullptr)
        {
            record(results);
        }
        run != nullptr ? helper.Report() : Simulator::Destroy();
        return results;
    }

    /// Runs @p jobs with no record and no values.
    std::vector<JobResult> RunDetail(const std::vector<Job>& jobs,
                                     const Detail& detail,
                                     const Listener& listener) const
    {
        std::vector<Job> first = jobs;
        for (Job& job : first)
        {
            job.iterations = std::min(job.iterations, detail.iterations);
        }
        std::vector<JobResult> results = RunRanks(first, detail.by, listener);
        for (std::size_t number = 0; number < jobs.size(); ++number)
        {
            if (results[number].failure.empty())
            {
                RepeatLastIteration(results[number].outcome, jobs[number].iterations);
            }
        }
        return results;
    }

    /// Flows share links ideally. They also tell what more detail would cost, and if it is needed.
    FastResults RunFast(const std::vector<Job>& jobs,
                        const Listener& listener,
                        RunRecord* run = nullptr) const
    {
        ClusterHelper helper(m_options, m_cluster, run);
        FootprintMemo memo(helper.GetCommunicator(), m_type);
        FastFabric fabric = memo.MakeFabric();
        Runners runners(jobs, fabric);
        helper.Install();
        runners.Start(listener);
        fabric.Run([&] { runners.ShowProgress(run); });
        if (run != nullptr)
        {
            run->SetMetric("simulated_operations", memo.CountSimulated());
            helper.Report();
        }
        const std::vector<JobResult> flows = runners.GetResults();
        const bool isCongested = !fabric.GetCongested().empty();
        const bool hasNetwork = CanBuildNetwork();
        // A job alone is compared with the recorded run, so only congestion changes its mode.
        const bool isOwn = run != nullptr;
        const bool isInDoubt = isOwn && (hasNetwork || !isCongested) &&
                               (HasChains(fabric, flows) || IsInDoubt(jobs, memo, flows));
        const double cost = fabric.GetCost();
        const bool hasTrains = isCongested && !memo.HasSchemes();
        const double steps = fabric.GetSteps() + NODE_STEPS * CountNodes(jobs) +
                             (hasTrains ? TRAIN_STEPS * fabric.GetTrains() : 0);
        const double most = isInDoubt || isCongested ? MOST_STEPS_IN_DOUBT : MOST_STEPS;
        const Detail packets{Carriage::PACKETS, CountIterations(jobs, flows, m_budget, cost)};
        const Detail chunks{hasTrains ? Carriage::TRAINS : Carriage::FLOWS,
                            isOwn ? CountIterations(jobs, flows, most, steps) : 0};
        // Chunks show neither queues in switches nor how a scheme's packets mix with others.
        const bool needsPackets = isCongested || (isInDoubt && memo.HasSchemes());
        // Congestion control takes time to settle, and longer between jobs: a sample allows for it.
        const uint32_t least = !isCongested ? 1 : isOwn && jobs.size() == 1 ? 2 : UINT32_MAX;
        FastResults results{flows, isCongested ? "" : "none"};
        // One job's iterations drift as its queues put the ranks out of step, so more are better.
        if (isOwn && hasTrains && jobs.size() == 1 &&
            chunks.iterations > std::max(packets.iterations, 1U) &&
            m_options.FindPacketFlag(run->GetFlags(), m_cluster->GetFabric()).empty())
        {
            results = {{}, IN_QUEUES, chunks};
        }
        else if (hasNetwork && packets.iterations >= least &&
                 (needsPackets || (isInDoubt && packets.iterations >= chunks.iterations)))
        {
            results = {{}, "simulated packet by packet", packets};
        }
        else
        {
            if (const std::optional<CongestionSample> sample =
                    isCongested && hasNetwork ? CongestionSample::Make(fabric, m_budget)
                                              : std::nullopt)
            {
                const CongestionCost fit = Fit(*sample, memo, jobs);
                results = {
                    RunFlows(jobs, memo, fit, listener),
                    Concat("a congested link carries ", FormatRounded(100 * fit.efficiency, 3)) +
                        "% of its rate, by a sample of packets"};
                if (fit.efficiency < 1 || jobs.size() > 1)
                {
                    return results; // Chunks would not show what the sample found.
                }
            }
            if (chunks.iterations >= (isInDoubt ? 1U : 2U))
            {
                results.detail = chunks;
            }
            if (!results.congestion.empty() && (needsPackets || (isInDoubt && !results.detail)))
            {
                results.doubt = "operations overlap on links, and how they take turns is estimated";
            }
            if (results.congestion.empty() && results.detail && hasTrains)
            {
                results.congestion = IN_QUEUES;
                results.doubt = "trains of packets set off no PFC and no congestion control";
            }
        }
        if (results.detail)
        {
            results.jobs = RunDetail(jobs, *results.detail, listener);
            if (results.doubt.empty() && !HaveSettled(results.jobs))
            {
                results.doubt = "the iterations that were simulated are not seen to settle";
            }
        }
        if (!results.doubt.empty() && hasNetwork)
        {
            results.doubt +=
                Concat("; every packet would be about ", FormatRounded(cost / 1e9, 2)) +
                " GB, see --packet-budget and --fidelity=packet";
        }
        return results;
    }

  private:
    bool CanBuildNetwork() const
    {
        const Topology& fabric = m_cluster->GetFabric();
        const auto fits = [](const TopologyNode& node) {
            return node.ports.size() <= MOST_PACKET_PORTS;
        };
        return fabric.GetHosts().size() <= MOST_PACKET_NICS &&
               std::all_of(fabric.GetNodes().begin(), fabric.GetNodes().end(), fits);
    }

    static std::vector<JobResult> RunFlows(const std::vector<Job>& jobs,
                                           FootprintMemo& memo,
                                           const CongestionCost& cost,
                                           const Listener& listener)
    {
        FastFabric fabric = memo.MakeFabric(cost);
        Runners runners(jobs, fabric);
        runners.Start(listener);
        fabric.Run();
        return runners.GetResults();
    }

    /// Flows do not show how the steps of operations that share a link fall between each other.
    /// @return Whether that could move one of @p results by much.
    static bool IsInDoubt(const std::vector<Job>& jobs,
                          FootprintMemo& memo,
                          const std::vector<JobResult>& results)
    {
        const auto agree = [](const JobResult& one, const JobResult& other) {
            return GetGap(one.outcome.time, other.outcome.time) <= CLOSE;
        };
        const std::vector<JobResult> worst = RunFlows(jobs, memo, {1, {}, true}, {});
        return !std::equal(results.begin(), results.end(), worst.begin(), agree);
    }

    CongestionCost Fit(const CongestionSample& sample,
                       FootprintMemo& memo,
                       const std::vector<Job>& jobs) const
    {
        const std::vector<double> wanted = sample.Measure([&](const Listener& listener) {
            for (const JobResult& result : RunRanks(sample.jobs, Carriage::PACKETS, listener))
            {
                if (!result.failure.empty())
                {
                    throw CheckError("in a sample of the congestion, " + result.failure);
                }
            }
        });
        const auto flows = [&](const CongestionCost& cost) {
            return [&, cost](const Listener& listener) {
                RunFlows(sample.jobs, memo, cost, listener);
            };
        };
        return sample.Fit(wanted, flows, jobs);
    }

    const ClusterOptions& m_options;
    std::shared_ptr<const GpuCluster> m_cluster;
    DataType m_type;
    double m_budget;
};

} // namespace

void
SimulateJobs(RunRecord& run,
             const JobSettings& settings,
             const std::shared_ptr<const GpuCluster>& cluster,
             const std::vector<Job>& jobs)
{
    const Simulation simulation(settings, cluster);
    std::vector<JobRuns> runs(jobs.size());
    for (uint32_t number = 0; number < jobs.size() && !run.IsDescribing(); ++number)
    {
        runs[number].free = RunWithFreeCommunication(jobs[number]);
    }
    const auto runAlone = [&](const std::optional<Detail>& detail) {
        for (uint32_t number = 0; number < jobs.size() && jobs.size() > 1; ++number)
        {
            JobResult alone = detail ? simulation.RunDetail({jobs[number]}, *detail, {})[0]
                                     : simulation.RunFast({jobs[number]}, {}).jobs[0];
            runs[number].alone = std::move(alone.outcome);
            runs[number].failure = alone.failure.empty() ? "" : "when alone, " + alone.failure;
        }
    };
    JobReport report(run, jobs);
    const Listener observe = [&report](uint32_t number, JobRunner& runner) {
        report.Observe(number, runner);
    };
    const auto record = [&](std::vector<JobResult> results) {
        for (std::size_t number = 0; number < jobs.size(); ++number)
        {
            runs[number].together = std::move(results[number].outcome);
            if (!results[number].failure.empty())
            {
                runs[number].failure = results[number].failure;
            }
            if (runs[number].failure.empty())
            {
                ExposeWaits(runs[number].together, runs[number].free);
            }
        }
        if (jobs.size() == 1)
        {
            runs[0].alone = runs[0].together;
        }
        report.Finish(runs, settings.listsJobs);
    };
    if (!settings.cluster.fast)
    {
        if (!run.IsDescribing())
        {
            runAlone(Detail()); // First, since the recorded simulation lasts to the run's end.
        }
        simulation.RunRanks(jobs, Carriage::PACKETS, observe, &run, record);
        return;
    }
    const FastResults fast = simulation.RunFast(jobs, observe, &run);
    runAlone(fast.detail);
    record(fast.jobs);
    run.AddFinding("Congestion", fast.congestion.empty() ? "links stay full" : fast.congestion);
    std::string how = !fast.detail                           ? "as steady flows"
                      : fast.detail->by == Carriage::PACKETS ? "packet by packet"
                                                             : "chunk by chunk";
    if (fast.jobs[0].outcome.repeated > 0)
    {
        const JobOutcome& first = fast.jobs[0].outcome;
        how += Concat(" up to iteration ", first.iterations.size() - first.repeated) +
               ", which the later ones repeat";
    }
    run.AddFinding("Simulated", how);
    if (!fast.doubt.empty())
    {
        run.Notice("the times are in doubt: " + fast.doubt);
    }
    if (fast.congestion.empty())
    {
        run.Notice("links are congested, but --packet-budget or the size of the network allows no "
                   "sample of packets; they are taken to stay full, which is optimistic");
    }
}

} // namespace ns3::innet

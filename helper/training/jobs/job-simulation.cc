// SPDX-License-Identifier: GPL-2.0-only

#include "job-simulation.h"

#include "job-memo.h"
#include "job-packet-fabric.h"
#include "job-report.h"

#include "ns3/cluster-helper.h"
#include "ns3/innet-processes.h"
#include "ns3/innet-run-record.h"
#include "ns3/job-sample.h"
#include "ns3/simulator.h"

#include <algorithm>
#include <cstdlib>

namespace ns3::innet
{

namespace
{

constexpr std::size_t MOST_PACKET_NICS = 1024; ///< Of a network that fast mode builds.
constexpr std::size_t MOST_PACKET_PORTS = 511; ///< Of a switch there.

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

/// What a simulation in fast mode came to.
struct FastResults
{
    std::vector<JobResult> jobs; ///< By number.
    std::string congestion;      ///< How that was simulated; "" if it was not.
    bool hasPackets = false;     ///< Whether all of it was by packets in the end.
};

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
    std::vector<JobResult> RunPackets(
        const std::vector<Job>& jobs,
        const Listener& listener,
        RunRecord* run = nullptr,
        const std::function<void(std::vector<JobResult>)>& record = {}) const
    {
        ClusterOptions options = m_options;
        options.values = options.values && run != nullptr;
        options.fast = false;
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

    /// Flows share links ideally. If that shows congestion, packets tell what it really costs.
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
        const bool isCongested = !fabric.GetCongested().empty();
        // A job alone is compared with the recorded run, so doubt alone does not change its mode.
        if (fabric.GetCost() <= m_budget && CanBuildNetwork() &&
            (isCongested || (run != nullptr && IsInDoubt(jobs, memo, runners.GetResults()))))
        {
            return {RunPackets(jobs, listener), "simulated packet by packet", true};
        }
        if (!isCongested || !CanBuildNetwork())
        {
            return {runners.GetResults(), isCongested ? "" : "none"};
        }
        const std::optional<CongestionSample> sample = CongestionSample::Make(fabric, m_budget);
        if (!sample)
        {
            return {runners.GetResults(), ""};
        }
        const CongestionCost cost = Fit(*sample, memo, jobs);
        return {RunFlows(jobs, memo, cost, listener),
                Concat("a congested link carries ", FormatRounded(100 * cost.efficiency, 3)) +
                    "% of its rate, by a sample of packets"};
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
            return std::abs(one.outcome.time - other.outcome.time) <= one.outcome.time / 50;
        };
        const std::vector<JobResult> worst = RunFlows(jobs, memo, {1, {}, true}, {});
        return !std::equal(results.begin(), results.end(), worst.begin(), agree);
    }

    CongestionCost Fit(const CongestionSample& sample,
                       FootprintMemo& memo,
                       const std::vector<Job>& jobs) const
    {
        const std::vector<double> wanted = sample.Measure([&](const Listener& listener) {
            for (const JobResult& result : RunPackets(sample.jobs, listener))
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
    const auto runAlone = [&](bool withPackets) {
        for (uint32_t number = 0; number < jobs.size() && jobs.size() > 1; ++number)
        {
            JobResult alone = withPackets ? simulation.RunPackets({jobs[number]}, {})[0]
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
            runAlone(true); // First, since the recorded simulation lasts to the end of the run.
        }
        simulation.RunPackets(jobs, observe, &run, record);
        return;
    }
    const FastResults fast = simulation.RunFast(jobs, observe, &run);
    runAlone(fast.hasPackets);
    record(fast.jobs);
    run.AddFinding("Congestion", fast.congestion.empty() ? "links stay full" : fast.congestion);
    if (fast.congestion.empty())
    {
        run.Notice("links are congested, but --packet-budget or the size of the network allows no "
                   "sample of packets; they are taken to stay full, which is optimistic");
    }
}

} // namespace ns3::innet

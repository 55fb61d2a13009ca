// SPDX-License-Identifier: GPL-2.0-only

#include "job-simulation.h"

#include "job-footprints.h"
#include "job-packet-fabric.h"

#include "ns3/cluster-helper.h"
#include "ns3/innet-run-record.h"
#include "ns3/simulator.h"

#include <algorithm>

namespace ns3::innet
{

namespace
{

/// One simulation of some jobs.
class Trial
{
  public:
    /// @param run Null unless this is the simulation that is recorded.
    Trial(const ClusterOptions& options,
          const std::shared_ptr<const GpuCluster>& cluster,
          DataType type,
          RunRecord* run)
        : m_run(run),
          m_isFast(options.fast),
          m_helper(options, cluster, run),
          m_memo(m_helper.GetCommunicator(), type),
          m_fast(m_memo.MakeFabric()),
          m_packets(m_helper.GetCommunicator(), type, [this] { OnStep(); })
    {
    }

    void Add(const Job& job)
    {
        m_runners.emplace_back(job,
                               static_cast<uint32_t>(m_runners.size()),
                               m_isFast ? static_cast<JobFabric&>(m_fast)
                                        : m_packets.GetFollowers());
        if (!m_isFast)
        {
            m_packets.Add(job, m_runners.back());
        }
    }

    /// @param report It may be null.
    void Run(JobReport* report)
    {
        m_helper.Install();
        for (uint32_t number = 0; number < m_runners.size(); ++number)
        {
            if (report != nullptr)
            {
                report->Observe(number, m_runners[number]);
            }
            m_runners[number].Start();
        }
        if (m_isFast)
        {
            m_fast.Run([this] { OnStep(); });
        }
        else
        {
            m_packets.Start();
            m_run != nullptr ? m_run->Simulate() : Simulator::Run();
        }
    }

    /// Records what the cluster has counted, in the simulation that is recorded.
    void Report()
    {
        m_helper.Report();
        if (m_isFast)
        {
            m_run->SetMetric("simulated_operations", m_memo.CountSimulated());
        }
    }

    JobOutcome GetOutcome(uint32_t number) const
    {
        return m_runners[number].GetOutcome();
    }

    /// @return Why a job has not ended, or "".
    std::string GetFailure(uint32_t number)
    {
        const Communicator& communicator = m_helper.GetCommunicator();
        return m_runners[number].IsDone() ? ""
               : !communicator.GetFailure().empty()
                   ? communicator.GetFailure()
                   : Processes::First(communicator.DescribeUnfinished());
    }

  private:
    void OnStep()
    {
        double progress = 0;
        for (const JobRunner& runner : m_runners)
        {
            progress += runner.GetProgress();
        }
        if (m_run != nullptr)
        {
            m_run->SetProgress(progress / static_cast<double>(m_runners.size()));
        }
    }

    RunRecord* m_run;
    bool m_isFast;
    ClusterHelper m_helper;
    FootprintMemo m_memo;
    FastFabric m_fast;
    PacketFabric m_packets;
    std::deque<JobRunner> m_runners;
};

} // namespace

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

void
SimulateJobs(RunRecord& run,
             const ClusterOptions& options,
             const std::shared_ptr<const GpuCluster>& cluster,
             const std::vector<Job>& jobs,
             DataType type)
{
    std::vector<JobRuns> runs(jobs.size());
    for (uint32_t number = 0; number < jobs.size() && !run.IsDescribing(); ++number)
    {
        runs[number].free = RunWithFreeCommunication(jobs[number]);
    }
    for (uint32_t number = 0; number < jobs.size() && jobs.size() > 1 && !run.IsDescribing();
         ++number)
    {
        Trial alone(options, cluster, type, nullptr);
        alone.Add(jobs[number]);
        alone.Run(nullptr);
        runs[number].alone = alone.GetOutcome(0);
        if (const std::string failure = alone.GetFailure(0); !failure.empty())
        {
            runs[number].failure = "when run alone: " + failure;
        }
        Simulator::Destroy();
    }
    JobReport report(run, jobs);
    Trial together(options, cluster, type, &run);
    for (const Job& job : jobs)
    {
        together.Add(job);
    }
    together.Run(&report);
    for (uint32_t number = 0; number < jobs.size(); ++number)
    {
        runs[number].together = together.GetOutcome(number);
        if (const std::string failure = together.GetFailure(number); !failure.empty())
        {
            runs[number].failure = failure;
        }
    }
    report.Finish(runs);
    together.Report();
}

} // namespace ns3::innet

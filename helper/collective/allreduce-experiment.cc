// SPDX-License-Identifier: GPL-2.0-only

#include "allreduce-experiment.h"

#include "allreduce-report.h"

#include "ns3/innet-clock.h"
#include "ns3/innet-run-record.h"
#include "ns3/innet-unused-flags.h"
#include "ns3/net-schedule.h"
#include "ns3/pisa-recording.h"

#include <algorithm>

namespace ns3::innet
{

namespace
{

constexpr uint32_t DEFAULT_STAR_WORKERS = 8;

/// @return What real workers need to know of @p plan, for design.json.
Document
DescribeWorkers(const AllReducePlan& plan)
{
    Document jobs = Document::List();
    for (size_t job = 0; job < plan.hosts.size(); ++job)
    {
        Document& workers = jobs.Append(Document::List());
        for (size_t rank = 0; rank < plan.hosts[job].size(); ++rank)
        {
            const TopologyNode& host = plan.network->GetTopology().GetNode(plan.hosts[job][rank]);
            workers.Append(Document::Map(
                {{"host", host.name}, {"port", plan.trees[job].uplinks[rank].number}}));
        }
    }
    return Document::Map({{"format", 1},
                          {"algorithm", plan.options.algorithm},
                          {"chunk", plan.settings.chunk},
                          {"slots", plan.settings.slots},
                          {"floats", plan.settings.type == ElementType::FLOAT32},
                          {"switch_ip", FormatIpv4(plan.switchAddress)},
                          {"jobs", jobs}});
}

} // namespace

AllReduceExperiment::AllReduceExperiment(RunRecord& run, AllReduceOptions defaults)
    : m_run(run),
      m_options(std::move(defaults))
{
    Flags& flags = run.GetFlags();
    flags.Add("iterations", "How often the work is done", m_iterations).AtLeast(1);
    m_options.AddFlags(flags);
    flags.Add("wrap", "Take sums of your own integers modulo 2^32; else an overflow fails", m_wrap);
    m_links.AddFlags(flags);
    m_background.AddFlags(flags);
    flags
        .AddDuration("straggler-delay",
                     "How late one worker is with each iteration",
                     m_faults.stragglerDelay)
        .Range(0, 1000 * SECOND);
    flags.Add("straggler", "The rank of that worker", m_faults.straggler);
    flags.Add("dead-worker", "The rank of a worker that dies; -1 for none", m_faults.deadWorker)
        .AtLeast(-1);
    flags.Add("dead-job", "The job that it belongs to", m_faults.deadJob);
    flags.AddDuration("death-time", "When it dies", m_faults.deathTime);
}

void
AllReduceExperiment::Build(AllReduceWorkload& workload)
{
    m_workload = &workload;
    m_options.AdoptAttributes(&m_run.GetFlags());
    m_needs = workload.Prepare(m_run, m_options);
    if (m_options.fidelity == AllReduceOptions::Fidelity::FAST && m_background.IsEnabled())
    {
        throw InputError("--background needs --fidelity=packet: a job that skips ahead would leave "
                         "the links to the other traffic");
    }
    if (m_options.fidelity == AllReduceOptions::Fidelity::FAST)
    {
        Processes::Refuse("--fidelity=fast", "that skips ahead for all workers at once");
    }
    if (m_background.IsEnabled())
    {
        Processes::Refuse("--background", "its streams are counted in one place");
    }
    if (m_links.topology == "star")
    {
        m_options.workers = m_options.workers.value_or(DEFAULT_STAR_WORKERS);
        if (m_options.CountHosts() > pisa::DROP_PORT)
        {
            throw FitError(
                Concat("--workers needs ", m_options.CountHosts(), " ports, above one ") +
                Concat("switch's limit of ", pisa::DROP_PORT, "; try --topology=fat-tree:K"));
        }
    }
    const uint32_t starHosts = m_options.workers ? m_options.CountHosts() : 0;
    Topology topology = m_links.MakeTopology(m_run, starHosts);
    m_network.emplace(std::move(topology),
                      m_links.MakeLinks(),
                      starHosts > 0 ? starHosts : UINT32_MAX);
    const std::vector<NodeId>& hosts = m_network->GetTopology().GetHosts();
    m_options.sharers = m_background.CountSharers(hosts);
    m_helper.emplace(*m_network, m_options, m_faults.stragglerDelay + m_needs.longestPause);
    const AllReduceOptions& settled = m_helper->GetPlan().options;
    m_options.workers = settled.workers; // The summary shows what "auto" came to.
    m_options.slots = settled.slots;
    m_options.timeout = settled.timeout;
    m_options.patience = settled.patience;
    CheckFaults();
    NoticeUnusedFlags();

    m_background.Install(*m_network, hosts, HostAddressing::SWITCHED, m_helper->GetReadyTime());
    PisaHelper& switches = m_helper->GetSwitches();
    switches.SetRequireFit(!m_run.IsDescribing());
    m_helper->Install(m_needs.values);
    m_run.Describe("switches", [&switches] { return switches.Describe(); });
    m_run.Describe("allreduce", [this] { return DescribeWorkers(m_helper->GetPlan()); });
    RecordNetwork(m_run, *m_network);
    RecordPipes(m_run, *m_network);
}

void
AllReduceExperiment::CheckFaults() const
{
    const auto check = [](const char* flag, int64_t value, uint32_t count, const char* what) {
        if (value >= count)
        {
            throw InputError(Concat("--", flag, ": the ", what, " are 0 to ", count - 1));
        }
    };
    check("straggler", m_faults.straggler, *m_options.workers, "workers");
    check("dead-worker", m_faults.deadWorker, *m_options.workers, "workers");
    check("dead-job", m_faults.deadJob, m_options.jobs, "jobs");
}

void
AllReduceExperiment::NoticeUnusedFlags()
{
    for (const std::string& notice : m_helper->GetPlan().notices)
    {
        m_run.Notice(notice);
    }
    if (!m_needs.values || m_options.type == ElementType::FLOAT32)
    {
        NoticeUnused(m_run, {"wrap"}, "without integers from --input");
    }
    if (m_options.jobs == 1)
    {
        NoticeUnused(m_run, {"job-hosts"}, "with one job");
    }
    if (m_faults.stragglerDelay == 0)
    {
        NoticeUnused(m_run, {"straggler"}, "without --straggler-delay");
    }
    if (m_faults.deadWorker < 0)
    {
        NoticeUnused(m_run, {"dead-job", "death-time"}, "without --dead-worker");
    }
}

void
AllReduceExperiment::Run()
{
    AllReduceReport report(m_run, *m_helper, m_needs.elements, m_iterations);
    m_ended.assign(m_options.jobs, false);
    for (uint32_t number = 0; number < m_options.jobs; ++number)
    {
        AllReduceJob& job = m_helper->GetJob(number);
        if (m_needs.spreads && !job.GetSettings().fast)
        {
            const std::vector<NodeId>& hosts = m_helper->GetPlan().hosts[number];
            job.Spread([&](uint32_t rank) { return m_network->IsLocal(hosts[rank]); });
        }
        AllReduceObserver observer = report.Observe(number);
        observer.onFailure = [this, number] { EndJob(number); };
        m_workload->Observe(job, observer);
        job.SetObserver(std::move(observer));
        ScheduleAt(m_helper->GetReadyTime(), [this, number] { StartJob(number); });
    }
    if (m_faults.deadWorker >= 0)
    {
        ScheduleAt(m_faults.deathTime, [this] {
            if (!m_ended[m_faults.deadJob])
            {
                m_helper->GetJob(m_faults.deadJob).Kill(m_faults.deadWorker);
                FailIfDoomed();
            }
        });
    }
    if (m_needs.spreads)
    {
        m_network->RunByNode();
    }
    m_run.Simulate();
    for (uint32_t number = 0; number < m_options.jobs; ++number)
    {
        m_helper->GetJob(number).Collect();
    }
    if (m_helper->GetJob(m_faults.deadJob).GetFailure().empty())
    {
        NoticeUnused(m_run, {"dead-worker"}, "since it had done its work by --death-time");
    }
    FailOverflows();
    m_workload->Report(m_run);
    report.Finish(m_faults.stragglerDelay, m_background.IsEnabled());
    m_background.Report(m_run);
}

void
AllReduceExperiment::StartJob(uint32_t number)
{
    const auto getLag = [this](uint32_t rank) {
        return rank == m_faults.straggler ? m_faults.stragglerDelay : 0;
    };
    m_workload->Start(m_helper->GetJob(number),
                      {m_iterations, getLag, [this, number] { EndJob(number); }});
    FailIfDoomed();
    Watch(number, UINT64_MAX);
}

void
AllReduceExperiment::EndJob(uint32_t number)
{
    m_ended[number] = true;
    if (std::find(m_ended.begin(), m_ended.end(), false) == m_ended.end())
    {
        Simulator::Stop();
    }
    FailIfDoomed();
}

/// Waiting out the patience costs few events, unless other traffic fills the links all that time.
void
AllReduceExperiment::FailIfDoomed()
{
    if (!m_background.IsEnabled() || m_faults.deadWorker < 0 || m_ended[m_faults.deadJob] ||
        std::count(m_ended.begin(), m_ended.end(), false) > 1 ||
        NowPicoseconds() < m_helper->GetReadyTime())
    {
        return;
    }
    AllReduceJob& job = m_helper->GetJob(m_faults.deadJob);
    const auto rank = static_cast<uint32_t>(m_faults.deadWorker);
    if (job.GetWorker(rank).IsHalted() && m_workload->HasWorkLeft(job, rank, m_faults.deathTime))
    {
        job.Fail("the job cannot end without it");
    }
}

/// Generated integers fill all 32 bits on purpose, so that every bit of a sum is checked.
void
AllReduceExperiment::FailOverflows()
{
    for (uint32_t number = 0; number < m_options.jobs && m_needs.values && !m_wrap; ++number)
    {
        AllReduceJob& job = m_helper->GetJob(number);
        const AllReduceFindings& found = job.GetFindings();
        if (found.overflowed > 0 && m_options.type != ElementType::FLOAT32)
        {
            job.Fail(found.firstOverflow + "; scale the values down, or give " +
                     "--dtype=float32, or --wrap for sums modulo 2^32");
        }
    }
}

/// A protocol can wait with no timer running, as for a dead peer that owes it nothing but data.
void
AllReduceExperiment::Watch(uint32_t number, uint64_t checked)
{
    AllReduceJob& job = m_helper->GetJob(number);
    const uint64_t now = Processes::Sum(job.GetFindings().checked);
    if (m_ended[number])
    {
        return;
    }
    const Picoseconds period = 2 * job.GetSettings().patience + m_needs.longestPause;
    if (now == checked && !job.IsSkipping())
    {
        job.Fail("no worker got any result for " + FormatDuration(period));
        return;
    }
    const uint64_t next = job.IsSkipping() ? UINT64_MAX : now;
    ScheduleAt(NowPicoseconds() + period, [this, number, next] { Watch(number, next); });
}

} // namespace ns3::innet

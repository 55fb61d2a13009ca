// SPDX-License-Identifier: GPL-2.0-only

#include "allreduce-report.h"

#include "ns3/innet-run-record.h"
#include "ns3/net-framing.h"
#include "ns3/net-scenario.h"

#include <algorithm>
#include <cmath>

namespace ns3::innet
{

namespace
{

constexpr double UNEXPLAINED = 0.05; ///< A share of the time, above which another cause is sought.

/// The direction of a link that was sending for the longest.
struct BusiestLink
{
    double time = 0;  ///< Picoseconds.
    std::string name; ///< Its ends are named if both are switches.

    explicit BusiestLink(const Network& network)
    {
        const Topology& topology = network.GetTopology();
        std::vector<uint64_t> onWire(network.GetAllDevices().GetN());
        for (uint32_t device = 0; device < onWire.size(); ++device)
        {
            const LinkCounters sent =
                GetFramePort(network.GetAllDevices().Get(device)).GetCounters();
            onWire[device] = sent.bytes + sent.crossings * (PREAMBLE_BYTES + INTERFRAME_GAP_BYTES);
        }
        onWire = Processes::SumEach(std::move(onWire));
        for (uint32_t device = 0; device < onWire.size(); ++device)
        {
            const TopologyLink& link = topology.GetLinks()[device / 2];
            const uint64_t bytes = onWire[device];
            const TopologyNode& from = topology.GetNode(device % 2 == 0 ? link.a : link.b);
            const TopologyNode& to = topology.GetNode(device % 2 == 0 ? link.b : link.a);
            const bool inner = from.isSwitch && to.isSwitch;
            const double busy =
                8.0 * SECOND * static_cast<double>(bytes) / static_cast<double>(link.spec.rate);
            // One that is about as busy as the hosts' own is not to blame.
            if (const double rank = inner ? 0.95 * busy : busy; rank > m_rank)
            {
                m_rank = rank;
                time = busy;
                name = inner ? Concat("the link from ", from.name, " to ", to.name) : "the link";
            }
        }
    }

  private:
    double m_rank = 0;
};

} // namespace

void
AllReduceReport::Tally::Add(const AllReduceResult& result)
{
    const auto length = static_cast<double>(result.elements);
    equal = equal && elements == length * static_cast<double>(times.GetCount());
    elements += length;
    times.Add(result.end - result.start);
}

double
AllReduceReport::Tally::GetElementsPerSecond() const
{
    const double length = elements / static_cast<double>(times.GetCount());
    return length * SECOND / (equal ? times.GetPercentile(50) : times.GetMean());
}

AllReduceReport::AllReduceReport(RunRecord& run,
                                 AllReduceHelper& helper,
                                 uint64_t elements,
                                 uint32_t iterations)
    : m_run(run),
      m_helper(helper),
      m_work(static_cast<double>(elements) * iterations * helper.GetPlan().options.jobs),
      m_jobs(helper.GetPlan().options.jobs)
{
    run.GetLatency({"job", "elements"});
    run.GetThroughput().SetUnit("elements");
}

AllReduceObserver
AllReduceReport::Observe(uint32_t job)
{
    AllReduceObserver observer;
    observer.packets = &m_run.GetPacketLatency();
    observer.throughput = &m_run.GetThroughput();
    observer.onOperation = [this, job](const AllReduceResult& result) {
        m_run.GetLatency().Add(result.operation, result.start, result.end, job, result.elements);
        m_all.Add(result);
        m_jobs[job].Add(result);
    };
    observer.onProgress = [this](uint64_t elements) {
        m_done += static_cast<double>(elements);
        m_run.SetProgress(m_done * Processes::GetCount() / m_work);
    };
    if (Timeline* timeline = m_run.GetTimeline())
    {
        std::vector<Timeline::Track> tracks;
        tracks.reserve(m_helper.GetPlan().settings.workers);
        for (uint32_t rank = 0; rank < m_helper.GetPlan().settings.workers; ++rank)
        {
            tracks.push_back(timeline->AddTrack(Concat("job ", job), Concat("worker ", rank)));
        }
        observer.onWorker = [timeline, tracks](uint32_t rank, const AllReduceResult& own) {
            timeline->AddSpan(tracks[rank],
                              Concat("AllReduce ", own.operation),
                              own.start,
                              own.end);
        };
    }
    return observer;
}

void
AllReduceReport::Finish(Picoseconds lag, bool otherTraffic)
{
    AllReduceCounters total;
    uint64_t wrong = 0;
    uint64_t checked = 0;
    uint64_t overflowed = 0;
    for (uint32_t number = 0; number < m_jobs.size(); ++number)
    {
        const AllReduceJob& job = m_helper.GetJob(number);
        const std::string name = m_jobs.size() > 1 ? Concat("job ", number, ": ") : "";
        const AllReduceFindings& found = job.GetFindings();
        if (found.wrong > 0)
        {
            m_run.Fail(Concat(name, found.wrong, " wrong elements; ", found.firstFault));
        }
        if (!job.GetFailure().empty())
        {
            m_run.Fail(name + job.GetFailure());
        }
        total += job.GetCounters();
        wrong += found.wrong;
        checked += found.checked;
        overflowed += found.overflowed;
    }
    const AllReducePlan& plan = m_helper.GetPlan();
    ReportSpeed();
    m_run.SetHeadline("wrong_elements", wrong, "Wrong elements");
    m_run.SetHeadline("retransmissions", total.retransmissions, "Retransmissions");
    m_run.SetMetric("checked_elements", checked / plan.settings.workers);
    m_run.SetMetric("overflowed_elements", overflowed);
    m_run.SetMetric("skipped_elements", total.skippedElements);
    m_run.SetMetric("frame_bytes", m_helper.GetEstimate().frameBytes);
    ReportLinks(m_run, plan.network->GetCounters());
    ReportSwitch();
    std::vector<const AllReduceWorker*> workers;
    workers.reserve(m_jobs.size() * plan.settings.workers);
    for (uint32_t i = 0; i < m_jobs.size() * plan.settings.workers; ++i)
    {
        workers.push_back(
            &m_helper.GetJob(i / plan.settings.workers).GetWorker(i % plan.settings.workers));
    }
    FindAllReduceAlgorithm(plan.options.algorithm).Report(workers, m_run);
    ReportJobs();
    ReportLimit(total, lag, otherTraffic);
    if (plan.settings.fast)
    {
        m_run.Notice(Concat("--fidelity=fast checked ", checked / plan.settings.workers) +
                     Concat(" elements at each worker, and skipped ", total.skippedElements) +
                     "; counts of packets, drops and resends cover only what it checked");
    }
    if (total.timedPackets > 0)
    {
        const double scale = ToMicroseconds(1) / static_cast<double>(total.timedPackets);
        m_run.SetBreakdown("a packet",
                           {{"wire", total.wire * scale},
                            {"queueing", total.queueing * scale},
                            {"compute", total.compute * scale}});
    }
}

void
AllReduceReport::ReportSpeed()
{
    if (m_all.times.GetCount() == 0)
    {
        return;
    }
    const double rate = m_all.GetElementsPerSecond();
    const double workers = m_helper.GetPlan().settings.workers;
    m_run.SetHeadline("completion_us",
                      ToMicroseconds(m_all.times.GetPercentile(50)),
                      "One AllReduce (us)");
    m_run.SetHeadline("elements_per_s", rate, "Elements a second");
    // As nccl-tests defines them, in gigabytes a second.
    m_run.SetMetric("algbw_gb_per_s", rate * ELEMENT_BYTES / 1e9);
    m_run.SetMetric("busbw_gb_per_s", rate * ELEMENT_BYTES / 1e9 * 2 * (workers - 1) / workers);
    const LatencyTrace& packets = m_run.GetPacketLatency();
    if (packets.GetHistogram().GetCount() > 0)
    {
        m_run.SetMetric("packet_p50_us", packets.GetPercentileUs(50));
        m_run.SetMetric("packet_p99_us", packets.GetPercentileUs(99));
    }
}

void
AllReduceReport::ReportJobs()
{
    if (m_jobs.size() == 1)
    {
        return;
    }
    CsvWriter& table = m_run.AddTable("jobs.csv",
                                      {"job",
                                       "status",
                                       "allreduces",
                                       "completion_us",
                                       "wrong_elements",
                                       "retransmissions",
                                       "message"});
    uint32_t failed = 0;
    for (uint32_t number = 0; number < m_jobs.size(); ++number)
    {
        const AllReduceJob& job = m_helper.GetJob(number);
        const Histogram& times = m_jobs[number].times;
        const double median = ToMicroseconds(times.GetPercentile(50));
        const uint64_t wrong = job.GetFindings().wrong;
        const bool ok = job.GetFailure().empty() && wrong == 0;
        failed += ok ? 0 : 1;
        table.AddRow(number,
                     ok ? "ok" : "failed",
                     times.GetCount(),
                     times.GetCount() > 0 ? Concat(median) : "",
                     wrong,
                     job.GetCounters().retransmissions,
                     job.GetFailure());
        if (times.GetCount() > 0)
        {
            m_run.SetMetric(Concat("job", number, "_completion_us"), median);
        }
    }
    m_run.SetHeadline("failed_jobs", failed, "Failed jobs");
}

void
AllReduceReport::ReportLimit(const AllReduceCounters& total, Picoseconds lag, bool otherTraffic)
{
    if (m_all.times.GetMax() == 0)
    {
        return; // None has ended, or a lone worker had nothing to send.
    }
    const AllReduceEstimate& estimate = m_helper.GetEstimate();
    const AllReducePlan& plan = m_helper.GetPlan();
    const auto operations = static_cast<double>(m_all.times.GetCount());
    const double chunks = std::ceil(m_all.elements / operations / plan.settings.chunk);
    const uint32_t hops =
        FindAllReduceAlgorithm(plan.options.algorithm).GetTraits(plan).windowsInJob;
    const double window = static_cast<double>(plan.settings.slots) * hops;
    const double latency = (estimate.roundTrip + estimate.jitter) * hops;

    // Each is the time that it alone would need for a chunk. The link's is measured, since routes,
    // acknowledgements and other traffic decide it.
    const BusiestLink link(*plan.network);
    const double simulated =
        (m_all.elements - static_cast<double>(total.skippedElements)) / m_all.elements;
    const double linkTime = link.time / (simulated * chunks * operations / plan.options.jobs);
    const double windowTime = latency / std::min(window, chunks);
    const std::string small = "the slot window: more --slots would help";
    const std::vector<std::pair<double, std::string>> causes = {
        {otherTraffic || lag > 0 ? estimate.linkTime : linkTime, link.name},
        {estimate.hostTime, "the host"},
        {estimate.loopbackTime, "the switch's loopback ports"},
        {windowTime, chunks <= window ? "the round trip: the vector fits the slot window" : small}};
    auto [slowest, limit] =
        *std::max_element(causes.begin(), causes.end(), [](const auto& a, const auto& b) {
            return a.first < b.first;
        });

    const double ideal = chunks * slowest + latency;
    const double excess = m_all.times.GetMean() - ideal;
    const std::string otherwise = " (with none, " + Split(limit, ':')[0] + ")";
    if (excess > UNEXPLAINED * ideal)
    {
        if (2.0 * static_cast<double>(lag) > excess)
        {
            limit = "the straggler" + otherwise;
        }
        else if (chunks * linkTime + latency > (1 - UNEXPLAINED) * m_all.times.GetMean())
        {
            limit = link.name + (otherTraffic ? ", shared with --background" : "");
        }
        else if (total.retransmissions > 0)
        {
            limit = "the slot window, held up by resends" + otherwise;
        }
        else if (chunks > window)
        {
            limit = small;
        }
    }
    m_run.AddFinding("Limited by", limit);
}

void
AllReduceReport::ReportSwitch()
{
    const pisa::Fit& fit = m_helper.GetFit();
    m_helper.GetSwitches().Report(m_run);
    if (m_helper.GetSwitches().GetSwitches().empty())
    {
        return;
    }
    const bool limited = fit.target.stages != pisa::UNLIMITED;
    const std::string verdict =
        m_helper.GetSwitches().HasPorts()
            ? Concat("fits ", fit.target.name, " in ")
            : Concat("a what-if, since ", fit.target.name, " lacks these ports; it takes ");
    m_run.AddFinding("Switch program",
                     Concat(verdict, fit.stages.size()) +
                         (limited ? Concat(" of ", fit.target.stages, " stages") : " stages"));
}

} // namespace ns3::innet

// SPDX-License-Identifier: GPL-2.0-only

#include "allreduce-report.h"

#include "ns3/innet-run-record.h"
#include "ns3/net-scenario.h"

#include <algorithm>
#include <cmath>

namespace ns3::innet
{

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
        m_run.SetProgress(m_done / m_work);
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
AllReduceReport::Finish(Picoseconds lag)
{
    AllReduceCounters total;
    uint64_t wrong = 0;
    uint64_t checked = 0;
    for (uint32_t number = 0; number < m_jobs.size(); ++number)
    {
        const AllReduceJob& job = m_helper.GetJob(number);
        const std::string name = m_jobs.size() > 1 ? Concat("job ", number, ": ") : "";
        const AllReduceChecker& checker = job.GetChecker();
        if (checker.GetWrong() > 0)
        {
            m_run.Fail(
                Concat(name, checker.GetWrong(), " wrong elements; ", checker.GetFirstFault()));
        }
        if (!job.GetFailure().empty())
        {
            m_run.Fail(name + job.GetFailure());
        }
        total += job.GetCounters();
        wrong += checker.GetWrong();
        checked += checker.GetChecked();
    }
    const AllReducePlan& plan = m_helper.GetPlan();
    ReportSpeed();
    m_run.SetHeadline("wrong_elements", wrong, "Wrong elements");
    m_run.SetHeadline("retransmissions", total.retransmissions, "Retransmissions");
    m_run.SetMetric("checked_elements", checked / plan.settings.workers);
    m_run.SetMetric("skipped_elements", total.skippedElements);
    m_run.SetMetric("frame_bytes", m_helper.GetEstimate().frameBytes);
    ReportLinks(m_run, plan.network->GetCounters());
    ReportSwitch();
    ReportJobs();
    ReportLimit(total.retransmissions, lag);
    if (plan.settings.fast)
    {
        m_run.Notice(Concat("--fidelity=fast checked ", checked / plan.settings.workers) +
                     Concat(" elements at each worker, and skipped ", total.skippedElements));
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
        const uint64_t wrong = job.GetChecker().GetWrong();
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
AllReduceReport::ReportLimit(uint64_t retransmissions, Picoseconds lag)
{
    if (m_all.times.GetMax() == 0)
    {
        return; // None has ended, or a lone worker had nothing to send.
    }
    const AllReduceEstimate& estimate = m_helper.GetEstimate();
    const AllReduceSettings& settings = m_helper.GetPlan().settings;
    const double chunks =
        std::ceil(m_all.elements / static_cast<double>(m_all.times.GetCount()) / settings.chunk);
    const double windowTime =
        (estimate.roundTrip + estimate.jitter) / std::min<double>(settings.slots, chunks);
    const double slowest = std::max({estimate.linkTime, estimate.hostTime, windowTime});
    std::string limit = estimate.hostTime > estimate.linkTime ? "the host" : "the link";
    if (slowest == windowTime)
    {
        limit = chunks <= settings.slots ? "the round trip: the vector fits the slot window"
                                         : "the slot window: more --slots would help";
    }
    if (estimate.loopbackTime > slowest)
    {
        limit = "the switch's loopback ports";
    }
    const double ideal = chunks * std::max(slowest, estimate.loopbackTime) + estimate.roundTrip;
    const bool slower = m_all.times.GetMean() > 1.25 * ideal;
    const std::string otherwise = " (with none, " + Split(limit, ':')[0] + ")";
    if (slower && 2.0 * static_cast<double>(lag) > m_all.times.GetMean() - ideal)
    {
        limit = "the straggler" + otherwise;
    }
    else if (slower && retransmissions > 0)
    {
        limit = "the slot window, held up by resends" + otherwise;
    }
    m_run.AddFinding("Limited by", limit);
}

void
AllReduceReport::ReportSwitch()
{
    const pisa::Fit& fit = m_helper.GetFit();
    m_helper.GetSwitches().Report(m_run);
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

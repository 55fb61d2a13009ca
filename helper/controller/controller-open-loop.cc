// SPDX-License-Identifier: GPL-2.0-only

#include "controller-open-loop.h"

#include "controller-recording.h"

#include "ns3/node.h"

#include <algorithm>

namespace ns3::innet
{
namespace
{

/// @return the largest figure that the units must hold; random ones go up to 1
double
LargestFigure(const ControllerOptions& options)
{
    const double capacity = options.capacity.value_or(1);
    return options.flowFile.empty() ? std::max(capacity, 1.0) : capacity;
}

std::vector<ListedFlow>
ReadFlows(const ControllerOptions& options, const CapacityScale& scale)
{
    if (options.flowFile.empty())
    {
        return {};
    }
    return ReadControllerFlows(options.flowFile, static_cast<int32_t>(*options.ports), scale);
}

} // namespace

OpenLoopExperiment::OpenLoopExperiment(RunRecord& run, const ControllerOptions& options)
    : m_run(run),
      m_options(options),
      m_scale(LargestFigure(options)),
      m_listed(ReadFlows(options, m_scale)),
      m_flows(m_listed.empty() ? *options.flows : m_listed.size()),
      m_timed(options.arrivalRate > 0 || (!m_listed.empty() && m_listed[0].start))
{
    if (!m_timed)
    {
        NoticeUnused(run,
                     {"batch-wait", "queue"},
                     "unless flows arrive at a rate or at given times");
        m_options.batchWait = SECOND;
    }
    if (options.arrivalRate > 0 && !m_listed.empty() && m_listed[0].start)
    {
        NoticeUnused(run, {"arrival-rate"}, "when the flow file has start_us");
    }
    if (!m_listed.empty() && m_listed[0].duration)
    {
        NoticeUnused(run, {"flow-duration"}, "when the flow file has duration_us");
    }
    const auto isTooLarge = [this](const ListedFlow& row) {
        return HopsOf(row.flow) > 0 && row.flow.demand >= m_scale.ToUnits(1);
    };
    if (!options.capacity && std::any_of(m_listed.begin(), m_listed.end(), isTooLarge))
    {
        throw InputError(
            "--flow-file has demands of 1 or more, which fit none of the random links; "
            "give --capacity in the demands' unit");
    }
    m_design.ports = static_cast<int32_t>(*options.ports);
    m_design.policy = options.scheduler;
    m_design.capacity = m_scale.ToUnits(options.capacity.value_or(1));
    if (!options.capacity)
    {
        m_design.capacitySeed = m_draws.GetSeed();
    }
    m_controller = m_options.MakeController(m_design.MakeLinks());
    m_design.batch = m_controller->GetBatch();
    m_controller->SetPreloaded(!m_timed);
    CreateObject<Node>()->AddApplication(m_controller);
}

ControllerDesign
OpenLoopExperiment::GetDesign() const
{
    ControllerDesign design = m_design;
    for (uint64_t index = 0; index < std::min<uint64_t>(m_flows, ControllerDesign::MAX_FLOWS);
         ++index)
    {
        design.flows.push_back(GetFlow(index));
    }
    return design;
}

void
OpenLoopExperiment::Run()
{
    m_run.Start();
    m_placements = &m_run.AddTable("placements.csv", {"flow", "core"});
    m_run.GetLatency({"queued_us"});
    m_run.GetThroughput().SetUnit("flows");
    RecordBatches(m_run, m_controller);
    m_controller->TraceConnectWithoutContext("Answer",
                                             MakeCallback(&OpenLoopExperiment::OnAnswer, this));
    m_timed ? ScheduleArrival() : SubmitBatch();
    m_run.Simulate();
    Report();
}

FlowDemand
OpenLoopExperiment::GetFlow(uint64_t index) const
{
    if (!m_listed.empty())
    {
        return m_listed[index].flow;
    }
    return RandomFlow(m_draws.GetSeed(), index, m_design.ports, m_scale.ToUnits(1));
}

void
OpenLoopExperiment::Submit()
{
    const uint64_t index = m_submitted++;
    m_firstArrival = index == 0 ? NowPicoseconds() : m_firstArrival;
    m_controller->Request({index, GetFlow(index), m_draws.Uniform(WorkloadDraws::HASH, index)});
    m_run.SetProgress(static_cast<double>(index) / static_cast<double>(m_flows));
}

void
OpenLoopExperiment::SubmitBatch()
{
    for (uint32_t i = 0; i < m_controller->GetBatch() && m_submitted < m_flows; ++i)
    {
        Submit();
    }
    m_controller->Flush();
}

void
OpenLoopExperiment::ScheduleArrival()
{
    if (m_submitted == m_flows)
    {
        return;
    }
    const auto start = m_listed.empty() ? std::nullopt : m_listed[m_submitted].start;
    const Picoseconds gap =
        start ? *start - NowPicoseconds()
              : m_draws.ArrivalGap(m_submitted, m_flows, m_options.arrivalRate.value());
    Simulator::Schedule(FromPicoseconds(gap), &OpenLoopExperiment::Arrive, this);
}

void
OpenLoopExperiment::Arrive()
{
    Submit();
    ScheduleArrival();
}

void
OpenLoopExperiment::OnAnswer(const FlowAnswer& answer)
{
    const uint64_t id = answer.request.id;
    const auto waited = static_cast<double>(answer.started - answer.arrived);
    m_placements->AddRow(id, answer.path);
    m_run.GetLatency().Add(id, answer.arrived, answer.answered, ToMicroseconds(waited));
    m_run.GetThroughput().AddEvenly(answer.started, answer.answered, 1);
    m_waiting += waited;
    m_lastAnswer = answer.answered;

    auto duration = m_listed.empty() ? std::nullopt : m_listed[id].duration;
    if (!duration && m_options.flowDuration > 0)
    {
        duration = m_draws.Exponential(WorkloadDraws::DURATION,
                                       id,
                                       static_cast<double>(m_options.flowDuration));
    }
    if (duration && answer.path != NO_PATH)
    {
        Simulator::Schedule(FromPicoseconds(*duration),
                            &FlowController::Release,
                            m_controller,
                            answer.request.flow,
                            answer.path);
    }
    if (!m_timed && id + 1 == m_submitted)
    {
        SubmitBatch();
    }
}

void
OpenLoopExperiment::Report()
{
    const Picoseconds elapsed = m_lastAnswer - m_firstArrival;
    const ControllerCounters counters = m_controller->GetCounters();
    const auto answered = static_cast<double>(counters.placed + counters.rejected);
    const LatencyTrace& latency = m_run.GetLatency();
    m_run.SetHeadline("flows_per_s",
                      answered * SECOND / static_cast<double>(elapsed),
                      "Flows scheduled a second");
    m_run.SetHeadline("latency_p50_us", latency.GetPercentileUs(50), "Median latency");
    m_run.SetHeadline("latency_p99_us", latency.GetPercentileUs(99), "99th percentile latency");
    m_run.SetHeadline("placed", counters.placed, "Flows placed");
    m_run.SetHeadline("rejected", counters.rejected, "Flows with no room on any path");
    ReportController(m_run, *m_controller, elapsed);

    const double mean = ToMicroseconds(latency.GetHistogram().GetMean());
    const double waiting = ToMicroseconds(m_waiting / answered);
    m_run.SetMetric("latency_mean_us", mean);
    m_run.SetBreakdown("a flow's request", {{"queueing", waiting}, {"compute", mean - waiting}});

    const auto& residuals = m_controller->GetScheduler().GetResiduals();
    if (*std::min_element(residuals.begin(), residuals.end()) < 0)
    {
        m_run.Fail("a link is over its capacity");
    }
}

} // namespace ns3::innet

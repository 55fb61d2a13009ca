// SPDX-License-Identifier: GPL-2.0-only

#include "controller-closed-loop.h"

#include "ns3/controller-recording.h"
#include "ns3/net-scenario.h"
#include "ns3/pisa-recording.h"

namespace ns3::innet
{

ClosedLoopExperiment::ClosedLoopExperiment(RunRecord& run,
                                           const ControllerOptions& options,
                                           ClosedLoopOptions loop)
    : m_run(run),
      m_options(std::move(loop)),
      m_plan(*options.ports),
      m_flows(MakeFabricFlows(run, options, m_options))
{
    m_design.ports = static_cast<int32_t>(*options.ports);
    m_design.policy = options.scheduler;
    m_design.capacity = FABRIC_LINK_UNITS;
    m_controller = options.MakeController(m_design.MakeLinks());
    m_design.batch = m_controller->GetBatch();
}

ControllerDesign
ClosedLoopExperiment::GetDesign() const
{
    ControllerDesign design = m_design;
    for (const FabricFlow& flow : m_flows)
    {
        design.flows.push_back(flow.key.WithDemand(flow.demand));
    }
    return design;
}

void
ClosedLoopExperiment::Run()
{
    m_run.Start();
    Build(m_scheduled, true);
    Build(m_hashed, false);
    const Ptr<FabricController> application = m_scheduled.network->GetController();
    application->SetAttribute("InstallDelay",
                              TimeValue(FromPicoseconds(m_options.installDelay.value())));
    application->SetAttribute("Period", TimeValue(FromPicoseconds(m_options.period.value())));
    application->TraceConnectWithoutContext("Flow",
                                            MakeCallback(&ClosedLoopExperiment::OnDecision, this));
    m_controller->TraceConnectWithoutContext("Answer",
                                             MakeCallback(&ClosedLoopExperiment::OnAnswer, this));
    m_scheduled.network->Control(m_controller);

    RecordNetwork(m_run, m_scheduled.network->GetNetwork());
    RecordPipes(m_run, m_scheduled.network->GetNetwork());
    RecordBatches(m_run, m_controller);
    m_run.GetLatency();
    m_run.GetThroughput().SetUnit("bytes");
    m_run.Simulate();

    const double scheduled = ReportTimes(m_scheduled, "");
    const double hashed = ReportTimes(m_hashed, "ecmp_");
    if (scheduled > 0)
    {
        m_run.SetHeadline("large_speedup", hashed / scheduled, "Large flows' speed over ECMP");
    }
    ReportLinkUse();
    ReportFlows();
    const auto answers = static_cast<double>(m_run.GetLatency().GetHistogram().GetCount());
    if (answers > 0)
    {
        m_run.SetMetric("flows_per_s", answers * SECOND / static_cast<double>(m_lastAnswer));
        m_run.SetMetric("latency_p50_us", m_run.GetLatency().GetPercentileUs(50));
    }
    ReportController(m_run, *m_controller, std::max(m_scheduled.end, m_lastAnswer));
    ReportLinks(m_run, m_scheduled.network->GetNetwork().GetCounters());
}

void
ClosedLoopExperiment::Build(Side& side, bool scheduled)
{
    side.network = std::make_unique<FabricNetwork>(m_plan, m_options.fabric);
    side.network->TraceHosts("Rx", MakeBoundCallback(&OnPacket, this, &side));
    side.network->TraceHosts("FlowEnd", MakeBoundCallback(&OnFlowEnd, this, &side));
    side.outcomes.resize(m_flows.size());
    for (FabricFlow flow : m_flows)
    {
        flow.scheduled = scheduled;
        side.network->AddFlow(flow);
    }
}

void
ClosedLoopExperiment::OnPacket(ClosedLoopExperiment* self,
                               Side* side,
                               const FabricHeader& header,
                               const Frame& frame)
{
    Outcome& outcome = side->outcomes.at(header.flow);
    outcome.lastPath = header.GetPath(static_cast<int32_t>(self->m_plan.GetHalf()));
    if (side != &self->m_scheduled)
    {
        return;
    }
    const Picoseconds now = NowPicoseconds();
    self->m_run.GetThroughput().Add(now, frame.Size());
    self->m_run.GetPacketLatency().Add(header.flow, frame.Times().Born(), now);
    // A packet that was under way as its rules expired may rightly have gone by hash.
    const auto& chosen = outcome.chosen;
    if (header.lastUplink != 0 && !outcome.expired &&
        std::find(chosen.begin(), chosen.end(), outcome.lastPath) == chosen.end())
    {
        ++self->m_strays;
    }
}

void
ClosedLoopExperiment::OnFlowEnd(ClosedLoopExperiment* self,
                                Side* side,
                                const FabricFlowResult& result)
{
    side->outcomes.at(result.id).result = result;
    side->end = result.ended;
    self->m_run.SetProgress(static_cast<double>(++self->m_ended) /
                            static_cast<double>(2 * self->m_flows.size()));
    if (!result.complete)
    {
        throw CheckError(Concat("flow ",
                                result.id,
                                " gave up after ",
                                FormatRounded(ToMicroseconds(result.ended) / 1e6),
                                " s: ",
                                result.opened == 0 ? "its first packet was never answered"
                                                   : "its data was not acknowledged"));
    }
}

void
ClosedLoopExperiment::OnDecision(uint32_t flow, FabricEvent event, int32_t path)
{
    Outcome& outcome = m_scheduled.outcomes.at(flow);
    if (event == FabricEvent::EXPIRED)
    {
        outcome.expired = true;
        return;
    }
    outcome.rejected = outcome.chosen.empty() ? event == FabricEvent::REJECTED : outcome.rejected;
    outcome.chosen.push_back(path);
    m_moves += event == FabricEvent::MOVED ? 1 : 0;
}

void
ClosedLoopExperiment::OnAnswer(const FlowAnswer& answer)
{
    m_run.GetLatency().Add(answer.request.id, answer.arrived, answer.answered);
    m_lastAnswer = answer.answered;
}

void
ClosedLoopExperiment::ReportFlows()
{
    CsvWriter& placements = m_run.AddTable("placements.csv", {"flow", "core"});
    CsvWriter& table = m_run.AddTable("flows.csv",
                                      {"flow",
                                       "source_ip",
                                       "destination_ip",
                                       "size_bytes",
                                       "start_us",
                                       "last_core",
                                       "setup_us",
                                       "fct_us",
                                       "ecmp_last_core",
                                       "ecmp_setup_us",
                                       "ecmp_fct_us"});
    uint64_t rejected = 0;
    for (const FabricFlow& flow : m_flows)
    {
        const Outcome& ours = m_scheduled.outcomes[flow.id];
        const Outcome& theirs = m_hashed.outcomes[flow.id];
        const int32_t first = ours.chosen.empty() ? 0 : ours.chosen.front();
        rejected += ours.rejected ? 1 : 0;
        placements.AddRow(flow.id, ours.rejected ? NO_PATH : first);
        table.AddRow(flow.id,
                     FormatIpv4(flow.key.source),
                     FormatIpv4(flow.key.destination),
                     flow.bytes,
                     ToMicroseconds(flow.start),
                     ours.lastPath,
                     ToMicroseconds(ours.result.opened - flow.start),
                     ToMicroseconds(ours.result.ended - flow.start),
                     theirs.lastPath,
                     ToMicroseconds(theirs.result.opened - flow.start),
                     ToMicroseconds(theirs.result.ended - flow.start));
    }
    m_run.AddPlot({"Flow completion time",
                   "flows.csv",
                   "flow",
                   {"fct_us", "ecmp_fct_us"},
                   Plot::Style::POINTS,
                   false,
                   true});
    m_run.SetHeadline("placed", m_flows.size() - rejected, "Flows placed");
    m_run.SetHeadline("rejected", rejected, "Flows with no room, sent by hash");
    m_run.SetHeadline("moves", m_moves, "Moves to another path");
    m_run.SetMetric("wrong_path_packets", m_strays);
    if (m_strays > 0)
    {
        m_run.Fail(Concat(m_strays, " packets took a path that was not chosen for their flow"));
    }
}

double
ClosedLoopExperiment::ReportTimes(const Side& side, const std::string& prefix)
{
    Histogram setups;
    Histogram shortFlows;
    Histogram largeFlows;
    uint64_t retransmissions = 0;
    for (const FabricFlow& flow : m_flows)
    {
        const FabricFlowResult& result = side.outcomes[flow.id].result;
        setups.Add(result.opened - flow.start);
        (flow.bytes > m_options.shortBytes ? largeFlows : shortFlows)
            .Add(result.ended - flow.start);
        retransmissions += result.retransmissions;
    }
    const std::string whose = prefix.empty() ? "" : ", ECMP";
    m_run.SetHeadline(prefix + "setup_p50_us",
                      ToMicroseconds(setups.GetPercentile(50)),
                      "Median set-up" + whose);
    m_run.SetMetric(prefix + "setup_p99_us", ToMicroseconds(setups.GetPercentile(99)));
    m_run.SetMetric(prefix + "retransmissions", retransmissions);
    if (shortFlows.GetCount() > 0)
    {
        m_run.SetHeadline(prefix + "short_fct_p50_us",
                          ToMicroseconds(shortFlows.GetPercentile(50)),
                          "Median short flow" + whose);
        m_run.SetMetric(prefix + "short_fct_p99_us", ToMicroseconds(shortFlows.GetPercentile(99)));
    }
    if (largeFlows.GetCount() > 0)
    {
        m_run.SetHeadline(prefix + "large_fct_mean_us",
                          ToMicroseconds(largeFlows.GetMean()),
                          "Mean large flow" + whose);
        m_run.SetMetric(prefix + "large_fct_p99_us", ToMicroseconds(largeFlows.GetPercentile(99)));
    }
    return largeFlows.GetMean();
}

void
ClosedLoopExperiment::ReportLinkUse()
{
    const auto useOf = [this](const Side& side, uint64_t bytes) {
        const double seconds = static_cast<double>(side.end) / SECOND;
        return 8 * static_cast<double>(bytes) / static_cast<double>(m_options.fabric.data.rate) /
               seconds;
    };
    CsvWriter& table = m_run.AddTable(
        "links.csv",
        {"switch", "port", "bytes", "use_fraction", "ecmp_bytes", "ecmp_use_fraction"});
    Histogram ours;
    Histogram theirs;
    for (uint32_t number = 0; number < m_plan.GetSwitchCount(); ++number)
    {
        const FabricSwitch from = m_plan.GetSwitch(number);
        for (uint32_t port = 0; port < m_plan.GetPorts(); ++port)
        {
            if (m_plan.FindLink(from, port))
            {
                const uint64_t bytes = m_scheduled.network->GetSentBytes(number, port);
                const uint64_t hashed = m_hashed.network->GetSentBytes(number, port);
                table.AddRow(FabricPlan::GetName(from),
                             port,
                             bytes,
                             useOf(m_scheduled, bytes),
                             hashed,
                             useOf(m_hashed, hashed));
                ours.Add(bytes);
                theirs.Add(hashed);
            }
        }
    }
    const auto report = [&](const Side& side, const Histogram& links, const std::string& prefix) {
        m_run.SetMetric(prefix + "link_max_bytes", links.GetMax());
        m_run.SetMetric(prefix + "link_use_max_fraction", useOf(side, links.GetMax()));
        m_run.SetMetric(prefix + "link_use_mean_fraction",
                        useOf(side, static_cast<uint64_t>(links.GetMean())));
    };
    report(m_scheduled, ours, "");
    report(m_hashed, theirs, "ecmp_");
}

} // namespace ns3::innet

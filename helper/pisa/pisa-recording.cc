// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-recording.h"

#include "ns3/innet-processes.h"
#include "ns3/innet-run-record.h"
#include "ns3/innet-text.h"
#include "ns3/net-network.h"
#include "ns3/node.h"
#include "ns3/pisa-fit.h"
#include "ns3/pisa-switch.h"

namespace ns3::innet
{

namespace
{

/// Many packets are in a pipe at once, so each pass is a moment: that of entering.
void
DrawPass(Timeline* timeline,
         std::vector<Timeline::Track> pipes,
         const Frame& /* frame */,
         uint32_t port,
         Picoseconds now)
{
    timeline->AddInstant(pipes[port / pisa::PORTS_PER_PIPE % pipes.size()],
                         Concat("from port ", port),
                         now);
}

} // namespace

void
RecordPipes(RunRecord& run, const Network& network)
{
    Timeline* timeline = run.GetTimeline();
    for (const NodeId id : network.GetTopology().GetSwitches())
    {
        const auto fabric = network.GetNode(id)->GetObject<PisaSwitch>();
        if (timeline == nullptr || !fabric)
        {
            continue;
        }
        const std::string& name = network.GetTopology().GetNode(id).name;
        std::vector<Timeline::Track> pipes(fabric->GetChip().pipes);
        for (std::size_t pipe = 0; pipe < pipes.size(); ++pipe)
        {
            pipes[pipe] = timeline->AddTrack("pipes", Concat(name, " pipe ", pipe));
        }
        fabric->TraceConnectWithoutContext("Ingress",
                                           MakeBoundCallback(&DrawPass, timeline, pipes));
    }
}

void
ReportPipeUse(RunResults& results, const pisa::Fit& fit)
{
    const pisa::Target& target = fit.target;
    const double stages = target.stages == pisa::UNLIMITED ? 0 : target.stages;
    results.AddUse("Stages of a pipe", static_cast<double>(fit.stages.size()), stages);
    for (const auto& [resource, label] : {std::pair(pisa::STATEFUL_ALUS, "Stateful ALUs"),
                                          std::pair(pisa::TABLES, "Tables"),
                                          std::pair(pisa::SRAM_BLOCKS, "SRAM blocks"),
                                          std::pair(pisa::TCAM_BLOCKS, "TCAM blocks")})
    {
        double used = 0;
        for (const pisa::StageUse& stage : fit.stages)
        {
            used += static_cast<double>(stage.used[resource]);
        }
        const uint64_t each = target.perStage[resource];
        results.AddUse(label,
                       used,
                       each >= pisa::UNLIMITED ? 0 : static_cast<double>(each) * stages);
    }
    for (const pisa::Budget& budget : fit.budgets)
    {
        results.AddUse(budget.limit,
                       static_cast<double>(budget.used),
                       static_cast<double>(budget.total));
    }
}

void
ReportSwitchCounts(RunResults& results, const std::vector<Ptr<PisaSwitch>>& switches)
{
    uint64_t recirculations = 0;
    for (const Ptr<PisaSwitch>& each : switches)
    {
        recirculations += each->GetRecirculated();
    }
    results.SetMetric("recirculations", Processes::Sum(recirculations));
    for (size_t i = 0; i < pisa::DROP_CAUSES; ++i)
    {
        const auto cause = static_cast<pisa::DropCause>(i);
        uint64_t drops = 0;
        for (const Ptr<PisaSwitch>& each : switches)
        {
            drops += each->GetDrops(cause);
        }
        results.SetMetric(Concat("switch_drops_", ToString(cause)), Processes::Sum(drops));
    }
}

} // namespace ns3::innet

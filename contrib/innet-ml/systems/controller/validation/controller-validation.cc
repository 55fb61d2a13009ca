// SPDX-License-Identifier: GPL-2.0-only

#include "ns3/cli-validation.h"
#include "ns3/controller-published.h"
#include "ns3/flow-controller.h"
#include "ns3/innet-histogram.h"
#include "ns3/innet-profile.h"
#include "ns3/innet-text.h"
#include "ns3/uinteger.h"

namespace ns3::innet
{
namespace
{

using Figures = PublishedControllerFigures;

constexpr double TOLERANCE = 0.1;
constexpr Capacity ONE = 1'000'000'000;
constexpr uint64_t SEED = 1;

/// The outcome of one of the paper's experiments.
struct Trial
{
    double flowsPerSecond;
    double medianLatency;
};

void
AddLatency(Histogram* latencies, const FlowAnswer& answer)
{
    latencies->Add(answer.answered - answer.started);
}

Trial
RunTrial(const Document& profile, int32_t ports, uint32_t batch)
{
    FlowScheduler links(ports, PlacementPolicy::WORST_FIT);
    links.FillRandomly(SEED, ONE);
    Histogram latencies;
    const auto controller = CreateObject<FlowController>();
    controller->SetAttribute("Batch", UintegerValue(batch));
    controller->SetAttribute("QueueLimit", UintegerValue(Figures::FLOWS));
    controller->Configure(std::move(links), ControllerDevice(profile));
    controller->SetPreloaded(true);
    controller->TraceConnectWithoutContext("Answer", MakeBoundCallback(&AddLatency, &latencies));
    for (uint64_t flow = 0; flow < Figures::FLOWS; ++flow)
    {
        controller->Request({flow, RandomFlow(SEED, flow, ports, ONE)});
    }
    controller->Flush();
    Simulator::Run();
    const double seconds = Simulator::Now().GetSeconds();
    controller->Dispose();
    Simulator::Destroy();
    return {Figures::FLOWS / seconds, latencies.GetPercentile(50)};
}

std::vector<Comparison>
ValidateController()
{
    const Document gt640 = LoadProfile("gt640", GpuDevice::KIND);
    const Document coreI5 = LoadProfile("core-i5", ScalarCpu::KIND);
    Comparison table("Worst-fit scheduling on a GT 640 and a Core i5 (Imran and Baig)");
    for (const Figures& paper : PUBLISHED_CONTROLLER_FIGURES)
    {
        const Trial cpu = RunTrial(coreI5, paper.ports, 1);
        const Trial single = RunTrial(gt640, paper.ports, 1);
        const Trial chosen = RunTrial(gt640, paper.ports, paper.chosenBatch);
        const Trial large = RunTrial(gt640, paper.ports, Figures::LARGE_BATCH);
        const auto add = [&](const std::string& what,
                             double measured,
                             double simulated,
                             bool fitted) {
            table.Add(
                {Concat(paper.ports, " ports: ", what), measured, simulated, fitted, TOLERANCE});
        };
        const auto addSpeedUp = [&](uint32_t batch, double measured, const Trial& gpu) {
            add(Concat("GPU over CPU, batch ", batch),
                measured,
                gpu.flowsPerSecond / cpu.flowsPerSecond,
                true);
        };
        add(Concat("GPU flows/s, batch ", paper.chosenBatch),
            paper.gpuFlowsPerSecond,
            chosen.flowsPerSecond,
            true);
        add("CPU flows/s", paper.GetCpuFlowsPerSecond(), cpu.flowsPerSecond, true);
        addSpeedUp(1, paper.speedUpAtOne, single);
        addSpeedUp(paper.chosenBatch, paper.speedUp, chosen);
        addSpeedUp(Figures::LARGE_BATCH, paper.speedUpAtLarge, large);
        add(Concat("GPU over CPU latency, batch ", Figures::LARGE_BATCH),
            paper.latencyRatioAtLarge,
            large.medianLatency / cpu.medianLatency,
            false);
    }
    return {table.Summarise().Note("Three GPU costs and two CPU costs serve all three sizes.")};
}

const Registered<Validation> VALIDATIONS(
    {{"controller", "Worst-fit flow scheduling on a GPU and a CPU", ValidateController}});

} // namespace

} // namespace ns3::innet

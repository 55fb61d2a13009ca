// SPDX-License-Identifier: GPL-2.0-only

#include "ns3/calibrate-problem.h"
#include "ns3/calibrate-profile.h"
#include "ns3/controller-device.h"
#include "ns3/controller-published.h"
#include "ns3/flow-scheduler.h"
#include "ns3/innet-columns.h"
#include "ns3/innet-error.h"

#include <algorithm>
#include <cmath>

namespace ns3::innet
{
namespace
{

constexpr size_t MAX_ROWS = 1000;
constexpr int64_t MAX_BATCH = 4096;

/// A measured rate of the worst-fit scheduler on the paper's workload.
struct Rate
{
    int32_t ports;
    uint32_t batch;
    SchedulerKernels kernels;
    double flowsPerSecond;
};

std::vector<Rate>
PublishedRates(bool gpu)
{
    std::vector<Rate> rates;
    for (const auto& size : PUBLISHED_CONTROLLER_FIGURES)
    {
        const auto add = [&](uint32_t batch, double speedUp) {
            rates.push_back({size.ports,
                             batch,
                             SchedulerKernels::PAPER,
                             speedUp * size.GetCpuFlowsPerSecond()});
        };
        add(1, gpu ? size.speedUpAtOne : 1);
        if (gpu)
        {
            add(size.chosenBatch, size.speedUp);
            add(PublishedControllerFigures::LARGE_BATCH, size.speedUpAtLarge);
        }
    }
    return rates;
}

Rate
ReadRate(const CsvReader& csv, bool gpu)
{
    Rate rate{
        static_cast<int32_t>(csv.GetInteger(csv.GetColumn("ports"), 2, FlowScheduler::MAX_PORTS)),
        gpu ? static_cast<uint32_t>(csv.GetInteger(csv.GetColumn("batch"), 1, MAX_BATCH)) : 1,
        SchedulerKernels::PAPER,
        csv.GetReal(csv.GetColumn("flows_per_s"))};
    if (rate.ports % 2 != 0 || rate.flowsPerSecond < 1e-3)
    {
        csv.Fail("ports must be even, and flows_per_s at least 0.001");
    }
    const auto column = csv.FindColumn("kernels");
    const std::string kernels = column && gpu ? ToLower(csv.GetText(*column)) : "paper";
    if (kernels != "paper" && kernels != "fused")
    {
        csv.Fail("kernels: expected paper or fused, not " + Quote(kernels));
    }
    rate.kernels = kernels == "fused" ? SchedulerKernels::FUSED : SchedulerKernels::PAPER;
    return rate;
}

/// Reads the rates, and from the first row what the table says of the device itself.
std::vector<Rate>
ReadRates(const std::string& path, bool gpu, std::vector<Document::Member>& given)
{
    CsvReader csv(path, {"ports", "flows_per_s"});
    TableColumns columns(csv);
    std::vector<std::string> facts = {"clock_mhz"};
    columns.Require("ports");
    columns.Require("flows_per_s");
    if (gpu)
    {
        columns.Require("batch");
        columns.Take({"kernels"});
        facts.insert(facts.begin(),
                     {"multiprocessors", "cores_per_multiprocessor", "threads_per_multiprocessor"});
    }
    std::vector<std::pair<std::string, size_t>> factColumns;
    for (const std::string& fact : facts)
    {
        if (const auto column = columns.Take({fact}))
        {
            factColumns.emplace_back(fact, *column);
        }
    }
    columns.RefuseRest();

    std::vector<Rate> rates;
    std::vector<int64_t> first;
    while (csv.Next())
    {
        if (rates.size() == MAX_ROWS)
        {
            csv.Fail(Concat("more than ", MAX_ROWS, " measurements"));
        }
        for (size_t i = 0; i < factColumns.size(); ++i)
        {
            const auto& [fact, column] = factColumns[i];
            if (rates.empty())
            {
                given.emplace_back(fact, first.emplace_back(csv.GetInteger(column, 1, 65536)));
            }
            else if (!csv.GetText(column).empty() && csv.GetInteger(column) != first[i])
            {
                csv.Fail(fact + " differs from the first row's; a profile is of one device");
            }
        }
        rates.push_back(ReadRate(csv, gpu));
    }
    if (rates.empty())
    {
        throw InputError(path, 0, "there are no measurements in it");
    }
    return rates;
}

/// @return the problem without its costs
FitProblem
MakeProblem(const std::string& csvPath, bool gpu)
{
    FitProblem problem;
    const auto rates =
        csvPath.empty() ? PublishedRates(gpu) : ReadRates(csvPath, gpu, problem.given);
    for (const Rate& rate : rates)
    {
        const char* kernels = rate.kernels == SchedulerKernels::FUSED ? "fused" : "paper";
        const std::string how =
            gpu ? Concat(", batch ", rate.batch, ", ", kernels, " kernels") : "";
        problem.points.push_back(
            {Concat(rate.ports, " ports", how, " (flows/s)"),
             rate.flowsPerSecond,
             {{"ports", Concat(rate.ports)}, {"batch", Concat(rate.batch)}, {"kernels", kernels}}});
    }
    problem.predict = [rates](const Document& profile) {
        std::vector<double> predicted(rates.size());
        std::transform(rates.begin(), rates.end(), predicted.begin(), [&](const Rate& rate) {
            return SaturatedFlowRate(ControllerDevice(profile, rate.kernels),
                                     rate.ports,
                                     rate.batch);
        });
        return predicted;
    };
    return problem;
}

FitProblem
ReadGpuProblem(const Document& profile, const std::string& csvPath)
{
    FitProblem problem = MakeProblem(csvPath, true);
    // Memory that feeds every core a byte a cycle is never the limit, and a fit could not see it.
    const Document device = WithProfileValues(profile, problem.given);
    const double plenty = device.At("multiprocessors").AsReal(1) *
                          device.At("cores_per_multiprocessor").AsReal(1) *
                          device.At("clock_mhz").AsReal(1) / 1000;
    problem.costs = {{"launch_us", 0.2, 50},
                     {"memory_gb_per_s", std::ceil(plenty / 500), std::ceil(plenty)},
                     {"copy_us", 1, 200}};
    // Only the fused kernel, with many accesses to a launch, tells their latency from its cost.
    if (std::any_of(problem.points.begin(), problem.points.end(), [](const FitPoint& point) {
            return point.settings.at("kernels") == "fused";
        }))
    {
        problem.costs.push_back({"memory_latency_cycles", 20, 2000});
    }
    return problem;
}

FitProblem
ReadScalarCpuProblem(const Document& /* profile */, const std::string& csvPath)
{
    FitProblem problem = MakeProblem(csvPath, false);
    problem.costs = {{"cycles_per_operation", 0.05, 50}, {"call_cycles", 10, 100000}};
    return problem;
}

const Registered<Calibration> CALIBRATIONS(
    {{"gpu", "ports, batch, flows_per_s, as the CUDA export prints them", ReadGpuProblem},
     {"scalar-cpu", "ports, flows_per_s", ReadScalarCpuProblem}});

} // namespace

} // namespace ns3::innet

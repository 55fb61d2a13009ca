// SPDX-License-Identifier: GPL-2.0-only

#include "ns3/calibrate-problem.h"
#include "ns3/opal-trials.h"

namespace ns3::innet
{

namespace
{

/// Timing does not depend on the state, and little on which context last ran.
constexpr uint32_t REQUESTS = 2;

FitProblem
ReadNicProblem(const Document& profile, const std::string& csvPath)
{
    FitProblem problem;
    const NicProfile nic(profile);
    const Document fit = profile.Get("fit", Document::Map());
    for (const auto& [key, bounds] : fit.GetMembers())
    {
        nic.GetCycles(key);
        const int64_t low = bounds.At(size_t{0}).AsInteger(1, UINT16_MAX);
        const int64_t high = bounds.At(size_t{1}).AsInteger(low, UINT16_MAX);
        problem.costs.push_back(
            {"cycles." + key, static_cast<double>(low), static_cast<double>(high), true});
    }
    const std::vector<OpalMeasurement> rows = ReadOpalMeasurements(csvPath);
    for (const OpalMeasurement& row : rows)
    {
        const std::map<std::string, std::string> settings{
            {"design", row.build.design == OpalDesign::COOP ? "coop" : "ind"},
            {"bits", std::to_string(row.build.bits)},
            {"workers", std::to_string(row.build.workers)},
            {"work_dims", std::to_string(row.workDims)}};
        problem.points.push_back({row.GetLabel() + ": action (us)", row.timing.actionUs, settings});
        problem.points.push_back({row.GetLabel() + ": update (us)", row.timing.updateUs, settings});
    }
    problem.predict = [rows](const Document& candidate) {
        std::vector<double> times;
        for (const OpalMeasurement& row : rows)
        {
            const OpalTiming timing = TimeOpal(candidate, row, REQUESTS);
            times.insert(times.end(), {timing.actionUs, timing.updateUs});
        }
        return times;
    };
    return problem;
}

const Registered<Calibration> CALIBRATIONS(
    {{"nic",
      "design, bits, workers, work_dims, state_action_p50_us, state_update_p50_us",
      ReadNicProblem}});

} // namespace

} // namespace ns3::innet

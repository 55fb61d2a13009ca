// SPDX-License-Identifier: GPL-2.0-only

#include "opal-trials.h"

#include "ns3/innet-columns.h"
#include "ns3/innet-error.h"
#include "ns3/opal-nic-agent.h"
#include "ns3/simulator.h"

#include <algorithm>

namespace ns3::innet
{

namespace
{

constexpr size_t MAX_MEASUREMENTS = 10000;

constexpr const char* PUBLISHED =
#include "nfp-6480-opal.csv.inc"
    ;

double
ReadTime(const CsvReader& csv, const std::string& column)
{
    const double time = csv.GetReal(csv.GetColumn(column));
    if (time <= 0)
    {
        csv.Fail(column + " must be above 0");
    }
    return time;
}

OpalMeasurement
ReadRow(const CsvReader& csv)
{
    OpalMeasurement point;
    const std::string design = ToLower(csv.GetText(csv.GetColumn("design")));
    if (design != "coop" && design != "ind")
    {
        csv.Fail("design must be coop or ind, not " + Quote(design));
    }
    point.build.design = design == "coop" ? OpalDesign::COOP : OpalDesign::IND;
    point.build.readAllTiles = false; // as the published firmware
    point.build.bits = csv.GetInteger(csv.GetColumn("bits"), 8, 32);
    point.build.workers = csv.GetInteger(csv.GetColumn("workers"), 1, UINT16_MAX);
    point.workDims = csv.GetInteger(csv.GetColumn("work_dims"), 1, OPAL_PAPER_WORK_DIMS);
    point.timing = {ReadTime(csv, "state_action_p50_us"), ReadTime(csv, "state_update_p50_us")};
    try
    {
        CheckBuild(point.build);
        const auto decaying = csv.FindColumn("decaying");
        point.decaying = decaying ? ParseBool(csv.GetText(*decaying)) : point.build.bits == 32;
    }
    catch (const InputError& error)
    {
        csv.Fail(error.what());
    }
    return point;
}

double
MedianUs(std::vector<Picoseconds> times)
{
    std::sort(times.begin(), times.end());
    return ToMicroseconds(
        static_cast<double>(times[times.size() / 2] + times[(times.size() - 1) / 2]) / 2);
}

} // namespace

std::string
OpalMeasurement::GetLabel() const
{
    return Concat(build.design == OpalDesign::COOP ? "coop, " : "ind, ",
                  build.bits,
                  " bits, ",
                  build.workers,
                  build.workers == 1 ? " worker, " : " workers, ",
                  workDims,
                  workDims == 1 ? " dim" : " dims");
}

std::vector<OpalMeasurement>
ReadOpalMeasurements(const std::string& path)
{
    if (path.empty())
    {
        return ReadOpalMeasurements(TemporaryFolder().Write("nfp-6480-opal.csv", PUBLISHED));
    }
    CsvReader csv(
        path,
        {"design", "bits", "workers", "work_dims", "state_action_p50_us", "state_update_p50_us"});
    TableColumns columns(csv);
    // The tails that a benchmark prints beside its medians are not fitted.
    for (const char* name : {"design",
                             "bits",
                             "workers",
                             "work_dims",
                             "state_action_p50_us",
                             "state_update_p50_us",
                             "decaying",
                             "state_action_p99_us",
                             "state_update_p99_us"})
    {
        columns.Take({name});
    }
    columns.RefuseRest();
    std::vector<OpalMeasurement> points;
    while (csv.Next())
    {
        if (points.size() == MAX_MEASUREMENTS)
        {
            csv.Fail(Concat("more than ", MAX_MEASUREMENTS, " rows"));
        }
        points.push_back(ReadRow(csv));
    }
    if (points.empty())
    {
        throw InputError(path, 0, "has no measurements");
    }
    return points;
}

OpalTiming
TimeOpal(const Document& profile, const OpalMeasurement& point, uint32_t requests)
{
    OpalConfig config = MakePaperConfig(point.build.bits, point.workDims);
    config.setup.sarsa.updateRule = UpdateRule::ALWAYS;
    // A median is a greedy choice, so the least epsilon that runs the decay code will do.
    config.setup.sarsa.epsilon = point.decaying ? 1 : 0;
    config.setup.sarsa.epsilonDecay = 0;

    const auto nic = CreateObject<SmartNic>();
    nic->SetProfile(profile);
    const auto agent =
        WithContext(point.GetLabel(), [&] { return CreateObject<OpalNicAgent>(nic, point.build); });
    agent->Seed(0);
    agent->Load(config);
    std::vector<Picoseconds> actions;
    std::vector<Picoseconds> updates;
    agent->SetRecordCallback([&](const OpalRecord& record) {
        actions.push_back(record.acted - record.started);
        updates.push_back(record.finished - record.started);
        if (actions.size() < requests)
        {
            agent->SubmitState(config.setup.mins);
        }
    });
    agent->SubmitState(config.setup.mins);
    Simulator::Run();
    Simulator::Destroy();
    return {MedianUs(actions), MedianUs(updates)};
}

} // namespace ns3::innet

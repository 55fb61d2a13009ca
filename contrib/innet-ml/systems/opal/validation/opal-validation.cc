// SPDX-License-Identifier: GPL-2.0-only
// OPaL against Simpson and Pezaros, "Revisiting the Classics: Online RL in the Programmable
// Dataplane" (NOMS 2022), the timings that they published with it, and Simpson's thesis.

#include "ns3/cli-validation.h"
#include "ns3/innet-profile.h"
#include "ns3/innet-text.h"
#include "ns3/opal-nic-agent.h"
#include "ns3/opal-testbed.h"
#include "ns3/opal-trials.h"
#include "ns3/rl-random-states.h"
#include "ns3/simulator.h"

namespace ns3::innet
{

namespace
{

constexpr double POINT_TOLERANCE = 0.15;
constexpr double MEAN_TOLERANCE = 0.03;
constexpr double TABLE_TOLERANCE = 0.05;
constexpr uint32_t TIMED_REQUESTS = 11;
constexpr const char* NFP = "nfp-6480";

/// What a run on the testbed left.
struct Outcome
{
    OpalStatistics times;                      ///< Of the agent and the cross traffic.
    std::array<uint64_t, OPAL_TIERS> memory{}; ///< Bytes reserved, on a NIC.
};

Outcome
Run(const OpalExperiment& experiment,
    bool online,
    uint32_t workDims = OPAL_PAPER_WORK_DIMS,
    Picoseconds atLeast = 0)
{
    OpalConfig config = MakePaperConfig(experiment.build.bits, workDims);
    config.setup.sarsa.learn = online;
    config.setup.sarsa.updateRule = UpdateRule::ALWAYS;
    RandomStates states(GetSpace(config.setup), 0, 1);
    OpalTestbed testbed(experiment, states);
    testbed.GetDriver().SendAfter(0, EncodeConfig(config));
    testbed.Start(atLeast);
    Simulator::Run();
    Outcome outcome{testbed.GetStatistics()};
    const auto agent = DynamicCast<OpalNicAgent>(testbed.GetAgent());
    for (size_t tier = 0; agent && tier < OPAL_TIERS; ++tier)
    {
        outcome.memory[tier] = agent->GetNic()->GetChip().GetReserved(OPAL_TIER_MEMORY[tier], 0);
    }
    Simulator::Destroy();
    return outcome;
}

OpalExperiment
OnNic(OpalDesign design, uint32_t workers, uint32_t outstanding = 1)
{
    OpalExperiment experiment;
    experiment.profile = NFP;
    experiment.build.design = design;
    experiment.build.workers = workers;
    experiment.build.readAllTiles = false; // as the card that was measured
    experiment.build.limits.ringSlots = std::max(experiment.build.limits.ringSlots, outstanding);
    experiment.load = {outstanding == 1 ? 200U : 1000U, 0, outstanding};
    return experiment;
}

OpalExperiment
OnHost(const std::string& profile,
       uint32_t processes,
       uint32_t outstanding,
       OpalSite site = OpalSite::HOST)
{
    OpalExperiment experiment;
    experiment.site = site;
    experiment.profile = profile;
    experiment.build.workers = processes;
    experiment.load = {20000, 0, outstanding};
    return experiment;
}

double
GetUs(const Histogram& times, double percent = 50)
{
    return ToMicroseconds(times.GetPercentile(percent));
}

Comparison
CompareConfigurations(const Document& profile)
{
    Comparison table("OPaL on the NFP-6480: median times of the authors' benchmark");
    for (const OpalMeasurement& point : ReadOpalMeasurements(""))
    {
        const OpalTiming timing = TimeOpal(profile, point, TIMED_REQUESTS);
        table.Add({point.GetLabel() + ": action (us)",
                   point.timing.actionUs,
                   timing.actionUs,
                   true,
                   POINT_TOLERANCE});
        table.Add({point.GetLabel() + ": update (us)",
                   point.timing.updateUs,
                   timing.updateUs,
                   true,
                   POINT_TOLERANCE});
    }
    table.Note("`innet calibrate --leave-out=work_dims` predicts each from a fit that has "
               "not seen it.");
    return table.Summarise(MEAN_TOLERANCE);
}

/// A row of the paper's Tables I and II.
struct Published
{
    std::string name;       ///< The machine or firmware.
    OpalExperiment offline; ///< How its latency was measured.
    OpalExperiment online;  ///< How its update time was.
    double actionUs;        ///< Median.
    double actionP99Us;     ///< 99th percentile.
    double updateUs;        ///< Median.
    double offlineRate;     ///< Actions a second; 0 if it was not measured.
    double onlineRate;      ///< Likewise.
    double endToEndUs;      ///< Median; 0 if the paper gives none.
};

Comparison
CompareTables()
{
    const OpalExperiment coop = OnNic(OpalDesign::COOP, 31);
    const OpalExperiment ind = OnNic(OpalDesign::IND, 32);
    const std::vector<Published> rows{
        {"CoOp", coop, coop, 34.347, 34.520, 62.000, 29166, 16141, 34.63},
        {"Ind", ind, ind, 185.133, 185.533, 230.840, 0, 4333, 0},
        {"Collector",
         OnHost("collector", 4, 4),
         OnHost("collector", 4, 1),
         515.94,
         606.06,
         606.06,
         7673,
         1627,
         517.9},
        {"MidServer",
         OnHost("midserver", 6, 6),
         OnHost("midserver", 6, 1),
         1069.07,
         1125.1,
         1260.04,
         5584,
         791,
         0}};
    Comparison table("OPaL: the paper's Tables I and II, and its end-to-end latencies");
    for (const Published& row : rows)
    {
        const OpalStatistics offline = Run(row.offline, false).times;
        const OpalStatistics online = Run(row.online, true).times;
        const bool host = row.offline.site != OpalSite::NIC;
        for (Comparison::Row& figure : std::vector<Comparison::Row>{{"state to action (us)",
                                                                     row.actionUs,
                                                                     GetUs(offline.stateAction),
                                                                     true,
                                                                     TABLE_TOLERANCE},
                                                                    {"state to action, p99 (us)",
                                                                     row.actionP99Us,
                                                                     GetUs(offline.stateAction, 99),
                                                                     host,
                                                                     TABLE_TOLERANCE},
                                                                    {"state to update (us)",
                                                                     row.updateUs,
                                                                     GetUs(online.stateUpdate),
                                                                     true,
                                                                     TABLE_TOLERANCE},
                                                                    {"offline (actions/s)",
                                                                     row.offlineRate,
                                                                     offline.GetActionRate(),
                                                                     false,
                                                                     TABLE_TOLERANCE},
                                                                    {"online (actions/s)",
                                                                     row.onlineRate,
                                                                     online.GetActionRate(),
                                                                     false,
                                                                     TABLE_TOLERANCE},
                                                                    {"end to end (us)",
                                                                     row.endToEndUs,
                                                                     GetUs(offline.endToEnd),
                                                                     false,
                                                                     TABLE_TOLERANCE}})
        {
            if (figure.measured > 0)
            {
                figure.label.insert(0, row.name + ": ");
                table.Add(figure);
            }
        }
    }
    const OpalStatistics vnf = Run(OnHost("collector", 4, 4, OpalSite::VNF), false).times;
    table.Add({"vNF: end to end (us)", 572.9, GetUs(vnf.endToEnd), false, TABLE_TOLERANCE});
    return table.Note("Rates and end-to-end times follow from the marked medians and the "
                      "transport, as they do in the paper.");
}

Comparison
CompareIndUnderLoad()
{
    const auto rate = [](uint32_t outstanding, bool online) {
        return Run(OnNic(OpalDesign::IND, 32, outstanding), online).times.GetActionRate();
    };
    Comparison table("OPaL: Ind's 32 contexts under load, which nobody has measured");
    const char* derived = "The paper's figure is 32 over the latency of a lone request, though "
                          "eight contexts share a core.";
    const char* serial =
        "The paper's figure is for one request at a time; here inferences overlap.";
    table.Add(
        {"offline, 32 requests at once (actions/s)", 172875, rate(32, false), false, 0, derived});
    table.Add({"offline, the 10 that the ring holds (actions/s)",
               172875,
               rate(10, false),
               false,
               0,
               derived});
    table.Add(
        {"online, the 10 that the ring holds (actions/s)", 4333, rate(10, true), false, 0, serial});
    return table;
}

Comparison
CompareScaling(const Document& profile)
{
    Comparison table("OPaL: schedulers (thesis) and crossovers (paper)");
    std::vector<OpalTiming> timings;
    for (const auto& [name, scheduler, actionUs, updateUs] :
         {std::tuple{"balanced", OpalScheduler::BALANCED, 33.65, 61.33},
          std::tuple{"stride", OpalScheduler::STRIDE, 37.47, 68.27},
          std::tuple{"naive", OpalScheduler::NAIVE, 44.00, 82.08}})
    {
        OpalMeasurement point;
        point.build.scheduler = scheduler;
        timings.push_back(TimeOpal(profile, point, TIMED_REQUESTS));
        table.Add({Concat(name, ": action (us)"),
                   actionUs,
                   timings.back().actionUs,
                   false,
                   POINT_TOLERANCE});
        table.Add({Concat(name, ": update (us)"),
                   updateUs,
                   timings.back().updateUs,
                   false,
                   POINT_TOLERANCE});
    }
    const auto ordered = [&](double OpalTiming::*time) {
        return timings[0].*time < timings[1].*time && timings[1].*time < timings[2].*time;
    };
    table.Require("balanced is faster than stride, and stride than naive",
                  ordered(&OpalTiming::actionUs) && ordered(&OpalTiming::updateUs));

    const OpalTiming ind =
        TimeOpal(profile,
                 {OnNic(OpalDesign::IND, 1).build, OPAL_PAPER_WORK_DIMS, true, {}},
                 TIMED_REQUESTS);
    for (const auto& [name, time, published] :
         {std::tuple{"latency", &OpalTiming::actionUs, 3.0},
          std::tuple{"online throughput", &OpalTiming::updateUs, 8.0}})
    {
        OpalMeasurement coop{OnNic(OpalDesign::COOP, 1).build, OPAL_PAPER_WORK_DIMS, true, {}};
        while (coop.build.workers < 31 &&
               TimeOpal(profile, coop, TIMED_REQUESTS).*time >= ind.*time)
        {
            ++coop.build.workers;
        }
        // Within one worker.
        table.Add({Concat("workers for CoOp to beat Ind's ", name),
                   published,
                   static_cast<double>(coop.build.workers),
                   time == &OpalTiming::updateUs,
                   1.01 / published});
    }
    return table.Note("The published medians already cross at 7, by 1%. So that crossover is "
                      "delicate; it guided the access counts.");
}

Comparison
CompareResources()
{
    Comparison table("OPaL: policy memory and reconfiguration");
    const auto run = [](OpalDesign design, uint32_t workers, uint32_t workDims) {
        OpalExperiment experiment = OnNic(design, workers);
        experiment.load.requests = 0;
        return Run(experiment, true, workDims);
    };
    const Outcome coop = run(OpalDesign::COOP, 31, OPAL_PAPER_WORK_DIMS);
    const std::array<double, OPAL_TIERS> publishedKib{15, 90, 405};
    for (size_t tier = 0; tier < OPAL_TIERS; ++tier)
    {
        table.Add({Concat("policy memory in ", ToString(OPAL_TIER_MEMORY[tier]), " (KiB)"),
                   publishedKib[tier],
                   static_cast<double>(coop.memory[tier]) / 1024,
                   false,
                   1e-9});
    }
    const OpalStatistics ind = run(OpalDesign::IND, 1, OPAL_PAPER_WORK_DIMS).times;
    table.Add({"Ind: setup packet (us)", 27.03, GetUs(ind.setup), true, POINT_TOLERANCE});
    table.Add({"Ind: tiling packet (us)", 16.69, GetUs(ind.tiling), true, POINT_TOLERANCE});
    table.Add(
        {"CoOp: new structure (us)", 422.63, GetUs(coop.times.tiling), true, POINT_TOLERANCE});
    table.Add({"CoOp: new structure, one worker (us)",
               238.22,
               GetUs(run(OpalDesign::COOP, 1, OPAL_PAPER_WORK_DIMS).times.tiling),
               true,
               POINT_TOLERANCE});
    table.Add({"CoOp: new structure, one task (us)",
               53.79,
               GetUs(run(OpalDesign::COOP, 31, 1).times.tiling),
               true,
               POINT_TOLERANCE});
    return table;
}

Comparison
CompareCrossTraffic()
{
    constexpr double PUBLISHED_NS = 78;
    Comparison table("OPaL: 40 Gb/s of cross traffic while CoOp learns at 16,000 actions/s");
    uint64_t lost = 0;
    for (const uint32_t frameBytes : {64, 256, 1518})
    {
        OpalExperiment experiment = OnNic(OpalDesign::COOP, 31);
        experiment.load = {100, 16000, 1};
        experiment.frameBytes = frameBytes;
        experiment.crossRate = experiment.linkRate;
        const OpalStatistics full = Run(experiment, true).times;
        lost += full.crossSent - full.crossLatency.GetCount();
        // As in the paper, latency is measured at a tenth of the rate.
        experiment.crossRate /= 10;
        const OpalStatistics busy = Run(experiment, true).times;
        experiment.load.requests = 0;
        const OpalStatistics idle = Run(experiment, true, OPAL_PAPER_WORK_DIMS, busy.last).times;
        const double added =
            (busy.crossLatency.GetPercentile(99) - idle.crossLatency.GetPercentile(99)) /
            NANOSECOND;
        table.Add({Concat("added p99 latency at ", frameBytes, " B, and its published bound (ns)"),
                   PUBLISHED_NS,
                   added,
                   false,
                   0,
                   "The model has only the wait for a bus of an assumed width, so it cannot reach "
                   "the bound."});
    }
    table.Add({"frames lost",
               0,
               static_cast<double>(lost),
               false,
               0,
               "The model gives packets cores of their own, at an assumed cost, so learning cannot "
               "lose any."});
    return table.Note("The paper timed round trips through hosts, and once saw 222 ns.");
}

Comparison
CompareOversubscription()
{
    Comparison table("OPaL's host agent with more processes than cores");
    for (const auto& [profile, processes, median, p99, rate] :
         {std::tuple{"collector", 8U, 1004.93, 1078.13, 7925.91},
          std::tuple{"collector", 10U, 1007.08, 17045.97, 7917.46},
          std::tuple{"midserver", 7U, 1069.07, 13106.11, 5578.61},
          std::tuple{"midserver", 10U, 1078.13, 13214.11, 5506.31}})
    {
        const OpalStatistics times = Run(OnHost(profile, processes, processes), false).times;
        const std::string name = Concat(profile, ", ", processes, " processes: ");
        table.Add({name + "median (us)",
                   median,
                   GetUs(times.stateAction),
                   processes == 8,
                   POINT_TOLERANCE});
        table.Add({name + "p99 (us)",
                   p99,
                   GetUs(times.stateAction, 99),
                   processes == 7 || p99 > 17000,
                   POINT_TOLERANCE});
        table.Add({name + "actions/s", rate, times.GetActionRate(), false, POINT_TOLERANCE});
    }
    return table;
}

std::vector<Comparison>
ValidateOpal()
{
    const Document profile = LoadProfile(NFP, "nic");
    return {CompareConfigurations(profile),
            CompareTables(),
            CompareIndUnderLoad(),
            CompareScaling(profile),
            CompareResources(),
            CompareCrossTraffic(),
            CompareOversubscription()};
}

const Registered<Validation> VALIDATIONS(
    {{"opal", "OPaL on the NFP-6480 SmartNIC, and on hosts", ValidateOpal}});

} // namespace

} // namespace ns3::innet

// SPDX-License-Identifier: GPL-2.0-only
// OpalOptions's flags, and when each has no effect.

#include "opal-options.h"

#include "ns3/innet-run-record.h"
#include "ns3/innet-unused-flags.h"

namespace ns3::innet
{

namespace
{

constexpr double NOTABLE_ROUNDING = 0.1; ///< The share of a parameter that may go unremarked.

} // namespace

void
OpalOptions::AddFlags(Flags& flags)
{
    m_flags = &flags;
    OpalBuild& build = m_experiment.build;
    flags.AddChoice("site",
                    "Where the agent runs",
                    m_experiment.site,
                    {{"nic", OpalSite::NIC}, {"host", OpalSite::HOST}, {"vnf", OpalSite::VNF}});
    flags.AddInput(
        "profile",
        "The NIC's or the host's profile, by name or as a file; auto is nfp-6480 or collector",
        m_profile);
    flags.AddChoice("design",
                    "How the NIC's contexts share the work",
                    build.design,
                    {{"coop", OpalDesign::COOP}, {"ind", OpalDesign::IND}});
    flags
        .Add("workers",
             "CoOp's minions, Ind's contexts or a host's processes; auto fills an island, or the "
             "cores",
             m_workers)
        .Range(1, OPAL_MAX_WORKERS);
    flags.Add("bits", "Width of a value: 8, 16 or 32", build.bits);
    flags.AddChoice("scheduler",
                    "How CoOp gives tasks to minions",
                    build.scheduler,
                    {{"balanced", OpalScheduler::BALANCED},
                     {"naive", OpalScheduler::NAIVE},
                     {"stride", OpalScheduler::STRIDE}});
    flags.Add("read-all-tiles",
              "Charge Ind for reading every tile; auto does, but in the paper's benchmark, whose "
              "card read only the first",
              m_readAllTiles);

    flags.AddInput("environment",
                   "random, mountain-car, or a CSV file of states and rewards",
                   m_environment);
    flags.Add("work-dims", "Size of the paper's policy, from a bias alone to all of it", m_workDims)
        .Range(1, OPAL_PAPER_WORK_DIMS);
    flags.AddInput("setup", "OPaL's setup JSON", m_setup);
    flags.AddInput("tiling", "OPaL's tiling JSON", m_tiling);
    flags.AddInput("policy", "A policy.json: of OPaL, or of any run with tiles", m_policy);
    flags.Add("online", "Learn; auto follows the setup, which learns by default", m_online);
    flags.Add("alpha", "Step size of each tile; auto follows the setup", m_rates.alpha).Range(0, 1);
    flags.Add("gamma", "Discount; auto follows the setup", m_rates.gamma).Range(0, 1);
    flags.Add("epsilon", "First chance of a random action; auto follows the setup", m_rates.epsilon)
        .Range(0, 1);
    flags.AddInput("replay",
                   "A pcap file of packets for the agent, which then starts blank",
                   m_replay);
    flags.Add("replay-after",
              "If not 0, configure the agent as usual and replay after this many requests",
              m_replayAfter);
    flags.Add("freeze-after",
              "If not 0, a setup packet stops learning and exploring after this many requests",
              m_freezeAfter);

    flags.Add("requests", "States to send; auto suits the environment", m_requests).Range(1, 1e12);
    flags
        .Add("arrival-rate",
             "States a second, at random; 0 sends each when an earlier one is done",
             m_experiment.load.arrivalRate)
        .Range(0, 1e9);
    flags
        .Add("outstanding",
             "States under way at once without an arrival rate; auto is 1, or one a process on an "
             "offline host",
             m_outstanding)
        .AtLeast(1);
    flags.AddRate("cross-traffic",
                  "Traffic through the NIC meanwhile, framing included",
                  m_experiment.crossRate);
    flags
        .AddBytes("frame-bytes",
                  "Its frames, from destination address to FCS",
                  m_experiment.frameBytes)
        .Range(64, 9018);
    flags.AddRate("rate", "The NIC's links", m_experiment.linkRate).Range(1e8, 1e12);
    AddLimitFlags(flags);
}

void
OpalOptions::AddLimitFlags(Flags& flags)
{
    OpalLimits& limits = m_experiment.build.limits;
    flags
        .Add("ring-slots",
             "Buffers in each of the IN and OUT rings; auto is 10, or at least one a process on an "
             "offline host",
             m_ringSlots)
        .Range(1, 1e6);
    flags.Add("max-actions", "Firmware limit: actions", limits.actions).Range(1, UINT16_MAX);
    flags.Add("max-tiles", "Firmware limit: tiles along a dimension", limits.tilesPerDim)
        .Range(1, UINT16_MAX);
    flags.Add("max-tilings", "Firmware limit: tilings in a set", limits.tilingsPerSet)
        .Range(1, UINT16_MAX);
    flags.Add("max-dims", "Firmware limit: dimensions of a state", limits.stateDims)
        .Range(1, OPAL_MAX_STATE_DIMS);
    flags.Add("max-traces", "Firmware limit: state keys whose last step is stored", limits.traces)
        .Range(1, INT32_MAX);
    flags.Add("max-rewards", "Firmware limit: reward keys", limits.rewards).Range(1, INT32_MAX);
    for (size_t tier = 0; tier < OPAL_TIERS; ++tier)
    {
        const std::string memory = ToString(OPAL_TIER_MEMORY[tier]);
        flags
            .Add("max-" + memory + "-sets",
                 "Firmware limit: tiling sets in " + memory,
                 limits.sets[tier])
            .Range(0, UINT8_MAX);
        flags
            .Add("max-" + memory + "-dims",
                 "Firmware limit: dimensions of a set in " + memory,
                 limits.setDims[tier])
            .Range(1, UINT8_MAX);
    }
}

void
OpalOptions::Advise(RunRecord& run, const OpalPlan& plan) const
{
    const OpalBuild& build = plan.experiment.build;
    const OpalLoad& load = plan.experiment.load;
    const bool nic = plan.experiment.site == OpalSite::NIC;
    const bool ind = nic && build.design == OpalDesign::IND;
    const std::vector<std::tuple<bool, std::vector<std::string>, const char*>> idle{
        {!nic, {"design", "scheduler", "read-all-tiles"}, "on a host"},
        {ind, {"scheduler"}, "with Ind"},
        {nic && !ind, {"read-all-tiles"}, "with CoOp"},
        {plan.experiment.crossRate == 0, {"frame-bytes", "rate"}, "without cross traffic"},
        {!m_tiling.empty() || m_environment == "mountain-car",
         {"work-dims"},
         "on another tiling than the paper's"},
        {load.arrivalRate > 0, {"outstanding"}, "with an arrival rate"},
        {m_replay.empty(), {"replay-after"}, "without --replay"},
        {m_freezeAfter >= load.requests, {"freeze-after"}, "on a run of no more requests"},
        {!plan.config.setup.sarsa.learn, {"alpha", "gamma"}, "while the agent does not learn"}};
    for (const auto& [applies, names, why] : idle)
    {
        if (applies)
        {
            NoticeUnused(run, names, why);
        }
    }
    const SarsaSettings& sarsa = plan.config.setup.sarsa;
    for (const auto& [name, given, stored] :
         {std::tuple{"alpha", m_rates.alpha, sarsa.alpha},
          std::tuple{"gamma", m_rates.gamma, sarsa.gamma},
          std::tuple{"epsilon", m_rates.epsilon, sarsa.epsilon}})
    {
        const double real = sarsa.format.ToDouble(stored);
        if (given && real < (1 - NOTABLE_ROUNDING) * *given)
        {
            run.Notice(Concat("--",
                              name,
                              ": with ",
                              sarsa.format.fractionBits,
                              " fraction bits, ",
                              *given,
                              " becomes ",
                              real));
        }
    }
    if (ind && !build.readAllTiles)
    {
        run.Notice("Ind is timed as the measured firmware, which read only the first tile that a "
                   "state hits. "
                   "Its actions use all of them; --read-all-tiles charges for all.");
    }
    const uint32_t atOnce = load.arrivalRate > 0 ? build.limits.ringSlots : load.outstanding;
    if (ind && atOnce < build.workers)
    {
        run.Notice(Concat(
            "at most ",
            atOnce,
            " of Ind's ",
            build.workers,
            " contexts work at once, as each needs a request and holds its buffer; --ring-slots=",
            build.workers,
            load.arrivalRate > 0 ? "" : Concat(" --outstanding=", build.workers),
            " loads all"));
    }
    if (!nic && load.arrivalRate == 0 && !sarsa.learn && atOnce == build.limits.ringSlots &&
        atOnce < build.workers)
    {
        run.Notice(Concat("--ring-slots lets only ",
                          atOnce,
                          " of ",
                          build.workers,
                          " processes work at once"));
    }
    const OpalConfig timed = MakePaperConfig(build.bits);
    if (!nic && ListTasks(plan.config.setup, plan.config.tiling).size() !=
                    ListTasks(timed.setup, timed.tiling).size())
    {
        run.Notice(
            "the hosts were timed with the paper's policy only; this one is scaled by its tilings");
    }
}

} // namespace ns3::innet

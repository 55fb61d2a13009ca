// SPDX-License-Identifier: GPL-2.0-only

#include "opal-options.h"

#include "ns3/host-cpu.h"
#include "ns3/innet-error.h"
#include "ns3/innet-profile.h"
#include "ns3/innet-text.h"
#include "ns3/opal-capture.h"
#include "ns3/opal-files.h"
#include "ns3/opal-nic-agent.h"
#include "ns3/rl-mountain-car.h"
#include "ns3/rl-random-states.h"

#include <algorithm>
#include <filesystem>

namespace ns3::innet
{

namespace
{

constexpr const char* RANDOM = "random";
constexpr const char* MOUNTAIN_CAR = "mountain-car";
constexpr uint64_t RANDOM_REQUESTS = 2000;
constexpr uint64_t MOUNTAIN_CAR_REQUESTS = 60000;
constexpr int64_t ENVIRONMENT_STREAM = 100;

uint64_t
DrawSeed()
{
    const auto seeds = CreateObject<UniformRandomVariable>();
    seeds->SetStream(ENVIRONMENT_STREAM);
    return seeds->GetInteger(0, INT32_MAX);
}

/// @return the setup in force once an agent of @p build, holding @p config, has had @p payloads
OpalSetup
FindLastSetup(const OpalConfig& config,
              const std::vector<AgentPayload>& payloads,
              const OpalBuild& build)
{
    OpalModel model(build);
    model.Load(config);
    for (const AgentPayload& payload : payloads)
    {
        model.Control(payload);
    }
    return model.GetConfig().setup;
}

/// @return what a blank agent of @p build holds after @p payloads
OpalConfig
Replay(const std::vector<AgentPayload>& payloads, const OpalBuild& build, const std::string& path)
{
    OpalModel model(build);
    for (const AgentPayload& payload : payloads)
    {
        model.Control(payload);
    }
    if (model.GetTasks().empty())
    {
        throw InputError(path,
                         0,
                         Concat("holds no setup and tiling that firmware of ",
                                build.bits,
                                " bits, with these limits, accepts"));
    }
    return model.GetConfig();
}

/// @return whether every state of @p inner is one of @p outer
bool
Contains(const EnvironmentSpace& outer, const EnvironmentSpace& inner)
{
    return outer.mins.size() == inner.mins.size() &&
           std::equal(outer.mins.begin(),
                      outer.mins.end(),
                      inner.mins.begin(),
                      std::less_equal<>()) &&
           std::equal(outer.maxes.begin(),
                      outer.maxes.end(),
                      inner.maxes.begin(),
                      std::greater_equal<>());
}

} // namespace

OpalConfig
OpalOptions::ReadConfig(const OpalPlan& plan) const
{
    const OpalBuild& build = m_experiment.build;
    OpalConfig config = MakePaperConfig(build.bits, m_workDims);
    if (plan.environment && (m_setup.empty() || m_tiling.empty()) &&
        !Contains(GetSpace(config.setup), plan.environment->GetSpace()))
    {
        config = WithContext(Concat("--environment: no default setup suits ",
                                    Quote(m_environment),
                                    ", so give --setup and --tiling"),
                             [&] { return MakeOpalConfig(plan.environment->GetSpace(), build); });
    }
    const Document policy = m_policy.empty() ? Document() : ReadJsonFile(m_policy);
    if (!m_policy.empty() && (m_setup.empty() || m_tiling.empty()))
    {
        // A default that has the policy's shape stays, for its rates and memories.
        const std::optional<OpalConfig> own = MakeConfigForPolicy(policy, build);
        if (own && !(DescribeTileShape(own->setup, own->tiling) ==
                     DescribeTileShape(config.setup, config.tiling)))
        {
            config = *own;
        }
    }
    if (!m_setup.empty())
    {
        config.setup = ParseSetup(ReadJsonFile(m_setup), build);
    }
    else if (const auto fault = FindFault(config.setup, build.limits))
    {
        fault->Throw("the default setup's " + fault->key);
    }
    if (!m_tiling.empty())
    {
        config.tiling = ParseTiling(ReadJsonFile(m_tiling), config.setup, build.limits);
    }
    else if (const auto fault = FindFault(config.tiling, config.setup, build.limits))
    {
        fault->Throw("the default tiling, which --tiling replaces");
    }
    if (!m_policy.empty())
    {
        config.policy = ParsePolicy(policy, config.setup, config.tiling);
    }
    return config;
}

void
OpalOptions::Override(OpalSetup& setup)
{
    SarsaSettings& sarsa = setup.sarsa;
    sarsa.learn = m_online.value_or(sarsa.learn);
    m_online = sarsa.learn;
    WithContext("--alpha", [&] { m_rates.Apply(sarsa); });
    for (const auto& [flag, value] : {std::pair{&m_rates.alpha, sarsa.alpha},
                                      std::pair{&m_rates.gamma, sarsa.gamma},
                                      std::pair{&m_rates.epsilon, sarsa.epsilon}})
    {
        const double real = sarsa.format.ToDouble(value);
        // A flag stays auto if it has no effect, or if the setup's gamma is beyond its range.
        if (!*flag && (sarsa.learn || flag == &m_rates.epsilon) && real >= 0 && real <= 1)
        {
            *flag = real;
        }
    }
}

void
OpalOptions::PlanConfig(OpalPlan& plan)
{
    const std::vector<AgentPayload> replayed =
        m_replay.empty() ? std::vector<AgentPayload>{} : ReadAgentCapture(m_replay);
    if (!m_replay.empty() && m_replayAfter == 0)
    {
        if (!m_setup.empty() || !m_tiling.empty() || !m_policy.empty())
        {
            throw InputError("--replay configures a blank agent, so --setup, --tiling and --policy "
                             "need --replay-after too");
        }
        plan.config = Replay(replayed, m_experiment.build, m_replay);
        const AgentPayload before = EncodeSetup(plan.config.setup);
        Override(plan.config.setup);
        plan.control.emplace_back(0, replayed);
        if (EncodeSetup(plan.config.setup) != before)
        {
            plan.control.push_back({0, {EncodeSetup(plan.config.setup)}});
        }
    }
    else
    {
        plan.config = ReadConfig(plan);
        Override(plan.config.setup);
        plan.control.emplace_back(0, EncodeConfig(plan.config));
    }
    // The packet that freezes is a whole setup, so it must repeat the one in force by then.
    const auto freeze = [&](const OpalSetup& setup) {
        plan.control.push_back({m_freezeAfter, {EncodeSetup(MakeGreedy(setup))}});
    };
    const bool replaysLater = !m_replay.empty() && m_replayAfter > 0;
    const bool replaysFirst = replaysLater && m_replayAfter <= m_freezeAfter;
    if (m_freezeAfter > 0 && !replaysFirst)
    {
        freeze(plan.config.setup);
    }
    if (replaysLater)
    {
        plan.control.emplace_back(m_replayAfter, replayed);
    }
    if (replaysFirst)
    {
        freeze(FindLastSetup(plan.config, replayed, m_experiment.build));
    }
}

void
OpalOptions::PlanTileReads()
{
    OpalBuild& build = m_experiment.build;
    if (m_experiment.site != OpalSite::NIC || build.design != OpalDesign::IND)
    {
        return;
    }
    const bool benchmark = m_environment == RANDOM && m_setup.empty() && m_tiling.empty() &&
                           m_policy.empty() && m_replay.empty();
    m_readAllTiles = build.readAllTiles = m_readAllTiles.value_or(!benchmark);
    if (!build.readAllTiles && m_environment != RANDOM)
    {
        throw InputError("--read-all-tiles=false times one tile, but the actions in this "
                         "--environment need all; give --read-all-tiles=auto");
    }
}

void
OpalOptions::PlanExperiment(OpalPlan& plan)
{
    OpalBuild& build = m_experiment.build;
    const bool nic = m_experiment.site == OpalSite::NIC;
    if (m_profile == "auto")
    {
        m_profile = GetDefaultProfile(nic ? SmartNic::GetTypeId() : HostCpu::GetTypeId());
    }
    const Document profile =
        WithContext("--profile", [&] { return LoadProfile(m_profile, nic ? "nic" : "host"); });
    build.workers = m_workers.value_or(nic ? CountIslandWorkers(NicProfile(profile), build.design)
                                           : HostProfile(profile).cores);
    const bool parallel = !nic && !plan.config.setup.sarsa.learn && m_environment == RANDOM;
    const uint32_t busy = parallel && !m_outstanding ? build.workers : 1;
    m_ringSlots = build.limits.ringSlots =
        m_ringSlots.value_or(std::max(build.limits.ringSlots, busy));
    m_outstanding = m_outstanding.value_or(std::min(busy, build.limits.ringSlots));
    if (m_outstanding > build.limits.ringSlots)
    {
        throw InputError(
            Concat("--outstanding: more than --ring-slots, which is ", build.limits.ringSlots));
    }
    if (m_experiment.crossRate > (nic ? m_experiment.linkRate : 0))
    {
        throw InputError(nic ? "--cross-traffic: more than the links carry; see --rate"
                             : "--cross-traffic: only with --site=nic");
    }
    m_workers = build.workers;
    m_requests = m_requests.value_or(
        plan.table ? plan.table->GetRows()
                   : (m_environment == RANDOM ? RANDOM_REQUESTS : MOUNTAIN_CAR_REQUESTS));
    m_experiment.profile = m_profile;
    m_experiment.load.requests = m_requests.value();
    m_experiment.load.outstanding = m_outstanding.value();
    plan.experiment = m_experiment;
}

OpalPlan
OpalOptions::MakePlan()
{
    AdoptSettings(OpalAgent::GetTypeId(), *m_flags);
    const OpalBuild& build = m_experiment.build;
    if (build.bits != 8 && build.bits != 16 && build.bits != 32)
    {
        throw InputError(Concat("--bits: expected 8, 16 or 32, not ", build.bits));
    }
    CheckBuild(build);
    OpalPlan plan;
    if (m_environment == MOUNTAIN_CAR)
    {
        plan.environment = std::make_unique<MountainCar>(DrawSeed());
    }
    else if (m_environment != RANDOM)
    {
        std::error_code unreadable;
        if (!std::filesystem::exists(m_environment, unreadable))
        {
            throw InputError(Concat("--environment: ",
                                    Quote(m_environment),
                                    " is not random, mountain-car or a file",
                                    Suggest(m_environment, {RANDOM, MOUNTAIN_CAR})));
        }
        auto table = std::make_unique<ReplayEnvironment>(m_environment, build.limits.actions);
        plan.table = table.get();
        plan.environment = std::move(table);
    }
    PlanConfig(plan);
    PlanTileReads();
    PlanExperiment(plan);

    const OpalSetup& setup = plan.config.setup;
    if (!plan.environment)
    {
        const auto tiled = std::find_if(plan.config.tiling.begin(),
                                        plan.config.tiling.end(),
                                        [](const OpalSet& set) { return !set.dims.empty(); });
        const size_t cue = tiled == plan.config.tiling.end() ? 0 : tiled->dims.front();
        plan.environment = std::make_unique<RandomStates>(GetSpace(setup), cue, DrawSeed());
    }
    else if (plan.table)
    {
        plan.table->Check(setup.mins.size(), setup.sarsa.format);
    }
    else if (const EnvironmentSpace space = plan.environment->GetSpace();
             space.mins.size() != setup.mins.size() || space.actions != setup.actions)
    {
        throw InputError(Concat("--environment: ",
                                m_environment,
                                " needs a setup with n_dims ",
                                space.mins.size(),
                                " and n_actions ",
                                space.actions));
    }
    return plan;
}

} // namespace ns3::innet

// SPDX-License-Identifier: GPL-2.0-only

#include "qtaccel-options.h"

#include "ns3/innet-error.h"
#include "ns3/innet-integer.h"
#include "ns3/innet-run-record.h"
#include "ns3/innet-settings.h"
#include "ns3/innet-text.h"
#include "ns3/innet-unused-flags.h"
#include "ns3/qtaccel-arithmetic.h"
#include "ns3/qtaccel-judge.h"
#include "ns3/random-variable-stream.h"

#include <algorithm>
#include <cmath>

namespace ns3::innet
{

namespace
{

constexpr const char* EGREEDY = "egreedy"; ///< SARSA with the exact maximum, on a bandit.
constexpr double MAX_SAMPLES = 1e11;       ///< Keeps the simulated time within ns-3's range.
constexpr double MAX_REWARD = 1e9;
constexpr double EXP3_LOG_RANGE = 15; ///< A weight of exp(-15) is zero in the probability table.

/// @return How many steps ahead the agent must look: at least 100, and a map's longest path.
uint32_t
FindHorizon(const QtaccelWorld& world)
{
    constexpr uint32_t LEAST = 100;
    constexpr uint32_t MAX_SEARCHED = 1U << 22; // No device holds a larger map.
    if (world.GetGrid() == nullptr || world.GetAddresses() > MAX_SEARCHED)
    {
        return LEAST;
    }
    const uint32_t longest = QtaccelJudge(world, 0).GetLongestPath();
    if (longest == 0)
    {
        throw InputError("--map: no free cell can reach a goal, so there is nothing to learn");
    }
    return std::max(longest, LEAST);
}

/// Values spread by a step for every few visits to each entry. A run is kept to a few seconds.
uint64_t
ChooseSamples(const QtaccelDesign& design, uint32_t horizon)
{
    const QtaccelWorld& world = design.GetWorld();
    const uint64_t entries = uint64_t{world.GetWidth()} * world.GetHeight() * world.GetActions();
    const uint64_t visits = design.settings.noise > 0 ? 25'000 : uint64_t{25} * horizon;
    const uint64_t each = std::max<uint64_t>(visits * entries, 1'000'000);
    const uint64_t most =
        design.settings.HasProbabilityTable() ? 40'000'000 / world.GetActions() : 30'000'000;
    return std::min(each * design.settings.GetLearners(), most);
}

/// @return The most fraction bits that leave room for @p largest.
unsigned
ChooseFractionBits(unsigned bits, double largest)
{
    const int integerBits = largest < 1 ? 0 : std::ilogb(std::min(largest, 1e18)) + 1;
    return std::max(static_cast<int>(bits) - 1 - integerBits, 0);
}

void
RefuseRoundingToNothing(const QtaccelDesign& design)
{
    const QtaccelSettings& settings = design.settings;
    const double reward = design.GetWorld().GetLargestReward();
    if (reward > 0 && ToQtaccelValue(reward, settings.format) == 0)
    {
        throw InputError(Concat("every reward rounds to 0 with --fraction-bits=",
                                settings.format.fractionBits,
                                "; scale the rewards up, or raise that and --bits"));
    }
    if (settings.alpha > 0 && ToQtaccelRate(settings.alpha) == 0)
    {
        throw InputError(Concat("--alpha: ",
                                settings.alpha,
                                " rounds to 0; the least rate is 1/",
                                QTACCEL_RATE_ONE));
    }
}

uint64_t
DrawSeed()
{
    const auto stream = CreateObject<UniformRandomVariable>();
    stream->SetStream(0);
    return stream->GetInteger(0, 0x7fffffff);
}

} // namespace

void
QtaccelOptions::AddFlags(Flags& flags)
{
    std::vector<std::string> algorithms;
    for (const auto& entry : GetQtaccelAlgorithms())
    {
        algorithms.push_back(entry.first);
    }
    algorithms.emplace_back(EGREEDY);
    flags.AddChoice("algorithm", "What to run; the last two play a bandit", algorithm, algorithms);
    flags.Add("samples", "Updates by all pipelines together", samples).Range(1, MAX_SAMPLES);

    flags
        .Add("states",
             "Cells of the built-in grid: a square or a power of two; 1 is a bandit",
             states)
        .Range(1, QtaccelWorld::MAX_STATES);
    flags.Add("actions", "Moves on a grid (4 or 8), or arms of a bandit", actions)
        .Range(2, QtaccelWorld::MAX_ACTIONS);
    flags.AddProbability("obstacles", "Share of the built-in grid that is blocked", obstacles);
    flags.AddInput("map", "Your own grid: rows of . (free), # (blocked) and G (goal)", map);
    flags.AddInput("table", "Your own world: a CSV of state,action,next_state,reward", table);
    flags.Add("arm-states", "Levels of each arm; above 1, a stateful bandit", armStates)
        .Range(1, 1024);
    flags.Add("goal-reward", "Paid for reaching a goal", rewards.goal)
        .Range(-MAX_REWARD, MAX_REWARD);
    flags.Add("wall-reward", "Paid for walking into an obstacle or the edge", rewards.wall)
        .Range(-MAX_REWARD, MAX_REWARD);
    flags.Add("step-reward", "Paid for any other move on a grid", rewards.step)
        .Range(-MAX_REWARD, MAX_REWARD);
    flags.Add("noise", "Standard deviation of rewards", noise).Range(0, MAX_REWARD);

    flags.Add("alpha", "Learning rate", alpha).Range(0, 1);
    flags.Add("gamma", "Discount", gamma).Range(0, 1);
    flags.AddProbability("epsilon", "Share of random actions in SARSA and EXP3", settings.epsilon);
    flags.Add("temperature", "Of the Boltzmann policy", settings.temperature)
        .Range(QtaccelSettings::MIN_TEMPERATURE, 1 / QtaccelSettings::MIN_TEMPERATURE);
    flags.Add("episode-steps", "Steps after which an episode is cut off", episodeSteps)
        .Range(1, QtaccelSettings::MAX_EPISODE_STEPS);
    flags.Add("exact-max",
              "Let Qmax fall as well as rise; auto does wherever a best value can fall",
              exactMax);

    flags.Add("bits", "Width of a Q value", settings.format.bits)
        .Range(QtaccelSettings::MIN_BITS, QtaccelSettings::MAX_BITS);
    flags.Add("fraction-bits", "Of those, bits after the point", fractionBits)
        .Range(0, QtaccelSettings::MAX_BITS - 1);
    flags.Add("pipelines", "Agents on the device", settings.pipelines)
        .Range(1, QtaccelSettings::MAX_PIPELINES);
    flags.Add("shared-table", "Let two pipelines learn one table", settings.sharedTable);
    flags.AddChoice("memory",
                    "Kind of RAM for the learned tables",
                    settings.memory,
                    {{"block", FpgaMemory::BLOCK}, {"ultra", FpgaMemory::ULTRA}});
    flags.AddInput("profile", "The FPGA: xcvu13p, xc7z020 or a TOML file", profile);
}

QtaccelDesign
QtaccelOptions::MakeDesign(RunRecord& run)
{
    AdoptSettings(GetQtaccelTypeId(), run.GetFlags());
    QtaccelDesign design;
    design.profile = WithContext("--profile", [&] { return LoadFpgaProfile(profile); });
    design.settings = MakeSettings();
    design.worlds = MakeWorlds(design.settings.GetLearners());
    NoticeUnusedFlags(run, design.GetWorld());
    Adapt(design);
    design.settings.Check();
    RefuseRoundingToNothing(design);
    return design;
}

uint64_t
QtaccelOptions::GetSamplesPerPipeline() const
{
    return DivideUp(samples.value_or(0), settings.pipelines);
}

bool
QtaccelOptions::IsBandit() const
{
    return map.empty() && table.empty() &&
           (algorithm == EGREEDY || algorithm == "exp3" || states == 1 || armStates > 1);
}

QtaccelSettings
QtaccelOptions::MakeSettings()
{
    if (settings.sharedTable && settings.pipelines == 1)
    {
        settings.pipelines = 2;
    }
    QtaccelSettings made = settings;
    made.algorithm = QtaccelAlgorithm::SARSA;
    for (const auto& [name, value] : GetQtaccelAlgorithms())
    {
        made.algorithm = name == algorithm ? value : made.algorithm;
    }
    made.format.fractionBits = 0;
    made.seed = DrawSeed();
    made.Check();
    return made;
}

std::vector<QtaccelWorld>
QtaccelOptions::MakeWorlds(uint32_t learners) const
{
    if ((map.empty() ? 0 : 1) + (table.empty() ? 0 : 1) + (armStates > 1 ? 1 : 0) > 1)
    {
        throw InputError("--map, --table and --arm-states each choose the environment; give one");
    }
    if (!table.empty())
    {
        return {ReadQtaccelTable(table)};
    }
    if (IsBandit())
    {
        return {
            WithContext("--arm-states", [&] { return MakeQtaccelBandit(actions, armStates, 0); })};
    }
    const auto onGrid = [&](QtaccelGrid grid) {
        return WithContext("--actions",
                           [&] { return QtaccelWorld(std::move(grid), actions, rewards); });
    };
    if (!map.empty())
    {
        return {onGrid(ReadQtaccelGrid(map))};
    }
    // No device holds more cells than this, so one map is enough to be refused with.
    learners = uint64_t{learners} * states > QtaccelWorld::MAX_STATES ? 1 : learners;
    std::vector<QtaccelWorld> worlds;
    worlds.reserve(learners);
    for (uint32_t learner = 0; learner < learners; ++learner)
    {
        worlds.push_back(onGrid(
            WithContext("--states", [&] { return MakeQtaccelGrid(states, obstacles, learner); })));
    }
    return worlds;
}

void
QtaccelOptions::NoticeUnusedFlags(RunRecord& run, const QtaccelWorld& world) const
{
    const char* where = IsBandit() ? "on a bandit" : map.empty() ? "with --table" : "with --map";
    if (states != world.GetWidth() * world.GetHeight())
    {
        NoticeUnused(run, {"states"}, where);
    }
    if (actions != world.GetActions())
    {
        NoticeUnused(run, {"actions"}, where);
    }
    if (world.GetGrid() == nullptr)
    {
        NoticeUnused(run, {"obstacles", "goal-reward", "wall-reward", "step-reward"}, where);
    }
    else if (!map.empty())
    {
        NoticeUnused(run, {"obstacles"}, where);
    }
    if (algorithm == "qlearning" || algorithm == "boltzmann")
    {
        NoticeUnused(run, {"epsilon"}, "with --algorithm=" + algorithm);
    }
    if (exactMax == false &&
        (algorithm == EGREEDY || algorithm == "boltzmann" || algorithm == "exp3"))
    {
        NoticeUnused(run,
                     {"exact-max"},
                     "with --algorithm=" + algorithm + ", which reads whole rows");
    }
    if (algorithm != "boltzmann")
    {
        NoticeUnused(run, {"temperature"}, "with --algorithm=" + algorithm);
    }
}

void
QtaccelOptions::Adapt(QtaccelDesign& design)
{
    QtaccelSettings& made = design.settings;
    const QtaccelWorld& world = design.GetWorld();
    const bool isExp3 = made.algorithm == QtaccelAlgorithm::EXP3;
    const bool stateless = world.GetGrid() == nullptr && world.GetWidth() == 1;

    noise = made.noise = noise.value_or(IsBandit() ? 0.2 : 0);
    const bool alwaysExact = algorithm == EGREEDY || made.HasProbabilityTable();
    const bool canFall = IsBandit() || made.noise > 0 || world.CanBestValueFall() ||
                         made.algorithm == QtaccelAlgorithm::SARSA;
    exactMax = made.exactMax = alwaysExact || exactMax.value_or(canFall);
    // Noise, and SARSA's own exploring, are averaged out by smaller steps.
    const double plainAlpha = made.algorithm == QtaccelAlgorithm::SARSA ? 1.0 / 16 : 0.5;
    alpha = made.alpha = alpha.value_or(made.noise > 0 ? 1.0 / 256 : plainAlpha);
    const uint32_t horizon = FindHorizon(world);
    const double plainGamma = IsBandit() ? 0.8 : 1 - 1.0 / horizon;
    gamma = made.gamma = gamma.value_or(isExp3 || stateless ? 0 : plainGamma);
    // A greedy agent meets most states and actions only at the start of an episode, as any agent
    // does most states of a stateful bandit.
    const bool needsStarts = IsBandit() || made.algorithm == QtaccelAlgorithm::SARSA;
    const uint32_t plainSteps = needsStarts ? 8 : made.episodeSteps;
    episodeSteps = made.episodeSteps =
        episodeSteps.value_or(stateless ? QtaccelSettings::MAX_EPISODE_STEPS : plainSteps);

    const double largest = isExp3 ? std::max(EXP3_LOG_RANGE, world.GetLargestReward())
                                  : world.GetLargestValue(made.gamma);
    fractionBits = made.format.fractionBits =
        fractionBits.value_or(ChooseFractionBits(made.format.bits, largest + 6 * made.noise));
    states = world.GetWidth() * world.GetHeight();
    actions = world.GetActions();
    samples = samples.value_or(ChooseSamples(design, horizon));
}

} // namespace ns3::innet

// SPDX-License-Identifier: GPL-2.0-only

#include "ddos-options.h"

#include "ns3/agent-python.h"
#include "ns3/innet-error.h"
#include "ns3/innet-run-record.h"
#include "ns3/innet-text.h"
#include "ns3/innet-unused-flags.h"

#include <algorithm>
#include <cmath>

namespace ns3::innet
{

namespace
{

constexpr Picoseconds STEPS_TO_BLOCK = 4; ///< One to measure a source, and three levels.
constexpr uint64_t MOST_CAPACITY = 10'000'000'000'000;
constexpr uint32_t POLICY_PACKET_SLOTS = 64;
constexpr Picoseconds DELAYS_IN_A_STEP = 16; ///< So that a report arrives within half a step.

void
AddTrafficFlags(Flags& flags, DdosOptions& o)
{
    flags.Add("agents", "Edges of the tree, each with an agent", o.agents).Range(1, 64);
    flags.Add("sources", "Hosts behind each agent", o.guard.sources).Range(2, 250);
    flags.AddRate("share", "The victim's link has this rate for each source", o.guard.share)
        .Range(1e4, 1e10);
    flags.AddDuration("delay", "Delay of each link, one way", o.delay).Range(0, SECOND);
    AddHostDelayFlag(flags, o.hostDelay, "Between a source's or the victim's program and its wire");
    flags.AddProbability("attackers", "Share of the sources that floods", o.attackers);
    flags.AddProbability("tcp", "Share of the users that sends TCP, and not UDP", o.tcp);
    flags.AddProbability("one-way", "Share of the users of UDP that gets no answers", o.oneWay);
    flags.Add("load", "All users' rate over the victim's", o.load).Range(0.01, 0.95);
    flags.Add("attack-load", "All attackers' rate over the victim's", o.attackLoad).Range(0.01, 20);
    flags.AddChoice("attack",
                    "How attackers send",
                    o.attack,
                    {{"steady", DdosAttack::STEADY},
                     {"pulsed", DdosAttack::PULSED},
                     {"mimic", DdosAttack::MIMIC},
                     {"shifting", DdosAttack::SHIFTING}});
    flags.Add("kinds",
              "Of a shifting attack, joined by +: steady, pulsed, mimic, mimic-one-way, mimic-tcp",
              o.kinds);
    flags.AddDuration("shift", "For which each of those kinds lasts", o.schedule.shift)
        .Range(100 * MICROSECOND, 1000 * SECOND);
    flags.AddDuration("pulse", "Length of a pulse, and of the pause after it", o.schedule.pulse)
        .Range(10 * MICROSECOND, 1000 * SECOND);
    flags.AddDuration("renew", "For which an attacker keeps an address; 0 for ever", o.renew)
        .Range(0, 3600 * SECOND);
    flags.AddDuration("session", "The same for a user of UDP; auto is --renew", o.session)
        .Range(0, 3600 * SECOND);
    flags.AddDuration("duration", "Simulated time", o.duration).Range(MILLISECOND, 3600 * SECOND);
}

void
AddDefenceFlags(Flags& flags, DdosOptions& o)
{
    DdosGuardSettings& guard = o.guard;
    flags.AddChoice("actions",
                    "Whether an action ranks a source, moves it by one level, or to any",
                    guard.actions,
                    {{"ranked", DdosActions::RANKED},
                     {"guarded", DdosActions::GUARDED},
                     {"instant", DdosActions::INSTANT}});
    flags.AddChoice("reward",
                    "What an action is paid for; all but the first use the true labels",
                    guard.reward,
                    {{"observed", DdosReward::OBSERVED},
                     {"verdict", DdosReward::VERDICT},
                     {"bytes", DdosReward::BYTES},
                     {"shared", DdosReward::SHARED}});
    flags.AddDuration("step", "Time between reports, and between decisions on a source", guard.step)
        .Range(100 * MICROSECOND, SECOND);
    flags
        .AddDuration("deadline",
                     "An agent's time for a step's decisions; auto is the step",
                     o.deadline)
        .Range(MICROSECOND, SECOND);
    flags.Add("local-table", "Apply actions at once, before they are rules", guard.localTable);
    flags.AddDuration("rule-period", "Time between batches of rules", guard.rulePeriod)
        .Range(100 * MICROSECOND, 1000 * SECOND);
    flags.AddDuration("install-delay", "The controller's time for a batch of rules", o.installDelay)
        .Range(0, SECOND);
    flags.AddInput("controller", "A Python file for each guard, in place of agents", o.controller);
    flags.AddInput("program", "With that, the guards' P4, such as an export's", o.program);
    flags.Add("fleet", "Agents that learn one policy for all; with 0 each learns alone", o.fleet);
    flags.AddDuration("sync-period", "Time between the fleet's sums", o.syncPeriod)
        .Range(MILLISECOND, 1000 * SECOND);
}

void
AddRuleFlags(Flags& flags, DdosRule& rule)
{
    flags.Add("rule-yield", "The rule trusts a source that slows down", rule.trustsYielding);
    flags.Add("rule-rate", "It first drops a source above so many shares", rule.rate).AtLeast(0);
    flags.AddBytes("rule-size", "And one whose frames are longer than this", rule.size);
    flags.Add("rule-share", "It next drops one above so many shares", rule.fairShare).AtLeast(0);
    flags.Add("rule-return", "And one that gets no answers", rule.wantsAnswers);
    flags.Add("rule-crowd", "It also ranks as the observed reward asks", rule.countsCrowds);
}

void
Require(bool condition, const std::string& message)
{
    if (!condition)
    {
        throw InputError(message);
    }
}

bool
HasPulses(const DdosSchedule& schedule)
{
    return std::count(schedule.kinds.begin(), schedule.kinds.end(), DdosAttack::PULSED) > 0;
}

/// A policy is for one kind of actions, which its shape tells.
void
AdoptActions(RunRecord& run, DdosOptions& o)
{
    const auto suits = [&o](DdosActions actions) {
        DdosTask task = o.guard;
        task.actions = actions;
        return PolicySuits(o.agent.policyFile, MakeDdosDesign(task), o.agent.site.site);
    };
    if (o.agent.policyFile.empty() || o.guard.actions != DdosActions::RANKED ||
        suits(DdosActions::RANKED))
    {
        return;
    }
    for (const auto& [name, actions] :
         {std::pair{"guarded", DdosActions::GUARDED}, {"instant", DdosActions::INSTANT}})
    {
        if (suits(actions))
        {
            o.guard.actions = actions;
            run.Notice(Concat("--policy-file was learned with --actions=", name, ", and runs so"));
        }
    }
}

void
Advise(RunRecord& run, const DdosOptions& o)
{
    const bool steady = o.attack != DdosAttack::PULSED;
    if (!HasPulses(o.schedule))
    {
        NoticeUnused(run, {"pulse"}, "without --attack=pulsed");
    }
    if (!steady && o.session != o.renew)
    {
        NoticeUnused(run, {"renew"}, "with --attack=pulsed and --session");
    }
    if (o.attack != DdosAttack::SHIFTING)
    {
        NoticeUnused(run, {"kinds", "shift"}, "without --attack=shifting");
    }
    if (o.agent.policy == AgentOptions::Policy::RULE)
    {
        NoticeUnused(run, {"deadline"}, "with --policy=rule");
    }
    else
    {
        NoticeUnused(
            run,
            {"rule-yield", "rule-rate", "rule-size", "rule-share", "rule-return", "rule-crowd"},
            "without --policy=rule");
    }
    if (o.agent.policy == AgentOptions::Policy::NONE)
    {
        NoticeUnused(run,
                     {"actions", "deadline", "local-table", "rule-period", "install-delay"},
                     "with --policy=none");
    }
    if (o.fleet == 0)
    {
        NoticeUnused(run, {"sync-period"}, "without --fleet");
    }
    if (steady && o.renew > 0 && o.renew < STEPS_TO_BLOCK * o.guard.step)
    {
        run.Notice("attackers change address before an agent can block them; a longer --step needs "
                   "a longer --renew");
    }
}

} // namespace

void
DdosOptions::AddFlags(Flags& flags)
{
    agent.AddFlags(flags, true);
    AddTrafficFlags(flags, *this);
    AddDefenceFlags(flags, *this);
    AddRuleFlags(flags, guard.rule);
}

AgentDesign
DdosOptions::Settle(RunRecord& run)
{
    Require(program.empty() || !controller.empty(), "--program needs a --controller");
    if (!controller.empty())
    {
        const bool learns = agent.policy == AgentOptions::Policy::LEARN;
        Require((learns || agent.policy == AgentOptions::Policy::NONE) && !IsDrivenByPython() &&
                    agent.policyFile.empty(),
                "--controller takes the place of --policy, --policy-file and innet.Env");
        agent.policy = AgentOptions::Policy::NONE;
    }
    const uint32_t sources = guard.sources;
    const std::vector<DdosAttack> shifting = ParseDdosKinds(kinds);
    schedule.kinds = attack == DdosAttack::SHIFTING ? shifting : std::vector{attack};
    schedule.start = QUIET_STEPS * guard.step;
    session = session.value_or(renew);
    deadline = guard.deadline = deadline.value_or(guard.step);
    Require(guard.deadline <= guard.step, "--deadline must be no longer than --step");
    Require(
        std::max(delay, hostDelay) * DELAYS_IN_A_STEP <= guard.step,
        Concat("--step must be at least ", DELAYS_IN_A_STEP, " times --delay and --host-delay"));
    Require(duration >= 2 * schedule.start,
            Concat("--duration must be at least ", 2 * QUIET_STEPS, " times --step"));
    Require(!HasPulses(schedule) || schedule.pulse >= guard.step,
            "--pulse must be at least as long as --step");
    Require(schedule.kinds.size() == 1 || schedule.shift >= guard.step,
            "--shift must be at least as long as --step");
    Require(agent.policy != AgentOptions::Policy::RULE || guard.actions == DdosActions::RANKED,
            "--policy=rule needs --actions=ranked");
    Require(std::llround(attackers * agents * sources) < int64_t{agents} * sources,
            "--attackers leaves no users");
    Require(GetCapacity() <= MOST_CAPACITY, "--share gives the victim a link of more than 10 Tb/s");
    Require(fleet <= agents, Concat("--fleet must be at most --agents, which is ", agents));
    Require(fleet == 0 ||
                (agent.site.site == Site::NIC && agent.policy == AgentOptions::Policy::LEARN),
            "--fleet needs --site=nic and --policy=learn");
    AdoptActions(run, *this);
    Advise(run, *this);
    guard.ruleDelay = 2 * agent.site.controlDelay + installDelay;

    AgentDesign design = MakeDdosDesign(guard, agent.site.site == Site::FPGA);
    // A reward and a state for each address, of which a mimic has as many as its load takes.
    const double addresses = sources * (2 + attackLoad / load);
    design.queueSlots = 2 * std::min<uint32_t>(addresses, DDOS_SLOTS) + POLICY_PACKET_SLOTS;
    return agent.Apply(run, design);
}

uint64_t
DdosOptions::GetCapacity() const
{
    return guard.share * agents * guard.sources;
}

} // namespace ns3::innet

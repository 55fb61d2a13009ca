// SPDX-License-Identifier: GPL-2.0-only

#include "ddos-options.h"

#include "ns3/innet-error.h"
#include "ns3/innet-run-record.h"
#include "ns3/innet-text.h"
#include "ns3/innet-unused-flags.h"

#include <cmath>

namespace ns3::innet
{

namespace
{

constexpr uint32_t EXPLORED_STEPS = 200;
constexpr Picoseconds STEPS_TO_BLOCK = 4; ///< One to measure a source, and three levels.
constexpr uint64_t MOST_CAPACITY = 10'000'000'000'000;
constexpr uint32_t POLICY_PACKET_SLOTS = 64;
constexpr Picoseconds DELAYS_IN_A_STEP = 16; ///< So that a report arrives within half a step.

void
AddTrafficFlags(Flags& flags, DdosOptions& o)
{
    flags.Add("agents", "Edges of the tree, each with an agent", o.agents).Range(1, 64);
    flags.Add("sources", "Hosts behind each agent", o.sources).Range(2, 250);
    flags.AddRate("share", "The victim's link has this rate for each source", o.guard.share)
        .Range(1e4, 1e10);
    flags.AddDuration("delay", "Delay of each link, one way", o.delay).Range(0, SECOND);
    AddHostDelayFlag(flags, o.hostDelay, "Between a source's or the victim's program and its wire");
    flags.AddProbability("attackers", "Share of the sources that floods", o.attackers);
    flags.AddProbability("tcp", "Share of the users that sends TCP, and not UDP", o.tcp);
    flags.Add("load", "All users' rate over the victim's", o.load).Range(0.01, 0.95);
    flags.Add("attack-load", "All attackers' rate over the victim's", o.attackLoad).Range(0.01, 20);
    flags.AddChoice("attack",
                    "How attackers send; each pulse comes from new addresses",
                    o.attack,
                    {{"steady", DdosAttack::STEADY}, {"pulsed", DdosAttack::PULSED}});
    flags.AddDuration("pulse", "Length of a pulse, and of the pause after it", o.pulse)
        .Range(10 * MICROSECOND, 1000 * SECOND);
    flags.AddDuration("renew", "For which a steady attacker keeps an address; 0 for ever", o.renew)
        .Range(0, 3600 * SECOND);
    flags.AddDuration("duration", "Simulated time", o.duration).Range(MILLISECOND, 3600 * SECOND);
}

void
AddDefenceFlags(Flags& flags, DdosOptions& o)
{
    DdosGuardSettings& guard = o.guard;
    flags.AddChoice("actions",
                    "Whether an action moves a source by one level or to any",
                    guard.actions,
                    {{"guarded", DdosActions::GUARDED}, {"instant", DdosActions::INSTANT}});
    flags.AddChoice("reward",
                    "What the victim's reports pay for",
                    guard.reward,
                    {{"verdict", DdosReward::VERDICT},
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
    flags.Add("fleet", "Agents that learn one policy for all; with 0 each learns alone", o.fleet);
    flags.AddDuration("sync-period", "Time between the fleet's sums", o.syncPeriod)
        .Range(MILLISECOND, 1000 * SECOND);
}

void
Require(bool condition, const std::string& message)
{
    if (!condition)
    {
        throw InputError(message);
    }
}

void
Advise(RunRecord& run, const DdosOptions& o)
{
    const bool steady = o.attack == DdosAttack::STEADY;
    NoticeUnused(run,
                 {steady ? "pulse" : "renew"},
                 steady ? "without --attack=pulsed" : "with --attack=pulsed");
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
    agent.AddFlags(flags);
    AddTrafficFlags(flags, *this);
    AddDefenceFlags(flags, *this);
}

AgentDesign
DdosOptions::Settle(RunRecord& run)
{
    deadline = guard.deadline = deadline.value_or(guard.step);
    Require(guard.deadline <= guard.step, "--deadline must be no longer than --step");
    Require(
        std::max(delay, hostDelay) * DELAYS_IN_A_STEP <= guard.step,
        Concat("--step must be at least ", DELAYS_IN_A_STEP, " times --delay and --host-delay"));
    Require(duration >= 2 * GetAttackStart(),
            Concat("--duration must be at least ", 2 * QUIET_STEPS, " times --step"));
    Require(attack == DdosAttack::STEADY || pulse >= guard.step,
            "--pulse must be at least as long as --step");
    Require(std::llround(attackers * agents * sources) < int64_t{agents} * sources,
            "--attackers leaves no users");
    Require(GetCapacity() <= MOST_CAPACITY, "--share gives the victim a link of more than 10 Tb/s");
    Require(fleet <= agents, Concat("--fleet must be at most --agents, which is ", agents));
    Require(fleet == 0 ||
                (agent.site.site == Site::NIC && agent.policy == AgentOptions::Policy::LEARN),
            "--fleet needs --site=nic and --policy=learn");
    Advise(run, *this);
    guard.ruleDelay = 2 * agent.site.controlDelay + installDelay;

    AgentDesign design = MakeDdosDesign(guard);
    // OPaL measures an error against the value that a flow saw a step ago, so the updates of all
    // flows in a step add up. QTAccel reads the value as it stands.
    design.alpha = agent.site.site == Site::FPGA ? 0.2 : 1.6 / std::max(sources, 8U);
    design.exploreActions = EXPLORED_STEPS * sources;
    design.queueSlots = 4 * sources + POLICY_PACKET_SLOTS;
    return agent.Apply(run, design);
}

uint64_t
DdosOptions::GetCapacity() const
{
    return guard.share * agents * sources;
}

Picoseconds
DdosOptions::GetAttackStart() const
{
    return QUIET_STEPS * guard.step;
}

std::optional<int64_t>
DdosOptions::GetPulse(Picoseconds instant) const
{
    const Picoseconds since = instant - GetAttackStart();
    const int64_t half = attack == DdosAttack::PULSED ? since / pulse : 0;
    return since >= 0 && half % 2 == 0 ? std::optional(half / 2) : std::nullopt;
}

} // namespace ns3::innet

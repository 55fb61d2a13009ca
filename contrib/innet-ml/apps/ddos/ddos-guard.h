// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_DDOS_GUARD_H
#define INNET_DDOS_GUARD_H

#include "ddos-task.h"

#include "ns3/agent-site.h"
#include "ns3/pisa-engine.h"

#include <deque>
#include <map>

namespace ns3::innet
{

/// How a guard works.
struct DdosGuardSettings : DdosTask
{
    DdosRule rule;                            ///< Decides if there is no agent.
    Picoseconds deadline = MILLISECOND;       ///< The agent's time for the decisions of a step.
    bool localTable = true;                   ///< Whether actions apply before they are rules.
    Picoseconds rulePeriod = 5 * MILLISECOND; ///< Between the controller's batches of rules.
    Picoseconds ruleDelay = 0;                ///< From the cut of a batch until it is in force.
};

/// A decision that has taken effect.
struct DdosDecision
{
    uint32_t source = 0;       ///< Whom it is about.
    uint32_t level = 0;        ///< Where it puts them.
    double reward = 0;         ///< What the decision before it earned.
    Picoseconds asked = 0;     ///< The state was taken.
    Picoseconds answered = 0;  ///< The action was back.
    Picoseconds effective = 0; ///< A table had it.
};

/**
 * Joins a running MakeDdosProgram to an agent: digests become states, and actions go to the local
 * table and, in batches, to the rules. It must outlive the simulation.
 *
 * Sources are judged in rounds, by timed random sequential (TRS) scheduling: each once a round, at
 * its first packet that finds the step's quota unspent. A step with quota to spare ends the round.
 */
class DdosGuard
{
  public:
    /// Told of each decision as it takes effect.
    using Observer = std::function<void(const DdosDecision&)>;

    /// Begins at once. @p engine and @p agent must outlive it. With no agent, the rule decides.
    DdosGuard(pisa::Engine& engine,
              SiteAgent* agent,
              const DdosGuardSettings& settings,
              Observer observer);
    DdosGuard(const DdosGuard&) = delete;
    DdosGuard& operator=(const DdosGuard&) = delete;

    uint32_t GetQuota() const;          ///< @return The decisions that now fit the deadline.
    uint64_t GetRulesInstalled() const; ///< @return The rules written so far.

  private:
    using Batch = std::map<uint32_t, DdosDecision>; ///< The latest decision, by source.

    /// The owner of a slot.
    struct Slot
    {
        DdosTrack track;        ///< What it does.
        DdosMove move;          ///< The last decision on it.
        double verdict = 0;     ///< Its last credit.
        int32_t key = 0;        ///< By which the agent knows it.
        uint32_t situation = 0; ///< At that decision: its look, crowd and yielding, as one number.
        Picoseconds asked = -1; ///< When that was asked for.
        Picoseconds answered = -1; ///< When it was made.
        bool pardoned = false;     ///< Since then.
    };

    /// Takes a digest.
    void Hear(const DdosDigest& digest);
    /// Has the owner of @p slot judged, unless the last answer on it is still due.
    void Judge(Slot& slot);
    /// Gives @p slot a new key if the agent should not learn from the last decision on it.
    void RationLessons(Slot& slot);
    /// Applies @p action to the source of @p decision, which is still at its old level.
    void Act(DdosDecision decision, uint32_t action);
    /// Tells the shedder and the observer that a table has @p decision.
    void TakeEffect(DdosDecision decision);
    /// Lets @p source, a suspect that has fallen silent, come back as unproven.
    void Pardon(uint32_t source);
    /// Gives the program the chances of a drop that have changed.
    void WriteChances();
    /// Starts a step, with a quota from the agent's speed so far; now and in each step.
    void Pace();
    /// Sends the decisions since the last batch on their way, now and in each period.
    void CutBatch();
    /// Makes rules of @p batch, and frees the local cells that hold nothing newer.
    void Install(const Batch& batch);
    /// Writes a cell of one of the program's registers.
    void Write(const char* name, uint32_t index, uint64_t value);

    pisa::Engine& m_engine;                   ///< The program.
    SiteAgent* m_agent;                       ///< Who decides; may be null.
    DdosGuardSettings m_settings;             ///< As given.
    DdosLevels m_levels;                      ///< From the settings, with the chances in force.
    Observer m_observer;                      ///< As given.
    DdosShedder m_shedder;                    ///< Sets the chances of ranks.
    std::map<uint32_t, Slot> m_slots;         ///< Those that have had an owner.
    std::map<uint64_t, DdosDecision> m_asked; ///< Unanswered, by tag, at their old levels.
    Batch m_batch;                            ///< Not yet sent to the controller.
    std::deque<uint32_t> m_ruled;             ///< The sources that have a rule, oldest first.
    uint64_t m_nextTag = 0;                   ///< For the next state.
    uint64_t m_rulesInstalled = 0;            ///< So far.
    uint32_t m_round = 0;                     ///< Under way.
    uint32_t m_quota = 1;                     ///< Of this step.
    uint32_t m_spent = 0;                     ///< Of that.
    /// By situation and level: when such a decision was last learned from.
    std::map<std::pair<uint32_t, uint32_t>, Picoseconds> m_taught;
};

} // namespace ns3::innet

#endif // INNET_DDOS_GUARD_H

// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_DDOS_GUARD_H
#define INNET_DDOS_GUARD_H

#include "ddos-program.h"

#include "ns3/agent-site.h"
#include "ns3/pisa-engine.h"

#include <deque>
#include <map>

namespace ns3::innet
{

/// What an action on a source earns.
enum class DdosReward : uint8_t
{
    VERDICT, ///< Whether it suited what the victim's link has shown that source to be.
    BYTES,   ///< The useful bytes of that source on the victim's link, less its junk.
    SHARED,  ///< For all sources alike: -1 if that link is full, and else the users' goodput.
};

/// How a guard works.
struct DdosGuardSettings
{
    DdosActions actions = DdosActions::GUARDED; ///< What its agent can do.
    DdosReward reward = DdosReward::VERDICT;    ///< What its agent is paid.
    uint64_t share = 32'000'000;                ///< The victim's bits per second for each source.
    Picoseconds step = MILLISECOND;             ///< A source is judged at most once in this.
    Picoseconds deadline = MILLISECOND;         ///< The agent's time for the decisions of a step.
    bool localTable = true;                     ///< Whether actions apply before they are rules.
    Picoseconds rulePeriod = 5 * MILLISECOND;   ///< Between the controller's batches of rules.
    Picoseconds ruleDelay = 0;                  ///< From the cut of a batch until it is in force.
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

/// @return the task of a guard's agent, and the discount that suits its reward
AgentDesign MakeDdosDesign(const DdosGuardSettings& settings);

/// @return the agent's state for the fields of a digest: rate, level, size, return share, load
std::vector<double> MakeDdosState(const uint64_t* fields, uint64_t share);

/**
 * Joins a running MakeDdosProgram to an agent: digests become states, and actions go to the local
 * table and, in batches, to the rules. It must outlive the simulation.
 */
class DdosGuard
{
  public:
    /// Told of each decision as it takes effect.
    using Observer = std::function<void(const DdosDecision&)>;

    /// Begins at once. @p engine and @p agent must outlive it.
    DdosGuard(pisa::Engine& engine,
              SiteAgent& agent,
              const DdosGuardSettings& settings,
              Observer observer);
    DdosGuard(const DdosGuard&) = delete;
    DdosGuard& operator=(const DdosGuard&) = delete;

    uint32_t GetQuota() const;          ///< @return The decisions that now fit the deadline.
    uint64_t GetRulesInstalled() const; ///< @return The rules written so far.

  private:
    using Batch = std::map<uint32_t, DdosDecision>; ///< The latest decision, by source.

    /// The last decision on the source in a slot.
    struct Move
    {
        uint32_t from = 0;         ///< The level that it found.
        uint32_t to = 0;           ///< The level that it set.
        Picoseconds answered = -1; ///< When.
        uint32_t awaited = 0;      ///< The source on which the next is under way, if any.
    };

    /// @return what the last decision on the source of a digest has earned
    double GetReward(const uint64_t* fields) const;
    /// Asks the agent about the source of a digest, unless the last answer on it is still due.
    void Judge(const uint64_t* fields);
    /// Takes the agent's answer to the state with @p tag.
    void Act(uint32_t action, uint64_t tag);
    /// Sets the quota from the agent's speed so far, now and in each step.
    void Pace();
    /// Sends the decisions since the last batch on their way, now and in each period.
    void CutBatch();
    /// Makes rules of @p batch, and frees the local cells that hold nothing newer.
    void Install(const Batch& batch);
    /// Writes a cell of one of the program's registers.
    void Write(const char* name, uint32_t index, uint64_t value);

    pisa::Engine& m_engine;                   ///< The program.
    SiteAgent& m_agent;                       ///< Who decides.
    DdosGuardSettings m_settings;             ///< As given.
    DdosLevels m_levels;                      ///< From the settings.
    Observer m_observer;                      ///< As given.
    std::vector<Move> m_moves;                ///< By slot.
    std::map<uint64_t, DdosDecision> m_asked; ///< Unanswered, by tag, at their old levels.
    Batch m_batch;                            ///< Not yet sent to the controller.
    std::deque<uint32_t> m_ruled;             ///< The sources that have a rule, oldest first.
    uint64_t m_nextTag = 0;                   ///< For the next state.
    uint64_t m_rulesInstalled = 0;            ///< So far.
    uint32_t m_quota = 0;                     ///< As last written.
};

} // namespace ns3::innet

#endif // INNET_DDOS_GUARD_H

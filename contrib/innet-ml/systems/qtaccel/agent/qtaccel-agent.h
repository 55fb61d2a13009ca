// SPDX-License-Identifier: GPL-2.0-only

#ifndef QTACCEL_AGENT_H
#define QTACCEL_AGENT_H

#include "qtaccel-flow-table.h"

#include "ns3/fpga-resources.h"
#include "ns3/qtaccel-tables.h"
#include "ns3/rl-environment.h"
#include "ns3/rl-sarsa-learner.h"

namespace ns3::innet
{

/// How a Q table meets a task whose states are vectors of numbers.
struct QtaccelAgentSettings
{
    /**
     * One pipeline of Q-learning or SARSA; both act epsilon-greedily here. The maximum is exact at
     * first, since nothing says that a task's values only rise.
     */
    QtaccelSettings learning = [] {
        QtaccelSettings exact;
        exact.exactMax = true;
        return exact;
    }();

    EnvironmentSpace space;     ///< The bounds of the state, and the number of actions.
    std::vector<uint32_t> bins; ///< Equal intervals of each dimension; 1 ignores it.
    FixedFormat packetFormat;   ///< Of states and rewards in packets.
    KeySource stateKey;         ///< Separates the steps of different flows.
    KeySource rewardKey;        ///< Picks the reward for a state.
    uint32_t traces = 4096;     ///< Places for the last steps of flows; see QtaccelFlowTable.
    uint32_t rewards = 16;      ///< Places for their rewards.
    /// Epsilon falls evenly, and is 0 after this many actions and one more. With 0, it stays.
    uint32_t exploreActions = 0;

    /// @return The "shape" of a policy.json. It leaves out a last dimension that is only a key.
    Document DescribeTableShape() const;

    /// @return The rows of the table. Throws an InputError if the settings are not valid.
    uint32_t CountStates() const;

    unsigned GetTraceBits() const;  ///< @return The bits that number the places for last steps.
    unsigned GetRewardBits() const; ///< @return Those for rewards.

    /// @return The memories and multipliers of the agent on a device.
    FpgaNeeds GetNeeds(const FpgaProfile& profile) const;
};

/// QTAccel's tables and arithmetic, with the environment outside. It has no notion of time.
class QtaccelAgent : public Agent
{
  public:
    /// Below a rate's own, so that epsilon can fall by less than one unit for each action.
    static constexpr unsigned CHANCE_FRACTION_BITS = 32;

    /// Starts from tables of zeros. Throws an InputError if @p settings are not valid.
    explicit QtaccelAgent(QtaccelAgentSettings settings);

    void Reward(int32_t value, int32_t key) override;

    /// @throws InputError if @p state has the wrong length.
    uint32_t Act(const StateVector& state) override;

    /// @return The rewards and updates that saturated.
    uint64_t GetOverflows() const override;

    /// @return Whether the last Act also changed the tables.
    bool HasUpdated() const
    {
        return m_updated;
    }

    /// Takes over a flow whose last @p action, in @p state, was chosen elsewhere.
    void Resume(const StateVector& state, uint32_t action);

    /// @return The row of @p state, in which dimension 0 counts lowest. Bounds clamp it.
    uint32_t GetRow(const StateVector& state) const;

    const QtaccelAgentSettings& GetSettings() const; ///< @return What it was made with.
    QtaccelTables& GetTables();                      ///< @return The policy, to save or replace.
    const QtaccelTables& GetTables() const;          ///< @return The policy.
    void SetEpsilon(double epsilon);                 ///< Changes the share of random actions.
    bool IsLearning() const;                         ///< @return Whether the tables change.
    uint64_t GetChance() const;                      ///< @return Epsilon, with those extra bits.
    uint64_t GetChanceStep() const;                  ///< @return What each action takes off it.
    std::vector<int32_t> GetPolicy() const;          ///< @return The Q table, row after row.
    void SetPolicy(const std::vector<int32_t>& q);   ///< Replaces it with one as large.
    void SetLearning(bool learning);                 ///< With false, the tables stay as they are.

  private:
    /// The last step under one key.
    struct Trace
    {
        uint32_t row = 0;    ///< Where it was taken.
        uint32_t action = 0; ///< What was chosen.
    };

    QtaccelAgentSettings m_settings;     ///< What it was made with.
    QtaccelTables m_tables;              ///< What it has learned.
    QtaccelUpdate m_update;              ///< How it learns.
    QtaccelRandom m_random;              ///< How it explores.
    QtaccelFlowTable<Trace> m_traces;    ///< By state key.
    QtaccelFlowTable<int32_t> m_rewards; ///< By reward key, in the table's format.
    uint64_t m_overflows = 0;            ///< Rewards and updates that saturated.
    uint64_t m_chance = 0;               ///< Of a random action.
    uint64_t m_chanceStep = 0;           ///< By which that falls.
    bool m_updated = false;              ///< By the last Act.
    bool m_learning = true;              ///< Whether the tables change.
};

/// @return @p agent with its policy, on a device, for design.json.
Document DescribeQtaccelAgent(const QtaccelAgent& agent, const FpgaProfile& profile);

/// @return The agent that DescribeQtaccelAgent wrote.
QtaccelAgent ReadQtaccelAgent(const Document& map);

} // namespace ns3::innet

#endif // QTACCEL_AGENT_H

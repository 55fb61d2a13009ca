// SPDX-License-Identifier: GPL-2.0-only

#ifndef QTACCEL_AGENT_H
#define QTACCEL_AGENT_H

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
    uint32_t traces = 4096;     ///< Flows whose last step is remembered.
    uint32_t rewards = 16;      ///< Rewards that are remembered.

    /// @return The rows of the table. Throws an InputError if the settings are not valid.
    uint32_t CountStates() const;

    /// @return The memories and multipliers of the agent on a device.
    FpgaNeeds GetNeeds(const FpgaProfile& profile) const;
};

/// QTAccel's tables and arithmetic, with the environment outside. It has no notion of time.
class QtaccelAgent : public Agent
{
  public:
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
    void SetEpsilon(double epsilon);                 ///< Changes the share of random actions.
    void SetLearning(bool learning);                 ///< With false, the tables stay as they are.

  private:
    /// The last step under one key.
    struct Trace
    {
        uint32_t row = 0;    ///< Where it was taken.
        uint32_t action = 0; ///< What was chosen.
    };

    QtaccelAgentSettings m_settings; ///< What it was made with.
    QtaccelTables m_tables;          ///< What it has learned.
    QtaccelUpdate m_update;          ///< How it learns.
    QtaccelRandom m_random;          ///< How it explores.
    KeyedTable<Trace> m_traces;      ///< By state key.
    KeyedTable<int32_t> m_rewards;   ///< By reward key, in the table's format.
    uint64_t m_overflows = 0;        ///< Rewards and updates that saturated.
    bool m_updated = false;          ///< By the last Act.
    bool m_learning = true;          ///< Whether the tables change.
};

} // namespace ns3::innet

#endif // QTACCEL_AGENT_H

// SPDX-License-Identifier: GPL-2.0-only

#ifndef RL_SARSA_H
#define RL_SARSA_H

#include "rl-agent.h"
#include "rl-sarsa-learner.h"
#include "rl-tile-coder.h"

namespace ns3::innet
{

/// Serial, tile-coded, one-step Sarsa in fixed point: the learning kernel with no device.
class SarsaAgent : public Agent
{
  public:
    /// Start from a policy of zeros. @throws InputError as TileCoder does
    SarsaAgent(TileCoding coding, const SarsaSettings& settings, uint64_t seed);

    void Reward(int32_t value, int32_t key) override;

    /// @throws InputError if @p state has the wrong length
    uint32_t Act(const StateVector& state) override;

    uint64_t GetOverflows() const override
    {
        return m_learner.GetOverflows();
    }

    /// @return each action's value in @p state, summed in 32 bits; valid until the next call
    const std::vector<int32_t>& Evaluate(const StateVector& state);

    /// Change the policy by @p update.
    void Apply(const SarsaUpdate& update);

    /// @return the weights, in TileCoder's order
    const std::vector<int32_t>& GetPolicy() const
    {
        return m_policy;
    }

    /// Replace the weights. @throws InputError if @p policy has the wrong length
    void SetPolicy(std::vector<int32_t> policy);

    /// @return the part that chooses and keeps traces
    SarsaLearner& GetLearner()
    {
        return m_learner;
    }

  private:
    /// A state and its hits. An update mostly concerns one of the last two states.
    struct Coded
    {
        StateVector state;          ///< Empty at first.
        std::vector<uint32_t> hits; ///< By task.
    };

    TileCoder m_coder;             ///< State to hits.
    SarsaLearner m_learner;        ///< Values to action and update.
    std::vector<int32_t> m_policy; ///< The weights.
    std::vector<int32_t> m_values; ///< What Evaluate() returns.
    Coded m_latest;                ///< The state last evaluated.
    Coded m_earlier;               ///< The one before it.
};

} // namespace ns3::innet

#endif // RL_SARSA_H

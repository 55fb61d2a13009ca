// SPDX-License-Identifier: GPL-2.0-only

#ifndef RL_SARSA_REFERENCE_H
#define RL_SARSA_REFERENCE_H

#include "rl-random.h"
#include "rl-sarsa-learner.h"
#include "rl-tile-coder.h"

namespace ns3::innet
{

/**
 * The same Sarsa in double precision, with exact tile widths and one trace: the yardstick for
 * what quantisation costs. With equal seeds it explores at the same steps as SarsaAgent.
 */
class ReferenceSarsa
{
  public:
    /// Take the real values of a fixed-point agent's shape and parameters.
    ReferenceSarsa(TileCoding coding, const SarsaSettings& settings, uint64_t seed);

    /// Record the reward for the last action.
    void Reward(double value);

    /// Choose an action for @p state, then learn from the step that led to it.
    uint32_t Act(const std::vector<double>& state);

    /// @return the weights, in TileCoder's order
    const std::vector<double>& GetPolicy() const
    {
        return m_policy;
    }

  private:
    /// @return the index of the first value of each tile that @p state hits
    std::vector<size_t> Hits(const std::vector<double>& state) const;

    /// @return the tile that @p x falls in along dimension @p dim of @p tiling
    size_t Coordinate(uint32_t dim, uint32_t tiling, double x) const;

    /// @return a greedy or a random action
    uint32_t Choose(const std::vector<double>& values);

    TileCoder m_layout;             ///< Only for where each tiling starts.
    SarsaSettings m_settings;       ///< Read as real numbers.
    RandomBits m_random;            ///< For exploration.
    double m_epsilon;               ///< As decayed.
    uint64_t m_actions{0};          ///< Taken so far.
    std::vector<double> m_policy;   ///< The weights.
    std::optional<double> m_reward; ///< The latest.
    std::vector<size_t> m_lastHits; ///< Of the step before; empty at first.
    uint32_t m_lastAction{0};       ///< Of the step before.
    double m_lastValue{0};          ///< Of the step before.
};

} // namespace ns3::innet

#endif // RL_SARSA_REFERENCE_H

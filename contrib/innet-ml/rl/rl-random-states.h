// SPDX-License-Identifier: GPL-2.0-only

#ifndef RL_RANDOM_STATES_H
#define RL_RANDOM_STATES_H

#include "rl-environment.h"
#include "rl-random.h"

namespace ns3::innet
{

/**
 * Uniform random states, as in OPaL's benchmarks, with something to learn: one dimension's range
 * is cut into as many bands as there are actions, and naming the band pays 1.
 */
class RandomStates : public Environment
{
  public:
    /// Draw states from @p space; dimension @p cue decides which action pays.
    RandomStates(EnvironmentSpace space, size_t cue, uint64_t seed);

    EnvironmentSpace GetSpace() const override;

    /// @return a new state each time
    std::vector<double> Observe() override;

    /// @return the reward for @p action in the state last observed
    StepResult Step(uint32_t action) override;

    bool IsBenchmark() const override
    {
        return true;
    }

  private:
    EnvironmentSpace m_space; ///< The bounds.
    size_t m_cue;             ///< The dimension that matters.
    RandomBits m_random;      ///< For states.
    uint32_t m_best{0};       ///< The action that pays in the last state.
};

} // namespace ns3::innet

#endif // RL_RANDOM_STATES_H

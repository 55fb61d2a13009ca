// SPDX-License-Identifier: GPL-2.0-only

#ifndef RL_ENVIRONMENT_H
#define RL_ENVIRONMENT_H

#include "rl-agent.h"

#include "ns3/innet-fixed.h"

#include <vector>

namespace ns3::innet
{

/// The shape of a task, in real units.
struct EnvironmentSpace
{
    std::vector<double> mins;  ///< Lowest value of each state dimension.
    std::vector<double> maxes; ///< Highest value of each state dimension.
    uint32_t actions{0};       ///< Number of actions.
};

/// What an action brought.
struct StepResult
{
    double reward{0};       ///< The reward.
    bool episodeEnd{false}; ///< An episode ended, and the next has begun. For statistics only.
};

/**
 * A task for an agent. Derive from it to bring your own.
 *
 * A network never stops, so every task is a continuing one: an episodic task restarts itself.
 */
class Environment
{
  public:
    virtual ~Environment() = default;

    /// @return the bounds of the state and the number of actions
    virtual EnvironmentSpace GetSpace() const = 0;

    /// @return the present state, in real units
    virtual std::vector<double> Observe() = 0;

    /// Apply @p action and move on.
    virtual StepResult Step(uint32_t action) = 0;
};

/// @return @p reals in @p format; values beyond it saturate, as a sensor's would
StateVector Quantise(const std::vector<double>& reals, FixedFormat format);

/// Let @p agent take one step in @p environment, with no time passing.
StepResult Interact(Agent& agent, Environment& environment, FixedFormat format);

} // namespace ns3::innet

#endif // RL_ENVIRONMENT_H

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

    /// @return whether it serves only to time an agent, whose values may then wrap
    virtual bool IsBenchmark() const
    {
        return false;
    }
};

/**
 * @return @p reals in @p format; values beyond it saturate, as a sensor's would
 * @throws CheckError if one is not a number
 */
StateVector Quantise(const std::vector<double>& reals, FixedFormat format);

/// @return @p reward in @p format. @throws CheckError, which names the range, if it does not fit
int32_t QuantiseReward(double reward, FixedFormat format);

/// @throws CheckError, which names the range of @p format, unless an agent's @p overflows are 0
void RequireNoOverflow(uint64_t overflows, FixedFormat format);

/// Let @p agent take one step in @p environment, with no time passing. @throws CheckError as above
StepResult Interact(Agent& agent, Environment& environment, FixedFormat format);

} // namespace ns3::innet

#endif // RL_ENVIRONMENT_H

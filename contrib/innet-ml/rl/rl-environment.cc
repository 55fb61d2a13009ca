// SPDX-License-Identifier: GPL-2.0-only

#include "rl-environment.h"

namespace ns3::innet
{

StateVector
Quantise(const std::vector<double>& reals, FixedFormat format)
{
    StateVector state;
    state.reserve(reals.size());
    for (const double real : reals)
    {
        state.push_back(format.FromDouble(real));
    }
    return state;
}

StepResult
Interact(Agent& agent, Environment& environment, FixedFormat format)
{
    const StepResult result = environment.Step(agent.Act(Quantise(environment.Observe(), format)));
    agent.Reward(format.FromDouble(result.reward), 0);
    return result;
}

} // namespace ns3::innet

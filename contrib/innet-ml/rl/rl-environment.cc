// SPDX-License-Identifier: GPL-2.0-only

#include "rl-environment.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"

namespace ns3::innet
{

namespace
{

std::string
DescribeRange(FixedFormat format)
{
    const double least = format.ToDouble(format.Min());
    return Concat("the agent's fixed-point range, ", least, " to ", -least);
}

} // namespace

StateVector
Quantise(const std::vector<double>& reals, FixedFormat format)
{
    StateVector state;
    state.reserve(reals.size());
    for (const double real : reals)
    {
        if (std::isnan(real))
        {
            throw CheckError(Concat("dimension ", state.size(), " of a state is not a number"));
        }
        state.push_back(format.FromDouble(real));
    }
    return state;
}

int32_t
QuantiseReward(double reward, FixedFormat format)
{
    if (std::isnan(reward))
    {
        throw CheckError("a reward is not a number");
    }
    if (std::abs(reward) > -format.ToDouble(format.Min()))
    {
        throw CheckError(Concat("a reward of ",
                                FormatRounded(reward),
                                " is beyond ",
                                DescribeRange(format),
                                "; scale the rewards to about 1"));
    }
    return format.FromDouble(reward);
}

void
RequireNoOverflow(uint64_t overflows, FixedFormat format)
{
    if (overflows > 0)
    {
        throw CheckError(
            Concat("a learned value has passed ",
                   DescribeRange(format),
                   "; values reach a reward over 1 - gamma, so scale the rewards down, "
                   "or lower alpha if learning diverges"));
    }
}

StepResult
Interact(Agent& agent, Environment& environment, FixedFormat format)
{
    const StepResult result = environment.Step(agent.Act(Quantise(environment.Observe(), format)));
    agent.Reward(QuantiseReward(result.reward, format), 0);
    RequireNoOverflow(environment.IsBenchmark() ? 0 : agent.GetOverflows(), format);
    return result;
}

} // namespace ns3::innet

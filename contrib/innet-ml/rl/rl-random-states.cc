// SPDX-License-Identifier: GPL-2.0-only

#include "rl-random-states.h"

namespace ns3::innet
{

RandomStates::RandomStates(EnvironmentSpace space, size_t cue, uint64_t seed)
    : m_space(std::move(space)),
      m_cue(cue),
      m_random(seed)
{
}

EnvironmentSpace
RandomStates::GetSpace() const
{
    return m_space;
}

std::vector<double>
RandomStates::Observe()
{
    std::vector<double> state(m_space.mins.size());
    for (size_t dim = 0; dim < state.size(); ++dim)
    {
        const double fraction = m_random.Uniform(0, 1);
        state[dim] = m_space.mins[dim] + fraction * (m_space.maxes[dim] - m_space.mins[dim]);
        if (dim == m_cue)
        {
            m_best = static_cast<uint32_t>(fraction * m_space.actions);
        }
    }
    return state;
}

StepResult
RandomStates::Step(uint32_t action)
{
    return {action == m_best ? 1.0 : 0.0, false};
}

} // namespace ns3::innet

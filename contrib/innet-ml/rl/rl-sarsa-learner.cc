// SPDX-License-Identifier: GPL-2.0-only

#include "rl-sarsa-learner.h"

#include <algorithm>

namespace ns3::innet
{

namespace
{

/// @return the index of the first maximum. Unlike std::max_element, it has no branch to mispredict.
uint32_t
FindBest(const std::vector<int32_t>& values)
{
    constexpr int64_t PLACES = int64_t{1} << 32;
    int64_t best = INT64_MIN;
    for (uint32_t index = 0; index < values.size(); ++index)
    {
        best = std::max(best, values[index] * PLACES + ~index);
    }
    return ~static_cast<uint32_t>(best);
}

} // namespace

int32_t
KeySource::KeyOf(const StateVector& state) const
{
    if (kind == FIELD)
    {
        return state.at(static_cast<size_t>(body));
    }
    return kind == VALUE ? body : 0;
}

SarsaLearner::SarsaLearner(uint64_t seed, size_t traces, size_t rewards)
    : m_random(seed),
      m_traces(traces),
      m_rewards(rewards)
{
}

void
SarsaLearner::Configure(const SarsaSettings& settings)
{
    m_settings = settings;
    m_epsilon = settings.epsilon;
    m_sinceDecay = 0;
}

void
SarsaLearner::ForgetTraces()
{
    m_traces.Clear();
}

void
SarsaLearner::Seed(uint64_t seed)
{
    m_random = RandomBits(seed);
}

void
SarsaLearner::Reward(int32_t value, int32_t key)
{
    m_rewards.Insert(m_settings.rewardKey.kind == KeySource::SHARED ? 0 : key) = value;
}

SarsaChoice
SarsaLearner::Choose(const std::vector<int32_t>& values)
{
    SarsaChoice choice;
    choice.explored = (m_random.Next() & (m_settings.format.One() - 1)) <= m_epsilon;
    choice.action = choice.explored ? m_random.Next() % values.size() : FindBest(values);
    choice.value = values[choice.action];
    choice.decayed = m_epsilon > 0;
    if (choice.decayed)
    {
        Decay();
    }
    return choice;
}

void
SarsaLearner::Decay()
{
    if (++m_sinceDecay >= m_settings.decayPeriod)
    {
        m_sinceDecay = 0;
        m_epsilon = m_settings.format.Wrap(int64_t{m_epsilon} - m_settings.epsilonDecay);
    }
}

const SarsaUpdate*
SarsaLearner::Learn(const StateVector& state, const SarsaChoice& choice)
{
    if (!m_settings.learn)
    {
        return nullptr;
    }
    const FixedFormat q = m_settings.format;
    const int32_t* reward = m_rewards.Find(m_settings.rewardKey.KeyOf(state));
    Trace& trace = m_traces.Insert(m_settings.stateKey.KeyOf(state));
    const bool hasTrace = !trace.state.empty();
    const bool due = m_settings.updateRule == UpdateRule::ALWAYS ||
                     (m_settings.updateRule == UpdateRule::WHEN_READY && hasTrace && reward);
    if (hasTrace)
    {
        const int64_t target =
            int64_t{reward ? *reward : 0} + q.Multiply(m_settings.gamma, q.Wrap(choice.value));
        const int64_t error = target - trace.choice.value;
        const bool fits = q.Fits(error) && (m_settings.gamma == 0 || q.Fits(choice.value));
        m_overflows += due && !fits ? 1 : 0;
        m_update.delta = q.Multiply(m_settings.alpha, q.Wrap(error));
        m_update.action = trace.choice.action;
        m_update.state.swap(trace.state);
    }
    else
    {
        m_update = {state, choice.action, 0};
    }
    trace.state = state;
    trace.choice = choice;
    return due ? &m_update : nullptr;
}

} // namespace ns3::innet

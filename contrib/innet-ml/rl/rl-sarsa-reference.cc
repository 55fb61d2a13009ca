// SPDX-License-Identifier: GPL-2.0-only

#include "rl-sarsa-reference.h"

#include <algorithm>

namespace ns3::innet
{

ReferenceSarsa::ReferenceSarsa(TileCoding coding, const SarsaSettings& settings, uint64_t seed)
    : m_layout(std::move(coding)),
      m_settings(settings),
      m_random(seed),
      m_epsilon(settings.format.ToDouble(settings.epsilon)),
      m_policy(m_layout.GetPolicySize())
{
}

void
ReferenceSarsa::Reward(double value)
{
    m_reward = value;
}

size_t
ReferenceSarsa::Coordinate(uint32_t dim, uint32_t tiling, double x) const
{
    const TileCoding& coding = m_layout.GetCoding();
    const double min = m_settings.format.ToDouble(coding.mins[dim]);
    const double max = m_settings.format.ToDouble(coding.maxes[dim]);
    const double width = (max - min) / (coding.tilesPerDim - (coding.tilingsPerSet > 1 ? 1 : 0));
    const double tile = (x - min) / width + static_cast<double>(tiling) / coding.tilingsPerSet;
    return static_cast<size_t>(std::clamp(tile, 0.0, coding.tilesPerDim - 1.0));
}

std::vector<size_t>
ReferenceSarsa::Hits(const std::vector<double>& state) const
{
    const TileCoding& coding = m_layout.GetCoding();
    std::vector<size_t> hits;
    for (const TileCoder::Task& task : m_layout.GetTasks())
    {
        size_t hit = task.start;
        size_t stride = coding.actions;
        for (const uint32_t dim : coding.sets[task.set])
        {
            hit += stride * Coordinate(dim, task.tiling, state.at(dim));
            stride *= coding.tilesPerDim;
        }
        hits.push_back(hit);
    }
    return hits;
}

uint32_t
ReferenceSarsa::Choose(const std::vector<double>& values)
{
    const FixedFormat q = m_settings.format;
    const bool explore = q.ToDouble(m_random.Next() % q.One()) <= m_epsilon;
    if (m_epsilon > 0 && ++m_actions % std::max(m_settings.decayPeriod, 1U) == 0)
    {
        m_epsilon -= q.ToDouble(m_settings.epsilonDecay);
    }
    return static_cast<uint32_t>(explore ? m_random.Next() % values.size()
                                         : std::max_element(values.begin(), values.end()) -
                                               values.begin());
}

uint32_t
ReferenceSarsa::Act(const std::vector<double>& state)
{
    std::vector<size_t> hits = Hits(state);
    std::vector<double> values(m_layout.GetCoding().actions);
    for (const size_t hit : hits)
    {
        for (size_t action = 0; action < values.size(); ++action)
        {
            values[action] += m_policy[hit + action];
        }
    }
    const uint32_t action = Choose(values);
    if (m_settings.learn && m_reward)
    {
        const FixedFormat q = m_settings.format;
        const double target = *m_reward + q.ToDouble(m_settings.gamma) * values[action];
        for (const size_t hit : m_lastHits)
        {
            m_policy[hit + m_lastAction] += q.ToDouble(m_settings.alpha) * (target - m_lastValue);
        }
    }
    m_lastHits = std::move(hits);
    m_lastAction = action;
    m_lastValue = values[action];
    return action;
}

} // namespace ns3::innet

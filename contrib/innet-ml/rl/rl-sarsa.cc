// SPDX-License-Identifier: GPL-2.0-only

#include "rl-sarsa.h"

#include "rl-vector.h"

#include "ns3/innet-error.h"

#include <algorithm>
#include <cstring>
#include <string>

namespace ns3::innet
{

namespace
{

constexpr size_t LEAST_AT_ONCE = 4;
constexpr size_t MOST_AT_ONCE = 12;

/// Eight words that stay in registers where those hold only four, as EightWords would not.
struct TwoHalves
{
    FourWords low;  ///< The first four.
    FourWords high; ///< The others.

    /// Add @p other, word by word.
    void operator+=(const TwoHalves& other)
    {
        low += other.low;
        high += other.high;
    }
};

/**
 * Sum adjacent actions over all hits: the first that Front holds, and the last four. The two may
 * overlap, so as not to read past a tile.
 */
template <typename Front>
void
SumActions(const int32_t* weights,
           const std::vector<uint32_t>& hits,
           size_t actions,
           int32_t* values)
{
    const size_t last = actions - LEAST_AT_ONCE;
    Front fronts{};
    FourWords backs{};
#pragma GCC unroll 8
    for (const uint32_t hit : hits)
    {
        Front front;
        FourWords back;
        std::memcpy(&front, weights + hit, sizeof front);
        std::memcpy(&back, weights + hit + last, sizeof back);
        fronts += front;
        backs += back;
    }
    const Front front = fronts;
    const FourWords back = backs;
    std::memcpy(values, &front, sizeof front);
    std::memcpy(values + last, &back, sizeof back);
}

/// Put the sum of each action's weights over all hits into @p values.
void
SumTiles(const int32_t* weights, const std::vector<uint32_t>& hits, std::vector<int32_t>& values)
{
    size_t done = 0;
    while (values.size() - done >= LEAST_AT_ONCE)
    {
        const size_t actions = std::min(values.size() - done, MOST_AT_ONCE);
        const int32_t* from = weights + done;
        int32_t* to = &values[done];
        if (actions > 2 * LEAST_AT_ONCE)
        {
            RunVectorised([=, &hits] { SumActions<EightWords>(from, hits, actions, to); },
                          [=, &hits] { SumActions<TwoHalves>(from, hits, actions, to); });
        }
        else
        {
            SumActions<FourWords>(from, hits, actions, to);
        }
        done += actions;
    }
    for (; done < values.size(); ++done)
    {
        uint32_t sum = 0;
        for (const uint32_t hit : hits)
        {
            sum += static_cast<uint32_t>(weights[hit + done]);
        }
        values[done] = static_cast<int32_t>(sum);
    }
}

} // namespace

SarsaAgent::SarsaAgent(TileCoding coding, const SarsaSettings& settings, uint64_t seed)
    : m_coder(std::move(coding)),
      m_learner(seed),
      m_policy(m_coder.GetPolicySize()),
      m_values(m_coder.GetCoding().actions)
{
    m_learner.Configure(settings);
}

void
SarsaAgent::Reward(int32_t value, int32_t key)
{
    m_learner.Reward(value, key);
}

uint32_t
SarsaAgent::Act(const StateVector& state)
{
    const SarsaChoice choice = m_learner.Choose(Evaluate(state));
    if (const SarsaUpdate* update = m_learner.Learn(state, choice))
    {
        Apply(*update);
    }
    return choice.action;
}

const std::vector<int32_t>&
SarsaAgent::Evaluate(const StateVector& state)
{
    if (state.size() != m_coder.GetCoding().mins.size())
    {
        throw InputError("a state of " + std::to_string(state.size()) +
                         " values, for an agent of " +
                         std::to_string(m_coder.GetCoding().mins.size()) + " dimensions");
    }
    m_latest.state.swap(m_earlier.state);
    m_latest.hits.swap(m_earlier.hits);
    m_latest.state = state;
    m_coder.Hits(state, m_latest.hits);
    SumTiles(m_policy.data(), m_latest.hits, m_values);
    return m_values;
}

void
SarsaAgent::Apply(const SarsaUpdate& update)
{
    if (update.state != m_earlier.state)
    {
        m_earlier.state = update.state;
        m_coder.Hits(update.state, m_earlier.hits);
    }
    const FixedFormat format = m_learner.GetSettings().format;
    const int32_t delta = update.delta;
    int32_t* weights = &m_policy[update.action];
    const auto add = [&](FixedFormat width) {
#pragma GCC unroll 8
        for (const uint32_t hit : m_earlier.hits)
        {
            weights[hit] = width.Add(weights[hit], delta);
        }
    };
    // With the usual width as a constant, wrapping costs nothing.
    if (format.bits == 32)
    {
        add({32, 0});
    }
    else
    {
        add(format);
    }
}

void
SarsaAgent::SetPolicy(std::vector<int32_t> policy)
{
    if (policy.size() != m_policy.size())
    {
        throw InputError("a policy of " + std::to_string(policy.size()) +
                         " values, for a tiling of " + std::to_string(m_policy.size()));
    }
    m_policy = std::move(policy);
}

} // namespace ns3::innet

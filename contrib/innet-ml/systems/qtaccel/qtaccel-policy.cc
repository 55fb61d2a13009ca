// SPDX-License-Identifier: GPL-2.0-only

#include "qtaccel-policy.h"

#include "ns3/fpga-resources.h"

namespace ns3::innet
{

namespace
{

constexpr unsigned WEIGHT_BITS = 16; ///< The best action weighs 2^16.
constexpr unsigned POWER_BITS = 8;   ///< Of the index into the table of powers.
constexpr double LOG2_E = 1.4426950408889634;

} // namespace

QtaccelPolicy::QtaccelPolicy(const QtaccelSettings& settings, uint32_t actions)
    : m_format(settings.format),
      m_actions(actions),
      m_uniform(ToQtaccelRate(settings.epsilon)),
      m_isExp3(settings.algorithm == QtaccelAlgorithm::EXP3),
      m_halvings(ToQtaccelRate(m_isExp3 ? LOG2_E : LOG2_E / settings.temperature))
{
    for (unsigned i = 0; i < 1U << POWER_BITS; ++i)
    {
        m_powers.push_back(std::lround(std::exp2(WEIGHT_BITS - std::ldexp(i, -int{POWER_BITS}))));
    }
}

unsigned
QtaccelPolicy::GetSumBits(uint32_t actions)
{
    return WEIGHT_BITS + GetAddressBits(actions) + 1;
}

void
QtaccelPolicy::Weigh(const int32_t* row, uint32_t* weights) const
{
    const int64_t best = FindQtaccelBest(row, m_actions).q;
    int64_t sum = 0;
    for (uint32_t action = 0; action < m_actions; ++action)
    {
        weights[action] = Decay(best - row[action]);
        sum += weights[action];
    }
    if (m_isExp3)
    {
        // Equation 5 of the paper, times the sum.
        const int64_t floor = m_uniform * sum / m_actions;
        for (uint32_t action = 0; action < m_actions; ++action)
        {
            weights[action] = ((QTACCEL_RATE_ONE - m_uniform) * weights[action] + floor) >>
                              QTACCEL_RATE_FRACTION_BITS;
        }
    }
}

uint32_t
QtaccelPolicy::Scale(uint32_t fraction, uint32_t total)
{
    constexpr unsigned BITS = QTACCEL_RATE_BITS - 1;
    return uint64_t{fraction >> (32 - BITS)} * total >> BITS;
}

void
QtaccelPolicy::Reinforce(int32_t* row,
                         uint32_t action,
                         int32_t reward,
                         uint32_t weight,
                         uint32_t total) const
{
    // epsilon / (actions * probability), which the uniform share keeps to at most 1.
    const int64_t quotient = std::min(m_uniform * total / m_actions / weight, QTACCEL_RATE_ONE);
    const int64_t gain = std::clamp<int64_t>(reward, 0, m_format.One()) * quotient;
    row[action] = m_format.Saturate(row[action] +
                                    ((gain + QTACCEL_RATE_ONE / 2) >> QTACCEL_RATE_FRACTION_BITS));

    const int64_t best = FindQtaccelBest(row, m_actions).q;
    std::transform(row, row + m_actions, row, [&](int32_t value) {
        return m_format.Saturate(value - best);
    });
}

uint32_t
QtaccelPolicy::Decay(int64_t gap) const
{
    const int64_t steps =
        gap * m_halvings >> (m_format.fractionBits + QTACCEL_RATE_FRACTION_BITS - POWER_BITS);
    const int64_t whole = steps >> POWER_BITS;
    return whole > WEIGHT_BITS ? 0 : m_powers[steps % (1 << POWER_BITS)] >> whole;
}

} // namespace ns3::innet

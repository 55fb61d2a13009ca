// SPDX-License-Identifier: GPL-2.0-only

#ifndef QTACCEL_ARITHMETIC_H
#define QTACCEL_ARITHMETIC_H

#include "qtaccel-settings.h"

#include "ns3/fpga-lfsr.h"

#include <algorithm>
#include <cmath>
#include <cstdint>

/**
 * @file
 * The arithmetic and the random choices of one sample. The pipelines, the sequential algorithm and
 * the agent on the network differ in when they do these, and not in what they compute.
 */

namespace ns3::innet
{

constexpr unsigned QTACCEL_RATE_FRACTION_BITS = 16; ///< Of alpha, gamma and epsilon.
constexpr int64_t QTACCEL_RATE_ONE = 1 << QTACCEL_RATE_FRACTION_BITS; ///< A rate of 1.
constexpr unsigned QTACCEL_RATE_BITS = 18; ///< A rate as the signed operand of a multiplier.

/// @return The register value nearest to a rate from 0 to 1.
inline int64_t
ToQtaccelRate(double rate)
{
    return std::llround(rate * QTACCEL_RATE_ONE);
}

/// @return The value of @p format that is nearest to @p real.
inline int32_t
ToQtaccelValue(double real, FixedFormat format)
{
    return format.FromDouble(real + std::copysign(format.ToDouble(1) / 2, real));
}

/// A word of the Qmax table.
struct QtaccelBest
{
    int32_t q = 0;       ///< A state's best value.
    uint32_t action = 0; ///< The action that has it, or had it.

    /// @return Whether both fields are equal.
    bool operator==(const QtaccelBest& other) const
    {
        return q == other.q && action == other.action;
    }
};

/// @return The best of a state's values. The lowest action wins a tie.
inline QtaccelBest
FindQtaccelBest(const int32_t* row, uint32_t actions)
{
    const int32_t* best = std::max_element(row, row + actions);
    return {*best, static_cast<uint32_t>(best - row)};
}

/// Equation 3 of the paper, as three multipliers and an adder compute it.
class QtaccelUpdate
{
  public:
    /// Works out the coefficients. Alpha times gamma is rounded down.
    explicit QtaccelUpdate(const QtaccelSettings& settings)
        : m_learn(ToQtaccelRate(settings.alpha)),
          m_keep(QTACCEL_RATE_ONE - m_learn),
          m_discount(m_learn * ToQtaccelRate(settings.gamma) >> QTACCEL_RATE_FRACTION_BITS)
    {
    }

    /// @return (1 - alpha) q + alpha reward + alpha gamma future, rounded but not yet saturated.
    int64_t operator()(int32_t q, int32_t reward, int32_t future) const
    {
        return (m_keep * q + m_learn * reward + m_discount * future + QTACCEL_RATE_ONE / 2) >>
               QTACCEL_RATE_FRACTION_BITS;
    }

  private:
    int64_t m_learn;    ///< Alpha.
    int64_t m_keep;     ///< One less alpha.
    int64_t m_discount; ///< Alpha times gamma.
};

/// The random choices of one sample, from separate bits of one cycle of an LFSR.
struct QtaccelDraw
{
    uint32_t state;    ///< Where a new episode would start.
    uint32_t action;   ///< A uniform choice.
    bool explore;      ///< True with probability epsilon.
    uint32_t fraction; ///< The bits of the last two as one number, for a probability table.
};

/// One pipeline's random numbers.
class QtaccelRandom
{
  public:
    /// @param addresses The states to start from: a power of two.
    QtaccelRandom(const QtaccelSettings& settings,
                  uint32_t pipeline,
                  uint32_t addresses,
                  uint32_t actions)
        : m_lfsr(settings.GetLfsrSeed(pipeline)),
          m_normal(m_lfsr.GetState()),
          m_format(settings.format),
          m_deviation(ToQtaccelValue(settings.noise, settings.format)),
          m_epsilon(ToQtaccelRate(settings.epsilon)),
          m_stateMask(addresses - 1),
          m_actions(actions),
          m_firstState(m_lfsr.GetState() & m_stateMask)
    {
    }

    /// @return The state after a reset. The first action is 0.
    uint32_t GetFirstState() const
    {
        return m_firstState;
    }

    /// @return The choices of the next sample.
    QtaccelDraw Draw()
    {
        const uint64_t bits = m_lfsr.Next();
        const auto fraction = static_cast<uint32_t>(bits >> 24);
        return {static_cast<uint32_t>(bits) & m_stateMask,
                (fraction >> 16) * m_actions >> 16,
                (fraction & 0xffff) < m_epsilon,
                fraction};
    }

    /// @return The reward of the next sample, if @p mean is what it pays on average.
    int32_t AddNoise(int32_t mean)
    {
        if (m_deviation == 0)
        {
            return mean;
        }
        return m_format.Saturate(mean +
                                 (m_deviation * m_normal.Next() >> FpgaNormal::FRACTION_BITS));
    }

  private:
    FpgaLfsr m_lfsr;       ///< For the choices.
    FpgaNormal m_normal;   ///< For the rewards.
    FixedFormat m_format;  ///< Of the rewards.
    int64_t m_deviation;   ///< Of the rewards, in that format.
    uint32_t m_epsilon;    ///< As a rate.
    uint32_t m_stateMask;  ///< The bits of a state.
    uint32_t m_actions;    ///< How many there are.
    uint32_t m_firstState; ///< The low bits of the seed.
};

} // namespace ns3::innet

#endif // QTACCEL_ARITHMETIC_H

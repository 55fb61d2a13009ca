// SPDX-License-Identifier: GPL-2.0-only

#ifndef QTACCEL_POLICY_H
#define QTACCEL_POLICY_H

#include "qtaccel-arithmetic.h"

#include <vector>

namespace ns3::innet
{

/// The arithmetic of the policies that draw from a probability table: Boltzmann and EXP3.
class QtaccelPolicy
{
  public:
    /// The bits of EXP3's quotient, of which the divider finds one in a cycle.
    static constexpr unsigned QUOTIENT_BITS = QTACCEL_RATE_FRACTION_BITS + 1;

    /// @param actions The length of a row.
    QtaccelPolicy(const QtaccelSettings& settings, uint32_t actions);

    /// @return The width of a sum of a row's weights.
    static unsigned GetSumBits(uint32_t actions);

    /// Turns a state's @p row of the Q table into @p weights, to which probability is proportional.
    void Weigh(const int32_t* row, uint32_t* weights) const;

    /// @return A point below @p total, from the top bits of a draw's @p fraction.
    static uint32_t Scale(uint32_t fraction, uint32_t total);

    /**
     * EXP3's update of a @p row of logarithms, which is then shifted so that its best is zero.
     * @param reward Taken as 0 if it is less, and as 1 if it is more.
     * @param weight With @p total, the probability that @p action had.
     */
    void Reinforce(int32_t* row,
                   uint32_t action,
                   int32_t reward,
                   uint32_t weight,
                   uint32_t total) const;

  private:
    /// @return 2^16 exp(-gap / temperature), from a table of powers of two and a shift.
    uint32_t Decay(int64_t gap) const;

    FixedFormat m_format;           ///< Of the Q table.
    uint32_t m_actions;             ///< In a row.
    int64_t m_uniform;              ///< EXP3's share of uniform choices, as a rate.
    bool m_isExp3;                  ///< Whether that share is mixed in.
    int64_t m_halvings;             ///< log2(e) / temperature, with 16 fraction bits.
    std::vector<uint32_t> m_powers; ///< 2^(16 - i / size).
};

} // namespace ns3::innet

#endif // QTACCEL_POLICY_H

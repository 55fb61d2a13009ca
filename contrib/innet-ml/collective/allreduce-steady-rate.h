// SPDX-License-Identifier: GPL-2.0-only

#ifndef ALLREDUCE_STEADY_RATE_H
#define ALLREDUCE_STEADY_RATE_H

#include "ns3/innet-quantity.h"

#include <cstdint>

namespace ns3::innet
{

/**
 * Tells when results come at a steady rate. It times epochs of equally many results, drops the
 * first as the start-up, and is content once their mean is known to 0.3% (one standard error).
 */
class SteadyRate
{
  public:
    /// @param epoch Results in an epoch: many windows' worth, so that epochs are independent.
    explicit SteadyRate(uint64_t epoch);

    /// Starts another AllReduce. What is known stays, so one start-up epoch may be all it takes.
    void Restart();

    /// Goes on timing, after the rate was found steady.
    void Continue();

    /// Counts a result. @return Whether the rate has just been found steady.
    bool Count(Picoseconds now)
    {
        return --m_left == 0 && EndEpoch(now);
    }

    /// @return Whether the rate was found steady, and timing has not gone on since.
    bool IsSteady() const
    {
        return m_left > m_epoch;
    }

    /// @return The mean time from one result to the next, in picoseconds.
    double GetInterval() const;

  private:
    bool EndEpoch(Picoseconds now);

    uint64_t m_epoch;         ///< Results in an epoch.
    uint64_t m_left;          ///< Of the present one.
    Picoseconds m_began = -1; ///< When it began; negative in the first.
    uint32_t m_timed = 0;     ///< Epochs timed.
    double m_sum = 0;         ///< Of their durations.
    double m_squares = 0;     ///< Of the squares of those.
};

} // namespace ns3::innet

#endif // ALLREDUCE_STEADY_RATE_H

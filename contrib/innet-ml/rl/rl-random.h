// SPDX-License-Identifier: GPL-2.0-only

#ifndef RL_RANDOM_H
#define RL_RANDOM_H

#include "ns3/innet-integer.h"

#include <cstdint>

namespace ns3::innet
{

/**
 * A small generator for the learning kernel (SplitMix64, by Steele, Lea and Flood).
 *
 * Agents that are to agree must draw the same numbers, so each holds a copy of one of these.
 * Simulated agents seed it from an ns-3 stream.
 */
class RandomBits
{
  public:
    /// Start the sequence that @p seed names.
    explicit RandomBits(uint64_t seed = 0)
        : m_seed(seed)
    {
    }

    /// @return 32 random bits
    uint32_t Next()
    {
        return static_cast<uint32_t>(SplitMix(m_seed, m_draws++) >> 32);
    }

    /// @return a uniform real in [low, high)
    double Uniform(double low, double high)
    {
        return low + (high - low) * (Next() * 0x1p-32);
    }

  private:
    uint64_t m_seed;      ///< Names the sequence.
    uint64_t m_draws = 0; ///< How many numbers have been drawn.
};

} // namespace ns3::innet

#endif // RL_RANDOM_H

// SPDX-License-Identifier: GPL-2.0-only

#ifndef FPGA_CLOCK_H
#define FPGA_CLOCK_H

#include "ns3/innet-quantity.h"

#include <cstdint>

namespace ns3::innet
{

/// Converts between cycles and time without accumulating error. Cycle 0 begins at time 0.
class FpgaClock
{
  public:
    /// @param hz The rate, above zero.
    explicit constexpr FpgaClock(uint64_t hz = 1)
        : m_hz(hz)
    {
    }

    /// @return The rate.
    constexpr uint64_t GetHz() const
    {
        return m_hz;
    }

    /// @return When @p cycle begins, rounded down.
    constexpr Picoseconds GetEdge(uint64_t cycle) const
    {
        return static_cast<Picoseconds>(Wide{cycle} * SECOND / m_hz);
    }

    /// @return The first cycle that begins at @p time or later.
    constexpr uint64_t GetNextCycle(Picoseconds time) const
    {
        return static_cast<uint64_t>((static_cast<Wide>(time) * m_hz + SECOND - 1) / SECOND);
    }

  private:
    using Wide = __uint128_t;

    uint64_t m_hz; ///< Cycles in a second.
};

} // namespace ns3::innet

#endif // FPGA_CLOCK_H

// SPDX-License-Identifier: GPL-2.0-only

#ifndef FPGA_LFSR_H
#define FPGA_LFSR_H

#include "ns3/innet-integer.h"

#include <array>
#include <cstdint>

namespace ns3::innet
{

/// A 64-bit linear-feedback shift register with taps 64, 63, 61 and 60, and a period of 2^64 - 1.
class FpgaLfsr
{
  public:
    /// The places that it moves in a cycle: each bit is four earlier ones, XORed.
    static constexpr unsigned LEAP = 56;

    /// @param state Its contents. Zero, which it would never leave, is taken as one.
    explicit constexpr FpgaLfsr(uint64_t state = 1)
        : m_state(state == 0 ? 1 : state)
    {
    }

    /// @return Contents for register number @p index of a design, far from those of any other.
    static constexpr uint64_t Spread(uint64_t seed, uint64_t index)
    {
        return FpgaLfsr(SplitMix(seed, index)).m_state;
    }

    /// Runs one cycle. @return The LEAP bits that were shifted in, the earliest highest.
    constexpr uint64_t Next()
    {
        const uint64_t sums = (m_state >> 8) ^ (m_state >> 7) ^ (m_state >> 5) ^ (m_state >> 4);
        const uint64_t fresh = sums & ((uint64_t{1} << LEAP) - 1);
        m_state = (m_state << LEAP) | fresh;
        return fresh;
    }

    /// @return Its contents.
    constexpr uint64_t GetState() const
    {
        return m_state;
    }

  private:
    uint64_t m_state; ///< Never zero.
};

/// A nearly normal number in each cycle: the sum of twelve uniform ones, from four LFSRs.
class FpgaNormal
{
  public:
    /// The standard deviation is 2^FRACTION_BITS.
    static constexpr unsigned FRACTION_BITS = 16;

    /// @param seed Decides the contents of the registers.
    explicit FpgaNormal(uint64_t seed)
    {
        for (unsigned i = 0; i < m_registers.size(); ++i)
        {
            m_registers[i] = FpgaLfsr(FpgaLfsr::Spread(seed, i));
        }
    }

    /// Runs one cycle. @return A number with mean zero, within six standard deviations of it.
    int32_t Next()
    {
        constexpr uint64_t FIELD = 0xffff;
        uint64_t sum = 0;
        for (FpgaLfsr& lfsr : m_registers)
        {
            const uint64_t bits = lfsr.Next();
            sum += (bits & FIELD) + ((bits >> 20) & FIELD) + (bits >> 40);
        }
        return static_cast<int32_t>(sum) - static_cast<int32_t>(6 * FIELD);
    }

  private:
    std::array<FpgaLfsr, 4> m_registers; ///< Each gives three 16-bit numbers.
};

} // namespace ns3::innet

#endif // FPGA_LFSR_H

// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_PISA_TOFINO_UNITS_H
#define INNET_PISA_TOFINO_UNITS_H

#include "ns3/pisa-program.h"

#include <array>

namespace ns3::innet::pisa
{

/// A HashUnit, set up for inputs and results of given widths.
class UnitHasher
{
  public:
    /// @param unit must be valid
    UnitHasher(const HashUnit& unit, uint32_t inputBits, uint32_t resultBits);

    /// @return the zero bits that go before the input, so that it ends with a byte
    uint32_t GetPadding() const
    {
        return (8 - m_inputBits % 8) % 8;
    }

    /// Hashes the padded @p input into the words of @p result, least significant first.
    void Run(const uint8_t* input, uint8_t* result) const;

  private:
    /// @return the CRC of @p size bytes, in all of its bits
    uint64_t Crc(const uint8_t* bytes, size_t size) const;
    /// @return the exclusive or of the words of the padded @p input
    uint64_t Xor(const uint8_t* input) const;
    /// @return word @p word of the padded @p input times a random matrix
    uint64_t Random(const uint8_t* input, uint32_t word) const;

    HashUnit m_unit;                     ///< the function
    uint32_t m_inputBits;                ///< without padding
    uint32_t m_resultBits;               ///< of the result
    uint64_t m_first = 0;                ///< a CRC's first remainder, as Crc() keeps it
    uint64_t m_last = 0;                 ///< what flips bits of its result
    std::array<uint64_t, 256> m_table{}; ///< what each byte adds to it
};

/// @return what a valid @p unit makes of @p value, in 64 bits
uint64_t RunMathUnit(const MathUnit& unit, uint64_t value);

} // namespace ns3::innet::pisa

#endif // INNET_PISA_TOFINO_UNITS_H

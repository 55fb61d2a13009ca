// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_NET_FRAMING_H
#define INNET_NET_FRAMING_H

#include "ns3/innet-quantity.h"

#include <algorithm>
#include <cstdint>

namespace ns3::innet
{

constexpr uint32_t PREAMBLE_BYTES = 8;        ///< with the start delimiter (IEEE 802.3)
constexpr uint32_t INTERFRAME_GAP_BYTES = 12; ///< 96 bit times
constexpr uint32_t FCS_BYTES = 4;             ///< the CRC-32 that ends a frame
constexpr uint32_t MIN_FRAME_BYTES = 60;      ///< without the FCS; shorter frames are padded

/// @return the length, from destination address to FCS, of a Frame of @p size bytes
constexpr uint32_t
FramedBytes(uint32_t size)
{
    return std::max(size, MIN_FRAME_BYTES) + FCS_BYTES;
}

/// @return the byte times for which a Frame of @p size bytes occupies a link
constexpr uint32_t
WireBytes(uint32_t size)
{
    return PREAMBLE_BYTES + FramedBytes(size) + INTERFRAME_GAP_BYTES;
}

/// @return the frame check sequence (CRC-32) of @p size bytes at @p bytes
uint32_t ComputeFcs(const uint8_t* bytes, uint32_t size);

/// Turns bytes into time at a fixed rate, carrying fractions of a picosecond from call to call.
class Serializer
{
  public:
    /// Makes one that takes no time.
    Serializer() = default;
    /// @param bitsPerSecond the rate, above zero
    explicit Serializer(uint64_t bitsPerSecond);

    /// @return the time that the next @p bytes bytes take
    Picoseconds Take(uint32_t bytes)
    {
        const uint64_t fraction = uint64_t{bytes} * m_fractionPerByte + m_carry;
        m_carry = static_cast<uint32_t>(fraction);
        return bytes * m_wholePerByte + static_cast<Picoseconds>(fraction >> 32);
    }

    /// @return whether a byte takes whole picoseconds
    bool IsExact() const
    {
        return m_fractionPerByte == 0;
    }

    /// @return the time of @p bytes bytes, if IsExact()
    Picoseconds GetWhole(uint32_t bytes) const
    {
        return bytes * m_wholePerByte;
    }

  private:
    Picoseconds m_wholePerByte = 0; ///< whole picoseconds of a byte time
    uint32_t m_fractionPerByte = 0; ///< the rest of it, in units of 2^-32 ps
    uint32_t m_carry = 0;           ///< time not yet handed out, in the same units
};

} // namespace ns3::innet

#endif // INNET_NET_FRAMING_H

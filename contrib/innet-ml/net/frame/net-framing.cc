// SPDX-License-Identifier: GPL-2.0-only

#include "net-framing.h"

#include "ns3/crc32.h"

#include <cmath>

namespace ns3::innet
{

uint32_t
ComputeFcs(const uint8_t* bytes, uint32_t size)
{
    return CRC32Calculate(bytes, static_cast<int>(size));
}

Serializer::Serializer(uint64_t bitsPerSecond)
{
    constexpr uint64_t BYTE_AT_ONE_BPS = 8 * SECOND;
    const double rest =
        static_cast<double>(BYTE_AT_ONE_BPS % bitsPerSecond) / static_cast<double>(bitsPerSecond);
    // Rounded up, so that three thirds of a picosecond make a whole one.
    const auto fraction = static_cast<uint64_t>(std::ceil(std::ldexp(rest, 32)));
    m_wholePerByte = static_cast<Picoseconds>(BYTE_AT_ONE_BPS / bitsPerSecond + (fraction >> 32));
    m_fractionPerByte = static_cast<uint32_t>(fraction);
}

} // namespace ns3::innet

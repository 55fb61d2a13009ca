// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_PISA_HASH_H
#define INNET_PISA_HASH_H

#include "ns3/pisa-program.h"

namespace ns3::innet::pisa
{

/// @return the hash of @p size bytes, as a program computes it
uint64_t HashBytes(HashAlgorithm algorithm, const uint8_t* bytes, size_t size);

/// @return the Internet checksum, given the sum of the data's little-endian words (RFC 1071)
inline uint16_t
FinishChecksum(uint64_t sum)
{
    // Added to itself with its halves exchanged, a word has their sum and its carry on top.
    const auto half = static_cast<uint32_t>((sum + (sum << 32 | sum >> 32)) >> 32);
    return __builtin_bswap16(static_cast<uint16_t>(~(half + (half << 16 | half >> 16)) >> 16));
}

} // namespace ns3::innet::pisa

#endif // INNET_PISA_HASH_H

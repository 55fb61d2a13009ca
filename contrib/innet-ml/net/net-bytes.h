// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_NET_BYTES_H
#define INNET_NET_BYTES_H

#include <cstdint>
#include <cstring>

/// @file
/// Unaligned loads and stores in network byte order.

namespace ns3::innet
{

/// @return the 16-bit number at @p bytes
inline uint16_t
LoadBe16(const uint8_t* bytes)
{
    return static_cast<uint16_t>(bytes[0] << 8 | bytes[1]);
}

/// @return the 32-bit number at @p bytes
inline uint32_t
LoadBe32(const uint8_t* bytes)
{
    return uint32_t{bytes[0]} << 24 | uint32_t{bytes[1]} << 16 | uint32_t{bytes[2]} << 8 | bytes[3];
}

/// @return the 48-bit number at @p bytes
inline uint64_t
LoadBe48(const uint8_t* bytes)
{
    return uint64_t{LoadBe16(bytes)} << 32 | LoadBe32(bytes + 2);
}

/// @return the 64-bit number at @p bytes
inline uint64_t
LoadBe64(const uint8_t* bytes)
{
    return uint64_t{LoadBe32(bytes)} << 32 | LoadBe32(bytes + 4);
}

/// Writes @p value to 2 bytes at @p bytes.
inline void
StoreBe16(uint8_t* bytes, uint16_t value)
{
    bytes[0] = static_cast<uint8_t>(value >> 8);
    bytes[1] = static_cast<uint8_t>(value);
}

/// Writes @p value to 4 bytes at @p bytes.
inline void
StoreBe32(uint8_t* bytes, uint32_t value)
{
#if __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
    value = __builtin_bswap32(value);
#endif
    std::memcpy(bytes, &value, sizeof value);
}

/// Writes the low 48 bits of @p value to 6 bytes at @p bytes.
inline void
StoreBe48(uint8_t* bytes, uint64_t value)
{
    StoreBe16(bytes, static_cast<uint16_t>(value >> 32));
    StoreBe32(bytes + 2, static_cast<uint32_t>(value));
}

/// Writes @p value to 8 bytes at @p bytes.
inline void
StoreBe64(uint8_t* bytes, uint64_t value)
{
    StoreBe32(bytes, static_cast<uint32_t>(value >> 32));
    StoreBe32(bytes + 4, static_cast<uint32_t>(value));
}

} // namespace ns3::innet

#endif // INNET_NET_BYTES_H

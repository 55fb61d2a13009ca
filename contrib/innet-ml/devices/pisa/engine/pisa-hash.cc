// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-hash.h"

#include <array>

namespace ns3::innet::pisa
{
namespace
{

/// A CRC that takes each byte's least significant bit first. Boost's takes twice as long on a
/// 5-tuple.
template <uint32_t POLYNOMIAL>
uint32_t
ReflectedCrc(uint32_t crc, const uint8_t* bytes, size_t size)
{
    static constexpr auto TABLE = [] {
        std::array<uint32_t, 256> table{};
        for (uint32_t i = 0; i < table.size(); ++i)
        {
            table[i] = i;
            for (int bit = 0; bit < 8; ++bit)
            {
                table[i] = table[i] >> 1 ^ ((table[i] & 1) != 0 ? POLYNOMIAL : 0);
            }
        }
        return table;
    }();
    for (size_t i = 0; i < size; ++i)
    {
        crc = crc >> 8 ^ TABLE[(crc ^ bytes[i]) & 0xff];
    }
    return crc;
}

uint16_t
CcittCrc(const uint8_t* bytes, size_t size)
{
    uint32_t crc = 0xffff;
    for (size_t i = 0; i < size; ++i)
    {
        crc ^= uint32_t{bytes[i]} << 8;
        for (int bit = 0; bit < 8; ++bit)
        {
            crc = crc << 1 ^ ((crc & 0x8000) != 0 ? 0x1021 : 0);
        }
    }
    return static_cast<uint16_t>(crc);
}

} // namespace

uint64_t
HashBytes(HashAlgorithm algorithm, const uint8_t* bytes, size_t size)
{
    uint64_t result = 0;
    switch (algorithm)
    {
    case HashAlgorithm::CRC16:
        return ReflectedCrc<0xa001>(0, bytes, size);
    case HashAlgorithm::CRC32:
        return ~ReflectedCrc<0xedb88320>(0xffffffff, bytes, size);
    case HashAlgorithm::CRC_CCITT:
        return CcittCrc(bytes, size);
    case HashAlgorithm::CSUM16:
        for (size_t i = 0; i < size; ++i)
        {
            result += uint64_t{bytes[i]} << (i % 2 * 8);
        }
        return FinishChecksum(result);
    case HashAlgorithm::XOR16:
        for (size_t i = 0; i < size; ++i)
        {
            result ^= uint64_t{bytes[i]} << (8 - i % 2 * 8);
        }
        return result;
    default:
        for (size_t i = 0; i < size && i < 8; ++i)
        {
            result = result << 8 | bytes[i];
        }
        return result;
    }
}

} // namespace ns3::innet::pisa

// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-tofino-units.h"

#include "pisa-machine.h"

#include <algorithm>

namespace ns3::innet::pisa
{
namespace
{

uint64_t
ReverseBits(uint64_t bits, uint32_t width)
{
    uint64_t reversed = 0;
    for (uint32_t i = 0; i < width; ++i)
    {
        reversed = reversed << 1 | (bits >> i & 1);
    }
    return reversed;
}

/// The output function of Steele, Lea and Flood's SplitMix64.
uint64_t
Scramble(uint64_t number)
{
    number *= 0x9e3779b97f4a7c15;
    number = (number ^ number >> 30) * 0xbf58476d1ce4e5b9;
    number = (number ^ number >> 27) * 0x94d049bb133111eb;
    return number ^ number >> 31;
}

} // namespace

UnitHasher::UnitHasher(const HashUnit& unit, uint32_t inputBits, uint32_t resultBits)
    : m_unit(unit),
      m_inputBits(inputBits),
      m_resultBits(resultBits)
{
    // A reversed remainder lies at the low end of its word, and another at the high end.
    const auto place = [&](uint64_t bits) {
        return unit.reversed ? ReverseBits(bits, unit.width) : bits << (64 - unit.width);
    };
    // The chip's compiler keeps a polynomial without its lowest term, which it takes to be there.
    const uint64_t polynomial = place(unit.polynomial.Word() | 1);
    m_first = place(unit.init.Word());
    m_last = place(unit.finalXor.Word());
    for (uint64_t byte = 0; byte < m_table.size(); ++byte)
    {
        uint64_t rest = unit.reversed ? byte : byte << 56;
        for (int bit = 0; bit < 8; ++bit)
        {
            const bool divides = (unit.reversed ? rest & 1 : rest >> 63) != 0;
            rest = (unit.reversed ? rest >> 1 : rest << 1) ^ (divides ? polynomial : 0);
        }
        m_table[byte] = rest;
    }
}

void
UnitHasher::Run(const uint8_t* input, uint8_t* result) const
{
    const uint32_t width = m_unit.width;
    const uint32_t bytes = (m_inputBits + 7) / 8;
    std::memset(result, 0, BytesOf(m_resultBits));
    if (m_unit.kind == HashKind::IDENTITY)
    {
        const uint32_t taken = std::min(m_inputBits, m_resultBits);
        return ReadWideBits(input, uint64_t{8} * bytes - taken, taken, result);
    }
    uint64_t value = m_unit.kind == HashKind::CRC   ? Crc(input, bytes)
                     : m_unit.kind == HashKind::XOR ? Xor(input)
                                                    : 0;
    value >>= m_unit.msb && m_resultBits < width ? width - m_resultBits : 0;
    for (uint32_t low = 0; low < m_resultBits; low += 64)
    {
        uint64_t word = low == 0 ? value : 0;
        if (m_unit.kind == HashKind::RANDOM)
        {
            word = Random(input, low / 64);
        }
        else if (m_unit.extended && m_resultBits > width)
        {
            word = value >> low % width;
            for (uint32_t at = width - low % width; at < 64; at += width)
            {
                word |= value << at;
            }
        }
        Put(result + low / 8, word & LowMask(m_resultBits - low));
    }
}

uint64_t
UnitHasher::Crc(const uint8_t* bytes, size_t size) const
{
    uint64_t rest = m_first;
    for (size_t i = 0; i < size; ++i)
    {
        rest = m_unit.reversed ? rest >> 8 ^ m_table[(rest ^ bytes[i]) & 0xff]
                               : rest << 8 ^ m_table[rest >> 56 ^ bytes[i]];
    }
    return (rest ^ m_last) >> (m_unit.reversed ? 0 : 64 - m_unit.width);
}

uint64_t
UnitHasher::Xor(const uint8_t* input) const
{
    uint64_t sum = 0;
    for (uint32_t done = 0; done < m_inputBits; done += m_unit.width)
    {
        const uint32_t taken = std::min(m_unit.width, m_inputBits - done);
        sum ^= ReadBits(input, GetPadding() + done, taken) << (m_unit.width - taken);
    }
    return sum;
}

uint64_t
UnitHasher::Random(const uint8_t* input, uint32_t word) const
{
    const uint64_t seed = Scramble(m_unit.polynomial.Word() + (uint64_t{word + 1} << 32));
    uint64_t sum = Scramble(seed);
    for (uint32_t bit = 0; bit < m_inputBits; ++bit)
    {
        sum ^= ReadBits(input, GetPadding() + bit, 1) != 0 ? Scramble(seed + bit + 1) : 0;
    }
    return sum;
}

uint64_t
RunMathUnit(const MathUnit& unit, uint64_t value)
{
    // The value is taken to be eighths / 8 * 2^exponent.
    int exponent = value == 0 ? 0 : 63 - __builtin_clzll(value);
    uint64_t eighths = exponent >= 3 ? value >> (exponent - 3) : value << (3 - exponent);
    if (unit.shift < 0)
    {
        eighths >>= exponent % 2;
        exponent = (exponent + 1) / 2;
    }
    exponent *= (unit.shift > 0 ? 2 : 1) * (unit.invert ? -1 : 1);
    const int shift = exponent + unit.scale;
    const uint64_t entry = unit.table[eighths];
    return std::abs(shift) >= 64 ? 0 : shift >= 0 ? entry << shift : entry >> -shift;
}

} // namespace ns3::innet::pisa

// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_PISA_VALUE_H
#define INNET_PISA_VALUE_H

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ns3::innet::pisa
{

/// The widest field, constant or expression, in bits.
constexpr uint32_t MAX_WIDTH = 16384;

/// @return a word whose low @p width bits are set; all of them from 64 on
constexpr uint64_t
LowMask(uint32_t width)
{
    return width >= 64 ? ~uint64_t{0} : (uint64_t{1} << width) - 1;
}

/// @return the 64-bit words that hold @p width bits
constexpr uint32_t
WordsOf(uint32_t width)
{
    return (width + 63) / 64;
}

/// A bit pattern of any length: a constant, a key or an argument. It has no width or sign itself.
class Value
{
  public:
    /// A pattern of up to 64 bits. Use FromSigned() for a negative number.
    Value(uint64_t bits = 0); // NOLINT(google-explicit-constructor)

    /// @return the two's complement of @p number in @p width bits
    static Value FromSigned(int64_t number, uint32_t width);
    /// @return the pattern of @p words, least significant first
    static Value FromWords(const std::vector<uint64_t>& words);
    /// @return the pattern of @p size bytes in network order
    static Value FromBytes(const uint8_t* bytes, size_t size);
    /// @return @p width one bits
    static Value Ones(uint32_t width);
    /// @return the number in @p text (decimal, 0x, 0b, or an IPv4, IPv6 or MAC address), if any
    static std::optional<Value> Parse(std::string_view text);

    /// @return bits 64 * @p index and up; zero past the end
    uint64_t Word(size_t index = 0) const;
    /// @return the position of the highest set bit plus one; 0 for zero
    uint32_t BitLength() const;
    /// @return the @p width bits from bit @p low up
    Value Slice(uint32_t low, uint32_t width) const;
    /// @return the two's complement of this pattern in @p width bits
    Value Negated(uint32_t width) const;
    /// @return "0x" and the fewest hexadecimal digits
    std::string ToHex() const;
    /// @return decimal up to 16 bits, else ToHex()
    std::string ToString() const;

    /// @return whether the patterns are the same
    bool operator==(const Value& other) const;
    /// @return whether the patterns differ
    bool operator!=(const Value& other) const;
    /// @return whether this is the smaller unsigned number
    bool operator<(const Value& other) const;

  private:
    uint64_t m_low;               ///< bits 0 to 63
    std::vector<uint64_t> m_high; ///< the rest, least significant first, with no zero on top
};

} // namespace ns3::innet::pisa

#endif // INNET_PISA_VALUE_H

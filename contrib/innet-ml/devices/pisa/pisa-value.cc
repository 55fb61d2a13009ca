// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-value.h"

#include <algorithm>
#include <arpa/inet.h>
#include <array>

namespace ns3::innet::pisa
{
namespace
{

/// @return the value of a hexadecimal digit, or 16
uint32_t
DigitValue(char c)
{
    if (c >= '0' && c <= '9')
    {
        return c - '0';
    }
    const int lower = c | 0x20;
    return lower >= 'a' && lower <= 'f' ? lower - 'a' + 10 : 16;
}

std::optional<Value>
ParseDigits(std::string_view digits, uint32_t base)
{
    if (digits.empty() || digits.size() > MAX_WIDTH)
    {
        return std::nullopt;
    }
    std::vector<uint64_t> words;
    for (const char c : digits)
    {
        uint64_t carry = DigitValue(c);
        if (carry >= base)
        {
            return std::nullopt;
        }
        for (uint64_t& word : words)
        {
            const uint64_t low = (word & LowMask(32)) * base + carry;
            const uint64_t high = (word >> 32) * base + (low >> 32);
            word = high << 32 | (low & LowMask(32));
            carry = high >> 32;
        }
        if (carry != 0)
        {
            words.push_back(carry);
        }
    }
    return Value::FromWords(words);
}

std::optional<Value>
ParseMac(std::string_view text)
{
    uint64_t mac = 0;
    for (int i = 0; i < 6; ++i)
    {
        const size_t end = i < 5 ? text.find(':') : text.size();
        const auto byte = end <= 2 ? ParseDigits(text.substr(0, end), 16) : std::nullopt;
        if (!byte)
        {
            return std::nullopt;
        }
        mac = mac << 8 | byte->Word();
        text.remove_prefix(std::min(end + 1, text.size()));
    }
    return mac;
}

std::optional<Value>
ParseIp(std::string_view text, int family, size_t bytes)
{
    std::array<uint8_t, 16> address{};
    if (inet_pton(family, std::string(text).c_str(), address.data()) != 1)
    {
        return std::nullopt;
    }
    return Value::FromBytes(address.data(), bytes);
}

} // namespace

Value::Value(uint64_t bits)
    : m_low(bits)
{
}

Value
Value::FromSigned(int64_t number, uint32_t width)
{
    const auto bits = static_cast<uint64_t>(number);
    return number < 0 ? Value(0 - bits).Negated(width) : Value(bits & LowMask(width));
}

Value
Value::FromWords(const std::vector<uint64_t>& words)
{
    size_t count = words.size();
    while (count > 0 && words[count - 1] == 0)
    {
        --count;
    }
    Value value(count > 0 ? words[0] : 0);
    for (size_t i = 1; i < count; ++i)
    {
        value.m_high.push_back(words[i]);
    }
    return value;
}

Value
Value::FromBytes(const uint8_t* bytes, size_t size)
{
    std::vector<uint64_t> words((size + 7) / 8);
    for (size_t i = 0; i < size; ++i)
    {
        words[i / 8] |= uint64_t{bytes[size - 1 - i]} << (i % 8 * 8);
    }
    return FromWords(words);
}

Value
Value::Ones(uint32_t width)
{
    return Value(1).Negated(width);
}

std::optional<Value>
Value::Parse(std::string_view text)
{
    if (text.find(':') != std::string_view::npos)
    {
        const auto mac = ParseMac(text);
        return mac ? mac : ParseIp(text, AF_INET6, 16);
    }
    if (text.find('.') != std::string_view::npos)
    {
        return ParseIp(text, AF_INET, 4);
    }
    const int letter = text.size() > 2 && text[0] == '0' ? text[1] | 0x20 : 0;
    if (letter == 'x' || letter == 'b')
    {
        return ParseDigits(text.substr(2), letter == 'x' ? 16 : 2);
    }
    return ParseDigits(text, 10);
}

uint64_t
Value::Word(size_t index) const
{
    if (index == 0)
    {
        return m_low;
    }
    return index <= m_high.size() ? m_high[index - 1] : 0;
}

uint32_t
Value::BitLength() const
{
    const uint64_t top = Word(m_high.size());
    return top == 0 ? 0 : 64 * (m_high.size() + 1) - __builtin_clzll(top);
}

Value
Value::Slice(uint32_t low, uint32_t width) const
{
    const uint32_t shift = low % 64;
    const auto word = [&](size_t i) {
        const uint64_t above = shift == 0 ? 0 : Word(low / 64 + i + 1) << (64 - shift);
        return (Word(low / 64 + i) >> shift | above) & LowMask(width - 64 * i);
    };
    if (width <= 64)
    {
        return word(0);
    }
    std::vector<uint64_t> words(WordsOf(width));
    for (size_t i = 0; i < words.size(); ++i)
    {
        words[i] = word(i);
    }
    return FromWords(words);
}

Value
Value::Negated(uint32_t width) const
{
    if (width <= 64)
    {
        return (0 - m_low) & LowMask(width);
    }
    std::vector<uint64_t> words(WordsOf(width));
    uint64_t carry = 1;
    for (size_t i = 0; i < words.size(); ++i)
    {
        words[i] = (~Word(i) + carry) & LowMask(width - 64 * i);
        carry = Word(i) == 0 ? carry : 0;
    }
    return FromWords(words);
}

std::string
Value::ToHex() const
{
    std::string text = "0x";
    for (uint32_t digit = std::max(1U, (BitLength() + 3) / 4); digit-- > 0;)
    {
        text += "0123456789abcdef"[Word(digit / 16) >> (digit % 16 * 4) & 15];
    }
    return text;
}

std::string
Value::ToString() const
{
    return BitLength() <= 16 ? std::to_string(m_low) : ToHex();
}

bool
Value::operator==(const Value& other) const
{
    return m_low == other.m_low && m_high == other.m_high;
}

bool
Value::operator!=(const Value& other) const
{
    return !(*this == other);
}

bool
Value::operator<(const Value& other) const
{
    for (size_t i = std::max(m_high.size(), other.m_high.size()); i > 0; --i)
    {
        if (Word(i) != other.Word(i))
        {
            return Word(i) < other.Word(i);
        }
    }
    return m_low < other.m_low;
}

} // namespace ns3::innet::pisa

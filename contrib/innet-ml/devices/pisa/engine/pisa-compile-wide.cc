// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-compiler.h"

#include <algorithm>
#include <array>

namespace ns3::innet::pisa
{
namespace
{

/// A number of more than 64 bits, on the stack: a packet allocates nothing.
class Wide
{
  public:
    /// Reads @p operand, zero-extended to @p words.
    Wide(const Operand& operand, const uint8_t* memory, uint32_t words)
        : Wide(words)
    {
        std::memcpy(m_words.data(), memory + operand.at, BytesOf(operand.type));
    }

    /// Zero.
    explicit Wide(uint32_t words)
        : m_size(words)
    {
        std::fill_n(m_words.begin(), words, 0);
    }

    /// Writes the low bits to @p operand.
    void Write(const Operand& operand, uint8_t* memory) const
    {
        for (uint32_t i = 0; i < WordsOf(operand.type.width); ++i)
        {
            Put(memory + operand.at + size_t{8} * i,
                m_words[i] & LowMask(operand.type.width - 64 * i));
        }
    }

    bool Bit(uint32_t bit) const
    {
        return (m_words[bit / 64] >> (bit % 64) & 1) != 0;
    }

    uint64_t Low() const
    {
        return m_words[0];
    }

    void FlipBit(uint32_t bit)
    {
        m_words[bit / 64] ^= uint64_t{1} << (bit % 64);
    }

    /// Flips the bits below @p width.
    void Flip(uint32_t width)
    {
        for (uint32_t i = 0; i < WordsOf(width); ++i)
        {
            m_words[i] ^= LowMask(width - 64 * i);
        }
    }

    /// @return -1, 0 or 1, as unsigned numbers
    int Compare(const Wide& other) const
    {
        for (uint32_t i = m_size; i-- > 0;)
        {
            if (m_words[i] != other.m_words[i])
            {
                return m_words[i] < other.m_words[i] ? -1 : 1;
            }
        }
        return 0;
    }

    void Add(const Wide& other, bool subtract)
    {
        uint64_t carry = subtract ? 1 : 0;
        for (uint32_t i = 0; i < m_size; ++i)
        {
            const uint64_t sum = m_words[i] + (subtract ? ~other.m_words[i] : other.m_words[i]);
            const bool wrapped = sum < m_words[i];
            m_words[i] = sum + carry;
            carry = wrapped || m_words[i] < sum ? 1 : 0;
        }
    }

    void Bitwise(Op op, const Wide& other)
    {
        for (uint32_t i = 0; i < m_size; ++i)
        {
            const uint64_t a = m_words[i];
            const uint64_t b = other.m_words[i];
            m_words[i] = op == Op::BIT_AND ? a & b : (a ^ b) | (op == Op::BIT_OR ? a : 0);
        }
    }

    void Shift(uint64_t count, bool left)
    {
        const auto distance =
            static_cast<int64_t>(std::min<uint64_t>(count, uint64_t{64} * m_size));
        for (uint32_t k = 0; k < m_size; ++k)
        {
            const uint32_t i = left ? m_size - 1 - k : k;
            m_words[i] = WordFrom(int64_t{64} * i + (left ? -distance : distance));
        }
    }

    void Multiply(const Wide& other, uint32_t width)
    {
        Wide product(m_size);
        for (uint32_t bit = 0; bit < width; ++bit, Shift(1, true))
        {
            if (other.Bit(bit))
            {
                product.Add(*this, false);
            }
        }
        std::copy_n(product.m_words.begin(), m_size, m_words.begin());
    }

  private:
    /// @return the 64 bits from @p bit up; there are zeros beyond both ends
    uint64_t WordFrom(int64_t bit) const
    {
        const auto word = [&](int64_t i) { return i >= 0 && i < m_size ? m_words[i] : 0; };
        const int64_t shift = bit & 63;
        const int64_t index = (bit - shift) / 64;
        return word(index) >> shift | (shift == 0 ? 0 : word(index + 1) << (64 - shift));
    }

    std::array<uint64_t, WordsOf(MAX_WIDTH) + 1> m_words; ///< least significant first
    uint32_t m_size;                                      ///< those in use
};

bool
Holds(Op op, int order)
{
    switch (op)
    {
    case Op::EQUAL:
        return order == 0;
    case Op::NOT_EQUAL:
        return order != 0;
    case Op::LESS:
    case Op::MINIMUM:
        return order < 0;
    case Op::LESS_EQUAL:
        return order <= 0;
    case Op::GREATER_EQUAL:
        return order >= 0;
    default:
        return order > 0;
    }
}

/// @return the order of @p a and @p b, both of @p type
int
Order(const Wide& a, const Wide& b, const Type& type)
{
    const uint32_t top = type.width - 1;
    return type.isSigned && a.Bit(top) != b.Bit(top) ? -a.Compare(b) : a.Compare(b);
}

void
Saturate(Wide& a, const Wide& b, const Type& type, bool subtract)
{
    const uint32_t top = type.width - 1;
    const bool wasNegative = a.Bit(top);
    a.Add(b, subtract);
    // An unsigned result shows its carry or borrow in the spare bit above it.
    const bool overflow = type.isSigned
                              ? (b.Bit(top) != subtract) == wasNegative && a.Bit(top) != wasNegative
                              : a.Bit(type.width);
    if (overflow)
    {
        a.Bitwise(Op::BIT_XOR, a);
        if (type.isSigned ? !wasNegative : !subtract)
        {
            a.Flip(type.width);
        }
        if (type.isSigned)
        {
            a.FlipBit(top);
        }
    }
}

/// Leaves the result in @p a, which has @p type.
void
Apply(Op op, Wide& a, const Wide& b, const Type& type)
{
    switch (op)
    {
    case Op::ADD:
    case Op::SUBTRACT:
        return a.Add(b, op == Op::SUBTRACT);
    case Op::MULTIPLY:
        return a.Multiply(b, type.width);
    case Op::SATURATING_ADD:
    case Op::SATURATING_SUBTRACT:
        return Saturate(a, b, type, op == Op::SATURATING_SUBTRACT);
    case Op::BIT_AND:
    case Op::BIT_OR:
    case Op::BIT_XOR:
        return a.Bitwise(op, b);
    case Op::SHIFT_LEFT:
    case Op::SHIFT_RIGHT: {
        const bool fill = op == Op::SHIFT_RIGHT && type.isSigned && a.Bit(type.width - 1);
        a.Flip(fill ? type.width : 0);
        a.Shift(b.Low(), op == Op::SHIFT_LEFT);
        return a.Flip(fill ? type.width : 0);
    }
    default:
        const bool holds = Holds(op, Order(a, b, type));
        if (IsCondition(op) || !holds)
        {
            a.Bitwise(Op::BIT_XOR, a);
            IsCondition(op) ? a.Flip(holds ? 1 : 0) : a.Bitwise(Op::BIT_OR, b);
        }
    }
}

} // namespace

Operand
Compiler::ComputeWide(Op op, const Type& result, const Operand& a, const Operand& b)
{
    const Operand to = Temporary(result);
    const uint32_t words = WordsOf(std::max({result.width, a.type.width, b.type.width}) + 1);
    Emit([=](uint8_t* memory, Machine& /* machine */) {
        Wide value(a, memory, words);
        Apply(op, value, Wide(b, memory, words), a.type);
        value.Write(to, memory);
        return false;
    });
    return to;
}

} // namespace ns3::innet::pisa

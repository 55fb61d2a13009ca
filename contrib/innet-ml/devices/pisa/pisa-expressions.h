// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_PISA_EXPRESSIONS_H
#define INNET_PISA_EXPRESSIONS_H

/**
 * @file
 * Expressions written with C++ operators: `ipv4["ttl"] - 1`, `count == 0 && !duplicate`.
 *
 * A C++ integer takes the type of the other operand and must fit it. The narrower of two operands
 * is widened; narrowing, or mixing signed with unsigned, needs a Cast(). A scalar beside a
 * lane-wide operand is repeated in each lane. A mistake throws InputError. Note that `a == b`
 * builds an expression; SameExpr() compares two.
 */

#include "pisa-program.h"

#include <type_traits>
#include <utility>

namespace ns3::innet::pisa
{

/// An operand: an expression, or a C++ integer that has no width yet.
class Term
{
  public:
    /// An expression.
    Term(Expr expr) // NOLINT(google-explicit-constructor)
        : m_expr(std::move(expr))
    {
    }

    /// An integer.
    template <typename T, typename = std::enable_if_t<std::is_integral_v<T>>>
    Term(T number) // NOLINT(google-explicit-constructor)
    {
        m_expr.type.isSigned = std::is_signed_v<T> && static_cast<int64_t>(number) < 0;
        m_expr.value = static_cast<uint64_t>(number);
    }

    /// @return whether this is an integer with no width
    bool IsLiteral() const;
    /// @return the expression; an integer gets 32 bits, or 64 if it needs them
    Expr Get() const;
    /// @return this with the width and sign of @p type; throws, naming @p use, if that loses bits
    Expr As(const Type& type, const std::string& use) const;

  private:
    Expr m_expr; ///< an integer is a constant of width 0, signed if negative
};

/// @return the type int<width>
Type Signed(uint32_t width);
/// @return @p count lanes of @p type
Type Lanes(uint32_t count, Type type);

/// @return @p value, which must fit, as a constant of @p type
Expr Constant(const Value& value, Type type);
/// @return a field of the standard metadata: `Standard(EGRESS_SPEC)`
Expr Standard(StandardField field);
/// @return lanes @p first to @p first + @p count - 1 of a lane-wide field
Expr LaneRange(const Expr& field, uint32_t first, uint32_t count);
/// @return one lane of a lane-wide field, as a scalar
Expr Lane(const Expr& field, uint32_t lane);
/// @return in the parser, the @p width bits that start @p offset bits ahead
Expr Lookahead(uint32_t width, uint32_t offset = 0);

/// @return @p value cut, or extended by its own sign, to the width and sign of @p type
Expr Cast(const Term& value, Type type);
/// @return bits @p high down to @p low of @p value, as P4's value[high:low]
Expr Slice(const Expr& value, uint32_t high, uint32_t low);
/// @return the bits of @p high above those of @p low
Expr Concatenate(const Expr& high, const Expr& low);
/// @return @p ifTrue where @p condition holds, else @p ifFalse
Expr Select(const Expr& condition, const Term& ifTrue, const Term& ifFalse);
/// @return the low @p width bits of a hash of @p inputs
Expr HashOf(HashAlgorithm algorithm, uint32_t width, std::vector<Expr> inputs);
/// @return a number of @p width bits, uniform from @p low to @p high inclusive
Expr Random(uint32_t width, const Term& low, const Term& high);
/// @return the two-operand operation @p op, from Op::ADD to Op::LOGICAL_OR
Expr Binary(Op op, const Term& a, const Term& b);

/// @name Two-operand operations; see Op
/// @{
Expr Minimum(const Term& a, const Term& b);
Expr Maximum(const Term& a, const Term& b);
Expr SaturatingAdd(const Term& a, const Term& b);
Expr SaturatingSubtract(const Term& a, const Term& b);
Expr operator+(const Term& a, const Term& b);
Expr operator-(const Term& a, const Term& b);
Expr operator*(const Term& a, const Term& b);
Expr operator/(const Term& a, const Term& b);
Expr operator%(const Term& a, const Term& b);
Expr operator&(const Term& a, const Term& b);
Expr operator|(const Term& a, const Term& b);
Expr operator^(const Term& a, const Term& b);
Expr operator<<(const Term& a, const Term& b);
Expr operator>>(const Term& a, const Term& b);
Expr operator==(const Term& a, const Term& b);
Expr operator!=(const Term& a, const Term& b);
Expr operator<(const Term& a, const Term& b);
Expr operator<=(const Term& a, const Term& b);
Expr operator>(const Term& a, const Term& b);
Expr operator>=(const Term& a, const Term& b);
Expr operator&&(const Term& a, const Term& b);
Expr operator||(const Term& a, const Term& b);
/// @}

/// @return @p a with each bit flipped
Expr operator~(const Expr& a);
/// @return 0 - @p a
Expr operator-(const Expr& a);
/// @return whether the 1-bit @p a is 0
Expr operator!(const Expr& a);

} // namespace ns3::innet::pisa

#endif // INNET_PISA_EXPRESSIONS_H

// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_PISA_EXACT_ARITHMETIC_H
#define INNET_PISA_EXACT_ARITHMETIC_H

/**
 * @file
 * BMv2 computes on unbounded integers, and p4c writes P4's wrapping into the JSON as masks. These
 * functions build an expression wide enough to hold the exact value; Narrow() then pushes each mask
 * down to the operands, which gives the P4 program's own widths back: `(a + b) & 0xffff` becomes a
 * 16-bit addition.
 */

#include "ns3/pisa-program.h"

#include <optional>

namespace ns3::innet::pisa
{

/// @return the number in @p text, which may be negative, in the narrowest type that holds it
std::optional<Expr> ExactConstant(std::string_view text);
/// @return the exact result of a two-operand @p op on exact operands
Expr ExactBinary(Op op, const Expr& a, const Expr& b);
/// @return -1 - @p a
Expr ExactComplement(const Expr& a);
/// @return @p a or @p b, in a type that holds both
Expr ExactSelect(const Expr& condition, const Expr& a, const Expr& b);
/// @return whether @p a is not zero
Expr NonZero(const Expr& a);
/// @return @p a modulo 2 to the width of @p type
Expr Narrow(const Expr& a, const Type& type);
/// @return the value of @p type that is nearest to @p a
Expr Clamp(const Expr& a, const Type& type);
/// @return @p a as an unsigned number of at most 64 bits; what does not fit becomes very large
Expr AsCount(const Expr& a);
/// Gives an assignment back the `f[high:low] = x` and `x ++ y` that p4c spells as masks and shifts.
void RestoreWiring(Expr& target, Expr& value);

} // namespace ns3::innet::pisa

#endif // INNET_PISA_EXACT_ARITHMETIC_H

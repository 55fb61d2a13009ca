// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_SOURCE_FOLD_H
#define INNET_SOURCE_FOLD_H

/**
 * @file
 * Expressions with their constants folded. P4's `int`, which has no width, is held as a signed
 * constant of just enough bits.
 */

#include "ns3/pisa-program.h"

#include <optional>

namespace ns3::innet::pisa::source
{

/// @return the `int` in @p text (decimal, 0x, 0o, 0d or 0b, with underscores), if it is one
std::optional<Expr> ReadInteger(std::string_view text);
/// @return the `int` with the value of @p constant
Expr ToInteger(const Expr& constant);
/// @return the value of @p expr, if it is a constant from 0 to 2^64 - 1
std::optional<uint64_t> ToCount(const Expr& expr);
/// @return whether @p expr is a constant below zero
bool IsNegative(const Expr& expr);
/// @return the exact result on two `int`s, unless it has more than MAX_WIDTH bits
std::optional<Expr> FoldIntegers(Op op, const Expr& a, const Expr& b);

/// @return @p expr, whose operands are simplified already, as p4c's strength reduction leaves it
Expr Simplify(Expr expr);
/// @return the simplified operation on two operands, of which the first has the type of the result
Expr Combine(Op op, Expr a, Expr b);
/// @return the simplified @p op (BIT_NOT or LOGICAL_NOT) of @p a
Expr Invert(Op op, Expr a);
/// @return @p a cut, or extended by its own sign
Expr Resize(Expr a, const Type& type);
/// @return the @p width bits of @p a from bit @p low up
Expr TakeBits(Expr a, uint32_t low, uint32_t width);
/// @return @p condition ? @p a : @p b
Expr Choose(Expr condition, Expr a, Expr b);
/// @return @p op over all of @p terms, which are not none, as a tree of least depth
Expr CombineAll(Op op, std::vector<Expr> terms);
/// @return whether reading @p expr twice costs nothing: it is a constant, or bits that are stored
bool IsPlain(const Expr& expr);

} // namespace ns3::innet::pisa::source

#endif // INNET_SOURCE_FOLD_H

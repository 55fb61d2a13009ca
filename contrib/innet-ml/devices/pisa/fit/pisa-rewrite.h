// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_PISA_REWRITE_H
#define INNET_PISA_REWRITE_H

/**
 * @file
 * What the passes over a program have in common: walking it and changing it.
 */

#include "ns3/pisa-reachable.h"

#include <optional>

namespace ns3::innet::pisa
{

/// Takes a statement, which it may move from, and appends what replaces it to the block.
using Expansion = std::function<void(Statement& statement, Block& out)>;

/// Replaces each statement of @p block and of its branches, inner ones first.
void ExpandStatements(Block& block, const Expansion& expand);

/// Likewise in both controls and in all actions. @p expand must add no action.
void ExpandControls(Program& program, const Expansion& expand);

/// Likewise in ingress and its actions. One that egress runs too is first copied for ingress.
void ExpandIngress(Program& program, const Expansion& expand);

/// Gives @p table copies of its actions, in place of those that it shares with others.
void CopyActions(Program& program, Id table);

/// Calls @p change on @p expr and on all expressions inside it, operands first.
void RewriteExpr(Expr& expr, const std::function<void(Expr&)>& change);

/// Calls @p change on the root of each expression in @p block and its branches.
void ForEachRoot(Block& block, const std::function<void(Expr&)>& change);

/// Calls @p change on the root of each expression in @p program.
void ForEachRoot(Program& program, const std::function<void(Expr&)>& change);

/// @return the register that @p statement itself accesses, or NONE
Id RegisterOf(const Program& program, const Statement& statement);

/// @return "register r", "counter c" or "meter m", if @p statement itself uses one; else nothing
std::string DescribeMemory(const Program& program, const Statement& statement);

/// Replaces @p expr by its own operand number @p operand.
void BecomeOperand(Expr& expr, size_t operand);

/// @return a new metadata field whose name begins with @p stem
Expr AddTemporary(Program& program, const std::string& stem, Type type);

/// @return an expression with these members, unchecked
Expr MakeExpr(Op op, Type type, std::vector<Expr> args = {}, Id id = 0);

/// @return a constant, unchecked
Expr MakeConstant(const Value& value, Type type);

/// @return target = value, unchecked
Statement MakeAssign(Expr target, Expr value, const SourceLocation& source);

/// @return a branch, unchecked
Statement MakeIf(Expr condition, Block then, Block otherwise, const SourceLocation& source);

/// @return whether @p op occurs in @p expr
bool Contains(const Expr& expr, Op op);

/// @return @p expr without the casts and slices around it
const Expr& Unwrap(const Expr& expr);

/// @return whether @p expr needs no ALU: it only picks and joins the bits of fields and constants
bool IsWiring(const Expr& expr);

/// @return whether @p constant is from -8 to 7, and so can be part of an instruction
bool IsSmallConstant(const Expr& constant);

/// @return n, if @p expr is the constant 2 to the n
std::optional<uint32_t> ExactLog2(const Expr& expr);

/// Adds @p expr to @p set unless the same tree is there.
void AddDistinct(std::vector<Expr>& set, const Expr& expr);

} // namespace ns3::innet::pisa

#endif // INNET_PISA_REWRITE_H

// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_PISA_MIDEND_H
#define INNET_PISA_MIDEND_H

/**
 * @file
 * What p4c does to a program before it places tables, as far as that changes what depends on what.
 * The result is for placing only: it need not be valid, and is never run or printed.
 */

#include "pisa-sides.h"

namespace ns3::innet::pisa
{

/// What the `id` of an assignment says after SplitJoins; 0 if it is whole.
enum JoinPart : Id
{
    FIRST_PART = 1, ///< with those that follow, it writes all of its field
    LATER_PART      ///< one of those
};

/// @return whether @p call, of a register or a meter, was written as an operand inside @p next
bool IsOperandOf(const Program& program, const Statement& call, const Statement& next);

/// @return whether a hash unit can compute @p expr: each bit is an exclusive or of its inputs' bits
bool IsLinear(const Expr& expr);

/// Where one branch of a condition ends in `exit`, moves what follows into the other.
void MoveBehindExits(Program& program);

/// In the controls, turns an assignment that joins or widens into one for each part.
void SplitJoins(Program& program);

/// Makes a hash of each value that an `@in_hash` block assigns.
void RouteThroughHashes(Program& program);

/// Drops empty conditions and, if the source's variables @p areLocal still, those that none reads.
void DropDeadVariables(Program& program, bool areLocal);

/// Ends the control of @p side with a table for each checksum that is updated under a condition.
void AddChecksumChoices(Program& program, const Side& side);

/// In the controls, computes beforehand a hash that a condition tests, and a sum that a hash takes.
void SeparateHashes(Program& program);

/**
 * Puts what was assigned to a field in place of its later uses in the same control or action, and
 * drops the branches that constants then decide. Keys that compute get a field of their own.
 */
void PropagateCopies(Program& program);

/**
 * Leaves only branches, tables and calls in the controls, and gives each table and call actions of
 * its own. An action that stands for bare statements has no name.
 */
void FormActions(Program& program);

/// After FormActions, drops writes that nothing reads, zeros written over zeros, and the calls
/// that are then empty. A condition stays, as it does in p4c.
void RemoveDeadCode(Program& program, const Side& side);

} // namespace ns3::innet::pisa

#endif // INNET_PISA_MIDEND_H

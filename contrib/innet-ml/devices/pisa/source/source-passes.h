// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_SOURCE_PASSES_H
#define INNET_SOURCE_PASSES_H

/**
 * @file
 * Passes that take out of a lowered program what inlining has left in it. In each, `locals` are the
 * headers that hold only variables, which nothing outside the program's code can see.
 */

#include "ns3/pisa-program.h"

#include <set>

namespace ns3::innet::pisa::source
{

/**
 * Removes the states that cannot be reached, and joins those that have no name with their
 * neighbours. Drops a SET_INVALID of a header that cannot be valid yet.
 */
void SimplifyParser(Program& program);

/**
 * A Tofino's compiler lets whichever field a deparser tests choose a digest, a mirror or a
 * resubmission. Where that is the program's own, marks the usual one as assigned.
 */
void HonourOwnSelectors(Program& program);

/// Where a variable is known to hold a constant or another field, reads that in its place.
void PropagateCopies(Program& program, const std::set<Id>& locals);

/**
 * Removes assignments to variables that are never read. Where one is read once, by the next
 * statement, its value goes there directly.
 */
void RemoveTemporaries(Program& program, const std::set<Id>& locals);

/// Removes the variables that nothing mentions, and renumbers the fields and headers.
void RemoveUnusedVariables(Program& program, const std::set<Id>& locals);

/// Calls @p visit on each outermost block of @p program.
void ForEachBlock(Program& program, const std::function<void(Block&)>& visit);
/// Calls @p visit on each statement of @p block, branches included.
void EditStatements(Block& block, const std::function<void(Statement&)>& visit);
/// Calls @p visit on each outermost expression of @p program, and says whether it is a target.
void EditExpressions(Program& program, const std::function<void(Expr&, bool)>& visit);
/// @return for each field, whether it is a variable that only statements write
std::vector<bool> FindVariables(const Program& program, const std::set<Id>& locals);

} // namespace ns3::innet::pisa::source

#endif // INNET_SOURCE_PASSES_H

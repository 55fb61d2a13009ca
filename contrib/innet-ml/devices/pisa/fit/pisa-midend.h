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

/// After FormActions, drops writes that nothing reads, zeros written over zeros, and what is then
/// empty.
void RemoveDeadCode(Program& program, const Side& side);

} // namespace ns3::innet::pisa

#endif // INNET_PISA_MIDEND_H

// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_PISA_REACHABLE_H
#define INNET_PISA_REACHABLE_H

/// @file
/// What a block of a program can run.

#include "pisa-program.h"

namespace ns3::innet::pisa
{

/// Calls @p visit on each statement of @p block, its branches, and the actions that they can run.
void ForEachReachable(const Program& program,
                      const Block& block,
                      const std::function<void(const Statement&)>& visit);

/// @return the actions that a CALL, APPLY or SWITCH can run; none for any other statement
std::vector<Id> ActionsOf(const Program& program, const Statement& statement);

/// @return whether @p statement is an APPLY or a SWITCH
bool AppliesTable(const Statement& statement);

} // namespace ns3::innet::pisa

#endif // INNET_PISA_REACHABLE_H

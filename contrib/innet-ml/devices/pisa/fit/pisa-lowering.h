// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_PISA_LOWERING_H
#define INNET_PISA_LOWERING_H

/**
 * @file
 * Passes that bring a program nearer to a chip without changing what it does. The allocator places
 * their result and the TNA printer prints it, so that both speak of the same program. All but
 * SplitLanes need a program without lanes.
 */

#include "ns3/pisa-program.h"

namespace ns3::innet::pisa
{

/// Makes each lane a field, register and statement of its own. The lanes of a register stay in
/// order.
/// @return for each register as it was, the id of its first lane
std::vector<Id> SplitLanes(Program& program);

/// Drops operations that do nothing, and turns *, / and % by powers of two into shifts and slices.
void SimplifyExpressions(Program& program);

/// Puts an action's statements in place of a table with no choice, or of a call that one stage
/// cannot run.
void InlineCalls(Program& program);

/**
 * Turns each REGISTER_READ, with the REGISTER_WRITEs that follow it, into one register action. A
 * read and a write that cannot be joined become two.
 */
void FuseRegisterAccesses(Program& program);

/// Outside the actions of tables, turns stored conditions into branches and computes indices
/// beforehand.
void ExposeOperands(Program& program);

/// Runs the last four passes, in order.
void LowerForChip(Program& program);

/// Runs @p epilogue whenever ingress ends. @return False if an action exits, which skips it.
bool AppendToIngress(Program& program, const Block& epilogue);

/// What SeparateDestinations found.
struct ChipDestinations
{
    bool dropCanBeUndone =
        false;            ///< choosing a port or a group must also clear the chip's drop bit
    bool complete = true; ///< false if an exit in an action skips what was added
};

/**
 * In v1model a multicast group overrides a port, and either undoes a drop. On a chip the three are
 * independent, so this adds the statements that keep v1model's meaning, where a path needs them.
 */
ChipDestinations SeparateDestinations(Program& program);

} // namespace ns3::innet::pisa

#endif // INNET_PISA_LOWERING_H

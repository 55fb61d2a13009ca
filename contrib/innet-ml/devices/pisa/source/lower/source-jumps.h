// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_SOURCE_JUMPS_H
#define INNET_SOURCE_JUMPS_H

#include "ns3/pisa-program.h"

#include <optional>

namespace ns3::innet::pisa::source
{

/// While a body is lowered, its jumps are EXIT statements with one of these as their `id`.
enum Jump : Id
{
    JUMP_EXIT,
    JUMP_RETURN,
    JUMP_BREAK,
    JUMP_CONTINUE
};

/// @return whether @p block has a @p jump
bool HasJump(const Block& block, Jump jump);
/// @return whether every path through @p block ends in @p jump
bool AlwaysJumps(const Block& block, Jump jump);
/// Puts @p statements before each @p jump in @p block. @return how many there are
size_t InsertBeforeJumps(Block& block, Jump jump, const Block& statements);

/**
 * Rewrites @p block so that it ends where it had a @p jump. What follows a branching statement
 * moves into its one branch that goes on. Only where several do, a flag from @p makeFlag guards it.
 * @return false if the result is nested too deep
 */
bool RemoveJumps(Block& block, Jump jump, const std::function<Expr()>& makeFlag);

} // namespace ns3::innet::pisa::source

#endif // INNET_SOURCE_JUMPS_H

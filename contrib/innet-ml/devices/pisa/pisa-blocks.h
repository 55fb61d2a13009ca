// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_PISA_BLOCKS_H
#define INNET_PISA_BLOCKS_H

/**
 * @file
 * The blocks of P4 source that have `@stage` or `@in_hash`, which guide the allocator and change no
 * packet. Each is an annotation "block" of the program. A statement in one has that annotation's
 * position, counted from 1, in its `index`, unless its kind has another use for that.
 */

#include "pisa-program.h"

namespace ns3::innet::pisa
{

/// @param stage As written, or empty. @return The number of the new block.
uint32_t AddBlockNote(Program& program, const std::string& stage, bool inHash);

/// Puts @p statement, its branches and their tables in @p block, after any blocks inside that.
/// @return How many statements these are.
uint64_t PutInBlock(Program& program, Statement& statement, uint32_t block);

/// @return the number of the innermost block around @p statement; 0 for none, NONE if it cannot say
uint32_t BlockOf(const Statement& statement);

/// @return whether @p statement is an assignment that asks for a hash unit
bool IsInHash(const Program& program, const Statement& statement);

/// @return the "stage" that the blocks around @p statement ask for, if they do
Annotations WishesOf(const Program& program, const Statement& statement);

} // namespace ns3::innet::pisa

#endif // INNET_PISA_BLOCKS_H

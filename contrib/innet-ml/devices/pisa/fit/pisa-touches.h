// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_PISA_TOUCHES_H
#define INNET_PISA_TOUCHES_H

/**
 * @file
 * What a statement reads and writes, and so which statements can run together.
 */

#include "ns3/pisa-program.h"

namespace ns3::innet::pisa
{

/// A read or a write of some bits of a scalar field, or of a header's validity.
struct Touch
{
    /// What is done with the bits.
    enum Use : uint8_t
    {
        OPERAND, ///< read by an action
        MATCH,   ///< read by a key, a condition, a hash or a stateful ALU
        WRITE,   ///< written
        IMPLIED  ///< written in v1model only: by a drop, or by making a header valid
    };

    Id field = NONE;           ///< NONE for a validity bit
    Id header = NONE;          ///< the field's, or the one whose validity this is
    Use use = OPERAND;         ///< what is done
    uint32_t low = 0;          ///< the first bit
    uint32_t high = MAX_WIDTH; ///< one past the last

    /// @return whether the bits change
    bool Writes() const
    {
        return use >= WRITE;
    }

    /// @return whether the two have a bit in common
    bool Overlaps(const Touch& other) const
    {
        return field == other.field && header == other.header && low < other.high &&
               other.low < high;
    }
};

using Touches = std::vector<Touch>; ///< In the order in which they happen.

/// Appends a touch of kind @p use for each field in @p expr.
void AddTouches(const Program& program, const Expr& expr, Touch::Use use, Touches& out);

/// @return what @p statement does, with its table's keys but without actions or branches
Touches OwnTouches(const Program& program, const Statement& statement);

/// @return what @p statement does, with its table and actions but without its branches
Touches TouchesOf(const Program& program, const Statement& statement);

/// @return what @p block does, with all its branches
Touches TouchesOf(const Program& program, const Block& block);

/// @return what the checksum updates read and write
Touches TouchesOfUpdates(const Program& program);

/// @return whether @p statement needs an addressed memory or a hash unit, of which a table has one
bool UsesExtern(const Statement& statement);

/// @return the end of the statements from @p first on that p4c runs together, as one table;
///         @p first itself for a branch, a table or a call
Block::const_iterator EndOfGroup(const Program& program,
                                 Block::const_iterator first,
                                 Block::const_iterator end);

/// @return whether one of @p touches reads @p field
bool Reads(const Touches& touches, Id field);

/// @return whether @p later reads or writes a bit that a chip writes for @p earlier
bool DependsOn(const Touches& later, const Touches& earlier);

} // namespace ns3::innet::pisa

#endif // INNET_PISA_TOUCHES_H

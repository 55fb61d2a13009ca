// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_PISA_SYMBOLS_H
#define INNET_PISA_SYMBOLS_H

#include "pisa-rewrite.h"

#include <map>

namespace ns3::innet::pisa
{

/**
 * Runs statements on symbols. It knows each field, cell half and output as an expression over the
 * values that they had at the start; a branch gives a SELECT. What it cannot follow, or what grows
 * too large, becomes an unknown.
 */
class Symbols
{
  public:
    /// Starts with every field of @p program standing for itself.
    explicit Symbols(const Program& program);

    /// Follows the accesses of register @p reg too, taking them all to be of one CELL.
    void Follow(Id reg);

    /// From now on, takes no branch for a minimum or a maximum.
    void KeepBranches();

    /// Runs @p statement and its branches.
    void Run(const Statement& statement);

    /// Runs @p block.
    void Run(const Block& block);

    /// @return the value of @p expr now
    Expr Evaluate(const Expr& expr) const;

    /// @return the fields that were written
    std::vector<Id> GetWrittenFields() const;

    /// @return whether @p expr holds an unknown
    static bool IsUnknown(const Expr& expr);

  private:
    using Place = std::pair<Op, Id>; ///< a FIELD, IS_VALID, CELL or OUTPUT

    void Write(const Expr& target, Expr value);
    void Branch(const Statement& statement);
    void Forget(const Statement& statement);

    const Program* m_program;       ///< whose statements these are
    Id m_register = NONE;           ///< the one that is followed
    bool m_keepsBranches = false;   ///< whether KeepBranches() was called
    std::map<Place, Expr> m_values; ///< of what was written
};

/// Rewrites @p expr, whose operands are simple already, as something equal and cheaper.
void SimplifyNode(Expr& expr);

/// @return an assignment in a register action that p4c takes for a second of its target, or null
const Statement* FindSecondWrite(const Block& body);

/// Adds to @p values what a tree of SELECTs chooses from, and to @p conditions what it chooses by.
void SplitChoices(const Expr& expr, std::vector<Expr>& values, std::vector<Expr>& conditions);

} // namespace ns3::innet::pisa

#endif // INNET_PISA_SYMBOLS_H

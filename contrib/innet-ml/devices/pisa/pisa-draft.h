// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_PISA_DRAFT_H
#define INNET_PISA_DRAFT_H

#include "pisa-program.h"

#include <map>

namespace ns3::innet::pisa
{

/// A program under construction, with what only Build() can settle.
struct Draft
{
    /// The ways out of one parser state, whose targets may not be declared yet.
    struct Exits
    {
        std::vector<std::string> next; ///< one for each transition so far
        std::string otherwise;         ///< empty to accept
    };

    Program program;           ///< the program so far
    std::map<Id, Exits> exits; ///< by parser state
    Id metadata = NONE;        ///< the header "meta", once it has a field
    bool hasDeparser = false;  ///< whether the order was given
};

/// Marks, in Statement::index, an IF that is only a Group() and that Build() dissolves.
constexpr uint32_t GROUP_MARK = NONE;

/// @return a statement with no branches
Statement MakeStatement(StatementKind kind,
                        Id id,
                        SourceLocation at,
                        std::vector<Expr> args = {},
                        std::vector<Expr> targets = {});

} // namespace ns3::innet::pisa

#endif // INNET_PISA_DRAFT_H

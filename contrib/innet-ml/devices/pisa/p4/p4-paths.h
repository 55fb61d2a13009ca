// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_P4_PATHS_H
#define INNET_P4_PATHS_H

/**
 * @file
 * What is known on the paths through a program: which headers are valid, and some values.
 */

#include "ns3/pisa-program.h"

#include <optional>
#include <set>
#include <tuple>

namespace ns3::innet::pisa::paths
{

/// Some bits of a field, by its id, the lowest and their number; or NONE, a header and 1: its
/// validity.
using Bits = std::tuple<Id, uint32_t, uint32_t>;

/// That some bits equal a value, or that they do not.
using Fact = std::tuple<Bits, bool, uint64_t>;

/// What holds on some paths.
struct Path
{
    std::set<Fact> facts;                ///< sorted by their bits
    const Statement* resubmit = nullptr; ///< the last, if any
    bool cloned = false;                 ///< whether a clone was asked for
    bool digested = false;               ///< likewise a digest

    /// @return the value of @p bits, if it is known
    std::optional<uint64_t> Find(const Bits& bits) const
    {
        const auto fact = facts.lower_bound({bits, true, 0});
        return fact != facts.end() && std::get<0>(*fact) == bits ? std::optional(std::get<2>(*fact))
                                                                 : std::nullopt;
    }

    /// Drops the facts about the bits that @p forgotten picks.
    template <typename Predicate>
    void Forget(const Predicate& forgotten)
    {
        for (auto fact = facts.begin(); fact != facts.end();)
        {
            fact = forgotten(std::get<0>(*fact)) ? facts.erase(fact) : std::next(fact);
        }
    }
};

using Paths = std::vector<Path>; ///< Together they cover all that can happen.

/// @return the bit that says whether @p header is valid
Bits ValidityBits(Id header);

/// @return a made-up bit, which is 1 as long as nothing has filled @p header
Bits BlankBits(Id header);

/// @return the bits that @p expr is, if it is a field, a slice of one, or a validity
std::optional<Bits> BitsOf(const Expr& expr);

/// @return the value of @p expr on @p path, if it is plain to see
std::optional<uint64_t> Evaluate(const Expr& expr, const Path& path);

/// Paths that have the same headers and did the same are one. @return Whether @p path adds a case.
bool AddPath(Paths& paths, const Path& path);

/// @return @p paths, with each of @p more added
Paths Merge(Paths paths, const Paths& more);

/// @return those of @p paths on which @p expr can be @p value, or can differ from it
Paths AssumeValue(const Paths& paths, const Expr& expr, bool equal, uint64_t value);

/// @return those of @p paths on which @p condition can hold, or can fail
Paths Assume(const Paths& paths, const Expr& condition, bool holds);

} // namespace ns3::innet::pisa::paths

#endif // INNET_P4_PATHS_H

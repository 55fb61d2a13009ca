// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_COLLECTIVE_CHECKER_H
#define INNET_COLLECTIVE_CHECKER_H

#include "collective-communicator.h"
#include "collective-values.h"

namespace ns3::innet
{

/// Gives ranks their inputs, and holds their results against the right ones.
class CollectiveChecker
{
  public:
    /// @param seed Another gives other values.
    explicit CollectiveChecker(uint64_t seed);

    /// @return A member's input. Throws CheckError for bytes that it does not have.
    Elements Read(const CollectiveCall& call, uint32_t position, uint64_t offset, uint64_t bytes);

    /**
     * Checks a piece of a result.
     * @return A hash of its place. Those of pieces that tile a range add up to that of the range.
     */
    uint64_t Check(const CollectiveCall& call,
                   const SumTolerance& tolerance,
                   uint64_t offset,
                   const Elements& data);

    /// Checks that pieces of so many @p bytes, whose hashes add up to @p hashes, were all of it.
    void CheckWhole(const CollectiveCall& call, uint64_t bytes, uint64_t hashes);

    CollectiveFindings found; ///< So far.

  private:
    void CountFault(const CollectiveCall& call, uint64_t elements, const std::string& what);

    CollectiveValues m_values; ///< Of all operations.
};

} // namespace ns3::innet

#endif // INNET_COLLECTIVE_CHECKER_H

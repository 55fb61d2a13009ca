// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_PISA_URGENCY_H
#define INNET_PISA_URGENCY_H

#include "pisa-units.h"

namespace ns3::innet::pisa
{

/// A unit that could be placed next.
struct Candidate
{
    Id unit = NONE;       ///< a table, a call, or a condition on its own
    Id gateway = NONE;    ///< the condition that shares its logical table
    uint64_t entries = 0; ///< how many of a table's go into the stage
    bool whole = true;    ///< whether those are all that are left
    bool joins = false;   ///< whether a unit that it is tied to is in the stage
    bool closes = false;  ///< whether its branches can end in the stage
};

/**
 * Says which of two candidates p4c would place first: mostly the one with the longer chain of
 * stages behind it. The order of the criteria is that of
 * backends/tofino/bf-p4c/mau/table_placement.cpp.
 */
class Urgency
{
  public:
    /// Measures the chains of @p units.
    explicit Urgency(const std::vector<Unit>& units);

    /// @return whether @p a goes before @p b, given the units that are @p done
    bool Prefers(const Candidate& a, const Candidate& b, const std::vector<bool>& done) const;

    /// From now on, lets @p unit go before all that the program itself does not put first.
    void Favour(Id unit);

    /// @return whether that was asked for @p unit
    bool IsFavoured(Id unit) const;

    /// @return the stages that the branches of @p unit take after its own
    uint32_t GetSpan(Id unit) const;

    /// @return the units that come after @p unit, each with its gap
    const std::vector<Precedence>& GetFollowers(Id unit) const;

  private:
    /// What follows one unit.
    struct Chains
    {
        std::vector<Precedence> followers; ///< directly
        bool favoured = false;             ///< whether an earlier attempt took it too late
        uint32_t tail = 0;                 ///< stages, by all that must follow it
        uint32_t dataTail = 0;             ///< stages, by what uses its results
        uint32_t span = 0;                 ///< stages, within its branches
        uint32_t dependents = 0;           ///< units that use its results
        uint32_t innerDependents = 0;      ///< and those of its branches
    };

    /// @return the longest chain that waits for the branches that @p unit is in and @p rival is not
    uint32_t Pressure(Id unit, Id rival, const std::vector<bool>& done) const;

    const std::vector<Unit>& m_units; ///< being placed
    std::vector<Chains> m_chains;     ///< by unit
};

} // namespace ns3::innet::pisa

#endif // INNET_PISA_URGENCY_H

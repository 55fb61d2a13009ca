// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-fit-passes.h"

#include <algorithm>
#include <map>

namespace ns3::innet::pisa
{
namespace
{

/// @return the power of the costliest of the branches among the units from @p first to @p end
uint64_t
CostliestBranch(const std::vector<Unit>& units, Id first, Id end)
{
    std::map<uint32_t, uint64_t> branches;
    uint64_t most = 0;
    for (Id id = first; id < end; id = units[id].end)
    {
        uint64_t& sum = branches[units[id].branch];
        sum += units[id].microwatts + CostliestBranch(units, id + 1, units[id].end);
        most = std::max(most, sum);
    }
    return most;
}

} // namespace

void
CheckPower(const std::vector<Unit>& units, Fit& fit)
{
    if (fit.target.power)
    {
        Spend(fit,
              "power.budget_uw",
              CostliestBranch(units, 0, static_cast<Id>(units.size())),
              fit.target.power->budget,
              "microwatts for the memories that one packet can make a pipe read");
    }
}

} // namespace ns3::innet::pisa

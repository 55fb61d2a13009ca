// SPDX-License-Identifier: GPL-2.0-only

#ifndef OPAL_SCHEDULE_H
#define OPAL_SCHEDULE_H

#include "opal-config.h"

namespace ns3::innet
{

/// What a task costs depends on these alone.
struct OpalTask
{
    uint32_t dims{0};     ///< Dimensions to code; 0 for the bias.
    uint32_t location{0}; ///< Where its weights lie.
};

/// @return the tasks of a policy, in policy order
std::vector<OpalTask> ListTasks(const OpalSetup& setup, const OpalTiling& tiling);

/// @return the minions of @p build that @p setup lets CoOp use
uint32_t CountMinions(const OpalBuild& build, const OpalSetup& setup);

/// @return the core of @p minion; the controller has the first context of core 0
constexpr uint32_t
GetMinionCore(uint32_t minion, uint32_t contextsPerCore)
{
    return (minion + 1) / contextsPerCore;
}

/**
 * Share @p tasks among @p minions. Their number differs by at most one, the first minions having
 * more; a scheduler only chooses which.
 * @return for each minion, the indices of its tasks in the order that it runs them
 */
std::vector<std::vector<uint32_t>> ScheduleTasks(const std::vector<OpalTask>& tasks,
                                                 uint32_t minions,
                                                 OpalScheduler scheduler,
                                                 uint32_t contextsPerCore);

} // namespace ns3::innet

#endif // OPAL_SCHEDULE_H

// SPDX-License-Identifier: GPL-2.0-only

#ifndef ALLREDUCE_PLACEMENT_H
#define ALLREDUCE_PLACEMENT_H

#include "allreduce-algorithm.h"

namespace ns3::innet
{

/**
 * Puts the jobs of @p plan on the first hosts of its network, and finds their trees.
 * @return "" if each worker reaches the others by one link to a switch. Or else, how one does not;
 * the trees then have no switches, and each path is a worker's longest.
 */
std::string PlaceJobs(AllReducePlan& plan);

} // namespace ns3::innet

#endif // ALLREDUCE_PLACEMENT_H

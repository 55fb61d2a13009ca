// SPDX-License-Identifier: GPL-2.0-only

#ifndef JOB_STALL_H
#define JOB_STALL_H

#include "ns3/workload-graph.h"

#include <functional>
#include <string>

namespace ns3::innet
{

/**
 * Follows the waits of a job in which nothing is under way, until they come round or end.
 * @param rank One that has not ended its iteration.
 * @param hasEnded Takes a rank and a node.
 * @return Which rank waits in which node for which other.
 */
std::string DescribeStall(const Workload& workload,
                          uint32_t rank,
                          const std::function<bool(uint32_t, uint32_t)>& hasEnded);

} // namespace ns3::innet

#endif // JOB_STALL_H

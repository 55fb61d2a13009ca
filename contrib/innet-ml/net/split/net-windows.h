// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_NET_WINDOWS_H
#define INNET_NET_WINDOWS_H

#include "ns3/net-device-container.h"
#include "ns3/net-topology.h"

namespace ns3::innet
{

/**
 * Joins this process's part of a network to the other Processes', until Simulator::Destroy.
 *
 * Nothing that happens in one part can reach another in less than the least delay of a link. So
 * all simulate a window of that length, from the earliest event that any has, and then exchange the
 * frames and posts that are under way.
 *
 * @param topology the plan
 * @param devices both ends of each of its links, in order
 * @param parts the process of each node
 */
void RunInWindows(const Topology& topology,
                  const NetDeviceContainer& devices,
                  const std::vector<uint32_t>& parts);

} // namespace ns3::innet

#endif // INNET_NET_WINDOWS_H

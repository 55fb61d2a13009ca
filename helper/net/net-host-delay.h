// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_NET_HOST_DELAY_H
#define INNET_NET_HOST_DELAY_H

#include "net-network.h"

/// @file
/// The time between a host's application and its wire: doorbell, PCIe and NIC. It is a delay, so
/// any number of frames may be on that way at once.

namespace ns3::innet
{

class Flags;

/// Each way: half of ib_write_lat's 1.10 us between two ConnectX-5 NICs; see
/// docs/devices/network.md.
constexpr Picoseconds DEFAULT_HOST_DELAY = 550 * NANOSECOND;

/// Declares --host-delay, with a @p help of the scenario's own if it has more to say.
void AddHostDelayFlag(Flags& flags,
                      Picoseconds& delay,
                      const std::string& help = "Between a host's program and its wire, each way");

/// Gives @p host the delay @p delay on all its links.
void SetHostDelay(const Network& network, NodeId host, Picoseconds delay);

/// @return the delay of @p host, each way, on its first link
Picoseconds GetHostDelay(const Network& network, NodeId host);

} // namespace ns3::innet

#endif // INNET_NET_HOST_DELAY_H

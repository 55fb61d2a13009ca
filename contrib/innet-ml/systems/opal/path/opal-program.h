// SPDX-License-Identifier: GPL-2.0-only

#ifndef OPAL_PROGRAM_H
#define OPAL_PROGRAM_H

#include "ns3/pisa-program.h"

namespace ns3::innet
{

class NicPacketPath;
class OpalNicAgent;

/**
 * OPaL's packet path: a bump in the wire. A packet with DSCP 3, in IPv4 or IPv6, is offered to the
 * table `agent_ports`, which hands it to the extern `opal_submit` if its port is trusted. All
 * else is forwarded by the table `wire`.
 */
pisa::Program MakeOpalProgram();

/// @return entries that join ports 0 and 1, and trust both
pisa::Entries MakeOpalEntries();

/**
 * Provide those of these externs that the program of @p path declares:
 *
 *     opal_submit()                     the packet's UDP payload goes into the IN ring
 *     opal_state(values...)             so does a state
 *     opal_reward(value, key)           or a reward
 *     opal_poll() -> (found, action, values...)    the oldest action in the OUT ring, and the
 *                                       first values of its state
 *
 * The first three may have one result: whether the ring took it. A program that polls is the only
 * reader of the OUT ring, so the agent's action callback falls silent.
 */
void BindOpalExterns(NicPacketPath& path, OpalNicAgent& agent);

} // namespace ns3::innet

#endif // OPAL_PROGRAM_H

// SPDX-License-Identifier: GPL-2.0-only

#ifndef OPAL_CAPTURE_H
#define OPAL_CAPTURE_H

#include "ns3/innet-quantity.h"
#include "ns3/rl-packet.h"

namespace ns3::innet
{

/// Write @p payloads to a pcap file, @p gap apart, in the frames that OPaL's control tool sends.
void WriteAgentCapture(const std::string& path,
                       const std::vector<AgentPayload>& payloads,
                       Picoseconds gap);

/**
 * Read the packets for an agent from a pcap file; others are skipped. One that is marked for the
 * agent, but is no whole UDP datagram, becomes an empty payload.
 * @throws InputError if the file is not a capture, or has none
 */
std::vector<AgentPayload> ReadAgentCapture(const std::string& path);

} // namespace ns3::innet

#endif // OPAL_CAPTURE_H

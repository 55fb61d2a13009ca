// SPDX-License-Identifier: GPL-2.0-only

#ifndef OPAL_CAPTURE_H
#define OPAL_CAPTURE_H

#include "ns3/innet-quantity.h"
#include "ns3/net-capture-writer.h"
#include "ns3/rl-packet.h"

namespace ns3::innet
{

/// Writes payloads for an agent to a pcap file, each in the frame that OPaL's control tool sends.
class AgentCaptureWriter
{
  public:
    /// Create the file at @p path.
    explicit AgentCaptureWriter(const std::string& path);

    /// Add @p payload, sent at @p time.
    void Write(Picoseconds time, const AgentPayload& payload);

    /// Finish the file. @throws InputError if it could not be written
    void Close();

  private:
    CaptureWriter m_file; ///< The capture.
};

/**
 * Read the packets for an agent from a pcap file; others are skipped. One that is marked for the
 * agent, but is no whole UDP datagram, becomes an empty payload.
 * @throws InputError if the file is not a capture, or has none
 */
std::vector<AgentPayload> ReadAgentCapture(const std::string& path);

} // namespace ns3::innet

#endif // OPAL_CAPTURE_H

// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_P4_REPLAY_H
#define INNET_P4_REPLAY_H

#include "ns3/net-capture.h"
#include "ns3/net-network.h"
#include "ns3/net-port.h"

namespace ns3::innet
{

class RunRecord;

/// Sends a capture's packets from the hosts of a Network. It must outlive the simulation.
class P4Replay
{
  public:
    /**
     * Schedules the first packet.
     * @param run gets the count of packets, and the progress if @p showsProgress
     * @param host sends all; or "auto" for the host with a packet's source address, else the first
     */
    P4Replay(RunRecord& run,
             const Network& network,
             const Capture& capture,
             const std::string& host,
             bool showsProgress);
    P4Replay(const P4Replay&) = delete;
    P4Replay& operator=(const P4Replay&) = delete;

  private:
    /// Schedules packet @p index, which schedules the next.
    void Schedule(std::size_t index);
    /// @return the port that sends @p frame
    FramePort& ChoosePort(const Frame& frame) const;

    RunRecord& m_run;                       ///< for the progress
    const Network& m_network;               ///< where the packets go
    const Capture& m_capture;               ///< the packets
    bool m_byAddress;                       ///< whether the host is "auto"
    bool m_showsProgress;                   ///< or else the flows do
    NodeId m_sender = 0;                    ///< of what is from no host's address
    std::map<uint32_t, NodeId> m_hostsByIp; ///< those with a link
};

} // namespace ns3::innet

#endif // INNET_P4_REPLAY_H

// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_NET_UDP_FLOWS_H
#define INNET_NET_UDP_FLOWS_H

#include "net-flow.h"

#include "ns3/event-id.h"
#include "ns3/net-endpoint.h"
#include "ns3/net-framing.h"
#include "ns3/net-headers.h"
#include "ns3/net-transmit-ring.h"

#include <set>
#include <unordered_map>

namespace ns3::innet
{

/**
 * Sends and receives UDP flows on one device of a host, by kernel bypass.
 *
 * The flows under way take turns, a packet each, as fast as the link or their own rates allow.
 * Beside other senders on the device, they share the link as one TransmitRing.
 * Nothing is sent again, so a flow that loses a packet never finishes. The receiver knows a packet
 * by its Frame::Label, which leaves the payload free and lets a flow be as short as one byte.
 */
class UdpFlowPort : public FrameReceiver
{
  public:
    /**
     * @param device the device, which may be shared with a stack and with other endpoints
     * @param host the host's id in the flows of @p log
     * @param log the flows, which must outlive this object
     * @param payloadBytes the payload of a full packet; the same at every host
     */
    UdpFlowPort(const Ptr<NetDevice>& device, NodeId host, FlowLog& log, uint32_t payloadBytes);
    ~UdpFlowPort() override;
    UdpFlowPort(const UdpFlowPort&) = delete;
    UdpFlowPort& operator=(const UdpFlowPort&) = delete;

    /// Receives the flows that are sent to UDP port @p port.
    void Listen(uint16_t port);
    /// Begins to send flow @p id, whose start time has come.
    void Start(uint32_t id, const UdpAddress& source, const UdpAddress& destination);

    void ReceiveFrame(Frame frame, uint32_t port, Picoseconds now) override;

  private:
    /// A flow that has more to send.
    struct Sender
    {
        uint32_t id = 0;        ///< in the log
        uint32_t sequence = 0;  ///< of its next packet
        uint64_t remaining = 0; ///< bytes
        UdpAddress source;      ///< for the headers
        UdpAddress destination; ///< for the headers
        Serializer pace;        ///< its own rate limit
    };

    /// The packets of a flow that have arrived: all below `next`, and a few runs beyond.
    struct Arrivals
    {
        uint32_t next = 0;                 ///< the first that is missing
        std::map<uint32_t, uint32_t> runs; ///< the first of a run, to one past its last

        /// Notes packet @p sequence. @return whether it is new
        bool Add(uint32_t sequence);
    };

    /// Sends a packet of the flow whose turn it is.
    void SendNext(Picoseconds now);
    /// Sees to it that SendNext() is called when a flow and the link are both ready.
    void ScheduleNext();

    Ptr<BypassEndpoint> m_endpoint;                    ///< on the device
    TransmitRing m_ring;                               ///< its share of the link
    NodeId m_host;                                     ///< whose flows are received
    FlowLog& m_log;                                    ///< the flows
    uint32_t m_payloadBytes;                           ///< of a full packet
    Serializer m_linkPace;                             ///< the link's rate
    Picoseconds m_linkFree = 0;                        ///< when the next packet may be queued
    std::multimap<Picoseconds, Sender> m_senders;      ///< by when each may send next
    std::optional<Picoseconds> m_wakeUp;               ///< when SendNext() is due
    EventId m_event;                                   ///< calls it
    std::set<uint16_t> m_ports;                        ///< listened to
    std::unordered_map<uint32_t, Arrivals> m_arrivals; ///< of the unfinished flows, by number
};

} // namespace ns3::innet

#endif // INNET_NET_UDP_FLOWS_H

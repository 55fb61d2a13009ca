// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_FABRIC_HOST_H
#define INNET_FABRIC_HOST_H

#include "fabric-packet.h"

#include "ns3/application.h"
#include "ns3/net-port.h"
#include "ns3/traced-callback.h"

#include <deque>
#include <map>

namespace ns3::innet
{

/// A transfer between two hosts.
struct FabricFlow
{
    uint32_t id = 0;       ///< unique in the network
    FabricFlowKey key;     ///< its ends
    Capacity demand = 0;   ///< the share of a link at which it sends: 1 to FABRIC_LINK_UNITS
    uint64_t bytes = 0;    ///< of data
    Picoseconds start = 0; ///< when it is opened
    bool scheduled = true; ///< whether it asks the controller for a path
    double pace = 0;       ///< if not 0, the rate at which it sends, in place of the rounded demand
};

/// How a transfer went.
struct FabricFlowResult
{
    uint32_t id = 0;              ///< the flow
    Picoseconds opened = 0;       ///< when the reply to its opening packet arrived
    Picoseconds ended = 0;        ///< when its last acknowledgement did, or it was given up
    bool complete = false;        ///< whether all its data was acknowledged
    uint64_t retransmissions = 0; ///< packets sent again
};

/**
 * Both ends of a simple reliable transport over UDP. A flow sends one opening packet and waits
 * for the reply, as TCP does. Then it sends at its demand, within a fixed window, which slows it
 * to its share of a congested link. Every packet is acknowledged; a timeout resends the rest.
 */
class FabricHost : public Application, public FrameReceiver
{
  public:
    /// The signature of the trace source FlowEnd.
    using ResultTracedCallback = void (*)(const FabricFlowResult& result);

    /// The signature of the trace source Rx.
    using RxTracedCallback = void (*)(const FabricHeader& header, const Frame& frame);

    /// @return the type, with the attribute PayloadBytes
    static TypeId GetTypeId();

    /**
     * Takes over a device.
     * @param device the host's only one
     * @param baseRoundTrip of the longest path, without the time to send the frames; it sets the
     *        window and the timeout
     */
    void Attach(const Ptr<NetDevice>& device, Picoseconds baseRoundTrip);

    /// Adds a flow from this host, which starts at its own time.
    void AddFlow(const FabricFlow& flow);

    void ReceiveFrame(Frame frame, uint32_t port, Picoseconds now) override;

  protected:
    void DoDispose() override;

  private:
    /// The sending end of a flow.
    struct Sender
    {
        FabricFlow flow;              ///< what is sent
        FabricFlowResult result;      ///< so far
        uint32_t packets = 0;         ///< of data
        uint32_t base = 0;            ///< the first sequence number not acknowledged
        std::deque<bool> window;      ///< for each sent from `base` on, whether it was
        Picoseconds nextSend = 0;     ///< the earliest that its rate allows
        Picoseconds lastActivity = 0; ///< from which the timeout counts
        uint32_t timeouts = 0;        ///< since the last progress
        EventId pacer;                ///< sends the next packet
        EventId timer;                ///< starts the flow, then looks for a timeout
    };

    /// Sends the next packet if the window and the rate allow it.
    void Pump(uint32_t id);

    /// Sends one packet. @return its time on the wire
    Picoseconds Transmit(Sender& sender, uint32_t sequence);

    /// Takes an acknowledgement.
    void Acknowledge(const FabricHeader& header, Picoseconds now);

    /// Resends what has waited too long, and sets the timer again.
    void CheckTimeout(uint32_t id);

    /// Reports a flow and forgets it.
    void End(Sender& sender, Picoseconds now);

    /// @return the time on the wire of a packet with @p dataBytes
    Picoseconds WireTime(uint32_t dataBytes) const;

    uint32_t m_payloadBytes = 0;                            ///< attribute
    FramePort* m_port = nullptr;                            ///< the device
    uint32_t m_window = 0;                                  ///< packets in flight, for each flow
    Picoseconds m_timeout = 0;                              ///< before back-off
    std::map<uint32_t, Sender> m_senders;                   ///< by flow id
    TracedCallback<const FabricFlowResult&> m_flowEnd;      ///< trace source
    TracedCallback<const FabricHeader&, const Frame&> m_rx; ///< trace source
};

} // namespace ns3::innet

#endif

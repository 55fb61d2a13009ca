// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_NET_ENDPOINT_H
#define INNET_NET_ENDPOINT_H

#include "net-port.h"

#include "ns3/nstime.h"
#include "ns3/object.h"

#include <deque>
#include <vector>

namespace ns3::innet
{

/**
 * A kernel-bypass (DPDK-like) queue pair on a host's device: whole frames, a processor cost for
 * each, and a receive buffer that overflows when the processor falls behind.
 *
 * It takes only the frames that it was told to accept. The others go on to the endpoints opened
 * before it and then to the node's Internet stack, so all of these can share a device.
 *
 * @code
 *   auto endpoint = CreateObject<BypassEndpoint>();
 *   endpoint->Open(device, this); // a FrameReceiver
 *   endpoint->AcceptUdpPort(48864);
 *   endpoint->Send(std::move(frame), NowPicoseconds());
 * @endcode
 *
 * Costs take no events. The application is called when a frame arrives, and its `now` argument is
 * the time at which the host will have processed that frame: pass it on to Send().
 */
class BypassEndpoint : public Object, public FrameReceiver
{
  public:
    /// @return the type, with attributes ReceiveCost, SendCost, Cores and ReceiveBuffer
    static TypeId GetTypeId();

    BypassEndpoint();
    ~BypassEndpoint() override;

    /**
     * Attaches to @p device, which keeps the endpoint alive. Set the attributes first.
     * @param device an EthernetNetDevice, or any that GetFramePort() adapts
     * @param application gets the accepted frames; null discards them
     * @param port the number that the application is told with each frame
     */
    void Open(const Ptr<NetDevice>& device, FrameReceiver* application, uint32_t port = 0);
    /// Discards accepted frames from now on, so that the application may be destroyed.
    void Close();

    /// Accepts frames of @p etherType. ARP frames are shared: the stack gets them too.
    void AcceptEtherType(uint16_t etherType);
    /// Accepts UDP datagrams over IPv4 for @p port.
    void AcceptUdpPort(uint16_t port);
    /// Accepts every frame.
    void AcceptAll();

    /**
     * Spends the send cost, as soon after @p now as a core is free, and then queues @p frame.
     * @return false if the device is known to have dropped it
     */
    bool Send(Frame frame, Picoseconds now)
    {
        return m_hasCost ? SendWithCost(std::move(frame), now)
                         : m_port->Send(std::move(frame), now);
    }

    /// @return whether Send() takes time, and so differs from the port's
    bool HasCost() const
    {
        return m_hasCost;
    }

    /// @return the device's port
    FramePort& GetPort() const;

    void ReceiveFrame(Frame frame, uint32_t port, Picoseconds now) override;

  protected:
    void DoDispose() override;

  private:
    /// ReceiveFrame() for any frame, and not just the usual datagram.
    void Sort(Frame& frame, Picoseconds now);
    /// @return whether @p frame, of @p etherType, is for this endpoint
    bool Accepts(const Frame& frame, uint16_t etherType) const;
    /// Gives @p frame to whoever had the device before this endpoint.
    void PassOn(Frame frame, Picoseconds now);
    /// Buffers @p frame for a core, and calls the application.
    void ReceiveWithCost(Frame frame, Picoseconds now);
    /// The part of Send() for a host that takes time.
    bool SendWithCost(Frame frame, Picoseconds now);
    /// @return the busy-until time of the next core in turn
    Picoseconds& NextCore();
    /// Charges @p frame for @p cost on @p core from @p now on. @return when the work starts
    Picoseconds Occupy(Picoseconds& core, Frame& frame, Picoseconds now, Picoseconds cost);

    FramePort* m_port = nullptr;            ///< the device's port
    FrameReceiver* m_application = nullptr; ///< gets the accepted frames
    uint32_t m_applicationPort = 0;         ///< told to the application
    bool m_hasCost = false;                 ///< whether either cost is above zero
    bool m_acceptsAll = false;              ///< whether every frame is accepted
    bool m_shared = false;                  ///< whether others send on the device too
    uint16_t m_firstUdpPort = 0;        ///< of m_udpPorts, here to spare most frames a cache miss
    std::vector<uint16_t> m_udpPorts;   ///< accepted UDP ports
    std::vector<uint16_t> m_etherTypes; ///< accepted EtherTypes
    PortBinding m_previous;             ///< gets the other frames

    Time m_receiveCost;               ///< attribute
    Time m_sendCost;                  ///< attribute
    uint32_t m_coreCount = 1;         ///< attribute
    uint32_t m_bufferFrames = 0;      ///< attribute
    std::vector<Picoseconds> m_cores; ///< until when each core is busy
    uint32_t m_turn = 0;              ///< the core that was used last
    Picoseconds* m_running = nullptr; ///< the core on which the application is being called
    std::deque<Picoseconds> m_buffer; ///< when each buffered frame is taken out
};

} // namespace ns3::innet

#endif // INNET_NET_ENDPOINT_H

// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_NET_ETHERNET_DEVICE_H
#define INNET_NET_ETHERNET_DEVICE_H

#include "net-port.h"

#include "ns3/mac48-address.h"
#include "ns3/net-device.h"
#include "ns3/queue-size.h"
#include "ns3/traced-callback.h"

#include <functional>

namespace ns3
{
class ErrorModel;
}

namespace ns3::innet
{

class EthernetChannel;
class EthernetPort;

/**
 * A full-duplex Ethernet interface with true framing and a finite transmit queue.
 *
 * It serves ns-3's protocol stacks as any NetDevice does, and switches and bypass endpoints
 * through GetPort(). Both share the queue. No ns3::Packet is made for a frame unless a stack, a
 * trace or an ErrorModel wants it.
 */
class EthernetNetDevice : public NetDevice
{
  public:
    /// The "Transmit" trace: a frame was accepted, and will be on the wire from start to end.
    using TransmitTracedCallback = void (*)(const Frame& frame, Picoseconds start, Picoseconds end);
    /// The "Drop" trace.
    using DropTracedCallback = void (*)(const Frame& frame, LinkDrop cause);

    /// @return the type: with its attributes and traces
    static TypeId GetTypeId();

    EthernetNetDevice();
    ~EthernetNetDevice() override;

    /// @return raw access to frames, the queue and the counters
    FramePort& GetPort() const;

    /// Says that this is a host's device, to which its channel's HostDelay then applies.
    void MarkAsHost();
    /// @return the time between the wire and the node's programs, each way
    Picoseconds GetHostDelay() const;

    /// Hands the frames of protocol stacks to @p sender, which puts them on the port in its time.
    void SetStackSender(std::function<bool(Frame)> sender);

    /// Aggregates a NetDeviceQueueInterface, by which a queue disc is stopped and woken. Call it
    /// once.
    void EnableBackPressure();

    /// Limits the frames that wait for the wire, in number or in bytes.
    void SetTxQueueSize(QueueSize size);
    /// @return the limit of the transmit queue
    QueueSize GetTxQueueSize() const;
    /// Drops each arriving frame that @p model calls corrupt; null for none.
    void SetReceiveErrorModel(Ptr<ErrorModel> model);
    /// @return the ErrorModel, or null
    Ptr<ErrorModel> GetReceiveErrorModel() const;

    void SetIfIndex(uint32_t index) override;
    uint32_t GetIfIndex() const override;
    Ptr<Channel> GetChannel() const override;
    void SetAddress(Address address) override;
    Address GetAddress() const override;
    bool SetMtu(uint16_t mtu) override;
    uint16_t GetMtu() const override;
    bool IsLinkUp() const override;
    void AddLinkChangeCallback(Callback<void> callback) override;
    bool IsBroadcast() const override;
    Address GetBroadcast() const override;
    bool IsMulticast() const override;
    Address GetMulticast(Ipv4Address group) const override;
    Address GetMulticast(Ipv6Address group) const override;
    bool IsBridge() const override;
    bool IsPointToPoint() const override;
    bool Send(Ptr<Packet> packet, const Address& destination, uint16_t protocol) override;
    bool SendFrom(Ptr<Packet> packet,
                  const Address& source,
                  const Address& destination,
                  uint16_t protocol) override;
    Ptr<Node> GetNode() const override;
    void SetNode(Ptr<Node> node) override;
    bool NeedsArp() const override;
    void SetReceiveCallback(ReceiveCallback callback) override;
    void SetPromiscReceiveCallback(PromiscReceiveCallback callback) override;
    bool SupportsSendFrom() const override;

  protected:
    void DoDispose() override;

  private:
    friend class EthernetChannel;
    friend class EthernetPort;
    class BackPressure;
    struct Traces;
    template <typename Source>
    class TraceAccessor;

    /// @return the trace sources, which exist (and cost time) only once one is wanted
    Traces& GetTraces();
    /// Fires the traces for a frame that is on the wire from @p start to @p end.
    void TraceTransmit(const Frame& frame, Picoseconds start, Picoseconds end);
    /// Fires the traces for a frame that was dropped.
    void TraceDrop(const Frame& frame, LinkDrop cause);
    /// Shows an arriving frame to the ErrorModel and the traces. @return whether it is kept
    bool InspectArrival(const Frame& frame);
    /// Gives a frame to the node's protocol handlers.
    void ForwardUp(Frame& frame);

    Ptr<EthernetPort> m_port;                    ///< the packet path
    Ptr<EthernetChannel> m_channel;              ///< the link, or null
    Ptr<Node> m_node;                            ///< the owner
    Ptr<ErrorModel> m_errorModel;                ///< attribute
    Mac48Address m_address;                      ///< attribute
    uint16_t m_mtu = 0;                          ///< attribute
    bool m_isHost = false;                       ///< whether the channel's HostDelay applies
    QueueSize m_queueSize;                       ///< attribute
    QueueSize m_backPressureSize;                ///< attribute
    uint32_t m_ifIndex = 0;                      ///< position among the node's devices
    std::function<bool(Frame)> m_stackSender;    ///< empty for straight to the port
    ReceiveCallback m_receive;                   ///< the node's handlers
    PromiscReceiveCallback m_receivePromiscuous; ///< the node's promiscuous handlers
    TracedCallback<> m_linkChanged;              ///< told when the link comes up
    std::unique_ptr<Traces> m_traces;            ///< null until a trace is connected
};

} // namespace ns3::innet

#endif // INNET_NET_ETHERNET_DEVICE_H

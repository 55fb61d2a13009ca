// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_NET_STOCK_PORT_H
#define INNET_NET_STOCK_PORT_H

#include "net-port.h"

#include "ns3/net-device.h"

namespace ns3::innet
{

/**
 * Presents one of ns-3's own devices as a FramePort. Internal: use GetFramePort().
 *
 * Each frame becomes a packet and an event, and the device keeps its own framing and queue. The
 * Ethernet header is rebuilt from what the device reports, so over a point-to-point link, which
 * has no addresses, a frame comes from the far device and is for the near one.
 */
class StockPort final : public Object, public FramePort
{
  public:
    /// @return the type
    static TypeId GetTypeId();
    /// @return the port of @p device, which is aggregated to it at the first call
    static StockPort& Of(const Ptr<NetDevice>& device);

    bool Send(Frame frame, Picoseconds readyAt) override;
    PortBinding SetReceiver(FrameReceiver* receiver, uint32_t port) override;
    void DeliverToStack(Frame frame) override;
    QueueDepth GetQueueDepth(Picoseconds instant) override;
    void SetSharedBuffer(std::shared_ptr<SharedBuffer> buffer) override;
    void Drop(Frame frame, LinkDrop cause) override;
    LinkCounters GetCounters() const override;
    uint64_t GetRate() const override;
    uint64_t GetMac() const override;
    Ptr<NetDevice> GetDevice() const override;

  protected:
    void DoDispose() override;

  private:
    /// Gives a frame to the device now. @return whether it took it
    bool Transmit(Frame frame);
    /// The node's promiscuous protocol handler for the device.
    void Receive(Ptr<NetDevice> device,
                 Ptr<const Packet> packet,
                 uint16_t protocol,
                 const Address& source,
                 const Address& destination,
                 NetDevice::PacketType type);

    NetDevice* m_device = nullptr; ///< the device, to which this object is aggregated
    PortBinding m_binding;         ///< who gets arriving frames
    LinkCounters m_counters;       ///< sent and discarded
};

} // namespace ns3::innet

#endif // INNET_NET_STOCK_PORT_H

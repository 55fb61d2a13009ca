// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_NET_CLASS_PORT_H
#define INNET_NET_CLASS_PORT_H

#include "net-port.h"

#include "ns3/net-class-queue.h"
#include "ns3/ptr.h"

namespace ns3::innet
{

class EthernetPort;

/**
 * Eight classes in front of an Ethernet port. Once a port has them, FramePort::Send puts each frame
 * into the class of its VLAN priority or DSCP, and the port honours the pause frames that arrive.
 *
 * @code
 *   ClassQueue& queue = ClassPort::Of(device);
 *   queue.SetSource(&nic);    // a FrameSource
 *   queue.Wake(3, startTime); // from then on, nic.Pull(3, ...) is called whenever the link is free
 * @endcode
 */
class ClassPort final : public ClassQueue
{
  public:
    /// @return the classes of @p device, an EthernetNetDevice, which gets them if it has none
    static ClassQueue& Of(const Ptr<NetDevice>& device);
    /// @return the queue that the pause frames to @p device act on, or null
    static ClassQueue* Find(const Ptr<NetDevice>& device);
    /// Lets @p queue, which stands further from the wire, take the pause frames to @p device.
    static void Delegate(const Ptr<NetDevice>& device, const Ptr<ClassQueue>& queue);

    /// @param port the owner
    explicit ClassPort(EthernetPort& port);

    /// As FramePort::Send.
    bool Send(Frame frame, Picoseconds readyAt);

  private:
    uint32_t Transmit(Entry entry, const Departure& departure) override;
    void TransmitPause(const PauseTimes& times, Picoseconds start) override;

    EthernetPort& m_port; ///< the owner
};

} // namespace ns3::innet

#endif // INNET_NET_CLASS_PORT_H

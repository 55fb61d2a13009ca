// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_NET_PORT_H
#define INNET_NET_PORT_H

#include "ns3/net-counters.h"
#include "ns3/net-frame.h"

#include <memory>

namespace ns3
{
class NetDevice;
template <typename T>
class Ptr;
} // namespace ns3

namespace ns3::innet
{

class SharedBuffer;

/// Takes frames from a FramePort: a switch, a SmartNIC or a bypass endpoint.
class FrameReceiver
{
  public:
    virtual ~FrameReceiver() = default;

    /**
     * Called for each frame that has arrived.
     * @param frame the frame, padded to the minimum size and without its FCS
     * @param port the number given to FramePort::SetReceiver
     * @param now the exact time of the arrival; count from this, not from the simulator's clock
     */
    virtual void ReceiveFrame(Frame frame, uint32_t port, Picoseconds now) = 0;
};

/// Makes the frames that it has promised to a FramePort.
class FrameMaker
{
  public:
    virtual ~FrameMaker() = default;

    /// @return the frame of @p token, of the promised size, with its clock started when it was
    /// ready
    virtual Frame MakeFrame(uint32_t token) = 0;
};

/// A receiver, with the number by which it knows a port.
struct PortBinding
{
    FrameReceiver* receiver = nullptr; ///< null for the node's protocol handlers
    uint32_t port = 0;                 ///< passed back with each frame
};

/**
 * Raw access to a NetDevice: whole frames in and out, past the node's protocol stack.
 *
 * Get one with GetFramePort(). It lives as long as its device.
 */
class FramePort
{
  public:
    virtual ~FramePort() = default;

    /**
     * Queues a frame for transmission at @p readyAt, or after the frames before it.
     *
     * The time may lie ahead of the simulator's clock, so a pipeline's latency needs no event of
     * its own. Frames leave in the order of the calls: if a later call on this port could name a
     * much earlier time, use SendLater().
     *
     * @param frame the frame; it is padded if short
     * @param readyAt when it enters the queue: `now` of the frame that caused it, or later
     * @return false if it was dropped
     */
    virtual bool Send(Frame frame, Picoseconds readyAt) = 0;

    /// As Send(), but from an event at @p readyAt, so that other frames may go first.
    void SendLater(Frame frame, Picoseconds readyAt);

    /// Takes the promises of @p maker, unless it has another, until a maker that owes nothing gives
    /// null. @return whether it does
    virtual bool SetMaker(FrameMaker* maker);

    /**
     * As Send(), for a frame of @p size bytes that the maker makes only when it is needed: at its
     * arrival at the latest. Until then it takes no memory, and nothing else differs.
     * @return false if nothing was done, since the port must see the frame now; then Send() it
     */
    virtual bool Promise(uint32_t token, uint32_t size, Picoseconds readyAt);

    /// Has all promised frames made now, since what they are made from is about to change.
    virtual void CallInPromises();

    /**
     * Diverts all arriving frames to @p receiver, which must outlive the simulation or unbind.
     * (An adapted stock device goes on showing them to the node's protocol handlers too.)
     * @param receiver the receiver, or null for the node's protocol handlers
     * @param port the number that the receiver is told with each frame
     * @return the binding that was replaced
     */
    virtual PortBinding SetReceiver(FrameReceiver* receiver, uint32_t port) = 0;

    /// Hands an arrived frame to the node's protocol handlers, as if there were no receiver.
    virtual void DeliverToStack(Frame frame) = 0;

    /// @return the transmit queue at @p instant, which is no earlier than that of the last Send()
    virtual QueueDepth GetQueueDepth(Picoseconds instant) = 0;

    /// Makes the transmit queue draw on @p buffer, in place of the device's own limit.
    virtual void SetSharedBuffer(std::shared_ptr<SharedBuffer> buffer) = 0;

    /// Counts and traces @p frame as discarded at this port for @p cause.
    virtual void Drop(Frame frame, LinkDrop cause) = 0;

    /// @return what the port has sent and discarded
    virtual LinkCounters GetCounters() const = 0;
    /// @return the link's rate in bits per second, or 0 if the device does not tell
    virtual uint64_t GetRate() const = 0;
    /// @return the device's 48-bit address
    virtual uint64_t GetMac() const = 0;
    /// @return the device
    virtual Ptr<NetDevice> GetDevice() const = 0;
};

/**
 * @return the port of @p device. That of an EthernetNetDevice is the fast path. Any other device
 * with 48-bit addresses, such as ns-3's point-to-point and CSMA ones, is adapted, and keeps its
 * own framing and queue; a point-to-point one carries only IPv4 and IPv6.
 */
FramePort& GetFramePort(const Ptr<NetDevice>& device);

} // namespace ns3::innet

#endif // INNET_NET_PORT_H

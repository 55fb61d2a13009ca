// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_NET_TRANSMIT_RING_H
#define INNET_NET_TRANSMIT_RING_H

#include "net-port.h"

#include <memory>

namespace ns3::innet
{

/**
 * A sender's fair share of a port, as a NIC gives it by serving its transmit rings in turn.
 *
 * A port has one first-in, first-out queue, in which a sender's share of the link is its share of
 * the queue. So each ring keeps no more there than the senders without a ring have together, or
 * else one frame. It gets an equal share, or what the others leave.
 */
class TransmitRing
{
  public:
    /// @param port the port, which must outlive all calls
    explicit TransmitRing(FramePort& port);

    /// Notes a frame of @p length on the wire, queued at @p now. @return when the next may follow
    Picoseconds TakeTurn(Picoseconds now, Picoseconds length);

  private:
    struct Siblings;

    FramePort& m_port;                    ///< has the queue
    std::shared_ptr<Siblings> m_siblings; ///< all rings of the port
    std::size_t m_index;                  ///< among those
};

/// Gives the TCP segments of the stack on @p device, an EthernetNetDevice, a ring of their own.
void GiveTcpARing(const Ptr<NetDevice>& device);

} // namespace ns3::innet

#endif // INNET_NET_TRANSMIT_RING_H

// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_ROCE_CONGESTION_H
#define INNET_ROCE_CONGESTION_H

#include "ns3/innet-quantity.h"

#include <functional>
#include <memory>
#include <optional>

namespace ns3::innet
{

/**
 * Sets the rate of one connection from what its NIC sees. Only GetRate() must be written.
 *
 * @code
 *   struct Halver : CongestionControl
 *   {
 *       double rate = 100e9;
 *       void OnNotification(Picoseconds) override { rate = std::max(rate / 2, 1e9); }
 *       void OnAck(uint64_t, std::optional<Picoseconds>, Picoseconds) override { rate += 1e9; }
 *       double GetRate(Picoseconds) override { return rate; }
 *   };
 *   settings.congestion = [](uint64_t) { return std::make_shared<Halver>(); };
 * @endcode
 */
class CongestionControl
{
  public:
    virtual ~CongestionControl() = default;

    /// Asked at each packet, to space the next. @return bits a second on the wire, overheads
    /// included
    virtual double GetRate(Picoseconds now) = 0;

    /// A packet that takes so many bytes of the wire has left.
    virtual void OnSend(uint32_t /* wireBytes */, Picoseconds /* now */)
    {
    }

    /// So many more packets are acknowledged in order. A round trip is given if one was timed.
    virtual void OnAck(uint64_t /* packets */,
                       std::optional<Picoseconds> /* roundTrip */,
                       Picoseconds /* now */)
    {
    }

    /// A CNP has arrived: a switch has marked one of the packets.
    virtual void OnNotification(Picoseconds /* now */)
    {
    }

    /// Packets are taken as lost, after a NAK or a timeout.
    virtual void OnLoss(Picoseconds /* now */)
    {
    }
};

/// Makes the control of a new connection, whose link has that many bits a second.
using CongestionFactory = std::function<std::shared_ptr<CongestionControl>(uint64_t lineRate)>;

} // namespace ns3::innet

#endif // INNET_ROCE_CONGESTION_H

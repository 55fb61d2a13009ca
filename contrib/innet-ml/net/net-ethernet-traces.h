// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_NET_ETHERNET_TRACES_H
#define INNET_NET_ETHERNET_TRACES_H

#include "net-ethernet-device.h"

namespace ns3::innet
{

/// The trace sources of an EthernetNetDevice. Internal: connect to them by name.
struct EthernetNetDevice::Traces
{
    /// A source that passes whole frames, without their FCS, as packets.
    using PacketSource = TracedCallback<Ptr<const Packet>>;

    /// Declares the sources in @p tid. @return it
    static TypeId Declare(TypeId tid);

    PacketSource macTx;                                              ///< "MacTx"
    PacketSource macTxDrop;                                          ///< "MacTxDrop"
    PacketSource macRx;                                              ///< "MacRx"
    PacketSource macRxDrop;                                          ///< "MacRxDrop"
    PacketSource phyRxDrop;                                          ///< "PhyRxDrop"
    PacketSource sniffer;                                            ///< "Sniffer" and its twin
    TracedCallback<const Frame&, Picoseconds, Picoseconds> transmit; ///< "Transmit"
    TracedCallback<const Frame&, LinkDrop> drop;                     ///< "Drop"
};

} // namespace ns3::innet

#endif // INNET_NET_ETHERNET_TRACES_H

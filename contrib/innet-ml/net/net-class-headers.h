// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_NET_CLASS_HEADERS_H
#define INNET_NET_CLASS_HEADERS_H

#include "ns3/net-class-settings.h"
#include "ns3/net-frame.h"

/// @file
/// Classes, congestion marks and pauses as bytes on the wire.

namespace ns3::innet
{

/// @return the class of @p frame: its VLAN priority, or the top three bits of its DSCP, or 0
uint32_t ReadClass(const Frame& frame);

/// Sets Congestion Experienced in an IP packet that is capable of ECN. @return whether it is new
bool MarkCongestion(Frame& frame);

/// @return the pause frame (IEEE 802.1Qbb) by which the port with address @p source says @p times
Frame MakePauseFrame(uint64_t source, const PauseTimes& times);
/// @return whether @p frame, of at least MIN_FRAME_BYTES, is such a frame
bool IsPauseFrame(const Frame& frame);
/// @return what a pause frame says
PauseTimes ReadPauseFrame(const Frame& frame);

} // namespace ns3::innet

#endif // INNET_NET_CLASS_HEADERS_H

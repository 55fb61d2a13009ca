// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_CLOCK_H
#define INNET_CLOCK_H

#include "innet-quantity.h"

#include "ns3/nstime.h"

namespace ns3::innet
{

/// @return @p time in picoseconds, whatever the simulator's resolution.
Picoseconds ToPicoseconds(const Time& time);

/// @return The nearest time that the simulator's resolution can hold.
Time FromPicoseconds(Picoseconds time);

/// @return The simulator's time.
Picoseconds NowPicoseconds();

} // namespace ns3::innet

#endif // INNET_CLOCK_H

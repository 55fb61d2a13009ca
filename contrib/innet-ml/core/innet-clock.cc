// SPDX-License-Identifier: GPL-2.0-only

#include "innet-clock.h"

#include "ns3/simulator.h"

namespace ns3::innet
{

Picoseconds
ToPicoseconds(const Time& time)
{
    return time.GetPicoSeconds();
}

Time
FromPicoseconds(Picoseconds time)
{
    // A coarser clock truncates, so half of its tick is added first.
    const Picoseconds half = TimeStep(1).GetPicoSeconds() / 2;
    return time < 0 ? Time(0) - PicoSeconds(half - time) : PicoSeconds(time + half);
}

Picoseconds
NowPicoseconds()
{
    return Simulator::Now().GetPicoSeconds();
}

} // namespace ns3::innet

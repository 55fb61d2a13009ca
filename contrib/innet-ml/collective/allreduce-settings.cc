// SPDX-License-Identifier: GPL-2.0-only

#include "allreduce-settings.h"

#include <algorithm>

namespace ns3::innet
{

Picoseconds
AllReduceSettings::GetBackOff(uint32_t resends, Picoseconds waited) const
{
    const Picoseconds limit = std::max(8 * timeout, backOffLimit);
    Picoseconds wait = timeout;
    for (; resends > 0 && wait < limit; --resends)
    {
        wait *= 2;
    }
    return std::max(std::min(wait, limit), waited / 16);
}

} // namespace ns3::innet

// SPDX-License-Identifier: GPL-2.0-only

#include "net-counters.h"

#include <numeric>

namespace ns3::innet
{

const char*
ToString(LinkDrop cause)
{
    static constexpr std::array<const char*, LINK_DROP_CAUSES> NAMES =
        {"queue", "shared_buffer", "no_link", "loss", "fcs", "error_model", "receive_buffer"};
    return NAMES[static_cast<std::size_t>(cause)];
}

uint64_t
LinkCounters::TotalDrops() const
{
    return std::accumulate(drops.begin(), drops.end(), uint64_t{0});
}

LinkCounters&
LinkCounters::operator+=(const LinkCounters& other)
{
    crossings += other.crossings;
    bytes += other.bytes;
    duplicates += other.duplicates;
    corrupted += other.corrupted;
    for (std::size_t cause = 0; cause < LINK_DROP_CAUSES; ++cause)
    {
        drops[cause] += other.drops[cause];
    }
    return *this;
}

} // namespace ns3::innet

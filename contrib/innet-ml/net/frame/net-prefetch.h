// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_NET_PREFETCH_H
#define INNET_NET_PREFETCH_H

#include <cstdint>

namespace ns3::innet
{

/// Bytes in a line of the processor's cache.
constexpr uint32_t CACHE_LINE = 64;

/// Asks the processor for @p bytes bytes at @p start, which need not be valid. GCC deletes calls
/// to a function that only prefetches, unless it has been inlined first.
[[gnu::always_inline]] inline void
PrefetchLines(const void* start, uint32_t bytes)
{
    for (uint32_t offset = 0; start != nullptr && offset < bytes; offset += CACHE_LINE)
    {
        __builtin_prefetch(static_cast<const char*>(start) + offset);
    }
}

} // namespace ns3::innet

#endif // INNET_NET_PREFETCH_H

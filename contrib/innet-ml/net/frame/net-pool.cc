// SPDX-License-Identifier: GPL-2.0-only

#include "net-pool.h"

#include <sys/mman.h>

namespace ns3::innet
{

void*
PacketPool::Cut(std::size_t bytes)
{
    constexpr std::size_t SLAB_BYTES = std::size_t{2} << 20; // a huge page
    static FreeBlock* slabs = nullptr;                       // kept, for leak checkers to find
    static uint8_t* unused = nullptr;
    static std::size_t unusedBytes = 0;
    // Rings that have grown leave larger blocks behind, which nobody may want again.
    constexpr std::size_t LARGEST_REUSED = 64; // size class
    for (std::size_t size = LARGEST_REUSED; unusedBytes < bytes && size > 2 * SizeClass(bytes);
         --size)
    {
        if (g_free[size] != nullptr)
        {
            unused = reinterpret_cast<uint8_t*>(std::exchange(g_free[size], g_free[size]->next));
            unusedBytes = size * STEP + CACHE_LINE;
        }
    }
    if (unusedBytes < bytes)
    {
        void* slab = ::operator new (SLAB_BYTES, std::align_val_t{SLAB_BYTES});
#ifdef MADV_HUGEPAGE
        madvise(slab, SLAB_BYTES, MADV_HUGEPAGE);
#endif
        slabs = new (slab) FreeBlock{slabs};
        unused = static_cast<uint8_t*>(slab) + CACHE_LINE;
        unusedBytes = SLAB_BYTES - CACHE_LINE;
    }
    unusedBytes -= bytes;
    return std::exchange(unused, unused + bytes);
}

} // namespace ns3::innet

// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_NET_POOL_H
#define INNET_NET_POOL_H

#include "net-prefetch.h"

#include <array>
#include <cstddef>
#include <new>
#include <utility>

namespace ns3::innet
{

/**
 * Memory for what every crossing touches: frames, rings and ports. Internal, and for one thread.
 *
 * Blocks are cut from huge pages and kept in a free list for each size. In a large network, the
 * same objects spread over the heap would cost several TLB misses a crossing. A block is an odd
 * number of cache lines, so that the same place in many blocks falls into all sets of the cache.
 */
class PacketPool
{
  public:
    /// @return a block of at least @p bytes bytes, aligned to a cache line
    static void* Allocate(std::size_t bytes)
    {
        if (!IsPooled(bytes))
        {
            return ::operator new (bytes, std::align_val_t{CACHE_LINE});
        }
        FreeBlock*& list = g_free[SizeClass(bytes)];
        if (list == nullptr)
        {
            return Cut(SizeClass(bytes) * STEP + CACHE_LINE);
        }
        FreeBlock* block = std::exchange(list, list->next);
        __builtin_prefetch(list, 1);
        return block;
    }

    /// Takes back a block that Allocate() gave for @p bytes.
    static void Free(void* block, std::size_t bytes) noexcept
    {
        if (!IsPooled(bytes))
        {
            ::operator delete (block, std::align_val_t{CACHE_LINE});
            return;
        }
        FreeBlock*& list = g_free[SizeClass(bytes)];
        list = new (block) FreeBlock{list};
    }

  private:
    /// A block in a free list, or the first line of a slab.
    struct FreeBlock
    {
        FreeBlock* next; ///< or null
    };

    static constexpr std::size_t STEP = std::size_t{2} * CACHE_LINE; ///< between sizes
    static constexpr std::size_t LARGEST = std::size_t{256} << 10;   ///< the heap has the rest

    /// @return whether the pool serves @p bytes. Under AddressSanitizer never, so misuse is seen.
    static constexpr bool IsPooled([[maybe_unused]] std::size_t bytes)
    {
#ifdef __SANITIZE_ADDRESS__
        return false;
#else
        return bytes < LARGEST;
#endif
    }

    /// @return the free list for @p bytes, whose blocks have that many steps and a line
    static constexpr std::size_t SizeClass(std::size_t bytes)
    {
        return (bytes + STEP - 1 - CACHE_LINE) / STEP;
    }

    /// @return a new block of exactly @p bytes
    static void* Cut(std::size_t bytes);

    /// By size. It has no destructor, so frames in static objects may outlive everything else.
    static inline std::array<FreeBlock*, LARGEST / STEP + 1> g_free{};
};

/// Lets a standard container use the PacketPool.
template <typename T>
struct PacketPoolAllocator
{
    using value_type = T; ///< what is allocated

    /// @return room for @p count objects
    T* allocate(std::size_t count) // NOLINT(readability-identifier-naming)
    {
        return static_cast<T*>(PacketPool::Allocate(count * sizeof(T)));
    }

    /// Frees the room for @p count objects at @p objects.
    void deallocate(T* objects, std::size_t count) noexcept // NOLINT(readability-identifier-naming)
    {
        PacketPool::Free(objects, count * sizeof(T));
    }

    /// @return true: there is one pool
    bool operator==(const PacketPoolAllocator& /* other */) const
    {
        return true;
    }

    /// @return false
    bool operator!=(const PacketPoolAllocator& /* other */) const
    {
        return false;
    }
};

} // namespace ns3::innet

#endif // INNET_NET_POOL_H

// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_NET_RING_H
#define INNET_NET_RING_H

#include "ns3/net-pool.h"

#include <algorithm>
#include <vector>

namespace ns3::innet
{

/// A first-in, first-out sequence in the PacketPool, which takes no memory until it is used.
template <typename Item>
class Ring
{
  public:
    /// @return the number of items
    uint32_t Size() const
    {
        return m_tail - m_head;
    }

    /// @return whether Push() would have to make room
    bool IsFull() const
    {
        return Size() == m_mask + 1;
    }

    /// @return the item that has @p index others before it
    Item& operator[](uint32_t index)
    {
        return m_items[(m_head + index) & m_mask];
    }

    /// @return the item that has @p index others before it
    const Item& operator[](uint32_t index) const
    {
        return m_items[(m_head + index) & m_mask];
    }

    /// Adds @p item at the end.
    void Push(Item item)
    {
        if (IsFull())
        {
            Grow();
        }
        // What was there has been moved from, and so has nothing to destroy.
        new (&m_items[m_tail++ & m_mask]) Item(std::move(item));
    }

    /// Removes the first item and adds @p item, neither of which has anything to destroy.
    void Rotate(Item item)
    {
        ++m_head;
        m_items[m_tail++ & m_mask] = item;
    }

    /// Removes the first item. @return it
    Item Pop()
    {
        return std::move(m_items[m_head++ & m_mask]);
    }

    /// Removes the first item, which has been moved from.
    void Skip()
    {
        ++m_head;
    }

    /// Asks the processor for the place that has @p index items before it.
    template <bool FOR_WRITING = false>
    [[gnu::always_inline]] void Prefetch(uint32_t index) const
    {
        __builtin_prefetch(m_items.data() + ((m_head + index) & m_mask), FOR_WRITING);
    }

  private:
    /// Doubles the room.
    [[gnu::noinline]] void Grow()
    {
        constexpr uint32_t FIRST_CAPACITY = 8;
        const uint32_t capacity = std::max(FIRST_CAPACITY, 2 * (m_mask + 1));
        decltype(m_items) items(capacity);
        for (uint32_t position = m_head; position != m_tail; ++position)
        {
            items[position & (capacity - 1)] = std::move(m_items[position & m_mask]);
        }
        m_items = std::move(items);
        m_mask = capacity - 1;
    }

    uint32_t m_head = 0;                                  ///< of the first item; positions wrap
    uint32_t m_tail = 0;                                  ///< past the last
    uint32_t m_mask = UINT32_MAX;                         ///< the capacity, a power of two, less 1
    std::vector<Item, PacketPoolAllocator<Item>> m_items; ///< the room
};

} // namespace ns3::innet

#endif // INNET_NET_RING_H

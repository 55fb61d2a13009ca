// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_FOOTPRINT_H
#define INNET_FOOTPRINT_H

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

namespace ns3::innet
{

/**
 * The memory that an event touched, so that it can be fetched before the next event of its kind.
 *
 * In a large network, a packet's way through a switch is a chain of some twenty cache misses, each
 * of which waits for the last. The next packet of its flow takes the same way, so its misses can
 * overlap. Only addresses are kept, and never followed: a wrong or stale one costs only time.
 * Internal. Only the simulator's thread records.
 */
class alignas(64) Footprint
{
  public:
    /// Adds @p bytes at @p start, or the first kilobyte, to the footprint being recorded, if any.
    [[gnu::always_inline]] static void Note(const void* start, std::size_t bytes)
    {
        if (__builtin_expect(g_room != 0, 0))
        {
            const auto address = reinterpret_cast<uintptr_t>(start);
            const uintptr_t lines = (address % LINE + bytes + LINE - 1) / LINE;
            uintptr_t* span = g_spans + (SPANS - g_room--);
            span[0] = address - address % LINE + std::min(lines, MOST_LINES);
            span[1] = 0;
        }
    }

    /// Likewise, for the whole of @p object.
    template <typename Object>
    [[gnu::always_inline]] static void Note(const Object& object)
    {
        Note(&object, sizeof(Object));
    }

    /// Forgets all, and takes the notes from now on. It must last until it is full or replaced.
    void Record()
    {
        m_spans[0] = 0;
        g_spans = m_spans.data();
        g_room = SPANS;
    }

    /// Ends the recording, if there is one.
    static void Stop()
    {
        g_room = 0;
    }

    /// Asks the processor for all that was noted.
    [[gnu::always_inline]] void Prefetch() const
    {
        for (std::size_t i = 0; m_spans[i] != 0; ++i)
        {
            for (uintptr_t span = m_spans[i]; span % LINE != 0; span += LINE - 1)
            {
                // NOLINTNEXTLINE(performance-no-int-to-ptr)
                __builtin_prefetch(reinterpret_cast<const void*>(span), 0, 2);
            }
        }
    }

  private:
    static constexpr uintptr_t LINE = 64;       ///< bytes in a line of the cache
    static constexpr uintptr_t MOST_LINES = 16; ///< of a span
    static constexpr std::size_t SPANS = 31;    ///< further notes are lost

    static inline thread_local uintptr_t* g_spans = nullptr; ///< being recorded
    static inline thread_local std::size_t g_room = 0;       ///< left there

    /// Each the address of a line plus a number of lines; 0 after the last.
    std::array<uintptr_t, SPANS + 1> m_spans{};
};

} // namespace ns3::innet

#endif // INNET_FOOTPRINT_H

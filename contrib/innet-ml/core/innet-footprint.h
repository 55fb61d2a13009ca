// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_FOOTPRINT_H
#define INNET_FOOTPRINT_H

#include <cstddef>
#include <cstdint>
#include <vector>

namespace ns3::innet
{

/**
 * The cache lines that a node's work touches again and again, so that they can be fetched before
 * its next turn. Internal. Only the simulator's thread records.
 *
 * In a large network, a packet's way through a switch is a chain of some twenty cache misses, each
 * of which waits for the last. Only addresses are kept, and never followed: a wrong or stale one
 * costs only time.
 */
class Footprint
{
  public:
    /// @return whether notes are taken, which is seldom
    static bool IsRecording()
    {
        return __builtin_expect(g_recording != nullptr, 0);
    }

    /// Adds @p bytes at @p start to the footprint being recorded, if any, unless they are many.
    [[gnu::always_inline]] static void Note(const void* start, std::size_t bytes)
    {
        if (IsRecording())
        {
            Add(start, bytes);
        }
    }

    /// Likewise, for the whole of @p object.
    template <typename Object>
    [[gnu::always_inline]] static void Note(const Object& object)
    {
        Note(&object, sizeof(Object));
    }

    /// Likewise, for the elements of @p vector.
    template <typename Vector>
    [[gnu::always_inline]] static void NoteElements(const Vector& vector)
    {
        Note(vector.data(), sizeof(typename Vector::value_type) * vector.size()); // NOLINT
    }

    /// Takes the notes until Stop(), beside those that it has unless it is to start @p afresh.
    void Record(bool afresh);

    /// Ends the recording, if there is one.
    static void Stop()
    {
        g_recording = nullptr;
    }

    /// @return an address in each line
    const std::vector<const void*>& GetLines() const
    {
        return m_lines;
    }

  private:
    /// The body of Note().
    [[gnu::cold]] static void Add(const void* start, std::size_t bytes);

    static inline thread_local Footprint* g_recording = nullptr; ///< or null

    std::vector<const void*> m_lines; ///< in the order of their first use
};

} // namespace ns3::innet

#endif // INNET_FOOTPRINT_H

// SPDX-License-Identifier: GPL-2.0-only

#include "innet-footprint.h"

#include <array>

namespace ns3::innet
{

namespace
{

constexpr uintptr_t LINE_BYTES = 64;
constexpr std::size_t MOST_NOTED_BYTES = 2048; ///< a packet touches little of anything larger
constexpr std::size_t MOST_LINES = 1024;       ///< further notes are lost

/// A hash table of marks, each made of a line and the recording that has noted it.
std::array<uint16_t, 4 * MOST_LINES> g_noted;
uintptr_t g_recordings = 0;

/// @return whether @p line is new to this recording. A wrong answer costs only time.
bool
IsNewLine(uintptr_t line)
{
    const uint64_t hash = line * 0x9e3779b97f4a7c15;
    uint16_t& place = g_noted[(hash >> 48) % g_noted.size()];
    const auto mark = static_cast<uint16_t>((hash >> 32) + g_recordings);
    const bool isNew = place != mark;
    place = mark;
    return isNew;
}

} // namespace

void
Footprint::Record(bool afresh)
{
    ++g_recordings;
    std::size_t kept = 0;
    for (std::size_t i = 0; !afresh && i < m_lines.size(); ++i)
    {
        m_lines[kept] = m_lines[i];
        kept += IsNewLine(reinterpret_cast<uintptr_t>(m_lines[i]) / LINE_BYTES) ? 1 : 0;
    }
    m_lines.resize(kept);
    g_recording = this;
}

void
Footprint::Add(const void* start, std::size_t bytes)
{
    if (bytes == 0 || bytes > MOST_NOTED_BYTES)
    {
        return;
    }
    std::vector<const void*>& lines = g_recording->m_lines;
    const auto address = reinterpret_cast<uintptr_t>(start);
    for (uintptr_t line = address / LINE_BYTES; line * LINE_BYTES < address + bytes; ++line)
    {
        if (lines.size() < MOST_LINES && IsNewLine(line))
        {
            // NOLINTNEXTLINE(performance-no-int-to-ptr)
            lines.push_back(reinterpret_cast<const void*>(line * LINE_BYTES));
        }
    }
}

} // namespace ns3::innet

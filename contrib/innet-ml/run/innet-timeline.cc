// SPDX-License-Identifier: GPL-2.0-only

#include "innet-timeline.h"

#include "ns3/innet-document.h"
#include "ns3/innet-text.h"

#include <algorithm>

namespace ns3::innet
{

namespace
{

std::string
AsJson(std::string_view text)
{
    return Document(std::string(text)).ToJson(false);
}

std::string
TimeField(const char* key, Picoseconds time)
{
    return Concat('"', key, "\":", ToMicroseconds(static_cast<double>(time)));
}

std::string
NameArgument(std::string_view name)
{
    return R"("args":{"name":)" + AsJson(name) + "}";
}

} // namespace

Timeline::Timeline(const std::string& path, uint64_t maxEvents)
    : m_file(path),
      m_room(maxEvents)
{
    m_file.Write(R"({"format":1,"displayTimeUnit":"ns","traceEvents":[)");
}

Timeline::Track
Timeline::AddTrack(const std::string& group, const std::string& name)
{
    const auto index = std::find(m_groups.begin(), m_groups.end(), group) - m_groups.begin();
    const auto track = static_cast<Track>(m_tracks.size());
    m_tracks.push_back({static_cast<uint32_t>(index), name, false});
    if (static_cast<std::size_t>(index) == m_groups.size())
    {
        m_groups.push_back(group);
        Write(track, 'M', "process_name", NameArgument(group));
    }
    return track;
}

bool
Timeline::Admit()
{
    if (m_room == 0)
    {
        ++m_omitted;
        return false;
    }
    --m_room;
    return true;
}

void
Timeline::Write(Track track, char phase, std::string_view name, const std::string& fields)
{
    TrackInfo& info = m_tracks.at(track);
    if (phase != 'M' && !info.used)
    {
        info.used = true;
        Write(track, 'M', "thread_name", NameArgument(info.name));
    }
    m_file.Write(Concat(m_first ? "\n" : ",\n", R"({"ph":")", phase, R"(","name":)", AsJson(name)));
    m_file.Write(Concat(R"(,"pid":)", info.group + 1, R"(,"tid":)", track + 1, ',', fields, '}'));
    m_first = false;
}

void
Timeline::AddSpan(Track track, std::string_view name, Picoseconds start, Picoseconds end)
{
    // A span is known only at its end, so a track of long ones gets its first past the bound.
    if ((m_room == 0 && !m_tracks.at(track).used) || Admit())
    {
        Write(track, 'X', name, TimeField("ts", start) + ',' + TimeField("dur", end - start));
    }
}

void
Timeline::AddInstant(Track track, std::string_view name, Picoseconds time)
{
    if (Admit())
    {
        Write(track, 'i', name, TimeField("ts", time) + R"(,"s":"t")");
    }
}

uint64_t
Timeline::GetOmitted() const
{
    return m_omitted;
}

void
Timeline::Close()
{
    m_file.Write(Concat("\n],\"omittedEvents\":", m_omitted, "}\n"));
    m_file.Close();
}

} // namespace ns3::innet

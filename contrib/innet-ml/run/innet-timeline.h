// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_TIMELINE_H
#define INNET_TIMELINE_H

#include "ns3/innet-output-file.h"
#include "ns3/innet-quantity.h"

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace ns3::innet
{

/// Streams a trace in Chrome's format, which Perfetto opens. It keeps the first events of a run.
class Timeline
{
  public:
    /// A row of the trace: one link, pipe, core or worker.
    using Track = uint32_t;

    /// The default bound, which gives a file of about 20 MB.
    static constexpr uint64_t DEFAULT_MAX_EVENTS = 200000;

    /// Creates the file.
    explicit Timeline(const std::string& path, uint64_t maxEvents = DEFAULT_MAX_EVENTS);

    /// Adds a track, such as "host 3" in the group "links". It is shown once it has an event.
    Track AddTrack(const std::string& group, const std::string& name);

    /// Records an activity. Those of one track should not overlap.
    void AddSpan(Track track, std::string_view name, Picoseconds start, Picoseconds end);

    /// Records a moment, such as a drop.
    void AddInstant(Track track, std::string_view name, Picoseconds time);

    /// @return How many events came after the bound was reached.
    uint64_t GetOmitted() const;

    /// Finishes the file.
    void Close();

  private:
    /// What is known of a track.
    struct TrackInfo
    {
        uint32_t group;   ///< Position in m_groups.
        std::string name; ///< Its label.
        bool used;        ///< Whether it has an event.
    };

    bool Admit();
    void Write(Track track, char phase, std::string_view name, const std::string& fields);

    OutputFile m_file;                 ///< The trace on disk.
    std::vector<std::string> m_groups; ///< Their names.
    std::vector<TrackInfo> m_tracks;   ///< By Track.
    uint64_t m_room;                   ///< Events that may still be written.
    uint64_t m_omitted = 0;            ///< Events that found no room.
    bool m_first = true;               ///< Whether nothing has been written yet.
};

} // namespace ns3::innet

#endif // INNET_TIMELINE_H

// SPDX-License-Identifier: GPL-2.0-only

#include "net-capture.h"

#include "net-capture-reader.h"

#include "ns3/innet-error.h"

#include <algorithm>
#include <filesystem>

namespace ns3::innet
{

Capture::Capture(const std::string& path)
{
    const auto limit = [&path](uint64_t bytes) {
        if (bytes > MAX_CAPTURE_BYTES)
        {
            throw InputError(path,
                             0,
                             "is larger than the limit of " + FormatBytes(MAX_CAPTURE_BYTES));
        }
    };
    std::error_code unknown; // for a pipe, whose size is checked while reading
    if (const uint64_t size = std::filesystem::file_size(path, unknown); !unknown)
    {
        limit(size);
        m_bytes.reserve(size);
    }
    CaptureReader reader(path);
    while (const SavedPacket* packet = reader.Next())
    {
        m_records.push_back(
            {packet->time, m_bytes.size(), packet->saved, packet->length, packet->etherType});
        m_bytes.append(reinterpret_cast<const char*>(packet->bytes), packet->saved);
        limit(m_bytes.size() + 16 * m_records.size()); // a packet's header in a pcap file
    }
    m_notices = reader.GetNotices();
    // A capture of several interfaces or cores is not in the order of time.
    std::stable_sort(m_records.begin(), m_records.end(), [](const Record& a, const Record& b) {
        return a.time < b.time;
    });
    const Picoseconds earliest = m_records.front().time;
    for (Record& record : m_records)
    {
        record.time -= earliest;
    }
}

std::size_t
Capture::GetSize() const
{
    return m_records.size();
}

Picoseconds
Capture::GetTime(std::size_t index) const
{
    return m_records.at(index).time;
}

Frame
Capture::GetFrame(std::size_t index) const
{
    const Record& record = m_records.at(index);
    const auto* bytes = reinterpret_cast<const uint8_t*>(m_bytes.data()) + record.offset;
    return SavedPacket{record.time, bytes, record.saved, record.length, record.etherType}
        .MakeFrame();
}

const std::vector<std::string>&
Capture::GetNotices() const
{
    return m_notices;
}

} // namespace ns3::innet

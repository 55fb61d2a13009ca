// SPDX-License-Identifier: GPL-2.0-only

#include "net-capture.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text-file.h"
#include "ns3/innet-text.h"
#include "ns3/net-flow.h"
#include "ns3/net-headers.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <ctime>
#include <memory>
#include <pcap/pcap.h>

namespace ns3::innet
{

namespace
{

constexpr uint64_t MAX_CAPTURE_BYTES = uint64_t{1} << 30;
constexpr uint32_t MAX_PACKET_BYTES = Frame::MAX_BYTES / 2 + 1024; ///< a 64 KiB offloaded segment

/// A link header that is to be replaced by an Ethernet one; all zero for Ethernet itself.
struct ForeignHeader
{
    uint32_t bytes;
    uint16_t etherType;
};

ForeignHeader
ReadForeignHeader(int linkType, const uint8_t* packet, uint32_t saved)
{
    const auto require = [saved](uint32_t bytes) {
        if (saved < bytes)
        {
            throw InputError("it is shorter than its link header");
        }
    };
    const auto beforeIp = [&](uint32_t bytes) {
        require(bytes + 1);
        return ForeignHeader{bytes, packet[bytes] >> 4 == 6 ? ETHER_TYPE_IPV6 : ETHER_TYPE_IPV4};
    };
    switch (linkType)
    {
    case DLT_EN10MB:
        return {0, 0};
    case DLT_NULL:
        return beforeIp(4);
    case DLT_PPP:
        return beforeIp(saved > 0 && packet[0] == 0xff ? 4 : 2); // with or without HDLC framing
    case DLT_RAW:
    case DLT_IPV4:
    case DLT_IPV6:
        return beforeIp(0);
    case DLT_LINUX_SLL:
        require(16);
        return {16, LoadBe16(packet + 14)};
    case DLT_LINUX_SLL2:
        require(20);
        return {20, LoadBe16(packet)};
    default:
        throw InputError(Concat("link type ", linkType, " cannot be replayed on Ethernet"));
    }
}

using Reader = std::unique_ptr<pcap_t, void (*)(pcap_t*)>;

/// libpcap cuts packets to the declared snapshot length, and wants it alike for all interfaces, as
/// in merged captures it is not. It also takes a second raw interface for one of another type.
void
LiftSnapshotLengths(std::string& bytes)
{
    const auto wordAt = [&bytes](std::size_t at) {
        uint32_t word = 0;
        bytes.copy(reinterpret_cast<char*>(&word), 4, std::min(at, bytes.size()));
        return word;
    };
    if (bytes.size() >= 24 && wordAt(0) >> 16 == 0xa1b2)
    {
        bytes.replace(16, 4, 4, '\0');
    }
    const bool blocks = wordAt(0) == 0x0a0d0d0a && wordAt(8) == 0x1a2b3c4d;
    for (std::size_t at = 0; blocks && at + 16 <= bytes.size() && wordAt(at + 4) > 0;
         at += wordAt(at + 4))
    {
        if (wordAt(at) == 1) // An interface: its link type, and its snapshot length.
        {
            bytes[at + 8] = wordAt(at + 8) == 101 ? DLT_RAW : bytes[at + 8];
            bytes.replace(at + 12, 4, 4, '\0');
        }
    }
}

Reader
OpenCapture(std::string& bytes)
{
    LiftSnapshotLengths(bytes);
    std::array<char, PCAP_ERRBUF_SIZE> error{};
    std::FILE* stream = fmemopen(bytes.data(), bytes.size(), "rb");
    Reader reader(
        pcap_fopen_offline_with_tstamp_precision(stream, PCAP_TSTAMP_PRECISION_NANO, error.data()),
        pcap_close);
    if (!reader)
    {
        std::fclose(stream);
        throw InputError(StartsWith(bytes, "\x1f\x8b")
                             ? "the file is compressed: gunzip it first"
                             : Concat("not a pcap or pcapng file: ", error.data()));
    }
    return reader;
}

} // namespace

Capture::Capture(const std::string& path)
    : m_bytes(ReadBinaryFile(path, MAX_CAPTURE_BYTES))
{
    const Reader reader = WithContext(path, [this] { return OpenCapture(m_bytes); });
    pcap_pkthdr* packet = nullptr;
    const uint8_t* data = nullptr;
    timeval first{}; // Its tv_usec counts nanoseconds.
    std::size_t used = 0;
    int status = 0;
    try
    {
        while ((status = pcap_next_ex(reader.get(), &packet, &data)) == 1)
        {
            const uint32_t length = std::max(packet->len, packet->caplen);
            if (length > MAX_PACKET_BYTES)
            {
                throw InputError(Concat("it has ", length, " bytes, over ", MAX_PACKET_BYTES));
            }
            first = m_records.empty() ? packet->ts : first;
            if (std::fabs(std::difftime(packet->ts.tv_sec, first.tv_sec)) * SECOND >
                Flow::LATEST_START)
            {
                throw InputError("it comes more than a day from the first");
            }
            const Picoseconds time = (packet->ts.tv_sec - first.tv_sec) * SECOND +
                                     (packet->ts.tv_usec - first.tv_usec) * NANOSECOND;
            const auto [skip, etherType] =
                ReadForeignHeader(pcap_datalink(reader.get()), data, packet->caplen);
            m_records.push_back({time, used, packet->caplen - skip, length - skip, etherType});
            // It takes the place of bytes that are read already, so the file is held only once.
            std::copy(data + skip, data + packet->caplen, &m_bytes[used]);
            used += packet->caplen - skip;
        }
        if (status == PCAP_ERROR && std::feof(pcap_file(reader.get())) == 0)
        {
            throw InputError(pcap_geterr(reader.get()));
        }
    }
    catch (const InputError& error)
    {
        // Packets count from 1, as in Wireshark.
        throw InputError(path, 0, Concat("packet ", GetSize() + 1, ": ", error.what()));
    }
    if (m_records.empty())
    {
        throw InputError(path, 0, "the capture holds no whole packet");
    }
    if (status == PCAP_ERROR)
    {
        m_notices.push_back(Concat(path, ": the file is cut short after packet ", GetSize()));
    }
    // A capture of several interfaces or cores is not in the order of time.
    std::stable_sort(m_records.begin(), m_records.end(), [](const Record& a, const Record& b) {
        return a.time < b.time;
    });
    const Picoseconds earliest = m_records.front().time;
    for (Record& record : m_records)
    {
        record.time -= earliest;
    }
    const auto partial =
        std::count_if(m_records.begin(), m_records.end(), [](const Record& record) {
            return record.saved < record.length;
        });
    if (partial > 0)
    {
        m_notices.push_back(
            Concat(path, ": ", partial, " packets were saved in part, and end in zeros here"));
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
    Frame frame =
        Frame::Copy(reinterpret_cast<const uint8_t*>(m_bytes.data()) + record.offset, record.saved);
    frame.Resize(record.length);
    if (record.etherType != 0)
    {
        WriteEthernetHeader(frame.GrowFront(ETHERNET_HEADER_BYTES), {0, 0, record.etherType});
    }
    return frame;
}

const std::vector<std::string>&
Capture::GetNotices() const
{
    return m_notices;
}

} // namespace ns3::innet

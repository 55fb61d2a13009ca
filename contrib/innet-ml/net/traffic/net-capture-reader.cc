// SPDX-License-Identifier: GPL-2.0-only
#include "net-capture-reader.h"

#include "ns3/innet-error.h"
#include "ns3/innet-log.h"
#include "ns3/innet-read-log.h"
#include "ns3/innet-text.h"
#include "ns3/net-flow.h"
#include "ns3/net-headers.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <ctime>
#include <filesystem>
#include <pcap/pcap.h>

namespace ns3::innet
{
namespace
{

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

} // namespace

/// libpcap cuts packets to the declared snapshot length, and wants it alike for all interfaces, as
/// in merged captures it is not. It also takes a second raw interface for one of another type. So
/// it reads the file through this, which mends the headers on their way.
struct MendedCapture
{
    std::unique_ptr<std::FILE, int (*)(std::FILE*)> file;
    uint64_t toNextHeader = 0;
    bool hasBlocks = false;
    bool isCompressed = false;

    static ssize_t Read(void* self, char* bytes, size_t size)
    {
        auto& in = *static_cast<MendedCapture*>(self);
        size_t got = 0;
        if (in.toNextHeader == 0)
        {
            std::array<char, 24> header{};
            got = std::min(in.ReadHeader(header.data()), size);
            std::memcpy(bytes, header.data(), got);
        }
        const size_t more = in.Take(bytes + got, std::min<uint64_t>(size - got, in.toNextHeader));
        in.toNextHeader -= more;
        return std::ferror(in.file.get()) != 0 ? -1 : static_cast<ssize_t>(got + more);
    }

    size_t Take(char* bytes, size_t size) const
    {
        return std::fread(bytes, 1, size, file.get());
    }

    size_t ReadHeader(char* bytes)
    {
        std::array<uint32_t, 3> words{};
        size_t got = Take(bytes, sizeof words);
        std::memcpy(words.data(), bytes, sizeof words);
        isCompressed = StartsWith({bytes, got}, "\x1f\x8b");
        hasBlocks = hasBlocks || (words[0] == 0x0a0d0d0a && words[2] == 0x1a2b3c4d);
        if (!hasBlocks && words[0] >> 16 == 0xa1b2)
        {
            got += Take(bytes + got, 12);
            std::memset(bytes + 16, 0, 4);
        }
        else if (hasBlocks && words[0] == 1) // An interface: its link type and snapshot length.
        {
            got += Take(bytes + got, 4);
            bytes[8] = words[2] == 101 ? DLT_RAW : bytes[8];
            std::memset(bytes + 12, 0, 4);
        }
        toNextHeader = hasBlocks && words[1] >= got ? words[1] - got : UINT64_MAX;
        return got;
    }
};

Frame
SavedPacket::MakeFrame() const
{
    Frame frame = Frame::Copy(bytes, saved);
    frame.Resize(length);
    if (etherType != 0)
    {
        WriteEthernetHeader(frame.GrowFront(ETHERNET_HEADER_BYTES), {0, 0, etherType});
    }
    return frame;
}

struct CaptureReader::State
{
    std::string path;
    MendedCapture source;
    std::unique_ptr<pcap_t, void (*)(pcap_t*)> pcap{nullptr, pcap_close};
    SavedPacket packet{};
    timeval first{}; // Its tv_usec counts nanoseconds.
    uint64_t count = 0;
    uint64_t partial = 0;
    bool isCutShort = false;

    bool Read()
    {
        pcap_pkthdr* header = nullptr;
        const uint8_t* data = nullptr;
        if (const int status = pcap_next_ex(pcap.get(), &header, &data); status != 1)
        {
            isCutShort = status == PCAP_ERROR;
            if (isCutShort && std::feof(pcap_file(pcap.get())) == 0)
            {
                throw InputError(pcap_geterr(pcap.get()));
            }
            return false;
        }
        const uint32_t length = std::max(header->len, header->caplen);
        if (length > MAX_PACKET_BYTES)
        {
            throw InputError(Concat("it has ", length, " bytes, over ", MAX_PACKET_BYTES));
        }
        first = count == 0 ? header->ts : first;
        if (std::fabs(std::difftime(header->ts.tv_sec, first.tv_sec)) * SECOND > Flow::LATEST_START)
        {
            throw InputError("it comes more than a day from the first");
        }
        const Picoseconds time = (header->ts.tv_sec - first.tv_sec) * SECOND +
                                 (header->ts.tv_usec - first.tv_usec) * NANOSECOND;
        const auto [skip, etherType] =
            ReadForeignHeader(pcap_datalink(pcap.get()), data, header->caplen);
        packet = {time, data + skip, header->caplen - skip, length - skip, etherType};
        partial += header->caplen < length ? 1 : 0;
        ++count;
        return true;
    }
};

CaptureReader::CaptureReader(const std::string& path)
    : m_state(new State{path, {{std::fopen(path.c_str(), "rb"), std::fclose}}})
{
    MendedCapture& source = m_state->source;
    std::FILE* stream =
        source.file ? fopencookie(&source, "rb", {MendedCapture::Read, nullptr, nullptr, nullptr})
                    : nullptr;
    if (stream == nullptr)
    {
        throw InputError(path, 0, Concat("cannot be read: ", std::strerror(errno)));
    }
    NoteRead(path);
    LogDetail("reading " + path);
    std::array<char, PCAP_ERRBUF_SIZE> error{};
    m_state->pcap.reset(
        pcap_fopen_offline_with_tstamp_precision(stream, PCAP_TSTAMP_PRECISION_NANO, error.data()));
    if (!m_state->pcap)
    {
        std::fclose(stream);
        const char* problem = std::ferror(source.file.get()) != 0 ? "cannot be read: "
                                                                  : "not a pcap or pcapng file: ";
        throw InputError(path,
                         0,
                         source.isCompressed ? "the file is compressed: gunzip it first"
                                             : Concat(problem, error.data()));
    }
}

CaptureReader::~CaptureReader() = default;

const SavedPacket*
CaptureReader::Next()
{
    try
    {
        if (m_state->Read())
        {
            return &m_state->packet;
        }
    }
    catch (const InputError& error)
    {
        // Packets count from 1, as in Wireshark.
        throw InputError(m_state->path, 0, Concat("packet ", GetCount() + 1, ": ", error.what()));
    }
    if (GetCount() == 0)
    {
        throw InputError(m_state->path, 0, "the capture holds no whole packet");
    }
    return nullptr;
}

uint64_t
CaptureReader::GetCount() const
{
    return m_state->count;
}

std::vector<std::string>
CaptureReader::GetNotices() const
{
    const State& state = *m_state;
    std::vector<std::string> notices;
    if (state.isCutShort)
    {
        notices.push_back(Concat(state.path, ": the file is cut short after packet ", state.count));
    }
    if (state.partial > 0)
    {
        notices.push_back(Concat(state.path,
                                 ": ",
                                 state.partial,
                                 " packets were saved in part, and end in zeros here"));
    }
    return notices;
}

CaptureStream::CaptureStream(const std::string& path)
    : m_path(path)
{
    std::error_code ignored;
    if (std::filesystem::is_other(path, ignored))
    {
        throw InputError(path, 0, "is read twice, so it must be a file and not a pipe");
    }
    CaptureReader reader(path);
    while (const SavedPacket* packet = reader.Next())
    {
        m_earliest = std::min(m_earliest, packet->time);
        m_latest = std::max(m_latest, packet->time);
        m_disorder = std::max(m_disorder, m_latest - packet->time);
    }
    m_size = reader.GetCount();
    m_notices = reader.GetNotices();
    Rewind();
}

void
CaptureStream::Rewind()
{
    m_reader = std::make_unique<CaptureReader>(m_path);
    m_held.clear();
    m_heldBytes = 0;
    m_latest = 0;
}

CaptureStream::Packet
CaptureStream::Next()
{
    const auto later = [](const Packet& a, const Packet& b) {
        return a.time != b.time ? a.time > b.time : a.number > b.number;
    };
    while (m_reader && (m_held.empty() || m_latest - m_held.front().time < m_disorder))
    {
        const SavedPacket* saved = m_reader->Next();
        if (saved == nullptr)
        {
            m_reader.reset();
            break;
        }
        m_held.push_back({saved->time - m_earliest, m_reader->GetCount(), saved->MakeFrame()});
        m_latest = std::max(m_latest, m_held.back().time);
        m_heldBytes += m_held.back().frame.Size();
        std::push_heap(m_held.begin(), m_held.end(), later);
        if (m_heldBytes > MAX_CAPTURE_BYTES)
        {
            throw InputError(
                m_path,
                0,
                "over 1 GiB of it is out of the order of time; sort it with reordercap");
        }
    }
    if (m_held.empty())
    {
        return {};
    }
    std::pop_heap(m_held.begin(), m_held.end(), later);
    Packet packet = std::move(m_held.back());
    m_held.pop_back();
    m_heldBytes -= packet.frame.Size();
    return packet;
}

uint64_t
CaptureStream::GetSize() const
{
    return m_size;
}

const std::vector<std::string>&
CaptureStream::GetNotices() const
{
    return m_notices;
}

} // namespace ns3::innet

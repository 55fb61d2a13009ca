// SPDX-License-Identifier: GPL-2.0-only

#include "net-capture.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text-file.h"
#include "ns3/innet-text.h"
#include "ns3/net-flow.h"
#include "ns3/net-headers.h"

#include <algorithm>

namespace ns3::innet
{

namespace
{

constexpr uint64_t MAX_CAPTURE_BYTES = uint64_t{1} << 30;
constexpr uint32_t MAX_PACKET_BYTES = Frame::MAX_BYTES / 2 + 1024; ///< a 64 KiB offloaded segment

// From the IETF drafts on the pcap and pcapng formats, and tcpdump.org's list of link types.
constexpr uint32_t PCAP_MICROSECONDS = 0xa1b2'c3d4;
constexpr uint32_t PCAP_NANOSECONDS = 0xa1b2'3c4d;
constexpr uint32_t PCAPNG_BYTE_ORDER = 0x1a2b'3c4d;
constexpr uint32_t GZIP_MAGIC = 0x1f8b;

enum Block : uint32_t
{
    SECTION = 0x0a0d'0d0a,
    INTERFACE = 1,
    OLD_PACKET = 2,
    SIMPLE_PACKET = 3,
    ENHANCED_PACKET = 6,
};

enum LinkType : uint16_t
{
    BSD_LOOPBACK = 0,
    ETHERNET = 1,
    PPP = 9,
    RAW_IP = 101,
    LINUX_COOKED = 113,
    RAW_IPV4 = 228,
    RAW_IPV6 = 229,
    LINUX_COOKED_2 = 276,
};

constexpr uint16_t OPTION_TIME_RESOLUTION = 9;

/// A time in picoseconds since 1970.
__extension__ using WallTime = __int128;

/// What a capture says of the interface that its packets came from.
struct Interface
{
    uint16_t linkType = ETHERNET;
    WallTime ticksPerSecond = 1'000'000;
    uint32_t snapLength = 0; ///< 0 for none
};

/// A link header that is to be replaced by an Ethernet one.
struct ForeignHeader
{
    uint32_t bytes;
    uint16_t etherType;
};

ForeignHeader
ReadForeignHeader(uint16_t linkType, const uint8_t* packet, uint32_t saved)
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
    case BSD_LOOPBACK:
        return beforeIp(4);
    case PPP:
        return beforeIp(saved > 0 && packet[0] == 0xff ? 4 : 2); // with or without HDLC framing
    case RAW_IP:
    case RAW_IPV4:
    case RAW_IPV6:
        return beforeIp(0);
    case LINUX_COOKED:
        require(16);
        return {16, LoadBe16(packet + 14)};
    case LINUX_COOKED_2:
        require(20);
        return {20, LoadBe16(packet)};
    default:
        throw InputError(Concat("link type ", linkType, " cannot be replayed on Ethernet"));
    }
}

} // namespace

/// Finds the packets in a capture's bytes.
class Capture::Parser
{
  public:
    explicit Parser(Capture& capture)
        : m_capture(capture),
          m_bytes(reinterpret_cast<const uint8_t*>(capture.m_bytes.data())),
          m_size(capture.m_bytes.size())
    {
    }

    /// @return whether the file ends where a packet does
    bool Parse()
    {
        const uint32_t magic = m_size >= 4 ? LoadBe32(m_bytes) : 0;
        if (magic == SECTION)
        {
            return ParsePcapng();
        }
        for (const uint32_t known : {PCAP_MICROSECONDS, PCAP_NANOSECONDS})
        {
            if (magic == known || __builtin_bswap32(magic) == known)
            {
                m_bigEndian = magic == known;
                return ParsePcap(known == PCAP_NANOSECONDS ? 1'000'000'000 : 1'000'000);
            }
        }
        throw InputError(magic >> 16 == GZIP_MAGIC ? "the file is compressed: gunzip it first"
                                                   : "not a pcap or pcapng file");
    }

  private:
    uint32_t Load(std::size_t offset, std::size_t bytes = 4) const
    {
        if (offset + bytes > m_size)
        {
            throw InputError("the file ends within a header");
        }
        uint32_t value = 0;
        for (std::size_t i = 0; i < bytes; ++i)
        {
            value = value << 8 | m_bytes[offset + (m_bigEndian ? i : bytes - 1 - i)];
        }
        return value;
    }

    bool ParsePcap(uint32_t ticksPerSecond)
    {
        constexpr std::size_t FILE_HEADER = 24;
        constexpr std::size_t RECORD_HEADER = 16;
        const Interface interface {
            static_cast<uint16_t>(Load(20)), ticksPerSecond
        };
        std::size_t at = FILE_HEADER;
        while (at + RECORD_HEADER <= m_size)
        {
            const uint32_t saved = Load(at + 8);
            if (saved <= MAX_PACKET_BYTES && saved > m_size - at - RECORD_HEADER)
            {
                return false;
            }
            const WallTime ticks = WallTime{Load(at)} * ticksPerSecond + Load(at + 4);
            AddPacket(interface, ticks, at + RECORD_HEADER, saved, Load(at + 12));
            at += RECORD_HEADER + saved;
        }
        return at == m_size;
    }

    bool ParsePcapng()
    {
        constexpr std::size_t EMPTY_BLOCK = 12; // its type, and its length twice
        std::size_t at = 0;
        while (at + EMPTY_BLOCK <= m_size)
        {
            if (Load(at) == SECTION)
            {
                m_bigEndian = LoadBe32(m_bytes + at + 8) == PCAPNG_BYTE_ORDER;
                m_interfaces.clear();
            }
            const uint32_t length = Load(at + 4);
            const bool cut = length > m_size - at;
            if (length < EMPTY_BLOCK || length % 4 != 0 ||
                (!cut && Load(at + length - 4) != length))
            {
                throw InputError(Concat("the block at byte ", at, " has a wrong length"));
            }
            if (cut)
            {
                return false;
            }
            ParseBlock(Load(at), at + 8, length - EMPTY_BLOCK);
            at += length;
        }
        return at == m_size;
    }

    void ParseBlock(uint32_t type, std::size_t body, uint32_t size)
    {
        constexpr uint32_t PACKET_HEADER = 20;
        if (type == INTERFACE)
        {
            m_interfaces.push_back(ParseInterface(body, size));
        }
        else if (type == SIMPLE_PACKET && size >= 4)
        {
            const Interface& interface = GetInterface(0);
            const uint32_t snap = interface.snapLength > 0 ? interface.snapLength : UINT32_MAX;
            AddPacket(interface, {}, body + 4, std::min({Load(body), size - 4, snap}), Load(body));
        }
        else if (type == ENHANCED_PACKET || type == OLD_PACKET)
        {
            if (size < PACKET_HEADER || Load(body + 12) > size - PACKET_HEADER)
            {
                throw InputError(NamePacket() + ": it is longer than its block");
            }
            AddPacket(GetInterface(Load(body, type == OLD_PACKET ? 2 : 4)),
                      WallTime{Load(body + 4)} << 32 | Load(body + 8),
                      body + PACKET_HEADER,
                      Load(body + 12),
                      Load(body + 16));
        }
    }

    Interface ParseInterface(std::size_t body, uint32_t size) const
    {
        Interface interface {
            static_cast<uint16_t>(Load(body, 2))
        };
        interface.snapLength = Load(body + 4);
        for (std::size_t at = body + 8; at + 4 < body + size;
             at += 4 + (Load(at + 2, 2) + 3) / 4 * 4)
        {
            if (Load(at, 2) == OPTION_TIME_RESOLUTION)
            {
                // A power of 2 if the top bit is set, else of 10; finer ones than this are absurd.
                const uint32_t resolution = Load(at + 4, 1);
                interface.ticksPerSecond = 1;
                for (uint32_t i = 0;
                     i < (resolution & 0x7f) && interface.ticksPerSecond < UINT64_MAX;
                     ++i)
                {
                    interface.ticksPerSecond *= (resolution & 0x80) != 0 ? 2 : 10;
                }
            }
        }
        return interface;
    }

    const Interface& GetInterface(uint32_t index) const
    {
        if (index >= m_interfaces.size())
        {
            throw InputError(Concat(NamePacket(), ": interface ", index, " is not described"));
        }
        return m_interfaces[index];
    }

    std::string NamePacket() const
    {
        return Concat("packet ", m_capture.m_records.size() + 1); // as Wireshark counts
    }

    /// @return the time of the next packet after the first; one with no @p ticks follows at once
    Picoseconds GetElapsed(const Interface& interface, std::optional<WallTime> ticks)
    {
        const Picoseconds last = m_capture.m_records.empty() ? 0 : m_capture.m_records.back().time;
        if (!ticks)
        {
            return last;
        }
        const WallTime time = *ticks * SECOND / interface.ticksPerSecond;
        m_first = m_first.value_or(time);
        if (std::max(time - *m_first, *m_first - time) > Flow::LATEST_START)
        {
            throw InputError(NamePacket() + ": it comes more than a day from the first");
        }
        return static_cast<Picoseconds>(time - *m_first);
    }

    void AddPacket(const Interface& interface,
                   std::optional<WallTime> ticks,
                   std::size_t offset,
                   uint32_t saved,
                   uint32_t length)
    {
        length = std::max(length, saved);
        if (length > MAX_PACKET_BYTES)
        {
            throw InputError(
                Concat(NamePacket(), ": it has ", length, " bytes, over ", MAX_PACKET_BYTES));
        }
        ForeignHeader header{0, 0};
        if (interface.linkType != ETHERNET)
        {
            header = WithContext(NamePacket(), [&] {
                return ReadForeignHeader(interface.linkType, m_bytes + offset, saved);
            });
        }
        m_capture.m_records.push_back({GetElapsed(interface, ticks),
                                       offset + header.bytes,
                                       saved - header.bytes,
                                       length - header.bytes,
                                       header.etherType});
    }

    Capture& m_capture;                  ///< gets the packets
    const uint8_t* m_bytes;              ///< the file
    std::size_t m_size;                  ///< its length
    bool m_bigEndian = false;            ///< of the file, or of its present section
    std::vector<Interface> m_interfaces; ///< of that section
    std::optional<WallTime> m_first;     ///< the time of the first packet
};

Capture::Capture(const std::string& path)
    : m_bytes(ReadBinaryFile(path, MAX_CAPTURE_BYTES))
{
    const bool whole = WithContext(path, [this] { return Parser(*this).Parse(); });
    if (m_records.empty())
    {
        throw InputError(path, 0, "the capture holds no whole packet");
    }
    if (!whole)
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

// SPDX-License-Identifier: GPL-2.0-only
#ifndef INNET_NET_CAPTURE_READER_H
#define INNET_NET_CAPTURE_READER_H

#include "ns3/net-frame.h"

#include <memory>
#include <string>
#include <vector>

namespace ns3::innet
{

/// The most of a capture that is held in memory.
constexpr uint64_t MAX_CAPTURE_BYTES = uint64_t{1} << 30;

/// A packet as a capture has it, past a link header that is to be replaced.
struct SavedPacket
{
    Picoseconds time = 0;           ///< after the file's first packet, or before it
    const uint8_t* bytes = nullptr; ///< what was saved
    uint32_t saved = 0;             ///< how many
    uint32_t length = 0;            ///< bytes that there were
    uint16_t etherType = 0;         ///< for the header to put before them; 0 if they have their own

    /// @return an Ethernet frame of its true length, with zeros for what was not saved
    Frame MakeFrame() const;
};

/**
 * Reads a pcap or pcapng file, which is recognised by its content, a packet at a time and in the
 * file's order. libpcap reads it, so times are whole nanoseconds, and the interfaces of one file
 * must agree in their link type.
 *
 * Packets captured on PPP (as by ns-3), raw IP, BSD loopback or Linux's "any" get an Ethernet
 * header with zero addresses. Other link types are refused. Errors name the packet at fault.
 */
class CaptureReader
{
  public:
    /// Opens the file.
    explicit CaptureReader(const std::string& path);
    ~CaptureReader();
    CaptureReader(const CaptureReader&) = delete;
    CaptureReader& operator=(const CaptureReader&) = delete;

    /// @return the next packet, which lasts until the next call; null at the end
    const SavedPacket* Next();

    /// @return how many packets were read
    uint64_t GetCount() const;

    /// @return what the user should hear about them
    std::vector<std::string> GetNotices() const;

  private:
    struct State;
    std::unique_ptr<State> m_state; ///< keeps libpcap out of this header
};

/// A capture of any size in the order of time. It holds only the packets that others overtake.
class CaptureStream
{
  public:
    /// A packet in its turn.
    struct Packet
    {
        Picoseconds time = 0; ///< after the earliest
        uint64_t number = 0;  ///< its place in the file, from 1 as in Wireshark
        Frame frame;          ///< empty after the last
    };

    /// Checks the whole file, which must be one that can be read again.
    explicit CaptureStream(const std::string& path);

    /// Goes back to the start.
    void Rewind();

    /// @return the next packet
    Packet Next();

    /// @return the number of packets
    uint64_t GetSize() const;

    /// @return what the user should hear about the file
    const std::vector<std::string>& GetNotices() const;

  private:
    std::string m_path;                      ///< the file
    std::unique_ptr<CaptureReader> m_reader; ///< null at its end
    uint64_t m_size = 0;                     ///< packets
    Picoseconds m_earliest = 0;              ///< of all, after the first
    Picoseconds m_disorder = 0;              ///< the most by which a packet precedes one before it
    Picoseconds m_latest = 0;                ///< of those read
    std::vector<Packet> m_held;              ///< a heap, the earliest on top
    uint64_t m_heldBytes = 0;                ///< of those
    std::vector<std::string> m_notices;      ///< for the user
};

} // namespace ns3::innet

#endif // INNET_NET_CAPTURE_READER_H

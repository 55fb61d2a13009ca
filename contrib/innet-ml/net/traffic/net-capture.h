// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_NET_CAPTURE_H
#define INNET_NET_CAPTURE_H

#include "ns3/net-frame.h"

#include <string>
#include <vector>

namespace ns3::innet
{

/**
 * The packets of a pcap or pcapng file, which is recognised by its content and held in memory
 * (1 GiB at most). libpcap reads it, so times are whole nanoseconds, and the interfaces of
 * one file must agree in their link type.
 *
 * Packets become Ethernet frames of their true length, with zeros for what was not saved. Those
 * captured on PPP (as by ns-3), raw IP, BSD loopback or Linux's "any" get an Ethernet header with
 * zero addresses. Other link types are refused.
 */
class Capture
{
  public:
    /// Reads and checks the whole file. Throws InputError, with the number of the packet at fault.
    explicit Capture(const std::string& path);

    /// @return the number of packets
    std::size_t GetSize() const;
    /// @return the time of a packet after the earliest; packets are in the order of their times
    Picoseconds GetTime(std::size_t index) const;
    /// @return a packet as a frame
    Frame GetFrame(std::size_t index) const;
    /// @return what the user should hear about the file
    const std::vector<std::string>& GetNotices() const;

  private:
    /// Where a packet lies in m_bytes.
    struct Record
    {
        Picoseconds time;   ///< after the first packet
        std::size_t offset; ///< of its bytes, past a link header that is to be replaced
        uint32_t saved;     ///< bytes in the file
        uint32_t length;    ///< bytes that there were
        uint16_t etherType; ///< for the header to put before them; 0 if they have their own
    };

    std::string m_bytes;                ///< the packets, end to end
    std::vector<Record> m_records;      ///< one for each
    std::vector<std::string> m_notices; ///< for the user
};

} // namespace ns3::innet

#endif // INNET_NET_CAPTURE_H

// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_NET_CAPTURE_WRITER_H
#define INNET_NET_CAPTURE_WRITER_H

#include "ns3/innet-output-file.h"

#include <cstdint>
#include <initializer_list>
#include <vector>

namespace ns3::innet
{

/// A pcap file with nanoseconds. ns-3's PcapFile loses the end of a capture to a full disk unseen.
class CaptureWriter
{
  public:
    /// Creates the file, for Ethernet frames of up to @p snapLength bytes.
    CaptureWriter(const std::string& path, uint32_t snapLength);

    /// Appends a whole frame.
    void Add(int64_t nanoseconds, const std::vector<uint8_t>& frame);

    /// Finishes the file. @throws InputError if it could not be written
    void Close();

  private:
    /// Writes them with the low byte first.
    void WriteWords(std::initializer_list<uint32_t> words);

    OutputFile m_file;   ///< the capture
    std::string m_words; ///< kept, so that a frame needs no new memory
};

} // namespace ns3::innet

#endif // INNET_NET_CAPTURE_WRITER_H

// SPDX-License-Identifier: GPL-2.0-only

#include "opal-capture.h"

#include "ns3/innet-error.h"
#include "ns3/net-capture.h"
#include "ns3/rl-frame.h"

namespace ns3::innet
{

namespace
{

constexpr uint32_t PCAP_NANOSECOND_MAGIC = 0xa1b23c4d;
constexpr uint32_t PCAP_VERSION = 0x00040002; ///< Major 2, then minor 4.
constexpr uint32_t SNAP_LENGTH = 65535;
constexpr uint32_t LINK_ETHERNET = 1;

/// @return @p words, each with its least significant byte first
std::vector<uint8_t>
Pack(std::initializer_list<uint64_t> words)
{
    std::vector<uint8_t> bytes;
    for (const uint64_t word : words)
    {
        for (unsigned shift = 0; shift < 32; shift += 8)
        {
            bytes.push_back(static_cast<uint8_t>(word >> shift));
        }
    }
    return bytes;
}

} // namespace

AgentCaptureWriter::AgentCaptureWriter(const std::string& path)
    : m_file(path)
{
    Append(Pack({PCAP_NANOSECOND_MAGIC, PCAP_VERSION, 0, 0, SNAP_LENGTH, LINK_ETHERNET}));
}

void
AgentCaptureWriter::Write(Picoseconds time, const AgentPayload& payload)
{
    const std::vector<uint8_t> frame = BuildAgentFrame(payload);
    const auto stamp = static_cast<uint64_t>(time);
    Append(Pack({stamp / SECOND, stamp % SECOND / NANOSECOND, frame.size(), frame.size()}));
    Append(frame);
}

void
AgentCaptureWriter::Close()
{
    m_file.Close();
}

void
AgentCaptureWriter::Append(const std::vector<uint8_t>& bytes)
{
    m_file.Write(std::string(bytes.begin(), bytes.end()));
}

std::vector<AgentPayload>
ReadAgentCapture(const std::string& path)
{
    const Capture capture(path);
    std::vector<AgentPayload> payloads;
    for (size_t index = 0; index < capture.GetSize(); ++index)
    {
        const Frame frame = capture.GetFrame(index);
        if (IsAgentFrame(frame.Data(), frame.Size()))
        {
            payloads.push_back(
                ParseAgentFrame(frame.Data(), frame.Size()).value_or(AgentPayload{}));
        }
    }
    if (payloads.empty())
    {
        throw InputError(path, 0, "holds no packet for an agent: none has DSCP 3");
    }
    return payloads;
}

} // namespace ns3::innet

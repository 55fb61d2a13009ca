// SPDX-License-Identifier: GPL-2.0-only

#include "net-class-headers.h"

#include "net-headers.h"

#include "ns3/net-framing.h"

namespace ns3::innet
{

namespace
{

constexpr uint32_t ETHER_TYPE_AT = 12;
constexpr uint32_t VLAN_TAG_BYTES = 4;
constexpr uint16_t ETHER_TYPE_VLAN = 0x8100;

constexpr uint64_t PAUSE_MAC = 0x0180'c200'0001;
constexpr uint32_t PAUSE_TYPE_AND_OPCODE = 0x8808'0101;
constexpr uint32_t PAUSE_MASK_AT = 16;
constexpr uint32_t PAUSE_TIMES_AT = 18;

constexpr uint32_t ECN_BITS = 3; ///< all set for Congestion Experienced

} // namespace

uint32_t
ReadClass(const Frame& frame)
{
    if (frame.Size() < ETHERNET_HEADER_BYTES + 2)
    {
        return 0;
    }
    const uint32_t first = LoadBe16(frame.Head() + ETHERNET_HEADER_BYTES);
    switch (LoadBe16(frame.Head() + ETHER_TYPE_AT))
    {
    case ETHER_TYPE_IPV4:
        return first >> 5 & 7;
    case ETHER_TYPE_IPV6:
        return first >> 9 & 7;
    case ETHER_TYPE_VLAN:
        return first >> 13;
    default:
        return 0;
    }
}

bool
MarkCongestion(Frame& frame)
{
    const bool isTagged = frame.Size() >= ETHERNET_HEADER_BYTES &&
                          LoadBe16(frame.Head() + ETHER_TYPE_AT) == ETHER_TYPE_VLAN;
    const uint32_t offset = ETHERNET_HEADER_BYTES + (isTagged ? VLAN_TAG_BYTES : 0);
    if (frame.Size() < offset + IPV4_HEADER_BYTES)
    {
        return false;
    }
    uint8_t* ip = frame.Head() + offset;
    const uint16_t type = LoadBe16(ip - 2);
    const uint32_t shift = type == ETHER_TYPE_IPV6 ? 4 : 0;
    const uint32_t before = LoadBe16(ip);
    const uint32_t after = before | ECN_BITS << shift;
    if ((type != ETHER_TYPE_IPV4 && type != ETHER_TYPE_IPV6) || (before >> shift & ECN_BITS) == 0 ||
        after == before)
    {
        return false;
    }
    StoreBe16(ip, after);
    if (type == ETHER_TYPE_IPV4)
    {
        // RFC 1624, so that a checksum that was wrong stays so.
        constexpr uint32_t CHECKSUM_AT = 10;
        const uint32_t sum = (LoadBe16(ip + CHECKSUM_AT) ^ 0xffffU) + (after - before);
        StoreBe16(ip + CHECKSUM_AT, ~(sum + (sum >> 16)));
    }
    return true;
}

Frame
MakePauseFrame(uint64_t source, const PauseTimes& times)
{
    Frame frame = Frame::Zeroed(MIN_FRAME_BYTES);
    uint8_t* bytes = frame.Head();
    WriteEthernetHeader(bytes, {PAUSE_MAC, source});
    StoreBe32(bytes + ETHER_TYPE_AT, PAUSE_TYPE_AND_OPCODE);
    for (std::size_t priority = 0; priority < TRAFFIC_CLASSES; ++priority)
    {
        bytes[PAUSE_MASK_AT + 1] |= (times[priority] ? 1U : 0U) << priority;
        StoreBe16(bytes + PAUSE_TIMES_AT + 2 * priority, times[priority].value_or(0));
    }
    return frame;
}

bool
IsPauseFrame(const Frame& frame)
{
    return LoadBe32(frame.Head() + ETHER_TYPE_AT) == PAUSE_TYPE_AND_OPCODE;
}

PauseTimes
ReadPauseFrame(const Frame& frame)
{
    PauseTimes times;
    for (std::size_t priority = 0; priority < TRAFFIC_CLASSES; ++priority)
    {
        if ((frame.Head()[PAUSE_MASK_AT + 1] >> priority & 1) != 0)
        {
            times[priority] = LoadBe16(frame.Head() + PAUSE_TIMES_AT + 2 * priority);
        }
    }
    return times;
}

} // namespace ns3::innet

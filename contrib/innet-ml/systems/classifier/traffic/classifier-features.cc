// SPDX-License-Identifier: GPL-2.0-only
#include "classifier-features.h"

#include "ns3/innet-columns.h"
#include "ns3/innet-integer.h"
#include "ns3/innet-text.h"
#include "ns3/net-framing.h"
#include "ns3/net-headers.h"

#include <algorithm>

namespace ns3::innet::classifier
{
namespace
{

constexpr std::array<Feature, 33> CATALOGUE{{
    {"src_port", Feature::PORTS, "src_port", 0, 16, "sport source_port tcp.srcPort udp.srcPort"},
    {"dst_port",
     Feature::PORTS,
     "dst_port",
     16,
     16,
     "dport dsport destination_port tcp.dstPort udp.dstPort"},
    {"protocol", Feature::IPV4, "protocol", 72, 8, "proto ip.proto ipv4.protocol"},
    {"length", Feature::IPV4, "length", 16, 16, "ip.len ipv4.length ipv4.totalLen totalLen"},
    {"ttl", Feature::IPV4, "ttl", 64, 8, "ip.ttl ipv4.ttl"},
    {"dscp", Feature::IPV4, "dscp", 8, 6, "ipv4.dscp"},
    {"ecn", Feature::IPV4, "ecn", 14, 2, "ipv4.ecn"},
    {"ip_id", Feature::IPV4, "id", 32, 16, "ipv4.id ipv4.identification"},
    {"ip_flags", Feature::IPV4, "flags", 48, 3, "ipv4.flags"},
    {"src_ip", Feature::IPV4, "src", 96, 32, "ip.src ipv4.src ipv4.srcAddr"},
    {"dst_ip", Feature::IPV4, "dst", 128, 32, "ip.dst ipv4.dst ipv4.dstAddr"},
    {"tcp_seq", Feature::TCP, "seq", 32, 32, "tcp.seqNo"},
    {"tcp_ack", Feature::TCP, "ack", 64, 32, "tcp.ackNo"},
    {"tcp_data_offset", Feature::TCP, "data_offset", 96, 4, ""},
    {"tcp_flags", Feature::TCP, "flags", 104, 8, ""},
    {"tcp_window", Feature::TCP, "window", 112, 16, "window tcp.window_size_value"},
    {"udp_length", Feature::UDP, "length", 32, 16, ""},
    {"flow_packets", Feature::FLOW, "", FLOW_PACKETS, 8, ""},
    {"flow_bytes", Feature::FLOW, "", FLOW_BYTES, 32, ""},
    {"min_length", Feature::FLOW, "", MIN_LENGTH, 16, ""},
    {"max_length", Feature::FLOW, "", MAX_LENGTH, 16, ""},
    {"duration_ticks", Feature::FLOW, "", DURATION, 32, ""},
    {"last_gap_ticks", Feature::FLOW, "", LAST_GAP, 32, ""},
    {"min_gap_ticks", Feature::FLOW, "", MIN_GAP, 32, ""},
    {"max_gap_ticks", Feature::FLOW, "", MAX_GAP, 32, ""},
    {"fin_count", Feature::FLOW, "", FLAG_COUNTS, 8, ""},
    {"syn_count", Feature::FLOW, "", FLAG_COUNTS + 1, 8, ""},
    {"rst_count", Feature::FLOW, "", FLAG_COUNTS + 2, 8, ""},
    {"psh_count", Feature::FLOW, "", FLAG_COUNTS + 3, 8, ""},
    {"ack_count", Feature::FLOW, "", FLAG_COUNTS + 4, 8, ""},
    {"urg_count", Feature::FLOW, "", FLAG_COUNTS + 5, 8, ""},
    {"ece_count", Feature::FLOW, "", FLAG_COUNTS + 6, 8, ""},
    {"cwr_count", Feature::FLOW, "", FLAG_COUNTS + 7, 8, ""},
}};

constexpr size_t PROTOCOL_BYTE = 9;
constexpr size_t TCP_FLAGS_BYTE = IPV4_HEADER_BYTES + 13;

/// @return the first bit of @p feature, from the start of IPv4
unsigned
FindFirstBit(const Feature& feature)
{
    return feature.place + (feature.source == Feature::IPV4 ? 0 : 8 * IPV4_HEADER_BYTES);
}

} // namespace

std::vector<std::string>
Feature::ListNames() const
{
    return SplitWords(Concat(name, " ", aliases));
}

const Feature*
FindFeature(const std::string& name)
{
    const std::string key = GetNameKey(StartsWith(name, "hdr.") ? name.substr(4) : name);
    for (const Feature& feature : CATALOGUE)
    {
        for (const std::string& known : feature.ListNames())
        {
            if (GetNameKey(known) == key)
            {
                return &feature;
            }
        }
    }
    return nullptr;
}

std::vector<std::string>
ListFeatureNames()
{
    std::vector<std::string> names;
    names.reserve(CATALOGUE.size());
    for (const Feature& feature : CATALOGUE)
    {
        names.emplace_back(feature.name);
    }
    return names;
}

Features
GetDefaultFeatures()
{
    Features features;
    for (const std::string& name : SplitWords(
             "src_port dst_port protocol length ttl flow_bytes min_length max_length "
             "duration_ticks min_gap_ticks max_gap_ticks syn_count ack_count psh_count fin_count"))
    {
        features.push_back(FindFeature(name));
    }
    return features;
}

uint32_t
FlowSettings::GetTimeoutTicks() const
{
    return static_cast<uint32_t>(DivideUp(timeout, NANOSECOND << AGE_TICK_BITS));
}

FlowKey
FlowKey::Reverse() const
{
    return {destination, source, destinationPort, sourcePort, protocol};
}

bool
FlowKey::operator==(const FlowKey& other) const
{
    return source == other.source && destination == other.destination &&
           sourcePort == other.sourcePort && destinationPort == other.destinationPort &&
           protocol == other.protocol;
}

size_t
FlowKey::Hash::operator()(const FlowKey& key) const noexcept
{
    return SplitMix(uint64_t{key.source} << 32 | key.destination,
                    uint64_t{key.sourcePort} << 24 | uint64_t{key.destinationPort} << 8 |
                        key.protocol);
}

std::optional<PacketHeaders>
PacketHeaders::Read(const uint8_t* frame)
{
    const uint8_t* type = frame + ETHERNET_HEADER_BYTES - 2;
    type += LoadBe16(type) == ETHER_TYPE_VLAN ? 4 : 0;
    if (LoadBe16(type) != ETHER_TYPE_IPV4 || (type[2] & 15) != 5)
    {
        return {};
    }
    PacketHeaders headers;
    std::copy_n(type + 2, headers.m_bytes.size(), headers.m_bytes.begin());
    return headers;
}

std::optional<std::vector<uint8_t>>
PacketHeaders::Write(const Features& features, const std::vector<double>& values)
{
    for (const uint8_t protocol : {IP_PROTOCOL_TCP, IP_PROTOCOL_UDP})
    {
        std::vector<uint8_t> frame(MIN_FRAME_BYTES);
        WriteUdpHeaders(frame.data(), {0, 0xc0000201, 0}, {0, 0xc0000202, 0}, 12); // RFC 5737
        uint8_t* ip = &frame[ETHERNET_HEADER_BYTES];
        ip[PROTOCOL_BYTE] = protocol;
        for (size_t i = 0; i < features.size(); ++i)
        {
            const auto value = static_cast<uint32_t>(values[i]);
            for (unsigned bit = 0;
                 bit < features[i]->width && (value != 0 || features[i]->source == Feature::IPV4);
                 ++bit)
            {
                const unsigned place = FindFirstBit(*features[i]) + features[i]->width - 1 - bit;
                ip[place / 8] = (ip[place / 8] & ~(0x80 >> place % 8)) | (value >> bit & 1)
                                                                             << (7 - place % 8);
            }
        }
        StoreBe16(ip + 10, 0);
        StoreBe16(ip + 10, InternetChecksum(ip, IPV4_HEADER_BYTES));
        const auto holds = [headers = *Read(frame.data())](const Feature* feature, double value) {
            return headers.Get(*feature) == value;
        };
        if (std::equal(features.begin(), features.end(), values.begin(), holds))
        {
            return frame;
        }
    }
    return {};
}

bool
PacketHeaders::Has(Feature::Source source) const
{
    const bool isFirstFragment = (LoadBe16(&m_bytes[6]) & 0x1fff) == 0;
    const bool tcp = isFirstFragment && m_bytes[PROTOCOL_BYTE] == IP_PROTOCOL_TCP;
    const bool udp = isFirstFragment && m_bytes[PROTOCOL_BYTE] == IP_PROTOCOL_UDP;
    return source == Feature::IPV4 || (tcp && source != Feature::UDP) ||
           (udp && source != Feature::TCP);
}

uint32_t
PacketHeaders::Get(const Feature& feature) const
{
    const unsigned end = FindFirstBit(feature) + feature.width;
    uint64_t bits = 0;
    for (unsigned byte = FindFirstBit(feature) / 8; 8 * byte < end; ++byte)
    {
        bits = bits << 8 | m_bytes[byte];
    }
    return Has(feature.source) ? bits >> (8 - end % 8) % 8 & ((uint64_t{1} << feature.width) - 1)
                               : 0;
}

FlowKey
PacketHeaders::GetFlow() const
{
    const uint32_t ports = Has(Feature::PORTS) ? LoadBe32(&m_bytes[IPV4_HEADER_BYTES]) : 0;
    return {LoadBe32(&m_bytes[12]),
            LoadBe32(&m_bytes[16]),
            static_cast<uint16_t>(ports >> 16),
            static_cast<uint16_t>(ports),
            m_bytes[PROTOCOL_BYTE]};
}

void
PacketHeaders::AddTo(FlowValues& values, uint32_t gap) const
{
    const uint32_t length = LoadBe16(&m_bytes[2]);
    const uint32_t number = ++values[FLOW_PACKETS];
    values[FLOW_BYTES] += length;
    values[MIN_LENGTH] = number == 1 ? length : std::min(values[MIN_LENGTH], length);
    values[MAX_LENGTH] = std::max(values[MAX_LENGTH], length);
    if (number > 1)
    {
        values[DURATION] += gap;
        values[LAST_GAP] = gap;
        values[MIN_GAP] = number == 2 ? gap : std::min(values[MIN_GAP], gap);
        values[MAX_GAP] = std::max(values[MAX_GAP], gap);
    }
    for (unsigned flag = 0; flag < 8 && Has(Feature::TCP); ++flag)
    {
        values[FLAG_COUNTS + flag] += m_bytes[TCP_FLAGS_BYTE] >> flag & 1;
    }
}

} // namespace ns3::innet::classifier

// SPDX-License-Identifier: GPL-2.0-only

#include "net-background.h"

#include "net-flow-traffic.h"

#include "ns3/innet-clock.h"
#include "ns3/innet-error.h"
#include "ns3/innet-flags.h"
#include "ns3/innet-run-results.h"
#include "ns3/innet-text.h"
#include "ns3/net-framing.h"
#include "ns3/net-headers.h"
#include "ns3/net-pinger.h"
#include "ns3/net-transmit-ring.h"

#include <algorithm>
#include <cctype>
#include <list>
#include <set>

namespace ns3::innet
{

namespace
{

constexpr Picoseconds PING_INTERVAL = 100 * MICROSECOND;
constexpr double DEFAULT_UDP_SHARE = 0.25;
constexpr uint32_t UDP_FRAME_BYTES = 1514; ///< without the FCS

/// One kind of traffic from one host to another.
struct Stream
{
    std::string kind;                 ///< "ping", "tcp" or "udp"
    NodeId from = 0;                  ///< the source
    NodeId to = 0;                    ///< the destination
    uint64_t rate = 0;                ///< of UDP; 0 to go by the share
    double share = DEFAULT_UDP_SHARE; ///< of the source's link
};

void
ParseUdpRate(const std::string& text, Stream& stream)
{
    const std::optional<double> share = TryParseReal(text);
    stream.share = share.value_or(1);
    stream.rate = share ? 0 : ParseRate(text);
    const bool valid = share ? *share > 0 && *share <= 1 : stream.rate >= LinkSpec::LEAST_RATE;
    if (!valid)
    {
        throw InputError(Quote(text) + " is not a rate from 1kbps, or a share of the link up to 1");
    }
}

/// Adds to @p streams those of one item of the flag.
void
ParseItem(const std::string& item, const std::vector<NodeId>& hosts, std::vector<Stream>& streams)
{
    std::vector<std::string> parts = Split(Trim(item), ':');
    if (parts.empty() || parts[0].empty())
    {
        throw InputError("an item is empty");
    }
    if (std::isalpha(static_cast<unsigned char>(parts[0][0])) == 0)
    {
        parts.insert(parts.begin(), "udp");
    }
    Stream stream{ToLower(parts[0])};
    const std::vector<std::string> ends = Split(parts.back(), '-');
    const bool hasEnds = parts.size() > 1 && ends.size() == 2 && !TryParseReal(parts.back());
    const std::size_t rates = parts.size() - (hasEnds ? 2 : 1);
    if ((stream.kind != "ping" && stream.kind != "tcp" && stream.kind != "udp") ||
        rates > (stream.kind == "udp" ? 1U : 0U))
    {
        throw InputError(Quote(item) +
                         " is not ping, tcp, udp or udp:RATE, with or without :FROM-TO");
    }
    if (rates == 1)
    {
        ParseUdpRate(parts[1], stream);
    }
    for (std::size_t i = 0; i < (hasEnds ? 1 : hosts.size()); ++i)
    {
        const std::size_t last = hosts.size() - 1;
        stream.from = hosts[hasEnds ? ParseUnsigned(ends[0], last) : i];
        stream.to = hosts[hasEnds ? ParseUnsigned(ends[1], last) : (i + 1) % hosts.size()];
        if (stream.from == stream.to)
        {
            throw InputError(Quote(item) + " has a host send to itself");
        }
        streams.push_back(stream);
    }
}

std::vector<Stream>
ParseItems(std::string items, const std::vector<NodeId>& hosts)
{
    if (hosts.size() < 2)
    {
        throw InputError("it takes at least two hosts");
    }
    items = ToLower(items) == "all" || ToLower(items) == "true" ? "ping+tcp+udp" : items;
    std::replace(items.begin(), items.end(), ',', '+');
    std::vector<Stream> streams;
    for (const std::string& item : Split(items, '+'))
    {
        ParseItem(item, hosts, streams);
    }
    return streams;
}

} // namespace

/// The running traffic.
struct BackgroundTraffic::Sources
{
    Sources(const Network& network, HostAddressing addressing)
        : flows(network, addressing, FramedBytes(UDP_FRAME_BYTES))
    {
    }

    FlowTraffic flows;         ///< those with a rate are UDP
    Picoseconds start = 0;     ///< of all
    Pinger::Results pings;     ///< of all pingers
    std::list<Pinger> pingers; ///< a list, since they cannot move
};

BackgroundTraffic::BackgroundTraffic() = default;
BackgroundTraffic::~BackgroundTraffic() = default;

void
BackgroundTraffic::AddFlags(Flags& flags)
{
    flags.Add("background",
              "Other traffic: none, all, or ping, tcp and udp[:RATE], each [:FROM-TO], joined by +",
              m_items);
}

void
BackgroundTraffic::Set(const std::string& items)
{
    m_items = items;
}

bool
BackgroundTraffic::IsEnabled() const
{
    const std::string items = ToLower(Trim(m_items));
    return !items.empty() && items != "none" && items != "false" && TryParseReal(items) != 0.0;
}

uint32_t
BackgroundTraffic::CountSharers(const std::vector<NodeId>& hosts) const
{
    std::set<std::string> kinds;
    if (IsEnabled())
    {
        for (const Stream& stream :
             WithContext("--background", [&] { return ParseItems(m_items, hosts); }))
        {
            kinds.insert(stream.kind);
        }
    }
    return static_cast<uint32_t>(kinds.size() - kinds.count("ping"));
}

void
BackgroundTraffic::Install(const Network& network,
                           const std::vector<NodeId>& hosts,
                           HostAddressing addressing,
                           Picoseconds start)
{
    if (!IsEnabled())
    {
        return;
    }
    const auto streams = WithContext("--background", [&] { return ParseItems(m_items, hosts); });
    const Topology& topology = network.GetTopology();
    m_sources = std::make_unique<Sources>(network, addressing);
    m_sources->start = start;
    for (const Stream& stream : streams)
    {
        network.GetRoutes().RequireConnected({stream.from, stream.to});
        if (stream.kind == "ping")
        {
            InstallInternet(network, {stream.from, stream.to}, addressing);
            const auto identifier = static_cast<uint16_t>(m_sources->pingers.size());
            const uint32_t ip = topology.GetNode(stream.to).ip;
            m_sources->pingers
                .emplace_back(network.GetNode(stream.from), ip, identifier, m_sources->pings)
                .Start(start, PING_INTERVAL);
            continue;
        }
        Flow flow{stream.from, stream.to, Flow::MOST_BYTES, start};
        if (stream.kind == "udp")
        {
            const LinkSpec& link =
                topology.GetLinks()[topology.GetNode(stream.from).ports[0].link].spec;
            const auto shared =
                static_cast<uint64_t>(stream.share * static_cast<double>(link.rate));
            flow.rate = stream.rate > 0 ? stream.rate : std::max(shared, LinkSpec::LEAST_RATE);
        }
        else
        {
            for (const TopologyPort& port : topology.GetNode(stream.from).ports)
            {
                GiveTcpARing(network.GetDevice(stream.from, port.number));
            }
        }
        m_sources->flows.Add(flow, flow.rate > 0 ? FlowTransport::UDP : FlowTransport::TCP);
    }
}

void
BackgroundTraffic::Report(RunResults& results) const
{
    if (!m_sources)
    {
        return;
    }
    uint64_t udpBytes = 0;
    uint64_t tcpBytes = 0;
    uint64_t offered = 0;
    for (const FlowLog::Record& record : m_sources->flows.GetLog().GetRecords())
    {
        (record.flow.rate > 0 ? udpBytes : tcpBytes) += record.received;
        offered += record.flow.rate;
    }
    const Histogram& roundTrips = m_sources->pings.roundTrips;
    results.SetMetric("background_udp_bytes", udpBytes);
    results.SetMetric("background_tcp_bytes", tcpBytes);
    results.SetMetric("background_udp_offered_bits_per_s", offered);
    if (const Picoseconds elapsed = NowPicoseconds() - m_sources->start; elapsed > 0)
    {
        // UDP is counted as its rate is given: on the wire, with headers, preamble and gap.
        const double scale = 8.0 * SECOND / static_cast<double>(elapsed);
        const uint64_t packets = udpBytes / (UDP_FRAME_BYTES - UDP_PAYLOAD_OFFSET);
        results.SetMetric("background_udp_delivered_bits_per_s",
                          scale * static_cast<double>(packets * WireBytes(UDP_FRAME_BYTES)));
        results.SetMetric("background_tcp_delivered_bits_per_s",
                          scale * static_cast<double>(tcpBytes));
    }
    results.SetMetric("background_pings_sent", m_sources->pings.sent);
    results.SetMetric("background_pings_answered", roundTrips.GetCount());
    if (roundTrips.GetCount() > 0)
    {
        results.SetMetric("background_ping_p50_us", ToMicroseconds(roundTrips.GetPercentile(50)));
        results.SetMetric("background_ping_max_us", ToMicroseconds(roundTrips.GetPercentile(100)));
    }
}

} // namespace ns3::innet

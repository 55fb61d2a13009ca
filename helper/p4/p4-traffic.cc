// SPDX-License-Identifier: GPL-2.0-only

#include "p4-traffic.h"

#include "ns3/innet-clock.h"
#include "ns3/innet-run-record.h"
#include "ns3/innet-unused-flags.h"
#include "ns3/net-flow-sizes.h"
#include "ns3/net-framing.h"
#include "ns3/net-headers.h"
#include "ns3/net-schedule.h"

#include <algorithm>
#include <cmath>

namespace ns3::innet
{

namespace
{

constexpr uint32_t DEFAULT_HOSTS = 8;
constexpr uint32_t MOST_STAR_HOSTS = 511; ///< a port's number has 9 bits, and the last means "drop"
constexpr double DEFAULT_LOAD = 0.3;
constexpr double DEFAULT_FLOWS = 200;           ///< what --duration=auto is chosen for
constexpr Picoseconds TCP_STALL = 300 * SECOND; ///< five of ns-3's longest timeouts
constexpr int64_t FLOW_STREAM = 0;
constexpr uint32_t IPV4_SOURCE_OFFSET = ETHERNET_HEADER_BYTES + 12;

/// @return the smallest fat tree with room for @p hosts
std::string
NameFatTreeFor(uint32_t hosts)
{
    uint32_t k = 2;
    while (k * k * k / 4 < hosts)
    {
        k += 2;
    }
    return Concat("fat-tree:", k);
}

} // namespace

void
P4Traffic::AddFlags(Flags& flags)
{
    flags.Add("hosts", "Hosts of a plain star; auto is 8, or what --flow-file needs", m_hosts)
        .Range(1, MOST_STAR_HOSTS);
    flags.AddInput("replay", "A pcap or pcapng file to send", m_replay);
    flags.Add("replay-host",
              "The host that sends it; auto is the one with a packet's IPv4 source, else the first",
              m_replayHost);
    flags.AddInput("flow-file", "A list of flows, in HPCC's or htsim's form", m_flowFile);
    flags.AddDuration("flow-time-unit", "What a start of 1 means in htsim's form", m_flowTimeUnit)
        .AtLeast(1);
    flags.AddInput("flow-cdf", "A distribution of flow sizes, to draw flows at --load", m_flowCdf);
    flags.AddBytes("cdf-unit", "What a size of 1 means in it; auto is a byte", m_cdfUnit)
        .AtLeast(1);
    flags
        .Add("load", "Share of its link that each host offers; auto is 0.3 with --flow-cdf", m_load)
        .Range(1e-6, 1);
    flags.AddDuration("duration", "How long flows are drawn for; auto gives about 200", m_duration)
        .Range(1, Flow::LATEST_START);
    flags.AddBytes("flow-bytes", "Size of a flow where no file gives one", m_flowBytes)
        .Range(1, Flow::MOST_BYTES);
    flags.AddChoice("transport",
                    "What carries flows",
                    m_transport,
                    {{"udp", FlowTransport::UDP}, {"tcp", FlowTransport::TCP}});
    flags.AddBytes("frame-bytes", "A full UDP frame, with its FCS", m_frameBytes)
        .Range(FramedBytes(0), UINT16_MAX);
}

Topology
P4Traffic::Prepare(RunRecord& run, NetworkOptions& options)
{
    if (!m_replay.empty())
    {
        for (const std::string& notice : m_capture.emplace(m_replay).GetNotices())
        {
            run.Notice(notice);
        }
    }
    if (!m_flowFile.empty())
    {
        for (const std::string& notice :
             m_listed.emplace(ReadFlowFile(m_flowFile, m_flowTimeUnit)).notices)
        {
            run.Notice(notice);
        }
    }
    NoticeUnusedFlags(run);
    if (m_hosts && options.topology != "star")
    {
        throw InputError("--hosts is the size of a plain star, but --topology says otherwise");
    }
    const uint32_t hosts =
        m_hosts.value_or(std::max(DEFAULT_HOSTS, m_listed ? m_listed->hostsNeeded : 0));
    if (options.topology == "star" && hosts > MOST_STAR_HOSTS)
    {
        options.topology = NameFatTreeFor(hosts);
        run.Notice(Concat(hosts, " hosts are too many for one switch: using ", options.topology));
    }
    return options.MakeTopology(run, hosts);
}

void
P4Traffic::NoticeUnusedFlags(RunRecord& run) const
{
    if (!m_capture)
    {
        NoticeUnused(run, {"replay-host"}, "without --replay");
    }
    if (!m_listed || !m_listed->countsHostsOnly)
    {
        NoticeUnused(run, {"flow-time-unit"}, "without a --flow-file in htsim's form");
    }
    if (m_flowCdf.empty())
    {
        NoticeUnused(run, {"cdf-unit"}, "without --flow-cdf");
    }
    if (!m_flowCdf.empty() || (!m_load && m_listed))
    {
        NoticeUnused(run, {"flow-bytes"}, "where a file gives the sizes");
    }
    if (m_capture && !m_listed && !m_load && m_flowCdf.empty())
    {
        NoticeUnused(run, {"flow-bytes", "transport", "frame-bytes"}, "on a capture");
    }
    else if (m_transport == FlowTransport::TCP)
    {
        NoticeUnused(run, {"frame-bytes"}, "with --transport=tcp");
    }
}

std::vector<Flow>
P4Traffic::DrawLoad(RunRecord& run, const Network& network)
{
    const Topology& topology = network.GetTopology();
    network.GetRoutes().RequireConnected(topology.GetHosts());
    const FlowSizes sizes = m_flowCdf.empty() ? FlowSizes({{static_cast<double>(m_flowBytes), 1}})
                                              : FlowSizes::Read(m_flowCdf, m_cdfUnit);
    const double load = m_load.value_or(DEFAULT_LOAD);
    const double enough = std::ceil(DEFAULT_FLOWS / GetFlowRate(topology, sizes, load) * SECOND);
    const Picoseconds duration =
        m_duration.value_or(static_cast<Picoseconds>(std::min<double>(enough, Flow::LATEST_START)));
    m_load = load;
    m_duration = duration;
    run.SetMetric("cdf_mean_bytes", sizes.GetMean());
    run.SetMetric("cdf_p50_bytes", sizes.GetQuantile(0.5));
    return WithContext("--load",
                       [&] { return DrawFlows(topology, sizes, load, duration, FLOW_STREAM); });
}

std::vector<Flow>
P4Traffic::MakeProbes(RunRecord& run, const Network& network) const
{
    const std::vector<NodeId>& hosts = network.GetTopology().GetHosts();
    std::vector<Flow> flows;
    for (std::size_t from = 0; from < hosts.size(); ++from)
    {
        const bool linked = !network.GetTopology().GetNode(hosts[from]).ports.empty();
        for (std::size_t step = 0; linked && step < hosts.size(); ++step)
        {
            const NodeId to = hosts[(from + hosts.size() / 2 + step) % hosts.size()];
            if (network.GetRoutes().GetDistance(hosts[from], to).value_or(0) > 0)
            {
                flows.push_back({hosts[from], to, m_flowBytes});
                break;
            }
        }
    }
    if (flows.size() < hosts.size())
    {
        run.Notice(Concat("hosts that can reach no other, and stay silent: ",
                          hosts.size() - flows.size()));
    }
    return flows;
}

void
P4Traffic::Install(RunRecord& run, const Network& network)
{
    const bool atLoad = m_load || !m_flowCdf.empty();
    if (m_duration && !atLoad)
    {
        throw InputError("--duration is for flows drawn with --load or --flow-cdf");
    }
    std::vector<Flow> flows =
        m_listed ? m_listed->PlaceOn(network.GetTopology()) : std::vector<Flow>{};
    if (atLoad)
    {
        const std::vector<Flow> drawn = DrawLoad(run, network);
        flows.insert(flows.end(), drawn.begin(), drawn.end());
    }
    else if (!m_listed && !m_capture)
    {
        flows = MakeProbes(run, network);
    }

    m_flows = std::make_unique<FlowTraffic>(network, HostAddressing::ROUTED, m_frameBytes);
    for (const Flow& flow : flows)
    {
        m_flows->Add(flow, m_transport);
        m_unfinishedBytes += flow.bytes;
        m_quietSince = std::max(m_quietSince, flow.start);
    }
    const auto total = static_cast<double>(m_unfinishedBytes);
    m_flows->GetLog().SetObserver([this, &run, total](uint32_t, uint64_t bytes, Picoseconds now) {
        m_unfinishedBytes -= bytes;
        m_quietSince = std::max(m_quietSince, now);
        run.SetProgress(1 - static_cast<double>(m_unfinishedBytes) / total);
    });
    if (m_capture)
    {
        m_quietSince = std::max(m_quietSince, m_capture->GetTime(m_capture->GetSize() - 1));
        StartReplay(run, network);
    }
    if (m_transport == FlowTransport::TCP && HasFlows())
    {
        WatchTcp();
    }
}

void
P4Traffic::WatchTcp()
{
    ScheduleAt(NowPicoseconds() + SECOND, [this] {
        const Picoseconds patience = m_unfinishedBytes > 0 ? TCP_STALL : SECOND;
        if (NowPicoseconds() > m_quietSince + patience)
        {
            Simulator::Stop();
        }
        else
        {
            WatchTcp();
        }
    });
}

void
P4Traffic::StartReplay(RunRecord& run, const Network& network)
{
    const Topology& topology = network.GetTopology();
    std::vector<std::string> names;
    for (const NodeId id : topology.GetHosts())
    {
        const TopologyNode& host = topology.GetNode(id);
        if (host.ports.empty())
        {
            continue;
        }
        names.push_back(host.name);
        FramePort* port = &GetFramePort(network.GetDevices(id).Get(0));
        if (m_replayHost == "auto")
        {
            m_portsByIp[host.ip] = port;
        }
        if (m_replayPort == nullptr && (m_replayHost == "auto" || m_replayHost == host.name))
        {
            m_replayPort = port;
        }
    }
    if (m_replayPort == nullptr)
    {
        throw InputError("--replay-host: no linked host is called " + Quote(m_replayHost) +
                         Suggest(m_replayHost, names));
    }
    run.SetMetric("replayed_packets", m_capture->GetSize());
    Replay(run, 0);
}

void
P4Traffic::Replay(RunRecord& run, std::size_t index)
{
    const Picoseconds time = m_capture->GetTime(index);
    ScheduleAt(time, [this, &run, index, time] {
        Frame frame = m_capture->GetFrame(index);
        const bool isIpv4 = frame.Size() >= IPV4_SOURCE_OFFSET + 4 &&
                            ReadEthernetHeader(frame.Data()).etherType == ETHER_TYPE_IPV4;
        const auto owner =
            m_portsByIp.find(isIpv4 ? LoadBe32(frame.Data() + IPV4_SOURCE_OFFSET) : 0);
        (owner != m_portsByIp.end() ? owner->second : m_replayPort)->Send(std::move(frame), time);
        if (!HasFlows())
        {
            run.SetProgress(static_cast<double>(index) / static_cast<double>(m_capture->GetSize()));
        }
        if (index + 1 < m_capture->GetSize())
        {
            Replay(run, index + 1);
        }
    });
}

bool
P4Traffic::HasFlows() const
{
    return !m_flows->GetLog().GetRecords().empty();
}

void
P4Traffic::Report(RunRecord& run, const Topology& topology) const
{
    CsvWriter& table = run.AddTable(
        "flows.csv",
        {"flow", "source", "destination", "size_bytes", "received_bytes", "start_us", "fct_us"});
    const std::vector<FlowLog::Record>& records = m_flows->GetLog().GetRecords();
    LatencyTrace& latency = run.GetLatency();
    uint64_t completed = 0;
    uint64_t bytes = 0;
    for (std::size_t id = 0; id < records.size(); ++id)
    {
        const auto& [flow, received, finish] = records[id];
        table.AddRow(id,
                     topology.GetNode(flow.source).name,
                     topology.GetNode(flow.destination).name,
                     flow.bytes,
                     received,
                     ToMicroseconds(flow.start),
                     finish ? FormatReal(ToMicroseconds(*finish - flow.start)) : "");
        bytes += flow.bytes;
        if (finish)
        {
            latency.Add(id, flow.start, *finish);
            ++completed;
        }
    }
    run.SetMetric("flows", records.size());
    run.SetMetric("flows_total_bytes", bytes);
    run.SetMetric("flows_completed", completed);
    if (HasFlows())
    {
        const bool lossy = completed < records.size() && m_transport == FlowTransport::UDP;
        run.AddFinding("Flows completed",
                       Concat(completed, " of ", records.size()) +
                           (lossy ? " (UDP sends nothing again; --transport=tcp does)" : ""));
    }
    if (completed > 0)
    {
        run.SetHeadline("fct_p50_us", latency.GetPercentileUs(50), "Flow completion, median");
        run.SetHeadline("fct_p99_us",
                        latency.GetPercentileUs(99),
                        "Flow completion, 99th percentile");
        run.SetMetric("fct_mean_us", ToMicroseconds(latency.GetHistogram().GetMean()));
        run.AddPlot({"Flow completion time by size",
                     "flows.csv",
                     "size_bytes",
                     {"fct_us"},
                     Plot::Style::POINTS,
                     true,
                     true});
    }
}

} // namespace ns3::innet

// SPDX-License-Identifier: GPL-2.0-only

#include "p4-traffic.h"

#include "ns3/innet-clock.h"
#include "ns3/innet-processes.h"
#include "ns3/innet-run-record.h"
#include "ns3/innet-unused-flags.h"
#include "ns3/net-flow-sizes.h"
#include "ns3/net-framing.h"
#include "ns3/net-headers.h"
#include "ns3/net-schedule.h"
#include "ns3/net-topology-document.h"

#include <algorithm>
#include <bitset>
#include <cmath>

namespace ns3::innet
{

namespace
{

constexpr uint32_t DEFAULT_HOSTS = 8;
constexpr uint32_t MOST_STAR_HOSTS = 511; ///< a port's number has 9 bits, and the last means "drop"
constexpr double DEFAULT_LOAD = 0.3;
constexpr double DEFAULT_FLOWS = 200;            ///< what --duration=auto is chosen for
constexpr Picoseconds TCP_STALL = 300 * SECOND;  ///< five of ns-3's longest timeouts
constexpr Picoseconds ENDLESS_RUN = MILLISECOND; ///< --duration=auto, after the last start
constexpr int64_t FLOW_STREAM = 0;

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

/// Gives the hosts, in order, the addresses in @p list, and those that follow its last.
void
SetAddresses(Topology& topology, const std::string& list)
{
    const std::vector<std::string> given = Split(list, ',');
    const std::vector<NodeId>& hosts = topology.GetHosts();
    if (given.size() > hosts.size())
    {
        throw InputError(Concat(given.size(), " addresses are given for ", hosts.size(), " hosts"));
    }
    Ipv4Prefix address;
    for (std::size_t i = 0; i < hosts.size(); ++i)
    {
        address = i < given.size() ? ParseHostAddress(given[i])
                                   : Ipv4Prefix{address.address + 1, address.length};
        if (const uint32_t first = address.address >> 24;
            first == 0 || first == 127 || first >= 224)
        {
            throw InputError(FormatIpv4(address.address) + " cannot be the address of a host");
        }
        topology.SetAddress(hosts[i], address);
    }
    topology.AssignAddresses();
}

/// Keeps the connections of @p flows off the queue pairs that packets of @p capture are for.
void
AvoidCapturedPairs(const Capture& capture,
                   const std::vector<Flow>& flows,
                   const Topology& topology,
                   RoceNetwork& roce)
{
    std::map<uint32_t, NodeId> hosts;
    for (const Flow& flow : flows)
    {
        hosts[topology.GetNode(flow.source).ip] = flow.source;
        hosts[topology.GetNode(flow.destination).ip] = flow.destination;
    }
    for (std::size_t i = 0; i < capture.GetSize(); ++i)
    {
        const auto packet = ReadRoce(capture.GetFrame(i));
        if (const auto host = packet ? hosts.find(packet->destinationIp) : hosts.end();
            host != hosts.end())
        {
            roce.GetNic(host->second).Avoid(packet->queuePair);
        }
    }
}

/// How far a flow has come in the process of its destination; in the others, nowhere.
struct FlowProgress
{
    uint64_t received = 0;
    Picoseconds finish = -1;

    FlowProgress& operator+=(const FlowProgress& other)
    {
        received += other.received;
        finish = std::max(finish, other.finish);
        return *this;
    }
};

/// @return the records of @p log, with the progress that any process has seen
std::vector<FlowLog::Record>
CollectRecords(const FlowLog& log)
{
    std::vector<FlowLog::Record> records = log.GetRecords();
    std::vector<FlowProgress> progress;
    progress.reserve(records.size());
    for (const FlowLog::Record& record : records)
    {
        progress.push_back({record.received, record.finish.value_or(-1)});
    }
    progress = Processes::SumEach(std::move(progress));
    for (std::size_t id = 0; id < records.size(); ++id)
    {
        const auto [received, finish] = progress[id];
        records[id].received = received;
        records[id].finish = finish < 0 ? std::nullopt : std::optional(finish);
    }
    return records;
}

} // namespace

void
P4Traffic::AddFlags(Flags& flags)
{
    flags.Add("hosts", "Hosts of a plain star; auto is 8, or what --flow-file needs", m_hosts)
        .Range(1, MOST_STAR_HOSTS);
    flags.Add(
        "addresses",
        "The hosts' IPv4 addresses in order, with commas, counting on from the last: 10.1.1.1/24",
        m_addresses);
    flags.AddInput("replay", "A pcap or pcapng file to send", m_replay);
    flags.Add("replay-host",
              "The host that sends it; auto is the one with a packet's IPv4 source, else the first",
              m_replayHost);
    flags.AddInput("flow-file",
                   "A list of flows, in the form of HPCC, ns3-rdma or htsim",
                   m_flowFile);
    flags.AddDuration("flow-time-unit", "What a start of 1 means in htsim's form", m_flowTimeUnit)
        .AtLeast(1);
    flags.AddInput("flow-cdf", "A distribution of flow sizes, to draw flows at --load", m_flowCdf);
    flags.AddBytes("cdf-unit", "What a size of 1 means in it; auto is a byte", m_cdfUnit)
        .AtLeast(1);
    flags
        .Add("load",
             "Share of its NICs' rate that each host offers; auto is 0.3 with --flow-cdf",
             m_load)
        .Range(1e-6, 1);
    flags
        .AddDuration("duration",
                     "How long flows are drawn for, and endless ones run; auto draws about 200",
                     m_duration)
        .Range(1, Flow::LATEST_START);
    flags.AddBytes("flow-bytes", "Size of a flow where no file gives one", m_flowBytes)
        .Range(1, Flow::MOST_BYTES);
    flags.AddChoice("transport",
                    "What carries flows",
                    m_transport,
                    {{"udp", Transport::UDP}, {"tcp", Transport::TCP}, {"roce", Transport::ROCE}});
    flags.AddBytes("frame-bytes", "A full UDP frame, with its FCS", m_frameBytes)
        .Range(FramedBytes(0), UINT16_MAX);
    m_roceOptions.AddFlags(flags);
}

Topology
P4Traffic::Prepare(RunRecord& run, NetworkOptions& options)
{
    if (!m_replay.empty())
    {
        Processes::Refuse("--replay", "its packets are listed in the order of their arrival");
        for (const std::string& notice : m_capture.emplace(m_replay).GetNotices())
        {
            run.Notice(notice);
        }
    }
    if (!m_flowFile.empty())
    {
        ReadFlows(run);
    }
    NoticeUnusedFlags(run);
    if (m_hosts && options.topology != "star")
    {
        throw InputError("--hosts is the size of a plain star, but --topology says otherwise");
    }
    const uint32_t hosts =
        m_hosts.value_or(std::max(DEFAULT_HOSTS, m_listed ? m_listed->hostsNeeded : 0));
    if (!run.GetFlags().IsGiven("topology") && hosts > MOST_STAR_HOSTS)
    {
        options.topology = NameFatTreeFor(hosts);
        run.Notice(Concat(hosts, " hosts are too many for one switch: using ", options.topology));
    }
    Topology topology = options.MakeTopology(run, hosts);
    if (!m_addresses.empty())
    {
        WithContext("--addresses", [&] { SetAddresses(topology, m_addresses); });
        run.Describe("topology", [&topology] { return DescribeTopology(topology); });
    }
    return topology;
}

void
P4Traffic::ReadFlows(RunRecord& run)
{
    for (const std::string& notice :
         m_listed.emplace(ReadFlowFile(m_flowFile, m_flowTimeUnit, m_transport == Transport::ROCE))
             .notices)
    {
        run.Notice(notice);
    }
    if (m_listed->triggers.AreUsed())
    {
        Processes::Refuse("a flow list with triggers", "they start flows elsewhere in no time");
        if (m_transport != Transport::ROCE)
        {
            throw InputError(m_flowFile, 0, "triggers need --transport=roce");
        }
    }
    if (!m_listed->countsPackets || m_transport == Transport::TCP)
    {
        return;
    }
    constexpr uint32_t OVERHEAD = UDP_PAYLOAD_OFFSET + FCS_BYTES;
    if (!run.GetFlags().IsGiven("frame-bytes"))
    {
        m_frameBytes = FlowFile::PACKET_BYTES + OVERHEAD;
    }
    if (!run.GetFlags().IsGiven("mtu"))
    {
        m_roceOptions.mtu = FlowFile::PACKET_BYTES;
    }
    const uint32_t payload =
        m_transport == Transport::ROCE ? m_roceOptions.mtu : m_frameBytes - OVERHEAD;
    for (Flow& flow : m_listed->flows)
    {
        flow.bytes = flow.bytes / FlowFile::PACKET_BYTES * payload;
    }
}

void
P4Traffic::StopEndless(std::vector<Flow>& flows)
{
    Picoseconds lastStart = 0;
    for (const Flow& flow : flows)
    {
        lastStart = std::max(lastStart, flow.start);
    }
    for (Flow& flow : flows)
    {
        if (flow.bytes != Flow::ENDLESS)
        {
            continue;
        }
        m_duration = m_duration.value_or(lastStart + ENDLESS_RUN);
        flow.stop = m_duration;
        if (flow.start >= *m_duration)
        {
            throw InputError("--duration counts from time 0, and must go beyond the start of the "
                             "endless flow at " +
                             FormatDuration(flow.start));
        }
    }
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
        NoticeUnused(run, {"flow-bytes", "frame-bytes"}, "on a capture");
        if (m_transport != Transport::ROCE) // which brings PFC and ECN
        {
            NoticeUnused(run, {"transport"}, "on a capture");
        }
    }
    else if (m_transport == Transport::TCP)
    {
        NoticeUnused(run, {"frame-bytes"}, "with --transport=tcp");
    }
    else if (m_transport == Transport::ROCE)
    {
        NoticeUnused(run, {"frame-bytes"}, "with --transport=roce, which has --mtu");
    }
    if (m_transport != Transport::ROCE)
    {
        RoceOptions::RefuseChanged(run.GetFlags(), "needs --transport=roce");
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
P4Traffic::Install(RunRecord& run, const Network& network, const FabricOptions& fabric)
{
    const bool atLoad = m_load || !m_flowCdf.empty();
    std::vector<Flow> flows =
        m_listed ? m_listed->PlaceOn(network.GetTopology()) : std::vector<Flow>{};
    const auto isEndless = [](const Flow& flow) { return flow.bytes == Flow::ENDLESS; };
    if (m_duration && !atLoad && std::none_of(flows.begin(), flows.end(), isEndless))
    {
        throw InputError(
            "--duration is for endless flows, and those drawn with --load or --flow-cdf");
    }
    if (atLoad)
    {
        const std::vector<Flow> drawn = DrawLoad(run, network);
        flows.insert(flows.end(), drawn.begin(), drawn.end());
    }
    else if (!m_listed && !m_capture)
    {
        flows = MakeProbes(run, network);
    }

    StopEndless(flows);

    m_flows = std::make_unique<FlowTraffic>(network, HostAddressing::ROUTED, m_frameBytes);
    m_classes = fabric.MakePlainSettings();
    // Not refused, since a run that is repeated from its summary gives every flag.
    if (m_transport != Transport::ROCE && fabric.pfc && run.GetFlags().IsGiven("pfc"))
    {
        run.Notice("--pfc has no effect without --transport=roce: full buffers drop packets");
    }
    if (m_transport == Transport::ROCE)
    {
        InstallRoce(run, network, fabric, flows);
    }
    for (const Flow& flow : flows)
    {
        if (!m_roce)
        {
            m_flows->Add(flow,
                         m_transport == Transport::TCP ? FlowTransport::TCP : FlowTransport::UDP);
        }
        m_unfinishedBytes += isEndless(flow) ? 0 : flow.bytes;
        m_quietSince = std::max(m_quietSince, isEndless(flow) ? *flow.stop : flow.start);
    }
    const auto total = static_cast<double>(m_unfinishedBytes);
    m_flows->GetLog().SetObserver(
        [this, &run, total](uint32_t id, uint64_t bytes, Picoseconds now) {
            m_quietSince = std::max(m_quietSince, now);
            const FlowLog::Record& record = m_flows->GetLog().GetRecords()[id];
            if (record.finish)
            {
                FireTrigger(id, FlowTriggers::End::RECEIVED, now);
            }
            if (record.flow.bytes == Flow::ENDLESS)
            {
                run.SetProgress(static_cast<double>(now) / static_cast<double>(*m_duration));
                return;
            }
            m_unfinishedBytes -= bytes;
            run.SetProgress(1 - static_cast<double>(m_unfinishedBytes) / total);
        });
    if (m_capture)
    {
        m_quietSince = std::max(m_quietSince, m_capture->GetTime(m_capture->GetSize() - 1));
        m_replayer.emplace(run, network, *m_capture, m_replayHost, !HasFlows());
    }
    if (m_transport == Transport::TCP && HasFlows())
    {
        WatchTcp();
    }
}

void
P4Traffic::InstallRoce(RunRecord& run,
                       const Network& network,
                       const FabricOptions& fabric,
                       const std::vector<Flow>& flows)
{
    constexpr uint32_t TOP = TRAFFIC_CLASSES - 1;
    std::bitset<TRAFFIC_CLASSES> classes;
    for (const Flow& flow : flows)
    {
        classes.set(flow.priority);
    }
    classes[Flow().priority] = classes[Flow().priority] || flows.empty();
    const auto mask = static_cast<uint8_t>(classes.to_ulong());
    RoceSettings settings = m_roceOptions.MakeSettings(run, network.GetTopology(), fabric, mask);
    uint32_t largest = RoceFrameBytes(settings.mtu);
    for (std::size_t i = 0; m_capture && i < m_capture->GetSize(); ++i)
    {
        largest = std::max(largest, m_capture->GetFrame(i).Size());
    }
    m_classes = fabric.MakeRdmaSettings(mask, largest);
    // HPCC's and ns3-rdma's switches serve the priorities in turn; htsim's are strict.
    // Weights also let CNPs go before all data.
    if ((classes.count() > 1 || classes[TOP]) && !m_listed->countsHostsOnly &&
        !run.GetFlags().IsGiven("class-weights"))
    {
        for (uint32_t priority = 0; priority < TRAFFIC_CLASSES; ++priority)
        {
            m_classes->weights[priority] = classes[priority] ? 1 : 0;
        }
    }
    if (classes[TOP] && m_classes->weights[TOP] == 0)
    {
        settings.cnpPriority = TOP; // or the data would starve them
    }
    m_roce = std::make_unique<RoceFlows>(network, settings, m_flows->GetLog());
    m_roce->onAcknowledged = [this](uint32_t id, Picoseconds now) {
        FireTrigger(id, FlowTriggers::End::ACKNOWLEDGED, now);
    };
    for (const Flow& flow : flows)
    {
        m_roce->Add(flow);
    }
    if (m_capture)
    {
        AvoidCapturedPairs(*m_capture, flows, network.GetTopology(), m_roce->GetNetwork());
    }
}

void
P4Traffic::FireTrigger(uint32_t id, FlowTriggers::End end, Picoseconds now)
{
    if (m_listed) // whose flows are the first in the log
    {
        for (const uint32_t next : m_listed->triggers.Fire(id, end))
        {
            m_roce->Release(next, now);
        }
    }
}

const std::optional<ClassSettings>&
P4Traffic::GetClasses() const
{
    return m_classes;
}

Picoseconds
P4Traffic::GetLastStart() const
{
    return m_transport == Transport::TCP && HasFlows() ? INT64_MAX : m_quietSince;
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
    const std::vector<FlowLog::Record> records = CollectRecords(m_flows->GetLog());
    LatencyTrace& latency = run.GetLatency();
    uint64_t completed = 0;
    uint64_t endless = 0;
    uint64_t bytes = 0;
    double goodput = 0;
    Picoseconds lastFinish = 0;
    for (std::size_t id = 0; id < records.size(); ++id)
    {
        const auto& [flow, received, finish] = records[id];
        const uint64_t size = flow.bytes == Flow::ENDLESS ? received : flow.bytes;
        table.AddRow(id,
                     topology.GetNode(flow.source).name,
                     topology.GetNode(flow.destination).name,
                     size,
                     received,
                     flow.start == Flow::HELD ? "" : FormatReal(ToMicroseconds(flow.start)),
                     finish ? FormatReal(ToMicroseconds(*finish - flow.start)) : "");
        bytes += size;
        if (flow.bytes == Flow::ENDLESS)
        {
            ++endless;
            goodput += 8 * static_cast<double>(received) * SECOND /
                       static_cast<double>(*flow.stop - flow.start);
        }
        if (finish)
        {
            latency.Add(id, flow.start, *finish);
            ++completed;
            lastFinish = std::max(lastFinish, *finish);
        }
    }
    run.SetMetric("flows", records.size());
    run.SetMetric("flows_total_bytes", bytes);
    run.SetMetric("flows_completed", completed);
    if (endless > 0)
    {
        run.SetMetric("endless_flows", endless);
        run.SetHeadline("endless_goodput_bits_per_s", goodput, "Goodput of the endless flows");
    }
    if (const uint64_t finite = records.size() - endless; finite > 0)
    {
        const bool lossy = completed < finite && m_transport == Transport::UDP;
        run.AddFinding(
            "Flows completed",
            Concat(completed, " of ", finite) +
                (lossy ? " (UDP sends nothing again; --transport=tcp and roce do)" : ""));
    }
    if (m_listed && m_listed->triggers.AreUsed() && completed + endless == records.size())
    {
        run.SetHeadline("last_flow_end_us", ToMicroseconds(lastFinish), "End of the last flow");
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
    if (m_roce)
    {
        m_roce->Report(run);
    }
}

} // namespace ns3::innet

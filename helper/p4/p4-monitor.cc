// SPDX-License-Identifier: GPL-2.0-only

#include "p4-monitor.h"

#include "ns3/innet-footprint.h"
#include "ns3/innet-run-record.h"
#include "ns3/net-framing.h"
#include "ns3/net-scenario.h"
#include "ns3/uinteger.h"

namespace ns3::innet
{

namespace
{

constexpr uint64_t DROPS_BETWEEN_CHECKS = 1 << 16;
/// Crossings for each frame sent that no loop-free program needs, beyond a flood of every link.
constexpr uint64_t STORM_CROSSINGS = 1000;

} // namespace

P4Monitor::P4Monitor(RunRecord& run,
                     const Network& network,
                     const PisaHelper& switches,
                     bool packetsAreOperations)
    : m_run(run),
      m_network(network),
      m_switches(switches),
      m_latency(packetsAreOperations ? run.GetLatency() : run.GetPacketLatency()),
      m_suspicions([this](std::string_view) { CheckForStorm(); })
{
    run.GetThroughput().SetUnit("bytes");
    for (const NodeId host : network.GetTopology().GetHosts())
    {
        const NetDeviceContainer& devices = network.GetDevices(host);
        for (uint32_t i = 0; i < devices.GetN(); ++i)
        {
            FramePort& port = GetFramePort(devices.Get(i));
            m_taps.push_back({&port, port.SetReceiver(this, m_taps.size())});
        }
    }
    for (const Ptr<PisaSwitch>& each : switches.GetSwitches())
    {
        each->TraceConnectWithoutContext("Drop", MakeCallback(&P4Monitor::NoteDrop, this));
    }
}

void
P4Monitor::ReceiveFrame(Frame frame, uint32_t tap, Picoseconds now)
{
    Footprint::Note(m_taps[tap]);
    const FrameTimes& times = frame.Times();
    m_latency.Add(m_received++, times.Born(), now);
    m_run.GetThroughput().Add(now, FramedBytes(frame.Size()));
    m_wire += static_cast<double>(times.wire);
    m_queueing += static_cast<double>(times.queueing);
    m_compute += static_cast<double>(times.compute);

    const auto& [port, next] = m_taps[tap];
    if (next.receiver != nullptr)
    {
        next.receiver->ReceiveFrame(std::move(frame), next.port, now);
    }
    else
    {
        port->DeliverToStack(std::move(frame));
    }
}

uint64_t
P4Monitor::CountSent() const
{
    uint64_t sent = 0;
    for (const Tap& tap : m_taps)
    {
        const LinkCounters counters = tap.port->GetCounters();
        sent += counters.crossings + counters.Drops(LinkDrop::QUEUE);
    }
    return Processes::Sum(sent);
}

void
P4Monitor::NoteDrop(const Frame& /* frame */, pisa::DropCause /* cause */)
{
    if (++m_switchDrops % DROPS_BETWEEN_CHECKS == 0)
    {
        m_suspicions.Post(0);
    }
}

void
P4Monitor::CheckForStorm()
{
    if (m_stormEnded)
    {
        return;
    }
    const uint64_t sent = CountSent();
    const uint64_t crossings = m_network.GetCounters().crossings;
    if (crossings > sent * (STORM_CROSSINGS + m_network.GetAllDevices().GetN()))
    {
        Processes::Refuse("a storm of frames", "one process would cut it short at another time");
        m_stormEnded = true;
        for (const Ptr<PisaSwitch>& each : m_switches.GetSwitches())
        {
            each->SetAttribute("HopLimit", UintegerValue(1));
        }
        m_run.Fail(
            Concat("a storm: ", sent, " frames made ", crossings, " crossings, so it was cut ") +
            "short: each later frame from another switch was dropped, as hop_limit");
    }
}

void
P4Monitor::ReportDrops() const
{
    const LinkCounters links = m_network.GetCounters();
    ReportLinks(m_run, links);
    uint64_t total = 0;
    std::vector<std::string> causes;
    const auto add = [&](const std::string& cause, uint64_t count) {
        total += count;
        if (count > 0)
        {
            causes.push_back(Concat(cause, ' ', count));
        }
    };
    for (std::size_t i = 0; i < pisa::DROP_CAUSES; ++i)
    {
        const auto cause = static_cast<pisa::DropCause>(i);
        add(ToString(cause), m_switches.GetDrops(cause));
    }
    for (std::size_t i = 0; i < LINK_DROP_CAUSES; ++i)
    {
        const auto cause = static_cast<LinkDrop>(i);
        add(ToString(cause), cause == LinkDrop::SHARED_BUFFER ? 0 : links.drops[i]); // as "buffer"
    }
    m_run.SetHeadline("packets_dropped", total, "Packets dropped");
    if (total > 0)
    {
        m_run.AddFinding("Drops by cause", Join(causes, ", "));
    }
    if (m_received == 0 && m_switches.GetDrops(pisa::DropCause::INGRESS) > 0)
    {
        m_run.Notice("no packet reached a host: the router forwards only IPv4 to the hosts' "
                     "addresses, and another program may need --entries or --routes");
    }
}

void
P4Monitor::Report()
{
    if (Processes::GetCount() > 1 && Processes::Sum(m_switchDrops) >= DROPS_BETWEEN_CHECKS)
    {
        CheckForStorm();
    }
    m_received = Processes::Sum(m_received);
    for (double* sum : {&m_wire, &m_queueing, &m_compute})
    {
        *sum = Processes::Sum(*sum);
    }
    const Topology& topology = m_network.GetTopology();
    m_run.SetMetric("nodes", topology.GetNodes().size());
    m_run.SetMetric("hosts", topology.GetHosts().size());
    m_run.SetMetric("switches", topology.GetSwitches().size());
    m_run.SetMetric("links", topology.GetLinks().size());
    m_run.SetMetric("diameter_links", m_network.GetRoutes().GetDiameter());
    m_run.AddFinding("Hosts, switches, links",
                     Concat(topology.GetHosts().size(),
                            ", ",
                            topology.GetSwitches().size(),
                            ", ",
                            topology.GetLinks().size()));

    m_run.SetHeadline("packets_in", CountSent(), "Packets sent by hosts");
    m_run.SetHeadline("packets_out", m_received, "Packets that reached a host");
    ReportDrops();
    if (m_received == 0)
    {
        return;
    }
    m_run.SetHeadline("latency_p50_us", m_latency.GetPercentileUs(50), "Latency, median");
    m_run.SetHeadline("latency_p99_us", m_latency.GetPercentileUs(99), "Latency, 99th percentile");
    m_run.SetMetric("latency_mean_us", ToMicroseconds(m_latency.GetHistogram().GetMean()));
    const auto mean = [this](double sum) { return ToMicroseconds(sum / m_received); };
    m_run.SetBreakdown(
        "a packet from host to host",
        {{"wire", mean(m_wire)}, {"queueing", mean(m_queueing)}, {"compute", mean(m_compute)}});
}

} // namespace ns3::innet

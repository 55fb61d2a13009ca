// SPDX-License-Identifier: GPL-2.0-only

#include "fabric-workload.h"

#include "ns3/controller-flow-file.h"
#include "ns3/net-framing.h"
#include "ns3/pisa-target.h"
#include "ns3/uinteger.h"

#include <cmath>
#include <numeric>

namespace ns3::innet
{
namespace
{

// Two large flows do not fit one link; one large and one short flow do.
constexpr Capacity LARGE_DEMAND = FABRIC_LINK_UNITS * 8 / 10;
constexpr Capacity SHORT_DEMAND = FABRIC_LINK_UNITS / 10;
constexpr double DAY_SECONDS = 86400;

/// A flow with a start and a size, before it is given to hosts.
struct PlannedFlow
{
    ListedFlow row; ///< with its demand in whole FABRIC_LINK_UNITS
    double pace;    ///< that demand before it was rounded
};

/// @return the data that a flow sends in @p duration at @p share of a link
uint64_t
CountBytes(Picoseconds duration, double share, const ClosedLoopOptions& loop, uint32_t payload)
{
    const double bits =
        share * static_cast<double>(loop.fabric.data.rate) * static_cast<double>(duration) / SECOND;
    const double packets = bits / 8 / WireBytes(UDP_PAYLOAD_OFFSET + FabricHeader::BYTES + payload);
    return std::max<uint64_t>(std::llround(packets * payload), 1);
}

std::vector<PlannedFlow>
GenerateFlows(const FabricPlan& plan,
              const ControllerOptions& options,
              const ClosedLoopOptions& loop)
{
    const WorkloadDraws draws;
    const uint32_t senders = plan.GetHostCount() / 2;
    std::vector<uint32_t> receivers(senders);
    std::iota(receivers.begin(), receivers.end(), senders);
    for (uint32_t i = senders - 1; i > 0; --i)
    {
        std::swap(receivers[i], receivers[draws.Uniform(WorkloadDraws::PERMUTATION, i, i + 1)]);
    }
    std::vector<PlannedFlow> flows;
    for (uint32_t i = 0; i < loop.largeFlows.value(); ++i)
    {
        const FabricFlowKey ends{plan.GetHost(i % senders).GetIp(),
                                 plan.GetHost(receivers[i % senders]).GetIp()};
        flows.push_back({{ends.WithDemand(LARGE_DEMAND), 0, {}, loop.largeBytes}, LARGE_DEMAND});
    }
    const double rate = options.arrivalRate.value();
    Picoseconds start = 0;
    for (uint32_t i = 0; i < *options.flows; ++i)
    {
        FlowDemand flow = RandomFlow(draws.GetSeed(), i, static_cast<int32_t>(plan.GetPorts()), 1);
        flow.demand = SHORT_DEMAND;
        start += rate > 0 ? draws.ArrivalGap(i, *options.flows, rate) : 0;
        flows.push_back({{flow, start, {}, loop.shortBytes}, SHORT_DEMAND});
    }
    return flows;
}

std::vector<PlannedFlow>
ReadFlows(RunRecord& run, const ControllerOptions& options, const ClosedLoopOptions& loop)
{
    const WorkloadDraws draws;
    const double capacity = options.capacity.value();
    const CapacityScale scale(capacity);
    auto rows = ReadControllerFlows(options.flowFile, static_cast<int32_t>(*options.ports), scale);
    const double rate = rows[0].start ? 0 : options.arrivalRate.value();
    if (rate != options.arrivalRate)
    {
        NoticeUnused(run, {"arrival-rate"}, "when the flow file has start_us");
    }
    if (rows[0].duration && rows[0].bytes)
    {
        run.Notice(
            "with --packets, a flow lasts until its bytes are sent, and not for duration_us");
    }
    if (rows[0].duration || rows[0].bytes)
    {
        NoticeUnused(run, {"large-bytes"}, "when the flow file has bytes or duration_us");
    }
    UintegerValue payload;
    CreateObject<FabricHost>()->GetAttribute("PayloadBytes", payload);
    Picoseconds arrival = 0;
    std::vector<PlannedFlow> flows;
    for (ListedFlow& row : rows)
    {
        const double share = static_cast<double>(row.flow.demand) / scale.ToUnits(capacity);
        if (share <= 0 || share > 1)
        {
            throw InputError(options.flowFile,
                             0,
                             Concat("flow ",
                                    flows.size(),
                                    ": with --packets a host sends at the demand, which must be "
                                    "above 0 and at most a link's --capacity, ",
                                    capacity));
        }
        const double pace = share * FABRIC_LINK_UNITS;
        row.flow.demand = static_cast<Capacity>(std::max(std::round(pace), 1.0));
        arrival += rate > 0 ? draws.ArrivalGap(flows.size(), rows.size(), rate) : 0;
        row.start = row.start.value_or(arrival);
        row.bytes = row.bytes.value_or(
            row.duration ? CountBytes(*row.duration, share, loop, payload.Get()) : loop.largeBytes);
        flows.push_back({row, pace});
    }
    return flows;
}

} // namespace

FlowKeyMaker::FlowKeyMaker(const FabricPlan& plan)
    : m_half(plan.GetHalf()),
      m_sent(size_t{plan.GetPorts()} * m_half),
      m_received(m_sent.size())
{
}

FabricFlowKey
FlowKeyMaker::Next(const FlowDemand& flow)
{
    constexpr uint64_t STRIDE = 7919; // a prime, so every port comes once
    const uint32_t edge = flow.srcPod * m_half + flow.srcEdge;
    const uint32_t turn = m_sent[edge]++;
    const uint32_t peer =
        HopsOf(flow) == 0 ? turn + 1 : m_received[flow.dstPod * m_half + flow.dstEdge]++;
    const uint64_t port = m_draws.Uniform(WorkloadDraws::UDP_PORT, edge) + turn * STRIDE;
    return {FabricHostId{flow.srcPod, flow.srcEdge, turn % m_half}.GetIp(),
            FabricHostId{flow.dstPod, flow.dstEdge, peer % m_half}.GetIp(),
            static_cast<uint16_t>(UINT16_MAX - port % PORTS)};
}

void
ClosedLoopOptions::AddFlags(Flags& flags)
{
    flags.Add("large-flows", "With packets: flows at time 0; auto is one for two hosts", largeFlows)
        .Range(0, FlowKeyMaker::PORTS);
    flags.AddBytes("large-bytes", "With packets: size of a large flow", largeBytes).Range(1, 1e12);
    flags.AddBytes("short-bytes", "With packets: size of a short flow", shortBytes).Range(1, 1e12);
    flags.AddRate("rate", "With packets: rate of each data link", fabric.data.rate)
        .Range(1e6, 1e13);
    flags.AddDuration("delay", "With packets: delay of each data link", fabric.data.delay)
        .Range(0, 0.1 * SECOND);
    AddHostDelayFlag(flags,
                     fabric.hostDelay,
                     "With packets: between a flow's program and its wire, each way");
    flags
        .AddDuration("control-delay",
                     "With packets: from a switch to the controller",
                     fabric.control.delay)
        .Range(0, SECOND);
    flags
        .AddDuration("install-delay",
                     "With packets: for a rule to take effect; auto is 50us",
                     installDelay)
        .Range(0, SECOND);
    flags
        .AddDuration("period", "With packets: between polls of the counters; auto is 500us", period)
        .Range(10 * MICROSECOND, 3600.0 * SECOND);
    flags.AddInput("target", "With packets: the switches' profile", fabric.target);
}

void
ClosedLoopOptions::Resolve(RunRecord& run, const ControllerOptions& options)
{
    if (!options.packets)
    {
        if (!run.IsDescribing())
        {
            NoticeUnused(run,
                         {"large-flows",
                          "large-bytes",
                          "short-bytes",
                          "rate",
                          "delay",
                          "host-delay",
                          "control-delay",
                          "install-delay",
                          "period",
                          "target"},
                         "without --packets");
        }
        return;
    }
    if (*options.ports > MAX_PORTS)
    {
        throw InputError(Concat("--ports: at most ", MAX_PORTS, " with --packets"));
    }
    if (options.flows > FlowKeyMaker::PORTS)
    {
        throw InputError(Concat("--flows: at most ", FlowKeyMaker::PORTS, " with --packets"));
    }
    WithContext("--target", [this] { pisa::LoadTarget(fabric.target); });
    const auto defaults = CreateObject<FabricController>();
    installDelay = installDelay.value_or(GetTime(*defaults, "InstallDelay"));
    period = period.value_or(GetTime(*defaults, "Period"));
    if (options.flowFile.empty())
    {
        largeFlows = largeFlows.value_or(FabricPlan(*options.ports).GetHostCount() / 2);
    }
    NoticeUnused(run,
                 {"flow-duration"},
                 "with --packets, where a flow lasts until its bytes are sent");
    options.flowFile.empty() ? NoticeUnused(run, {"capacity"}, "with --packets and no --flow-file")
                             : NoticeUnused(run, {"large-flows"}, "with --flow-file");
}

std::vector<FabricFlow>
MakeFabricFlows(RunRecord& run, const ControllerOptions& options, const ClosedLoopOptions& loop)
{
    const FabricPlan plan(*options.ports);
    const auto listed = options.flowFile.empty() ? GenerateFlows(plan, options, loop)
                                                 : ReadFlows(run, options, loop);
    if (listed.empty() || listed.size() > FlowKeyMaker::PORTS)
    {
        throw InputError(Concat("--packets takes 1 to ",
                                FlowKeyMaker::PORTS,
                                " flows in all, not ",
                                listed.size()));
    }
    FlowKeyMaker keys(plan);
    std::vector<FabricFlow> flows;
    for (const auto& [row, pace] : listed)
    {
        const auto id = static_cast<uint32_t>(flows.size());
        const double rate = static_cast<double>(loop.fabric.data.rate) * pace / FABRIC_LINK_UNITS;
        if (8 * static_cast<double>(*row.bytes) / rate > DAY_SECONDS)
        {
            throw InputError(
                Concat("flow ", id, " would take more than a day at its share of --rate"));
        }
        flows.push_back(
            {id, keys.Next(row.flow), row.flow.demand, *row.bytes, *row.start, true, pace});
    }
    return flows;
}

} // namespace ns3::innet

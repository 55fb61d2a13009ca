// SPDX-License-Identifier: GPL-2.0-only

#include "fabric-workload.h"

#include "ns3/controller-flow-file.h"
#include "ns3/pisa-target.h"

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

std::vector<ListedFlow>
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
    std::vector<ListedFlow> flows;
    for (uint32_t i = 0; i < loop.largeFlows.value(); ++i)
    {
        const FabricFlowKey ends{plan.GetHost(i % senders).GetIp(),
                                 plan.GetHost(receivers[i % senders]).GetIp()};
        flows.push_back({ends.WithDemand(LARGE_DEMAND), 0, {}, loop.largeBytes});
    }
    const double rate = options.arrivalRate.value();
    Picoseconds start = 0;
    for (uint32_t i = 0; i < *options.flows; ++i)
    {
        FlowDemand flow = RandomFlow(draws.GetSeed(), i, static_cast<int32_t>(plan.GetPorts()), 1);
        flow.demand = SHORT_DEMAND;
        start += rate > 0 ? draws.ArrivalGap(i, *options.flows, rate) : 0;
        flows.push_back({flow, start, {}, loop.shortBytes});
    }
    return flows;
}

std::vector<ListedFlow>
ReadFlows(RunRecord& run, const ControllerOptions& options, const ClosedLoopOptions& loop)
{
    const WorkloadDraws draws;
    const double capacity = options.capacity.value();
    const CapacityScale scale(capacity);
    auto flows = ReadControllerFlows(options.flowFile, static_cast<int32_t>(*options.ports), scale);
    const double rate = options.arrivalRate.value();
    if (rate > 0 && flows[0].start)
    {
        NoticeUnused(run, {"arrival-rate"}, "when the flow file has start_us");
    }
    if (flows[0].duration)
    {
        run.Notice("the flow file's duration_us has no effect with --packets, where a flow lasts "
                   "until its bytes are sent");
    }
    Picoseconds arrival = 0;
    size_t raised = 0;
    size_t lowered = 0;
    for (size_t i = 0; i < flows.size(); ++i)
    {
        ListedFlow& row = flows[i];
        const double share = static_cast<double>(row.flow.demand) / scale.ToUnits(capacity);
        const double units = std::round(share * FABRIC_LINK_UNITS);
        raised += units < 1 ? 1 : 0;
        lowered += units > FABRIC_LINK_UNITS ? 1 : 0;
        row.flow.demand = static_cast<Capacity>(std::clamp<double>(units, 1, FABRIC_LINK_UNITS));
        arrival += rate > 0 ? draws.ArrivalGap(i, flows.size(), rate) : 0;
        row.start = row.start.value_or(arrival);
        row.bytes = row.bytes.value_or(loop.largeBytes);
    }
    for (const auto& [count, change] :
         {std::pair{lowered, "lowered to all"}, std::pair{raised, "raised to 0.01%"}})
    {
        if (count > 0)
        {
            run.Notice(Concat(count,
                              " of the flow file's demands had to be ",
                              change,
                              " of a link, whose --capacity is ",
                              capacity));
        }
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
    for (const ListedFlow& row : listed)
    {
        const auto id = static_cast<uint32_t>(flows.size());
        const double rate =
            static_cast<double>(loop.fabric.data.rate) * row.flow.demand / FABRIC_LINK_UNITS;
        if (8 * static_cast<double>(*row.bytes) / rate > DAY_SECONDS)
        {
            throw InputError(
                Concat("flow ", id, " would take more than a day at its share of --rate"));
        }
        flows.push_back({id, keys.Next(row.flow), row.flow.demand, *row.bytes, *row.start});
    }
    return flows;
}

} // namespace ns3::innet

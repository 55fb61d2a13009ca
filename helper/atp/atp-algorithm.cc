// SPDX-License-Identifier: GPL-2.0-only

#include "ns3/allreduce-estimate.h"
#include "ns3/allreduce-quantiser.h"
#include "ns3/atp-program.h"
#include "ns3/atp-worker.h"
#include "ns3/innet-error.h"
#include "ns3/innet-processes.h"
#include "ns3/innet-run-record.h"
#include "ns3/net-framing.h"
#include "ns3/net-path-buckets.h"
#include "ns3/pisa-forwarding.h"
#include "ns3/pisa-router.h"
#include "ns3/pisa-target.h"

#include <algorithm>

namespace ns3::innet
{

namespace
{

constexpr uint32_t SINGLE_LANES = 32; ///< The most values that need no pairs, as for SwitchML.

/// ATP's own flags.
struct AtpOptions
{
    uint32_t pool = AtpLayout().pool; ///< Aggregators in each switch.
};

uint32_t
GetPool(const AllReducePlan& plan)
{
    return std::any_cast<const AtpOptions&>(plan.options.own.at("atp")).pool;
}

bool
IsPaired(const AllReducePlan& plan)
{
    const bool limited =
        plan.target->stateful || plan.target->rules.aggregations != pisa::UNLIMITED;
    return limited && plan.options.chunk > SINGLE_LANES;
}

/**
 * Lays the windows of the first @p jobs side by side on each switch, one for each group.
 * @return Where that of the last begins, and where the furthest ends.
 */
std::pair<uint64_t, uint64_t>
LayWindows(const AllReducePlan& plan, uint32_t jobs)
{
    std::map<NodeId, uint64_t> ends;
    uint64_t first = 0;
    uint64_t furthest = 0;
    for (uint32_t job = 0; job < jobs; ++job)
    {
        const std::vector<AtpGroup> groups = AtpJob(plan.trees[job], 1, 1).groups;
        first = 0;
        for (const AtpGroup& group : groups)
        {
            first = std::max(first, ends[group.node]);
        }
        for (const AtpGroup& group : groups)
        {
            ends[group.node] = first + uint64_t{group.part + 1} * plan.settings.slots;
            furthest = std::max(furthest, ends[group.node]);
        }
    }
    return {first, furthest};
}

AtpJob
DescribeJob(const AllReducePlan& plan, uint32_t number)
{
    AtpJob job(plan.trees[number], plan.settings.slots, GetPool(plan));
    job.firstIndex = static_cast<uint32_t>(LayWindows(plan, number + 1).first % job.pool);
    return job;
}

/// @return The packets on a worker's link, each way, for each chunk of a job.
double
CountPackets(const AllReducePlan& plan, uint32_t job)
{
    const auto groups = static_cast<double>(AtpJob(plan.trees[job], 1, 1).groups.size());
    return 1 + groups / static_cast<double>(plan.hosts[job].size());
}

/// Adds @p packets from switch @p from to switch @p to, spread as the routers' buckets are.
void
Spread(const AllReducePlan& plan, NodeId from, NodeId to, double packets, AllReduceLoads& loads)
{
    for (std::map<NodeId, double> here = {{from, packets}}; !here.empty();)
    {
        here.erase(to);
        std::map<NodeId, double> next;
        for (const auto& [node, share] : here)
        {
            const std::vector<TopologyPort> hops = plan.routes->GetNextHops(node, to);
            const uint32_t buckets = PathBuckets::Count(hops.size());
            const std::size_t first =
                buckets % hops.size() == 0
                    ? 0
                    : PathBuckets(*plan.topology, node).GetPort(0, hops.size());
            for (std::size_t i = 0; i < hops.size(); ++i)
            {
                const TopologyPort& hop = hops[(first + i) % hops.size()];
                const std::size_t own = (buckets + hops.size() - 1 - i) / hops.size();
                const double each = share * static_cast<double>(own) / buckets;
                loads[GetDirection(*plan.topology, node, hop)] += each;
                next[hop.peer] += each;
            }
        }
        here = std::move(next);
    }
}

/// AllReduce by ATP: the switches add what their shared pool has room for, and servers the rest.
class AtpAlgorithm : public AllReduceAlgorithm
{
    void AddFlags(Flags& flags, std::any& kept) const override
    {
        auto& own =
            kept.has_value() ? std::any_cast<AtpOptions&>(kept) : kept.emplace<AtpOptions>();
        flags.Add("pool", "ATP's aggregators in each switch, which all jobs share", own.pool)
            .Range(1, UINT16_MAX + 1);
    }

    std::vector<std::string> Review(const AllReducePlan& plan) const override
    {
        if (plan.options.algorithm != "atp" && GetPool(plan) != AtpOptions().pool)
        {
            return {"--pool has no effect without --algorithm=atp"};
        }
        return {};
    }

    AllReduceTraits GetTraits(const AllReducePlan& plan) const override
    {
        AllReduceTraits traits;
        traits.headerBytes = ATP_HEADER_BYTES;
        traits.packetsPerChunk = CountPackets(plan, 0);
        traits.crossings = 2;
        traits.loops = IsPaired(plan) ? 1 : 0;
        traits.loopedShare = 0.5;
        traits.windowsInQueue = 2;
        traits.mostSlots = ATP_MOST_SLOTS * plan.options.jobs;
        traits.fixedProgram = true;
        traits.quantises = true;
        traits.tolerance = {GetQuantisedError(plan.settings.workers), 0};
        return traits;
    }

    void TuneForRails(AllReducePlan& plan) const override
    {
        plan.options.chunk = ATP_CHUNK;
    }

    AllReduceLoads ListLoads(const AllReducePlan& plan, uint32_t number) const override
    {
        if (const uint64_t wanted = LayWindows(plan, plan.options.jobs).second;
            wanted > GetPool(plan))
        {
            throw InputError(Concat("ATP's windows take ", wanted, " aggregators of a --pool of ") +
                             Concat(GetPool(plan), ", and flows do not collide; give fewer ") +
                             "--slots, or --fidelity=packet");
        }
        const AtpJob job = DescribeJob(plan, number);
        const auto workers = static_cast<uint32_t>(plan.hosts[number].size());
        const uint32_t slots = plan.settings.slots;
        AllReduceLoads loads;
        for (const AtpGroup& group : job.groups)
        {
            double served = 0;
            for (const uint32_t rank : group.ranks)
            {
                const uint32_t own = (slots + workers - 1 - rank) / workers;
                const double share = static_cast<double>(own) / slots;
                const uint32_t link = plan.trees[number].uplinks[rank].link;
                loads[2 * link] = loads[2 * link + 1] =
                    1 + share * static_cast<double>(job.groups.size());
                served += share;
            }
            for (std::size_t other = 0; other < job.groups.size() && served > 0; ++other)
            {
                Spread(plan, job.groups[other].node, group.node, served, loads);
                Spread(plan, group.node, job.groups[other].node, served, loads);
            }
        }
        return loads;
    }

    pisa::Program MakeProgram(const AllReducePlan& plan) const override
    {
        if (plan.options.transport != TransportKind::UDP)
        {
            throw InputError("--transport: ATP runs only over udp");
        }
        if (plan.options.pipes != 1)
        {
            throw InputError("--pipes: ATP takes one pipe");
        }
        AtpLayout layout;
        layout.chunk = plan.options.chunk;
        layout.paired = IsPaired(plan);
        layout.floats = plan.options.type == ElementType::FLOAT32;
        layout.pool = GetPool(plan);
        const AllReduceEstimate estimate(plan, GetTraits(plan), MICROSECOND);
        layout.lease = static_cast<Picoseconds>(4 * (estimate.roundTrip + estimate.jitter));
        layout.routes = pisa::CountRoutes(*plan.topology);
        std::map<NodeId, uint32_t> groups;
        for (uint32_t job = 0; job < plan.options.jobs; ++job)
        {
            for (const AtpGroup& group : AtpJob(plan.trees[job], 1, 1).groups)
            {
                const std::size_t ports = plan.topology->GetNode(group.node).ports.size();
                layout.groups = std::max(layout.groups, ++groups[group.node]);
                layout.ports = std::max(layout.ports, static_cast<uint32_t>(ports));
            }
        }
        return MakeAtpProgram(layout);
    }

    pisa::Entries MakeEntries(const AllReducePlan& plan,
                              const pisa::Program& /* program */,
                              NodeId node) const override
    {
        pisa::Entries entries = pisa::MakeRouterEntries(*plan.topology, *plan.routes, node);
        for (uint32_t job = 0; job < plan.options.jobs; ++job)
        {
            AddAtpEntries(entries, IsPaired(plan), *plan.topology, plan.trees[job], job, node);
        }
        return entries;
    }

    Ptr<AllReduceWorker> CreateWorker(const AllReducePlan& plan, uint32_t job) const override
    {
        uint64_t rate = UINT64_MAX;
        for (const TopologyPort& uplink : plan.trees[job].uplinks)
        {
            rate = std::min(rate, plan.topology->GetLinks()[uplink.link].spec.rate);
        }
        const uint32_t chunk = plan.settings.chunk;
        const double bits =
            8.0 * WireBytes(UDP_PAYLOAD_OFFSET + ATP_HEADER_BYTES + ELEMENT_BYTES * chunk);
        const double interval = CountPackets(plan, job) * bits * SECOND / static_cast<double>(rate);
        return CreateObject<AtpWorker>(DescribeJob(plan, job), chunk, interval);
    }

    void Report(const std::vector<const AllReduceWorker*>& workers, RunRecord& run) const override
    {
        AtpCounters total;
        for (const AllReduceWorker* worker : workers)
        {
            total += dynamic_cast<const AtpWorker&>(*worker).GetCounters();
        }
        total = Processes::Sum(total);
        run.SetMetric("collisions", total.collisions);
        if (const uint64_t all = total.inSwitch + total.inServer; all > 0)
        {
            run.SetHeadline("aggregated_fraction",
                            static_cast<double>(total.inSwitch) / static_cast<double>(all),
                            "Added in switches");
        }
    }
};

[[maybe_unused]] const bool g_atpRegistered =
    (RegisterAllReduceAlgorithm("atp", std::make_shared<AtpAlgorithm>()), true);

} // namespace

} // namespace ns3::innet

// SPDX-License-Identifier: GPL-2.0-only

#include "rail-plane.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"
#include "ns3/net-framing.h"

#include <algorithm>
#include <numeric>
#include <set>

namespace ns3::innet
{

namespace
{

constexpr std::size_t MOST_RAILS_IN_PLANE = 256;     ///< A packet has a byte for its job.
constexpr Picoseconds LONGEST_WAIT = 10000 * SECOND; ///< For a rank that is busy with other work.

/// A rail before it has its plane.
struct LooseRail
{
    Rail* rail;
    std::vector<NodeId> nics;
    AggregationTree tree;
};

std::vector<LooseRail>
FindTrees(const GpuCluster& cluster, const std::vector<RailLayout*>& layouts)
{
    const Topology& fabric = cluster.GetFabric();
    std::vector<LooseRail> rails;
    for (RailLayout* layout : layouts)
    {
        for (std::size_t rail = 0; rail < layout->rails.size(); ++rail)
        {
            const std::vector<NodeId> nics = layout->ListNics(cluster, rail);
            for (const NodeId nic : nics)
            {
                const TopologyNode& node = fabric.GetNode(nic);
                if (node.ports.size() != 1 || !fabric.GetNode(node.ports[0].peer).isSwitch)
                {
                    throw InputError(Concat("a sum in the switches takes one link to a switch ") +
                                     Concat("from each NIC, which ", Quote(node.name), " of ") +
                                     fabric.GetSource() + " does not have");
                }
            }
            const auto choice = static_cast<uint32_t>(rails.size());
            rails.push_back(
                {&layout->rails[rail], nics, {fabric, cluster.GetRoutes(), nics, choice}});
        }
    }
    return rails;
}

/// @return By rail, the first of all that share switches with it, directly or through others.
std::vector<std::size_t>
JoinBySwitches(const std::vector<LooseRail>& rails)
{
    std::vector<std::size_t> firsts(rails.size());
    std::iota(firsts.begin(), firsts.end(), 0);
    std::map<NodeId, std::size_t> users;
    for (std::size_t rail = 0; rail < rails.size(); ++rail)
    {
        for (const auto& member : rails[rail].tree.members)
        {
            const std::size_t other = firsts[users.emplace(member.first, rail).first->second];
            if (const std::size_t own = firsts[rail]; other != own)
            {
                std::replace(firsts.begin(),
                             firsts.end(),
                             std::max(own, other),
                             std::min(own, other));
            }
        }
    }
    return firsts;
}

void
Settle(RailPlane& plane, const ClusterSite& site, const RailOptions& asked)
{
    AllReducePlan& plan = plane.plan;
    plan.network = site.network;
    plan.topology = &site.cluster.GetFabric();
    plan.routes = &site.cluster.GetRoutes();
    plan.target = &site.switches.GetTarget();
    plan.switchAddress = plan.topology->GetNode(plan.topology->GetSwitches().front()).ip;
    plan.onRails = true;
    plan.hostDelay = site.options.network.hostDelay;
    std::set<NodeId> switches;
    plan.settings.workers = 0;
    for (const AggregationTree& tree : plan.trees)
    {
        plan.settings.workers =
            std::max(plan.settings.workers, static_cast<uint32_t>(tree.uplinks.size()));
        for (const auto& member : tree.members)
        {
            switches.insert(member.first);
        }
    }
    plane.switches.assign(switches.begin(), switches.end());
    AllReduceOptions& options = plan.options = asked.scheme;
    options.workers = plan.settings.workers;
    options.target = site.options.target;
    options.jobs = static_cast<uint32_t>(plane.rails.size());
    options.placement = AllReduceOptions::Placement::SEPARATE;
    options.type = plan.settings.type = ElementType::FLOAT32; // Such a program adds integers too.
    FindAllReduceAlgorithm(options.algorithm).TuneForRails(plan);
    // A chunk that one pipe can add takes no more, and fewer pipes take a smaller chunk.
    const uint32_t perPipe = options.chunk / options.pipes;
    options.pipes = asked.pipes.value_or(asked.chunk <= perPipe && asked.chunk ? 1 : options.pipes);
    options.chunk = plan.settings.chunk = asked.chunk.value_or(perPipe * options.pipes);
}

/// @return @p plan with only the jobs of its busiest switch, which are those that share its memory.
AllReducePlan
KeepBusiest(const AllReducePlan& plan)
{
    std::map<NodeId, std::vector<uint32_t>> users;
    for (uint32_t job = 0; job < plan.trees.size(); ++job)
    {
        for (const auto& member : plan.trees[job].members)
        {
            users[member.first].push_back(job);
        }
    }
    const auto busiest =
        std::max_element(users.begin(), users.end(), [](const auto& a, const auto& b) {
            return a.second.size() < b.second.size();
        });
    AllReducePlan kept = plan;
    kept.hosts.clear();
    kept.trees.clear();
    for (const uint32_t job : busiest->second)
    {
        kept.hosts.push_back(plan.hosts[job]);
        kept.trees.push_back(plan.trees[job]);
    }
    kept.options.jobs = static_cast<uint32_t>(kept.trees.size());
    return kept;
}

/// @return All of a plane that its program and its window depend on.
std::vector<uint64_t>
GetLikeness(const AllReducePlan& plan)
{
    std::vector<uint64_t> likeness = {plan.options.chunk, plan.options.pipes};
    for (const AggregationTree& tree : plan.trees)
    {
        likeness.insert(likeness.end(), {tree.members.size(), tree.paths.size()});
        for (const std::vector<uint32_t>& path : tree.paths)
        {
            likeness.push_back(path.size());
            for (const uint32_t link : path)
            {
                const LinkSpec& spec = plan.topology->GetLinks()[link].spec;
                likeness.insert(likeness.end(), {spec.rate, static_cast<uint64_t>(spec.delay)});
            }
        }
    }
    return likeness;
}

void
DescribeRails(RailPlane& plane)
{
    const AllReducePlan& plan = plane.plan;
    const AllReduceAlgorithm& algorithm = FindAllReduceAlgorithm(plan.options.algorithm);
    const AllReduceTraits traits = algorithm.GetTraits(plan);
    const AllReduceEstimate estimate(plan, traits, plane.design->passLatency);
    for (uint32_t job = 0; job < plane.rails.size(); ++job)
    {
        Rail& rail = *plane.rails[job];
        rail = {plan.settings.chunk,
                plan.settings.slots,
                static_cast<double>(estimate.frameBytes + PREAMBLE_BYTES + INTERFRAME_GAP_BYTES),
                estimate.roundTrips[job] / SECOND,
                estimate.loopbackTime > 0 ? SECOND / estimate.loopbackTime : FluidLinks::UNLIMITED};
        if (plan.network != nullptr)
        {
            continue;
        }
        const AllReduceLoads loads = algorithm.ListLoads(plan, job);
        for (const auto& [link, packets] : loads)
        {
            rail.loads.push_back({link, packets});
        }
        if (rail.loads.empty())
        {
            throw InputError("it has no fast mode on a cluster; give --fidelity=packet");
        }
        rail.slack = rail.roundTrip * (1 - 1.0 / traits.crossings);
        for (const TopologyPort& uplink : plan.trees[job].uplinks)
        {
            const auto rate = static_cast<double>(plan.topology->GetLinks()[uplink.link].spec.rate);
            const double packets = loads.at(2 * uplink.link);
            rail.mostPackets = std::min(rail.mostPackets, rate / 8 / rail.wireBytes / packets);
        }
    }
}

/// @return By switch, the packets a second that reach it if all rails go as fast as they can.
std::map<NodeId, double>
CountArrivals(const RailPlane& plane)
{
    const std::vector<TopologyLink>& links = plane.plan.topology->GetLinks();
    const auto getMost = [&](uint32_t direction) {
        const LinkSpec& spec = links[direction / 2].spec;
        return static_cast<double>(spec.rate) / 8 / plane.rails.front()->wireBytes;
    };
    std::map<uint32_t, double> offered;
    for (const Rail* rail : plane.rails)
    {
        double chunks = std::min(rail->mostPackets, rail->slots / rail->roundTrip);
        for (const LinkLoad& load : rail->loads)
        {
            chunks = std::min(chunks, getMost(load.link) / load.weight);
        }
        for (const LinkLoad& load : rail->loads)
        {
            offered[load.link] += chunks * load.weight;
        }
    }
    std::map<NodeId, double> arrivals;
    for (const auto& [direction, packets] : offered)
    {
        const TopologyLink& link = links[direction / 2];
        arrivals[direction % 2 == 0 ? link.b : link.a] += std::min(packets, getMost(direction));
    }
    return arrivals;
}

/// Fast mode installs no switch, so this finds what one would: a what-if, or an overrun pipe.
void
CheckSwitches(RailPlane& plane)
{
    const AllReducePlan& plan = plane.plan;
    const pisa::Target& target = *plan.target;
    pisa::RequireFit(plane.design->fit);
    const double pipes = pisa::KeepsStateInPipes(*plane.design->program) ? 1 : target.pipes;
    std::map<NodeId, double> arrivals = CountArrivals(plane);
    for (const NodeId node : plane.switches)
    {
        const std::string& name = plan.topology->GetNode(node).name;
        const std::vector<pisa::Violation> missing =
            pisa::CheckPorts({name, plane.design->program, {}, plan.options.pipes, target.name},
                             target,
                             pisa::PortsOf(*plan.topology, name, {}));
        plane.missingPorts = plane.missingPorts.empty() ? missing : plane.missingPorts;
        if (missing.empty() &&
            arrivals[node] * target.timing.packetCycles > pipes * target.timing.clockHz)
        {
            throw InputError(
                Concat("switch ", Quote(name), " would get more packets a second than ") +
                target.name + " takes, and flows lose none; give a larger --chunk, " +
                "or --fidelity=packet");
        }
    }
}

} // namespace

std::deque<RailPlane>
MakeRailPlanes(const ClusterSite& site,
               const RailOptions& options,
               const std::vector<RailLayout*>& layouts)
{
    std::vector<LooseRail> rails = FindTrees(site.cluster, layouts);
    const std::vector<std::size_t> firsts = JoinBySwitches(rails);
    std::deque<RailPlane> planes;
    std::map<std::size_t, RailPlane*> byFirst;
    for (std::size_t rail = 0; rail < rails.size(); ++rail)
    {
        RailPlane*& plane = byFirst[firsts[rail]];
        plane = plane != nullptr ? plane : &planes.emplace_back();
        plane->rails.push_back(rails[rail].rail);
        plane->plan.hosts.push_back(std::move(rails[rail].nics));
        plane->plan.trees.push_back(std::move(rails[rail].tree));
    }
    const AllReduceAlgorithm& algorithm = FindAllReduceAlgorithm(options.scheme.algorithm);
    std::map<std::vector<uint64_t>, const RailPlane*> designed;
    for (RailPlane& plane : planes)
    {
        Settle(plane, site, options);
        // With no switch to load, jobs need no numbers, and like planes need not each fit a
        // program.
        const bool isFast = site.network == nullptr;
        AllReducePlan busiest = isFast ? KeepBusiest(plane.plan) : AllReducePlan();
        AllReducePlan& plan = isFast ? busiest : plane.plan;
        if (plan.options.jobs > MOST_RAILS_IN_PLANE)
        {
            throw FitError(
                Concat(plan.options.jobs, " rails of all groups share switches, above ") +
                Concat("the limit of ", MOST_RAILS_IN_PLANE));
        }
        const RailPlane* model = designed.emplace(GetLikeness(plan), &plane).first->second;
        if (isFast && model != &plane)
        {
            plane.plan.settings.slots = model->plan.settings.slots;
            plane.design = model->design;
        }
        else
        {
            plane.design = std::make_shared<const AllReduceDesign>(plan,
                                                                   algorithm,
                                                                   site.switches,
                                                                   LONGEST_WAIT);
            plane.plan.settings = plan.settings;
        }
        DescribeRails(plane);
        if (isFast)
        {
            CheckSwitches(plane);
        }
    }
    return planes;
}

} // namespace ns3::innet

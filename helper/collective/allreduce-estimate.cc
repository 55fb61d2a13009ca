// SPDX-License-Identifier: GPL-2.0-only

#include "allreduce-estimate.h"

#include "ns3/innet-clock.h"
#include "ns3/net-device.h"
#include "ns3/net-ethernet-channel.h"
#include "ns3/net-framing.h"
#include "ns3/net-host-delay.h"
#include "ns3/pisa-target.h"

#include <algorithm>

namespace ns3::innet
{

namespace
{

constexpr uint32_t FULL_FRAME_BYTES = 1514; ///< Of other traffic, without the FCS.

double
GetWireTime(uint32_t bytes, uint64_t rate)
{
    return 8.0 * WireBytes(bytes) * SECOND / static_cast<double>(rate);
}

Ptr<EthernetChannel>
GetChannel(const Network& network, uint32_t link)
{
    return DynamicCast<EthernetChannel>(network.GetAllDevices().Get(2 * link)->GetChannel());
}

/// @return The time that a chunk of an all-to-all takes on the links out of the busiest rack.
double
GetUplinkTime(const AllReducePlan& plan, uint32_t bytes)
{
    const AggregationTree& tree = plan.trees.front();
    const uint32_t workers = plan.settings.workers;
    std::map<NodeId, double> racks; // The workers on each switch.
    for (uint32_t rank = 0; rank < workers; ++rank)
    {
        ++racks[tree.uplinks[rank].peer];
    }
    const Network& network = *plan.network;
    double longest = 0;
    for (const auto& [rack, inside] : racks)
    {
        const NodeId other =
            rack == racks.begin()->first ? racks.rbegin()->first : racks.begin()->first;
        uint64_t rate = 0;
        for (const TopologyPort& port : network.GetRoutes().GetNextHops(rack, other))
        {
            rate += network.GetTopology().GetLinks()[port.link].spec.rate;
        }
        const double packets = 2 * inside * (workers - inside) / workers;
        longest = rate > 0 ? std::max(longest, packets * GetWireTime(bytes, rate)) : longest;
    }
    return longest;
}

} // namespace

AllReduceEstimate::AllReduceEstimate(const AllReducePlan& plan,
                                     const AllReduceTraits& traits,
                                     Picoseconds passLatency)
{
    const AllReduceOptions& options = plan.options;
    const uint32_t size =
        HeaderBytes(options.transport) + traits.headerBytes + ELEMENT_BYTES * options.chunk;
    frameBytes = FramedBytes(size);
    const auto& links = plan.topology->GetLinks();
    const auto hostCost = static_cast<double>(options.hostCost);
    const auto pass = static_cast<double>(passLatency);
    double packetTime = 0;
    for (std::size_t job = 0; job < plan.trees.size(); ++job)
    {
        const AggregationTree& tree = plan.trees[job];
        double& longest = roundTrips.emplace_back();
        for (uint32_t rank = 0; rank < plan.hosts[job].size(); ++rank)
        {
            // Up to the root and down again is as far as any two workers are apart.
            const NodeId host = plan.hosts[job][rank];
            const Picoseconds delay =
                plan.network ? GetHostDelay(*plan.network, host) : plan.hostDelay;
            const double inHosts = hostCost + 2.0 * static_cast<double>(delay);
            double trip = inHosts - pass;
            double extra = 0;
            for (const uint32_t link : tree.paths[rank])
            {
                const LinkSpec& spec = links[link].spec;
                const double wire = GetWireTime(size, spec.rate);
                const double hop = 2 * (wire + static_cast<double>(spec.delay) + pass);
                packetTime = std::max(packetTime, wire);
                trip += hop + (traits.passes - 1) * (wire + pass);
                if (plan.network != nullptr)
                {
                    const Ptr<EthernetChannel> channel = GetChannel(*plan.network, link);
                    extra += 2.0 * static_cast<double>(ToPicoseconds(channel->GetJitter()));
                    losses += 2 * (channel->GetLoss() + channel->GetCorrupt()) *
                              traits.packetsPerChunk / options.jobs;
                }
                if (link == tree.paths[rank].front())
                {
                    firstHopTrip = std::max(firstHopTrip, hop + extra + inHosts);
                }
            }
            longest = std::max(longest, traits.crossings * trip + traits.loops * pass);
            roundTrip = std::max(roundTrip, longest);
            jitter = std::max(jitter, traits.crossings * extra);
        }
    }
    const uint32_t sharing =
        options.placement == AllReduceOptions::Placement::SHARED ? options.jobs : 1;
    linkTime = packetTime * traits.packetsPerChunk * sharing / plan.stripes;
    hostTime = hostCost * traits.packetsPerChunk * sharing;
    if (traits.passes + traits.loops > 1 && plan.target->portRate)
    {
        const uint32_t jobs = plan.onRails || traits.loops > 0 ? 1 : options.jobs; // To a port.
        const auto stripped =
            static_cast<uint32_t>((1 - traits.loopedShare) * ELEMENT_BYTES * options.chunk);
        loopbackTime = GetWireTime(size - stripped, *plan.target->portRate) * jobs;
    }
    bursts = traits.burstPackets * std::max(packetTime, hostCost);
    queueInSlots = std::max({packetTime * options.jobs, hostCost * sharing, loopbackTime}) *
                   traits.windowsInQueue;
    // Each sharer has as much in a queue as the job, and up to a full frame or two more.
    const double fullFrame = packetTime * WireBytes(FULL_FRAME_BYTES) / WireBytes(size);
    bursts += 2 * fullFrame * options.sharers * traits.crossings;
    queueInSlots *= 1 + options.sharers;
    if (traits.allToAll)
    {
        const bool hasRacks = plan.network != nullptr && !plan.trees.front().members.empty();
        const double uplinkTime = hasRacks ? GetUplinkTime(plan, size) : 0;
        linkTime = std::max(linkTime, uplinkTime * sharing);
        queueInSlots = std::max(queueInSlots, uplinkTime * options.jobs);
        // Each peer is acknowledged four times a timeout. That is to take 1% of the link at most.
        const double ackTime = linkTime / traits.packetsPerChunk * WireBytes(0) / WireBytes(size);
        leastTimeout = 100 * 4 * (plan.settings.workers - 1) * ackTime;
    }
}

uint32_t
AllReduceEstimate::ChooseSlots(uint32_t most) const
{
    const double needed = 1.05 * (roundTrip + bursts + jitter) / std::max(linkTime, hostTime);
    uint32_t slots = 1;
    while (slots < needed && slots < most)
    {
        slots *= 2;
    }
    return std::min(slots, most);
}

Picoseconds
AllReduceEstimate::ChooseTimeout(uint32_t slots) const
{
    const double loaded = std::max(roundTrip + bursts + jitter, slots * queueInSlots);
    constexpr double MOST = AllReduceOptions::LONGEST_TIMEOUT - MICROSECOND;
    const double microseconds = std::min(std::max(3 * loaded, leastTimeout), MOST) / MICROSECOND;
    return (static_cast<Picoseconds>(microseconds) + 1) * MICROSECOND;
}

} // namespace ns3::innet

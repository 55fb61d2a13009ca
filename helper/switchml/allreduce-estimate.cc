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

constexpr uint32_t MOST_CHOSEN_SLOTS = 8192;

double
GetWireTime(uint32_t bytes, uint64_t rate)
{
    return 8.0 * WireBytes(bytes) * SECOND / static_cast<double>(rate);
}

double
GetJitter(const Network& network, uint32_t link)
{
    const auto channel = network.GetAllDevices().Get(2 * link)->GetChannel();
    return static_cast<double>(ToPicoseconds(DynamicCast<EthernetChannel>(channel)->GetJitter()));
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
    const auto& links = plan.network->GetTopology().GetLinks();
    const auto hostCost = static_cast<double>(options.hostCost);
    const auto pass = static_cast<double>(passLatency);
    double packetTime = 0;
    for (std::size_t job = 0; job < plan.trees.size(); ++job)
    {
        const AggregationTree& tree = plan.trees[job];
        for (uint32_t rank = 0; rank < plan.settings.workers; ++rank)
        {
            // Up to the root and down again is as far as any two workers are apart.
            const NodeId host = plan.hosts[job][rank];
            const double inHosts =
                hostCost + 2.0 * static_cast<double>(GetHostDelay(*plan.network, host));
            double trip = inHosts - pass;
            double extra = 0;
            for (const uint32_t link : tree.GetPath(rank))
            {
                const LinkSpec& spec = links[link].spec;
                const double wire = GetWireTime(size, spec.rate);
                const double hop = 2 * (wire + static_cast<double>(spec.delay) + pass);
                packetTime = std::max(packetTime, wire);
                trip += hop + (traits.passes - 1) * (wire + pass);
                extra += 2 * GetJitter(*plan.network, link);
                if (link == tree.GetPath(rank).front())
                {
                    firstHopTrip = std::max(firstHopTrip, hop + extra + inHosts);
                }
            }
            roundTrip = std::max(roundTrip, traits.crossings * trip);
            jitter = std::max(jitter, traits.crossings * extra);
        }
    }
    const uint32_t sharing =
        options.placement == AllReduceOptions::Placement::SHARED ? options.jobs : 1;
    linkTime = packetTime * traits.packetsPerChunk * sharing;
    hostTime = hostCost * traits.packetsPerChunk * sharing;
    if (traits.passes > 1 && plan.target->portRate)
    {
        loopbackTime = GetWireTime(size, *plan.target->portRate) * options.jobs;
    }
    queueInSlots = std::max({packetTime * options.jobs, hostCost * sharing, loopbackTime}) *
                   traits.windowsInQueue;
}

uint32_t
AllReduceEstimate::ChooseSlots() const
{
    const double needed = 1.05 * roundTrip / std::max(linkTime, hostTime);
    uint32_t slots = 1;
    while (slots < needed && slots < MOST_CHOSEN_SLOTS)
    {
        slots *= 2;
    }
    return slots;
}

Picoseconds
AllReduceEstimate::ChooseTimeout(uint32_t slots) const
{
    const double loaded = std::max(roundTrip + jitter, slots * queueInSlots);
    constexpr double MOST = AllReduceOptions::LONGEST_TIMEOUT - MICROSECOND;
    const double microseconds = std::min(3 * loaded, MOST) / MICROSECOND;
    return (static_cast<Picoseconds>(microseconds) + 1) * MICROSECOND;
}

} // namespace ns3::innet

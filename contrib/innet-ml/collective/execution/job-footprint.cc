// SPDX-License-Identifier: GPL-2.0-only

#include "job-footprint.h"

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <set>

namespace ns3::innet
{

namespace
{

constexpr std::size_t MOST_STRANDS = 32; ///< More, as an all-to-all has, are taken as one.
constexpr double NVLINK_COST = 0.02;     ///< Of a byte there, which needs no packets.
constexpr double CROSSING_COST = 4000;   ///< Of a link by a packet that switches add up.

using LinkBytes = std::map<DirectedLink, double>;

/// Some flows of an operation.
struct Bundle
{
    LinkBytes bytes;                  ///< Of all.
    std::array<double, 2> heaviest{}; ///< Of one flow: in the fabric, and over NVLink.

    void Add(const CollectiveFlow& flow, const GpuCluster& cluster)
    {
        for (const DirectedLink link : flow.links)
        {
            bytes[link] += flow.wireBytes;
            double& most = heaviest[cluster.IsNvLink(link) ? 1 : 0];
            most = std::max(most, flow.wireBytes);
        }
    }
};

/// Strands over the same links would keep one pace in any case, so they are joined.
std::vector<OperationFootprint::Strand>
MakeStrands(const std::vector<CollectiveFlow>& flows, const GpuCluster& cluster)
{
    std::map<uint32_t, std::set<DirectedLink>> links;
    for (const CollectiveFlow& flow : flows)
    {
        links[flow.strand].insert(flow.links.begin(), flow.links.end());
    }
    std::map<std::set<DirectedLink>, std::size_t> places;
    std::map<uint32_t, std::size_t> placeOf;
    for (const auto& [strand, own] : links)
    {
        placeOf[strand] = places.try_emplace(own, places.size()).first->second;
    }
    std::vector<Bundle> bundles(places.size() > MOST_STRANDS ? 1 : places.size());
    for (const CollectiveFlow& flow : flows)
    {
        if (flow.wireBytes > 0)
        {
            bundles[placeOf[flow.strand] % bundles.size()].Add(flow, cluster);
        }
    }
    std::vector<OperationFootprint::Strand> strands;
    for (const Bundle& bundle : bundles)
    {
        OperationFootprint::Strand strand{bundle.heaviest[bundle.heaviest[0] > 0 ? 0 : 1], {}};
        strand.loads.reserve(bundle.bytes.size());
        for (const auto& [link, bytes] : bundle.bytes)
        {
            strand.loads.push_back({link, bytes / strand.bytes});
        }
        if (strand.bytes > 0)
        {
            strands.push_back(std::move(strand));
        }
    }
    return strands;
}

} // namespace

OperationFootprint
OperationFootprint::Make(const std::vector<CollectiveFlow>& flows, const GpuCluster& cluster)
{
    OperationFootprint footprint{0, MakeStrands(flows, cluster)};
    const auto getRate = [&cluster](DirectedLink link) {
        return static_cast<double>(cluster.GetLinkSpec(link).rate);
    };
    LinkBytes sent;
    std::map<DirectedLink, Push> pushes;
    for (const CollectiveFlow& flow : flows)
    {
        std::optional<DirectedLink> source;
        for (const DirectedLink link : flow.links)
        {
            if (cluster.IsNvLink(link))
            {
                footprint.cost += NVLINK_COST * flow.wireBytes;
                continue;
            }
            footprint.cost += CROSSING_COST * flow.packets;
            if (!source)
            {
                source = link;
                sent[link] += flow.wireBytes;
                footprint.cost += flow.packets > 0 ? 0 : flow.wireBytes;
            }
            else
            {
                Push& push = pushes.try_emplace(link, Push{link, *source, 0}).first->second;
                const bool fits = push.source == *source && getRate(*source) <= getRate(link);
                push.source = fits ? *source : MANY;
                push.share += flow.wireBytes / getRate(link);
            }
        }
    }
    double busiest = 0;
    for (const auto& [link, bytes] : sent)
    {
        busiest = std::max(busiest, bytes / getRate(link));
    }
    for (const auto& [link, push] : pushes)
    {
        if (push.share > 0)
        {
            footprint.pushes.push_back({link, push.source, push.share / busiest});
        }
    }
    return footprint;
}

} // namespace ns3::innet

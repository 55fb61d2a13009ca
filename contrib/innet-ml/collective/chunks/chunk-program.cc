// SPDX-License-Identifier: GPL-2.0-only

#include "chunk-program.h"

#include "ns3/innet-error.h"

#include <algorithm>
#include <cmath>

namespace ns3::innet
{

Picoseconds
ToWholePicoseconds(double seconds)
{
    constexpr double MOST_SECONDS = 30 * 86400;
    if (seconds > MOST_SECONDS)
    {
        throw InputError("the collectives would take more than 30 days on links this slow");
    }
    return std::llround(seconds * SECOND);
}

double
FabricTiming::GetWireBytes(double bytes) const
{
    return ENVELOPE_BYTES + bytes + HEADER_BYTES * (1 + std::ceil(bytes / mtu));
}

std::vector<LinkLoad>
ChunkRoute::ListLoads() const
{
    std::vector<LinkLoad> all = loads;
    all.insert(all.end(), beyond.begin(), beyond.end());
    return all;
}

void
AddLoad(std::vector<LinkLoad>& loads, uint32_t link, double weight)
{
    for (LinkLoad& load : loads)
    {
        if (load.link == link)
        {
            load.weight += weight;
            return;
        }
    }
    loads.push_back({link, weight});
}

ChunkRoute
MakeFabricRoute(const GpuCluster& cluster,
                const FabricTiming& timing,
                NodeId source,
                NodeId destination,
                uint32_t channel)
{
    ChunkRoute route;
    route.seconds = timing.nicSeconds - timing.switchSeconds;
    double slowest = 0;
    for (const DirectedLink link : cluster.GetFabricPath(source, destination, channel).links)
    {
        const LinkSpec spec = cluster.GetLinkSpec(link);
        const double secondsPerByte = 8 / static_cast<double>(spec.rate);
        (route.loads.empty() ? route.loads : route.beyond).push_back({link, 1});
        route.seconds += static_cast<double>(spec.delay) / SECOND + timing.switchSeconds;
        route.secondsPerPacketByte += secondsPerByte;
        slowest = std::max(slowest, secondsPerByte);
    }
    route.secondsPerPacketByte -= slowest;
    return route;
}

std::vector<double>
ListLinkRates(const GpuCluster& cluster)
{
    std::vector<double> rates(cluster.CountLinks());
    for (DirectedLink link = 0; link < rates.size(); ++link)
    {
        rates[link] = static_cast<double>(cluster.GetLinkSpec(link).rate) / 8;
    }
    return rates;
}

uint64_t
ChunkSizes::CountLoops() const
{
    return (part + chunk - 1) / chunk;
}

uint64_t
ChunkSizes::GetSlice(bool lastLoop) const
{
    const uint64_t whole = lastLoop ? part - (CountLoops() - 1) * chunk : chunk;
    const uint64_t unit = uint64_t{4} * slices;
    return (whole + unit - 1) / unit * 4;
}

uint64_t
ChunkProgram::GetMessageBytes(uint64_t slice) const
{
    return static_cast<uint64_t>(std::ceil(static_cast<double>(slice) * fabricFactor));
}

double
ChunkProgram::GetWireBytes(uint64_t slice) const
{
    return timing.GetWireBytes(static_cast<double>(GetMessageBytes(slice))) +
           timing.GetWireBytes(0) + 3 * FabricTiming::ACK_BYTES;
}

void
ChunkProgram::VisitTraffic(
    const ChunkSizes& sizes,
    const std::function<void(const ChunkLane&, const ChunkRoute&, double)>& visit) const
{
    double copied = 0;
    double sent = 0;
    for (const bool last : {false, true})
    {
        const auto slices = static_cast<double>((last ? 1 : sizes.CountLoops() - 1) * sizes.slices);
        const uint64_t slice = sizes.GetSlice(last);
        copied += slices * static_cast<double>(slice);
        sent += slices * GetWireBytes(slice);
    }
    std::vector<std::pair<uint32_t, double>> totals;
    const auto add = [&](uint32_t route, double bytes) {
        if (route == NO_INDEX || routes[route].loads.empty() || bytes == 0)
        {
            return;
        }
        const auto found = std::find_if(totals.begin(), totals.end(), [route](const auto& total) {
            return total.first == route;
        });
        (found != totals.end() ? *found : totals.emplace_back(route, 0)).second += bytes;
    };
    for (const ChunkLane& lane : lanes)
    {
        totals.clear();
        for (uint32_t index = 0; index < lane.phases; ++index)
        {
            const ChunkPhase& phase = phases[lane.firstPhase + index];
            const double steps = phase.repeated ? sizes.repeats : 1;
            add(phase.route, steps * copied);
            for (const uint32_t send : phase.sends)
            {
                add(send == NO_INDEX ? NO_INDEX : connections[send].route, steps * sent);
            }
        }
        for (const auto& [route, bytes] : totals)
        {
            visit(lane, routes[route], bytes);
        }
    }
}

std::vector<CollectiveFlow>
ChunkProgram::ListFlows(const ChunkSizes& sizes) const
{
    std::vector<CollectiveFlow> flows;
    VisitTraffic(sizes, [&](const ChunkLane& lane, const ChunkRoute& route, double bytes) {
        const std::vector<LinkLoad> loads = route.ListLoads();
        double least = FluidLinks::UNLIMITED;
        for (const LinkLoad& load : loads)
        {
            least = std::min(least, load.weight);
        }
        CollectiveFlow flow{lane.strand, {}, bytes * least};
        for (const LinkLoad& load : loads)
        {
            flow.links.insert(flow.links.end(), std::lround(load.weight / least), load.link);
        }
        flows.push_back(std::move(flow));
    });
    return flows;
}

double
ChunkProgram::CountSteps(const ChunkSizes& sizes) const
{
    double steps = 0;
    for (const ChunkPhase& phase : phases)
    {
        steps += phase.repeated ? sizes.repeats : 1;
    }
    return steps * sizes.slices * static_cast<double>(sizes.CountLoops());
}

} // namespace ns3::innet

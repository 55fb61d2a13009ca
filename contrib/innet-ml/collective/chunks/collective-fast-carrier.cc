// SPDX-License-Identifier: GPL-2.0-only

#include "collective-fast-carrier.h"

#include "ns3/innet-clock.h"
#include "ns3/simulator.h"

#include <algorithm>
#include <cmath>
#include <memory>

namespace ns3::innet
{

FastCarrier::FastCarrier(const GpuCluster& cluster, const FabricTiming& timing)
    : m_cluster(cluster),
      m_timing(timing),
      m_links(ListLinkRates(cluster))
{
}

FluidLinks&
FastCarrier::GetLinks()
{
    return m_links;
}

const FabricTiming&
FastCarrier::GetTiming() const
{
    return m_timing;
}

void
FastCarrier::KeepNodesApart()
{
    m_wakes.resize(m_cluster.GetShape().nodes, FluidLinks::UNLIMITED);
    for (Rank rank = 0; rank < m_cluster.CountRanks(); ++rank)
    {
        const DirectedLink up = m_cluster.GetNvLinkUp(rank);
        m_linkOwners.resize(std::max<size_t>(m_linkOwners.size(), up + size_t{2}));
        m_linkOwners[up] = m_linkOwners[up + 1] = rank;
    }
}

void
FastCarrier::Act(Rank rank, const std::function<void()>& action)
{
    if (m_acting)
    {
        action();
        return;
    }
    const Picoseconds now = NowPicoseconds();
    const uint32_t clock = m_wakes.size() > 1 ? m_cluster.GetNodeOf(rank) : 0;
    m_links.UseClock(clock);
    m_links.SetNow(static_cast<double>(now) / SECOND);
    m_acting = true;
    action();
    m_acting = false;
    if (const double next = m_links.GetNext(); next < m_wakes[clock])
    {
        m_wakes[clock] = next;
        const Picoseconds delay = std::max<Picoseconds>(ToWholePicoseconds(next) - now, 0);
        Simulator::Schedule(FromPicoseconds(delay), &FastCarrier::Wake, this, rank, next);
    }
}

void
FastCarrier::Wake(Rank rank, double time)
{
    if (double& wake = m_wakes[m_wakes.size() > 1 ? m_cluster.GetNodeOf(rank) : 0]; time == wake)
    {
        wake = FluidLinks::UNLIMITED;
        Act(rank, [this, time] { m_links.RunUntil(time); });
    }
}

uint32_t
FastCarrier::Keep(Errand errand)
{
    if (m_spare.empty())
    {
        m_errands.push_back(std::move(errand));
        return static_cast<uint32_t>(m_errands.size() - 1);
    }
    const uint32_t index = m_spare.back();
    m_spare.pop_back();
    m_errands[index] = std::move(errand);
    return index;
}

void
FastCarrier::Notify(uint32_t what)
{
    const std::function<void()> next = std::move(m_errands[what].next);
    m_spare.push_back(what);
    next();
}

void
FastCarrier::After(double seconds, std::function<void()> next)
{
    m_links.After(seconds, *this, Keep({{}, std::move(next)}));
}

void
FastCarrier::AddFlow(const std::vector<LinkLoad>& loads,
                     double bytes,
                     double limit,
                     Picoseconds latency,
                     std::function<void()> done)
{
    Errand errand{{}, [this, latency, done = std::move(done)] {
                      After(static_cast<double>(latency) / SECOND, done);
                  }};
    for (const LinkLoad& load : loads)
    {
        AddLoad(errand.route.loads, load.link, load.weight);
    }
    const uint32_t index = Keep(std::move(errand));
    const Rank rank = m_linkOwners.empty() ? 0 : m_linkOwners.at(loads.at(0).link);
    Act(rank, [&] { m_links.Start(m_errands[index].route.loads, bytes, limit, *this, index); });
}

void
FastCarrier::AddSteady(const CollectiveEstimate& estimate, const std::function<void()>& done)
{
    // A strand's rate is that of its heaviest connection, since links share among connections.
    struct Strand
    {
        std::map<DirectedLink, double> bytes;
        std::array<double, 2> heaviest{}; ///< In the fabric, and over NVLink.
    };

    std::map<uint32_t, Strand> strands;
    for (const CollectiveFlow& flow : estimate.flows)
    {
        Strand& strand = strands[flow.strand];
        for (const DirectedLink link : flow.links)
        {
            strand.bytes[link] += flow.wireBytes;
            double& heaviest = strand.heaviest[m_cluster.IsNvLink(link) ? 1 : 0];
            heaviest = std::max(heaviest, flow.wireBytes);
        }
    }
    const double seconds = static_cast<double>(estimate.duration) / SECOND;
    const auto count = [left = std::make_shared<size_t>(strands.size() + 1), done] {
        if (--*left == 0)
        {
            done();
        }
    };
    Act(0, [&] {
        After(seconds, count);
        for (const auto& [number, strand] : strands)
        {
            const double unit = strand.heaviest[strand.heaviest[0] > 0 ? 0 : 1];
            const uint32_t index = Keep({{}, count});
            std::vector<LinkLoad>& loads = m_errands[index].route.loads;
            for (const auto& [link, bytes] : strand.bytes)
            {
                loads.push_back({link, bytes / unit});
            }
            m_links.Start(loads, unit, unit / seconds, *this, index);
        }
    });
}

ChunkRoute
FastCarrier::FindRoute(const CollectiveMessage& message) const
{
    const double nvlinkSeconds = static_cast<double>(m_cluster.GetHost().nvlinkLatency) / SECOND;
    const uint32_t here = m_cluster.GetNodeOf(message.from);
    const uint32_t there = m_cluster.GetNodeOf(message.to);
    ChunkRoute route;
    if (here == there)
    {
        // Only the sum of the addends comes down from the NVSwitch.
        route.seconds = nvlinkSeconds;
        AddLoad(route.loads, m_cluster.GetNvLinkUp(message.from), 1);
        AddLoad(route.loads, m_cluster.GetNvLinkUp(message.to) + 1, 1.0 / message.addends);
        for (const Rank copy : message.copies)
        {
            AddLoad(route.loads, m_cluster.GetNvLinkUp(copy) + 1, 1.0 / message.addends);
        }
        return route;
    }
    const NicPair rails = message.nics.value_or(m_cluster.ChooseNics(message.from, message.to));
    route = MakeFabricRoute(m_cluster,
                            m_timing,
                            m_cluster.GetNic(here, rails.source),
                            m_cluster.GetNic(there, rails.destination),
                            message.channel);
    route.loads = route.ListLoads();
    const auto cross = [&](Rank from, Rank to) {
        if (m_cluster.GetRailOf(from) != m_cluster.GetRailOf(to))
        {
            route.seconds += nvlinkSeconds;
            AddLoad(route.loads, m_cluster.GetNvLinkUp(from), 1);
            AddLoad(route.loads, m_cluster.GetNvLinkUp(to) + 1, 1);
        }
    };
    cross(message.from, m_cluster.GetRankAt(here, rails.source));
    cross(m_cluster.GetRankAt(there, rails.destination), message.to);
    return route;
}

void
FastCarrier::Send(CollectiveMessage message, std::function<void()> onSent)
{
    const Key connection{message.from, message.to, message.channel, 0};
    std::deque<Letter>& letters = m_letters[connection];
    letters.push_back({std::move(message), std::move(onSent)});
    if (letters.size() == 1)
    {
        Act(static_cast<Rank>(connection[0]), [&] { SendNext(connection); });
    }
}

void
FastCarrier::SendNext(const Key& connection)
{
    const CollectiveMessage& message = m_letters.at(connection).front().message;
    const bool fabric = m_cluster.GetNodeOf(message.from) != m_cluster.GetNodeOf(message.to);
    const auto payload = static_cast<double>(message.bytes);
    const double bytes = fabric ? m_timing.GetWireBytes(payload) : payload;
    ChunkRoute route = FindRoute(message);
    const double back = fabric ? route.seconds : 0;
    // The same for every message of a connection, so that none overtakes another.
    const double forth = route.seconds + route.secondsPerPacketByte * m_timing.mtu;
    const auto left = [this, connection, fabric, forth, back] {
        std::deque<Letter>& letters = m_letters.at(connection);
        Letter letter = std::move(letters.front());
        letters.pop_front();
        letters.empty() ? static_cast<void>(m_letters.erase(connection)) : SendNext(connection);
        After(forth,
              [this, sent = std::move(letter.message)]() mutable { Deliver(std::move(sent)); });
        if (letter.onSent)
        {
            After(fabric ? forth + back : 0, std::move(letter.onSent));
        }
    };
    const uint32_t index = Keep({std::move(route), left});
    m_links.Start(m_errands[index].route.loads, bytes, FluidLinks::UNLIMITED, *this, index);
}

void
FastCarrier::Deliver(CollectiveMessage message)
{
    if (message.addends > 1)
    {
        const Key key{message.operation, message.to, message.channel, message.tag};
        auto& [count, sum] = m_sums[key];
        AddElements(message.type, message.data, sum);
        if (++count < message.addends)
        {
            return;
        }
        message.data = std::move(sum);
        m_sums.erase(key);
    }
    const std::vector<Rank> copies = std::move(message.copies);
    message.copies.clear();
    for (const Rank rank : copies)
    {
        CollectiveMessage copy = message;
        copy.to = rank;
        onMessage(std::move(copy));
    }
    onMessage(std::move(message));
}

} // namespace ns3::innet

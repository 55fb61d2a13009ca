// SPDX-License-Identifier: GPL-2.0-only

#include "job-queue-pairs.h"

#include "ns3/innet-clock.h"
#include "ns3/net-schedule.h"

#include <algorithm>

namespace ns3::innet
{

QueuePairs::QueuePairs(const GpuCluster& cluster, FastCarrier& links)
    : m_cluster(cluster),
      m_links(links)
{
}

void
QueuePairs::Send(CollectiveMessage message, std::function<void()> onSent)
{
    const auto [found, isNew] = m_pairs.try_emplace(FindQueuePair(m_cluster, message));
    Pair& pair = found->second;
    if (isNew)
    {
        const auto [from, to, channel] = found->first;
        pair.route = MakeFabricRoute(m_cluster, m_links.GetTiming(), from, to, channel);
    }
    pair.letters.push_back({std::move(message), std::move(onSent)});
    for (const std::size_t part : {0, 1})
    {
        if (pair.done[part] + 1 == pair.letters.size())
        {
            Carry(pair, part);
        }
    }
}

void
QueuePairs::Carry(Pair& pair, std::size_t part)
{
    if (part == 1 && pair.route.beyond.empty())
    {
        Carried(pair, part);
        return;
    }
    const auto bytes = static_cast<double>(pair.letters[pair.done[part]].message.bytes);
    m_links.AddFlow(part == 0 ? pair.route.loads : pair.route.beyond,
                    m_links.GetTiming().GetWireBytes(bytes) + 2 * FabricTiming::ACK_BYTES,
                    FluidLinks::UNLIMITED,
                    0,
                    [this, &pair, part] { Carried(pair, part); });
}

void
QueuePairs::Carried(Pair& pair, std::size_t part)
{
    if (++pair.done[part] < pair.letters.size())
    {
        Carry(pair, part);
    }
    if (pair.done[0] == 0 || pair.done[1] == 0)
    {
        return;
    }
    NicLetter letter = std::move(pair.letters.front());
    pair.letters.pop_front();
    --pair.done[0];
    --pair.done[1];
    const double packet =
        FabricTiming::HEADER_BYTES +
        static_cast<double>(std::min<uint64_t>(letter.message.bytes, m_links.GetTiming().mtu));
    const double seconds = pair.route.seconds + pair.route.secondsPerPacketByte * packet;
    ScheduleAt(NowPicoseconds() + ToWholePicoseconds(seconds), [this, letter = std::move(letter)] {
        m_links.onMessage(letter.message);
        if (letter.onSent)
        {
            letter.onSent();
        }
    });
}

} // namespace ns3::innet

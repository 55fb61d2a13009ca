// SPDX-License-Identifier: GPL-2.0-only

#include "job-trains.h"

#include "ns3/innet-clock.h"
#include "ns3/net-schedule.h"

#include <algorithm>
#include <cmath>

namespace ns3::innet
{

namespace
{

/// @return The trains of a message: one for two packets, up to 16.
uint32_t
CountTrains(uint64_t bytes, const FabricTiming& timing)
{
    return static_cast<uint32_t>(std::clamp<uint64_t>(bytes / timing.mtu / 2, 1, 16));
}

} // namespace

TrainCarrier::TrainCarrier(const GpuCluster& cluster, FastCarrier& links)
    : m_cluster(cluster),
      m_links(links)
{
}

double
TrainCarrier::Count(const ChunkProgram& program, const ChunkSizes& sizes)
{
    double messages = 0;
    for (const ChunkPhase& phase : program.phases)
    {
        for (const uint32_t send : phase.sends)
        {
            const bool crosses = send != NO_INDEX && program.connections[send].route != NO_INDEX;
            messages += !crosses ? 0 : phase.repeated ? sizes.repeats : 1;
        }
    }
    const uint64_t bytes = program.GetMessageBytes(sizes.GetSlice(sizes.CountLoops() == 1));
    return messages * sizes.slices * static_cast<double>(sizes.CountLoops()) *
           (1 + CountTrains(bytes, program.timing));
}

void
TrainCarrier::Send(CollectiveMessage message, std::function<void()> onSent)
{
    const auto [found, isNew] = m_pairs.try_emplace(FindQueuePair(m_cluster, message));
    Pair& pair = found->second;
    if (isNew)
    {
        const auto [from, to, channel] = found->first;
        const ChunkRoute route = MakeFabricRoute(m_cluster, m_links.GetTiming(), from, to, channel);
        for (const LinkLoad& load : route.ListLoads())
        {
            pair.ports.emplace_back(&m_ports[load.link])->bytePicoseconds =
                8.0 * SECOND / static_cast<double>(m_cluster.GetLinkSpec(load.link).rate);
        }
        pair.hop = ToWholePicoseconds(route.seconds / static_cast<double>(pair.ports.size()));
    }
    pair.letters.push_back({std::move(message), std::move(onSent)});
    if (pair.sent + 1 == pair.letters.size())
    {
        Wait(pair);
    }
    if (Port& nic = *pair.ports.front(); !nic.busy)
    {
        Pull(nic);
    }
}

void
TrainCarrier::Wait(Pair& pair)
{
    if (pair.trains == 0)
    {
        const FabricTiming& timing = m_links.GetTiming();
        const uint64_t bytes = pair.letters[pair.sent].message.bytes;
        const double wire = timing.GetWireBytes(static_cast<double>(bytes));
        pair.trains = CountTrains(bytes, timing);
        pair.train = (wire + 2 * FabricTiming::ACK_BYTES) / pair.trains;
    }
    Port& nic = *pair.ports.front();
    nic.waiting.emplace(nic.served + pair.train, &pair);
}

void
TrainCarrier::Pull(Port& nic)
{
    nic.busy = !nic.waiting.empty();
    if (!nic.busy)
    {
        return;
    }
    nic.served = nic.waiting.begin()->first;
    Pair& pair = *nic.waiting.begin()->second;
    nic.waiting.erase(nic.waiting.begin());
    Forward({&pair, pair.train, 0, 0, --pair.trains == 0});
    pair.sent += pair.trains == 0 ? 1 : 0;
    if (pair.sent < pair.letters.size())
    {
        Wait(pair);
    }
    ScheduleAt(nic.free, [this, &nic] { Pull(nic); });
}

void
TrainCarrier::Forward(Train train)
{
    Pair& pair = *train.pair;
    Port& port = *pair.ports[train.hop];
    const double packet =
        std::min<double>(train.bytes, m_links.GetTiming().mtu + FabricTiming::HEADER_BYTES);
    const Picoseconds stored = ToWholePicoseconds(packet * port.bytePicoseconds / SECOND);
    const Picoseconds start = std::max(NowPicoseconds(), port.free);
    port.free = start + ToWholePicoseconds(train.bytes * port.bytePicoseconds / SECOND);
    train.tail = std::max(port.free, train.tail + stored) + pair.hop;
    if (++train.hop < pair.ports.size())
    {
        ScheduleAt(start + stored + pair.hop, [this, train] { Forward(train); });
    }
    else if (train.last)
    {
        ScheduleAt(train.tail, [this, &pair] { Deliver(pair); });
    }
}

void
TrainCarrier::Deliver(Pair& pair)
{
    NicLetter letter = std::move(pair.letters.front());
    pair.letters.pop_front();
    --pair.sent;
    m_links.onMessage(std::move(letter.message));
    if (letter.onSent)
    {
        letter.onSent();
    }
}

} // namespace ns3::innet

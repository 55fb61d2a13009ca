// SPDX-License-Identifier: GPL-2.0-only

#include "cluster-packet-carrier.h"

#include "ns3/innet-clock.h"
#include "ns3/innet-error.h"
#include "ns3/innet-text.h"
#include "ns3/net-schedule.h"

#include <array>
#include <cstring>

namespace ns3::innet
{

namespace
{

/// InfiniBand keeps the lowest queue pairs for management.
constexpr uint32_t FIRST_CHANNEL_QUEUE_PAIR = 0x100;
/// Stands for the operation of a message that is on its way to or from a NIC.
constexpr uint64_t RELAYED = UINT64_MAX;

/// What goes ahead of a message.
struct Envelope
{
    Rank from;
    Rank to;
    uint32_t channel;
    std::array<char, 3> mark; ///< Wireshark takes zeros here for RPC over RDMA.
    DataType type;
    uint64_t operation;
    uint64_t tag;
    uint64_t bytes;
    uint64_t dataBytes;
};

static_assert(sizeof(Envelope) == PacketCarrier::ENVELOPE_BYTES);

} // namespace

PacketCarrier::PacketCarrier(const GpuCluster& cluster,
                             RoceNetwork& roce,
                             CollectiveCarrier& inside,
                             bool values)
    : m_cluster(cluster),
      m_roce(roce),
      m_inside(inside),
      m_values(values),
      m_ends(std::size_t{cluster.GetShape().nodes} * cluster.GetShape().nicsPerNode),
      m_channels((PSN_MASK - FIRST_CHANNEL_QUEUE_PAIR) / static_cast<uint32_t>(m_ends.size()))
{
    for (uint32_t nic = 0; nic < m_ends.size(); ++nic)
    {
        roce.GetNic(cluster.GetFabric().GetHosts()[nic]).onUnknown = [this, nic](uint32_t number) {
            Accept(nic, number);
        };
    }
    inside.onFailure = [this](const std::string& reason) { onFailure(reason); };
    inside.onMessage = [this](CollectiveMessage message) {
        if (message.operation == RELAYED)
        {
            m_relays.extract(message.tag).mapped()();
        }
        else
        {
            onMessage(std::move(message));
        }
    };
}

void
PacketCarrier::Send(CollectiveMessage message, std::function<void()> onSent)
{
    const uint32_t node = m_cluster.GetNodeOf(message.from);
    if (node == m_cluster.GetNodeOf(message.to))
    {
        m_inside.Send(std::move(message), std::move(onSent));
        return;
    }
    if (message.addends > 1 || !message.copies.empty())
    {
        throw CheckError("an algorithm asked an NVSwitch to reach a GPU of another node");
    }
    const NicPair nics = message.nics.value_or(m_cluster.ChooseNics(message.from, message.to));
    message.nics = nics;
    if (nics.source == m_cluster.GetRailOf(message.from))
    {
        Transmit(std::move(message), std::move(onSent));
        return;
    }
    const auto held = std::make_shared<CollectiveMessage>(std::move(message));
    Relay(held->from,
          m_cluster.GetRankAt(node, nics.source),
          *held,
          [this, held, onSent = std::move(onSent)] { Transmit(std::move(*held), onSent); });
}

void
PacketCarrier::Relay(Rank from,
                     Rank to,
                     const CollectiveMessage& message,
                     std::function<void()> next)
{
    m_relays.emplace(++m_lastRelay, std::move(next));
    m_inside.Send({RELAYED, from, to, message.channel, m_lastRelay, message.bytes}, {});
}

void
PacketCarrier::Transmit(CollectiveMessage message, std::function<void()> onSent)
{
    const uint32_t rails = m_cluster.GetShape().nicsPerNode;
    const NicPair nics = message.nics.value_or(NicPair{});
    Outlet& outlet = Open(m_cluster.GetNodeOf(message.from) * rails + nics.source,
                          m_cluster.GetNodeOf(message.to) * rails + nics.destination,
                          message.channel);
    const Envelope envelope{message.from,
                            message.to,
                            message.channel,
                            {'m', 's', 'g'},
                            message.type,
                            message.operation,
                            message.tag,
                            message.bytes,
                            message.data.size()};
    Elements head(sizeof envelope);
    std::memcpy(head.data(), &envelope, sizeof envelope);
    const Picoseconds now = NowPicoseconds();
    outlet.onSent.emplace_back();
    outlet.sender->Send(std::move(head), now);

    if (message.data.size() > RoceSender::MOST_MESSAGE_BYTES)
    {
        throw CheckError("an algorithm sent more than 2 GiB of values in one message");
    }
    for (uint64_t left = message.bytes; left > 0;)
    {
        const uint64_t piece = std::min(left, RoceSender::MOST_MESSAGE_BYTES);
        left -= piece;
        outlet.onSent.emplace_back();
        if (message.data.empty())
        {
            outlet.sender->Send(piece, now);
        }
        else
        {
            message.data.resize(piece);
            outlet.sender->Send(std::exchange(message.data, {}), now);
        }
    }
    outlet.onSent.back() = std::move(onSent);
}

uint32_t
PacketCarrier::GetQueuePair(uint32_t peer, uint32_t channel) const
{
    return FIRST_CHANNEL_QUEUE_PAIR + channel % m_channels * static_cast<uint32_t>(m_ends.size()) +
           peer;
}

uint32_t
PacketCarrier::Route(uint32_t from, uint32_t to, uint32_t channel, RocePath& path) const
{
    const Topology& fabric = m_cluster.GetFabric();
    const std::vector<NodeId>& hosts = fabric.GetHosts();
    const FabricPath way = m_cluster.GetFabricPath(hosts[from], hosts[to], channel);
    const TopologyNode& source = fabric.GetNode(hosts[from]);
    uint32_t port = 0;
    while (source.ports[port].link != way.links.front() / 2)
    {
        ++port;
    }
    path.source = {source.ports[port].mac, source.ip, way.sourcePort};
    path.destination = {source.ports[port].peerMac, fabric.GetNode(hosts[to]).ip, ROCE_UDP_PORT};
    path.queuePair = GetQueuePair(from, channel);
    return port;
}

PacketCarrier::Outlet&
PacketCarrier::Open(uint32_t from, uint32_t to, uint32_t channel)
{
    const uint32_t number = GetQueuePair(to, channel);
    Outlet& outlet = m_ends.at(from).outlets[number];
    if (outlet.sender != nullptr)
    {
        return outlet;
    }
    RocePath path;
    const uint32_t port = Route(from, to, channel, path);
    const Topology& fabric = m_cluster.GetFabric();
    const NodeId source = fabric.GetHosts()[from];
    const NodeId destination = fabric.GetHosts()[to];
    RoceNic& nic = m_roce.GetNic(source);
    const Picoseconds roundTrip =
        m_roce.GetIdleRoundTrip(source, destination, m_roce.GetSettings().mtu);
    outlet.sender = &nic.AddSender(number,
                                   port,
                                   path,
                                   m_roce.MakeSettings(nic.GetRate(port), roundTrip),
                                   roundTrip);
    outlet.sender->onCompletion = [&outlet](Picoseconds now) {
        if (outlet.onSent.front())
        {
            ScheduleAt(now, std::move(outlet.onSent.front()));
        }
        outlet.onSent.pop_front();
    };
    outlet.sender->onFailure = [this, &fabric, source, destination](Picoseconds /* now */) {
        onFailure("the connection from " + Quote(fabric.GetNode(source).name) + " to " +
                  Quote(fabric.GetNode(destination).name) + " ran out of retries");
    };
    return outlet;
}

void
PacketCarrier::Accept(uint32_t nic, uint32_t number)
{
    const auto nics = static_cast<uint32_t>(m_ends.size());
    const uint32_t index = number - FIRST_CHANNEL_QUEUE_PAIR;
    RocePath back;
    const uint32_t port = Route(nic, index % nics, index / nics, back);
    const RoceSettings& settings = m_roce.GetSettings();
    RoceReceiver& receiver = m_roce.GetNic(m_cluster.GetFabric().GetHosts()[nic])
                                 .AddReceiver(number, port, back, settings);
    Inlet& inlet = m_ends[nic].inlets[number];
    const auto take = [&inlet](Elements data, Picoseconds /* now */) {
        if (!inlet.message)
        {
            Envelope in{};
            std::memcpy(&in, data.data(), std::min(sizeof in, data.size()));
            inlet.message = {in.operation, in.from, in.to, in.channel, in.tag, in.bytes};
            inlet.message->type = in.type;
            inlet.dataBytes = in.dataBytes;
            inlet.left = data.size() + in.bytes;
        }
        else if (inlet.dataBytes > 0)
        {
            data.resize(std::exchange(inlet.dataBytes, 0));
            inlet.message->data = std::move(data);
        }
    };
    // A packet that comes before its turn may be an envelope.
    const bool keepsAll = m_values || settings.recovery == RoceRecovery::SELECTIVE;
    receiver.onData = take;
    receiver.onCompletion = [this, nic, take, keepsAll, &inlet, &receiver](uint64_t bytes,
                                                                           Picoseconds now) {
        inlet.left -= bytes;
        if (inlet.left == 0 && inlet.message)
        {
            ScheduleAt(now, [this, nic, message = std::move(*inlet.message)]() mutable {
                Arrive(nic, std::move(message));
            });
            inlet.message.reset();
            receiver.onData = take;
        }
        else if (!keepsAll)
        {
            receiver.onData = nullptr;
        }
    };
}

void
PacketCarrier::Arrive(uint32_t nic, CollectiveMessage message)
{
    const uint32_t rail = nic % m_cluster.GetShape().nicsPerNode;
    if (rail == m_cluster.GetRailOf(message.to))
    {
        onMessage(std::move(message));
        return;
    }
    const auto held = std::make_shared<CollectiveMessage>(std::move(message));
    Relay(m_cluster.GetRankAt(m_cluster.GetNodeOf(held->to), rail), held->to, *held, [this, held] {
        onMessage(std::move(*held));
    });
}

} // namespace ns3::innet

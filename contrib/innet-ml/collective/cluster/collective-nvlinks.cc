// SPDX-License-Identifier: GPL-2.0-only

#include "collective-nvlinks.h"

#include "ns3/innet-clock.h"
#include "ns3/innet-error.h"
#include "ns3/net-schedule.h"

#include <algorithm>
#include <cmath>
#include <list>
#include <map>
#include <tuple>

namespace ns3::innet
{

namespace
{

/// Bytes on their way through the NVSwitches.
struct NvTransfer
{
    std::vector<uint32_t> links;               ///< Twice a GPU's place, and 1 more for down.
    uint64_t bytes = 0;                        ///< On each.
    std::vector<std::function<void()>> onSent; ///< When the last has left.
    std::function<void()> onArrival;           ///< A latency later.
};

/// Stands for the sender of a sum.
constexpr Rank FROM_NVSWITCH = UINT32_MAX;

} // namespace

/// The links of one server.
class NvLinks::Node
{
  public:
    using Connection = std::tuple<Rank, Rank, uint32_t>; ///< From, to and channel.

    /// A sum that lacks addends.
    struct Sum
    {
        NvTransfer transfer;
        Elements data;
    };

    explicit Node(const GpuCluster& cluster)
        : m_links(2 * cluster.GetShape().gpusPerNode),
          m_rate(static_cast<double>(cluster.GetHost().nvlinkRate) / 8 / SECOND),
          m_latency(cluster.GetHost().nvlinkLatency)
    {
    }

    void Add(const Connection& connection, NvTransfer transfer)
    {
        Queue& queue = m_queues[connection];
        queue.push_back(std::move(transfer));
        if (queue.size() == 1)
        {
            // It moves nothing until Update, which is due at once, gives it a rate.
            m_flows.push_back({&queue, static_cast<double>(queue.front().bytes), 0});
            UpdateAt(NowPicoseconds());
        }
    }

    /// By operation, receiver, channel and tag.
    std::map<std::tuple<uint64_t, Rank, uint32_t, uint64_t>, Sum> sums;

  private:
    using Queue = std::list<NvTransfer>;

    /// The oldest transfer of a connection.
    struct Flow
    {
        Queue* queue;
        double left; ///< Bytes.
        double rate; ///< Bytes a picosecond.
    };

    void UpdateAt(Picoseconds time)
    {
        if (time < m_due)
        {
            m_due = time;
            ScheduleAt(time, [this, turn = ++m_turn] {
                if (turn == m_turn)
                {
                    Update();
                }
            });
        }
    }

    /// Credits the flows with the time that has passed, ends some, and shares the links anew.
    void Update()
    {
        const Picoseconds now = NowPicoseconds();
        const auto elapsed = static_cast<double>(now - std::exchange(m_updated, now));
        for (Flow& flow : m_flows)
        {
            flow.left -= flow.rate * elapsed;
            while (!flow.queue->empty() && flow.left <= flow.rate / 2)
            {
                End(flow, now);
            }
        }
        m_flows.erase(std::remove_if(m_flows.begin(),
                                     m_flows.end(),
                                     [](const Flow& flow) { return flow.queue->empty(); }),
                      m_flows.end());
        Share();
        double soonest = HUGE_VAL;
        for (const Flow& flow : m_flows)
        {
            soonest = std::min(soonest, flow.left / flow.rate);
        }
        m_due = INT64_MAX;
        if (!m_flows.empty())
        {
            UpdateAt(now + std::max<Picoseconds>(std::llround(soonest), 1));
        }
    }

    void End(Flow& flow, Picoseconds now) const
    {
        NvTransfer& transfer = flow.queue->front();
        for (std::function<void()>& onSent : transfer.onSent)
        {
            ScheduleAt(now, std::move(onSent));
        }
        ScheduleAt(now + m_latency, std::move(transfer.onArrival));
        flow.queue->pop_front();
        flow.left = flow.queue->empty() ? 0 : static_cast<double>(flow.queue->front().bytes);
    }

    /// Fills the links up: those with the least for each of their flows fix these flows' rates.
    void Share()
    {
        std::vector<double> room(m_links, m_rate);
        std::vector<uint32_t> users(m_links);
        std::vector<bool> isFull(m_links);
        for (Flow& flow : m_flows)
        {
            flow.rate = 0;
            for (const uint32_t link : flow.queue->front().links)
            {
                ++users[link];
            }
        }
        for (std::size_t open = m_flows.size(); open > 0;)
        {
            double share = HUGE_VAL;
            for (uint32_t link = 0; link < m_links; ++link)
            {
                share = users[link] > 0 ? std::min(share, room[link] / users[link]) : share;
            }
            for (uint32_t link = 0; link < m_links; ++link)
            {
                isFull[link] = room[link] <= share * users[link] * (1 + 1e-9);
            }
            for (Flow& flow : m_flows)
            {
                const std::vector<uint32_t>& links = flow.queue->front().links;
                if (flow.rate == 0 &&
                    std::any_of(links.begin(), links.end(), [&](auto i) { return isFull[i]; }))
                {
                    flow.rate = share;
                    --open;
                    for (const uint32_t link : links)
                    {
                        room[link] -= share;
                        --users[link];
                    }
                }
            }
        }
    }

    uint32_t m_links;                     ///< Two a GPU.
    double m_rate;                        ///< Of each, in bytes a picosecond.
    Picoseconds m_latency;                ///< From one GPU to another.
    std::map<Connection, Queue> m_queues; ///< Oldest first.
    std::vector<Flow> m_flows;            ///< One for each that is not empty.
    Picoseconds m_updated = 0;            ///< Up to when their progress is counted.
    Picoseconds m_due = INT64_MAX;        ///< The next Update.
    uint64_t m_turn = 0;                  ///< Tells its event from outdated ones.
};

NvLinks::NvLinks(const GpuCluster& cluster)
    : m_cluster(cluster),
      m_nodes(cluster.GetShape().nodes)
{
}

NvLinks::~NvLinks() = default;

NvLinks::Node&
NvLinks::GetNode(Rank rank)
{
    std::unique_ptr<Node>& node = m_nodes.at(m_cluster.GetNodeOf(rank));
    if (!node)
    {
        node = std::make_unique<Node>(m_cluster);
    }
    return *node;
}

void
NvLinks::Send(CollectiveMessage message, std::function<void()> onSent)
{
    if ((message.addends > 1 || !message.copies.empty()) && !m_cluster.GetHost().nvSwitchReduces)
    {
        throw CheckError("an algorithm asked these hosts' NVSwitches to add or copy; they cannot");
    }
    Node& node = GetNode(message.from);
    const std::tuple key{message.operation, message.to, message.channel, message.tag};
    Node::Sum alone;
    Node::Sum& sum = message.addends > 1 ? node.sums[key] : alone;
    m_bytes += message.bytes;
    sum.transfer.bytes = std::max(sum.transfer.bytes, message.bytes);
    sum.transfer.links.push_back(2 * m_cluster.GetPlaceOf(message.from));
    if (onSent)
    {
        sum.transfer.onSent.push_back(std::move(onSent));
    }
    if (message.addends > 1)
    {
        AddElements(message.type, message.data, sum.data);
        if (sum.transfer.links.size() < message.addends)
        {
            return;
        }
        alone = std::move(node.sums.extract(key).mapped());
        message.data = std::move(alone.data);
    }

    std::vector<Rank> receivers = std::exchange(message.copies, {});
    receivers.push_back(message.to);
    for (const Rank receiver : receivers)
    {
        if (m_cluster.GetNodeOf(receiver) != m_cluster.GetNodeOf(message.from))
        {
            throw CheckError("an algorithm asked an NVSwitch to reach a GPU of another node");
        }
        alone.transfer.links.push_back(2 * m_cluster.GetPlaceOf(receiver) + 1);
    }
    const Node::Connection connection{message.addends > 1 ? FROM_NVSWITCH : message.from,
                                      message.to,
                                      message.channel};
    alone.transfer.onArrival =
        [this, receivers = std::move(receivers), message = std::move(message)]() mutable {
            for (std::size_t i = 0; i + 1 < receivers.size(); ++i)
            {
                CollectiveMessage copy = message;
                copy.to = receivers[i];
                onMessage(std::move(copy));
            }
            onMessage(std::move(message));
        };
    node.Add(connection, std::move(alone.transfer));
}

void
NvLinks::Move(Rank from, Rank to, uint32_t channel, uint64_t bytes, std::function<void()> onArrival)
{
    m_bytes += bytes;
    GetNode(from).Add({from, to, channel},
                      {{2 * m_cluster.GetPlaceOf(from), 2 * m_cluster.GetPlaceOf(to) + 1},
                       bytes,
                       {},
                       std::move(onArrival)});
}

uint64_t
NvLinks::GetBytes() const
{
    return m_bytes;
}

} // namespace ns3::innet

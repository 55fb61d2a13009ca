// SPDX-License-Identifier: GPL-2.0-only

#include "roce-flows.h"

#include "ns3/innet-clock.h"
#include "ns3/innet-run-record.h"
#include "ns3/net-schedule.h"

#include <algorithm>
#include <cmath>

namespace ns3::innet
{

namespace
{

/// Flows of about the same size are summed up in this many groups of equal count, as HPCC's are.
constexpr std::size_t SIZE_GROUPS = 20;

/// What a sender posts as it closes, so that its receiver does too.
struct FlowEnding
{
    uint32_t id;
    uint32_t receiverNumber;
    uint64_t isAcknowledged;
    Picoseconds time;
};

/// A completed flow's size and slowdown.
using SizedSlowdown = std::pair<uint64_t, double>;

/// @return by nearest rank, the @p percent-th percentile of the slowdowns of some flows
double
FindSlowdown(std::vector<SizedSlowdown> flows, std::size_t percent)
{
    const auto rank = flows.begin() + static_cast<int64_t>((flows.size() * percent + 99) / 100 - 1);
    std::nth_element(flows.begin(), rank, flows.end(), [](const auto& a, const auto& b) {
        return a.second < b.second;
    });
    return rank->second;
}

void
ReportBySize(RunRecord& run, std::vector<SizedSlowdown> flows)
{
    CsvWriter& table = run.AddTable("slowdown-by-size.csv",
                                    {"size_bytes", "flows", "slowdown_p50", "slowdown_p99"});
    std::sort(flows.begin(), flows.end());
    const auto share = static_cast<int64_t>((flows.size() + SIZE_GROUPS - 1) / SIZE_GROUPS);
    for (auto begin = flows.begin(); begin != flows.end();)
    {
        const uint64_t size = begin[std::min(share, flows.end() - begin) - 1].first;
        const auto end = std::upper_bound(begin, flows.end(), SizedSlowdown{size, INFINITY});
        table.AddRow(size,
                     end - begin,
                     FindSlowdown({begin, end}, 50),
                     FindSlowdown({begin, end}, 99));
        begin = end;
    }
    run.AddPlot(
        {"Slowdown by flow size",
         "slowdown-by-size.csv",
         "size_bytes",
         {"slowdown_p50", "slowdown_p99"},
         flows.front().first == flows.back().first ? Plot::Style::POINTS : Plot::Style::LINES,
         true,
         true});
}

} // namespace

RoceFlows::RoceFlows(const Network& network, RoceSettings settings, FlowLog& log)
    : m_network(network),
      m_roce(network, std::move(settings)),
      m_log(log),
      m_endings([this](std::string_view post) { End(post); })
{
}

RoceNetwork&
RoceFlows::GetNetwork()
{
    return m_roce;
}

uint32_t
RoceFlows::Add(const Flow& flow)
{
    if (flow.bytes == 0 || (flow.bytes == Flow::ENDLESS && !flow.stop))
    {
        throw InputError("a flow must have at least one byte, and a size or a stop");
    }
    // Now, so that whoever watches the hosts' ports later comes before the NICs.
    m_roce.GetNic(flow.source);
    m_roce.GetNic(flow.destination);
    m_network.GetRoutes().RequireConnected({flow.source, flow.destination});
    const uint32_t id = m_log.Add(flow);
    if (flow.start != Flow::HELD)
    {
        ScheduleAt(flow.start, [this, id] { Start(id); });
    }
    return id;
}

void
RoceFlows::Release(uint32_t id, Picoseconds start)
{
    m_log.SetStart(id, start);
    ScheduleAt(start, [this, id] { Start(id); });
}

void
RoceFlows::Start(uint32_t id)
{
    const Flow flow = m_log.GetRecords()[id].flow;
    const RoceConnection connection = m_roce.Connect(flow.source, flow.destination, flow.priority);
    connection.receiver->onProgress = [this, id](uint32_t bytes, Picoseconds now) {
        m_log.Deliver(id, bytes, now);
    };

    if (!m_network.IsLocal(flow.source))
    {
        return;
    }
    const auto close = [this, id, connection](bool isAcknowledged, Picoseconds now) {
        m_roce.GetNic(connection.source).Close(connection.senderNumber);
        if (isAcknowledged && onAcknowledged)
        {
            onAcknowledged(id, now);
        }
        const FlowEnding ending{id, connection.receiverNumber, isAcknowledged, now};
        if (Processes::GetCount() > 1 || Bulletin::GetDelay() == 0)
        {
            return m_endings.PostValue(id, ending);
        }
        // At the same time, but as the receiver's own event, for which no other node has to stop.
        std::string post;
        Pack(post, &ending);
        ScheduleAtNode(m_network.GetNode(connection.destination)->GetId(),
                       NowPicoseconds() + Bulletin::GetDelay(),
                       [this, post] { End(post); });
    };
    // Messages of whole packets, two at a time, so that the link never waits for one.
    const uint32_t mtu = m_roce.GetSettings().mtu;
    const uint64_t most = RoceSender::MOST_MESSAGE_BYTES / mtu * mtu;
    uint64_t unsent = flow.bytes;
    const auto post = [sender = connection.sender, most](uint64_t& left, Picoseconds now) {
        if (const uint64_t bytes = std::min(left, most); bytes > 0)
        {
            left -= bytes;
            sender->Send(bytes, now);
        }
    };
    post(unsent, flow.start);
    post(unsent, flow.start);
    connection.sender->onFailure = [close](Picoseconds now) { close(false, now); };
    connection.sender->onCompletion =
        [close, post, most, unsent, unacked = flow.bytes](Picoseconds now) mutable {
            unacked -= std::min(unacked, most);
            post(unsent, now);
            if (unacked == 0)
            {
                close(true, now);
            }
        };
    if (flow.stop)
    {
        // The receiver stays, for what is on its way.
        ScheduleAt(*flow.stop, [this, connection] {
            m_roce.GetNic(connection.source).Close(connection.senderNumber);
        });
    }
}

void
RoceFlows::End(std::string_view post)
{
    const auto ending = Unpack<FlowEnding>(post);
    const Flow& flow = m_log.GetRecords()[ending.id].flow;
    m_roce.GetNic(flow.destination).Close(ending.receiverNumber);
    if (ending.isAcknowledged != 0)
    {
        m_acknowledged[ending.id] = ending.time;
    }
}

void
RoceFlows::Report(RunRecord& run) const
{
    m_roce.Report(run);
    CsvWriter& table =
        run.AddTable("slowdown.csv",
                     {"flow", "priority", "size_bytes", "acknowledged_us", "alone_us", "slowdown"});
    std::vector<SizedSlowdown> completed;
    for (const auto& [id, end] : m_acknowledged)
    {
        const Flow& flow = m_log.GetRecords()[id].flow;
        const Picoseconds time = end - flow.start;
        const Picoseconds alone =
            m_roce.GetIdleRoundTrip(flow.source, flow.destination, flow.bytes);
        const double slowdown =
            static_cast<double>(time) / static_cast<double>(std::max<Picoseconds>(alone, 1));
        table.AddRow(id,
                     flow.priority,
                     flow.bytes,
                     ToMicroseconds(time),
                     ToMicroseconds(alone),
                     slowdown);
        completed.emplace_back(flow.bytes, slowdown);
    }
    if (!completed.empty())
    {
        run.SetHeadline("slowdown_p50", FindSlowdown(completed, 50), "Slowdown, median");
        run.SetHeadline("slowdown_p99", FindSlowdown(completed, 99), "Slowdown, 99th percentile");
        ReportBySize(run, std::move(completed));
    }
}

} // namespace ns3::innet

// SPDX-License-Identifier: GPL-2.0-only

#include "atp-worker.h"

#include "ns3/allreduce-job.h"
#include "ns3/allreduce-words.h"
#include "ns3/net-schedule.h"
#include "ns3/node.h"

#include <algorithm>
#include <utility>

namespace ns3::innet
{

NS_OBJECT_ENSURE_REGISTERED(AtpWorker);

TypeId
AtpWorker::GetTypeId()
{
    static const TypeId type =
        TypeId("ns3::innet::AtpWorker").SetParent<SlotWorker>().SetGroupName("InnetMl");
    return type;
}

AtpWorker::AtpWorker(AtpJob job, uint32_t chunk, double interval)
    : SlotWorker(true),
      m_atp(std::move(job)),
      m_server(m_atp, chunk),
      m_interval(interval)
{
}

const AtpCounters&
AtpWorker::GetCounters() const
{
    return m_server.counters;
}

/// Finds its place in the job, which it does not have when it is made.
void
AtpWorker::Join()
{
    for (std::size_t group = 0; group < m_atp.groups.size(); ++group)
    {
        const std::vector<uint32_t>& ranks = m_atp.groups[group].ranks;
        if (const auto own = std::find(ranks.begin(), ranks.end(), GetRank()); own != ranks.end())
        {
            m_group = static_cast<uint16_t>(group);
            m_bit = 1U << (own - ranks.begin());
        }
    }
    m_sent.resize(std::min(GetSettings().workers, GetSettings().slots));
    m_places.resize(GetSettings().slots);
    for (uint32_t slot = 0; slot < m_places.size(); ++slot)
    {
        m_places[slot].index = m_atp.firstIndex + slot;
    }
}

void
AtpWorker::SendRound(const SlotRound& round, const uint32_t* words, bool again, Picoseconds now)
{
    if (m_places.empty())
    {
        Join();
    }
    const AllReduceSettings& settings = GetSettings();
    Place& place = m_places[round.slot];
    place.order = again ? 0 : ++m_order;
    place.sent = now;
    const uint32_t server = round.slot % settings.workers;
    if (!again)
    {
        m_sent[server].push_back({round.slot, m_order});
    }
    const uint8_t job = GetJob().GetNumber();
    const uint32_t index = place.index + m_atp.groups[m_group].part * settings.slots;
    const AtpHeader header = {again ? ATP_RESEND : ATP_GRADIENT,
                              job,
                              m_group,
                              m_atp.MakeTag(job, m_group, round.slot, round.round),
                              m_bit,
                              static_cast<uint16_t>(index % m_atp.pool),
                              static_cast<uint16_t>(round.round),
                              round.exponent};
    if (again)
    {
        GetTransport().Send(MakePayload(header, words), GetJob().GetAddress(server), now);
        return;
    }
    m_paced.emplace_back(MakePayload(header, words), server);
    if (!m_isPausing)
    {
        m_due = std::max(m_due, static_cast<double>(now));
        SendPaced(now);
    }
}

void
AtpWorker::SendPaced(Picoseconds now)
{
    constexpr double BURST = 16; // Packets, so that few of them need an event.
    const double until = static_cast<double>(now) + BURST * m_interval;
    for (; !m_paced.empty() && m_due <= until && !IsHalted(); m_due += m_interval)
    {
        auto& [payload, server] = m_paced.front();
        GetTransport().Send(std::move(payload), GetJob().GetAddress(server), now);
        m_paced.pop_front();
    }
    m_isPausing = !m_paced.empty() && !IsHalted();
    if (m_isPausing)
    {
        const auto next = static_cast<Picoseconds>(m_due);
        ScheduleAtNode(GetNode()->GetId(), next, [this, next] { SendPaced(next); });
    }
}

void
AtpWorker::DoDispose()
{
    m_paced.clear();
    SlotWorker::DoDispose();
}

Frame
AtpWorker::MakePayload(const AtpHeader& header, const uint32_t* words) const
{
    Frame payload = Frame::Allocate(ATP_HEADER_BYTES + ELEMENT_BYTES * GetSettings().chunk);
    WriteAtpHeader(payload.Data(), header);
    StoreWords(words, GetSettings().chunk, payload.Data() + ATP_HEADER_BYTES);
    return payload;
}

void
AtpWorker::ReceivePayload(Frame payload, uint64_t source, Picoseconds now)
{
    const auto sender = GetJob().FindRank(source);
    if (!sender || payload.Size() < ATP_HEADER_BYTES + ELEMENT_BYTES * GetSettings().chunk)
    {
        return;
    }
    const AtpHeader header = ReadAtpHeader(payload.Data());
    if (header.kind == ATP_GRADIENT || header.kind == ATP_RESEND || header.kind == ATP_SUM)
    {
        Serve(header, payload, *sender, now);
        return;
    }
    const uint32_t slot = m_atp.GetSlot(header.tag);
    const uint32_t round = GetAwaited(slot);
    if (header.kind == ATP_HARVEST || round == 0 || static_cast<uint16_t>(round) != header.round)
    {
        return;
    }
    Place& place = m_places[slot];
    place.index = header.bitmap == ATP_SAME_INDEX ? place.index : header.bitmap;
    m_hasCollided = m_hasCollided || header.bitmap != ATP_SAME_INDEX;
    const uint64_t order = std::exchange(place.order, 0);
    if (order != 0)
    {
        m_roundTrip += (now - place.sent - m_roundTrip) / (m_roundTrip == 0 ? 1 : 8);
    }
    payload.Times() = {}; // They are those of the way from the server alone.
    TakeResult({slot, round, header.exponent}, payload, ATP_HEADER_BYTES, now);
    ResendOvertaken(slot % GetSettings().workers, order, now);
    m_lastResult = now;
    if (!m_isWatching && m_roundTrip > 0)
    {
        WatchForSilence(now);
    }
}

/// Nothing overtakes the last packets of an AllReduce, so silence stands in for that.
void
AtpWorker::WatchForSilence(Picoseconds now)
{
    const Picoseconds due = m_lastResult + m_roundTrip + m_roundTrip / 2;
    m_isWatching = now < due;
    if (m_isWatching)
    {
        ScheduleAtNode(GetNode()->GetId(), due, [this, due] { WatchForSilence(due); });
        return;
    }
    for (uint32_t slot = 0; slot < m_places.size() && !IsHalted(); ++slot)
    {
        if (GetAwaited(slot) != 0 && m_places[slot].sent <= m_lastResult)
        {
            Resend(slot, now);
        }
    }
}

/// A worker that collided may be all that the others' aggregator lacks, so this is not just for
/// loss.
void
AtpWorker::ResendOvertaken(uint32_t server, uint64_t order, Picoseconds now)
{
    // Between switches, packets take paths whose queues may differ by a whole window. There,
    // needless resends are risked only once there are collisions to mend.
    const bool mayResend = m_hasCollided || m_atp.groups.front().node == m_atp.groups.back().node;
    const uint64_t gap = std::max(3U, GetSettings().slots / 4);
    for (std::deque<Sent>& sent = m_sent[server]; !sent.empty(); sent.pop_front())
    {
        if (const Sent oldest = sent.front(); m_places[oldest.slot].order == oldest.order)
        {
            if (!mayResend || oldest.order + gap > order)
            {
                return;
            }
            Resend(oldest.slot, now);
        }
    }
}

void
AtpWorker::Serve(const AtpHeader& header, const Frame& payload, uint32_t sender, Picoseconds now)
{
    std::array<uint32_t, MAX_CHUNK> words;
    LoadWords(payload.Data() + ATP_HEADER_BYTES, GetSettings().chunk, words.data());
    const auto [sum, toAll] = m_server.Receive(header, words.data());
    if (sum == nullptr)
    {
        return;
    }
    const auto reply = [&, sum = sum](AtpKind kind, uint16_t group, uint32_t rank) {
        // The round's bits in the header need not be all that the tag has.
        const uint32_t tag =
            m_atp.MakeTag(header.job, group, 0, 0) | (header.tag & ((1U << ATP_SEQUENCE_BITS) - 1));
        const AtpHeader result = {kind,
                                  header.job,
                                  group,
                                  tag,
                                  sum->nextIndex,
                                  sum->parts[group].index,
                                  header.round,
                                  sum->exponent};
        GetTransport().Send(MakePayload(result, sum->values.data()),
                            GetJob().GetAddress(rank),
                            now);
    };
    if (!toAll)
    {
        reply(ATP_ANSWER, header.group, sender);
        return;
    }
    for (std::size_t group = 0; group < m_atp.groups.size(); ++group)
    {
        // It is routed to one worker, whose switch gives all of them a copy.
        const std::vector<uint32_t>& ranks = m_atp.groups[group].ranks;
        reply(ATP_RESULT, static_cast<uint16_t>(group), ranks[GetRank() % ranks.size()]);
    }
}

} // namespace ns3::innet

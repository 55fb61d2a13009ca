// SPDX-License-Identifier: GPL-2.0-only

#include "job-fast-fabric.h"

#include "job-runner.h"

#include "ns3/innet-error.h"

#include <cmath>
#include <limits>
#include <utility>

namespace ns3::innet
{

namespace
{

constexpr Picoseconds NEVER = std::numeric_limits<Picoseconds>::max();
constexpr std::size_t MOST_RECORDS = 100'000;

/// @return The nearest whole number to @p time, which must leave room in the clock's range.
Picoseconds
ToClock(double time)
{
    if (time > 4e18)
    {
        throw InputError("the jobs take more than 46 days, the longest that can be simulated");
    }
    return std::llround(time);
}

} // namespace

FastFabric::FastFabric(const std::vector<double>& rates,
                       Groups groups,
                       Footprints footprints,
                       CongestionCost congestion)
    : m_addGroup(std::move(groups)),
      m_footprints(std::move(footprints)),
      m_links(rates),
      m_watch(m_links, rates.size(), congestion.efficiency),
      m_bursts(congestion.bursts),
      m_weights(std::move(congestion.weights))
{
}

uint32_t
FastFabric::AddGroup(const JobGroup& group)
{
    m_groups.push_back({group, m_addGroup ? m_addGroup(group) : 0});
    return static_cast<uint32_t>(m_groups.size() - 1);
}

void
FastFabric::EndAt(Picoseconds time, const JobStep& step)
{
    ToClock(static_cast<double>(time));
    m_steps[time].push_back(step);
}

/// No rank can be in the next iteration while an operation of its group is open.
void
FastFabric::Join(const JobOperation& operation, uint32_t gpu, const JobStep& step)
{
    const auto [open, isNew] =
        m_open.try_emplace(uint64_t{operation.group} << 32 | operation.sequence);
    if (isNew)
    {
        if (m_free.empty())
        {
            m_free.push_back(static_cast<uint32_t>(m_meetings.size()));
            m_meetings.emplace_back();
        }
        open->second = m_free.back();
        m_free.pop_back();
    }
    const uint32_t id = open->second;
    Meeting& meeting = m_meetings[id];
    if (operation.kind == CollectiveKind::SEND && gpu == m_groups[operation.group].given.gpus[0])
    {
        meeting.sender = meeting.steps.size();
        meeting.senderJoined = m_now;
    }
    meeting.steps.push_back(step);
    if (meeting.steps.size() == m_groups[operation.group].given.gpus.size())
    {
        m_open.erase(open);
        Start(id, operation);
    }
}

void
FastFabric::Start(uint32_t id, const JobOperation& operation)
{
    static const OperationFootprint FREE;
    const uint32_t number = m_groups[operation.group].number;
    const OperationFootprint& footprint =
        m_footprints ? m_footprints(number, operation.kind, operation.bytes) : FREE;
    Meeting& meeting = m_meetings[id];
    meeting.latency = m_bursts ? footprint.spare : footprint.latency;
    meeting.record = {operation.group, operation.kind, operation.bytes, &footprint, m_now, 0};
    const double seconds = static_cast<double>(footprint.duration - meeting.latency) / SECOND;
    m_cost += footprint.cost;
    m_chunkSteps += footprint.steps;
    m_trains += footprint.trains;
    if (operation.kind == CollectiveKind::BROADCAST || operation.kind == CollectiveKind::REDUCE)
    {
        m_groups[operation.group].slack += footprint.spare;
    }
    m_watch.Start(footprint, m_now);
    meeting.strands = std::max<std::size_t>(footprint.strands.size(), 1);
    m_links.SetNow(static_cast<double>(m_now) / SECOND);
    // The shares of a send's bytes that have gone already, and that go after the sender has.
    double early = 0;
    double late = 0;
    if (footprint.lead > 0 && footprint.strands.size() == 1)
    {
        const auto getShare = [seconds](Picoseconds time, double most) {
            return std::clamp(static_cast<double>(time) / SECOND / seconds, 0.0, most);
        };
        early = getShare(std::min(m_now - meeting.senderJoined, footprint.lead), 1);
        late = getShare(footprint.lead - meeting.latency, 1 - early);
    }
    else
    {
        meeting.sender.reset();
    }
    for (const OperationFootprint::Strand& strand :
         Weigh(footprint, m_groups[operation.group].given.job).strands)
    {
        meeting.rest = strand.bytes * late;
        m_links.Start(strand.loads,
                      strand.bytes * (1 - early - late),
                      strand.bytes / seconds,
                      *this,
                      id);
    }
    if (footprint.strands.empty())
    {
        seconds > 0 ? m_links.After(seconds, *this, id) : Notify(id);
    }
}

/// Flows on a full link get equal rates, so one with fewer and heavier bytes gets more of it.
const OperationFootprint&
FastFabric::Weigh(const OperationFootprint& footprint, uint32_t job)
{
    if (m_weights.empty())
    {
        return footprint;
    }
    const auto [found, isNew] = m_weighted.try_emplace(&footprint, footprint);
    if (isNew)
    {
        for (OperationFootprint::Strand& strand : found->second.strands)
        {
            strand.bytes /= m_weights[job];
            for (LinkLoad& load : strand.loads)
            {
                load.weight *= m_weights[job];
            }
        }
    }
    return found->second;
}

void
FastFabric::Notify(uint32_t id)
{
    Meeting& meeting = m_meetings[id];
    if (meeting.sender)
    {
        const auto sender = meeting.steps.begin() + static_cast<std::ptrdiff_t>(*meeting.sender);
        m_ahead.emplace_back(*sender, meeting.record.start);
        meeting.steps.erase(sender);
        meeting.sender.reset();
        m_links.Continue(meeting.rest);
    }
    else if (meeting.strands == 1 && meeting.latency > 0)
    {
        m_links.After(static_cast<double>(std::exchange(meeting.latency, 0)) / SECOND, *this, id);
    }
    else if (--meeting.strands == 0)
    {
        m_ended.push_back(id);
    }
}

void
FastFabric::EndMeeting(uint32_t id)
{
    Record record = m_meetings[id].record;
    record.end = m_now;
    if (m_watch.End(*record.footprint, record.start, m_now) && m_congested.size() < MOST_RECORDS)
    {
        m_congested.push_back(record);
    }
    // A rank that goes on may open meetings, and so move this one.
    // NOLINTNEXTLINE(modernize-loop-convert)
    for (std::size_t i = 0; i < m_meetings[id].steps.size(); ++i)
    {
        const JobStep step = m_meetings[id].steps[i];
        step.runner->End(step, record.start, m_now);
    }
    m_meetings[id].steps.clear();
    m_free.push_back(id);
}

void
FastFabric::Run(const std::function<void()>& onProgress)
{
    for (uint64_t turn = 0;; ++turn)
    {
        for (const auto& [step, start] : std::exchange(m_ahead, {}))
        {
            step.runner->End(step, start, m_now);
        }
        while (!m_ended.empty())
        {
            const uint32_t id = m_ended.back();
            m_ended.pop_back();
            EndMeeting(id);
        }
        const double seconds = m_links.GetNext();
        const Picoseconds flow =
            seconds == FluidLinks::UNLIMITED ? NEVER : ToClock(seconds * SECOND);
        if (!m_steps.empty() && m_steps.begin()->first < flow)
        {
            const auto ending = m_steps.extract(m_steps.begin());
            m_now = ending.key();
            for (const JobStep& step : ending.mapped())
            {
                step.runner->End(step, m_now, m_now);
            }
        }
        else if (flow != NEVER)
        {
            m_now = std::max(m_now, flow);
            m_links.RunUntil(seconds);
        }
        else
        {
            return;
        }
        if (turn % 256 == 0 && onProgress)
        {
            onProgress();
        }
    }
}

const JobGroup&
FastFabric::GetGroup(uint32_t group) const
{
    return m_groups[group].given;
}

const std::vector<FastFabric::Record>&
FastFabric::GetCongested() const
{
    return m_congested;
}

DirectedLink
FastFabric::FindWorstLink() const
{
    return m_watch.FindWorst();
}

double
FastFabric::GetCost() const
{
    return m_cost;
}

double
FastFabric::GetSteps() const
{
    return m_chunkSteps;
}

double
FastFabric::GetTrains() const
{
    return m_trains;
}

Picoseconds
FastFabric::GetChainSlack(uint32_t job) const
{
    Picoseconds most = 0;
    for (const Group& group : m_groups)
    {
        most = std::max(most, group.given.job == job ? group.slack : 0);
    }
    return most;
}

} // namespace ns3::innet

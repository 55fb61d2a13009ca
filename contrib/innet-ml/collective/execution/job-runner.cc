// SPDX-License-Identifier: GPL-2.0-only

#include "job-runner.h"

#include "job-stall.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <map>
#include <numeric>
#include <set>
#include <utility>

namespace ns3::innet
{

JobRunner::JobRunner(const Job& job, uint32_t number, JobFabric& fabric)
    : m_job(job),
      m_workload(*job.workload),
      m_fabric(fabric),
      m_ranks(m_workload.ranks.size())
{
    for (const WorkloadGraph& graph : m_workload.graphs)
    {
        const auto count = static_cast<uint32_t>(graph.GetNodes().size());
        Children& children = m_children.emplace_back();
        children.starts.assign(count + 1, 0);
        for (uint32_t node = 0; node < count; ++node)
        {
            for (const uint32_t parent : graph.GetParents(node))
            {
                ++children.starts[parent];
            }
            if (graph.GetParents(node).size() == 0)
            {
                children.roots.push_back(node);
            }
        }
        std::partial_sum(children.starts.begin(), children.starts.end(), children.starts.begin());
        children.nodes.resize(children.starts.back());
        for (uint32_t node = count; node-- > 0;)
        {
            for (const uint32_t parent : graph.GetParents(node))
            {
                children.nodes[--children.starts[parent]] = node;
            }
        }
    }
    AddGroups(number);
    AddPairs(number);
}

void
JobRunner::AddGroups(uint32_t number)
{
    std::vector<std::set<uint32_t>> reducing(m_workload.graphs.size());
    for (std::size_t graph = 0; graph < reducing.size(); ++graph)
    {
        for (const WorkloadNode& node : m_workload.graphs[graph].GetNodes())
        {
            if (node.kind == NodeKind::COLLECTIVE && node.collective == CollectiveKind::ALL_REDUCE)
            {
                reducing[graph].insert(node.group);
            }
        }
    }
    std::vector<bool> allReduces(m_workload.groups.size());
    for (const WorkloadRank& rank : m_workload.ranks)
    {
        for (const uint32_t group : reducing[rank.graph])
        {
            allReduces[rank.groups[group]] = true;
        }
    }
    for (const WorkloadGroup& group : m_workload.groups)
    {
        std::vector<uint32_t> gpus = group.ranks;
        for (uint32_t& member : gpus)
        {
            member = m_job.gpus.at(member);
        }
        m_groups.push_back(m_fabric.AddGroup({number, gpus, allReduces[m_groups.size()]}));
    }
}

void
JobRunner::AddPairs(uint32_t number)
{
    std::vector<std::set<std::pair<int32_t, NodeKind>>> peers(m_workload.graphs.size());
    for (std::size_t graph = 0; graph < peers.size(); ++graph)
    {
        for (const WorkloadNode& node : m_workload.graphs[graph].GetNodes())
        {
            if (node.kind == NodeKind::SEND || node.kind == NodeKind::RECEIVE)
            {
                peers[graph].emplace(node.peer, node.kind);
            }
        }
    }
    std::map<std::vector<uint32_t>, uint32_t> groups;
    for (uint32_t rank = 0; rank < m_ranks.size(); ++rank)
    {
        for (const auto& [peer, kind] : peers[m_workload.ranks[rank].graph])
        {
            std::vector<uint32_t> gpus = {m_job.gpus.at(rank), m_job.gpus.at(rank + peer)};
            if (kind == NodeKind::RECEIVE)
            {
                std::swap(gpus[0], gpus[1]);
            }
            const auto [found, isNew] = groups.try_emplace(gpus);
            if (isNew)
            {
                found->second = m_fabric.AddGroup({number, gpus, false});
            }
            m_ranks[rank].pairs.push_back({peer, kind, found->second});
        }
    }
}

void
JobRunner::Observe(const std::vector<bool>& ranks, std::function<void(const EndedNode&)> observer)
{
    m_observer = std::move(observer);
    for (std::size_t rank = 0; rank < m_ranks.size(); ++rank)
    {
        m_ranks[rank].observed = ranks.at(rank);
    }
}

const WorkloadGraph&
JobRunner::GetGraph(uint32_t rank) const
{
    return m_workload.graphs[m_workload.ranks[rank].graph];
}

GroupKind
JobRunner::GetKind(uint32_t rank, const WorkloadNode& node) const
{
    return node.kind == NodeKind::COLLECTIVE
               ? m_workload.groups[m_workload.ranks[rank].groups[node.group]].kind
               : GroupKind::PIPELINE;
}

void
JobRunner::Start()
{
    for (uint32_t rank = 0; rank < m_ranks.size(); ++rank)
    {
        Begin(rank, m_job.start);
    }
}

void
JobRunner::Begin(uint32_t rank, Picoseconds time)
{
    Rank& state = m_ranks[rank];
    const Picoseconds lag = rank == m_job.straggler ? m_job.lag : 0;
    state.left = static_cast<uint32_t>(GetGraph(rank).GetNodes().size());
    state.ended.assign(state.left, false);
    state.account.computing += lag;
    state.accounted = time + lag;
    m_fabric.EndAt(time + lag, {this, rank, BEGIN});
}

void
JobRunner::End(const JobStep& step, Picoseconds start, Picoseconds now)
{
    const uint32_t rank = step.rank;
    Rank& state = m_ranks[rank];
    if (step.node == BEGIN)
    {
        for (const uint32_t root : m_children[m_workload.ranks[rank].graph].roots)
        {
            Launch(rank, root, now);
        }
    }
    else
    {
        Account(rank, GetGraph(rank).GetNodes()[step.node], start, now);
        m_ending.push_back(step.node);
    }
    Release(rank, now);
    for (Unit& unit : state.units)
    {
        if (!unit.busy && !unit.ready.empty())
        {
            std::pop_heap(unit.ready.begin(), unit.ready.end(), std::greater<>());
            unit.busy = true;
            Compute(rank, unit.ready.back(), now);
            unit.ready.pop_back();
        }
    }
    if (state.left == 0)
    {
        m_tallies.resize(std::max<std::size_t>(m_tallies.size(), state.iteration + 1));
        Tally& tally = m_tallies[state.iteration];
        ++tally.ranks;
        tally.end = now;
        tally.communicating += static_cast<double>(std::exchange(state.communicating, 0));
        if (++state.iteration < m_job.iterations)
        {
            Begin(rank, now);
        }
    }
}

/// Time in which a rank does not compute goes to the communication that ends first.
void
JobRunner::Account(uint32_t rank, const WorkloadNode& node, Picoseconds start, Picoseconds now)
{
    Rank& state = m_ranks[rank];
    RankAccount& account = state.account;
    const GroupKind kind = GetKind(rank, node);
    if (node.kind == NodeKind::COMPUTE)
    {
        start = now - node.duration;
        --state.computations;
        account.computing += now - std::exchange(state.accounted, now);
        if (node.unit != ComputeUnit::NONE)
        {
            state.units[static_cast<std::size_t>(node.unit)].busy = false;
        }
    }
    else
    {
        if (state.computations == 0)
        {
            if (node.kind == NodeKind::COLLECTIVE && start > state.accounted)
            {
                account.gathering += start - state.accounted;
            }
            account.exposed[static_cast<std::size_t>(kind)] +=
                now - std::max(start, std::exchange(state.accounted, now));
        }
        const Picoseconds added = now - std::max(start, std::exchange(state.communicated, now));
        state.communicating += added;
        account.communicating += added;
        account.collectiveBytes += node.kind == NodeKind::COLLECTIVE ? node.bytes : 0;
        account.sentBytes += node.kind == NodeKind::SEND ? node.bytes : 0;
    }
    if (state.observed)
    {
        m_observer({rank, node, kind, start, now});
    }
}

void
JobRunner::Release(uint32_t rank, Picoseconds now)
{
    Rank& state = m_ranks[rank];
    const WorkloadGraph& graph = GetGraph(rank);
    const Children& children = m_children[m_workload.ranks[rank].graph];
    while (!m_ending.empty())
    {
        const uint32_t index = m_ending.back();
        m_ending.pop_back();
        state.ended[index] = true;
        --state.left;
        for (uint32_t edge = children.starts[index]; edge < children.starts[index + 1]; ++edge)
        {
            // The last parent tends to end last, so the search mostly stops there.
            const WorkloadGraph::Indices parents = graph.GetParents(children.nodes[edge]);
            if (std::all_of(std::make_reverse_iterator(parents.end()),
                            std::make_reverse_iterator(parents.begin()),
                            [&state](uint32_t parent) -> bool { return state.ended[parent]; }))
            {
                Launch(rank, children.nodes[edge], now);
            }
        }
    }
}

void
JobRunner::Launch(uint32_t rank, uint32_t index, Picoseconds now)
{
    Rank& state = m_ranks[rank];
    const WorkloadNode& node = GetGraph(rank).GetNodes()[index];
    if (node.kind == NodeKind::COLLECTIVE)
    {
        const uint32_t group = m_groups[m_workload.ranks[rank].groups[node.group]];
        m_fabric.Join({group, state.iteration, node.sequence, node.collective, node.bytes},
                      m_job.gpus[rank],
                      {this, rank, index});
    }
    else if (node.kind != NodeKind::COMPUTE)
    {
        const auto pair =
            std::partition_point(state.pairs.begin(), state.pairs.end(), [&node](const Pair& p) {
                return std::pair(p.peer, p.kind) < std::pair(node.peer, node.kind);
            });
        m_fabric.Join(
            {pair->group, state.iteration, node.sequence, CollectiveKind::SEND, node.bytes},
            m_job.gpus[rank],
            {this, rank, index});
    }
    else if (node.duration == 0)
    {
        m_ending.push_back(index);
    }
    else if (node.unit == ComputeUnit::NONE)
    {
        Compute(rank, index, now);
    }
    else
    {
        std::vector<uint32_t>& ready = state.units[static_cast<std::size_t>(node.unit)].ready;
        ready.push_back(index);
        std::push_heap(ready.begin(), ready.end(), std::greater<>());
    }
}

void
JobRunner::Compute(uint32_t rank, uint32_t index, Picoseconds now)
{
    Rank& state = m_ranks[rank];
    if (state.computations++ == 0)
    {
        state.accounted = now;
    }
    m_fabric.EndAt(now + GetGraph(rank).GetNodes()[index].duration, {this, rank, index});
}

bool
JobRunner::IsDone() const
{
    return m_tallies.size() == m_job.iterations && m_tallies.back().ranks == m_ranks.size();
}

double
JobRunner::GetProgress() const
{
    const Rank& first = m_ranks.front();
    const double left = first.left / std::max(1.0, static_cast<double>(first.ended.size()));
    return std::min(1.0, (first.iteration + 1 - left) / m_job.iterations);
}

std::string
JobRunner::ExplainStall() const
{
    const auto behind =
        std::min_element(m_ranks.begin(), m_ranks.end(), [](const Rank& a, const Rank& b) {
            return a.iteration < b.iteration;
        });
    return DescribeStall(m_workload,
                         static_cast<uint32_t>(behind - m_ranks.begin()),
                         [this, behind](uint32_t rank, uint32_t node) {
                             return m_ranks[rank].iteration > behind->iteration ||
                                    m_ranks[rank].ended[node];
                         });
}

JobOutcome
JobRunner::GetOutcome() const
{
    JobOutcome outcome;
    for (const Tally& tally : m_tallies)
    {
        if (tally.ranks == m_ranks.size())
        {
            const Picoseconds time = tally.end - m_job.start - outcome.time;
            outcome.iterations.push_back({time, std::llround(tally.communicating / tally.ranks)});
            outcome.time += time;
        }
    }
    outcome.ranks.reserve(m_ranks.size());
    for (const Rank& rank : m_ranks)
    {
        outcome.ranks.push_back(rank.account);
    }
    return outcome;
}

} // namespace ns3::innet

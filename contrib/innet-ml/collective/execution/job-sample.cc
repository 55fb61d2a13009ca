// SPDX-License-Identifier: GPL-2.0-only

#include "job-sample.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace ns3::innet
{

namespace
{

using Record = FastFabric::Record;

/// DCQCN cuts its rates deeply at first, and takes about half of this to recover.
constexpr Picoseconds LEAST_CUT_SAMPLE = 10 * MILLISECOND;
constexpr int MOST_ROUNDS = 24;        ///< Of a fit.
constexpr double CLOSE_ENOUGH = 0.002; ///< As a share of each job's time.

/// @return The share of an operation that is done by @p time.
double
GetShareDone(const Record& record, Picoseconds time)
{
    return std::clamp(static_cast<double>(time - record.start) /
                          static_cast<double>(record.end - record.start),
                      0.0,
                      1.0);
}

double
GetCostUntil(const std::vector<Record>& records, Picoseconds time)
{
    double cost = 0;
    for (const Record& record : records)
    {
        cost += record.footprint->cost * GetShareDone(record, time);
    }
    return cost;
}

/// @return The latest time up to which @p records, in order of their starts, cost at most @p cost.
Picoseconds
FindTime(const std::vector<Record>& records, double cost)
{
    Picoseconds low = records.front().start;
    Picoseconds high = low;
    for (const Record& record : records)
    {
        high = std::max(high, record.end + 1);
    }
    while (high - low > 1)
    {
        const Picoseconds middle = low + (high - low) / 2;
        (GetCostUntil(records, middle) <= cost ? low : high) = middle;
    }
    return low;
}

/// Builds a job of a sample.
class SampleBuilder
{
  public:
    explicit SampleBuilder(const FastFabric& fabric)
        : m_fabric(fabric)
    {
        m_workload.names = {"first half", "second half"};
    }

    /// Adds what @p record does between two times, which count from @p origin.
    void Add(const Record& record,
             uint32_t half,
             Picoseconds from,
             Picoseconds to,
             Picoseconds origin)
    {
        const double share = GetShareDone(record, to) - GetShareDone(record, from);
        WorkloadNode node = {NodeKind::COLLECTIVE, ComputeUnit::NONE, record.kind, half};
        node.bytes = static_cast<uint64_t>(std::ceil(share * static_cast<double>(record.bytes)));
        if (node.bytes == 0)
        {
            return;
        }
        Chain& chain = GetChain(record.group);
        WorkloadNode pause = {NodeKind::COMPUTE, ComputeUnit::NONE};
        pause.duration =
            std::max<Picoseconds>(std::max(from, record.start) - origin - chain.end, 0);
        chain.end = std::min(to, record.end) - origin;
        node.sequence = chain.operations++;
        for (Member& member : chain.members)
        {
            WorkloadGraph& graph = m_workload.graphs[member.rank];
            node.group = member.group;
            member.last = {graph.Add(node, {graph.Add(pause, member.last)})};
        }
    }

    Job Finish()
    {
        m_job.workload = std::make_shared<Workload>(std::move(m_workload));
        return m_job;
    }

  private:
    /// A rank's place in a group.
    struct Member
    {
        uint32_t rank;
        uint32_t group;               ///< Among the rank's.
        std::vector<uint32_t> last{}; ///< Its latest node in the group, if any.
    };

    /// What a group has been given.
    struct Chain
    {
        std::vector<Member> members;
        uint32_t operations = 0;
        Picoseconds end = 0; ///< Of the last.
    };

    Chain& GetChain(uint32_t group)
    {
        const auto [found, isNew] = m_chains.try_emplace(group);
        if (isNew)
        {
            const auto number = static_cast<uint32_t>(m_workload.groups.size());
            WorkloadGroup& added = m_workload.groups.emplace_back();
            for (const uint32_t gpu : m_fabric.GetGroup(group).gpus)
            {
                const auto [rank, isNewRank] = m_ranks.try_emplace(gpu, m_ranks.size());
                if (isNewRank)
                {
                    m_job.gpus.push_back(gpu);
                    m_workload.graphs.emplace_back();
                    m_workload.ranks.push_back({rank->second, {}});
                }
                std::vector<uint32_t>& groups = m_workload.ranks[rank->second].groups;
                found->second.members.push_back(
                    {rank->second, static_cast<uint32_t>(groups.size())});
                groups.push_back(number);
                added.ranks.push_back(rank->second);
            }
        }
        return found->second;
    }

    const FastFabric& m_fabric;
    Job m_job;
    Workload m_workload;
    std::map<uint32_t, uint32_t> m_ranks; ///< By GPU.
    std::map<uint32_t, Chain> m_chains;   ///< By the fabric's group.
};

std::optional<CongestionSample>
TakeSample(const FastFabric& fabric, const std::vector<Record>& records, double budget)
{
    if (records.empty())
    {
        return std::nullopt;
    }
    const Picoseconds origin = records.front().start;
    const Picoseconds end = FindTime(records, budget);
    const double cost = GetCostUntil(records, end);
    double cutCost = 0;
    double allCost = 0;
    Picoseconds cutStart = end;
    for (const Record& record : records)
    {
        allCost += record.footprint->cost;
        if (record.start < end && record.end > end)
        {
            cutCost += record.footprint->cost * GetShareDone(record, end);
            cutStart = std::min(cutStart, record.start);
        }
    }
    if (cost == 0 || (cutCost > cost / 2 && end - cutStart < LEAST_CUT_SAMPLE))
    {
        return std::nullopt;
    }
    // An operation is cut at the middle only if it is long, since each has its own start and end.
    const Picoseconds middle = FindTime(records, cost / 2);
    std::map<uint32_t, SampleBuilder> builders;
    for (const Record& record : records)
    {
        const bool isLong = record.end - record.start > LEAST_CUT_SAMPLE;
        const Picoseconds border = isLong ? middle : record.start < middle ? end : origin;
        if (record.start >= end)
        {
            break;
        }
        SampleBuilder& builder =
            builders.try_emplace(fabric.GetGroup(record.group).job, fabric).first->second;
        builder.Add(record, 0, origin, border, origin);
        builder.Add(record, 1, border, end, origin);
    }
    CongestionSample sample{{}, {}, cost / allCost / 2};
    for (auto& [number, builder] : builders)
    {
        sample.jobs.push_back(builder.Finish());
        sample.numbers.push_back(number);
    }
    return sample;
}

} // namespace

std::optional<CongestionSample>
CongestionSample::Make(const FastFabric& fabric, double budget)
{
    std::vector<Record> records = fabric.GetCongested();
    std::stable_sort(records.begin(), records.end(), [](const Record& a, const Record& b) {
        return a.start < b.start;
    });
    if (std::optional<CongestionSample> sample = TakeSample(fabric, records, budget))
    {
        return sample;
    }
    const auto avoids = [worst = fabric.FindWorstLink()](const Record& record) {
        const std::vector<OperationFootprint::Push>& pushes = record.footprint->pushes;
        return std::none_of(pushes.begin(), pushes.end(), [worst](const auto& push) {
            return push.link == worst;
        });
    };
    records.erase(std::remove_if(records.begin(), records.end(), avoids), records.end());
    return TakeSample(fabric, records, budget);
}

std::vector<double>
CongestionSample::Measure(const Simulator& simulator) const
{
    std::vector<double> times(jobs.size());
    simulator([&](uint32_t number, JobRunner& runner) {
        runner.Observe(std::vector<bool>(jobs[number].gpus.size(), true),
                       [&time = times[number], first = firstWeight](const EndedNode& ended) {
                           if (ended.node.kind == NodeKind::COLLECTIVE)
                           {
                               time += (ended.node.name == 0 ? first : 1 - first) *
                                       static_cast<double>(ended.end - ended.start);
                           }
                       });
    });
    return times;
}

/// What all jobs lack together moves the efficiency, and what one lacks beyond that its weight.
/// Jobs that are alike differ only by chance, so they keep one weight.
CongestionCost
CongestionSample::Fit(const std::vector<double>& wanted,
                      const std::function<Simulator(const CongestionCost&)>& flows,
                      const std::vector<Job>& whole) const
{
    CongestionCost cost{1, std::vector<double>(jobs.size(), 1)};
    CongestionCost best = cost;
    double least = std::numeric_limits<double>::infinity();
    for (int round = 0; round < MOST_ROUNDS && least > CLOSE_ENOUGH; ++round)
    {
        const std::vector<double> times = Measure(flows(cost));
        std::map<std::pair<std::string, std::size_t>, std::pair<double, double>> sums;
        const auto getSums = [&](std::size_t job) -> std::pair<double, double>& {
            const Job& own = whole[numbers[job]];
            return sums[{own.workload->name, own.gpus.size()}];
        };
        for (std::size_t job = 0; job < jobs.size(); ++job)
        {
            getSums(job).first += times[job];
            getSums(job).second += wanted[job];
        }
        std::vector<double> errors(jobs.size());
        double mean = 0;
        double worst = 0;
        for (std::size_t job = 0; job < jobs.size(); ++job)
        {
            errors[job] = std::log(getSums(job).first / getSums(job).second);
            mean += errors[job] / static_cast<double>(jobs.size());
            worst = std::max(worst, std::abs(errors[job]));
        }
        if (worst < least)
        {
            least = worst;
            best = cost;
        }
        cost.efficiency = std::clamp(cost.efficiency * std::exp(mean), 0.05, 1.0);
        for (std::size_t job = 0; job < jobs.size(); ++job)
        {
            cost.weights[job] =
                std::clamp(cost.weights[job] * std::exp(errors[job] - mean), 0.2, 5.0);
        }
    }
    cost = {best.efficiency, std::vector<double>(whole.size(), 1)};
    for (std::size_t job = 0; job < jobs.size(); ++job)
    {
        cost.weights[numbers[job]] = best.weights[job];
    }
    return cost;
}

} // namespace ns3::innet

// SPDX-License-Identifier: GPL-2.0-only

#include "job-report.h"

#include "ns3/collective-operation.h"
#include "ns3/innet-run-record.h"

#include <algorithm>
#include <numeric>

namespace ns3::innet
{

namespace
{

constexpr uint32_t MOST_LISTED_RANKS = 64; ///< Of a job, in operations.csv.

double
ToMs(Picoseconds time)
{
    return ToMilliseconds(static_cast<double>(time));
}

/// @return The lower median.
double
FindMedian(std::vector<double> values)
{
    std::sort(values.begin(), values.end());
    return values[(values.size() - 1) / 2];
}

double
GetIterationMs(const JobOutcome& outcome)
{
    std::vector<double> times;
    times.reserve(outcome.iterations.size());
    for (const JobOutcome::Iteration& iteration : outcome.iterations)
    {
        times.push_back(ToMs(iteration.time));
    }
    return FindMedian(times);
}

/// A median over unlike jobs is no job's time, and jumps when one job overtakes another.
/// @return The job with the longest iteration, unless all are copies of one or have failed.
std::optional<uint32_t>
FindSlowest(const std::vector<Job>& jobs, const std::vector<JobRuns>& runs)
{
    const auto isCopy = [&jobs](const Job& job) { return job.workload == jobs[0].workload; };
    std::optional<uint32_t> slowest;
    if (std::all_of(jobs.begin(), jobs.end(), isCopy))
    {
        return slowest;
    }
    for (uint32_t number = 0; number < runs.size(); ++number)
    {
        if (runs[number].failure.empty() &&
            (!slowest ||
             GetIterationMs(runs[number].together) > GetIterationMs(runs[*slowest].together)))
        {
            slowest = number;
        }
    }
    return slowest;
}

/// The parts of an iteration in milliseconds, summed over ranks: see ListParts.
struct Parts
{
    std::array<double, GROUP_KINDS + 2> sums{};
    double ranks = 0;

    void Add(const JobOutcome& outcome, const RankAccount& account)
    {
        const auto iterations = static_cast<double>(outcome.iterations.size());
        Picoseconds left = outcome.time - account.computing;
        sums.front() += ToMs(account.computing) / iterations;
        for (std::size_t kind = 0; kind < GROUP_KINDS; ++kind)
        {
            sums[kind + 1] += ToMs(account.exposed[kind]) / iterations;
            left -= account.exposed[kind];
        }
        sums.back() += ToMs(left) / iterations;
        ++ranks;
    }

    void AddCells(CsvWriter& table) const
    {
        for (const double sum : sums)
        {
            ranks > 0 ? table.AddCell(sum / ranks) : table.AddCell("");
        }
    }
};

/// @return @p columns, followed by the names of the parts.
std::vector<std::string>
ListParts(std::vector<std::string> columns = {})
{
    columns.emplace_back("busy_ms");
    for (std::size_t kind = 0; kind < GROUP_KINDS; ++kind)
    {
        columns.push_back(Concat("exposed_", GetName(static_cast<GroupKind>(kind)), "_ms"));
    }
    columns.emplace_back("bubble_ms");
    return columns;
}

std::string
NameOperation(const WorkloadNode& node)
{
    return node.kind == NodeKind::COLLECTIVE ? ToString(node.collective)
           : node.kind == NodeKind::SEND     ? "send"
                                             : "receive";
}

/// @return By rank: whether it is the first to have its graph, and so the first of its stage.
std::vector<bool>
MarkFirstRanks(const Workload& workload)
{
    std::vector<bool> seen(workload.graphs.size());
    std::vector<bool> first(workload.ranks.size());
    for (uint32_t rank = 0, count = 0; rank < first.size() && count < MOST_LISTED_RANKS; ++rank)
    {
        first[rank] = !seen[workload.ranks[rank].graph];
        seen[workload.ranks[rank].graph] = true;
        count += first[rank] ? 1 : 0;
    }
    return first;
}

/// @return By rank: those of @p first, then the others, for as long as all their spans fit @p room.
std::vector<bool>
MarkDrawnRanks(const Job& job, const std::vector<bool>& first, uint64_t room)
{
    const Workload& workload = *job.workload;
    std::vector<uint32_t> order(first.size());
    std::iota(order.begin(), order.end(), 0);
    std::stable_partition(order.begin(), order.end(), [&](uint32_t rank) { return first[rank]; });
    std::vector<bool> drawn(first.size());
    uint64_t spans = 0;
    for (const uint32_t rank : order)
    {
        spans += workload.graphs[workload.ranks[rank].graph].GetNodes().size() * job.iterations;
        drawn[rank] = rank == 0 || spans <= room;
    }
    return drawn;
}

} // namespace

JobReport::JobReport(RunRecord& run, const std::vector<Job>& jobs)
    : m_run(run),
      m_jobs(jobs),
      m_heard(jobs.size())
{
}

void
JobReport::Observe(uint32_t number, JobRunner& runner)
{
    const std::vector<bool> listed = MarkFirstRanks(*m_jobs[number].workload);
    const uint64_t room = Timeline::DEFAULT_MAX_EVENTS / m_jobs.size();
    const std::vector<bool> drawn = m_run.GetTimeline() != nullptr
                                        ? MarkDrawnRanks(m_jobs[number], listed, room)
                                        : std::vector<bool>(listed.size());
    Heard& heard = m_heard[number] = {};
    heard.drawnRanks = std::count(drawn.begin(), drawn.end(), true);
    std::vector<bool> either(listed.size());
    std::transform(listed.begin(), listed.end(), drawn.begin(), either.begin(), std::logical_or());
    runner.Observe(either, [&heard, listed, drawn, room](const EndedNode& ended) {
        if (listed[ended.rank] && ended.node.kind != NodeKind::COMPUTE)
        {
            Operations& operations =
                heard.operations
                    [{ended.rank, ended.kind, NameOperation(ended.node), ended.node.bytes}];
            ++operations.count;
            operations.time += static_cast<double>(ended.end - ended.start);
            operations.longest = std::max(operations.longest, ended.end - ended.start);
        }
        if (drawn[ended.rank] && heard.nodes.size() < room)
        {
            heard.nodes.push_back(ended);
        }
    });
}

void
JobReport::Draw(uint32_t job)
{
    const Heard& heard = m_heard[job];
    const bool isCut = heard.nodes.size() == Timeline::DEFAULT_MAX_EVENTS / m_jobs.size();
    if (heard.drawnRanks < m_jobs[job].gpus.size() || isCut)
    {
        m_run.Notice(Concat("the timeline has room for ", isCut ? "the start of " : "") +
                     Concat(heard.drawnRanks, " of the ", m_jobs[job].gpus.size(), " ranks of ") +
                     Concat("job ", job, ", and takes one of each stage first"));
    }
    // A rank has as many tracks of a kind as spans overlap; each is kept with the end of its last.
    using Lane = std::pair<Timeline::Track, Picoseconds>;
    std::map<std::pair<uint32_t, std::string>, std::vector<Lane>> tracks;
    std::vector<const EndedNode*> nodes;
    nodes.reserve(heard.nodes.size());
    for (const EndedNode& ended : heard.nodes)
    {
        nodes.push_back(&ended);
    }
    std::stable_sort(nodes.begin(), nodes.end(), [](const EndedNode* a, const EndedNode* b) {
        return a->rank < b->rank;
    });
    Timeline& timeline = *m_run.GetTimeline();
    for (const EndedNode* ended : nodes)
    {
        const WorkloadNode& node = ended->node;
        std::string name = m_jobs[job].workload->names[node.name];
        std::string label = node.unit == ComputeUnit::CPU ? "CPU" : "compute";
        if (node.kind != NodeKind::COMPUTE)
        {
            name += Concat(": ", NameOperation(node), " of ", FormatBytes(node.bytes));
            label = GetName(ended->kind);
        }
        std::vector<Lane>& lanes = tracks[{ended->rank, label}];
        auto lane = std::find_if(lanes.begin(), lanes.end(), [ended](const Lane& one) {
            return one.second <= ended->start;
        });
        if (lane == lanes.end())
        {
            label += lanes.empty() ? "" : Concat(' ', lanes.size() + 1);
            const Timeline::Track track =
                timeline.AddTrack(Concat("job ", job), Concat("rank ", ended->rank, ' ', label));
            lane = lanes.emplace(lanes.end(), track, 0);
        }
        lane->second = ended->end;
        timeline.AddSpan(lane->first, name, ended->start, ended->end);
    }
}

void
JobReport::Finish(const std::vector<JobRuns>& runs, bool listsJobs)
{
    std::size_t ranks = 0;
    for (uint32_t number = 0; number < runs.size(); ++number)
    {
        ranks += m_jobs[number].gpus.size();
        if (!runs[number].failure.empty())
        {
            m_run.Fail((runs.size() > 1 ? Concat("job ", number, ": ") : "") +
                       runs[number].failure);
        }
    }
    const std::optional<uint32_t> slowest = FindSlowest(m_jobs, runs);
    if (slowest)
    {
        m_run.SetMetric("slowest_job", *slowest);
        m_run.AddFinding("Slowest job", Concat("job ", *slowest, ", ", m_jobs[*slowest].name));
    }
    ReportIterations(runs, slowest);
    ReportRanks(runs, slowest);
    m_run.SetMetric("ranks", ranks);
    if (listsJobs)
    {
        ReportJobs(runs);
    }
    CsvWriter& table = m_run.AddTable(
        "operations.csv",
        {"job", "rank", "group", "operation", "size_bytes", "count", "mean_us", "max_us"});
    for (uint32_t job = 0; job < runs.size(); ++job)
    {
        const uint64_t iterations = m_jobs[job].iterations;
        const uint64_t heard = iterations - runs[job].together.repeated;
        for (const auto& [key, operations] : m_heard[job].operations)
        {
            const auto& [rank, kind, operation, bytes] = key;
            table.AddRow(job,
                         rank,
                         GetName(kind),
                         operation,
                         bytes,
                         operations.count * iterations / heard,
                         ToMicroseconds(operations.time / static_cast<double>(operations.count)),
                         ToMicroseconds(static_cast<double>(operations.longest)));
        }
        if (m_run.GetTimeline() != nullptr)
        {
            Draw(job);
        }
    }
}

void
JobReport::ReportIterations(const std::vector<JobRuns>& runs, std::optional<uint32_t> only)
{
    CsvWriter& table = m_run.AddTable(
        "iterations.csv",
        {"job", "iteration", "iteration_ms", "communication_ms", "exposed_communication_ms"});
    std::vector<double> times;
    std::vector<double> communication;
    std::vector<double> exposed;
    std::vector<double> compute;
    for (uint32_t number = 0; number < runs.size(); ++number)
    {
        for (std::size_t i = 0; i < runs[number].together.iterations.size(); ++i)
        {
            const JobOutcome::Iteration& iteration = runs[number].together.iterations[i];
            const Picoseconds free = runs[number].free.iterations.at(i).time;
            const double time = ToMs(iteration.time);
            const double more = ToMs(iteration.time - free);
            table.AddRow(number, i, time, ToMs(iteration.communicating), more);
            if (only.value_or(number) == number)
            {
                times.push_back(time);
                communication.push_back(ToMs(iteration.communicating));
                exposed.push_back(more);
                compute.push_back(ToMs(free));
            }
        }
    }
    if (!times.empty())
    {
        const std::string unit = only ? " of the slowest job (ms)" : " (ms)";
        m_run.SetHeadline("iteration_ms", FindMedian(times), "One iteration" + unit);
        m_run.SetHeadline("exposed_communication_ms",
                          FindMedian(exposed),
                          "Exposed communication" + unit);
        m_run.SetHeadline("communication_ms",
                          FindMedian(communication),
                          "All communication" + unit);
        m_run.SetMetric("compute_ms", FindMedian(compute));
    }
}

void
JobReport::ReportRanks(const std::vector<JobRuns>& runs, std::optional<uint32_t> only)
{
    CsvWriter& table =
        m_run.AddTable("ranks.csv",
                       ListParts({"job", "rank", "gpu", "collective_bytes", "sent_bytes"}));
    Parts all;
    uint64_t collectiveBytes = 0;
    uint64_t sentBytes = 0;
    bool pipeline = false;
    for (uint32_t number = 0; number < runs.size(); ++number)
    {
        const Job& job = m_jobs[number];
        const JobOutcome& outcome = runs[number].together;
        for (uint32_t rank = 0; rank < outcome.ranks.size() && runs[number].failure.empty(); ++rank)
        {
            const RankAccount& account = outcome.ranks[rank];
            collectiveBytes = std::max(collectiveBytes, account.collectiveBytes / job.iterations);
            sentBytes = std::max(sentBytes, account.sentBytes / job.iterations);
            for (const uint64_t cell : {number, rank, job.gpus[rank]})
            {
                table.AddCell(cell);
            }
            table.AddCell(account.collectiveBytes / job.iterations);
            table.AddCell(account.sentBytes / job.iterations);
            Parts own;
            own.Add(outcome, account);
            own.AddCells(table);
            table.EndRow();
            if (only.value_or(number) == number)
            {
                all.Add(outcome, account);
                pipeline = pipeline || account.sentBytes > 0 || job.workload->stages > 1;
            }
        }
    }
    if (all.ranks == 0)
    {
        return;
    }
    const std::vector<std::string> names = ListParts();
    std::vector<std::pair<std::string, double>> breakdown;
    std::vector<std::string> exposed;
    std::vector<std::string> plotted;
    for (std::size_t part = 0; part < names.size(); ++part)
    {
        const double time = all.sums[part] / all.ranks;
        const bool communicates = part > 0 && part <= GROUP_KINDS;
        const std::string word = communicates ? GetName(static_cast<GroupKind>(part - 1))
                                 : part == 0  ? "compute"
                                              : "bubble";
        m_run.SetMetric(names[part], time);
        if (time > 0)
        {
            plotted.push_back(names[part]);
            breakdown.emplace_back(word, 1e3 * time);
            exposed.push_back(Concat(word, ' ', FormatRounded(time)));
        }
    }
    const double bubble = all.sums.back() / std::accumulate(all.sums.begin(), all.sums.end(), 0.0);
    const std::string in = only ? " in the slowest job" : "";
    pipeline ? m_run.SetHeadline("bubble_fraction", bubble, "Share of the bubble" + in)
             : m_run.SetMetric("bubble_fraction", bubble);
    m_run.SetMetric("collective_bytes", collectiveBytes);
    m_run.SetMetric("sent_bytes", sentBytes);
    if (runs.size() == 1 && !plotted.empty())
    {
        m_run.AddPlot(
            {"Where each rank's time goes (ms)", "ranks.csv", "rank", plotted, Plot::Style::STEPS});
    }
    if (!breakdown.empty())
    {
        m_run.SetBreakdown("a rank's iteration" + in, breakdown);
        m_run.AddFinding("A rank's time" + in + " (ms)", Join(exposed, ", "));
    }
}

void
JobReport::ReportJobs(const std::vector<JobRuns>& runs)
{
    std::vector<std::string> columns = ListParts({"job",
                                                  "name",
                                                  "status",
                                                  "ranks",
                                                  "start_ms",
                                                  "end_ms",
                                                  "iteration_ms",
                                                  "alone_iteration_ms",
                                                  "slowdown"});
    columns.emplace_back("message");
    CsvWriter& table = m_run.AddTable("jobs.csv", columns);
    uint32_t failed = 0;
    double worst = 0;
    for (uint32_t number = 0; number < runs.size(); ++number)
    {
        const Job& job = m_jobs[number];
        const JobRuns& own = runs[number];
        const bool ok = own.failure.empty();
        std::array<std::string, 4> figures;
        Parts parts;
        if (ok)
        {
            const double time = GetIterationMs(own.together);
            const double slowdown =
                own.alone.time > 0 ? ToMs(own.together.time) / ToMs(own.alone.time) : 1;
            figures = {Concat(ToMs(job.start + own.together.time)),
                       Concat(time),
                       Concat(GetIterationMs(own.alone)),
                       Concat(slowdown)};
            m_run.SetMetric(Concat("job", number, "_iteration_ms"), time);
            m_run.SetMetric(Concat("job", number, "_slowdown"), slowdown);
            m_run.AddFinding(Concat("Job ", number),
                             Concat(job.name, " on ", job.gpus.size(), " GPUs: ") +
                                 Concat(FormatRounded(time), " ms an iteration, ") +
                                 Concat(FormatRounded(slowdown), " times as long as alone"));
            worst = std::max(worst, slowdown);
            for (const RankAccount& account : own.together.ranks)
            {
                parts.Add(own.together, account);
            }
        }
        failed += ok ? 0 : 1;
        table.AddCell(number);
        table.AddCell(job.name);
        table.AddCell(ok ? "ok" : "failed");
        table.AddCell(job.gpus.size());
        table.AddCell(ToMs(job.start));
        for (const std::string& figure : figures)
        {
            table.AddCell(figure);
        }
        parts.AddCells(table);
        table.AddRow(own.failure);
    }
    if (failed < runs.size())
    {
        m_run.AddPlot({"An iteration of each job (ms)",
                       "jobs.csv",
                       "job",
                       {"iteration_ms", "alone_iteration_ms"},
                       Plot::Style::BARS});
        m_run.SetHeadline("slowdown_max", worst, "Worst slowdown against running alone");
    }
    m_run.SetHeadline("failed_jobs", failed, "Failed jobs");
}

} // namespace ns3::innet

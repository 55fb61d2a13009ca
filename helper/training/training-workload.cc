// SPDX-License-Identifier: GPL-2.0-only

#include "training-workload.h"

#include "ns3/innet-clock.h"
#include "ns3/innet-run-record.h"
#include "ns3/innet-unused-flags.h"
#include "ns3/net-schedule.h"
#include "ns3/training-built-in.h"
#include "ns3/training-workload-file.h"

#include <algorithm>
#include <utility>

namespace ns3::innet
{

namespace
{

/// What a worker posts when it has finished an iteration.
struct IterationEnd
{
    uint32_t job;
    uint32_t iteration;
    Picoseconds time;
};

/// @return The lower median, in milliseconds.
double
GetMedianMs(std::vector<Picoseconds> times)
{
    std::sort(times.begin(), times.end());
    return ToMilliseconds(static_cast<double>(times[(times.size() - 1) / 2]));
}

} // namespace

TrainingWorkload::TrainingWorkload(std::string model)
    : m_name(std::move(model))
{
}

void
TrainingWorkload::SetModel(const TrainingModel& model)
{
    m_model = model;
}

void
TrainingWorkload::AddFlags(Flags& flags)
{
    flags.AddInput("workload",
                   "An ASTRA-sim or SimAI file, or " + Join(ListBuiltInModels(), "|"),
                   m_name);
    flags.AddDuration("time-unit", "What 1 means in the file's time columns", m_timeUnit)
        .Range(0, SECOND);
    flags.AddBytes("bucket", "Gradients wait until they make this much together", m_bucketBytes);
}

WorkloadNeeds
TrainingWorkload::Prepare(RunRecord& run, AllReduceOptions& options)
{
    if (m_model.layers.empty())
    {
        m_model =
            WithContext("--workload", [this] { return LoadTrainingModel(m_name, m_timeUnit); });
    }
    m_schedule.emplace(m_model, m_bucketBytes);
    if (m_model.workers)
    {
        if (options.workers.value_or(*m_model.workers) != *m_model.workers)
        {
            throw InputError(Concat("--workers is ", *options.workers, ", but ", m_name, " has ") +
                             Concat("all_gpus: ", *m_model.workers, "; leave one of them out"));
        }
        options.workers = m_model.workers;
    }
    if (IsBuiltInModel(m_name))
    {
        NoticeUnused(run, {"time-unit"}, "on a built-in model");
    }
    for (const std::string& notice : m_model.notices)
    {
        run.Notice(notice);
    }
    WorkloadNeeds needs = {0, m_schedule->ideal, nullptr, true};
    for (const GradientBucket& bucket : m_schedule->buckets)
    {
        needs.elements += bucket.elements;
    }
    return needs;
}

void
TrainingWorkload::Observe(AllReduceJob& job, AllReduceObserver& observer)
{
    Progress& progress = m_jobs.emplace_back(Progress{&job});
    observer.onOperation =
        [this, &progress, next = observer.onOperation](const AllReduceResult& result) {
            // A worker can begin one AllReduce while another ends the last; that time counts once.
            const Picoseconds start = std::max(result.start, progress.busyUntil);
            progress.iterations.at(result.operation / m_schedule->buckets.size()).communication +=
                result.end - start;
            progress.busyUntil = result.end;
            if (next)
            {
                next(result);
            }
        };
}

void
TrainingWorkload::Start(AllReduceJob& job, JobStart start)
{
    Progress& progress = m_jobs.at(job.GetNumber());
    progress.start = std::move(start);
    progress.began = NowPicoseconds();
    progress.ends.assign(job.GetSettings().workers, 0);
    for (uint32_t rank = 0; rank < job.GetSettings().workers; ++rank)
    {
        BeginIteration(progress, rank, 0);
    }
}

void
TrainingWorkload::BeginIteration(Progress& progress, uint32_t rank, uint32_t iteration)
{
    progress.iterations.resize(std::max<std::size_t>(progress.iterations.size(), iteration + 1));
    const Picoseconds start = NowPicoseconds() + progress.start.getLag(rank);
    progress.ends[rank] = start + m_schedule->passes;
    for (const GradientBucket& bucket : m_schedule->buckets)
    {
        const auto done = [this, &progress, &bucket, rank, iteration](Picoseconds now) {
            Picoseconds& end = progress.ends[rank];
            end = std::max(end, now + bucket.update);
            if (&bucket == &m_schedule->buckets.back())
            {
                ScheduleAt(end, [this, &progress, rank, iteration] {
                    EndIteration(progress, rank, iteration);
                });
            }
        };
        ScheduleAt(start + bucket.ready, [&progress, &bucket, rank, done] {
            progress.job->GetWorker(rank).Submit(bucket.elements, done);
        });
    }
}

void
TrainingWorkload::EndIteration(Progress& progress, uint32_t rank, uint32_t iteration)
{
    if (progress.job->GetWorker(rank).IsHalted())
    {
        return;
    }
    m_ends.PostValue(rank, IterationEnd{progress.job->GetNumber(), iteration, NowPicoseconds()});
    if (iteration + 1 < progress.start.iterations)
    {
        BeginIteration(progress, rank, iteration + 1);
    }
}

void
TrainingWorkload::NoteEnd(std::string_view post)
{
    const auto end = Unpack<IterationEnd>(post);
    Progress& progress = m_jobs.at(end.job);
    Iteration& iteration = progress.iterations.at(end.iteration);
    iteration.end = end.time;
    if (++iteration.finished == progress.ends.size() &&
        end.iteration + 1 == progress.start.iterations)
    {
        progress.start.onFinished();
    }
}

bool
TrainingWorkload::HasWorkLeft(const AllReduceJob& job, uint32_t rank, Picoseconds since) const
{
    const Progress& progress = m_jobs.at(job.GetNumber());
    const uint64_t operations = m_schedule->buckets.size() * progress.start.iterations;
    return job.GetWorker(rank).GetOperation() < operations || progress.ends.at(rank) > since;
}

void
TrainingWorkload::Report(RunRecord& run)
{
    CsvWriter& table = run.AddTable(
        "iterations.csv",
        {"job", "iteration", "iteration_ms", "communication_ms", "exposed_communication_ms"});
    std::vector<Picoseconds> times;
    std::vector<Picoseconds> communication;
    Picoseconds compute = m_schedule->ideal;
    for (const Progress& progress : m_jobs)
    {
        for (uint32_t rank = 0; rank < progress.ends.size(); ++rank)
        {
            compute = std::max(compute, m_schedule->ideal + progress.start.getLag(rank));
        }
        std::vector<Picoseconds> own;
        Picoseconds start = progress.began;
        for (const Iteration& iteration : progress.iterations)
        {
            if (iteration.finished == progress.ends.size())
            {
                const Picoseconds time = iteration.end - std::exchange(start, iteration.end);
                table.AddRow(progress.job->GetNumber(),
                             own.size(),
                             ToMilliseconds(static_cast<double>(time)),
                             ToMilliseconds(static_cast<double>(iteration.communication)),
                             ToMilliseconds(static_cast<double>(time - compute)));
                own.push_back(time);
                communication.push_back(iteration.communication);
            }
        }
        if (m_jobs.size() > 1 && !own.empty())
        {
            run.SetMetric(Concat("job", progress.job->GetNumber(), "_iteration_ms"),
                          GetMedianMs(own));
        }
        times.insert(times.end(), own.begin(), own.end());
    }
    if (!times.empty())
    {
        run.SetHeadline("iteration_ms", GetMedianMs(times), "One iteration (ms)");
        std::for_each(times.begin(), times.end(), [compute](Picoseconds& time) {
            time -= compute;
        });
        run.SetHeadline("exposed_communication_ms",
                        GetMedianMs(times),
                        "Exposed communication (ms)");
        run.SetHeadline("communication_ms", GetMedianMs(communication), "All communication (ms)");
    }
    run.SetMetric("compute_ms", ToMilliseconds(static_cast<double>(compute)));
    run.SetMetric("gradient_bytes", m_model.GetGradientBytes());
    run.SetMetric("collective_bytes", m_model.GetGradientBytes());
    run.SetMetric("ranks", m_jobs.size() * m_jobs.front().job->GetSettings().workers);
    run.AddFinding("Workload",
                   Concat(m_model.name, ": ", m_model.layers.size(), " layers, ") +
                       FormatRounded(static_cast<double>(m_model.GetGradientBytes())) +
                       " bytes of gradient, " +
                       (IsBuiltInModel(m_name)
                            ? "times of a V100"
                            : "times in units of " + FormatDuration(m_timeUnit)));
}

} // namespace ns3::innet

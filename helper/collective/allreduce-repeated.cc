// SPDX-License-Identifier: GPL-2.0-only

#include "allreduce-repeated.h"

#include "ns3/allreduce-rank-files.h"
#include "ns3/innet-clock.h"
#include "ns3/innet-run-record.h"
#include "ns3/net-schedule.h"

#include <algorithm>
#include <unistd.h>

namespace ns3::innet
{

namespace
{

constexpr uint64_t DEFAULT_ELEMENTS = 1 << 20;
constexpr double MOST_ELEMENTS = 1e11;

} // namespace

void
RepeatedAllReduce::AddFlags(Flags& flags)
{
    flags.Add("elements", "Length of a worker's vector; auto is 1048576, or the files'", m_elements)
        .Range(1, MOST_ELEMENTS);
    flags.AddInput("input",
                   "A folder with a data-rank-N.csv for each worker; else values are generated",
                   m_input);
}

WorkloadNeeds
RepeatedAllReduce::Prepare(RunRecord& run, AllReduceOptions& options)
{
    if (m_input.empty())
    {
        m_elements = m_elements.value_or(DEFAULT_ELEMENTS);
        return {*m_elements, 0, nullptr, true};
    }
    if (options.fidelity == AllReduceOptions::Fidelity::FAST)
    {
        throw InputError("--input needs --fidelity=packet, since every sum is to be written");
    }
    auto vectors = WithContext("--input", [&] {
        return ReadRankFiles(m_input, options.type, options.workers);
    });
    if (m_elements && *m_elements != vectors.at(0).size())
    {
        throw InputError(Concat("--elements is ", *m_elements, ", but the files of --input hold ") +
                         Concat(vectors.at(0).size(), " each"));
    }
    const std::string next = Concat("data-rank-", vectors.size(), ".csv");
    if (access(Concat(m_input, '/', next).c_str(), F_OK) == 0)
    {
        run.Notice(Concat("--workers=", vectors.size(), " leaves ", next, " unread"));
    }
    options.workers = static_cast<uint32_t>(vectors.size());
    m_elements = vectors.at(0).size();
    return {*m_elements, 0, std::make_shared<StoredTensors>(std::move(vectors)), true};
}

void
RepeatedAllReduce::Observe(AllReduceJob& job, AllReduceObserver& observer)
{
    Progress& progress = m_jobs.emplace_back(Progress{&job});
    observer.onOperation = [this, &progress, next = observer.onOperation](const auto& result) {
        if (next)
        {
            next(result);
        }
        ++progress.finished == progress.start.iterations ? progress.start.onFinished()
                                                         : BeginIteration(progress);
    };
    if (!m_input.empty())
    {
        progress.sums.assign(job.GetSettings().workers, std::vector<uint32_t>(*m_elements));
        observer.onResult = [&progress](const TensorSpan& span, const uint32_t* words) {
            std::copy_n(words, span.count, &progress.sums[span.rank][span.first]);
        };
    }
}

void
RepeatedAllReduce::Start(AllReduceJob& job, JobStart start)
{
    Progress& progress = m_jobs.at(job.GetNumber());
    progress.start = std::move(start);
    BeginIteration(progress);
}

void
RepeatedAllReduce::BeginIteration(Progress& progress)
{
    const uint32_t workers = progress.job->GetSettings().workers;
    for (uint32_t rank = 0; rank < workers; ++rank)
    {
        ScheduleAt(NowPicoseconds() + progress.start.getLag(rank),
                   [this, &progress, rank] { progress.job->GetWorker(rank).Submit(*m_elements); });
    }
}

bool
RepeatedAllReduce::HasWorkLeft(const AllReduceJob& job,
                               uint32_t rank,
                               Picoseconds /* since */) const
{
    return job.GetWorker(rank).GetOperation() < m_jobs.at(job.GetNumber()).start.iterations;
}

void
RepeatedAllReduce::Report(RunRecord& run)
{
    for (const Progress& progress : m_jobs)
    {
        const AllReduceJob& job = *progress.job;
        const std::string prefix = job.GetNumber() == 0 ? "" : Concat("job-", job.GetNumber(), '-');
        for (std::size_t rank = 0; rank < progress.sums.size() && job.GetFailure().empty(); ++rank)
        {
            WriteRankFile(run.GetPath(Concat(prefix, "result-rank-", rank, ".csv")),
                          job.GetSettings().type,
                          Processes::SumEach(progress.sums[rank]));
        }
    }
}

} // namespace ns3::innet

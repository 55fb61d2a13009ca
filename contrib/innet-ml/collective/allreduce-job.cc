// SPDX-License-Identifier: GPL-2.0-only

#include "allreduce-job.h"

#include "allreduce-rank-files.h"
#include "allreduce-words.h"

#include "ns3/innet-clock.h"
#include "ns3/innet-error.h"
#include "ns3/innet-integer.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace ns3::innet
{

namespace
{

constexpr uint64_t PROGRESS_STEP = 1 << 20;   ///< Elements between calls of onProgress.
constexpr uint64_t ROUNDS_IN_EPOCH = 16;      ///< Of each slot, in fast mode.
constexpr uint64_t FEWEST_IN_EPOCH = 1024;    ///< Chunks.
constexpr double LONGEST_SKIP = 1e6 * SECOND; ///< A picosecond clock ends after 9e6 seconds.
constexpr double FEWEST_LOSSES = 100;         ///< In a sample that can speak for the whole vector.
constexpr double NEGLIGIBLE = 0.005;          ///< Of an AllReduce's time.
constexpr double IN_STEP = 0.02; ///< By which the times that jobs skip together may differ.
constexpr uint32_t INFINITY_BITS = 0x7f800000;
constexpr Picoseconds NOT_ENDED = -1; ///< As the end, in the post of a worker that begins.

INNET_ALLREDUCE_VECTORISED bool
AreFinite(const uint32_t* words, uint32_t count)
{
    uint32_t largest = 0;
    for (std::size_t i = 0; i < count; ++i)
    {
        largest = std::max(largest, words[i] & INFINITY_BITS);
    }
    return largest != INFINITY_BITS;
}

/// @return Chunks in an epoch: whole windows, since results come in the same pattern with each.
uint64_t
ChooseEpoch(uint64_t slots, uint64_t window)
{
    const uint64_t least = std::max(ROUNDS_IN_EPOCH * slots, FEWEST_IN_EPOCH);
    return std::max<uint64_t>(2, least / window) * window;
}

/// @return About how long the unluckiest slot waits for timeouts, as the greatest of Poisson
/// counts.
double
EstimateStall(const AllReduceSettings& settings, uint64_t chunks)
{
    const double losses = settings.lossesPerChunk * static_cast<double>(chunks);
    const double each = losses / settings.slots;
    const double most = 1 + each + std::sqrt(2 * each * std::log(settings.slots));
    return std::min(losses, most) * static_cast<double>(settings.timeout);
}

const AllReduceSettings&
Validated(const AllReduceSettings& settings)
{
    if (settings.workers == 0 || settings.slots == 0 || settings.timeout <= 0 ||
        settings.chunk == 0 || settings.chunk > MAX_CHUNK)
    {
        throw InputError(Concat("a job needs a worker, a slot, a timeout, and a chunk of 1 to ",
                                MAX_CHUNK,
                                " elements"));
    }
    return settings;
}

} // namespace

AllReduceCounters&
AllReduceCounters::operator+=(const AllReduceCounters& other)
{
    retransmissions += other.retransmissions;
    skippedElements += other.skippedElements;
    timedPackets += other.timedPackets;
    wire += other.wire;
    queueing += other.queueing;
    compute += other.compute;
    return *this;
}

AllReduceJob::AllReduceJob(uint8_t number,
                           const AllReduceSettings& settings,
                           std::shared_ptr<const TensorSource> source,
                           const FloatTolerance& tolerance,
                           uint64_t chunksInFlight)
    : m_number(number),
      m_settings(Validated(settings)),
      m_source(std::move(source)),
      m_chunksInFlight(chunksInFlight),
      m_rate(ChooseEpoch(settings.slots, chunksInFlight) * settings.workers),
      m_checker(settings, *m_source, tolerance, chunksInFlight)
{
}

void
AllReduceJob::AddWorker(const Ptr<AllReduceWorker>& worker,
                        std::shared_ptr<AllReduceTransport> transport,
                        const UdpAddress& address)
{
    transport->SetReceiver(m_number, PeekPointer(worker));
    m_ranks[transport->GetSourceOf(address)] = static_cast<uint32_t>(m_workers.size());
    worker->m_job = this;
    worker->m_transport = std::move(transport);
    worker->m_settings = m_settings;
    worker->m_rank = static_cast<uint32_t>(m_workers.size());
    m_workers.push_back(worker);
    m_addresses.push_back(address);
}

void
AllReduceJob::ShareLinksWith(AllReduceJob& other)
{
    m_others.push_back(&other);
}

void
AllReduceJob::SetObserver(AllReduceObserver observer)
{
    m_observer = std::move(observer);
    if (m_observer.throughput != nullptr)
    {
        m_observer.throughput->SetDivisor(m_settings.workers);
    }
}

void
AllReduceJob::Spread(const std::function<bool(uint32_t)>& isLocal)
{
    for (const auto& worker : m_workers)
    {
        worker->m_isRemote = !isLocal(worker->m_rank);
    }
    m_failures.emplace([this](std::string_view reason) { NoteFailure(std::string(reason)); });
    m_steps.emplace([this](std::string_view bytes) {
        const auto own = Unpack<AllReduceResult>(bytes);
        if (m_failure.empty())
        {
            own.end == NOT_ENDED ? NoteEntry(own) : NoteExit(own);
        }
    });
}

void
AllReduceJob::Collect()
{
    m_steps.reset();
    m_failures.reset();
    m_counters = Processes::Sum(m_counters);
    AllReduceFindings& found = m_checker.found;
    found = {Processes::Sum(found.checked),
             Processes::Sum(found.wrong),
             Processes::Sum(found.overflowed),
             Processes::First(found.firstFault),
             Processes::First(found.firstOverflow)};
}

void
AllReduceJob::Kill(uint32_t rank)
{
    GetWorker(rank).Halt();
    m_death = Concat("worker ", rank, " died at ", FormatDuration(NowPicoseconds()));
    if (std::all_of(m_workers.begin(), m_workers.end(), std::mem_fn(&AllReduceWorker::IsHalted)))
    {
        Fail("no worker is left");
    }
}

void
AllReduceJob::Fail(const std::string& reason)
{
    m_failures ? m_failures->Post(0, reason) : NoteFailure(reason);
}

void
AllReduceJob::NoteFailure(const std::string& reason)
{
    if (!m_failure.empty())
    {
        return;
    }
    m_failure = m_death.empty() ? reason : m_death + ", and " + reason;
    for (const auto& worker : m_workers)
    {
        worker->Halt();
        worker->m_failureTrace(m_failure);
    }
    if (m_observer.onFailure)
    {
        m_observer.onFailure();
    }
}

AllReduceJob::Operation&
AllReduceJob::GetOperation(uint64_t operation)
{
    return m_operations.at(operation - m_operations.front().result.operation);
}

uint64_t
AllReduceJob::Enter(const AllReduceWorker& worker, Picoseconds now)
{
    const AllReduceResult own{worker.m_operation, worker.m_elements, now, NOT_ENDED};
    if (m_steps)
    {
        m_steps->PostValue(2 * own.operation, own);
        return DivideUp(own.elements, m_settings.chunk);
    }
    NoteEntry(own);
    return GetOperation(own.operation).chunks;
}

void
AllReduceJob::NoteEntry(const AllReduceResult& own)
{
    if (m_operations.empty() || m_operations.back().result.operation < own.operation)
    {
        m_rate.Restart();
        m_operations.push_back({own, DivideUp(own.elements, m_settings.chunk)});
    }
    if (GetOperation(own.operation).result.elements != own.elements)
    {
        NoteFailure(Concat("the workers disagree on the length of AllReduce ", own.operation));
    }
}

void
AllReduceJob::Leave(uint32_t rank, const AllReduceResult& own)
{
    if (m_observer.onWorker)
    {
        m_observer.onWorker(rank, own);
    }
    m_steps ? m_steps->PostValue(2 * own.operation + 1, own) : NoteExit(own);
}

void
AllReduceJob::NoteExit(const AllReduceResult& own)
{
    const Picoseconds now = own.end;
    Operation& operation = GetOperation(own.operation);
    if (++operation.finished < m_settings.workers)
    {
        return;
    }
    operation.result.end = now;
    const AllReduceResult result = operation.result;
    m_counters.skippedElements += operation.skipped;
    if (m_observer.throughput != nullptr && operation.skipped > 0)
    {
        const auto skipped = static_cast<double>(operation.skipped) * m_settings.workers;
        m_observer.throughput->AddEvenly(now - operation.skippedTime, now, skipped);
    }
    m_unreported += operation.skipped * m_settings.workers;
    m_operations.pop_front();
    if (m_observer.onOperation)
    {
        m_observer.onOperation(result);
    }
}

void
AllReduceJob::Read(const TensorSpan& span, uint32_t* words)
{
    m_source->Read(span, words);
    if (m_settings.type == ElementType::FLOAT32 && !AreFinite(words, span.count))
    {
        const uint32_t* bad = std::find_if(words, words + span.count, [](const uint32_t& word) {
            return !AreFinite(&word, 1);
        });
        Fail(Concat("element ", span.first + (bad - words), " of worker ", span.rank, " is ") +
             FormatElement(m_settings.type, *bad) + ", which cannot be summed");
        std::fill_n(words, span.count, 0);
    }
    if (m_settings.fast)
    {
        Operation& operation = GetOperation(span.operation);
        operation.readUpTo = std::max(operation.readUpTo, span.first + span.count);
    }
}

void
AllReduceJob::Write(const TensorSpan& span, uint64_t chunk, const uint32_t* words, Picoseconds now)
{
    m_checker.Check(span, chunk, words);
    if (m_observer.throughput != nullptr)
    {
        m_observer.throughput->Add(now, span.count);
    }
    if (m_observer.onResult)
    {
        m_observer.onResult(span, words);
    }
    m_unreported += span.count;
    if (m_unreported >= PROGRESS_STEP && m_observer.onProgress)
    {
        m_observer.onProgress(std::exchange(m_unreported, 0) / m_settings.workers);
    }
    if (m_settings.fast)
    {
        CountForSkip(span.operation, now);
    }
}

[[gnu::noinline]] void
AllReduceJob::CountForSkip(uint64_t operation, Picoseconds now)
{
    if (operation == m_operations.back().result.operation)
    {
        if (!IsInStep(operation))
        {
            m_rate.Restart();
        }
        else if (m_rate.Count(now))
        {
            SkipAhead(now);
        }
    }
}

/// A rate holds only while the same jobs send.
bool
AllReduceJob::IsInStep(uint64_t operation) const
{
    return std::all_of(m_others.begin(), m_others.end(), [operation](const AllReduceJob* other) {
        return !other->m_operations.empty() && other->m_death.empty() && other->m_failure.empty() &&
               other->m_operations.back().result.operation == operation &&
               other->m_operations.back().skipped == 0;
    });
}

/// A job that skipped alone would leave the links to the others. So all do, for about as long.
void
AllReduceJob::SkipAhead(Picoseconds now)
{
    std::vector<AllReduceJob*> jobs = m_others;
    jobs.push_back(this);
    if (!std::all_of(jobs.begin(), jobs.end(), [](auto* job) { return job->m_rate.IsSteady(); }))
    {
        return; // The last to be steady comes here again.
    }
    std::vector<Cut> cuts;
    for (const AllReduceJob* job : jobs)
    {
        const std::optional<Cut> cut = job->PlanCut();
        if (!cut)
        {
            return;
        }
        if (cut->longestTail > NEGLIGIBLE * cut->time ||
            (!cuts.empty() && std::abs(cut->time / cuts[0].time - 1) > IN_STEP))
        {
            m_rate.Continue();
            return;
        }
        cuts.push_back(*cut);
    }
    for (std::size_t i = 0; i < jobs.size(); ++i)
    {
        jobs[i]->MakeCut(cuts[i], now);
    }
}

std::optional<AllReduceJob::Cut>
AllReduceJob::PlanCut() const
{
    // The vector is cut a window past what any worker has read, so its real end is simulated.
    const Operation& operation = m_operations.back();
    const uint64_t chunks = operation.readUpTo / m_settings.chunk + m_chunksInFlight + 1;
    if (chunks >= operation.chunks)
    {
        return std::nullopt;
    }
    const double results = static_cast<double>(operation.chunks - chunks) * m_settings.workers;
    Cut cut{chunks, results * m_rate.GetInterval()};
    const double losses = m_settings.lossesPerChunk * static_cast<double>(chunks);
    if (losses > 0 && losses < FEWEST_LOSSES)
    {
        cut.longestTail = EstimateStall(m_settings, operation.chunks);
    }
    return cut;
}

void
AllReduceJob::MakeCut(const Cut& cut, Picoseconds now)
{
    if (cut.time > LONGEST_SKIP)
    {
        Fail("the AllReduce would take longer than the simulator's clock can count");
        return;
    }
    Operation& operation = m_operations.back();
    const uint64_t chunks = cut.chunks;
    operation.longestTail = cut.longestTail;
    operation.skippedTime = static_cast<Picoseconds>(cut.time);
    operation.skipped = operation.result.elements - chunks * m_settings.chunk;
    operation.chunks = chunks;
    uint64_t left = chunks * m_settings.workers;
    for (const auto& worker : m_workers)
    {
        if (worker->m_operation == operation.result.operation)
        {
            worker->m_chunks = chunks;
            left -= worker->m_busy ? worker->m_written : 0;
        }
    }
    operation.evenEnd = static_cast<double>(now) + static_cast<double>(left) * m_rate.GetInterval();
}

Picoseconds
AllReduceJob::GetSkippedTime(uint64_t number, Picoseconds now)
{
    if (!m_settings.fast)
    {
        return 0;
    }
    Operation& operation = GetOperation(number);
    if (const auto evenEnd = std::exchange(operation.evenEnd, std::nullopt))
    {
        // Under loss the slots drift apart like random walks, and the end waits for the slowest.
        // That tail grows with the square root of the vector's length.
        const auto whole = static_cast<double>(operation.result.elements);
        const double growth = std::sqrt(whole / (whole - static_cast<double>(operation.skipped)));
        const double tail = std::max(0.0, static_cast<double>(now) - *evenEnd);
        operation.skippedTime += static_cast<Picoseconds>(
            std::min(tail * (growth - 1), operation.longestTail.value_or(LONGEST_SKIP)));
    }
    return operation.skippedTime;
}

void
AllReduceJob::RecordPacket(uint64_t id, Picoseconds start, Picoseconds end, const FrameTimes& times)
{
    const Picoseconds latency = end - start;
    if (times.until != FrameTimes::NOT_STARTED)
    {
        // A result may ride on the frame of a worker that sent earlier, so the parts are capped.
        const Picoseconds wire = std::min(times.wire, latency);
        const Picoseconds compute = std::min(times.compute, latency - wire);
        ++m_counters.timedPackets;
        m_counters.wire += static_cast<double>(wire);
        m_counters.compute += static_cast<double>(compute);
        m_counters.queueing += static_cast<double>(latency - wire - compute);
    }
    if (m_observer.packets != nullptr)
    {
        m_observer.packets->Add(id, start, end);
    }
}

bool
AllReduceJob::IsSkipping() const
{
    const auto isBusy = [](const Ptr<AllReduceWorker>& worker) {
        return worker->m_busy && worker->m_written < worker->m_chunks;
    };
    // After a death the skipped AllReduce never ends, so the wait for it is a stall.
    return m_death.empty() && !m_operations.empty() && m_operations.front().skipped > 0 &&
           std::none_of(m_workers.begin(), m_workers.end(), isBusy);
}

uint8_t
AllReduceJob::GetNumber() const
{
    return m_number;
}

const AllReduceSettings&
AllReduceJob::GetSettings() const
{
    return m_settings;
}

const AllReduceCounters&
AllReduceJob::GetCounters() const
{
    return m_counters;
}

const AllReduceFindings&
AllReduceJob::GetFindings() const
{
    return m_checker.found;
}

const std::string&
AllReduceJob::GetFailure() const
{
    return m_failure;
}

AllReduceWorker&
AllReduceJob::GetWorker(uint32_t rank) const
{
    return *m_workers.at(rank);
}

const UdpAddress&
AllReduceJob::GetAddress(uint32_t rank) const
{
    return m_addresses.at(rank);
}

std::optional<uint32_t>
AllReduceJob::FindRank(uint64_t source) const
{
    const auto found = m_ranks.find(source);
    return found == m_ranks.end() ? std::nullopt : std::optional(found->second);
}

} // namespace ns3::innet

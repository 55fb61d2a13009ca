// SPDX-License-Identifier: GPL-2.0-only

#include "allreduce-worker.h"

#include "allreduce-job.h"
#include "allreduce-words.h"

#include "ns3/innet-error.h"
#include "ns3/innet-integer.h"
#include "ns3/innet-text.h"
#include "ns3/net-schedule.h"
#include "ns3/node.h"

#include <algorithm>
#include <utility>

namespace ns3::innet
{

NS_OBJECT_ENSURE_REGISTERED(AllReduceWorker);

namespace
{

[[gnu::noinline]] void
FailOutOfTurn(AllReduceJob& job, uint32_t rank, uint64_t chunk)
{
    job.Fail(Concat("worker ", rank, " gave a result for chunk ", chunk, " out of turn"));
}

} // namespace

TypeId
AllReduceWorker::GetTypeId()
{
    static const TypeId type =
        TypeId("ns3::innet::AllReduceWorker")
            .SetParent<Application>()
            .SetGroupName("InnetMl")
            .AddTraceSource("Started",
                            "The worker has begun an AllReduce.",
                            MakeTraceSourceAccessor(&AllReduceWorker::m_startedTrace),
                            "ns3::innet::AllReduceWorker::OperationCallback")
            .AddTraceSource("Completed",
                            "It has the whole result.",
                            MakeTraceSourceAccessor(&AllReduceWorker::m_completedTrace),
                            "ns3::innet::AllReduceWorker::OperationCallback")
            .AddTraceSource("Tx",
                            "It sends a packet for the first time.",
                            MakeTraceSourceAccessor(&AllReduceWorker::m_txTrace),
                            "ns3::innet::AllReduceWorker::ChunkCallback")
            .AddTraceSource("Resend",
                            "It sends a packet again.",
                            MakeTraceSourceAccessor(&AllReduceWorker::m_resendTrace),
                            "ns3::innet::AllReduceWorker::ChunkCallback")
            .AddTraceSource("Result",
                            "It has the sums of a chunk.",
                            MakeTraceSourceAccessor(&AllReduceWorker::m_resultTrace),
                            "ns3::innet::AllReduceWorker::ChunkCallback")
            .AddTraceSource("Failure",
                            "Its job has failed.",
                            MakeTraceSourceAccessor(&AllReduceWorker::m_failureTrace),
                            "ns3::innet::AllReduceWorker::FailureCallback");
    return type;
}

void
AllReduceWorker::Submit(uint64_t elements, Done done)
{
    if (elements == 0)
    {
        throw InputError("an AllReduce needs at least one element");
    }
    if (m_isRemote)
    {
        return;
    }
    m_requests.push_back({elements, std::move(done)});
    const Picoseconds now = NowPicoseconds();
    ScheduleAtNode(GetNode() ? GetNode()->GetId() : Simulator::GetContext(), now, [this, now] {
        BeginNext(now);
    });
}

void
AllReduceWorker::Stream(AllReduceStream& stream, uint64_t elements, ElementType type)
{
    m_requests.push_back({elements, {}, &stream, type, 0});
}

void
AllReduceWorker::Offer(uint64_t elements)
{
    Request& request = m_requests.back();
    request.ready = elements < request.elements ? elements / m_settings.chunk : UINT64_MAX;
    if (!m_busy)
    {
        BeginNext(NowPicoseconds());
    }
    else if (m_requests.size() == 1 && !m_halted)
    {
        m_ready = request.ready;
        Resume(NowPicoseconds());
    }
}

void
AllReduceWorker::BeginNext(Picoseconds now)
{
    if (m_busy || m_halted || m_requests.empty() ||
        (m_requests.front().ready != UINT64_MAX && !CanWait()))
    {
        return;
    }
    m_busy = true;
    m_ready = m_requests.front().ready;
    m_stream = m_requests.front().stream;
    m_settings.type = m_stream ? m_requests.front().type : m_job->GetSettings().type;
    m_elements = m_requests.front().elements;
    m_canReadLate = !m_requests.front().stream && !m_settings.fast && m_job->m_source->IsEndless();
    m_began = now;
    m_written = 0;
    m_writtenSum = 0;
    m_startedTrace(m_operation, m_elements, FromPicoseconds(now));
    m_chunks = m_stream ? DivideUp(m_elements, m_settings.chunk) : m_job->Enter(*this, now);
    if (!m_halted)
    {
        Begin(now);
    }
}

void
AllReduceWorker::Finish(Picoseconds now)
{
    if (m_halted)
    {
        return;
    }
    const Done done = std::move(m_requests.front().done);
    m_requests.pop_front();
    m_busy = false;
    m_completedTrace(m_operation, m_elements, FromPicoseconds(now));
    const AllReduceResult own = {m_operation++, m_elements, m_began, now};
    if (std::exchange(m_stream, nullptr) == nullptr)
    {
        m_job->Leave(m_rank, own);
    }
    if (done)
    {
        done(now);
    }
    BeginNext(now);
}

void
AllReduceWorker::ReadChunk(uint64_t chunk, uint32_t* words)
{
    const uint64_t first = chunk * m_settings.chunk;
    m_canReadLate&& first + m_settings.chunk <= m_elements
        ? m_job->m_source->Read({m_rank, m_operation, first, m_settings.chunk}, words)
        : ReadAnyChunk(chunk, words);
}

[[gnu::noinline]] void
AllReduceWorker::ReadAnyChunk(uint64_t chunk, uint32_t* words)
{
    const uint64_t first = std::min(chunk * m_settings.chunk, m_elements);
    const auto count =
        static_cast<uint32_t>(std::min<uint64_t>(m_settings.chunk, m_elements - first));
    std::fill(words + count, words + m_settings.chunk, 0);
    const TensorSpan span{m_rank, m_operation, first, count};
    m_canReadLate ? m_job->m_source->Read(span, words)
    : m_stream    ? m_stream->Read(first, count, words)
                  : m_job->Read(span, words);
}

[[gnu::flatten]] void
AllReduceWorker::WriteChunk(uint64_t chunk, const uint32_t* words, Picoseconds now)
{
    if (chunk >= m_chunks || m_written == m_chunks)
    {
        return FailOutOfTurn(*m_job, m_rank, chunk);
    }
    const uint64_t first = chunk * m_settings.chunk;
    const auto count =
        static_cast<uint32_t>(std::min<uint64_t>(m_settings.chunk, m_elements - first));
    m_stream ? m_stream->Write(first, count, words, now)
             : m_job->Write({m_rank, m_operation, first, count}, chunk, words, now);
    if (!m_resultTrace.IsEmpty())
    {
        TraceResult(chunk, now);
    }
    m_writtenSum += chunk;
    if (++m_written == m_chunks)
    {
        EndResult(now);
    }
}

[[gnu::noinline]] void
AllReduceWorker::EndResult(Picoseconds now)
{
    if (2 * m_writtenSum != m_chunks * (m_chunks - 1))
    {
        m_job->Fail(Concat("worker ", m_rank, " gave one chunk twice and left another out"));
        return;
    }
    const Picoseconds end = now + (m_stream ? 0 : m_job->GetSkippedTime(m_operation, now));
    ScheduleAt(end, [this, end] { Finish(end); });
}

[[gnu::noinline]] void
AllReduceWorker::TraceResult(uint64_t chunk, Picoseconds now)
{
    m_resultTrace(static_cast<int64_t>(chunk), FromPicoseconds(now));
}

void
AllReduceWorker::TraceSent(int64_t chunk, bool again, Picoseconds now)
{
    m_job->m_counters.retransmissions += again ? 1 : 0;
    (again ? m_resendTrace : m_txTrace)(chunk, FromPicoseconds(now));
}

void
AllReduceWorker::AddChunk(const uint32_t* words, uint32_t* sums) const
{
    const auto add = m_settings.type == ElementType::FLOAT32 ? AddFloats : AddIntegers;
    add(words, m_settings.chunk, sums);
}

void
AllReduceWorker::ScheduleWake(Picoseconds time)
{
    if (m_halted)
    {
        return;
    }
    Simulator::Remove(m_wake);
    m_wakeTime = time;
    m_wake = ScheduleAt(time, [this] { Wake(std::exchange(m_wakeTime, INT64_MAX)); });
}

void
AllReduceWorker::Halt()
{
    m_halted = true;
    m_wake.Cancel();
    m_transport->SetReceiver(m_job->GetNumber(), nullptr);
}

uint64_t
AllReduceWorker::GetOperation() const
{
    return m_operation;
}

void
AllReduceWorker::DoDispose()
{
    m_wake.Cancel();
    m_requests.clear();
    if (m_transport)
    {
        std::exchange(m_transport, nullptr)->CallInPromises();
    }
    Application::DoDispose();
}

} // namespace ns3::innet

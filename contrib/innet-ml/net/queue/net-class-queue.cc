// SPDX-License-Identifier: GPL-2.0-only

#include "net-class-queue.h"

#include "net-buffer-accounts.h"
#include "net-queue-history.h"

#include "ns3/innet-footprint.h"
#include "ns3/net-schedule.h"

namespace ns3::innet
{

ClassCounters&
ClassCounters::operator+=(const ClassCounters& other)
{
    pausesSent += other.pausesSent;
    marks += other.marks;
    pausedTime += other.pausedTime;
    peakBytes = std::max(peakBytes, other.peakBytes);
    return *this;
}

ClassQueue::Service
ClassQueue::ServiceOf(const ClassWeights& weights, uint32_t id)
{
    return id < weights.size() && weights[id] > 0 ? Service{0, weights[id]} : Service{id + 1, 1};
}

ClassQueue::~ClassQueue()
{
    SetAccounts(nullptr);
}

[[gnu::always_inline]] inline void
ClassQueue::NoteFootprint() const
{
    if (Footprint::IsRecording())
    {
        Footprint::Note(this, sizeof(ClassQueue) + sizeof(void*)); // with a subclass's first
        Footprint::NoteElements(m_queues);
    }
}

void
ClassQueue::SetRate(uint64_t rate)
{
    m_rate = rate;
    m_serializer = rate > 0 ? Serializer(rate) : Serializer();
}

void
ClassQueue::SetNode(uint32_t node)
{
    m_node = node;
}

void
ClassQueue::SetLimit(uint32_t limit, bool inBytes)
{
    m_limit = limit;
    m_inBytes = inBytes;
}

void
ClassQueue::SetAccounts(std::shared_ptr<BufferAccounts> accounts)
{
    if (m_accounts)
    {
        m_accounts->Forget(*this);
    }
    m_accounts = std::move(accounts);
}

void
ClassQueue::SetLead(Picoseconds lead)
{
    m_lead = lead;
}

void
ClassQueue::SetWeights(const ClassWeights& weights)
{
    for (uint32_t id = 0; id < TRAFFIC_CLASSES; ++id)
    {
        if (weights[id] > 0 || FindQueue(id) != nullptr)
        {
            SetService(id, ServiceOf(weights, id));
        }
    }
}

void
ClassQueue::SetService(uint32_t id, const Service& service)
{
    Queue& queue = GetQueue(id);
    if (queue.service.level != service.level)
    {
        queue.turn = queue.lastTurn = 0; // each level counts its own turns
    }
    queue.service = service;
    m_shares = m_shares || service.level != id + 1;
}

void
ClassQueue::SetMarking(const EcnProfile& profile, std::function<double()> draw)
{
    const double scale =
        profile.rate > 0 ? static_cast<double>(m_rate) / static_cast<double>(profile.rate) : 1;
    m_unmarkedBytes = static_cast<uint64_t>(static_cast<double>(profile.minBytes) * scale);
    m_marking = std::make_unique<Marking>(
        Marking{static_cast<uint64_t>(static_cast<double>(profile.maxBytes) * scale),
                profile.probability,
                std::move(draw)});
}

void
ClassQueue::SetHistory(std::shared_ptr<QueueHistory> history)
{
    m_history = std::move(history);
}

void
ClassQueue::Close()
{
    Cancel();
    SetAccounts(nullptr);
    m_queues.clear();
    m_frames = 0;
    m_bytes = 0;
    m_source = nullptr;
    m_serving = true; // so that nothing starts
}

void
ClassQueue::SetSource(FrameSource* source)
{
    m_source = source;
    for (Queue& queue : m_queues)
    {
        queue.sourceDue = NEVER;
    }
}

void
ClassQueue::Wake(uint32_t priority, Picoseconds instant)
{
    const Picoseconds clock = Clock();
    Queue& queue = GetQueue(priority);
    if (m_source != nullptr && std::max(instant, clock) < queue.sourceDue)
    {
        queue.sourceDue = std::max(instant, clock);
        Serve(clock);
    }
}

void
ClassQueue::CatchUp(Picoseconds instant)
{
    if (m_freeAt <= instant && std::min(m_wakeAt, m_timerAt) <= instant)
    {
        Serve(std::min(instant, Clock()));
    }
}

std::optional<LinkDrop>
ClassQueue::Offer(Entry& entry, uint32_t id)
{
    const Picoseconds instant = entry.enqueued;
    CatchUp(instant);
    Queue& queue = GetQueue(id);
    NoteFootprint();
    if (queue.entries.Size() >= queue.service.depth)
    {
        return LinkDrop::QUEUE;
    }
    if (std::max({m_freeAt, queue.nextDue, PausedUntil(entry.priority)}) <= instant &&
        queue.entries.Size() == 0 && !m_serving && m_news == 0 && instant <= Clock())
    {
        m_serving = true;
        queue.nextDue = queue.service.interval > 0 ? instant + queue.service.interval : 0;
        Start(std::move(entry), &queue - m_queues.data(), instant);
        m_serving = false;
        if (m_isInterrupted)
        {
            Serve(Clock());
        }
        return std::nullopt;
    }
    if (m_accounts)
    {
        entry.ticket = m_accounts->Take(entry.bytes, queue.bytes, instant);
        if (entry.ticket == BufferAccounts::NONE)
        {
            return LinkDrop::SHARED_BUFFER;
        }
    }
    else if (m_inBytes ? m_bytes + entry.bytes > m_limit : m_frames >= m_limit)
    {
        return LinkDrop::QUEUE;
    }
    AccountDepth(instant);
    ++m_frames;
    m_bytes += entry.bytes;
    m_counters.peakBytes = std::max(m_counters.peakBytes, m_bytes);
    queue.bytes += entry.bytes;
    queue.entries.Push(std::move(entry));
    if (m_wakeAt > m_freeAt)
    {
        Serve(Clock());
    }
    return std::nullopt;
}

QueueDepth
ClassQueue::GetDepth(uint32_t id) const
{
    const Queue* queue = FindQueue(id);
    return queue != nullptr ? QueueDepth{queue->entries.Size(), queue->bytes, 0} : QueueDepth();
}

QueueDepth
ClassQueue::GetTotalDepth(Picoseconds instant) const
{
    const uint64_t wire = m_bytes + uint64_t{m_frames} * (PREAMBLE_BYTES + INTERFRAME_GAP_BYTES);
    Picoseconds start = m_freeAt;
    for (const Queue& queue : m_queues)
    {
        start = queue.entries.Size() > 0 ? std::max(start, ReadyAt(queue)) : start;
    }
    return {m_frames, m_bytes, std::max<Picoseconds>(start + TimeOf(8 * wire) - instant, 0)};
}

ClassCounters
ClassQueue::GetCounters()
{
    AccountDepth(Clock());
    AccountPauses(Clock());
    return m_counters;
}

BufferAccounts*
ClassQueue::GetAccounts() const
{
    return m_accounts.get();
}

void
ClassQueue::Prefetch(uint32_t step) const
{
    asm volatile(""); // Or GCC, seeing no effect, deletes the calls from within this part.
    for (const Queue& queue : m_queues)
    {
        if (step == 1 && queue.entries.Size() > 0)
        {
            queue.entries.Prefetch(0);
            queue.entries.Prefetch(2);
            queue.entries.Prefetch<true>(queue.entries.Size());
        }
        // A window has room for about three large frames.
        for (uint32_t i = 0; step == 2 && i < std::min(queue.entries.Size(), 3U); ++i)
        {
            if (queue.entries[i].frame)
            {
                __builtin_prefetch(&queue.entries[i].frame.Times());
            }
            if (m_accounts)
            {
                m_accounts->Prefetch(queue.entries[i].ticket);
            }
        }
    }
}

void
ClassQueue::Notify()
{
    const Picoseconds clock = Clock();
    if (std::min(m_wakeAt, m_timerAt) > clock)
    {
        return; // an earlier event has taken this one's place
    }
    m_wakeAt = m_wakeAt <= clock ? NEVER : m_wakeAt;
    if (m_timerAt <= clock)
    {
        m_timerAt = NEVER;
        RepeatPauses(clock);
    }
    Serve(clock);
}

// In a file as large as this part, GCC would stop inlining ns-3's time arithmetic.
[[gnu::flatten]] Picoseconds
ClassQueue::Clock() const
{
    return m_lead + (g_nodeClock != nullptr ? static_cast<Picoseconds>(*g_nodeClock)
                                            : Simulator::Now().GetPicoSeconds());
}

Picoseconds
ClassQueue::TimeOf(uint64_t bits) const
{
    return m_rate > 0 ? static_cast<Picoseconds>(static_cast<double>(bits) * SECOND /
                                                 static_cast<double>(m_rate))
                      : 0;
}

const ClassQueue::Queue*
ClassQueue::FindQueue(uint32_t id) const
{
    for (const Queue& queue : m_queues)
    {
        if (queue.id == id)
        {
            return &queue;
        }
    }
    return nullptr;
}

ClassQueue::Queue&
ClassQueue::GetQueue(uint32_t id)
{
    const Queue* known = FindQueue(id);
    return known != nullptr ? const_cast<Queue&>(*known) : AddQueue(id);
}

[[gnu::noinline]] ClassQueue::Queue&
ClassQueue::AddQueue(uint32_t id)
{
    Queue& queue = m_queues.emplace_back();
    queue.id = id;
    queue.service = ServiceOf({}, id);
    return queue;
}

[[gnu::always_inline]] inline Picoseconds
ClassQueue::ReadyAt(const Queue& queue) const
{
    const Picoseconds first = queue.entries.Size() > 0 ? queue.entries[0].enqueued : NEVER;
    return std::max({std::min(first, queue.sourceDue), queue.nextDue, PausedUntil(queue.Head())});
}

void
ClassQueue::Serve(Picoseconds clock)
{
    NoteFootprint();
    m_isInterrupted = m_serving;
    if (std::exchange(m_serving, true))
    {
        return;
    }
    while (true)
    {
        if (m_news != 0 && m_freeAt <= clock)
        {
            SendPause();
        }
        const Queue* best = nullptr;
        Picoseconds soonest = m_news != 0 ? m_freeAt : NEVER;
        Picoseconds soonestExpiry = NEVER;
        for (const Queue& queue : m_queues)
        {
            if (queue.entries.Size() == 0 && queue.sourceDue == NEVER)
            {
                continue;
            }
            const Picoseconds ready = std::max(ReadyAt(queue), m_freeAt);
            Picoseconds& bound = PausedUntil(queue.Head()) > clock ? soonestExpiry : soonest;
            bound = std::min(bound, ready);
            best = ready <= clock && (best == nullptr || queue.GoesBefore(*best)) ? &queue : best;
        }
        if (best == nullptr)
        {
            Arm(m_wakeAt, soonest);
            Arm(m_timerAt, soonestExpiry);
            break;
        }
        ServeQueue(best - m_queues.data(), std::max(ReadyAt(*best), m_freeAt));
    }
    m_serving = m_isInterrupted = false;
}

void
ClassQueue::ServeQueue(std::size_t index, Picoseconds start)
{
    Queue& queue = m_queues[index];
    if (queue.entries.Size() == 0 || queue.entries[0].enqueued > start)
    {
        const uint32_t id = queue.id;
        Picoseconds next = queue.sourceDue = NEVER;
        Frame frame = m_source->Pull(id, start, next); // it may call Wake(), and add queues
        Picoseconds& due = m_queues[index].sourceDue;
        due = std::max(std::min(due, next), frame ? start : start + 1);
        if (frame)
        {
            const uint32_t bytes = FramedBytes(frame.Size());
            Start(Entry(std::move(frame), start, bytes, id), index, start);
        }
        return;
    }
    Entry entry = queue.entries.Pop();
    if (queue.entries.Size() > 0 && queue.entries[0].frame)
    {
        __builtin_prefetch(&queue.entries[0].frame.Times());
    }
    if (queue.service.interval > 0)
    {
        queue.nextDue = std::max(queue.nextDue, entry.enqueued) + queue.service.interval;
    }
    AccountDepth(start);
    --m_frames;
    m_bytes -= entry.bytes;
    queue.bytes -= entry.bytes;
    if (m_accounts)
    {
        m_accounts->Give(entry.ticket, start);
    }
    Start(std::move(entry), index, start);
}

void
ClassQueue::Start(Entry entry, std::size_t index, Picoseconds start)
{
    Queue& queue = m_queues[index];
    if (m_shares)
    {
        // A queue has no credit for the time in which it was empty or paused.
        constexpr uint64_t TURNS_A_BYTE = 1 << 16;
        for (const Queue& other : m_queues)
        {
            const bool isRival = other.service.level == queue.service.level;
            queue.turn = isRival ? std::max(queue.turn, other.lastTurn) : queue.turn;
        }
        queue.lastTurn = queue.turn;
        queue.turn += WireBytes(entry.bytes - FCS_BYTES) * TURNS_A_BYTE / queue.service.weight;
    }
    if (queue.bytes > m_unmarkedBytes)
    {
        Footprint::Note(*m_marking);
    }
    const bool isMarked =
        queue.bytes > m_unmarkedBytes &&
        (queue.bytes > m_marking->maxBytes ||
         m_marking->draw() * static_cast<double>(m_marking->maxBytes - m_unmarkedBytes) <
             m_marking->probability * static_cast<double>(queue.bytes - m_unmarkedBytes));
    const uint32_t sent = Transmit(std::move(entry), {queue.id, start, isMarked});
    m_freeAt = start + (sent > 0 ? m_serializer.Take(WireBytes(sent)) : 0);
}

void
ClassQueue::AccountDepth(Picoseconds instant)
{
    instant = std::max(instant, m_changedAt);
    if (m_history && m_accounts && m_bytes > 0)
    {
        m_history->NoteDepth(m_changedAt, instant, m_bytes);
    }
    m_changedAt = instant;
}

[[gnu::flatten]] void
ClassQueue::Arm(Picoseconds& slot, Picoseconds instant)
{
    if (instant < slot)
    {
        slot = instant;
        Ref(); // the simulator drops a reference after each call
        Simulator::ScheduleWithContext(m_node != UINT32_MAX ? m_node : Simulator::GetContext(),
                                       DelayUntil(instant - m_lead),
                                       static_cast<EventImpl*>(this));
    }
}

} // namespace ns3::innet

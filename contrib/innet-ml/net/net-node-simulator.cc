// SPDX-License-Identifier: GPL-2.0-only

#include "net-node-simulator.h"

#include "net-ethernet-port-inline.h"
#include "net-event-order.h"

#include "ns3/abort.h"
#include "ns3/global-value.h"
#include "ns3/net-schedule.h"
#include "ns3/string.h"

#include <stdexcept>

namespace ns3::innet
{

NS_OBJECT_ENSURE_REGISTERED(NodeSimulator);

namespace
{

constexpr uint32_t DESTROY_SERIAL = 2; ///< ns-3's mark for an event of Simulator::Destroy
constexpr std::size_t MANY_TURNS = 48; ///< in a window; fewer nodes stay in the cache

bool
HasValue(const char* name, const char* value)
{
    StringValue chosen;
    GlobalValue::GetValueByName(name, chosen);
    return chosen.Get() == value;
}

/// Runs @p event and drops the queue's reference to it, also if it throws.
void
InvokeOnce(EventImpl* event)
{
    Ptr<EventImpl>(event, false)->Invoke();
}

} // namespace

TypeId
NodeSimulator::GetTypeId()
{
    static const TypeId tid = TypeId("ns3::innet::NodeSimulator")
                                  .SetParent<SimulatorImpl>()
                                  .SetGroupName("InnetMl")
                                  .AddConstructor<NodeSimulator>();
    return tid;
}

void
NodeSimulator::Install()
{
    constexpr const char* CHOICE = "SimulatorImplementationType";
    constexpr const char* USUAL = "ns3::DefaultSimulatorImpl";
    if (HasValue(CHOICE, USUAL) && HasValue("SchedulerType", "ns3::MapScheduler"))
    {
        GlobalValue::Bind(CHOICE, StringValue(GetTypeId().GetName()));
        Simulator::GetImplementation();
        GlobalValue::Bind(CHOICE, StringValue(USUAL));
    }
}

void
NodeSimulator::RunByNode(const std::vector<uint32_t>& turns, Picoseconds window)
{
    const auto self = DynamicCast<NodeSimulator>(Simulator::GetImplementation());
    if (!self || s_byNode != nullptr || turns.empty() || window <= 0 ||
        Time::GetResolution() != Time::PS)
    {
        return;
    }
    s_byNode = PeekPointer(self);
    g_nodeClock = &self->m_now;
    self->m_window = window;
    self->m_turnOf = turns;
    self->m_agendas.resize(*std::max_element(turns.begin(), turns.end()) + std::size_t{1});
    self->m_groupDue.assign(self->m_agendas.size() / GROUP + 1, NO_EVENT_KEY);
    self->m_due.assign(self->m_agendas.size(), NO_EVENT_KEY);

    std::vector<Scheduler::Event> pending;
    for (; !self->m_events->IsEmpty(); self->m_events->RemoveNext())
    {
        pending.push_back(self->m_events->PeekNext());
    }
    for (const Scheduler::Event& event : pending)
    {
        self->Insert(event);
    }
}

int64_t
NodeSimulator::FindFirstOfNodes()
{
    const EventKey first = s_byNode != nullptr ? s_byNode->FindFirstDue() : NO_EVENT_KEY;
    return static_cast<int64_t>(std::min<uint64_t>(TimeOfKey(first), INT64_MAX));
}

bool
NodeSimulator::Expect(uint32_t node, const Agenda::Arrival& arrival)
{
    if (s_byNode == nullptr || node >= s_byNode->m_turnOf.size() || arrival.rank == 0)
    {
        return false;
    }
    const uint32_t turn = s_byNode->m_turnOf[node];
    s_byNode->m_agendas[turn].Add(arrival);
    s_byNode->NoteDue(turn, arrival.Key());
    return true;
}

NodeSimulator::~NodeSimulator()
{
    if (s_byNode == this)
    {
        s_byNode = nullptr;
        g_nodeClock = nullptr;
        Footprint::Stop();
    }
}

void
NodeSimulator::DoDispose()
{
    while (m_events && !m_events->IsEmpty())
    {
        m_events->RemoveNext().impl->Unref();
    }
    m_events = nullptr;
    for (Agenda& agenda : m_agendas)
    {
        while (agenda.arrivals.Size() > 0)
        {
            agenda.arrivals.Pop().port->Unref();
        }
        while (!agenda.events.empty())
        {
            agenda.PopEvent().impl->Unref();
        }
    }
    SimulatorImpl::DoDispose();
}

void
NodeSimulator::Destroy()
{
    m_horizon = 0; // an event may have thrown
    while (!m_atDestroy.empty())
    {
        const Ptr<EventImpl> event = m_atDestroy.front().PeekEventImpl();
        m_atDestroy.pop_front();
        event->Invoke();
    }
}

void
NodeSimulator::SetScheduler(ObjectFactory factory)
{
    const Ptr<Scheduler> events = factory.Create<Scheduler>();
    for (; m_events && !m_events->IsEmpty(); m_events->RemoveNext())
    {
        events->Insert(m_events->PeekNext());
    }
    m_events = events;
}

[[gnu::always_inline]] inline void
NodeSimulator::NoteDue(uint32_t turn, EventKey key)
{
    if (turn == m_running)
    {
        return; // its turn ends with this
    }
    if (key < m_horizon)
    {
        throw std::logic_error(
            "a node has acted on another in less than the least delay of a link");
    }
    m_due[turn] = std::min(m_due[turn], key);
    m_groupDue[turn / GROUP] = std::min(m_groupDue[turn / GROUP], key);
}

[[gnu::always_inline]] inline void
NodeSimulator::Insert(const Scheduler::Event& event)
{
    const Scheduler::EventKey key = EventOrder::Enter(event).key;
    const Agenda::Event own{key.m_ts, key.m_uid, key.m_context, event.impl};
    if (key.m_context < m_turnOf.size())
    {
        const uint32_t turn = m_turnOf[key.m_context];
        m_agendas[turn].Add(own); // first, so that it is freed even if it is refused
        NoteDue(turn, own.Key());
        m_bound = turn == m_running ? std::min(m_bound, own.Key()) : m_bound;
    }
    else
    {
        m_horizon = std::min(m_horizon, own.Key());
        m_bound = std::min(m_bound, m_horizon);
        m_events->Insert(event);
    }
}

void
NodeSimulator::ScheduleWithContext(uint32_t context, const Time& delay, EventImpl* event)
{
    NS_ABORT_MSG_IF(delay.IsStrictlyNegative(), "an event cannot be scheduled in the past");
    Insert({event, {m_now + delay.GetTimeStep(), m_nextSerial++, context}});
}

EventId
NodeSimulator::Schedule(const Time& delay, EventImpl* event)
{
    ScheduleWithContext(m_context, delay, event);
    return {event, m_now + delay.GetTimeStep(), m_context, m_nextSerial - 1};
}

EventId
NodeSimulator::ScheduleNow(EventImpl* event)
{
    return Schedule(Time(0), event);
}

EventId
NodeSimulator::ScheduleDestroy(EventImpl* event)
{
    return m_atDestroy.emplace_back(Ptr<EventImpl>(event, false),
                                    m_now,
                                    Simulator::NO_CONTEXT,
                                    DESTROY_SERIAL);
}

void
NodeSimulator::Remove(const EventId& id)
{
    if (IsExpired(id))
    {
        return;
    }
    EventImpl* event = id.PeekEventImpl();
    if (id.GetUid() == DESTROY_SERIAL)
    {
        m_atDestroy.erase(std::find(m_atDestroy.begin(), m_atDestroy.end(), id));
        return;
    }
    if (id.GetContext() < m_turnOf.size())
    {
        auto& events = m_agendas[m_turnOf[id.GetContext()]].events;
        events.erase(std::find_if(events.begin(), events.end(), [&](const Agenda::Event& each) {
            return each.place == id.GetUid();
        }));
        std::make_heap(events.begin(), events.end());
    }
    else
    {
        m_events->Remove({event, {id.GetTs(), id.GetUid(), id.GetContext()}});
    }
    event->Cancel();
    event->Unref();
}

void
NodeSimulator::Cancel(const EventId& id)
{
    if (!IsExpired(id))
    {
        id.PeekEventImpl()->Cancel();
    }
}

bool
NodeSimulator::IsExpired(const EventId& id) const
{
    if (id.PeekEventImpl() == nullptr || id.PeekEventImpl()->IsCancelled())
    {
        return true;
    }
    return id.GetUid() == DESTROY_SERIAL
               ? std::find(m_atDestroy.begin(), m_atDestroy.end(), id) == m_atDestroy.end()
               : MakeEventKey(id.GetTs(), id.GetUid()) <= MakeEventKey(m_now, m_place);
}

EventKey
NodeSimulator::FindFirstDue() const
{
    return m_groupDue.empty() ? NO_EVENT_KEY
                              : *std::min_element(m_groupDue.begin(), m_groupDue.end());
}

void
NodeSimulator::Run()
{
    for (m_stops = false; !m_stops;)
    {
        const EventKey first = FindFirstDue();
        if (first == NO_EVENT_KEY && m_events->IsEmpty())
        {
            return;
        }
        EventKey global = NO_EVENT_KEY;
        if (!m_events->IsEmpty())
        {
            const Scheduler::EventKey key = m_events->PeekNext().key;
            global = MakeEventKey(key.m_ts, key.m_uid);
        }
        if (global <= first)
        {
            const Scheduler::Event next = m_events->RemoveNext();
            m_now = m_latest = next.key.m_ts;
            Begin(static_cast<uint32_t>(global), next.key.m_context);
            InvokeOnce(next.impl);
            continue;
        }
        m_horizon = std::min(global, MakeEventKey(TimeOfKey(first) + m_window, 0));
        RunWindow();
        m_horizon = 0;
        m_now = m_latest;
    }
}

void
NodeSimulator::RunWindow()
{
    m_turnsDue.clear();
    for (uint32_t group = 0; group < m_groupDue.size(); ++group)
    {
        if (m_groupDue[group] >= m_horizon)
        {
            continue;
        }
        EventKey rest = NO_EVENT_KEY;
        const auto end =
            static_cast<uint32_t>(std::min<std::size_t>((group + 1) * GROUP, m_due.size()));
        for (uint32_t turn = group * GROUP; turn < end; ++turn)
        {
            if (m_due[turn] < m_horizon)
            {
                m_turnsDue.push_back(&m_agendas[turn]);
            }
            else
            {
                rest = std::min(rest, m_due[turn]);
            }
        }
        m_groupDue[group] = rest;
    }
    const bool isLarge = m_agendas.size() >= MANY_TURNS;
    m_prefetcher.BeginWindow(m_turnsDue, m_horizon);
    for (std::size_t index = 0; index < m_turnsDue.size(); ++index)
    {
        Agenda& agenda = *m_turnsDue[index];
        m_running = static_cast<uint32_t>(&agenda - m_agendas.data());
        if (isLarge)
        {
            m_prefetcher.BeginTurn(index);
        }
        const uint64_t before = m_eventCount;
        RunTurn(agenda);
        Footprint::Stop();
        agenda.lastEvents = static_cast<uint32_t>(m_eventCount - before);
        m_latest = std::max(m_latest, m_now);
        m_due[m_running] = std::min(agenda.FirstArrival(), agenda.FirstEvent());
        m_groupDue[m_running / GROUP] = std::min(m_groupDue[m_running / GROUP], m_due[m_running]);
    }
    m_running = NO_TURN;
}

[[gnu::always_inline]] inline void
NodeSimulator::Begin(uint32_t place, uint32_t context)
{
    // All ordinary events of an instant go before those with a rank, but for any that these make.
    m_place = std::min(place, m_nextSerial - 1);
    m_context = context;
    ++m_eventCount;
}

[[gnu::always_inline]] inline void
NodeSimulator::RunArrival(Agenda& agenda)
{
    Agenda::Arrival& first = agenda.arrivals[0];
    EthernetPort& port = *first.port;
    m_now = first.time;
    Begin(UINT32_MAX, port.GetPeerContext());
    Ptr<EventImpl> spent; // the agenda's reference to a link that has no more frames
    port.Deliver(
        [&](Picoseconds next) __attribute__((always_inline)) {
            port.PrefetchTrain();
            agenda.PutOff(first, next);
        },
        [&] {
            agenda.arrivals.Skip();
            spent = Ptr<EventImpl>(&port, false);
        });
}

void
NodeSimulator::RunTurn(Agenda& agenda)
{
    while (true)
    {
        m_bound = std::min(agenda.FirstEvent(), m_horizon);
        while (agenda.arrivals.Size() > 0 && agenda.arrivals[0].Key() < m_bound)
        {
            m_prefetcher.Step();
            RunArrival(agenda);
        }
        if (agenda.FirstArrival() < std::min(agenda.FirstEvent(), m_horizon))
        {
            continue; // the event that bounded them has been removed
        }
        if (agenda.FirstEvent() >= m_horizon)
        {
            return;
        }
        m_prefetcher.Step();
        const Agenda::Event next = agenda.PopEvent();
        m_now = next.time;
        Begin(next.place, next.context);
        InvokeOnce(next.impl);
    }
}

void
NodeSimulator::Stop()
{
    m_stops = true;
    m_horizon = std::min(m_horizon, MakeEventKey(m_now, 0));
    m_bound = std::min(m_bound, m_horizon);
}

NodeSimulator::Stopping
NodeSimulator::Stop(const Time& delay)
{
    void (*const stop)() = &Simulator::Stop;
    return static_cast<Stopping>(Simulator::Schedule(delay, stop));
}

bool
NodeSimulator::IsFinished() const
{
    return m_stops || (m_events->IsEmpty() && FindFirstDue() == NO_EVENT_KEY);
}

Time
NodeSimulator::Now() const
{
    return TimeStep(m_now);
}

Time
NodeSimulator::GetDelayLeft(const EventId& id) const
{
    return TimeStep(IsExpired(id) ? 0 : id.GetTs() - m_now);
}

Time
NodeSimulator::GetMaximumSimulationTime() const
{
    return TimeStep(INT64_MAX);
}

uint32_t
NodeSimulator::GetSystemId() const
{
    return 0;
}

uint32_t
NodeSimulator::GetContext() const
{
    return m_context;
}

uint64_t
NodeSimulator::GetEventCount() const
{
    return m_eventCount;
}

} // namespace ns3::innet

// SPDX-License-Identifier: GPL-2.0-only

#include "net-turn-prefetcher.h"

#include "net-class-port.h"
#include "net-ethernet-port.h"

#include <typeinfo>

namespace ns3::innet
{

namespace
{

constexpr std::size_t TURNS_AHEAD = 12;     ///< of footprints; so many stay in the cache
constexpr std::ptrdiff_t LINES_A_STEP = 16; ///< the processor can wait for about so many at once
constexpr std::size_t LINES_AN_EVENT = 64;  ///< more cost more than they save
constexpr uint32_t BUSY_EVENTS = 48;        ///< in a turn, which then bears its misses lightly
constexpr std::size_t FIRST_EVENTS = 16;    ///< of a heap, among which most of those due are

/// Calls @p step for each link of @p agenda, if there is one, with an arrival before @p horizon.
template <typename Step>
[[gnu::always_inline]] inline void
ForEachDueLink(const Agenda* agenda, EventKey horizon, Step step)
{
    const uint32_t links = agenda != nullptr ? agenda->arrivals.Size() : 0;
    for (uint32_t i = 0; i < links && agenda->arrivals[i].Key() < horizon; ++i)
    {
        step(*agenda->arrivals[i].port);
    }
}

/// Takes the ClassPorts of @p agenda that are due before @p horizon a @p step into the cache.
void
PrefetchClasses(const Agenda* agenda, EventKey horizon, uint32_t step)
{
    const std::size_t count = agenda != nullptr ? std::min(agenda->events.size(), FIRST_EVENTS) : 0;
    for (std::size_t i = 0; i < count; ++i)
    {
        const EventImpl* event = agenda->events[i].impl;
        // Cheaper than dynamic_cast, and a wrong "no" costs only time.
        if (agenda->events[i].Key() < horizon && &typeid(*event) == &typeid(ClassPort))
        {
            static_cast<const ClassPort*>(event)->Prefetch(step);
        }
    }
}

} // namespace

void
TurnPrefetcher::BeginWindow(const std::vector<Agenda*>& due, EventKey horizon)
{
    m_due = &due;
    m_horizon = horizon;
    m_fetched = 0;
    m_next = m_end = nullptr;
}

const Agenda*
TurnPrefetcher::Ahead(std::size_t turns) const
{
    return m_running + turns < m_due->size() ? (*m_due)[m_running + turns] : nullptr;
}

void
TurnPrefetcher::BeginTurn(std::size_t index)
{
    m_running = index;
    if (m_fetched <= index)
    {
        m_fetched = index;
        m_next = m_end;
    }
    PrefetchLines(Ahead(TURNS_AHEAD + 2), sizeof(Agenda));
    FindFootprint();

    // The furthest first: each step follows pointers that were fetched a turn or two ago.
    if (const Agenda* agenda = Ahead(7))
    {
        for (uint32_t i = 0; i < agenda->arrivals.Size(); i += 2)
        {
            agenda->arrivals.Prefetch(i);
        }
        PrefetchLines(agenda->events.data(),
                      sizeof(Agenda::Event) * std::min(agenda->events.size(), FIRST_EVENTS));
    }
    ForEachDueLink(Ahead(5), m_horizon, [](EthernetPort& port) {
        PrefetchLines(&port, EthernetPort::HOT_BYTES);
    });
    ForEachDueLink(Ahead(3), m_horizon, [](EthernetPort& port) {
        port.PrefetchLink(2 * CACHE_LINE);
    });
    PrefetchClasses(Ahead(3), m_horizon, 1);
    ForEachDueLink(Ahead(1), m_horizon, [this](EthernetPort& port) {
        port.PrefetchFrames(static_cast<Picoseconds>(TimeOfKey(m_horizon)));
    });
    PrefetchClasses(Ahead(1), m_horizon, 2);

    Agenda& agenda = *(*m_due)[index];
    constexpr uint32_t RECORDINGS = 12; // at first, and again whenever flows may have changed
    const uint32_t age = agenda.turns++ % 1024;
    if (agenda.lastEvents < BUSY_EVENTS && (age < RECORDINGS || age % 64 == 0))
    {
        agenda.footprint.Record(age == 0);
    }
}

void
TurnPrefetcher::FindFootprint()
{
    while (m_next == m_end && m_fetched + 1 < std::min(m_running + TURNS_AHEAD, m_due->size()))
    {
        const Agenda& agenda = *(*m_due)[++m_fetched];
        const std::vector<const void*>& lines = agenda.footprint.GetLines();
        if (lines.size() <= LINES_AN_EVENT * agenda.lastEvents)
        {
            m_next = lines.data();
            m_end = m_next + lines.size();
        }
        if (m_fetched + 1 < m_due->size())
        {
            const auto& following = (*m_due)[m_fetched + 1]->footprint.GetLines();
            PrefetchLines(static_cast<const void*>(following.data()), 4 * CACHE_LINE);
        }
    }
}

void
TurnPrefetcher::FetchSome()
{
    for (std::ptrdiff_t left = LINES_A_STEP; left > 0 && m_next != m_end;)
    {
        const void* const* line = m_next;
        const std::ptrdiff_t count = std::min(left, m_end - line);
        left -= count;
        for (m_next += count; line != m_next; ++line)
        {
            __builtin_prefetch(*line, 0, 2);
        }
        if (m_next == m_end)
        {
            FindFootprint();
        }
    }
}

} // namespace ns3::innet

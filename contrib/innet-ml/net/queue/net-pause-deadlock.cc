// SPDX-License-Identifier: GPL-2.0-only

#include "net-pause-deadlock.h"

#include "net-buffer-accounts.h"
#include "net-class-queue.h"

#include <map>

namespace ns3::innet
{

namespace
{

/// For each paused class, one for which it waits.
using WaitsFor = std::map<PausedClass, PausedClass>;

/// @return those of @p suspects that the frames behind the suspects alone keep paused
WaitsFor
KeepPinned(const std::vector<ClassQueue*>& ports, const WaitsFor& suspects)
{
    std::map<const BufferAccounts*, std::map<uint32_t, PausedClass>> stuck; // by switch and ticket
    std::map<const ClassQueue*, uint32_t> facing;
    for (const auto& suspect : suspects)
    {
        const PausedClass paused = suspect.first;
        const ClassQueue& port = *ports[paused.first];
        facing[ports[paused.first ^ 1]] = paused.first;
        if (port.GetAccounts() != nullptr)
        {
            for (const uint32_t ticket : port.GetTicketsBehind(paused.second))
            {
                stuck[port.GetAccounts()].emplace(ticket, paused);
            }
        }
    }
    WaitsFor pinned;
    for (const auto& [accounts, places] : stuck)
    {
        std::vector<uint32_t> tickets;
        tickets.reserve(places.size());
        for (const auto& place : places)
        {
            tickets.push_back(place.first);
        }
        for (const BufferAccounts::Pin& pin : accounts->FindPins(tickets))
        {
            const auto sender = facing.find(pin.port);
            if (sender != facing.end() && suspects.count({sender->second, pin.priority}) != 0)
            {
                pinned[{sender->second, pin.priority}] = places.at(pin.ticket);
            }
        }
    }
    return pinned;
}

WaitsFor
JoinWaits(WaitsFor own, const JoinPauseWaits& join)
{
    PauseWaits waits;
    waits.reserve(own.size());
    for (const auto& [paused, other] : own)
    {
        waits.push_back({paused.first, paused.second, other.first, other.second});
    }
    for (const auto& wait : join ? join(waits) : PauseWaits())
    {
        own[{wait[0], wait[1]}] = {wait[2], wait[3]};
    }
    return own;
}

} // namespace

std::vector<PausedClass>
FindPauseDeadlock(const std::vector<ClassQueue*>& ports, const JoinPauseWaits& join)
{
    WaitsFor lasting;
    for (uint32_t index = 0; index < ports.size(); ++index)
    {
        for (uint32_t priority = 0; priority < TRAFFIC_CLASSES; ++priority)
        {
            if (ports[index ^ 1]->HasLongPausedPeer(priority))
            {
                lasting[{index, priority}] = {};
            }
        }
    }
    WaitsFor suspects;
    for (const auto& suspect : JoinWaits(lasting, join))
    {
        if (ports[suspect.first.first]->IsPaused(suspect.first.second))
        {
            suspects.insert(suspect);
        }
    }
    suspects = JoinWaits(suspects, join);
    for (std::size_t before = 0; suspects.size() != before;)
    {
        before = suspects.size();
        suspects = JoinWaits(KeepPinned(ports, suspects), join);
    }
    if (suspects.empty())
    {
        return {};
    }
    // Each waits for another, so a walk of that many steps has entered a cycle.
    PausedClass first = suspects.begin()->first;
    for (std::size_t step = 0; step < suspects.size(); ++step)
    {
        first = suspects.at(first);
    }
    std::vector<PausedClass> cycle{first};
    while (suspects.at(cycle.back()) != first)
    {
        cycle.push_back(suspects.at(cycle.back()));
    }
    std::rotate(cycle.begin(), std::min_element(cycle.begin(), cycle.end()), cycle.end());
    return cycle;
}

} // namespace ns3::innet

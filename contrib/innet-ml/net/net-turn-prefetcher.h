// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_NET_TURN_PREFETCHER_H
#define INNET_NET_TURN_PREFETCHER_H

#include "net-agenda.h"

namespace ns3::innet
{

/**
 * Fetches into the cache what the next turns of a NodeSimulator's window will touch. Internal.
 *
 * What stays in its place comes from each node's Footprint, a little with each event, so that the
 * processor never waits for it. Frames and the ends of queues move, and are found by following
 * pointers, a step for each turn.
 */
class TurnPrefetcher
{
  public:
    /// Starts on a window that ends at @p horizon, in which @p due have their turns in order.
    void BeginWindow(const std::vector<Agenda*>& due, EventKey horizon);
    /// Call it before turn number @p index of those.
    void BeginTurn(std::size_t index);

    /// Call it before each event.
    void Step()
    {
        if (m_next != m_end)
        {
            FetchSome();
        }
    }

  private:
    /// Fetches the next few lines of a footprint.
    void FetchSome();
    /// Moves on to the next footprint that is worth fetching, if its turn is near.
    void FindFootprint();
    /// @return the agenda of the turn that comes @p turns after this one, or null
    const Agenda* Ahead(std::size_t turns) const;

    const void* const* m_next = nullptr;         ///< the next line to fetch
    const void* const* m_end = nullptr;          ///< of its footprint
    const std::vector<Agenda*>* m_due = nullptr; ///< the window's turns
    std::size_t m_running = 0;                   ///< the index of the turn that runs
    std::size_t m_fetched = 0;                   ///< that of the turn whose lines m_next is among
    EventKey m_horizon = 0;                      ///< the window's end
};

} // namespace ns3::innet

#endif // INNET_NET_TURN_PREFETCHER_H

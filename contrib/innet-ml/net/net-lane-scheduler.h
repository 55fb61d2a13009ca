// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_NET_LANE_SCHEDULER_H
#define INNET_NET_LANE_SCHEDULER_H

#include "net-event-wheel.h"

#include "ns3/scheduler.h"

#include <array>
#include <vector>

namespace ns3::innet
{

/**
 * An ns-3 event queue whose cost does not grow with the number of busy links.
 *
 * Links schedule their events a few fixed delays ahead, so events come as a few interleaved
 * sequences that are each in order already. As in patience sorting, an event joins the end of the
 * lane that it follows most closely, and the next event is the earliest of the lanes' fronts. What
 * fits no lane goes through a radix heap. Events run in the EventOrder.
 */
class LaneScheduler : public Scheduler
{
  public:
    /// @return the type
    static TypeId GetTypeId();

    LaneScheduler();
    ~LaneScheduler() override;

    void Insert(const Event& scheduled) override;
    bool IsEmpty() const override;
    Event PeekNext() const override;
    Event RemoveNext() override;
    void Remove(const Event& event) override;

  private:
    /// Events in order, in a ring.
    struct Lane
    {
        std::vector<Event> ring; ///< its size is a power of two
        uint32_t mask = 0;       ///< one less than that size
        uint32_t head = 0;       ///< position of the first event; positions wrap
        uint32_t tail = 0;       ///< position after the last

        /// @return the event at @p position
        Event& At(uint32_t position)
        {
            return ring[position & mask];
        }

        /// Doubles the ring.
        void Grow();
    };

    /// An event's time and then its serial number, for comparisons without branches.
    __extension__ using Order = unsigned __int128;

    static constexpr uint32_t LANES = 4;     ///< more cost more than they catch
    static constexpr Order NEVER = ~Order{}; ///< the front of what is empty

    /// @return the place of @p event in the order
    static Order OrderOf(const Event& event);
    /// @return the first event of the lanes and the heap, which it leaves
    Event Take();
    /// @return the lane with the next event, or LANES for the heap
    uint32_t FindNext() const;
    /// Moves the lane that reaches furthest ahead into the heap. @return its index
    uint32_t SpillLane();
    /// Brings m_fronts and m_backs up to date for a lane that has lost events.
    void Refresh(uint32_t lane);
    /// Brings m_fronts up to date for the heap.
    void RefreshHeap();

    /// The first event of each lane, and then of the heap.
    std::array<Order, LANES + 1> m_fronts{NEVER, NEVER, NEVER, NEVER, NEVER};
    std::array<Order, LANES> m_backs{}; ///< the last event of each lane; 0 if it is empty
    std::array<Lane, LANES> m_lanes;    ///< the lanes
    std::size_t m_size = 0;             ///< events in all
    EventWheel m_heap;                  ///< the events that fit no lane
};

} // namespace ns3::innet

#endif // INNET_NET_LANE_SCHEDULER_H

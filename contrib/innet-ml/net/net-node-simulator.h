// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_NET_NODE_SIMULATOR_H
#define INNET_NET_NODE_SIMULATOR_H

#include "net-turn-prefetcher.h"

#include "ns3/innet-quantity.h"
#include "ns3/simulator-impl.h"

#include <deque>

namespace ns3::innet
{

/**
 * An ns-3 simulator that can run the nodes of a network one at a time. Internal.
 *
 * Nothing that a node does reaches another in less than the least delay of a link. So within a
 * window of that length each node takes all its frames and events in one turn, while its state is
 * in the processor's cache, and frames need no event of ns-3. Each node sees what it would see in
 * the EventOrder, at the same times. An event with no node's context ends the window, and runs when
 * all nodes have come as far.
 */
class NodeSimulator final : public SimulatorImpl
{
  public:
    /// @return the type
    static TypeId GetTypeId();

    /// Makes this the simulator, unless one exists or the user has chosen it or its scheduler.
    static void Install();

    /**
     * From now on runs node by node, if this is the simulator. Until then it is as ns-3's default.
     * @param turns by node: its turn in a window; nodes with the same run together
     * @param window the least time in which one turn's nodes can act on another's
     */
    static void RunByNode(const std::vector<uint32_t>& turns, Picoseconds window);

    /// @return the step of the first event that any node has on its agenda, or INT64_MAX
    static int64_t FindFirstOfNodes();

    /// Notes the oldest frame of a link to @p node. @return false if it needs an event instead
    static bool Expect(uint32_t node, const Agenda::Arrival& arrival);

    ~NodeSimulator() override;

    void Destroy() override;
    bool IsFinished() const override;
    void Stop() override;
    EventId Schedule(const Time& delay, EventImpl* event) override;
    void ScheduleWithContext(uint32_t context, const Time& delay, EventImpl* event) override;
    EventId ScheduleNow(EventImpl* event) override;
    EventId ScheduleDestroy(EventImpl* event) override;
    void Remove(const EventId& id) override;
    void Cancel(const EventId& id) override;
    bool IsExpired(const EventId& id) const override;
    void Run() override;
    Time Now() const override;
    Time GetDelayLeft(const EventId& id) const override;
    Time GetMaximumSimulationTime() const override;
    void SetScheduler(ObjectFactory factory) override;
    uint32_t GetSystemId() const override;
    uint32_t GetContext() const override;
    uint64_t GetEventCount() const override;

    /// What Stop returns for a delay: nothing at first, and an EventId in later versions of ns-3.
    using Stopping = decltype(std::declval<SimulatorImpl&>().Stop(Time()));
    Stopping Stop(const Time& delay) override;

  private:
    static constexpr uint32_t GROUP = 64;           ///< turns that share an entry of m_groupDue
    static constexpr uint32_t NO_TURN = UINT32_MAX; ///< as m_running

    void DoDispose() override;

    /// Queues @p event for its node, or else in m_events.
    inline void Insert(const Scheduler::Event& event);
    /// Notes that @p turn has something pending at @p key.
    inline void NoteDue(uint32_t turn, EventKey key);
    /// @return the first key on any agenda, or a lower one
    EventKey FindFirstDue() const;
    /// Notes that the event of @p place and @p context is about to run.
    inline void Begin(uint32_t place, uint32_t context);
    /// Runs all that the nodes have before m_horizon.
    void RunWindow();
    /// Delivers the first frame of @p agenda.
    inline void RunArrival(Agenda& agenda);
    /// Runs what @p agenda has before m_horizon.
    void RunTurn(Agenda& agenda);

    static inline NodeSimulator* s_byNode = nullptr; ///< the simulator, after RunByNode()

    uint64_t m_now = 0;               ///< the step of the event that runs
    uint64_t m_latest = 0;            ///< the greatest that m_now has been
    uint32_t m_context = UINT32_MAX;  ///< of that event
    uint32_t m_place = 0;             ///< its serial number or rank
    uint32_t m_nextSerial = 4;        ///< ns-3 keeps the first few for itself
    uint32_t m_running = NO_TURN;     ///< the turn that it belongs to
    EventKey m_horizon = 0;           ///< the end of the window that runs, or 0
    EventKey m_bound = 0;             ///< up to which the turn that runs has only arrivals
    TurnPrefetcher m_prefetcher;      ///< for that window
    uint64_t m_eventCount = 0;        ///< run so far
    uint64_t m_window = 0;            ///< in steps
    bool m_stops = false;             ///< whether Run() is to return
    Ptr<Scheduler> m_events;          ///< those that are on no agenda
    std::deque<EventId> m_atDestroy;  ///< for Destroy()
    std::vector<uint32_t> m_turnOf;   ///< by node
    std::vector<Agenda> m_agendas;    ///< by turn
    std::vector<EventKey> m_due;      ///< by turn: its first key, or a lower one
    std::vector<EventKey> m_groupDue; ///< the least of each GROUP of those
    std::vector<Agenda*> m_turnsDue;  ///< in the window that runs
};

} // namespace ns3::innet

#endif // INNET_NET_NODE_SIMULATOR_H

// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_FLUID_LINKS_H
#define INNET_FLUID_LINKS_H

#include <cstdint>
#include <limits>
#include <vector>

namespace ns3::innet
{

/// What a flow puts on one link.
struct LinkLoad
{
    uint32_t link;     ///< Its number.
    double weight = 1; ///< The link's bytes for each of the flow's; above 0.
};

/**
 * Links whose flows get max-min fair rates, as they do when their packets take turns, and a clock
 * in seconds that needs no simulator.
 *
 * Each link keeps the rate to which it holds its flows. A change is passed from link to link only
 * as far as it moves some rate by 0.1%, so its cost does not grow with the network.
 */
class FluidLinks
{
  public:
    static constexpr double UNLIMITED = std::numeric_limits<double>::infinity(); ///< Or never.

    /// Hears of timers and flows that end. It must outlast them.
    class Listener
    {
      public:
        virtual ~Listener() = default;

        /// @param what As given to After or Start.
        virtual void Notify(uint32_t what) = 0;
    };

    /// @param rates The bytes a second of each link.
    explicit FluidLinks(const std::vector<double>& rates);

    /// Tells @p listener @p what in @p seconds.
    void After(double seconds, Listener& listener, uint32_t what);

    /**
     * Starts a flow, and tells @p listener @p what when its last byte has left.
     * @param loads No link twice. They must stay in place until then.
     * @param bytes How many.
     * @param limit The most bytes a second that it can take.
     * @return Its number, until it ends.
     */
    uint32_t Start(const std::vector<LinkLoad>& loads,
                   double bytes,
                   double limit,
                   Listener& listener,
                   uint32_t what);

    /// While its listener hears of a flow's end: the flow goes on for @p bytes more.
    void Continue(double bytes);

    /// From now on, @p link shares out only @p efficiency of its rate.
    void SetEfficiency(uint32_t link, double efficiency);

    /// @return What a byte takes on those links of @p loads that carry a flow now.
    double GetBusySecondsPerByte(const std::vector<LinkLoad>& loads) const;

    /// @return The bytes that @p flow has still to carry.
    double GetLeft(uint32_t flow) const;

    /// @return Its bytes a second.
    double GetRate(uint32_t flow) const
    {
        return m_flows[flow].rate;
    }

    /// @return The time.
    double GetNow() const
    {
        return m_now;
    }

    /// Moves the clock on to @p time, before which nothing ends.
    void SetNow(double time)
    {
        m_now = time > m_now ? time : m_now;
    }

    /// Goes over to another clock, with its own timers and flows, after GetNext. Flows on
    /// different clocks must share no link. The first is 0.
    void UseClock(uint32_t clock);

    /// @return When the next thing may end, or UNLIMITED.
    double GetNext();

    /// Runs all that ends by @p time. The clock then stands there, or if UNLIMITED at the last end.
    void RunUntil(double time);

  private:
    /// A timer, or the time at which a flow is to be looked at.
    struct Event
    {
        double time;        ///< When.
        uint64_t order;     ///< Settles ties; and tells a flow's latest event from stale ones.
        Listener* listener; ///< Null for a flow.
        uint32_t what;      ///< Or the flow's index.

        /// @return Whether this comes later, which puts the earliest on top of a heap.
        bool operator<(const Event& other) const
        {
            return time > other.time || (time == other.time && order > other.order);
        }
    };

    /// Bytes on their way.
    struct Flow
    {
        const std::vector<LinkLoad>* loads; ///< Its links.
        Listener* listener;                 ///< Whose it is.
        uint32_t what;                      ///< For the listener.
        double limit;                       ///< On its rate.
        double rate;                        ///< Since `since`.
        double left;                        ///< Bytes, at `since`.
        double since;                       ///< When its rate last changed.
        double wake;                        ///< The time of its event.
        uint64_t event;                     ///< That event's order; 0 for none.
        uint32_t holder;                    ///< The link that holds it to its rate, if one does.
        bool changed;                       ///< Whether it is in m_changed.
    };

    /// A flow, as a link sees it.
    struct User
    {
        uint32_t flow;   ///< Its index.
        double weight;   ///< Of its load.
        double limit;    ///< While the link is shared out: what the flow could have elsewhere.
        uint32_t holder; ///< Likewise: the link that would hold it to that.
    };

    /// One direction of a link.
    struct Link
    {
        double fullRate = 0;       ///< Bytes a second.
        double rate = 0;           ///< Those that it shares out.
        double level = UNLIMITED;  ///< The rate to which it holds its flows.
        double weight = 0;         ///< Of its users.
        double drift = 0;          ///< The weight that came and went since it was shared out.
        bool due = false;          ///< Whether it is in m_due.
        std::vector<User> users{}; ///< Its flows.
    };

    /// A clock that is not in use.
    struct Clock
    {
        std::vector<Event> events; ///< See m_events.
        double now = 0;            ///< See m_now.
    };

    void Push(const Event& event);            ///< Adds to the heap.
    void Alter(uint32_t link, double weight); ///< Notes a user that comes or goes.
    void MarkDue(uint32_t link);              ///< Has it shared out anew.
    void ShareOut(uint32_t link);             ///< Finds its level, and its flows' rates.
    void SetRate(uint32_t flow, double rate); ///< From now on.
    void Settle();                            ///< Shares out all that is due.
    void Wake(uint32_t flow);                 ///< Ends it, or finds that it has been slowed.

    std::vector<Link> m_links;       ///< By number.
    std::vector<Flow> m_flows;       ///< Those in m_spare are unused.
    std::vector<uint32_t> m_spare;   ///< Of m_flows.
    std::vector<uint32_t> m_due;     ///< Links to share out.
    std::vector<uint32_t> m_changed; ///< Flows whose ends are to be worked out.
    std::vector<Event> m_events;     ///< A heap.
    std::vector<LinkLoad> m_leaving; ///< The loads of the flow that is ending.
    std::vector<Clock> m_clocks;     ///< By number.
    uint32_t m_clock = 0;            ///< The one in use.
    double m_now = 0;                ///< The time.
    double m_more = -1;              ///< What Continue was given.
    uint64_t m_order = 0;            ///< Events so far.
};

} // namespace ns3::innet

#endif // INNET_FLUID_LINKS_H

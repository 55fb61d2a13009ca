// SPDX-License-Identifier: GPL-2.0-only

#include "fluid-links.h"

#include <algorithm>
#include <cmath>

namespace ns3::innet
{
namespace
{

constexpr double NEGLIGIBLE = 1e-3; ///< A change of a rate, or of a link's users, by this share.
constexpr double INSTANT = 1e-12;   ///< Seconds within which events count as simultaneous.
constexpr uint32_t NO_LINK = ~uint32_t{0};

} // namespace

FluidLinks::FluidLinks(const std::vector<double>& rates)
    : m_links(rates.size())
{
    for (size_t link = 0; link < rates.size(); ++link)
    {
        m_links[link].rate = m_links[link].fullRate = rates[link];
    }
}

void
FluidLinks::Push(const Event& event)
{
    m_events.push_back(event);
    std::push_heap(m_events.begin(), m_events.end());
}

void
FluidLinks::After(double seconds, Listener& listener, uint32_t what)
{
    Push({m_now + seconds, ++m_order, &listener, what});
}

uint32_t
FluidLinks::Start(const std::vector<LinkLoad>& loads,
                  double bytes,
                  double limit,
                  Listener& listener,
                  uint32_t what)
{
    if (m_spare.empty())
    {
        m_spare.push_back(static_cast<uint32_t>(m_flows.size()));
        m_flows.emplace_back();
    }
    const uint32_t index = m_spare.back();
    m_spare.pop_back();
    double level = UNLIMITED;
    uint32_t holder = NO_LINK;
    for (const LinkLoad& load : loads)
    {
        Link& link = m_links[load.link];
        link.users.push_back({index, load.weight, 0, NO_LINK});
        Alter(load.link, load.weight);
        limit = std::min(limit, link.fullRate / load.weight);
        holder = link.level < level ? load.link : holder;
        level = std::min(level, link.level);
    }
    const double rate = std::min(limit, level);
    m_flows[index] =
        {&loads, &listener, what, limit, rate, bytes, m_now, UNLIMITED, 0, holder, true};
    m_changed.push_back(index);
    return index;
}

double
FluidLinks::GetLeft(uint32_t flow) const
{
    const Flow& asked = m_flows[flow];
    return std::max(0.0, asked.left - asked.rate * (m_now - asked.since));
}

void
FluidLinks::Continue(double bytes)
{
    m_more = bytes;
}

void
FluidLinks::SetEfficiency(uint32_t link, double efficiency)
{
    m_links[link].rate = efficiency * m_links[link].fullRate;
    MarkDue(link);
}

double
FluidLinks::GetBusySecondsPerByte(const std::vector<LinkLoad>& loads) const
{
    double seconds = 0;
    for (const LinkLoad& load : loads)
    {
        const Link& link = m_links[load.link];
        seconds += link.users.empty() ? 0 : 1 / link.fullRate;
    }
    return seconds;
}

void
FluidLinks::Alter(uint32_t link, double weight)
{
    Link& altered = m_links[link];
    altered.weight += weight;
    altered.drift += std::abs(weight);
    if (altered.drift > 2 * NEGLIGIBLE * altered.weight)
    {
        MarkDue(link);
    }
}

void
FluidLinks::MarkDue(uint32_t link)
{
    if (!m_links[link].due)
    {
        m_links[link].due = true;
        m_due.push_back(link);
    }
}

void
FluidLinks::SetRate(uint32_t flow, double rate)
{
    Flow& changed = m_flows[flow];
    if (m_now > changed.since)
    {
        changed.left = std::max(0.0, changed.left - changed.rate * (m_now - changed.since));
        changed.since = m_now;
    }
    changed.rate = rate;
    if (!changed.changed)
    {
        changed.changed = true;
        m_changed.push_back(flow);
    }
}

void
FluidLinks::ShareOut(uint32_t link)
{
    Link& shared = m_links[link];
    shared.due = false;
    shared.drift = 0;
    shared.weight = 0;
    double demand = 0;
    for (User& user : shared.users)
    {
        const Flow& flow = m_flows[user.flow];
        // Only its holder need look at a flow's other links, of which it may have thousands.
        const bool holds = flow.holder == link;
        user.limit = holds ? flow.limit : flow.rate;
        user.holder = holds ? NO_LINK : flow.holder;
        for (size_t i = 0; holds && i < flow.loads->size(); ++i)
        {
            const uint32_t other = (*flow.loads)[i].link;
            if (other != link && m_links[other].level < user.limit)
            {
                user.limit = m_links[other].level;
                user.holder = other;
            }
        }
        shared.weight += user.weight;
        demand += user.weight * user.limit;
    }

    // The level rises as flows that are held lower elsewhere leave their share to the rest.
    shared.level = demand < shared.rate * (1 - 1e-9) ? UNLIMITED : shared.rate / shared.weight;
    for (double before = 0; shared.level != UNLIMITED && shared.level > before * (1 + 1e-9);)
    {
        before = shared.level;
        double rest = shared.rate;
        double weight = 0;
        for (const User& user : shared.users)
        {
            const bool held = user.limit < before;
            rest -= held ? user.weight * user.limit : 0;
            weight += held ? 0 : user.weight;
        }
        shared.level = weight > 0 ? std::max(before, rest / weight) : before;
    }

    for (const User& user : shared.users)
    {
        const double rate = std::min(user.limit, shared.level);
        m_flows[user.flow].holder = shared.level < user.limit ? link : user.holder;
        if (std::abs(rate - m_flows[user.flow].rate) > NEGLIGIBLE * rate)
        {
            SetRate(user.flow, rate);
            for (const LinkLoad& load : *m_flows[user.flow].loads)
            {
                if (load.link != link)
                {
                    MarkDue(load.link);
                }
            }
        }
    }
}

void
FluidLinks::Settle()
{
    // The list grows while it is walked.
    for (size_t next = 0; next < m_due.size(); ++next) // NOLINT(modernize-loop-convert)
    {
        ShareOut(m_due[next]);
    }
    m_due.clear();
    for (const uint32_t index : m_changed)
    {
        Flow& flow = m_flows[index];
        flow.changed = false;
        // A flow that has been slowed keeps its event, and learns the rest when that comes.
        const double end = flow.since + flow.left / flow.rate;
        if (end < flow.wake)
        {
            flow.wake = end;
            flow.event = ++m_order;
            Push({end, flow.event, nullptr, index});
        }
    }
    m_changed.clear();
}

void
FluidLinks::Wake(uint32_t flow)
{
    Flow woken = m_flows[flow];
    m_flows[flow].wake = UNLIMITED;
    m_flows[flow].event = 0;
    if (woken.since + woken.left / woken.rate > m_now + INSTANT)
    {
        if (!woken.changed)
        {
            m_flows[flow].changed = true;
            m_changed.push_back(flow);
        }
        return;
    }
    // The listener may free the loads, or itself.
    m_leaving.assign(woken.loads->begin(), woken.loads->end());
    m_more = -1;
    woken.listener->Notify(woken.what);
    if (m_more >= 0)
    {
        SetRate(flow, woken.rate);
        m_flows[flow].left = m_more;
        return;
    }
    for (const LinkLoad& load : m_leaving)
    {
        std::vector<User>& users = m_links[load.link].users;
        *std::find_if(users.begin(), users.end(), [flow](const User& user) {
            return user.flow == flow;
        }) = users.back();
        users.pop_back();
        Alter(load.link, -load.weight);
    }
    m_spare.push_back(flow);
}

void
FluidLinks::UseClock(uint32_t clock)
{
    if (clock != m_clock)
    {
        m_clocks.resize(std::max<size_t>(m_clocks.size(), clock + size_t{1}));
        m_clocks[m_clock] = {std::move(m_events), m_now};
        m_events = std::move(m_clocks[clock].events);
        m_now = m_clocks[clock].now;
        m_clock = clock;
    }
}

double
FluidLinks::GetNext()
{
    Settle();
    return m_events.empty() ? UNLIMITED : m_events.front().time;
}

void
FluidLinks::RunUntil(double time)
{
    while (GetNext() <= time && !m_events.empty())
    {
        SetNow(m_events.front().time);
        while (!m_events.empty() && m_events.front().time <= m_now + INSTANT)
        {
            std::pop_heap(m_events.begin(), m_events.end());
            const Event event = m_events.back();
            m_events.pop_back();
            if (event.listener != nullptr)
            {
                event.listener->Notify(event.what);
            }
            else if (m_flows[event.what].event == event.order)
            {
                Wake(event.what);
            }
        }
    }
    if (time != UNLIMITED)
    {
        SetNow(time);
    }
}

} // namespace ns3::innet

// SPDX-License-Identifier: GPL-2.0-only

#include "job-congestion.h"

#include <algorithm>

namespace ns3::innet
{

CongestionWatch::CongestionWatch(FluidLinks& links, std::size_t count, double efficiency)
    : m_fluid(links),
      m_efficiency(efficiency),
      m_links(count)
{
}

void
CongestionWatch::Start(const OperationFootprint& footprint, Picoseconds now)
{
    for (const OperationFootprint::Push& push : footprint.pushes)
    {
        Link& link = m_links[push.link];
        const bool isFirst = link.users++ == 0;
        link.source =
            isFirst || link.source == push.source ? push.source : OperationFootprint::MANY;
        link.share = (isFirst ? 0 : link.share) + push.share;
        Update(push.link, now);
    }
}

bool
CongestionWatch::End(const OperationFootprint& footprint, Picoseconds start, Picoseconds now)
{
    bool met = false;
    for (const OperationFootprint::Push& push : footprint.pushes)
    {
        Link& link = m_links[push.link];
        met = met || (link.congested && link.since < now) || link.until > start;
        --link.users;
        link.share -= push.share;
        Update(push.link, now);
    }
    return met;
}

void
CongestionWatch::Update(DirectedLink number, Picoseconds now)
{
    constexpr double FULL = 1.02; // Acknowledgements and uneven shards make no queue.
    Link& link = m_links[number];
    if (link.congested != (link.source == OperationFootprint::MANY && link.share > FULL))
    {
        if (link.congested && link.since < now)
        {
            link.total += now - link.since;
            link.until = now;
        }
        link.congested = !link.congested;
        link.since = now;
        if (m_efficiency < 1)
        {
            m_fluid.SetNow(static_cast<double>(now) / SECOND);
            m_fluid.SetEfficiency(number, link.congested ? m_efficiency : 1);
        }
    }
}

DirectedLink
CongestionWatch::FindWorst() const
{
    const auto worst =
        std::max_element(m_links.begin(), m_links.end(), [](const Link& a, const Link& b) {
            return a.total < b.total;
        });
    return static_cast<DirectedLink>(worst - m_links.begin());
}

} // namespace ns3::innet

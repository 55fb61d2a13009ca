// SPDX-License-Identifier: GPL-2.0-only

#include "ddos-shedder.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace ns3::innet
{

namespace
{

constexpr double PARTS = 1024;        ///< Of a share.
constexpr double OVERLOAD = 1.1;      ///< Below it, drops at the edge cost more than they save.
constexpr double BURST_ROOM = 0.5;    ///< Left free for the sources that yield, over their demand.
constexpr double MOST_ROOM = 0.08;    ///< Of the link, for that.
constexpr double MOST_SLACK = 0.08;   ///< Above a full link, and short of an overload.
constexpr double LEAST_SCALE = 0.85;  ///< If all guards keep to this, the link has room.
constexpr double SCALE_GAIN = 0.25;   ///< Of the error in the load, in a step.
constexpr double MOST_GROWTH = 0.03;  ///< In a step.
constexpr double NEWCOMER_GAIN = 0.3; ///< The weight of the latest.
constexpr double USUAL_GAIN = 0.25;   ///< Likewise.
constexpr double NEARLY_FULL = 0.9;   ///< Of the budget: new sources need the rest.
constexpr uint32_t ALERT_STEPS = 100; ///< For which the budget outlasts an attack.

} // namespace

DdosShedder::DdosShedder(double shares)
    : m_shares(shares)
{
}

void
DdosShedder::SetLoad(double load)
{
    m_load = load;
    if (load > OVERLOAD)
    {
        m_scale = m_scale > 0 ? m_scale : LEAST_SCALE;
        m_calmSteps = 0;
    }
}

void
DdosShedder::Hear(const DdosTrack& track, uint32_t level, Picoseconds now)
{
    const DdosConduct& conduct = track.GetConduct();
    const bool measured = track.CountWindows() > 0;
    m_newcomer += track.CountWindows() == 1 ? NEWCOMER_GAIN * (conduct.rate - m_newcomer) : 0;
    Claim& claim = m_claims[track.GetSource() % DDOS_SLOTS];
    Count(claim, -1);
    claim = {track.GetSource(),
             std::min<uint32_t>(level, DDOS_SUSPECT),
             conduct.GetLook(),
             conduct.Yields(),
             static_cast<int64_t>(PARTS * (measured ? conduct.rate : m_newcomer)),
             now + 2 * track.GetWindow().length};
    Count(claim, 1);
}

void
DdosShedder::Move(uint32_t source, uint32_t level)
{
    const auto found = m_claims.find(source % DDOS_SLOTS);
    if (found != m_claims.end() && found->second.source == source)
    {
        Count(found->second, -1);
        found->second.rank = std::min<uint32_t>(level, DDOS_SUSPECT);
        Count(found->second, 1);
    }
}

void
DdosShedder::EndStep()
{
    if (m_scale == 0)
    {
        for (size_t look = 0; m_load < 1 && look < m_usual.size(); ++look)
        {
            m_usual[look] += USUAL_GAIN * (static_cast<double>(m_byLook[look]) - m_usual[look]);
        }
        return;
    }
    const bool sheds = GetRoom(DDOS_RANKS) < 0;
    // A budget that is not used up must not grow, or the next pulse would find it wide open.
    const double change = std::min(SCALE_GAIN * (GetTarget() - m_load), sheds ? MOST_GROWTH : 0);
    m_calmSteps = sheds ? 0 : m_calmSteps + 1;
    m_scale = m_calmSteps > ALERT_STEPS ? 0 : std::max(m_scale * (1 + change), LEAST_SCALE);
}

std::vector<uint32_t>
DdosShedder::EndRound(Picoseconds now)
{
    std::vector<uint32_t> suspects;
    for (auto entry = m_claims.begin(); entry != m_claims.end();)
    {
        Claim& claim = entry->second;
        const bool silent = !std::exchange(claim.heard, false) && now > claim.until;
        Count(claim, silent ? -1 : 0);
        if (silent && claim.rank == DDOS_SUSPECT)
        {
            suspects.push_back(claim.source);
        }
        entry = silent ? m_claims.erase(entry) : std::next(entry);
    }
    return suspects;
}

double
DdosShedder::GetChance(uint32_t rank) const
{
    if (m_scale == 0 || rank == DDOS_TRUSTED)
    {
        return 0;
    }
    const auto demand = static_cast<double>(std::max<int64_t>(m_byRank[rank], 1));
    double room = GetRoom(rank);
    if (rank == DDOS_ORDINARY)
    {
        // Users are not spread evenly, and other guards' spare budget goes to suspects. The
        // untried do not count: an attack's first step passes for calm, and adds to them.
        const double usual = std::accumulate(m_usual.begin(), m_usual.end() - 1, 0.0);
        room = std::max(room, usual - static_cast<double>(m_byRank[DDOS_TRUSTED]));
    }
    return std::clamp(1 - room / demand, 0.0, 1.0);
}

bool
DdosShedder::IsCrowd(uint32_t look) const
{
    if (m_scale == 0 || look == DdosConduct::LOOKS || GetRoom(DDOS_RANKS) >= 0)
    {
        return false;
    }
    const auto growth = [this](size_t of) {
        return static_cast<double>(m_byLook[of]) - m_usual[of];
    };
    double most = 0;
    int64_t spared = 0; // if only the looks that have grown more were blamed
    for (size_t other = 0; other < m_usual.size(); ++other)
    {
        most = std::max(most, growth(other));
        spared += other < DdosConduct::LOOKS && growth(other) <= growth(look) ? m_byLook[other] : 0;
    }
    // A lesser attack must not hide behind a greater one, or behind its own untried sources.
    const bool overflows = static_cast<double>(spared) > NEARLY_FULL * GetRoom(DDOS_TRUSTED);
    return 2 * growth(look) > most || (growth(look) > m_usual[look] && overflows);
}

void
DdosShedder::Count(const Claim& claim, int64_t times)
{
    m_byRank[claim.rank] += times * claim.demand;
    m_byLook[claim.look] += times * claim.demand;
    m_yielding += claim.yields ? times * claim.demand : 0;
}

// Only TCP gains by room on the link: all others lose by it what no defence would let through. So
// do they by each dip in the load, the more so the more of the blamed get through, as users may be
// among those. A little too much load fills the dips.
double
DdosShedder::GetTarget() const
{
    const double yielding = static_cast<double>(m_yielding) / PARTS / m_shares;
    const auto blamed = static_cast<double>(m_byRank[DDOS_UNPROVEN] + m_byRank[DDOS_SUSPECT]);
    const double passed = std::clamp(GetRoom(DDOS_UNPROVEN) / std::max(blamed, 1.0), 0.0, 1.0);
    return yielding > 0 ? 1 - std::min(BURST_ROOM * yielding, MOST_ROOM)
                        : 1 + MOST_SLACK * passed * passed;
}

double
DdosShedder::GetRoom(uint32_t rank) const
{
    double room = PARTS * m_shares * m_scale;
    for (uint32_t better = 0; better < rank; ++better)
    {
        room -= static_cast<double>(m_byRank[better]);
    }
    return room;
}

} // namespace ns3::innet

// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-urgency.h"

#include <algorithm>
#include <tuple>

namespace ns3::innet::pisa
{

Urgency::Urgency(const std::vector<Unit>& units)
    : m_units(units),
      m_chains(units.size())
{
    std::vector<uint32_t> depths(units.size());
    for (auto id = static_cast<Id>(units.size()); id-- > 0;)
    {
        Chains& own = m_chains[id];
        for (const auto [other, gap] : units[id].after)
        {
            Chains& earlier = m_chains[other];
            earlier.followers.push_back({id, gap});
            earlier.tail = std::max(earlier.tail, own.tail + gap);
            earlier.dataTail = std::max(earlier.dataTail, gap * (own.dataTail + 1));
            earlier.dependents += gap;
        }
        for (Id inner = id; inner < units[id].end; ++inner)
        {
            depths[inner] = 0;
            for (const auto [other, gap] : units[inner].after)
            {
                depths[inner] = std::max(depths[inner], other < id ? 0 : depths[other] + gap);
            }
            own.span = std::max(own.span, depths[inner]);
            own.innerDependents += m_chains[inner].dependents;
        }
    }
}

void
Urgency::Favour(Id unit)
{
    m_chains[unit].favoured = true;
}

bool
Urgency::IsFavoured(Id unit) const
{
    return m_chains[unit].favoured;
}

uint32_t
Urgency::GetSpan(Id unit) const
{
    return m_chains[unit].span;
}

const std::vector<Precedence>&
Urgency::GetFollowers(Id unit) const
{
    return m_chains[unit].followers;
}

uint32_t
Urgency::Pressure(Id unit, Id rival, const std::vector<bool>& done) const
{
    uint32_t most = m_chains[unit].tail;
    for (Id outer = m_units[unit].parent; outer != NONE; outer = m_units[outer].parent)
    {
        const Unit& around = m_units[outer];
        const Id end = around.parent == NONE ? m_units.size() : m_units[around.parent].end;
        uint32_t waiting = 0;
        for (Id id = around.parent == NONE ? 0 : around.parent + 1; id < end; id = m_units[id].end)
        {
            if (m_units[id].branch != around.branch || m_units[id].inEgress != around.inEgress)
            {
                continue;
            }
            if (id <= rival && rival < m_units[id].end)
            {
                return most;
            }
            waiting = std::max(waiting, done[id] ? 0 : m_chains[id].tail + m_chains[unit].span);
        }
        most = std::max(most, waiting);
    }
    return most;
}

bool
Urgency::Prefers(const Candidate& a, const Candidate& b, const std::vector<bool>& done) const
{
    const auto rank = [&](const Candidate& own, const Candidate& rival) {
        const auto first = [&](const Candidate& of) {
            return of.gateway == NONE || a.gateway == b.gateway ? of.unit : of.gateway;
        };
        const Unit& unit = m_units[own.unit];
        const Id head = first(own);
        const Chains& chains = m_chains[head];
        const int64_t pressure = Pressure(head, first(rival), done);
        const bool isLeaf = m_units[head].end - head <= (head == own.unit ? 1U : 2U);
        return std::tuple(-int64_t{unit.firstStage},
                          unit.priority,
                          own.joins,
                          chains.favoured || m_chains[own.unit].favoured,
                          unit.firstStage == NONE ? pressure : -pressure,
                          chains.span == 0,
                          chains.tail,
                          own.closes,
                          own.whole,
                          chains.dataTail,
                          chains.innerDependents,
                          isLeaf,
                          -int64_t{m_chains[own.unit].dependents});
    };
    return rank(a, b) > rank(b, a);
}

} // namespace ns3::innet::pisa

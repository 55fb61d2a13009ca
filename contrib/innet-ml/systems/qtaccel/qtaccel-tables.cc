// SPDX-License-Identifier: GPL-2.0-only

#include "qtaccel-tables.h"

#include <functional>
#include <numeric>

namespace ns3::innet
{

namespace
{

template <typename Word>
uint64_t
CountUnequal(const std::vector<Word>& left, const std::vector<Word>& right)
{
    const uint64_t equal = std::inner_product(left.begin(),
                                              left.end(),
                                              right.begin(),
                                              uint64_t{0},
                                              std::plus<>(),
                                              std::equal_to<>());
    return left.size() - equal;
}

} // namespace

QtaccelTables::QtaccelTables(uint32_t states, uint32_t actions)
    : m_actions(actions),
      m_q(std::size_t{states} * actions),
      m_best(states)
{
}

uint32_t
QtaccelTables::GetStates() const
{
    return m_best.size();
}

uint32_t
QtaccelTables::GetActions() const
{
    return m_actions;
}

void
QtaccelTables::Store(uint32_t state, uint32_t action, int32_t q, bool exactMax)
{
    GetRow(state)[action] = q;
    if (exactMax)
    {
        m_best[state] = FindQtaccelBest(GetRow(state), m_actions);
    }
    else if (q > m_best[state].q)
    {
        m_best[state] = {q, action};
    }
}

uint64_t
QtaccelTables::CountDifferences(const QtaccelTables& other) const
{
    return CountUnequal(m_q, other.m_q) + CountUnequal(m_best, other.m_best);
}

uint64_t
QtaccelTables::CountStale() const
{
    uint64_t stale = 0;
    for (uint32_t state = 0; state < GetStates(); ++state)
    {
        stale += m_best[state].q > FindQtaccelBest(GetRow(state), m_actions).q ? 1 : 0;
    }
    return stale;
}

} // namespace ns3::innet

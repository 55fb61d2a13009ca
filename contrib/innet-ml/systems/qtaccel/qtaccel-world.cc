// SPDX-License-Identifier: GPL-2.0-only

#include "qtaccel-world.h"

#include "ns3/fpga-resources.h"
#include "ns3/innet-error.h"
#include "ns3/innet-text.h"

#include <algorithm>
#include <cmath>

namespace ns3::innet
{

QtaccelWorld::QtaccelWorld(QtaccelGrid grid, uint32_t actions, QtaccelGridRewards rewards)
    : m_grid(std::move(grid)),
      m_rewards(rewards),
      m_actions(actions)
{
    if (actions != 4 && actions != 8)
    {
        throw InputError(Concat("a grid has 4 or 8 actions, not ", actions));
    }
    if (m_grid->rows.empty() || std::max(GetWidth(), GetHeight()) > QtaccelGrid::MAX_SIDE)
    {
        throw InputError(Concat("a map has 1 to ", QtaccelGrid::MAX_SIDE, " rows and columns"));
    }
    m_yBits = GetAddressBits(GetHeight());
    m_stateBits = GetAddressBits(GetWidth()) + m_yBits;
}

QtaccelWorld::QtaccelWorld(std::vector<QtaccelMove> moves, uint32_t actions)
    : m_moves(std::move(moves)),
      m_actions(actions)
{
    if (actions < 2 || actions > MAX_ACTIONS)
    {
        throw InputError(Concat("a world has 2 to ", MAX_ACTIONS, " actions, not ", actions));
    }
    const std::size_t states = m_moves.size() / actions;
    const auto strays = [states](const QtaccelMove& move) { return move.next >= states; };
    if (states == 0 || states > MAX_STATES || m_moves.size() % actions != 0 ||
        std::any_of(m_moves.begin(), m_moves.end(), strays))
    {
        throw InputError("a world needs a move, to one of its states, for each state and action");
    }
    m_stateBits = GetAddressBits(states);
}

uint32_t
QtaccelWorld::GetActions() const
{
    return m_actions;
}

unsigned
QtaccelWorld::GetActionBits() const
{
    return GetAddressBits(m_actions);
}

unsigned
QtaccelWorld::GetStateBits() const
{
    return m_stateBits;
}

unsigned
QtaccelWorld::GetYBits() const
{
    return m_yBits;
}

uint32_t
QtaccelWorld::GetAddresses() const
{
    return 1U << m_stateBits;
}

uint32_t
QtaccelWorld::GetWidth() const
{
    return m_grid ? m_grid->GetWidth() : m_moves.size() / m_actions;
}

uint32_t
QtaccelWorld::GetHeight() const
{
    return m_grid ? m_grid->GetHeight() : 1;
}

uint32_t
QtaccelWorld::GetState(uint32_t x, uint32_t y) const
{
    return x << m_yBits | y;
}

bool
QtaccelWorld::IsLive(uint32_t state) const
{
    return m_grid ? m_grid->GetCell(state >> m_yBits, state % (1U << m_yBits)) == QtaccelGrid::FREE
                  : state < GetWidth();
}

bool
QtaccelWorld::IsWalledIn(uint32_t state) const
{
    bool stays = m_grid && IsLive(state);
    for (uint32_t action = 0; stays && action < m_actions; ++action)
    {
        stays = GetMove(state, action).next == state;
    }
    return stays;
}

QtaccelMove
QtaccelWorld::GetMove(uint32_t state, uint32_t action) const
{
    if (!IsLive(state))
    {
        return {state, true, 0};
    }
    if (!m_grid)
    {
        return m_moves[std::size_t{state} * m_actions + action];
    }
    const QtaccelHeading heading = GetQtaccelHeading(action, m_actions);
    const int64_t x = int64_t{state >> m_yBits} + heading.dx;
    const int64_t y = int64_t{state % (1U << m_yBits)} + heading.dy;
    const char cell = m_grid->GetCell(x, y);
    if (cell == QtaccelGrid::BLOCKED)
    {
        return {state, false, m_rewards.wall};
    }
    const bool isGoal = cell == QtaccelGrid::GOAL;
    return {GetState(x, y), isGoal, isGoal ? m_rewards.goal : m_rewards.step};
}

const QtaccelGrid*
QtaccelWorld::GetGrid() const
{
    return m_grid ? &*m_grid : nullptr;
}

const QtaccelGridRewards&
QtaccelWorld::GetGridRewards() const
{
    return m_rewards;
}

double
QtaccelWorld::GetLargestReward() const
{
    if (m_grid)
    {
        return std::max(
            {std::abs(m_rewards.goal), std::abs(m_rewards.wall), std::abs(m_rewards.step)});
    }
    double largest = 0;
    for (const QtaccelMove& move : m_moves)
    {
        largest = std::max(largest, std::abs(move.reward));
    }
    return largest;
}

double
QtaccelWorld::GetLargestValue(double gamma) const
{
    // A penalty for walls is paid once, since a good policy does not walk into them again.
    double repeated = m_grid ? std::max(std::abs(m_rewards.step), m_rewards.wall) : 0;
    for (const QtaccelMove& move : m_moves)
    {
        repeated = std::max(repeated, move.terminal ? 0 : std::abs(move.reward));
    }
    // Without a discount, no sensible path is longer than the number of states.
    const double laterSteps = gamma < 1 ? gamma / (1 - gamma) : GetAddresses();
    return GetLargestReward() + repeated * laterSteps;
}

bool
QtaccelWorld::CanBestValueFall() const
{
    const auto costs = [](const QtaccelMove& move) { return move.reward < 0; };
    for (auto row = m_moves.begin(); row != m_moves.end(); row += m_actions)
    {
        if (std::all_of(row, row + m_actions, costs))
        {
            return true;
        }
    }
    return m_grid && std::min(m_rewards.step, m_rewards.goal) < 0;
}

} // namespace ns3::innet

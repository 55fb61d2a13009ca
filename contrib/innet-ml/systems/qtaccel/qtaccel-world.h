// SPDX-License-Identifier: GPL-2.0-only

#ifndef QTACCEL_WORLD_H
#define QTACCEL_WORLD_H

#include "qtaccel-grid.h"

#include <cstdint>
#include <optional>
#include <vector>

namespace ns3::innet
{

/// What an action does in a state.
struct QtaccelMove
{
    uint32_t next = 0;     ///< The state that it leads to.
    bool terminal = false; ///< Whether it ends the episode.
    double reward = 0;     ///< What it pays, on average.
};

/// What moves on a map pay.
struct QtaccelGridRewards
{
    double goal = 1;      ///< For reaching a goal.
    double wall = -0.001; ///< For walking into an obstacle or the edge, which goes nowhere.
    double step = 0;      ///< For any other move.
};

/**
 * An environment with one outcome for each state and action: a map or a transition table.
 *
 * Hardware draws a start from all 2^n addresses. An address where the agent cannot be (an obstacle,
 * a goal, padding) is a state in which every action ends the episode and pays nothing.
 */
class QtaccelWorld
{
  public:
    static constexpr uint32_t MAX_STATES = 1U << 24; ///< The widest state that the LFSR can draw.
    static constexpr uint32_t MAX_ACTIONS = 256;     ///< The most actions.

    /// A map with 4 or 8 actions. A state is {x, y}, with y in the low bits.
    QtaccelWorld(QtaccelGrid grid, uint32_t actions, QtaccelGridRewards rewards = {});

    /// A transition table. @param moves Those of state 0, then those of state 1, and so on.
    QtaccelWorld(std::vector<QtaccelMove> moves, uint32_t actions);

    uint32_t GetActions() const;    ///< @return The number of actions.
    unsigned GetActionBits() const; ///< @return The width of an action.
    unsigned GetStateBits() const;  ///< @return The width of a state.
    unsigned GetYBits() const;      ///< @return The width of a map's y; 0 for a table.
    uint32_t GetAddresses() const;  ///< @return 2^GetStateBits().
    uint32_t GetWidth() const;      ///< @return A map's columns, or a table's states.
    uint32_t GetHeight() const;     ///< @return A map's rows; 1 for a table.

    /// @return The state of a cell. A table's states lie along row 0.
    uint32_t GetState(uint32_t x, uint32_t y) const;

    /// @return Whether the agent can be in @p state and act there.
    bool IsLive(uint32_t state) const;

    /// @return Whether @p state is a free cell that no move leaves or enters.
    bool IsWalledIn(uint32_t state) const;

    /// @return What @p action does at any address.
    QtaccelMove GetMove(uint32_t state, uint32_t action) const;

    const QtaccelGrid* GetGrid() const;               ///< @return The map; null for a table.
    const QtaccelGridRewards& GetGridRewards() const; ///< @return What moves on the map pay.

    /// @return The largest magnitude of a reward.
    double GetLargestReward() const;

    /// @return About the largest magnitude that a Q value reaches with the discount @p gamma.
    double GetLargestValue(double gamma) const;

    /**
     * @return Whether Q-learning from zeros may lower the best value of a state that is not walled
     * in. It cannot while every state has an action that costs nothing.
     */
    bool CanBestValueFall() const;

  private:
    std::optional<QtaccelGrid> m_grid; ///< For a map.
    QtaccelGridRewards m_rewards;      ///< For a map.
    std::vector<QtaccelMove> m_moves;  ///< For a table.
    uint32_t m_actions;                ///< In each state.
    unsigned m_yBits = 0;              ///< Zero for a table.
    unsigned m_stateBits = 0;          ///< At least one.
};

/**
 * Reads a CSV file with a row for each state and action: `state,action,next_state,reward` and
 * optionally `terminal`. Throws an InputError at a missing, repeated or out-of-range transition.
 */
QtaccelWorld ReadQtaccelTable(const std::string& path);

/**
 * Makes a bandit. Its arms pay from 0.2 to 0.8 in even steps, in an order that @p layout decides.
 *
 * With @p armStates above 1 it is stateful: a pull empties the arm, an arm at rest refills in
 * armStates - 1 steps, and an arm pays in proportion to its level. The state is all the levels,
 * as the digits of a number with arm 0 lowest.
 */
QtaccelWorld MakeQtaccelBandit(uint32_t arms, uint32_t armStates, uint64_t layout);

} // namespace ns3::innet

#endif // QTACCEL_WORLD_H

// SPDX-License-Identifier: GPL-2.0-only

#ifndef QTACCEL_JUDGE_H
#define QTACCEL_JUDGE_H

#include "qtaccel-tables.h"
#include "qtaccel-world.h"

namespace ns3::innet
{

/// How good the greedy policy of a Q table is.
struct QtaccelScore
{
    double optimalActions = 1; ///< The share of states in which its action is a best one.
    double optimalPaths = 1;   ///< The share from which every action that it takes is.
};

/**
 * Knows the best actions of an environment without learning: by breadth-first search on a map whose
 * rewards favour the shortest paths, and otherwise by value iteration in floating point.
 */
class QtaccelJudge
{
  public:
    /// Solves @p world, which must outlive the judge. @param gamma The discount.
    QtaccelJudge(const QtaccelWorld& world, double gamma);

    /// @return Whether @p action is a best one in @p state.
    bool IsOptimal(uint32_t state, uint32_t action) const;

    /// @return The free cells from which no goal can be reached. They are not judged.
    uint32_t GetCutOffStates() const;

    /// @return The steps from the farthest cell of a map to a goal; 0 for a table.
    uint32_t GetLongestPath() const;

    /// @return The score of the policy that takes each state's highest Q value.
    QtaccelScore Score(const QtaccelTables& tables) const;

  private:
    /// Finds the actions that shorten the way to a goal.
    void SearchMap();

    /// Finds the actions with the highest discounted return, in the states that are judged.
    void IterateValues(double gamma);

    const QtaccelWorld& m_world;    ///< What is judged.
    std::vector<bool> m_optimal;    ///< By state and action.
    std::vector<uint32_t> m_judged; ///< The states that have a best action.
    uint32_t m_cutOff = 0;          ///< The live states that have none.
    uint32_t m_longestPath = 0;     ///< On a map.
};

} // namespace ns3::innet

#endif // QTACCEL_JUDGE_H

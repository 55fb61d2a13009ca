// SPDX-License-Identifier: GPL-2.0-only

#ifndef RL_REPLAY_H
#define RL_REPLAY_H

#include "rl-environment.h"

#include <optional>
#include <string>

namespace ns3::innet
{

/**
 * Replays a table of states and rewards, over and over, whatever the agent does.
 *
 * The table has a header. Its column `reward`, if any, pays for the action taken in that row's
 * state. Its column `expected_action`, if any, says which that should be where it is not
 * empty. Every other, but for an index and remarks, is a dimension of the state. Values are in real
 * units.
 */
class ReplayEnvironment : public Environment
{
  public:
    /// Read the CSV file at @p path, for an agent with @p actions. @throws InputError
    ReplayEnvironment(const std::string& path, uint32_t actions);

    /// @return the range of each column; a constant one is widened by 1 each way
    EnvironmentSpace GetSpace() const override;
    std::vector<double> Observe() override;
    StepResult Step(uint32_t action) override;

    /// @throws InputError, with the line, unless every row has @p dims values that fit @p format
    void Check(size_t dims, FixedFormat format) const;

    /// @return the rows of the table
    size_t GetRows() const;

    /// @return whether the table has the column `expected_action`
    bool ExpectsActions() const;

    /// @return the action, if any, that is expected for state number @p step, from 0
    std::optional<uint32_t> GetExpectedAction(uint64_t step) const;

  private:
    /// One step.
    struct Row
    {
        std::vector<double> state;        ///< What the agent sees.
        double reward{0};                 ///< What it then gets.
        std::optional<uint32_t> expected; ///< What it should do.
        size_t line{0};                   ///< In the file.
    };

    std::string m_path;      ///< For messages.
    uint32_t m_actions;      ///< As given.
    std::vector<Row> m_rows; ///< At least one.
    size_t m_next{0};        ///< The present row.
    bool m_expects{false};   ///< See ExpectsActions.
};

} // namespace ns3::innet

#endif // RL_REPLAY_H

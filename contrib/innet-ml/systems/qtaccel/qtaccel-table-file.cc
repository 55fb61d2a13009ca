// SPDX-License-Identifier: GPL-2.0-only

#include "qtaccel-world.h"

#include "ns3/innet-columns.h"
#include "ns3/innet-error.h"

#include <algorithm>
#include <tuple>

namespace ns3::innet
{

namespace
{

/// One row of the file.
struct Row
{
    uint32_t state = 0;   ///< Where the move begins.
    uint32_t action = 0;  ///< Which move it is.
    QtaccelMove move;     ///< What it does.
    std::size_t line = 0; ///< Where it stands.
};

/// @return The rows by state and action.
std::vector<Row>
ReadRows(const std::string& path)
{
    CsvReader csv(path, {"state", "action", "next_state", "reward"});
    TableColumns columns(csv);
    const std::size_t state = columns.Require("state");
    const std::size_t action = columns.Require("action");
    const std::size_t next = columns.Require("next_state");
    const std::size_t reward = columns.Require("reward");
    const auto terminal = columns.Take({"terminal", "terminated", "is_terminal", "done"});
    const auto probability = columns.Take({"probability", "prob"});
    columns.RefuseRest();

    std::vector<Row> rows;
    while (csv.Next())
    {
        if (probability && csv.GetReal(*probability) != 1)
        {
            csv.Fail(
                "the probability is not 1, but QTAccel's worlds have one outcome for each move");
        }
        Row& row = rows.emplace_back();
        row.state = csv.GetInteger(state, 0, QtaccelWorld::MAX_STATES - 1);
        row.action = csv.GetInteger(action, 0, QtaccelWorld::MAX_ACTIONS - 1);
        row.move.next = csv.GetInteger(next, 0, QtaccelWorld::MAX_STATES - 1);
        row.move.reward = csv.GetReal(reward);
        row.move.terminal = terminal && ReadTruth(csv, *terminal);
        row.line = csv.GetLineNumber();
    }
    if (rows.empty())
    {
        throw InputError(path, 0, "the table has no transitions");
    }
    std::sort(rows.begin(), rows.end(), [](const Row& a, const Row& b) {
        return std::tie(a.state, a.action, a.line) < std::tie(b.state, b.action, b.line);
    });
    return rows;
}

/// Refuses the table unless its row number @p index is the move that belongs there.
void
CheckPlace(const std::string& path,
           const std::vector<Row>& rows,
           std::size_t index,
           uint32_t actions)
{
    const Row& row = rows[std::min(index, rows.size() - 1)];
    const std::size_t place = std::size_t{row.state} * actions + row.action;
    if (index < rows.size() && place < index)
    {
        throw InputError(path,
                         row.line,
                         Concat("state ",
                                row.state,
                                " has action ",
                                row.action,
                                " already, on line ",
                                rows[index - 1].line));
    }
    if (place != index)
    {
        const Row& near = index % actions == 0 ? row : rows[index - 1];
        throw InputError(path,
                         near.line,
                         Concat("the transition of state ",
                                index / actions,
                                ", action ",
                                index % actions,
                                " is missing; each state from 0 needs actions 0 to ",
                                actions - 1));
    }
}

} // namespace

QtaccelWorld
ReadQtaccelTable(const std::string& path)
{
    const std::vector<Row> rows = ReadRows(path);
    const uint32_t states = rows.back().state + 1;
    uint32_t actions = 2;
    for (const Row& row : rows)
    {
        actions = std::max(actions, row.action + 1);
    }

    std::vector<QtaccelMove> moves;
    while (moves.size() < std::max(std::size_t{states} * actions, rows.size()))
    {
        CheckPlace(path, rows, moves.size(), actions);
        const Row& row = rows[moves.size()];
        if (row.move.next >= states)
        {
            throw InputError(path,
                             row.line,
                             Concat("next_state ",
                                    row.move.next,
                                    " is out of range: the table has rows for states 0 to ",
                                    states - 1));
        }
        moves.push_back(row.move);
    }
    return {std::move(moves), actions};
}

} // namespace ns3::innet

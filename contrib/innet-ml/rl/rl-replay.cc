// SPDX-License-Identifier: GPL-2.0-only

#include "rl-replay.h"

#include "ns3/innet-columns.h"
#include "ns3/innet-error.h"
#include "ns3/innet-quantity.h"

#include <algorithm>

namespace ns3::innet
{

namespace
{

/// @return The columns that are left, unless one belongs to a log of transitions.
std::vector<size_t>
TakeState(const CsvReader& csv, TableColumns& columns)
{
    columns.TakeIndexes();
    columns.TakeRemarks();
    columns.RefuseNearMisses();
    std::vector<size_t> state = columns.GetRest();
    for (const size_t column : state)
    {
        const std::string key = GetNameKey(csv.GetHeader()[column]);
        bool logged = StartsWith(key, "next");
        for (const std::string name : {"action",
                                       "episode",
                                       "step",
                                       "timestep",
                                       "done",
                                       "terminal",
                                       "terminated",
                                       "truncated"})
        {
            logged = logged || key == name || key == name + "s";
        }
        if (logged)
        {
            columns.Refuse(column,
                           "would be a dimension of the state, since a replay is one unending run "
                           "of states and rewards; remove it, or begin its name with 'state'");
        }
    }
    return state;
}

} // namespace

ReplayEnvironment::ReplayEnvironment(const std::string& path, uint32_t actions)
    : m_path(path),
      m_actions(actions)
{
    CsvReader csv(path);
    const std::vector<std::string>& header = csv.GetHeader();
    if (std::all_of(header.begin(), header.end(), [](const std::string& name) {
            return TryParseReal(name).has_value();
        }))
    {
        throw InputError(path, 0, "needs a header row, such as: x,y,reward");
    }
    TableColumns columns(csv);
    const auto reward = columns.Take({"reward"});
    const auto expected = columns.Take({"expected_action"});
    const std::vector<size_t> state = TakeState(csv, columns);
    m_expects = expected.has_value();
    while (csv.Next())
    {
        Row& row = m_rows.emplace_back();
        row.line = csv.GetLineNumber();
        for (const size_t column : state)
        {
            row.state.push_back(csv.GetReal(column));
        }
        row.reward = reward ? csv.GetReal(*reward) : 0;
        if (expected && !csv.GetText(*expected).empty())
        {
            row.expected = csv.GetInteger(*expected, 0, UINT16_MAX);
        }
    }
    if (m_rows.empty() || m_rows.front().state.empty())
    {
        throw InputError(path, 0, "has no states");
    }
}

EnvironmentSpace
ReplayEnvironment::GetSpace() const
{
    EnvironmentSpace space{m_rows.front().state, m_rows.front().state, m_actions};
    for (size_t dim = 0; dim < space.mins.size(); ++dim)
    {
        for (const Row& row : m_rows)
        {
            space.mins[dim] = std::min(space.mins[dim], row.state[dim]);
            space.maxes[dim] = std::max(space.maxes[dim], row.state[dim]);
        }
        if (space.mins[dim] == space.maxes[dim])
        {
            space.mins[dim] -= 1;
            space.maxes[dim] += 1;
        }
    }
    return space;
}

std::vector<double>
ReplayEnvironment::Observe()
{
    return m_rows[m_next].state;
}

StepResult
ReplayEnvironment::Step(uint32_t /* action */)
{
    const Row& row = m_rows[m_next];
    m_next = (m_next + 1) % m_rows.size();
    return {row.reward, false};
}

void
ReplayEnvironment::Check(size_t dims, FixedFormat format) const
{
    for (const Row& row : m_rows)
    {
        if (row.state.size() != dims)
        {
            throw InputError(m_path,
                             row.line,
                             Concat("a state of ",
                                    row.state.size(),
                                    " values, and the setup's n_dims is ",
                                    dims));
        }
        std::vector<double> values = row.state;
        values.push_back(row.reward);
        for (const double value : values)
        {
            if (value <= format.ToDouble(int64_t{format.Min()} - 1) ||
                value >= format.ToDouble(int64_t{format.Max()} + 1))
            {
                throw InputError(m_path,
                                 row.line,
                                 Concat(value,
                                        " does not fit ",
                                        format.bits,
                                        " bits, of which ",
                                        format.fractionBits,
                                        " are the fraction"));
            }
        }
    }
}

size_t
ReplayEnvironment::GetRows() const
{
    return m_rows.size();
}

bool
ReplayEnvironment::ExpectsActions() const
{
    return m_expects;
}

std::optional<uint32_t>
ReplayEnvironment::GetExpectedAction(uint64_t step) const
{
    return m_rows[step % m_rows.size()].expected;
}

} // namespace ns3::innet

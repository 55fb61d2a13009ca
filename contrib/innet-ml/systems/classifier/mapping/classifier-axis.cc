// SPDX-License-Identifier: GPL-2.0-only
#include "classifier-axis.h"

#include "classifier-sums.h"

#include <set>

namespace ns3::innet::classifier
{
namespace
{

/// @return where the runs of fields begin over which the value only rises or only falls, and their
/// end
std::vector<uint64_t>
ListRuns(const Encoding& encoding)
{
    constexpr uint64_t INFINITE = 0x7f800000; // NaNs follow it
    constexpr uint64_t SIGN = 0x80000000;
    const uint64_t end = uint64_t{encoding.GetTop()} + 1;
    if (!encoding.isFloat)
    {
        return {0, end};
    }
    return {0, INFINITE, INFINITE + 1, SIGN, SIGN + INFINITE, SIGN + INFINITE + 1, end};
}

/// @return the first field up to @p high for which @p test differs from that of @p low, or @p low
template <typename Test>
uint64_t
FindChange(uint64_t low, uint64_t high, Test test)
{
    const bool first = test(low);
    if (test(high) == first)
    {
        return low;
    }
    while (high - low > 1)
    {
        const uint64_t middle = (low + high) / 2;
        (test(middle) == first ? low : high) = middle;
    }
    return high;
}

/// Adds to @p starts where, in each of the @p runs, @p column reaches and passes @p mark.
void
AddCuts(const ml::Column& column,
        const Encoding& encoding,
        double mark,
        const std::vector<uint64_t>& runs,
        std::set<uint64_t>& starts)
{
    // The cuts are searched for with the model's own arithmetic, so its rounding is kept.
    const auto below = [&](uint64_t field) {
        return column.Compute(encoding.Decode(field)) < mark;
    };
    const auto above = [&](uint64_t field) {
        return column.Compute(encoding.Decode(field)) > mark;
    };
    for (size_t run = 1; run < runs.size(); ++run)
    {
        starts.insert(FindChange(runs[run - 1], runs[run] - 1, below));
        starts.insert(FindChange(runs[run - 1], runs[run] - 1, above));
    }
}

/// @return as ListRuns(), for @p column, in which each member of a step has a run of its own
std::vector<uint64_t>
ListColumnRuns(const ml::Column& column, const Encoding& encoding)
{
    std::vector<uint64_t> runs = ListRuns(encoding);
    ml::Column before{column.feature};
    for (const ml::Preparation& step : column.steps)
    {
        std::set<uint64_t> starts(runs.begin(), runs.end());
        before.isSingle = step.isSingle;
        for (const double member : step.members)
        {
            AddCuts(before, encoding, member, runs, starts);
        }
        runs.assign(starts.begin(), starts.end());
        before.steps.push_back(step);
    }
    return runs;
}

} // namespace

Axis::Axis(const ml::Model& model,
           const Encoding& encoding,
           const std::vector<ml::Question>& questions)
    : m_width(encoding.width)
{
    const std::vector<uint64_t> plain = ListRuns(encoding);
    std::set<uint64_t> starts(plain.begin(), plain.end());
    std::map<size_t, std::vector<uint64_t>> runsOfColumn;
    for (const ml::Question& question : questions)
    {
        const ml::Column& column = model.columns[question.column];
        std::vector<uint64_t>& runs = runsOfColumn[question.column];
        if (runs.empty())
        {
            runs = ListColumnRuns(column, encoding);
            starts.insert(runs.begin(), runs.end());
        }
        AddCuts(column, encoding, question.threshold, runs, starts);
        m_columns[question.column];
    }
    m_starts.assign(starts.begin(), starts.end());
    for (auto& [column, values] : m_columns)
    {
        for (size_t i = 0; i < GetSize(); ++i)
        {
            values.push_back(model.columns[column].Compute(encoding.Decode(m_starts[i])));
        }
    }
}

size_t
Axis::GetSize() const
{
    return m_starts.size() - 1;
}

Stretches
Axis::Answer(const ml::Question& question) const
{
    const std::vector<double>& values = m_columns.at(question.column);
    Stretches yes(GetSize());
    for (size_t i = 0; i < values.size(); ++i)
    {
        yes[i] = question.Holds(values[i]);
    }
    return yes;
}

Lookup
Axis::MakeLookup(const Rows& values, Lookup::Kind kind) const
{
    Lookup lookup{"", kind, {}};
    uint64_t covered = 0;
    for (size_t i = 0; i < GetSize(); ++i)
    {
        if (i + 1 < GetSize() && values[i] == values[i + 1])
        {
            continue;
        }
        // Of the blocks that make up all below the stretch's end, it needs those that reach into
        // it. Earlier stretches have longer prefixes inside the first of them.
        for (uint64_t end = m_starts[i + 1]; end > covered;)
        {
            const uint64_t size = lookup.kind == Lookup::EXACT ? 1 : end & (~end + 1);
            end -= size;
            lookup.rows.push_back(
                {{{static_cast<uint32_t>(end), MaskOfBlock(size, m_width)}}, values[i]});
        }
        covered = m_starts[i + 1];
    }
    return lookup;
}

} // namespace ns3::innet::classifier

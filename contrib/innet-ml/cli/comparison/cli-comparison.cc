// SPDX-License-Identifier: GPL-2.0-only

#include "cli-comparison.h"

#include "ns3/innet-text.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <fmt/core.h>

namespace ns3::innet
{

namespace
{

std::string
FormatPercent(double fraction, bool withSign = false)
{
    return withSign ? fmt::format("{:+.1f}%", 100 * fraction)
                    : fmt::format("{:.1f}%", 100 * fraction);
}

bool
IsWithinTolerance(const Comparison::Row& row)
{
    return row.tolerance == 0 || std::abs(row.GetError()) <= row.tolerance;
}

} // namespace

double
Comparison::Row::GetError() const
{
    return measured == 0 ? simulated : simulated / measured - 1;
}

Comparison::Comparison(std::string title)
    : m_title(std::move(title))
{
}

Comparison&
Comparison::Add(Row row)
{
    m_rows.push_back(std::move(row));
    return *this;
}

Comparison&
Comparison::Require(const std::string& claim, bool holds)
{
    m_claims.emplace_back(claim, holds);
    return *this;
}

Comparison&
Comparison::Note(const std::string& text)
{
    m_notes.push_back(text);
    return *this;
}

Comparison&
Comparison::Summarise(double tolerance)
{
    m_summarised = true;
    return tolerance == 0 ? *this
                          : Require("the mean error is at most " + FormatPercent(tolerance),
                                    GetErrors().first <= tolerance);
}

std::pair<double, double>
Comparison::GetErrors() const
{
    double mean = 0;
    double worst = 0;
    for (const Row& row : m_rows)
    {
        mean += std::abs(row.GetError()) / static_cast<double>(m_rows.size());
        worst = std::max(worst, std::abs(row.GetError()));
    }
    return {mean, worst};
}

bool
Comparison::Passes() const
{
    Tally tally;
    Count(tally);
    return tally.failed == 0;
}

void
Comparison::Count(Tally& tally) const
{
    for (const Row& row : m_rows)
    {
        ++(row.tolerance == 0 ? tally.unjudged : tally.judged);
        tally.failed += IsWithinTolerance(row) ? 0 : 1;
    }
    for (const auto& [claim, holds] : m_claims)
    {
        ++tally.judged;
        tally.failed += holds ? 0 : 1;
    }
}

std::string
Comparison::Format() const
{
    std::vector<std::vector<std::string>> cells{{"", "measured", "simulated", "error", ""}};
    std::vector<std::string> reasons;
    for (const Row& row : m_rows)
    {
        std::string verdict;
        if (row.tolerance != 0)
        {
            verdict = (IsWithinTolerance(row) ? "within " : "FAILS: beyond ") +
                      FormatPercent(row.tolerance);
        }
        else if (!row.unjudged.empty())
        {
            if (reasons.empty() || reasons.back() != row.unjudged)
            {
                reasons.push_back(row.unjudged);
            }
            verdict = Concat("unjudged [", reasons.size(), "]");
        }
        cells.push_back({row.label,
                         FormatRounded(row.measured, 5),
                         FormatRounded(row.simulated, 5),
                         FormatPercent(row.GetError(), true),
                         std::string(Trim((row.fitted ? "* " : "") + verdict))});
    }
    std::string text = m_title + "\n" + (m_rows.empty() ? "" : FormatColumns(cells));
    if (m_summarised)
    {
        const auto [mean, worst] = GetErrors();
        text += Concat("  ",
                       m_rows.size(),
                       " figures: mean error ",
                       FormatPercent(mean),
                       ", worst ",
                       FormatPercent(worst),
                       "\n");
    }
    for (const auto& [claim, holds] : m_claims)
    {
        text += Concat(holds ? "  holds: " : "  FAILS: ", claim, "\n");
    }
    for (size_t i = 0; i < reasons.size(); ++i)
    {
        text += Concat("  [", i + 1, "] ", reasons[i], "\n");
    }
    for (const std::string& note : m_notes)
    {
        text += Concat("  note: ", note, "\n");
    }
    return text;
}

Document
Comparison::Describe() const
{
    Document rows = Document::List();
    for (const Row& row : m_rows)
    {
        rows.Append(Document::Map(
            {{"label", row.label},
             {"measured", row.measured},
             {"simulated", row.simulated},
             {"error", row.GetError()},
             {"fitted", row.fitted},
             {"tolerance", row.tolerance == 0 ? Document() : Document(row.tolerance)},
             {"unjudged", row.unjudged.empty() ? Document() : Document(row.unjudged)}}));
    }
    Document claims = Document::Map();
    for (const auto& [claim, holds] : m_claims)
    {
        claims.Set(claim, holds);
    }
    Document table = Document::Map({{"title", m_title},
                                    {"passes", Passes()},
                                    {"rows", rows},
                                    {"claims", claims},
                                    {"notes", Document::ListOf(m_notes)}});
    if (m_summarised)
    {
        table.Set("mean_error", GetErrors().first);
        table.Set("worst_error", GetErrors().second);
    }
    return table;
}

std::string
FormatComparisons(const std::vector<Comparison>& comparisons)
{
    std::string text;
    for (const Comparison& comparison : comparisons)
    {
        text += comparison.Format() + "\n";
    }
    return text + "* marks a figure that the model's costs were fitted to, or derived from.\n";
}

Document
DescribeComparisons(const std::vector<Comparison>& comparisons)
{
    Document list = Document::List();
    for (const Comparison& comparison : comparisons)
    {
        list.Append(comparison.Describe());
    }
    return list;
}

} // namespace ns3::innet

// SPDX-License-Identifier: GPL-2.0-only

#include "sweep-tables.h"

#include "sweep-interval.h"

#include "ns3/innet-csv.h"

#include <algorithm>
#include <set>

namespace ns3::innet::sweep
{

namespace
{

using Words = std::vector<std::string>;

constexpr std::size_t MAX_SHOWN_POINTS = 24;
constexpr std::size_t MAX_SHOWN_METRICS = 4;

std::size_t
FindPosition(const Words& words, const std::string& word)
{
    return std::find(words.begin(), words.end(), word) - words.begin();
}

void
AddRow(CsvWriter& table, const Words& cells)
{
    for (const std::string& cell : cells)
    {
        table.AddCell(cell);
    }
    table.EndRow();
}

std::string
FormatEstimate(const std::vector<double>& samples)
{
    if (samples.empty())
    {
        return "-";
    }
    const Interval interval = EstimateMean(samples);
    return FormatRounded(interval.mean) +
           (interval.margin ? " ± " + FormatRounded(*interval.margin, 2) : "");
}

} // namespace

Tables::Tables(const Grid& grid, Store& store)
    : m_grid(grid),
      m_headlines(Document::Map())
{
    m_rows.reserve(grid.CountRuns());
    for (std::size_t i = 0; i < grid.CountRuns(); ++i)
    {
        const GridRun run = grid.GetRun(i);
        const Outcome outcome = store.Inspect(run);
        m_rows.push_back({outcome, outcome.HasResults() ? ReadMetrics(store.GetPath(run)) : ""});
    }
    for (std::string& notice : m_notices)
    {
        notice += Concat(" (", m_noticeCounts.at(notice), " of ", m_rows.size(), " runs)");
    }
    NoteGaps();
    bool seedsMatter = grid.CountSeeds() == 1 || Count(Status::OK) < m_rows.size();
    for (std::size_t i = 0; i < m_rows.size() && !seedsMatter; ++i)
    {
        seedsMatter = m_rows[i].metrics != m_rows[i - i % grid.CountSeeds()].metrics;
    }
    if (!seedsMatter)
    {
        m_notices.emplace_back("every seed gave the same metrics, so the intervals are 0");
    }
}

std::string
Tables::ReadMetrics(const std::string& folder)
{
    const Document summary = ReadJsonFile(folder + "/summary.json");
    const std::size_t known = m_metrics.size();
    Words cells(known);
    for (const auto& [name, value] : summary.At("metrics").GetMembers())
    {
        const std::size_t column = FindPosition(m_metrics, name);
        if (column == m_metrics.size())
        {
            m_metrics.push_back(name);
            cells.emplace_back();
        }
        cells[column] = value.ToText();
    }
    if (m_metrics.size() > known)
    {
        const Document report = ReadJsonFile(folder + "/report.json");
        for (const auto& [name, label] : report.At("headlines").GetMembers())
        {
            m_headlines.Set(name, m_headlines.Get(name, label));
        }
    }
    std::set<std::string> seen;
    for (const std::string& notice : summary.GetTexts("notices"))
    {
        if (seen.insert(notice).second && ++m_noticeCounts[notice] == 1)
        {
            m_notices.push_back(notice);
        }
    }
    return Join(cells, ",");
}

/// A metric that only some seeds of a point could measure has a mean of fewer than runs_ok.
void
Tables::NoteGaps()
{
    std::set<std::string> names;
    for (std::size_t first = 0; first < m_rows.size(); first += m_grid.CountSeeds())
    {
        const auto samples = GetSamples(first);
        for (std::size_t metric = 0; metric < samples.size(); ++metric)
        {
            if (!samples[metric].empty() && samples[metric].size() < CountOk(first))
            {
                names.insert(m_metrics[metric]);
            }
        }
    }
    if (!names.empty())
    {
        m_notices.push_back(
            "only some seeds of a point measured these, and the means are of those seeds: " +
            Join({names.begin(), names.end()}, ", "));
    }
}

/// @return How many runs are OK of the point that begins at run @p first.
std::size_t
Tables::CountOk(std::size_t first) const
{
    return std::count_if(&m_rows[first], &m_rows[first] + m_grid.CountSeeds(), [](const Row& row) {
        return row.outcome.status == Status::OK;
    });
}

Words
Tables::GetCells(const Row& row) const
{
    Words cells = Split(row.metrics, ',');
    cells.resize(m_metrics.size());
    return cells;
}

/// @return For each metric, its values in the OK runs of the point that begins at run @p first.
std::vector<std::vector<double>>
Tables::GetSamples(std::size_t first) const
{
    std::vector<std::vector<double>> samples(m_metrics.size());
    for (std::size_t i = first; i < first + m_grid.CountSeeds(); ++i)
    {
        const Words cells = m_rows[i].outcome.status == Status::OK ? GetCells(m_rows[i]) : Words();
        for (std::size_t metric = 0; metric < cells.size(); ++metric)
        {
            if (!cells[metric].empty())
            {
                samples[metric].push_back(ParseReal(cells[metric]));
            }
        }
    }
    return samples;
}

Words
Tables::GetSweptNames() const
{
    Words names;
    for (const Setting& setting : m_grid.GetSwept())
    {
        const Words own = {"status", "message", "folder", "runs"};
        names.push_back((FindPosition(own, setting.name) < own.size() ? "flag_" : "") +
                        setting.name);
    }
    return names;
}

void
Tables::WriteResults(const std::string& path) const
{
    Words columns = GetSweptNames();
    columns.insert(columns.end(), {"RngRun", "status", "message", "folder"});
    for (const std::string& metric : m_metrics)
    {
        const bool taken = FindPosition(columns, metric) < columns.size();
        columns.insert(columns.end() - 2, (taken ? "metric_" : "") + metric);
    }
    CsvWriter table(path, columns);
    for (std::size_t i = 0; i < m_rows.size(); ++i)
    {
        const GridRun run = m_grid.GetRun(i);
        const Words metrics = GetCells(m_rows[i]);
        Words cells = run.cells;
        cells.push_back(ToString(m_rows[i].outcome.status));
        cells.insert(cells.end(), metrics.begin(), metrics.end());
        cells.insert(cells.end(), {m_rows[i].outcome.message, "runs/" + run.key});
        AddRow(table, cells);
    }
    table.Close();
}

void
Tables::WriteSummary(const std::string& path) const
{
    Words columns = GetSweptNames();
    columns.insert(columns.end(), {"runs", "runs_ok"});
    for (const std::string& metric : m_metrics)
    {
        columns.insert(columns.end(), {metric + "_mean", metric + "_ci95"});
    }
    CsvWriter table(path, columns);
    const std::size_t seeds = m_grid.CountSeeds();
    for (std::size_t first = 0; first < m_rows.size(); first += seeds)
    {
        Words cells = m_grid.GetRun(first).cells;
        cells.back() = Concat(seeds);
        cells.push_back(Concat(CountOk(first)));
        for (const std::vector<double>& samples : GetSamples(first))
        {
            const Interval interval = samples.empty() ? Interval() : EstimateMean(samples);
            cells.push_back(samples.empty() ? "" : FormatReal(interval.mean));
            cells.push_back(interval.margin ? FormatReal(*interval.margin) : "");
        }
        AddRow(table, cells);
    }
    table.Close();
}

const Document&
Tables::GetHeadlines() const
{
    return m_headlines;
}

const Words&
Tables::GetNotices() const
{
    return m_notices;
}

std::size_t
Tables::Count(Status status) const
{
    return std::count_if(m_rows.begin(), m_rows.end(), [status](const Row& row) {
        return row.outcome.status == status;
    });
}

std::string
Tables::FindWriteFailure() const
{
    const auto found = std::find_if(m_rows.begin(), m_rows.end(), [](const Row& row) {
        return row.outcome.CouldNotWrite();
    });
    return found == m_rows.end() ? "" : found->outcome.message;
}

std::string
Tables::FormatPoints() const
{
    std::vector<Words> rows = {GetSweptNames()};
    std::vector<std::size_t> shown;
    for (const auto& headline : m_headlines.GetMembers())
    {
        if (shown.size() < MAX_SHOWN_METRICS)
        {
            rows[0].push_back(headline.first);
            shown.push_back(FindPosition(m_metrics, headline.first));
        }
    }
    const std::size_t points = m_rows.size() / m_grid.CountSeeds();
    for (std::size_t point = 0; point < std::min(points, MAX_SHOWN_POINTS); ++point)
    {
        const auto samples = GetSamples(point * m_grid.CountSeeds());
        rows.push_back(m_grid.GetRun(point * m_grid.CountSeeds()).cells);
        rows.back().pop_back();
        for (const std::size_t metric : shown)
        {
            rows.back().push_back(FormatEstimate(samples.at(metric)));
        }
    }
    const std::string more = points > MAX_SHOWN_POINTS
                                 ? Concat("  and ", points - MAX_SHOWN_POINTS, " more points\n")
                                 : "";
    return shown.empty() ? "" : FormatColumns(rows) + more;
}

Words
Tables::ListProblems() const
{
    std::map<Status, std::size_t> firsts;
    for (std::size_t i = 0; i < m_rows.size(); ++i)
    {
        firsts.emplace(m_rows[i].outcome.status, i);
    }
    firsts.erase(Status::OK);
    Words lines;
    for (const auto& [status, first] : firsts)
    {
        const Words cells = m_grid.GetRun(first).cells;
        Words flags;
        for (const Setting& setting : m_grid.GetSwept())
        {
            flags.push_back(Concat("--", setting.name, '=', QuoteForShell(cells[flags.size()])));
        }
        flags.push_back("--RngRun=" + cells.back());
        lines.push_back(Concat(Count(status),
                               ' ',
                               ToString(status),
                               ", such as ",
                               Join(flags, " "),
                               ": ",
                               m_rows[first].outcome.message));
    }
    return lines;
}

} // namespace ns3::innet::sweep

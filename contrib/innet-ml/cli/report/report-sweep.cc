// SPDX-License-Identifier: GPL-2.0-only

#include "report-sweep.h"

#include "report-page.h"
#include "report-sweep-charts.h"

#include "ns3/innet-csv.h"
#include "ns3/innet-document.h"
#include "ns3/innet-error.h"

#include <algorithm>
#include <cmath>

namespace ns3::innet::report
{

namespace
{

using Words = std::vector<std::string>;

constexpr std::size_t MAX_POINT_ROWS = 200;
constexpr std::size_t MAX_FAILURE_ROWS = 20;

std::vector<Factor>
ReadFactors(const Document& sweep)
{
    std::vector<Factor> factors;
    for (const Document& axis : sweep.GetItems("swept"))
    {
        Factor factor{axis.At("name").AsText(), axis.GetTexts("values"), {}, 1};
        for (const Document& number : axis.GetItems("numbers"))
        {
            factor.numbers.push_back(number.AsReal());
        }
        if (factor.values.empty() ||
            (!factor.numbers.empty() && factor.numbers.size() != factor.values.size()))
        {
            axis.Fail("expected values, and a number for each or for none");
        }
        for (Factor& earlier : factors)
        {
            earlier.stride = std::min<std::size_t>(earlier.stride * factor.values.size(), 1 << 30);
        }
        factors.push_back(factor);
    }
    return factors;
}

/// @return The metrics of the list @p wanted or, if it is empty, the headlines; without values.
std::vector<Metric>
ChooseMetrics(const CsvReader& csv, const Document& headlines, const std::string& wanted)
{
    Words known;
    for (const std::string& column : csv.GetHeader())
    {
        if (EndsWith(column, "_ci95"))
        {
            known.push_back(column.substr(0, column.rfind('_')));
        }
    }
    std::vector<Metric> metrics;
    for (const std::string& name : SplitNames(wanted))
    {
        if (std::find(known.begin(), known.end(), name) == known.end())
        {
            throw InputError("--y: this sweep has no metric " + Quote(name) + Suggest(name, known));
        }
        metrics.push_back({name, headlines.Get(name, "").AsText(), {}, {}, ""});
    }
    if (metrics.empty())
    {
        for (const auto& [name, label] : headlines.GetMembers())
        {
            metrics.push_back({name, label.AsText(), {}, {}, ""});
        }
    }
    return metrics;
}

Summary
ReadSummary(const std::string& path, const Document& sweep, const SweepView& view)
{
    Summary summary{ReadFactors(sweep), {}, {}};
    CsvReader csv(path, {"runs_ok"});
    const std::size_t ok = csv.GetColumn("runs_ok");
    std::vector<std::pair<std::size_t, std::size_t>> columns;
    summary.metrics = ChooseMetrics(csv, sweep.At("headlines"), view.y);
    columns.reserve(summary.metrics.size());
    for (const Metric& metric : summary.metrics)
    {
        columns.emplace_back(csv.GetColumn(metric.name + "_mean"),
                             csv.GetColumn(metric.name + "_ci95"));
    }
    const auto read = [&csv](std::size_t i) {
        return csv.GetText(i).empty() ? NAN : csv.GetAnyReal(i);
    };
    while (csv.Next())
    {
        summary.completed.push_back(
            Concat(csv.GetInteger(ok), " of ", sweep.GetItems("seeds").size()));
        for (std::size_t i = 0; i < columns.size(); ++i)
        {
            summary.metrics[i].means.push_back(read(columns[i].first));
            summary.metrics[i].margins.push_back(read(columns[i].second));
        }
    }
    const auto& factors = summary.factors;
    const std::size_t points = factors.empty() ? 1 : factors[0].stride * factors[0].values.size();
    if (summary.completed.size() != points)
    {
        throw InputError(path, 0, Concat("expected a row for each of ", points, " points"));
    }
    if (!view.baseline.empty())
    {
        AddSpeedUps(summary, view.baseline);
    }
    return summary;
}

std::string
FormatMargin(double margin)
{
    return std::isnan(margin) ? "" : " ± " + FormatRounded(margin, 2);
}

void
AddPoints(const Summary& summary, Page& page)
{
    const std::size_t shown = std::min(summary.completed.size(), MAX_POINT_ROWS);
    Table table(shown + 1);
    for (const Factor& factor : summary.factors)
    {
        table[0].push_back(factor.name);
        for (std::size_t i = 0; i < shown; ++i)
        {
            table[i + 1].push_back(factor.GetValue(i));
        }
    }
    for (std::size_t i = 0; i <= shown; ++i)
    {
        table[i].push_back(i == 0 ? "Runs ok" : summary.completed[i - 1]);
    }
    for (const Metric& metric : summary.metrics)
    {
        table[0].push_back(metric.Qualify(FormatLabel(MakeAxis(metric.name, metric.label))));
        for (std::size_t i = 0; i < shown; ++i)
        {
            const double mean = metric.means[i];
            table[i + 1].push_back(
                std::isnan(mean) ? "–" : FormatRounded(mean) + FormatMargin(metric.margins[i]));
        }
    }
    page.AddHeading(shown < summary.completed.size() ? Concat("The first ", shown, " points")
                                                     : "Points");
    page.AddTable(table, summary.factors.size());
}

/// @return The first runs that are not ok, under a header. Counts all of them in @p count.
Table
ReadFailures(const std::string& path, std::size_t& count)
{
    CsvReader csv(path, {"RngRun", "status", "message"});
    const std::size_t status = csv.GetColumn("status");
    const std::size_t message = csv.GetColumn("message");
    Table table = {{csv.GetHeader().begin(), csv.GetHeader().begin() + status + 1}};
    table[0].emplace_back("message");
    while (csv.Next())
    {
        if (csv.GetText(status) != "ok" && ++count <= MAX_FAILURE_ROWS)
        {
            Words& row = table.emplace_back();
            for (std::size_t i = 0; i <= status; ++i)
            {
                row.push_back(csv.GetText(i));
            }
            row.push_back(csv.GetText(message));
        }
    }
    return table;
}

} // namespace

void
ReportSweep(const std::string& folder, Page& page, const SweepView& view)
{
    const Document sweep = ReadJsonFile(folder + "/sweep.json");
    sweep.RequireFormat(1);
    if (!sweep.Has("headlines"))
    {
        throw InputError(folder,
                         0,
                         "this sweep has no tables yet; give its command again, with --collect for "
                         "what is there now");
    }
    const Summary summary = ReadSummary(folder + "/summary.csv", sweep, view);
    const std::size_t seeds = sweep.GetItems("seeds").size();
    const std::size_t points = summary.completed.size();
    std::size_t failed = 0;
    const Table failures = ReadFailures(folder + "/results.csv", failed);
    page.SetTitle(sweep.At("scenario").AsText() + " sweep",
                  Concat(points,
                         points == 1 ? " point" : " points",
                         seeds == 1 ? ", one run each."
                                    : Concat(", each the mean of ",
                                             seeds,
                                             " runs with its 95% interval (Student's t).")));
    page.NoteRelease(sweep.Get("release", "0.1.0").AsText());
    if (failed > 0)
    {
        page.AddAlert(Concat(failed,
                             " of ",
                             points * seeds,
                             " runs are not ok, and are left out of the means."),
                      true);
    }
    for (const Document& notice : sweep.GetItems("notices"))
    {
        page.AddAlert("Notice: " + notice.AsText());
    }
    if (summary.factors.empty() && view.x.empty() && view.panels.empty())
    {
        for (const Metric& metric : summary.metrics)
        {
            page.AddTile(metric.label,
                         metric.name,
                         metric.means[0],
                         FormatMargin(metric.margins[0]));
        }
    }
    else
    {
        AddSweepCharts(summary, view, page);
        AddPoints(summary, page);
    }
    if (failed > 0)
    {
        page.AddHeading(failed > MAX_FAILURE_ROWS ? "The first runs that are not ok"
                                                  : "Runs that are not ok");
        page.AddTable(failures, failures[0].size());
    }
    page.AddHeading("Repeat this sweep");
    page.AddCommand(sweep.GetTexts("command"));
    if (Words words = view.ListWords(); !words.empty())
    {
        words.insert(words.begin(), {"innet", "report", "."});
        page.AddText("Then, in its folder:");
        page.AddCommand(words);
    }
}

} // namespace ns3::innet::report

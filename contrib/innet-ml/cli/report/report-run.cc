// SPDX-License-Identifier: GPL-2.0-only

#include "report-run.h"

#include "ns3/cli-programs.h"
#include "ns3/innet-error.h"
#include "ns3/innet-text.h"

#include <algorithm>
#include <cmath>
#include <sys/stat.h>

namespace ns3::innet::report
{

namespace
{

using Words = std::vector<std::string>;

constexpr int64_t MAX_TABLE_BYTES = 64 << 20;
constexpr std::size_t MAX_NAME_BYTES = 44;

/// @return The keys of a map that each run has, in the order in which they first appear.
Words
ListKeys(const std::vector<Run>& runs, Document Run::*file, const std::string& map)
{
    Document keys = Document::Map();
    for (const Run& run : runs)
    {
        for (const auto& member : (run.*file).At(map).GetMembers())
        {
            keys.Set(member.first, true);
        }
    }
    Words names;
    for (const auto& member : keys.GetMembers())
    {
        names.push_back(member.first);
    }
    return names;
}

/// @return @p first, and then a column for each run.
Words
MakeHeader(const std::string& first, const std::vector<Run>& runs)
{
    Words header = {first};
    for (const Run& run : runs)
    {
        header.push_back(run.name);
    }
    return header;
}

/// @return @p label, and then each run's value of a key. Metrics are rounded.
Words
MakeRow(const std::string& label,
        const std::vector<Run>& runs,
        Document Run::*file,
        const std::string& map,
        const std::string& key)
{
    Words row = {label};
    for (const Run& run : runs)
    {
        const Document value = (run.*file).At(map).Get(key, "–");
        const bool round = map == "metrics" && value.IsNumber();
        row.push_back(round ? FormatRounded(value.AsReal()) : value.ToText());
    }
    return row;
}

/// @return "release", and then the one that made each run.
Words
ListReleases(const std::vector<Run>& runs)
{
    Words row = {"release"};
    for (const Run& run : runs)
    {
        row.push_back(run.summary.At("host").At("innet_version").AsText());
    }
    return row;
}

bool
Differs(const Words& row)
{
    return !std::equal(row.begin() + 2, row.end(), row.begin() + 1);
}

Table
ListDifferences(const std::vector<Run>& runs)
{
    Table rows = Differs(ListReleases(runs)) ? Table{ListReleases(runs)} : Table();
    for (const std::string& key : ListKeys(runs, &Run::summary, "parameters"))
    {
        const Words row = MakeRow(key, runs, &Run::summary, "parameters", key);
        if (Differs(row))
        {
            rows.push_back(row);
        }
    }
    return rows;
}

/// @return A name for each run from its values of @p flags; none if they are long or alike.
Words
MakeNames(const Table& flags, std::size_t count)
{
    Words names;
    for (std::size_t i = 0; i < count; ++i)
    {
        Words settings;
        for (const Words& row : flags)
        {
            settings.push_back(row[0] + "=" + row[i + 1]);
        }
        const std::string name = Join(settings, ", ");
        if (name.size() > MAX_NAME_BYTES || std::count(names.begin(), names.end(), name) > 0)
        {
            return {};
        }
        names.push_back(name);
    }
    return names;
}

/// Names the runs of one scenario by as many of their differences as fit, and others by letters.
void
NameRuns(std::vector<Run>& runs)
{
    const bool alike = std::all_of(runs.begin(), runs.end(), [&runs](const Run& run) {
        return run.summary.At("scenario") == runs[0].summary.At("scenario");
    });
    Words names;
    for (Table flags = ListDifferences(runs); alike && names.empty() && !flags.empty();
         flags.pop_back())
    {
        names = MakeNames(flags, runs.size());
    }
    for (std::size_t i = 0; i < runs.size(); ++i)
    {
        const std::string& scenario = runs[i].summary.At("scenario").AsText();
        runs[i].name =
            names.empty() ? Concat(static_cast<char>('A' + i), ": ", scenario) : names[i];
    }
}

/// @return A scenario's line in `innet list`; empty for a user's script.
std::string
FindDescription(const std::string& scenario)
{
    for (const ScenarioInfo& known : ListScenarios())
    {
        if (known.name == scenario)
        {
            return known.description;
        }
    }
    return "";
}

void
AddHead(const std::vector<Run>& runs, Page& page)
{
    Words scenarios;
    for (const Run& run : runs)
    {
        const std::string& scenario = run.summary.At("scenario").AsText();
        if (std::find(scenarios.begin(), scenarios.end(), scenario) == scenarios.end())
        {
            scenarios.push_back(scenario);
        }
    }
    page.SetTitle(Join(scenarios, ", "),
                  runs.size() == 1 ? FindDescription(scenarios[0])
                                   : Concat(runs.size(), " runs compared"));
    if (const Words releases = ListReleases(runs); Differs(releases))
    {
        page.AddAlert(Concat("These runs are of different releases (",
                             Join({releases.begin() + 1, releases.end()}, ", "),
                             "), so their results may differ by the models as well as by the "
                             "flags."),
                      true);
    }
    else
    {
        page.NoteRelease(releases[1]);
    }
    for (const Run& run : runs)
    {
        const std::string who = run.name.empty() ? "" : " (" + run.name + ")";
        if (run.summary.At("status").AsText() != "ok")
        {
            const std::string& message = run.summary.At("message").AsText();
            page.AddAlert(Concat("The run failed its check", who, ": ", message), true);
        }
        for (const Document& notice : run.summary.GetItems("notices"))
        {
            page.AddAlert(Concat("Notice", who, ": ", notice.AsText()));
        }
    }
}

void
AddHeadlines(const std::vector<Run>& runs, Page& page)
{
    Table table = {MakeHeader("Result", runs)};
    for (const std::string& name : ListKeys(runs, &Run::report, "headlines"))
    {
        const auto has = [&name](const Run& run) { return run.report.At("headlines").Has(name); };
        const Run& run = *std::find_if(runs.begin(), runs.end() - 1, has);
        const std::string& label = run.report.At("headlines").At(name).AsText();
        if (runs.size() == 1)
        {
            page.AddTile(label, name, run.summary.At("metrics").At(name).AsReal());
            continue;
        }
        const std::string text = FormatLabel(MakeAxis(name, label));
        table.push_back(MakeRow(text, runs, &Run::summary, "metrics", name));
    }
    page.AddTable(table);
    table = {MakeHeader("Finding", runs)};
    for (const std::string& label : ListKeys(runs, &Run::report, "findings"))
    {
        table.push_back(MakeRow(label, runs, &Run::report, "findings", label));
    }
    page.AddTable(table, runs.size() + 1);
}

std::string
FormatShare(double part, double whole)
{
    return whole > 0 ? FormatRounded(100 * part / whole, 3) + "%" : "–";
}

/// Each part is a series of boxes, which lie end to end in a bar for each run.
void
AddBreakdown(const std::vector<Run>& all, Page& page)
{
    std::vector<Run> runs;
    for (const Run& run : all)
    {
        if (run.report.Has("breakdown"))
        {
            runs.push_back({run.folder, run.name, {}, run.report.At("breakdown")});
        }
    }
    if (runs.empty())
    {
        return;
    }
    Chart chart;
    Table table = {all.size() == 1 ? Words{"Part", "µs", "Share"} : MakeHeader("Part (µs)", runs)};
    std::vector<double> totals(runs.size());
    for (const std::string& part : ListKeys(runs, &Run::report, "parts_us"))
    {
        Series series{part, Series::Style::BOXES, chart.series.size(), {}};
        table.push_back({part});
        for (std::size_t i = 0; i < runs.size(); ++i)
        {
            const double time = runs[i].report.At("parts_us").Get(part, 0).AsReal();
            series.rows.push_back({totals[i], i - 0.3, totals[i] + time, i + 0.3});
            totals[i] += time;
            table.back().push_back(FormatRounded(time));
        }
        chart.series.push_back(series);
    }
    table.push_back({"total"});
    for (std::size_t i = 0; i < runs.size(); ++i)
    {
        table.back().push_back(FormatRounded(totals[i]));
        chart.y.ticks.emplace_back(runs[i].name, i);
    }
    for (std::size_t row = 0; all.size() == 1 && row < chart.series.size(); ++row)
    {
        const auto& box = chart.series[row].rows[0];
        table[row + 1].push_back(FormatShare(box[2] - box[0], totals[0]));
    }
    Words subjects;
    for (const Run& run : runs)
    {
        const std::string& subject = run.report.At("subject").AsText();
        const bool alike = std::all_of(runs.begin(), runs.end(), [&subject](const Run& other) {
            return other.report.At("subject").AsText() == subject;
        });
        subjects.push_back(alike ? subject : Concat(subject, " (", run.name, ')'));
    }
    subjects.erase(std::unique(subjects.begin(), subjects.end()), subjects.end());
    chart.caption = "Mean latency of " + Join(subjects, " and of ") + ", by part.";
    chart.x = MakeAxis("time_us");
    chart.x.start = 0;
    chart.y.start = runs.size() - 0.4;
    chart.y.end = -0.6;
    chart.height = 90 + 40 * static_cast<int>(runs.size());
    page.AddHeading("Where the latency went");
    page.AddChart("breakdown", chart);
    page.AddTable(table);
}

void
AddUses(const std::vector<Run>& runs, Page& page)
{
    std::vector<std::pair<const Run*, const Document*>> uses;
    for (const Run& run : runs)
    {
        for (const Document& use : run.report.GetItems("uses"))
        {
            // Rows of one resource stand together.
            const auto last = std::find_if(uses.rbegin(), uses.rend(), [&use](const auto& other) {
                return other.second->At("resource") == use.At("resource");
            });
            uses.insert(last == uses.rend() ? uses.end() : last.base(), {&run, &use});
        }
    }
    Table table = {{"Resource", runs.size() > 1 ? "Run" : "", "Used", "Limit", "Share"}};
    std::vector<double> shares;
    for (const auto& [run, use] : uses)
    {
        const double used = use->Get("used", 0).AsReal();
        const double limit = use->Get("limit", 0).AsReal();
        table.push_back({use->At("resource").AsText(),
                         run->name,
                         FormatRounded(used),
                         limit > 0 ? FormatRounded(limit) : "none",
                         FormatShare(used, limit)});
        shares.push_back(limit > 0 ? used / limit : NAN);
    }
    if (!uses.empty())
    {
        page.AddHeading("Device use");
        page.AddMeters(table, shares, 2);
    }
}

void
AddMetrics(const std::vector<Run>& runs, Page& page)
{
    const Words names = ListKeys(runs, &Run::summary, "metrics");
    // A single run's long list is set in two columns.
    const std::size_t rows =
        runs.size() == 1 && names.size() > 8 ? (names.size() + 1) / 2 : names.size();
    page.AddHeading("All metrics");
    for (std::size_t first = 0; first < names.size(); first += rows)
    {
        Table table = {runs.size() == 1 ? Words{"Metric", "Value"} : MakeHeader("Metric", runs)};
        for (std::size_t i = first; i < std::min(first + rows, names.size()); ++i)
        {
            table.push_back(MakeRow(names[i], runs, &Run::summary, "metrics", names[i]));
        }
        page.AddTable(table);
    }
}

void
AddCommands(const std::vector<Run>& runs, Page& page)
{
    page.AddHeading(runs.size() == 1 ? "Repeat this run" : "Repeat these runs");
    for (const Run& run : runs)
    {
        const std::string& name = run.summary.At("scenario").AsText();
        const bool script = FindDescription(name).empty();
        Words words = {"./innet", "run", script ? "scratch/" + name + ".cc" : name};
        // What the run worked out is left to be worked out again, should a flag be changed.
        const Document flags = run.summary.Get("given", run.summary.At("parameters"));
        for (const auto& [flag, value] : flags.GetMembers())
        {
            words.push_back(Concat("--", flag, '=', value.ToText()));
        }
        if (!run.name.empty())
        {
            page.AddText(run.name);
        }
        page.AddCommand(words);
    }
}

} // namespace

std::vector<Run>
ReadRuns(const std::vector<std::string>& folders)
{
    if (folders.size() > MAX_SERIES)
    {
        throw InputError(Concat("at most ", MAX_SERIES, " runs can be overlaid"));
    }
    std::vector<Run> runs;
    for (const std::string& folder : folders)
    {
        runs.push_back({folder,
                        "",
                        ReadJsonFile(folder + "/summary.json"),
                        ReadJsonFile(folder + "/report.json")});
        runs.back().summary.RequireFormat(1);
        runs.back().report.RequireFormat(1);
    }
    if (runs.size() > 1)
    {
        NameRuns(runs);
    }
    return runs;
}

void
ReportRuns(const std::vector<Run>& runs, Page& page)
{
    AddHead(runs, page);
    AddHeadlines(runs, page);
    AddTraceSections(runs, page);
    AddBreakdown(runs, page);
    AddUses(runs, page);
    AddScenarioPlots(runs, page);
    AddMetrics(runs, page);
    if (Table differences = ListDifferences(runs); !differences.empty())
    {
        differences.insert(differences.begin(), MakeHeader("Flag", runs));
        page.AddHeading("How the runs differ");
        page.AddTable(differences, runs.size() + 1);
    }
    AddCommands(runs, page);
}

bool
CanPlot(const Run& run, const std::string& table, Page& page)
{
    struct stat status = {};
    const bool found = stat((run.folder + "/" + table).c_str(), &status) == 0;
    if (!found || status.st_size > MAX_TABLE_BYTES)
    {
        const std::string limit = " is over " + FormatBytes(MAX_TABLE_BYTES);
        page.AddAlert(table + (found ? limit : " is missing") + ", so it is not plotted.");
        return false;
    }
    return true;
}

} // namespace ns3::innet::report

// SPDX-License-Identifier: GPL-2.0-only

// What each scenario owes its users: figures that follow from its traces, a timeline, a report,
// sweeps, and a command line that SEM can drive.

#include "scenario-case.h"

#include "ns3/innet-csv.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

namespace ns3::innet
{
namespace
{

using OutputsTest = ScenarioCase;

/// Percentiles come from a histogram that is this exact.
constexpr double TOLERANCE = 1e-3;

/// @return A column without its empty cells, sorted.
std::vector<double>
ReadColumn(const ScenarioRun& run, const std::string& table, const std::string& name)
{
    std::vector<double> values;
    CsvReader csv(run.GetPath(table), {name});
    for (const std::size_t column = csv.GetColumn(name); csv.Next();)
    {
        if (!csv.GetText(column).empty())
        {
            values.push_back(csv.GetReal(column));
        }
    }
    std::sort(values.begin(), values.end());
    return values;
}

/// @return The share of rows in which two columns agree.
double
Agree(const ScenarioRun& run, const std::string& table, const Words& names)
{
    double equal = 0;
    double rows = 0;
    for (CsvReader csv(run.GetPath(table), names); csv.Next(); ++rows)
    {
        equal += csv.GetText(csv.GetColumn(names.at(0))) == csv.GetText(csv.GetColumn(names.at(1)))
                     ? 1
                     : 0;
    }
    return equal / rows;
}

/// Works out a number, or STATISTIC:TABLE:COLUMN with sum, mean, max, count, negatives, p50, agree.
double
EvaluateTerm(const ScenarioRun& run, const std::string& term)
{
    const Words parts = Split(term, ':');
    if (parts.size() == 1)
    {
        return ParseReal(term);
    }
    if (parts[0] == "agree")
    {
        return Agree(run, parts[1], {parts.begin() + 2, parts.end()});
    }
    const std::vector<double> values = ReadColumn(run, parts[1], parts.at(2));
    const auto count = static_cast<double>(values.size());
    if (parts[0][0] == 'p')
    {
        const double rank = std::ceil(ParseReal(parts[0].substr(1)) * count / 100 - 1e-9);
        return values.at(static_cast<std::size_t>(rank) - 1);
    }
    const double sum = std::accumulate(values.begin(), values.end(), 0.0);
    const auto negatives = std::lower_bound(values.begin(), values.end(), 0.0) - values.begin();
    const std::map<std::string, double> statistics = {{"sum", sum},
                                                      {"mean", sum / count},
                                                      {"max", values.at(values.size() - 1)},
                                                      {"count", count},
                                                      {"negatives", negatives}};
    return statistics.at(parts[0]);
}

double
Evaluate(const ScenarioRun& run, const std::string& formula)
{
    const Words words = SplitWords(formula);
    double value = EvaluateTerm(run, words.at(0));
    for (std::size_t i = 1; i < words.size(); i += 2)
    {
        const double term = EvaluateTerm(run, words.at(i + 1));
        const std::map<std::string, double> results = {{"*", value * term},
                                                       {"/", value / term},
                                                       {"-", value - term}};
        value = results.at(words[i]);
    }
    return value;
}

TEST_P(OutputsTest, SummaryFiguresFollowFromTheTraces)
{
    const ScenarioRun run(GetParam(), MakeFlags("--trace-packets"));
    const Document metrics = run.GetSummary().At("metrics");
    Document figures = m_data.Get("figures", Document::Map());
    for (const char* percent : {"50", "99"})
    {
        if (const std::string name = Concat("latency_p", percent, "_us");
            metrics.Has(name) && !figures.Has(name))
        {
            figures.Set(name, Concat('p', percent, ":latency.csv:latency_us"));
        }
    }
    EXPECT_FALSE(figures.GetMembers().empty()) << "list some in test/scenarios/NAME.toml";
    for (const auto& [name, formula] : figures.GetMembers())
    {
        const double expected = Evaluate(run, formula.AsText());
        EXPECT_NEAR(metrics.At(name).AsReal(), expected, std::fabs(expected) * TOLERANCE) << name;
    }

    const Document report = ReadJsonFile(run.GetPath("report.json"));
    const std::string table =
        report.At("histogram_of").AsText() == "packets" ? "packets.csv" : "latency.csv";
    EXPECT_EQ(Evaluate(run, "sum:histogram.csv:count"), Evaluate(run, "count:" + table + ":id"));
    EXPECT_EQ(Evaluate(run, "max:histogram.csv:high_us"),
              Evaluate(run, "max:" + table + ":latency_us"));
    if (report.Has("breakdown"))
    {
        double total = 0;
        for (const auto& [part, time] : report.At("breakdown").At("parts_us").GetMembers())
        {
            EXPECT_GE(time.AsReal(), 0) << part;
            total += time.AsReal();
        }
        EXPECT_NEAR(total, Evaluate(run, "mean:" + table + ":latency_us"), total * TOLERANCE)
            << "the breakdown";
    }
}

void
CheckTimeline(const Document& trace, const Document& wanted)
{
    EXPECT_LT(trace.GetItems("traceEvents").size(), 201000);
    std::map<int64_t, std::string> groups;
    std::map<int64_t, std::vector<std::pair<double, double>>> tracks;
    std::set<std::string> used;
    for (const Document& event : trace.GetItems("traceEvents"))
    {
        const int64_t track = event.At("tid").AsInteger();
        if (event.At("ph").AsText() != "M")
        {
            used.insert(groups.at(event.At("pid").AsInteger()));
            tracks.at(track).emplace_back(event.At("ts").AsReal(0), event.Get("dur", 0).AsReal(0));
        }
        else if (event.At("name").AsText() == "process_name")
        {
            groups[event.At("pid").AsInteger()] = event.At("args").At("name").AsText();
        }
        else
        {
            tracks[track];
        }
    }
    EXPECT_FALSE(used.empty());
    for (const Document& group : wanted.GetItems())
    {
        EXPECT_EQ(used.count(group.AsText()), 1) << group.AsText();
    }
    // Perfetto drops a span that begins inside another and ends after it.
    for (auto& [track, spans] : tracks)
    {
        std::sort(spans.begin(), spans.end());
        for (std::size_t i = 1; i < spans.size(); ++i)
        {
            const double end = spans[i - 1].first + spans[i - 1].second - 1e-7;
            ASSERT_TRUE(spans[i].first >= end || spans[i].second == 0)
                << "track " << track << " at " << spans[i].first;
        }
    }
}

TEST_P(OutputsTest, TheTimelineIsAValidTraceAndChangesNothing)
{
    const Document cases = m_data.Get("tracks", Document::Map({{"", Document::List()}}));
    for (const auto& [flags, groups] : cases.GetMembers())
    {
        SCOPED_TRACE(flags);
        auto results = ReadResults(ScenarioRun(GetParam(), MakeFlags(flags + " --timeline")));
        CheckTimeline(ParseJson(results["timeline.json"], "timeline.json"), groups);
        results.erase("timeline.json");
        EXPECT_TRUE(results == ReadResults(ScenarioRun(GetParam(), MakeFlags(flags))));
    }
}

TEST_P(OutputsTest, TheReportIsDrawnAndARowOfASweepEqualsTheRun)
{
    const ScenarioRun run(GetParam(), MakeFlags("--RngRun=2"));
    const ProcessResult report = RunProcess({GetProgram("innet-report"), run.GetPath()});
    EXPECT_EQ(report.status, 0);
    EXPECT_TRUE(report.err.empty() || !FindOnPath("gnuplot")) << report.err;

    const TemporaryFolder folder;
    Words command = MakeFlags();
    command.insert(
        command.begin(),
        {GetProgram("innet-sweep"), GetScenario(), "--runs=2", "--out=" + folder.GetPath(), "--"});
    const ProcessResult sweep = RunProcess(command);
    ASSERT_EQ(sweep.status, 0) << sweep.err;
    CsvReader rows(folder.GetPath("results.csv"), {"RngRun"});
    ASSERT_TRUE(rows.Next() && rows.Next());
    const Document metrics = run.GetSummary().At("metrics");
    for (const auto& [name, value] : metrics.GetMembers())
    {
        EXPECT_EQ(rows.GetText(rows.GetColumn(name)), value.ToText()) << name;
    }
}

/// @return A default as Python prints it once SEM has read it: 8 as 8.0, and false as False.
std::string
RespellAsPython(const std::string& text)
{
    if (text == "true" || text == "false")
    {
        return text == "true" ? "True" : "False";
    }
    return TryParseReal(text) && text.find_first_of(".en") == std::string::npos ? text + ".0"
                                                                                : text;
}

/// SEM, ns-3's campaign manager, reads the options from --PrintHelp and passes every one back.
TEST_P(OutputsTest, SemCanReadTheOptionsAndPassThemBack)
{
    const TemporaryFolder folder;
    ProcessOptions fresh;
    fresh.directory = folder.GetPath();
    EXPECT_EQ(RunProcess({GetScenario(), "--PrintGlobals"}, fresh).status, 0);
    const std::string help = RunProcess({GetScenario(), "--PrintHelp"}, fresh).out;
    const std::size_t begin = help.rfind("Program Options:\n");
    ASSERT_NE(begin, std::string::npos);
    const Words lines =
        Split(help.substr(begin, help.rfind("\n\nGeneral Arguments") - begin), '\n');
    const Document flags = ListScenarioFlags(GetScenario()).At("flags");
    ASSERT_EQ(lines.size(), flags.GetItems().size() + 1);
    Words command = {"env", "-i", GetScenario(), "--RngRun=1"};
    for (std::size_t i = 1; i < lines.size(); ++i)
    {
        // It takes the last "--" that one of these characters follows, and the last brackets.
        const std::string& line = lines[i];
        const std::size_t name = line.rfind("--", line.find_last_of("?:|=")) + 2;
        const std::size_t value = line.rfind('[') + 1;
        const std::string& own = flags.At(i - 1).At("name").AsText();
        EXPECT_EQ(line.substr(name, line.find_first_of("?:|=", name) - name), own) << line;
        command.push_back("--" + own + "=" +
                          RespellAsPython(line.substr(value, line.find(']', value) - value)));
    }
    const Words base = MakeFlags("--json");
    command.insert(command.end(), base.begin(), base.end());
    const ProcessResult result = RunProcess(command, fresh);
    ASSERT_EQ(result.status, 0) << result.err;
    EXPECT_EQ(ParseJson(result.out, "summary").At("metrics").ToJson(),
              ScenarioRun(GetParam(), base).GetSummary().At("metrics").ToJson());
    EXPECT_FALSE(std::filesystem::is_empty(folder.GetPath()));
}

INSTANTIATE_TEST_SUITE_P(Each,
                         OutputsTest,
                         testing::ValuesIn(ScenarioCase::List()),
                         ScenarioCase::Name);

} // namespace
} // namespace ns3::innet

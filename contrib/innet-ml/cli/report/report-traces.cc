// SPDX-License-Identifier: GPL-2.0-only

// The sections on latency and throughput, from the traces that every run has.

#include "report-run.h"

#include "ns3/innet-csv.h"
#include "ns3/innet-histogram.h"

#include <algorithm>
#include <cmath>

namespace ns3::innet::report
{

namespace
{

/// Latencies of one run, in picoseconds.
struct Distribution
{
    std::size_t run;
    Histogram histogram;
};

uint64_t
GetPicoseconds(const CsvReader& csv, std::size_t column)
{
    const double time = std::round(csv.GetReal(column) * MICROSECOND);
    if (time < 0 || time > 9e18)
    {
        csv.Fail(Quote(csv.GetText(column)) + " is not a latency");
    }
    return static_cast<uint64_t>(time);
}

Histogram
ReadHistogram(const std::string& path)
{
    Histogram histogram;
    CsvReader csv(path, {"low_us", "high_us", "count"});
    const auto low = csv.GetColumn("low_us");
    const auto high = csv.GetColumn("high_us");
    const auto count = csv.GetColumn("count");
    while (csv.Next())
    {
        // Both ends of a bucket go in, since the outermost are the exact least and greatest.
        const int64_t times = csv.GetInteger(count, 1);
        histogram.Add(GetPicoseconds(csv, low), times / 2);
        histogram.Add(GetPicoseconds(csv, high), times - times / 2);
    }
    return histogram;
}

Histogram
ReadLatencies(const std::string& path)
{
    Histogram histogram;
    CsvReader csv(path, {"latency_us"});
    for (const auto column = csv.GetColumn("latency_us"); csv.Next();)
    {
        histogram.Add(GetPicoseconds(csv, column));
    }
    return histogram;
}

/// Draws the share at or below each latency; or, for the tail, the share at or above it.
Series
MakeCurve(const Histogram& histogram, bool tail)
{
    // Steps that are too small to see are merged.
    constexpr double LEAST_STEP = 0.002;
    constexpr double LEAST_RATIO = 1.03;
    Series curve;
    const auto total = static_cast<double>(histogram.GetCount());
    const auto buckets = histogram.GetBuckets();
    double seen = 0;
    double level = tail ? 1 : 0;
    for (const Histogram::Bucket& bucket : buckets)
    {
        const double time = ToMicroseconds(static_cast<double>(bucket.high));
        const double before = tail ? (total - seen) / total : seen / total;
        seen += static_cast<double>(bucket.count);
        const double after = tail ? std::max(total - seen, 0.5) / total : seen / total;
        const bool visible = tail ? level > after * LEAST_RATIO : after - level > LEAST_STEP;
        if (visible || curve.rows.empty() || seen == total)
        {
            curve.rows.push_back({time, before});
            curve.rows.push_back({time, after});
            level = after;
        }
    }
    return curve;
}

void
MarkPercentiles(Axis& axis, double count)
{
    axis.label = "Percentile";
    axis.log = true;
    axis.start = 1;
    axis.end = 0.5 / count;
    axis.ticks = {{"0", 1}, {"50", 0.5}};
    std::string text = "90";
    for (int nines = 1; std::pow(0.1, nines) > *axis.end; ++nines)
    {
        axis.ticks.emplace_back(text, std::pow(0.1, nines));
        text = nines == 1 ? "99" : nines == 2 ? "99.9" : text + "9";
    }
    if (count > 1e5)
    {
        axis.ticks.erase(axis.ticks.begin() + 1);
    }
}

std::vector<std::string>
Summarise(const std::string& name, const Histogram& histogram)
{
    std::vector<std::string> row = {name, FormatRounded(static_cast<double>(histogram.GetCount()))};
    for (const double percent : {0.0, 50.0, 90.0, 99.0, 99.9, 99.99, 100.0})
    {
        // A percentile that too few samples stand behind is only the maximum under another name.
        const bool known =
            percent <= 50 || percent == 100 || histogram.GetCount() * (100 - percent) > 99.999;
        row.push_back(known ? FormatRounded(ToMicroseconds(histogram.GetPercentile(percent)))
                            : "–");
    }
    return row;
}

/// @param what "operation" or "packet".
void
AddLatency(const std::vector<Run>& runs,
           const std::vector<Distribution>& distributions,
           const std::string& what,
           Page& page)
{
    Chart body;
    Chart tail;
    Table table = {{"Latency (µs)", "Count", "Min", "p50", "p90", "p99", "p99.9", "p99.99", "Max"}};
    double count = 0;
    double least = HUGE_VAL;
    double most = 0;
    for (const auto& [run, histogram] : distributions)
    {
        if (histogram.GetCount() == 0)
        {
            continue;
        }
        for (Chart* chart : {&body, &tail})
        {
            Series& curve = chart->series.emplace_back(MakeCurve(histogram, chart == &tail));
            curve.name = runs[run].name;
            curve.colour = run;
        }
        table.push_back(Summarise(runs.size() > 1 ? runs[run].name : what + "s", histogram));
        count = std::max(count, static_cast<double>(histogram.GetCount()));
        least = std::min(least, static_cast<double>(histogram.GetMin()));
        most = std::max(most, static_cast<double>(histogram.GetMax()));
    }
    if (count == 0)
    {
        return;
    }
    body.x = MakeAxis("latency_us");
    body.x.log = least > 0 && most > 30 * least;
    body.y.label = "Cumulative fraction";
    body.y.start = 0;
    body.y.end = 1.02;
    body.caption = "Distribution of latency over all " + what + "s.";
    tail.x = body.x;
    MarkPercentiles(tail.y, count);
    tail.caption = "The same, with its tail stretched.";
    page.AddHeading("Latency per " + what);
    if (count > 1 || runs.size() > 1)
    {
        page.AddChart(what + "-latency-cdf", body);
    }
    if (count >= 10 && most > least)
    {
        page.AddChart(what + "-latency-tail", tail);
    }
    page.AddTable(table);
}

/// @return The name of the column UNIT_per_s, wherever a spreadsheet has left it.
std::string
FindRateColumn(const CsvReader& csv)
{
    for (const std::string& written : csv.GetHeader())
    {
        std::string name = Join(SplitWords(ToLower(written)), "_");
        if (EndsWith(name, "_per_s"))
        {
            return EndsWith(written, "_per_s") ? written : name;
        }
    }
    csv.Fail("expected a column whose name ends in _per_s");
}

void
AddThroughput(const std::vector<Run>& runs, Page& page)
{
    std::vector<Chart> charts; // One for each thing that is counted.
    for (std::size_t i = 0; i < runs.size(); ++i)
    {
        if (!CanPlot(runs[i], "throughput.csv", page))
        {
            continue;
        }
        CsvReader csv(runs[i].folder + "/throughput.csv", {"start_us", "end_us"});
        const std::string name = FindRateColumn(csv);
        const std::size_t rate = csv.GetColumn(name);
        Series series{runs[i].name, Series::Style::LINE, i, {}};
        while (csv.Next())
        {
            series.rows.push_back({csv.GetReal(csv.GetColumn("start_us")), csv.GetReal(rate)});
            series.rows.push_back({csv.GetReal(csv.GetColumn("end_us")), csv.GetReal(rate)});
        }
        if (series.rows.empty())
        {
            continue;
        }
        const Axis y = MakeAxis(name);
        const auto found = std::find_if(charts.begin(), charts.end(), [&y](const Chart& chart) {
            return chart.y.label == y.label;
        });
        Chart& chart = found == charts.end() ? charts.emplace_back() : *found;
        chart.caption = "Throughput over simulated time.";
        chart.x = MakeAxis("time_us");
        chart.y = y;
        chart.x.start = chart.y.start = 0;
        chart.series.push_back(series);
    }
    if (!charts.empty())
    {
        page.AddHeading("Throughput");
    }
    for (const Chart& chart : charts)
    {
        page.AddChart("throughput", chart);
    }
}

} // namespace

void
AddTraceSections(const std::vector<Run>& runs, Page& page)
{
    std::vector<Distribution> operations;
    std::vector<Distribution> packets;
    for (std::size_t i = 0; i < runs.size(); ++i)
    {
        const Run& run = runs[i];
        const bool ofPackets = run.report.At("histogram_of").AsText() == "packets";
        if (CanPlot(run, "histogram.csv", page))
        {
            auto& distributions = ofPackets ? packets : operations;
            distributions.push_back({i, ReadHistogram(run.folder + "/histogram.csv")});
        }
        if (ofPackets && CanPlot(run, "latency.csv", page))
        {
            operations.push_back({i, ReadLatencies(run.folder + "/latency.csv")});
        }
    }
    AddLatency(runs, operations, "operation", page);
    AddLatency(runs, packets, "packet", page);
    AddThroughput(runs, page);
}

} // namespace ns3::innet::report

// SPDX-License-Identifier: GPL-2.0-only

// The figures that a scenario asks for with RunResults::AddPlot.

#include "report-run.h"

#include "ns3/innet-csv.h"
#include "ns3/innet-error.h"

#include <algorithm>
#include <cmath>

namespace ns3::innet::report
{

namespace
{

using Rows = std::vector<std::vector<double>>;

constexpr std::size_t MAX_POINTS = 1500;
constexpr std::size_t MAX_BARS = 256;
constexpr std::size_t MAX_BAR_LABELS = 16;
constexpr double MAX_GRID_SIDE = 64;
constexpr double MAX_LABELLED_SIDE = 32;

/// The columns of a table that a plot names.
struct Columns
{
    std::vector<std::string> names; ///< x, and each y.
    Rows numbers;                   ///< By column; NaN where a cell is not a number.
    std::vector<std::string> texts; ///< The first cells of the column that gives labels.
};

Columns
ReadColumns(const std::string& path, const Document& plot)
{
    Columns columns;
    columns.names = {plot.At("x").AsText()};
    for (const Document& name : plot.GetItems("y"))
    {
        columns.names.push_back(name.AsText());
    }
    CsvReader csv(path, columns.names);
    std::vector<std::size_t> positions;
    positions.reserve(columns.names.size());
    for (const std::string& name : columns.names)
    {
        positions.push_back(csv.GetColumn(name));
    }
    const std::size_t labels =
        plot.At("style").AsText() == "grid" ? positions.back() : positions[0];
    columns.numbers.resize(positions.size());
    while (csv.Next())
    {
        for (std::size_t i = 0; i < positions.size(); ++i)
        {
            columns.numbers[i].push_back(TryParseReal(csv.GetText(positions[i])).value_or(NAN));
        }
        if (columns.texts.size() < MAX_POINTS)
        {
            columns.texts.push_back(csv.GetText(labels));
        }
    }
    return columns;
}

/// Keeps the lowest and the highest of each stretch of a long series, so that peaks stay visible.
Rows
Thin(const std::vector<double>& x, const std::vector<double>& y, bool evenly)
{
    Rows rows;
    const std::size_t stretch = x.size() <= MAX_POINTS ? 1 : 2 * x.size() / MAX_POINTS + 1;
    for (std::size_t first = 0; first < x.size(); first += stretch)
    {
        const std::size_t last = std::min(first + stretch, x.size());
        const auto [low, high] = std::minmax_element(y.begin() + first, y.begin() + last);
        const std::size_t a = evenly ? first : std::min(low, high) - y.begin();
        const std::size_t b = evenly ? (first + last) / 2 : std::max(low, high) - y.begin();
        rows.push_back({x[a], y[a]});
        if (b != a)
        {
            rows.push_back({x[b], y[b]});
        }
    }
    return rows;
}

std::string
NameSeries(const Run& run, const Columns& columns, std::size_t column)
{
    const std::string name = columns.names.size() > 2 ? MakeAxis(columns.names[column]).label : "";
    return name + (name.empty() || run.name.empty() ? "" : ", ") + run.name;
}

void
AddCurves(Chart& chart, const Run& run, const Columns& columns, const std::string& style)
{
    using Style = Series::Style;
    const Style drawn = style == "steps"    ? Style::STEPS
                        : style == "points" ? Style::POINTS
                                            : Style::LINE;
    for (std::size_t i = 1; i < columns.names.size(); ++i)
    {
        chart.series.push_back(
            {NameSeries(run, columns, i),
             drawn,
             chart.series.size(),
             Thin(columns.numbers[0], columns.numbers[i], drawn == Style::POINTS)});
    }
}

void
AddBars(Chart& chart, const Columns& columns)
{
    const std::size_t count = std::min(columns.texts.size(), MAX_BARS);
    const double width = 0.8 / static_cast<double>(columns.names.size() - 1);
    double base = chart.y.log ? HUGE_VAL : 0;
    for (std::size_t i = 1; chart.y.log && i < columns.names.size(); ++i)
    {
        for (const double value : columns.numbers[i])
        {
            base = value > 0 ? std::min(base, value / 2) : base;
        }
    }
    for (std::size_t i = 1; i < columns.names.size(); ++i)
    {
        Series bars{NameSeries({}, columns, i), Series::Style::BOXES, i - 1, {}};
        for (std::size_t row = 0; row < count; ++row)
        {
            const double left = row - 0.4 + (i - 1) * width;
            bars.rows.push_back(
                {left,
                 base,
                 left + width,
                 std::max(columns.numbers[i][row], chart.y.log ? base : -HUGE_VAL)});
        }
        chart.series.push_back(bars);
    }
    for (std::size_t row = 0; row < count; row += (count - 1) / MAX_BAR_LABELS + 1)
    {
        chart.x.ticks.emplace_back(columns.texts[row], row);
    }
    chart.x.log = false;
    chart.x.start = -0.6;
    chart.x.end = count - 0.4;
    chart.y.start = base;
    chart.caption +=
        count < columns.numbers[0].size() ? Concat(" The first ", count, " rows.") : "";
}

std::vector<std::pair<std::string, double>>
ListCellTicks(double cells)
{
    std::vector<std::pair<std::string, double>> ticks;
    const double step = std::exp2(std::max(std::ceil(std::log2(cells / 8)), 0.0));
    for (int i = 0; i * step < cells; ++i)
    {
        ticks.emplace_back(FormatReal(i * step), i * step);
    }
    return ticks;
}

/// A grid of more cells than can be seen is drawn in square blocks, each the mean of its cells.
void
AddGrid(Chart& chart, const Columns& columns)
{
    if (columns.names.size() < 3)
    {
        throw InputError("a grid needs a column for y and one for the colour");
    }
    const auto& xs = columns.numbers[0];
    const auto& ys = columns.numbers[1];
    const auto usable = [&](std::size_t i) {
        return xs[i] >= 0 && ys[i] >= 0 && xs[i] + ys[i] < 1e15 &&
               !std::isnan(columns.numbers[2][i]);
    };
    double width = 1;
    double height = 1;
    for (std::size_t i = 0; i < xs.size(); ++i)
    {
        width = usable(i) ? std::max(width, xs[i] + 1) : width;
        height = usable(i) ? std::max(height, ys[i] + 1) : height;
    }
    const double block = std::ceil(std::max(width, height) / MAX_GRID_SIDE);
    const auto side = static_cast<std::size_t>(MAX_GRID_SIDE);
    std::vector<std::pair<double, double>> sums(side * side);
    const bool labelled = columns.names.size() > 3 && std::max(width, height) <= MAX_LABELLED_SIDE;
    for (std::size_t i = 0; i < xs.size(); ++i)
    {
        if (usable(i))
        {
            auto& [sum, count] = sums[static_cast<std::size_t>(ys[i] / block) * side +
                                      static_cast<std::size_t>(xs[i] / block)];
            sum += columns.numbers[2][i];
            ++count;
        }
        if (usable(i) && labelled && i < columns.texts.size())
        {
            chart.annotations.push_back({xs[i], ys[i], columns.texts[i]});
        }
    }
    Series cells{"", Series::Style::CELLS, 0, {}};
    for (std::size_t i = 0; i < sums.size(); ++i)
    {
        const std::size_t row = i / side;
        const double left = (i % side) * block - 0.5;
        const double top = row * block - 0.5;
        // A block without cells is 0/0, which is not drawn.
        cells.rows.push_back(
            {left, top, left + block, top + block, sums[i].first / sums[i].second});
    }
    chart.series.push_back(cells);
    chart.y = MakeAxis(columns.names[1]);
    chart.colourLabel = MakeAxis(columns.names[2]).label;
    chart.x.ticks = ListCellTicks(width);
    chart.y.ticks = ListCellTicks(height);
    chart.x.start = chart.y.end = -0.5;
    chart.x.end = width - 0.5;
    chart.y.start = height - 0.5;
    chart.height = static_cast<int>(std::clamp(60 + 320 * height / width, 160.0, 480.0));
    chart.caption += block > 1 ? Concat(" Means of ", block, " × ", block, " cells.") : "";
}

/// @return The axis for all columns but the first: the last word and the unit that they share.
Axis
MakeSharedAxis(const std::vector<std::string>& names)
{
    Axis axis = MakeAxis(names.back());
    const auto lastWord = [](const Axis& of) { return ToLower(Split(of.label, ' ').back()); };
    for (std::size_t i = 1; i + 1 < names.size(); ++i)
    {
        const Axis other = MakeAxis(names[i]);
        const bool alike = lastWord(other) == lastWord(axis);
        axis.label = alike ? MakeAxis(lastWord(axis)).label : "Value";
        axis.unit = other.unit == axis.unit ? axis.unit : "";
    }
    return axis;
}

/// A chart, and the request that it answers.
struct Figure
{
    const Document* plot;
    Chart chart;
};

/// Curves of several runs share a chart; bars and grids get one each.
void
AddFigure(std::vector<Figure>& figures, const Run& run, const Document& plot)
{
    const Columns columns = ReadColumns(run.folder + "/" + plot.At("table").AsText(), plot);
    const std::string& style = plot.At("style").AsText();
    const bool curves = style != "bars" && style != "grid";
    for (Figure& figure : figures)
    {
        if (curves && *figure.plot == plot)
        {
            AddCurves(figure.chart, run, columns, style);
            return;
        }
    }
    Chart chart;
    chart.caption =
        plot.At("title").AsText() + (curves || run.name.empty() ? "" : " (" + run.name + ")");
    chart.caption += EndsWith(chart.caption, ".") ? "" : ".";
    chart.x = MakeAxis(columns.names[0]);
    chart.y = MakeSharedAxis(columns.names);
    chart.x.log = plot.At("log_x").AsBool();
    chart.y.log = plot.At("log_y").AsBool();
    if (curves)
    {
        AddCurves(chart, run, columns, style);
    }
    else
    {
        (style == "bars" ? AddBars : AddGrid)(chart, columns);
    }
    figures.push_back({&plot, KeepDrawable(chart)});
}

} // namespace

void
AddScenarioPlots(const std::vector<Run>& runs, Page& page)
{
    std::vector<Figure> figures;
    for (const Run& run : runs)
    {
        for (const Document& plot : run.report.GetItems("plots"))
        {
            if (CanPlot(run, plot.At("table").AsText(), page))
            {
                AddFigure(figures, run, plot);
            }
        }
    }
    if (std::any_of(figures.begin(), figures.end(), [](const Figure& figure) {
            return !figure.chart.series.empty();
        }))
    {
        page.AddHeading("From the scenario");
    }
    for (const Figure& figure : figures)
    {
        const std::string& table = figure.plot->At("table").AsText();
        page.AddChart(table.substr(0, table.rfind('.')), figure.chart);
    }
}

} // namespace ns3::innet::report

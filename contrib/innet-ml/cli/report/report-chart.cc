// SPDX-License-Identifier: GPL-2.0-only

#include "report-chart.h"

#include "ns3/innet-integer.h"
#include "ns3/innet-text.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace ns3::innet::report
{

namespace
{

using Style = Series::Style;

constexpr const char* SCRIPT_HEAD = "# A figure of an innet report, format 1.\n"
                                    "# To draw it again, in this folder: gnuplot ";
constexpr int WIDTH = 480;
constexpr std::size_t MAX_LARGE_NOTES = 400; ///< More would overlap at the usual size.

/// Okabe and Ito's colours, which colour-blind readers can tell apart; grey replaces their yellow.
constexpr std::array<const char*, MAX_SERIES> COLOURS =
    {"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#222222", "#999999"};
constexpr std::array<int, MAX_SERIES> MARKS = {7, 5, 9, 13, 11, 6, 4, 8};
constexpr std::array<const char*, 4> DASHES = {"solid", "(7,3)", "(2,3)", "(9,3,2,3)"};

/// @return Which axis a column of a series lies on: 0 for x, 1 for y and 2 for the colour.
std::size_t
GetDimension(Style style, std::size_t column)
{
    if (style == Style::BOXES || style == Style::CELLS)
    {
        return column == 4 ? 2 : column % 2;
    }
    return std::min<std::size_t>(column, 1);
}

FittedAxis
FitAxis(const Chart& chart, std::size_t dimension)
{
    const Axis& axis = dimension == 0 ? chart.x : chart.y;
    double least = HUGE_VAL;
    double most = -HUGE_VAL;
    for (const Series& series : chart.series)
    {
        for (const auto& row : series.rows)
        {
            for (std::size_t i = 0; i < row.size(); ++i)
            {
                if (GetDimension(series.style, i) == dimension && (!axis.log || row[i] > 0))
                {
                    least = std::min(least, row[i]);
                    most = std::max(most, row[i]);
                }
            }
        }
    }
    return {dimension == 0 ? "x" : "y", axis, least, most};
}

/// @return The part of a plot command after "using".
std::string
FormatStyle(const Series& series, const FittedAxis& x, const FittedAxis& y)
{
    const std::size_t look = series.colour % MAX_SERIES;
    const std::string point = x.Column(1) + ":" + y.Column(2);
    const std::string interval = Concat(point, ':', y.Column(3), ':', y.Column(4));
    const std::string box = Join({point, x.Column(1), x.Column(3), y.Column(2), y.Column(4)}, ":");
    const std::string colour = Concat(" lc rgb '", COLOURS[look], "'");
    const std::string line = Concat(colour, " lw 1.8 dt ", DASHES[look % DASHES.size()]);
    const std::string mark = Concat(" pt ", MARKS[look], series.rows.size() > 40 ? " ps 0.3" : "");
    switch (series.style)
    {
    case Style::LINE:
        return point +
               (series.rows.size() > 1 ? " with lines" + line : " with points" + colour + mark);
    case Style::STEPS:
        return point + " with steps" + line;
    case Style::POINTS:
        return point + " with points" + colour + mark;
    case Style::INTERVALS:
        return point + " with linespoints" + line + mark;
    case Style::WHISKERS:
        return interval + " with yerrorbars lc rgb '#222222' pt 0";
    case Style::BOXES:
        return box + " with boxxyerror" + colour;
    default:
        return box + ":5 with boxxyerror lc palette";
    }
}

std::string
FormatPlot(const Chart& chart, const FittedAxis& x, const FittedAxis& y)
{
    std::vector<std::string> clauses;
    for (std::size_t i = 0; i < chart.series.size(); ++i)
    {
        const Series& series = chart.series[i];
        const std::string source = Concat("data index ", i, " using ");
        if (series.style == Style::INTERVALS)
        {
            clauses.push_back(
                Concat(source,
                       Join({x.Column(1), y.Column(2), y.Column(3), y.Column(4)}, ":"),
                       " notitle with yerrorbars pt 0 lc rgb ",
                       QuoteForGnuplot(COLOURS[series.colour % MAX_SERIES])));
        }
        const std::string title = " title " + QuoteForGnuplot(series.name);
        clauses.push_back(source + FormatStyle(series, x, y) + title);
    }
    return "plot " + Join(clauses, ", \\\n     ") + "\n";
}

/// @return The legend's settings. Adds the room that it takes to @p height.
std::string
FormatLegend(const Chart& chart, int& height)
{
    std::size_t count = 0;
    std::size_t longest = 0;
    for (const Series& series : chart.series)
    {
        count += series.name.empty() ? 0 : 1;
        longest = std::max(longest, series.name.size());
    }
    if (count == 0)
    {
        return "unset key\n";
    }
    const std::size_t columns = std::max<std::size_t>(56 / (longest + 7), 1);
    const std::size_t rows = DivideUp(count, columns);
    height += 18 * static_cast<int>(rows);
    return Concat("set key tmargin center vertical maxrows ", rows, " Left reverse samplen 2\n");
}

} // namespace

Chart
KeepDrawable(Chart chart)
{
    std::vector<Series> kept;
    for (Series& series : chart.series)
    {
        const auto hidden = [&chart](const std::vector<double>& row) {
            const auto wild = [](double value) { return !(std::fabs(value) < 1e100); };
            return std::any_of(row.begin(), row.end(), wild) || (chart.x.log && row[0] < 1e-100) ||
                   (chart.y.log && row[1] < 1e-100);
        };
        auto& rows = series.rows;
        rows.erase(std::remove_if(rows.begin(), rows.end(), hidden), rows.end());
        if (!rows.empty())
        {
            kept.push_back(std::move(series));
        }
    }
    chart.series = std::move(kept);
    return chart;
}

std::string
FormatChartData(const Chart& chart)
{
    const auto describe = [](const Axis& axis) { return QuoteForGnuplot(FormatLabel(axis)); };
    std::string out = Concat("# x is ", describe(chart.x), ", y is ", describe(chart.y), '\n');
    for (const Series& series : chart.series)
    {
        const bool boxes = series.style == Style::BOXES || series.style == Style::CELLS;
        const std::size_t columns = series.rows.at(0).size();
        out += Concat("# ", QuoteForGnuplot(series.name), boxes ? ": x1 y1 x2 y2" : ": x y");
        out += columns == 5 ? " value\n" : columns == 4 && !boxes ? " low high\n" : "\n";
        for (const auto& row : series.rows)
        {
            for (const double value : row)
            {
                out += FormatReal(value) + ' ';
            }
            out.back() = '\n';
        }
        out += "\n\n";
    }
    return out;
}

std::string
FormatChartScript(const Chart& chart, const std::string& name)
{
    const FittedAxis x = FitAxis(chart, 0);
    const FittedAxis y = FitAxis(chart, 1);
    int height = chart.height;
    const std::string legend = FormatLegend(chart, height);
    std::string out = SCRIPT_HEAD + name;
    out += Concat(".gp\nset encoding utf8\nset terminal svg size ", WIDTH, ',', height);
    out += " dynamic noenhanced font 'Helvetica,13' background 'white'\n";
    out += Concat("set output '", name, ".svg'\ndata = '", name, ".dat'\n");
    // gnuplot 5.4 takes a box of 0 as 1, which hides small error bars; one near 0 breaks librsvg.
    out += "set border 3 lc rgb '#222222'\n"
           "set tics out nomirror scale 0.6,0\n"
           "set xtics offset 0,0.4; set xlabel offset 0,0.7\n"
           "set ytics offset 0.6,0; set ylabel offset 1,0\n"
           "set grid back lt 1 lw 0.5 lc rgb '#dddddd'\n"
           "set style fill solid 1 noborder\n"
           "set pointsize 0.7; set pointintervalbox 0.01\n";
    out += legend + x.FormatSettings() + y.FormatSettings();
    const Style first = chart.series.at(0).style;
    if (first == Style::CELLS)
    {
        out += "set palette defined (0 '#f2f7fb', 1 '#9ecae1', 2 '#3f8fc5') maxcolors 32\n";
        out += "unset grid\nset cblabel " + QuoteForGnuplot(chart.colourLabel) + "\n";
    }
    for (const Annotation& note : chart.annotations)
    {
        out += Concat("set label ", QuoteForGnuplot(note.text), " front center");
        out += chart.annotations.size() > MAX_LARGE_NOTES ? " font ',10'" : "";
        out += Concat(" at ", x.Place(note.x), ',', y.Place(note.y), '\n');
    }
    return out + FormatPlot(chart, x, y);
}

} // namespace ns3::innet::report

// SPDX-License-Identifier: GPL-2.0-only

#ifndef REPORT_CHART_H
#define REPORT_CHART_H

#include "report-axis.h"

#include <cstddef>
#include <string>
#include <vector>

namespace ns3::innet::report
{

/// How many series of one chart have a colour of their own.
constexpr std::size_t MAX_SERIES = 8;

/// Rows of numbers that are drawn alike.
struct Series
{
    /// How rows are drawn, and what they hold.
    enum class Style
    {
        LINE,      ///< x, y.
        STEPS,     ///< x, y: each y holds until the next x.
        POINTS,    ///< x, y.
        INTERVALS, ///< x, y, least y, greatest y: a line through marks with error bars.
        WHISKERS,  ///< The same: error bars alone.
        BOXES,     ///< left, bottom, right, top.
        CELLS,     ///< The same, and a value that gives the colour.
    };

    std::string name;                      ///< In the legend; empty for none.
    Style style = Style::LINE;             ///< How it is drawn.
    std::size_t colour = 0;                ///< Which colour, dash and mark it has.
    std::vector<std::vector<double>> rows; ///< The data.
};

/// Text at a place in a chart.
struct Annotation
{
    double x;         ///< Of its centre.
    double y;         ///< Of its centre.
    std::string text; ///< What it says.
};

/// A figure, as data.
struct Chart
{
    std::string caption;                 ///< Under the figure.
    Axis x;                              ///< Across.
    Axis y;                              ///< Up.
    std::string colourLabel;             ///< What the colour of CELLS stands for.
    std::vector<Series> series;          ///< What is drawn.
    std::vector<Annotation> annotations; ///< Text on top of it.
    int height = 300;                    ///< In pixels, without the legend.
};

/// @return @p chart without the rows that its axes cannot show, and without empty series.
Chart KeepDrawable(Chart chart);

/// @return The chart's data as gnuplot reads it: a block of rows for each series.
std::string FormatChartData(const Chart& chart);

/// @return A gnuplot script that reads NAME.dat and writes NAME.svg.
std::string FormatChartScript(const Chart& chart, const std::string& name);

} // namespace ns3::innet::report

#endif // REPORT_CHART_H

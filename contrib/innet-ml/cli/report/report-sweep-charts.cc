// SPDX-License-Identifier: GPL-2.0-only

#include "report-sweep-charts.h"

#include "report-page.h"
#include "report-sweep-view.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <tuple>

namespace ns3::innet::report
{

namespace
{

using Words = std::vector<std::string>;

constexpr std::size_t MAX_PANELS = 6;
constexpr std::size_t MAX_NAMED_PANELS = 32;
constexpr std::size_t MAX_TICKS = 12;

/// Where a factor's values lie along the x axis.
struct Layout
{
    Axis axis;
    std::vector<double> positions;
    bool bars = false;
};

/// Values that grow by factors get a logarithmic axis or, if one of them is 0, even spaces.
Layout
LayOut(const Factor& factor, const std::string& style)
{
    const bool worded = factor.numbers.empty();
    Layout layout{{}, factor.numbers, style == "auto" ? worded : style == "bars"};
    const bool even = worded || layout.bars;
    layout.axis.label = factor.name;
    std::vector<double> sorted = factor.numbers;
    std::sort(sorted.begin(), sorted.end());
    const std::size_t count = factor.values.size();
    const bool skewed = !even && count > 2 &&
                        sorted[count - 1] - sorted[count - 2] > 1.9 * (sorted[1] - sorted[0]) &&
                        sorted[(count - 1) / 2] - sorted[0] < 0.35 * (sorted.back() - sorted[0]);
    layout.axis.log = skewed && sorted[0] > 0;
    layout.positions.resize(count);
    const std::size_t every = (count - 1) / (even ? 2 * MAX_TICKS : MAX_TICKS) + 1;
    for (std::size_t i = 0; i < count; ++i)
    {
        const std::size_t rank =
            worded ? i
                   : std::lower_bound(sorted.begin(), sorted.end(), factor.numbers[i]) -
                         sorted.begin();
        if (even || (skewed && !layout.axis.log))
        {
            layout.positions[i] = static_cast<double>(rank);
        }
        if (rank % every == 0)
        {
            layout.axis.ticks.emplace_back(factor.values[i], layout.positions[i]);
        }
    }
    if (even)
    {
        layout.axis.start = -0.6;
        layout.axis.end = count - 0.4;
    }
    return layout;
}

/// Some settings of some factors, and how far they move a row of summary.csv.
struct Slice
{
    std::string name;
    std::size_t offset = 0;
};

/// @return Each combination of the factors, or @p most of them evenly spread.
std::vector<Slice>
Combine(const std::vector<Factor>& factors, std::size_t most, bool& thinned)
{
    std::size_t count = 1;
    for (const Factor& factor : factors)
    {
        count *= factor.values.size();
    }
    thinned = thinned || count > most;
    std::vector<Slice> slices(std::min(count, most));
    for (std::size_t i = 0; i < slices.size(); ++i)
    {
        std::size_t rest = count > most ? i * (count - 1) / (most - 1) : i;
        Words settings;
        for (auto factor = factors.rbegin(); factor != factors.rend(); ++factor)
        {
            const std::size_t value = rest % factor->values.size();
            rest /= factor->values.size();
            slices[i].offset += value * factor->stride;
            settings.insert(settings.begin(), factor->name + "=" + factor->values[value]);
        }
        slices[i].name = Join(settings, ", ");
    }
    return slices;
}

/// Turns series of means with intervals into groups of bars with whiskers.
void
ConvertToBars(Chart& chart)
{
    const std::size_t count = chart.series.size();
    const double width = 0.76 / static_cast<double>(count);
    Series whiskers{"", Series::Style::WHISKERS, 0, {}};
    for (std::size_t i = 0; i < count; ++i)
    {
        chart.series[i].style = Series::Style::BOXES;
        for (auto& row : chart.series[i].rows)
        {
            const double left = row[0] - 0.38 + i * width;
            if (row[3] > row[2])
            {
                whiskers.rows.push_back({left + width / 2, row[1], row[2], row[3]});
            }
            row = {left, 0, left + width, row[1]};
        }
    }
    chart.series.push_back(whiskers);
}

Chart
MakeChart(const Metric& metric,
          const Factor& across,
          const Layout& layout,
          const std::vector<Slice>& lines,
          const Slice& panel)
{
    Chart chart;
    chart.x = layout.axis;
    chart.y = MakeAxis(metric.name, metric.label);
    chart.caption = Concat(metric.Qualify(chart.y.label),
                           " against ",
                           across.name,
                           panel.name.empty() ? "" : ", with ",
                           panel.name,
                           '.');
    double least = HUGE_VAL;
    double most = 0;
    for (const Slice& line : lines)
    {
        Series series{line.name, Series::Style::INTERVALS, chart.series.size(), {}};
        for (std::size_t i = 0; i < across.values.size(); ++i)
        {
            const std::size_t point = panel.offset + line.offset + i * across.stride;
            const double mean = metric.means.at(point);
            const double margin = std::isnan(metric.margins[point]) ? 0 : metric.margins[point];
            if (!std::isnan(mean))
            {
                series.rows.push_back({layout.positions[i], mean, mean - margin, mean + margin});
                least = std::min(least, mean);
                most = std::max(most, mean);
            }
        }
        std::sort(series.rows.begin(), series.rows.end());
        chart.series.push_back(series);
    }
    chart.y.log = !layout.bars && least > 0 && most > 50 * least;
    if (!chart.y.log)
    {
        chart.y.start = 0;
    }
    if (layout.bars)
    {
        ConvertToBars(chart);
    }
    return chart;
}

/// Which factors go across, make lines and make panels.
struct Roles
{
    Factor across;
    std::vector<Factor> lined;
    std::vector<Factor> panelled;
};

/// Where the view is silent, the numeric factor with the most values goes across, and others make
/// lines as long as the colours last.
Roles
AssignRoles(const Summary& summary, const SweepView& view)
{
    Roles roles;
    const Words named = SplitNames(view.panels);
    for (const std::string& name : named)
    {
        roles.panelled.push_back(summary.factors[FindFactor(summary, "--panels", name)]);
    }
    std::vector<Factor> rest;
    std::copy_if(summary.factors.begin(),
                 summary.factors.end(),
                 std::back_inserter(rest),
                 [&named](const Factor& factor) {
                     return std::find(named.begin(), named.end(), factor.name) == named.end();
                 });
    if (!view.x.empty())
    {
        FindFactor(summary, "--x", view.x);
    }
    const auto rank = [&view](const Factor& factor) {
        return std::tuple(factor.name == view.x, factor.numbers.size(), factor.values.size());
    };
    const auto first =
        std::max_element(rest.begin(), rest.end(), [&rank](const Factor& a, const Factor& b) {
            return rank(a) < rank(b);
        });
    if (first == rest.end() || (!view.x.empty() && first->name != view.x))
    {
        throw InputError("--panels: leave out the swept flag that goes across");
    }
    roles.across = std::move(*first);
    rest.erase(first);
    std::size_t count = 1;
    for (const Factor& factor : rest)
    {
        count *= factor.values.size();
        (count > MAX_SERIES && !roles.lined.empty() ? roles.panelled : roles.lined)
            .push_back(factor);
    }
    return roles;
}

} // namespace

void
AddSweepCharts(const Summary& summary, const SweepView& view, Page& page)
{
    const Roles roles = AssignRoles(summary, view);
    const Layout layout = LayOut(roles.across, view.style);
    bool thinned = false;
    const std::vector<Slice> lines = Combine(roles.lined, MAX_SERIES, thinned);
    const std::vector<Slice> panels =
        Combine(roles.panelled, view.panels.empty() ? MAX_PANELS : MAX_NAMED_PANELS, thinned);
    if (thinned)
    {
        page.AddText("The figures show an even selection of the settings; summary.csv has all.");
    }
    Words flat;
    for (const Metric& metric : summary.metrics)
    {
        if (std::none_of(metric.means.begin(), metric.means.end(), [](double mean) {
                return std::fabs(mean) > 0;
            }))
        {
            flat.push_back(metric.name);
            continue;
        }
        for (const Slice& panel : panels)
        {
            page.AddChart(metric.name, MakeChart(metric, roles.across, layout, lines, panel));
        }
    }
    if (!flat.empty())
    {
        page.AddText("Not plotted, being 0 throughout: " + Join(flat, ", ") + ".");
    }
}

} // namespace ns3::innet::report

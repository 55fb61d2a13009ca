// SPDX-License-Identifier: GPL-2.0-only

#ifndef REPORT_SWEEP_CHARTS_H
#define REPORT_SWEEP_CHARTS_H

#include <string>
#include <vector>

namespace ns3::innet::report
{

class Page;
struct SweepView;

/// A swept flag.
struct Factor
{
    std::string name;                ///< Without dashes.
    std::vector<std::string> values; ///< As they are written.
    std::vector<double> numbers;     ///< The values in base units; empty unless all are numbers.
    std::size_t stride = 1;          ///< Rows of summary.csv from one value to the next.

    /// @return Its value at a row of summary.csv.
    const std::string& GetValue(std::size_t point) const
    {
        return values[point / stride % values.size()];
    }
};

/// A metric at each point; NaN where it is unknown.
struct Metric
{
    std::string name;            ///< In summary.json.
    std::string label;           ///< For people.
    std::vector<double> means;   ///< By point.
    std::vector<double> margins; ///< Half of each 95% interval.
    std::string source;          ///< Of a ratio: the label of the metric that it compares.

    /// @return @p text, and for a ratio what it compares.
    std::string Qualify(const std::string& text) const
    {
        return source.empty() ? text : text + " (" + source + ")";
    }
};

/// All that the page shows of summary.csv.
struct Summary
{
    std::vector<Factor> factors;        ///< The last varies fastest.
    std::vector<Metric> metrics;        ///< The headlines, or those asked for.
    std::vector<std::string> completed; ///< By point: "3 of 4".
};

/// Plots each metric against the factors, of which there must be one or more.
void AddSweepCharts(const Summary& summary, const SweepView& view, Page& page);

} // namespace ns3::innet::report

#endif // REPORT_SWEEP_CHARTS_H

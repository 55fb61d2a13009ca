// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_RUN_RESULTS_H
#define INNET_RUN_RESULTS_H

#include "ns3/innet-document.h"

#include <string>
#include <utility>
#include <vector>

namespace ns3::innet
{

/// A figure that the report draws from one of the run's tables.
struct Plot
{
    /// How the rows are drawn.
    enum class Style
    {
        LINES,  ///< A line for each y column.
        STEPS,  ///< The same, as steps.
        POINTS, ///< A mark for each row.
        BARS,   ///< A bar for each row, labelled by its x cell.
        GRID, ///< Cells at (x, y[0]), row 0 on top, coloured by y[1] and labelled by y[2] if given.
    };

    std::string title;          ///< Its caption.
    std::string table;          ///< The CSV file in the run's folder.
    std::string x;              ///< A column.
    std::vector<std::string> y; ///< Columns.
    Style style = Style::LINES; ///< How they are drawn.
    bool logX = false;          ///< Whether the x axis is logarithmic.
    bool logY = false;          ///< Whether the y axis is.
};

/// What a run found: the figures of summary.json, and how report.json presents them.
class RunResults
{
  public:
    /// Sets a metric. Its name carries its unit. One that is not finite is left out.
    void SetMetric(const std::string& name, const Document& number);

    /// Sets a metric that the terminal, the report's head and a sweep's plots also show.
    void SetHeadline(const std::string& name, const Document& number, const std::string& label);

    /// Adds a finding in words, such as "Limited by": "the link".
    void AddFinding(const std::string& label, const std::string& text);

    /// Adds how much of a device's resource the design uses. A limit of 0 means that it has none.
    void AddUse(const std::string& resource, double used, double limit);

    /**
     * Says where latency went.
     * @param subject Whose mean latency it is: "a packet's round trip".
     * @param partsUs Names ("wire", "queueing", "compute") and microseconds that add up to it.
     */
    void SetBreakdown(const std::string& subject,
                      const std::vector<std::pair<std::string, double>>& partsUs);

    /// Asks the report for a figure.
    void AddPlot(const Plot& plot);

    /// @return Name to number.
    const Document& GetMetrics() const;

    /// @return The content of report.json.
    Document DescribeReport() const;

    /// @return The headlines and findings as a short table.
    std::string FormatTable() const;

  private:
    Document m_metrics = Document::Map();   ///< Name to number.
    Document m_headlines = Document::Map(); ///< A metric's name to its label.
    Document m_findings = Document::Map();  ///< Label to text.
    Document m_uses = Document::List();     ///< Resource, used and limit.
    Document m_breakdown;                   ///< Subject and parts.
    Document m_plots = Document::List();    ///< Each Plot.
};

} // namespace ns3::innet

#endif // INNET_RUN_RESULTS_H

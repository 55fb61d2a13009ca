// SPDX-License-Identifier: GPL-2.0-only

#ifndef REPORT_PAGE_H
#define REPORT_PAGE_H

#include "report-chart.h"

#include <string>
#include <vector>

namespace ns3::innet::report
{

/// Rows of text, of which the first names the columns.
using Table = std::vector<std::vector<std::string>>;

/**
 * One self-contained report.html, with its figures' scripts and data in plots/ beside it.
 * All that it is given is plain text, and is shown as such.
 */
class Page
{
  public:
    /// @param staging Where the files are written: the staging folder of an OutputFolder.
    explicit Page(std::string staging);

    /// Sets the title, and a line under it.
    void SetTitle(const std::string& title, const std::string& subtitle);

    /// Begins a section.
    void AddHeading(const std::string& text);

    /// Adds a paragraph.
    void AddText(const std::string& text);

    /// Adds a paragraph that stands out, as a failure if @p severe.
    void AddAlert(const std::string& text, bool severe = false);

    /// Adds an alert if the results were made by @p release and this is another.
    void NoteRelease(const std::string& release);

    /// Adds a headline figure of the metric @p name, with an optional remark such as its interval.
    void AddTile(const std::string& label,
                 const std::string& name,
                 double value,
                 const std::string& remark = "");

    /// Adds a table, unless it has no rows. Its first @p textColumns columns are aligned left.
    void AddTable(const Table& table, std::size_t textColumns = 1);

    /// Adds a table with a last column of bars: for each row a share of a limit, or NaN for none.
    void AddMeters(const Table& table, const std::vector<double>& shares, std::size_t textColumns);

    /// Adds a command line, quoted for a shell.
    void AddCommand(const std::vector<std::string>& words);

    /// Draws a figure, unless it has no data. Its files are named after @p stem.
    void AddChart(const std::string& stem, const Chart& chart);

    /// Writes the page.
    void Finish();

  private:
    void EnterGroup(const std::string& group);
    std::string ClaimName(const std::string& stem);
    std::string Draw(const std::string& name);

    std::string m_staging;            ///< Takes the files.
    std::string m_title;              ///< In the browser's tab.
    std::string m_body;               ///< The HTML so far.
    std::string m_group;              ///< The class of the open row of tiles or figures, if any.
    std::vector<std::string> m_names; ///< Of the figures so far.
    std::string m_gnuplot;            ///< Its path; empty if it is not installed.
};

} // namespace ns3::innet::report

#endif // REPORT_PAGE_H

// SPDX-License-Identifier: GPL-2.0-only

#ifndef REPORT_RUN_H
#define REPORT_RUN_H

#include "report-page.h"

#include "ns3/innet-document.h"

#include <string>
#include <vector>

namespace ns3::innet::report
{

/// A finished run, as its folder describes it.
struct Run
{
    std::string folder; ///< Where its tables are.
    std::string name;   ///< What sets it apart from the others on the page; empty if it is alone.
    Document summary;   ///< summary.json.
    Document report;    ///< report.json.
};

/// Reads up to MAX_SERIES runs, and names each by the parameters in which they differ.
std::vector<Run> ReadRuns(const std::vector<std::string>& folders);

/// Fills a page with one run, or with several overlaid.
void ReportRuns(const std::vector<Run>& runs, Page& page);

/// Adds the latency distributions, and throughput over time.
void AddTraceSections(const std::vector<Run>& runs, Page& page);

/// Adds the figures that the scenario asked for.
void AddScenarioPlots(const std::vector<Run>& runs, Page& page);

/// @return Whether a table of a run is there and small enough to plot; if not, the page says so.
bool CanPlot(const Run& run, const std::string& table, Page& page);

} // namespace ns3::innet::report

#endif // REPORT_RUN_H

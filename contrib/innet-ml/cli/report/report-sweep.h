// SPDX-License-Identifier: GPL-2.0-only

#ifndef REPORT_SWEEP_H
#define REPORT_SWEEP_H

#include "report-sweep-view.h"

#include <string>

namespace ns3::innet::report
{

class Page;

/// Fills a page from the sweep.json, summary.csv and results.csv in @p folder.
void ReportSweep(const std::string& folder, Page& page, const SweepView& view = {});

} // namespace ns3::innet::report

#endif // REPORT_SWEEP_H

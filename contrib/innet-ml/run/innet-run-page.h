// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_RUN_PAGE_H
#define INNET_RUN_PAGE_H

/**
 * @file
 * A run's page is committed with the run, so that neither is ever seen beside an older other.
 */

namespace ns3::innet
{

class OutputFolder;

/// Names the program that draws pages. `innet run` sets it; without it, a run gets no page.
constexpr const char* REPORTER_VARIABLE = "INNET_REPORTER";

/**
 * `innet-report --draw FOLDER` writes the page of a staged run straight into its folder. It ends
 * with EXIT_BAD_INPUT only if it cannot write.
 */
constexpr const char* DRAW_FLAG = "--draw";

/// Refuses, before a run, a folder in which its page would replace a file without leave.
void CheckPageFree(const OutputFolder& folder);

/// Stages the page of the run that is staged and closed in @p folder.
void StagePage(OutputFolder& folder);

} // namespace ns3::innet

#endif // INNET_RUN_PAGE_H

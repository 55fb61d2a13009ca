// SPDX-License-Identifier: GPL-2.0-only

#include "innet-run-page.h"

#include "innet-file-record.h"
#include "innet-output-folder.h"

#include "ns3/innet-error.h"
#include "ns3/innet-process.h"
#include "ns3/innet-text.h"

#include <cstdio>

namespace ns3::innet
{

void
CheckPageFree(const OutputFolder& folder)
{
    if (!GetEnvironment(REPORTER_VARIABLE).empty())
    {
        for (const std::string& name : ListPageFiles(""))
        {
            folder.CheckFree(name);
        }
    }
}

void
StagePage(OutputFolder& folder)
{
    const std::string reporter = GetEnvironment(REPORTER_VARIABLE);
    if (reporter.empty())
    {
        return;
    }
    const ProcessResult result = RunProcess({reporter, DRAW_FLAG, folder.GetStaging()});
    if (result.status == EXIT_DONE)
    {
        std::fputs(result.err.c_str(), stderr);
        return;
    }
    const std::size_t error = result.err.rfind("error: ");
    const std::string cause = error == std::string::npos
                                  ? Concat("its program ended with status ", result.status)
                                  : std::string(Trim(result.err.substr(error + 7)));
    if (result.status == EXIT_BAD_INPUT)
    {
        throw InputError(Concat("no ", REPORT_PAGE, ": ", cause));
    }
    // A script's mistake in a plot must not cost the results of its run.
    for (const std::string& name : folder.ListStaged())
    {
        std::remove((folder.GetStaging() + "/" + name).c_str());
    }
    std::fprintf(stderr, "notice: no %s: %s\n", REPORT_PAGE, cause.c_str());
}

} // namespace ns3::innet

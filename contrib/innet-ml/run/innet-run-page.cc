// SPDX-License-Identifier: GPL-2.0-only

#include "innet-run-page.h"

#include "innet-file-record.h"
#include "innet-output-folder.h"

#include "ns3/innet-error.h"
#include "ns3/innet-log.h"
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
        LogInfo(std::string(Trim(result.err)));
        return;
    }
    const std::string problem = Concat("no ", REPORT_PAGE, ": ", result.GetError("its program"));
    if (result.status == EXIT_BAD_INPUT)
    {
        throw InputError(problem);
    }
    // A script's mistake in a plot must not cost the results of its run.
    for (const std::string& name : folder.ListStaged())
    {
        std::remove((folder.GetStaging() + "/" + name).c_str());
    }
    LogNotice(problem);
}

} // namespace ns3::innet

// SPDX-License-Identifier: GPL-2.0-only

// `innet report`: the page of a run, of several runs overlaid, or of a sweep.

#include "report-run.h"
#include "report-sweep.h"

#include "ns3/cli-programs.h"
#include "ns3/innet-disk.h"
#include "ns3/innet-file-record.h"
#include "ns3/innet-flags.h"
#include "ns3/innet-log.h"
#include "ns3/innet-output-folder.h"
#include "ns3/innet-run-page.h"
#include "ns3/innet-text.h"

#include <cstdio>
#include <filesystem>
#include <unistd.h>

using namespace ns3::innet;

namespace
{

constexpr const char* USAGE = R"(Usage: innet report DIR... [flags]

Writes report.html for a run or a sweep, into its folder. Several runs are overlaid on one page,
in results/report-N. Each figure's SVG, gnuplot script and data are in plots/ beside the page.

)";

bool
Holds(const std::string& folder, const std::string& name)
{
    return access((folder + "/" + name).c_str(), F_OK) == 0;
}

void
CheckFolders(const std::vector<std::string>& folders)
{
    if (folders.empty())
    {
        throw InputError("report needs the folder of a run or a sweep, such as results/switchml-1");
    }
    for (const std::string& folder : folders)
    {
        OutputFolder::Recover(folder);
        if (Holds(folder, "sweep.json") && folders.size() > 1)
        {
            throw InputError(folder, 0, "a sweep is reported alone; only runs can be overlaid");
        }
        if (!Holds(folder, "sweep.json") && !Holds(folder, "summary.json"))
        {
            throw InputError(folder,
                             0,
                             Holds(folder, ".")
                                 ? "holds no finished run (summary.json) and no sweep (sweep.json)"
                                 : "there is no such folder");
        }
    }
}

int
DrawStaged(const std::string& staging)
{
    try
    {
        report::Page page(staging);
        report::ReportRuns(report::ReadRuns({staging}), page);
        page.Finish();
        return EXIT_DONE;
    }
    catch (const WriteError&)
    {
        throw;
    }
    catch (const InputError& error)
    {
        throw CheckError(error.what());
    }
}

int
Report(const std::vector<std::string>& words)
{
    if (words.size() == 2 && words[0] == DRAW_FLAG)
    {
        return DrawStaged(words[1]);
    }
    std::string out;
    bool force = false;
    Flags flags;
    flags.Add("out", "Another folder for the page", out);
    flags.Add("force", "Replace an earlier page in that folder", force);
    report::SweepView view;
    view.AddFlags(flags);
    if (AsksForHelp(words))
    {
        std::fputs((USAGE + flags.FormatHelp()).c_str(), stdout);
        return EXIT_DONE;
    }
    const std::vector<std::string> folders = flags.Parse(words);
    CheckFolders(folders);
    const bool isSweep = Holds(folders[0], "sweep.json");
    if (const auto chosen = view.ListWords(); !isSweep && !chosen.empty())
    {
        throw InputError(Split(chosen[0], '=')[0] + " is for the folder of a sweep, not of a run");
    }
    const bool inPlace = out.empty() && folders.size() == 1;
    OutputFolder folder(inPlace ? folders[0] : out, "report", force);
    if (inPlace)
    {
        folder.AllowUpdate();
    }
    folder.CheckFree(REPORT_PAGE);
    report::Page page(folder.GetStaging());
    if (isSweep)
    {
        report::ReportSweep(folders[0], page, view);
    }
    else
    {
        report::ReportRuns(report::ReadRuns(folders), page);
    }
    page.Finish();
    folder.Commit(REPORT_PAGE);
    PrintSummary((std::filesystem::path(folder.GetPath()) / REPORT_PAGE).string() + '\n');
    return EXIT_DONE;
}

} // namespace

int
main(int argc, char** argv)
{
    return RunMain([&] { return Report(TakeLogFlags({argv + 1, argv + argc})); });
}

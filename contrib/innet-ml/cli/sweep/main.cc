// SPDX-License-Identifier: GPL-2.0-only

// `innet sweep`: every combination of some flags of a scenario, on this machine or on Slurm.

#include "sweep-folder.h"
#include "sweep-local.h"
#include "sweep-options.h"
#include "sweep-tables.h"
#include "sweep-values.h"

#include "ns3/cli-programs.h"
#include "ns3/innet-error.h"
#include "ns3/innet-log.h"
#include "ns3/innet-process.h"
#include "ns3/innet-text.h"

#include <cstdio>
#include <filesystem>
#include <fmt/core.h>

using namespace ns3::innet;
using namespace ns3::innet::sweep;

namespace
{

using Words = std::vector<std::string>;

int
PrintHelp(const Words& words)
{
    std::fputs(FormatHelp().c_str(), stdout);
    if (!StartsWith(words[0], "-"))
    {
        std::puts("");
        ReplaceProcess({LocateScenario(words[0]), "--help"});
    }
    return EXIT_DONE;
}

int
PrintRuns(const Grid& grid)
{
    for (std::size_t i = 0; i < grid.CountRuns(); ++i)
    {
        Words flags;
        for (const std::string& flag : grid.GetRun(i).flags)
        {
            flags.push_back(QuoteForShell(flag));
        }
        std::puts(Join(flags, " ").c_str());
    }
    return EXIT_DONE;
}

/// Writes the tables and the page, and tells the user. @return The exit status.
int
Conclude(const Grid& grid, Store& store, SweepFolder& folder)
{
    const Tables tables(grid, store);
    const std::string unwritten = tables.FindWriteFailure();
    if (!unwritten.empty() && folder.HasTables())
    {
        for (std::size_t i = 0; i < grid.CountRuns(); ++i)
        {
            if (store.Inspect(grid.GetRun(i)).CouldNotWrite())
            {
                store.Abandon(grid.GetRun(i));
            }
        }
        throw InputError(unwritten +
                         "; the tables are as before, and the same command goes on from here");
    }
    folder.Publish(tables);
    for (const std::string& notice : tables.GetNotices())
    {
        LogNotice(notice);
    }
    PrintSummary(Concat(tables.FormatPoints(), "Results are in ", store.GetJob().folder, '\n'));
    const std::size_t bad = grid.CountRuns() - tables.Count(Status::OK);
    if (bad == 0)
    {
        return EXIT_DONE;
    }
    const std::string problems = Join(tables.ListProblems(), "\n  ");
    LogError(Concat(bad, " of ", grid.CountRuns(), " runs are not ok:\n  ", problems));
    const std::size_t refused = tables.Count(Status::DOES_NOT_FIT) + tables.Count(Status::ERROR);
    return refused == grid.CountRuns() || !unwritten.empty() ? EXIT_BAD_INPUT : EXIT_CHECK_FAILED;
}

Survey
FindWork(const Grid& grid, Store& store, bool force)
{
    Survey survey = SurveyRuns(grid, store);
    if (survey.stale > 0 && !force)
    {
        throw InputError(Concat("--out: ",
                                survey.stale,
                                " runs in ",
                                Quote(store.GetJob().folder),
                                " cannot be reused, since ",
                                survey.change,
                                "; choose another folder, or add --force to run them again"));
    }
    return survey;
}

/// Deals with the jobs of an earlier call. @return False if they are left running.
bool
SettleJobs(SlurmExecutor& slurm, const Options& options, const Survey& survey)
{
    const std::string jobs = "Slurm still has jobs of this sweep (" + slurm.GetJobName() + ")";
    if (!options.useSlurm)
    {
        throw InputError(jobs + "; wait for them with --executor=slurm, or cancel them");
    }
    LogInfo(Concat(jobs, "; ", survey.pending.size(), " runs are not done"));
    if (!options.detach)
    {
        slurm.Await(survey.pending);
    }
    return !options.detach;
}

int
Execute(const Options& options, const Grid& grid, Store& store, SweepFolder& folder)
{
    SlurmExecutor slurm(grid, store, options.slurm);
    Survey survey = FindWork(grid, store, options.force);
    if (slurm.HasJobs())
    {
        if (!SettleJobs(slurm, options, survey))
        {
            return EXIT_DONE;
        }
        survey = FindWork(grid, store, options.force);
    }
    folder.Begin();
    const std::size_t runs = grid.CountRuns();
    LogInfo(fmt::format("{}: {} runs, {} done before, in {}",
                        grid.GetScenario(),
                        runs,
                        runs - survey.pending.size(),
                        store.GetJob().folder));
    if (!options.useSlurm)
    {
        const unsigned parallel = options.parallel > 0 ? options.parallel : CountCores();
        if (const int signal = RunLocally(grid, survey.pending, store, parallel))
        {
            Conclude(grid, store, folder);
            LogInfo("Interrupted; the same command goes on from here");
            return 128 + signal;
        }
        return Conclude(grid, store, folder);
    }
    if (options.detach && survey.unattempted > 0)
    {
        slurm.Submit(survey.pending);
        LogInfo("The same command collects the results; `" + slurm.GetCancelCommand() +
                "` stops the jobs");
        return EXIT_DONE;
    }
    if (!options.detach && !survey.pending.empty())
    {
        LogInfo("Ctrl-C leaves the jobs running; `" + slurm.GetCancelCommand() +
                "` then stops them");
        slurm.Run(survey.pending);
    }
    return Conclude(grid, store, folder);
}

std::string
ChooseFolder(const Options& options, const Grid& grid, const Job& job)
{
    const std::string path =
        options.out.empty() ? FindFolder(grid, job, options.force || options.collect) : options.out;
    if (options.collect && (path.empty() || !std::filesystem::exists(path + "/runs")))
    {
        throw InputError("--collect: this sweep has not been started in " +
                         Quote(path.empty() ? "results" : path));
    }
    return path.empty() ? CreateFolder(grid) : path;
}

int
Sweep(const Words& words)
{
    if (words.size() == 3 && words[0] == TASK_FLAG)
    {
        return RunSlurmTask(words[1], ParseUnsigned(words[2], MAX_RUNS));
    }
    if (AsksForHelp(words))
    {
        return PrintHelp(words);
    }
    const Options options = ParseOptions(words);
    const std::string program = LocateScenario(options.scenario);
    const Grid grid(ListScenarioFlags(program), options.flags, options.runs);
    if (options.dryRun)
    {
        return PrintRuns(grid);
    }
    if (options.useSlurm && !options.collect)
    {
        RequireSlurm();
    }
    Job job = MakeJob(program, options.timeoutSeconds);
    job.folder = ChooseFolder(options, grid, job);
    if (options.collect)
    {
        AdoptEarlierRelease(job);
    }
    Store store(job);
    SweepFolder folder(grid, store, options.GetCommand(), options.force);
    if (options.collect)
    {
        FindWork(grid, store, options.force);
        return Conclude(grid, store, folder);
    }
    return Execute(options, grid, store, folder);
}

} // namespace

int
main(int argc, char** argv)
{
    return RunMain([&] { return Sweep(TakeLogFlags({argv + 1, argv + argc}, true)); });
}

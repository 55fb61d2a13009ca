// SPDX-License-Identifier: GPL-2.0-only

#include "sweep-slurm.h"

#include "sweep-local.h"
#include "sweep-values.h"

#include "ns3/innet-error.h"
#include "ns3/innet-integer.h"
#include "ns3/innet-log.h"
#include "ns3/innet-output-file.h"
#include "ns3/innet-process.h"
#include "ns3/innet-progress-bar.h"
#include "ns3/innet-text.h"

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <thread>
#include <unistd.h>

namespace ns3::innet::sweep
{

namespace fs = std::filesystem;

namespace
{

using Words = std::vector<std::string>;

constexpr std::size_t DEFAULT_ARRAY_LIMIT = 1001; ///< Slurm's default MaxArraySize.
constexpr int MAX_FRUITLESS_ROUNDS = 2;           ///< Submissions in a row that finish no run.
constexpr int MAX_FAILED_POLLS = 10;              ///< In a row: a controller may be restarting.
constexpr double MAX_POLL_SECONDS = 30;
constexpr const char* CLUSTERS = "/slurm/clusters.json";

/// @return What a Slurm command printed. Its failure is an InputError with its own words.
std::string
Ask(const Words& command)
{
    const ProcessResult result = RunProcess(command);
    if (result.status != 0)
    {
        throw InputError(Concat(command[0], " failed: ", Trim(result.err)));
    }
    return std::string(Trim(result.out));
}

/// @return The clusters that sbatch is told to choose from, with commas; empty for the local one.
std::string
FindClusters(const Words& words)
{
    std::string clusters = GetEnvironment("SBATCH_CLUSTERS");
    for (std::size_t i = 0; i < words.size(); ++i)
    {
        const std::size_t equals = words[i].find('=');
        const std::string name = words[i].substr(0, equals);
        if (name == "-M" || name == "--clusters" || name == "--cluster")
        {
            clusters = equals != std::string::npos ? words[i].substr(equals + 1)
                       : i + 1 < words.size()      ? words[i + 1]
                                                   : "";
        }
        else if (StartsWith(name, "-M"))
        {
            clusters = name.substr(2);
        }
    }
    return clusters;
}

/// @return @p command with the flag that aims it at @p clusters.
Words
Aim(Words command, const std::string& clusters)
{
    if (!clusters.empty())
    {
        command.insert(command.begin() + 1, "--clusters=" + clusters);
    }
    return command;
}

/// @return The most tasks that a cluster takes in one array.
std::size_t
FindArrayLimit(const std::string& cluster)
{
    std::size_t limit = DEFAULT_ARRAY_LIMIT;
    const std::string config =
        FindOnPath("scontrol") ? RunProcess(Aim({"scontrol", "show", "config"}, cluster)).out : "";
    for (const std::string_view key : {"MaxArraySize", "max_array_tasks"})
    {
        if (const std::size_t at = config.find(key); at != std::string::npos)
        {
            const std::size_t value = std::strtoull(&config[config.find('=', at) + 1], nullptr, 10);
            limit = std::min(limit, value);
        }
    }
    if (limit == 0)
    {
        throw InputError("--executor: this cluster has job arrays turned off (MaxArraySize=0)");
    }
    return limit;
}

} // namespace

SlurmExecutor::SlurmExecutor(const Grid& grid, Store& store, SlurmOptions options)
    : m_grid(grid),
      m_store(store),
      m_options(std::move(options))
{
}

std::string
SlurmExecutor::GetJobName() const
{
    return "innet-" + DigestText(fs::canonical(m_store.GetJob().folder).string()).substr(4);
}

/// @return Where jobs of this sweep have been sent, by any call; "" is the local cluster.
std::set<std::string>
SlurmExecutor::ListClusters() const
{
    const std::string path = m_store.GetJob().folder + CLUSTERS;
    if (!fs::exists(path))
    {
        return {FindClusters(m_options.extra)};
    }
    const Document file = ReadJsonFile(path);
    file.RequireFormat(1);
    const Words clusters = file.GetTexts("clusters");
    return {clusters.begin(), clusters.end()};
}

void
SlurmExecutor::NoteCluster(const std::string& cluster) const
{
    std::set<std::string> clusters = ListClusters();
    clusters.insert(cluster);
    WriteFileAtomically(
        m_store.GetJob().folder + CLUSTERS,
        Document::Map({{"format", 1}, {"clusters", Document::ListOf(clusters)}}).ToJson());
}

std::string
SlurmExecutor::GetCancelCommand() const
{
    return Join(Aim({"scancel", "--name=" + GetJobName()}, FindClusters(m_options.extra)), " ");
}

bool
SlurmExecutor::HasJobs() const
{
    if (!fs::exists(m_store.GetJob().folder + "/slurm") || !FindOnPath("squeue"))
    {
        return false;
    }
    const Words squeue = {"squeue", "--noheader", "--all", "--format=%i", "--name=" + GetJobName()};
    for (const std::string& cluster : ListClusters())
    {
        for (const std::string& line : Split(Ask(Aim(squeue, cluster)), '\n'))
        {
            // Even with --noheader, a line names each cluster.
            if (!Trim(line).empty() && !StartsWith(line, "CLUSTER:"))
            {
                return true;
            }
        }
    }
    return false;
}

std::string
SlurmExecutor::WriteBatch(const std::vector<std::size_t>& pending, std::size_t runsPerTask) const
{
    const Job& job = m_store.GetJob();
    const std::string folder = fs::absolute(job.folder + "/slurm");
    fs::create_directories(folder);
    std::string stem;
    for (int number = 1; stem.empty() || fs::exists(stem + ".json"); ++number)
    {
        stem = Concat(folder, "/batch-", number);
    }
    // Tasks read the grid from here, so no value of a flag ever passes through a shell.
    Document batch = m_grid.Describe();
    batch.Set("folder", job.folder);
    batch.Set("build_files", Document::ListOf(job.buildFiles));
    batch.Set("build", job.build);
    batch.Set("timeout_s", job.timeoutSeconds);
    batch.Set("runs_per_task", runsPerTask);
    batch.Set("runs", Document::ListOf(pending));
    WriteFileAtomically(stem + ".json", batch.ToJson());
    const Words lines = {
        "#!/bin/sh",
        "# A task of an innet sweep. The argument is the number of its array's first task.",
        "task=$(($1 + SLURM_ARRAY_TASK_ID))",
        "batch=" + QuoteForShell(stem),
        R"(exec >>"$batch-task-$task.log" 2>&1)",
        "cd " + QuoteForShell(fs::current_path().string()) + " || exit 2",
        Concat("exec ",
               QuoteForShell(fs::read_symlink("/proc/self/exe").string()),
               ' ',
               TASK_FLAG,
               R"( "$batch.json" "$task")")};
    WriteFileAtomically(stem + ".sh", Join(lines, "\n") + "\n");
    return stem + ".sh";
}

void
SlurmExecutor::Submit(const std::vector<std::size_t>& pending)
{
    const std::string clusters = FindClusters(m_options.extra);
    std::size_t limit = DEFAULT_ARRAY_LIMIT;
    for (const std::string& cluster : Split(clusters, ','))
    {
        limit = std::min(limit, FindArrayLimit(cluster));
    }
    const std::size_t runsPerTask =
        m_options.runsPerTask > 0 ? m_options.runsPerTask : DivideUp(pending.size(), limit);
    const std::size_t tasks = DivideUp(pending.size(), runsPerTask);
    const std::string script = WriteBatch(pending, runsPerTask);
    NoteCluster(clusters);
    for (const std::size_t index : pending)
    {
        m_store.Forget(m_grid.GetRun(index));
    }
    // sbatch reads % and \ in an output path as patterns, so the script opens its own log.
    Words common = {"sbatch", "--parsable", "--output=/dev/null"};
    common.insert(common.end(), m_options.extra.begin(), m_options.extra.end());
    for (const auto& [flag, value] : {std::pair("--partition=", m_options.partition),
                                      std::pair("--account=", m_options.account),
                                      std::pair("--time=", m_options.time),
                                      std::pair("--job-name=", GetJobName())})
    {
        if (!value.empty())
        {
            common.push_back(flag + value);
        }
    }
    const std::string throttle = m_options.parallel > 0 ? Concat('%', m_options.parallel) : "";
    for (std::size_t first = 0; first < tasks; first += limit)
    {
        const std::size_t count = std::min(limit, tasks - first);
        Words command = common;
        command.insert(command.end(),
                       {Concat("--array=0-", count - 1, throttle), script, Concat(first)});
        // The answer names the cluster, however sbatch came to choose another.
        const Words answer = Split(Ask(command), ';');
        const std::string& id = answer[0];
        if (answer.size() > 1)
        {
            NoteCluster(answer[1]);
        }
        LogInfo(
            Concat("Submitted job ", id, ": ", count, " tasks of up to ", runsPerTask, " runs"));
    }
}

std::vector<std::size_t>
SlurmExecutor::KeepUnfinished(const std::vector<std::size_t>& runs)
{
    std::vector<std::size_t> left;
    for (const std::size_t index : runs)
    {
        const Status status = m_store.Inspect(m_grid.GetRun(index)).status;
        if (status == Status::MISSING || status == Status::LOST)
        {
            left.push_back(index);
        }
    }
    return left;
}

void
SlurmExecutor::Await(const std::vector<std::size_t>& pending)
{
    ProgressBar progress(m_grid.GetScenario());
    std::vector<std::size_t> left = pending;
    int failures = 0;
    for (double pause = 0.25;; pause = std::min(pause * 1.1, MAX_POLL_SECONDS))
    {
        try
        {
            if (!HasJobs())
            {
                return;
            }
            failures = 0;
        }
        catch (const InputError&)
        {
            if (++failures == MAX_FAILED_POLLS)
            {
                throw;
            }
        }
        left = KeepUnfinished(left);
        progress.Update(1 - static_cast<double>(left.size()) /
                                std::max<std::size_t>(pending.size(), 1));
        std::this_thread::sleep_for(std::chrono::duration<double>(pause));
    }
}

void
SlurmExecutor::Run(std::vector<std::size_t> pending)
{
    for (int fruitless = 0; !pending.empty() && fruitless < MAX_FRUITLESS_ROUNDS;)
    {
        Submit(pending);
        Await(pending);
        const std::size_t before = pending.size();
        pending = KeepUnfinished(pending);
        fruitless = pending.size() == before ? fruitless + 1 : 0;
        if (!pending.empty())
        {
            LogNotice(Concat("the tasks of ", pending.size(), " runs were lost"));
            // Alone in its task, a run that outlasts --time holds up no other.
            m_options.runsPerTask = 0;
        }
    }
    for (const std::size_t index : pending)
    {
        const char* message = "its Slurm task was cancelled, passed --time or could not start; the "
                              "logs are in slurm/";
        m_store.Record(m_grid.GetRun(index), {Status::LOST, message}, 0);
    }
}

void
RequireSlurm()
{
    for (const char* command : {"sbatch", "squeue"})
    {
        if (!FindOnPath(command))
        {
            throw InputError(Concat("--executor=slurm needs ", command, ", which is not on PATH"));
        }
    }
}

int
RunSlurmTask(const std::string& batchPath, uint64_t task)
{
    const Document batch = ReadJsonFile(batchPath);
    const Grid grid(batch);
    const Job job{batch.At("folder").AsText(),
                  batch.GetTexts("build_files"),
                  batch.At("build").AsText(),
                  batch.At("timeout_s").AsReal()};
    Store store(job);
    const auto& runs = batch.GetItems("runs");
    const uint64_t share = batch.At("runs_per_task").AsUnsigned(MAX_RUNS);
    std::vector<std::size_t> pending;
    for (uint64_t i = task * share; i < std::min<uint64_t>((task + 1) * share, runs.size()); ++i)
    {
        // Slurm starts a preempted task over, and some of its runs are then done.
        const std::size_t index = runs[i].AsUnsigned(grid.CountRuns() - 1);
        if (!store.Inspect(grid.GetRun(index)).IsFinal())
        {
            pending.push_back(index);
        }
    }
    const int signal = RunLocally(grid, pending, store, 1);
    return signal == 0 ? EXIT_DONE : 128 + signal;
}

} // namespace ns3::innet::sweep

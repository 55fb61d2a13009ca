// SPDX-License-Identifier: GPL-2.0-only

#ifndef SWEEP_SLURM_H
#define SWEEP_SLURM_H

#include "sweep-store.h"

#include <set>
#include <string>
#include <vector>

namespace ns3::innet::sweep
{

/// The first word of the command that a Slurm task runs: `innet-sweep --task BATCH.json NUMBER`.
constexpr const char* TASK_FLAG = "--task";

/// How a sweep is submitted.
struct SlurmOptions
{
    std::string partition;          ///< For sbatch; empty for its default.
    std::string account;            ///< The same.
    std::string time;               ///< The same: the limit of one task.
    std::vector<std::string> extra; ///< More words for sbatch.
    uint32_t runsPerTask = 0;       ///< 0 for as few as let the sweep fit one array.
    uint32_t parallel = 0; ///< The most tasks of an array that run at once; 0 for no limit.
};

/**
 * Runs a sweep as Slurm job arrays. The jobs are found again by their name, which comes from the
 * sweep's folder, so there is no list of them that a kill could lose.
 */
class SlurmExecutor
{
  public:
    /// Both must outlive this.
    SlurmExecutor(const Grid& grid, Store& store, SlurmOptions options);

    /// @return The name of the sweep's jobs.
    std::string GetJobName() const;

    /// @return The command that stops them.
    std::string GetCancelCommand() const;

    /// @return Whether jobs of this sweep are waiting or running.
    bool HasJobs() const;

    /// Submits runs, given by their positions in the grid, and returns at once.
    void Submit(const std::vector<std::size_t>& pending);

    /// Returns once the sweep has no jobs, and shows meanwhile how many of @p pending are done.
    void Await(const std::vector<std::size_t>& pending);

    /// Submits and awaits runs, and submits those again whose tasks were lost.
    void Run(std::vector<std::size_t> pending);

  private:
    std::set<std::string> ListClusters() const;
    void NoteCluster(const std::string& cluster) const;
    std::vector<std::size_t> KeepUnfinished(const std::vector<std::size_t>& runs);
    std::string WriteBatch(const std::vector<std::size_t>& pending, std::size_t runsPerTask) const;

    const Grid& m_grid;     ///< The runs.
    Store& m_store;         ///< Where they go, on a file system that the nodes share.
    SlurmOptions m_options; ///< How they are submitted.
};

/// Throws InputError unless Slurm's commands are on PATH.
void RequireSlurm();

/// Makes one task's share of the runs in a batch file. @return The exit status.
int RunSlurmTask(const std::string& batchPath, uint64_t task);

} // namespace ns3::innet::sweep

#endif // SWEEP_SLURM_H

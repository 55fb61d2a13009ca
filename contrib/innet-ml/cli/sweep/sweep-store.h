// SPDX-License-Identifier: GPL-2.0-only

#ifndef SWEEP_STORE_H
#define SWEEP_STORE_H

#include "sweep-digest.h"
#include "sweep-grid.h"

#include <string>
#include <vector>

namespace ns3::innet::sweep
{

/// How a run ended, or why there is no result for it.
enum class Status
{
    OK,           ///< Done and right.
    FAILED,       ///< It has results, but failed its own check.
    DOES_NOT_FIT, ///< The design exceeds its device.
    TIMEOUT,      ///< It passed --run-timeout.
    ERROR,        ///< It refused its input, or could not write.
    CRASHED,      ///< It ended in any other way.
    LOST,         ///< It was stopped from outside.
    MISSING,      ///< It has not been run, or its files are not whole.
    STALE,        ///< Its result is from another build or other input files.
};

/// @return The word in results.csv, such as "does-not-fit".
std::string ToString(Status status);

/// What is known of a run.
struct Outcome
{
    Status status = Status::MISSING; ///< How it ended.
    std::string message;             ///< Why, unless it is OK.

    /// @return Whether running it again would give the same.
    bool IsFinal() const;

    /// @return Whether its folder has a summary.json.
    bool HasResults() const;

    /// @return Whether it ended because it could not write, as on a full disk.
    bool CouldNotWrite() const;
};

/// What all runs of a sweep have in common.
struct Job
{
    std::string folder;                  ///< The sweep's.
    std::vector<std::string> buildFiles; ///< The scenario's program, and then its libraries.
    std::string build;                   ///< Their digest when the sweep began.
    double timeoutSeconds = 0;           ///< For one run; 0 for none.
    std::string release = {};            ///< Of that build.
};

/// If an earlier release made the runs in @p job's folder, makes it a job of that release's build.
void AdoptEarlierRelease(Job& job);

/// @return A job for the program as it is now.
Job MakeJob(const std::string& program, double timeoutSeconds);

/**
 * The runs in a sweep's folder, each in runs/KEY. A run counts only once its outcome.json is there,
 * which is written last and in one step, and holds digests of all that the run depended on.
 */
class Store
{
  public:
    /// Touches no file yet.
    explicit Store(Job job);

    const Job& GetJob() const;                     ///< @return What the runs have in common.
    std::string GetPath(const GridRun& run) const; ///< @return A run's folder.

    /// @return Where a run's standard error goes.
    std::string GetErrorPath(const GridRun& run) const;

    /// @return Where a run lists the files that it reads.
    std::string GetReadLogPath(const GridRun& run) const;

    /// @return How a run ended, checked against the build, the input files and its own files now.
    Outcome Inspect(const GridRun& run);

    /// Readies a run's folder, in which an earlier result stays until the run replaces it. Throws
    /// InputError if the program is no longer the job's.
    void Prepare(const GridRun& run);

    /// @return What a run's exit status (128 plus the signal, for one) and standard error mean.
    Outcome Interpret(const GridRun& run, int exitStatus) const;

    /// Writes a run's outcome.json. @param seconds How long ago it started.
    void Record(const GridRun& run, const Outcome& outcome, double seconds);

    /// Makes a run count as missing.
    void Forget(const GridRun& run) const;

    /// Takes what Prepare and the run have left out of the folder of a run that did not finish.
    void Abandon(const GridRun& run) const;

  private:
    Document DigestInputs(const GridRun& run, double seconds);
    std::string FindChange(const GridRun& run, const Document& record);
    void CheckBuild();

    Job m_job;             ///< What the runs have in common.
    FileDigests m_digests; ///< Of the build and the inputs.

    /// By a prepared run's key, the digest of the summary.json that it is to replace.
    std::map<std::string, std::string> m_replaced;
};

} // namespace ns3::innet::sweep

#endif // SWEEP_STORE_H

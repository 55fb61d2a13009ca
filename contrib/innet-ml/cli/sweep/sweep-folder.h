// SPDX-License-Identifier: GPL-2.0-only

#ifndef SWEEP_FOLDER_H
#define SWEEP_FOLDER_H

#include "sweep-store.h"

#include "ns3/innet-output-folder.h"

#include <string>
#include <vector>

namespace ns3::innet::sweep
{

class Tables;

/// What a folder lacks of a grid.
struct Survey
{
    std::vector<std::size_t> pending; ///< The runs that have no final outcome.
    std::size_t unattempted = 0;      ///< How many of them did not end with an error of their own.
    std::size_t stale = 0;            ///< How many have a result of another build or input.
    std::string change;               ///< What changed for one of those.
};

/// Inspects every run.
Survey SurveyRuns(const Grid& grid, Store& store);

/**
 * Finds the folder for a sweep without --out.
 * @return The newest results/SCENARIO-sweep-N whose runs are all in @p grid and, unless @p force,
 * still valid; empty if there is none.
 */
std::string FindFolder(const Grid& grid, Job job, bool force);

/// Creates the next results/SCENARIO-sweep-N. @return Its path.
std::string CreateFolder(const Grid& grid);

/// A sweep's folder, locked against other commands while this lives.
class SweepFolder
{
  public:
    /**
     * Claims the folder. Throws InputError if it is in use or, unless @p force, holds other
     * results, or finished runs that @p grid lacks.
     * @param command What repeats the sweep.
     */
    SweepFolder(const Grid& grid,
                Store& store,
                const std::vector<std::string>& command,
                bool force);
    ~SweepFolder();
    SweepFolder(const SweepFolder&) = delete;
    SweepFolder& operator=(const SweepFolder&) = delete;

    /// @return Whether an earlier call has left tables, which stay until Publish replaces them.
    bool HasTables() const;

    /// Writes sweep.json, by which the same command finds the folder, unless it has tables.
    void Begin();

    /// Replaces sweep.json, results.csv, summary.csv and the page, as one.
    void Publish(const Tables& tables);

  private:
    void RefuseOtherResults(const Grid& grid, Store& store);

    OutputFolder m_folder;  ///< Takes all but the runs.
    Document m_description; ///< sweep.json, as far as it is known before the runs.
    int m_lock = -1;        ///< Holds a lock on a file, which unlike a folder's also works on NFS.
};

} // namespace ns3::innet::sweep

#endif // SWEEP_FOLDER_H

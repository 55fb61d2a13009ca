// SPDX-License-Identifier: GPL-2.0-only

#ifndef SWEEP_FOLDER_H
#define SWEEP_FOLDER_H

#include "sweep-store.h"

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

/// A sweep's folder, locked against other sweeps while this lives.
class SweepFolder
{
  public:
    /**
     * Creates the folder. Throws InputError if it is in use or, unless @p force, holds other
     * results.
     * @param description The content of sweep.json.
     */
    SweepFolder(std::string path, Document description, bool force);
    ~SweepFolder();
    SweepFolder(const SweepFolder&) = delete;
    SweepFolder& operator=(const SweepFolder&) = delete;

    /// Writes sweep.json, and removes the tables and page of an earlier grid.
    void Begin() const;

    /// Writes results.csv, summary.csv and report.html.
    void Publish(const Tables& tables) const;

  private:
    void RefuseOtherResults() const;

    std::string m_path;     ///< The folder.
    Document m_description; ///< sweep.json, as far as it is known before the runs.
    int m_lock = -1;        ///< The descriptor that holds the lock.
};

} // namespace ns3::innet::sweep

#endif // SWEEP_FOLDER_H

// SPDX-License-Identifier: GPL-2.0-only

#ifndef SWEEP_TABLES_H
#define SWEEP_TABLES_H

#include "sweep-store.h"

#include <map>
#include <string>
#include <vector>

namespace ns3::innet::sweep
{

/// The results of a sweep's runs as they are now, a row each, and the tables made of them.
class Tables
{
  public:
    /// Reads every run of @p grid, which must outlive this.
    Tables(const Grid& grid, Store& store);

    /// Writes a row a run: swept flags, RngRun, status, every metric, message and folder.
    void WriteResults(const std::string& path) const;

    /// Writes a row a point: swept flags, runs, runs_ok, and each metric's _mean and _ci95.
    void WriteSummary(const std::string& path) const;

    /// @return The metrics that the scenario calls headlines, with their labels.
    const Document& GetHeadlines() const;

    /// @return Each distinct notice of the runs, with the number of runs that gave it.
    const std::vector<std::string>& GetNotices() const;

    /// @return How many runs have a status.
    std::size_t Count(Status status) const;

    /// @return The message of the first run that could not write; empty if there is none.
    std::string FindWriteFailure() const;

    /// @return The headlines of the first points, for the terminal.
    std::string FormatPoints() const;

    /// @return A line for each status but OK: how many runs have it, and why the first does.
    std::vector<std::string> ListProblems() const;

  private:
    /// A run. Its metrics are kept as one text, which takes little memory and loses no digit.
    struct Row
    {
        Outcome outcome;     ///< How it ended.
        std::string metrics; ///< Cells for the first of m_metrics, separated by commas.
    };

    std::string ReadMetrics(const std::string& folder);
    void NoteGaps();
    std::size_t CountOk(std::size_t first) const;
    std::vector<std::string> GetCells(const Row& row) const;
    std::vector<std::vector<double>> GetSamples(std::size_t first) const;
    std::vector<std::string> GetSweptNames() const;

    const Grid& m_grid;                                ///< The runs.
    std::vector<Row> m_rows;                           ///< In the grid's order.
    std::vector<std::string> m_metrics;                ///< In the order first seen.
    Document m_headlines;                              ///< A metric's name to its label.
    std::vector<std::string> m_notices;                ///< In the order first seen.
    std::map<std::string, std::size_t> m_noticeCounts; ///< The runs that gave each.
};

} // namespace ns3::innet::sweep

#endif // SWEEP_TABLES_H

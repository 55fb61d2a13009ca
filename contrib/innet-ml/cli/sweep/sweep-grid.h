// SPDX-License-Identifier: GPL-2.0-only

#ifndef SWEEP_GRID_H
#define SWEEP_GRID_H

#include "ns3/innet-document.h"

#include <optional>
#include <string>
#include <vector>

namespace ns3::innet::sweep
{

/// A flag of the scenario, with one value or several.
struct Setting
{
    std::string name;                   ///< Without dashes.
    std::vector<std::string> values;    ///< As ExpandValues spells them.
    std::vector<double> numbers;        ///< The same in base units; empty unless all are numbers.
    std::optional<std::string> implied; ///< The value that is the same as not giving the flag.
    bool input = false;                 ///< Whether a value may name a file or folder.
};

/// One run of a grid.
struct GridRun
{
    std::vector<std::string> flags;  ///< Sorted and without defaults, so equal in any grid.
    std::vector<std::string> cells;  ///< Its value of each swept flag, and its seed.
    std::vector<std::string> inputs; ///< The files and folders that its flags may name.
    std::string key;                 ///< A digest of the flags, which names its folder.
};

/// Every combination of a sweep's values, times its seeds. Runs are computed, not stored.
class Grid
{
  public:
    /**
     * Throws InputError for an unknown flag, a bad value or more than MAX_RUNS runs.
     * @param catalogue What the scenario prints for --list-flags.
     * @param words The scenario's flags, with lists and ranges.
     * @param runs Seeds for each point, counted from --RngRun, unless that is a list itself.
     */
    Grid(const Document& catalogue, const std::vector<std::string>& words, uint64_t runs);

    /// Reads what Describe gave.
    explicit Grid(const Document& description);

    /// @return "format", "scenario", "fixed", "swept" and "seeds": the start of sweep.json.
    Document Describe() const;

    const std::string& GetScenario() const;       ///< @return The scenario's own name.
    const std::vector<Setting>& GetSwept() const; ///< @return The flags with several values.
    std::size_t CountSeeds() const;               ///< @return The runs of each point.
    std::size_t CountRuns() const;                ///< @return The runs of all points.

    /// @return A run. Seeds vary fastest, then the last swept flag.
    GridRun GetRun(std::size_t index) const;

    /// @return Whether each run of @p other is one of ours.
    bool Contains(const Grid& other) const;

  private:
    void Add(Setting setting, uint64_t runs);
    void CheckSize() const;

    std::string m_scenario;           ///< Its own name.
    std::vector<Setting> m_fixed;     ///< Flags with one value.
    std::vector<Setting> m_swept;     ///< Flags with more.
    std::vector<std::string> m_seeds; ///< Values of --RngRun.
};

} // namespace ns3::innet::sweep

#endif // SWEEP_GRID_H

// SPDX-License-Identifier: GPL-2.0-only

#ifndef REPORT_SWEEP_VIEW_H
#define REPORT_SWEEP_VIEW_H

#include <string>
#include <vector>

namespace ns3::innet
{
class Flags;
} // namespace ns3::innet

namespace ns3::innet::report
{

struct Summary;

/// How the user wants a sweep to be drawn. What is empty is chosen from the grid.
struct SweepView
{
    std::string x;              ///< The swept flag that goes across.
    std::string y;              ///< Metrics, separated by commas.
    std::string panels;         ///< Swept flags with a figure for each value, likewise.
    std::string style = "auto"; ///< Or "lines", or "bars".
    std::string baseline;       ///< FLAG=VALUE, or a value that only one swept flag has.

    /// Declares a flag for each member.
    void AddFlags(Flags& flags);

    /// @return The flags that give this view; none for the default.
    std::vector<std::string> ListWords() const;
};

/// @return The names in a list with commas, each once.
std::vector<std::string> SplitNames(const std::string& list);

/// @return The index of the swept flag @p name. Throws an InputError that names @p flag.
std::size_t FindFactor(const Summary& summary, const std::string& flag, const std::string& name);

/**
 * Sets each point beside the one that differs from it only in having the baseline's value, and puts
 * those ratios before the metrics: a speed-up for a time or a rate, and else the plain ratio.
 */
void AddSpeedUps(Summary& summary, const std::string& baseline);

} // namespace ns3::innet::report

#endif // REPORT_SWEEP_VIEW_H

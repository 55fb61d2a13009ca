// SPDX-License-Identifier: GPL-2.0-only

#ifndef SWEEP_OPTIONS_H
#define SWEEP_OPTIONS_H

#include "sweep-slurm.h"

#include <string>
#include <vector>

namespace ns3::innet::sweep
{

/// The command line of `innet sweep`.
struct Options
{
    std::string scenario;           ///< A name, scratch/FILE.cc or the path of a program.
    std::vector<std::string> flags; ///< The scenario's, with lists and ranges.
    uint32_t runs = 1;              ///< Seeds for each point.
    uint32_t parallel = 0;          ///< Runs at once; 0 for the executor's default.
    double timeoutSeconds = 0;      ///< For one run; 0 for none.
    std::string out;                ///< The folder; empty to find or make one.
    bool force = false;             ///< Whether results that cannot be reused may be replaced.
    bool dryRun = false;            ///< Whether only to list the runs.
    bool collect = false;           ///< Whether only to write the tables.
    bool useSlurm = false;          ///< Whether the executor is Slurm.
    bool detach = false;            ///< Whether to leave once the jobs are submitted.
    SlurmOptions slurm;             ///< How they are submitted.

    /// @return The command that gives the same results, wherever and however they are run.
    std::vector<std::string> GetCommand() const;
};

/// Reads the words after "sweep". Those that are not the sweep's own are left for the Grid.
Options ParseOptions(const std::vector<std::string>& words);

/// @return The text of --help.
std::string FormatHelp();

} // namespace ns3::innet::sweep

#endif // SWEEP_OPTIONS_H

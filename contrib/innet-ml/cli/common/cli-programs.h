// SPDX-License-Identifier: GPL-2.0-only

#ifndef CLI_PROGRAMS_H
#define CLI_PROGRAMS_H

#include "ns3/innet-document.h"

#include <string>
#include <vector>

/**
 * @file
 * Commands and scenarios are programs that lie beside the tool. In a checkout, ./innet names
 * itself in INNET_BUILDER, and each program is brought up to date when it is asked for.
 */

namespace ns3::innet
{

/// A scenario that ships with the tool.
struct ScenarioInfo
{
    std::string name;        ///< What `innet run` takes.
    std::string description; ///< One line.
};

/// @return The scenarios, by name.
std::vector<ScenarioInfo> ListScenarios();

/// @return The path of a program such as "innet-report", built first if need be.
std::string LocateProgram(const std::string& program);

/// @return The path of the program for a scenario's name or "scratch/FILE.cc", built if need be.
std::string LocateScenario(const std::string& scenario);

/// @return What a scenario's program prints for --list-flags: {"format", "scenario", "flags"}.
Document ListScenarioFlags(const std::string& program);

/// @return Whether a scenario's program has the flag @p name.
bool ScenarioHasFlag(const std::string& program, const std::string& name);

/**
 * Runs a scenario's program with --describe. Its refusal of the flags becomes an InputError.
 * @return design.json: "format", "scenario", "parameters" and the scenario's sections.
 */
Document DescribeScenario(const std::string& program, const std::vector<std::string>& flags);

/// @return Whether one of the words asks for help.
bool AsksForHelp(const std::vector<std::string>& words);

/**
 * Obeys --quiet and --verbose, unless the command @p takesScenario and that has a flag of the name.
 * @return The other words.
 */
std::vector<std::string> TakeLogFlags(const std::vector<std::string>& words,
                                      bool takesScenario = false);

/// @return Whether @p what names the file of a switch program, and not a scenario.
bool IsProgramFile(const std::string& what);

} // namespace ns3::innet

#endif // CLI_PROGRAMS_H

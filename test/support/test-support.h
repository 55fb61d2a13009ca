// SPDX-License-Identifier: GPL-2.0-only

#ifndef TEST_SUPPORT_H
#define TEST_SUPPORT_H

#include "ns3/innet-document.h"
#include "ns3/innet-output-file.h"
#include "ns3/innet-process.h"

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace ns3::innet
{

/// Runs the tool as a user would: RunTool({"check", "switchml"}).
ProcessResult RunTool(const std::vector<std::string>& words, const ProcessOptions& options = {});

/// @return The path of a program of ours, such as "innet-switchml", built once if need be.
std::string GetProgram(const std::string& program);

/// One run of a scenario's program, in a folder that goes away with this object.
class ScenarioRun
{
  public:
    /// Runs the scenario to its end.
    ScenarioRun(const std::string& scenario, const std::vector<std::string>& flags);

    /// @return Its exit status and what it printed.
    const ProcessResult& GetResult() const;

    /// @return The path of a file in the run's folder, or of the folder.
    std::string GetPath(const std::string& name = "") const;

    /// @return Its summary.json. If there is none, the exception holds what the run printed.
    Document GetSummary() const;

    /// @return A metric of the summary.
    double GetMetric(const std::string& name) const;

  private:
    TemporaryFolder m_folder; ///< Holds the run's folder.
    ProcessResult m_result;   ///< How it ended.
};

/// @return The message of the InputError that @p action throws, or "no error".
std::string GetInputError(const std::function<void()>& action);

/// @return @p text with its first @p from replaced. Throws std::out_of_range if it has none.
std::string ReplaceFirst(std::string text, const std::string& from, const std::string& to);

/// @return The path of a file in the repository: GetSourcePath("test/pisa/programs/x.json").
std::string GetSourcePath(const std::string& name);

/// @return An outside tool, from the folders in INNET_ORACLES or else PATH, if it is there.
std::optional<std::string> FindOracle(const std::string& program);

/// @return A file of outside data under the folder INNET_DATA, if it is there: "opal/hosts.csv".
std::optional<std::string> FindData(const std::string& name);

} // namespace ns3::innet

#endif // TEST_SUPPORT_H

// SPDX-License-Identifier: GPL-2.0-only

#include "test-support.h"

#include "ns3/cli-programs.h"
#include "ns3/innet-error.h"
#include "ns3/innet-text.h"

#include <filesystem>
#include <map>
#include <unistd.h>

namespace ns3::innet
{

std::string
GetProgram(const std::string& program)
{
    static std::map<std::string, std::string> paths;
    std::string& path = paths[program];
    if (path.empty())
    {
        path = LocateProgram(program);
    }
    return path;
}

ProcessResult
RunTool(const std::vector<std::string>& words, const ProcessOptions& options)
{
    std::vector<std::string> command = {GetProgram("innet")};
    command.insert(command.end(), words.begin(), words.end());
    return RunProcess(command, options);
}

ScenarioRun::ScenarioRun(const std::string& scenario, const std::vector<std::string>& flags)
{
    std::vector<std::string> command = {GetProgram("innet-" + scenario), "--out=" + GetPath()};
    command.insert(command.end(), flags.begin(), flags.end());
    m_result = RunProcess(command);
}

const ProcessResult&
ScenarioRun::GetResult() const
{
    return m_result;
}

std::string
ScenarioRun::GetPath(const std::string& name) const
{
    return m_folder.GetPath(name.empty() ? "run" : "run/" + name);
}

Document
ScenarioRun::GetSummary() const
{
    return WithContext(Concat("exit ", m_result.status, ", ", Trim(m_result.err)),
                       [this] { return ReadJsonFile(GetPath("summary.json")); });
}

double
ScenarioRun::GetMetric(const std::string& name) const
{
    return GetSummary().At("metrics").At(name).AsReal();
}

std::string
GetInputError(const std::function<void()>& action)
{
    try
    {
        action();
    }
    catch (const InputError& error)
    {
        return error.what();
    }
    return "no error";
}

std::string
ReplaceFirst(std::string text, const std::string& from, const std::string& to)
{
    text.replace(text.find(from), from.size(), to);
    return text;
}

std::string
GetSourcePath(const std::string& name)
{
    const auto programs = std::filesystem::read_symlink("/proc/self/exe").parent_path();
    return (programs / INNET_SOURCE_FROM_PROGRAMS / name).lexically_normal();
}

std::optional<std::string>
FindOracle(const std::string& program)
{
    for (const std::string& folder : Split(GetEnvironment("INNET_ORACLES"), ':'))
    {
        std::string path = Concat(folder, '/', program);
        if (!folder.empty() && access(path.c_str(), X_OK) == 0)
        {
            return path;
        }
    }
    return FindOnPath(program);
}

std::optional<std::string>
FindData(const std::string& name)
{
    const std::string folder = GetEnvironment("INNET_DATA");
    const std::string path = Concat(folder, '/', name);
    return !folder.empty() && access(path.c_str(), R_OK) == 0 ? std::optional(path) : std::nullopt;
}

} // namespace ns3::innet

// SPDX-License-Identifier: GPL-2.0-only

#ifndef TEST_EXPORTED_H
#define TEST_EXPORTED_H

#include "ns3/innet-text-file.h"
#include "ns3/innet-text.h"
#include "ns3/test-support.h"

#include <filesystem>
#include <gmock/gmock.h>

namespace ns3::innet
{

/// What `innet export` wrote, in a folder that goes away with this object.
class Exported
{
  public:
    /// @param words What follows `innet export`.
    explicit Exported(const std::string& words)
        : m_result(RunTool(SplitWords(Concat("export ", words, " --out=", GetPath("")))))
    {
    }

    /// @return How the tool ended.
    const ProcessResult& GetResult() const
    {
        return m_result;
    }

    /// @return The path of one of its files.
    std::string GetPath(const std::string& name) const
    {
        return m_folder.GetPath("export/" + name);
    }

    /// @return The text of one of its files.
    std::string Read(const std::string& name) const
    {
        return ReadTextFile(GetPath(name));
    }

    /// Replaces or adds a file.
    void Write(const std::string& name, const std::string& text) const
    {
        m_folder.Write("export/" + name, text);
    }

    /// Runs shell commands in the folder, with the tool and the oracles on PATH.
    ProcessResult Run(const std::string& commands) const
    {
        const std::string programs = std::filesystem::path(GetProgram("innet")).parent_path();
        ProcessOptions options;
        options.directory = GetPath("");
        options.timeoutSeconds = 600;
        options.environment = {
            {"PATH",
             Join({programs, GetEnvironment("INNET_ORACLES"), GetEnvironment("PATH")}, ":")},
            {"CXXFLAGS", "-O0 -Wall -Wextra -Werror"}};
        return RunProcess({"sh", "-ec", commands}, options);
    }

    /// @return The block of commands in the README that has @p text.
    std::string FindCommands(const std::string& text) const
    {
        const std::string readme = Read("README.md");
        for (size_t at = 0; (at = readme.find("```sh\n", at)) != std::string::npos;)
        {
            at = readme.find('\n', at) + 1;
            std::string block = readme.substr(at, readme.find("```", at) - at);
            if (block.find(text) != std::string::npos)
            {
                return block;
            }
        }
        throw std::out_of_range("the README has no commands with " + text + ":\n" + readme);
    }

  private:
    TemporaryFolder m_folder; ///< Holds the export's folder.
    ProcessResult m_result;   ///< Of the tool.
};

/// Matches a ProcessResult of status 0, and otherwise shows what was printed.
MATCHER(Succeeded, "ended with status 0")
{
    *result_listener << "status " << arg.status << "\n" << arg.out << arg.err;
    return arg.status == 0;
}

} // namespace ns3::innet

#endif // TEST_EXPORTED_H

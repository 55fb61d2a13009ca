// SPDX-License-Identifier: GPL-2.0-only

#ifndef SCENARIO_CASE_H
#define SCENARIO_CASE_H

#include "ns3/cli-programs.h"
#include "ns3/innet-text-file.h"
#include "ns3/innet-text.h"
#include "ns3/test-support.h"

#include <algorithm>
#include <filesystem>
#include <gtest/gtest.h>
#include <map>

/**
 * @file
 * These tests take every scenario that `innet list` names. test/scenarios/NAME.toml, which a
 * scenario need not have, tells them more:
 *
 * @code
 * base = "--elements=4096"    # flags that keep each run short
 * like = "switchml"           # whose entries serve for flags that have none here
 * shares = "collective"       # whose flags are tried there alone, unless `like` has them too
 *
 * [tracks]                    # groups that timeline.json must have, by further flags
 * "" = ["links", "pipes"]
 *
 * [flags]
 * timeout = { with = "--loss=0.01", value = "1ms" } # what a flag needs, and a value to try
 * pcap = { idle = "there are no links" }            # why it has no effect; a notice must say so
 *
 * [figures]                   # a metric from the traces; worked out from left to right
 * flows_per_s = "sum:throughput.csv:flows / max:throughput.csv:end_us * 1e6"
 *
 * [files]                     # inputs: --map=%/map.txt
 * "map.txt" = "..G"
 * @endcode
 *
 * "@/" begins a path in the repository, and "%/" one of the files. Others are made from the base
 * run on request: %/run/ANY_FILE, %/capture.pcap, and its first switch's %/program.json and
 * %/entries.json.
 */

namespace ns3::innet
{

using Words = std::vector<std::string>;

/// A scenario, and what its data file says.
class ScenarioCase : public testing::TestWithParam<std::string>
{
  public:
    /// @return The scenarios, and the script that ships in scratch/.
    static Words List()
    {
        Words names = {"scratch-cache"};
        for (const ScenarioInfo& scenario : ListScenarios())
        {
            names.push_back(scenario.name);
        }
        return names;
    }

    /// @return A scenario's name as GoogleTest takes it.
    static std::string Name(const testing::TestParamInfo<std::string>& info)
    {
        return Join(Split(info.param, '-'), "_");
    }

  protected:
    void SetUp() override
    {
        m_data = ReadData(GetParam());
        m_data.AllowOnly({"base", "tracks", "like", "shares", "flags", "figures", "files"});
        const Document files = m_data.Get("files", Document::Map());
        for (const auto& [name, text] : files.GetMembers())
        {
            m_files.Write(name, text.AsText());
        }
    }

    /// @return A scenario's data file, or an empty map.
    static Document ReadData(const std::string& scenario)
    {
        const std::string path = GetSourcePath("test/scenarios/" + scenario + ".toml");
        return std::filesystem::exists(path) ? ReadTomlFile(path) : Document::Map();
    }

    /// @return The scenario's program.
    static std::string GetScenario()
    {
        return GetProgram("innet-" + GetParam());
    }

    /// @return The base flags, and then @p more, which win.
    Words MakeFlags(const std::string& more = "") const
    {
        Words flags = SplitWords(m_data.Get("base", "").AsText() + " " + more);
        for (std::string& flag : flags)
        {
            if (const std::size_t at = flag.find("=@/"); at != std::string::npos)
            {
                flag = flag.substr(0, at + 1) + GetSourcePath(flag.substr(at + 3));
            }
            else if (const std::size_t file = flag.find("=%/"); file != std::string::npos)
            {
                flag = flag.substr(0, file + 1) + ProvideFile(flag.substr(file + 3));
            }
        }
        return flags;
    }

    /// @return All that a run computed, without its flags, notices, host and empty tables.
    static std::map<std::string, std::string> ReadResults(const ScenarioRun& run)
    {
        const Document summary = run.GetSummary();
        std::map<std::string, std::string> results = {{"metrics", summary.At("metrics").ToJson()}};
        for (const Document& name : summary.GetItems("files"))
        {
            const std::string text = ReadBinaryFile(run.GetPath(name.AsText()));
            if (!EndsWith(name.AsText(), ".csv") || text.find('\n') + 1 < text.size())
            {
                results[name.AsText()] = text;
            }
        }
        return results;
    }

    Document m_data; ///< The data file, or an empty map.

  private:
    std::string ProvideFile(const std::string& name) const
    {
        if (std::filesystem::exists(m_files.GetPath(name)))
        {
            return m_files.GetPath(name);
        }
        if (name == "program.json" || name == "entries.json")
        {
            const Document design = DescribeScenario(GetScenario(), MakeFlags()).At("switches");
            const Document& first = design.At("switches").At(0);
            m_files.Write("program.json", design.At("programs").At(0).ToJson());
            m_files.Write("entries.json", first.At("entries").ToJson());
        }
        if (StartsWith(name, "run/"))
        {
            m_files.Write(name,
                          ReadResults(ScenarioRun(GetParam(), MakeFlags())).at(name.substr(4)));
        }
        if (name == "capture.pcap")
        {
            const auto files = ReadResults(ScenarioRun(GetParam(), MakeFlags("--pcap")));
            const auto isCapture = [](const auto& file) { return EndsWith(file.first, ".pcap"); };
            const auto found = std::find_if(files.begin(), files.end(), isCapture);
            m_files.Write(name, found == files.end() ? "" : found->second);
        }
        return m_files.GetPath(name);
    }

    TemporaryFolder m_files; ///< The data file's inputs.
};

} // namespace ns3::innet

#endif // SCENARIO_CASE_H

// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_SCENARIO_COMMAND_LINE_H
#define INNET_SCENARIO_COMMAND_LINE_H

#include "innet-flags.h"

#include <string>
#include <vector>

namespace ns3::innet
{

/// Adds --quiet and --verbose to @p flags, but for one that has another meaning in @p scenario,
/// a list as Flags::Describe gives it.
void AddLogFlags(Flags& flags, const Document& scenario);

/// The flags that every scenario has, and the reading of a scenario's whole command line.
class ScenarioCommandLine
{
  public:
    /// The values of the flags that every scenario has.
    struct Common
    {
        std::string out;           ///< The run's folder; empty for the default.
        std::string config;        ///< A file of flags.
        bool force = false;        ///< Whether an earlier result may be replaced.
        bool json = false;         ///< Whether to print the summary alone.
        bool describe = false;     ///< Whether to write design.json and stop.
        bool pcap = false;         ///< Whether to capture packets.
        bool timeline = false;     ///< Whether to write timeline.json.
        bool tracePackets = false; ///< Whether to write a row for each packet.
    };

    /// @param words The command line after the program's name.
    ScenarioCommandLine(std::string scenario, std::vector<std::string> words);

    /// @return Where the scenario adds its own flags.
    Flags& GetFlags();

    /**
     * Reads --config and then the words, into the flags and ns-3's attribute defaults.
     * @return False if the words asked for help or a listing, which has then been printed.
     */
    bool Parse();

    /// @return The common flags' values.
    const Common& GetCommon() const;

    /// @return What the user should know of --config.
    const std::vector<std::string>& GetNotices() const;

    /**
     * @return What --config needs to repeat the run: "parameters", every effective value that
     * bears on the result; "given", those that the user set, as they were set; and "derived", those
     * that the scenario has worked out since Parse.
     */
    Document DescribeFlags() const;

  private:
    void AddCommonFlags();
    bool AnswerQuestions() const;
    Document GetParameters() const;
    void ReadConfig(const std::string& path);
    void Apply(const std::vector<std::string>& words);

    std::string m_scenario;                  ///< Its name.
    std::vector<std::string> m_words;        ///< The command line.
    Flags m_flags;                           ///< The scenario's and the common ones.
    Common m_common;                         ///< Bound to flags.
    Document m_attributes = Document::Map(); ///< The ns-3 attributes and globals that were set.
    Document m_parsed;                       ///< The parameters at the end of Parse.
    std::vector<std::string> m_notices;      ///< Of --config.
};

} // namespace ns3::innet

#endif // INNET_SCENARIO_COMMAND_LINE_H

// SPDX-License-Identifier: GPL-2.0-only

#ifndef AGGREGATION_FIXTURE_H
#define AGGREGATION_FIXTURE_H

#include "ns3/innet-text-file.h"
#include "ns3/innet-text.h"
#include "ns3/test-support.h"

#include <gmock/gmock.h>

namespace ns3::innet
{

/// @return A run of a scenario, which is the first of the words in @p command.
inline ScenarioRun
RunWords(const std::string& command)
{
    const std::vector<std::string> words = SplitWords(command);
    return {words[0], {words.begin() + 1, words.end()}};
}

/// @return The completion_us of a run that must end well.
inline double
TimeOf(const std::string& command)
{
    const ScenarioRun run = RunWords(command);
    EXPECT_EQ(run.GetResult().status, 0) << command << ": " << run.GetResult().err;
    return run.GetMetric("completion_us");
}

/// Expects a run to be refused with @p words.
inline void
ExpectRefused(const std::string& command, const std::string& words)
{
    const ScenarioRun run = RunWords(command);
    EXPECT_EQ(run.GetResult().status, 2) << command;
    EXPECT_THAT(run.GetResult().err, testing::HasSubstr(words)) << command;
}

/**
 * Writes dgx-h100 with kernels that take no time, but for a channel's copies.
 * @return The flag that names it.
 */
inline std::string
WriteIdealHost(const TemporaryFolder& folder, double channelGbPerS = 1000)
{
    std::string text;
    bool inCosts = false;
    const std::string real = ReadTextFile(GetSourcePath("contrib/innet-ml/profiles/dgx-h100.toml"));
    for (const std::string& line : Split(real, '\n'))
    {
        inCosts = StartsWith(line, "[") ? line == "[nccl]" : inCosts;
        const std::size_t equals = line.find(" = ");
        const std::string key = line.substr(0, equals);
        text += !inCosts || equals == std::string::npos || EndsWith(key, "_fence") ? line
                : EndsWith(key, "_us")                                             ? key + " = 0"
                : EndsWith(key, "_efficiency")                                     ? key + " = 1"
                                               : Concat(key, " = ", channelGbPerS);
        text += '\n';
    }
    return " --host=" + folder.Write("ideal.toml", text);
}

} // namespace ns3::innet

#endif // AGGREGATION_FIXTURE_H

// SPDX-License-Identifier: GPL-2.0-only

#include "ns3/innet-digest.h"
#include "ns3/innet-log.h"
#include "ns3/innet-scenario-command-line.h"
#include "ns3/innet-text-file.h"
#include "ns3/innet-text.h"
#include "ns3/test-support.h"

#include <csignal>
#include <fcntl.h>
#include <gmock/gmock.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace ns3::innet;
using testing::HasSubstr;

namespace
{

/// @return What an endless run draws on a terminal, up to @p wanted or a silence of @p patienceMs.
std::string
WatchRun(const std::string& flag, const std::string& wanted, int patienceMs)
{
    const TemporaryFolder folder;
    const int terminal = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
    EXPECT_EQ(unlockpt(terminal), 0);
    const int run = StartProcess(
        {GetProgram("innet-switchml"), "--elements=1e11", flag, "--out=" + folder.GetPath()},
        {},
        {"/dev/null", "/dev/null", ptsname(terminal)});
    std::string drawn;
    pollfd waiting = {terminal, POLLIN, 0};
    for (char c = 0; drawn.size() < 1000 && !EndsWith(drawn, wanted) &&
                     poll(&waiting, 1, patienceMs) > 0 && read(terminal, &c, 1) > 0;)
    {
        drawn += c;
    }
    int status = 0;
    kill(run, SIGTERM);
    waitpid(run, &status, 0);
    close(terminal);
    EXPECT_EQ(WTERMSIG(status), SIGTERM);
    return drawn;
}

} // namespace

TEST(Messages, QuietAndVerboseChangeOnlyWhatIsSaid)
{
    const ScenarioRun plain("switchml", {"--elements=100"});
    const ScenarioRun quiet("switchml", {"--elements=100", "--quiet"});
    const ScenarioRun verbose("switchml", {"--elements=100", "--verbose"});
    EXPECT_EQ(quiet.GetResult().out + quiet.GetResult().err + plain.GetResult().err, "");
    EXPECT_THAT(verbose.GetResult().err,
                HasSubstr("verbose: wrote " + verbose.GetPath("summary.json")));
    for (const char* key : {"parameters", "given", "metrics"})
    {
        EXPECT_EQ(quiet.GetSummary().At(key), plain.GetSummary().At(key));
        EXPECT_EQ(verbose.GetSummary().At(key), plain.GetSummary().At(key));
    }
}

TEST(Messages, QuietKeepsErrorsAndJson)
{
    const ScenarioRun json("switchml", {"--elements=100", "--quiet", "--json"});
    EXPECT_EQ(json.GetResult().out, ReadTextFile(json.GetPath("summary.json")));
    const ScenarioRun bad("switchml", {"--quiet", "--workers={0}%n{"});
    EXPECT_EQ(bad.GetResult().err, "error: --workers: '{0}%n{' is not a whole number\n");
    const ProcessResult check = RunTool({"--quiet", "check", "switchml"});
    EXPECT_EQ(check.status, 0);
    EXPECT_EQ(check.out, "");
}

TEST(Messages, AScenarioKeepsItsOwnFlagOfTheName)
{
    uint32_t level = 0;
    ScenarioCommandLine line("mine", {"--verbose=3"});
    line.GetFlags().Add("verbose", "How much to trace", level);
    ASSERT_TRUE(line.Parse());
    EXPECT_EQ(level, 3U);
    EXPECT_EQ(line.DescribeFlags().At("parameters").At("verbose").AsInteger(), 3);
    EXPECT_FALSE(GetVerbosity().verbose);
}

TEST(Progress, ShowsOnlyOnATerminal)
{
    EXPECT_THAT(WatchRun("--quiet=false", "simulated", 60000),
                testing::ContainsRegex("\rswitchml .* [0-9.,]+ ms simulated"));
    EXPECT_EQ(WatchRun("--quiet", "simulated", 2000), "");
    const TemporaryFolder folder;
    ProcessOptions options;
    options.timeoutSeconds = 2;
    EXPECT_EQ(
        RunProcess({GetProgram("innet-switchml"), "--elements=1e11", "--out=" + folder.GetPath()},
                   options)
            .err,
        "");
}

TEST(Digest, IsFnv1a)
{
    // From the test vectors of the IETF's draft on FNV.
    EXPECT_EQ(DigestText(""), "cbf29ce484222325");
    EXPECT_EQ(DigestText("foobar"), "85944171f73967e8");
    const TemporaryFolder folder;
    for (const std::size_t size : {0, 65536, 200000})
    {
        const std::string bytes(size, '\xE9');
        EXPECT_EQ(DigestFile(folder.Write("f", bytes)), DigestText(bytes));
    }
    EXPECT_EQ(DigestFile(folder.GetPath("absent")), "");
}

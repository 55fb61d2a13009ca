// SPDX-License-Identifier: GPL-2.0-only

// What each release wrote, kept by store.sh, must still open. Flags and metrics must keep their
// names. Their values may change, as the models improve.

#include "ns3/innet-text-file.h"
#include "ns3/innet-text.h"
#include "ns3/test-support.h"

#include <filesystem>
#include <gmock/gmock.h>

namespace ns3::innet
{
namespace
{

namespace fs = std::filesystem;
using testing::HasSubstr;
using Words = std::vector<std::string>;

Words
ListReleases()
{
    Words releases;
    for (const auto& entry : fs::directory_iterator(GetSourcePath("test/stored")))
    {
        if (entry.is_directory())
        {
            releases.push_back(entry.path().filename());
        }
    }
    return releases;
}

void
ExpectKeysKept(const Document& stored, const Document& now)
{
    for (const auto& member : stored.GetMembers())
    {
        EXPECT_TRUE(now.Has(member.first)) << member.first;
    }
}

Words
ReadColumns(const std::string& path)
{
    return Split(Split(ReadTextFile(path), '\n').at(0), ',');
}

/// Works on a copy of one release's folder.
class StoredTest : public testing::TestWithParam<std::string>
{
  protected:
    void SetUp() override
    {
        fs::copy(GetSourcePath("test/stored/" + GetParam()),
                 m_copy.GetPath(),
                 fs::copy_options::recursive);
    }

    std::string Path(const std::string& name) const
    {
        return m_copy.GetPath(name);
    }

    /// @return The page that `innet report` writes for a folder.
    std::string Report(const std::string& folder) const
    {
        const ProcessResult result = RunTool({"report", Path(folder)});
        EXPECT_EQ(result.status, 0) << result.err;
        return ReadTextFile(Path(folder + "/report.html"));
    }

  private:
    TemporaryFolder m_copy;
};

TEST_P(StoredTest, ARunIsReportedRepeatedAndOverlaid)
{
    const Document metrics = ReadJsonFile(Path("run/summary.json")).At("metrics");
    EXPECT_THAT(Report("run"), HasSubstr(FormatRounded(metrics.At("elements_per_s").AsReal())));

    const ScenarioRun again("switchml", {"--config=" + Path("run/summary.json")});
    EXPECT_EQ(again.GetMetric("checked_elements"), metrics.At("checked_elements").AsReal());
    for (const std::string table : {"latency.csv", "throughput.csv", "histogram.csv"})
    {
        EXPECT_THAT(ReadColumns(again.GetPath(table)),
                    testing::IsSupersetOf(ReadColumns(Path("run/" + table))));
    }
    EXPECT_EQ(RunTool({"report", Path("run"), again.GetPath(), "--out=" + Path("both")}).status, 0);
}

TEST_P(StoredTest, ASweepIsReportedAndResumed)
{
    EXPECT_THAT(Report("sweep"), HasSubstr("--slots=1,2"));

    const Words columns = ReadColumns(Path("sweep/results.csv"));
    const Document command = ReadJsonFile(Path("sweep/sweep.json")).At("command");
    Words words;
    for (std::size_t i = 1; i < command.GetItems().size(); ++i)
    {
        words.push_back(command.At(i).AsText());
    }
    words.insert(words.end(), {"--out=" + Path("sweep"), "--force"}); // It is another build's.
    const ProcessResult result = RunTool(words);
    EXPECT_EQ(result.status, 0) << result.err;
    EXPECT_THAT(ReadColumns(Path("sweep/results.csv")), testing::IsSupersetOf(columns));
}

TEST_P(StoredTest, ResultsOfTwoReleasesAreNeverMixedUnannounced)
{
    if (RunTool({"--version"}).out.find(" " + GetParam() + ",") != std::string::npos &&
        GetParam() != "0.1.0")
    {
        GTEST_SKIP() << "this is that release";
    }
    const std::string rows = ReadTextFile(Path("sweep/results.csv"));
    const ProcessResult wider = RunTool(SplitWords(
        "sweep switchml --workers=2 --elements=64 --slots=1,2,4 --out=" + Path("sweep")));
    EXPECT_EQ(wider.status, 2);
    EXPECT_THAT(wider.err, HasSubstr("of release " + GetParam()));
    EXPECT_EQ(ReadTextFile(Path("sweep/results.csv")), rows);
    EXPECT_THAT(Report("sweep"), HasSubstr("Made by release " + GetParam()));

    fs::remove(Path("sweep/results.csv"));
    const ProcessResult collected = RunTool(SplitWords(
        "sweep switchml --workers=2 --elements=64 --slots=1,2 --collect --out=" + Path("sweep")));
    EXPECT_EQ(collected.status, 0) << collected.err;
    EXPECT_EQ(ReadTextFile(Path("sweep/results.csv")), rows);
    EXPECT_THAT(Report("sweep"), HasSubstr("Made by release " + GetParam()));

    const ScenarioRun again("switchml", {"--config=" + Path("run/summary.json")});
    EXPECT_THAT(again.GetResult().err, HasSubstr("a run of release " + GetParam()));
    RunTool({"report", Path("run"), again.GetPath(), "--out=" + Path("both")});
    EXPECT_THAT(ReadTextFile(Path("both/report.html")), HasSubstr("of different releases"));
}

TEST_P(StoredTest, WhatWasAutoIsWorkedOutAgainAndWhatWasGivenStays)
{
    const auto expectAlike = [this](const std::string& scenario,
                                    const std::string& summary,
                                    const std::string& given,
                                    const std::string& change) {
        const ScenarioRun fresh(scenario, SplitWords(given + " " + change));
        const ScenarioRun again(scenario, {"--config=" + Path(summary), change});
        EXPECT_EQ(again.GetSummary().At("parameters").ToJson(),
                  fresh.GetSummary().At("parameters").ToJson());
    };
    expectAlike("switchml", "summaries/switchml.json", "--elements=64", "--rate=10Gbps");
    expectAlike("qtaccel",
                "summaries/qtaccel.json",
                "--states=16 --samples=2000",
                "--algorithm=sarsa");
    expectAlike("controller",
                "summaries/controller.json",
                "--ports=4 --flows=10 --packets --large-bytes=100KB",
                "--device=cpu");
    for (const auto& run : fs::directory_iterator(Path("sweep/runs")))
    {
        const Words flags = ReadJsonFile(run.path() / "outcome.json").GetTexts("flags");
        const std::string summary = "sweep/runs" / run.path().filename() / "summary.json";
        expectAlike("switchml", summary, Join(flags, " "), "--delay=20us");
    }
}

TEST_P(StoredTest, ARunIsReplacedWithNothingKeptAside)
{
    const ProcessResult result =
        RunTool({"run", "switchml", "--elements=64", "--force", "--out=" + Path("run")});
    EXPECT_EQ(result.status, 0);
    EXPECT_THAT(result.err, testing::Not(HasSubstr("kept")));
}

TEST_P(StoredTest, ADesignIsChecked)
{
    const ProcessResult result = RunTool({"check", Path("design/design.json"), "--target=tofino"});
    EXPECT_EQ(result.status, 0) << result.err;
}

TEST_P(StoredTest, EachScenarioKeepsItsFlagsAndMetrics)
{
    for (const auto& entry : fs::directory_iterator(Path("summaries")))
    {
        SCOPED_TRACE(entry.path().filename());
        const Document stored = ReadJsonFile(entry.path());
        const ScenarioRun run(stored.At("scenario").AsText(),
                              {"--config=" + entry.path().string()});
        EXPECT_EQ(run.GetResult().status, 0);
        const Document summary = run.GetSummary();
        ExpectKeysKept(stored, summary);
        ExpectKeysKept(stored.At("metrics"), summary.At("metrics"));
    }
}

TEST_P(StoredTest, ProfilesAndOtherSettingsLoad)
{
    std::vector<Words> uses = {
        {"switchml", "--elements=64", "--target=" + Path("profiles/tofino.toml")},
        {"opal", "--requests=3", "--profile=" + Path("profiles/nfp-6480.toml")},
        {"opal", "--requests=3", "--site=host", "--profile=" + Path("profiles/collector.toml")},
        {"qtaccel", "--samples=1000", "--profile=" + Path("profiles/xcvu13p.toml")},
        {"controller", "--flows=9", "--profile=" + Path("profiles/gt640.toml")},
        {"controller", "--flows=9", "--device=cpu", "--profile=" + Path("profiles/core-i5.toml")}};
    if (GetParam() != "0.1.0")
    {
        uses.push_back({"collective", "--bytes=1KiB", "--host=" + Path("profiles/dgx-h100.toml")});
        uses.push_back({"training", "--fidelity=fast", "--job-file=" + Path("jobs/jobs.toml")});
        uses.push_back(SplitWords("ddos --agents=1 --sources=4 --duration=30ms --policy=frozen"));
        uses.back().push_back("--policy-file=" + Path("agents/ddos.json"));
    }
    for (const Words& use : uses)
    {
        const ScenarioRun run(use[0], {use.begin() + 1, use.end()});
        EXPECT_EQ(run.GetResult().status, 0) << use.back() << ": " << run.GetResult().err;
    }
}

TEST_P(StoredTest, OpalsPolicyStillDrivesTheCar)
{
    const ScenarioRun run("opal",
                          {"--environment=mountain-car",
                           "--requests=2000",
                           "--online=false",
                           "--epsilon=0",
                           "--setup=" + Path("opal/setup.json"),
                           "--tiling=" + Path("opal/tiling.json"),
                           "--policy=" + Path("opal/policy.json")});
    EXPECT_GE(run.GetMetric("episodes"), 8); // A blank policy never reaches the goal.
}

TEST_P(StoredTest, AnAgentsPolicyStillBeatsChance)
{
    const auto earn = [](Words flags) {
        flags.insert(flags.end(), {"--site=host", "--duration=500ms"});
        return ScenarioRun("scratch-queue-agent", flags).GetMetric("late_mean_reward");
    };
    const double stored = earn({"--policy=frozen", "--policy-file=" + Path("agents/policy.json")});
    EXPECT_GT(stored, earn({"--policy=random"}) + 0.1);
}

INSTANTIATE_TEST_SUITE_P(Each,
                         StoredTest,
                         testing::ValuesIn(ListReleases()),
                         [](const testing::TestParamInfo<std::string>& info) {
                             return Join(Split(info.param, '.'), "_");
                         });

} // namespace
} // namespace ns3::innet

// SPDX-License-Identifier: GPL-2.0-only
//
// The run record and the tool as users meet them, through the `switchml` scenario.

#include "ns3/innet-output-folder.h"
#include "ns3/innet-text-file.h"
#include "ns3/innet-text.h"
#include "ns3/test-support.h"

#include <filesystem>
#include <gmock/gmock.h>

using namespace ns3::innet;
using testing::HasSubstr;
namespace fs = std::filesystem;

namespace
{

ProcessResult
RunInto(const std::string& folder, std::vector<std::string> flags = {}, double timeout = 0)
{
    flags.insert(flags.begin(),
                 {GetProgram("innet-switchml"), "--elements=100", "--out=" + folder});
    ProcessOptions options;
    options.timeoutSeconds = timeout;
    return RunProcess(flags, options);
}

} // namespace

TEST(RunRecord, BadFlagsAreNamedAndLeaveNothing)
{
    const std::vector<std::pair<std::string, std::string>> cases = {
        {"--workers=0", "--workers: '0' is not between 1 and"},
        {"--loss=2", "--loss: '2' is not between 0 and 1"},
        {"--elements=10x", "--elements: '10x' is not a whole number"},
        {"--rate=100", "--rate: '100' is not a rate with a unit"},
        {"--wrokers=3", "did you mean --workers?"},
        {"--transport=tcp", "--transport: 'tcp' is not one of ethernet, udp, socket"},
        {"--workers", "--workers needs a value"},
        {"--RngRun", "--RngRun needs a value"},
        {"stray", "unexpected word 'stray'"},
        {"--RngRun=-1", "--RngRun: '-1' is not a valid"},
        {"--RngSeed=0", "--RngSeed: '0' is not between"},
        {"--ns3::innet::BypassEndpoint::Coers=2",
         "did you mean --ns3::innet::BypassEndpoint::Cores?"},
        {"--ns3::innet::BypassEndpoint::SendCost=fast", "'fast' is not a time"},
        {"--ns3::innet::EthernetNetDevice::TxQueueSize=lots", "TxQueueSize"},
        {"--config=/nonexistent.toml", "/nonexistent.toml: cannot be read"},
        {"--out=/dev/null/run", "--out: cannot write to '/dev/null/run'"}};
    for (const auto& [flag, message] : cases)
    {
        const ScenarioRun run("switchml", {flag});
        EXPECT_EQ(run.GetResult().status, 2) << flag;
        EXPECT_THAT(run.GetResult().err, HasSubstr(message));
        EXPECT_FALSE(fs::exists(run.GetPath())) << flag;
    }
}

TEST(RunRecord, FlagsWinOverTheConfigFile)
{
    const TemporaryFolder folder;
    const std::string config =
        folder.Write("c.toml", "workers = 3\nelements = 1e3\nrate = \"10Gbps\"\nRngRun = 7\n");
    const ScenarioRun run("switchml", {"--workers=2", "--config=" + config, "--json"});
    const Document parameters = ParseJson(run.GetResult().out, "output").At("parameters");
    EXPECT_EQ(parameters.At("workers").AsInteger(), 2);
    EXPECT_EQ(parameters.At("elements").AsInteger(), 1000);
    EXPECT_EQ(parameters.At("rate").AsText(), "10Gbps");
    EXPECT_EQ(parameters.At("RngRun").AsInteger(), 7);

    const ScenarioRun bad("switchml", {"--config=" + folder.Write("b.toml", "\nloss = 3\n")});
    EXPECT_THAT(bad.GetResult().err, HasSubstr("b.toml:2: --loss"));
}

TEST(RunRecord, AnAttributesValueMayBeTheNextWord)
{
    const ScenarioRun run("switchml", {"--RngRun", "5", "--elements", "9"});
    EXPECT_EQ(run.GetSummary().At("parameters").At("RngRun").AsInteger(), 5);
}

TEST(RunRecord, ASweepsFolderIsRefusedEvenWithForce)
{
    const TemporaryFolder folder;
    folder.Write("sweep.json", "{}");
    const ProcessResult result =
        RunTool({"run", "switchml", "--elements=9", "--force", "--out=" + folder.GetPath()});
    EXPECT_EQ(result.status, 2);
    EXPECT_THAT(result.err, HasSubstr("a run needs a folder of its own"));
}

TEST(RunRecord, TheSummaryRepeatsTheRunByteForByte)
{
    const ScenarioRun first("switchml",
                            {"--elements=9999",
                             "--loss=0.02",
                             "--jitter=3us",
                             "--RngRun=5",
                             "--pcap",
                             "--timeline",
                             "--trace-packets",
                             "--ns3::innet::BypassEndpoint::SendCost=5ns"});
    const ScenarioRun second("switchml", {"--config=" + first.GetPath("summary.json")});
    Document summary = first.GetSummary();
    summary.Set("host", second.GetSummary().At("host"));
    EXPECT_EQ(summary.ToJson(), second.GetSummary().ToJson());
    ASSERT_GT(summary.GetItems("files").size(), 20U);
    for (const Document& name : summary.GetItems("files"))
    {
        EXPECT_TRUE(ReadBinaryFile(first.GetPath(name.AsText())) ==
                    ReadBinaryFile(second.GetPath(name.AsText())))
            << name.AsText();
    }
    const ScenarioRun other("switchml",
                            {"--config=" + first.GetPath("summary.json"), "--RngRun=6"});
    EXPECT_NE(other.GetMetric("link_packets"), first.GetMetric("link_packets"));
}

TEST(RunRecord, WhatWasAutoIsWorkedOutAgainFromASummary)
{
    const auto expectAlike = [](const std::string& first, const std::string& change) {
        SCOPED_TRACE(first + ", then " + change);
        const ScenarioRun earlier("switchml", SplitWords(first));
        const ScenarioRun again("switchml",
                                {"--config=" + earlier.GetPath("summary.json"), change});
        const ScenarioRun fresh("switchml", SplitWords(first + " " + change));
        for (const char* key : {"parameters", "metrics"})
        {
            EXPECT_EQ(again.GetSummary().At(key).ToJson(), fresh.GetSummary().At(key).ToJson());
        }
    };
    expectAlike("--workers=2 --elements=30000 --rate=10Gbps", "--rate=100Gbps");
    expectAlike("--workers=2 --elements=999 --rate=10Gbps --slots=32", "--rate=100Gbps");
    expectAlike("--elements=99", "--topology=leaf-spine:2x1x2");
    expectAlike("--elements=99", "--ns3::innet::EthernetChannel::Delay=9us");
    expectAlike("--elements=99 --delay=1us", "--ns3::innet::EthernetChannel::Delay=9us");
}

TEST(RunRecord, AParameterThatWasEditedInASummaryCountsAsGiven)
{
    const ScenarioRun first("switchml", {"--elements=99"});
    Document summary = first.GetSummary();
    Document parameters = summary.At("parameters");
    parameters.Set("slots", 3);
    parameters.Set("delay", "7us");
    summary.Set("parameters", parameters);
    const TemporaryFolder folder;
    const ScenarioRun again("switchml", {"--config=" + folder.Write("s.json", summary.ToJson())});
    EXPECT_EQ(again.GetSummary().At("parameters").At("slots").AsInteger(), 3);
    EXPECT_EQ(again.GetSummary().At("parameters").At("delay").AsText(), "7us");
}

TEST(RunRecord, AnEarlierResultGoesOnlyWithForceAndOnlyForAWholeOne)
{
    const TemporaryFolder folder;
    const std::string own = folder.Write("notes.txt", "mine");
    ASSERT_EQ(RunInto(folder.GetPath(), {"--timeline"}).status, 0);
    const std::string before = ReadTextFile(folder.GetPath("summary.json"));

    EXPECT_THAT(RunInto(folder.GetPath()).err, HasSubstr("--force"));
    EXPECT_EQ(RunInto(folder.GetPath(), {"--force", "--chunk=300"}).status, 2);
    EXPECT_TRUE(RunInto(folder.GetPath(), {"--force", "--elements=1e11"}, 0.5).timedOut);
    // ns-3 never releases an event that throws, which a sanitized build would report as a leak.
    const ProcessResult full = RunProcess({"sh",
                                           "-c",
                                           "ulimit -f 8; LSAN_OPTIONS=detect_leaks=0 exec \"$@\"",
                                           "sh",
                                           GetProgram("innet-switchml"),
                                           "--force",
                                           "--trace-packets",
                                           "--out=" + folder.GetPath()});
    EXPECT_EQ(full.status, 2);
    EXPECT_THAT(full.err, HasSubstr("packets.csv: cannot be written"));
    EXPECT_EQ(ReadTextFile(folder.GetPath("summary.json")), before);

    ASSERT_EQ(RunInto(folder.GetPath(), {"--force"}).status, 0);
    EXPECT_FALSE(fs::exists(folder.GetPath("timeline.json")));
    EXPECT_FALSE(fs::exists(folder.GetPath(".partial")));
    EXPECT_EQ(ReadTextFile(own), "mine");
}

TEST(RunRecord, RunsAtOnceDoNotCollide)
{
    const TemporaryFolder folder;
    ProcessOptions options;
    options.directory = folder.GetPath();
    const std::string script =
        "for n in 1 2 3 4; do \"$0\" --elements=100 --workers=$n & done; wait";
    RunProcess({"sh", "-c", script, GetProgram("innet-switchml")}, options);
    int64_t workers = 0;
    for (int number = 1; number <= 4; ++number)
    {
        const std::string path =
            folder.GetPath(Concat("results/switchml-", number, "/summary.json"));
        workers |= int64_t{1} << ReadJsonFile(path).At("parameters").At("workers").AsInteger();
    }
    EXPECT_EQ(workers, 0b11110);

    const OutputFolder held(folder.GetPath("held"), "", false);
    EXPECT_THAT(RunInto(held.GetPath(), {"--force"}).err, HasSubstr("in use by another run"));
}

TEST(Tool, ListsRunsAndSuggests)
{
    EXPECT_THAT(RunTool({"list"}).out, HasSubstr("switchml"));
    EXPECT_THAT(RunTool({"run", "swichml"}).err, HasSubstr("did you mean switchml?"));
    EXPECT_THAT(RunTool({"rnu"}).err, HasSubstr("did you mean run?"));
    EXPECT_THAT(RunTool({"switchml"}).err, HasSubstr("innet run switchml"));
    EXPECT_THAT(RunTool({"help", "run"}).out, HasSubstr("Usage: innet run"));
    EXPECT_EQ(RunTool({"list", "opal"}).status, 2);
    EXPECT_EQ(RunTool({"run", "scratch/none.cc"}).status, 2);
    EXPECT_THAT(RunTool({"run", "switchml", "--help"}).out, HasSubstr("--workers:"));

    const TemporaryFolder folder;
    const ProcessResult run =
        RunTool({"run", "switchml", "--elements=100", "--out=" + folder.GetPath()});
    EXPECT_EQ(run.status, 0) << run.err;
    EXPECT_THAT(run.out, HasSubstr("fits tofino in 11 of 12 stages"));
    EXPECT_TRUE(fs::exists(folder.GetPath("report.html")));
}

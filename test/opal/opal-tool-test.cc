// SPDX-License-Identifier: GPL-2.0-only

#include "ns3/innet-profile.h"
#include "ns3/innet-text-file.h"
#include "ns3/innet-text.h"
#include "ns3/opal-capture.h"
#include "ns3/opal-files.h"
#include "ns3/opal-packets.h"
#include "ns3/opal-presets.h"
#include "ns3/opal-trials.h"
#include "ns3/test-support.h"

#include <gmock/gmock.h>

using namespace ns3::innet;
using testing::HasSubstr;
using testing::Not;

namespace
{

using Words = std::vector<std::string>;

constexpr const char* CSV_HEADER =
    "design,bits,workers,work_dims,state_action_p50_us,state_update_p50_us\n";

TEST(OpalScenario, RepeatsItselfAndMeetsThePapersLatency)
{
    const ScenarioRun run("opal", {"--requests=200"});
    EXPECT_NEAR(run.GetMetric("end_to_end_p50_us") / 34.63, 1, 0.05);
    EXPECT_NEAR(run.GetMetric("actions_per_s") / 16141, 1, 0.05);
    EXPECT_EQ(run.GetMetric("wrong_actions"), 0);
    EXPECT_EQ(run.GetMetric("reserved_imem_bytes"), 405 * 1024);
    EXPECT_EQ(run.GetMetric("policy_packets"), 0);
    EXPECT_FALSE(run.GetSummary().At("metrics").Has("policy_packet_mean_us"));
    const ScenarioRun again("opal", {"--requests=200"});
    const ScenarioRun other("opal", {"--requests=200", "--RngRun=2"});
    EXPECT_TRUE(ReadBinaryFile(run.GetPath("policy.json")) ==
                ReadBinaryFile(again.GetPath("policy.json")));
    EXPECT_FALSE(ReadBinaryFile(run.GetPath("policy.json")) ==
                 ReadBinaryFile(other.GetPath("policy.json")));
}

TEST(OpalScenario, ItsParametersAreTheValuesUsedAndRepeatIt)
{
    const ScenarioRun run("opal", {"--requests=20"});
    const Document parameters = run.GetSummary().At("parameters");
    EXPECT_NEAR(parameters.At("alpha").AsReal(), 0.5 / 129, 1e-6);
    EXPECT_NEAR(parameters.At("gamma").AsReal(), 0.8, 1e-6);
    EXPECT_NEAR(parameters.At("epsilon").AsReal(), 0.1, 1e-6);
    const ScenarioRun again("opal", {"--config=" + run.GetPath("summary.json")});
    EXPECT_EQ(ReadJsonFile(again.GetPath("setup.json")), ReadJsonFile(run.GetPath("setup.json")));
}

TEST(OpalScenario, IndIsChargedForEveryTileButInThePapersBenchmark)
{
    const auto start = [](const std::string& flags) {
        return ScenarioRun("opal", SplitWords("--design=ind --requests=5 " + flags));
    };
    const auto time = [&](const std::string& flags) {
        return start(flags).GetMetric("state_action_p50_us");
    };
    const ScenarioRun benchmark = start("");
    EXPECT_THAT(benchmark.GetResult().err, HasSubstr("only the first tile"));
    // At the least, 128 more tiles of ten values, each value with two accesses to CLS.
    EXPECT_GT(time("--policy=" + benchmark.GetPath("policy.json")),
              benchmark.GetMetric("state_action_p50_us") + 128 * 10 * 2 * 20 / 1200.0);
    const TemporaryFolder folder;
    for (const std::string& environment :
         {std::string("--environment=mountain-car"),
          "--environment=" + folder.Write("s.csv", "x,y\n0,1\n1,0\n")})
    {
        EXPECT_EQ(time(environment), time(environment + " --read-all-tiles"));
        EXPECT_EQ(start(environment + " --read-all-tiles=false").GetResult().status, 2);
    }
}

TEST(OpalScenario, ValuesBeyondTheRangeFailTheRunAtAnySite)
{
    // With a discount of 0.99, values reach 100 times the reward.
    const TemporaryFolder folder;
    for (const char* where : {"--design=coop", "--design=ind", "--site=host"})
    {
        const auto learn = [&](int reward) {
            const std::string table = Concat("x,reward\n0,", reward, "\n1,", reward, "\n");
            return ScenarioRun("opal",
                               {"--environment=" + folder.Write("states.csv", table),
                                "--requests=300",
                                where})
                .GetResult();
        };
        EXPECT_EQ(learn(20).status, 0) << where;
        const ProcessResult result = learn(20000);
        EXPECT_EQ(result.status, 1) << where;
        EXPECT_THAT(result.err, HasSubstr("-32768 to 32768"));
    }
}

TEST(OpalScenario, LearningThatRoundsAwayIsRefusedOrFails)
{
    const ProcessResult refused = ScenarioRun("opal", {"--bits=8", "--alpha=0.01"}).GetResult();
    EXPECT_EQ(refused.status, 2);
    EXPECT_THAT(refused.err, HasSubstr("0.01 rounds to 0 with 4 fraction bits"));
    const ProcessResult failed =
        ScenarioRun("opal", {"--bits=16", "--environment=mountain-car", "--requests=120"})
            .GetResult();
    EXPECT_EQ(failed.status, 1);
    EXPECT_THAT(failed.err, HasSubstr("every weight is still 0"));
}

TEST(OpalScenario, FreezesByASetupPacketWhileTrafficPasses)
{
    const ScenarioRun run(
        "opal",
        {"--requests=60", "--freeze-after=20", "--cross-traffic=40Gbps", "--frame-bytes=256"});
    EXPECT_EQ(run.GetMetric("updates"), 19);
    EXPECT_EQ(run.GetMetric("setup_packets"), 2);
    EXPECT_GT(run.GetMetric("cross_frames"), 50000);
    EXPECT_EQ(run.GetMetric("cross_frames_lost"), 0);
}

TEST(OpalScenario, FreezingKeepsTheShapeAndWeightsOfAnEarlierReplay)
{
    OpalConfig config = MakePaperConfig(32, 3);
    config.setup.actions = 4;
    config.setup.sarsa.learn = false;
    config.policy.assign(CountPolicyValues(config.setup, config.tiling), 7);
    const TemporaryFolder folder;
    WriteAgentCapture(folder.GetPath("other.pcap"), EncodeConfig(config), 0);
    // In the last two, the replay comes second; in the very last, both wait for the run's end.
    for (const auto& [replay, freeze] : {std::pair{5, 10}, {10, 10}, {10, 5}, {40, 30}})
    {
        const ScenarioRun run("opal",
                              {"--requests=20",
                               "--work-dims=2",
                               "--replay=" + folder.GetPath("other.pcap"),
                               Concat("--replay-after=", replay),
                               Concat("--freeze-after=", freeze)});
        EXPECT_EQ(run.GetMetric("setup_packets"), 3);
        EXPECT_EQ(ReadTextFile(run.GetPath("policy.json")), FormatPolicy(config))
            << replay << ", " << freeze;
    }
}

TEST(OpalScenario, RaisesTheRingSlotsOfAHostOnlyIfTheyAreAuto)
{
    const auto start = [](const std::string& flags) {
        return ScenarioRun(
            "opal",
            SplitWords("--site=host --online=false --workers=32 --requests=20 " + flags));
    };
    const auto slots = [](const ScenarioRun& run) {
        return run.GetSummary().At("parameters").At("ring-slots").AsInteger();
    };
    const ScenarioRun automatic = start("--arrival-rate=1e7");
    EXPECT_EQ(slots(automatic), 32);
    EXPECT_EQ(automatic.GetMetric("ring_drops"), 0);
    const ScenarioRun given = start("--arrival-rate=1e7 --ring-slots=2");
    EXPECT_EQ(slots(given), 2);
    EXPECT_GT(given.GetMetric("ring_drops"), 0);
    EXPECT_THAT(start("--ring-slots=2").GetResult().err, HasSubstr("only 2 of 32 processes"));
}

TEST(OpalScenario, RefusesBadFlagsByName)
{
    for (const auto& [flags, message] : std::vector<std::pair<Words, std::string>>{
             {{"--bits=12"}, "--bits"},
             {{"--workers=32"}, "does not fit: workers"},
             {{"--max-cls-sets=40"}, "bytes of cls"},
             {{"--max-imem-sets=0"}, "too big for location 2"},
             {{"--environment=mountaincar"}, "did you mean"},
             {{"--site=host", "--profile=nfp-6480"}, "--profile"},
             {{"--cross-traffic=41Gbps"}, "--cross-traffic"},
             {{"--arrival-rate=1e-9"}, "arrival rate"},
             {{"--max-dims=177"}, "--max-dims"},
             {{"--outstanding=11"}, "--outstanding"}})
    {
        const ProcessResult result = ScenarioRun("opal", flags).GetResult();
        EXPECT_EQ(result.status, 2) << flags[0];
        EXPECT_THAT(result.err, HasSubstr(message));
    }
}

TEST(OpalExport, ReplayedIntoABlankNicGivesTheSameAgent)
{
    for (const std::string bits : {"--bits=16", "--bits=32"})
    {
        const ScenarioRun learned("opal",
                                  {bits, "--requests=300", "--work-dims=25", "--epsilon=0.5"});
        const TemporaryFolder folder;
        const auto in = [&](const std::string& name) { return folder.GetPath("nfp/" + name); };
        const ProcessResult exported = RunTool({"export",
                                                "opal",
                                                "--target=nfp",
                                                bits,
                                                "--work-dims=25",
                                                "--policy=" + learned.GetPath("policy.json"),
                                                "--out=" + in("")});
        ASSERT_EQ(exported.status, 0) << exported.err;
        EXPECT_THAT(exported.err, HasSubstr("SDK has not compiled"));
        EXPECT_TRUE(ReadBinaryFile(in("policy.json")) ==
                    ReadBinaryFile(learned.GetPath("policy.json")));

        const ScenarioRun byFiles("opal",
                                  {bits,
                                   "--requests=50",
                                   "--setup=" + in("setup.json"),
                                   "--tiling=" + in("tiling.json"),
                                   "--policy=" + in("policy.json")});
        const ScenarioRun byPackets("opal",
                                    {bits, "--requests=50", "--replay=" + in("control.pcap")});
        for (const char* file : {"setup.json", "tiling.json", "policy.json", "latency.csv"})
        {
            EXPECT_TRUE(ReadBinaryFile(byFiles.GetPath(file)) ==
                        ReadBinaryFile(byPackets.GetPath(file)))
                << file;
        }

        Words test{bits,
                   "--design=ind",
                   "--setup=" + in("test/setup.json"),
                   "--tiling=" + in("tiling.json"),
                   "--environment=" + in("test/states.csv")};
        EXPECT_EQ(ScenarioRun("opal", test).GetResult().status, 1) << "a blank policy must fail";
        test.push_back("--policy=" + in("test/policy.json"));
        for (const char* load : {"--outstanding=1", "--outstanding=4", "--arrival-rate=1e6"})
        {
            test.emplace_back(load);
            const ScenarioRun run("opal", test);
            test.pop_back();
            EXPECT_GE(run.GetMetric("actions"), 10) << load;
            EXPECT_EQ(run.GetMetric("wrong_table_actions"), 0) << load;
        }
    }
}

TEST(OpalExport, NamesOnlyTheSlipsThatApplyAndSuitsOtherTools)
{
    const TemporaryFolder folder;
    const std::string out = folder.GetPath("nfp");
    ASSERT_EQ(RunTool({"export",
                       "opal",
                       "--target=nfp",
                       "--design=ind",
                       "--online=false",
                       "--work-dims=3",
                       "--out=" + out})
                  .status,
              0);
    const std::string readme = ReadTextFile(out + "/README.md");
    EXPECT_THAT(readme, HasSubstr("only the first tile"));
    EXPECT_THAT(readme, Not(HasSubstr("new action's")));
    const std::string program = ReadTextFile(out + "/opal.p4");
    const Document rules = ReadJsonFile(out + "/opal.p4cfg");
    for (const auto& table : rules.At("tables").GetMembers())
    {
        const Words name = Split(table.first, ':');
        EXPECT_THAT(program,
                    testing::AllOf(HasSubstr("control " + name.front()),
                                   HasSubstr("table " + name.back())));
    }
    const auto tshark = FindOracle("tshark");
    if (!tshark)
    {
        GTEST_SKIP() << "tshark is not on PATH";
    }
    // A setup, a tiling and three policy packets, each with two good checksums.
    const ProcessResult fields = RunProcess({*tshark,
                                             "-n",
                                             "-r",
                                             out + "/control.pcap",
                                             "-oip.check_checksum:TRUE",
                                             "-oudp.check_checksum:TRUE",
                                             "-Tfields",
                                             "-eip.dsfield.dscp",
                                             "-eip.checksum.status",
                                             "-eudp.checksum.status"});
    EXPECT_EQ(fields.out, Join(Words(5, "3\t1\t1\n"), ""));
}

TEST(OpalExample, LearnsInAStockScript)
{
    const Words words = SplitWords(RunProcess({GetProgram("innet-learning-nic")}).out);
    ASSERT_EQ(words.size(), 15);
    EXPECT_GT(std::stoi(words[0]), 0) << "echoes";
    EXPECT_GT(std::stoi(words[10]), 100) << "episodes";
}

TEST(Validate, OpalHoldsAndMarksWhatWasFitted)
{
    const ProcessResult result = RunTool({"validate", "opal", "--json"});
    EXPECT_EQ(result.status, 0) << result.out;
    const Document hardware =
        ParseJson(result.out, "validate").At("systems").At("opal").At(size_t{0});
    EXPECT_EQ(hardware.At("rows").GetItems().size(), 68);
    EXPECT_TRUE(hardware.At("rows").At(size_t{0}).At("fitted").AsBool());
    EXPECT_LT(hardware.At("mean_error").AsReal(), 0.03);
    EXPECT_THAT(RunTool({"validate", "opel"}).err, HasSubstr("did you mean"));
}

// The hardest worker count to leave out: all of Ind goes with it, and every uncontended timing.
TEST(Calibrate, PredictsALoneWorkerFromAFitThatSawNone)
{
    std::string seen = CSV_HEADER;
    std::string unseen = CSV_HEADER;
    for (const OpalMeasurement& row : ReadOpalMeasurements(""))
    {
        (row.build.workers == 1 ? unseen : seen) +=
            Concat(row.build.design == OpalDesign::COOP ? "coop," : "ind,",
                   row.build.bits,
                   ",",
                   row.build.workers,
                   ",",
                   row.workDims,
                   ",",
                   row.timing.actionUs,
                   ",",
                   row.timing.updateUs,
                   "\n");
    }
    const TemporaryFolder folder;
    const std::string profile = folder.GetPath("fitted.toml");
    ASSERT_EQ(RunTool({"calibrate", folder.Write("seen.csv", seen), "--out=" + profile}).status, 0);
    const ProcessResult result = RunTool({"calibrate",
                                          folder.Write("unseen.csv", unseen),
                                          "--profile=" + profile,
                                          "--fit=false",
                                          "--json"});
    const Document errors = ParseJson(result.out, "calibrate").At("comparisons").At(size_t{0});
    EXPECT_EQ(errors.At("rows").GetItems().size(), 30);
    EXPECT_LT(errors.At("mean_error").AsReal(), 0.03);
    EXPECT_LT(errors.At("worst_error").AsReal(), 0.15);
}

TEST(Calibrate, RefusesBeforeItFits)
{
    const TemporaryFolder folder;
    const std::string text = ReadProfileText("nfp-6480");
    const std::string fixed =
        "--profile=" + folder.Write("fixed.toml", text.substr(0, text.find("\n[fit]")));
    EXPECT_THAT(RunTool({"calibrate", fixed}).err, HasSubstr("no table [fit]"));
    EXPECT_EQ(RunTool({"calibrate", fixed, "--fit=false"}).status, 0);
    EXPECT_THAT(RunTool({"calibrate", "--out=" + folder.GetPath("no/a.toml")}).err,
                HasSubstr("--out: there is no folder"));
    EXPECT_THAT(RunTool({"calibrate", "--leave-out=cores"}).err, HasSubstr("work_dims, workers"));
}

TEST(Calibrate, RecoversTheCostsOfAnotherNic)
{
    std::string text = ReadProfileText("nfp-6480");
    text = text.substr(0, text.find("\n[fit]")) + "\n[fit]\ncls = [20, 50]\ndivide = [100, 400]\n";
    Document truth = ParseToml(text, "truth");
    Document cycles = truth.At("cycles");
    cycles.Set("cls", 24);
    cycles.Set("divide", 130);
    truth.Set("cycles", cycles);
    std::string csv = CSV_HEADER;
    OpalMeasurement point{{}, 8, true, {}};
    for (const uint32_t workers : {1, 3, 7, 31})
    {
        point.build.workers = workers;
        const OpalTiming timing = TimeOpal(truth, point, 2);
        csv += Concat("coop,32,", workers, ",8,", timing.actionUs, ",", timing.updateUs, "\n");
    }
    const TemporaryFolder folder;
    const Words command{"calibrate",
                        folder.Write("mine.csv", csv),
                        "--profile=" + folder.Write("start.toml", text),
                        "--out=" + folder.GetPath("mine.toml"),
                        "--leave-out=workers",
                        "--json"};
    const ProcessResult result = RunTool(command);
    ASSERT_EQ(result.status, 0) << result.err;
    const Document fitted = LoadProfile(folder.GetPath("mine.toml"), "nic").At("cycles");
    EXPECT_NEAR(fitted.At("cls").AsReal(), 24, 1);
    EXPECT_NEAR(fitted.At("divide").AsReal(), 130, 8);
    EXPECT_LT(ParseJson(result.out, "calibrate").At("comparisons").At(1).At("worst_error").AsReal(),
              0.05);

    EXPECT_THAT(RunTool(command).err, HasSubstr("--force"));
    EXPECT_THAT(RunTool({"calibrate", folder.GetPath("mine.csv")}).err,
                HasSubstr("8 measurements cannot determine 12 costs"));
    EXPECT_THAT(RunTool({"calibrate", folder.Write("bad.csv", csv + "ind,12,1,1,1,1\n")}).err,
                HasSubstr("bad.csv:6: bits"));
}

} // namespace

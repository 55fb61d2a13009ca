// SPDX-License-Identifier: GPL-2.0-only

#include "ns3/innet-csv.h"
#include "ns3/innet-text.h"
#include "ns3/test-support.h"

#include <filesystem>
#include <gmock/gmock.h>

namespace ns3::innet
{
namespace
{

using testing::HasSubstr;

TEST(CollectiveScenario, BandwidthsAndChecksAreThoseOfNcclTests)
{
    // For six ranks: the factor of the bus bandwidth, and the buffers that all results make.
    for (const auto& [op, factor, buffers] : {std::tuple{"all_reduce", 10.0 / 6, 6},
                                              {"all_gather", 5.0 / 6, 6},
                                              {"reduce_scatter", 5.0 / 6, 1},
                                              {"alltoall", 5.0 / 6, 6},
                                              {"broadcast", 1.0, 5},
                                              {"reduce", 1.0, 1},
                                              {"sendrecv", 1.0, 6}})
    {
        SCOPED_TRACE(op);
        const ScenarioRun run(
            "collective",
            SplitWords(Concat("--gpus-per-node=3 --bytes=60000 --dtype=bfloat16 --op=", op)));
        const double rate = 60 / run.GetMetric("completion_us");
        EXPECT_NEAR(run.GetMetric("algbw_gb_per_s"), rate, 1e-6 * rate);
        EXPECT_NEAR(run.GetMetric("busbw_gb_per_s"), rate * factor, 1e-6 * rate);
        EXPECT_EQ(run.GetMetric("wrong_elements"), 0);
        EXPECT_GE(run.GetMetric("checked_elements"), 30000 * buffers);
        EXPECT_LE(run.GetMetric("checked_elements"), 30000 * (buffers == 5 ? 6 : buffers));
    }
}

TEST(CollectiveScenario, EachSizeTakesWhatItTakesAlone)
{
    const std::string flags = "--op=all_gather --nodes=3 --gpus-per-node=2 ";
    const ScenarioRun all("collective",
                          SplitWords(flags + "--bytes=100000 --min-bytes=1 --iterations=2"));
    EXPECT_THAT(all.GetResult().err, HasSubstr("rounded down to 99984"));
    CsvReader rows(all.GetPath("sizes.csv"), {"bytes", "completion_us"});
    uint32_t count = 0;
    for (; rows.Next(); ++count)
    {
        const std::string& bytes = rows.GetText(rows.GetColumn("bytes"));
        const ScenarioRun one("collective",
                              SplitWords(Concat(flags, "--check=false --bytes=", bytes)));
        const double alone = one.GetMetric("completion_us");
        EXPECT_NEAR(ParseReal(rows.GetText(rows.GetColumn("completion_us"))), alone, alone * 0.01);
    }
    EXPECT_EQ(count, 13); // down to 24 bytes, an element for each rank
}

TEST(CollectiveScenario, GroupsShareWhatTheyCross)
{
    for (const char* fidelity : {"packet", "fast"})
    {
        const auto time = [fidelity](const char* more) {
            return ScenarioRun("collective",
                               SplitWords(Concat(
                                   "--nodes=4 --gpus-per-node=1 --groups=2 --rate=10Gbps ",
                                   "--bytes=4MiB --algorithm=ring --protocol=simple --fidelity=",
                                   fidelity,
                                   more)))
                .GetMetric("completion_us");
        };
        const double alone = time(" --topology=rail:2x1 --layout=blocks");
        EXPECT_NEAR(alone, 4194304 * (4178.0 / 4096) * 8 / 1e4, alone * 0.05);
        EXPECT_NEAR(time(" --topology=rail:2x2"), alone, alone * 0.02);
        EXPECT_NEAR(time(" --topology=rail:2x1"), 2 * alone, alone * 0.06);
    }
}

TEST(CollectiveScenario, AGpuUsesOnlyTheNicsBesideIt)
{
    const auto getGbps = [](const char* more) {
        const std::string flags = "--gpus-per-node=1 --bytes=1GiB --rate=100Gbps --fidelity=fast ";
        return 8 * ScenarioRun("collective", SplitWords(flags + more)).GetMetric("busbw_gb_per_s");
    };
    EXPECT_NEAR(getGbps("--nics-per-node=8"), 98, 3);
    EXPECT_NEAR(getGbps("--nics-per-node=16"), 196, 6);
    EXPECT_NEAR(getGbps("--nics-per-node=2"), 196, 6);
}

TEST(CollectiveScenario, TellsOfFlagsThatHaveNoEffect)
{
    for (const auto& [flags, notice] :
         {std::pair{"--op=alltoall --protocol=ll", "--protocol has no effect with --op=alltoall"},
          {"--algorithm=sharp --channels=2", "--channels has no effect with --algorithm=sharp"},
          {"--nodes=1 --loss=0.1", "--loss has no effect within one node"}})
    {
        const ScenarioRun run("collective", SplitWords(Concat("--bytes=1KiB ", flags)));
        EXPECT_THAT(run.GetResult().err, HasSubstr(notice));
    }
}

TEST(CollectiveScenario, APacketRunRepeatsInFastMode)
{
    const ScenarioRun packets("collective", {"--bytes=64KiB", "--algorithm=ring"});
    const ScenarioRun fast("collective",
                           {"--config=" + packets.GetPath("summary.json"), "--fidelity=fast"});
    const double time = packets.GetMetric("completion_us");
    EXPECT_NEAR(fast.GetMetric("completion_us"), time, 0.03 * time);
    EXPECT_EQ(fast.GetMetric("checked_elements"), 0);
}

TEST(CollectiveScenario, TsharkDecodesItsCaptures)
{
    const auto tshark = FindOracle("tshark");
    if (!tshark)
    {
        GTEST_SKIP() << "tshark is not installed";
    }
    const ScenarioRun run("collective", {"--bytes=64KiB", "--gpus-per-node=1", "--pcap"});
    const ProcessResult decoded = RunProcess({*tshark, "-r", run.GetPath("node0-nic0-0.pcap")});
    EXPECT_THAT(decoded.out, HasSubstr("RC Send Only"));
    EXPECT_THAT(decoded.out, testing::Not(HasSubstr("Malformed")));
}

TEST(CollectiveScenario, ALargeRunIsFastUnlessItAsksForPackets)
{
    const ScenarioRun large("collective", {"--bytes=16GiB"});
    const ScenarioRun fast("collective", {"--bytes=16GiB", "--fidelity=fast"});
    EXPECT_THAT(large.GetResult().err, HasSubstr("runs with --fidelity=fast"));
    EXPECT_EQ(large.GetMetric("completion_us"), fast.GetMetric("completion_us"));
    const ScenarioRun again("collective", {"--config=" + large.GetPath("summary.json")});
    EXPECT_EQ(again.GetMetric("completion_us"), fast.GetMetric("completion_us"));
    // A wrong root ends each of these once its fidelity is chosen.
    for (const char* flag : {"--check=false", "--loss=0.1", "--cc=dcqcn", "--fidelity=packet"})
    {
        const ScenarioRun kept("collective", {"--bytes=16GiB", "--root=99", flag});
        EXPECT_THAT(kept.GetResult().err, HasSubstr("--root must be below")) << flag;
        EXPECT_THAT(kept.GetResult().err, testing::Not(HasSubstr("--fidelity=fast"))) << flag;
    }
}

TEST(CollectiveScenario, RefusesWhatItWouldNotSimulate)
{
    for (const auto& [flags, why] :
         {std::pair{"--fidelity=fast --loss=0.01", "--loss needs --fidelity=packet"},
          {"--fidelity=fast --cc=dcqcn", "--cc needs --fidelity=packet"},
          {"--fidelity=fast --pcap", "--pcap needs --fidelity=packet"},
          {"--op=alltoall --bytes=63", "--bytes must be at least 64"},
          {"--op=alltoall --algorithm=tree", "--algorithm=tree: "},
          {"--groups=3", "does not divide 16 ranks"},
          {"--op=broadcast --root=16", "--root must be below"},
          {"--nodes=1 --gpus-per-node=1", "needs two ranks"},
          {"--nodes=9000", "at most 65536 GPUs"},
          {"--nics-per-node=12", "or a multiple"},
          {"--topology=fat-tree:4 --nodes=3", "has hosts for 2 nodes"},
          {"--topology=star --nodes=64", "512 ports"},
          {"--topology=rails", "not rail, "}})
    {
        const ScenarioRun run("collective", SplitWords(flags));
        EXPECT_EQ(run.GetResult().status, 2) << flags;
        EXPECT_THAT(run.GetResult().err, HasSubstr(why));
        EXPECT_FALSE(std::filesystem::exists(run.GetPath("summary.json")));
    }
}

TEST(CollectiveScenario, AnOperationThatCannotEndFailsTheRun)
{
    const ScenarioRun run("collective", {"--bytes=1KiB", "--gpus-per-node=1", "--loss=1"});
    EXPECT_EQ(run.GetResult().status, 1);
    EXPECT_THAT(run.GetResult().err, HasSubstr("ran out of retries"));
    EXPECT_FALSE(run.GetSummary().At("metrics").Has("completion_us"));
}

} // namespace

} // namespace ns3::innet

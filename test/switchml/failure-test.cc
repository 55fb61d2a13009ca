// SPDX-License-Identifier: GPL-2.0-only

#include "switchml-fixture.h"

#include "ns3/allreduce-helper.h"
#include "ns3/allreduce-words.h"
#include "ns3/innet-text-file.h"
#include "ns3/net-schedule.h"

#include <cmath>

using namespace ns3::innet;
using testing::HasSubstr;

TEST(Failure, TotalLossNamesTheSlotAndTheWorker)
{
    for (const char* transport : {"ethernet", "udp", "socket"})
    {
        const SwitchMlRun run(Concat("--loss=1 --elements=100 --transport=", transport));
        EXPECT_TRUE(run.EndsWith(1, "gave up on slot 0"));
        EXPECT_TRUE(run.EndsWith(1, "the slot was waiting for worker 0 and 7 more"));
        EXPECT_EQ(run.GetSummary().At("status").AsText(), "failed");
    }
    EXPECT_TRUE(
        SwitchMlRun("--loss=1 --elements=100 --algorithm=ring").EndsWith(1, "waiting for worker"));
}

TEST(Failure, ADeadWorkerFailsItsOwnJobAndNoOther)
{
    for (const char* more :
         {"", " --topology=leaf-spine:2x1x2", " --algorithm=ring", " --algorithm=ps"})
    {
        const SwitchMlRun run(Concat(
            "--jobs=3 --workers=4 --elements=1e5 --dead-job=1 --dead-worker=2 --death-time=30us",
            more));
        EXPECT_TRUE(run.EndsWith(1, "error: job 1: worker 2 died at 30us"));
        EXPECT_EQ(run.GetMetric("failed_jobs"), 1);
        EXPECT_EQ(run.GetMetric("wrong_elements"), 0);
        EXPECT_THAT(ReadTextFile(run.GetPath("jobs.csv")),
                    testing::ContainsRegex("0,ok,1,.*\n1,failed,0,.*\n2,ok,1,"));
    }
    EXPECT_TRUE(SwitchMlRun("--dead-worker=5").EndsWith(1, "the slot was waiting for worker 5\n"));
    EXPECT_TRUE(SwitchMlRun("--workers=1 --dead-worker=0").EndsWith(1, "no worker is left"));
}

TEST(Failure, OtherTrafficDoesNotDragOutADeath)
{
    const SwitchMlRun run("--workers=2 --elements=1e5 --dead-worker=1 --death-time=20us "
                          "--background=udp:1Gbps+ping");
    EXPECT_TRUE(run.EndsWith(1, "worker 1 died at 20us"));
    EXPECT_LT(run.GetMetric("background_pings_sent"), 5);
    const std::string all = "--workers=2 --elements=999 --dead-worker=1 --background=udp:1Gbps";
    EXPECT_TRUE(SwitchMlRun(all).EndsWith(1, "worker 1 died at 0, and the job cannot end"));
    EXPECT_EQ(SwitchMlRun(all + " --jobs=2").GetMetric("failed_jobs"), 1);
    EXPECT_TRUE(SwitchMlRun(all + " --death-time=1s").IsExact(999));
    EXPECT_TRUE(SwitchMlRun("--background=ping --fidelity=fast").EndsWith(2, "--fidelity=packet"));
}

TEST(Failure, ADeathInTheTimeThatFastModeSkipsFailsTheJob)
{
    EXPECT_TRUE(
        SwitchMlRun("--workers=2 --elements=1e9 --fidelity=fast --dead-worker=1 --death-time=100ms")
            .EndsWith(1, "worker 1 died at 100ms"));
}

TEST(Flags, OnesWithNoEffectAreNamed)
{
    for (const std::string flags : {"--pipes=2 --target=bmv2",
                                    "--pipes=2 --algorithm=ring",
                                    "--slot-logic=bitmap --algorithm=ps",
                                    "--job-hosts=separate",
                                    "--straggler=1",
                                    "--wrap=true",
                                    "--death-time=1us",
                                    "--dead-worker=1 --death-time=1s"})
    {
        const std::string notice = flags.substr(0, flags.find('=')) + " has no effect";
        EXPECT_TRUE(SwitchMlRun(flags + " --elements=9").EndsWith(0, notice));
    }
    const TemporaryFolder folder;
    folder.Write("data-rank-0.csv", "1");
    folder.Write("data-rank-1.csv", "2");
    EXPECT_TRUE(SwitchMlRun("--workers=1 --input=" + folder.GetPath("."))
                    .EndsWith(0, "leaves data-rank-1.csv unread"));
}

TEST(Flags, TheLongestWaitsThatARunChoosesCanBeGivenBack)
{
    const SwitchMlRun run("--elements=99 --rate=1kbps --straggler-delay=1s");
    EXPECT_TRUE(SwitchMlRun("--config=" + run.GetPath("summary.json")).IsExact(99));
}

TEST(Flags, BackgroundAloneMeansAllOfIt)
{
    const SwitchMlRun run("--background --elements=9");
    EXPECT_EQ(run.GetSummary().At("parameters").At("background").AsText(), "all");
}

TEST(Flags, ALinkFlagWinsOverItsAttributeEvenAtItsDefault)
{
    const std::string attribute = "--elements=9999 --ns3::innet::EthernetChannel::Loss=0.1";
    EXPECT_GT(SwitchMlRun(attribute).GetMetric("link_drops_loss"), 0);
    EXPECT_EQ(SwitchMlRun(attribute + " --loss=0").GetMetric("link_drops_loss"), 0);
}

TEST(Failure, WhatDoesNotFitNamesTheLimit)
{
    EXPECT_TRUE(SwitchMlRun("--chunk=256").EndsWith(2, "too few stateful_alus"));
    EXPECT_TRUE(SwitchMlRun("--workers=64 --slots=8192").EndsWith(2, "register last_round"));
    EXPECT_TRUE(SwitchMlRun("--jobs=3 --slots=8192").EndsWith(2, "limit is 16384"));
    EXPECT_TRUE(SwitchMlRun("--program=mine.json --slots=20000").EndsWith(2, "limit is 16384"));
    EXPECT_TRUE(SwitchMlRun("--workers=33 --slot-logic=bitmap").EndsWith(2, "register seen"));
    EXPECT_TRUE(SwitchMlRun("--workers=600").EndsWith(2, "limit of 511"));
    EXPECT_TRUE(SwitchMlRun("--chunk=30 --pipes=4").EndsWith(2, "--chunk: 30 is not a multiple"));
    EXPECT_TRUE(SwitchMlRun("--topology=fat-tree:4 --workers=17").EndsWith(2, "has 16"));
    EXPECT_TRUE(SwitchMlRun("--workers=64 --elements=1").EndsWith(0, "notice:"));
    EXPECT_TRUE(SwitchMlRun("--chunk=256 --target=bmv2 --elements=999").IsExact(999));
    EXPECT_TRUE(SwitchMlRun("--workers=64 --delay=1ms --elements=999").IsExact(999));
}

TEST(Failure, ADisconnectedWorkerIsRefusedWithItsPlace)
{
    const TemporaryFolder folder;
    const std::string path =
        folder.Write("t.txt",
                     "5 2 3\n3 4\n0 3 100Gbps 1us 0\n1 3 100Gbps 1us 0\n2 4 100Gbps 1us 0\n");
    EXPECT_TRUE(SwitchMlRun("--topology=" + path).EndsWith(2, "t.txt:"));
    EXPECT_TRUE(SwitchMlRun("--elements=99 --workers=2 --topology=" + path).IsExact(99));
}

TEST(Library, AWorkerReportsAValueThatIsNotFinite)
{
    AllReduceOptions options;
    options.type = ElementType::FLOAT32;
    const Network network(MakeStar(2));
    AllReduceHelper helper(network, options);
    const std::vector<std::vector<uint32_t>> vectors = {{0, 0}, {0, BitsOfFloat(INFINITY)}};
    helper.Install(std::make_shared<StoredTensors>(vectors));
    ScheduleAt(helper.GetReadyTime(), [&helper] {
        helper.GetJob(0).GetWorker(0).Submit(2);
        helper.GetJob(0).GetWorker(1).Submit(2);
    });
    ns3::Simulator::Run();
    EXPECT_THAT(helper.GetJob(0).GetFailure(), HasSubstr("element 1 of worker 1 is inf"));
    ns3::Simulator::Destroy();
}

TEST(Capture, TsharkDecodesEveryFrameAndFindsNoBadChecksum)
{
    const auto tshark = FindOracle("tshark");
    if (!tshark)
    {
        GTEST_SKIP() << "tshark is not on PATH";
    }
    for (const char* transport : {"udp", "socket"})
    {
        const SwitchMlRun run(
            Concat("--topology=leaf-spine:2x1x1 --elements=96 --pcap --transport=", transport));
        std::vector<std::string> command = SplitWords(
            "-n -o ip.check_checksum:TRUE -o udp.check_checksum:TRUE -T fields -E separator=, "
            "-e arp.opcode -e udp.srcport -e udp.dstport -e ip.checksum.status -e "
            "udp.checksum.status "
            "-e _ws.malformed -r");
        command.insert(command.begin(), *tshark);
        command.push_back(run.GetPath("h0-0.pcap"));
        const std::vector<std::string> frames = SplitWords(RunProcess(command).out);
        // Status 1 is good; 3 is a UDP checksum that is not present.
        const bool socket = std::string(transport) == "socket";
        std::vector<std::string> expected = {"1,,,,,", "2,,,,,"};
        expected.insert(expected.end(), socket ? 1 : 0, ",4000,9,1,1,");
        expected.insert(expected.end(), 3, socket ? ",4000,48864,1,1," : ",4000,48864,1,3,");
        expected.insert(expected.end(), 3, ",48864,4000,1,3,");
        EXPECT_EQ(frames, expected);
    }
}

// SPDX-License-Identifier: GPL-2.0-only

#include "aggregation-fixture.h"

#include "ns3/innet-profile.h"

#include <iostream>

namespace ns3::innet
{
namespace
{

/// The published testbed: a GPU a host, on one Tofino at 100 Gb/s.
constexpr const char* TESTBED = "collective --gpus-per-node=1 --rate=100Gbps --target=tofino "
                                "--topology=star --bytes=1GiB --fidelity=fast --protocol=simple";

double
GetSpeedUp(const std::string& flags, uint32_t workers)
{
    const std::string command = Concat(TESTBED, flags, " --nodes=", workers, " --algorithm=");
    return TimeOf(command + "ring") / TimeOf(command + "switchml");
}

TEST(Rails, SwitchMlGainsOverTheRingWhatTheClosedFormSays)
{
    const TemporaryFolder folder;
    const std::string host = WriteIdealHost(folder);
    for (const uint32_t n : {4, 8, 16})
    {
        // SwitchML has 76 bytes beside 1,024 of values, and RoCE 82 beside its MTU.
        const double fewerBytes = 2.0 * (n - 1) / n;
        EXPECT_NEAR(GetSpeedUp(host + " --mtu=1024", n) / fewerBytes, 1, 0.01);
        EXPECT_NEAR(GetSpeedUp(host, n) / fewerBytes, 1024.0 / 1100 / (4096.0 / 4178), 0.01);
    }
}

TEST(Rails, OneCostFittedToFourWorkersGivesThePublishedGainForEight)
{
    constexpr double PUBLISHED_US = (1 << 28) / 1380.0; // NCCL's 1,380 M elements a second.
    const TemporaryFolder folder;
    double rate = 2;
    for (int step = 0; step < 3; ++step)
    {
        rate *= TimeOf(TESTBED + WriteIdealHost(folder, rate) + " --nodes=4 --algorithm=ring") /
                PUBLISHED_US;
    }
    const std::string host = WriteIdealHost(folder, rate);
    ASSERT_NEAR(TimeOf(TESTBED + host + " --nodes=4 --algorithm=ring") / PUBLISHED_US, 1, 0.005);
    const double eight = GetSpeedUp(host, 8);
    EXPECT_NEAR(eight / 2.26, 1, 0.2);
    std::cout << "At " << rate << " GB/s a channel, 4, 8 and 16 workers gain "
              << GetSpeedUp(host, 4) << ", " << eight << " and " << GetSpeedUp(host, 16) << '\n';
}

TEST(Rails, EachSchemeTakesTheTimeOfItsBusiestLink)
{
    const TemporaryFolder folder;
    const std::string cluster =
        "collective --nodes=4 --bytes=16GiB --fidelity=fast --rate=100Gbps" +
        WriteIdealHost(folder);
    const double bare = 0x1p34 / 8 / 12.5e3; // A rail's share at 100 Gb/s, in microseconds.
    for (const auto& [flags, wire] :
         {std::pair{" --algorithm=switchml", 1100.0 / 1024},
          {" --algorithm=switchml --dtype=bfloat16", 2 * 1100.0 / 1024},
          {" --algorithm=switchml --nics-per-node=2", 4 * 1100.0 / 1024},
          {" --algorithm=atp", 1.25 * 332 / 248},
          {" --algorithm=sharp", 1516.0 / 1440},
          {" --algorithm=sharp --dtype=bfloat16", 1516.0 / 1440}})
    {
        EXPECT_NEAR(TimeOf(cluster + flags) / (bare * wire), 1, 0.01) << flags;
    }
    // With no sums in its NVSwitches, an A100 sends 7/8 of the buffer twice.
    const ScenarioRun run = RunWords("collective --host=dgx-a100 --rate=400Gbps --algorithm=sharp "
                                     "--bytes=16GiB --fidelity=fast");
    const double nvlink = LoadProfile("dgx-a100", "gpu-host").At("nvlink_gb_per_s").AsReal();
    EXPECT_NEAR(run.GetMetric("algbw_gb_per_s") * 1.75 / nvlink, 1, 0.02);
}

TEST(Rails, FastModeIsWithinThreePercentOfPackets)
{
    constexpr const char* TWO_RACKS =
        "--nodes=8 --gpus-per-node=1 --bytes=1MiB --dtype=int32 --topology=rail:4x1 --groups=2";
    for (const char* algorithm : {"switchml", "atp", "sharp"})
    {
        for (const char* flags : {"--nodes=3 --gpus-per-node=1 --bytes=1kB",
                                  "--nodes=4 --gpus-per-node=1 --bytes=2MiB",
                                  "--nodes=2 --gpus-per-node=4 --bytes=2MiB --dtype=bfloat16",
                                  "--nodes=2 --gpus-per-node=1 --bytes=1MiB --slots=100",
                                  TWO_RACKS})
        {
            const std::string command = Concat("collective --algorithm=", algorithm, ' ', flags);
            EXPECT_NEAR(TimeOf(command + " --fidelity=fast") / TimeOf(command), 1, 0.03) << command;
        }
    }
}

TEST(Rails, AtpSpreadsItsPacketsOverSpinesAsFastModeDoes)
{
    const std::string command = "collective --algorithm=atp --gpus-per-node=4 --bytes=4MiB "
                                "--topology=leaf-spine:3x3x4";
    const ScenarioRun packets = RunWords(command + " --check=false");
    EXPECT_EQ(packets.GetMetric("retransmissions"), 0);
    EXPECT_NEAR(TimeOf(command + " --fidelity=fast") / packets.GetMetric("completion_us"), 1, 0.03);
}

TEST(Rails, AtpsTwoWaysFillASharedLinkOnlyWhereTheyOverlap)
{
    for (const char* flags : {"--nodes=8 --topology=rail:4x1 --bytes=256KiB",
                              "--nodes=6 --topology=rail:3x1 --bytes=512KiB",
                              "--nodes=8 --topology=rail:2x1 --bytes=256KiB"})
    {
        const std::string command =
            Concat("collective --algorithm=atp --gpus-per-node=1 --groups=2 ", flags);
        EXPECT_NEAR(TimeOf(command + " --fidelity=fast") / TimeOf(command), 1, 0.02) << flags;
    }
}

TEST(Rails, WhatASchemeCannotDoIsRefused)
{
    ExpectRefused("collective --algorithm=sharp --op=all_gather", "only all_reduce");
    ExpectRefused("collective --algorithm=switchml --nodes=1", "two nodes");
    ExpectRefused("collective --algorithm=atp --pool=100 --fidelity=fast", "--fidelity=packet");
    ExpectRefused("collective --algorithm=switchml --nodes=4 --chunk=8 --fidelity=fast",
                  "more packets a second");
    ExpectRefused("collective --algorithm=atp --pipes=2", "takes one pipe");
    ExpectRefused("collective --algorithm=atp --chunk=200 --fidelity=fast", "tofino2");
    const TemporaryFolder folder;
    ExpectRefused("collective --algorithm=sharp --topology=" +
                      folder.Write("pair.txt", "2 0 1\n\n0 1 100Gbps 1us 0\n"),
                  "one link to a switch");
    EXPECT_THAT(RunWords("collective --bytes=1kB --slots=4").GetResult().err,
                testing::HasSubstr("--slots has no effect"));
}

TEST(Rails, AScriptsOwnSchemeHasItsOwnFlag)
{
    const std::string lossy =
        "scratch-eager-switchml --gpus-per-node=1 --bytes=4MiB --loss=0.002 --timeout=1ms";
    EXPECT_LT(2 * TimeOf(lossy), TimeOf(lossy + " --overtaken=1000000"));
}

} // namespace
} // namespace ns3::innet

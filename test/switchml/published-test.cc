// SPDX-License-Identifier: GPL-2.0-only

// The published SwitchML switch, as its authors wrote it for Tofino, against our workers.

#include "switchml-fixture.h"

namespace ns3::innet
{
namespace
{

TEST(PublishedSwitchMl, GivesExactSumsUnderLoss)
{
    const auto source = FindData("p4app-switchML/dev_root/p4/switchml.p4");
    if (!source)
    {
        GTEST_SKIP() << "INNET_DATA does not name a folder with a clone of p4lang/p4app-switchML";
    }
    // Two passes in one pipe, and eleven through all four.
    for (const auto& [chunk, returns] : {std::pair(64, 1), {256, 3 * 8 + 7}})
    {
        const ScenarioRun run("switchml",
                              {"--program=" + *source,
                               "--entries=" + GetSourcePath("examples/tofino/switchml-entries.txt"),
                               "--workers=8",
                               "--transport=udp",
                               "--slots=16",
                               "--elements=65536",
                               "--loss=0.01",
                               "--chunk=" + std::to_string(chunk)});
        ASSERT_EQ(run.GetResult().status, 0) << run.GetResult().err;
        EXPECT_EQ(run.GetMetric("wrong_elements"), 0);
        EXPECT_EQ(run.GetMetric("checked_elements"), 65536);
        EXPECT_GT(run.GetMetric("retransmissions"), 0);
        EXPECT_GE(run.GetMetric("recirculations"), 65536 / chunk * returns);
    }
}

} // namespace
} // namespace ns3::innet

// SPDX-License-Identifier: GPL-2.0-only

// What docs/start/switch-program.md says of scratch/cache.cc.

#include "ns3/test-support.h"

#include <gtest/gtest.h>

namespace ns3::innet
{
namespace
{

TEST(Tutorial, ABusyServerSetsTheRate)
{
    const ScenarioRun run("scratch-cache", {"--clients=16", "--server-cost=3us"});
    const double rate = 1 / (3e-6 * (1 - run.GetMetric("hit_fraction")));
    EXPECT_NEAR(run.GetMetric("lookups_per_s"), rate, rate * 0.002);
}

TEST(Tutorial, ACacheWithRoomMissesEachKeyOnce)
{
    const ScenarioRun run("scratch-cache", {"--clients=1", "--keys=10", "--lookups=1000"});
    EXPECT_EQ(run.GetResult().status, 0);
    EXPECT_DOUBLE_EQ(run.GetMetric("hit_fraction"), 0.99);
}

TEST(Tutorial, TheToolRunsAndChecksAScript)
{
    const std::string script = GetSourcePath("scratch/cache.cc");
    const TemporaryFolder folder;
    EXPECT_EQ(RunTool({"run", script, "--lookups=10", "--out=" + folder.GetPath()}).status, 0);
    EXPECT_EQ(RunTool({"check", script, "--target=tofino"}).status, 0);
    EXPECT_EQ(RunTool({"check", script, "--target=tofino", "--cache-bits=20"}).status, 2);
}

} // namespace
} // namespace ns3::innet

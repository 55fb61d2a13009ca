// SPDX-License-Identifier: GPL-2.0-only

#include "aggregation-fixture.h"

#include <iostream>
#include <random>

namespace ns3::innet
{
namespace
{

TEST(Schemes, AreExactUnderLossDuplicationAndReordering)
{
    const char* rounds = std::getenv("INNET_ROUNDS");
    double collisions = 0;
    for (uint32_t seed = 1; seed <= (rounds != nullptr ? ParseInteger(rounds, 1, 100000) : 18);
         ++seed)
    {
        std::mt19937 random(seed);
        const auto pick = [&random](const std::vector<std::string>& choices) {
            return " " + choices[random() % choices.size()];
        };
        const bool atp = seed % 3 != 0;
        const uint32_t elements = 1 + random() % 3000;
        const uint32_t jobs = 1 + random() % 3;
        std::string command =
            Concat("switchml --iterations=2 --RngRun=", seed, " --jobs=", jobs) +
            Concat(" --elements=", elements, " --algorithm=", atp ? "atp" : "sharp");
        command += atp ? pick({"--pool=1", "--pool=5", "--pool=40", "--pool=300"}) : "";
        command += pick({"--chunk=3", "--chunk=32", "--chunk=62"});
        command += pick({"--slots=1", "--slots=5", "--slots=32"});
        command += pick({"--dtype=int32", "--dtype=float32"});
        command += pick({"--workers=1",
                         "--workers=5",
                         "--topology=leaf-spine:3x2x2",
                         "--topology=fat-tree:4 --workers=7"});
        command += pick({"", "--loss=0.01", "--loss=0.1"});
        command += pick({"--corrupt=0.05", "--duplicate=0.2"});
        command += pick({"", "--jitter=2us", "--jitter=60us --timeout=15us", "--timeout=1us"});
        command += pick({"", "--straggler-delay=500us"});
        const ScenarioRun run = RunWords(command);
        ASSERT_EQ(run.GetResult().status, 0) << command << ": " << run.GetResult().err;
        EXPECT_EQ(run.GetMetric("wrong_elements"), 0) << command;
        EXPECT_EQ(run.GetMetric("checked_elements"), 2.0 * elements * jobs) << command;
        collisions += atp ? run.GetMetric("collisions") : 0;
    }
    EXPECT_GT(collisions, 100);
}

TEST(Atp, FitsTofinoWithTheOriginalsFrame)
{
    const ScenarioRun run =
        RunWords("switchml --algorithm=atp --chunk=62 --dtype=float32 --elements=1e4");
    EXPECT_LE(run.GetMetric("stages_used"), 12);
    EXPECT_EQ(run.GetMetric("frame_bytes"), 308 + 4);
    EXPECT_EQ(run.GetMetric("aggregated_fraction"), 1);
    ExpectRefused("switchml --algorithm=atp --chunk=62 --pool=65536", "does not fit");
    ExpectRefused("switchml --algorithm=atp --transport=socket", "only over udp");
}

TEST(Atp, ASwitchAddsMoreThan32WorkersInGroups)
{
    const ScenarioRun run = RunWords("switchml --algorithm=atp --workers=70 --elements=3000");
    EXPECT_EQ(run.GetMetric("wrong_elements"), 0);
    EXPECT_EQ(run.GetMetric("aggregated_fraction"), 1);
    EXPECT_EQ(run.GetMetric("collisions"), 0);
}

TEST(Atp, TheServersAddWhatASmallPoolCannot)
{
    const std::string command = "switchml --algorithm=atp --workers=4 --elements=1e5 --slots=64";
    double last = 0;
    for (const int pool : {1, 16, 64})
    {
        const ScenarioRun run = RunWords(Concat(command, " --pool=", pool));
        EXPECT_EQ(run.GetMetric("wrong_elements"), 0);
        EXPECT_EQ(run.GetMetric("collisions") > 0, pool < 64);
        EXPECT_GT(run.GetMetric("aggregated_fraction"), last);
        last = run.GetMetric("aggregated_fraction");
    }
}

TEST(Atp, AggregatorsThatStaleCopiesClaimComeBack)
{
    // Were they lost for good, all 256 would be after a few hundred of these 6,250 chunks.
    const ScenarioRun run =
        RunWords("switchml --algorithm=atp --workers=3 --elements=2e5 --slots=2 "
                 "--pool=256 --duplicate=0.3 --jitter=30us --timeout=20us");
    EXPECT_EQ(run.GetMetric("wrong_elements"), 0);
    EXPECT_GT(run.GetMetric("collisions"), 50);
    EXPECT_GT(run.GetMetric("aggregated_fraction"), 0.8);
}

TEST(Atp, BeatsFixedSharesWhenJobsPause)
{
    const TemporaryFolder folder;
    folder.Write("pause.txt", "DATA\n1\nonly -1 300000 NONE 0 0 NONE 0 0 ALLREDUCE 262144 0\n");
    for (const int apart : {100, 0})
    {
        std::string jobs;
        for (int job = 0; job < 4; ++job)
        {
            jobs += Concat("[[job]]\nworkload = 'pause.txt'\nstart = '", job * apart, "us'\n");
        }
        const std::string command =
            "training --workers=4 --gpus-per-node=1 --topology=star --rate=100Gbps --target=tofino "
            "--iterations=3 --chunk=62 --fidelity=packet --job-file=" +
            folder.Write("jobs.toml", jobs) + WriteIdealHost(folder);
        // One job's window takes the whole pool. A slot of SwitchML is two aggregators.
        const ScenarioRun shared = RunWords(command + " --algorithm=atp --pool=256 --slots=256");
        const ScenarioRun fixed = RunWords(command + " --algorithm=switchml --slots=32");
        const double time = shared.GetMetric("communication_ms");
        std::cout << "Jobs " << apart << " us apart: " << time << " ms against "
                  << fixed.GetMetric("communication_ms") << "; switches add "
                  << shared.GetMetric("aggregated_fraction") << '\n';
        EXPECT_EQ(shared.GetMetric("wrong_elements"), 0);
        EXPECT_EQ(shared.GetMetric("collisions") > 0, apart == 0);
        EXPECT_LT(time, (apart > 0 ? 0.5 : 1) * fixed.GetMetric("communication_ms"));
    }
}

/// 1 MiB in chunks of 32 takes 133.7 us on a link of 100 Gb/s.
TEST(HostLinks, BaselinesUseEveryLink)
{
    const TemporaryFolder folder;
    const auto write = [&folder](const char* head, const std::vector<const char*>& links) {
        std::string text = head;
        for (const char* link : links)
        {
            text += Concat(link, "Gbps 500ns 0\n");
        }
        return "switchml --elements=262144 --topology=" + folder.Write("t.txt", text);
    };
    // Two servers of two GPUs: a NIC carries the pushes and sums of the other server's half.
    const std::string servers = write(
        "7 2 2 1 8 A100\n4 5 6\n",
        {"0 4 800", "1 4 800", "2 5 800", "3 5 800", "0 6 100", "1 6 100", "2 6 100", "3 6 100"});
    EXPECT_NEAR(TimeOf(servers + " --algorithm=ps"), 133.7 + 3, 3);
    ExpectRefused(servers, "the scenario collective");
    ExpectRefused(servers + " --algorithm=ps --transport=socket", "--transport=udp");

    const std::string planes =
        write("4 2 2 0 4 H100\n2 3\n", {"0 2 100", "1 2 100", "0 3 100", "1 3 100"});
    EXPECT_NEAR(TimeOf(planes + " --algorithm=ring"), 133.7 / 2 + 3, 3);
    EXPECT_EQ(RunWords(planes + " --algorithm=ring").GetMetric("stages_used"), 0);

    const std::string ring = write("4 0 4\n\n", {"0 1 100", "1 2 100", "2 3 100", "3 0 100"});
    EXPECT_NEAR(TimeOf(ring + " --algorithm=ring"), 133.7 * 1.5 + 3, 3);
    EXPECT_EQ(RunWords(ring + " --algorithm=ring --loss=0.05").GetMetric("wrong_elements"), 0);
    ExpectRefused(ring + " --algorithm=ps", "hosts do not forward");
}

} // namespace
} // namespace ns3::innet

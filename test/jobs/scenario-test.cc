// SPDX-License-Identifier: GPL-2.0-only

#include "ns3/innet-csv.h"
#include "ns3/innet-text-file.h"
#include "ns3/innet-text.h"
#include "ns3/test-support.h"

#include <gmock/gmock.h>
#include <random>

using namespace ns3::innet;
using testing::HasSubstr;

namespace
{

/// Hosts 0 and 1 share one link to hosts 2 and 3.
const std::string BOTTLENECK = " --gpus-per-node=1 --topology=leaf-spine:2x1x2";

class Jobs : public testing::Test
{
  protected:
    static ScenarioRun Train(const std::string& flags)
    {
        return {"training", SplitWords(flags)};
    }

    /// @return The name of a workload with two AllReduces, of @p bytes and of half as many.
    std::string WriteGradients(uint64_t bytes)
    {
        std::string name = Concat(bytes, ".txt");
        const std::string row = "layer -1 20000 NONE 0 20000 NONE 0 20000 ALLREDUCE ";
        m_folder.Write(name, Concat("DATA\n2\n", row, bytes, " 1\n", row, bytes / 2, " 1\n"));
        return name;
    }

    /// @return The flag for a file of jobs, each given as its workload and further keys.
    std::string WriteJobs(const std::vector<std::pair<std::string, std::string>>& jobs)
    {
        std::string text;
        for (const auto& [workload, keys] : jobs)
        {
            text += Concat("[[job]]\nworkload = '", workload, "'\n", keys, "\n");
        }
        return "--job-file=" + m_folder.Write("jobs.toml", text);
    }

    /// @return The flag for a workload with all four kinds of parallelism.
    std::string WriteHybrid()
    {
        const std::string rows = "attention -1 50000 ALLGATHER 1000000 50000 REDUCESCATTER 1000000 "
                                 "50000 NONE 0 100\n"
                                 "experts -1 50000 ALLTOALL_EP 2000000 50000 ALLTOALL_EP 2000000 "
                                 "50000 NONE 0 100\n";
        return "--gpus-per-node=4 --workload=" +
               m_folder.Write("hybrid.txt",
                              "HYBRID_TRANSFORMER_FWD_IN_BCKWD model_parallel_NPU_group: 2 ep: 2 "
                              "pp: 2 ga: 2 all_gpus: 16 pp_comm: 1000000\n5\n"
                              "gradients -1 1 NONE 0 1 NONE 0 1 REDUCESCATTER 8000000 100\n" +
                                  rows + rows);
    }

    /// Expects each of @p metrics within 3% in both modes. @return What fast mode says of
    /// congestion.
    static std::string CompareModes(const std::string& flags, const std::string& metrics)
    {
        const ScenarioRun packets = Train(flags + " --fidelity=packet --check=false");
        const ScenarioRun fast = Train(flags + " --fidelity=fast");
        for (const std::string& metric : SplitWords(metrics))
        {
            EXPECT_NEAR(fast.GetMetric(metric) / packets.GetMetric(metric), 1, 0.03) << metric;
        }
        return ReadJsonFile(fast.GetPath("report.json")).At("findings").At("Congestion").AsText();
    }

    TemporaryFolder m_folder;
};

} // namespace

TEST_F(Jobs, APipelineWithFreeCommunicationHasItsClosedForm)
{
    std::mt19937 random(1);
    for (int round = 0; round < 8; ++round)
    {
        const uint32_t stages = 2 + random() % 7;
        const uint32_t batches = 2 + random() % 12;
        const uint32_t forward = 1 + random() % 50;
        const uint32_t backward = 1 + random() % 90;
        std::string text = Concat("HYBRID_TRANSFORMER_FWD_IN_BCKWD model_parallel_NPU_group: 1 ") +
                           Concat("pp: ", stages, " ga: ", batches, " all_gpus: ", stages) +
                           Concat(" pp_comm: 4\n", batches, '\n');
        for (uint32_t batch = 0; batch < batches; ++batch)
        {
            text += Concat("layer -1 ", forward, " NONE 0 ", backward, " NONE 0 0 NONE 0 0\n");
        }
        const ScenarioRun run = Train("--time-unit=1s --workload=" + m_folder.Write("p.txt", text));
        const double batch = 1e3 * (forward + backward);
        EXPECT_EQ(run.GetMetric("compute_ms"), (batches + stages - 1) * batch) << text;
        EXPECT_NEAR(run.GetMetric("iteration_ms"), (batches + stages - 1) * batch, 1);
        EXPECT_DOUBLE_EQ(run.GetMetric("busy_ms"), batches * batch);
        EXPECT_NEAR(run.GetMetric("bubble_fraction"),
                    (stages - 1.0) / (batches + stages - 1),
                    1e-4);
    }
}

TEST_F(Jobs, ATensorGroupBeyondOneHostSlowsTheIteration)
{
    const std::string flags =
        "--nodes=2 --workload=" +
        m_folder.Write("t.txt",
                       "HYBRID_TRANSFORMER_FWD_IN_BCKWD\n1\n"
                       "layer -1 750000 ALLREDUCE 20000000 750000 ALLREDUCE 20000000 1 NONE 0 1\n");
    const ScenarioRun within = Train(flags + " --fidelity=fast --tensor-parallel=8");
    const ScenarioRun beyond = Train(flags + " --fidelity=fast --tensor-parallel=16");
    EXPECT_EQ(beyond.GetMetric("compute_ms"), within.GetMetric("compute_ms"));
    EXPECT_GT(beyond.GetMetric("exposed_tensor_ms"), 1.2 * within.GetMetric("exposed_tensor_ms"));
    EXPECT_GT(beyond.GetMetric("iteration_ms"), within.GetMetric("iteration_ms"));
}

TEST_F(Jobs, BothKindsOfHostComputeAlike)
{
    const std::string flags = "--straggler-delay=1ms --bucket=1MB --workers=2 --workload=" +
                              m_folder.GetPath(WriteGradients(4096));
    const ScenarioRun plain = Train(flags);
    const ScenarioRun servers = Train(flags + " --host=dgx-a100");
    for (const char* metric : {"compute_ms", "ranks", "collective_bytes", "gradient_bytes"})
    {
        EXPECT_EQ(plain.GetMetric(metric), servers.GetMetric(metric)) << metric;
    }
    EXPECT_EQ(plain.GetSummary().At("parameters").At("host").AsText(), "plain");
    EXPECT_EQ(servers.GetSummary().At("parameters").At("algorithm").AsText(), "auto");
}

TEST_F(Jobs, TheTimeAndTheBytesOfEachRankAreAccountedFor)
{
    const ScenarioRun run = Train(WriteHybrid() + " --iterations=1");
    EXPECT_EQ(run.GetMetric("wrong_elements"), 0);
    EXPECT_GT(run.GetMetric("checked_elements"), 3e7);
    EXPECT_EQ(run.GetMetric("ranks"), 16);
    EXPECT_EQ(run.GetMetric("collective_bytes"), 8e6 + 2 * (2 * 1e6 + 2 * 2e6));
    EXPECT_EQ(run.GetMetric("sent_bytes"), 2 * 1e6);
    double sum = 0;
    for (const std::string& part :
         SplitWords("busy exposed_tensor exposed_data exposed_expert exposed_pipeline bubble"))
    {
        EXPECT_GT(run.GetMetric(part + "_ms"), 0) << part;
        sum += run.GetMetric(part + "_ms");
    }
    EXPECT_NEAR(sum, run.GetMetric("iteration_ms"), 1e-9);
    const ScenarioRun again("training", {"--config=" + run.GetPath("summary.json")});
    EXPECT_EQ(again.GetSummary().At("metrics").ToJson(), run.GetSummary().At("metrics").ToJson());
}

TEST_F(Jobs, FastModeAgreesWithPacketsOnAFreeFabric)
{
    EXPECT_EQ(CompareModes(WriteHybrid(), "iteration_ms"), "none");
}

TEST_F(Jobs, FastModeAgreesWithPacketsWhereJobsShareTheirNics)
{
    const std::string row = "layer -1 20000 NONE 0 20000 NONE 0 20000 ALLREDUCE 4194304 0\n";
    m_folder.Write("two.txt", "DATA\n2\n" + row + row);
    const std::string flags =
        WriteJobs({{"two.txt", "on-gpus = '0-3,8-11'"}, {"two.txt", "on-gpus = '4-7,12-15'"}}) +
        " --nics-per-node=1";
    EXPECT_THAT(CompareModes(flags, "job0_iteration_ms job1_iteration_ms slowdown_max"),
                HasSubstr("packet by packet"));
    // Chunks that share a queue pair evenly, and not in turn, are 7% too slow here.
    EXPECT_EQ(CompareModes(flags + " --packet-budget=0", "iteration_ms slowdown_max"), "none");
}

TEST_F(Jobs, InFastModeARankGoesOnWhenItsOwnPartIsDone)
{
    const std::string row = "layer -1 0 BROADCAST 1048576 0 NONE 0 0 NONE 0 0\n";
    const std::string flags =
        "--nodes=2 --tensor-parallel=16 --workload=" +
        m_folder.Write("b.txt", "HYBRID_TRANSFORMER_FWD_IN_BCKWD\n3\n" + row + row + row);
    EXPECT_EQ(CompareModes(flags + " --packet-budget=0", "iteration_ms exposed_tensor_ms"), "none");
}

TEST_F(Jobs, ALongRunOfBroadcastsOverlapsAsAShortOneDoes)
{
    const auto run = [&](uint32_t rows) {
        std::string text = Concat("HYBRID_TRANSFORMER_FWD_IN_BCKWD\n", rows, '\n');
        for (uint32_t row = 0; row < rows; ++row)
        {
            text += "layer -1 20000 BROADCAST 8388608 0 NONE 0 0 NONE 0 0\n";
        }
        const std::string file = m_folder.Write("b.txt", text);
        return Train("--nodes=2 --tensor-parallel=16 --fidelity=fast --workload=" + file)
            .GetMetric("iteration_ms");
    };
    // The longer has over a million steps. As steady flows it would take an eighth more.
    EXPECT_NEAR(run(3000) / run(100), 30, 0.3);
}

TEST_F(Jobs, ASteadySendLeavesTheBubbleThatPacketsDo)
{
    const auto run = [&](uint64_t bytes, const char* flags) {
        const std::string row = "layer -1 100000 NONE 0 150000 NONE 0 50000 NONE 0 0\n";
        const std::string head =
            "HYBRID_TRANSFORMER_FWD_IN_BCKWD model_parallel_NPU_group: 8 pp: 2 "
            "ga: 3 all_gpus: 16 pp_comm: ";
        return Train(flags + m_folder.Write("p.txt", Concat(head, bytes, "\n3\n", row, row, row)));
    };
    // Once a send is longer than its slots, the bubble is the same for any size.
    const ScenarioRun packets = run(8 << 20, "--check=false --iterations=1 --workload=");
    const ScenarioRun flows = run(uint64_t{32} << 30, "--iterations=1 --workload=");
    EXPECT_THAT(ReadTextFile(flows.GetPath("report.json")), HasSubstr("as steady flows"));
    EXPECT_NEAR(flows.GetMetric("bubble_ms") / packets.GetMetric("bubble_ms"), 1, 0.03);
}

TEST_F(Jobs, AWaitForAPeerThatStillCommunicatesIsNoBubble)
{
    // Eight groups take turns on one NIC, so a node's ranks leave their AllReduces one by one.
    const std::string row = "layer -1 50000 ALLREDUCE 4194304 50000 ALLREDUCE 4194304 50000 "
                            "ALLREDUCE 4194304 0\n";
    const std::string flags =
        "--nics-per-node=1 --check=false --workload=" +
        m_folder.Write("t.txt", "HYBRID_TRANSFORMER model_parallel_NPU_group: 8\n2\n" + row + row);
    const ScenarioRun even = Train(flags);
    EXPECT_EQ(even.GetMetric("bubble_ms"), 0);
    EXPECT_NEAR(even.GetMetric("exposed_tensor_ms") + even.GetMetric("exposed_data_ms"),
                even.GetMetric("exposed_communication_ms"),
                1e-9);
    const ScenarioRun late = Train(flags + " --straggler-delay=16ms");
    EXPECT_NEAR(late.GetMetric("bubble_ms"), 15, 0.1); // Of 16 ranks, all but one wait.
}

TEST_F(Jobs, TheTimesOfUnlikeJobsAreThoseOfTheSlowest)
{
    const std::string small = WriteGradients(4096);
    const ScenarioRun run = Train(WriteJobs({{small, "workers = 2\niterations = 9"},
                                             {WriteGradients(4'000'000), "workers = 2"},
                                             {small, "workers = 2"}}) +
                                  " --gpus-per-node=1");
    const double time = run.GetMetric("iteration_ms");
    EXPECT_EQ(run.GetMetric("slowest_job"), 1);
    EXPECT_EQ(time, run.GetMetric("job1_iteration_ms"));
    EXPECT_GT(time, run.GetMetric("job0_iteration_ms"));
    EXPECT_NEAR(run.GetMetric("compute_ms") + run.GetMetric("exposed_communication_ms"),
                time,
                1e-9);
    EXPECT_NEAR(run.GetMetric("busy_ms") + run.GetMetric("exposed_data_ms"), time, 1e-9);
    EXPECT_THAT(run.GetResult().out, HasSubstr("One iteration of the slowest job"));
    const ScenarioRun copies = Train("--jobs=2 --nodes=2 --workload=" + m_folder.GetPath(small));
    EXPECT_THAT(copies.GetResult().out, testing::Not(HasSubstr("slowest")));
}

TEST_F(Jobs, TrainsOfPacketsWaitInQueuesAsPacketsDo)
{
    const std::string flags = WriteHybrid() + " --topology=rail:2x1 --iterations=8";
    const ScenarioRun packets = Train(flags + " --fidelity=packet --check=false");
    const ScenarioRun trains = Train(flags + " --fidelity=fast --packet-budget=0");
    EXPECT_THAT(ReadTextFile(trains.GetPath("report.json")), HasSubstr("trains of packets"));
    for (const std::string& metric : SplitWords("iteration_ms bubble_ms"))
    {
        EXPECT_NEAR(trains.GetMetric(metric) / packets.GetMetric(metric), 1, 0.03) << metric;
    }
}

TEST_F(Jobs, BeyondTheBudgetTheFirstIterationsHavePacketsOrTheRunSaysItsDoubt)
{
    const std::string row = "layer -1 50000 ALLREDUCE 1000000 50000 ALLREDUCE 1000000 50000 "
                            "ALLREDUCE 1000000 0\n";
    const std::string flags =
        "--gpus-per-node=4 --workers=16 --iterations=12 --workload=" +
        m_folder.Write("t.txt", "HYBRID_TRANSFORMER model_parallel_NPU_group: 8\n2\n" + row + row);
    // Trains would get further, but know no flag of RoCE.
    const ScenarioRun packets = Train(flags + " --ack-every=8 --fidelity=packet --check=false");
    const ScenarioRun first = Train(flags + " --ack-every=8 --fidelity=fast --packet-budget=200MB");
    EXPECT_THAT(ReadTextFile(first.GetPath("report.json")), HasSubstr("packet up to iteration"));
    for (const std::string& metric : SplitWords("iteration_ms exposed_tensor_ms"))
    {
        EXPECT_NEAR(first.GetMetric(metric) / packets.GetMetric(metric), 1, 0.03) << metric;
    }
    EXPECT_DOUBLE_EQ(first.GetMetric("busy_ms"), packets.GetMetric("busy_ms"));
    EXPECT_EQ(first.GetMetric("collective_bytes"), 6e6);
    CsvReader table(first.GetPath("operations.csv"));
    ASSERT_TRUE(table.Next());
    EXPECT_EQ(table.GetReal(table.GetColumn("count")), 4 * 12);
    EXPECT_THAT(first.GetResult().err, testing::Not(HasSubstr("in doubt")));
    EXPECT_THAT(Train(flags + " --fidelity=fast --packet-budget=0").GetResult().err,
                testing::Not(HasSubstr("in doubt")));
    EXPECT_THAT(Train(flags + " --fidelity=fast --packet-budget=0 --cc=dcqcn").GetResult().err,
                HasSubstr("no congestion control"));
    const std::string schemes = " --nics-per-node=1 --gpus-per-node=8 --algorithm=sharp";
    EXPECT_THAT(Train(flags + schemes + " --fidelity=fast --packet-budget=0").GetResult().err,
                HasSubstr("in doubt"));
}

TEST_F(Jobs, FastModeAgreesWithPacketsOnTwoCongestedJobs)
{
    const std::string metrics = "job0_iteration_ms job1_iteration_ms job0_slowdown job1_slowdown";
    const std::string unlike = WriteJobs(
        {{WriteGradients(32'000'000), "on-nodes = [0, 2]"},
         {WriteGradients(4'000'000), "on-nodes = '1,3'\nstart = '200us'\niterations = 3"}});
    EXPECT_THAT(CompareModes(unlike + BOTTLENECK + " --cc=dcqcn", metrics),
                HasSubstr("packet by packet"));
    const std::string name = WriteGradients(64'000'000);
    const std::string longer = WriteJobs({{name, "on-gpus = [0, 2]"}, {name, "on-gpus = [1, 3]"}});
    EXPECT_THAT(CompareModes(longer + BOTTLENECK + " --iterations=7 --cc=none --packet-budget=1GB",
                             metrics),
                HasSubstr("by a sample"));
}

TEST_F(Jobs, OnPlainHostsJobsSkipAheadTogether)
{
    const std::string flags = "--jobs=2 --workers=2 --job-hosts=separate --algorithm=ring "
                              "--topology=leaf-spine:4x1x1 --rate=10Gbps --workload=" +
                              m_folder.GetPath(WriteGradients(12'000'000));
    for (const char* more : {"", " --job-hosts=shared --algorithm=switchml"})
    {
        const ScenarioRun packets = Train(flags + more);
        const ScenarioRun fast = Train(flags + more + " --fidelity=fast");
        EXPECT_GT(fast.GetMetric("skipped_elements"), fast.GetMetric("checked_elements")) << more;
        for (const char* metric : {"job0_iteration_ms", "job1_iteration_ms"})
        {
            EXPECT_NEAR(fast.GetMetric(metric) / packets.GetMetric(metric), 1, 0.01) << more;
        }
    }
}

TEST_F(Jobs, OnlyJobsThatMeetSlowEachOther)
{
    const std::string name = WriteGradients(1'000'000'000);
    const std::string flags = BOTTLENECK + " --fidelity=fast --packet-budget=0";
    const ScenarioRun meeting =
        Train(WriteJobs({{name, "on-nodes = [0, 2]\nname = '=first'"}, {name, ""}}) + flags);
    EXPECT_NEAR(meeting.GetMetric("slowdown_max"), 2, 0.05);
    EXPECT_THAT(meeting.GetResult().err, HasSubstr("set off no PFC"));
    const std::string vast = WriteGradients(400'000'000'000);
    const ScenarioRun flows = Train(WriteJobs({{vast, "on-nodes = [0, 2]"}, {vast, ""}}) + flags);
    EXPECT_NEAR(flows.GetMetric("slowdown_max"), 2, 0.05);
    EXPECT_THAT(flows.GetResult().err, HasSubstr("taken to stay full"));
    CsvReader table(meeting.GetPath("jobs.csv"));
    ASSERT_TRUE(table.Next());
    EXPECT_EQ(table.GetText(table.GetColumn("name")), "'=first");
    EXPECT_NEAR(table.GetReal(table.GetColumn("alone_iteration_ms")), 1.5e9 * 8 / 400e6, 2);
    const ScenarioRun later =
        Train(WriteJobs({{name, "on-nodes = [0, 2]"}, {name, "start = '1s'"}}) + flags);
    EXPECT_NEAR(later.GetMetric("slowdown_max"), 1, 1e-6);
    const ScenarioRun apart = Train("--jobs=2 --workload=" + m_folder.GetPath(name) + flags);
    EXPECT_NEAR(apart.GetMetric("slowdown_max"), 1, 1e-6);
    EXPECT_EQ(apart.GetMetric("ranks"), 4);
}

TEST_F(Jobs, LikeOperationsAreSimulatedOnceAndTheTimelineIsBounded)
{
    const ScenarioRun run = Train("--workload=gpt3-175b --workers=128 --timeline");
    EXPECT_LT(run.GetMetric("simulated_operations"), 16);
    const Document trace = ReadJsonFile(run.GetPath("timeline.json"));
    EXPECT_LT(trace.GetItems("traceEvents").size(), 201000U);
    EXPECT_THAT(trace.ToJson(), HasSubstr("rank 112 pipeline")); // The last stage.
    EXPECT_THAT(run.GetResult().err, HasSubstr("of the 128 ranks"));
}

TEST_F(Jobs, ARunThatChoseFastModeIsRepeatedInIt)
{
    const ScenarioRun first = Train("--workload=gpt3-13b");
    ASSERT_FALSE(first.GetSummary().At("given").Has("fidelity"));
    const ScenarioRun again("training", {"--config=" + first.GetPath("summary.json")});
    EXPECT_EQ(again.GetSummary().At("metrics").ToJson(), first.GetSummary().At("metrics").ToJson());
}

TEST_F(Jobs, AWorkloadMayComeThroughAPipe)
{
    for (const char* host : {"auto", "dgx-h100"})
    {
        const ProcessResult result =
            RunProcess({"sh",
                        "-c",
                        R"(cat "$0" | "$1" --workload=/dev/stdin --workers=2 --host=$2 --out="$3")",
                        m_folder.GetPath(WriteGradients(4096)),
                        GetProgram("innet-training"),
                        host,
                        m_folder.GetPath(host)});
        EXPECT_EQ(result.status, 0) << result.err;
    }
}

TEST_F(Jobs, SmallJobsShareAServerIfTheyMustAndOneJobIsListedToo)
{
    const std::string name = WriteGradients(4096);
    EXPECT_EQ(Train(WriteJobs({{name, "on-gpus = [1, 2]"}, {name, "workers = 6"}}) + " --nodes=1")
                  .GetMetric("ranks"),
              8);
    const ScenarioRun one = Train(WriteJobs({{name, "straggler = 1"}}));
    EXPECT_EQ(one.GetMetric("job0_slowdown"), 1);
    EXPECT_THAT(one.GetResult().err, HasSubstr("job[0]: straggler has no effect"));
}

TEST_F(Jobs, AJobWithNoSizeTakesWhatIsLeft)
{
    const std::string name = WriteGradients(4096);
    m_folder.Write("sized.txt",
                   "HYBRID_TRANSFORMER_FWD_IN_BCKWD model_parallel_NPU_group: 2 all_gpus: 24\n1\n"
                   "layer -1 1 ALLREDUCE 64 1 NONE 0 1 NONE 0 1\n");
    const auto count = [this](const std::vector<std::pair<std::string, std::string>>& jobs) {
        return Train(WriteJobs(jobs) + " --nodes=4 --fidelity=fast").GetMetric("ranks");
    };
    EXPECT_EQ(count({{name, "on-nodes = '0-2'"}, {name, ""}}), 24 + 8);
    EXPECT_EQ(count({{name, ""}, {name, "workers = 4"}}), 24 + 4);
    EXPECT_EQ(count({{name, ""}, {"sized.txt", ""}}), 8 + 24);
    EXPECT_EQ(count({{name, "on-gpus = [0, 8]"}, {name, ""}, {name, ""}}), 2 + 8 + 8);
    EXPECT_EQ(count({{name, "workers = 26"}, {name, ""}}), 26 + 6);
}

TEST_F(Jobs, WhatCannotBeDoneIsRefusedWithItsPlace)
{
    const auto expectRefusal = [](const std::string& flags, const std::string& message) {
        const ScenarioRun run = Train(flags);
        EXPECT_EQ(run.GetResult().status, 2) << flags;
        EXPECT_THAT(run.GetResult().err, HasSubstr(message));
    };
    const std::vector<std::pair<std::string, std::string>> keys = {
        {"on-node = 1", "did you mean on-nodes"},
        {"on-nodes = '3-1'", "jobs.toml:6: job[1].on-nodes: '3-1' is neither"},
        {"on-nodes = []", "the list is empty"},
        {"on-gpus = '7-8'", "jobs.toml:4: job[1]: GPU 7 already has a rank of job 0"},
        {"on-nodes = [1, 2]\nworkers = 4", "4 ranks, but the job names 2 nodes"},
        {"on-nodes = 1\non-gpus = 9", "not both"},
        {"start = 5", "jobs.toml:6"},
        {"straggler = 16", "the ranks are 0 to 15"}};
    for (const auto& [key, message] : keys)
    {
        expectRefusal(WriteJobs({{"alexnet", "on-nodes = 0"}, {"alexnet", key}}), message);
    }
    expectRefusal(WriteJobs({{"absent.txt", ""}}), "absent.txt");
    expectRefusal(WriteJobs({}), "[[job]]");
    expectRefusal(WriteJobs({{"alexnet", "on-nodes = 5"}}) + " --nodes=2", "job[0]: GPU 40");
    expectRefusal("--nodes=1 --jobs=3 --workers=4", "8 GPUs are too few for 12 ranks");
    expectRefusal("--algorithm=tree", "--host=dgx-h100");
    expectRefusal("--cc=dcqcn", "--host=dgx-h100");
    expectRefusal("--host=plain --workload=gpt3-13b", "not only data parallel");
    expectRefusal("--nodes=2 --background", "--background is only for --host=plain");
    expectRefusal("--nodes=2 --jobs=2 --job-hosts=shared", "cannot share GPUs");
}

// SPDX-License-Identifier: GPL-2.0-only

#include "ns3/innet-text.h"
#include "ns3/test-support.h"

#include <gmock/gmock.h>

using namespace ns3::innet;
using testing::HasSubstr;

TEST(Scenario, RunsTheCollectivesOfEveryPass)
{
    const TemporaryFolder folder;
    const ScenarioRun hybrid(
        "training",
        {"--workload=" + folder.Write("hybrid.txt",
                                      "HYBRID_TRANSFORMER\n2\na -1 3000 ALLGATHER 400000000 3000 "
                                      "ALLTOALL 400000000 3000 ALLREDUCE 4096 100\n"
                                      "b -1 2000 NONE 0 2000 NONE 0 2000 ALLREDUCE 8192 100\n")});
    EXPECT_EQ(hybrid.GetMetric("collective_bytes"), 800012288);
    // The all-to-all alone sends half of its bytes out of the node, through a NIC of 50 GB/s.
    EXPECT_GT(hybrid.GetMetric("iteration_ms"), 4);

    const ScenarioRun forward(
        "training",
        {"--workers=2",
         "--workload=" + folder.Write("forward.txt",
                                      "HYBRID_TRANSFORMER_FWD_IN_BCKWD model_parallel_NPU_group: 2"
                                      "\n1\nx -1 1000 ALLREDUCE 1048576 1 NONE 0 1 NONE 0 1\n")});
    EXPECT_EQ(forward.GetMetric("collective_bytes"), 1048576);
    EXPECT_EQ(forward.GetMetric("wrong_elements"), 0);
}

TEST(Scenario, AWorkloadThatDoesNotDivideItsClusterTakesWhatItCanFill)
{
    const ScenarioRun run("training",
                          SplitWords("--workload=gpt3-13b --pipeline-parallel=2 --nodes=5"));
    EXPECT_EQ(run.GetMetric("ranks"), 32);
    EXPECT_THAT(run.GetResult().err, HasSubstr("only the first 32 of the cluster's 40"));
}

TEST(Scenario, AWorkloadTakesTheSizeAndTheGpusOfItsCluster)
{
    const ScenarioRun free("training", SplitWords("--workload=gpt3-13b --time-unit=1us"));
    const ScenarioRun sized("training",
                            SplitWords("--workload=gpt3-13b --nodes=1 --host=dgx-a100"));
    EXPECT_EQ(free.GetMetric("ranks"), 16);
    EXPECT_THAT(free.GetResult().err, HasSubstr("--time-unit"));
    EXPECT_EQ(sized.GetMetric("ranks"), 8);
    EXPECT_THAT(sized.GetResult().err, HasSubstr("groups of one rank"));
    EXPECT_NEAR(sized.GetMetric("compute_ms") / free.GetMetric("compute_ms"), 500.0 / 156, 1e-6);
}

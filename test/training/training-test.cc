// SPDX-License-Identifier: GPL-2.0-only

#include "ns3/innet-text.h"
#include "ns3/test-support.h"

#include <gmock/gmock.h>

using namespace ns3::innet;
using testing::HasSubstr;

namespace
{

/// In microseconds: forward 100 + 200; backward 300, then 400 + 500; never the 600. 1 MB and 2 MB.
constexpr const char* TWO_LAYERS = "DATA\n2\n"
                                   "a -1 100 NONE 0 600 NONE 0 500 ALLREDUCE 2000000 50\n"
                                   "b -1 200 NONE 0 400 NONE 0 300 ALLREDUCE 1000000 70\n";

/// Microseconds that SwitchML takes for @p bytes at 10 Gb/s: 204 on the wire for each 128.
double
GetTransferUs(double bytes)
{
    return bytes / 128 * 204 * 8 / 10e3;
}

} // namespace

TEST(WorkloadFile, MayBeNamedLikeAModelInAnotherCase)
{
    const TemporaryFolder folder;
    folder.Write("GoogLeNet", "DATA\n1\na -1 1 NONE 0 1 NONE 0 1 ALLREDUCE 8 1");
    ProcessOptions options;
    options.directory = folder.GetPath();
    const ProcessResult result = RunProcess(
        {GetProgram("innet-training"), "--workload=GoogLeNet", "--fidelity=fast", "--out=a"},
        options);
    EXPECT_THAT(result.out, HasSubstr("1 layers, 8 bytes"));
}

TEST(Training, ThePolicyDecidesWhatIsComputedAndWhen)
{
    // Four layers of 1, 2, 4 and 8 ms forward; 16 ms an input gradient and 32 ms a weight's.
    std::string rows = "\n4\n";
    for (const int forward : {1, 2, 4, 8})
    {
        rows += Concat("l -1 ", forward, " NONE 0 16 NONE 0 32 ALLREDUCE 128000 0\n");
    }
    const std::string again = "HYBRID_TRANSFORMER_FWD_IN_BCKWD checkpoints: ";
    const TemporaryFolder folder;
    for (const auto& [text, computeMs] : std::vector<std::pair<std::string, double>>{
             {"DATA" + rows, 15 + 3 * 16 + 4 * 32},
             {"HYBRID_TRANSFORMER" + rows, 15 + 4 * 48},
             {again + "1 1 checkpoint_initiates: 1 3" + rows, 15 + 4 * 48 + 2 + 4},
             {again + "2 0 2 checkpoint_initiates: 2 1 3" + rows, 15 + 4 * 48 + 1 + 4},
             {"MICRO\n1\nl -1 5 NONE 0 5 NONE 0 5 ALLREDUCE 128000 0", 0}})
    {
        const ScenarioRun run("training",
                              SplitWords("--workers=2 --rate=10Gbps --time-unit=1ms --workload=" +
                                         folder.Write("w.txt", text)));
        EXPECT_EQ(run.GetMetric("compute_ms"), computeMs) << text;
        // The first layer's weight gradient is the last work, so nothing hides its AllReduce.
        EXPECT_NEAR((run.GetMetric("iteration_ms") - computeMs) * 1e3, GetTransferUs(128000), 5);
    }
}

TEST(Training, CommunicationOverlapsTheBackwardPass)
{
    const TemporaryFolder folder;
    const std::string common = "--workers=2 --time-unit=1us --iterations=3 --workload=" +
                               folder.Write("w.txt", TWO_LAYERS);
    // The last layer's gradient is ready at 600 us, and its AllReduce outlasts the next layer.
    const ScenarioRun slow("training", SplitWords(common + " --rate=10Gbps"));
    const double iterationUs = 600 + GetTransferUs(3e6) + 50;
    EXPECT_NEAR(slow.GetMetric("iteration_ms") * 1e3, iterationUs, 10);
    EXPECT_NEAR(slow.GetMetric("communication_ms") * 1e3, GetTransferUs(3e6), 10);
    EXPECT_NEAR(slow.GetMetric("exposed_communication_ms") * 1e3, iterationUs - 1550, 10);
    EXPECT_EQ(slow.GetMetric("gradient_bytes"), 3e6);
    EXPECT_EQ(slow.GetMetric("checked_elements"), 3 * 3e6 / 4);
    EXPECT_THAT(slow.GetResult().out, HasSubstr("times in units of 1us"));

    const ScenarioRun fast("training", SplitWords(common + " --rate=100Gbps"));
    // Only the first layer's AllReduce is left for after the backward pass.
    EXPECT_NEAR(fast.GetMetric("iteration_ms") * 1e3, 1550 + GetTransferUs(2e6) / 10, 5);

    // One bucket waits for the first layer's gradient, at 1,500 us.
    const ScenarioRun bucket("training", SplitWords(common + " --rate=10Gbps --bucket=25MiB"));
    EXPECT_NEAR(bucket.GetMetric("iteration_ms") * 1e3, 1500 + GetTransferUs(3e6) + 120, 10);
}

TEST(Training, EveryAlgorithmSurvivesLossAndAStraggler)
{
    const TemporaryFolder folder;
    const std::string common = "--workers=5 --iterations=2 --jobs=2 --loss=0.01 --jitter=2us "
                               "--straggler-delay=1ms --chunk=256 --pipes=4 --dtype=float32 "
                               "--time-unit=1us --workload=" +
                               folder.Write("w.txt", TWO_LAYERS);
    for (const std::string algorithm : {"switchml", "ring", "ps", "tree"})
    {
        const ScenarioRun run(algorithm == "tree" ? "scratch-tree-allreduce" : "training",
                              SplitWords(Concat(common, " --algorithm=", algorithm)));
        EXPECT_EQ(run.GetResult().status, 0) << run.GetResult().err;
        EXPECT_EQ(run.GetMetric("checked_elements"), 2 * 2 * 3e6 / 4) << algorithm;
        EXPECT_GE(run.GetMetric("job1_iteration_ms"), 2.55) << algorithm;
    }
}

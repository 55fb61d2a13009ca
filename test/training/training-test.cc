// SPDX-License-Identifier: GPL-2.0-only

#include "ns3/innet-text.h"
#include "ns3/test-support.h"
#include "ns3/training-built-in.h"
#include "ns3/training-workload-file.h"

#include <gmock/gmock.h>

using namespace ns3::innet;
using testing::Contains;
using testing::HasSubstr;

namespace
{

/// In microseconds: forward 100 + 200; backward 300, then 400 + 500, then 600. 1 MB and 2 MB.
constexpr const char* TWO_LAYERS = "DATA\n2\n"
                                   "a -1 100 NONE 0 600 NONE 0 500 ALLREDUCE 2000000 50\n"
                                   "b -1 200 NONE 0 400 NONE 0 300 ALLREDUCE 1000000 70\n";

/// Microseconds that SwitchML takes for @p bytes at 10 Gb/s: 204 on the wire for each 128.
double
GetTransferUs(double bytes)
{
    return bytes / 128 * 204 * 8 / 10e3;
}

std::string
GetReadError(const std::string& text)
{
    const TemporaryFolder folder;
    return GetInputError([&] { ReadWorkloadFile(folder.Write("w.txt", text), NANOSECOND); });
}

} // namespace

TEST(Models, HaveThePublishedParameterCounts)
{
    const std::vector<std::pair<std::string, uint64_t>> counts = {{"alexnet", 61100840},
                                                                  {"BERT", 335150082},
                                                                  {"googlenet", 6624904},
                                                                  {"ResNet-50", 25557032},
                                                                  {"resnet152", 60192808},
                                                                  {"vgg16", 138357544},
                                                                  {"vgg19", 143667240}};
    ASSERT_EQ(counts.size(), ListBuiltInModels().size());
    for (const auto& [name, parameters] : counts)
    {
        EXPECT_EQ(MakeBuiltInModel(name).value().GetGradientBytes(), 4 * parameters) << name;
    }
}

TEST(WorkloadFile, ErrorsNameTheLine)
{
    const std::string row = "a -1 1 NONE 0 1 NONE 0 1 ALLREDUCE 8 1\n";
    EXPECT_THAT(GetReadError("DATA\n3\n" + row),
                HasSubstr("w.txt:2: declares 3 rows, but holds 1"));
    EXPECT_THAT(GetReadError("DATA\n2\n" + row + "b -1 1\n"), HasSubstr("w.txt:4: a layer has 12"));
    EXPECT_THAT(GetReadError("DATA\n" + row), HasSubstr("w.txt:2: expected a line"));
    EXPECT_THAT(GetReadError("DATA\n1\na -1 -1 NONE 0 1 NONE 0 1 ALLREDUCE 8 1"),
                HasSubstr("negative"));
    EXPECT_THAT(GetReadError("DATA\n1\na -1 1 NONE 0 1 NONE 0 1 ALREDUCE 8 1"),
                HasSubstr("w.txt:3: unknown collective 'ALREDUCE'; did you mean ALLREDUCE?"));
    EXPECT_THAT(GetReadError("DATA\n1\na -1 1 NONE 0 1 NONE 0 1 NONE 0 1"), HasSubstr("no layer"));
}

TEST(WorkloadFile, APolicyLineMayBeAsLongAsALayer)
{
    const TemporaryFolder folder;
    const std::string path = folder.Write(
        "w.txt",
        "HYBRID model_parallel_NPU_group: 2 checkpoints: 3 1 2 3 checkpoint_initiates: 2 4 5\n"
        "1\na -1 1 NONE 0 1 NONE 0 1 ALLREDUCE 8 1\n");
    EXPECT_EQ(ReadWorkloadFile(path, NANOSECOND).GetGradientBytes(), 8U);
}

TEST(WorkloadFile, NamesWhatItDoesNotSimulate)
{
    const TemporaryFolder folder;
    const TrainingModel model = ReadWorkloadFile(
        folder.Write(
            "w.txt",
            "\xEF\xBB\xBFHYBRID_TRANSFORMER model_parallel_NPU_group: 8\t\r\n2\t\t\r\n"
            "a\t-1\t1\tALLTOALL_EP\t64\t1\tNONE\t0\t1\treducescatter\t6497239040\t1\r\n\r\n"
            "b -1 1 NONE 0 1 ALLREDUCE 32 1 ALLREDUCE 0 1"),
        NANOSECOND);
    EXPECT_EQ(model.GetGradientBytes(), 6497239040U);
    EXPECT_THAT(model.notices,
                Contains(HasSubstr("ALLTOALL_EP of the forward pass is not simulated (1 row, 64")));
    EXPECT_THAT(model.notices,
                Contains(HasSubstr("ALLREDUCE of an input gradient is not simulated")));
    EXPECT_THAT(model.notices,
                Contains(HasSubstr("REDUCESCATTER of a weight gradient is simulated as")));
}

TEST(WorkloadFile, PublishedFilesGiveTheirTotals)
{
    const std::vector<std::pair<std::string, uint64_t>> totals = {{"astra-resnet50", 102011648},
                                                                  {"astra-dlrm", 3191808},
                                                                  {"simai-gpt13b", 6497239040}};
    for (const auto& [name, bytes] : totals)
    {
        const auto path = FindData("inputs/" + name + "-workload.txt");
        if (!path)
        {
            GTEST_SKIP() << "INNET_DATA does not hold the published workload files";
        }
        EXPECT_EQ(ReadWorkloadFile(*path, NANOSECOND).GetGradientBytes(), bytes);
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
    EXPECT_NEAR(slow.GetMetric("exposed_communication_ms") * 1e3, iterationUs - 2100, 10);
    EXPECT_EQ(slow.GetMetric("gradient_bytes"), 3e6);
    EXPECT_EQ(slow.GetMetric("checked_elements"), 3 * 3e6 / 4);
    EXPECT_THAT(slow.GetResult().out, HasSubstr("times in units of 1us"));

    const ScenarioRun fast("training", SplitWords(common + " --rate=100Gbps"));
    EXPECT_NEAR(fast.GetMetric("iteration_ms"), 2.1, 1e-9);
    EXPECT_EQ(fast.GetMetric("exposed_communication_ms"), 0);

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
        EXPECT_GE(run.GetMetric("job1_iteration_ms"), 3.1) << algorithm;
    }
}

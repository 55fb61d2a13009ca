// SPDX-License-Identifier: GPL-2.0-only

#include "ns3/innet-text.h"
#include "ns3/test-support.h"
#include "ns3/training-built-in.h"
#include "ns3/training-workload-file.h"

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
        "\xEF\xBB\xBF"
        "3 runs, averaged\r\nHYBRID_TRANSFORMER model_parallel_NPU_group: 1 ep: 1 pp: 1 ga: 2 "
        "all_gpus: 6 pp_comm\t0.0\t\r\n1\t\t\r\n\r\na -1 1 NONE 0 1 ALLGATHER 0 1 allreduce 8 1");
    const TrainingModel model = ReadWorkloadFile(path, NANOSECOND);
    EXPECT_EQ(model.GetGradientBytes(), 8U);
    EXPECT_EQ(model.workers, 6U);
}

TEST(WorkloadFile, WhatIsNotDataParallelIsRefused)
{
    const std::string row = "\n1\na -1 1 NONE 0 1 NONE 0 1 ALLREDUCE 8 1\n";
    const std::string again = "HYBRID_TRANSFORMER_FWD_IN_BCKWD ";
    const TemporaryFolder folder;
    for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
             {"DATA\n1\na -1 1 ALLTOALL_EP 4 1 NONE 0 1 ALLREDUCE 8 1",
              "w.txt:3: ALLTOALL_EP of the forward pass"},
             {"DATA\n1\na -1 1 NONE 0 1 ALLREDUCE 4 1 ALLREDUCE 8 1", "ALLREDUCE of an input"},
             {"DATA\n1\na -1 1 NONE 0 1 NONE 0 1 REDUCESCATTER 8 1", "REDUCESCATTER of a weight"},
             {again + "model_parallel_NPU_group: 2" + row, "w.txt:1: 'model_parallel_NPU_group'"},
             {again + "pp: 4" + row, "4 splits the model"},
             {again + "ep: 2" + row, "2 splits the model"},
             {again + "all_gpus: 4" + row, "--workers is 2, but"},
             {again + "zero: 3" + row, "no policy has this option"},
             {again + "checkpoints: 2 0" + row, "counts 2 rows, but lists 1"},
             {again + "checkpoint_initiates: 1 0" + row, "no checkpoint comes before it"},
             {again + "checkpoints: 1 0 checkpoint_initiates: 1 5" + row, "the rows are 0 to 0"},
             {"MODEL" + row, "the policy MODEL is not simulated"},
             {"HYBRID_CUSTOMIZED" + row, "field 13"},
             {"DATTA" + row, "names no policy"},
             {"DATA" + row + row.substr(3), "w.txt:4: the file declares 1 rows but holds more"}})
    {
        const ScenarioRun run("training",
                              {"--workers=2", "--workload=" + folder.Write("w.txt", text)});
        EXPECT_EQ(run.GetResult().status, 2) << text;
        EXPECT_THAT(run.GetResult().err, HasSubstr(cause));
    }
}

TEST(WorkloadFile, PublishedFilesGiveTheirTotalsOrAreRefused)
{
    const auto path = FindData("inputs/astra-resnet50-workload.txt");
    if (!path)
    {
        GTEST_SKIP() << "INNET_DATA does not hold the published workload files";
    }
    EXPECT_EQ(ReadWorkloadFile(*path, NANOSECOND).GetGradientBytes(), 102011648U);
    for (const std::string name : {"astra-dlrm", "simai-gpt13b"})
    {
        const std::string hybrid = FindData("inputs/" + name + "-workload.txt").value();
        EXPECT_THAT(GetInputError([&] { ReadWorkloadFile(hybrid, NANOSECOND); }),
                    HasSubstr("is not simulated; give a data-parallel workload"));
    }
}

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

TEST(Models, SpendTheirBackwardTimeOnGradientsThatExist)
{
    const TrainingModel model = MakeBuiltInModel("alexnet").value();
    EXPECT_EQ(model.layers.front().inputGradient, 0);
    EXPECT_NEAR(TrainingSchedule(model, 0).passes, (133.0 + 122.4) * MILLISECOND, 100);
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

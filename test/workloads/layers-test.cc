// SPDX-License-Identifier: GPL-2.0-only

#include "reference-run.h"

#include "ns3/innet-text.h"
#include "ns3/test-support.h"
#include "ns3/workload-loader.h"

#include <gmock/gmock.h>
#include <random>

using namespace ns3::innet;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

namespace
{

constexpr const char* ONE_ROW = "\n1\na -1 1 NONE 0 1 NONE 0 1 ALLREDUCE 8 1\n";

LoadedWorkload
LoadText(const std::string& text, const WorkloadOptions& options = {})
{
    const TemporaryFolder folder;
    return LoadWorkload(folder.Write("w.txt", text), options);
}

WorkloadOptions
OnRanks(uint32_t ranks)
{
    WorkloadOptions options;
    options.ranks = ranks;
    return options;
}

/// @return For each collective of @p rank, such as "tensor 100: 4 5".
std::vector<std::string>
ListCollectives(const Workload& workload, uint32_t rank)
{
    std::vector<std::string> lines;
    for (const WorkloadNode& node : workload.graphs[workload.ranks[rank].graph].GetNodes())
    {
        if (node.kind == NodeKind::COLLECTIVE)
        {
            const WorkloadGroup& group = workload.groups[workload.ranks[rank].groups[node.group]];
            lines.push_back(Concat(GetName(group.kind), " ", node.bytes, ":"));
            for (const uint32_t member : group.ranks)
            {
                lines.back() += Concat(" ", member);
            }
        }
    }
    return lines;
}

/// @return A file of one row for each micro-batch, between AICB's rows for once an iteration.
std::string
MakePipeline(uint32_t stages, uint32_t batches, int forward, int backward, int optimizer)
{
    std::string text = Concat("HYBRID_TRANSFORMER_FWD_IN_BCKWD model_parallel_NPU_group: 2 pp: ") +
                       Concat(stages, " ga: ", batches, " pp_comm: 1000.0\n", batches + 2, "\n") +
                       Concat("grad_param -1 0 NONE 0 ", optimizer, " NONE 0 0 ALLGATHER 64 0\n");
    for (uint32_t batch = 0; batch < batches; ++batch)
    {
        text += Concat("layer -1 ", forward, " ALLREDUCE 16 ", backward, " NONE 0 0 NONE 0 0\n");
    }
    return text + "optimizer1 -1 0 ALLREDUCE 4 0 NONE 0 0 NONE 0 0\n";
}

} // namespace

TEST(LayerFile, ErrorsNameTheLine)
{
    const std::string row = ONE_ROW;
    const std::string again = "HYBRID_TRANSFORMER_FWD_IN_BCKWD ";
    for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
             {"DATA\n3" + row.substr(2), "w.txt:2: declares 3 rows, but holds 1"},
             {"DATA\n2" + row.substr(2) + "b -1 1\n", "w.txt:4: a layer has 12"},
             {"DATA" + row.substr(2), "w.txt:2: expected a line"},
             {"DATA" + row + row.substr(3), "w.txt:4: the file declares 1 rows but holds more"},
             {"DATA\n1e9" + row.substr(2), "w.txt:2: the number of layers"},
             {"DATA\n1\na -1 -1 NONE 0 1 NONE 0 1 ALLREDUCE 8 1", "negative"},
             {"DATA\n1\na -1 1 NONE 0 1 NONE 0 1 ALREDUCE 8 1",
              "w.txt:3: unknown collective 'ALREDUCE'; did you mean ALLREDUCE?"},
             {"DATA\n1\na -1 1 NONE 0 1 NONE 0 1 ALLREDUCE_TP 8 1", "unknown collective"},
             {"DATA\n1\na -1 1 NONE 0 1 NONE 0 1 ALLREDUCEALLTOALL 8 1", "w.txt:3: no simulator"},
             {"DATA\n1\na -1 1 ALLTOALL 4 1 NONE 0 1 ALLREDUCE 8 1",
              "w.txt:3: the policy DATA has no group for a collective of the forward pass"},
             {"MODEL" + row, "MODEL has no group for a collective of a weight gradient"},
             {"HYBRID_CUSTOMIZED" + row, "field 13"},
             {"HYBRID_DLRM 0\n1\na -1 1 ALLTOALL 4 1 NONE 0 1 NONE 0 1", "a top layer"},
             {"DATTA" + row, "w.txt:1: 'DATTA' names no policy; did you mean DATA?"},
             {"DATA pp: 2" + row, "w.txt:1: DATA has no pipeline"},
             {"DATA model_parallel_NPU_group: 2" + row, "for tensor groups"},
             {again + "pp: 4" + row, "w.txt:1: a pipeline needs pp_comm"},
             {again + "pp: 4 pp: 2" + row, "given twice"},
             {again + "pp: 4 ga: 2 pp_comm 8" + row, "no rows repeat 2 times"},
             {again + "model_parallel_NPU_group: 4 all_gpus: 6" + row, "give a multiple of 4"},
             {again + "all_gpus: 1000000" + row, "131072"},
             {again + "model_parallel_NPU_group: 1024 pp: 1024 pp_comm 8" + row, "the limit is"},
             {again + "zero: 3" + row, "no policy has this option"},
             {again + "checkpoints: 2 0" + row, "counts 2 rows, but lists 1"},
             {again + "checkpoint_initiates: 1 0" + row, "no checkpoint comes before it"},
             {again + "checkpoints: 1 0 checkpoint_initiates: 1 5" + row, "the rows are 0 to 0"}})
    {
        EXPECT_THAT(GetInputError([&text = text] { LoadText(text); }), HasSubstr(cause)) << text;
    }
}

TEST(LayerFile, FlagsThatContradictItAreRefused)
{
    const std::string text = Concat("HYBRID_TRANSFORMER model_parallel_NPU_group: 2 all_gpus: 4");
    WorkloadOptions options = OnRanks(8);
    const auto load = [&] { LoadText(text + ONE_ROW, options); };
    EXPECT_THAT(GetInputError(load), HasSubstr("all_gpus: 4, but the flags ask for 8"));
    options = {};
    options.tensor = 4;
    EXPECT_THAT(GetInputError(load), HasSubstr("are for --tensor-parallel=2, not 4"));
    options = {};
    options.groups = "groups.json";
    EXPECT_THAT(GetInputError(load), HasSubstr("--groups is for a Chakra trace"));
}

TEST(LayerFile, AHugeGraphIsRefusedBeforeItIsMade)
{
    std::string text = "HYBRID_TRANSFORMER pp: 65536 ga: 512 pp_comm 8\n512\n";
    for (int row = 0; row < 512; ++row)
    {
        text += "a -1 1 NONE 0 1 NONE 0 1 NONE 0 1\n";
    }
    EXPECT_THAT(GetInputError([&] { LoadText(text); }), HasSubstr("limit of 16777216"));
}

TEST(LayerFile, APolicyLineMayBeAsLongAsALayer)
{
    const LoadedWorkload loaded = LoadText(
        "\xEF\xBB\xBF"
        "3 runs, averaged\r\nHYBRID_TRANSFORMER model_parallel_NPU_group: 1 ep: 1 pp: 1 ga: 2 "
        "all_gpus: 6 pp_comm\t0.0\t\r\n1\t\t\r\n\r\na -1 1 NONE 0 1 ALLGATHER 0 1 allreduce 8 1");
    EXPECT_EQ(loaded.model.value().GetGradientBytes(), 8U);
    EXPECT_EQ(loaded.model.value().workers, 6U);
    EXPECT_THAT(ListCollectives(loaded.workload, 5), ElementsAre("data 8: 0 1 2 3 4 5"));
}

TEST(LayerFile, EachSuffixHasItsGroup)
{
    const std::string rows = " pp: 2 pp_comm 7\n2\n"
                             "a -1 1 ALLREDUCE 1 1 ALLTOALL_EP 3 1 REDUCESCATTER 5 0\n"
                             "b -1 1 BROADCAST 2 1 NONE 0 1 ALLGATHER_DP_EP 4 0\n";
    const std::string policy = "HYBRID_TRANSFORMER_FWD_IN_BCKWD model_parallel_NPU_group: 2 ep: ";
    const Workload workload = LoadText(policy + "2" + rows).workload;
    ASSERT_EQ(workload.ranks.size(), 16U); // The fewest with which every group has two.
    EXPECT_THAT(ListCollectives(workload, 13),
                ElementsAre("tensor 1: 12 13",
                            "tensor 2: 12 13",
                            "data 4: 9 13",
                            "expert 3: 13 15",
                            "data 5: 9 11 13 15"));
    EXPECT_EQ(workload.GetBytes(13), 15U + 7);
    EXPECT_EQ(workload.graphs.size(), 2U);
    RunReference(workload);

    WorkloadOptions fixed;
    fixed.mayGrow = false;
    EXPECT_EQ(LoadText(policy + "2" + rows, fixed).workload.ranks.size(), 8U);

    const Workload folded = LoadText(policy + "4" + rows, OnRanks(8)).workload;
    EXPECT_THAT(ListCollectives(folded, 5), Contains("expert 3: 4 5 6 7"));
    EXPECT_THAT(folded.notices, Contains(HasSubstr("consecutive ranks")));
    EXPECT_THAT(folded.notices, Contains(HasSubstr("of 4 bytes have groups of one rank")));
}

TEST(LayerFile, EachPolicyHasItsGroupsAndOrder)
{
    // The first layer takes 1, 2 and 4 ns; the second 8, 16 and 32; each collective 100.
    const auto rows = [](const char* activations, const char* gradients, const char* own = "") {
        return Concat("\n2\na -1 1 ", activations, " 1 2 ", activations, " 2 4 ", gradients) +
               Concat(" 3 0 ", own, "\nb -1 8 ", activations, " 4 16 ", activations, " 5 32 ") +
               Concat(gradients, " 6 0 ", own);
    };
    const std::string both = rows("ALLTOALL", "ALLREDUCE");
    const std::string pairs = " model_parallel_NPU_group: 2";

    struct Case
    {
        std::string text;
        Picoseconds ns;
        std::vector<std::string> collectives; // Of rank 3 of 6, on nodes of 3.
    };

    const std::vector<std::string> hybrid = {"tensor 1: 2 3",
                                             "tensor 4: 2 3",
                                             "tensor 5: 2 3",
                                             "data 6: 1 3 5",
                                             "tensor 2: 2 3",
                                             "data 3: 1 3 5"};
    const std::vector<std::string> swapped = {"tensor 1: 0 3",
                                              "tensor 4: 0 3",
                                              "tensor 5: 0 3",
                                              "data 6: 3 4 5",
                                              "data 3: 3 4 5"};
    const std::string all = ": 0 1 2 3 4 5";
    WorkloadOptions options = OnRanks(6);
    options.gpusPerNode = 3;
    for (const Case& c : std::vector<Case>{
             {"DATA" + rows("NONE", "ALLREDUCE"), 9 + 32 + 200, {"data 6" + all, "data 3" + all}},
             {"MICRO" + rows("NONE", "ALLGATHER"), 200, {"data 3" + all, "data 6" + all}},
             {"MODEL" + rows("ALLTOALL", "NONE"),
              209 + 116 + 6,
              {"tensor 1" + all, "tensor 4" + all, "tensor 5" + all}},
             {"DISTRIBUTED_INFERENCE" + both, 209, {"tensor 1" + all, "tensor 4" + all}},
             {"HYBRID_TRANSFORMER" + pairs + both, 209 + 16 + 32 + 200, hybrid},
             {"HYBRID_TRANSFORMER_FWD_IN_BCKWD" + pairs + both, 209 + 148 + 106 + 100, hybrid},
             {"HYBRID_TRANSFORMER_FWD_IN_BCKWD mode: 1" + pairs + both,
              209,
              {hybrid[0], hybrid[1]}},
             {"HYBRID_DATA_MODEL" + both,
              209 + 16 + 32 + 200,
              {"tensor 1: 3 4 5",
               "tensor 4: 3 4 5",
               "tensor 5: 3 4 5",
               "data 6: 0 3",
               "data 3: 0 3"}},
             {"HYBRID_MODEL_DATA" + both, 209 + 16 + 32 + 200, swapped},
             {"HYBRID_MODEL_DATA" + pairs + both, 209 + 16 + 32 + 200, swapped},
             {"HYBRID_CUSTOMIZED" + rows("ALLTOALL", "ALLREDUCE", "HYBRID_MODEL_DATA"),
              209 + 16 + 32 + 200,
              swapped},
             // The embedding's all-to-all runs beside the bottom layer's 50 ns, both ways.
             {"HYBRID_DLRM 1\n3\ne -1 1 ALLTOALL 1 2 ALLTOALL 2 4 NONE 0 0\n"
              "bottom -1 50 NONE 0 20 NONE 0 30 NONE 0 0\ntop -1 8 NONE 0 16 NONE 0 32 NONE 0 0",
              101 + 8 + 48 + 100,
              {"tensor 1" + all, "tensor 2" + all}}})
    {
        const Workload workload = LoadText(c.text, options).workload;
        EXPECT_EQ(RunReference(workload, 100 * NANOSECOND), c.ns * NANOSECOND) << c.text;
        EXPECT_EQ(ListCollectives(workload, 3), c.collectives) << c.text;
    }
}

TEST(LayerFile, SaysWhichReadingWasTaken)
{
    const std::string text = "HYBRID_TRANSFORMER\n2\n"
                             "a -1 3000 ALLGATHER 400000000 3000 ALLTOALL 400000000 3000 "
                             "ALLREDUCE 4096 100\n"
                             "b -1 2000 NONE 0 2000 NONE 0 2000 ALLREDUCE 8192 100\n";
    const LoadedWorkload loaded = LoadText(text);
    EXPECT_FALSE(loaded.model);
    EXPECT_EQ(loaded.workload.GetBytes(0), 800012288U);
    EXPECT_THAT(loaded.workload.notices,
                ElementsAre(HasSubstr("among all ranks"), HasSubstr("what each rank ends with")));

    WorkloadOptions options;
    options.tensor = 4;
    options.allGather = AllGatherBytes::SHARD;
    const Workload told = LoadText(text, options).workload;
    EXPECT_THAT(told.notices, ElementsAre());
    EXPECT_EQ(ListCollectives(told, 0).at(0), "tensor 1600000000: 0 1 2 3");

    const Workload zero = LoadText("HYBRID_TRANSFORMER_FWD_IN_BCKWD model_parallel_NPU_group: 1 "
                                   "all_gpus: 2\n1\na -1 1 ALLREDUCE 4 1 ALLGATHER 8 1 NONE 0 1")
                              .workload;
    EXPECT_THAT(ListCollectives(zero, 0), ElementsAre("data 8: 0 1"));
    EXPECT_THAT(zero.notices, ElementsAre(HasSubstr("as ZeRO does"), HasSubstr("of 4 bytes")));
}

TEST(LayerFile, SaysIfAicbGaveItNoTimes)
{
    const std::string row = "a -1 1 NONE 0 1 NONE 0 1 ALLREDUCE 8 100\n";
    const std::string text = "HYBRID_TRANSFORMER_FWD_IN_BCKWD all_gpus: 2\n3\n" + row + row + row;
    EXPECT_THAT(LoadText(text).workload.notices, ElementsAre(HasSubstr("--aiob_enable")));
    EXPECT_THAT(LoadText(ReplaceFirst(text, "-1 1", "-1 2")).workload.notices, ElementsAre());
}

TEST(LayerFile, NeedsNoWeightGradient)
{
    const Workload workload = LoadText("HYBRID_TRANSFORMER_FWD_IN_BCKWD model_parallel_NPU_group: "
                                       "2\n1\nx -1 1000 ALLREDUCE 1048576 1 NONE 0 1 NONE 0 1")
                                  .workload;
    EXPECT_THAT(ListCollectives(workload, 7), ElementsAre("tensor 1048576: 6 7"));
    EXPECT_EQ(RunReference(workload, MICROSECOND), 2003 * NANOSECOND);
}

TEST(LayerFile, RecomputationRepeatsTheForwardCollectives)
{
    const Workload workload =
        LoadText(
            "HYBRID_TRANSFORMER_FWD_IN_BCKWD model_parallel_NPU_group: 2 checkpoints: 1 1 "
            "checkpoint_initiates: 1 2\n3\na -1 1 ALLREDUCE 1 0 NONE 0 0 NONE 0 0\n"
            "b -1 2 ALLREDUCE 10 0 NONE 0 0 NONE 0 0\nc -1 4 ALLREDUCE 100 0 NONE 0 0 NONE 0 0")
            .workload;
    EXPECT_EQ(workload.GetBytes(0), 121U);
    EXPECT_EQ(workload.GetCompute(0), 9 * NANOSECOND);
}

TEST(Pipeline, WithFreeCommunicationEqualsItsClosedForm)
{
    std::mt19937 random(1);
    for (uint32_t stages = 1; stages <= 6; ++stages)
    {
        for (uint32_t batches = 1; batches <= 8; ++batches)
        {
            const auto forward = static_cast<int>(1 + random() % 1000);
            const auto backward = static_cast<int>(1 + random() % 1000);
            const Workload workload =
                LoadText(MakePipeline(stages, batches, forward, backward, 77)).workload;
            EXPECT_EQ(RunReference(workload),
                      ((batches + stages - 1) * (forward + backward) + 77) * NANOSECOND)
                << stages << " stages, " << batches << " micro-batches";
            const uint32_t neighbours = std::min(stages - 1, 2U);
            const auto middle = static_cast<uint32_t>(workload.ranks.size() / 2);
            EXPECT_EQ(workload.GetBytes(middle), 68 + batches * (16 + 1000 * neighbours));
        }
    }
}

TEST(Pipeline, AStageKeepsNoMoreMicroBatchesThanThereAreStagesLeft)
{
    const Workload workload = LoadText(MakePipeline(3, 5, 1, 2, 0), OnRanks(6)).workload;
    std::vector<std::string> passes(3);
    for (uint32_t stage = 0; stage < 3; ++stage)
    {
        for (const WorkloadNode& node : workload.graphs[workload.ranks[2 * stage].graph].GetNodes())
        {
            passes[stage] += node.duration > 0 ? workload.names[node.name].substr(0, 1) : "";
        }
    }
    EXPECT_THAT(passes, ElementsAre("fffbfbfbbb", "ffbfbfbfbb", "fbfbfbfbfb"));
}

TEST(Pipeline, OneMicroBatchWaitsForEachSend)
{
    const Workload workload = LoadText(MakePipeline(4, 1, 10, 20, 0)).workload;
    EXPECT_EQ(RunReference(workload, 0, MICROSECOND), 4 * 30 * NANOSECOND + 6 * MICROSECOND);
}

TEST(Pipeline, InferenceOnlyFlowsOnward)
{
    const Workload workload =
        LoadText(ReplaceFirst(MakePipeline(4, 6, 10, 20, 5), "pp:", "mode: 1 pp:")).workload;
    EXPECT_EQ(RunReference(workload), (6 + 3) * 10 * NANOSECOND);
}

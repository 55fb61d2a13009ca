// SPDX-License-Identifier: GPL-2.0-only

#include "reference-run.h"

#include "ns3/innet-text.h"
#include "ns3/test-support.h"
#include "ns3/training-built-in.h"
#include "ns3/workload-loader.h"

#include <gmock/gmock.h>

using namespace ns3::innet;
using testing::HasSubstr;

namespace
{

/// @return The bytes of the collectives that @p rank runs in groups of one @p kind.
uint64_t
SumBytes(const Workload& workload, uint32_t rank, GroupKind kind)
{
    uint64_t bytes = 0;
    for (const WorkloadNode& node : workload.graphs[workload.ranks[rank].graph].GetNodes())
    {
        if (node.kind == NodeKind::COLLECTIVE &&
            workload.groups[workload.ranks[rank].groups[node.group]].kind == kind)
        {
            bytes += node.bytes;
        }
    }
    return bytes;
}

WorkloadOptions
SplitBy(uint32_t tensor, uint32_t stages, uint32_t expert, uint32_t microBatches)
{
    WorkloadOptions options;
    options.tensor = tensor;
    options.stages = stages;
    options.expert = expert;
    options.microBatches = microBatches;
    return options;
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

TEST(Models, SpendTheirBackwardTimeOnGradientsThatExist)
{
    const TrainingModel model = MakeBuiltInModel("alexnet").value();
    EXPECT_EQ(model.layers.front().inputGradient, 0);
    EXPECT_NEAR(TrainingSchedule(model, 0).passes, (133.0 + 122.4) * MILLISECOND, 100);
}

TEST(Models, TakeAsLongAsGraphsAsByTheirSchedules)
{
    for (const std::string& name : ListBuiltInModels())
    {
        for (const uint64_t bucket : {0U, 25U << 20})
        {
            const TrainingSchedule schedule(MakeBuiltInModel(name).value(), bucket);
            const LoadedWorkload loaded = LoadWorkload(name, {NANOSECOND, bucket});
            EXPECT_EQ(TrainingSchedule(loaded.model.value(), bucket).ideal, schedule.ideal);
            EXPECT_EQ(loaded.workload.GetBytes(7), loaded.model.value().GetGradientBytes());
            for (const Picoseconds each : {Picoseconds{0}, 3 * MILLISECOND, 40 * MILLISECOND})
            {
                Picoseconds end = 0;
                for (const GradientBucket& gradient : schedule.buckets)
                {
                    end = std::max(end, gradient.ready) + each;
                }
                EXPECT_EQ(RunReference(loaded.workload, each), std::max(end, schedule.passes));
            }
        }
    }
}

TEST(LanguageModels, HaveThePublishedParameterCounts)
{
    const auto count = [](const char* name) {
        return SumBytes(LoadWorkload(name, SplitBy(1, 1, 1, 1)).workload, 0, GroupKind::DATA) / 4;
    };
    EXPECT_EQ(count("Llama-3-8B"), 8030261248U);
    EXPECT_EQ(count("llama3-70b"), 70553706496U);
    EXPECT_EQ(count("mixtral-8x7b"), 46702792704U);
    // The paper rounds them.
    EXPECT_NEAR(static_cast<double>(count("gpt3-13b")), 12.85e9, 0.01e9);
    EXPECT_NEAR(static_cast<double>(count("gpt3-175b")), 174.6e9, 0.01e9);
}

TEST(LanguageModels, ComputeAndSendWhatMegatronsFormulasSay)
{
    // Narayanan et al., arXiv 2104.04473: section 3.2, and equation 3 with no recomputation.
    constexpr double S = 2048;
    constexpr double H = 12288;
    constexpr double LAYERS = 96;
    const Workload workload = LoadWorkload("gpt3-175b", SplitBy(4, 3, 1, 5)).workload;
    double compute = 0;
    for (uint32_t stage = 0; stage < 3; ++stage)
    {
        compute += static_cast<double>(workload.GetCompute(8 * stage));
    }
    const double operations =
        72 * 5 * S * LAYERS * H * H * (1 + S / (6 * H) + 50257 / (12 * LAYERS * H));
    EXPECT_NEAR(compute / (operations / 4 / 500e12 * SECOND), 1, 1e-6);
    const uint64_t tensor = SumBytes(workload, 8, GroupKind::TENSOR);
    EXPECT_EQ(tensor, 5 * LAYERS / 3 * 4 * 2 * S * H);
    EXPECT_EQ(workload.GetBytes(8) - tensor - SumBytes(workload, 8, GroupKind::DATA),
              5 * 2 * 2 * S * H);
}

TEST(LanguageModels, ShareTheirExpertsOut)
{
    const Workload workload = LoadWorkload("mixtral-8x7b", SplitBy(2, 2, 4, 3)).workload;
    EXPECT_EQ(workload.ranks.size(), 32U);
    // Two experts for each token, there and back, in both passes.
    EXPECT_EQ(SumBytes(workload, 0, GroupKind::EXPERT), uint64_t{3} * 16 * 2 * 4 * 2 * 4096 * 4096);
    const Picoseconds slowest = workload.GetCompute(31) / 3;
    EXPECT_EQ(RunReference(workload), workload.GetCompute(0) / 3 + 3 * slowest);
}

TEST(LanguageModels, RefuseASplitThatDoesNotFit)
{
    const auto getError = [](const char* name, const WorkloadOptions& options) {
        return GetInputError([&] { LoadWorkload(name, options); });
    };
    EXPECT_THAT(getError("gpt3-13b", SplitBy(16, 1, 1, 1)), HasSubstr("its 40 attention heads"));
    EXPECT_THAT(getError("gpt3-13b", SplitBy(1, 3, 1, 1)), HasSubstr("its 40 layers"));
    EXPECT_THAT(getError("gpt3-13b", SplitBy(1, 1, 2, 1)), HasSubstr("--expert-parallel=2"));
    EXPECT_THAT(getError("gpt3-175b", {NANOSECOND, 0, 8}), HasSubstr("multiple of 64 GPUs, not 8"));
    EXPECT_THAT(getError("bert", SplitBy(2, 1, 1, 1)), HasSubstr("--tensor-parallel cannot split"));
    EXPECT_THAT(getError("gpt-13b", {}), HasSubstr("did you mean gpt3-13b"));
}

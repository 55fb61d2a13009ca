// SPDX-License-Identifier: GPL-2.0-only

#include "ns3/batch-server.h"
#include "ns3/controller-device.h"
#include "ns3/test-support.h"

#include <gtest/gtest.h>

namespace ns3::innet
{
namespace
{

/// Round figures: a cycle and a byte of memory each take 1 ns.
Document
RoundGpu()
{
    return ParseToml(R"(kind = "gpu"
multiprocessors = 4
cores_per_multiprocessor = 64
threads_per_multiprocessor = 256
clock_mhz = 1000
memory_latency_cycles = 100
reduction_step_cycles = 10
pcie_gb_per_s = 2
launch_us = 1
memory_gb_per_s = 1
copy_us = 5)",
                     "round.toml");
}

TEST(GpuDevice, TimesFollowFromTheProfile)
{
    const GpuDevice gpu(RoundGpu());
    EXPECT_EQ(gpu.CopyTime(2000), 6 * MICROSECOND);
    EXPECT_EQ(gpu.KernelTime({}), MICROSECOND);
    // Nine blocks put three on one multiprocessor; 100 threads are four warps: 3 x 128 x 50 / 64.
    EXPECT_EQ(gpu.KernelTime({9, 100, 50, 0, 0, 0}), 1300 * NANOSECOND);
    EXPECT_EQ(gpu.KernelTime({9, 100, 50, 299, 0, 0}), 1300 * NANOSECOND) << "hidden by the issue";
    EXPECT_EQ(gpu.KernelTime({9, 100, 50, 700, 2, 0}), 1900 * NANOSECOND);
    // Two such blocks are resident at a time, so the reduction runs in two waves.
    EXPECT_EQ(gpu.KernelTime({9, 100, 0, 0, 0, ReductionSteps(100)}), 1140 * NANOSECOND);
}

TEST(GpuDevice, NamesTheFigureThatIsOutOfRange)
{
    Document profile = RoundGpu();
    profile.Set("clock_mhz", 0);
    profile = ParseJson(profile.ToJson(), "mine.json");
    EXPECT_NE(GetInputError([&] { GpuDevice{profile}; }).find("clock_mhz"), std::string::npos);
}

TEST(ControllerDevice, ABatchSharesOneCopyAndFusedKernelsOneLaunch)
{
    const ControllerDevice paper(RoundGpu());
    const ControllerDevice fused(RoundGpu(), SchedulerKernels::FUSED);
    SchedulingWork one{{{16, 16}}, 0, true};
    const SchedulingWork two{{{16, 16}, {16, 16}}, 0, true};
    EXPECT_EQ(2 * paper.BatchTime(one) - paper.BatchTime(two), 5 * MICROSECOND);
    EXPECT_NEAR(2 * fused.BatchTime(one) - fused.BatchTime(two), 6 * MICROSECOND, 2);

    const Picoseconds preloaded = paper.BatchTime(one);
    one.preloaded = false;
    EXPECT_EQ(paper.BatchTime(one) - preloaded, 5006 * NANOSECOND) << "a request is 12 bytes";
}

/// A server that takes 10 us a batch, and when each request was answered, in microseconds.
class Batching : public testing::Test
{
  protected:
    void Play(const BatchLimits& limits, const std::vector<int>& arrivalsUs)
    {
        BatchServer<int> server(
            limits,
            [](auto&) { return 10 * MICROSECOND; },
            [this](auto& batch, Picoseconds) {
                m_answers.insert(m_answers.end(), batch.size(), NowPicoseconds() / MICROSECOND);
            });
        for (const int time : arrivalsUs)
        {
            Simulator::Schedule(MicroSeconds(time), &BatchServer<int>::Submit, &server, 0);
        }
        Simulator::Run();
        m_drops = server.GetDrops();
    }

    void TearDown() override
    {
        Simulator::Destroy();
    }

    std::vector<int64_t> m_answers;
    uint64_t m_drops = 0;
};

TEST_F(Batching, AFullBatchStartsAtOnceAndAPartFilledOneOnItsTimer)
{
    Play({3, 50 * MICROSECOND, 8}, {0, 1, 2, 5, 20, 200});
    EXPECT_EQ(m_answers, (std::vector<int64_t>{12, 12, 12, 65, 65, 260}));
}

TEST_F(Batching, ARequestThatWaitedOutItsTimerGoesWhenTheDeviceIsFree)
{
    Play({4, 2 * MICROSECOND, 8}, {0, 3});
    EXPECT_EQ(m_answers, (std::vector<int64_t>{12, 22}));
}

TEST_F(Batching, AFullQueueDrops)
{
    Play({1, 0, 2}, {0, 1, 2, 3, 4, 11});
    EXPECT_EQ(m_answers, (std::vector<int64_t>{10, 20, 30, 40}));
    EXPECT_EQ(m_drops, 2U);
}

} // namespace
} // namespace ns3::innet

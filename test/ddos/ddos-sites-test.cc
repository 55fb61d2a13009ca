// SPDX-License-Identifier: GPL-2.0-only

// The agents' sites against closed forms.

#include "ns3/agent-site.h"
#include "ns3/innet-clock.h"
#include "ns3/innet-error.h"
#include "ns3/innet-profile.h"
#include "ns3/innet-text.h"
#include "ns3/net-schedule.h"
#include "ns3/test-support.h"

#include <cmath>
#include <gmock/gmock.h>

namespace ns3::innet
{
namespace
{

AgentDesign
MakeBandit()
{
    AgentDesign design;
    design.space = {{0}, {1}, 2};
    design.gamma = 0;
    design.epsilon = 0.5;
    design.exploreActions = 300;
    return design;
}

/// Two flows share an agent. One is paid for action 0 and the other for action 1.
TEST(Sites, EachLearnsForFlowsThatShareIt)
{
    for (const Site where : {Site::NIC, Site::FPGA, Site::HOST, Site::VNF, Site::GPU})
    {
        AgentFactory factory({where});
        const auto agent = factory.Create(MakeBandit());
        std::vector<double> rewards = {0, 0};
        double late = 0;
        agent->SetActionCallback([&](uint32_t action, uint64_t tag) {
            rewards[tag % 2] = action == tag % 2 ? 1 : -1;
            late += tag >= 400 ? rewards[tag % 2] : 0;
        });
        for (int32_t i = 0; i < 500; ++i)
        {
            ScheduleAt(i * MILLISECOND,
                       [&, i] { agent->Ask({i % 2 * 0.9}, rewards[i % 2], i % 2, i); });
        }
        Simulator::Run();
        EXPECT_EQ(late, 100) << static_cast<int>(where);
        EXPECT_EQ(agent->GetDone(), 1000);
        EXPECT_EQ(GetInputError([&] { agent->Ask({1, 2}, 0); }), "a state needs 1 values, not 2");
        Simulator::Destroy();
    }
}

/// Action 1 pays @p scale and action 0 costs as much. @return its late share, or why the run failed
std::string
PlayAtScale(Site where, double scale)
{
    AgentDesign design = MakeBandit();
    design.gamma = 0.9;
    AgentFactory factory({where});
    const auto agent = factory.Create(design);
    double reward = 0;
    int late = 0;
    agent->SetActionCallback([&](uint32_t action, uint64_t tag) {
        reward = action == 1 ? scale : -scale;
        late += tag >= 400 && action == 1 ? 1 : 0;
    });
    for (int32_t i = 0; i < 500; ++i)
    {
        ScheduleAt(i * MILLISECOND, [&, i] { agent->Ask({0.5}, reward, 0, i); });
    }
    std::string outcome;
    try
    {
        Simulator::Run();
        agent->CheckRange();
        outcome = Concat(late, "%");
    }
    catch (const CheckError& error)
    {
        outcome = error.what();
    }
    Simulator::Destroy();
    return outcome;
}

TEST(Sites, RewardsOfAnyScaleGiveTheSamePolicyOrFailByTheRange)
{
    using testing::HasSubstr;
    for (const Site where : {Site::NIC, Site::FPGA, Site::HOST, Site::GPU})
    {
        const char* range = where == Site::FPGA ? "-512 to 512" : "-2048 to 2048";
        for (const double scale : {0.02, 1.0, 40.0})
        {
            EXPECT_EQ(PlayAtScale(where, scale), "100%") << scale;
        }
        // The first fits as a reward, but its values are ten times as large.
        for (const double scale : {400.0, 1e3, 1e6})
        {
            EXPECT_THAT(PlayAtScale(where, scale), HasSubstr(range)) << scale;
        }
        EXPECT_THAT(PlayAtScale(where, 1e-5), HasSubstr("round away"));
        EXPECT_THAT(PlayAtScale(where, NAN), HasSubstr("not a number"));
    }
}

TEST(Sites, EachRefusesBoundsBeyondItsNumbersInRealUnits)
{
    for (const Site where : {Site::NIC, Site::FPGA, Site::HOST, Site::VNF, Site::GPU})
    {
        AgentFactory factory({where});
        const auto create = [&](double min, double max) {
            AgentDesign design;
            design.space = {{0, min}, {1, max}, 2};
            return GetInputError([&] { factory.Create(design); });
        };
        EXPECT_THAT(create(0, 9000),
                    testing::StartsWith("dimension 1 of the agent's state runs from 0 to 9000"));
        EXPECT_THAT(create(-1200, 1200), testing::HasSubstr("from -1200 to 1200"));
        EXPECT_THAT(create(3, 3), testing::HasSubstr("from 3 to 3"));
        EXPECT_EQ(create(-500, 1500), "no error");
        EXPECT_EQ(create(-1500, 500), "no error");
        EXPECT_EQ(create(0, 1e-5), "no error");
        Simulator::Destroy();
    }
}

TEST(Sites, TheFirmwareIsSizedForTheDesign)
{
    AgentDesign wide;
    wide.space = {std::vector<double>(30, 0), std::vector<double>(30, 1), 11};
    AgentDesign deep;
    deep.space = {std::vector<double>(5, 0), std::vector<double>(5, 1), 2};
    deep.sets = {{0, 1, 2, 3, 4}, {0, 1, 2}};
    for (const Site where : {Site::NIC, Site::HOST, Site::GPU})
    {
        AgentFactory factory({where});
        // Eight tilings of six tiles: 8 sets of one dimension and 11 of two; one of 5 and one of 3.
        const auto agent = factory.Create(wide);
        EXPECT_EQ(agent->GetPolicy().size(), 11 * 8 * (8 * 6 + 11 * 36));
        EXPECT_EQ(factory.Create(deep)->GetPolicy().size(), 2 * 8 * (7776 + 216));
        agent->Ask(std::vector<double>(30, 0.5), 0);
        Simulator::Run();
        EXPECT_EQ(agent->GetActions(), 1);
        Simulator::Destroy();
    }
}

TEST(Design, ExploringEndsAfterTheActionsAskedFor)
{
    AgentDesign design = MakeBandit();
    for (const double epsilon : {0.001, 0.2, 1.0})
    {
        for (const uint32_t actions : {1, 100, 1600, 12'800, 110'000, 400'000, 1'000'000'000})
        {
            design.epsilon = epsilon;
            design.exploreActions = actions;
            const SarsaSettings sarsa = MakeTiledConfig(design).setup.sarsa;
            const double decays =
                std::ceil(static_cast<double>(sarsa.epsilon) / sarsa.epsilonDecay);
            EXPECT_NEAR(decays * sarsa.decayPeriod / actions, 1, 0.05)
                << epsilon << ", " << actions;
        }
    }
}

TEST(Design, ABiasTakesOneShareOfTheStep)
{
    AgentDesign design = MakeBandit();
    design.sets = {{}, {0}};
    design.alpha = 0.9;
    EXPECT_NEAR(AGENT_FORMAT.ToDouble(MakeTiledConfig(design).setup.sarsa.alpha), 0.1, 1e-5);
}

TEST(Sites, TheGpuWaitsForABatchOfAnyAgentsStates)
{
    const Document profile = LoadProfile("h100", "gpu");
    const double device = 2 * profile.At("copy_us").AsReal() + profile.At("launch_us").AsReal();
    for (const uint32_t batch : {2, 3})
    {
        AgentFactory factory({Site::GPU, "auto", batch, 300 * MICROSECOND, 20 * MICROSECOND});
        const auto first = factory.Create(MakeBandit());
        const auto second = factory.Create(MakeBandit());
        double answered = 0;
        first->SetActionCallback([&](uint32_t, uint64_t) {
            answered = ToMicroseconds(static_cast<double>(NowPicoseconds()));
        });
        first->Ask({0}, 0);
        ScheduleAt(100 * MICROSECOND, [&] { second->Ask({0}, 0); });
        Simulator::Run();
        EXPECT_NEAR(answered, (batch == 2 ? 100 : 300) + 2 * 20 + device, 1.5);
        Simulator::Destroy();
    }
}

TEST(Sites, AHostChargesForEachStateAndForEachTiling)
{
    // The profile has no noise, and PCIe takes no time to speak of.
    const TemporaryFolder folder;
    const std::string profile = folder.Write("host.toml", R"(format = 1
kind = "host"
clock_mhz = 1000
cores = 1
threads_per_core = 1
shared_core_slowdown = 1
time_slice = "10ms"
poll_time = "0us"
noise = { jitter = 0, interrupts_per_s = 0, interrupt_time = "0us" }
pcie = { latency = "0us", rate = "1000Gbps" }
vnf = { round_trip = "0us" }
cycles = { opal_infer = 100, opal_infer_fixed = 5000, opal_update = 0 }
)");
    AgentFactory factory({Site::HOST, profile});
    const auto agent = factory.Create(MakeBandit());
    double answered = 0;
    agent->SetActionCallback([&](uint32_t, uint64_t) {
        answered = ToMicroseconds(static_cast<double>(NowPicoseconds()));
    });
    agent->Ask({0}, 0);
    Simulator::Run();
    EXPECT_NEAR(answered, 5 + 8 * 0.1, 0.01);
    Simulator::Destroy();
}

} // namespace
} // namespace ns3::innet

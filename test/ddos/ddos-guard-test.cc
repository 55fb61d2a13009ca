// SPDX-License-Identifier: GPL-2.0-only

// The guard's program against plain counting, and the sites against closed forms.

#include "ns3/agent-site.h"
#include "ns3/ddos-guard.h"
#include "ns3/ddos-tree.h"
#include "ns3/innet-clock.h"
#include "ns3/innet-error.h"
#include "ns3/innet-profile.h"
#include "ns3/innet-text.h"
#include "ns3/net-headers.h"
#include "ns3/net-schedule.h"
#include "ns3/rl-random.h"
#include "ns3/test-support.h"

#include <cmath>
#include <gmock/gmock.h>
#include <set>

namespace ns3::innet
{
namespace
{

constexpr uint32_t VICTIM = 0x0a000001;
constexpr uint32_t SOURCE = 0x0a010001;

class Guard : public testing::Test
{
  protected:
    Guard()
    {
        m_engine.BindExtern(DDOS_DIGEST, [this](const pisa::ExternCall& call) {
            m_digests.emplace_back(call.args, call.args + DDOS_GOODPUT + 1);
        });
        m_engine.WriteRegister({DDOS_QUOTA, 0, 100});
        m_engine.SetDefault({DDOS_RULES, {}, DDOS_RULE_ACTION, {m_levels.first}});
    }

    ~Guard() override
    {
        Simulator::Destroy();
    }

    /// @return whether a frame of @p size bytes came out of the other side
    bool Pass(uint32_t from, uint32_t to, uint32_t size, Picoseconds now)
    {
        std::vector<uint8_t> bytes(size);
        WriteUdpHeaders(bytes.data(), {1, from, 9}, {2, to, 9}, size - UDP_PAYLOAD_OFFSET);
        const uint32_t port = from == VICTIM ? DDOS_VICTIM_SIDE : DDOS_SOURCE_SIDE;
        const auto out = m_engine.Process(bytes, port, now);
        return out.size() == 1 && out[0].port == 1 - port && out[0].bytes == bytes;
    }

    /// @return the share of the packets from @p source that get through
    double GetPassed(uint32_t source, Picoseconds now = 0)
    {
        constexpr int PACKETS = 4000;
        double passed = 0;
        for (int i = 0; i < PACKETS; ++i)
        {
            passed += Pass(source, VICTIM, 60, now) ? 1 : 0;
        }
        return passed / PACKETS;
    }

    void Report(uint32_t port, int32_t credit)
    {
        std::vector<uint8_t> bytes(UDP_PAYLOAD_OFFSET + DDOS_REPORT_BYTES);
        WriteUdpHeaders(bytes.data(),
                        {1, VICTIM + 7, 9},
                        {2, SOURCE, DDOS_REPORT_PORT},
                        DDOS_REPORT_BYTES);
        StoreBe32(&bytes[UDP_PAYLOAD_OFFSET], SOURCE);
        StoreBe32(&bytes[UDP_PAYLOAD_OFFSET + 4], credit);
        m_engine.Process(bytes, port, 0);
    }

    DdosLevels m_levels{DdosActions::GUARDED};
    pisa::Engine m_engine{MakeDdosProgram(m_levels, MILLISECOND)};
    std::vector<std::vector<uint64_t>> m_digests;
};

TEST_F(Guard, MeasuresEachSourceAsPlainCountingDoes)
{
    struct Window
    {
        uint64_t since, bytesIn, packetsIn, bytesOut;
    };

    std::map<uint32_t, Window> windows;
    RandomBits random(1);
    for (uint64_t us = 0; us < 50'000; us += random.Next() % 20)
    {
        const uint32_t source = SOURCE + random.Next() % 6;
        const uint32_t size = 60 + random.Next() % 1400;
        const auto now = static_cast<Picoseconds>(us) * MICROSECOND;
        const auto [entry, isNew] = windows.try_emplace(source, Window{us, 0, 0, 0});
        Window& window = entry->second;
        if (!isNew && random.Next() % 4 == 0)
        {
            ASSERT_TRUE(Pass(VICTIM, source, size, now));
            window.bytesOut += size;
            continue;
        }
        const size_t before = m_digests.size();
        Pass(source, VICTIM, size, now);
        window.bytesIn += isNew ? 0 : size;
        window.packetsIn += isNew ? 0 : 1;
        if (m_digests.size() > before)
        {
            const std::vector<uint64_t> expected =
                {source, 1, us - window.since, window.bytesIn, window.packetsIn, window.bytesOut};
            m_digests.back().resize(DDOS_LOAD);
            ASSERT_EQ(m_digests.back(), expected);
            window = {us, 0, 0, 0};
        }
    }
    EXPECT_EQ(m_digests.size(), 6 * 49) << "each source once in each step but the first";
}

TEST_F(Guard, KeepsToItsQuotaAndJudgesQuietSourcesAsOftenAsLoudOnes)
{
    m_engine.WriteRegister({DDOS_QUOTA, 0, 3});
    for (Picoseconds step = 0; step < 31; ++step)
    {
        const size_t before = m_digests.size();
        for (uint32_t i = 0; i < 8; ++i)
        {
            for (uint32_t copy = 0; copy < (i < 3 ? 20 : 1); ++copy)
            {
                Pass(SOURCE + i, VICTIM, 60, step * MILLISECOND + 10 * MICROSECOND);
            }
        }
        EXPECT_LE(m_digests.size() - before, 3);
    }
    std::map<uint64_t, int> counts;
    for (const auto& digest : m_digests)
    {
        ++counts[digest[DDOS_SOURCE]];
    }
    for (uint32_t i = 0; i < 8; ++i)
    {
        EXPECT_EQ(counts[SOURCE + i], 10) << "a round of 8 takes 3 steps";
    }
}

TEST_F(Guard, DropsTheShareOfItsLevelAndALocalActionOverrulesARule)
{
    EXPECT_NEAR(GetPassed(SOURCE), 0.95, 0.02);
    for (uint32_t level = 0; level < m_levels.drops.size(); ++level)
    {
        m_engine.SetEntry({DDOS_RULES, {SOURCE}, DDOS_RULE_ACTION, {level}});
        EXPECT_NEAR(GetPassed(SOURCE), 1 - m_levels.drops[level], 0.03);
    }
    m_engine.WriteRegister({DDOS_LOCAL, SOURCE % DDOS_SLOTS, MakeLocalAction(SOURCE, 0)});
    EXPECT_EQ(GetPassed(SOURCE), 1);
    EXPECT_NEAR(GetPassed(SOURCE + DDOS_SLOTS), 0.95, 0.02) << "another source in the same slot";
}

TEST_F(Guard, BelievesReportsOnlyFromTheVictimsSideAndKeepsThemOutOfTheState)
{
    Pass(SOURCE, VICTIM, 60, 0);
    Report(DDOS_VICTIM_SIDE, -700);
    Report(DDOS_VICTIM_SIDE, -50);
    Report(DDOS_SOURCE_SIDE, 9000);
    Pass(SOURCE, VICTIM, 60, 2 * MILLISECOND);
    ASSERT_EQ(m_digests.size(), 1);
    std::vector<uint64_t> fields = m_digests[0];
    EXPECT_EQ(static_cast<int32_t>(fields[DDOS_CREDIT]), -750);
    EXPECT_EQ(static_cast<int32_t>(fields[DDOS_VERDICT]), -50);
    const std::vector<double> state = MakeDdosState(fields.data(), 1'000'000);
    EXPECT_DOUBLE_EQ(state[0], 0.24) << "60 bytes in 2 ms";
    fields[DDOS_SOURCE] = fields[DDOS_CREDIT] = fields[DDOS_VERDICT] = fields[DDOS_GOODPUT] = 5;
    EXPECT_EQ(MakeDdosState(fields.data(), 1'000'000), state);
}

TEST_F(Guard, AnActionStaysInForceAsItMovesFromTheLocalTableToTheRules)
{
    DdosGuardSettings settings;
    settings.ruleDelay = 7 * MILLISECOND; // so that batches overlap
    AgentDesign design = MakeDdosDesign(settings);
    design.mode = AgentMode::RANDOM;
    AgentFactory factory({Site::FPGA});
    const auto agent = factory.Create(design);
    uint32_t level = m_levels.first;
    const DdosGuard guard(m_engine, *agent, settings, [&](const DdosDecision& decision) {
        level = decision.level;
    });
    for (Picoseconds now = 100 * MICROSECOND; now < 60 * MILLISECOND; now += MILLISECOND)
    {
        ScheduleAt(now, [&, now] { Pass(SOURCE, VICTIM, 60, now); });
        ScheduleAt(now + 800 * MICROSECOND, [&, now] {
            EXPECT_NEAR(GetPassed(SOURCE, now), 1 - m_levels.drops[level], 0.03) << now;
        });
    }
    Simulator::Stop(MilliSeconds(80));
    Simulator::Run();
    EXPECT_EQ(agent->GetActions(), 59);
    EXPECT_EQ(guard.GetRulesInstalled(), 12);
    EXPECT_EQ(m_engine.ReadRegister(DDOS_LOCAL, SOURCE % DDOS_SLOTS).Word(), 0);
    EXPECT_NEAR(GetPassed(SOURCE, 59'100 * MICROSECOND), 1 - m_levels.drops[level], 0.03);
}

TEST_F(Guard, AFarControllerKeepsItsQuotaAndIsAskedOnceAtATimeAboutASource)
{
    const DdosGuardSettings settings;
    AgentFactory factory({Site::GPU, "auto", 32, 100 * MICROSECOND, 1200 * MICROSECOND});
    const auto agent = factory.Create(MakeDdosDesign(settings));
    const DdosGuard guard(m_engine, *agent, settings, [](const DdosDecision&) {});
    for (Picoseconds now = 100 * MICROSECOND; now < 61 * MILLISECOND; now += MILLISECOND)
    {
        ScheduleAt(now, [&, now] { Pass(SOURCE, VICTIM, 60, now); });
    }
    Simulator::Stop(MilliSeconds(70));
    Simulator::Run();
    EXPECT_EQ(agent->GetActions(), 60 / 3) << "an answer takes between two and three steps";
    const Document gpu = LoadProfile("gt640", "gpu");
    const double batchUs = 2 * gpu.At("copy_us").AsReal() + 2 * gpu.At("launch_us").AsReal();
    EXPECT_NEAR(guard.GetQuota(), 1000 / batchUs, 3) << "less the kernels, and rounded down";
}

TEST(Tree, AnAttackerHasMoreAddressesThanAGuardHasRules)
{
    std::set<uint32_t> addresses;
    for (uint32_t turn = 0; turn < 2 * DDOS_SLOTS; ++turn)
    {
        const uint32_t address = DdosTree::Disguise(SOURCE, turn);
        ASSERT_TRUE(addresses.insert(address).second) << turn;
        ASSERT_EQ(DdosTree::GetGuardOf(address), 0) << turn;
    }
}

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
    const Document profile = LoadProfile("gt640", "gpu");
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
        EXPECT_NEAR(answered, (batch == 2 ? 100 : 300) + 2 * 20 + device, 2);
        Simulator::Destroy();
    }
}

} // namespace
} // namespace ns3::innet

// SPDX-License-Identifier: GPL-2.0-only

// The guard's program against plain counting, and its controller against closed forms.

#include "ns3/ddos-guard.h"
#include "ns3/ddos-tree.h"
#include "ns3/innet-clock.h"
#include "ns3/net-headers.h"
#include "ns3/net-schedule.h"
#include "ns3/rl-random.h"

#include <gtest/gtest.h>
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
            std::copy_n(call.args, DDOS_FIELDS, m_digests.emplace_back().begin());
        });
        m_engine.Load(MakeDdosEntries(m_levels));
        m_settings.actions = m_levels.kind;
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
        StoreBe16(&bytes[UDP_PAYLOAD_OFFSET + 8], credit < 0 ? 3 * DDOS_UNIT : 1);
        EXPECT_TRUE(m_engine.Process(bytes, port, 0).empty()) << "no report goes on";
    }

    DdosLevels m_levels{DdosActions::GUARDED};
    pisa::Engine m_engine{MakeDdosProgram()};
    DdosGuardSettings m_settings;
    std::vector<DdosDigest> m_digests;
};

TEST_F(Guard, MeasuresEachSourceAsPlainCountingDoes)
{
    std::map<uint32_t, DdosTrack> tracks;
    std::map<uint32_t, DdosWindow> expected;
    RandomBits random(1);
    for (uint64_t us = 0; us < 50'000; us += random.Next() % 20)
    {
        const uint32_t source = SOURCE + random.Next() % 6;
        const uint32_t size = 60 + random.Next() % 1400;
        const auto now = static_cast<Picoseconds>(us) * MICROSECOND;
        m_engine.WriteRegister({DDOS_ROUND, 0, us / 1000 + 1});
        DdosWindow& window = expected[source];
        if (random.Next() % 4 == 0)
        {
            ASSERT_TRUE(Pass(VICTIM, source, size, now));
            window.bytesOut += size;
            continue;
        }
        const size_t before = m_digests.size();
        ASSERT_TRUE(Pass(source, VICTIM, size, now));
        window.bytesIn += size;
        ++window.packetsIn;
        if (m_digests.size() == before)
        {
            continue;
        }
        ASSERT_EQ(m_digests.back()[DDOS_TIME], us * 1000);
        if (const auto [track, isNew] = tracks.try_emplace(source, m_digests.back(), now); !isNew)
        {
            track->second.Add(m_digests.back(), now, 0, 1);
            const DdosWindow& got = track->second.GetWindow();
            ASSERT_EQ(std::tie(got.bytesIn, got.packetsIn, got.bytesOut),
                      std::tie(window.bytesIn, window.packetsIn, window.bytesOut));
        }
        window = {};
    }
    EXPECT_EQ(m_digests.size(), 6 * 50) << "each source once in each round";
}

TEST_F(Guard, CountsOnlyForTheOwnerOfASlot)
{
    Pass(SOURCE, VICTIM, 100, 0);
    Pass(SOURCE + DDOS_SLOTS, VICTIM, 1000, 0);
    Pass(VICTIM, SOURCE + DDOS_SLOTS, 1000, 0);
    m_engine.WriteRegister({DDOS_ROUND, 0, 2});
    Pass(SOURCE, VICTIM, 100, 0);
    ASSERT_EQ(m_digests.size(), 2);
    EXPECT_EQ(m_digests[1][DDOS_BYTES_IN], 2 * 100);
    EXPECT_EQ(m_digests[1][DDOS_BYTES_OUT], 0);
}

TEST_F(Guard, KeepsToItsQuotaAndJudgesQuietSourcesAsOftenAsLoudOnes)
{
    // A decision takes 190 us here, so three fit.
    m_settings.deadline = 650 * MICROSECOND;
    AgentFactory factory({Site::HOST, "collector"});
    const auto agent = factory.Create(MakeDdosDesign(m_settings));
    std::map<uint32_t, int> bySource;
    std::map<Picoseconds, int> byStep;
    const DdosGuard guard(m_engine, agent.get(), m_settings, [&](const DdosDecision& decision) {
        if (decision.asked > 10 * MILLISECOND)
        {
            ++bySource[decision.source];
            EXPECT_LE(++byStep[decision.asked / MILLISECOND], 3);
        }
    });
    for (Picoseconds now = 10 * MICROSECOND; now < 40 * MILLISECOND; now += MILLISECOND)
    {
        ScheduleAt(now, [&, now] {
            for (uint32_t i = 0; i < 3 * 20 + 5; ++i)
            {
                Pass(SOURCE + (i < 60 ? i / 20 : i - 57), VICTIM, 60, now);
            }
        });
    }
    Simulator::Stop(MilliSeconds(41));
    Simulator::Run();
    for (uint32_t i = 0; i < 8; ++i)
    {
        EXPECT_EQ(bySource[SOURCE + i], 10) << "a round of 8 takes 3 steps";
    }
}

TEST_F(Guard, DropsTheShareOfItsLevelAndALocalActionOverrulesARule)
{
    EXPECT_EQ(GetPassed(SOURCE), 1) << "with no controller";
    const DdosGuard guard(m_engine, nullptr, m_settings, {});
    m_engine.WriteRegister({DDOS_ROUND, 0, 0});
    EXPECT_NEAR(GetPassed(SOURCE), 0.95, 0.02);
    for (uint32_t level = 0; level < m_levels.drops.size(); ++level)
    {
        m_engine.SetEntry({DDOS_RULES, {SOURCE}, DDOS_RULE_ACTION, {level}});
        EXPECT_NEAR(GetPassed(SOURCE), 1 - m_levels.drops[level], 0.03);
    }
    EXPECT_EQ(GetPassed(SOURCE), 0);
    m_engine.WriteRegister({DDOS_LOCAL, SOURCE % DDOS_SLOTS, MakeLocalAction(SOURCE, 0)});
    EXPECT_EQ(GetPassed(SOURCE), 1);
    EXPECT_NEAR(GetPassed(SOURCE + DDOS_SLOTS), 0.95, 0.02) << "another source in the same slot";
}

TEST_F(Guard, BelievesReportsOnlyFromTheVictimsSideAndKeepsLabelsFromStateAndReward)
{
    Pass(SOURCE, VICTIM, 60, 0);
    Report(DDOS_VICTIM_SIDE, -700);
    Report(DDOS_VICTIM_SIDE, -50);
    Report(DDOS_SOURCE_SIDE, 9000);
    m_digests.pop_back(); // its sender is a source like any other
    m_engine.WriteRegister({DDOS_ROUND, 0, 2});
    Pass(SOURCE, VICTIM, 60, 2 * MILLISECOND);
    ASSERT_EQ(m_digests.size(), 2);
    DdosDigest relabelled = m_digests[1];
    relabelled[DDOS_CREDIT] = 5;
    relabelled[DDOS_STATUS] += 5;
    DdosTask task;
    task.share = 1'000'000;
    DdosTrack track(m_digests[0], 0);
    DdosTrack other = track;
    track.Add(m_digests[1], 2 * MILLISECOND, 0, task.share);
    other.Add(relabelled, 2 * MILLISECOND, 0, task.share);
    EXPECT_EQ(track.GetWindow().credit, -750);
    EXPECT_EQ(track.GetWindow().load, 3);
    const DdosShedder shedder(8);
    EXPECT_DOUBLE_EQ(MakeDdosState(task, track, shedder)[0], 0.24) << "60 bytes in 2 ms";
    EXPECT_EQ(MakeDdosState(task, track, shedder), MakeDdosState(task, other, shedder));
    for (uint32_t rank = 0; rank < DDOS_RANKS; ++rank)
    {
        EXPECT_EQ(GetDdosReward(task, {0, rank}, track, shedder, -750),
                  GetDdosReward(task, {0, rank}, other, shedder, 5));
    }
}

TEST_F(Guard, AnActionStaysInForceAsItMovesFromTheLocalTableToTheRules)
{
    DdosGuardSettings& settings = m_settings;
    settings.ruleDelay = 7 * MILLISECOND; // so that batches overlap
    AgentDesign design = MakeDdosDesign(settings);
    design.mode = AgentMode::RANDOM;
    AgentFactory factory({Site::FPGA});
    const auto agent = factory.Create(design);
    uint32_t level = m_levels.first;
    const DdosGuard guard(m_engine, agent.get(), settings, [&](const DdosDecision& decision) {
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

TEST_F(Guard, NoPolicyCanTrustASourceThatHasNotYielded)
{
    m_settings.actions = DdosActions::RANKED;
    AgentDesign design = MakeDdosDesign(m_settings);
    design.mode = AgentMode::RANDOM;
    AgentFactory factory({Site::FPGA});
    const auto agent = factory.Create(design);
    std::set<uint32_t> ranks;
    const DdosGuard guard(m_engine, agent.get(), m_settings, [&](const DdosDecision& decision) {
        ranks.insert(decision.level);
    });
    for (Picoseconds now = 100 * MICROSECOND; now < 40 * MILLISECOND; now += MILLISECOND)
    {
        ScheduleAt(now, [&, now] { Pass(SOURCE, VICTIM, 60, now); });
    }
    Simulator::Stop(MilliSeconds(40));
    Simulator::Run();
    EXPECT_EQ(ranks, (std::set<uint32_t>{DDOS_ORDINARY, DDOS_UNPROVEN, DDOS_SUSPECT}));
}

TEST_F(Guard, ASuspectThatFallsSilentComesBackAsUnproven)
{
    m_settings.actions = DdosActions::RANKED;
    m_settings.ruleDelay = 8 * MILLISECOND; // its rule arrives while it is silent
    std::vector<uint32_t> ranks;
    const DdosGuard guard(m_engine, nullptr, m_settings, [&](const DdosDecision& decision) {
        ranks.push_back(decision.level);
    });
    for (Picoseconds now = 100 * MICROSECOND; now < 4 * MILLISECOND; now += MILLISECOND)
    {
        ScheduleAt(now, [&, now] { Pass(SOURCE, VICTIM, 1500, now); });
    }
    Simulator::Stop(MilliSeconds(20));
    Simulator::Run();
    EXPECT_EQ(ranks, std::vector<uint32_t>(3, DDOS_SUSPECT));
    EXPECT_EQ(guard.GetRulesInstalled(), 1);
    m_engine.WriteRegister({DDOS_ROUND, 0, 0});
    m_engine.WriteRegister({DDOS_CHANCES, DDOS_UNPROVEN, DDOS_CERTAIN / 2});
    m_engine.WriteRegister({DDOS_CHANCES, DDOS_SUSPECT, DDOS_CERTAIN});
    EXPECT_NEAR(GetPassed(SOURCE, 20 * MILLISECOND), 0.5, 0.03);
}

TEST_F(Guard, AFarControllerKeepsItsQuotaAndIsAskedOnceAtATimeAboutASource)
{
    const DdosGuardSettings& settings = m_settings;
    AgentFactory factory({Site::GPU, "auto", 32, 100 * MICROSECOND, 1200 * MICROSECOND});
    const auto agent = factory.Create(MakeDdosDesign(settings));
    const DdosGuard guard(m_engine, agent.get(), settings, [](const DdosDecision&) {});
    for (Picoseconds now = 100 * MICROSECOND; now < 61 * MILLISECOND; now += MILLISECOND)
    {
        ScheduleAt(now, [&, now] { Pass(SOURCE, VICTIM, 60, now); });
    }
    Simulator::Stop(MilliSeconds(70));
    Simulator::Run();
    EXPECT_EQ(agent->GetActions(), 60 / 3) << "an answer takes between two and three steps";
    EXPECT_NEAR(guard.GetQuota(), 1000 / (2 * 6 + 3 + 1.1), 2) << "two copies, a launch, a state";
}

/// @return a source after a window of a millisecond at each of @p shares, of 8 Mb/s
DdosTrack
MakeTrack(uint32_t source, const std::vector<double>& shares, double dropChance = 0)
{
    DdosDigest digest{source};
    digest[DDOS_BYTES_IN] = UINT32_MAX - 500; // so that it wraps
    DdosTrack track(digest, 0);
    for (const double rate : shares)
    {
        digest[DDOS_BYTES_IN] += static_cast<uint32_t>(1000 * rate);
        digest[DDOS_BYTES_IN] &= UINT32_MAX;
        ++digest[DDOS_PACKETS_IN];
        const auto now = static_cast<Picoseconds>(track.CountWindows() + 1) * MILLISECOND;
        track.Add(digest, now, dropChance, 8'000'000);
    }
    return track;
}

TEST(Track, ASourceYieldsOnlyIfItSlowsDownAfterLosses)
{
    EXPECT_TRUE(MakeTrack(SOURCE, {2, 2, 0.25}, 0.5).GetConduct().Yields());
    EXPECT_DOUBLE_EQ(MakeTrack(SOURCE, {2, 2, 0.25}, 0.5).GetConduct().rate, 2);
    EXPECT_FALSE(MakeTrack(SOURCE, {2, 2, 0.25}, 0).GetConduct().Yields());
    EXPECT_FALSE(MakeTrack(SOURCE, {2, 2, 1.5}, 0.5).GetConduct().Yields());
    std::vector<double> feint(20, 2);
    feint[1] = 0.25;
    EXPECT_FALSE(MakeTrack(SOURCE, feint, 0.5).GetConduct().Yields());
}

TEST(Track, ALightSourceHasNoLookUntilSomeOfItsPacketsHaveGotThrough)
{
    const std::vector<double> light(10, 1);
    EXPECT_EQ(MakeTrack(SOURCE, light, 1).GetConduct().GetLook(), DdosConduct::LOOKS);
    EXPECT_LT(MakeTrack(SOURCE, light, 0.5).GetConduct().GetLook(), DdosConduct::LOOKS);
    EXPECT_LT(MakeTrack(SOURCE, {4}, 1).GetConduct().GetLook(), DdosConduct::LOOKS);
}

TEST(Reward, ARankThatSuitedTheSourceWhenGivenCostsNothing)
{
    const DdosTrack track = MakeTrack(SOURCE, {1, 1, 1});
    const auto pay = [&track](uint32_t rank, DdosRank due) {
        return GetDdosReward({},
                             {0, rank, track.GetConduct().GetLook(), due},
                             track,
                             DdosShedder(8),
                             0);
    };
    EXPECT_EQ(pay(DDOS_SUSPECT, DDOS_SUSPECT), 0) << "though the crowd has gone";
    EXPECT_EQ(pay(DDOS_UNPROVEN, DDOS_SUSPECT), -1);
    EXPECT_EQ(pay(DDOS_ORDINARY, DDOS_SUSPECT), 0) << "the next window bears it out";
    EXPECT_EQ(pay(DDOS_SUSPECT, DDOS_ORDINARY), -1);
}

TEST(Shedder, BlamesTheLookThatHasGrownAndNotTheLargest)
{
    DdosShedder shedder(8);
    const DdosTrack user = MakeTrack(SOURCE, {7, 7, 7});
    const DdosTrack attacker = MakeTrack(SOURCE + 1, {2, 2, 2});
    shedder.Hear(user, DDOS_ORDINARY, 0);
    shedder.SetLoad(0.9);
    for (int step = 0; step < 10; ++step)
    {
        shedder.EndStep();
    }
    shedder.Hear(attacker, DDOS_ORDINARY, 0);
    EXPECT_FALSE(shedder.IsCrowd(attacker.GetConduct().GetLook())) << "before any overload";
    shedder.SetLoad(1.125);
    for (int step = 0; step < 100; ++step)
    {
        shedder.EndStep();
        ASSERT_TRUE(shedder.IsCrowd(attacker.GetConduct().GetLook())) << step;
        ASSERT_FALSE(shedder.IsCrowd(user.GetConduct().GetLook())) << step;
    }
}

/// @return the shedder of a guard with 8 shares that saw @p user in the calm, and is now overloaded
DdosShedder
MakeAlerted(const DdosTrack& user)
{
    DdosShedder shedder(8);
    shedder.Hear(user, DDOS_ORDINARY, 0);
    for (int step = 0; step < 50; ++step)
    {
        shedder.EndStep();
    }
    shedder.SetLoad(2);
    return shedder;
}

TEST(Shedder, BlamesALesserAttackBesideAGreaterOneOnceItLeavesNoRoom)
{
    const DdosTrack user = MakeTrack(SOURCE, {3, 3, 3});
    const DdosTrack lesser = MakeTrack(SOURCE + 1, {2, 2, 2});
    DdosShedder shedder = MakeAlerted(user);
    DdosDigest digest{SOURCE + 2};
    DdosTrack greater(digest, 0);
    digest[DDOS_BYTES_IN] = 30'000;
    digest[DDOS_PACKETS_IN] = 300;
    greater.Add(digest, MILLISECOND, 0, 8'000'000);
    shedder.Hear(greater, DDOS_SUSPECT, 0);
    shedder.Hear(lesser, DDOS_ORDINARY, 0);
    EXPECT_FALSE(shedder.IsCrowd(lesser.GetConduct().GetLook())) << "3 + 2 shares fit in 6.8";
    shedder.Hear(MakeTrack(SOURCE + 3, {2, 2, 2}), DDOS_ORDINARY, 0);
    EXPECT_TRUE(shedder.IsCrowd(lesser.GetConduct().GetLook()));
    EXPECT_TRUE(shedder.IsCrowd(greater.GetConduct().GetLook()));
    EXPECT_FALSE(shedder.IsCrowd(user.GetConduct().GetLook()));
}

TEST(Shedder, OrdinarySourcesKeepWhatWasUsualThoughItExceedsTheBudget)
{
    DdosShedder shedder = MakeAlerted(MakeTrack(SOURCE, {9, 9, 9}));
    shedder.Hear(MakeTrack(SOURCE + 1, {3}), DDOS_SUSPECT, 0);
    EXPECT_NEAR(shedder.GetChance(DDOS_ORDINARY), 0, 1e-3);
    EXPECT_EQ(shedder.GetChance(DDOS_SUSPECT), 1);
    shedder.Move(SOURCE + 1, DDOS_ORDINARY);
    EXPECT_NEAR(shedder.GetChance(DDOS_ORDINARY), 3.0 / 12, 1e-3);
}

TEST(Shedder, AnAttackThatBeginsBeforeItsReportIsNotUsual)
{
    DdosShedder shedder(8);
    for (uint32_t i = 0; i < 100; ++i)
    {
        shedder.Hear(MakeTrack(SOURCE + i, {}), DDOS_ORDINARY, 0);
    }
    shedder.EndStep();
    shedder.SetLoad(2);
    EXPECT_NEAR(shedder.GetChance(DDOS_ORDINARY), 1 - 0.85 * 8 / 100, 1e-3);
}

TEST(Shedder, LetsItsBudgetThroughInTheOrderOfTheRanksAndOnlyUnderOverload)
{
    RandomBits random(2);
    for (int trial = 0; trial < 200; ++trial)
    {
        DdosShedder shedder(8);
        std::array<double, DDOS_RANKS> demand{};
        for (uint32_t i = 0; i < 6; ++i)
        {
            const double shares = 1 + random.Next() % 4;
            const uint32_t rank = random.Next() % DDOS_RANKS;
            shedder.Hear(MakeTrack(SOURCE + i, {shares}), DDOS_UNPROVEN, 0);
            shedder.Move(SOURCE + i, rank);
            demand[rank] += shares;
        }
        shedder.SetLoad(1);
        ASSERT_EQ(shedder.GetChance(DDOS_SUSPECT), 0);
        shedder.SetLoad(2);
        double passed = 0;
        double offered = 0;
        for (uint32_t rank = 0; rank < DDOS_RANKS; ++rank)
        {
            ASSERT_TRUE(passed == offered || shedder.GetChance(rank) == 1);
            passed += demand[rank] * (1 - shedder.GetChance(rank));
            offered += demand[rank];
        }
        ASSERT_NEAR(passed, std::max(std::min(offered, 0.85 * 8), demand[DDOS_TRUSTED]), 0.01);
    }
}

TEST(Schedule, GivesTheBurstsThatSteppingThroughTimeFinds)
{
    const DdosSchedule schedule{ParseDdosKinds("pulsed+mimic+pulsed"), 10, 25, 4};
    Picoseconds nextSent = 0;
    for (Picoseconds now = 300; now >= 0; --now)
    {
        const bool mimics = (now - 10) / 25 % 3 == 1;
        const bool sends = now >= 10 && (mimics || (now - 10) % 25 / 4 % 2 == 0);
        nextSent = sends ? now : nextSent;
        const DdosBurst burst = schedule.GetBurst(now);
        ASSERT_TRUE(now > 250 || std::max(burst.start, now) == nextSent) << now;
        ASSERT_LT(now, burst.end);
        ASSERT_TRUE(!sends || (burst.kind == DdosAttack::MIMIC) == mimics) << now;
    }
}

TEST(Tree, AttackersHaveMoreAddressesThanAGuardHasRulesAndNoneInAHostsSlot)
{
    std::set<uint32_t> addresses;
    for (uint32_t number = 0; number < 8 * DDOS_SLOTS; ++number)
    {
        const uint32_t address = DdosTree::Disguise(3, number);
        ASSERT_TRUE(addresses.insert(address).second) << number;
        ASSERT_EQ(DdosTree::GetGuardOf(address), 3) << number;
        ASSERT_GE(address % DDOS_SLOTS, 256) << number;
    }
}

} // namespace
} // namespace ns3::innet

// SPDX-License-Identifier: GPL-2.0-only

// What docs/scenarios/ddos.md and docs/scenarios/agents.md say of the scenario and of
// scratch/queue-agent.cc.

#include "ns3/innet-profile.h"
#include "ns3/innet-text.h"
#include "ns3/test-support.h"

#include <gtest/gtest.h>

namespace ns3::innet
{
namespace
{

/// A small and short run, unless @p flags say otherwise.
class DdosRun : public ScenarioRun
{
  public:
    explicit DdosRun(const std::string& flags)
        : ScenarioRun("ddos", SplitWords("--agents=2 --duration=200ms " + flags))
    {
    }

    double GetGoodput() const
    {
        return GetMetric("goodput_fraction");
    }
};

TEST(Ddos, WithoutDefenceUdpUsersGetTheirShareOfTheLink)
{
    EXPECT_NEAR(DdosRun("--policy=none --attack-load=0.1").GetGoodput(), 1, 0.005);
    // What arrives fills the link: 0.6 g + 3 a = 1, for goodput g and attack delivered a.
    const DdosRun run("--policy=none --tcp=0");
    EXPECT_NEAR(0.6 * run.GetGoodput() + 3 * run.GetMetric("attack_delivered_fraction"), 1, 0.02);
    EXPECT_DOUBLE_EQ(run.GetMetric("time_to_mitigate_ms"), 190);
}

TEST(Ddos, LearningWithoutLabelsKeepsTheUsersOnTenSeeds)
{
    for (int seed = 1; seed <= 10; ++seed)
    {
        const std::string flags = Concat("--agents=1 --duration=120ms --RngRun=", seed);
        EXPECT_GT(DdosRun(flags).GetGoodput(), 0.85) << seed;
        EXPECT_LT(DdosRun(flags + " --policy=none").GetGoodput(), 0.4) << seed;
    }
}

TEST(Ddos, NoSiteDoesHarmAndNorDoRandomRanks)
{
    for (const char* attack : {"--attack=pulsed",
                               "--attack=mimic",
                               "--attack=shifting --shift=15ms",
                               "--attackers=0.83",
                               "--attackers=0"})
    {
        const std::string flags = Concat("--agents=1 --duration=80ms ", attack);
        const double none = DdosRun(flags + " --policy=none").GetGoodput();
        for (const char* defence : {" --site=nic",
                                    " --site=fpga",
                                    " --site=vnf",
                                    " --site=gpu",
                                    " --site=gpu --control-delay=10ms",
                                    " --site=fpga --policy=random",
                                    " --policy=rule"})
        {
            EXPECT_GT(DdosRun(flags + defence).GetGoodput(), none - 0.02) << attack << defence;
        }
    }
}

TEST(Ddos, ASmallAttackOnABusyLinkIsBlamedAndNotTheUsers)
{
    const DdosRun run("--load=0.9 --attack-load=0.3 --tcp=0 --one-way=1 --duration=100ms");
    EXPECT_GT(run.GetGoodput(), 1 / 1.2 + 0.05) << "no defence keeps 1 / 1.2";
}

TEST(Ddos, WhereNobodyCanBeSparedTheLinkStaysFull)
{
    for (const auto& [loads, harm] : {std::pair{"", 0.01}, {"--load=0.9 --attack-load=0.4", 0.02}})
    {
        const std::string flags =
            Concat("--attack=mimic --tcp=0 --one-way=0 --duration=100ms ", loads);
        EXPECT_GT(DdosRun(flags).GetGoodput(),
                  DdosRun(flags + " --policy=none").GetGoodput() - harm)
            << loads;
    }
}

TEST(Ddos, WithNoAttackAGuardDropsOnlyTheReports)
{
    const DdosRun run("--attackers=0 --session=0 --duration=50ms --policy=random --site=fpga");
    EXPECT_EQ(run.GetMetric("switch_drops_ingress"), 2 * 50);
    EXPECT_GT(run.GetGoodput(), 0.99);
}

TEST(Ddos, AMimicCannotBeToldFromTheUsersThatItCopies)
{
    // All users are of its kind, and change their addresses as often, so they share its fate.
    for (const char* flags : {"--one-way=0 --kinds=mimic", "--one-way=1 --kinds=mimic-one-way"})
    {
        const DdosRun run(Concat("--attack=shifting --tcp=0 --renew=10ms --site=fpga ", flags));
        EXPECT_NEAR(run.GetGoodput(), run.GetMetric("attack_delivered_fraction"), 0.04) << flags;
    }
}

TEST(Ddos, TheLearnerFollowsAShiftThatAFixedRuleCannot)
{
    const std::string flags = "--attack=shifting --kinds=mimic+mimic-one-way --tcp=0 --shift=95ms ";
    const double learned = DdosRun(flags + "--site=fpga").GetGoodput();
    for (const char* rule : {"--rule-return=true", "--rule-return=false"})
    {
        EXPECT_GT(learned, DdosRun(flags + "--policy=rule " + rule).GetGoodput() + 0.1) << rule;
    }
}

/// The figures are those of 0.1.0's defence, whose users of UDP kept their addresses and got no
/// answers.
TEST(Ddos, APolicyOfTheFirstReleaseActsAsItDid)
{
    for (const auto& [flags, file, goodput] :
         {std::tuple{"--site=nic", "tiles.json", 0.9495}, {"--site=fpga", "table.json", 0.9509}})
    {
        const DdosRun run(
            Concat(flags,
                   " --agents=1 --one-way=1 --session=0 --attack=pulsed --policy=frozen",
                   " --policy-file=",
                   GetSourcePath(Concat("test/ddos/policies-0.1.0/", file))));
        EXPECT_EQ(run.GetSummary().At("parameters").At("actions").AsText(), "guarded");
        EXPECT_NEAR(run.GetGoodput(), goodput, 0.02) << flags;
    }
}

TEST(Ddos, APolicyLearnedOnFloodsStopsAMimic)
{
    const DdosRun trained("--attack=pulsed --duration=60ms");
    const std::string mimic = "--attack=mimic --duration=80ms";
    const DdosRun frozen(mimic +
                         " --policy=frozen --policy-file=" + trained.GetPath("policy.json"));
    EXPECT_GT(frozen.GetGoodput(), DdosRun(mimic).GetGoodput() - 0.03);
}

TEST(Ddos, ASavedPolicyWorksFrozenOnNewSeeds)
{
    for (const std::string site : {"--site=nic", "--site=fpga"})
    {
        const DdosRun trained(site);
        const std::string frozen =
            " --policy=frozen --policy-file=" + trained.GetPath("policy.json");
        for (const char* seed : {" --RngRun=11", " --RngRun=12"})
        {
            const DdosRun run(Concat(site, frozen, seed));
            EXPECT_GT(run.GetGoodput(), trained.GetGoodput() - 0.02) << site << seed;
            EXPECT_EQ(ReadJsonFile(run.GetPath("policy.json")),
                      ReadJsonFile(trained.GetPath("policy.json")));
        }
    }
}

/// With a deadline this short, an agent gets one state a step.
const std::string UNLOADED = "--agents=1 --duration=60ms --deadline=1us --policy=random ";

TEST(Ddos, UnloadedDecisionsTakeAsLongAsInTheOpalScenario)
{
    for (const std::string site : {"--site=nic", "--site=host", "--site=vnf"})
    {
        const DdosRun run(UNLOADED + site);
        const ScenarioRun own("opal",
                              {site,
                               site == "--site=nic" ? "--profile=nfp-6480" : "--profile=xeon",
                               "--setup=" + run.GetPath("setup.json"),
                               "--tiling=" + run.GetPath("tiling.json"),
                               "--requests=100"});
        EXPECT_NEAR(run.GetMetric("decision_p50_us") / own.GetMetric("end_to_end_p50_us"), 1, 0.05);
    }
}

TEST(Ddos, AnAgentFillsTheIslandOfASmallerNic)
{
    const std::string text = ReplaceFirst(ReadProfileText("nfp-6480"), "[4, 4]", "[1]");
    const TemporaryFolder folder;
    const std::string profile = "--profile=" + folder.Write("small.toml", text);
    const DdosRun run(UNLOADED + profile);
    const ScenarioRun own("opal",
                          {profile,
                           "--workers=7",
                           "--setup=" + run.GetPath("setup.json"),
                           "--tiling=" + run.GetPath("tiling.json"),
                           "--requests=100"});
    EXPECT_NEAR(run.GetMetric("decision_p50_us") / own.GetMetric("end_to_end_p50_us"), 1, 0.05);
}

TEST(Ddos, UnloadedDecisionsOnTheGpuTakeAsLongAsInTheControllerScenario)
{
    const DdosRun run(UNLOADED + "--site=gpu --profile=gt640 --batch=1 --control-delay=0");
    const ScenarioRun own(
        "controller",
        SplitWords("--ports=4 --kernels=fused --batch=1 --arrival-rate=1000 --flows=50"));
    EXPECT_NEAR(run.GetMetric("decision_p50_us") / own.GetMetric("latency_p50_us"), 1, 0.05);
}

TEST(Ddos, UnloadedDecisionsOnTheFpgaTakeTheMacAndSevenCycles)
{
    // Each way 100 ns and two beats; three cycles to decide, and half a cycle to meet the clock.
    const ScenarioRun own("qtaccel", {"--samples=100"});
    const double cycleUs =
        own.GetMetric("samples_per_cycle") / own.GetMetric("samples_per_s") * 1e6;
    const double expected = 0.2 + 7.5 * cycleUs;
    EXPECT_NEAR(DdosRun(UNLOADED + "--site=fpga").GetMetric("decision_p50_us") / expected, 1, 0.05);
}

TEST(Ddos, ASlowSiteMakesTheDecisionsThatFitItsDeadline)
{
    // 40 tilings take 16,800 + 2,900 cycles each at 4.2 GHz: 188 us, so five fit a step.
    const DdosRun run("--site=host --profile=collector --actions=guarded --agents=1 "
                      "--sources=20 --duration=100ms");
    EXPECT_EQ(run.GetMetric("decisions_per_deadline"), 5);
    EXPECT_LE(run.GetMetric("decisions"), 500);
    EXPECT_GT(run.GetMetric("decisions"), 380);
    EXPECT_LT(run.GetMetric("decision_p99_us"), 1100);
    EXPECT_EQ(run.GetMetric("agent_drops"), 0);
}

TEST(Ddos, WithoutTheLocalTableADecisionWaitsForItsBatch)
{
    // Only the last decision of a period's five steps becomes a rule.
    const DdosRun run("--site=fpga --local-table=false --duration=60ms");
    EXPECT_GT(run.GetMetric("age_p50_us"), 1100);
    EXPECT_LT(run.GetMetric("age_p50_us"), 2100);
    EXPECT_EQ(run.GetMetric("decisions"), run.GetMetric("rules_installed"));
}

TEST(Ddos, AFleetsFollowersGetTheLearnersPolicy)
{
    const DdosRun run("--agents=4 --sources=4 --fleet=2 --duration=210ms");
    EXPECT_EQ(run.GetMetric("fleet_sums"), 8);
    EXPECT_EQ(run.GetMetric("wrong_fleet_elements"), 0);
    // 1,944 weights, at 363 a packet, to two followers.
    EXPECT_EQ(run.GetMetric("fleet_policy_packets"), 8 * 2 * 6);
    const Document policies = ReadJsonFile(run.GetPath("policy.json")).At("policies");
    EXPECT_EQ(policies.At(2), policies.At(3));
    EXPECT_GT(run.GetMetric("late_goodput_fraction"), 0.85);
}

TEST(Ddos, AFleetAddsTheMeanOfItsLearnersChanges)
{
    // A run that ends just before the first sum shows what goes into it, and one just after, the
    // result.
    const std::string flags = "--agents=3 --fleet=2 --sync-period=30.001ms --duration=";
    const Document before = ReadJsonFile(DdosRun(flags + "30ms").GetPath("policy.json"));
    const Document after = ReadJsonFile(DdosRun(flags + "40ms").GetPath("policy.json"));
    const auto& first = before.At("policies").At(0).GetItems();
    int changed = 0;
    for (size_t i = 0; i < first.size(); ++i)
    {
        const int64_t mean =
            (first[i].AsInteger() + before.At("policies").At(1).At(i).AsInteger()) / 2;
        ASSERT_EQ(after.At("policies").At(2).At(i).AsInteger(), mean) << i;
        changed += mean != 0 ? 1 : 0;
    }
    EXPECT_GT(changed, 20);
}

TEST(Ddos, TheSummaryNamesTheProfileUsed)
{
    for (const auto& [site, profile] :
         {std::pair{"nic", "nfp-6480"}, {"fpga", "xcvu13p"}, {"vnf", "xeon"}, {"gpu", "h100"}})
    {
        const DdosRun run(Concat("--duration=20ms --site=", site));
        EXPECT_EQ(run.GetSummary().At("parameters").At("profile").AsText(), profile);
    }
}

TEST(Ddos, WhatWasNotMeasuredIsAbsent)
{
    for (const auto& [flags, metric] : {std::pair{"--fleet=1", "fleet_sum_p50_us"},
                                        {"--policy=none", "decisions_per_deadline"},
                                        {"--site=gpu --control-delay=1s", "decisions_per_deadline"},
                                        {"--attackers=0", "time_to_mitigate_ms"}})
    {
        const DdosRun run(Concat("--duration=20ms ", flags));
        EXPECT_FALSE(run.GetSummary().At("metrics").Has(metric)) << flags;
    }
}

TEST(Ddos, BadInputIsRefusedByName)
{
    const TemporaryFolder folder;
    const std::string path = folder.GetPath("policy.json");
    WriteFileAtomically(path, "{\"format\": 1, \"kind\": \"tiles\",\n\"policies\": [[1, 2]]}");
    const std::vector<std::pair<std::string, std::string>> cases = {
        {"--policy=frozen", "--policy-file"},
        {"--policy-file=" + path, "policy.json:2"},
        {"--site=fpga --policy-file=" + path, "policy.json:1"},
        {"--site=gpu --profile=collector", "--profile"},
        {"--fleet=3", "--fleet"},
        {"--fleet=1 --site=host", "--fleet"},
        {"--attackers=1", "--attackers"},
        {"--deadline=2ms", "--deadline"},
        {"--delay=1ms", "--delay"},
        {"--duration=5ms", "--duration"},
        {"--kinds=steady+shifting", "--kinds"},
        {"--kinds=", "--kinds"},
        {"--attack=shifting --shift=100us", "--shift"},
        {"--policy=rule --actions=guarded", "--actions"},
        {"--attack=pulsed --pulse=100us", "--pulse"}};
    for (const auto& [flags, name] : cases)
    {
        const DdosRun run(flags);
        EXPECT_EQ(run.GetResult().status, 2) << flags;
        EXPECT_NE(run.GetResult().err.find(name), std::string::npos) << run.GetResult().err;
    }
}

TEST(Ddos, ADefenceThatDoesNothingSaysSo)
{
    for (const auto& [flags, notice] : {std::pair{"--site=gpu --control-delay=1s", "no decision"},
                                        std::pair{"--policy=none --site=host", "--site"},
                                        std::pair{"--policy=none --actions=instant", "--actions"}})
    {
        const DdosRun run(Concat("--duration=20ms ", flags));
        EXPECT_NE(run.GetResult().err.find(notice), std::string::npos) << flags;
    }
}

TEST(Ddos, APolicyWhoseSumsWrapFailsTheRun)
{
    const Document stored = ReadJsonFile(DdosRun("--duration=20ms").GetPath("policy.json"));
    const std::vector<std::string> weights(stored.At("policies").At(0).GetItems().size(),
                                           "400000000");
    const TemporaryFolder folder;
    const std::string path = folder.Write(
        "policy.json",
        Concat(R"({"format": 1, "kind": "tiles", "policies": [[)", Join(weights, ","), "]]}"));
    const DdosRun run("--duration=20ms --policy=frozen --policy-file=" + path);
    EXPECT_EQ(run.GetResult().status, 1);
    EXPECT_NE(run.GetResult().err.find("-2048 to 2048"), std::string::npos) << run.GetResult().err;
}

TEST(QueueAgent, LearningBeatsTailDropAndRandomActions)
{
    const auto reward = [](const char* policy) {
        return ScenarioRun("scratch-queue-agent", {policy}).GetMetric("late_mean_reward");
    };
    const double learned = reward("--policy=learn");
    EXPECT_GT(learned, reward("--policy=none") + 0.25);
    EXPECT_GT(learned, reward("--policy=random") + 0.25);
}

} // namespace
} // namespace ns3::innet

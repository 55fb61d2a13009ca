// SPDX-License-Identifier: GPL-2.0-only

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"
#include "ns3/opal-files.h"
#include "ns3/opal-model.h"
#include "ns3/opal-presets.h"
#include "ns3/rl-frame.h"
#include "ns3/test-support.h"

#include <gmock/gmock.h>
#include <numeric>

using namespace ns3::innet;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

namespace
{

constexpr const char* SETUP = R"({
"quantiser_shift": 8, "do_updates": true, "disable_action_writeout": false,
"n_dims": 4, "tiles_per_dim": 3, "tilings_per_set": 1, "n_actions": 2,
"epsilon": 26, "alpha": 13, "gamma": 205, "epsilon_decay_amt": 1, "epsilon_decay_freq": 1,
"state_key": {"Field": 0}, "reward_key": "Shared",
"maxes": [1000, 100, 500, 10],
"mins": [-1000, 0, 0, -10]})";

std::vector<uint8_t>
FromHex(const std::string& text)
{
    const std::string digits = Join(SplitWords(text), "");
    std::vector<uint8_t> bytes;
    for (size_t i = 0; i < digits.size(); i += 2)
    {
        bytes.push_back(std::stoi(digits.substr(i, 2), nullptr, 16));
    }
    return bytes;
}

OpalSetup
ReadSetup(const std::string& from = "", const std::string& to = "", uint32_t bits = 32)
{
    const std::string text = ReplaceFirst(SETUP, from, to);
    OpalBuild build;
    build.bits = bits;
    return ParseSetup(ParseJson(text, "setup.json"), build);
}

OpalTiling
ReadTiling(const std::string& sets)
{
    return ParseTiling(ParseJson(R"({"tilings": [)" + sets + "]}", "tiling.json"), ReadSetup(), {});
}

std::vector<int32_t>
ReadPolicy(const std::string& text, uint32_t bits = 32)
{
    return ParsePolicy(ParseJson(text, "policy.json"), ReadSetup("", "", bits), {{{0}, 0}});
}

// These bytes were worked out separately, from the source of OPaL's control tool.
TEST(OpalPackets, MatchTheWorkedExamples)
{
    const FixedFormat q{32, 8};
    EXPECT_EQ(BuildAgentFrame(EncodeSetup(ReadSetup())),
              FromHex("ffffffffffff 020000000001 0800 450c 0068 0000 0000 4011 ae43 0a000001 "
                      "c0a8018d 417f 4180 0054 aaae 00 00 01 08 0000 0004 0003 0001 0002 0000001a "
                      "0000000d 000000cd 00000001 00000001 01 00000000 00 00000000 000003e8 "
                      "00000064 000001f4 0000000a fffffc18 00000000 00000000 fffffff6"));
    EXPECT_EQ(BuildAgentFrame(EncodeState({490, 8, 463, -1}, q)),
              FromHex("ffffffffffff 020000000001 0800 450c 002f 0000 0000 4011 ae7c 0a000001 "
                      "c0a8018d 417f 4180 001b e97e 02 0004 000001ea 00000008 000001cf ffffffff"));
    EXPECT_EQ(EncodeTiling({{{}, 0}, {{0}, 0}, {{1, 2, 3, 4}, 2}}),
              FromHex("00 01 0000 0001 00 0000 0004 02 0001 0002 0003 0004"));
    EXPECT_EQ(EncodePolicyBlock({8, {-10, -9}}, q), FromHex("01 00000008 fffffff6 fffffff7"));
    EXPECT_EQ(EncodeReward({q.FromDouble(0.5), 0}, q), FromHex("03 00000080 00000000"));
    EXPECT_EQ(EncodeReward({128, 0}, {16, 8}), FromHex("03 0080 0000 00000000"));
}

TEST(OpalPackets, ThePapersPolicyTakes360)
{
    OpalConfig config = MakePaperConfig(32);
    EXPECT_THAT(CountTierValues(config.setup, config.tiling), ElementsAre(3370, 23040, 103680));
    config.policy.resize(130090);
    EXPECT_EQ(SplitPolicy(config).size(), 360);
    EXPECT_EQ(ListTasks(config.setup, config.tiling).size(), 129);
}

TEST(OpalConfig, SurvivesFilesAndPacketsAtEachWidth)
{
    RandomBits random(2);
    for (const uint32_t bits : {8, 16, 32})
    {
        OpalBuild build;
        build.bits = bits;
        OpalConfig config = MakePaperConfig(bits, 25);
        config.setup.workerLimit = 5;
        config.setup.writeActions = false;
        config.setup.sarsa.updateRule = UpdateRule::NEVER;
        config.setup.sarsa.stateKey = {KeySource::VALUE, -3};
        config.policy.resize(CountPolicyValues(config.setup, config.tiling));
        for (int32_t& weight : config.policy)
        {
            weight = config.setup.sarsa.format.Wrap(random.Next());
        }
        OpalModel blank(build);
        for (const AgentPayload& payload :
             EncodeConfig(ReadOpalConfig(DescribeOpal(build, config))))
        {
            ASSERT_NE(blank.Control(payload), OpalMessage::MALFORMED);
        }
        EXPECT_EQ(EncodeConfig(blank.GetConfig()), EncodeConfig(config));
    }
}

TEST(OpalFiles, RefuseAnUnknownDesign)
{
    Document section = DescribeOpal({}, MakePaperConfig(32, 1));
    section.Set("design", "ind");
    EXPECT_EQ(ReadOpalBuild(section).design, OpalDesign::IND);
    section.Set("design", "Ind");
    EXPECT_THAT(GetInputError([&] { ReadOpalBuild(section); }), HasSubstr("expected coop or ind"));
}

TEST(OpalFiles, RefuseABadSetupWithFileAndKey)
{
    const std::vector<std::array<std::string, 3>> cases{
        {"500, 10]",
         "2, 10]",
         "setup.json:6: maxes[2]: the range from 0 to 2 gives a tile width of zero"},
        {R"("n_dims": 4)", R"("n_dims": 5)", "maxes: has 4 values, and n_dims is 5"},
        {R"("n_actions": 2)",
         R"("n_actions": 11)",
         "n_actions: is 11, and the firmware is built for 10"},
        {R"("tiles_per_dim": 3)", R"("tiles_per_dim": 0)", "tiles_per_dim: must be at least 1"},
        {R"("alpha": 13)", R"("alpha": 257)", "setup.json:4: alpha: is 257"},
        {R"("Field": 0)", R"("Field": 4)", "state_key: field 4 is out of range"},
        {R"("Field": 0)", R"("Field": -1)", "state_key: field -1 is out of range"},
        {R"("Shared")", R"({"Value": 16})", "reward_key: the reward slots are 0 to 15"},
        {R"("quantiser_shift": 8)", R"("quantiser_shift": 32)", "quantiser_shift"},
        {R"("gamma": 205,)", "", "gamma"}};
    for (const auto& change : cases)
    {
        EXPECT_THAT(GetInputError([&] { ReadSetup(change[0], change[1]); }),
                    AllOf(HasSubstr("setup.json"), HasSubstr(change[2])));
    }
    EXPECT_THAT(GetInputError([] { ReadSetup("", "", 8); }),
                HasSubstr("gamma: 205 does not fit 8 bits"));
}

TEST(OpalFiles, SortATilingAndRefuseABadOne)
{
    const std::string bias = R"({"dims": [], "location": null})";
    const std::string big = R"({"dims": [0, 1, 2], "location": 2})";
    EXPECT_EQ(
        EncodeTiling(ReadTiling(big + "," + bias + R"(,{"dims": [3], "location": 0},)" + bias)),
        EncodeTiling({{{}, 0}, {{3}, 0}, {{0, 1, 2}, 2}}));
    EXPECT_THAT(GetInputError([] { ReadTiling(R"({"dims": [1, 2, 3, 4], "location": 2})"); }),
                HasSubstr("tiling.json:1: tilings[0]: dims: dimension 4 is out of range"));
    EXPECT_THAT(GetInputError([] { ReadTiling(R"({"dims": [1, 2], "location": 0})"); }),
                HasSubstr("too big for location 0 (cls)"));
    EXPECT_THAT(GetInputError([&] {
                    ReadTiling(Join({bias, bias, big, big}, ","));
                }),
                HasSubstr("tilings[3]: the policy is too big for location 2"));
    EXPECT_THAT(GetInputError([] { ReadTiling(R"({"dims": [1], "location": null})"); }),
                HasSubstr("location"));
}

TEST(OpalFiles, ReadEachKindOfPolicy)
{
    EXPECT_THAT(
        ReadPolicy(
            R"({"Float": {"quantiser": 256, "data": {"Sparse": [{"offset": 3, "data": [0.999, -0.999, 1e9]}]}}})",
            16),
        ElementsAre(0, 0, 0, 255, -255, 32767));
    EXPECT_THAT(
        GetInputError([] { ReadPolicy(R"({"Quantised": {"data": {"Dense": [1, 2]}}})"); }),
        HasSubstr("policy.json:1: Quantised.data.Dense: has 2 values, and the tiling needs 6"));
    EXPECT_THAT(GetInputError([] {
                    ReadPolicy(R"({"Quantised": {"data": {"Dense": [1, 2, 3, 4, 5, 40000]}}})", 16);
                }),
                HasSubstr("Dense[5]: 40000 does not fit 16 bits"));
    EXPECT_THAT(GetInputError([] {
                    ReadPolicy(
                        R"({"Quantised": {"data": {"Sparse": [{"offset": 6, "data": [1]}]}}})");
                }),
                HasSubstr("offset: the entry ends at 7"));
}

TEST(OpalModel, IsUnchangedByAnyPacketThatItCallsMalformed)
{
    OpalConfig config = MakePaperConfig(32, 9);
    config.policy.assign(CountPolicyValues(config.setup, config.tiling), 7);
    const std::vector<AgentPayload> sound = EncodeConfig(config);
    RandomBits random(3);
    int malformed = 0;
    for (int trial = 0; trial < 1500; ++trial)
    {
        OpalModel model({});
        model.Load(config);
        AgentPayload payload = sound[trial % 3];
        if (trial % 2 == 0)
        {
            payload.resize(random.Next() % (payload.size() + 3));
        }
        else
        {
            payload[random.Next() % std::min<size_t>(payload.size(), 48)] = random.Next();
        }
        if (model.Control(payload) == OpalMessage::MALFORMED)
        {
            ++malformed;
            ASSERT_EQ(EncodeConfig(model.GetConfig()), sound);
        }
        else if (const auto state = model.ReadState(EncodeState(config.setup.maxes, {})))
        {
            ASSERT_EQ(model.SumTiles(*state).size(), model.GetConfig().setup.actions);
        }
    }
    EXPECT_GT(malformed, 700);
    OpalModel model({});
    EXPECT_EQ(model.Control(sound[1]), OpalMessage::MALFORMED) << "a tiling before any setup";
    model.Load(config);
    EXPECT_EQ(model.Control(EncodePolicyBlock({3369, {1, 2}}, {})), OpalMessage::MALFORMED)
        << "across two tiers";
}

TEST(OpalSchedule, GivesOutEveryTaskOnceWithinTheQuotas)
{
    for (const OpalScheduler scheduler :
         {OpalScheduler::BALANCED, OpalScheduler::NAIVE, OpalScheduler::STRIDE})
    {
        for (uint32_t shape = 0; shape < 31 * OPAL_PAPER_WORK_DIMS; ++shape)
        {
            const uint32_t minions = 1 + shape % 31;
            const OpalConfig config = MakePaperConfig(32, 1 + shape / 31);
            const std::vector<OpalTask> tasks = ListTasks(config.setup, config.tiling);
            const auto schedule = ScheduleTasks(tasks, minions, scheduler, 8);
            std::vector<int> runs(tasks.size());
            for (uint32_t minion = 0; minion < minions; ++minion)
            {
                ASSERT_EQ(schedule[minion].size(), (tasks.size() + minions - 1 - minion) / minions);
                for (const uint32_t task : schedule[minion])
                {
                    ++runs.at(task);
                }
            }
            ASSERT_EQ(runs, std::vector<int>(tasks.size(), 1));
        }
    }
}

} // namespace

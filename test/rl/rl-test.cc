// SPDX-License-Identifier: GPL-2.0-only

#include "ns3/innet-error.h"
#include "ns3/rl-frame.h"
#include "ns3/rl-mountain-car.h"
#include "ns3/rl-packet.h"
#include "ns3/rl-random-states.h"
#include "ns3/rl-replay.h"
#include "ns3/rl-sarsa-reference.h"
#include "ns3/rl-sarsa.h"
#include "ns3/test-support.h"

#include <gmock/gmock.h>
#include <numeric>

using namespace ns3::innet;
using testing::ElementsAre;
using testing::HasSubstr;

namespace
{

constexpr FixedFormat Q8{32, 8};
constexpr FixedFormat Q16{32, 16};

SarsaSettings
MakeSettings(FixedFormat q, double alpha, double gamma, double epsilon)
{
    SarsaSettings settings;
    settings.format = q;
    settings.alpha = q.FromDouble(alpha);
    settings.gamma = q.FromDouble(gamma);
    settings.epsilon = q.FromDouble(epsilon);
    return settings;
}

TEST(FixedFormat, MultipliesWithTiesUpwardAndWraps)
{
    EXPECT_EQ(Q8.Multiply(205, 1000), 801);
    EXPECT_EQ(Q8.Multiply(13, -300), -15);
    EXPECT_EQ(Q8.Multiply(1, 128), 1);
    EXPECT_EQ(Q8.Multiply(-1, 128), 0);
    // Every product of 8 bits, against real arithmetic.
    for (int a = -128; a < 128; ++a)
    {
        for (int b = -128; b < 128; ++b)
        {
            const auto rounded = static_cast<int>(std::floor(a * b / 16.0 + 0.5));
            ASSERT_EQ((FixedFormat{8, 4}.Multiply(a, b)), static_cast<int8_t>(rounded));
        }
    }
    EXPECT_EQ((FixedFormat{16, 8}.Add(32767, 1)), -32768);
    EXPECT_EQ(Q8.Add(INT32_MAX, 1), INT32_MIN);
}

TEST(FixedFormat, ConvertsTowardZeroAndSaturates)
{
    constexpr FixedFormat Q4{8, 4};
    EXPECT_EQ(Q4.FromDouble(0.99), 15);
    EXPECT_EQ(Q4.FromDouble(-0.99), -15);
    EXPECT_EQ(Q4.FromDouble(1e300), 127);
    EXPECT_EQ(Q4.FromDouble(-9), -128);
    EXPECT_EQ(Q4.FromDouble(std::nan("")), 0);
    EXPECT_EQ(Q4.Saturate(-1000), -128);
}

TEST(TileCoder, FindsTheWorkedExample)
{
    const TileCoder coder({{-1000}, {1000}, 6, 8, 10, {{}, {0}}});
    std::vector<uint32_t> coordinates;
    for (size_t task = 1; task <= 8; ++task)
    {
        coordinates.push_back((coder.Hit(task, {490}) - coder.GetTasks()[task].start) / 10);
    }
    EXPECT_THAT(coordinates, ElementsAre(3, 3, 3, 4, 4, 4, 4, 4));
    EXPECT_EQ(coder.Hit(4, {490}), 230);
    EXPECT_EQ(coder.Hit(0, {490}), 0);
}

TEST(TileCoder, AnUnevenRangeSpillsButStaysInThePolicy)
{
    const TileCoder coder({{0}, {100}, 3, 1, 1, {{0}, {0}}});
    EXPECT_EQ(coder.Hit(0, {99}), 3);
    EXPECT_EQ(coder.Hit(0, {100}), 2);
    EXPECT_EQ(coder.Hit(1, {99}), 5);
}

TEST(TileCoder, RefusesWhatHasNoTiles)
{
    EXPECT_THAT(GetInputError([] {
                    TileCoder({{0}, {4}, 6, 8, 2, {{0}}});
                }),
                HasSubstr("no width"));
    EXPECT_THAT(GetInputError([] {
                    TileCoder({{0}, {99}, 6, 8, 2, {{1}}});
                }),
                HasSubstr("out of range"));
    EXPECT_THAT(GetInputError([] {
                    TileCoder({{0}, {9999}, 999, 8, 2, {{0, 0, 0, 0, 0, 0, 0}}});
                }),
                HasSubstr("more than"));
}

/// The hit of @p state, written out as OPaL's description has it.
int64_t
PlainHit(const TileCoding& coding, const TileCoder::Task& task, const StateVector& state)
{
    const int64_t t = coding.tilesPerDim;
    const int64_t s = coding.tilingsPerSet;
    int64_t hit = task.start;
    int64_t stride = coding.actions;
    for (const uint32_t dim : coding.sets[task.set])
    {
        const int64_t width = (int64_t{coding.maxes[dim]} - coding.mins[dim]) / (s > 1 ? t - 1 : t);
        const int64_t shift = s > 1 ? task.tiling * (width / s) : 0;
        const int64_t low = coding.mins[dim] - shift;
        const int64_t high = coding.maxes[dim] + (s > 1 ? width : 0) - shift;
        const int64_t value = std::min<int64_t>(state[dim], high);
        hit += stride * ((value > low ? value - low : 0) / width - (value == high ? 1 : 0));
        stride *= t;
    }
    return hit;
}

TEST(SarsaAgent, SumsTheTilesOfThePlainFormulaForAnyShape)
{
    RandomBits random(1);
    for (int trial = 0; trial < 300; ++trial)
    {
        const uint32_t tilings = trial % 2 == 0 ? 8 : 1 + random.Next() % 9;
        TileCoding coding{{},
                          {},
                          2 + random.Next() % 5,
                          tilings,
                          1 + random.Next() % 27,
                          {{}, {1}, {0, 2}}};
        for (int dim = 0; dim < 3; ++dim)
        {
            coding.mins.push_back(static_cast<int32_t>(random.Next() % 200) - 100);
            coding.maxes.push_back(coding.mins.back() + 6 +
                                   static_cast<int32_t>(random.Next() % 200));
        }
        const TileCoder coder(coding);
        std::vector<int32_t> policy(coder.GetPolicySize());
        std::iota(policy.begin(), policy.end(), -50);
        SarsaAgent agent(coding, MakeSettings(Q8, 0, 0, 0), 0);
        agent.SetPolicy(policy);
        for (int step = 0; step < 20; ++step)
        {
            const StateVector state =
                Quantise({random.Uniform(-1, 2), random.Uniform(-1, 2), random.Uniform(-1, 2)}, Q8);
            std::vector<int32_t> sums(coding.actions);
            for (size_t task = 0; task < coder.GetTasks().size(); ++task)
            {
                const size_t hit = std::min<size_t>(PlainHit(coding, coder.GetTasks()[task], state),
                                                    policy.size() - coding.actions);
                ASSERT_EQ(coder.Hit(task, state), hit);
                std::transform(sums.begin(), sums.end(), &policy[hit], sums.begin(), std::plus<>());
            }
            ASSERT_EQ(agent.Evaluate(state), sums) << "trial " << trial;
        }
    }
}

TEST(SarsaAgent, UpdatesTheStoredActionOfTheStoredState)
{
    SarsaSettings settings = MakeSettings(Q8, 0.5, 0.5, 0);
    settings.epsilon = -1;
    SarsaAgent agent({{0}, {100}, 2, 1, 2, {{0}}}, settings, 0);
    agent.SetPolicy({0, 10, 40, 0});
    EXPECT_EQ(agent.Act({20}), 1);
    agent.Reward(100, 0);
    EXPECT_EQ(agent.Act({70}), 0);
    // 10 + 0.5 * (100 + 0.5 * 40 - 10)
    EXPECT_THAT(agent.GetPolicy(), ElementsAre(0, 65, 40, 0));
}

TEST(SarsaLearner, KeepsTracesAndRewardsByKeyAndForgetsTheOldest)
{
    SarsaSettings settings = MakeSettings(Q8, 1, 0, 0);
    settings.stateKey = {KeySource::FIELD, 0};
    settings.rewardKey = {KeySource::FIELD, 1};
    SarsaLearner learner(0, 2, 16);
    learner.Configure(settings);
    learner.Reward(50, 7);
    EXPECT_EQ(learner.Learn({1, 7, 11}, {3, 20}), nullptr);
    EXPECT_EQ(learner.Learn({2, 8, 12}, {4, 0}), nullptr);
    EXPECT_EQ(learner.Learn({2, 8, 13}, {4, 0}), nullptr) << "key 8 has no reward";
    const SarsaUpdate* update = learner.Learn({1, 7, 14}, {0, 0});
    ASSERT_NE(update, nullptr);
    EXPECT_THAT(update->state, ElementsAre(1, 7, 11));
    EXPECT_EQ(update->action, 3);
    EXPECT_EQ(update->delta, 30);
    EXPECT_EQ(learner.Learn({3, 7, 15}, {0, 0}), nullptr);
    EXPECT_EQ(learner.Learn({1, 7, 16}, {0, 0}), nullptr) << "flow 3 took the place of flow 1";
}

TEST(SarsaLearner, EpsilonDecaysAsOnTheCard)
{
    SarsaSettings settings = MakeSettings({32, 20}, 0, 0, 0.1);
    settings.epsilonDecay = 10;
    SarsaLearner learner(0);
    learner.Configure(settings);
    int actions = 0;
    while (learner.Choose({0, 0}).decayed)
    {
        ++actions;
    }
    EXPECT_EQ(actions, 10486); // where the hardware's timings change
    EXPECT_EQ(learner.GetEpsilon(), -3);
}

TEST(SarsaLearner, EpsilonZeroExploresOnceInOne)
{
    SarsaLearner learner(5);
    learner.Configure(MakeSettings({8, 4}, 0, 0, 0));
    int explored = 0;
    for (int i = 0; i < 16000; ++i)
    {
        const SarsaChoice choice = learner.Choose({1, 5, 5});
        explored += choice.explored ? 1 : 0;
        ASSERT_TRUE(choice.explored || choice.action == 1);
    }
    EXPECT_NEAR(explored, 1000, 120);
}

TEST(ReferenceSarsa, IsFollowedCloselyAt32Bits)
{
    const FixedFormat q{32, 20};
    const EnvironmentSpace space{{-10, -10}, {10, 10}, 4};
    const TileCoding coding{Quantise(space.mins, q),
                            Quantise(space.maxes, q),
                            6,
                            8,
                            4,
                            {{}, {0}, {0, 1}}};
    // Always exploring, both take the same actions, so only rounding separates their weights.
    const SarsaSettings settings = MakeSettings(q, 0.01, 0.8, 1);
    SarsaAgent fixed(coding, settings, 3);
    ReferenceSarsa real(coding, settings, 3);
    RandomStates states(space, 0, 4);
    for (int step = 0; step < 2000; ++step)
    {
        const std::vector<double> state = states.Observe();
        const uint32_t action = real.Act(state);
        ASSERT_EQ(fixed.Act(Quantise(state, q)), action);
        const double reward = states.Step(action).reward;
        real.Reward(reward);
        fixed.Reward(q.FromDouble(reward), 0);
    }
    EXPECT_GT(real.GetPolicy()[0], 0.1);
    for (size_t i = 0; i < real.GetPolicy().size(); ++i)
    {
        ASSERT_NEAR(q.ToDouble(fixed.GetPolicy()[i]), real.GetPolicy()[i], 1e-4);
    }
}

TEST(MountainCar, NeedsASwingToReachTheGoal)
{
    MountainCar car(1);
    for (int step = 0; step < 1000; ++step)
    {
        ASSERT_FALSE(car.Step(2).episodeEnd);
    }
    int steps = 1;
    while (!car.Step(car.Observe()[1] < 0 ? 0 : 2).episodeEnd && steps < 1000)
    {
        ++steps;
    }
    EXPECT_LT(steps, 200);
}

TEST(AgentPackets, RoundTripAtEachWidthAndRefuseAnyOtherLength)
{
    for (const unsigned bits : {8, 16, 32})
    {
        const FixedFormat q{bits, 4};
        const StateVector state{q.Min(), -1, 0, q.Max()};
        const std::vector<uint8_t> frame = BuildAgentFrame(EncodeState(state, q));
        EXPECT_EQ(
            DecodeState(ParseAgentFrame(frame.data(), frame.size()).value_or(AgentPayload{}), q),
            state);
        EXPECT_FALSE(ParseAgentFrame(frame.data(), frame.size() - 1));
        const AgentReward reward =
            DecodeReward(EncodeReward({-5, -70000}, q), q).value_or(AgentReward{});
        EXPECT_EQ(reward.value, -5);
        EXPECT_EQ(reward.key, -70000);
        AgentPayload action = EncodeAction({state, 9, 0}, q);
        EXPECT_EQ(DecodeAction(action, q).value_or(AgentAction{}).action, 9);
        EXPECT_FALSE(DecodeState(action, q));
        action.push_back(0);
        EXPECT_FALSE(DecodeAction(action, q));
    }
}

TEST(AgentPackets, AreFoundInIpv6)
{
    std::vector<uint8_t> frame(14 + 40 + 8 + 1);
    frame[12] = 0x86;
    frame[13] = 0xdd;
    frame[14] = 0x60;
    frame[15] = 0xc0;
    frame[20] = 17;
    frame[59] = 9;
    frame[62] = 42;
    EXPECT_EQ(ParseAgentFrame(frame.data(), frame.size()), AgentPayload{42});
    frame[15] = 0x80;
    EXPECT_FALSE(IsAgentFrame(frame.data(), frame.size()));
}

TEST(ReplayEnvironment, ReplaysRowsAndLocatesFaults)
{
    const TemporaryFolder folder;
    ReplayEnvironment table(
        folder.Write("a.csv", "x,Reward,y,expected_action\n1,0.5,7,\n3,-1,7,2\n"),
        3);
    EXPECT_THAT(table.GetSpace().mins, ElementsAre(1, 6));
    EXPECT_THAT(table.Observe(), ElementsAre(1, 7));
    EXPECT_EQ(table.Step(0).reward, 0.5);
    EXPECT_EQ(table.Step(1).reward, -1);
    EXPECT_EQ(table.GetExpectedAction(2), std::nullopt);
    EXPECT_EQ(table.GetExpectedAction(3), 2);
    EXPECT_THAT(table.Observe(), ElementsAre(1, 7));
    EXPECT_THAT(GetInputError([&] {
                    table.Check(2, {8, 5});
                }),
                HasSubstr("a.csv:2: 7 does not fit 8 bits"));
    EXPECT_THAT(GetInputError([&] { table.Check(3, Q16); }), HasSubstr("n_dims"));
    EXPECT_THAT(
        GetInputError([&] { ReplayEnvironment(folder.Write("b.csv", "x,reward\n1,2\nz,2\n"), 2); }),
        HasSubstr("b.csv:3"));
    EXPECT_THAT(GetInputError([&] { ReplayEnvironment(folder.Write("c.csv", "1,2\n3,4\n"), 2); }),
                HasSubstr("header"));
}

} // namespace

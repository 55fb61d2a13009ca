// SPDX-License-Identifier: GPL-2.0-only

#include "ns3/qtaccel-accelerator.h"
#include "ns3/qtaccel-judge.h"
#include "ns3/qtaccel-reference.h"

#include <gtest/gtest.h>
#include <random>

namespace ns3::innet
{

namespace
{

using Algorithm = QtaccelAlgorithm;

QtaccelDesign
MakeDesign(QtaccelWorld world, Algorithm algorithm = Algorithm::Q_LEARNING)
{
    static const FpgaProfile profile = LoadFpgaProfile("xcvu13p");
    QtaccelDesign design{{}, profile, {std::move(world)}};
    design.settings.algorithm = algorithm;
    return design;
}

/// A world of one to four states, with every setting drawn at random.
QtaccelDesign
MakeTinyDesign(uint64_t seed, Algorithm algorithm)
{
    std::mt19937_64 random(seed);
    const auto below = [&](uint32_t limit) { return static_cast<uint32_t>(random() % limit); };
    const uint32_t states = 1 + below(4);
    const uint32_t actions = 2 + below(4);
    std::vector<QtaccelMove> moves;
    moves.reserve(states * actions);
    for (uint32_t i = 0; i < states * actions; ++i)
    {
        moves.push_back({below(states), below(8) == 0, below(201) / 100.0 - 1});
    }
    QtaccelDesign design = MakeDesign({moves, actions}, algorithm);
    QtaccelSettings& settings = design.settings;
    settings.seed = seed;
    settings.format.bits = 4 + below(29);
    settings.format.fractionBits = settings.format.bits - 1 - below(4);
    settings.exactMax = below(2) == 0;
    settings.sharedTable = below(2) == 0 && !settings.HasProbabilityTable();
    settings.pipelines = settings.sharedTable ? 2 : 1 + below(3);
    settings.episodeSteps = 1 + below(20);
    settings.alpha = below(11) / 10.0;
    settings.gamma = below(11) / 10.0;
    settings.epsilon = below(11) / 10.0;
    settings.noise = below(3) == 0 ? 0.3 : 0;
    design.profile.blockRam.rules.collision = static_cast<FpgaCollision>(below(3));
    return design;
}

std::vector<QtaccelWrite>
RecordWrites(const QtaccelDesign& design, uint64_t samples)
{
    std::vector<QtaccelWrite> writes;
    QtaccelAccelerator accelerator(design);
    accelerator.GetLearner(0).Observe([&](const QtaccelWrite& write) {
        writes.push_back(write);
        return true;
    });
    accelerator.Request(samples);
    accelerator.Finish();
    return writes;
}

QtaccelTables
Learn(const QtaccelDesign& design, uint64_t samples)
{
    QtaccelAccelerator accelerator(design);
    accelerator.Request(samples);
    accelerator.Finish();
    return accelerator.GetLearner(0).ReadTables();
}

double
ScorePaths(const QtaccelDesign& design, uint64_t samples)
{
    const QtaccelJudge judge(design.GetWorld(), design.settings.gamma);
    return judge.Score(Learn(design, samples)).optimalPaths;
}

// Learning forgets its mistakes, so the tables are compared after many short runs, with pauses.
TEST(Pipeline, EqualsTheSequentialAlgorithmOnTinyWorlds)
{
    for (uint64_t seed = 0; seed < 2000; ++seed)
    {
        QtaccelAccelerator accelerator(MakeTinyDesign(seed, static_cast<Algorithm>(seed % 4)));
        for (const uint64_t samples : {1, 2, 3, 5, 13, 40, 200})
        {
            accelerator.Request(samples);
            while (accelerator.Advance(1 + seed % 9) > 0)
            {
            }
            ASSERT_EQ(accelerator.CountWrongEntries(), 0U) << "seed " << seed << ", " << samples;
        }
    }
}

TEST(Pipeline, EachWriteIsTheSequentialAlgorithmsAndNearlyAllAreHazards)
{
    double samples = 0;
    double hazards = 0;
    for (uint64_t seed = 0; seed < 100; ++seed)
    {
        const QtaccelDesign design = MakeTinyDesign(seed, static_cast<Algorithm>(seed % 2));
        const std::vector<QtaccelWrite> writes = RecordWrites(design, 60);
        for (auto write = writes.begin(); write != writes.end(); ++write)
        {
            const QtaccelTables tables = RunQtaccelReference(design, 0, write->firstCycle + 1);
            ASSERT_EQ(write->q, tables.GetRow(write->state)[write->action]) << "seed " << seed;
            ASSERT_EQ(write->best, tables.GetBest(write->state)) << "seed " << seed;
            ASSERT_EQ(write->cycle, write->firstCycle + 3);

            const uint32_t next = design.GetWorld().GetMove(write->state, write->action).next;
            const auto isInFlight = [&](const QtaccelWrite& earlier) {
                return earlier.cycle >= write->firstCycle &&
                       (earlier.state == write->state || earlier.state == next);
            };
            hazards += std::any_of(writes.begin(), write, isInFlight) ? 1 : 0;
            ++samples;
        }
    }
    EXPECT_GT(hazards / samples, 0.85);
}

TEST(Pipeline, NeverStalls)
{
    for (uint64_t seed = 0; seed < 50; ++seed)
    {
        QtaccelAccelerator accelerator(MakeTinyDesign(seed, static_cast<Algorithm>(seed % 2)));
        accelerator.Request(1000);
        EXPECT_EQ(accelerator.Finish(), 1003U);
        const QtaccelCounters counters = accelerator.GetCounters();
        EXPECT_EQ(counters.updates + counters.collisions,
                  1000 * accelerator.GetDesign().settings.pipelines);
    }
}

TEST(Pipeline, ReachesTheClosedFormOnACorridor)
{
    QtaccelDesign design = MakeDesign({QtaccelGrid{{".......G"}}, 4, {1, -0.25, 0}});
    design.settings.gamma = 0.9;
    const QtaccelTables tables = Learn(design, 50000);
    for (uint32_t x = 0; x < 7; ++x)
    {
        const int32_t* row = tables.GetRow(design.GetWorld().GetState(x, 0));
        const double value = std::pow(0.9, 6 - x);
        EXPECT_NEAR(design.settings.format.ToDouble(row[2]), value, 3e-4);              // right
        EXPECT_NEAR(design.settings.format.ToDouble(row[1]), 0.9 * value - 0.25, 3e-4); // up
    }
}

// With rewards 1 and 0 in one state, V = (1 - epsilon / 2) / (1 - gamma), and Q = r + gamma V.
TEST(Pipeline, SarsaLearnsTheValueOfItsOwnPolicy)
{
    QtaccelDesign design = MakeDesign({{{0, false, 1}, {0, false, 0}}, 2}, Algorithm::SARSA);
    design.settings.format = {27, 22};
    design.settings.exactMax = true;
    design.settings.episodeSteps = QtaccelSettings::MAX_EPISODE_STEPS;
    design.settings.alpha = 1.0 / 1024;
    design.settings.gamma = 0.5;
    design.settings.epsilon = 0.5;
    EXPECT_NEAR(design.settings.format.ToDouble(Learn(design, 100000).GetRow(0)[0]), 1.75, 0.03);
    design.settings.algorithm = Algorithm::Q_LEARNING;
    EXPECT_NEAR(design.settings.format.ToDouble(Learn(design, 100000).GetRow(0)[0]), 2, 0.03);
}

TEST(Pipeline, ARisingQmaxGoesStaleWhenEveryRewardIsACost)
{
    QtaccelDesign design = MakeDesign({MakeQtaccelGrid(64, 0.15, 0), 4, {-1, -2, -1}});
    design.settings.format = {18, 10};
    EXPECT_GT(Learn(design, 200000).CountStale(), 40U);
    EXPECT_LT(ScorePaths(design, 200000), 0.5);
    design.settings.exactMax = true;
    EXPECT_EQ(Learn(design, 200000).CountStale(), 0U);
    EXPECT_EQ(ScorePaths(design, 200000), 1);
}

TEST(Pipeline, SaturatesInsteadOfWrapping)
{
    QtaccelDesign design = MakeDesign({{{0, false, 1}, {0, false, 1}}, 2});
    QtaccelAccelerator accelerator(design);
    accelerator.Request(1000);
    accelerator.Finish();
    EXPECT_EQ(accelerator.GetLearner(0).ReadTables().GetRow(0)[0], design.settings.format.Max());
    EXPECT_GT(accelerator.GetCounters().saturations, 900U);
}

// Episodes of one step put both agents in uniform states, so they meet once in 64 cycles.
TEST(SharedTable, CountsCollisionsAndFourCopies)
{
    QtaccelDesign design = MakeDesign({MakeQtaccelGrid(64, 0, 0), 4});
    const double alone = design.GetNeeds().memories.front().GetBlocks();
    design.settings.pipelines = 2;
    design.settings.sharedTable = true;
    design.settings.episodeSteps = 1;
    EXPECT_EQ(design.GetNeeds().memories.front().GetBlocks(), 4 * alone);

    QtaccelAccelerator accelerator(design);
    accelerator.Request(640000);
    accelerator.Finish();
    EXPECT_NEAR(static_cast<double>(accelerator.GetCounters().collisions), 10000, 400);
}

TEST(ProbabilityTable, CostsTheCyclesOfItsSearch)
{
    // Each step leads to another state, so no row is ever awaited.
    std::vector<QtaccelMove> ring;
    ring.reserve(16 * 8);
    for (uint32_t move = 0; move < 16 * 8; ++move)
    {
        ring.push_back({(move / 8 + 1) % 16, false, 0});
    }
    QtaccelDesign design = MakeDesign({ring, 8}, Algorithm::BOLTZMANN);
    design.settings.episodeSteps = QtaccelSettings::MAX_EPISODE_STEPS;
    EXPECT_EQ(RecordWrites(design, 100).back().cycle + 1, 100 * (1 + 3) + 3U);

    // A bandit has one row, so each sample waits for the last: read, search, divide, three stages.
    design.worlds = {MakeQtaccelBandit(8, 1, 0)};
    design.settings.algorithm = Algorithm::EXP3;
    const std::vector<QtaccelWrite> writes = RecordWrites(design, 100);
    EXPECT_EQ(writes[99].cycle - writes[49].cycle, 50 * (1 + 3 + 17 + 3U));
}

TEST(ProbabilityTable, DrawsInProportionToTheExponential)
{
    const std::vector<QtaccelMove> arms = {{0, false, 0}, {0, false, 0.5}, {0, false, 1}};
    QtaccelDesign design = MakeDesign({arms, 3}, Algorithm::BOLTZMANN);
    design.settings.episodeSteps = QtaccelSettings::MAX_EPISODE_STEPS;
    design.settings.gamma = 0;
    design.settings.temperature = 0.5;
    std::vector<double> shares(3);
    for (const QtaccelWrite& write : RecordWrites(design, 100000))
    {
        shares[write.action] += 1e-5;
    }
    for (int arm = 0; arm < 3; ++arm)
    {
        EXPECT_NEAR(shares[arm], std::exp(arm) / (1 + std::exp(1) + std::exp(2)), 0.005);
    }
}

// The algorithm of Auer et al. in floating point, given the same arms to pull.
TEST(ProbabilityTable, Exp3FollowsItsDefinition)
{
    QtaccelDesign design = MakeDesign(MakeQtaccelBandit(4, 1, 0), Algorithm::EXP3);
    design.settings.episodeSteps = QtaccelSettings::MAX_EPISODE_STEPS;
    design.settings.format = {27, 22};
    std::vector<double> logs(4);
    for (const QtaccelWrite& write : RecordWrites(design, 300))
    {
        double sum = 0;
        for (const double log : logs)
        {
            sum += std::exp(log);
        }
        const double probability = 0.9 * std::exp(logs[write.action]) / sum + 0.1 / 4;
        const double reward = design.GetWorld().GetMove(write.state, write.action).reward;
        logs[write.action] += 0.1 / 4 * reward / probability;
        const double best = *std::max_element(logs.begin(), logs.end());
        ASSERT_NEAR(design.settings.format.ToDouble(write.q), logs[write.action] - best, 0.03);
    }
}

TEST(Bandit, Exp3AndEpsilonGreedyFindTheBestArm)
{
    for (uint64_t seed = 0; seed < 20; ++seed)
    {
        const Algorithm algorithm = seed % 2 == 0 ? Algorithm::EXP3 : Algorithm::SARSA;
        QtaccelDesign design = MakeDesign(MakeQtaccelBandit(8, 1, seed), algorithm);
        design.settings.seed = seed;
        design.settings.format = {18, 12};
        design.settings.exactMax = true;
        design.settings.noise = 0.2;
        design.settings.alpha = 1.0 / 256;
        design.settings.gamma = 0;
        const uint32_t arm = FindQtaccelBest(Learn(design, 200000).GetRow(0), 8).action;
        EXPECT_DOUBLE_EQ(design.GetWorld().GetMove(0, arm).reward, 0.8) << "seed " << seed;
    }
}

TEST(Bandit, AStatefulOneIsLearned)
{
    QtaccelDesign design = MakeDesign(MakeQtaccelBandit(3, 3, 0));
    design.settings.format = {18, 14};
    design.settings.gamma = 0.8;
    design.settings.episodeSteps = 4;
    EXPECT_EQ(ScorePaths(design, 200000), 1);
}

} // namespace

} // namespace ns3::innet

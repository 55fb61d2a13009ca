// SPDX-License-Identifier: GPL-2.0-only

#include "ns3/innet-csv.h"
#include "ns3/innet-text-file.h"
#include "ns3/test-support.h"

#include <array>
#include <gmock/gmock.h>
#include <map>
#include <random>

namespace ns3::innet
{

namespace
{

using testing::DoubleNear;
using testing::HasSubstr;
using testing::Pointwise;
using Cell = std::pair<int, int>;

constexpr std::array<Cell, 4> MOVES = {{{-1, 0}, {0, -1}, {1, 0}, {0, 1}}};

Cell
Step(Cell cell, Cell move)
{
    return {cell.first + move.first, cell.second + move.second};
}

/// @return The steps to @p goal from each cell that can reach it.
std::map<Cell, int>
FindDistances(const std::vector<std::string>& rows, Cell goal)
{
    const auto side = static_cast<int>(rows.size());
    std::map<Cell, int> distances = {{goal, 0}};
    std::vector<Cell> queue = {goal};
    for (std::size_t head = 0; head < queue.size(); ++head)
    {
        for (const Cell& move : MOVES)
        {
            const auto [x, y] = Step(queue[head], move);
            if (x >= 0 && y >= 0 && x < side && y < side && rows[y][x] != '#' &&
                distances.emplace(Cell{x, y}, distances[queue[head]] + 1).second)
            {
                queue.emplace_back(x, y);
            }
        }
    }
    return distances;
}

/// @return The share of cells from which the policy in a q-table.csv takes a shortest path.
double
FollowPolicy(const std::string& path, const std::map<Cell, int>& distances, Cell goal)
{
    std::map<Cell, std::array<double, 4>> q;
    for (CsvReader csv(path, {"x", "y", "action", "q"}); csv.Next();)
    {
        q[{csv.GetInteger(0), csv.GetInteger(1)}].at(csv.GetInteger(2)) = csv.GetReal(3);
    }
    double arrived = 0;
    for (const auto& [start, distance] : distances)
    {
        Cell cell = start;
        for (int step = 0; step < distance && distances.count(cell) != 0; ++step)
        {
            const auto& row = q.at(cell);
            cell = Step(cell, MOVES.at(std::max_element(row.begin(), row.end()) - row.begin()));
        }
        arrived += cell == goal && start != goal ? 1 : 0;
    }
    return arrived / static_cast<double>(distances.size() - 1);
}

/// @return The values of a run's q-table.csv, in its order.
std::vector<double>
ReadQ(const ScenarioRun& run)
{
    std::vector<double> values;
    for (CsvReader csv(run.GetPath("q-table.csv"), {"x", "y", "action", "q"}); csv.Next();)
    {
        values.push_back(csv.GetReal(3));
    }
    return values;
}

TEST(Scenario, LearnsShortestPathsOnUsersMaps)
{
    for (const int side : {8, 32})
    {
        std::mt19937 random(side + 1);
        std::vector<std::string> rows(side, std::string(side, '.'));
        for (int obstacle = 0; obstacle < side * side / 4; ++obstacle)
        {
            const auto cell = random() % rows.size() * side + random() % rows.size();
            rows[cell / side][cell % side] = '#';
        }
        const Cell goal{side - 2, side / 2};
        rows[goal.second][goal.first] = 'G';
        const std::map<Cell, int> distances = FindDistances(rows, goal);
        ASSERT_GT(distances.size(), side * side / 2U);

        const TemporaryFolder folder;
        const std::string map = folder.Write("map.txt", Join(rows, "\n"));
        for (const std::string algorithm : {"qlearning", "sarsa"})
        {
            const ScenarioRun run("qtaccel", {"--map=" + map, "--algorithm=" + algorithm});
            const double share = FollowPolicy(run.GetPath("q-table.csv"), distances, goal);
            EXPECT_GE(share, 0.99) << algorithm << " on " << side;
            EXPECT_NEAR(run.GetMetric("optimal_path_fraction"), share, 1e-9);
            EXPECT_EQ(run.GetMetric("wrong_entries"), 0);
        }
    }
}

TEST(Scenario, TwoSharedPipelinesNearlyDoubleTheRate)
{
    const ScenarioRun one("qtaccel", {"--samples=200000"});
    const ScenarioRun two("qtaccel", {"--samples=200000", "--pipelines=2", "--shared-table"});
    EXPECT_NEAR(one.GetMetric("samples_per_cycle"), 200000 / 200003.0, 1e-12);
    EXPECT_EQ(one.GetMetric("dsp"), 4);
    EXPECT_NEAR(two.GetMetric("samples_per_s") / one.GetMetric("samples_per_s"), 1.975, 0.025);
    EXPECT_GT(two.GetMetric("write_collisions"), 0);
    EXPECT_EQ(two.GetMetric("wrong_entries"), 0);
}

TEST(Scenario, IndependentLearnersHaveATableEach)
{
    const ScenarioRun run("qtaccel", {"--states=64", "--pipelines=3", "--samples=600000"});
    EXPECT_NEAR(run.GetMetric("samples_per_cycle"), 3, 1e-3);
    EXPECT_EQ(run.GetMetric("optimal_path_fraction"), 1);
    EXPECT_NE(ReadTextFile(run.GetPath("q-table.csv")), ReadTextFile(run.GetPath("q-table-2.csv")));
}

TEST(Scenario, BanditsFindTheBestArm)
{
    for (const std::string algorithm : {"exp3", "egreedy"})
    {
        const ScenarioRun run("qtaccel", {"--algorithm=" + algorithm, "--states=1", "--actions=5"});
        EXPECT_EQ(run.GetMetric("optimal_action_fraction"), 1);
        // The best arm pays 0.8, and the tenth of pulls that explore pay 0.5.
        EXPECT_NEAR(run.GetMetric("mean_reward"), 0.77, 0.01);
    }
}

TEST(Scenario, LearnsAUsersTable)
{
    const TemporaryFolder folder;
    const std::string table = folder.Write("world.csv",
                                           "state,action,next_state,reward\n"
                                           "0,0,0,10\n0,1,1,0\n1,0,0,0\n1,1,1,100\n");
    const ScenarioRun run("qtaccel", {"--table=" + table, "--gamma=0.5"});
    EXPECT_THAT(ReadQ(run), Pointwise(DoubleNear(0.02), {60.0, 100.0, 50.0, 200.0}));
}

TEST(Scenario, LearnsATableOfCosts)
{
    // The cheap first step leads to a dear one.
    const TemporaryFolder folder;
    const std::string table = folder.Write("world.csv",
                                           "state,action,next_state,reward,terminal\n"
                                           "0,0,0,-6,true\n0,1,1,-2,false\n"
                                           "1,0,1,-20,true\n1,1,1,-16,true\n");
    const auto learn = [&](const char* flag) {
        return ReadQ(
            ScenarioRun("qtaccel", {"--table=" + table, "--gamma=0.5", "--samples=9000", flag}));
    };
    EXPECT_THAT(learn("--RngRun=1"),
                Pointwise(DoubleNear(0.01), {-6.0, -2 - 0.5 * 16, -20.0, -16.0}));
    EXPECT_NEAR(learn("--exact-max=false").at(1), -2, 0.01) << "as the paper's hardware does";
}

TEST(Scenario, ByDefaultAnyTableGetsTheValuesOfValueIteration)
{
    constexpr int STATES = 4;
    std::mt19937 random(3);
    const TemporaryFolder folder;
    for (int trial = 0; trial < 12; ++trial)
    {
        std::vector<std::pair<int, int>> moves; // next state and reward
        std::string text = "state,action,next_state,reward\n";
        for (int i = 0; i < 2 * STATES; ++i)
        {
            const auto next = static_cast<int>(random() % STATES);
            moves.emplace_back(next, static_cast<int>(random() % 10) - 2 * (trial % 4));
            text += Concat(i / 2, ",", i % 2, ",", next, ",", moves.back().second, "\n");
        }
        std::vector<double> q(moves.size());
        for (std::size_t i = 0; i < 50 * q.size(); ++i)
        {
            const auto [next, reward] = moves[i % q.size()];
            const auto row = 2 * static_cast<std::size_t>(next);
            q[i % q.size()] = reward + 0.5 * std::max(q[row], q[row + 1]);
        }
        const ScenarioRun run(
            "qtaccel",
            {"--table=" + folder.Write("world.csv", text), "--gamma=0.5", "--samples=50000"});
        EXPECT_THAT(ReadQ(run), Pointwise(DoubleNear(0.01), q)) << text;
    }
}

TEST(Scenario, TheMaximumIsExactWhereverABestValueCanFall)
{
    for (const std::string flag :
         {"--step-reward=-1", "--noise=0.1", "--algorithm=sarsa", "--RngRun=1"})
    {
        const ScenarioRun run("qtaccel", {"--states=64", "--samples=200000", flag});
        EXPECT_EQ(run.GetResult().status, 0) << run.GetResult().err;
        EXPECT_EQ(run.GetSummary().At("parameters").At("exact-max").AsBool(), flag != "--RngRun=1");
        EXPECT_EQ(run.GetMetric("stale_qmax_states"), 0) << flag;
    }
}

TEST(Scenario, AMapIsJudgedByItsRewards)
{
    // Walking to and fro earns 0.5 / (1 - 0.9), and so beats the goal.
    const TemporaryFolder folder;
    const ScenarioRun run("qtaccel",
                          {"--map=" + folder.Write("map.txt", "...G\n"),
                           "--step-reward=0.5",
                           "--gamma=0.9",
                           "--samples=50000"});
    EXPECT_NEAR(ReadQ(run).at(2), 5, 0.01);
    EXPECT_EQ(run.GetMetric("optimal_path_fraction"), 1);
}

TEST(Scenario, ValuesHeldAtTheEndOfTheirRangeFailTheRun)
{
    const ScenarioRun run(
        "qtaccel",
        {"--states=16", "--step-reward=1", "--fraction-bits=14", "--samples=50000"});
    EXPECT_EQ(run.GetResult().status, 1);
    EXPECT_THAT(run.GetResult().err, HasSubstr("-8 to 8"));

    const TemporaryFolder folder;
    const ScenarioRun walledIn("qtaccel",
                               {"--map=" + folder.Write("map.txt", ".#..G\n"),
                                "--wall-reward=-1",
                                "--exact-max",
                                "--samples=50000"});
    EXPECT_GT(walledIn.GetMetric("saturated_updates"), 0);
    EXPECT_EQ(walledIn.GetResult().status, 0) << "no path leads through that cell";
}

TEST(Scenario, RepeatsWithItsSeedAndAnyBurstLength)
{
    const auto learn = [](const std::string& flag) {
        return ReadTextFile(
            ScenarioRun("qtaccel", {"--samples=9000", flag}).GetPath("q-table.csv"));
    };
    const std::string first = learn("--RngRun=1");
    EXPECT_EQ(learn("--ns3::innet::FpgaDevice::CyclesPerEvent=1"), first);
    EXPECT_NE(learn("--RngRun=2"), first);
}

TEST(Scenario, TheReportShowsTheCurveAndThePolicy)
{
    if (!FindOnPath("gnuplot"))
    {
        GTEST_SKIP() << "gnuplot is not on PATH";
    }
    const TemporaryFolder folder;
    ASSERT_EQ(RunTool({"run", "qtaccel", "--out=" + folder.GetPath("run")}).status, 0);
    const std::string page = ReadTextFile(folder.GetPath("run/report.html"));
    EXPECT_NE(page.find("Learning curve"), std::string::npos);
    EXPECT_NE(page.find("→"), std::string::npos);
}

TEST(Scenario, MatchesThePapersThroughput)
{
    const ProcessResult result = RunTool({"validate", "qtaccel"});
    EXPECT_EQ(result.status, 0) << result.out << result.err;
    EXPECT_THAT(result.out, HasSubstr("262144 states, 8 actions"));
}

TEST(Scenario, NamesFlagsThatHaveNoEffect)
{
    const TemporaryFolder folder;
    const std::string map = "--map=" + folder.Write("map.txt", "..G\n");
    const std::pair<std::string, std::string> cases[] = {{"--states=64", map},
                                                         {"--obstacles=0.5", map},
                                                         {"--states=64", "--algorithm=exp3"},
                                                         {"--goal-reward=2", "--states=1"},
                                                         {"--epsilon=0.5", map},
                                                         {"--temperature=3", map}};
    for (const auto& [flag, context] : cases)
    {
        EXPECT_THAT(ScenarioRun("qtaccel", {flag, context, "--samples=9"}).GetResult().err,
                    HasSubstr(flag.substr(0, flag.find('=')) + " has no effect"));
    }
}

TEST(Scenario, RefusesBadInputByName)
{
    const TemporaryFolder folder;
    const std::pair<std::vector<std::string>, std::string> cases[] = {
        {{"--map=" + folder.Write("ragged.txt", "..G\n..\n")}, "ragged.txt:2"},
        {{"--map=" + folder.Write("walled.txt", ".#G\n")}, "no free cell can reach a goal"},
        {{"--states=1048576"}, "block RAM"},
        {{"--states=262144", "--profile=xc7z020"}, "xc7z020 has 140"},
        {{"--pipelines=56", "--states=64", "--profile=xc7z020"}, "DSP"},
        {{"--memory=ultra", "--profile=xc7z020"}, "UltraRAM"},
        {{"--states=99"}, "--states"},
        {{"--actions=5"}, "--actions"},
        {{"--pipelines=3", "--shared-table"}, "--pipelines=2"},
        {{"--bits=8", "--fraction-bits=8"}, "--fraction-bits"},
        {{"--goal-reward=1000", "--bits=8"}, "does not fit --bits=8"},
        {{"--goal-reward=1e-7", "--wall-reward=0"}, "every reward rounds to 0"},
        {{"--alpha=1e-6"}, "--alpha"},
        {{"--arm-states=9", "--actions=9"}, "--arm-states"},
    };
    for (const auto& [flags, message] : cases)
    {
        const ScenarioRun run("qtaccel", flags);
        EXPECT_EQ(run.GetResult().status, 2) << flags[0];
        EXPECT_THAT(run.GetResult().err, HasSubstr(message));
    }
}

} // namespace

} // namespace ns3::innet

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

using testing::HasSubstr;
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
    CsvReader csv(run.GetPath("q-table.csv"), {"x", "y", "action", "q"});
    for (const double expected : {60, 100, 50, 200})
    {
        ASSERT_TRUE(csv.Next());
        EXPECT_NEAR(csv.GetReal(3), expected, 0.02);
    }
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

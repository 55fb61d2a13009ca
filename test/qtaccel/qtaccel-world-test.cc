// SPDX-License-Identifier: GPL-2.0-only

#include "ns3/innet-text-file.h"
#include "ns3/qtaccel-design.h"
#include "ns3/qtaccel-judge.h"
#include "ns3/test-support.h"

#include <gmock/gmock.h>

namespace ns3::innet
{

namespace
{

using testing::HasSubstr;

constexpr const char* HEADER = "state,action,next_state,reward,terminal\n";

std::string
RefuseMap(const std::string& text)
{
    return GetInputError([&] { ParseQtaccelGrid(LineReader::FromText("map.txt", text)); });
}

std::string
RefuseTable(const std::string& rows)
{
    const TemporaryFolder folder;
    return GetInputError([&] { ReadQtaccelTable(folder.Write("world.csv", HEADER + rows)); });
}

TEST(Map, ActionsAndStatesAreNumberedAsInThePaper)
{
    const QtaccelGrid grid{{"...", "...", "..G"}};
    const std::vector<uint32_t> four = {0x1, 0x4, 0x9, 0x6};
    const std::vector<uint32_t> eight = {0x1, 0x0, 0x4, 0x8, 0x9, 0xa, 0x6, 0x2};
    for (const std::vector<uint32_t>& targets : {four, eight})
    {
        const QtaccelWorld world(grid, targets.size());
        for (uint32_t action = 0; action < targets.size(); ++action)
        {
            EXPECT_EQ(world.GetMove(world.GetState(1, 1), action).next, targets[action]);
        }
    }
}

TEST(Map, WallsHoldAndGoalsEnd)
{
    const QtaccelWorld world(QtaccelGrid{{"#.G"}}, 4, {5, -3, -1});
    const uint32_t middle = world.GetState(1, 0);
    for (const uint32_t blocked : {0, 1, 3})
    {
        EXPECT_EQ(world.GetMove(middle, blocked).next, middle);
        EXPECT_EQ(world.GetMove(middle, blocked).reward, -3);
    }
    EXPECT_TRUE(world.GetMove(middle, 2).terminal);
    EXPECT_EQ(world.GetMove(middle, 2).reward, 5);
    for (const uint32_t x : {0, 2, 3})
    {
        EXPECT_TRUE(world.GetMove(world.GetState(x, 0), 0).terminal);
        EXPECT_EQ(world.GetMove(world.GetState(x, 0), 0).reward, 0);
    }
}

TEST(Map, IsReadHoweverItWasSaved)
{
    const TemporaryFolder folder;
    const std::string path = folder.Write("map.txt", "\xef\xbb\xbf#.. \r\n\r\n.#G\r\n");
    EXPECT_THAT(ReadQtaccelGrid(path).rows, testing::ElementsAre("#..", ".#G"));
}

TEST(Map, FaultsAreLocated)
{
    EXPECT_THAT(RefuseMap("...\n\n.G\n"), HasSubstr("map.txt:3: the map is ragged"));
    EXPECT_THAT(RefuseMap("..G\n.x.\n"), HasSubstr("map.txt:2: column 2 holds 'x'"));
    EXPECT_THAT(RefuseMap("...\n"), HasSubstr("no goal"));
    EXPECT_THAT(RefuseMap(""), HasSubstr("no goal"));
    EXPECT_THAT(RefuseMap(std::string(4097, 'G')), HasSubstr("at most 4096"));
}

TEST(Table, IsReadInAnyOrder)
{
    const TemporaryFolder folder;
    const QtaccelWorld world =
        ReadQtaccelTable(folder.Write("world.csv",
                                      "state,action,next_state,reward,done\n1,1,0,2.5,yes\n0,0,0,0,"
                                      "\n1,0,1,-1,0\n0,1,1,0,false\n"));
    EXPECT_EQ(world.GetWidth(), 2U);
    EXPECT_EQ(world.GetMove(0, 1).next, 1U);
    EXPECT_EQ(world.GetMove(1, 1).reward, 2.5);
    EXPECT_TRUE(world.GetMove(1, 1).terminal);
    EXPECT_FALSE(world.GetMove(0, 0).terminal);
}

TEST(Table, FaultsAreLocated)
{
    const std::string first = "0,0,0,0,0\n0,1,0,0,0\n";
    EXPECT_THAT(RefuseTable(first + "1,0,0,0,0\n"),
                HasSubstr(":4: the transition of state 1, action 1 is missing"));
    EXPECT_THAT(RefuseTable(first + "9999999,0,0,0,0\n"),
                HasSubstr("state 1, action 0 is missing"));
    EXPECT_THAT(RefuseTable("0,0,0,0,0\n0,1,1,0,0\n"),
                HasSubstr(":3: next_state 1 is out of range"));
    EXPECT_THAT(RefuseTable(first + "0,1,0,0,0\n"), HasSubstr(":4: state 0 has action 1 already"));
    EXPECT_THAT(RefuseTable("0,0,-1,0,0\n"), HasSubstr("world.csv:2"));
    EXPECT_THAT(RefuseTable("0,0,0,0,maybe\n"), HasSubstr(":2: terminal"));
    EXPECT_THAT(RefuseTable(""), HasSubstr("no transitions"));
}

TEST(Judge, CountsPathsAndNotOnlyFirstSteps)
{
    const QtaccelWorld world(QtaccelGrid{{".#....G"}}, 4);
    const QtaccelJudge judge(world, 0.9);
    EXPECT_EQ(judge.GetCutOffStates(), 1U);
    EXPECT_EQ(judge.GetLongestPath(), 4U);

    QtaccelTables tables(world.GetAddresses(), 4);
    for (const uint32_t x : {2, 3, 5})
    {
        tables.Store(world.GetState(x, 0), 2, 1, true);
    }
    EXPECT_EQ(judge.Score(tables).optimalActions, 0.75);
    EXPECT_EQ(judge.Score(tables).optimalPaths, 0.25);
}

TEST(Judge, WeighsARewardNowAgainstALargerOneLater)
{
    const QtaccelWorld world({{0, true, 1}, {1, false, 0}, {1, true, 2}, {1, true, 2}}, 2);
    EXPECT_TRUE(QtaccelJudge(world, 0.4).IsOptimal(0, 0));
    EXPECT_FALSE(QtaccelJudge(world, 0.4).IsOptimal(0, 1));
    EXPECT_FALSE(QtaccelJudge(world, 0.6).IsOptimal(0, 0));
    EXPECT_TRUE(QtaccelJudge(world, 0.6).IsOptimal(0, 1));
}

TEST(Design, SurvivesItsDescription)
{
    QtaccelDesign design{{}, LoadFpgaProfile("xc7z020"), {}};
    design.settings.algorithm = QtaccelAlgorithm::SARSA;
    design.settings.seed = ~uint64_t{0};
    design.worlds = {MakeQtaccelBandit(3, 2, 0), {MakeQtaccelGrid(100, 0.2, 1), 8, {1, -0.5, 0.1}}};
    const Document described = DescribeQtaccel(design);
    const QtaccelDesign read = ReadQtaccelDesign(ParseJson(described.ToJson(), "design.json"));
    EXPECT_EQ(DescribeQtaccel(read).ToJson(), described.ToJson());
    EXPECT_EQ(read.worlds[0].GetMove(7, 1).reward, design.worlds[0].GetMove(7, 1).reward);
}

TEST(Design, RefusesMemoryThatIsTooSlow)
{
    QtaccelDesign design{{}, LoadFpgaProfile("xcvu13p"), {MakeQtaccelBandit(2, 1, 0)}};
    design.profile.blockRam.rules.readLatency = 2;
    EXPECT_THAT(GetInputError([&] { design.GetNeeds(); }), HasSubstr("read latency"));
}

} // namespace

} // namespace ns3::innet

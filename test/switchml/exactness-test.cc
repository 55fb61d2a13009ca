// SPDX-License-Identifier: GPL-2.0-only

#include "switchml-fixture.h"

#include "ns3/innet-csv.h"
#include "ns3/innet-text-file.h"

#include <cmath>
#include <filesystem>
#include <random>

using namespace ns3::innet;
using testing::ElementsAre;
using testing::HasSubstr;

namespace
{

constexpr const char* HARSH =
    " --loss=0.1 --corrupt=0.05 --duplicate=0.1 --jitter=40us --timeout=10us";

/// Draws the flags of random runs.
class Dice
{
  public:
    explicit Dice(uint32_t seed)
        : m_random(seed)
    {
    }

    uint32_t Between(uint32_t least, uint32_t most)
    {
        return least + m_random() % (most - least + 1);
    }

    std::string Pick(const std::vector<std::string>& choices)
    {
        return " " + choices[m_random() % choices.size()];
    }

    std::string DrawFaults()
    {
        std::string flags = Concat(" --RngRun=", Between(1, 1000000));
        flags += Pick({"", "--loss=0.01", "--loss=0.1"});
        flags += Pick({"", "--corrupt=0.05"});
        flags += Pick({"", "--duplicate=0.2"});
        flags += Pick({"", "--jitter=2us", "--jitter=60us --timeout=15us", "--timeout=300ns"});
        return flags + Pick({"--transport=ethernet", "--transport=udp", "--transport=socket"});
    }

  private:
    std::mt19937 m_random;
};

/// Writes a rank file for each text. @return The flag that reads them.
std::string
WriteRanks(const TemporaryFolder& folder, const std::vector<std::string>& texts)
{
    for (std::size_t rank = 0; rank < texts.size(); ++rank)
    {
        folder.Write(Concat("data-rank-", rank, ".csv"), texts[rank]);
    }
    return " --input=" + folder.GetPath();
}

std::vector<double>
ReadResult(const SwitchMlRun& run, uint32_t rank)
{
    std::vector<double> values;
    CsvReader csv(run.GetPath(Concat("result-rank-", rank, ".csv")), {}, CsvHeader::NONE);
    while (csv.Next())
    {
        values.push_back(csv.GetReal(0));
    }
    return values;
}

} // namespace

TEST(Exactness, EveryWorkerCountOnEveryTransportUnderAllFaults)
{
    for (const char* transport : {"ethernet", "udp", "socket"})
    {
        for (const uint32_t workers : {1, 2, 3, 4, 5, 6, 7, 8, 64})
        {
            for (const uint32_t elements : {1, 333})
            {
                EXPECT_TRUE(
                    SwitchMlRun(Concat("--slots=2 --iterations=2 --transport=", transport) +
                                Concat(" --workers=", workers, " --elements=", elements, HARSH))
                        .IsExact(2 * elements));
            }
        }
    }
}

TEST(Exactness, RandomRunsOnOneSwitch)
{
    Dice dice(1);
    for (int i = 0; i < 60; ++i)
    {
        const uint32_t elements = dice.Between(1, 2000);
        const uint32_t iterations = dice.Between(1, 3);
        std::string flags = Concat("--elements=", elements, " --iterations=", iterations);
        flags += Concat(" --workers=", dice.Between(1, 9));
        flags += Concat(" --slots=", dice.Between(1, 20));
        flags += Concat(" --chunk=", dice.Between(8, 32));
        flags += dice.Pick({"--dtype=uint32", "--dtype=int32"});
        flags += dice.Pick({"", "--host-cost=200ns"});
        EXPECT_TRUE(SwitchMlRun(flags + dice.DrawFaults()).IsExact(elements * iterations));
    }
}

TEST(Exactness, RandomRunsWithEveryFeature)
{
    Dice dice(2);
    for (int i = 0; i < 80; ++i)
    {
        const uint32_t elements = dice.Between(1, 4000);
        const uint32_t jobs = dice.Between(1, 3);
        std::string flags = Concat("--iterations=2 --elements=", elements, " --jobs=", jobs);
        flags += Concat(" --workers=", dice.Between(1, 4));
        flags += Concat(" --slots=", dice.Between(1, 6));
        flags += dice.Pick({"", "--job-hosts=separate"});
        flags += dice.Pick({"", "", "", "--algorithm=ring", "--algorithm=ps"});
        flags += dice.Pick({"", "--chunk=64", "--chunk=256 --pipes=4", "--chunk=24 --pipes=3"});
        flags += dice.Pick({"--dtype=int32", "--dtype=float32"});
        flags += dice.Pick({"", "--topology=leaf-spine:6x2x2", "--topology=fat-tree:4"});
        flags += dice.Pick({"", "--straggler-delay=100us"});
        flags += dice.Pick(
            {"", "--topology=fat-tree:4 --background=ping+tcp:0-5+udp:1Gbps:2-1 --rate=10Gbps"});
        EXPECT_TRUE(SwitchMlRun(flags + dice.DrawFaults()).IsExact(2.0 * elements * jobs));
    }
}

TEST(Topologies, ALinkIsUsedOrRefusedButNeverLiesIdle)
{
    const auto write = [](const TemporaryFolder& folder, const std::string& plan) {
        const std::vector<std::string> lines = Split(plan, ';');
        std::string text;
        for (std::size_t i = 0; i < lines.size(); ++i)
        {
            text += lines[i] + (i < 2 ? "\n" : " 100Gbps 1us 0\n");
        }
        return " --elements=999 --topology=" + folder.Write("t.txt", text);
    };
    const TemporaryFolder folder;
    for (const std::string algorithm :
         {"--algorithm=switchml", "--algorithm=ring", "--algorithm=ps"})
    {
        // Two switches a rack; two switches that each have both hosts; a server with an NVSwitch.
        for (const auto& [plan, cause] : std::vector<std::pair<std::string, std::string>>{
                 {"7 5 8;2 3 4 5 6;0 2;0 3;1 4;1 5;2 6;3 6;4 6;5 6", "by several links"},
                 {"4 2 4;2 3;0 2;1 3;0 3;1 2", "by several links"},
                 {"4 2 1 1 4 A100;2 3;0 2;1 2;0 3;1 3", "by an NVSwitch"}})
        {
            const SwitchMlRun run(algorithm + write(folder, plan));
            EXPECT_TRUE(algorithm == "--algorithm=switchml" ? run.EndsWith(2, cause)
                                                            : run.IsExact(999));
        }
        // A first link that leads to no worker is of no use to a real one either.
        for (const char* transport :
             {" --transport=ethernet", " --transport=udp", " --transport=socket"})
        {
            const SwitchMlRun run(algorithm + transport +
                                  write(folder, "5 3 4;2 3 4;0 2;1 3;0 4;1 4"));
            EXPECT_TRUE(run.IsExact(999));
            EXPECT_EQ(run.GetMetric("retransmissions"), 0);
        }
    }
    const std::string star = write(folder, "3 1 2;2;0 2;1 2");
    EXPECT_TRUE(SwitchMlRun("--rate=10Gbps" + star).EndsWith(2, "--rate would apply to no link"));
}

TEST(Topologies, AFileMayBeNamedLikeAShapeInAnotherCase)
{
    const TemporaryFolder folder;
    folder.Write("Star", "4 1 3\n3\n0 3 100Gbps 1us 0\n1 3 100Gbps 1us 0\n2 3 100Gbps 1us 0\n");
    ProcessOptions options;
    options.directory = folder.GetPath();
    const ProcessResult result =
        RunProcess({GetProgram("innet-switchml"), "--topology=Star", "--elements=9", "--out=a"},
                   options);
    ASSERT_EQ(result.status, 0) << result.err;
    EXPECT_THAT(ReadTextFile(folder.GetPath("a/summary.json")),
                testing::ContainsRegex("\"workers\": ?3"));
}

TEST(Exactness, FullBuffersLoseOnlyTime)
{
    // The first overflows the hosts, and the second the loopback ports between pipes.
    const SwitchMlRun host("--elements=20000 --workers=3 --straggler-delay=1ms --host-cost=1us "
                           "--slots=64 --ns3::innet::BypassEndpoint::ReceiveBuffer=4");
    EXPECT_TRUE(host.IsExact(20000));
    EXPECT_GT(host.GetMetric("link_drops_receive_buffer"), 0);
    const SwitchMlRun pipes("--elements=100000 --workers=3 --chunk=256 --pipes=4 --rate=400Gbps "
                            "--ns3::innet::PisaSwitch::BufferBytes=20000");
    EXPECT_TRUE(pipes.IsExact(100000));
    EXPECT_GT(pipes.GetMetric("switch_drops_buffer"), 0);
}

TEST(Exactness, ThePublishedBitmapSurvivesLossButNotReordering)
{
    const std::string flags =
        "--slot-logic=bitmap --elements=20000 --slots=4 --workers=3 --loss=0.05";
    EXPECT_TRUE(SwitchMlRun(flags).IsExact(20000));
    EXPECT_TRUE(SwitchMlRun(flags + " --chunk=256 --pipes=4 --target=tofino2").IsExact(20000));
    EXPECT_TRUE(SwitchMlRun(flags + HARSH).EndsWith(1, "wrong elements; worker"));
}

TEST(Exactness, CorruptionThatNoChecksumCatchesIsReported)
{
    const SwitchMlRun run(
        "--elements=20000 --corrupt=0.01 --ns3::innet::EthernetChannel::CheckFcs=0");
    EXPECT_EQ(run.GetResult().status, 1);
    EXPECT_GT(run.GetMetric("wrong_elements"), 0);
}

TEST(RankFiles, SumsAreThoseOfTheFiles)
{
    const TemporaryFolder folder;
    const std::string input =
        WriteRanks(folder, {"1,2,4294967295\r\n7", "10\n20\n2\n0\n", "0;0;0;5"});
    for (const char* algorithm : {"switchml", "ring", "ps"})
    {
        const SwitchMlRun run(Concat("--wrap --chunk=3 --algorithm=", algorithm, input, HARSH));
        ASSERT_TRUE(run.IsExact(4));
        for (const uint32_t rank : {0, 1, 2})
        {
            EXPECT_THAT(ReadResult(run, rank), ElementsAre(11, 22, 1, 12));
        }
    }
    const TemporaryFolder negative;
    const SwitchMlRun run("--wrap --dtype=int32" + WriteRanks(negative, {"-5,2147483647", "3,1"}));
    EXPECT_THAT(ReadResult(run, 1), ElementsAre(-2, -2147483648.0));
}

TEST(RankFiles, AnOverflowIsCountedAndFailsTheRunUnlessAskedFor)
{
    std::mt19937 random(3);
    for (const bool isSigned : {false, true})
    {
        const int64_t least = isSigned ? INT32_MIN : 0;
        std::vector<int64_t> sums(200);
        std::vector<std::string> texts(3);
        for (std::string& text : texts)
        {
            for (int64_t& sum : sums)
            {
                const int64_t value = least + static_cast<int64_t>(random());
                sum += value;
                text += Concat(value, '\n');
            }
        }
        const auto overflows = [&](int64_t sum) { return sum < least || sum > least + UINT32_MAX; };
        const auto first = std::find_if(sums.begin(), sums.end(), overflows);
        const TemporaryFolder folder;
        const std::string flags = (isSigned ? "--dtype=int32" : "") + WriteRanks(folder, texts);
        const SwitchMlRun run(flags + " --duplicate=0.1");
        EXPECT_TRUE(run.EndsWith(1, Concat("element ", first - sums.begin(), " is ", *first, ',')));
        EXPECT_FALSE(std::filesystem::exists(run.GetPath("result-rank-0.csv")));
        const SwitchMlRun wrapped(flags + " --wrap --algorithm=ring");
        EXPECT_TRUE(wrapped.IsExact(200));
        for (const SwitchMlRun* each : {&run, &wrapped})
        {
            EXPECT_EQ(each->GetMetric("overflowed_elements"),
                      std::count_if(sums.begin(), sums.end(), overflows));
        }
    }
    // Only the whole sum counts.
    const TemporaryFolder folder;
    const SwitchMlRun run("--dtype=int32" + WriteRanks(folder, {"2147483647", "9", "-10"}));
    EXPECT_THAT(ReadResult(run, 0), ElementsAre(2147483646));
    EXPECT_EQ(run.GetMetric("overflowed_elements"), 0);
}

TEST(RankFiles, FloatsAreWithinTheBoundAtEveryScale)
{
    const TemporaryFolder folder;
    const SwitchMlRun run("--dtype=float32 --chunk=2 --slots=2" +
                          WriteRanks(folder,
                                     {"0.75,-0.1, 0,0, 1e-40,2e-38, 3e38,1e38, -1,1e-12",
                                      "1.5,0.001, 0,0, 1e-40,0,    -2e38,1e38, 1,1e-12"}));
    ASSERT_TRUE(run.IsExact(10));
    const std::vector<double> exact = {2.25, -0.099, 0, 0, 2e-40, 2e-38, 1e38, 2e38, 0, 2e-12};
    const std::vector<double> largest = {1.5, 0, 2e-38, 3e38, 1};
    const std::vector<double> result = ReadResult(run, 0);
    for (std::size_t i = 0; i < exact.size(); ++i)
    {
        // Beside the bound for two workers, the files' decimals are themselves rounded to floats.
        EXPECT_NEAR(result[i], exact[i], largest[i / 2] * (4 * 0x1p-30 + 0x1p-22)) << i;
    }
}

TEST(RankFiles, WhatCannotBeSummedIsReported)
{
    const auto run = [](const std::string& flags, const std::vector<std::string>& texts) {
        const TemporaryFolder folder;
        const ProcessResult result = SwitchMlRun(flags + WriteRanks(folder, texts)).GetResult();
        return Concat(result.status, ' ', result.err);
    };
    EXPECT_THAT(run("", {"1,2", "1"}), testing::ContainsRegex("^2 .*rank-1.csv: its length is 1"));
    EXPECT_THAT(run("", {"1\nx"}), HasSubstr("data-rank-0.csv:2: cell 1: 'x' is not a whole"));
    EXPECT_THAT(run("", {"-1"}), HasSubstr("--dtype"));
    EXPECT_THAT(run("", {""}), HasSubstr("data-rank-0.csv: holds no numbers"));
    EXPECT_THAT(run("--workers=2", {"1"}), HasSubstr("data-rank-1.csv: cannot be read"));
    EXPECT_THAT(run("--elements=5", {"1"}), HasSubstr("--elements is 5"));
    EXPECT_THAT(run("--dtype=float32", {"1", "nan"}), HasSubstr("rank-1.csv:1: cell 1: 'nan'"));
    EXPECT_THAT(run("--dtype=float32", {"1e39"}), HasSubstr("infinite as a float32"));
    EXPECT_THAT(run("--dtype=float32", {"3e38", "3e38"}), testing::ContainsRegex("^1 .*got inf"));
}

// SPDX-License-Identifier: GPL-2.0-only

#include "ns3/innet-text-file.h"
#include "ns3/innet-text.h"
#include "ns3/test-support.h"

#include <gmock/gmock.h>
#include <random>

namespace ns3::innet
{
namespace
{

using testing::HasSubstr;

/// The p4 scenario over RoCE.
class RoceScenario : public testing::Test
{
  protected:
    /// @return a run of the flow list @p flows, with @p flags
    std::unique_ptr<ScenarioRun> Start(const std::string& flows, const std::string& flags = "")
    {
        m_folder.Write("flows", flows);
        std::vector<std::string> words = SplitWords("--transport=roce " + flags);
        words.push_back("--flow-file=" + m_folder.GetPath("flows"));
        return std::make_unique<ScenarioRun>("p4", words);
    }

    /// @return a list of @p flows of @p bytes each, from hosts 1 to @p senders in turn, to host 0
    static std::string MakeIncast(uint32_t senders, uint32_t flows, uint64_t bytes)
    {
        std::string list = Concat("Nodes ", senders + 1, "\nConnections ", flows, "\n");
        for (uint32_t flow = 0; flow < flows; ++flow)
        {
            list += Concat(1 + flow % senders, "->0 start 0 size ", bytes, "\n");
        }
        return list;
    }

    /// @return the last column of a table of @p run
    static std::vector<double> ReadLast(const ScenarioRun& run, const std::string& table)
    {
        const std::vector<std::string> rows = SplitWords(ReadTextFile(run.GetPath(table)));
        std::vector<double> values;
        for (std::size_t row = 1; row < rows.size(); ++row)
        {
            values.push_back(std::stod(Split(rows[row], ',').back()));
        }
        return values;
    }

    TemporaryFolder m_folder;
};

TEST_F(RoceScenario, OneFlowHasTheGoodputOfItsFraming)
{
    for (const auto& [mtu, share] : {std::pair{4096, 0.9804}, {1024, 0.9259}})
    {
        const auto run = Start(MakeIncast(1, 1, 200'000'000), Concat("--mtu=", mtu));
        EXPECT_NEAR(200e6 * 8 / 100e3 / ReadLast(*run, "flows.csv").at(0), share, 0.0005);
    }
}

TEST_F(RoceScenario, AFlowThatIsAloneHasASlowdownOfOne)
{
    m_folder.Write("links", "4 2 3\n2 3\n0 2 100Gbps 1us 0\n2 3 400Gbps 3us 0\n3 1 25Gbps 1us 0\n");
    const auto run = Start("4\n0 1 3 1 0\n0 1 3 4097 1\n1 0 3 10000 2\n1 0 3 409600 3\n",
                           "--cc=none --topology=" + m_folder.GetPath("links"));
    EXPECT_THAT(ReadLast(*run, "slowdown.csv"),
                testing::AllOf(testing::SizeIs(4), testing::Each(testing::DoubleNear(1, 1e-5))));
    EXPECT_THAT(ReadTextFile(run->GetPath("report.json")), HasSubstr("Slowdown by flow size"));
}

TEST_F(RoceScenario, FifteenToOneEndsNearTheLinksLimit)
{
    for (const char* flags : {"", "--cc=none", "--topology=fat-tree:4"})
    {
        const auto run = Start(MakeIncast(15, 15, 2'000'000), flags);
        const std::vector<double> times = ReadLast(*run, "flows.csv");
        EXPECT_LT(*std::max_element(times.begin(), times.end()), 1.1 * 15 * 160 * 4178 / 4096)
            << flags;
        EXPECT_EQ(run->GetMetric("retransmissions"), 0) << flags;
    }
}

TEST_F(RoceScenario, SoDoesOneOfSmallPackets)
{
    for (const uint32_t mtu : {1024, 2048})
    {
        const auto run = Start(MakeIncast(15, 15, 2'000'000), Concat("--mtu=", mtu));
        const std::vector<double> times = ReadLast(*run, "flows.csv");
        EXPECT_LT(*std::max_element(times.begin(), times.end()), 1.1 * 15 * 160 * (mtu + 82) / mtu);
    }
}

TEST_F(RoceScenario, AReplayedAcknowledgementEndsNoLiveFlow)
{
    const auto earlier = Start(MakeIncast(1, 1, 40'000), "--pcap");
    const auto run =
        Start(MakeIncast(1, 1, 40'000), "--delay=100us --replay=" + earlier->GetPath("h0-0.pcap"));
    EXPECT_THAT(ReadLast(*run, "slowdown.csv"), testing::ElementsAre(testing::Ge(1 - 1e-5)));
}

TEST_F(RoceScenario, IncastsLoseNothingUnderPfc)
{
    std::mt19937 random(1);
    double pauses = 0;
    for (int trial = 0; trial < 12; ++trial)
    {
        const uint32_t senders = trial == 0 ? 255 : 2 + random() % 254;
        const uint32_t flows = trial == 0 ? 1000 : senders + random() % (1001 - senders);
        const std::string flags =
            Concat("--rate=",
                   std::array{10, 25, 100, 400}[random() % 4],
                   "Gbps --delay=",
                   random() % 5000,
                   "ns --mtu=",
                   1024 << random() % 3,
                   trial % 2 == 0 ? " --cc=none" : "",
                   trial % 3 == 0 ? "" : " --topology=leaf-spine:16x4x16 --buffer=16MiB");
        const auto run = Start(MakeIncast(senders, flows, 60'000'000 / flows), flags);
        EXPECT_EQ(run->GetMetric("flows_completed"), flows) << flags;
        EXPECT_EQ(run->GetMetric("packets_dropped"), 0) << flags;
        EXPECT_EQ(run->GetMetric("retransmissions"), 0) << flags;
        pauses += run->GetMetric("pfc_pauses");
    }
    EXPECT_GT(pauses, 1000);
}

TEST_F(RoceScenario, WithoutPfcLossesAreMendedAndSelectiveRepeatSendsLessAgain)
{
    const std::string flags = "--pfc=false --buffer=200kB --cc=none --recovery=";
    const auto plain = Start(MakeIncast(7, 7, 1'000'000), flags + "go-back-n");
    const auto selective = Start(MakeIncast(7, 7, 1'000'000), flags + "selective");
    EXPECT_EQ(plain->GetMetric("flows_completed"), 7);
    EXPECT_EQ(selective->GetMetric("flows_completed"), 7);
    EXPECT_GT(selective->GetMetric("retransmissions"), 0);
    EXPECT_LT(selective->GetMetric("retransmissions"), plain->GetMetric("retransmissions"));
}

TEST_F(RoceScenario, SprayingUsesEveryPath)
{
    // Four spines of a quarter of the hosts' rate each.
    std::string links = "8 6 10\n2 3 4 5 6 7\n0 2 100Gbps 1us 0\n1 3 100Gbps 1us 0\n";
    for (int spine = 4; spine < 8; ++spine)
    {
        links += Concat("2 ", spine, " 25Gbps 1us 0\n3 ", spine, " 25Gbps 1us 0\n");
    }
    m_folder.Write("links", links);
    const std::string flags = "--cc=none --topology=" + m_folder.GetPath("links");
    const std::string flow = MakeIncast(1, 1, 20'000'000);
    const auto sprayed = Start(flow, flags + " --balance=spray --window=0");
    EXPECT_NEAR(Start(flow, flags)->GetMetric("fct_p50_us") / sprayed->GetMetric("fct_p50_us"),
                4,
                0.3);
    EXPECT_EQ(sprayed->GetMetric("retransmissions"), 0);
}

TEST_F(RoceScenario, PrioritiesAreServedAsInTheSimulatorThatTheFileIsFor)
{
    const auto ratio = [this](const std::string& flows, const std::string& flags = "") {
        const std::vector<double> times =
            ReadLast(*Start(flows, "--cc=none " + flags), "flows.csv");
        return times.at(0) / times.at(1);
    };
    const std::string hpcc = "2\n1 0 2 100 4000000 0\n2 0 6 100 4000000 0\n";
    EXPECT_NEAR(ratio(hpcc), 1, 0.02);
    EXPECT_NEAR(ratio(hpcc, "--class-weights=none"), 2, 0.05);
    EXPECT_NEAR(ratio("Nodes 3\nConnections 2\n1->0 start 0 size 4000000 prio 20\n"
                      "2->0 start 0 size 4000000 prio 10\n"),
                2,
                0.05);
    EXPECT_THAT(Start("1\n1 0 8 100 4000 0\n")->GetResult().err, HasSubstr("flows:2"));
}

TEST_F(RoceScenario, DataInTheHighestClassDoesNotStarveCnps)
{
    const auto peak = [this](int priority) {
        std::string flows = "14\n";
        for (int host = 1; host < 8; ++host)
        {
            flows += Concat(host,
                            " 0 ",
                            priority,
                            " 4000000 0\n0 ",
                            host,
                            ' ',
                            priority,
                            " 4000000 0\n");
        }
        return Start(flows)->GetMetric("queue_peak_bytes");
    };
    EXPECT_NEAR(peak(7) / peak(3), 1, 0.1);
}

TEST_F(RoceScenario, SendersThatTimeOutTogetherFallOutOfStep)
{
    const auto run = Start(MakeIncast(15, 15, 2'000'000), "--pfc=false --buffer=100kB");
    EXPECT_GT(run->GetMetric("timeouts"), 0);
    EXPECT_EQ(run->GetMetric("flows_completed"), 15);
}

TEST_F(RoceScenario, NoFlowIsFasterThanAloneWhereEqualPathsDiffer)
{
    m_folder.Write("links",
                   "6 4 6\n2 3 4 5\n0 2 100Gbps 1us 0\n1 3 100Gbps 1us 0\n2 4 100Gbps 9us 0\n"
                   "4 3 100Gbps 9us 0\n2 5 100Gbps 1us 0\n5 3 100Gbps 1us 0\n");
    std::string flows = "40\n";
    for (int flow = 0; flow < 40; ++flow)
    {
        flows += Concat("0 1 3 10000 ", flow, "\n");
    }
    const std::vector<double> slowdowns =
        ReadLast(*Start(flows, "--topology=" + m_folder.GetPath("links")), "slowdown.csv");
    EXPECT_GT(*std::min_element(slowdowns.begin(), slowdowns.end()), 1 - 1e-5);
    EXPECT_GT(*std::max_element(slowdowns.begin(), slowdowns.end()), 2);
}

TEST_F(RoceScenario, FlagsThatWouldNotBeSimulatedAreRefused)
{
    EXPECT_THAT(ScenarioRun("p4", {"--balance=spray"}).GetResult().err,
                HasSubstr("--balance needs --transport=roce"));
    EXPECT_THAT(Start(MakeIncast(1, 1, 1), "--mtu=1001")->GetResult().err, HasSubstr("--mtu"));
}

TEST_F(RoceScenario, TsharkDecodesDataAcksNaksAndCnps)
{
    const auto tshark = FindOracle("tshark");
    if (!tshark)
    {
        GTEST_SKIP() << "tshark is not installed";
    }
    const auto run =
        Start(MakeIncast(2, 2, 400'001), "--pcap --loss=0.01 --ecn-min=1kB --ecn-max=9kB");
    const ProcessResult decoded = RunProcess(
        SplitWords(*tshark +
                   " -o ip.check_checksum:TRUE -Y ip.checksum.status==1&&!_ws.malformed -T fields "
                   "-E separator=/s -e infiniband.bth.opcode -e infiniband.bth.padcnt "
                   "-e infiniband.aeth.syndrome -e frame.len -r " +
                   run->GetPath("h0-0.pcap")));
    const std::vector<std::string> lines = Split(decoded.out, '\n');
    EXPECT_THAT(
        lines,
        testing::IsSupersetOf(
            {"0 0  4154", "1 0  4154", "2 3  2750", "17 0 31 62", "17 0 96 62", "129 0  74"}))
        << decoded.err;
}

} // namespace
} // namespace ns3::innet

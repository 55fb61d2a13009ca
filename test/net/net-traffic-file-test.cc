// SPDX-License-Identifier: GPL-2.0-only

#include "ns3/innet-text.h"
#include "ns3/net-capture.h"
#include "ns3/net-flow-file.h"
#include "ns3/net-flow-sizes.h"
#include "ns3/net-headers.h"
#include "ns3/test-support.h"

#include <gtest/gtest.h>
#include <random>

namespace ns3::innet
{
namespace
{

/// Gives each test files of its own, all called "input".
class TrafficFile : public testing::Test
{
  protected:
    std::string Write(const std::string& content) const
    {
        return m_folder.Write("input", content);
    }

    /// Expects @p read to refuse each text with its message.
    void ExpectRefusals(const std::function<void(const std::string&)>& read,
                        const std::map<std::string, std::string>& cases) const
    {
        for (const auto& [text, message] : cases)
        {
            const std::string error = GetInputError([&, &text = text] { read(Write(text)); });
            EXPECT_NE(error.find(message), std::string::npos) << text << "\n" << error;
        }
    }

    TemporaryFolder m_folder;
};

std::string
Show(const Flow& flow)
{
    return Concat(flow.source, '>', flow.destination, ':', flow.port, ' ', flow.bytes, ' ') +
           Concat(flow.start);
}

TEST_F(TrafficFile, FlowListsAreRecognisedByContent)
{
    const FlowFile hpcc =
        ReadFlowFile(Write("2\r\n2 1 3 100 5000000000 2.000000001\r\n0 1 3 9 0\r\nprose"));
    EXPECT_EQ(Show(hpcc.flows.at(0)), "2>1:100 5000000000 2000000001000");
    EXPECT_EQ(Show(hpcc.flows.at(1)), "0>1:5001 9 0");
    EXPECT_EQ(hpcc.hostsNeeded, 3U);
    EXPECT_EQ(hpcc.notices.size(), 1U);

    const FlowFile htsim = ReadFlowFile(
        Write("# a matrix\nNodes 16\nConnections 1\nTriggers 0\n1->0 size 2000 id 1 start 2.5\n"),
        MICROSECOND);
    EXPECT_EQ(htsim.hostsNeeded, 16U);
    Topology switchFirst;
    switchFirst.AddSwitch("s");
    switchFirst.AddHost("a");
    switchFirst.AddHost("b");
    EXPECT_EQ(Show(htsim.PlaceOn(switchFirst).at(0)), "2>1:5001 2000 2500000");
    EXPECT_NE(GetInputError([&] { hpcc.PlaceOn(switchFirst); }).find("input:3: 0 is not one of"),
              std::string::npos);
}

TEST_F(TrafficFile, BadFlowListsNameTheLine)
{
    const std::string htsim = "Nodes 4\nConnections 1\n";
    ExpectRefusals([](const std::string& path) { ReadFlowFile(path); },
                   {{"", "empty"},
                    {"what is this", "input:1: not a flow list"},
                    {"2\n0 1 3 100 5 0\n", "input:1: declares 2 flows, but the file holds 1"},
                    {"1\n0 1 3\n", "input:2: expected source"},
                    {"1\n0 0 3 100 5 0\n", "input:2: host 0 sends to itself"},
                    {"1\n0 1 3 100 0 0\n", "input:2: the size"},
                    {"1\n0 1 3 5 1e30\n", "input:2: the start"},
                    {"2\n0 1 3 9 1.0 2\n0 1 3 9 3.0 2\n", "input:3: in ns3-rdma's form"},
                    {htsim + "0->1 colour 1 size 5", "input:3: 'colour' is not modelled"},
                    {htsim + "0->1 size 1 size 5", "input:3: size is given twice"},
                    {htsim + "0->1 start 0", "input:3: the flow has no size"},
                    {htsim + "Failures 1\n", "input:3: failures are not modelled"}});
}

TEST_F(TrafficFile, TriggersThatCannotWorkAreRefused)
{
    const std::string first =
        "Connections 2\nTriggers 1\n0->1 start 0 size 5 send_done_trigger 1\n";
    const std::string both = first + "1->0 trigger 1 size 5\n";
    ExpectRefusals(
        [](const std::string& path) { ReadFlowFile(path); },
        {{both, "input:3: trigger 1 is not declared"},
         {both + "trigger id 1 barrier", "input:5: expected 'trigger id N'"},
         {both + "0->1 start 0 size 5", "input:5: expected a trigger"},
         {both + "trigger id 1 barrier count 2", "input:4: the flow would never start"},
         {first + "1->0 trigger 1 start 0 size 5", "input:4: a flow with a trigger needs"},
         {"Connections 1\nTriggers 1\ntrigger id 1 oneshot\n0->1 trigger 1 size 5 "
          "recv_done_trigger 1",
          "input:4: the flow would never start"}});
}

TEST_F(TrafficFile, SizesAreInterpolatedAndOfferTheLoad)
{
    const FlowSizes sizes = FlowSizes::Read(Write("0 0\n1000 50\n1000 60\n11000 100"));
    EXPECT_DOUBLE_EQ(sizes.GetMean(), 0.5 * 500 + 0.1 * 1000 + 0.4 * 6000);
    EXPECT_DOUBLE_EQ(sizes.GetQuantile(0.25), 500);
    EXPECT_DOUBLE_EQ(sizes.GetQuantile(0.8), 6000);

    const std::vector<Flow> flows = DrawFlows(MakeStar(4), sizes, 0.3, 10 * MILLISECOND, 1);
    std::array<double, 4> received{};
    for (const Flow& flow : flows)
    {
        ASSERT_NE(flow.source, flow.destination);
        received.at(flow.destination) += static_cast<double>(flow.bytes);
    }
    for (const double bytes : received)
    {
        EXPECT_NEAR(bytes * 8 / 0.01 / 100e9, 0.3, 0.015);
    }
    EXPECT_NE(GetInputError([&] { DrawFlows(MakeStar(4), sizes, 1, SECOND, 1); }).find("limit"),
              std::string::npos);
}

TEST_F(TrafficFile, HomasFormNeedsAUnitIfItMayCountPackets)
{
    EXPECT_DOUBLE_EQ(FlowSizes::Read(Write("150\n100 0.5\n300 1.0\n")).GetMean(), 150);
    EXPECT_DOUBLE_EQ(FlowSizes::Read(Write("2\n1 0.5\n5 1\n"), 1000).GetMean(), 2000);
    ExpectRefusals([](const std::string& path) { FlowSizes::Read(path); },
                   {{"2\n1 0.5\n5 1\n", "--cdf-unit"},
                    {"", "holds no sizes"},
                    {"0 0\n10 90\n", "input:2: the cumulative shares must end"},
                    {"0 0\n10 90\n5 100\n", "input:3: sizes and shares must rise"},
                    {"0 0\n0 100\n", "under one byte"},
                    {"0 0\nten 100\n", "input:2: "}});
}

/// @return the numbers as 32-bit words
std::string
Pack(const std::vector<uint32_t>& words, bool bigEndian = false)
{
    std::string bytes;
    for (const uint32_t word : words)
    {
        for (int i = 0; i < 4; ++i)
        {
            bytes += static_cast<char>(word >> 8 * (bigEndian ? 3 - i : i));
        }
    }
    return bytes;
}

/// @return a capture of two packets, 1.000002 s apart in microseconds; the second is saved in part
std::string
MakePcap(uint32_t magic, bool bigEndian, uint32_t linkType, const std::string& packet)
{
    const auto size = static_cast<uint32_t>(packet.size());
    return Pack({magic, bigEndian ? 0x20004U : 0x40002U, 0, 0, 65535, linkType}, bigEndian) +
           Pack({1'700'000'000, 5, size, size}, bigEndian) + packet +
           Pack({1'700'000'001, 7, size, size + 100}, bigEndian) + packet;
}

std::string
GetBytes(const Frame& frame)
{
    return {frame.Data(), frame.Data() + frame.Size()};
}

TEST_F(TrafficFile, PcapIsReadInEitherOrderAndResolution)
{
    const std::string packet = "some bytes of a frame";
    for (const bool bigEndian : {false, true})
    {
        const Capture micro(Write(MakePcap(0xa1b2c3d4, bigEndian, 1, packet)));
        EXPECT_EQ(micro.GetTime(1), SECOND + 2 * MICROSECOND);
        EXPECT_EQ(GetBytes(micro.GetFrame(0)), packet);
        EXPECT_EQ(GetBytes(micro.GetFrame(1)), packet + std::string(100, '\0'));
        const Capture nano(Write(MakePcap(0xa1b23c4d, bigEndian, 1, packet)));
        EXPECT_EQ(nano.GetTime(1), SECOND + 2 * NANOSECOND);
    }
    const Capture unordered(
        Write(MakePcap(0xa1b2c3d4, false, 1, packet) + Pack({1'700'000'000, 1, 5, 5}) + "first"));
    EXPECT_EQ(GetBytes(unordered.GetFrame(0)), "first");
    EXPECT_EQ(unordered.GetTime(1), 4 * MICROSECOND);
    const Capture ppp(Write(MakePcap(0xa1b2c3d4, false, 9, std::string("\0\x21", 2) + "E ip")));
    EXPECT_EQ(GetBytes(ppp.GetFrame(0)), std::string(12, '\0') + '\x08' + '\0' + "E ip");

    const std::string whole = MakePcap(0xa1b2c3d4, false, 1, packet);
    const Capture cut(Write(whole.substr(0, whole.size() - 1)));
    EXPECT_EQ(cut.GetSize(), 1U);
    EXPECT_TRUE(EndsWith(cut.GetNotices().at(0), "cut short after packet 1"));
    ExpectRefusals([](const std::string& path) { Capture{path}; },
                   {{"", "not a pcap"},
                    {"\x1f\x8b..", "gunzip"},
                    {whole.substr(0, 24), "no whole packet"},
                    {whole.substr(0, 24) + Pack({0, 0, 1U << 31, 1}), "packet 1: "},
                    {whole.substr(0, 24) + Pack({0, 0, 0, 100000}), "packet 1: it has"},
                    {MakePcap(0xa1b2c3d4, false, 105, packet), "link type 105"}});
}

TEST_F(TrafficFile, PcapngFromWiresharkGivesTheSamePackets)
{
    const auto editcap = FindOracle("editcap");
    if (!editcap)
    {
        GTEST_SKIP() << "editcap is not installed";
    }
    const std::string pcap = Write(MakePcap(0xa1b23c4d, true, 1, "some bytes of a frame"));
    const std::string pcapng = m_folder.GetPath("misnamed.pcap");
    RunProcess({*editcap, "-F", "pcapng", pcap, pcapng});
    const Capture capture(pcapng);
    ASSERT_EQ(capture.GetSize(), 2U);
    EXPECT_EQ(capture.GetTime(1), SECOND + 2 * NANOSECOND);
    EXPECT_EQ(GetBytes(capture.GetFrame(1)), GetBytes(Capture(pcap).GetFrame(1)));
}

TEST_F(TrafficFile, MergedCapturesKeepEveryByte)
{
    for (const uint32_t type : {1, 101}) // Ethernet, and raw IP
    {
        const Capture merged(Write(Pack({0x0a0d0d0a, 28, 0x1a2b3c4d, 1, ~0U, ~0U, 28}) +
                                   Pack({1, 20, type, 2, 20}) + Pack({1, 20, type, 65535, 20}) +
                                   Pack({6, 36, 0, 0, 8, 4, 4, 0x07000045, 36}) +
                                   Pack({6, 36, 1, 0, 9, 4, 4, 0x09000045, 36})));
        ASSERT_EQ(merged.GetSize(), 2U);
        EXPECT_EQ(GetBytes(merged.GetFrame(0)).back(), 7);
        EXPECT_EQ(GetBytes(merged.GetFrame(1)).back(), 9);
    }
}

TEST_F(TrafficFile, DamagedCapturesAreReadOrRefused)
{
    const std::string pcapng = Pack({0x0a0d0d0a, 28, 0x1a2b3c4d, 1, ~0U, ~0U, 28}) +
                               Pack({1, 28, 1, 0, 0x10009, 0x83, 28}) +
                               Pack({6, 36, 0, 0, 8, 4, 4, 42, 36}) +
                               Pack({6, 36, 0, 0, 12, 4, 4, 43, 36}) + Pack({3, 20, 3, 44, 20});
    const Capture intact(Write(pcapng));
    ASSERT_EQ(intact.GetSize(), 3U);
    EXPECT_EQ(intact.GetTime(2) - intact.GetTime(1), SECOND / 2); // its clock counts eighths
    EXPECT_EQ(intact.GetFrame(0).Size(), 3U); // it has no time, which counts as 0

    std::mt19937 random(6);
    int refused = 0;
    for (int round = 0; round < 400; ++round)
    {
        std::string bytes = round % 2 == 0 ? pcapng : MakePcap(0xa1b2c3d4, false, 113, pcapng);
        bytes[random() % std::min<size_t>(bytes.size(), 150)] = static_cast<char>(random());
        const std::string error = GetInputError([&] {
            const Capture capture(Write(bytes));
            EXPECT_LE(capture.GetFrame(capture.GetSize() - 1).Size(), Frame::MAX_BYTES);
        });
        refused += error != "no error" ? 1 : 0;
    }
    EXPECT_GT(refused, 40);
    EXPECT_LT(refused, 360);
}

TEST_F(TrafficFile, PublishedSamplesHaveTheirFigures)
{
    if (!FindData("inputs/hpcc-flow.txt"))
    {
        GTEST_SKIP() << "INNET_DATA does not hold the sample inputs";
    }
    const auto path = [](const std::string& name) { return FindData("inputs/" + name).value(); };
    const FlowFile hpcc = ReadFlowFile(path("hpcc-flow.txt"));
    ASSERT_EQ(hpcc.flows.size(), 2U);
    EXPECT_EQ(Show(hpcc.flows[1]), "3>1:100 200000000 2000000000000");
    const FlowFile htsim = ReadFlowFile(path("htsim-perm-1024.cm"));
    ASSERT_EQ(htsim.flows.size(), 1024U);
    EXPECT_EQ(Show(htsim.flows[1023]), "530>825:5001 2000000 0");

    const FlowSizes search = FlowSizes::Read(path("hpcc-websearch-cdf.txt"));
    EXPECT_NEAR(search.GetMean(), 1'711'250, 1e-3);
    EXPECT_NEAR(search.GetQuantile(0.5), 73'077, 0.5);
    const FlowSizes hadoop = FlowSizes::Read(path("hpcc-hadoop-cdf.txt"));
    EXPECT_NEAR(hadoop.GetMean(), 120'420.75, 1e-3);
    EXPECT_NEAR(hadoop.GetQuantile(0.5), 700, 1e-6);

    const Capture planter(path("planter-features.pcap"));
    ASSERT_EQ(planter.GetSize(), 45U);
    EXPECT_EQ(planter.GetTime(44), 7578 * MICROSECOND);
    EXPECT_EQ(LoadBe32(planter.GetFrame(0).Data() + 18), 55U);
}

} // namespace
} // namespace ns3::innet

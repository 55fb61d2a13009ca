// SPDX-License-Identifier: GPL-2.0-only
// Captures through the switch: features, collisions, ageing, labels, and what follows a verdict.

#include "classifier-fixture.h"

#include "ns3/innet-csv.h"
#include "ns3/innet-text-file.h"
#include "ns3/net-capture-writer.h"

#include <boost/crc.hpp>
#include <numeric>
#include <random>
#include <set>

namespace ns3::innet::classifier
{
namespace
{

using testing::HasSubstr;
using Words = std::vector<std::string>;
using Numbers = std::vector<int64_t>;

/// A TCP packet of the flow with this source port. Only its IPv4 header claims its length.
struct TestPacket
{
    int64_t nanoseconds = 0;
    uint16_t port = 0;
    uint16_t length = 40;
    uint8_t flags = 0;

    std::vector<uint8_t> MakeFrame() const
    {
        std::vector<uint8_t> frame(60);
        WriteUdpHeaders(frame.data(), {1, 0xac100001, port}, {2, 0xc0a80001, 443}, 0);
        StoreBe16(&frame[16], length);
        frame[23] = IP_PROTOCOL_TCP;
        frame[47] = flags;
        if (port % 3 == 0)
        {
            frame.insert(frame.begin() + 12, {0x81, 0, 0, 7});
        }
        return frame;
    }
};

class ClassifierFlows : public testing::Test
{
  protected:
    std::string WriteCapture(const std::vector<TestPacket>& packets) const
    {
        CaptureWriter writer(m_folder.GetPath("c.pcap"), 128);
        for (const TestPacket& packet : packets)
        {
            writer.Add(packet.nanoseconds, packet.MakeFrame());
        }
        writer.Close();
        return "--replay=" + m_folder.GetPath("c.pcap");
    }

    /// A stump that says class 1 for more than 500 bytes.
    std::string WriteStump() const
    {
        return m_folder.Write("stump.json",
                              R"({"learner": {"objective": {"name": "binary:logistic"},
            "learner_model_param": {"base_score": "5E-1", "num_feature": "1"},
            "gradient_booster": {"name": "gbtree", "model": {"tree_info": [0], "trees": [{
                "tree_param": {}, "left_children": [1, -1, -1], "right_children": [2, -1, -1],
                "split_indices": [0, 0, 0], "split_conditions": [501, -1, 1],
                "default_left": [0, 0, 0]}]}}}})");
    }

    Labels ReadLabels(const std::string& text, const std::string& column = "") const
    {
        return {m_folder.Write("l.csv", text), column, ""};
    }

    TemporaryFolder m_folder;
};

/// The features of a flow from all of its first packets at once.
Numbers
Summarise(const std::vector<TestPacket>& packets)
{
    Numbers lengths;
    Numbers gaps;
    Numbers counts(8);
    for (const TestPacket& packet : packets)
    {
        lengths.push_back(packet.length);
        gaps.push_back(packet.nanoseconds / 1024);
        for (size_t flag = 0; flag < counts.size(); ++flag)
        {
            counts[flag] += packet.flags >> flag & 1;
        }
    }
    std::adjacent_difference(gaps.begin(), gaps.end(), gaps.begin());
    gaps.erase(gaps.begin());
    Numbers row{packets[0].port, 443, 6, lengths.back(), 64};
    row.insert(row.end(),
               {std::accumulate(lengths.begin(), lengths.end(), int64_t{0}),
                *std::min_element(lengths.begin(), lengths.end()),
                *std::max_element(lengths.begin(), lengths.end()),
                std::accumulate(gaps.begin(), gaps.end(), int64_t{0}),
                *std::min_element(gaps.begin(), gaps.end()),
                *std::max_element(gaps.begin(), gaps.end()),
                counts[1],
                counts[4],
                counts[3],
                counts[0]});
    return row;
}

TEST_F(ClassifierFlows, FeaturesAreThoseOfEachFlowUnlessItCollided)
{
    std::mt19937_64 random(1);
    std::vector<TestPacket> packets;
    std::map<int64_t, std::vector<TestPacket>> flows;
    for (int64_t time = 0; packets.size() < 6000; time += 1024 * (1 + random() % 300))
    {
        const auto port = static_cast<uint16_t>(1000 + packets.size() / 30 + random() % 40);
        packets.push_back({time,
                           port,
                           static_cast<uint16_t>(40 + random() % 1460),
                           static_cast<uint8_t>(random())});
        flows[port].push_back(packets.back());
    }
    std::shuffle(packets.begin(), packets.begin() + 50, random);
    const std::string replay = WriteCapture(packets);
    for (const auto& [slots, count] : {std::pair<int, size_t>(32768, 4), {64, 5}, {512, 17}})
    {
        // With no delay, a packet reaches the switch in the tick in which it was captured.
        const ScenarioRun run("inference",
                              {replay,
                               "--delay=0",
                               "--host-delay=0",
                               Concat("--flow-slots=", slots),
                               Concat("--flow-packets=", count)});
        ASSERT_EQ(run.GetResult().status, 0) << run.GetResult().err;
        CsvReader features(run.GetPath("features.csv"));
        size_t rows = 0;
        for (; features.Next(); ++rows)
        {
            Numbers row(features.GetSize());
            std::generate(row.begin(), row.end(), [&, column = 0]() mutable {
                return features.GetInteger(column++);
            });
            ASSERT_EQ(row, Summarise({flows[row[0]].begin(), flows[row[0]].begin() + count}));
        }
        const size_t due =
            std::count_if(flows.begin(), flows.end(), [count = count](const auto& flow) {
                return flow.second.size() >= count;
            });
        EXPECT_EQ(run.GetMetric("flows"), flows.size());
        EXPECT_EQ(run.GetMetric("flows_short"), flows.size() - due);
        EXPECT_EQ(run.GetMetric("flows_lost"), due - rows);
        // Nothing times out here, so each slot keeps its first flow.
        std::set<uint32_t> taken;
        for (const auto& flow : flows)
        {
            std::array<uint8_t, 13>
                key{IP_PROTOCOL_TCP, 1, 0xbb, 192, 168, 0, 1, 0, 0, 172, 16, 0, 1};
            StoreBe16(&key[7], flow.first);
            boost::crc_32_type crc;
            crc.process_bytes(key.data(), key.size());
            taken.insert(crc.checksum() % slots);
        }
        EXPECT_EQ(run.GetMetric("flows_collided"), flows.size() - taken.size());
    }
}

TEST_F(ClassifierFlows, ARunMeasuresAllFeaturesAtOnce)
{
    const ScenarioRun run(
        "inference",
        {"--replay=" + GetData("traffic.pcap"), "--features=" + Join(ListFeatureNames(), ",")});
    ASSERT_EQ(run.GetResult().status, 0) << run.GetResult().err;
    EXPECT_EQ(CsvReader(run.GetPath("features.csv")).GetHeader(), ListFeatureNames());
    EXPECT_GT(run.GetMetric("verdicts"), 30);
    EXPECT_EQ(run.GetMetric("wrong_features"), 0);
}

TEST_F(ClassifierFlows, ACaptureMustHaveSavedWhatTheSwitchReads)
{
    // The second packet has a VLAN tag, so its TCP flags are byte 52.
    for (const auto& [saved, features, problem] :
         {std::tuple(52U, "syn_count", "no error"),
          {51U, "syn_count", "packet 2: only 51 bytes were saved, without tcp_flags"},
          {42U, "flow_bytes", "no error"},
          {37U, "flow_bytes", "packet 1: only 37 bytes were saved, without dst_port"},
          {38U, "ttl", "no error"}})
    {
        WriteCapture({{0, 1}, {1, 3}});
        std::string bytes = ReadBinaryFile(m_folder.GetPath("c.pcap"));
        for (size_t record = 24; record < bytes.size(); record += 16 + saved)
        {
            bytes.erase(record + 16 + saved, static_cast<uint8_t>(bytes[record + 8]) - saved);
            bytes[record + 8] = static_cast<char>(saved);
        }
        Options options;
        options.replay = m_folder.Write("cut.pcap", bytes);
        options.features = features;
        EXPECT_THAT(GetInputError([&] { LoadTask(options); }), HasSubstr(problem));
    }
}

TEST_F(ClassifierFlows, AnIdleFlowEndsAndFreesItsSlot)
{
    // Each port sends two pairs of packets, a second apart, and the next port follows a second
    // later.
    std::vector<TestPacket> packets;
    packets.reserve(40);
    for (int64_t i = 0; i < 40; ++i)
    {
        packets.push_back({i / 2 * 1'000'000'000 + i % 2 * 1000, static_cast<uint16_t>(1 + i / 4)});
    }
    Words flags{WriteCapture(packets),
                "--flow-slots=2",
                "--flow-packets=2",
                "--flow-timeout=999ms"};
    const ScenarioRun quick("inference", flags);
    EXPECT_EQ(quick.GetMetric("flows"), 20);
    EXPECT_EQ(quick.GetMetric("verdicts"), 20);
    EXPECT_EQ(quick.GetMetric("flows_collided"), 0);
    flags.back() = "--flow-timeout=60s";
    const ScenarioRun slow("inference", flags);
    EXPECT_EQ(slow.GetMetric("flows"), 10);
    EXPECT_EQ(slow.GetMetric("verdicts"), 2);
    EXPECT_EQ(slow.GetMetric("flows_lost"), 8);
}

TEST_F(ClassifierFlows, AVerdictHoldsForTheRestOfItsFlowAndOtherTrafficPasses)
{
    Options options;
    options.model = WriteStump();
    options.features = "flow_bytes";
    options.classes = "small,large";
    options.flowPackets = 2;
    options.mark = "small:46";
    options.drop = options.report = "large";
    options.willRun = false;
    const Design design = DesignForTofino(LoadTask(options));
    BareSwitch bare(design);
    Numbers reports;
    bare.engine.BindExtern(VERDICT_DIGEST, [&](const pisa::ExternCall& call) {
        reports.insert(reports.end(), call.args, call.args + 6);
    });
    std::map<uint16_t, Numbers> marks;
    for (int i = 0; i < 600; ++i)
    {
        const TestPacket packet{0,
                                static_cast<uint16_t>(1 + i % 2),
                                static_cast<uint16_t>(250 + i % 2)};
        for (const pisa::Departure& out : bare.engine.Process(packet.MakeFrame(), 0))
        {
            EXPECT_EQ(InternetChecksum(&out.bytes[14], 20), 0);
            marks[packet.port].push_back(out.bytes[15] >> 2);
        }
    }
    Numbers expected(300, 46);
    expected[0] = 0;
    EXPECT_EQ(marks[1], expected);
    EXPECT_EQ(marks[2], Numbers{0});
    EXPECT_EQ(reports, (Numbers{0xac100001, 0xc0a80001, 2, 443, 6, 1}));
    std::vector<uint8_t> other(60);
    WriteEthernetHeader(other.data(), {2, 1, ETHER_TYPE_IPV6});
    const auto passed = bare.engine.Process(other, 0);
    ASSERT_EQ(passed.size(), 1U);
    EXPECT_EQ(passed[0].port, 1U);
    EXPECT_EQ(passed[0].bytes, other);
}

TEST_F(ClassifierFlows, ScoresFollowFromTheLabels)
{
    // The model calls the last three large, and the labels the last two and the first.
    std::vector<TestPacket> packets;
    for (const uint16_t length : {100, 200, 300, 400, 600, 700, 800})
    {
        packets.push_back({length, length, length});
    }
    const Words flags{WriteCapture(packets),
                      "--model=" + WriteStump(),
                      "--features=length",
                      "--labels=" + m_folder.Write("l.csv", "Label\nb\na\na\na\na\nb\nb\n")};
    const ScenarioRun run("inference", flags);
    EXPECT_DOUBLE_EQ(run.GetMetric("accuracy"), 5.0 / 7);
    EXPECT_DOUBLE_EQ(run.GetMetric("macro_f1"), (3.0 / 4 + 2.0 / 3) / 2);
    EXPECT_THAT(ReadTextFile(run.GetPath("classes.csv")), HasSubstr("0,a,4,4,0.75,0.75,0.75\n"));
    EXPECT_THAT(ReadTextFile(run.GetPath("confusion.csv")), HasSubstr("0,1,1,0.25,a,b\n"));
    for (const auto& [text, cause] :
         {std::pair("label\na\nb\n", "2 of them, but the capture has 7"),
          {"saddr,sport,daddr,dport,proto,label\n1.1.1.1,1,2.2.2.2,2,tcp,0\n", "match no flow"},
          {"packet,label\n1,0\n2,7\n3,1\n", "l.csv:3: label '7' is none of"}})
    {
        m_folder.Write("l.csv", text);
        const ScenarioRun refused("inference", flags);
        EXPECT_EQ(refused.GetResult().status, 2);
        EXPECT_THAT(refused.GetResult().err, HasSubstr(cause));
    }
}

TEST_F(ClassifierFlows, ClassesThatOnlySortingNamesAreNotDropped)
{
    Words flags{WriteCapture({{100, 100, 100}, {800, 800, 800}}),
                "--model=" + WriteStump(),
                "--features=length",
                "--labels=" + m_folder.Write("l.csv", "label\nBENIGN\nAttack\n"),
                "--drop=Attack"};
    const ScenarioRun refused("inference", flags);
    EXPECT_EQ(refused.GetResult().status, 2);
    EXPECT_THAT(refused.GetResult().err, HasSubstr("--drop: the model's file only numbers"));
    flags.emplace_back("--classes=BENIGN,Attack");
    const ScenarioRun named("inference", flags);
    EXPECT_EQ(named.GetMetric("accuracy"), 1);
    EXPECT_EQ(named.GetMetric("packets_delivered"), 1);
}

TEST_F(ClassifierFlows, ALabelIsTheClassThatFeaturesCsvMadeOfIt)
{
    const ScenarioRun run("inference",
                          {WriteCapture({{100, 100, 100}, {800, 800, 800}}),
                           "--model=" + WriteStump(),
                           "--features=length",
                           "--classes='-,=a",
                           "--labels=" + m_folder.Write("l.csv", "label\n-\n'=a\n")});
    EXPECT_EQ(run.GetMetric("accuracy"), 1);
}

TEST_F(ClassifierFlows, TheDashOfCicIdsMatchesHoweverItWasDecoded)
{
    const ScenarioRun run(
        "inference",
        {WriteCapture({{100, 100, 100}, {800, 800, 800}}),
         "--model=" + WriteStump(),
         "--features=length",
         "--classes=Web \u2013 SQL,Web \ufffd XSS",
         "--labels=" + m_folder.Write("l.csv", "label\nWeb \x96 SQL\nWeb \x96 XSS\n")});
    EXPECT_EQ(run.GetMetric("accuracy"), 1);
}

TEST_F(ClassifierFlows, TooFewSlotsLowerTheScoreButNotTheModelsOwn)
{
    Words flags{"--model=" + GetSourcePath("examples/classifier/forest.onnx"),
                "--replay=" + GetData("traffic.pcap"),
                "--labels=" + GetData("labels.csv")};
    const ScenarioRun roomy("inference", flags);
    flags.emplace_back("--flow-slots=8");
    const ScenarioRun tight("inference", flags);
    EXPECT_GT(roomy.GetMetric("accuracy"), 0.8);
    EXPECT_EQ(roomy.GetMetric("accuracy"), roomy.GetMetric("accuracy_float"));
    EXPECT_EQ(tight.GetMetric("accuracy_float"), roomy.GetMetric("accuracy_float"));
    EXPECT_LE(tight.GetMetric("accuracy"), 8 / roomy.GetMetric("verdicts"));
    EXPECT_EQ(tight.GetMetric("agreement_with_float"), 1);
}

TEST_F(ClassifierFlows, LabelsOfTheCommonDataSetsAreRead)
{
    const FlowKey flow{0x0a000001, 0x0a000002, 1024, 80, 6};
    const std::string unsw =
        "10.0.0.1,0x400,10.0.0.2,80,tcp" + Join(Words(42, ",0"), "") + ", Fuzzers,1\n";
    const std::string zeek = "ts\tid.orig_h\tid.orig_p\tid.resp_h\tid.resp_p\tproto\tparents";
    const std::string connection = "1.5\t10.0.0.1\t1024\t10.0.0.2\t80\ttcp\t-";
    EXPECT_EQ(ReadLabels(unsw, "attack_cat").GetNames(), Words{"Fuzzers"});
    for (const std::string& text : Words{
             ("Flow ID, Source IP, Source Port, Destination IP, Destination Port, Protocol, Flow "
              "Duration, Label\nx,10.0.0.1,1024,10.0.0.2,80,6,3,1\n"),
             ("srcip,sport,dstip,dsport,proto,attack_cat,Label\n10.0.0.2,80,10.0.0.1,1024,tcp,DoS,"
              "1\n10.0.0.3,0,10.0.0.4,0,arp,,0\n"),
             ("id.orig_h\tid.orig_p\tid.resp_h\tid.resp_p\tproto\tlabel\n::1\t1\t::"
              "2\t2\tudp\t0\n10.0.0.1\t1024\t10.0.0.2\t80\ttcp\t1\n"),
             ("IPV4_SRC_ADDR,L4_SRC_PORT,IPV4_DST_ADDR,L4_DST_PORT,PROTOCOL,Label,Attack\n10.0.0."
              "1,1024.0,10.0.0.2,80,6,1,dos\n"),
             "Flow ID,label\n10.0.0.1 10.0.0.2 1024 80 6,1\n",
             "\"\",\"x\"\n\"1\",0\n\"2\",1\n",
             "0\n1\n",
             ("Proto,Src IP Addr,Src Pt,Dst IP Addr,Dst Pt,class\nTCP  "
              ",10.0.0.1,1024,10.0.0.2,80,1\n"
              "ipx/spx,00000000.0013,0x4000,00000000.ffff,0x452,0\n"),
             "#separator \\x09\n#fields\t" + zeek + "\tlabel\n#types\tx\n" + connection +
                 "\t1\n#close\n",
             "#fields\t" + zeek + "   label   detailed-label\n" + connection + "   1   Scan\n",
             ("frame.number,ip.src,sport,ip.dst,dport,ip.proto,label\n1,10.0.0.1,1024,10.0.0.2,80,"
              "6,0\n2,10.0.0.1,1024,10.0.0.2,80,6,1\n"),
             unsw})
    {
        SCOPED_TRACE(text);
        Labels labels = ReadLabels(text);
        EXPECT_EQ(labels.GetNames().at(labels.Find(flow, 2)), "1");
    }
    Labels tshark = ReadLabels("ip.src,ip.dst,ip.proto,tcp.srcport,tcp.dstport,udp.srcport,"
                               "udp.dstport,label\n10.0.0.1,10.0.0.2,6,1024,80,,,a\n"
                               "10.0.0.1,10.0.0.2,17,,,1024,80,b\n");
    EXPECT_EQ(tshark.Find(flow, 1), 0);
    EXPECT_EQ(tshark.Find({0x0a000001, 0x0a000002, 1024, 80, 17}, 1), 1);
    const std::string header = "src_ip,src_port,dst_ip,dst_port,proto,label,type\n";
    const std::string twice =
        header + "10.0.0.1,1024,10.0.0.2,80,6,1,dos\n10.0.0.1,1024,10.0.0.2,80,6,1,scan\n";
    EXPECT_EQ(ReadLabels(twice).Find(flow, 1), 0);
    EXPECT_EQ(ReadLabels(twice, "type").Find(flow, 1), Labels::NONE);
    EXPECT_THAT(GetInputError([&] { ReadLabels("Destination Port,Label\n80,a\n"); }),
                HasSubstr("no column src_ip, src_port, dst_ip, protocol"));
    EXPECT_THAT(GetInputError([&] { ReadLabels(header + "10.0.0,1,10.0.0.2,2,6,a,b\n"); }),
                HasSubstr("l.csv:2: '10.0.0' is not"));
}

} // namespace
} // namespace ns3::innet::classifier

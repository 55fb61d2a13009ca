// SPDX-License-Identifier: GPL-2.0-only

#include "ns3/innet-text-file.h"
#include "ns3/innet-text.h"
#include "ns3/net-capture.h"
#include "ns3/pisa-builder.h"
#include "ns3/pisa-json.h"
#include "ns3/test-support.h"

#include <gmock/gmock.h>

namespace ns3::innet
{
namespace
{

using namespace pisa;
using testing::HasSubstr;
using Flags = std::vector<std::string>;

/// A learner's router: a table "lpm" with no entries, a counter and a register for each port.
Program
MakeCountingRouter()
{
    ProgramBuilder p("counting");
    const auto ethernet = AddEthernetHeader(p);
    const auto ipv4 = AddIpv4Header(p);
    p.AddState("start").Extract(ethernet).Extract(ipv4);
    const auto forward = p.AddAction("forward", {{"mac", 48}, {"port", 9}});
    forward.Body(
        {Assign(ethernet["dst"], forward["mac"]), Assign(Standard(EGRESS_SPEC), forward["port"])});
    const auto flood = p.AddAction("flood").Body({Assign(Standard(MCAST_GRP), 1)});
    const auto drop = p.AddAction("drop").Body({Drop()});
    const auto table = p.AddTable("lpm", {Lpm(ipv4["dst"])}, {forward, flood, drop}).Default(drop);
    const auto debts = p.AddRegister("debt", {16, true}, 512);
    const auto borrow = debts.AddAction("borrow", {Assign(debts.Cell(), debts.Cell() - 1)});
    p.Ingress({Count(p.AddCounter("arrived", 512), Standard(INGRESS_PORT)),
               Execute(borrow, Standard(INGRESS_PORT)),
               Apply(table)});
    return p.Build();
}

class P4Scenario : public testing::Test
{
  protected:
    /// @return "--flag=PATH", for a new file with @p content
    std::string File(const std::string& flag, const std::string& content) const
    {
        return Concat("--", flag, '=', m_folder.Write(flag, content));
    }

    std::string OwnProgram() const
    {
        return File("program", ToDocument(MakeCountingRouter()).ToJson());
    }

    TemporaryFolder m_folder;
};

void
ExpectAllAccountedFor(const ScenarioRun& run)
{
    EXPECT_EQ(run.GetMetric("packets_in") + run.GetMetric("link_duplicates"),
              run.GetMetric("packets_out") + run.GetMetric("packets_dropped"));
}

TEST_F(P4Scenario, ALittleTrafficCrossesEachShapeAtTheClosedFormsTime)
{
    const ScenarioRun tree("p4", {"--topology=fat-tree:4", "--target=tofino"});
    EXPECT_EQ(tree.GetMetric("nodes"), 36);
    EXPECT_EQ(tree.GetMetric("links"), 48);
    EXPECT_EQ(tree.GetMetric("packets_out"), 160);
    EXPECT_EQ(tree.GetMetric("link_packets"), 6 * 160);
    EXPECT_EQ(tree.GetMetric("flows_completed"), 16);

    // Nine frames and their gaps, then the tenth over two links and through the switch.
    const ScenarioRun star("p4",
                           {"--rate=8Gbps",
                            "--host-delay=400ns",
                            "--ns3::innet::PisaSwitch::IngressLatency=300ns",
                            "--ns3::innet::PisaSwitch::EgressLatency=200ns"});
    EXPECT_NEAR(star.GetMetric("latency_mean_us"), 2 * (0.4 + 1.526 + 1) + 0.5, 1e-9);
    EXPECT_NEAR(star.GetMetric("fct_mean_us"), 9 * 1.538 + 2 * (0.4 + 1.526 + 1) + 0.5, 1e-9);
}

TEST_F(P4Scenario, AnIncastOverflowsTheBufferAndOnlyTcpRecovers)
{
    const Flags incast{
        File("flow-file", "3\n1 0 3 100 600000 2\n2 0 3 100 600000 2\n9 0 3 100 600000 2"),
        "--ns3::innet::PisaSwitch::BufferBytes=50000"};
    const ScenarioRun udp("p4", incast);
    EXPECT_EQ(udp.GetMetric("hosts"), 10);
    EXPECT_NEAR(udp.GetMetric("packets_out"), 408 + 50000 / 1518., 3);
    EXPECT_EQ(udp.GetMetric("packets_dropped"), udp.GetMetric("switch_drops_buffer"));
    EXPECT_LT(udp.GetMetric("flows_completed"), 3);
    ExpectAllAccountedFor(udp);

    const ScenarioRun tcp("p4", {incast[0], incast[1], "--transport=tcp"});
    EXPECT_GT(tcp.GetMetric("packets_dropped"), 0);
    EXPECT_EQ(tcp.GetMetric("flows_completed"), 3);
    EXPECT_THAT(ReadTextFile(tcp.GetPath("flows.csv")), HasSubstr("\n2,h9,h0,600000,600000,"));
}

TEST_F(P4Scenario, TcpFinishesUnderEveryFaultAndEndsUnderTotalLoss)
{
    for (const std::string fault :
         {"--loss=0.03", "--corrupt=0.03", "--duplicate=0.3", "--jitter=20us"})
    {
        const ScenarioRun run("p4", {"--transport=tcp", "--hosts=60", fault});
        EXPECT_EQ(run.GetMetric("flows_completed"), 60) << fault;
    }
    const ScenarioRun lost("p4", {"--transport=tcp", "--loss=1"});
    EXPECT_EQ(lost.GetMetric("flows_completed"), 0);
    ExpectAllAccountedFor(lost);
}

TEST_F(P4Scenario, DrawnFlowsOfferTheLoadAndRepeatExactly)
{
    const Flags flags{File("flow-cdf", "0 0\n2000 50\n20000 100\n"),
                      "--topology=leaf-spine:2x2x2",
                      "--load=0.4",
                      "--duration=1ms",
                      "--loss=0.01",
                      "--duplicate=0.01"};
    const ScenarioRun first("p4", flags);
    EXPECT_EQ(first.GetMetric("cdf_mean_bytes"), 6000);
    EXPECT_NEAR(first.GetMetric("flows_total_bytes") * 8 / (4 * 100e9 * 1e-3), 0.4, 0.03);
    ExpectAllAccountedFor(first);

    const std::string flows = ReadTextFile(first.GetPath("flows.csv"));
    EXPECT_EQ(ReadTextFile(ScenarioRun("p4", flags).GetPath("flows.csv")), flows);
    Flags other = flags;
    other.emplace_back("--RngRun=2");
    EXPECT_NE(ReadTextFile(ScenarioRun("p4", other).GetPath("flows.csv")), flows);
}

TEST_F(P4Scenario, ItsOwnCaptureReplaysFromTheHostsThatSentIt)
{
    const ScenarioRun captured("p4", {"--hosts=2", "--pcap", "--timeline"});
    EXPECT_EQ(Capture(captured.GetPath("h0-0.pcap")).GetSize(), 20U);
    EXPECT_THAT(ReadTextFile(captured.GetPath("timeline.json")), HasSubstr("s0:1 to h1"));

    const std::string replay = "--replay=" + captured.GetPath("h0-0.pcap");
    const ScenarioRun run("p4", {replay, OwnProgram(), "--routes=lpm"});
    EXPECT_EQ(run.GetMetric("packets_out"), 20);
    EXPECT_EQ(ReadTextFile(run.GetPath("counters.csv")),
              "switch,counter,index,packets,bytes\ns0,arrived,0,10,15140\ns0,arrived,1,10,15140\n");
    const ScenarioRun fromOne("p4", {replay, OwnProgram(), "--replay-host=h5"});
    EXPECT_EQ(fromOne.GetMetric("switch_drops_ingress"), 20);
    EXPECT_EQ(ReadTextFile(fromOne.GetPath("registers.csv")),
              "switch,register,pipe,index,value\ns0,debt,0,5,-20\n");
}

TEST_F(P4Scenario, AProgramIsRoutedOverAFatTree)
{
    const ScenarioRun run(
        "p4",
        {OwnProgram(), "--routes=lpm", "--topology=fat-tree:4", "--transport=tcp"});
    EXPECT_EQ(run.GetMetric("flows_completed"), 16);
}

TEST_F(P4Scenario, ATutorialsTopologyBringsItsProgramsAndEntriesButRunsNoCommand)
{
    OwnProgram();
    m_folder.Write("s1.txt",
                   "table_add lpm forward 10.0.1.1/32 => 08:00:00:00:01:11 1\n"
                   "table_add lpm forward 10.0.2.0/24 => 0 2\n");
    const std::string marker = m_folder.GetPath("ran");
    const std::string topology = File("topology",
                                      R"({
        "hosts": {"=h1": {"ip": "10.0.1.1/24", "commands": ["touch )" +
                                          marker + R"("]},
                  "../h2": {"ip": "10.0.2.2/24"}},
        "switches": {"s1": {"program": "program", "cli_input": "s1.txt"}, "s2": {}},
        "links": [["=h1", "s1-p1"], ["s1-p2", "s2-p2"], ["../h2", "s2-p1"]]})");
    const ScenarioRun run("p4", {topology, "--pcap"});
    EXPECT_EQ(run.GetMetric("flows_completed"), 2);
    EXPECT_EQ(Capture(run.GetPath("___h2-0.pcap")).GetSize(), 20U);
    EXPECT_THAT(ReadTextFile(run.GetPath("flows.csv")), testing::Not(HasSubstr(",=h1")));
    EXPECT_NE(GetInputError([&] { ReadTextFile(marker); }), "no error");
}

TEST_F(P4Scenario, LoopsAndStormsAreCutOffAndCounted)
{
    const std::string twoLinks = File("topology",
                                      "4 2 4\n2 3\n2 3 100Gbps 1us 0\n2 3 100Gbps 1us 0\n"
                                      "0 2 100Gbps 1us 0\n1 3 100Gbps 1us 0\n");
    m_folder.Write("s2/s2.txt", "table_set_default lpm forward 0 0\n");
    m_folder.Write("s3/s3.txt", "table_set_default lpm forward 0 1\n");
    const ScenarioRun loop(
        "p4",
        {twoLinks, OwnProgram(), "--entries=" + m_folder.GetPath("{switch}/{switch}.txt")});
    EXPECT_EQ(loop.GetMetric("switch_drops_hop_limit"), 20);
    EXPECT_EQ(loop.GetMetric("packets_dropped"), 20);

    const ScenarioRun storm("p4",
                            {twoLinks,
                             OwnProgram(),
                             "--flow-bytes=1",
                             "--ns3::innet::PisaSwitch::BufferBytes=1000000",
                             File("entries",
                                  "table_set_default lpm flood\nmc_mgrp_create 1\n"
                                  "mc_node_create 0 0 1\nmc_node_associate 1 0\n")});
    EXPECT_GT(storm.GetMetric("switch_drops_hop_limit"), 0);
    EXPECT_LT(storm.GetMetric("link_packets"), 1e6);
    EXPECT_EQ(storm.GetResult().status, 1);
    EXPECT_THAT(storm.GetResult().err, HasSubstr("a storm"));
}

TEST_F(P4Scenario, APacketTestPassesOrFailsTheRun)
{
    const std::string packet = "0800 45000014 00000000 40110000 0a000001 0a000002\n";
    const std::string test =
        "setdefault lpm forward(mac:7, port:3)\npacket 0 000000000001 000000000002 " + packet;
    const ScenarioRun good(
        "p4",
        {OwnProgram(), File("stf", test + "expect 3 000000000007 000000000002 " + packet)});
    EXPECT_EQ(good.GetResult().status, 0);
    EXPECT_EQ(good.GetMetric("stf_mismatches"), 0);
    EXPECT_EQ(good.GetMetric("packets_out"), 1);

    const ScenarioRun bad("p4", {OwnProgram(), File("stf", test + "expect 3 000000000008\n")});
    EXPECT_EQ(bad.GetResult().status, 1);
    EXPECT_EQ(bad.GetMetric("stf_mismatches"), 1);
    EXPECT_THAT(bad.GetResult().err, HasSubstr("stf:3"));
}

TEST_F(P4Scenario, ADescribedDesignIsATopologyFile)
{
    const ScenarioRun described("p4", {"--topology=leaf-spine:2x1x3", "--describe"});
    const std::string design = described.GetPath("design.json");
    EXPECT_EQ(ReadSwitches(ReadJsonFile(design).At("switches")).size(), 3U);
    EXPECT_EQ(ScenarioRun("p4", {"--topology=" + design}).GetMetric("flows_completed"), 6);
}

TEST_F(P4Scenario, AFlagWithNoEffectGetsANoticeAndNoOtherDoes)
{
    const ScenarioRun captured("p4", {"--hosts=2", "--pcap"});
    const std::string replay = "--replay=" + captured.GetPath("h0-0.pcap");
    const std::string sizes = File("flow-cdf", "0 0\n2000 100\n");
    const std::string hpcc = File("flow-file", "1\n0 1 3 100 1000 0\n");
    const std::string htsim =
        "--flow-file=" + m_folder.Write("htsim", "Nodes 2\nConnections 1\n0->1 start 1 size 9\n");
    const std::vector<std::pair<Flags, Flags>> cases{
        {{"--replay-host=h1", "--cdf-unit=2", "--flow-bytes=99", "--frame-bytes=500"},
         {"--replay-host", "--cdf-unit"}},
        {{"--transport=tcp", "--frame-bytes=500"}, {"--frame-bytes"}},
        {{replay, "--replay-host=h1", "--flow-bytes=99", "--transport=tcp", "--frame-bytes=500"},
         {"--flow-bytes", "--frame-bytes", "--transport"}},
        {{sizes, "--cdf-unit=2", "--flow-bytes=99"}, {"--flow-bytes"}},
        {{hpcc, "--flow-time-unit=1us", "--flow-bytes=99"}, {"--flow-time-unit", "--flow-bytes"}},
        {{htsim, "--flow-time-unit=1us", "--load=0.1", "--flow-bytes=99"}, {}},
        {{File("stf", "packet 0 00\n"), "--loss=0.5", "--transport=tcp"},
         {"--loss", "--transport"}}};
    for (const auto& [flags, expected] : cases)
    {
        const ScenarioRun run("p4", flags);
        ASSERT_EQ(run.GetResult().status, 0) << run.GetResult().err;
        Flags noticed;
        for (const std::string& line : Split(run.GetResult().err, '\n'))
        {
            if (const size_t end = line.find(" has no effect"); end != std::string::npos)
            {
                noticed.push_back(SplitWords(line.substr(0, end)).back());
            }
        }
        EXPECT_EQ(noticed, expected) << flags[0];
    }
}

TEST_F(P4Scenario, BadInputEndsWithTwoAndNamesItsCause)
{
    const std::string program = OwnProgram();
    const std::vector<std::pair<Flags, std::string>> cases{
        {{"--topology=fat-tre:4"}, "did you mean fat-tree"},
        {{"--topology=star:600"}, "port 511"},
        {{"--topology=fat-tree:4", "--hosts=3"}, "--hosts"},
        {{"--load=2"}, "--load"},
        {{"--load=1", "--duration=100s"}, "--load"},
        {{"--duration=1ms"}, "--duration"},
        {{"--hosts=2", "--rate=1kbps", "--flow-bytes=1e12", "--frame-bytes=9000"},
         "90 simulated days"},
        {{"--program=missing.json"}, "missing.json"},
        {{"--routes=lpm"}, "--routes"},
        {{program, "--routes=lmp"}, "no table 'lmp'"},
        {{program, File("entries", "\ntable_add nowhere drop 1 =>\n")}, "entries:2"},
        {{"--hosts=2", File("flow-file", "1\n0 2 3 100 1 0\n")}, "flow-file:2"},
        {{File("replay", "text")}, "not a pcap"},
        {{File("stf", ""), "--load=0.1"}, "--stf"},
        {{File("topology", "4 2 2\n2 3\n0 2 1Gbps 1us 0\n1 3 1Gbps 1us 0\n"), "--load=0.1"},
         "'h1' is disconnected"}};
    for (const auto& [flags, message] : cases)
    {
        const ScenarioRun run("p4", flags);
        EXPECT_EQ(run.GetResult().status, 2) << flags.back();
        EXPECT_THAT(run.GetResult().err, HasSubstr(message));
    }
}

} // namespace
} // namespace ns3::innet

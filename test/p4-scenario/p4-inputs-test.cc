// SPDX-License-Identifier: GPL-2.0-only

// Other tools' topologies, flow lists and distributions mean here what they mean there.

#include "ns3/innet-text-file.h"
#include "ns3/innet-text.h"
#include "ns3/pisa-builder.h"
#include "ns3/pisa-json.h"
#include "ns3/test-support.h"

#include <gmock/gmock.h>
#include <set>

namespace ns3::innet
{
namespace
{

using namespace pisa;
using testing::HasSubstr;
using Flags = std::vector<std::string>;

constexpr double PIPELINES_US = 0.25; ///< the most that up to three routers add to a closed form

/// Two servers of two GPUs: NVSwitches 4 and 5 at 800 Gb/s, and switch 6 at 50 Gb/s.
std::string
MakeTwoServers(bool nicFirst)
{
    std::string text = "7 2 2 1 8 H100\n4 5 6\n";
    for (int gpu = 0; gpu < 4; ++gpu)
    {
        const std::string nic = Concat(gpu, " 6 50Gbps 1us 0\n");
        const std::string nvLink = Concat(gpu, ' ', 4 + gpu / 2, " 800Gbps 25ns 0\n");
        text += nicFirst ? nic + nvLink : nvLink + nic;
    }
    return text;
}

class P4Inputs : public testing::Test
{
  protected:
    /// @return "--flag=PATH", for a new file with @p content
    std::string File(const std::string& flag, const std::string& content) const
    {
        return Concat("--", flag, '=', m_folder.Write(flag, content));
    }

    /// @return the flag for a program that forwards by destination MAC address, in the file
    /// "program"
    std::string Bridge() const
    {
        ProgramBuilder p("bridge");
        const auto ethernet = AddEthernetHeader(p);
        p.AddState("start").Extract(ethernet);
        const auto send = p.AddAction("send", {{"port", 9}});
        send.Body({Assign(Standard(EGRESS_SPEC), send["port"])});
        const auto drop = p.AddAction("drop").Body({Drop()});
        p.Ingress(
            {Apply(p.AddTable("macs", {Exact(ethernet["dst"])}, {send, drop}).Default(drop))});
        return File("program", ToDocument(p.Build()).ToJson());
    }

    static double Measure(const Flags& flags, const std::string& metric)
    {
        return ScenarioRun("p4", flags).GetMetric(metric);
    }

    static void ExpectRefusal(const Flags& flags, const std::string& message)
    {
        const ScenarioRun run("p4", flags);
        EXPECT_EQ(run.GetResult().status, 2) << message;
        EXPECT_THAT(run.GetResult().err, HasSubstr(message));
    }

    TemporaryFolder m_folder;
};

TEST_F(P4Inputs, TheRouterNeverStandsInUnasked)
{
    const auto with = [this](const std::string& keys) {
        return File("topology",
                    R"({"hosts": {"a": {}, "b": {}}, "links": [["a", "s-p1"], ["b", "s-p2"]],
                        "switches": {"s": {)" +
                        keys + "}}}");
    };
    const std::string program = with(R"("program": "build/acl.json")");
    ExpectRefusal({program}, "'build/acl.json' is missing; --program");
    ExpectRefusal({program, "--entries=none"}, "--program");
    EXPECT_EQ(Measure({program, "--program=router"}, "flows_completed"), 2);
    EXPECT_EQ(Measure({program, Bridge()}, "switch_drops_ingress"), 20);

    const std::string entries = with(R"("runtime_json": "acl-runtime.json")");
    ExpectRefusal({entries}, "--entries=none");
    EXPECT_EQ(Measure({entries, "--entries=none"}, "flows_completed"), 2);
    m_folder.Write("acl-runtime.json", "{}");
    ExpectRefusal({entries}, "needs its program");
    ExpectRefusal(
        {with(R"("runtime_json": "acl-runtime.json", "cli_input": "more.txt")"), Bridge()},
        "cli_input");
}

TEST_F(P4Inputs, Ns3RdmaCountsPacketsFromAStartToAStop)
{
    const ScenarioRun run("p4", {File("flow-file", "1\n2 0 3 300 1.5 4.0\n")});
    EXPECT_EQ(run.GetMetric("packets_out"), 300);
    EXPECT_THAT(ReadTextFile(run.GetPath("flows.csv")),
                HasSubstr("\n0,h2,h0,300000,300000,1500000,"));

    // In 100 us at 8 Gb/s, frames of 1,066 bytes on the wire.
    const std::string cut = File("flow-file", "1\n2 0 3 100000 0 0.0001\n");
    EXPECT_NEAR(Measure({cut, "--rate=8Gbps"}, "packets_out"), 100'000 / 1066., 1);
    ExpectRefusal({File("flow-file", "1\n2 0 3 300 1 4\n")}, "write the start with a point");
    ExpectRefusal({File("flow-file", "2\n2 0 3 100 900 1\n1 0 5 100 900 1\n")},
                  "flow-file:3: priority 5");
}

TEST_F(P4Inputs, TheTutorialsOlderFormHasItsAddressesAndPorts)
{
    // h10 sorts before h3, as text, and both before the link between the switches.
    const std::string topology = File("topology", R"({
        "hosts": ["h3", "h10", "h4"], "switches": {"s2": {}, "s7": {}},
        "links": [["s7", "s2"], ["s2", "h3"], ["h4", "s7"], ["h10", "s2"]]})");
    m_folder.Write("s2.txt",
                   "table_add routes forward 10.0.2.10/32 => 1 0 0\n"
                   "table_add routes forward 10.0.2.3/32 => 2 0 0\n"
                   "table_add routes forward 10.0.7.4/32 => 3 0 0\n");
    m_folder.Write("s7.txt",
                   "table_add routes forward 10.0.7.4/32 => 1 0 0\n"
                   "table_add routes forward 10.0.2.0/24 => 2 0 0\n");
    EXPECT_EQ(
        Measure({topology, "--entries=" + m_folder.GetPath("{switch}.txt")}, "flows_completed"),
        3);
}

TEST_F(P4Inputs, NumberedHostsKeepTheirOrderWhenKeysAreSorted)
{
    // The flow is from the first host to the second, and only h10's link is slow.
    const std::string flows = File("flow-file", "1\n0 1 3 100 1000 0\n");
    const auto measure = [&](const std::string& hosts) {
        const std::string rest = R"("switches": {"s1": {}},
            "links": [["h1", "s1"], ["h2", "s1"], ["h10", "s1", "1ms"]]})";
        return Measure({File("topology", "{\"hosts\": {" + hosts + "}, " + rest), flows},
                       "latency_p50_us");
    };
    EXPECT_LT(measure(R"("h1": {}, "h10": {}, "h2": {})"), 10);
    EXPECT_LT(measure(R"("h10": {}, "h2": {}, "h1": {})"), 10);
}

TEST_F(P4Inputs, P4simNumbersItsHostsAndSoCanUsers)
{
    const std::string entries = File("entries",
                                     "table_add routes forward 10.1.1.1/32 => 1 0 0\n"
                                     "table_add routes forward 10.1.1.2/32 => 0 0 0\n"
                                     "table_add routes forward 10.1.1.3/32 => 2 0 0\n");
    const std::string topology =
        File("topology", "1 3 3\n2 h 0 s 1Gbps 1us\n1 h 0 s 1Gbps 1us\n3 h 0 s 1Gbps 1us\n0 BASIC");
    EXPECT_EQ(Measure({topology, entries}, "flows_completed"), 3);
    EXPECT_EQ(Measure({"--hosts=3", entries, "--addresses=10.1.1.2,10.1.1.1,10.1.1.3"},
                      "flows_completed"),
              3);
    EXPECT_EQ(Measure({"--topology=fat-tree:4", "--addresses=192.168.0.250/24", "--transport=tcp"},
                      "flows_completed"),
              16);
    ExpectRefusal({"--addresses=10.0.0.2,10.0.0.1"}, "the IP address of an earlier host");
    ExpectRefusal({"--addresses=10.0.0"}, "--addresses: '10.0.0' is not");
}

TEST_F(P4Inputs, HomasSizesAreSteps)
{
    const ScenarioRun run("p4", {"--hosts=2", File("flow-cdf", "2400\n200 0.75\n9000 1.0\n")});
    EXPECT_EQ(run.GetMetric("cdf_mean_bytes"), 2400);
    std::set<std::string> sizes;
    for (const std::string& row : SplitWords(ReadTextFile(run.GetPath("flows.csv"))))
    {
        sizes.insert(Split(row, ',').at(3));
    }
    EXPECT_THAT(sizes, testing::ElementsAre("200", "9000", "size_bytes"));
    ExpectRefusal({File("flow-cdf", "700\n200 0.75\n9000 1.0\n")}, "flow-cdf:1: the mean");
}

TEST_F(P4Inputs, LoadIsAShareOfTheNicInAnyOrderOfRows)
{
    std::set<double> totals;
    for (const bool nicFirst : {false, true})
    {
        totals.insert(Measure({File("topology", MakeTwoServers(nicFirst)),
                               "--load=0.4",
                               "--duration=200us",
                               "--flow-bytes=1000"},
                              "flows_total_bytes"));
    }
    EXPECT_THAT(totals,
                testing::ElementsAre(testing::DoubleNear(4 * 0.4 * 50e9 / 8 * 200e-6, 15e4)));
}

TEST_F(P4Inputs, FlowsWithinAServerTakeItsNvSwitchWhichRunsNoProgram)
{
    const std::string flows = File("flow-file",
                                   "4\n0 1 3 100 147200 0\n0 1 3 100 147200 0\n"
                                   "3 2 3 100 147200 0\n3 2 3 100 147200 0\n");
    for (const bool nicFirst : {false, true})
    {
        const std::string topology = File("topology", MakeTwoServers(nicFirst));
        // 200 frames of 1,538 bytes at 800 Gb/s, and under 2 us for the hosts and the way.
        EXPECT_NEAR(Measure({topology, flows}, "fct_p99_us"), 3.076 + 1, 1);
        EXPECT_EQ(Measure({topology, flows, Bridge(), "--transport=tcp"}, "flows_completed"), 4);
        ExpectRefusal({topology, "--target=tofino"}, "NVSwitch");
    }
}

TEST_F(P4Inputs, EcmpDiffersFromRunToRun)
{
    // Two flows share the one of two spines in about half of the runs, and then take twice as long.
    const std::string flows = File("flow-file", "2\n0 2 3 100 300000 0\n1 3 3 100 300000 0\n");
    // Each step of this ring leads from one rack to the other.
    std::string racks = "8 4 8\n4 5 6 7\n";
    for (const char* ends : {"0 4", "1 5", "2 4", "3 5", "4 6", "4 7", "5 6", "5 7"})
    {
        racks += Concat(ends, " 100Gbps 1us 0\n");
    }
    const std::string ring = File("topology", racks);
    int shared = 0;
    std::set<double> rings;
    for (int run = 1; run <= 8; ++run)
    {
        const std::string seed = Concat("--RngRun=", run);
        shared += Measure({"--topology=leaf-spine:2x2x2", flows, seed}, "fct_p99_us") > 45 ? 1 : 0;
        rings.insert(ScenarioRun("switchml", {ring, "--algorithm=ring", "--elements=131072", seed})
                         .GetMetric("completion_us"));
    }
    EXPECT_NEAR(shared, 4, 3);
    EXPECT_GT(*rings.rbegin(), 1.3 * *rings.begin());
}

TEST_F(P4Inputs, PowerTcpAndReverieGiveRatesInBits)
{
    for (const std::string counts : {"4 2 1 3", "4 2 1 3 8000000000 80000000000"})
    {
        const ScenarioRun run("p4",
                              {File("topology",
                                    counts + "\n2 3\n0 2 8000000000.0 1us 0\n"
                                             "1 3 8000000000 1us 0\n2 3 8e9 1us 0\n"),
                               "--host-delay=0"});
        EXPECT_NEAR(run.GetMetric("latency_mean_us"), 3 * (1.526 + 1), PIPELINES_US);
    }
}

TEST_F(P4Inputs, AP4UtilsAppBringsItsProgramPortsAndAddresses)
{
    Bridge();
    // Links sort by name, with numbers as numbers; hosts in one subnet send to each other's
    // address.
    m_folder.Write("s1.txt",
                   "table_add macs send 00:00:0a:00:00:02 => 2\n"
                   "table_add macs send 00:00:0a:00:00:0a => 3\n"
                   "table_add macs send 00:00:0a:00:00:0b => 1\n");
    const std::string app = R"({"p4_src": "program", "cli": true, "topology": {
        "assignment_strategy": "l2", "default": {"bw": 8000, "delay": "3us"},
        "links": [["h10", "s1"], ["h2", "s1"], ["h11", "s1", {"port2": 1}]],
        "hosts": {"h2": {}, "h10": {}, "h11": {}}, "switches": {"s1": {"cli_input": "s1.txt"}}}})";
    const ScenarioRun run("p4", {File("topology", app), "--host-delay=0"});
    EXPECT_EQ(run.GetMetric("flows_completed"), 3);
    EXPECT_NEAR(run.GetMetric("latency_mean_us"), 2 * (1.526 + 3), PIPELINES_US);
    EXPECT_EQ(Measure({File("topology", app), "--transport=tcp"}, "flows_completed"), 3);

    const auto changed = [&](const std::string& from, const std::string& to) {
        return File("topology", ReplaceFirst(app, from, to));
    };
    // Of 100 frames that arrive at once, the slow link takes one, and five wait.
    EXPECT_NEAR(Measure({changed(R"("port2": 1)", R"("port2": 1, "bw": 1, "max_queue_size": 5)"),
                         File("flow-file", "1\n0 2 3 100 147200 0\n")},
                        "packets_out"),
                6,
                1);
    ExpectRefusal({changed("program", "absent.p4")}, "'absent.p4' is missing");
    ExpectRefusal({changed("\"delay\"", "\"jitter\"")}, "jitter");
    ExpectRefusal({changed("\"cli\": true", R"("exec_scripts": [{"cmd": "controller.py"}])")},
                  "never run");
}

TEST_F(P4Inputs, GraphsOfNetworkxLoadInEachForm)
{
    // The path of least weight from 0 to 2 is the one through 1.
    std::vector<std::string> files{
        m_folder.Write("ours.gml", R"(Creator "a [ tool" graph [ # a comment
            node [ id 0 graphics [ x 1 ] ] node [ id 1 ] node [ id 2 label "edge ]" ]
            edge [ source 0 target 1 rate "8Gbps" delay_us 20 ]
            edge [ source 1 target 2 rate "8Gbps" delay_us 30 ]
            edge [ source 0 target 2 rate "8Gbps" delay_us 90 weight 3 ] ])"),
        m_folder.Write("ours.json", R"({"nodes": [{"id": 0}, {"id": 1}, {"id": 2}], "links": [
            {"source": 0, "target": 1, "bandwidth": 8e9, "latency": "20us"},
            {"source": 1, "target": 2, "bandwidth": 8e9, "length_km": 6},
            {"source": 0, "target": 2, "bandwidth": 8e9, "latency": "90us", "weight": 3}]})")};
    const auto python = FindOracle("python3");
    if (python && RunProcess({*python,
                              "-c",
                              R"(
import json, os, sys, networkx as nx
os.chdir(sys.argv[1])
g = nx.Graph()
for a, b, us, weight in (0, 1, 20, 1), (1, 2, 30, 1), (0, 2, 90, 3):
    g.add_edge(a, b, capacity_gbps=8.0, delay=f"{us}us", weight=weight)
nx.write_gml(g, "nx.gml")
nx.write_graphml(g.to_directed(), "nx.graphml")
with open("nx.json", "w") as file:
    json.dump(nx.node_link_data(g), file)
)",
                              m_folder.GetPath("")})
                          .status == 0)
    {
        for (const char* name : {"nx.gml", "nx.graphml", "nx.json"})
        {
            files.push_back(m_folder.GetPath(name));
        }
    }
    const std::string flow = File("flow-file", "1\n0 2 3 100 1472 0\n");
    for (const std::string& file : files)
    {
        const ScenarioRun run("p4", {"--topology=" + file, flow, "--rate=8Gbps", "--host-delay=0"});
        EXPECT_EQ(run.GetMetric("links"), 6) << file;
        EXPECT_NEAR(run.GetMetric("fct_mean_us"), 4 * 1.526 + 1 + 20 + 30 + 1, PIPELINES_US)
            << file;
    }
    if (files.size() == 2)
    {
        GTEST_SKIP() << "python3 has no networkx, so only files of our own were read";
    }
}

TEST_F(P4Inputs, AnEndlessFlowRunsForTheDuration)
{
    const std::string flows =
        File("flow-file", "Nodes 3\nConnections 2\n1->0 start 0 size 0\n2->0 start 0 size 0\n");
    for (const std::string transport : {"udp", "tcp"})
    {
        const ScenarioRun run(
            "p4",
            {flows, "--duration=2ms", "--rate=10Gbps", "--transport=" + transport});
        // They share one link, on which 1,472 or 1,448 of each 1,538 bytes are payload.
        EXPECT_NEAR(run.GetMetric("flows_total_bytes"), 2.5e6 * 1460 / 1538, 5e4) << transport;
        EXPECT_NEAR(run.GetMetric("endless_goodput_bits_per_s"), 10e9 * 1460 / 1538, 2e8);
    }
    EXPECT_NEAR(Measure({flows, "--rate=8Gbps"}, "packets_in"), 2 * 1e6 / 1538, 2);
}

TEST_F(P4Inputs, AForeignFileIsToldWhatTheFlagTakes)
{
    for (const char* text : {R"({"nodes": [{"name": "a"}], "links": [[0, 1]]})",
                             R"({"topology": ["Ring"], "npus_count": [8]})",
                             "[[0, 1], [1, 0]]"})
    {
        ExpectRefusal({File("topology", text)}, "--topology takes a link list");
    }
}

} // namespace
} // namespace ns3::innet

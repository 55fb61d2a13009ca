// SPDX-License-Identifier: GPL-2.0-only

#include "ns3/innet-text.h"
#include "ns3/net-headers.h"
#include "ns3/net-routes.h"
#include "ns3/net-topology-document.h"
#include "ns3/test-support.h"

#include <gtest/gtest.h>
#include <random>
#include <set>

namespace ns3::innet
{
namespace
{

constexpr uint64_t GBPS = 1'000'000'000;

Topology
Read(const std::string& text)
{
    const TemporaryFolder folder;
    return LoadTopology(folder.Write("net", text), 0, {7 * GBPS, 7 * MICROSECOND});
}

/// @return "HOSTS SWITCHES LINKS DIAMETER"
std::string
Measure(const Topology& topology)
{
    return Concat(topology.GetHosts().size(), ' ', topology.GetSwitches().size(), ' ') +
           Concat(topology.GetLinks().size(), ' ', Routes(topology).GetDiameter());
}

/// @return how many links there are of each rate, slowest first: "6x10Gbps 8x40Gbps"
std::string
CountRates(const Topology& topology)
{
    std::map<uint64_t, int> counts;
    for (const TopologyLink& link : topology.GetLinks())
    {
        ++counts[link.spec.rate];
    }
    std::vector<std::string> words;
    words.reserve(counts.size());
    for (const auto& [rate, count] : counts)
    {
        words.push_back(Concat(count, 'x', FormatRate(rate)));
    }
    return Join(words, " ");
}

/// @return htsim's description of the fat tree with K = 4, with @p from replaced by @p to
std::string
DescribeTiers(const std::string& from = "#", const std::string& to = "#")
{
    std::string text = "Nodes 16\nTiers 3\nPodsize 4\n"
                       "Tier 0\nRadix_Down 2\nRadix_Up 2\n#\n"
                       "Tier 1\nradix_down 2\nradix_up 2\n"
                       "Tier 2\nRadix_Down 4\n";
    return text.replace(text.find(from), from.size(), to);
}

TEST(Topology, HtsimsTiersAreWiredAsAFatTree)
{
    const Topology tiers = Read(DescribeTiers());
    const Topology shape = MakeFatTree(4);
    EXPECT_EQ(Measure(tiers), Measure(shape));
    EXPECT_EQ(CountRates(tiers), "48x7Gbps");
    for (const NodeId host : shape.GetHosts())
    {
        EXPECT_EQ(Routes(tiers).GetDistance(0, host), Routes(shape).GetDistance(0, host));
    }

    const Topology bundled = Read("Nodes 8\nTiers 2\nPodsize 8\n"
                                  "Tier 0\nRadix_Down 4\nRadix_Up 2\nOversubscribed 5\n"
                                  "Downlink_speed_Gbps 100\nDownlink_Latency_ns 1000\n"
                                  "Switch_Latency_ns 300\n"
                                  "Tier 1\nRadix_Down 4\nBundle 2\nDownlink_speed_Gbps 40\n"
                                  "Downlink_Latency_ns 2000\nSwitch_Latency_ns 50\n");
    EXPECT_EQ(Measure(bundled), "8 3 12 4");
    EXPECT_EQ(CountRates(bundled), "4x40Gbps 8x100Gbps");
    const Picoseconds toHost = bundled.GetLinks().front().spec.delay;
    const Picoseconds toSpine = bundled.GetLinks().back().spec.delay;
    EXPECT_EQ(2 * toHost, (1000 + 300 + 1000) * NANOSECOND);
    EXPECT_EQ(2 * (toHost + toSpine), (2 * (1000 + 300 + 2000) + 50) * NANOSECOND);
}

TEST(Topology, TiersThatDoNotAddUpAreRefusedAtTheirLine)
{
    for (const auto& [text, message] : std::map<std::string, std::string>{
             {DescribeTiers("Tiers 3", "Tiers 2"), "net:2: tiers: the file describes 3"},
             {DescribeTiers("Podsize 4", "Podsize 3"), "net:3: podsize: must divide"},
             {DescribeTiers("Radix_Up 2", ""), "net:4: radix_up is missing"},
             {DescribeTiers("#", "Oversubscribed 2"), "net:7: oversubscribed: the ports and"},
             {DescribeTiers("#", "Queue_Up 9"), "net:7: a switch's queues share one buffer"},
             {DescribeTiers("#", "Radix_Up 2"), "net:7: radix_up is given twice"},
             {DescribeTiers("#", "Colour 2"), "net:7: expected downlink_speed_gbps"},
             {DescribeTiers("Down 4", "Down 2"), "net:12: radix_down: 4 switches below"}})
    {
        const std::string error = GetInputError([&text = text] { Read(text); });
        EXPECT_NE(error.find(message), std::string::npos) << error;
    }
}

TEST(Topology, ShapesHaveTheirSizes)
{
    EXPECT_EQ(Measure(LoadTopology("star", 5)), "5 1 5 2");
    EXPECT_EQ(Measure(LoadTopology("star:300", 5)), "300 1 300 2");
    EXPECT_EQ(Measure(LoadTopology("leaf-spine:4x2x8", 0)), "32 6 40 4");
    EXPECT_EQ(Measure(LoadTopology("fat-tree:4", 0)), "16 20 48 6");
    EXPECT_EQ(Measure(LoadTopology("fat-tree:16", 0)), "1024 320 3072 6");
    const Topology racks = MakeLeafSpine(2, 1, 2);
    EXPECT_EQ(FormatIpv4(racks.GetNode(3).ip), "10.0.1.2");
    EXPECT_EQ(FormatIpv4(racks.GetNode(4).ip), "10.255.0.1");
}

TEST(Topology, AFatTreeHasAllItsPathsAndSmallTables)
{
    const Topology tree = MakeFatTree(8);
    const Routes routes(tree);
    std::set<NodeId> reached = {0};
    for (const size_t count : {1, 4, 16, 4, 1, 1})
    {
        std::set<NodeId> next;
        for (const NodeId node : reached)
        {
            for (const TopologyPort& hop : routes.GetNextHops(node, 127))
            {
                next.insert(hop.peer);
            }
            if (reached.size() == 16)
            {
                EXPECT_EQ(routes.GetForwardingTable(node).size(), 8U); // a rule for each pod
            }
        }
        ASSERT_EQ(next.size(), count);
        reached = next;
    }
    EXPECT_EQ(reached, std::set<NodeId>{127});
}

Topology
DrawTopology(std::mt19937& random, uint32_t mostWeight)
{
    Topology topology;
    const uint32_t nodes = 2 + random() % 22;
    for (uint32_t i = 0; i < nodes; ++i)
    {
        if (random() % 2 == 0)
        {
            topology.AddSwitch(Concat('n', i));
        }
        else
        {
            topology.AddHost(Concat('n', i), random() % 4 == 0 ? 0x0a000001 + 97 * i : 0);
        }
    }
    for (uint32_t i = 0; i < nodes * 3 / 2; ++i)
    {
        const NodeId a = random() % nodes;
        LinkSpec spec;
        spec.weight = static_cast<double>(1 + random() % mostWeight);
        topology.AddLink(a, (a + 1 + random() % (nodes - 1)) % nodes, spec);
    }
    topology.AssignAddresses();
    return topology;
}

constexpr uint32_t FAR = 1000;

/// Floyd and Warshall's distances, through switches only.
std::vector<std::vector<uint32_t>>
FindAllDistances(const Topology& topology)
{
    const std::size_t nodes = topology.GetNodes().size();
    std::vector distances(nodes, std::vector(nodes, FAR));
    for (const TopologyLink& link : topology.GetLinks())
    {
        distances[link.a][link.b] = distances[link.b][link.a] =
            std::min(distances[link.a][link.b], static_cast<uint32_t>(link.spec.weight));
    }
    for (NodeId node = 0; node < nodes; ++node)
    {
        distances[node][node] = 0;
    }
    for (const NodeId via : topology.GetSwitches())
    {
        for (auto& from : distances)
        {
            for (NodeId to = 0; to < nodes; ++to)
            {
                from[to] = std::min(from[to], from[via] + distances[via][to]);
            }
        }
    }
    return distances;
}

std::set<uint32_t>
GetNumbers(const std::vector<TopologyPort>& ports)
{
    std::set<uint32_t> numbers;
    for (const TopologyPort& port : ports)
    {
        numbers.insert(port.number);
    }
    return numbers;
}

std::set<uint32_t>
LookUp(const std::vector<ForwardingRule>& table, uint32_t ip)
{
    ForwardingRule best{{0, 0}, {}};
    for (const ForwardingRule& rule : table)
    {
        const bool matches = (rule.prefix.address ^ ip) >> (32 - rule.prefix.length) == 0;
        best = matches && rule.prefix.length > best.prefix.length ? rule : best;
    }
    return GetNumbers(best.ports);
}

TEST(Routes, AgreeWithFloydWarshallOnRandomGraphs)
{
    std::mt19937 random(5);
    for (int round = 0; round < 150; ++round)
    {
        const bool weighted = round % 2 == 1;
        const Topology topology = DrawTopology(random, weighted ? 4 : 1);
        const Routes routes(topology);
        const auto distances = FindAllDistances(topology);
        std::set<uint32_t> ips;
        for (NodeId from = 0; from < distances.size(); ++from)
        {
            const TopologyNode& node = topology.GetNode(from);
            ASSERT_TRUE(ips.insert(node.ip).second);
            const auto table =
                node.isSwitch ? routes.GetForwardingTable(from) : std::vector<ForwardingRule>{};
            for (NodeId to = 0; to < distances.size(); ++to)
            {
                ASSERT_TRUE(weighted ||
                            routes.GetDistance(from, to).value_or(FAR) == distances[from][to]);
                std::set<uint32_t> expected;
                for (const TopologyPort& port : node.ports)
                {
                    if ((port.peer == to || topology.GetNode(port.peer).isSwitch) &&
                        distances[port.peer][to] + topology.GetLinks()[port.link].spec.weight ==
                            distances[from][to])
                    {
                        expected.insert(port.number);
                    }
                }
                ASSERT_EQ(GetNumbers(routes.GetNextHops(from, to)), expected);
                if (node.isSwitch && !topology.GetNode(to).isSwitch && !expected.empty())
                {
                    ASSERT_EQ(LookUp(table, topology.GetNode(to).ip), expected);
                }
            }
        }
    }
}

TEST(TopologyFile, OurDocumentAndTheTutorialsFormReadBack)
{
    const Topology racks = MakeLeafSpine(2, 2, 3, {500'000, 1500 * NANOSECOND});
    const Document document = DescribeTopology(racks);
    EXPECT_EQ(DescribeTopology(Read(document.ToJson())), document);
    EXPECT_EQ(DescribeTopology(Read(Document::Map({{"topology", document}}).ToJson())), document);

    const Topology back = Read(DescribeForTutorials(racks).ToJson());
    EXPECT_EQ(DescribeForTutorials(back), DescribeForTutorials(racks));
    EXPECT_TRUE(back.GetNode(0).IsOnLink(back.GetNode(2)));
    EXPECT_FALSE(back.GetNode(0).IsOnLink(back.GetNode(3)));
}

TEST(TopologyFile, P4UtilsAddressesHostsByItsStrategy)
{
    const std::string app = R"({"topology": {"assignment_strategy": "STRATEGY",
        "hosts": {"h3": {}, "h1": {}}, "switches": {"s10": {}, "s9": {}},
        "links": [["s9", "s10", {"loss": 2, "weight": 5, "max_queue_size": 7}], ["h3", "s10"],
                  ["h1", "s9", {"params1": {"ip": "10.0.0.1/30"}, "addr2": "00:00:00:00:00:07"}]]}})";
    for (const auto& [strategy, addresses] : {std::pair{"l2", "10.0.0.1/16 10.0.0.3/16 "},
                                              {"mixed", "10.0.1.1/24 10.0.2.3/24 "},
                                              {"l3", "10.1.1.2/24 10.2.3.2/24 "},
                                              {"manual", "10.0.0.1/30 10.0.0.2/8 "}})
    {
        const Document stored = DescribeTopology(Read(ReplaceFirst(app, "STRATEGY", strategy)));
        const Topology topology = Read(stored.ToJson());
        std::string found;
        for (const NodeId id : topology.GetHosts())
        {
            const TopologyNode& host = topology.GetNode(id);
            found += Concat(FormatIpv4(host.ip), '/', host.prefixLength, ' ');
        }
        EXPECT_EQ(found, addresses);
        const TopologyNode& h1 = topology.GetNode(0);
        EXPECT_EQ(h1.ports[0].peerMac, h1.prefixLength == 30 ? 7 : (uint64_t{1} << 32 | h1.ip));
        const TopologyLink& trunk = topology.GetLinks().back();
        EXPECT_EQ(Concat(trunk.portA,
                         trunk.portB,
                         ' ',
                         trunk.spec.loss,
                         ' ',
                         trunk.spec.weight,
                         ' ',
                         trunk.spec.queuePackets),
                  "22 0.02 5 7");
    }
}

TEST(TopologyFile, AGraphMayNameItsHostsAndDefaults)
{
    const Topology topology = Read(R"(<graphml>
      <key id="t" for="node" attr.name="type"><default>host</default></key>
      <key id="r" for="edge" attr.name="rate_mbps"><default>40</default></key>
      <graph edgedefault="directed"><node id="a"/><node id="b"/>
      <node id="tor"><data key="t">switch</data></node>
      <edge source="a" target="tor"/><edge source="tor" target="a"/>
      <edge source="b" target="tor"><data key="r">1<!-- ten -->0</data></edge></graph></graphml>)");
    EXPECT_EQ(Measure(topology) + ' ' + CountRates(topology), "2 1 2 2 1x10Mbps 1x40Mbps");
    EXPECT_EQ(topology.Find("tor"), 2U);
}

TEST(TopologyFile, HpccAndSimAi)
{
    const Topology hpcc = Read("3 1 2\r\n0\r\n0 1 100Gbps 0.001ms 0\r\n0\t2 25Gbps 5ns 0.25 \r\n"
                               "0 9 1Gbps 1us 0\r\nFirst line: prose");
    EXPECT_EQ(Measure(hpcc), "2 1 2 2");
    EXPECT_EQ(hpcc.GetLinks()[0].spec.delay, MICROSECOND);
    EXPECT_EQ(hpcc.GetLinks()[1].spec.loss, 0.25);
    EXPECT_NE(hpcc.GetNotices().at(0).find("net:5: all after the 2"), std::string::npos);
    EXPECT_EQ(Measure(Read("3 0 2\n\n0 1 1Gbps 1us 0\n1 2 1Gbps 1us 0\n")), "3 0 2 1");

    const Topology simAi =
        Read("4 2 1 1 4 H100\n2 3\n0 2 3600Gbps 0.000025ms 0\n"
             "1 2 3600Gbps 0.000025ms 0\n0 3 400Gbps 1us 0\n1 3 400Gbps 1us 0\n");
    EXPECT_EQ(Measure(simAi), "2 2 4 2");
    EXPECT_EQ(simAi.GetLinks()[0].spec.delay, 25 * NANOSECOND);
    const Topology stored = Read(DescribeTopology(simAi).ToJson());
    EXPECT_EQ(GetNumbers(Routes(stored).GetNextHops(0, 1)), std::set<uint32_t>{0});
    EXPECT_EQ(GetNumbers(stored.GetNicPorts(0)), std::set<uint32_t>{1});
}

TEST(TopologyFile, P4simBelievesTheLettersOverTheCounts)
{
    const Topology topology = Read("1 2 2\n2 h 0 s 10Gbps 1ms\n0 s 1 s 40Gbps 0.5ms\n0 L3\n1 L2");
    EXPECT_EQ(Measure(topology), "1 2 2 0");
    EXPECT_EQ(topology.GetNode(0).ports[1].peer, 1U);
    EXPECT_EQ(topology.GetNode(1).properties.at("function"), "L2");
    EXPECT_EQ(topology.GetNotices().size(), 1U);
}

TEST(TopologyFile, TutorialsKeepPortsAddressesAndKeys)
{
    const Topology topology = Read(R"({
        "hosts": {"h1": {"ip": "10.0.1.1/24", "mac": "08:00:00:00:01:11", "commands": ["route add default gw 10.0.1.9", "arp -s 10.0.1.9 00:00:00:00:01:09"]},
                  "h2": {}},
        "switches": {"s1": {"program": "a.json"}, "s2": {}},
        "links": [["h1", "s1-p2"], ["s1-p3", "s2-p7", "0", 0.5], ["s2-p1", "h2", 2]]})");
    EXPECT_EQ(Measure(topology), "2 2 3 3");
    EXPECT_EQ(CountRates(topology), "1x" + FormatRate(500'000) + " 2x7Gbps");
    EXPECT_EQ(topology.GetLinks()[1].spec.delay, 0);
    EXPECT_EQ(topology.GetLinks()[2].spec.delay, 2 * MILLISECOND);
    const TopologyNode& s1 = topology.GetNode(2);
    EXPECT_EQ(s1.FindPort(3)->peerNumber, 7U);
    EXPECT_EQ(s1.FindPort(2)->peerMac, 0x080000000111U);
    EXPECT_EQ(s1.FindPort(2)->mac, 0x109U);
    EXPECT_EQ(s1.properties.at("program"), "a.json");
    EXPECT_TRUE(EndsWith(topology.Where(2), "/net:4")) << topology.Where(2);
}

TEST(TopologyFile, GraphMlTakesDelaysFromDistances)
{
    const Topology topology = Read(R"(
      <?xml version="1.0" encoding="utf-16"?><graphml>
      <key id="a" attr.name="Longitude"/><key id="b" attr.name="Latitude"/>
      <key id="c" attr.name="LinkSpeedRaw"/><key id="d" attr.name="label"/><graph>
      <edge source="pole" target="0"><data key="c">155000000.0</data></edge>
      <node id="0"><data key="a">10</data><data key="b">0</data><data key="d">A &amp; B</data></node>
      <node id="pole"><data key="a">0</data><data key="b">90</data></node><node id="x"/>
      <edge source="x" target="0"/><edge source="x" target="0"/><edge source="x" target="x"/>
      </graph></graphml>)");
    EXPECT_EQ(Measure(topology), "3 3 6 4");
    EXPECT_EQ(CountRates(topology), "1x155Mbps 5x7Gbps");
    // A quarter meridian is 10,000 km.
    EXPECT_NEAR(topology.GetLinks()[3].spec.delay, 50 * MILLISECOND, 50 * MICROSECOND);
    EXPECT_EQ(topology.GetLinks()[4].spec.delay, 7 * MICROSECOND);
    EXPECT_EQ(topology.GetNode(3).properties.at("label"), "A & B");
    EXPECT_EQ(topology.GetNotices().size(), 3U);
}

TEST(TopologyFile, ErrorsNameTheLineAndTheCause)
{
    const std::string nodes = R"({"hosts": {"h": {}, "g": {}}, "switches": {"s": {}},)";
    const std::string pair = "graph [ node [ id 1 ] node [ id 2 ]\n";
    const std::vector<std::pair<std::string, std::string>> cases{
        {"", "not a topology"},
        {"hello there you", "net:1: not a topology"},
        {"3 1 2\n0\n0 1 1Gbps 1us 0\n", "net:1: declares 2 links, but the file holds 1"},
        {"3 1 1\n0 1 1Gbps 1us 0\n", "net:2: expected the ids"},
        {"3 1 1\n0\n0 5 1Gbps 1us 0\n", "net:3: there is no node 5"},
        {"3 1 1\n0\n1 1 1Gbps 1us 0\n", "net:3: a link joins 'h1' to itself"},
        {"3 1 1\n0\n0 1 100 1us 0\n", "net:3: "},
        {"3 1 1\n0\n0 1 0Gbps 1us 0\n", "net:3: "},
        {"3 1 1\n0\n0 1 1Gbps 1us 2\n", "net:3: a link's loss"},
        {"99999999999 1 1\n0\n", "net:1: nodes"},
        {"1 1 0\n0\n", "has no hosts"},
        {"1 1 2\n1 h 0 s 1Gbps 1us\n1 s 0 s 1Gbps 1us", "net:3: node 1 is called both"},
        {nodes + "\n\"links\": [[\"h\", \"t-p1\"]]}", "no host or switch is called 't'"},
        {nodes + "\n\"links\": [[\"h\", \"s-p1\"],\n[\"g\", \"s-p1\"]]}", "net:3"},
        {R"({"hosts": {"h": {"ip": "10.0.0"}}, "switches": {}, "links": []})", "not an IPv4"},
        {"graph [\nnode [ id 1 ]\n", "net:3: not valid GML"},
        {"graph [ node [ id ] ]", "expected a key and its value"},
        {pair + "edge [ source 1 target 2 capacity 10 ] ]", "net:2: 'capacity': '10' has no unit"},
        {pair + "edge [ source 1 target 2 dist 10 ] ]", "'dist' has no known unit"},
        {pair + "edge [ source 1 target 2 weight 0 ] ]", "weight must be above 0"},
        {pair + "directed 1 edge [ source 1 target 2 loss 0.1 ] edge [ source 2 target 1 ] ]",
         "differs from its reverse"},
        {"<graphml>\n<graph></graphml>", "net:2: not valid XML"},
        {"<graphml><graph>\n<edge source='a'/></graph></graphml>", "net:2: the edge's source"},
        {"<!DOCTYPE g [<!ENTITY a 'b'>]><graphml/>", "entity declarations"},
    };
    for (const auto& [text, message] : cases)
    {
        const std::string error = GetInputError([&text = text] { Read(text); });
        EXPECT_NE(error.find(message), std::string::npos) << text << "\n" << error;
    }
    for (const char* name :
         {"fat-tree:3", "fat-tree", "fat-tree:1000", "leaf-spine:4x2", "leaf-spine:0x1x1", "ring"})
    {
        EXPECT_TRUE(StartsWith(GetInputError([&] { LoadTopology(name, 1); }), "--topology="));
    }
    const Topology apart = Read("4 2 2\n2 3\n0 2 1Gbps 1us 0\n1 3 1Gbps 1us 0\n");
    EXPECT_NE(GetInputError([&] {
                  Routes(apart).RequireConnected({0, 1});
              }).find("net:1: 'h1' is disconnected"),
              std::string::npos);
}

TEST(TopologyFile, PublishedSamplesHaveTheirFigures)
{
    if (!FindData("inputs/hpcc-fat.txt"))
    {
        GTEST_SKIP() << "INNET_DATA does not hold the sample inputs";
    }
    const std::map<std::string, std::string> figures{
        {"hpcc-topology.txt", "65 1 65 2 65x100Gbps"},
        {"hpcc-fat.txt", "320 56 480 6 320x100Gbps 160x400Gbps"},
        {"astra-128-hosts-topology.txt", "128 16 192 4 192x200Gbps"},
        {"p4sim-load-balance-topo.txt", "6 6 14 4 6x10Gbps 8x40Gbps"},
        {"p4tutorials-ecn-topology.json", "5 3 8 3 1x" + FormatRate(500'000) + " 7x100Gbps"},
        // Each of its 40 nodes has gained a host and a link.
        {"zoo-geant2012.graphml",
         "40 40 101 10 2x155Mbps 6x1Gbps 5x" + FormatRate(2'500'000'000) +
             " 26x10Gbps 62x100Gbps"}};
    for (const auto& [name, expected] : figures)
    {
        const Topology topology = ReadTopologyFile(FindData("inputs/" + name).value());
        EXPECT_EQ(Measure(topology) + ' ' + CountRates(topology), expected) << name;
    }
}

} // namespace
} // namespace ns3::innet

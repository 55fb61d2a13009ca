// SPDX-License-Identifier: GPL-2.0-only

// The switch in simulated time, against closed forms. At 100 Gb/s a byte takes 80 ps.

#include "ns3/csma-helper.h"
#include "ns3/innet-error.h"
#include "ns3/net-headers.h"
#include "ns3/net-network.h"
#include "ns3/pisa-helper.h"
#include "ns3/pisa-router.h"
#include "ns3/simulator.h"
#include "ns3/test-support.h"
#include "ns3/uinteger.h"

#include <gtest/gtest.h>

namespace ns3::innet::pisa
{
namespace
{

constexpr Picoseconds BYTE = 80;
constexpr uint32_t SIZE = 976;                                 ///< occupies a link for 1000 bytes
constexpr Picoseconds SLOT = 1000 * BYTE;                      ///< from one frame to the next
constexpr Picoseconds LINK = (SIZE + 12) * BYTE + MICROSECOND; ///< from first bit out to last in

class SwitchTest : public testing::Test, public FrameReceiver
{
  protected:
    struct Arrived
    {
        Frame frame;
        uint32_t host;
        Picoseconds time;
    };

    void TearDown() override
    {
        Simulator::Destroy();
    }

    void ReceiveFrame(Frame frame, uint32_t host, Picoseconds now) override
    {
        arrived.push_back({std::move(frame), host, now});
    }

    void Build(Topology topology)
    {
        network.emplace(std::move(topology));
        for (const NodeId host : network->GetTopology().GetHosts())
        {
            GetFramePort(network->GetDevice(host)).SetReceiver(this, host);
        }
    }

    /// @return the switch of a star of three hosts, running the program in `p`
    Ptr<PisaSwitch> Star(const Entries& entries = {})
    {
        Build(MakeStar(3));
        return helper.Install(*network, 3, std::make_shared<const Program>(p.Build()), entries);
    }

    void Send(NodeId host, uint32_t count = 1, uint8_t first = 0)
    {
        for (uint32_t i = 0; i < count; ++i)
        {
            Frame frame = Frame::Zeroed(SIZE);
            frame.Data()[0] = first;
            GetFramePort(network->GetDevice(host)).Send(std::move(frame), 0);
        }
    }

    static Picoseconds Latency(const Ptr<PisaSwitch>& device)
    {
        return device->GetChip().ingressLatency + device->GetChip().egressLatency;
    }

    ProgramBuilder p{"test"};
    const HeaderRef h = p.AddHeader("h", {{"tag", 8}, {"ahead", 8}, {"behind", 8}, {"waited", 8}});
    const StateRef start = p.AddState("start").Extract(h);
    const Expr out = Standard(EGRESS_SPEC);
    PisaHelper helper;
    std::optional<Network> network;
    std::vector<Arrived> arrived;
};

TEST_F(SwitchTest, LatencyComesFromTheStagesAndCopiesLeaveTogether)
{
    p.Ingress({Assign(Standard(MCAST_GRP), 1)});
    p.Egress({Assign(h["tag"], Cast(Standard(EGRESS_RID), 8))});
    Entries entries;
    entries.multicastGroups = {{1, {{1, 11}, {2, 12}, {9, 0}}}};
    const auto device = Star(entries);
    Send(0);
    Simulator::Run();

    const Fit fit = FitProgram(p.Build(), LoadTarget("tofino"));
    ASSERT_EQ(arrived.size(), 2U);
    for (const Arrived& each : arrived)
    {
        EXPECT_EQ(each.frame.Data()[0], 10 + each.host);
        EXPECT_EQ(each.time, 2 * LINK + fit.ingressLatency + fit.egressLatency);
        EXPECT_EQ(each.frame.Times().compute, Latency(device));
    }
    EXPECT_GT(fit.ingressLatency, 0);
    EXPECT_EQ(device->GetDrops(DropCause::NO_PORT), 1U);
}

TEST_F(SwitchTest, RecirculationCostsTimeAndBandwidth)
{
    p.Ingress({If(h["tag"] == 0,
                  {Assign(out, 1)},
                  {Assign(out, RecirculationPort(0)), Assign(h["tag"], h["tag"] - 1)})});
    Entries entries;
    entries.loopbackPorts = {RecirculationPort(0)};
    const auto device = Star(entries);
    constexpr uint32_t COUNT = 400;
    Send(0, COUNT, 2);
    Simulator::Run();

    // Two laps each through one port of the link's rate take twice as long as the link.
    ASSERT_EQ(arrived.size(), COUNT);
    EXPECT_EQ(device->GetRecirculated(), 2 * COUNT);
    EXPECT_GE(arrived.front().time, 2 * LINK + 3 * Latency(device) + 2 * SLOT);
    EXPECT_NEAR(arrived.back().time,
                2 * LINK + 2 * Latency(device) + 2 * COUNT * SLOT,
                Latency(device));
}

TEST_F(SwitchTest, TheSharedBufferHoldsWhatItsSizeAllows)
{
    p.Ingress({Assign(out, 2)});
    helper.SetAttribute("BufferBytes", UintegerValue(20 * (SIZE + 4)));
    const auto device = Star();
    Send(0, 100);
    Send(1, 100);
    Simulator::Run();
    // One frame leaves in each of the 100 slots, and 20 are left in the buffer.
    EXPECT_EQ(arrived.size(), 120U);
    EXPECT_EQ(device->GetDrops(DropCause::BUFFER), 80U);
    EXPECT_EQ(device->GetBufferUse(), 0U);
}

class QueueTest : public SwitchTest, public testing::WithParamInterface<bool>
{
};

TEST_P(QueueTest, EgressSeesItsQueueInSimulatedTime)
{
    const bool readsBehind = GetParam();
    p.Ingress({Assign(out, 2)});
    p.Egress(
        {Assign(h["ahead"], Cast(Standard(ENQ_QDEPTH), 8)),
         Assign(h["waited"], Cast(Standard(DEQ_TIMEDELTA), 8)),
         Group(readsBehind ? Block{Assign(h["behind"], Cast(Standard(DEQ_QDEPTH), 8))} : Block{})});
    const auto device = Star();
    constexpr int COUNT = 50;
    Send(0, COUNT);
    Send(1, COUNT);
    Simulator::Run();

    // Frame i enters the queue in slot i / 2 and leaves it in slot i.
    ASSERT_EQ(arrived.size(), 2U * COUNT);
    for (int i = 0; i < 2 * COUNT; ++i)
    {
        const uint8_t* seen = arrived[i].frame.Data();
        EXPECT_EQ(arrived[i].time, 2 * LINK + Latency(device) + i * SLOT);
        EXPECT_EQ(arrived[i].frame.Times().queueing, i * SLOT);
        const int slotsWaited = i - i / 2;
        EXPECT_NEAR(seen[1], slotsWaited, 1);
        EXPECT_NEAR(seen[2], readsBehind ? std::min(i, 2 * COUNT - 1 - i) : 0, 1);
        EXPECT_EQ(seen[3], slotsWaited * SLOT / MICROSECOND);
    }
}

INSTANTIATE_TEST_SUITE_P(Switch, QueueTest, testing::Bool());

TEST_F(SwitchTest, AHigherPriorityOvertakes)
{
    p.Ingress({Assign(out, 2), Assign(Standard(PRIORITY), Cast(h["tag"], 3))});
    const auto device = Star();
    Send(0, 20, 1);
    Send(1, 20, 6);
    Simulator::Run();
    // The first frame finds the port free; then the one sender fills it for as long as it sends.
    ASSERT_EQ(arrived.size(), 40U);
    for (int i = 0; i < 40; ++i)
    {
        EXPECT_EQ(arrived[i].frame.Data()[0], i >= 1 && i <= 20 ? 6 : 1) << i;
        EXPECT_EQ(arrived[i].time, 2 * LINK + Latency(device) + i * SLOT);
    }
}

TEST_F(SwitchTest, AQueueKeepsTheRateAndDepthThatBmv2WouldGiveIt)
{
    p.Ingress({Assign(out, Cast(h["tag"], 9))});
    Entries entries;
    entries.queues = {{{}, {}, 500, {}}, {2, {}, 1000, 5}};
    const auto device = Star(entries);
    Send(0, 100, 1);
    Send(1, 100, 2);
    Simulator::Run();
    // One leaves at once, and then as many as the queue holds: 64 unless it is told otherwise.
    std::array<int, 3> counts{};
    for (const Arrived& each : arrived)
    {
        const Picoseconds interval = each.host == 1 ? 2 * MILLISECOND : MILLISECOND;
        EXPECT_EQ(each.time, 2 * LINK + Latency(device) + counts.at(each.host)++ * interval);
    }
    EXPECT_EQ(counts, (std::array{0, 65, 6}));
    EXPECT_EQ(device->GetDrops(DropCause::BUFFER), 200U - 71);
}

TEST_F(SwitchTest, EgressCountsOnlyWhatTheBufferTook)
{
    p.Ingress({Assign(out, 2)});
    p.Egress({Count(p.AddCounter("sent", 4), Standard(EGRESS_PORT))});
    helper.SetAttribute("BufferBytes", UintegerValue(20 * (SIZE + 4)));
    const auto device = Star();
    Send(0, 100);
    Send(1, 100);
    Simulator::Run();
    EXPECT_NEAR(arrived.size(), 120, 1);
    EXPECT_EQ(device->GetEngine().ReadCounter("sent", 2).packets, arrived.size());
}

TEST_F(SwitchTest, AResubmitTakesTheParserAndIngressAgain)
{
    p.Ingress({If(Standard(INSTANCE_TYPE) == 0, {Resubmit()}, {Assign(out, 1)})});
    const auto device = Star();
    Send(0);
    Simulator::Run();
    const double stages = FitProgram(p.Build(), LoadTarget("tofino")).ingressCycles / 1.22e-3;
    ASSERT_EQ(arrived.size(), 1U);
    EXPECT_NEAR(arrived[0].time - 2 * LINK - Latency(device), 103 * NANOSECOND + stages, 1);
    EXPECT_EQ(device->GetRecirculated(), 0U);
}

TEST_F(SwitchTest, APipeTakesOnePacketInEachCycle)
{
    const auto seen = p.AddRegister("seen", 32, 1);
    p.Ingress({Execute(seen.AddAction("count", {Assign(seen.Cell(), seen.Cell() + 1)}), 0),
               Assign(out, Standard(INGRESS_PORT))});
    Build(MakeStar(16));
    const auto device = helper.Install(*network, 16, std::make_shared<const Program>(p.Build()));
    constexpr uint32_t EACH = 2000;
    for (uint32_t i = 0; i < 16 * EACH; ++i)
    {
        GetFramePort(network->GetDevice(i % 16)).Send(Frame::Zeroed(60), 0);
    }
    Simulator::Run();
    // Sixteen links bring 2.38 frames a nanosecond. The pipe takes 1.22, and those that wait.
    EXPECT_NEAR(arrived.size(), EACH * 84 * BYTE * 1.22e-3 + 72 + 1024, 20);
    EXPECT_EQ(arrived.size() + device->GetDrops(DropCause::BUFFER), 16 * EACH);
}

TEST_F(SwitchTest, LoopsAreCutOffAndCounted)
{
    // Tag 0 goes round the pipeline for ever, and tag 1 to and fro between a leaf and its spine.
    p.Ingress({If(Standard(INGRESS_PORT) == 0 && h["ahead"] == 0,
                  {Assign(out, 1)},
                  {Assign(out, Standard(INGRESS_PORT))}),
               Assign(h["ahead"], 1)});
    p.Egress({If(h["tag"] == 0, {Recirculate()})});
    Build(MakeLeafSpine(1, 1, 1));
    PisaHelper unlimited("bmv2");
    for (const NodeId node : network->GetTopology().GetSwitches())
    {
        unlimited.Install(*network, node, std::make_shared<const Program>(p.Build()));
    }
    Send(0, 1, 0);
    Send(0, 1, 1);
    Simulator::Run();
    EXPECT_EQ(unlimited.GetDrops(DropCause::RECIRCULATION), 1U);
    EXPECT_EQ(unlimited.GetSwitches()[0]->GetRecirculated(), DEFAULT_MAX_PASSES - 1);
    EXPECT_EQ(unlimited.GetDrops(DropCause::HOP_LIMIT), 1U);
    EXPECT_EQ(network->GetCounters().crossings, 1U + 256);
}

TEST_F(SwitchTest, TheRouterSpreadsFlowsOverEveryCoreOfAFatTree)
{
    Build(MakeFatTree(4));
    helper.InstallRouters(*network);
    const TopologyNode& from = network->GetTopology().GetNode(0);
    const TopologyNode& to = network->GetTopology().GetNode(15);
    constexpr uint16_t FLOWS = 400;
    for (uint16_t flow = 0; flow < FLOWS; ++flow)
    {
        Frame frame = Frame::Zeroed(UDP_PAYLOAD_OFFSET);
        WriteUdpHeaders(frame.Data(), {from.mac, from.ip, flow}, {0, to.ip, 9}, 0);
        GetFramePort(network->GetDevice(0)).Send(std::move(frame), flow * SLOT);
    }
    Send(0);
    Simulator::Run();

    ASSERT_EQ(arrived.size(), FLOWS);
    for (const Arrived& each : arrived)
    {
        const uint8_t* ip = each.frame.Data() + ETHERNET_HEADER_BYTES;
        EXPECT_EQ(ReadEthernetHeader(each.frame.Data()).destination, to.mac);
        EXPECT_EQ(ip[8], 64 - 5);
        EXPECT_EQ(InternetChecksum(ip, IPV4_HEADER_BYTES), 0);
    }
    for (size_t core = 16; core < 20; ++core)
    {
        EXPECT_NEAR(helper.GetSwitches()[core]->GetSent(), FLOWS / 4.0, 25);
    }
    EXPECT_EQ(helper.GetDrops(DropCause::INGRESS), 1U);
}

TEST_F(SwitchTest, WorksOnStockCsmaAndPointToPointDevices)
{
    const auto ethernet = p.AddHeader("rest", {{"bytes", 80}});
    start.Extract(ethernet);
    p.Ingress({Assign(out, Standard(INGRESS_PORT) ^ 1), Assign(h["waited"], 7)});
    NodeContainer nodes;
    nodes.Create(3);
    const NetDeviceContainer left = CsmaHelper().Install({nodes.Get(0), nodes.Get(2)});
    const NetDeviceContainer right = CsmaHelper().Install({nodes.Get(1), nodes.Get(2)});
    helper.Install(nodes.Get(2), {NetDeviceContainer(left.Get(1)), right.Get(1)}, p.Build());
    GetFramePort(right.Get(0)).SetReceiver(this, 1);
    left.Get(0)->Send(Create<Packet>(100), Mac48Address("02:00:00:00:00:09"), ETHER_TYPE_ARP);
    Simulator::Run();
    ASSERT_EQ(arrived.size(), 1U);
    EXPECT_EQ(ReadEthernetHeader(arrived[0].frame.Data()).destination, 0x020000070009U);

    const ProcessResult example = RunProcess({GetProgram("innet-pisa-in-stock-script")},
                                             {"", "", {{"NS_LOG", "InnetPisaSwitch"}}});
    EXPECT_EQ(example.out, "the switch forwarded 2 packets\n");
    EXPECT_PRED_FORMAT2(testing::IsSubstring, "packet 1:   table routes", example.err);
    EXPECT_EQ(example.err.find("packet 2"), std::string::npos);
}

TEST_F(SwitchTest, TheProgramInTheManualFitsAndWorks)
{
    ProgramBuilder bridge("lossy_bridge");
    const auto ethernet = AddEthernetHeader(bridge);
    const auto seen = bridge.AddMetadata("seen", 8);
    bridge.AddState("start").Extract(ethernet);
    const auto forward = bridge.AddAction("forward", {{"port", 9}});
    forward.Body({Assign(out, forward["port"])});
    const auto drop = bridge.AddAction("drop").Body({Drop()});
    const auto hosts =
        bridge.AddTable("hosts", {Exact(ethernet["dst"])}, {forward, drop}).Default(drop);
    const auto packets = bridge.AddRegister("packets", 8, 512);
    const auto cell = packets.Cell();
    const auto count = packets.AddAction(
        "count",
        {If(cell == 99, {Assign(cell, 0)}, {Assign(cell, cell + 1)}), Output(cell)});
    bridge.Ingress(
        {Execute(count, Standard(INGRESS_PORT), {seen}), If(seen == 0, {Drop()}, {Apply(hosts)})});
    p = bridge;
    Entries entries;
    entries.tables = {{"hosts", {0x020000000000}, "forward", {1}}};
    const auto device = Star(entries);
    Send(0, 250, 2);
    Simulator::Run();
    EXPECT_EQ(arrived.size(), 248U);
    EXPECT_EQ(device->GetEngine().ReadRegister("packets", 0), Value(50));
}

TEST_F(SwitchTest, RefusesWhatCannotRun)
{
    Entries entries;
    entries.loopbackPorts = {2};
    EXPECT_PRED_FORMAT2(testing::IsSubstring, "port 2: that is a loopback port", GetInputError([&] {
                            Star(entries);
                        }));
    p.Ingress({Assign(h["tag"], h["tag"] * h["ahead"])});
    EXPECT_THROW(Star(), FitError);
}

} // namespace

} // namespace ns3::innet::pisa

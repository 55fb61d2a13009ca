// SPDX-License-Identifier: GPL-2.0-only

#include "net-fixture.h"

#include "ns3/csma-helper.h"
#include "ns3/flow-monitor-helper.h"
#include "ns3/inet-socket-address.h"
#include "ns3/innet-clock.h"
#include "ns3/innet-flags.h"
#include "ns3/innet-run-results.h"
#include "ns3/net-background.h"
#include "ns3/net-endpoint.h"
#include "ns3/net-ethernet-channel.h"
#include "ns3/net-flow-traffic.h"
#include "ns3/net-packet.h"
#include "ns3/point-to-point-helper.h"
#include "ns3/socket.h"
#include "ns3/test-support.h"
#include "ns3/uinteger.h"

#include <random>

namespace ns3::innet
{
namespace
{

constexpr uint64_t BYTE_A_NANOSECOND = 8'000'000'000;

Frame
MakeDatagram(uint16_t port, uint32_t destination = 0x0a000002)
{
    Frame frame = Frame::Zeroed(76); // 100 byte times on the wire
    WriteUdpHeaders(frame.Data(), {2, 0x0a000001, 1}, {BROADCAST_MAC, destination, port}, 34);
    return frame;
}

Ptr<BypassEndpoint>
OpenEndpoint(const Ptr<NetDevice>& device, Collector& collector, uint16_t port)
{
    const auto endpoint = CreateObject<BypassEndpoint>();
    endpoint->Open(device, &collector);
    endpoint->AcceptUdpPort(port);
    return endpoint;
}

void
SetEndpointDefault(const std::string& attribute, const AttributeValue& value)
{
    Config::SetDefault("ns3::innet::BypassEndpoint::" + attribute, value);
}

TEST_F(NetTest, ASlowHostServesAtItsOwnRateAndItsBufferOverflows)
{
    for (const uint32_t cores : {1, 2})
    {
        SetEndpointDefault("ReceiveCost", TimeValue(NanoSeconds(400)));
        SetEndpointDefault("ReceiveBuffer", UintegerValue(10));
        SetEndpointDefault("Cores", UintegerValue(cores));
        const Network network(MakeStar(1, {BYTE_A_NANOSECOND}));
        Collector host;
        const auto endpoint = OpenEndpoint(network.GetDevice(0), host, 7);
        for (int i = 0; i < 1000; ++i)
        {
            GetFramePort(network.GetDevice(1)).Send(MakeDatagram(7), 0);
        }
        Simulator::Run();

        // Frames come for 100 us; each core takes one in 400 ns, and 10 more wait at the end.
        EXPECT_NEAR(host.frames.size(), 250 * cores + 10, cores);
        EXPECT_EQ(network.GetCounters().Drops(LinkDrop::RECEIVE_BUFFER), 1000 - host.frames.size());
        EXPECT_EQ(host.times[0], (1088 + 400) * NANOSECOND);
        EXPECT_EQ(host.times[cores] - host.times[0], 400 * NANOSECOND);
        EXPECT_EQ(host.frames.back().Times().Total(), host.times.back());
        EXPECT_EQ(host.frames.back().Times().compute, 400 * NANOSECOND);
        Simulator::Destroy();
    }
}

TEST_F(NetTest, ASendCostPacesFramesWithoutHoldingUpOtherEndpoints)
{
    const Network network(MakeStar(1, {BYTE_A_NANOSECOND}));
    std::array<Collector, 3> got;
    const auto quick = OpenEndpoint(network.GetDevice(0), got[0], 7);
    SetEndpointDefault("SendCost", TimeValue(MicroSeconds(1)));
    const auto slow = OpenEndpoint(network.GetDevice(0), got[1], 8);
    FramePort& far = GetFramePort(network.GetDevice(1));
    far.SetReceiver(&got[2], 0);
    slow->Send(MakeDatagram(1), 0);
    slow->Send(MakeDatagram(1), 0);
    quick->Send(MakeDatagram(1), 0);
    for (const uint16_t port : {7, 8, 8, 9})
    {
        far.Send(MakeDatagram(port), 0);
    }
    Simulator::Run();

    EXPECT_EQ(got[0].frames.size(), 1U);
    EXPECT_EQ(got[1].frames.size(), 2U);
    EXPECT_EQ(got[2].times, (std::vector{1088 * NANOSECOND, 2088 * NANOSECOND, 3088 * NANOSECOND}));
}

TEST_F(NetTest, TheStackAnswersArpAndPingBesideAnEndpoint)
{
    const Network network(MakeStar(1));
    InstallInternet(network, {0}, HostAddressing::SWITCHED);
    Collector bypass;
    OpenEndpoint(network.GetDevice(0), bypass, 7)->AcceptEtherType(ETHER_TYPE_ARP);
    Collector wire;
    FramePort& far = GetFramePort(network.GetDevice(1));
    far.SetReceiver(&wire, 0);

    const TopologyNode& host = network.GetTopology().GetNode(0);
    far.Send(MakeArpFrame({false, far.GetMac(), 0x0a000063, 0, host.ip}), 0);
    Frame ping = Frame::Zeroed(UDP_PAYLOAD_OFFSET);
    WriteUdpHeaders(ping.Data(), {far.GetMac(), 0x0a000063, 0}, {host.mac, host.ip, 0}, 0);
    uint8_t* ip = ping.Data() + ETHERNET_HEADER_BYTES;
    StoreBe32(ip + 8, 0x4001'0000); // ICMP
    StoreBe16(ip + 10, InternetChecksum(ip, IPV4_HEADER_BYTES));
    StoreBe64(ip + IPV4_HEADER_BYTES, 0x0800'f7ff'0000'0000); // an echo request
    far.Send(std::move(ping), 0);
    far.Send(MakeDatagram(7, host.ip), 0);
    far.SendLater(MakeArpFrame({true, far.GetMac(), 0x0a000063, host.mac, host.ip}),
                  10 * MICROSECOND);
    Simulator::Run();

    EXPECT_EQ(bypass.frames.size(), 3U); // two of ARP, and the datagram
    ASSERT_EQ(wire.frames.size(), 3U);   // its ARP reply and request, and the echo reply
    EXPECT_EQ(ReadArp(wire.frames[0]).value().senderMac, host.mac);
    EXPECT_EQ(LoadBe32(wire.frames[2].Data() + 34), 0x0000'ffffU);
}

TEST_F(NetTest, ASocketGetsADatagramThatHasNoChecksum)
{
    const Network network(MakeStar(1));
    InstallInternet(network, {0});
    const auto socket =
        Socket::CreateSocket(network.GetNode(0), TypeId::LookupByName("ns3::UdpSocketFactory"));
    socket->Bind(InetSocketAddress(Ipv4Address::GetAny(), 7));
    GetFramePort(network.GetDevice(1)).Send(MakeDatagram(7, 0x0a000001), 0);
    Simulator::Run();
    EXPECT_EQ(socket->GetRxAvailable(), 34U);
}

TEST_F(NetTest, BackgroundTrafficRunsUntilTheSimulatorStops)
{
    const Network network(MakeStar(4, {10'000'000'000}));
    const PlainRouter router(network, 4);
    BackgroundTraffic background;
    Flags flags;
    background.AddFlags(flags);
    EXPECT_FALSE(background.IsEnabled());
    for (const char* bad : {"pong", "udp:fast", "tcp:1Gbps", "ping:0-0", "udp:0-9", "1.5", "ping+"})
    {
        flags.Parse({"--background", bad});
        const std::string error = GetInputError([&] { background.Install(network, {0, 1, 2, 3}); });
        EXPECT_EQ(error.rfind("--background", 0), 0U) << error;
    }
    flags.Parse({"--background=ping,udp:2Gbps:0-1+tcp:2-3"});
    background.Install(network, {0, 1, 2, 3});
    Simulator::Stop(MilliSeconds(1));
    Simulator::Run();

    RunResults results;
    background.Report(results);
    const auto metric = [&](const char* name) { return results.GetMetrics().At(name).AsReal(); };
    EXPECT_NEAR(metric("background_udp_bytes"), 250'000 * 1472 / 1538., 1500);
    EXPECT_NEAR(metric("background_tcp_bytes"), 1'250'000 * 1448 / 1538., 30'000);
    EXPECT_EQ(metric("background_udp_offered_bits_per_s"), 2e9);
    EXPECT_NEAR(metric("background_udp_delivered_bits_per_s"), 2e9, 2e7);
    EXPECT_EQ(metric("background_pings_sent"), 40);
    EXPECT_GT(metric("background_pings_answered"), 25);
    EXPECT_GT(metric("background_ping_p50_us"), 4);
}

TEST_F(NetTest, TcpSurvivesFaultsBesideUdpAndFlowMonitorFollowsIt)
{
    for (const auto addressing : {HostAddressing::ROUTED, HostAddressing::SWITCHED})
    {
        const Network network(MakeStar(3, {10'000'000'000}));
        const PlainRouter router(network, 3);
        const auto channel = DynamicCast<EthernetChannel>(network.GetDevice(0)->GetChannel());
        Simulator::Schedule(MicroSeconds(30), &EthernetChannel::SetLoss, channel, 0.02);
        channel->SetDuplicate(0.02);
        FlowTraffic traffic(network, addressing);
        traffic.Add({0, 1, 500'000}, FlowTransport::TCP);
        traffic.Add({2, 1, 100'000}, FlowTransport::UDP);
        FlowMonitorHelper monitors;
        const auto monitor = monitors.InstallAll();
        Simulator::Stop(Seconds(5));
        Simulator::Run();

        EXPECT_TRUE(traffic.GetLog().GetRecords()[0].finish);
        EXPECT_TRUE(traffic.GetLog().GetRecords()[1].finish);
        EXPECT_GT(network.GetCounters().Drops(LinkDrop::LOSS), 0U);
        const FlowMonitor::FlowStats& stats = monitor->GetFlowStats().at(1);
        EXPECT_GT(stats.rxBytes, 500'000U);
        EXPECT_LT(stats.rxPackets, stats.txPackets);
        EXPECT_GT(stats.delaySum, MicroSeconds(2) * stats.rxPackets);
        Simulator::Destroy();
    }
}

TEST_F(NetTest, ALongTcpFlowFillsTheLink)
{
    const Network network(MakeStar(2, {BYTE_A_NANOSECOND}));
    const PlainRouter router(network, 2);
    FlowTraffic traffic(network);
    traffic.Add({0, 1, uint64_t{1448} * 2000}, FlowTransport::TCP);
    Simulator::Run();
    const double ideal = 1538.0 * 2000 * NANOSECOND;
    EXPECT_NEAR(traffic.GetLog().GetRecords()[0].finish.value(), 1.005 * ideal, 0.005 * ideal);
}

TEST_F(NetTest, UdpFlowsTakeTurnsAndKeepToTheirRates)
{
    const Network network(MakeStar(4, {BYTE_A_NANOSECOND, 0}));
    const PlainRouter router(network, 4);
    FlowTraffic traffic(network, HostAddressing::ROUTED, 980); // 934 bytes in 1 us
    traffic.Add({0, 1, 93'400});
    traffic.Add({0, 2, 9'340, 10'500 * NANOSECOND});
    traffic.Add({3, 0, 9'340, 0, 9, BYTE_A_NANOSECOND / 4});
    Simulator::Run();

    // The last packet starts in some microsecond, and then crosses two links.
    const auto& records = traffic.GetLog().GetRecords();
    EXPECT_EQ(records[0].finish, 109 * MICROSECOND + 1976 * NANOSECOND);
    EXPECT_EQ(records[1].finish, 30 * MICROSECOND + 1976 * NANOSECOND);
    EXPECT_EQ(records[2].finish, 36 * MICROSECOND + 1976 * NANOSECOND);
    EXPECT_EQ(GetInputError([&] {
                  traffic.Add({0, 4, 1});
              }),
              "a flow must lead from one host to another");
}

TEST_F(NetTest, UdpFlowsCountEachByteOnceUnderFaults)
{
    std::mt19937 random(4);
    for (int round = 0; round < 10; ++round)
    {
        const Network network(MakeStar(2));
        const PlainRouter router(network, 2);
        const auto channel = DynamicCast<EthernetChannel>(network.GetDevice(0)->GetChannel());
        channel->SetLoss(round % 2 * 0.1);
        channel->SetDuplicate(0.3);
        channel->SetJitter(NanoSeconds(random() % 5000));
        FlowTraffic traffic(network);
        traffic.Add({0, 1, uint64_t{1472} * 300});
        Simulator::Run();
        const uint64_t lost = network.GetCounters().Drops(LinkDrop::LOSS);
        EXPECT_EQ(traffic.GetLog().GetRecords()[0].received, 1472 * (300 - lost));
        EXPECT_EQ(traffic.GetLog().GetRecords()[0].finish.has_value(), lost == 0);
        Simulator::Destroy();
    }
}

TEST_F(NetTest, StockDevicesCarryFramesWithTheirState)
{
    for (const bool csma : {false, true})
    {
        NodeContainer nodes;
        nodes.Create(2);
        const NetDeviceContainer devices =
            csma ? CsmaHelper().Install(nodes) : PointToPointHelper().Install(nodes);
        Collector got;
        GetFramePort(devices.Get(1)).SetReceiver(&got, 0);
        FramePort& near = GetFramePort(devices.Get(0));
        Frame frame = MakeDatagram(7);
        frame.SetLabel(5);
        near.Send(std::move(frame), MICROSECOND);
        EXPECT_EQ(near.Send(MakeArpFrame({}), 0), csma); // PPP has no code for ARP
        Simulator::Run();

        ASSERT_EQ(got.frames.size(), csma ? 2U : 1U);
        const Frame& arrived = got.frames.back();
        EXPECT_EQ(ReadUdp(arrived).value().destination.port, 7);
        EXPECT_EQ(std::pair(arrived.Label(), +arrived.Hops()), std::pair(uint64_t{5}, 1));
        EXPECT_EQ(arrived.Times().Born(), MICROSECOND);
        EXPECT_EQ(arrived.Times().until, got.times.back());
        EXPECT_GT(near.GetRate(), 0U);
        Simulator::Destroy();
    }
}

} // namespace
} // namespace ns3::innet

// SPDX-License-Identifier: GPL-2.0-only

#include "net-fixture.h"

#include "ns3/bulk-send-helper.h"
#include "ns3/channel.h"
#include "ns3/innet-clock.h"
#include "ns3/internet-stack-helper.h"
#include "ns3/ipv4-address-helper.h"
#include "ns3/ipv4-header.h"
#include "ns3/net-ethernet-device.h"
#include "ns3/net-schedule.h"
#include "ns3/packet-sink-helper.h"
#include "ns3/point-to-point-helper.h"
#include "ns3/red-queue-disc.h"
#include "ns3/string.h"
#include "ns3/traffic-control-helper.h"
#include "ns3/traffic-control-layer.h"
#include "ns3/uinteger.h"

#include <algorithm>
#include <numeric>

namespace ns3::innet
{
namespace
{

/// One endless TCP flow from a host whose own link is the bottleneck: 20 Mb/s, 10 ms each way.
/// It is watched from IP to IP, so its delays include all queues, and owe nothing to the device.
class LongFlow
{
  public:
    /// The figures from the fourth second to the twelfth.
    struct Result
    {
        double meanMs = 0;   ///< queueing delay
        double p99Ms = 0;    ///< likewise
        double megabits = 0; ///< of TCP's payload, a second
    };

    /// Runs on our devices, or on point-to-point ones with a queue of @p stockQueue.
    explicit LongFlow(const std::string& stockQueue = "")
        : m_nodes(2)
    {
        Config::SetDefault("ns3::TcpSocket::SegmentSize", UintegerValue(SEGMENT_BYTES));
        Config::SetDefault("ns3::TcpSocket::SndBufSize", UintegerValue(1 << 19));
        Config::SetDefault("ns3::TcpSocket::RcvBufSize", UintegerValue(1 << 19));
        if (stockQueue.empty())
        {
            EthernetHelper links;
            links.SetChannelAttribute("DataRate", StringValue("20Mbps"));
            links.SetChannelAttribute("Delay", StringValue("10ms"));
            m_devices = links.Install(m_nodes);
        }
        else
        {
            PointToPointHelper links;
            links.SetDeviceAttribute("DataRate", StringValue("20Mbps"));
            links.SetChannelAttribute("Delay", StringValue("10ms"));
            links.SetQueue("ns3::DropTailQueue", "MaxSize", StringValue(stockQueue));
            m_devices = links.Install(m_nodes);
        }
        InternetStackHelper stack;
        stack.SetIpv6StackInstall(false); // so that nothing is drawn at random
        stack.SetIpv4ArpJitter(false);
        stack.Install(m_nodes);
        const auto ips = Ipv4AddressHelper("10.0.0.0", "255.255.255.0").Assign(m_devices);
        const InetSocketAddress sink(ips.GetAddress(1), 9);
        PacketSinkHelper("ns3::TcpSocketFactory", sink).Install(m_nodes.Get(1));
        BulkSendHelper source("ns3::TcpSocketFactory", sink);
        source.SetAttribute("SendSize", UintegerValue(SEGMENT_BYTES));
        source.Install(m_nodes.Get(0));
        m_nodes.Get(0)->GetObject<Ipv4>()->TraceConnectWithoutContext(
            "SendOutgoing",
            MakeCallback(&LongFlow::Sent, this));
        m_nodes.Get(1)->GetObject<Ipv4>()->TraceConnectWithoutContext(
            "LocalDeliver",
            MakeCallback(&LongFlow::Arrived, this));
    }

    ~LongFlow()
    {
        Simulator::Destroy();
    }

    Ptr<NetDevice> GetDevice() const
    {
        return m_devices.Get(0);
    }

    /// Takes away the sender's default queue disc, and installs one of @p type unless that is
    /// empty.
    Ptr<QueueDisc> Use(const std::string& type, TrafficControlHelper helper = {}) const
    {
        helper.Uninstall(GetDevice());
        if (type.empty())
        {
            return nullptr;
        }
        helper.SetRootQueueDisc(type);
        return helper.Install(GetDevice()).Get(0);
    }

    Result Run(const std::string& name)
    {
        Simulator::Stop(Seconds(END));
        Simulator::Run();
        std::sort(m_delays.begin(), m_delays.end());
        const auto count = static_cast<double>(m_delays.size());
        const Result result{std::accumulate(m_delays.begin(), m_delays.end(), 0.0) / count,
                            m_delays.at(m_delays.size() * 99 / 100),
                            count * SEGMENT_BYTES * 8 / (END - START) / 1e6};
        std::cout << name << ": mean " << result.meanMs << " ms, 99th percentile " << result.p99Ms
                  << " ms, " << result.megabits << " Mb/s\n";
        return result;
    }

  private:
    static constexpr uint32_t SEGMENT_BYTES = 1448;
    static constexpr double START = 4;
    static constexpr double END = 12;

    void Sent(const Ipv4Header& header, Ptr<const Packet> /* packet */, uint32_t /* interface */)
    {
        m_sent[header.GetIdentification()] = Simulator::Now();
    }

    void Arrived(const Ipv4Header& header, Ptr<const Packet> /* packet */, uint32_t /* interface */)
    {
        constexpr double UNLOADED_MS = 10 + 1500 * 8 / 20e3;
        if (Simulator::Now() > Seconds(START))
        {
            const Time delay = Simulator::Now() - m_sent.at(header.GetIdentification());
            m_delays.push_back(delay.GetSeconds() * 1e3 - UNLOADED_MS);
        }
    }

    NodeContainer m_nodes;
    NetDeviceContainer m_devices;
    std::map<uint16_t, Time> m_sent;
    std::vector<double> m_delays; ///< milliseconds
};

LongFlow::Result
RunLongFlow(const std::string& type, const std::string& stockQueue = "")
{
    LongFlow flow(stockQueue);
    flow.Use(type);
    return flow.Run((type.empty() ? "no queue disc" : type) + " on " +
                    (stockQueue.empty() ? "Ethernet" : "point-to-point, " + stockQueue));
}

TEST_F(NetTest, CoDelHoldsALongFlowNearItsTargetAsOnAPointToPointDevice)
{
    const auto ours = RunLongFlow("ns3::CoDelQueueDisc");
    const auto stock = RunLongFlow("ns3::CoDelQueueDisc", "1p");
    const auto without = RunLongFlow("");
    // CoDel drops once the delay stays above its target, so that is the top of TCP's sawtooth.
    // The device adds the frame on the wire and the one behind it, of 0.6 ms each.
    EXPECT_NEAR(ours.p99Ms, 5 + 1.2, 1);
    EXPECT_NEAR(ours.p99Ms, stock.p99Ms, 0.6);
    EXPECT_LT(ours.meanMs, 5);
    EXPECT_NEAR(ours.megabits, stock.megabits, 0.05 * stock.megabits);
    EXPECT_GT(without.meanMs, 100);
}

TEST_F(NetTest, ALongDeviceQueueHidesItsDelayFromCoDelAsOnAPointToPointDevice)
{
    const auto stock = RunLongFlow("ns3::CoDelQueueDisc", "100p");
    Config::SetDefault("ns3::innet::EthernetNetDevice::BackPressureSize", StringValue("100p"));
    EXPECT_NEAR(RunLongFlow("ns3::CoDelQueueDisc").meanMs, stock.meanMs, 0.1 * stock.meanMs);
    EXPECT_GT(stock.meanMs, 40);
}

TEST_F(NetTest, AssigningAddressesInstallsTheDefaultQueueDisc)
{
    LongFlow flow;
    const auto layer = flow.GetDevice()->GetNode()->GetObject<TrafficControlLayer>();
    EXPECT_EQ(layer->GetRootQueueDiscOnDevice(flow.GetDevice())->GetInstanceTypeId().GetName(),
              "ns3::FqCoDelQueueDisc");
    EXPECT_NEAR(flow.Run("the default on Ethernet").p99Ms, 5 + 1.2, 1);
}

TEST_F(NetTest, RedDropsEarly)
{
    Config::SetDefault("ns3::RedQueueDisc::MaxSize", StringValue("1000p"));
    Config::SetDefault("ns3::RedQueueDisc::LinkBandwidth", StringValue("20Mbps"));
    Config::SetDefault("ns3::RedQueueDisc::MeanPktSize", UintegerValue(1500));
    LongFlow flow;
    const auto red = flow.Use("ns3::RedQueueDisc");
    DynamicCast<RedQueueDisc>(red)->AssignStreams(1);
    EXPECT_LT(flow.Run("ns3::RedQueueDisc on Ethernet").meanMs, 15 * 0.6); // MaxTh frames
    const QueueDisc::Stats& stats = red->GetStats();
    std::cout << stats.GetNDroppedPackets(RedQueueDisc::UNFORCED_DROP) << " early drops of "
              << stats.nTotalDroppedPackets << '\n';
    EXPECT_GT(stats.GetNDroppedPackets(RedQueueDisc::UNFORCED_DROP), 5U);
    EXPECT_EQ(stats.GetNDroppedPackets(QueueDisc::INTERNAL_QUEUE_DROP), 0U);
    EXPECT_EQ(GetFramePort(flow.GetDevice()).GetCounters().TotalDrops(), 0U);
}

TEST_F(NetTest, BackPressureKeepsTheLinkBusyAndWithinTxQueueSize)
{
    for (const char* size : {"1p", "1000p"})
    {
        LongFlow flow;
        flow.GetDevice()->SetAttribute("BackPressureSize", StringValue(size));
        flow.GetDevice()->SetAttribute("TxQueueSize", StringValue("5000B"));
        flow.GetDevice()->GetChannel()->SetAttribute("HostDelay", StringValue("2ms"));
        DynamicCast<EthernetNetDevice>(flow.GetDevice())->MarkAsHost();
        flow.Use("ns3::FifoQueueDisc");
        EXPECT_NEAR(flow.Run(size).megabits, 20.0 * 1448 / 1538, 0.01);
        EXPECT_EQ(GetFramePort(flow.GetDevice()).GetCounters().TotalDrops(), 0U);
    }
}

TEST_F(NetTest, ByteQueueLimitsShortenALongDeviceQueue)
{
    LongFlow flow;
    flow.GetDevice()->SetAttribute("BackPressureSize", StringValue("100p"));
    TrafficControlHelper helper;
    helper.SetQueueLimits("ns3::DynamicQueueLimits");
    flow.Use("ns3::CoDelQueueDisc", helper);
    const auto result = flow.Run("CoDel with byte queue limits");
    EXPECT_LT(result.meanMs, 10);
    EXPECT_GT(result.megabits, 17);
}

TEST_F(NetTest, ABypassSenderCannotKeepTheQueueDiscStopped)
{
    LongFlow flow;
    FramePort& port = GetFramePort(flow.GetDevice());
    const std::function<void()> keepTwoWaiting = [&] {
        while (port.GetQueueDepth(NowPicoseconds()).frames < 2)
        {
            port.Send(MakeFrame(1514), NowPicoseconds());
        }
        ScheduleAt(NowPicoseconds() + 200 * MICROSECOND, keepTwoWaiting);
    };
    keepTwoWaiting();
    EXPECT_GT(flow.Run("beside a bypass sender").megabits, 5);
}

} // namespace
} // namespace ns3::innet

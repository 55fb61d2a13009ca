// SPDX-License-Identifier: GPL-2.0-only

// A TNA program in simulated time, against closed forms. At 100 Gb/s a byte takes 80 ps.

#include "pisa-tofino-fixture.h"

#include "ns3/innet-clock.h"
#include "ns3/net-class-port.h"
#include "ns3/net-network.h"
#include "ns3/pisa-fabric.h"
#include "ns3/pisa-helper.h"
#include "ns3/simulator.h"

namespace ns3::innet::pisa
{
namespace
{

constexpr uint32_t FRAME = 976;               ///< occupies a link for 1000 bytes
constexpr Picoseconds FRAME_TIME = 1000 * 80; ///< from one frame to the next
constexpr uint32_t FRAME_CELLS = 13;          ///< of 80 bytes, with the FCS

class TrafficManagerTest : public TofinoTest, public FrameReceiver
{
  protected:
    struct Arrived
    {
        Bytes head;
        uint32_t host;
        Picoseconds time;
    };

    void TearDown() override
    {
        Simulator::Destroy();
    }

    void ReceiveFrame(Frame frame, uint32_t host, Picoseconds now) override
    {
        arrived.push_back({{frame.Data(), frame.Data() + 4}, host, now});
    }

    /// @return the switch of a star of three hosts, with the entries in @p text
    Ptr<PisaSwitch> Star(const std::string& text = "")
    {
        network.emplace(MakeStar(3));
        for (const NodeId host : network->GetTopology().GetHosts())
        {
            GetFramePort(network->GetDevice(host)).SetReceiver(this, host);
        }
        helper.SetRequireFit(false);
        return helper.Install(*network, 3, std::make_shared<const Program>(p.Build()), Read(text));
    }

    void Send(NodeId host, uint32_t count, uint8_t first, uint32_t size = FRAME)
    {
        for (uint32_t i = 0; i < count; ++i)
        {
            Frame frame = Frame::Zeroed(size);
            frame.Data()[0] = first;
            GetFramePort(network->GetDevice(host)).Send(std::move(frame), NowPicoseconds());
        }
    }

    /// @return how many of the first @p count arrivals begin with @p first
    size_t CountOf(uint8_t first, ptrdiff_t count) const
    {
        return std::count_if(arrived.begin(), arrived.begin() + count, [&](const Arrived& each) {
            return each.head[0] == first;
        });
    }

    PisaHelper helper;
    std::optional<Network> network;
    std::vector<Arrived> arrived;
};

TEST_F(TrafficManagerTest, LinksTakeDevicePortsAndAMissingPortRunsNoEgress)
{
    p.Ingress(
        {Assign(h["b"], Cast(ig["ingress_port"], 8)), Assign(tm["ucast_egress_port"], h["a"])});
    p.Egress({Count(p.AddCounter("sent", 1), 0)});
    const auto device = Star("port_map 0 140\n port_map 1 44");
    std::vector<Picoseconds> atCpu;
    device->SetCpuPort(192, [&](Frame /* frame */, Picoseconds at) { atCpu.push_back(at); });
    for (const uint8_t port : {44, 1, 192})
    {
        Send(0, 1, port);
    }
    Simulator::Run();
    ASSERT_EQ(arrived.size(), 1U);
    EXPECT_EQ(arrived[0].host, 1U);
    EXPECT_EQ(arrived[0].head[1], 140);
    EXPECT_EQ(atCpu.size(), 1U);
    EXPECT_EQ(device->GetDrops(DropCause::NO_PORT), 1U);
    EXPECT_EQ(device->GetEngine().ReadCounter("sent", 0).packets, 2U);
}

TEST_F(TrafficManagerTest, APortThatNoChipHasIsRefused)
{
    EXPECT_NE(GetInputError([&] { Star("port_map 2 100"); }).find("a link on port 100"),
              std::string::npos);
}

TEST_F(TrafficManagerTest, BypassSkipsTheEgressStages)
{
    p.Ingress({Assign(tm["ucast_egress_port"], h["a"]),
               Assign(tm["bypass_egress"], Slice(h["a"], 0, 0))});
    const auto device = Star();
    Send(1, 1, 2);
    Send(2, 1, 1);
    Simulator::Run();
    const Fit fit = FitProgram(p.Build(), LoadTarget("tofino"));
    ASSERT_EQ(arrived.size(), 2U);
    EXPECT_NEAR(arrived[1].time - arrived[0].time, fit.egressCycles * 1e12 / 1.22e9, 1);
}

TEST_F(TrafficManagerTest, DepthsAreCellsAndWaitsAreNanoseconds)
{
    p.Ingress({Assign(tm["ucast_egress_port"], 2)});
    egress.Extract(h);
    p.Egress({Assign(h["b"], Cast(eg["enq_qdepth"], 8)),
              Assign(h["c"], Cast(eg["deq_qdepth"], 8)),
              Assign(h["d"], Slice(eg["deq_timedelta"], 10, 3))});
    Star();
    Send(0, 6, 0);
    Send(1, 6, 0);
    Simulator::Run();
    // Two come in the time that one leaves, so the last finds five, and waits for six.
    ASSERT_EQ(arrived.size(), 12U);
    EXPECT_EQ(arrived[0].head, Bytes(4));
    EXPECT_EQ(arrived[6].head[2], 5 * FRAME_CELLS);
    EXPECT_NEAR(arrived[11].head[1], 5.5 * FRAME_CELLS, 0.5 * FRAME_CELLS) << "a tie decides";
    EXPECT_EQ(arrived[11].head[2], 0);
    EXPECT_EQ(arrived[11].head[3], 6 * FRAME_TIME / 1000 / 8);
    EXPECT_EQ(arrived[11].time - arrived[0].time, 11 * FRAME_TIME);
}

TEST_F(TrafficManagerTest, QueuesShareAPortByBytesUnlessOneHasPriority)
{
    p.Ingress({Assign(tm["ucast_egress_port"], 2), Assign(tm["qid"], Cast(h["a"], 5))});
    const auto device = Star();
    Send(0, 100, 17);
    Send(1, 400, 3, 250 - 24);
    Simulator::Run();
    ASSERT_EQ(arrived.size(), 500U);
    EXPECT_NEAR(CountOf(17, 200), 40, 2);

    arrived.clear();
    device->SetQueuePriority({{}, 17, 1});
    Simulator::Schedule(Seconds(0), [this] {
        Send(0, 100, 17);
        Send(1, 100, 3);
    });
    Simulator::Run();
    ASSERT_EQ(arrived.size(), 200U);
    EXPECT_NEAR(CountOf(17, 100), 100, 1);
}

TEST_F(TrafficManagerTest, PfcKeepsChosenQueuesLosslessOnDevicePorts)
{
    p.Ingress({Assign(tm["ucast_egress_port"], 2), Assign(tm["qid"], Cast(h["a"], 5))});
    const auto device = Star("port_map 0 140");
    ClassSettings settings;
    settings.lossless = 1;
    settings.largestFrame = FRAME;
    const Fabric fabric(*network, helper, settings, 200'000);
    Send(0, 1000, 17);
    Send(1, 1000, 3);
    Simulator::Run();
    EXPECT_EQ(arrived.size(), 2000U);
    for (const NodeId host : {0, 1})
    {
        EXPECT_GT(ClassPort::Find(network->GetDevice(host))->GetCounters().pausedTime, 0);
    }
    EXPECT_EQ(device->GetBufferUse(), 0U);
}

} // namespace
} // namespace ns3::innet::pisa

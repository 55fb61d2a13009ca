// SPDX-License-Identifier: GPL-2.0-only

// What a split rests on: the parts, the order of simultaneous events, and bulletins.

#include "ns3/innet-clock.h"
#include "ns3/net-bulletin.h"
#include "ns3/net-network.h"
#include "ns3/net-port.h"
#include "ns3/net-racks.h"
#include "ns3/net-schedule.h"
#include "ns3/test-support.h"

#include <gmock/gmock.h>

namespace ns3::innet
{
namespace
{

using testing::ElementsAre;

TEST(SplitByRacks, KeepsRacksWholeAndBalancesTheBusyHosts)
{
    const Topology tree = MakeFatTree(8);
    for (const uint32_t busy : {128, 70, 9})
    {
        for (uint32_t count = 1; count <= 9; ++count)
        {
            const std::vector<uint32_t> parts = SplitByRacks(tree, count, busy);
            const bool byRacks = (busy + 3) / 4 >= count;
            std::vector<uint32_t> hosts(count);
            for (NodeId host = 0; host < busy; ++host)
            {
                ++hosts.at(parts[host]);
                EXPECT_TRUE(!byRacks || parts[host] == parts[tree.GetNode(host).ports[0].peer]);
            }
            for (const uint32_t share : hosts)
            {
                EXPECT_GT(share, 0U);
                EXPECT_NEAR(share, static_cast<double>(busy) / count, byRacks ? 4 : 1);
            }
        }
    }
}

TEST(SplitByRacks, CutsAFatTreeOnlyAtItsCoreAndSharesThatOut)
{
    const Topology tree = MakeFatTree(8);
    const std::vector<uint32_t> parts = SplitByRacks(tree, 4, UINT32_MAX);
    const auto isCut = [&](const TopologyLink& link) { return parts[link.a] != parts[link.b]; };
    EXPECT_EQ(std::count_if(tree.GetLinks().begin(), tree.GetLinks().end(), isCut), 128 * 3 / 4);
    EXPECT_EQ(std::count(parts.begin(), parts.end(), 3), (128 + 80) / 4);
}

TEST(SplitByRacks, NeverDividesAServer)
{
    Topology star = MakeStar(4);
    star.Annotate(0, 0, {{"server", "a"}});
    star.Annotate(3, 0, {{"server", "a"}});
    EXPECT_THAT(SplitByRacks(star, 2, 4), ElementsAre(0, 1, 1, 0, 0));
    EXPECT_THAT(GetInputError([&] { SplitByRacks(star, 4, 4); }), testing::HasSubstr("at most 3"));
}

struct PortLog : FrameReceiver
{
    void ReceiveFrame(Frame /* frame */, uint32_t port, Picoseconds now) override
    {
        ports.push_back(port);
        last = now;
    }

    std::vector<uint32_t> ports;
    Picoseconds last = 0;
};

TEST(EventOrder, FramesThatArriveTogetherGoByTheirLinksWhoeverSentFirst)
{
    PortLog log;
    const Network network(MakeStar(3));
    for (const NodeId host : {2, 0, 1})
    {
        GetFramePort(network.GetDevice(3, host)).SetReceiver(&log, host);
        GetFramePort(network.GetDevice(host)).Send(Frame::Zeroed(113), 0);
    }
    const Picoseconds arrival = MICROSECOND + 10 * NANOSECOND; // 125 bytes at 100 Gb/s
    ScheduleAt(arrival, [&] { log.ports.push_back(9); });
    Simulator::Run();
    Simulator::Destroy();
    EXPECT_THAT(log.ports, ElementsAre(9, 0, 1, 2));
    EXPECT_EQ(log.last, arrival);
}

TEST(Bulletin, IsHeardAfterTheLeastDelayInTheOrderOfKeys)
{
    std::string heard;
    const Bulletin bulletin([&](std::string_view post) { heard += post; });
    const Network network(MakeStar(2, {100'000'000'000, 300 * NANOSECOND}));
    bulletin.Post(2, "c");
    bulletin.Post(1, "b");
    bulletin.Post(1, "a");
    EXPECT_EQ(heard, "");
    Simulator::Run();
    EXPECT_EQ(NowPicoseconds(), 300 * NANOSECOND);
    Simulator::Destroy();
    bulletin.Post(0, "d");
    EXPECT_EQ(heard, "abcd");
}

} // namespace
} // namespace ns3::innet

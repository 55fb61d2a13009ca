// SPDX-License-Identifier: GPL-2.0-only

#include "cluster-trial.h"

#include "ns3/innet-text.h"
#include "ns3/net-ethernet-device.h"
#include "ns3/test-support.h"

#include <set>

namespace ns3::innet
{
namespace
{

using testing::HasSubstr;

constexpr uint64_t LONG_MESSAGE = 8 << 20;
constexpr Collective LONG_SEND{CollectiveKind::SEND, LONG_MESSAGE};

/// @return The time of a long message on a link of @p rate: each 4,096 bytes take 82 more.
double
TimeOnWire(double rate)
{
    return LONG_MESSAGE * (4178.0 / 4096) * 8 / rate * SECOND;
}

/// @return The time from one rank to another.
double
TimeSend(const ClusterOptions& options, Rank from, Rank to)
{
    const ClusterTrial trial(options);
    const RankGroup& pair = trial->AddGroup({from, to}, 0, false);
    trial.helper->Install();
    const auto time = static_cast<double>(trial.Run(pair, LONG_SEND));
    EXPECT_EQ(trial->DescribeUnfinished(), "");
    EXPECT_EQ(trial->GetFindings().checked, options.values ? LONG_MESSAGE / 4 : 0);
    EXPECT_EQ(trial->GetFindings().wrong, 0);
    return time;
}

TEST(PacketCarrier, AMessageTakesTheTimeOfItsLinks)
{
    ClusterOptions options = ClusterTrial::MakeOptions(2, 2);
    const GpuHostProfile host(std::string("dgx-h100"));
    const double nvlink = LONG_MESSAGE * 8.0 / static_cast<double>(host.nvlinkRate) * SECOND +
                          static_cast<double>(host.nvlinkLatency);
    EXPECT_NEAR(TimeSend(options, 0, 1), nvlink, NANOSECOND);

    // Two hosts, two links, and a switch that takes less than a microsecond.
    const double alongRail = TimeSend(options, 0, 2);
    EXPECT_NEAR(alongRail, TimeOnWire(400e9) + 2.6 * MICROSECOND, 0.5 * MICROSECOND);
    EXPECT_NEAR(TimeSend(options, 0, 3), nvlink + alongRail, NANOSECOND);
    options.values = false;
    EXPECT_EQ(TimeSend(options, 0, 2), alongRail);
    options.roce.recovery = "selective";
    EXPECT_NEAR(TimeSend(options, 0, 2), alongRail, 0.01 * alongRail);

    // With no PXN it crosses two more links and switches.
    options = ClusterTrial::MakeOptions(2, 2);
    options.pxn = false;
    EXPECT_NEAR(TimeSend(options, 0, 3), alongRail + 2.2 * MICROSECOND, 0.8 * MICROSECOND);
}

TEST(PacketCarrier, GpusShareANicIfTheyAreMore)
{
    for (const uint32_t nics : {1, 2, 4})
    {
        ClusterOptions options = ClusterTrial::MakeOptions(2, 2);
        options.nicsPerNode = nics;
        options.values = false;
        const ClusterTrial trial(options);
        const RankGroup& first = trial->AddGroup({0, 2}, 0, false);
        const RankGroup& second = trial->AddGroup({1, 3}, 0, false);
        trial.helper->Install();
        trial->Enter(first, 0, LONG_SEND, {});
        trial->Enter(first, 1, LONG_SEND, {});
        const double right = 2 * TimeOnWire(400e9 * nics);
        EXPECT_NEAR(static_cast<double>(trial.Run(second, LONG_SEND)), right, 4 * MICROSECOND);
    }
}

TEST(PacketCarrier, PacketsTakeThePathThatTheClusterNames)
{
    uint64_t seed = 0;
    for (const char* topology : {"fat-tree:4", "leaf-spine:4x3x4", "rail:3x5", "rail:4x4"})
    {
        ClusterOptions options = ClusterTrial::MakeOptions(8, 2);
        options.network.topology = topology;
        options.pxn = false;
        const ClusterTrial trial(options, ++seed);
        const RankGroup& all = trial.AddAll();
        trial.helper->Install();
        const NetDeviceContainer& devices = trial.helper->GetSite().network->GetAllDevices();
        std::vector<uint32_t> seen(devices.GetN());
        for (uint32_t link = 0; link < devices.GetN(); ++link)
        {
            const auto count = [](uint32_t* counter, Ptr<const Packet> packet) {
                *counter += packet->GetSize() > 1000 ? 1 : 0;
            };
            ASSERT_TRUE(devices.Get(link)->TraceConnectWithoutContext(
                "MacTx",
                MakeBoundCallback(+count, &seen[link])));
        }
        trial.Run(all, {CollectiveKind::ALL_TO_ALL, 16 * 2048});

        std::vector<uint32_t> named(trial.cluster->CountLinks());
        for (uint32_t pair = 0; pair < 16 * 16; ++pair)
        {
            for (const DirectedLink link : trial.cluster->GetPath(pair / 16, pair % 16, 0))
            {
                ++named[link];
            }
        }
        named.resize(seen.size());
        EXPECT_EQ(seen, named) << topology;
    }
}

TEST(PacketCarrier, FailsTheRunIfNothingGetsThrough)
{
    ClusterOptions options = ClusterTrial::MakeOptions(2, 1);
    options.network.loss = 1;
    const ClusterTrial trial(options);
    const RankGroup& all = trial.AddAll();
    trial.helper->Install();
    trial.Run(all, {CollectiveKind::SEND, 64});
    EXPECT_EQ(trial->GetFailure(),
              "the connection from 'node0-nic0' to 'node1-nic0' ran out of retries");
}

TEST(RailFabric, NoTwoFlowsOfAShiftShareALink)
{
    const ClusterShape shape{1152, 8, 8};
    const GpuCluster cluster(GpuHostProfile(std::string("dgx-h100")),
                             shape,
                             MakeRailFabric(shape, {}));
    for (const uint32_t nodes : {1, 32, 45})
    {
        std::set<DirectedLink> used;
        for (Rank rank = 0; rank < cluster.CountRanks(); ++rank)
        {
            for (const DirectedLink link :
                 cluster.GetPath(rank, (rank + 8 * nodes) % cluster.CountRanks(), rank % 3))
            {
                ASSERT_TRUE(used.insert(link).second) << "rank " << rank << ", shift " << nodes;
            }
        }
    }
}

/// Clusters from files in SimAI's form.
class ClusterFile : public testing::Test
{
  protected:
    ClusterOptions Read(const std::string& text) const
    {
        m_folder.Write("topology.txt", text);
        ClusterOptions options = ClusterTrial::MakeOptions(1, 1);
        options.nodes = options.gpusPerNode = std::nullopt;
        options.network.topology = m_folder.GetPath("topology.txt");
        return options;
    }

    std::string GetError(const std::string& text) const
    {
        return GetInputError([&] { Read(text).MakeCluster(nullptr); });
    }

    /// Two servers of two GPUs, each GPU with two NVSwitches and two ports.
    const std::string m_dual = "10 2 4 2 16 H100\n4 5 6 7 8 9\n"
                               "0 4 500Gbps 25ns 0\n0 5 300Gbps 25ns 0\n1 4 500Gbps 25ns 0\n"
                               "1 5 300Gbps 25ns 0\n2 6 500Gbps 25ns 0\n2 7 300Gbps 25ns 0\n"
                               "3 6 500Gbps 25ns 0\n3 7 300Gbps 25ns 0\n"
                               "0 8 200Gbps 1us 0\n1 8 200Gbps 1us 0\n2 8 200Gbps 1us 0\n"
                               "3 8 200Gbps 1us 0\n0 9 200Gbps 1us 0\n1 9 200Gbps 1us 0\n"
                               "2 9 200Gbps 1us 0\n3 9 200Gbps 1us 0\n";
    TemporaryFolder m_folder;
};

TEST_F(ClusterFile, NvSwitchesMakeServersAndRunNoProgram)
{
    {
        const ClusterTrial trial(Read(m_dual));
        const GpuCluster& cluster = *trial.cluster;
        EXPECT_EQ(cluster.GetShape().nodes, 2);
        EXPECT_EQ(cluster.GetShape().gpusPerNode, 2);
        EXPECT_EQ(cluster.GetNicRate(1, 1), 400'000'000'000);
        EXPECT_EQ(cluster.GetFabric().GetSwitches().size(), 2);
        EXPECT_NE(cluster.GetPath(0, 2, 0), cluster.GetPath(0, 2, 1));
        EXPECT_NE(cluster.GetPath(0, 2, 0), cluster.GetPath(0, 2, 2));
    }
    EXPECT_NEAR(TimeSend(Read(m_dual), 2, 3),
                LONG_MESSAGE * 8 / 800e9 * SECOND + 50 * NANOSECOND,
                NANOSECOND);
    EXPECT_NEAR(TimeSend(Read(m_dual), 3, 1), TimeOnWire(200e9), 5 * MICROSECOND);
}

TEST_F(ClusterFile, OneServerNeedsNoNetwork)
{
    const ClusterOptions options =
        Read("3 2 1 0 2 A100\n2\n0 2 100Gbps 1us 0\n1 2 100Gbps 1us 0\n");
    EXPECT_FALSE(ClusterOptions(options).MakeCluster(nullptr)->GetHost().nvSwitchReduces);
    EXPECT_NEAR(TimeSend(options, 1, 0),
                LONG_MESSAGE * 8 / 100e9 * SECOND + 2 * MICROSECOND,
                NANOSECOND);
}

TEST_F(ClusterFile, HostsWithNoSwitchReachTheirNeighbours)
{
    const ClusterOptions options = Read(
        "4 0 4\n\n0 1 100Gbps 1us 0\n1 2 100Gbps 1us 0\n2 3 100Gbps 1us 0\n3 0 50Gbps 1us 0\n");
    EXPECT_NEAR(TimeSend(options, 0, 1), TimeOnWire(100e9) + 2.1 * MICROSECOND, 0.1 * MICROSECOND);
    EXPECT_NEAR(TimeSend(options, 0, 3), TimeOnWire(50e9) + 2.1 * MICROSECOND, 0.1 * MICROSECOND);
    EXPECT_THAT(GetInputError([&] { TimeSend(options, 0, 2); }), HasSubstr("hosts do not forward"));
}

TEST_F(ClusterFile, ARateThatOnlyUplinksHaveIsRefused)
{
    ClusterOptions options =
        Read("4 2 3\n2 3\n0 2 100Gbps 1us 0\n1 3 100Gbps 1us 0\n2 3 400Gbps 1us 0\n");
    options.network.rate = 400'000'000'000;
    EXPECT_THAT(GetInputError([&] { options.MakeCluster(nullptr); }),
                HasSubstr("--rate would apply to no NIC"));
}

TEST_F(ClusterFile, WhatIsNotSimulatedIsRefused)
{
    for (const auto& [from, to, why] :
         {std::tuple{"1 5 300Gbps", "1 5 400Gbps", "the same links to the same NVSwitches"},
          {"1 5 300Gbps 25ns 0", "1 5 300Gbps 25ns 0.1", "loses packets"},
          {"H100", "B200", "name one with --host"},
          {"1 9 200Gbps", "5 9 200Gbps", "may join only GPUs"},
          {"2 7 300Gbps 25ns 0\n3 6 500Gbps 25ns 0\n3 7 300Gbps",
           "2 7 100Gbps 25ns 0\n3 6 500Gbps 25ns 0\n3 7 100Gbps",
           "nodes must be alike"}})
    {
        const std::string error = GetError(ReplaceFirst(m_dual, from, to));
        EXPECT_THAT(error, HasSubstr("topology.txt:1: "));
        EXPECT_THAT(error, HasSubstr(why));
    }
}

} // namespace

} // namespace ns3::innet
